//! The ways to damage one instruction, written from the manuals and not from the tables under test.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    DeleteBarrier,
    WeakenBarrier,
    WeakenAccess,
    DeleteAccess,
    ChangeWidth,
    ChangeOperation,
    ChangeAddress,
    DropBranch,
    InvertBranch,
    InsertSpill,
}

use Damage::*;

/// A pattern that is anchored at the start of a line, and its replacement. `;` starts another line.
pub type Edit = (Damage, &'static str, &'static str);

pub struct Dialect {
    pub edits: &'static [Edit],
    /// Goes to `LABEL`, with its delay slot if it has one. Empty where control flow is structured.
    pub jump: &'static str,
    pub comment: &'static str,
    pub full_barrier: &'static str,
    /// Patterns for two registers that no instruction here uses implicitly, with what to put for each.
    pub registers: [(&'static str, &'static str); 2],
}

pub fn dialect(family: &str) -> Dialect {
    let (edits, jump, comment, full_barrier, registers) = match family {
        "x86" => (
            X86,
            "jmp LABEL",
            "#",
            "mfence",
            [("%([re]?)si", "%${1}di"), ("%([re]?)di", "%${1}si")],
        ),
        "aarch64" => (
            AARCH64,
            "b LABEL",
            "//",
            "dmb ish",
            [(r"\b([wx])8\b", "${1}9"), (r"\b([wx])9\b", "${1}8")],
        ),
        "arm" => (ARM, "b LABEL", "@", "dmb sy", [(r"\br0\b", "r3"), (r"\br3\b", "r0")]),
        "riscv" => (RISCV, "j LABEL", "#", "fence rw, rw", [(r"\ba0\b", "a3"), (r"\ba3\b", "a0")]),
        "powerpc" => (POWERPC, "b LABEL", "#", "sync", [(r"\b5\b", "6"), (r"\b6\b", "5")]),
        "s390x" => (S390X, "j LABEL", "#", "bcr 15, %r0", [(r"%r2\b", "%r4"), (r"%r4\b", "%r2")]),
        "loongarch" => {
            (LOONGARCH, "b LABEL", "#", "dbar 0", [(r"\ba0\b", "a3"), (r"\ba3\b", "a0")])
        }
        "mips" => (MIPS, "b LABEL; nop", "#", "sync", [(r"\$1\b", "$$4"), (r"\$4\b", "$$1")]),
        "sparc" => (SPARC, "ba LABEL; nop", "!", "membar #Sync", [("%o0", "%o3"), ("%o3", "%o0")]),
        "wasm" => {
            (WASM, "", "#", "nop", [(r"(local\.\w+) 0$", "$1 2"), (r"(local\.\w+) 2$", "$1 0")])
        }
        "avr" => (AVR, "rjmp LABEL", ";", "nop", [(r"\br0\b", "r18"), (r"\br18\b", "r0")]),
        _ => panic!("{family} has no mutants"),
    };
    Dialect { edits, jump, comment, full_barrier, registers }
}

#[rustfmt::skip]
const X86: &[Edit] = &[
    (DeleteBarrier, r"mfence|lock orl \$0, .*sp\)", "nop"),
    (WeakenBarrier, r"mfence|lock orl \$0, .*sp\)", "sfence"),
    (WeakenBarrier, r"mfence|lock orl \$0, .*sp\)", "lfence"),
    (WeakenAccess, "lock ", ""),
    (WeakenAccess, "xchg", "mov"),
    (WeakenAccess, "vmov(aps|dqa) (.*\\(%rdi)", "vmovups $2"),
    (DeleteAccess, r"(lock (cmp|x|add|sub|and|or. %)|xchg).*", "nop"),
    (ChangeWidth, r"(lock (?:cmpxchg|xadd|add|sub|and)|xchg)[bwq] ", "${1}l "),
    (ChangeWidth, r"(lock (?:cmpxchg|xadd|add|sub|and)|xchg)l ", "${1}w "),
    (ChangeWidth, "lock cmpxchg16b", "lock cmpxchg8b"),
    (ChangeWidth, r"movz[bw]l (\(%\w\w[^p]\))", "movl $1"),
    (ChangeWidth, r"mov[bw] (%\w+, \(%\w\w[^p]\))", "movl $1"),
    (ChangeOperation, "lock xadd", "xchg"),
    (ChangeOperation, "xchg", "lock xadd"),
    (ChangeOperation, "lock and", "lock or"),
    (ChangeOperation, r"(?:and|add|or)([lq] %)", "xor$1"),
    (ChangeOperation, "(neg|not).*", "nop"),
    (ChangeOperation, "cmov(g|a)([lq])", "cmovl$2"),
    (ChangeOperation, "cmovg", "cmova"),
    (DropBranch, "j(n?e|[abgl]e?) .*", "nop"),
    (InvertBranch, "jne ", "je "),
    (InvertBranch, "je ", "jne "),
    (InvertBranch, "jg ", "jle "),
    (InvertBranch, "jbe ", "ja "),
];

