//! s390x: instruction classes. A `g` in a mnemonic means 64 bits, a `k` a separate result.

use crate::arch::machine::prelude::*;

const SERIALISES: Strength = Strength::FULL;
const BINARY: &str = "inout in|out in in";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("cs(?<w>g?)y?", Class::CompareSwap, "expected+out in addr").strength(SERIALISES).flags(),
    row("cdsy?", Class::CompareSwap, "expected+out in addr").width(W64).strength(SERIALISES).flags(),
    row("cdsg", Class::CompareSwap, "expected+out in addr").width(W128).strength(SERIALISES).flags(),
    row("la(?<op>a|al|n|o|x)(?<w>g?)", Class::Rmw, "out in addr").strength(SERIALISES).flags(),
    row("bcr", Class::Barrier(Orders::FULL), "_ _").with("^1[45], (%r)?0$"),

    row("l(?<w>g?)y?", Class::Load, "out addr"),
    row("lt(?<w>g?)", Class::Load, "out addr").flags(),
    row("ll?g?(?<w>[bchf])y?", Class::Load, "out addr"),
    row("lpq", Class::Load, "out addr").width(W128),
    row("st(?<w>[chg]?)y?", Class::Store, "in addr"),
    row("stpq", Class::Store, "in addr").width(W128),
    row("mvi", Class::Store, "addr in").width(W8),
    row("mvhhi", Class::Store, "addr in").width(W16),
    row("mvhi", Class::Store, "addr in").width(W32),
    row("mvghi", Class::Store, "addr in").width(W64),
    row("cliy?|tmy?", Class::Load, "addr _").width(W8).flags(),
    row("lmg?", Class::Load, "out out addr"),
    row("stmg?", Class::Store, "_ _ addr"),
    row(r"l[de]y?|vl|vl(rep|e)[bhfg]|ll?g?[hf]?rl", Class::Load, "out addr .."),
    row(r"st[de]y?|vst|vste[bhfg]|st[gh]?rl", Class::Store, "in addr .."),
    row("mvc|xc", Class::Update, "addr _").flags(),

    compute("lg?r|lg?hi|lgfi|llil[lf]|ldgr|lgdr|vlr", Move, "out in"),
    compute("ltg?r", Move, "out in").flags(),
    compute("lg?[bhf]r|llg?[chf]r", Extend, "out in"),
    compute("lcg?r", Negate, "out in").flags(),
    compute("lay?|larl", Add, "out parts"),
    compute("(?<op>a|al|s|sl|n|o|x)g?f?(r|rk|y)?", Other, BINARY).flags(),
    compute("a(l?g?fi|g?hik?)", Add, BINARY).flags(),
    compute("alcg?r?", Add, "inout in in=unknown").flags(),
    compute("slbg?r?", Sub, "inout in in=unknown").flags(),
    compute("(?<op>n|o|x)i[lh][lhf]", Other, "inout in").flags(),
    compute("(?<op>nn|no|nc|oc)g?rk", Other, "out in in").flags(),
    compute("rll(g)?|s[lr]l[gk]?", Shift, "inout _|out in _"),
    compute("s[lr]a[gk]?", Shift, "inout _|out in _").flags(),
    // A fourth operand from 128 up clears the bits that are not inserted.
    compute("risbgn?", Shift, "out in _ _ _").with(r"^[^,]*,[^,]*,[^,]*, 1(2[89]|[3-9]\d),").flags(),
    compute("risb[hl]?gn?", Shift, "inout in _ _ _").flags(),
    compute("r(?<op>n|o|x)sbg", Other, "inout in _ _ _").flags(),
    compute("ipm|lli[hl][hlf]|ii[hl][hlf]|vgbm|vzero|vrepi[bhfg]", Other, "out .."),
    compute("vlvgp|vlgv[bhfg]|vrep[bhfg]", Move, "out in _ |out in in"),
    compute("v(?<op>a|s)q", Other, "out in in"),
    compute("v(?<op>n|nn|no|nc|o|oc|x)", Other, "out in in"),
    compute("vs(l|r[al])b?", Shift, "out in _"),
    compute("vecl?g|vc(hl?|eq)gs", Other, "in in|out in in").flags(),
    compute("cg?f?r?|cg?[hf]i", Compare, "in in"),
    compute("clg?f?r?|clg?fi", CompareUnsigned, "in in"),
    compute("tm[lh][lh]", Other, "in _").flags(),
    compute("locg?(r|hi)(?<c>n?[elho]{1,2})", Move, "out in"),
    compute("selg?r(?<c>n?[elho]{1,2})", Move, "out in else"),
    compute("nopr?", Other, ".."),

    row("jg?", Class::Branch, "to"),
    row("jg?(?<c>n?[elho]{1,2})", Class::Branch, "to"),
    row("cg?[ri]j(?<c>n?[elh]{1,2})", Class::Branch, "test test to"),
    row("clg?[ri]j(?<c>n?[elh]{1,2})", Class::Branch, "test test to").operator(CompareUnsigned),
    row("cl?g?[ri]b(?<c>n?[elh]{1,2})", Class::Return, "test test _").with(r"\(%r14\)$"),
    row("brctg?", Class::Branch, "out to").when(Condition::OTHER),
    row("b(?<c>n?[elho]{1,2})?r", Class::Return, "_").with("^%r14$"),
    row("b(?<c>n?[elho]{1,2})?r", Class::IndirectJump, "_"),
    row("brasl?", Class::Call, "_ to"),
    row("basr", Class::Call, "_ _"),
    row("svc|pfd", Class::System, "..").flags(),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("b", W8), ("c", W8), ("h", W16), ("", W32), ("f", W32), ("g", W64)],
    operators: &[
        ("a", Add), ("al", Add), ("s", Sub), ("sl", Sub), ("n", And), ("o", Or), ("x", Xor),
        ("nn", Nand), ("no", Nor), ("nc", AndNot), ("oc", OrNot),
    ],
    conditions: &[
        ("e", Condition::EQ), ("nlh", Condition::EQ), ("ne", Condition::NE), ("lh", Condition::NE),
        ("l", Condition::LT), ("nhe", Condition::LT), ("he", Condition::GE), ("nl", Condition::GE),
        ("h", Condition::GT), ("nle", Condition::GT), ("le", Condition::LE), ("nh", Condition::LE),
        ("o", Condition::OTHER), ("no", Condition::OTHER),
    ],
    stack: &["%r15"],
    arguments: &["%r2", "%r3", "%r4"],
    status: Status::LessOnFailure,
    ..InstructionSet::new(ROWS, operand)
};

fn operand(text: &str) -> Operand {
    match text.strip_prefix('%') {
        Some(name) => Operand::register(name),
        None if text.ends_with(')') => Operand::Memory,
        None => Operand::number(text),
    }
}
