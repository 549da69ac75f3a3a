//! SPARC: instruction classes. The result is the last operand.

use crate::arch::machine::prelude::*;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("cas(?<w>x?)a?", Class::CompareSwap, "addr expected in+out"),
    row("swap", Class::Rmw, "addr in+out").width(W32),
    row("ldstub", Class::Barrier(Orders::STORE_LOAD), "_ _").with(r"^\[%sp.*, %g0$"),
    row("ldstub", Class::Rmw, "addr out").width(W8),
    row("ld[us]?(?<w>[bhwxd]?)", Class::Load, "addr out .."),
    row("st(?<w>[bhwxd]?)", Class::Store, "in addr"),
    row("membar", Class::Barrier(Orders::NONE), "_").orders(mask),
    row("stbar", Class::Barrier(Orders::STORE_STORE), ""),

    compute("mov", Move, "in out"),
    compute("sr[la]", Extend, "in _ out").with(", 0,"),
    compute("(?<op>add|sub|and|andn|or|orn|xor)(?<f>cc)?", Other, "in in out"),
    compute("(?<op>add|sub)[xc](?<f>cc)?", Other, "in in out in=unknown"),
    compute("s(ll|rl|ra)x?", Shift, "in in out"),
    compute("sethi|rd", Other, "_ out"),
    compute("xnor|[su]?(mul|div)x?", Other, "in in out"),
    compute("cmp", Compare, "in in"),
    compute("movr(?<c>[a-z]+)", Move, "test in out"),
    compute("mov(?<c>[a-z]+)", Move, "_ in out"),
    compute("nop|save|restore", Other, ".."),

    row("ba,a(,p[nt])?", Class::Branch, "to|_ to").annulled(),
    row("ba(,p[nt])?", Class::Branch, "to|_ to").delayed(),
    row("br(?<c>[a-z]+),a(,p[nt])?", Class::Branch, "test to").annulled(),
    row("br(?<c>[a-z]+)(,p[nt])?", Class::Branch, "test to").delayed(),
    row("b(?<c>[a-z]+),a(,p[nt])?", Class::Branch, "to|_ to").annulled(),
    row("b(?<c>[a-z]+)(,p[nt])?", Class::Branch, "to|_ to").delayed(),
    row("fb[a-z]+(,p[nt])?", Class::Branch, "to|_ to").when(Condition::OTHER).delayed(),
    row("retl?", Class::Return, "").delayed(),
    row("jmp", Class::Return, "_").with(r"^%[io]7\+").delayed(),
    row("jmp", Class::IndirectJump, "_").delayed(),
    row("call", Class::Call, "..").with("^%"),
    row("call", Class::Call, "to .."),
    row("ta", Class::Trap, "_").with("^5$"),
    compute("unimp", Other, "_"),
    row("ta|flushw?|wr|prefetch", Class::System, "..").flags(),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("b", W8), ("h", W16), ("w", W32), ("", W32), ("x", W64), ("d", W64)],
    operators: &[("add", Add), ("sub", Sub), ("and", And), ("andn", AndNot), ("or", Or), ("orn", OrNot), ("xor", Xor)],
    conditions: &[
        ("e", Condition::EQ), ("z", Condition::EQ), ("ne", Condition::NE), ("nz", Condition::NE),
        ("l", Condition::LT), ("le", Condition::LE), ("g", Condition::GT), ("ge", Condition::GE),
        ("lz", Condition::LT), ("lez", Condition::LE), ("gz", Condition::GT), ("gez", Condition::GE),
        ("cs", Condition::LTU), ("leu", Condition::LEU), ("gu", Condition::GTU), ("cc", Condition::GEU),
        ("neg", Condition::OTHER), ("pos", Condition::OTHER), ("vs", Condition::OTHER), ("vc", Condition::OTHER),
    ],
    stack: &["%sp", "%fp"],
    arguments: &["%o0", "%o1", "%o2"],
    ..InstructionSet::new(ROWS, operand)
};

fn mask(text: &str) -> Option<Orders> {
    let part = |name: &str| match name.trim() {
        "#LoadLoad" => Some(Orders::LOAD_LOAD),
        "#LoadStore" => Some(Orders::LOAD_STORE),
        "#StoreLoad" => Some(Orders::STORE_LOAD),
        "#StoreStore" => Some(Orders::STORE_STORE),
        "#Sync" | "#MemIssue" => Some(Orders::FULL),
        "#Lookaside" => Some(Orders::NONE),
        _ => None,
    };
    text.split('|').map(part).collect()
}

fn operand(text: &str) -> Operand {
    match text.strip_prefix('%') {
        Some("g0") => Operand::Constant(0),
        Some(name) if !name.contains('(') => Operand::register(name),
        _ => Operand::number(text),
    }
}
