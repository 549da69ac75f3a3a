//! PowerPC: what `asm!` must become.
//!
//! `preserves_flags` changes nothing here: a block names `cr` and `xer` itself. The Rust Reference has no
//! clobber list for PowerPC. This one holds the registers that are volatile in its ABIs, after
//! rust-lang/rust#131341 and #146831.

use crate::arch::inline_asm::{Abi, InModel, InlineAsm, NamedRegister, Registers, called, number};
use crate::machine::{Description, Register};
use crate::model::Target;

const NAMED_FLAGS: &[(&str, &[&str])] = &[
    ("cr-fields", &["cr0", "cr1", "cr2", "cr3", "cr4", "cr5", "cr6", "cr7", "xer"]),
    ("cr", &["cr", "xer"]),
];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let mut abi = Abi::new(
        &["C", "system"],
        "r0 r[3-12] cr[0-1] cr[5-7] xer ctr lr",
        "r[14-31] cr[2-4] v[20-31]",
    );
    // SPE keeps floating-point values in the general registers.
    if !target.has_cfg("target_abi", "spe") {
        abi = abi.clobbering(Registers::new("f[0-13] v[0-19]"));
    }
    // `f14` to `f31` are preserved, but the other halves of their vector-scalar registers are not.
    if target.has_feature("vsx") {
        abi = abi.clobbering(Registers::new("vs[14-31]"));
    }
    // The words for the condition register and the link register. The 32-bit ELF ABI has only the latter.
    let callee_save_area = match (target.arch(), target.has_cfg("target_os", "aix")) {
        ("powerpc64", _) => 8..24,
        (_, true) => 4..12,
        (_, false) => 4..8,
    };
    Some(InlineAsm {
        stable_since: Some(95),
        abis: vec![abi],
        named_flags: NAMED_FLAGS,
        callee_saved: Some("r14"),
        in_model: Some(InModel { callee_save_area, ..InModel::new(locate) }),
        respellings: super::respellings::table(),
        ..InlineAsm::unstable(Some(NamedRegister::new("r3").printed("3")))
    })
}

fn locate(description: &Description, name: &str) -> Vec<Register> {
    match (name, number(name, ""), number(name, "f")) {
        ("xer", ..) => called(description, ["so", "ov", "ca"]),
        _ if name.starts_with("cr") => {
            description.registers().filter(|&bit| description.name(bit).starts_with(name)).collect()
        }
        // A template prints a general register as a bare number.
        (_, Some(general), _) => called(description, [format!("r{general}")]),
        // Whoever may change a floating-point register may change all of its vector-scalar register.
        (_, _, Some(float)) => called(description, [name, &format!("vs{float}")]),
        _ => called(description, [name]),
    }
}
