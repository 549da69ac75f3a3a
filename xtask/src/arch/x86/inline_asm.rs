//! x86 and x86_64: what `asm!` must become.
//!
//! The clobber lists are those of the Rust Reference, `asm.abi-clobbers.supported-abis`.
//! They leave out `mm[0-7]`, which LLVM counts as part of the x87 stack.

use crate::arch::inline_asm::{Abi, InModel, InlineAsm, NamedRegister, Registers, called, number};
use crate::machine::{Description, Register};
use crate::model::Target;

const FLAGS: &[Registers] = &[Registers::new("dirflag fpsr flags")];

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let (result, abis) = match target.arch() {
        "x86" => ("eax", vec![abi_32()]),
        _ => ("rax", abis_64(target)),
    };
    Some(InlineAsm {
        // x32 has 32-bit pointers, and templates still print the whole register.
        integer: if target.arch() == "x86" { "u32" } else { "u64" },
        has_att_syntax: true,
        flags: FLAGS,
        abis,
        table_name: |name| if name == "st" { "st0".into() } else { name.replace(['(', ')'], "") },
        callee_saved: Some(if target.arch() == "x86" { "di" } else { "r12" }),
        in_model: Some(InModel::new(locate).lacking_if(!target.has_feature("sse"), "xmm[0-31]")),
        respellings: super::respellings::table(),
        ..InlineAsm::stable(InlineAsm::FIRST_STABLE, NamedRegister::new(result).in_tables("ax"))
    })
}

const FIRST_MASK: Registers = Registers::new("k0").since(62);
const TILES: Registers = Registers::new("tmm[0-7]").since(64);

fn abi_32() -> Abi {
    let names = ["C", "system", "efiapi", "cdecl", "stdcall", "fastcall"];
    Abi::new(&names, "ax cx dx xmm[0-7] k[1-7] st[0-7]", "bx si di bp").clobbering(FIRST_MASK)
}

fn abis_64(target: &Target) -> Vec<Abi> {
    let abi = |names, is_system_v| {
        Abi::new(names, "ax cx dx r[8-11] xmm[0-31] k[1-7] st[0-7]", "bx bp r[12-15]")
            .clobbering_if(is_system_v, "si di")
            .clobbering(FIRST_MASK)
            .clobbering(TILES)
    };
    vec![
        abi(&["C", "system"], !super::is_like_windows(target)),
        abi(&["efiapi", "win64"], false),
        abi(&["sysv64"], true),
    ]
}

/// The direction flag is none of these, since a block must leave it clear.
fn locate(description: &Description, name: &str) -> Vec<Register> {
    let name = name.trim_start_matches('%');
    match (name, number(name, "xmm")) {
        ("flags", _) => called(description, ["cf", "pf", "af", "zf", "sf", "of"]),
        (_, Some(vector)) => called(description, [name, &format!("upper half of ymm{vector}")]),
        // The tables give `ax` for the whole of `rax` or `eax`.
        _ => called(description, [name, &format!("r{name}"), &format!("e{name}")]),
    }
}
