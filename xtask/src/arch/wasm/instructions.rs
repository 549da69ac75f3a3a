//! WebAssembly: instruction classes. Numbers name locals, and a branch names the depth of a block.

use crate::arch::machine::Structure;
use crate::arch::machine::prelude::*;

const ATOMIC: Strength = Strength::FULL;
const LOAD: &str = "_ addr=top0 out=push";
const STORE: &str = "_ addr=top1 in=top0";
const RMW: &str = "_ addr=top1 in=top0 out=push";
const EXCHANGE: &str = "_ addr=top2 expected=top1 in=top0 out=push";
const UNARY: &str = "in=top0 out=push";
const BINARY: &str = "in=top1 in=top0 out=push";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row(r"i(?<w>32|64)\.atomic\.rmw\.cmpxchg", Class::CompareSwap, EXCHANGE).strength(ATOMIC),
    row(r"i\d\d\.atomic\.rmw(?<w>\d+)\.cmpxchg_u", Class::CompareSwap, EXCHANGE).strength(ATOMIC),
    row(r"i(?<w>32|64)\.atomic\.rmw\.(?<op>[a-z]+)", Class::Rmw, RMW).strength(ATOMIC),
    row(r"i\d\d\.atomic\.rmw(?<w>\d+)\.(?<op>[a-z]+)_u", Class::Rmw, RMW).strength(ATOMIC),
    row(r"i(?<w>32|64)\.(?<o>atomic\.)?load", Class::Load, LOAD),
    row(r"i\d\d\.(?<o>atomic\.)?load(?<w>\d+)_[su]", Class::Load, LOAD),
    row(r"i(?<w>32|64)\.(?<o>atomic\.)?store", Class::Store, STORE),
    row(r"i\d\d\.(?<o>atomic\.)?store(?<w>\d+)", Class::Store, STORE),
    row(r"atomic\.fence", Class::Barrier(Orders::FULL), ".."),
    row(r"memory\.\S+", Class::System, ".."),

    compute(r"(local|global)\.get", Move, "in out=push"),
    compute(r"(local|global)\.set", Move, "out in=top0"),
    compute(r"local\.tee", Move, "out in=top0 out=push"),
    compute(r"i\d\d\.const", Move, "imm out=push"),
    compute("drop", Other, "in=top0"),
    compute(r"i\d\d\.(?<op>add|sub|and|or|xor)", Other, BINARY),
    compute(r"i\d\d\.(shl|shr_[su]|rot[lr])", Shift, BINARY),
    compute(r"i\d\d\.(mul|div_[su]|rem_[su])", Other, BINARY),
    compute(r"i\d\d\.(extend|wrap)\w+", Extend, UNARY),
    compute(r"i\d\d\.eqz", Move, "test=top0 in=one else=zero out=push").when(Condition::EQ),
    compute(r"i\d\d\.(?<c>eq|ne|[lg][te]_[su])", Move, "test=top1 test=top0 in=one else=zero out=push"),
    compute(r"(i\d\d\.)?select", Move, "test=top0 in=top2 else=top1 out=push").when(Condition::NE),
    compute("nop", Other, ""),

    row("block|try|try_table", Class::Structure(Structure::Block), ".."),
    row("loop", Class::Structure(Structure::Loop), ".."),
    row("if", Class::Structure(Structure::If), "test=top0 ..").when(Condition::EQ),
    row("else", Class::Structure(Structure::Else), ""),
    row("end(_block|_loop|_if|_try|_try_table)?|delegate", Class::Structure(Structure::End), ".."),
    row("br|br_table", Class::Branch, "to"),
    row("br_if", Class::Branch, "to test=top0").when(Condition::NE),
    row("return|end_function|return_call_indirect", Class::Return, ".."),
    row("call", Class::Call, "to"),
    row("return_call", Class::Branch, "to"),
    row("call_indirect", Class::Call, ".."),
    row("unreachable|throw|rethrow", Class::Trap, ".."),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("8", W8), ("16", W16), ("32", W32), ("64", W64)],
    strengths: &[("atomic.", ATOMIC)],
    operators: &[("xchg", Move), ("add", Add), ("sub", Sub), ("and", And), ("or", Or), ("xor", Xor)],
    conditions: &[
        ("eq", Condition::EQ), ("ne", Condition::NE),
        ("lt_s", Condition::LT), ("le_s", Condition::LE), ("gt_s", Condition::GT), ("ge_s", Condition::GE),
        ("lt_u", Condition::LTU), ("le_u", Condition::LEU), ("gt_u", Condition::GTU), ("ge_u", Condition::GEU),
    ],
    stack: &["__stack_pointer"],
    ..InstructionSet::new(ROWS, Operand::register)
};
