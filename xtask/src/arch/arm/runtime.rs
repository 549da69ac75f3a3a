//! Arm: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each, each_stack_word,
    suits_linux,
};
use crate::model::{Endian, Target};

/// Valid as Arm and as Thumb-1 code. The symbol types tell the linker which of the two it is.
const START: &str = "
.type _start, %function
_start:
    bl asmgate_main
.type asmgate_system_call, %function
asmgate_system_call:
    push {r7, lr}
    mov r7, r3
    svc 0
    pop {r7, pc}";

pub fn runtime(target: &Target) -> Option<Runtime> {
    let microcontroller = target.has_feature("mclass");
    let thumb = microcontroller || target.has_feature("thumb-mode");
    // Before v6, and in its Thumb state, atomics are calls into the runtime library or the kernel.
    let inline_atomics = microcontroller || target.has_feature(if thumb { "v6t2" } else { "v6" });
    if !suits_linux(target) || !inline_atomics || target.endian() == Endian::Big {
        return None;
    }
    let hard_float = target.has_cfg("target_abi", "eabihf");
    let doubles = match (hard_float, target.has_feature("d32")) {
        (false, _) => Vec::new(),
        (true, false) => (0..8).collect(),
        (true, true) => (0..8).chain(16..32).collect(),
    };
    Some(Runtime {
        since: 60,
        // This A-profile CPU also runs the Thumb code of the M profiles.
        emulator: Emulator::new("qemu-arm").cpu("max"),
        flags: &[],
        calls: SystemCalls::CLASSIC,
        start: format!("{}{START}", if thumb { ".thumb" } else { ".arm" }),
        helpers: memory_routines(),
        extensions: Vec::new(),
        snippets: Snippets {
            copy: "mov {to}, {from}",
            set: "movs {to}, #{value}",
            read_stack_pointer: "mov {to}, sp",
            stack_alignment: 8,
            fill_stack: format!(
                "sub sp, #{FILLED_BYTES}\n{}add sp, #{FILLED_BYTES}",
                each_stack_word("str {junk}, [sp, #@]", 4)
            ),
            wreck_flags: WreckFlags::new("cmp {x}, {y}"),
            wreck_registers: Some(
                each("movs r@, #253", 0..4)
                    + &each("mov r@, r0", [12, 14])
                    + &each("vmov d@, r0, r1", doubles),
            ),
            named_registers: ["r0", "r1", "r2"].map(|name| (name, name)),
            hard_float,
        },
    })
}

/// The run-time ABI's names for `memcpy` and `memset`, with their own order of arguments.
fn memory_routines() -> String {
    let routine = |name: &str, shuffle: &str, callee: &str| {
        let symbol = format!("__aeabi_{name}@");
        let labels = format!(".globl {symbol}\n.type {symbol}, %function\n{symbol}:");
        each(&labels, ["", "4", "8"])
            + &format!("push {{r4, lr}}\n{shuffle}bl {callee}\npop {{r4, pc}}\n")
    };
    routine("memcpy", "", "memcpy")
        + &routine("memset", "mov r3, r1\nmov r1, r2\nmov r2, r3\n", "memset")
        + &routine("memclr", "mov r2, r1\nmovs r1, #0\n", "memset")
}
