//! PowerPC: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each, each_stack_word,
    suits_linux,
};
use crate::model::{Endian, Target};

const START_32: &str = "
_start:
    clrrwi 1, 1, 4
    stwu 1, -16(1)
    bl asmgate_main";

/// Linux enters an ELFv2 program with its address in r12, from which the TOC pointer follows.
const START_64: &str = "
.abiversion 2
_start:
    addis 2, 12, .TOC.-_start@ha
    addi 2, 2, .TOC.-_start@l
    clrrdi 1, 1, 4
    stdu 1, -128(1)
    bl asmgate_main
    nop";

const SYSTEM_CALL: &str = "
asmgate_system_call:
    mr 0, 6
    sc
    blr";

/// Selects cr0, cr1 and cr5 to cr7. The other condition fields belong to the caller.
const SCRATCH_FIELDS: &str = "0xc7";

pub fn runtime(target: &Target) -> Option<Runtime> {
    let wide = target.arch() == "powerpc64";
    let little = target.endian() == Endian::Little;
    // `rust-lld` cannot link the function descriptors of ELFv1.
    let elf_v2 = little || target.has_cfg("target_abi", "elfv2");
    if !suits_linux(target) || (wide && !elf_v2) || target.has_cfg("target_abi", "spe") {
        return None;
    }
    let (emulator, start) = match (wide, little) {
        (false, _) => (Emulator::new("qemu-ppc"), START_32),
        (true, false) => (Emulator::new("qemu-ppc64").cpu("power9"), START_64),
        (true, true) => (Emulator::new("qemu-ppc64le").cpu("power9"), START_64),
    };
    // A called function also saves its link register in its caller's frame.
    let (store, word, link_slot) = if wide { ("std", 8, 16) } else { ("stw", 4, 4) };
    let fill_stack = format!(
        "{store} {{junk}}, {link_slot}(1)\naddi 1, 1, -{FILLED_BYTES}\n{}addi 1, 1, {FILLED_BYTES}",
        each_stack_word(&format!("{store} {{junk}}, @(1)"), word)
    );
    Some(Runtime {
        since: 85,
        emulator,
        flags: &[],
        calls: SystemCalls::CLASSIC,
        start: format!("{start}{SYSTEM_CALL}"),
        helpers: String::new(),
        extensions: Vec::new(),
        snippets: Snippets {
            copy: "mr {to}, {from}",
            set: "li {to}, {value}",
            read_stack_pointer: "mr {to}, 1",
            stack_alignment: 16,
            fill_stack,
            wreck_flags: Some(WreckFlags {
                template: format!("mtcrf {SCRATCH_FIELDS}, {{x}}\nmtxer {{y}}"),
                clobbers: ["cr0", "cr1", "cr5", "cr6", "cr7", "xer"]
                    .map(|name| format!("out({name:?}) _, "))
                    .concat(),
                clobbers_as_group: Some(r#"out("cr") _, out("xer") _, "#),
            }),
            wreck_registers: Some(wreck_registers(target)),
            named_registers: [("r3", "3"), ("r4", "4"), ("r5", "5")],
            hard_float: true,
        },
    })
}

fn wreck_registers(target: &Target) -> String {
    let vectors = if target.has_feature("altivec") { 0..20 } else { 0..0 };
    each("li @, -3", [0].into_iter().chain(3..13))
        + &format!("mtcrf {SCRATCH_FIELDS}, 3\nmtxer 3\nmtctr 3\nmtlr 3\n")
        + &each("fsub @, @, @", 0..14)
        + &each("vspltisb @, -3", vectors)
}
