//! RISC-V: instruction classes, with the assembler's pseudo-instructions.

use crate::arch::machine::prelude::*;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row(r"lr\.(?<w>[wd])(\.(?<o>aq|rl|aqrl))?", Class::LoadLinked, "out addr").extension("zalrsc"),
    row(r"sc\.(?<w>[wd])(\.(?<o>aq|rl|aqrl))?", Class::StoreConditional, "out in addr").extension("zalrsc"),
    row(r"amocas\.(?<w>[bhwdq])(\.(?<o>aq|rl|aqrl))?", Class::CompareSwap, "expected+out in addr").extension("zacas"),
    row(r"amo(?<op>[a-z]+)\.(?<w>[bh])(\.(?<o>aq|rl|aqrl))?", Class::Rmw, "out in addr").extension("zabha"),
    row(r"amo(?<op>[a-z]+)\.(?<w>[wd])(\.(?<o>aq|rl|aqrl))?", Class::Rmw, "out in addr").extension("zaamo"),
    row(r"l(?<w>[bhwd])\.(?<o>aq|aqrl)", Class::Load, "out addr").extension("zalasr"),
    row(r"s(?<w>[bhwd])\.(?<o>rl|aqrl)", Class::Store, "in addr").extension("zalasr"),
    row(r"(c\.)?l(?<w>[bhwd])(u|sp)?", Class::Load, "out addr"),
    row(r"(c\.)?s(?<w>[bhwd])(sp)?", Class::Store, "in addr .."),
    row("fl[hwdq]", Class::Load, "_ addr .."),
    row("fs[hwdq]", Class::Store, "_ addr .."),

    row("fence", Class::Barrier(Orders::FULL), ""),
    row("fence", Class::Barrier(Orders::NONE), "_ _").orders(fence),
    row(r"fence\.tso", Class::Barrier(Orders::ACQ_REL), ""),
    row("pause", Class::Barrier(Orders::NONE), ""),
    row(r"fence\.i|sfence\.vma|ecall|ebreak|wfi|csr\w+|rd(cycle|time|instret)h?|cbo\.\w+|prefetch\.\w", Class::System, "|out .."),

    compute(r"(c\.)?mv", Move, "out in"),
    compute(r"(c\.)?li", Move, "out in").with(r", -?(1?\d?\d?\d|20[0-3]\d|204[0-7])$"),
    compute("li", Move, "out in").with(r", -?\d{1,9}$").length(2),
    compute("li", Move, "out in").length(8),
    compute(r"(c\.)?lui|auipc", Other, "out _"),
    compute("l?la", Other, "out _").length(2),
    compute(r"(c\.)?(?<op>add|sub|and|or|xor)i?w?", Other, "out in in|inout in"),
    compute("not", Not, "out in"),
    compute("negw?", Negate, "out in"),
    // Without Zbb, a shift up and back extends a byte or a halfword.
    compute("s(ll|rl|ra)i", Extend, "out in _").with(", (48|56)$").exact(|_| None),
    compute(r"(c\.)?s(ll|rl|ra)i?w?", Shift, "out in in|inout in"),
    compute(r"sext\.w|zext\.b", Extend, "out in"),
    compute("slti?", Move, "out test test in=one else=zero").when(Condition::LT),
    compute("slti?u", Move, "out test test in=one else=zero").when(Condition::LTU),
    compute("s(?<c>eq|ne|lt|gt)z", Move, "out test in=one else=zero"),
    compute(r"(c\.)?nop", Other, ""),
    compute("(?<op>andn|orn|maxu?|minu?)", Other, "out in in").beyond_base(),
    compute(r"[sz]ext\.[bhw]", Extend, "out in").beyond_base(),
    compute(r"czero\.eqz", Move, "out in test else=zero").when(Condition::NE).beyond_base(),
    compute(r"czero\.nez", Move, "out in test else=zero").when(Condition::EQ).beyond_base(),
    compute(r"b(clr|set|inv|ext)i?|ro[lr]i?w?", Shift, "out in in").beyond_base(),
    compute(r"(mul|div|rem)\w*|xnor|sh\dadd(\.uw)?|add\.uw|slli\.uw|c[lt]zw?|cpopw?|rev8|orc\.b|f[a-z]+\.[a-z.]+", Other, "out ..").beyond_base(),

    row("b(?<c>eq|ne|ltu?|geu?|gtu?|leu?)", Class::Branch, "test test to"),
    row(r"(c\.)?b(?<c>eq|ne|lt|ge|gt|le)z", Class::Branch, "test to"),
    row(r"(c\.)?j|tail|jump", Class::Branch, "to .."),
    row("ret|[ms]ret", Class::Return, ""),
    row(r"(c\.)?jr", Class::Return, "_").with("^ra$"),
    row(r"(c\.)?jr", Class::IndirectJump, "_"),
    row("call|jal", Class::Call, "to|_ to"),
    row(r"(c\.)?jalr", Class::Call, ".."),
    row("unimp", Class::Trap, ""),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("b", W8), ("h", W16), ("w", W32), ("d", W64), ("q", W128)],
    strengths: &[("aq", Strength::ACQUIRE), ("rl", Strength::RELEASE), ("aqrl", Strength::ACQ_REL)],
    operators: &[
        ("swap", Move), ("add", Add), ("sub", Sub), ("and", And), ("andn", AndNot), ("or", Or), ("orn", OrNot),
        ("xor", Xor), ("max", Max), ("min", Min), ("maxu", UnsignedMax), ("minu", UnsignedMin),
    ],
    conditions: &[
        ("eq", Condition::EQ), ("ne", Condition::NE),
        ("lt", Condition::LT), ("le", Condition::LE), ("gt", Condition::GT), ("ge", Condition::GE),
        ("ltu", Condition::LTU), ("leu", Condition::LEU), ("gtu", Condition::GTU), ("geu", Condition::GEU),
    ],
    stack: &["sp"],
    arguments: &["a0", "a1", "a2"],
    ..InstructionSet::new(ROWS, operand)
};

fn fence(operands: &str) -> Option<Orders> {
    let (earlier, later) = operands.split_once(',')?;
    let covers = |set: &str| (set.contains('r'), set.contains('w'));
    Some(Orders::between(covers(earlier), covers(later)))
}

fn operand(text: &str) -> Operand {
    match text.as_bytes() {
        b"zero" | b"x0" => Operand::Constant(0),
        b"ra" | b"sp" | b"gp" | b"tp" | [b'a' | b's' | b't' | b'x', b'0'..=b'9', ..] => {
            Operand::register(text)
        }
        _ => Operand::number(text),
    }
}
