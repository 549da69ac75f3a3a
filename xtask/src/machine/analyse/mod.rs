//! Follows all paths of a function at once, on symbolic values, and gives their events as a graph.
//!
//! A path is left out only if it provably cannot run. Instructions without exact semantics take
//! part through what `Processor::approximate` says of them.

mod event;
mod explore;
mod flow;
mod jumps;
mod knowledge;
mod operands;
mod slots;
mod step;
mod value;

pub use event::{Access, AccessKind, Event, Place};
pub use flow::{Direction, Flow, Node};
pub use operands::{Address, Formula, Input, Root};

use super::{
    Assembly, Description, Image, Instruction, Passing, Processor, Signature, Statement, Text,
};
use itertools::Itertools;
use jumps::Jumps;
use std::ops::{Range, RangeInclusive};

/// What is known of a function beyond its own statements.
#[derive(Default)]
pub struct Hints<'a> {
    /// `None` if they are not known. Any block that no branch names may then be in one.
    pub tables: Option<Vec<JumpTable<'a>>>,
    /// The label and the expression of each literal that holds a number or an address.
    pub literals: Vec<(&'a str, &'a str)>,
    /// The labels that may be landing pads. One is not if the code before it runs into it.
    pub landing_pads: Vec<&'a str>,
    /// The functions that it calls and that do not return.
    pub diverging: Vec<&'a str>,
    /// For each call that is followed by a copy of its callee, which ends in its only exit: the index
    /// of the call, and that of the copy's last instruction.
    pub copied_calls: Vec<(usize, usize)>,
    /// The instructions in `asm!` blocks and just after them, which may be reached in any way.
    pub hand_written: Vec<usize>,
    /// The instructions of an `asm!` block, with a label of the compiler's that the block was given.
    pub block_labels: Vec<(RangeInclusive<usize>, &'a str)>,
}

pub struct JumpTable<'a> {
    /// Its own label, and those of the literals that hold its address.
    pub names: Vec<&'a str>,
    pub blocks: Vec<&'a str>,
}

/// Analyses any number of functions for one target.
pub struct Analyser<'a> {
    image: Image<'a>,
    /// What a call of an unknown function does.
    opaque_function: Instruction,
    /// What the caller of any function does last.
    entry: Instruction,
}

impl<'a> Analyser<'a> {
    /// `symbols` need not define anything: it only says how names are decorated.
    pub fn new(symbols: impl Assembly<'a> + 'a, processor: Box<dyn Processor>) -> Self {
        let image = Image::with_room_for_statics(symbols, processor);
        Self {
            opaque_function: image.opaque_function(),
            entry: image.entry(image.map().image),
            image,
        }
    }

    pub fn description(&self) -> &Description {
        self.image.description()
    }

    /// The least distance between the addresses of a flow's symbols.
    pub fn symbol_spacing(&self) -> u64 {
        self.image.map().external_spacing
    }

    /// Gives each of these symbols room for so many bytes around its address, in the flows to come.
    pub fn make_room<'n>(&self, statics: impl IntoIterator<Item = (&'n str, Range<i64>)>) {
        self.image.make_room(statics);
    }

    /// Makes `image` give a flow's symbols the same addresses, if it is told them in their order.
    pub fn share_rooms_with(&self, image: &mut Image) {
        image.take_rooms_of(&self.image);
    }

    pub fn processor(&self) -> &dyn Processor {
        self.image.processor()
    }

    pub fn pass(&self, signature: &Signature) -> Option<Passing> {
        self.image.processor().pass(signature)
    }

    /// An instruction without its registers. A barrier keeps the operands that say what it orders.
    pub fn spelling(&self, line: &str, event: &Event) -> String {
        let text = Text::parse(line);
        let is_register =
            |name: &str| self.description().banks.iter().any(|bank| bank.find(name).is_some());
        let has_operands = matches!(event, Event::Barrier(_)) && !text.rest.contains(['(', '[']);
        let mut operands =
            text.operands.iter().filter(|operand| has_operands && !is_register(operand));
        format!("{} {}", self.image.processor().spelling(&text), operands.join(", "))
            .trim_end()
            .to_owned()
    }

    /// `is_block` says whether a label may be the target of a jump table.
    pub fn flow(
        &self,
        statements: Vec<Statement<'a>>,
        is_block: impl Fn(&str) -> bool,
        hints: &Hints,
    ) -> Flow<'a> {
        let (function, labels) = self.image.lone_function(statements, &hints.literals);
        let jumps = Jumps::new(&self.image, &function.sites, &labels, is_block, hints);
        explore::flow(self, function.sites, &jumps, hints)
    }
}
