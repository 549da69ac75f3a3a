//! x86 and x86_64: instruction classes, in AT&T syntax.

use crate::arch::machine::prelude::*;

const LOCKED: Strength = Strength::FULL;
const PAIR: &str = "addr in=%ebx in=%ecx expected+out=%eax expected+out=%edx";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row("lock cmpxchg8b", Class::CompareSwap, PAIR).width(W64).strength(LOCKED).flags(),
    row("lock cmpxchg16b", Class::CompareSwap, PAIR).width(W128).strength(LOCKED).flags().extension("cmpxchg16b"),
    row("lock cmpxchg(?<w>[bwlq])", Class::CompareSwap, "in addr expected+out=%eax").strength(LOCKED).flags(),
    row("lock xadd(?<w>[bwlq])", Class::Rmw, "in+out addr").operator(Add).strength(LOCKED).flags(),
    row("lock (?<op>add|sub|and|or|xor)(?<w>[bwlq])", Class::Rmw, "in addr").strength(LOCKED).flags(),
    row("lock (?<op>inc|dec|not|neg)(?<w>[bwlq])", Class::Rmw, "addr in=one").strength(LOCKED).flags(),
    row("lock (?<op>bts|btr|btc|adc|sbb)(?<w>[bwlq])", Class::Rmw, "_ addr").strength(LOCKED).flags(),
    compute("xchg[bwlq]", Other, "inout inout").with(r"^%\w+, %\w+$"),
    // With an operand in memory, `xchg` locks without the prefix.
    row("(lock )?xchg(?<w>[bwlq])", Class::Rmw, "in+out addr").strength(LOCKED),
    row("(xadd|cmpxchg)(?<w>[bwlq])", Class::Update, "in+out addr out=%eax").flags(),
    row("cmpxchg(8|16)b", Class::Update, "addr out=%eax out=%edx").flags(),

    row("mfence", Class::Barrier(Orders::FULL), ""),
    row("lfence", Class::Barrier(Orders::LOAD_LOAD), ""),
    row("sfence", Class::Barrier(Orders::STORE_STORE), ""),

    compute("mov(abs)?(?<w>[bwlq])", Move, "in out"),
    compute("mov[sz](?<w>[bwl])[wlq]", Extend, "in out"),
    compute("v?mov(d|ss)", Move, "in out").width(W32),
    compute("v?mov(q|sd|lps|lpd|hps|hpd)", Move, "in out|in in out").width(W64),
    compute("v?mov(aps|apd|dqa)", Move, "in out").width(W128),
    // These promise no atomicity, so they have no width.
    compute("v?mov(ups|upd|dqu)", Move, "in out"),
    row("fildll", Class::Load, "addr").width(W64),
    row("fistpll", Class::Store, "addr").width(W64),
    row("push[wlq]", Class::Store, "_ addr=(%esp)"),
    row("pop[wlq]", Class::Load, "out addr=(%esp)"),

    compute("(?<op>add|sub|and|or|xor)(?<w>[bwlq])", Other, "in inout").flags(),
    compute("adc(?<w>[bwlq])", Add, "in inout in=unknown").flags(),
    compute("sbb(?<w>[bwlq])", Sub, "in inout in=unknown").flags(),
    compute("(?<op>inc|dec)(?<w>[bwlq])", Other, "inout in=one").flags(),
    compute("neg(?<w>[bwlq])", Negate, "inout").flags(),
    compute("not(?<w>[bwlq])", Not, "inout"),
    compute("andn[lq]", AndNot, "in in out").flags(),
    compute("lea[wlq]", Add, "parts out"),
    compute("(sh[lr]d?|sa[lr]|ro[lr])(?<w>[bwlq])", Shift, "inout|in inout|in in inout").flags(),
    compute("cmp(?<w>[bwlq])", Compare, "in left"),
    compute("test(?<w>[bwlq])", And, "in in").flags(),
    compute("bt[wlq]", Other, "in in").flags(),
    compute("cmov(?<c>n?[ezsopc]|[abgl]e?)(?<w>[wlq])", Move, "in out"),
    compute("set(?<c>n?[ezsopc]|[abgl]e?)", Move, "out in=one else=zero").width(W8),
    compute("cltq|cwtl|cbtw", Extend, "inout=%eax"),
    compute("v?(pextr[bwdq]|pinsr[bwdq]|pshuf(d|lw|hw)|shufp[sd]|p?unpck[lh]\\w+|mov(hl|lh)ps|psrl\\w+|extractps)", Shift, "in inout|in in out|in in in out"),
    compute("v?(xorp[sd]|pxor)", Xor, "in inout|in in out"),
    compute("v?pcmpeq[bwdq]", Other, "in out|in in out"),
    compute("nop[wl]?|pause|endbr(32|64)|vzeroupper|wait|fstp", Other, "|_"),
    compute("leave[lq]?", Other, "out=%ebp"),

    row("j(?<c>n?[ezsopc]|[abgl]e?)", Class::Branch, "to"),
    // A call through the GOT or an import table names its callee.
    row("jmp[lq]?", Class::Branch, "to").with(r"^[^*]|^\*[A-Za-z_]\S*\(%rip\)"),
    row("(notrack |rex64 )?jmp[lq]?", Class::IndirectJump, "_"),
    row("call[lq]?", Class::Call, "to").with(r"^[^*]|^\*[A-Za-z_]\S*\(%rip\)"),
    row("call[lq]?", Class::Call, "_"),
    row("ret[lq]?", Class::Return, "|_"),
    row("ud2|int3", Class::Trap, ""),
    row(r"syscall|int|hlt|cli|sti|cpuid|prefetch\w*|clflush\w*", Class::System, ".. out=%eax").flags(),
];