#[rustfmt::skip]
const AARCH64: &[Edit] = &[
    (DeleteBarrier, "dmb .*", "nop"),
    (WeakenBarrier, "dmb ish$", "dmb ishld"),
    (WeakenBarrier, "dmb ish.*", "dmb ishst"),
    (WeakenBarrier, "dmb ish", "dmb nsh"),
    (WeakenAccess, "ldax", "ldx"),
    (WeakenAccess, "stlx", "stx"),
    (WeakenAccess, "ldap?r", "ldr"),
    (WeakenAccess, "ldar", "ldapr"),
    (WeakenAccess, "stlr", "str"),
    (WeakenAccess, "ldiapp", "ldp"),
    (WeakenAccess, "stilp", "stp"),
    (WeakenAccess, "(casp?|swpp?|ld(?:add|clr|eor|set|smax|umin))a(l?[bh]? )", "$1$2"),
    (WeakenAccess, "((?:casp?|swpp?|ld(?:add|clr|eor|set|smax|umin))a?)l([bh]? )", "$1$2"),
    (WeakenAccess, r"((?:swp|ld(?:add|clr|eor|set|smax|umin))[albh]* (.)\w+), \w+", "$1, ${2}zr"),
    (WeakenAccess, "(bl .*)_acq_rel", "${1}_acq"),
    (WeakenAccess, r"(bl .*\d)_acq_rel", "${1}_rel"),
    (WeakenAccess, r"(bl .*\d)_(acq|rel)$", "${1}_relax"),
    (DeleteAccess, "(lda?x|stl?x|ldap?r|stlr|cas|swp|ld(add|clr|eor|set|smax|umin)|bl ).*", "nop"),
    (ChangeWidth, r"((?:ld|st|cas|swp)\w*)[bh] ", "$1 "),
    (ChangeWidth, r"((?:lda?xr|ldap?r|stlr|(?:cas|swp|ld(?:add|clr|eor|smax))a?l?)) w", "${1}h w"),
    (ChangeWidth, r"(stl?xr) (w\w+, w)", "${1}b $2"),
    (ChangeWidth, r"(bl [a-z_]+64_[a-z]+)(1|2|4|16)_", "${1}8_"),
    (ChangeOperation, "(bl __aarch64_)?ld(add|clr|set)", "${1}ldeor"),
    (ChangeOperation, "(bl __aarch64_)?(ldeor|swp)([a4 ])", "${1}ldadd$3"),
    (ChangeOperation, "ldsmax", "ldumax"),
    (ChangeOperation, "ldumin", "ldumax"),
    (ChangeOperation, r"(add|sub|and|orr) (w\w+, w\w+, w)", "eor $2"),
    (ChangeOperation, "adds ", "subs "),
    (ChangeOperation, "(neg|mvn) ", "mov "),
    (ChangeOperation, "(csel .*)gt", "${1}hi"),
    (ChangeOperation, "(csel .*)ls", "${1}hi"),
    (ChangeAddress, r"(stl?x.*)\[x\d+\]", "$1[x15]"),
    (DropBranch, r"(cbn?z|b\.\w+) .*", "nop"),
    (InvertBranch, "cbnz", "cbz"),
    (InvertBranch, "cbz", "cbnz"),
    (InvertBranch, r"b\.ne", "b.eq"),
    (InvertBranch, r"b\.eq", "b.ne"),
    (InsertSpill, "lda?x.*", "$0; str x15, [sp, #8]"),
];

