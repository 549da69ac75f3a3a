//! s390x: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        aliases: &[
            ("brc|bru|br[a-z]{1,3}", "j[a-z]{0,3}"),
            ("brcl|brul", "jg[a-z]{0,3}"),
            ("bcr", "b[a-z]{0,3}r|nopr"),
            ("bc", "b[a-z]{0,3}|nop"),
            ("jas", "bras"),
            ("jasl", "brasl"),
            ("jctg?", "brctg?"),
            ("cl?g?[ri][jbt]", "cl?g?[ri][jbt]n?[ehl]{1,2}"),
            (r"(loc|stoc|sel)\w*", r"(loc|stoc|sel)\w*(n?[ehlzmpo]{1,2})"),
            ("lfi", "iilf"),
            ("llgfi", "llilf"),
            ("llghi", "llill"),
        ],
        comment: Some('#'),
        excluded: &[("a", "%r0")],
        ..Table::default()
    }
}
