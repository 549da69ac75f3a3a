//! Made-up values for all that a stretch of code gets from outside. Both sides are given the same.

use crate::gate::sites::place::Chain;
use crate::gate::sites::reference::Reference;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A bit for each input, by its index in the world.
pub type Inputs = u64;

const MOST_CONSTANTS: usize = 18;
const MOST_THRESHOLDS: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source<'p> {
    Argument(usize),
    Global(&'p str),
    Memory(Reference<'p>),
    /// Of the site, load or call that was written there, with the offset that it reads at.
    Result {
        chain: Chain,
        opcode: &'p str,
        offset: Option<i64>,
    },
    /// The result of an instruction or an intrinsic of this name, which is not computed.
    Operation(&'p str),
    /// Nothing tells which value of the other side it is, so all such values are taken to be one.
    Unknown,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Input<'p> {
    pub source: Source<'p>,
    pub field: usize,
    pub bits: u8,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Value {
    pub pattern: u128,
    /// Those that it was computed from.
    pub inputs: Inputs,
}

/// Chooses a value for every input.
#[derive(Clone, Copy, Default)]
pub struct Draw {
    seed: u64,
    /// How many of the world's constants were known when it was made.
    constants: usize,
    /// The value of every input but the flags.
    uniform: Option<u128>,
    /// An input whose value is chosen otherwise.
    pub changed: Option<(usize, u128)>,
}

/// LLVM numbers the parts of a static that it splits. The other side may have that static whole.
fn is_numbered(global: &str) -> bool {
    let end = global.trim_end_matches('"').rsplit_once('.');
    end.is_some_and(|(_, number)| number.parse::<u64>().is_ok())
}

impl Draw {
    /// On the other draws, what is not computed can hit the constants that it is compared with.
    pub fn stirs_operands(self) -> bool {
        self.seed % 3 == 2
    }
}

#[derive(Default)]
pub struct World<'p> {
    inputs: IndexSet<Input<'p>, FxBuildHasher>,
    /// Those whose values mean the same under both compilers.
    pub stable: Inputs,
    /// Those of one bit.
    pub flags: Inputs,
    pub unknown: Inputs,
    /// The arguments, and the addresses of statics.
    pub given: Inputs,
    /// Those that the code has used, and their neighbours. They make its conditions go both ways.
    constants: IndexSet<u128, FxBuildHasher>,
    /// The constants above 1 that the code has compared with.
    thresholds: IndexSet<u128, FxBuildHasher>,
}

impl<'p> World<'p> {
    pub fn draw(&self, seed: u64) -> Draw {
        Draw { seed, constants: self.constants.len(), ..Draw::default() }
    }

    /// One for each threshold, since chance alone may never meet a test for one value.
    pub fn aimed_draws(&self) -> Vec<Draw> {
        let aimed = |&own: &u128| Draw { uniform: Some(own), ..self.draw(1) };
        self.thresholds.iter().map(aimed).collect()
    }

    pub fn note_threshold(&mut self, constant: u128) {
        if constant > 1 && self.thresholds.len() < MOST_THRESHOLDS {
            self.thresholds.insert(constant);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    pub fn note(&mut self, constant: u128) {
        if self.constants.len() < MOST_CONSTANTS {
            self.constants.extend([constant, constant.wrapping_add(1), constant.wrapping_sub(1)]);
        }
    }

    /// Not yet cut to the width of the input.
    pub fn value(&mut self, mut input: Input<'p>, is_stable: bool, draw: Draw) -> Value {
        // The last index is left for all the inputs that find no room.
        if self.inputs.len() + 1 >= Inputs::BITS as usize && !self.inputs.contains(&input) {
            input = Input { source: Source::Unknown, field: 0, bits: 0 };
        }
        let is_flag = input.bits == 1;
        let is_unknown = match input.source {
            Source::Global(name) => is_numbered(name),
            ref source => matches!(source, Source::Unknown | Source::Operation(_)),
        };
        let is_given = matches!(input.source, Source::Argument(_) | Source::Global(_));
        let (index, is_new) = self.inputs.insert_full(input);
        let bit = |is_set: bool| Inputs::from(is_set) << index;
        self.stable = (self.stable | bit(is_new)) & !bit(!is_stable || is_unknown);
        self.flags |= bit(is_flag);
        self.unknown |= bit(is_unknown);
        self.given |= bit(is_given);
        let mut random = fastrand::Rng::with_seed(draw.seed << 8 | index as u64);
        let pattern = match (draw.changed, random.u8(..4)) {
            (Some((own, pattern)), _) if own == index => pattern,
            _ if draw.seed < 2 => draw.uniform.filter(|_| !is_flag).unwrap_or(draw.seed.into()),
            (_, 0) => random.u128(..),
            (_, kind) if kind == 1 || draw.constants == 0 => random.u128(..2),
            _ => self.constants[random.u32(..draw.constants as u32) as usize],
        };
        Value { pattern, inputs: 1 << index }
    }

    /// The values that are worth trying for the input with this index.
    pub fn choices(&self, index: usize) -> Vec<u128> {
        let others = self.constants.iter().copied().filter(|_| self.flags >> index & 1 == 0);
        [0, 1].into_iter().chain(others).collect()
    }
}
