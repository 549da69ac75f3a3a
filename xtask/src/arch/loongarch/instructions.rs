//! LoongArch: instruction classes.

use crate::arch::machine::prelude::*;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row(r"ll\.(?<w>[wd])", Class::LoadLinked, "out addr addr"),
    row(r"sc\.(?<w>[wd])", Class::StoreConditional, "in+out addr addr").strength(Strength::FULL),
    // Up to LLVM 21, a write to address zero serves as a trap.
    row(r"amswap\.w", Class::Trap, "..").with(r", \$zero$"),
    row(r"amcas(?<o>_db)?\.(?<w>[bhwd])", Class::CompareSwap, "expected+out in addr"),
    row(r"ammax(?<o>_db)?\.(?<w>[wd])u", Class::Rmw, "out in addr").operator(UnsignedMax),
    row(r"ammin(?<o>_db)?\.(?<w>[wd])u", Class::Rmw, "out in addr").operator(UnsignedMin),
    row(r"am(?<op>swap|add|and|or|xor|max|min)(?<o>_db)?\.(?<w>[bhwd])", Class::Rmw, "out in addr"),
    row(r"ld(x|ptr)?\.(?<w>[bhwd])u?", Class::Load, "out addr addr"),
    row(r"st(x|ptr)?\.(?<w>[bhwd])", Class::Store, "in addr addr"),
    row(r"(f|x?v)ld\S*", Class::Load, "_ addr addr"),
    row(r"(f|x?v)st\S*", Class::Store, "_ addr addr .."),
    row("dbar", Class::Barrier(Orders::NONE), "_").orders(hint),

    compute("move", Move, "out in"),
    compute(r"addi\.w", Extend, "out in _").with(", 0$"),
    compute(r"(?<op>add|sub|and|andn|or|orn|xor|nor)i?(\.[wd])?", Other, "out in in"),
    compute(r"ext\.w\.[bh]", Extend, "out in"),
    compute(r"bstrpick\.[wd]", Extend, "out in _ _").with(", (7|15|31), 0$"),
    compute(r"(sll|srl|sra|rotr)i?\.[wd]|bstrpick\.[wd]", Shift, "out in .."),
    compute(r"bstrins\.[wd]", Shift, "inout in .."),
    compute("slti?", Move, "out test test in=one else=zero").when(Condition::LT),
    compute("sltui?", Move, "out test test in=one else=zero").when(Condition::LTU),
    compute("maskeqz", Move, "out in test else=zero").when(Condition::NE),
    compute("masknez", Move, "out in test else=zero").when(Condition::EQ),
    compute("pcaddu(18|12)i", Other, "out callee").with("%call"),
    compute(r"lu\d\di\.[wd]|pc[a-z]+\d\di|(mul|div|mod|alsl|cl[oz]|ct[oz]|rev)\S*", Other, "out .."),
    compute("nop", Other, ""),

    row("b(?<c>eq|ne|ltu?|geu?|gtu?|leu?)", Class::Branch, "test test to"),
    row("b(?<c>eq|ne|lt|ge|gt|le)z", Class::Branch, "test to"),
    row("bc(eq|ne)z", Class::Branch, "_ to").when(Condition::OTHER),
    row("b", Class::Branch, "to"),
    row("ret", Class::Return, ""),
    row("jr", Class::Return, "_").with(r"^\$ra$"),
    row("jr", Class::IndirectJump, "_"),
    row("bl", Class::Call, "to"),
    row("jirl", Class::Call, ".."),
    row("break|ud", Class::Trap, ".."),
    row(r"ibar|syscall|preldx?|cacop|idle|(io)?csr\S+", Class::System, ".."),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("b", W8), ("h", W16), ("w", W32), ("d", W64)],
    strengths: &[("_db", Strength::FULL)],
    operators: &[
        ("swap", Move), ("add", Add), ("sub", Sub), ("and", And), ("andn", AndNot), ("or", Or), ("orn", OrNot),
        ("xor", Xor), ("nor", Nor), ("max", Max), ("min", Min),
    ],
    conditions: &[
        ("eq", Condition::EQ), ("ne", Condition::NE),
        ("lt", Condition::LT), ("le", Condition::LE), ("gt", Condition::GT), ("ge", Condition::GE),
        ("ltu", Condition::LTU), ("leu", Condition::LEU), ("gtu", Condition::GTU), ("geu", Condition::GEU),
    ],
    stack: &["$sp"],
    arguments: &["$a0", "$a1", "$a2"],
    status: Status::OneOnSuccess,
    ..InstructionSet::new(ROWS, operand)
};

/// Bits 3 to 0, when clear, cover earlier loads, earlier stores, later loads and later stores.
fn hint(text: &str) -> Option<Orders> {
    let covers = |hint: u16, bit: u16| hint >> bit & 1 == 0;
    match text.parse().ok()? {
        hint @ 0..32 => Some(Orders::between(
            (covers(hint, 3), covers(hint, 2)),
            (covers(hint, 1), covers(hint, 0)),
        )),
        // Orders only two loads of one address.
        0x700 => Some(Orders::NONE),
        _ => None,
    }
}

fn operand(text: &str) -> Operand {
    match text.strip_prefix('$') {
        Some("zero" | "r0") => Operand::Constant(0),
        Some(name) => Operand::register(name),
        None => Operand::number(text),
    }
}