#[rustfmt::skip]
const ARM: &[Edit] = &[
    (DeleteBarrier, "(dmb|mcr).*", "nop"),
    (WeakenBarrier, r"(dmb\w*) .*", "$1 ishst"),
    (WeakenBarrier, r"(dmb\w*) .*", "$1 nsh"),
    (WeakenAccess, "lda", "ldr"),
    (WeakenAccess, "stl", "str"),
    (WeakenAccess, "ld[ra]ex", "ldr"),
    (DeleteAccess, "(ld[ra]ex|st[rl]ex|lda|stl).*", "nop"),
    (ChangeWidth, r"((?:ld[ra]|st[rl])(?:ex)?)[bh]((?:eq)? )", "$1$2"),
    (ChangeWidth, r"((?:ld[ra]|st[rl])ex|lda|stl)((?:eq)? )", "${1}h$2"),
    (ChangeOperation, r"(?:add|sub|and|orr)(s?(?:\.w)? r\d+, r)", "eor$1"),
    (ChangeOperation, "mvn", "mov"),
    (ChangeOperation, "movgt", "movhi"),
    (ChangeOperation, "movls", "movhi"),
    (ChangeAddress, r"(st[rl]ex.*)\[\w+\]", "$1[r9]"),
    (DropBranch, "(cbn?z|(b|bx|pop)(eq|ne|gt|ls)) .*", "nop"),
    (InvertBranch, "cbnz", "cbz"),
    (InvertBranch, "cbz", "cbnz"),
    (InvertBranch, "(b|bx|pop)ne", "${1}eq"),
    (InvertBranch, "(b|bx|pop)eq", "${1}ne"),
    (InvertBranch, "bgt", "ble"),
    (InvertBranch, "bls", "bhi"),
    (InsertSpill, "ld[ra]ex.*", "$0; str r9, [sp, #8]"),
];

#[rustfmt::skip]
const RISCV: &[Edit] = &[
    (DeleteBarrier, "fence.*", "nop"),
    (WeakenBarrier, "fence rw, rw", "fence.tso"),
    (WeakenBarrier, r"fence\.tso", "fence rw, w"),
    (WeakenBarrier, r"fence\.tso", "fence r, rw"),
    (WeakenBarrier, "fence r, rw", "fence r, r"),
    (WeakenBarrier, "fence rw, w", "fence w, w"),
    (WeakenAccess, r"(\S+)\.aqrl ", "$1.aq "),
    (WeakenAccess, r"(\S+)\.aqrl ", "$1.rl "),
    (WeakenAccess, r"(\S+)\.(aq|rl) ", "$1 "),
    (WeakenAccess, r"lr\.(.)\S*", "l$1"),
    (DeleteAccess, r"(lr\.|sc\.|amo).*", "nop"),
    (ChangeWidth, r"(lr|sc|amo\w+)\.w", "$1.d"),
    (ChangeWidth, r"(lr|sc|amo\w+)\.[bhd]", "$1.w"),
    (ChangeWidth, "([ls])[bhd]u? ", "${1}w "),
    (ChangeWidth, "([ls])w ", "${1}h "),
    (ChangeOperation, r"amo(add|and|or|swap)\.", "amoxor."),
    (ChangeOperation, r"amo(xor|minu)\.", "amomaxu."),
    (ChangeOperation, r"amomax\.", "amomaxu."),
    (ChangeOperation, "(add|sub) ", "xor "),
    (ChangeOperation, "(negw?|not) ", "mv "),
    (ChangeOperation, "bgeu ", "bge "),
    (ChangeOperation, "bge ", "bgeu "),
    (ChangeAddress, r"(sc\..*)\(\w+\)", "$1(t6)"),
    (DropBranch, "b(eq|ne|ge).*", "nop"),
    (InvertBranch, "bne", "beq"),
    (InvertBranch, "beq", "bne"),
    (InvertBranch, "bge", "blt"),
    (InsertSpill, r"lr\..*", "$0; sw t6, 8(sp)"),
];

