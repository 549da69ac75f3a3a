//! LoongArch: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each, each_stack_word,
    suits_linux,
};
use crate::model::Target;

const START: &str = "
_start:
    bl asmgate_main
asmgate_system_call:
    move $a7, $a3
    syscall 0
    ret";

pub fn runtime(target: &Target) -> Option<Runtime> {
    // qemu-user has no 32-bit LoongArch.
    if !suits_linux(target) || target.arch() != "loongarch64" {
        return None;
    }
    let hard_float = target.has_feature("d");
    let wreck_flags = each("movgr2cf $fcc@, {x}", 0..4) + &each("movgr2cf $fcc@, {y}", 4..8);
    Some(Runtime {
        since: 85,
        emulator: Emulator::new("qemu-loongarch64"),
        // Debian 12's QEMU has no vector unit, and no atomic needs one.
        flags: &["-Ctarget-feature=-lsx"],
        calls: SystemCalls::GENERIC,
        start: START.to_owned(),
        helpers: String::new(),
        extensions: Vec::new(),
        snippets: Snippets {
            copy: "move {to}, {from}",
            set: "li.w {to}, {value}",
            read_stack_pointer: "move {to}, $sp",
            stack_alignment: 16,
            fill_stack: format!(
                "addi.d $sp, $sp, -{FILLED_BYTES}\n{}addi.d $sp, $sp, {FILLED_BYTES}",
                each_stack_word("st.d {junk}, $sp, @", 8)
            ),
            wreck_flags: WreckFlags::new(wreck_flags).filter(|_| hard_float),
            wreck_registers: Some(
                each("li.w $r@, -3", [1].into_iter().chain(4..21))
                    + &each("movgr2fr.d $f@, $r4", (0..24).filter(|_| hard_float)),
            ),
            named_registers: ["$a0", "$a1", "$a2"].map(|name| (name, name)),
            hard_float,
        },
    })
}
