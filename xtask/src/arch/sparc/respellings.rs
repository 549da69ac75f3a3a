//! SPARC: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        ends: &[",a", ",pt", ",pn", ",a,pt", ",a,pn"],
        aliases: &[
            ("or|rd|wr|clr", "mov"),
            ("or", "bset|clr"),
            ("andn", "bclr"),
            ("xor", "btog"),
            ("andcc", "btst"),
            ("subcc", "cmp|deccc"),
            ("orcc", "tst"),
            ("add", "inc"),
            ("addcc", "inccc"),
            ("sub", "dec|neg"),
            ("xnor", "not"),
            ("sethi", "nop"),
            ("jmpl", "jmp|call|retl?"),
            ("jmp", "retl?"),
            ("sra", "signx"),
            ("ld", "lduw"),
            ("st", "stw|stuw|clr"),
            ("stb", "clrb"),
            ("sth", "clrh"),
            ("stx", "clrx"),
            ("casa", "casl?"),
            ("casxa", "casxl?"),
            ("addx(cc)?", "addc(cc)?"),
            ("subx(cc)?", "subc(cc)?"),
            ("b", "ba"),
            ("t", "ta"),
            ("(b|t|mov)z", "(b|t|mov)e"),
            ("(b|t|mov)nz", "(b|t|mov)ne"),
            ("(b|t|mov)geu", "(b|t|mov)cc"),
            ("(b|t|mov)lu", "(b|t|mov)cs"),
            ("flush", "iflush"),
            ("unimp", "illtrap"),
        ],
        expansions: &[("set(x|[su]w)?", "sethi|or|mov|sllx|xor|sra|signx")],
        comment: Some('!'),
        ..Table::default()
    }
}