#[rustfmt::skip]
const POWERPC: &[Edit] = &[
    (DeleteBarrier, "(lw|i)?sync", "nop"),
    (WeakenBarrier, "sync", "lwsync"),
    (WeakenBarrier, "lwsync", "eieio"),
    (WeakenAccess, "l([bhw])arx", "l${1}zx"),
    (WeakenAccess, r"st(.)cx\.", "st${1}x"),
    (DeleteAccess, r"(l.arx|st.cx\.).*", "nop"),
    (ChangeWidth, r"(l|st)[bhd](arx|cx\.)", "${1}w$2"),
    (ChangeWidth, r"(l|st)w(arx|cx\.)", "${1}d$2"),
    (ChangeWidth, "l[bh]z ", "lwz "),
    (ChangeWidth, "st[bh] ", "stw "),
    (ChangeOperation, "(add|sub|nand) ", "xor "),
    (ChangeOperation, "xor ", "add "),
    (ChangeOperation, "cmplw ", "cmpw "),
    (ChangeAddress, r"(st.cx\. \d+, 0,) \d+", "$1 12"),
    (DropBranch, "b(eq|ne|gt|lt).*", "nop"),
    (InvertBranch, "bne", "beq"),
    (InvertBranch, "beq", "bne"),
    (InvertBranch, "bgt", "ble"),
    (InvertBranch, "blt", "bge"),
    (InsertSpill, "l.arx.*", "$0; stw 12, -8(1)"),
];

#[rustfmt::skip]
const S390X: &[Edit] = &[
    (DeleteBarrier, "bcr 1[45].*", "nopr"),
    (WeakenAccess, r"cs(g?) (\S+), \S+,", "st$1 $2,"),
    (DeleteAccess, "(cs|cdsg|la[anox]|lpq|stpq).*", "nopr"),
    (ChangeWidth, "(cs|la[anox]) ", "${1}g "),
    (ChangeWidth, "cdsg", "csg"),
    (ChangeWidth, "(l|st)pq", "${1}g"),
    (ChangeWidth, "(l|st)[bch] ", "$1 "),
    (ChangeOperation, "la[ano] ", "lax "),
    (ChangeOperation, "lax ", "laa "),
    (ChangeOperation, "[asn]r(k?) ", "xr$1 "),
    (ChangeOperation, "xr(k?) ", "ar$1 "),
    (ChangeOperation, "crj", "clrj"),
    (DropBranch, "(j[elh]+|cl?[ri]j[elh]+) .*", "nopr"),
    (InvertBranch, "jlh? ", "je "),
    (InvertBranch, "je ", "jl "),
    (InvertBranch, "crjhe ", "crjl "),
    (InvertBranch, "crjh ", "crjle "),
];

#[rustfmt::skip]
const LOONGARCH: &[Edit] = &[
    (DeleteBarrier, "dbar.*", "nop"),
    (WeakenBarrier, "dbar (16|18)$", "dbar 20"),
    (WeakenBarrier, "dbar (16|20)$", "dbar 18"),
    (WeakenAccess, r"(am\w+)_db", "$1"),
    (WeakenAccess, r"ll\.", "ld."),
    (DeleteAccess, r"(ll\.|sc\.|am).*", "nop"),
    (ChangeWidth, r"(ll|sc|am\w+|ld|st)\.w ", "$1.d "),
    (ChangeWidth, r"(ll|sc|am\w+|ld|st)\.[bhd] ", "$1.w "),
    (ChangeOperation, "am(add|and|or|swap|max)", "amxor"),
    (ChangeOperation, "amxor", "amadd"),
    (ChangeOperation, r"add\.w", "sub.w"),
    (ChangeOperation, "bgeu ", "bge "),
    (ChangeAddress, r"(sc\.. \S+) \S+", "$1 $$t8,"),
    (DropBranch, "b(eq|ne|ge).*", "nop"),
    (InvertBranch, "bne", "beq"),
    (InvertBranch, "beq", "bne"),
    (InvertBranch, "bge", "blt"),
    (InsertSpill, r"ll\..*", "$0; st.d $$t8, $$sp, 8"),
];

