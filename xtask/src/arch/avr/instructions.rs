//! AVR: instruction classes. Port 63 is the status register, which holds the interrupt flag.

use crate::arch::machine::prelude::*;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("in", Class::SaveInterrupts, "out _").with(", (63|0x3f|__SREG__)$"),
    row("cli", Class::MaskInterrupts, ""),
    row("out", Class::RestoreInterrupts, "_ in").with("^(63|0x3f|__SREG__),").flags(),
    row("ld[ds]?", Class::Load, "out addr").width(W8),
    row("st[ds]?", Class::Store, "addr in").width(W8),
    row("pop", Class::Load, "out addr=SP"),
    row("push", Class::Store, "in addr=SP"),

    compute("movw?|ldi", Move, "out in"),
    compute("in", Other, "out _"),
    compute("ad[dc]|adiw|su?bc?i?|sbiw|andi?|ori?|eor|com|neg|inc|dec|clr|ls[lr]|ro[lr]|asr|swap|muls?", Other, "inout ..").flags(),
    compute("cp[ci]?|tst", Other, "..").flags(),
    compute("nop", Other, ""),

    row("r?jmp", Class::Branch, "to"),
    row("br[a-z][a-z]", Class::Branch, "to").when(Condition::OTHER),
    row("e?ijmp", Class::IndirectJump, ""),
    row("r?call", Class::Call, "to"),
    row("e?icall", Class::Call, ""),
    row("reti?", Class::Return, ""),
    row("sei|out|sleep|wdr", Class::System, ".."),
];

pub static INSTRUCTIONS: InstructionSet =
    InstructionSet { stack: &["SP"], ..InstructionSet::new(ROWS, operand) };

fn operand(text: &str) -> Operand {
    match text.as_bytes() {
        b"X" | b"Y" | b"Z" | b"SP" | [b'r', b'0'..=b'9', ..] => Operand::register(text),
        _ => Operand::number(text),
    }
}
