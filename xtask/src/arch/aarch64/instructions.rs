//! AArch64: instruction classes. Without a `b` or `h`, the first data register gives the width.

use crate::arch::arm;
use crate::arch::machine::prelude::*;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("ld(?<o>a)?xr(?<w>[bh])?", Class::LoadLinked, "out+size addr"),
    row("ld(?<o>a)?xp", Class::LoadLinked, "out+size out+size addr"),
    row("st(?<o>l)?xr(?<w>[bh])?", Class::StoreConditional, "out in+size addr"),
    row("st(?<o>l)?xp", Class::StoreConditional, "out in+size in+size addr"),
    row("clrex", Class::ClearReservation, ".."),

    row("cas(?<o>a|l|al)?(?<w>[bh])?", Class::CompareSwap, "expected+out in+size addr").extension("lse"),
    row("casp(?<o>a|l|al)?", Class::CompareSwap, "expected+out expected+out in+size in+size addr").extension("lse"),
    row("swp(?<o>a|l|al)?(?<w>[bh])?", Class::Rmw, "in+size out addr").extension("lse"),
    row("ld(?<op>add|clr|eor|set|[su]max|[su]min)(?<o>a|l|al)?(?<w>[bh])?", Class::Rmw, "in+size out addr").extension("lse"),
    row("st(?<op>add|clr|eor|set|[su]max|[su]min)(?<o>l)?(?<w>[bh])?", Class::Rmw, "in+size addr out=zero").extension("lse"),
    row("swpp(?<o>a|l|al)?", Class::Rmw, "in+out in+out addr").width(W128).extension("lse128"),
    row("ld(?<op>clr|set)p(?<o>a|l|al)?", Class::Rmw, "in+out in+out addr").width(W128).extension("lse128"),

    row("ldar(?<w>[bh])?", Class::Load, "out+size addr").strength(Strength::ACQUIRE),
    row("ldapu?r(s?(?<w>[bhw]))?", Class::Load, "out+size addr ..").strength(Strength::WEAK_ACQUIRE).extension("rcpc"),
    row("ldiapp", Class::Load, "out+size out+size addr ..").strength(Strength::WEAK_ACQUIRE).extension("rcpc3"),
    row("stlu?r(?<w>[bh])?", Class::Store, "in+size addr").strength(Strength::RELEASE),
    row("stilp", Class::Store, "in+size in+size addr").strength(Strength::RELEASE).extension("rcpc3"),
    row("ldu?r(s?(?<w>[bhw]))?", Class::Load, "out+size addr .."),
    row("stu?r(?<w>[bh])?", Class::Store, "in+size addr .."),
    row("ldp", Class::Load, "out+size out+size addr .."),
    row("stp", Class::Store, "in+size in+size addr .."),
    row(r"ld(\d\w*|np|psw|tr\w*)", Class::Load, "out .."),
    row(r"st(\d\w*|np|tr\w*)", Class::Store, "in .."),

    row("dmb|dsb", Class::Barrier(Orders::NONE), "_").orders(arm::barrier),
    row("isb", Class::InstructionBarrier, ".."),

    compute("mov|fmov", Move, "out in"),
    compute("mov[kzni]|adrp?|dup|umov|ext|fcvt\\w*", Other, "out .."),
    compute("(?<op>add|sub|and|bic|orr|orn|eor)(?<f>s)?", Other, "out in in .."),
    compute("adc(?<f>s)?", Add, "out in in in=unknown"),
    compute("sbc(?<f>s)?", Sub, "out in in in=unknown"),
    compute("neg(?<f>s)?", Negate, "out in .."),
    compute("mvn", Not, "out in .."),
    compute("(?<op>[su]max|[su]min)", Other, "out in in"),
    compute("[su]xt[bhw]", Extend, "out in"),
    compute("ls[lr]|asr|ror|[su]bf(x|iz)|extr", Shift, "out in .."),
    compute("bf(i|xil)", Shift, "inout in .."),
    compute("(ngc|eon|[su]?(mul|madd|msub|mneg|div)[lh]?|rev\\d*|rbit|cl[sz])", Other, "out .."),
    compute("cmp", Compare, "in in .."),
    compute("tst", And, "in in ..").flags(),
    // With these operands a failed condition leaves the flags at "not equal", as they were.
    compute("ccmp", Compare, "in in _ cond").with("#0, eq$"),
    compute("cmn|ccm[pn]|fc?cmpe?", Other, "..").flags(),
    compute("csel", Move, "out in else cond"),
    compute("cset", Move, "out cond in=one else=zero"),
    compute("cinc", Add, "out in+else cond in=one"),
    compute("csetm", Move, "out cond imm=-1 else=zero"),
    compute("csinc|csinv|csneg|cinv|cneg", Other, "out in in cond else=unknown|out in cond else=unknown"),
    compute("nop|yield|hint|bti|(pac|aut)i[ab]sp", Other, ".."),

    row("b", Class::Branch, "to"),
    row(r"b\.(?<c>\w\w)", Class::Branch, "to"),
    row("cb(?<c>z|nz)", Class::Branch, "test to"),
    // Bit 0 is how a Boolean is tested.
    row("tb(?<c>z|nz)", Class::Branch, "test _ to").with(", #0,"),
    row("tbn?z", Class::Branch, "test _ to").when(Condition::OTHER),
    row("br(a[ab]z?)?", Class::IndirectJump, ".."),
    row("bl", Class::Call, "to"),
    row("blr(a[ab]z?)?", Class::Call, ".."),
    row("ret(a[ab])?|eret", Class::Return, ".."),
    row("brk|udf", Class::Trap, ".."),
    compute("mrs", Other, "out _"),
    // Sending or awaiting an event leaves the monitor alone.
    compute("sevl?|wfe", Other, ""),
    row("msr|svc|hvc|smc|wfi|dc|ic|at|tlbi|sys|prfu?m", Class::System, "..").flags(),
];

