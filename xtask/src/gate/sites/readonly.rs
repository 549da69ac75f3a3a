//! Whether a block that the optimiser takes for `readonly` writes to memory.

use super::graph::Graph;
use crate::listing::meaning::{AsmReader, Block};
use crate::model::Target;
use itertools::Itertools;

/// By the assembly of the function, in which a block is told by its mnemonics. Instructions that may
/// also be of a block that is allowed to write do not count.
pub fn writes_memory(block: &Block, graph: &Graph, target: Option<&Target>) -> bool {
    let Some(reader) = target.and_then(AsmReader::new) else { return false };
    let steps = graph.root.body.steps.iter().zip(&graph.root.body.details);
    let blocks =
        steps.filter_map(|(step, detail)| Some((detail.site.as_ref()?.block.as_ref()?, step)));
    let writers = blocks.filter(|(_, step)| step.writes()).map(|(own, _)| own).collect_vec();
    reader
        .blocks_that_write(&graph.root.seen.asm)
        .iter()
        .any(|printed| fits(block, printed) && !writers.iter().any(|writer| fits(writer, printed)))
}

/// The assembler may add a size to a mnemonic, as in `movl` for Intel's `mov`.
fn fits(block: &Block, printed: &[&str]) -> bool {
    let template = block.template.to_lowercase();
    let words = || template.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let is_written = |mnemonic: &&str| {
        words().any(|word| {
            !word.is_empty() && mnemonic.strip_prefix(word).is_some_and(|size| size.len() <= 1)
        })
    };
    printed.iter().all(is_written)
}
