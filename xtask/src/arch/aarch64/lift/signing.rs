//! AArch64: pointer authentication of the return address.
//!
//! The signature is made of the key and the modifier, and lies above the address. A return address
//! that keeps any of it leads nowhere.

use super::operands::Operands;
use super::registers::{LR, SP};
use crate::machine::prelude::*;

const ADDRESS_BITS: u8 = 48;
/// A failed authentication sets this bit. No signature has it, so another attempt fails too.
const FAILED: i64 = 1 << 62;

#[derive(Clone, Copy)]
pub enum Key {
    A = 1,
    B = 2,
}

/// `pointer` without its signature, if it was signed with this key and the present stack pointer.
pub fn authenticated<'b>(cpu: &'b Builder<'b>, pointer: Term<'b>, key: Key) -> Term<'b> {
    without_signature(pointer, signature(cpu.read(SP), key))
}

fn without_signature<'b>(pointer: Term<'b>, signature: Term<'b>) -> Term<'b> {
    let bare = pointer ^ signature;
    (bare >> i64::from(ADDRESS_BITS)).equals(0).select(bare, pointer | FAILED)
}

fn signature(modifier: Term<'_>, key: Key) -> Term<'_> {
    (modifier.field(4, 12).zero_extend(64) << 2 | key as i64) << i64::from(ADDRESS_BITS)
}

pub fn lift(op: &Operands) -> Option<()> {
    let cpu = op.cpu;
    let name = match (op.mnemonic, &op.list[..]) {
        ("hint", [_]) => match op.number(0, 0..=127)? {
            7 => "xpaclri",
            24 => "paciaz",
            25 => "paciasp",
            26 => "pacibz",
            27 => "pacibsp",
            28 => "autiaz",
            29 => "autiasp",
            30 => "autibz",
            31 => "autibsp",
            _ => return None,
        },
        ("pacia", ["x30" | "lr", "sp"]) => "paciasp",
        ("pacib", ["x30" | "lr", "sp"]) => "pacibsp",
        ("autia", ["x30" | "lr", "sp"]) => "autiasp",
        ("autib", ["x30" | "lr", "sp"]) => "autibsp",
        ("xpaci", [_]) => {
            op.needs("pauth");
            return op.set(op.value(0)?.low(ADDRESS_BITS).zero_extend(64));
        }
        (name, []) => name,
        _ => return None,
    };
    let (key, modifier) = match name {
        "paciasp" | "autiasp" => (Key::A, cpu.read(SP)),
        "pacibsp" | "autibsp" => (Key::B, cpu.read(SP)),
        "paciaz" | "autiaz" => (Key::A, cpu.constant(0, 64)),
        "pacibz" | "autibz" => (Key::B, cpu.constant(0, 64)),
        "xpaclri" => {
            cpu.write(LR, cpu.read(LR).low(ADDRESS_BITS).zero_extend(64));
            return Some(());
        }
        _ => return None,
    };
    if op.list.len() == 2 {
        op.needs("pauth");
    }
    // Signing adds, so that a second signature does not undo the first.
    let (pointer, signature) = (cpu.read(LR), signature(modifier, key));
    match name.starts_with("pac") {
        true => cpu.write(LR, pointer + signature),
        false => cpu.write(LR, without_signature(pointer, signature)),
    }
    Some(())
}