/// The outlined atomics of compiler-rt and libgcc, which choose LSE or exclusives at run time.
#[rustfmt::skip]
const HELPERS: &[Row] = &[
    row("__aarch64_cas(?<w>16)_(?<o>relax|acq|rel|acq_rel)", Class::CompareSwap, "expected+out=x0 expected+out=x1 in=x2 in=x3"),
    row("__aarch64_cas(?<w>[1248])_(?<o>relax|acq|rel|acq_rel)", Class::CompareSwap, "expected+out=x0 in=x1"),
    row("__aarch64_swp(?<w>[1248])_(?<o>relax|acq|rel|acq_rel)", Class::Rmw, "in+out=x0"),
    row("__aarch64_ld(?<op>add|clr|eor|set)(?<w>[1248])_(?<o>relax|acq|rel|acq_rel)", Class::Rmw, "in+out=x0"),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    helpers: HELPERS,
    widths: &[("b", W8), ("h", W16), ("w", W32), ("x", W64)],
    strengths: &[
        ("a", Strength::ACQUIRE), ("l", Strength::RELEASE), ("al", Strength::ACQ_REL),
        ("relax", Strength::NONE), ("acq", Strength::ACQUIRE), ("rel", Strength::RELEASE), ("acq_rel", Strength::ACQ_REL),
    ],
    operators: &[
        ("add", Add), ("sub", Sub), ("and", And), ("bic", AndNot), ("clr", AndNot), ("orr", Or), ("set", Or),
        ("orn", OrNot), ("eor", Xor), ("smax", Max), ("smin", Min), ("umax", UnsignedMax), ("umin", UnsignedMin),
    ],
    conditions: arm::CONDITIONS,
    stack: &["sp"],
    arguments: &["x0", "x1", "x2"],
    ..InstructionSet::new(ROWS, operand)
};

fn operand(text: &str) -> Operand {
    match text.as_bytes() {
        b"wzr" | b"xzr" => Operand::Constant(0),
        b"sp" | b"wsp" => Operand::register("sp"),
        [b'#', ..] => Operand::number(&text[1..]),
        [b'w' | b'x', b'0'..=b'9'] | [b'w' | b'x', b'1'..=b'3', b'0'..=b'9'] => {
            Operand::register(&text[1..])
        }
        _ => Operand::Other,
    }
}
