//! AArch64: barriers, hints, pointer authentication, and moves of the flags.

use super::flags;
use super::operands::Operands;
use super::signing;
use crate::arch::arm;
use crate::machine::prelude::*;

/// A processor that lacks one of these takes it for `nop`. Sending or awaiting an event leaves the
/// exclusives monitor alone.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "nop", "yield", "wfe", "sev", "sevl", "csdb", "dgh", "bti",
    "pacia1716", "pacib1716",
    "autia1716", "autib1716",
];

/// The model signs only return addresses, so these leave their operand as it is.
#[rustfmt::skip]
const AUTHENTICATION: &[&str] = &[
    "pacia", "pacib", "pacda", "pacdb", "paciza", "pacizb", "pacdza", "pacdzb",
    "autia", "autib", "autda", "autdb", "autiza", "autizb", "autdza", "autdzb", "xpacd",
];

/// The number of `wfi` among the hints.
const WAIT_FOR_INTERRUPT: i64 = 3;

pub fn lift(op: &Operands) -> Option<()> {
    if signing::lift(op).is_some() {
        return Some(());
    }
    let cpu = op.cpu;
    let is_flags = |name: &str| name.eq_ignore_ascii_case("nzcv");
    match (op.mnemonic, &op.list[..]) {
        ("dmb" | "dsb", [option]) => {
            let numbered = op.number(0, 0..=15).map(|number| arm::BARRIER_OPTIONS[number as usize]);
            let option = numbered.unwrap_or(option).to_ascii_lowercase();
            cpu.barrier(arm::barrier(option.trim_end_matches("nxs"))?);
        }
        ("sb" | "ssbb" | "pssbb", []) => cpu.barrier(Orders::NONE),
        ("isb", [] | [_]) => cpu.instruction_barrier(),
        ("clrex", [] | [_]) => cpu.clear_reservation(),
        ("hint", [_]) if op.number(0, 0..=127)? != WAIT_FOR_INTERRUPT => {}
        (name, _) if HINTS.contains(&name) => {}
        (name, _) if AUTHENTICATION.contains(&name) => op.needs("pauth"),
        ("mrs", [_, name]) if is_flags(name) => {
            let nzcv = flags::read(cpu).into_iter().reduce(Term::concatenate)?;
            op.set(nzcv.zero_extend(64) << 28)?;
        }
        ("msr", [name, _]) if is_flags(name) => {
            flags::write(cpu, flags::of_bits(op.value(1)?.field(28, 4)));
        }
        _ => return None,
    }
    Some(())
}
