//! Where control may go that no branch names: the blocks of jump tables, landing pads, and the
//! labels of `asm!` blocks.

use super::Hints;
use super::value::{ValueId, Values};
use crate::machine::{Destination, Image, Site};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

/// The index into a table may be biased, which moves the address that the code holds by so much.
const LARGEST_BIAS: u64 = 0x1000;

pub struct Jumps {
    /// Where a jump may go whose table is not known.
    pub any_block: Vec<usize>,
    /// Whether all tables are known, so that a function without one has only tail calls.
    pub knows_tables: bool,
    pub tables: Vec<Table>,
    pub landing_pads: Vec<usize>,
    /// Where else code may start if no other path leads there. What stands after a call that does not
    /// return is left out, since it would seem to lead into the next block.
    pub side_entries: Vec<usize>,
    /// From the last instruction of an `asm!` block to a label that no branch of it names.
    to_labels: Vec<(usize, usize)>,
}

pub struct Table {
    addresses: Vec<u64>,
    /// The instruction that it directly follows, where it lies among the code.
    after: Option<usize>,
    pub blocks: Vec<usize>,
}

impl Jumps {
    /// `labels` has each label of the function, with the index of the next instruction.
    pub fn new(
        image: &Image,
        sites: &[Site],
        labels: &[(&str, usize)],
        is_block: impl Fn(&str) -> bool,
        hints: &Hints,
    ) -> Self {
        let Some(tables) = &hints.tables else {
            let branches = sites.iter().filter_map(|site| site.instruction.branch);
            let direct: FxHashSet<_> = branches.map(|branch| branch.destination).collect();
            let blocks = labels.iter().filter(|(name, _)| is_block(name)).map(|&(_, index)| index);
            let unnamed = blocks.filter(|&block| !direct.contains(&Destination::Local(block)));
            let (any_block, side_entries) =
                (unnamed.sorted().collect(), (0..sites.len()).collect());
            return Self {
                any_block,
                knows_tables: false,
                tables: Vec::new(),
                landing_pads: Vec::new(),
                side_entries,
                to_labels: Vec::new(),
            };
        };
        let places: FxHashMap<_, _> = labels.iter().copied().collect();
        let symbols: FxHashMap<_, _> =
            image.symbols().into_iter().map(|(at, name)| (name, at)).collect();
        let table = |table: &super::JumpTable| Table {
            addresses: table.names.iter().filter_map(|name| symbols.get(*name).copied()).collect(),
            after: table.names.first().and_then(|name| places.get(name)?.checked_sub(1)),
            blocks: table
                .blocks
                .iter()
                .filter_map(|name| places.get(name).copied())
                .sorted()
                .dedup()
                .collect(),
        };
        let tables = tables.iter().map(table).collect_vec();
        let any_block: Vec<_> =
            tables.iter().flat_map(|table| &table.blocks).copied().sorted().dedup().collect();
        let landing_pads =
            hints.landing_pads.iter().filter_map(|name| places.get(name).copied()).collect();
        let to_label = |(block, label): &(RangeInclusive<usize>, &str)| {
            let to = *places.get(label)?;
            let mut branches = sites[block.clone()].iter().filter_map(|own| own.instruction.branch);
            branches
                .all(|own| own.destination != Destination::Local(to))
                .then_some((*block.end(), to))
        };
        Self {
            to_labels: hints.block_labels.iter().filter_map(to_label).unique().collect(),
            any_block,
            knows_tables: true,
            tables,
            landing_pads,
            side_entries: hints.hand_written.clone(),
        }
    }

    pub fn labels_after(&self, site: usize) -> impl Iterator<Item = usize> {
        self.to_labels.iter().filter(move |(from, _)| *from == site).map(|&(_, to)| to)
    }

    /// The index of the table through which the instruction `site` jumps to `destination`.
    pub fn table(&self, site: usize, destination: ValueId, values: &Values) -> Option<usize> {
        let at = |address: u128| {
            let is_near = |own: &u64| own.abs_diff(address as u64) < LARGEST_BIAS;
            self.tables.iter().position(|table| table.addresses.iter().any(is_near))
        };
        let inline = self.tables.iter().position(|table| table.after == Some(site));
        inline.or_else(|| values.constants_behind(destination).find_map(at))
    }
}