#[rustfmt::skip]
const MIPS: &[Edit] = &[
    (DeleteBarrier, "sync", "nop"),
    (WeakenBarrier, "sync", "sync 4"),
    (WeakenAccess, "ll ", "lw "),
    (WeakenAccess, "sc ", "sw "),
    (DeleteAccess, "(ll|sc)d? .*", "nop"),
    (ChangeWidth, "(ll|sc) ", "${1}d "),
    (ChangeWidth, "(ll|sc)d ", "$1 "),
    (ChangeWidth, "([ls])[bhd]u? ", "${1}w "),
    (ChangeOperation, "d?(add|sub)u ", "xor "),
    (ChangeOperation, "nor (.1, )", "or $1"),
    (ChangeOperation, "slt ", "sltu "),
    (ChangeOperation, "movn ", "movz "),
    (ChangeAddress, r"(scd? .*)\(.*\)", "$1($$24)"),
    (DropBranch, "b(eq|ne).*", "nop"),
    (InvertBranch, "bne", "beq"),
    (InvertBranch, "beq", "bne"),
    (InsertSpill, "lld? .*", "$0; sw $$24, 8($$sp)"),
];

#[rustfmt::skip]
const SPARC: &[Edit] = &[
    (DeleteBarrier, "membar.*", "nop"),
    (WeakenBarrier, r"(membar.*)#LoadLoad \| ", "$1"),
    (WeakenBarrier, r"(membar.*) \| #StoreStore", "$1"),
    (WeakenBarrier, r"(membar.*) \| #StoreLoad", "$1"),
    (WeakenAccess, r"swap (\S+), (\S+)", "st $2, $1"),
    (DeleteAccess, "(cas|swap).*", "nop"),
    (ChangeWidth, "cas ", "casx "),
    (ChangeWidth, "casx ", "cas "),
    (ChangeWidth, "(ld|st)u?[bh] ", "$1 "),
    (ChangeOperation, r"(add|sub) (%o\d, %o)", "xor $2"),
    (ChangeOperation, "movg ", "movgu "),
    (DropBranch, "b(e|ne) .*", "nop"),
    (InvertBranch, "bne ", "be "),
    (InvertBranch, "be ", "bne "),
];

#[rustfmt::skip]
const WASM: &[Edit] = &[
    (DeleteBarrier, r"atomic\.fence", "nop"),
    (WeakenAccess, r"(i\d\d)\.atomic\.(load|store)", "$1.$2"),
    (DeleteAccess, r"i\d\d\.atomic.*", "drop"),
    (ChangeWidth, r"i32\.atomic\.(rmw\.|load |store )", "i64.atomic.$1"),
    (ChangeWidth, r"i64\.atomic\.", "i32.atomic."),
    (ChangeWidth, r"(i32\.atomic\.[a-z]+)8", "${1}16"),
    (ChangeWidth, r"(i32\.(?:atomic\.)?(?:rmw|store))16", "${1}8"),
    (ChangeOperation, r"(i\d\d\.atomic\.rmw\d*)\.(add|sub|and|or|xchg)", "$1.xor"),
    (ChangeOperation, r"i32\.gt_s", "i32.gt_u"),
    (ChangeOperation, r"i32\.le_u", "i32.gt_u"),
    (DropBranch, "br_if.*", "drop"),
    (InvertBranch, "br_if.*", "i32.eqz; $0"),
];

#[rustfmt::skip]
const AVR: &[Edit] = &[
    (DeleteBarrier, "(cli|in |out ).*", "nop"),
    (DeleteAccess, "(ld|st)d? .*", "nop"),
    (ChangeWidth, "(ld|st)d? .*", "$0; $0"),
];
