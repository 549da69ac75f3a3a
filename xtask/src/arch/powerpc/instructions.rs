//! PowerPC: instruction classes. Registers are bare numbers, and a final dot sets `cr0`.

use crate::arch::machine::prelude::*;

/// A base register of 0 stands for no register.
const NO_BASE: &str = r"^\w+, 0,";
/// The first operand of `bc` says whether the bit must be set or clear. Bit 2 is `cr0`'s "equal".
const IF_SET: &str = "^1[2-5],";
const IF_CLEAR: &str = "^[4-7],";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("l(?<w>[bhwdq])arx", Class::LoadLinked, "out _ addr ..").with(NO_BASE),
    row("l(?<w>[bhwdq])arx", Class::LoadLinked, "out addr addr .."),
    row(r"st(?<w>[bhwdq])cx\.", Class::StoreConditional, "in _ addr").with(NO_BASE).flags(),
    row(r"st(?<w>[bhwdq])cx\.", Class::StoreConditional, "in addr addr").flags(),
    row("p?l(?<w>[bhwdq])[za]?u?", Class::Load, "out addr .."),
    row("l(?<w>[bhwd])([za]?u?|br)x", Class::Load, "out addr addr"),
    row("p?st(?<w>[bhwdq])u?", Class::Store, "in addr .."),
    row("st(?<w>[bhwd])(u|br)?x", Class::Store, "in addr addr"),
    row(r"l(f|x|v|mw)\w*|evl\w+", Class::Load, "_ addr .."),
    row(r"st(f|x|v|mw)\w*|evst\w+", Class::Store, "_ addr .."),

    row("sync|hwsync|msync|ptesync", Class::Barrier(Orders::FULL), ""),
    row("lwsync", Class::Barrier(Orders::ACQ_REL), ""),
    row("eieio", Class::Barrier(Orders::STORE_STORE), ""),
    row("isync", Class::InstructionBarrier, ""),

    compute(r"mr(?<f>\.)?", Move, "out in"),
    compute("li", Move, "out imm"),
    // Unoptimised code moves the outcome of `stwcx.` to a register and picks the "equal" bit out.
    compute("mfocrf", Move, "out _ imm=0x20000000 else=zero").with(", 128$").when(Condition::EQ),
    compute("srwi", Shift, "out in imm").exact(shift_right),
    compute("rlwinm", Shift, "out in imm imm imm").exact(rotate_and_mask),
    compute("lis|mflr|mfo?cr(f)?|setn?bcr?", Other, "out .."),
    compute(r"(?<op>add|sub|and|andc|or|orc|xor|nand|nor)(?<f>\.)?", Other, "out in in"),
    compute(r"(?<op>add|and|or|xor)i(?<f>\.)?", Other, "out in imm"),
    compute(r"(?<op>add|and|or|xor)i[sc](?<f>\.)?", Other, "out in _ in=unknown"),
    compute(r"add[ce](?<f>\.)?", Add, "out in in in=unknown"),
    compute(r"subc(?<f>\.)?", Sub, "out in in"),
    compute(r"subf[ce]?(?<f>\.)?", Sub, "out in left in=unknown"),
    compute(r"not(?<f>\.)?", Not, "out in"),
    compute(r"neg(?<f>\.)?", Negate, "out in"),
    compute(r"exts[bhw](?<f>\.)?", Extend, "out in"),
    compute(r"clrlwi(?<f>\.)?", Extend, "out in _").with(", (16|24)$"),
    compute(r"clrldi(?<f>\.)?", Extend, "out in _").with(", (32|48|56)$"),
    compute(r"(s[lr]|sra|rotl)[wd](?<f>\.)?", Shift, "out in in"),
    compute(r"((s[lr]|sra|rot[lr]|clr[lr])[wd]i|rldic[lr]?)(?<f>\.)?", Shift, "out in _|out in _ _"),
    compute(r"rlwi?nm(?<f>\.)?", Shift, "out in _ _ _"),
    compute(r"rl[wd]imi(?<f>\.)?", Shift, "inout in _ _|inout in _ _ _"),
    compute(r"(cntlz[wd]|popcnt[bwd]|mul\w+|div\w+|eqv|subfic|(add|subf)[zm]e)(?<f>\.)?", Other, "out in|out in _"),
    compute("cmp[wd]", Compare, "in in|field in in"),
    compute("cmp[wd]i", Compare, "in imm|field in imm"),
    compute("cmpl[wd]", CompareUnsigned, "in in|field in in"),
    compute("cmpl[wd]i", CompareUnsigned, "in imm|field in imm"),
    compute("isel", Move, "out _ else test+bit in=zero").with(NO_BASE).when(Condition::NE),
    compute("isel", Move, "out in else test+bit").when(Condition::NE),
    compute("isel(?<c>eq|lt|gt)", Move, "out _ else in=zero").with(NO_BASE),
    compute("isel(?<c>eq|lt|gt)", Move, "out in else"),
    compute(r"cr[a-z]+|mcrf|mtcrf|mtocrf", Other, "..").with("^[0-3],").flags(),
    compute("crmove", Move, "out+bit _ in=one else=zero").with(", 2$").when(Condition::EQ),
    compute("crnot", Move, "out+bit _ in=one else=zero").with(", 2$").when(Condition::NE),
    compute("crset", Move, "out+bit in=one"),
    compute("crclr", Move, "out+bit in=zero"),
    compute("crxor", Xor, "out+bit in+bit in+bit"),
    compute("creqv", Move, "out+bit test+bit test+bit in=one else=zero").when(Condition::EQ),
    compute(r"cr[a-z]+", Other, "out+bit _|out+bit _ _"),
    compute("mcrf", Other, "field _").flags(),
    compute("nop|mtlr|mtctr|mtocrf|mtcrf", Other, ".."),

    row("b", Class::Branch, "to"),
    row("b(?<c>eq|ne|lt|le|gt|ge)[+-]?", Class::Branch, "to|field to"),
    row("b(?<c>eq|ne|lt|le|gt|ge)lr[+-]?", Class::Return, "|field"),
    row("bc[+-]?", Class::Branch, "_ _ to").with("^1[2-5], 2,").when(Condition::EQ),
    row("bc[+-]?", Class::Branch, "_ _ to").with("^[4-7], 2,").when(Condition::NE),
    row("bc[+-]?", Class::Branch, "_ test+bit to").with(IF_SET).when(Condition::NE),
    row("bc[+-]?", Class::Branch, "_ test+bit to").with(IF_CLEAR).when(Condition::EQ),
    row("bclr[+-]?", Class::Return, "_ test+bit ..").with(IF_SET).when(Condition::NE),
    row("bclr[+-]?", Class::Return, "_ test+bit ..").with(IF_CLEAR).when(Condition::EQ),
    row("b(dn?z|un|nu|so|ns)[+-]?", Class::Branch, "to|_ to").when(Condition::OTHER),
    row("bdn?zlr[+-]?", Class::Return, "").when(Condition::OTHER),
    row("blr", Class::Return, ""),
    row("bctr", Class::IndirectJump, ""),
    row("bla?|bcl", Class::Call, "to|_ _ to"),
    row("bctrl|blrl", Class::Call, ""),
    row("trap", Class::Trap, ""),
    row(r"sc|dcb\w+|icb\w+|mtspr|mtmsrd?|tlb\w+", Class::System, "..").flags(),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    widths: &[("b", W8), ("h", W16), ("w", W32), ("d", W64), ("q", W128)],
    operators: &[
        ("add", Add), ("sub", Sub), ("and", And), ("andc", AndNot), ("or", Or), ("orc", OrNot),
        ("xor", Xor), ("nand", Nand), ("nor", Nor),
    ],
    conditions: &[
        ("eq", Condition::EQ), ("ne", Condition::NE),
        ("lt", Condition::LT), ("le", Condition::LE), ("gt", Condition::GT), ("ge", Condition::GE),
    ],
    stack: &["1"],
    arguments: &["3", "4", "5"],
    ..InstructionSet::new(ROWS, operand)
};

fn shift_right(inputs: &[i64]) -> Option<i64> {
    let &[value, count] = inputs else { return None };
    (value as u32).checked_shr(count as u32).map(i64::from)
}

/// Bits are numbered from the most significant.
fn rotate_and_mask(inputs: &[i64]) -> Option<i64> {
    let &[value, count, first @ 0..32, last @ 0..32] = inputs else { return None };
    let mask = (u32::MAX >> first) & (u32::MAX << (31 - last));
    (first <= last).then(|| ((value as u32).rotate_left(count as u32) & mask).into())
}

fn operand(text: &str) -> Operand {
    let name = text.trim_start_matches(['%', 'r']);
    if matches!(name.parse::<u8>(), Ok(0..32)) { Operand::register(name) } else { Operand::Other }
}
