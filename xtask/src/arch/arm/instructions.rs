//! 32-bit Arm and Thumb: instruction classes. Any instruction may end in a condition.

use crate::arch::machine::prelude::*;

const BINARY: &str = "inout in|out in in ..";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("ld(r|(?<o>a))ex(?<w>[bh]?)", Class::LoadLinked, "out addr"),
    row("ld(r|(?<o>a))exd", Class::LoadLinked, "out out addr").width(W64),
    row("st(r|(?<o>l))ex(?<w>[bh]?)", Class::StoreConditional, "out in addr"),
    row("st(r|(?<o>l))exd", Class::StoreConditional, "out in in addr").width(W64),
    row("clrex", Class::ClearReservation, ""),
    row("swp(?<w>b?)", Class::Rmw, "out in addr"),

    row("dmb|dsb", Class::Barrier(Orders::NONE), "_").orders(barrier),
    row("isb", Class::InstructionBarrier, ".."),
    // Armv6 has its barriers in the system control coprocessor.
    row("mcr", Class::Barrier(Orders::FULL), "_ _ in _ _ _").with(r"^p15, #0, \w+, c7, c10, #[45]$"),

    row("bx", Class::Return, "_").with("^lr$"),
    row("mov", Class::Return, "_ _").with("^pc, lr$"),
    row(r"pop|ldm\w*?", Class::Return, "..").with(r"pc\}"),
    row("ldr", Class::Return, "..").with(r"^pc, \[sp\]"),
    row("mov|add|ldr", Class::IndirectJump, "..").with("^pc,"),
    row("bx|tb[bh]", Class::IndirectJump, "_"),
    row("b", Class::Branch, "to"),
    row("cbz", Class::Branch, "test to").when(Condition::EQ),
    row("cbnz", Class::Branch, "test to").when(Condition::NE),
    row("blx", Class::Call, "_").with(r"^(r\d+|lr)$"),
    row("blx?", Class::Call, "to"),
    row("udf|trap|bkpt", Class::Trap, ".."),

    row("lda(?<w>[bh]?)", Class::Load, "out addr").strength(Strength::ACQUIRE),
    row("stl(?<w>[bh]?)", Class::Store, "in addr").strength(Strength::RELEASE),
    row("ldr(?<w>|b|h|sb|sh)", Class::Load, "out addr .."),
    row("str(?<w>[bh]?)", Class::Store, "in addr .."),
    row("ldrd", Class::Load, "out out addr ..").width(W64),
    row("strd", Class::Store, "in in addr ..").width(W64),
    row("v?pop", Class::Load, "out addr=[sp]"),
    row("v?push", Class::Store, "_ addr=[sp]"),
    row("v?ldm(ia|ib|da|db)?", Class::Load, "addr out"),
    row("v?stm(ia|ib|da|db)?", Class::Store, "addr _"),
    row(r"vldr|vld\d\.\d+", Class::Load, "_ addr .."),
    row(r"vstr|vst\d\.\d+", Class::Store, "_ addr .."),

    compute("mov(?<f>s)?|movw", Move, "out in"),
    compute("mvn(?<f>s)?", Not, "out in .."),
    compute("(?<op>add|sub|and|bic|orr|orn|eor)(?<f>s)?", Other, BINARY),
    compute("adc(?<f>s)?", Add, "inout in in=unknown|out in in in=unknown .."),
    compute("sbc(?<f>s)?", Sub, "inout in in=unknown|out in in in=unknown .."),
    compute("rs[bc](?<f>s)?", Sub, "out in left .."),
    compute("[su]xt[bh]", Extend, "out in .."),
    compute("(ls[lr]|asr|ror|rrx)(?<f>s)?|[su]bfx", Shift, BINARY),
    compute("bf[ic]|movt", Shift, "inout .."),
    compute("mul(?<f>s)?|ml[as]|[su]div|clz|rev(16|sh)?|rbit|adr|addw|subw|mrs|mrc|[su]xta[bh]", Other, "out .."),
    compute("[su]m(ull|lal)|umaal|vmov[.a-z0-9]*?", Other, "out out .."),
    compute("cmp", Compare, "in in .."),
    compute("tst", And, "in in ..").flags(),
    compute("teq", Xor, "in in ..").flags(),
    compute("cmn", Other, "in in ..").flags(),
    // The instructions of an `it` block carry their own conditions.
    compute("it[te]*|nop|yield|sev|wfe", Other, ".."),
    row("msr|mcr|svc|wfi|cpsi[de]|pldw?|pli", Class::System, "..").flags(),
];

#[rustfmt::skip]
pub const CONDITIONS: &[(&str, Condition)] = &[
    ("eq", Condition::EQ), ("ne", Condition::NE), ("z", Condition::EQ), ("nz", Condition::NE),
    ("lt", Condition::LT), ("le", Condition::LE), ("gt", Condition::GT), ("ge", Condition::GE),
    ("lo", Condition::LTU), ("ls", Condition::LEU), ("hi", Condition::GTU), ("hs", Condition::GEU),
    ("cc", Condition::LTU), ("cs", Condition::GEU),
    ("mi", Condition::is(Relation::Negative)), ("pl", Condition::is_not(Relation::Negative)),
    ("vs", Condition::is(Relation::Overflow)), ("vc", Condition::is_not(Relation::Overflow)),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    suffix: r"(?<c>eq|ne|lt|le|gt|ge|lo|ls|hi|hs|cc|cs|mi|pl|vs|vc)?(\.[nw])?",
    widths: &[("b", W8), ("sb", W8), ("h", W16), ("sh", W16), ("", W32)],
    strengths: &[("a", Strength::ACQUIRE), ("l", Strength::RELEASE)],
    operators: &[("add", Add), ("sub", Sub), ("and", And), ("bic", AndNot), ("orr", Or), ("orn", OrNot), ("eor", Xor)],
    conditions: CONDITIONS,
    stack: &["sp"],
    arguments: &["r0", "r1", "r2"],
    ..InstructionSet::new(ROWS, operand)
};

/// The option of `dmb` or `dsb`. The non-shareable domain does not reach other cores.
pub fn barrier(option: &str) -> Option<Orders> {
    match option {
        "sy" | "osh" | "ish" => Some(Orders::FULL),
        "ld" | "oshld" | "ishld" => Some(Orders::ACQUIRE),
        "st" | "oshst" | "ishst" => Some(Orders::STORE_STORE),
        "nsh" | "nshld" | "nshst" => Some(Orders::NONE),
        _ => None,
    }
}

fn operand(text: &str) -> Operand {
    match text.as_bytes() {
        [b'#', ..] => Operand::number(&text[1..]),
        b"sp" | b"lr" | [b'r', b'0'..=b'9'] | [b'r', b'1', b'0'..=b'2'] => Operand::register(text),
        _ => Operand::Other,
    }
}
