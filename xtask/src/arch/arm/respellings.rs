//! Arm: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::arm::BARRIER_OPTIONS;
use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        ends: &[".w", ".n", ".32", ".64", ".f32", ".f64", ".i32", ".8", ".16", "al"],
        synonyms: &[("cs", "hs"), ("cc", "lo")],
        aliases: &[
            ("hint", "nop|yield|wf[ei]|sevl?|esb|csdb|bti|pac|pacbti|aut"),
            ("nop", "mov"),
            ("swi", "svc"),
            ("dsb", "p?ssbb|dfb"),
            ("udf", "trap"),
            ("stm(db|fd)(..)?|str(..)?", "push(..)?"),
            ("ldm(ia|fd)?(..)?|ldr(..)?", "pop(..)?"),
            ("vstmdb", "vpush"),
            ("vldmia", "vpop"),
            ("ldm(ia|fd)(..)?", "ldm(..)?"),
            ("stm(ia|ea)(..)?", "stm(..)?"),
            ("stmfd(..)?", "stmdb(..)?"),
            ("ldmea(..)?", "ldmdb(..)?"),
            ("v(ld|st)m", "v(ld|st)mia"),
            ("ldm(ia|fd)?|ldmdb", "ldr"),
            ("stm(ia)?|stmdb", "str"),
            ("(rfe|srs)(..)?", "(rfe|srs)[id][ab]"),
            ("movs?(..)?", "(mvn|lsl|lsr|asr|ror|rrx)s?(..)?|movw(..)?|cpy"),
            ("add(..)?", "addw(..)?|adr(..)?"),
            ("sub(..)?", "subw(..)?"),
            ("add[sw]?(..)?", "sub[sw]?(..)?"),
            ("cmp(..)?", "cmn(..)?"),
            ("ands?(..)?", "bics?(..)?"),
            ("orrs?(..)?", "orns?(..)?"),
            ("adcs?(..)?", "sbcs?(..)?"),
            ("negs?(..)?", "rsbs?(..)?"),
            ("ldr(..)?", "(movw?|mvn)(..)?"),
            ("subs", "eret"),
            ("fmrx|fmstat", "vmrs"),
            ("fmxr", "vmsr"),
            ("mrc", "vmrs"),
            ("mcr", "vmsr"),
        ],
        added: &[
            "it", "ite", "itt", "itee", "itet", "itte", "ittt", "iteee", "iteet", "itete", "itett",
            "ittee", "ittet", "ittte", "itttt",
        ],
        // Thumb's short encodings commute their sources, and a list is printed in ascending order.
        reordered: r"(ad[cd]|and|orr|eor|mul)s?(..)?|v?(ldm|stm|push|pop)\w*|v(c|ac)[lg][et]\S*",
        modifiers: &[("p", "d.*"), ("q", "q.*")],
        barrier_options: &BARRIER_OPTIONS,
        comment: Some('@'),
        renamed: &[("sh", "ish"), ("shst", "ishst"), ("un", "nsh"), ("unst", "nshst")],
        ..Table::default()
    }
}
