//! AVR: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        aliases: &[
            ("eor", "clr"),
            ("add", "lsl"),
            ("adc", "rol"),
            ("and", "tst"),
            ("ldi", "ser"),
            ("ori", "sbr"),
            ("andi", "cbr"),
            ("bset", "se[cznvshti]"),
            ("bclr", "cl[cznvshti]"),
            ("brb[sc]", "br[a-z]{2}"),
            ("brcs", "brlo"),
            ("brcc", "brsh"),
            ("ld", "ldd"),
            ("st", "std"),
        ],
        comment: Some(';'),
        ..Table::default()
    }
}