#[rustfmt::skip]
pub static INSTRUCTIONS: InstructionSet = InstructionSet {
    prefixes: &["lock", "notrack", "rex64"],
    widths: &[("b", W8), ("w", W16), ("l", W32), ("q", W64)],
    operators: &[
        ("add", Add), ("inc", Add), ("sub", Sub), ("dec", Sub), ("and", And), ("or", Or), ("xor", Xor),
        ("not", Not), ("neg", Negate), ("bts", Or), ("btr", And), ("btc", Xor), ("adc", Other), ("sbb", Other),
    ],
    conditions: &[
        ("e", Condition::EQ), ("z", Condition::EQ), ("ne", Condition::NE), ("nz", Condition::NE),
        ("l", Condition::LT), ("le", Condition::LE), ("g", Condition::GT), ("ge", Condition::GE),
        ("b", Condition::LTU), ("be", Condition::LEU), ("a", Condition::GTU), ("ae", Condition::GEU),
        ("c", Condition::LTU), ("nc", Condition::GEU),
        ("s", Condition::OTHER), ("ns", Condition::OTHER), ("o", Condition::OTHER),
        ("no", Condition::OTHER), ("p", Condition::OTHER), ("np", Condition::OTHER),
    ],
    stack: &["%esp"],
    ..InstructionSet::new(ROWS, operand)
};

fn operand(text: &str) -> Operand {
    if let Some(number) = text.strip_prefix('$') {
        return Operand::number(number);
    }
    let Some(name) = text.strip_prefix('%').filter(|name| !name.contains(':')) else {
        return Operand::Memory;
    };
    match name.as_bytes() {
        b"rip" => Operand::Other,
        [b'r', b'0'..=b'9', ..] => Operand::register(name.trim_end_matches(['b', 'w', 'd'])),
        // `al`, `ax`, `eax` and `rax` are one register; `ah` is used beside `al`, so it is another.
        [b'r' | b'e', _, b'x'] => Operand::register(&name[1..2]),
        [b'a'..=b'd', b'l' | b'x'] => Operand::register(&name[..1]),
        [b'r' | b'e', _, _] => Operand::register(&name[1..]),
        _ => Operand::register(name.trim_end_matches('l')),
    }
}
