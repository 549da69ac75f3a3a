//! s390x: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each, each_stack_word,
    suits_linux,
};
use crate::model::Target;

/// A caller provides 160 bytes in which the called function saves registers.
const START: &str = "
_start:
    aghi %r15, -160
    brasl %r14, asmgate_main
asmgate_system_call:
    lgr %r1, %r5
    svc 0
    br %r14";

pub fn runtime(target: &Target) -> Option<Runtime> {
    if !suits_linux(target) {
        return None;
    }
    let hard_float = !target.has_feature("soft-float");
    let floats = match (target.has_feature("vector"), hard_float) {
        (true, _) => each("vone %v@", 0..32),
        (false, true) => each("lzdr %f@", 0..8),
        (false, false) => String::new(),
    };
    Some(Runtime {
        since: 85,
        emulator: Emulator::new("qemu-s390x").cpu("max"),
        flags: &[],
        calls: SystemCalls::CLASSIC,
        start: START.to_owned(),
        helpers: String::new(),
        extensions: Vec::new(),
        snippets: Snippets {
            copy: "lgr {to}, {from}",
            set: "lghi {to}, {value}",
            read_stack_pointer: "lgr {to}, %r15",
            stack_alignment: 8,
            fill_stack: format!(
                "{}aghi %r15, -{FILLED_BYTES}\n{}aghi %r15, {FILLED_BYTES}",
                each("stg {junk}, @(%r15)", (16..160).step_by(8)),
                each_stack_word("stg {junk}, @(%r15)", 8)
            ),
            wreck_flags: WreckFlags::new("clgr {x}, {y}"),
            wreck_registers: Some(
                each("lghi %r@, -3", (0..6).chain([14])) + &each("sar %a@, %r0", 2..16) + &floats,
            ),
            named_registers: [("r2", "%r2"), ("r3", "%r3"), ("r0", "%r0")],
            hard_float,
        },
    })
}
