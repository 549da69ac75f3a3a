//! MIPS: instruction classes. The branches of release 6 that end in `c` have no delay slot.

use crate::arch::machine::prelude::*;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("ll(?<w>d?)", Class::LoadLinked, "out addr"),
    row("sc(?<w>d?)", Class::StoreConditional, "in+out addr"),
    row("l[wd]", Class::Load, "out addr+callee").with("%call16"),
    row("l(?<w>[bhwd])u?", Class::Load, "out addr"),
    row("s(?<w>[bhwd])", Class::Store, "in addr"),
    row("l[wd](c1|[lr])", Class::Load, "out addr"),
    row("s[wd](c1|[lr])", Class::Store, "in addr"),
    row("sync", Class::Barrier(Orders::FULL), ""),
    row("sync", Class::Barrier(Orders::NONE), "_").orders(kind),

    compute("move", Move, "out in"),
    compute("sll", Extend, "out in _").with(", 0$"),
    compute("d?(?<op>add|sub|and|or|xor|nor)i?u?", Other, "out in in"),
    compute("not", Not, "out in"),
    compute("d?negu?", Negate, "out in"),
    compute("se[bh]", Extend, "out in"),
    compute("d?(sll|srl|sra|rotr)(v|32)?|d?ext[mu]?", Shift, "out in .."),
    compute("d?ins[mu]?", Shift, "inout in .."),
    compute("slti?", Move, "out test test in=one else=zero").when(Condition::LT),
    compute("slti?u", Move, "out test test in=one else=zero").when(Condition::LTU),
    compute("movn", Move, "out in test").when(Condition::NE),
    compute("movz", Move, "out in test").when(Condition::EQ),
    compute("selnez", Move, "out in test else=zero").when(Condition::NE),
    compute("seleqz", Move, "out in test else=zero").when(Condition::EQ),
    compute("lui|aui|d?(mul|muh|div|mod|lsa|cl[oz])[tu]*|mf(hi|lo)|wsbh|rdhwr", Other, "out .."),
    compute("nop|ssnop|ehb|pause", Other, ""),

    row("b(?<c>eq|ne)", Class::Branch, "test test to").delayed(),
    row("b(?<c>eq|ne|lt|le|gt|ge)z", Class::Branch, "test to").delayed(),
    row("b(?<c>eq|ne)z?l", Class::Branch, "test to|test test to").annulled(),
    row("b(?<c>eq|ne|ltu?|geu?|le|gt)z?c", Class::Branch, "test to|test test to"),
    row("bc1(t|f|eqz|nez)", Class::Branch, "to|_ to").when(Condition::OTHER).delayed(),
    row("b|j", Class::Branch, "to").delayed(),
    row("bc", Class::Branch, "to"),
    row("jr", Class::Return, "_").with(r"^\$ra$").delayed(),
    row("jrc", Class::Return, "_").with(r"^\$ra$"),
    row("jr", Class::IndirectJump, "_").delayed(),
    row("jrc", Class::IndirectJump, "_"),
    row("jal|balc?", Class::Call, "to"),
    row("jalrc?", Class::Call, ".."),
    row("break", Class::Trap, ".."),
    row("syscall|cache|pref|synci|eret|wait|d?mtc0", Class::System, ".."),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("b", W8), ("h", W16), ("w", W32), ("", W32), ("d", W64)],
    operators: &[("add", Add), ("sub", Sub), ("and", And), ("or", Or), ("xor", Xor), ("nor", Nor)],
    conditions: &[
        ("eq", Condition::EQ), ("ne", Condition::NE), ("ltu", Condition::LTU), ("geu", Condition::GEU),
        ("lt", Condition::LT), ("le", Condition::LE), ("gt", Condition::GT), ("ge", Condition::GE),
    ],
    stack: &["$sp"],
    arguments: &["$4", "$5", "$6"],
    status: Status::OneOnSuccess,
    ..InstructionSet::new(ROWS, operand)
};

/// The optional lighter kinds of `sync`.
fn kind(text: &str) -> Option<Orders> {
    match text {
        "0" | "16" => Some(Orders::FULL),
        "4" => Some(Orders::STORE_STORE),
        "17" => Some(Orders::ACQUIRE),
        "18" => Some(Orders::RELEASE),
        "19" => Some(Orders::LOAD_LOAD),
        _ => None,
    }
}

fn operand(text: &str) -> Operand {
    match text.strip_prefix('$') {
        Some("zero" | "0") => Operand::Constant(0),
        Some(name) => Operand::register(name),
        None => Operand::number(text),
    }
}
