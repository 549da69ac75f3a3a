//! How far one round of a loop gets, which tells of unrolling where nothing but a site was copied.

use super::{NEW, OLD, Sides};
use crate::listing::ir::{Instruction, Pointers};

/// The least that one round adds to a number, and to a pointer.
type Strides = [Option<u64>; 2];

impl Sides<'_, '_> {
    /// Whether one round of NEW's loop does the work of more of OLD's than it has copies of the site for.
    pub fn has_longer_rounds(&self, copies: [&[usize]; 2]) -> bool {
        let rounds = |side: usize| {
            copies[side].iter().filter_map(move |&at| {
                let block = |at: usize| self.graphs[side].nodes[at].block;
                let count = copies[side].iter().filter(|&&other| block(other) == block(at)).count();
                Some((self.strides(side, at)?, count as u64))
            })
        };
        let Some((old, old_count)) = rounds(OLD).next() else { return false };
        rounds(NEW).any(|(new, new_count)| {
            let mut both =
                old.into_iter().zip(new).filter_map(|(old, new)| old.zip(new)).peekable();
            both.peek().is_some()
                && both
                    .all(|(old, new)| new.saturating_mul(old_count) > old.saturating_mul(new_count))
        })
    }

    /// `None` unless the node is in a loop of one basic block.
    fn strides(&self, side: usize, at: usize) -> Option<Strides> {
        let nodes = &self.graphs[side].nodes;
        let start = nodes[at].block;
        let mut rest = nodes[at..].iter().take_while(|node| node.block == start);
        rest.find(|node| node.next.contains(&start))?;
        let (function, first) = (nodes[at].body.function, nodes[start].step()?.instruction);
        let block = function.blocks().into_iter().find(|block| {
            block.instructions.first().is_some_and(|own| std::ptr::eq(own.line, first.line))
        })?;
        let pointers = Pointers::of(&function);
        let mut strides = [None; 2];
        for phi in block.instructions.iter().filter(|own| own.opcode == "phi") {
            let least = &mut strides[usize::from(phi.operands.starts_with("ptr "))];
            *least = stride(phi, &pointers).into_iter().chain(*least).min();
        }
        Some(strides)
    }
}

/// The constant by which `phi` differs from its own next value.
fn stride<'p>(phi: &Instruction<'p>, pointers: &Pointers<'p>) -> Option<u64> {
    let own = pointers.address(phi.line.split(' ').next()?).base;
    let values = phi.operands.split('[').skip(1).filter_map(|way| way.split(',').next());
    let mut next = values.map(|value| pointers.address(value.trim())).filter(|it| it.base == own);
    next.find_map(|next| next.offset.filter(|&offset| offset != 0)).map(i64::unsigned_abs)
}
