//! LoongArch: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        aliases: &[
            ("or", "move"),
            ("andi", "nop"),
            ("jirl", "jr|ret"),
            ("jr", "ret"),
            ("blt|bgt", "bgt|bltz|bgtz"),
            ("bge|ble", "ble|blez|bgez"),
            ("bltu", "bgtu"),
            ("bgeu", "bleu"),
        ],
        expansions: &[
            (r"li\.[wd]", r"lu12i\.w|ori|addi\.w|lu32i\.d|lu52i\.d|bstrins\.d"),
            (
                r"la(\.\w+)*",
                r"pcalau12i|pcaddu12i|lu12i\.w|ori|lu32i\.d|lu52i\.d|(addi?|ldx?)\.[wd]|jirl",
            ),
            ("(call|tail)(3[06])?", "pcaddu1[28]i|jirl|jr|bl?"),
        ],
        reordered: "b(gt|le)u?",
        comment: Some('#'),
        ..Table::default()
    }
}
