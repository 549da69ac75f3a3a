//! SPARC: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each, suits_linux,
};
use crate::model::Target;

const START: &str = "
_start:
    sub %sp, 192, %sp
    call asmgate_main
    nop
asmgate_system_call:
    mov %o3, %g1
    ta 0x6d
    retl
    nop";

/// `%sp` points this far below the frame.
const BIAS: u32 = 2047;
/// The bottom of a frame, where the processor may spill a register window at any time.
const WINDOW_BYTES: u32 = 128;

pub fn runtime(target: &Target) -> Option<Runtime> {
    // `rust-lld` has no 32-bit SPARC.
    if !suits_linux(target) || target.arch() != "sparc64" {
        return None;
    }
    let frame = FILLED_BYTES + WINDOW_BYTES;
    let words = (BIAS + WINDOW_BYTES..BIAS + frame).step_by(8);
    Some(Runtime {
        since: 85,
        emulator: Emulator::new("qemu-sparc64"),
        flags: &[],
        calls: SystemCalls { setitimer: 83, ..SystemCalls::CLASSIC },
        start: START.to_owned(),
        helpers: String::new(),
        extensions: Vec::new(),
        snippets: Snippets {
            copy: "mov {from}, {to}",
            set: "mov {value}, {to}",
            read_stack_pointer: "add %sp, 2047, {to}",
            stack_alignment: 16,
            fill_stack: format!(
                "sub %sp, {frame}, %sp\n{}add %sp, {frame}, %sp",
                each("stx {junk}, [%sp + @]", words)
            ),
            wreck_flags: WreckFlags::new("cmp {x}, {y}"),
            wreck_registers: None,
            named_registers: [("i0", "%i0"), ("i1", "%i1"), ("i2", "%i2")],
            hard_float: true,
        },
    })
}
