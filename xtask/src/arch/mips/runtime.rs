//! MIPS: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, each_stack_word,
};
use crate::model::atomic::Width;
use crate::model::{Endian, Target};

/// The word after the branch holds the address to call, which a position-independent function
/// expects in `$25`. The frame is the space that o32 lends a called function for its arguments.
const START: &str = "
.set push
.set noreorder
.balign 8
_start:
    bal 2f
    nop
    ADDRESS asmgate_main
2:  LOAD $25, 0($31)
    ADD $sp, $sp, -32
    jalr $25
    nop
.type asmgate_system_call, @function
asmgate_system_call:
    move $2, $7
    syscall
    jr $31
    nop
.set pop";

const O32: SystemCalls = SystemCalls { read: 4003, write: 4004, setitimer: 4104, exit: 4001 };
const N64: SystemCalls = SystemCalls { read: 5000, write: 5001, setitimer: 5036, exit: 5058 };

pub fn runtime(target: &Target) -> Option<Runtime> {
    // The bare targets are consoles and microcontrollers, with CPUs and ABIs of their own.
    if !target.has_cfg("target_os", "linux") {
        return None;
    }
    let wide = target.pointer_width() == Width::W64;
    let program = match (wide, target.endian()) {
        (false, Endian::Big) => "qemu-mips",
        (false, Endian::Little) => "qemu-mipsel",
        (true, Endian::Big) => "qemu-mips64",
        (true, Endian::Little) => "qemu-mips64el",
    };
    let (address, load, store, add, word) =
        if wide { (".8byte", "ld", "sd", "daddiu", 8) } else { (".4byte", "lw", "sw", "addiu", 4) };
    Some(Runtime {
        since: 85,
        emulator: Emulator::new(program),
        flags: &[],
        calls: if wide { N64 } else { O32 },
        start: START.replace("ADDRESS", address).replace("LOAD", load).replace("ADD", add),
        helpers: String::new(),
        extensions: Vec::new(),
        snippets: Snippets {
            copy: "move {to}, {from}",
            set: "li {to}, {value}",
            read_stack_pointer: "move {to}, $sp",
            stack_alignment: if wide { 16 } else { 8 },
            fill_stack: format!(
                "{add} $sp, $sp, -{FILLED_BYTES}\n{}{add} $sp, $sp, {FILLED_BYTES}",
                each_stack_word(&format!("{store} {{junk}}, @($sp)"), word)
            ),
            wreck_flags: None,
            wreck_registers: None,
            named_registers: ["$2", "$3", "$4"].map(|name| (name, name)),
            hard_float: !target.has_feature("soft-float"),
        },
    })
}
