//! Follows one path of any function, as far as its values are known.
//!
//! What the language leaves open, or the evaluator cannot compute, is [`Datum::Unknown`]. So a known
//! value is one that every correct translation must have too. All effects are left to a [`World`].

use super::operation::{Operand, Operation, Step};
use super::pure::compute;
use super::{Fields, Routine};
use crate::machine::{Binary, mask, sign_extend};
use smallvec::{SmallVec, smallvec};
use std::cell::Cell;

/// A pointer that moves further than this has left its object.
const LARGEST_OFFSET: u128 = 1 << 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Datum {
    Known(u128),
    /// The address of a local. It leads to memory, but the assembly has another.
    Local(u64),
    Unknown,
}

/// A scalar, or the fields of a struct.
pub type Data = SmallVec<[Datum; 2]>;

/// The latest of the made-up values that a value was computed from.
pub type Origin = Option<usize>;

pub enum Effect<'a> {
    Allocate {
        bytes: u64,
    },
    /// The life of a local starts or ends.
    Forget(Datum),
    Load {
        from: Datum,
        bits: u8,
    },
    Store {
        to: Datum,
        value: Datum,
        bits: u8,
    },
    Copy {
        to: Datum,
        from: Datum,
        bytes: Datum,
    },
    Fill {
        to: Datum,
        byte: Datum,
        bytes: Datum,
    },
    Atomic {
        pointer: Datum,
        value: Datum,
        expected: Datum,
    },
    Block {
        arguments: Data,
    },
    /// An intrinsic that takes no pointer and gives nothing, such as a barrier.
    Intrinsic,
    Call {
        callee: Callee<'a>,
        arguments: Data,
        is_result_used: bool,
    },
}

pub enum Callee<'a> {
    Named(&'a str),
    At(Datum),
}

/// Why a path goes no further.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum End {
    Returns(Data),
    /// It has called a function that does not return.
    Diverges,
    /// What comes next is not known.
    #[default]
    Lost,
    /// The language says nothing of the whole path.
    Undefined,
}

pub trait World<'a> {
    fn address_of(&self, global: &str) -> Datum;

    /// `line` is that of the instruction.
    fn perform(&mut self, line: &'a str, effect: Effect<'a>) -> Result<Data, End>;

    /// A number for the value that the latest effect has made up, if it has.
    fn take_origin(&mut self) -> Origin;

    /// The comparison on `line`, or that with one `case` of a `switch`, has had this outcome. Adding a
    /// change to the value with its origin would turn it, if the operand is that value.
    fn compare(&mut self, line: &'a str, case: usize, holds: bool, changes: [(Origin, i128); 2]);

    /// Control goes from one basic block to another.
    fn branch(&mut self, from: usize, to: usize);
}

impl Datum {
    pub fn local(self) -> Option<u64> {
        if let Self::Local(address) = self { Some(address) } else { None }
    }

    pub fn known(self) -> Option<u128> {
        if let Self::Known(pattern) = self { Some(pattern) } else { None }
    }
}

struct Frame<'f> {
    slots: Vec<Data>,
    origins: Vec<Origin>,
    /// That of the operands which have been read since it was last taken.
    origin: Cell<Origin>,
    globals: &'f [Datum],
    pointer_bits: u8,
}

impl<'a> Routine<'a> {
    /// It takes at most `most_steps` instructions.
    pub fn follow(
        &self,
        arguments: &[(Datum, Origin)],
        most_steps: usize,
        world: &mut impl World<'a>,
    ) -> End {
        let globals = Vec::from_iter(self.globals.iter().map(|name| world.address_of(name)));
        let passed = arguments.iter().take(self.parameters).map(|own| smallvec![own.0]);
        let mut frame = Frame {
            slots: passed.collect(),
            origins: vec![None; self.slots],
            origin: Cell::default(),
            globals: &globals,
            pointer_bits: self.pointer_bits,
        };
        frame.slots.resize(self.slots, Data::new());
        frame.origins.iter_mut().zip(arguments).for_each(|(origin, own)| *origin = own.1);
        let (mut steps_left, mut previous, mut current) = (most_steps, 0, 0);
        'blocks: loop {
            let steps = self.blocks.get(current).map_or(&[][..], Vec::as_slice);
            let Some(left) = steps_left.checked_sub(steps.len().max(1)) else { return End::Lost };
            steps_left = left;
            let chosen = super::chosen(steps, previous)
                .map(|own| own.map(|own| (frame.data(own), frame.origin_of(own))));
            let mut chosen = chosen.collect::<SmallVec<[_; 4]>>().into_iter();
            for step in steps {
                frame.origin.take();
                let result = match &step.operation {
                    Operation::Phi(_) => {
                        let (data, origin) = chosen.next().flatten().unwrap_or_default();
                        frame.origin.set(origin);
                        Ok(data)
                    }
                    Operation::Branch { on, cases, otherwise } => {
                        let Datum::Known(on) = frame.scalar(on) else { return End::Lost };
                        for (case, &(value, _)) in
                            cases.iter().enumerate().filter(|_| cases.len() > 1)
                        {
                            let change = value.wrapping_sub(on) as i128;
                            world.compare(
                                step.line,
                                case,
                                value == on,
                                [(frame.origin.get(), change), (None, 0)],
                            );
                        }
                        let case = cases.iter().find(|(value, _)| *value == on);
                        (previous, current) = (current, case.map_or(*otherwise, |&(_, to)| to));
                        world.branch(previous, current);
                        continue 'blocks;
                    }
                    _ => self.result(step, &frame, world),
                };
                match (result, step.result) {
                    (Ok(data), Some(slot)) => {
                        (frame.slots[slot], frame.origins[slot]) = (data, frame.origin.get())
                    }
                    (Ok(_), None) => {}
                    (Err(end), _) => return end,
                }
            }
            return End::Lost;
        }
    }

    fn result(
        &self,
        step: &Step<'a>,
        frame: &Frame,
        world: &mut impl World<'a>,
    ) -> Result<Data, End> {
        let scalar = |operand| frame.scalar(operand);
        let call = |callee, arguments: &[Operand]| Effect::Call {
            callee,
            arguments: arguments.iter().map(|own| frame.scalar(own)).collect(),
            is_result_used: step.result.is_some_and(|slot| self.is_read[slot]),
        };
        let effect = match &step.operation {
            &Operation::Allocate { bytes } => Effect::Allocate { bytes },
            Operation::Lifetime(local) => Effect::Forget(scalar(local)),
            Operation::Load { from, bits } => Effect::Load { from: scalar(from), bits: *bits },
            Operation::Store { to, value, bits } => {
                Effect::Store { to: scalar(to), value: scalar(value), bits: *bits }
            }
            Operation::Copy([to, from, bytes]) => {
                Effect::Copy { to: scalar(to), from: scalar(from), bytes: scalar(bytes) }
            }
            Operation::Fill([to, byte, bytes]) => {
                Effect::Fill { to: scalar(to), byte: scalar(byte), bytes: scalar(bytes) }
            }
            Operation::Atomic(_, operands) => {
                let [pointer, value, expected] = operands.each_ref().map(scalar);
                Effect::Atomic { pointer, value, expected }
            }
            Operation::InlineAsm(_, arguments) => {
                Effect::Block { arguments: arguments.iter().map(scalar).collect() }
            }
            Operation::Call { callee, arguments } => call(Callee::Named(callee), arguments),
            Operation::CallThrough(pointer, arguments) => {
                call(Callee::At(scalar(pointer)), arguments)
            }
            Operation::Return(value) => {
                return Err(End::Returns(value.iter().flat_map(|own| frame.data(own)).collect()));
            }
            Operation::Assume(condition) if scalar(condition) != Datum::Known(0) => {
                return Ok(Data::new());
            }
            Operation::Assume(_) | Operation::Unreachable => return Err(End::Undefined),
            Operation::Unknown { has_effect: true } => return Err(End::Lost),
            Operation::Unknown { .. } if step.result.is_none() => Effect::Intrinsic,
            operation => {
                if let Some((holds, changes)) = frame.comparison(operation) {
                    world.compare(step.line, 0, holds, changes);
                }
                return Ok(frame.compute(operation));
            }
        };
        let data = world.perform(step.line, effect);
        // A compare-exchange may find just what it expects.
        let expected = match &step.operation {
            Operation::Atomic(_, [.., expected]) => frame.origin_of(expected),
            _ => None,
        };
        frame.origin.set(world.take_origin().or(expected));
        data
    }
}

/// Without any field, all are unknown. `zeroinitializer` has one value for all.
pub fn field(data: &Data, index: usize) -> Datum {
    data.get(index).or(data.last()).copied().unwrap_or(Datum::Unknown)
}

impl Frame<'_> {
    fn origin_of(&self, operand: &Operand) -> Origin {
        if let Operand::Local(slot) = operand { self.origins[*slot] } else { None }
    }

    fn comparison(&self, operation: &Operation) -> Option<(bool, [(Origin, i128); 2])> {
        let &Operation::Comparison { operator, bits, operands: [ref a, ref b], .. } = operation
        else {
            return None;
        };
        let [first, second] =
            [self.scalar(a).known()?, self.scalar(b).known()?].map(|own| own & mask(bits));
        let holds = operator.apply(first, second, bits) == 1;
        let past = i128::from(holds == (operator == Binary::Equal));
        let change = sign_extend(second.wrapping_sub(first) & mask(bits), bits).wrapping_sub(past);
        Some((holds, [(self.origin_of(a), change), (self.origin_of(b), change.wrapping_neg())]))
    }

    fn data(&self, operand: &Operand) -> Data {
        self.origin.set(self.origin.get().max(self.origin_of(operand)));
        match *operand {
            Operand::Local(slot) => self.slots[slot].clone(),
            Operand::Constant(pattern) => smallvec![Datum::Known(pattern)],
            Operand::Struct(ref fields) => fields.iter().map(|own| self.scalar(own)).collect(),
            Operand::Global { index, offset } => {
                let start = self.globals[index].known();
                let address = |start: u128| start.wrapping_add(offset) & mask(self.pointer_bits);
                start.map(address).map(Datum::Known).into_iter().collect()
            }
            Operand::Opaque => Data::new(),
        }
    }

    fn scalar(&self, operand: &Operand) -> Datum {
        self.origin.set(self.origin.get().max(self.origin_of(operand)));
        match operand {
            Operand::Local(slot) => field(&self.slots[*slot], 0),
            _ => field(&self.data(operand), 0),
        }
    }

    fn compute(&self, operation: &Operation) -> Data {
        match operation {
            Operation::Select { condition, choices: [then, otherwise] } => {
                match self.scalar(condition) {
                    Datum::Known(bit) => self.data(if bit & 1 == 1 { then } else { otherwise }),
                    _ => Data::new(),
                }
            }
            Operation::Extract { from, index } => smallvec![field(&self.data(from), *index)],
            Operation::Insert { into, value, index, count } => {
                let into = self.data(into);
                let each = |at| if at == *index { self.scalar(value) } else { field(&into, at) };
                (0..*count).map(each).collect()
            }
            Operation::Cast { value, from_bits, to_bits, .. }
                if from_bits == to_bits && matches!(self.scalar(value), Datum::Local(_)) =>
            {
                self.data(value)
            }
            Operation::Offset { is_exact: false, .. } => Data::new(),
            Operation::Offset { base, terms, .. } => {
                let distance = |(index, bits, scale): &(Operand, u8, u64)| {
                    let distance = sign_extend(self.scalar(index).known()?, *bits);
                    let distance = distance.checked_mul((*scale).into())?;
                    (distance.unsigned_abs() < LARGEST_OFFSET).then_some(distance)
                };
                let moved = |start: u128| {
                    let end =
                        start.checked_add_signed(terms.iter().map(distance).sum::<Option<_>>()?);
                    end.filter(|&end| end <= mask(self.pointer_bits))
                };
                let moved = match self.scalar(base) {
                    Datum::Known(start) => moved(start).map(Datum::Known),
                    Datum::Local(start) => moved(start.into()).map(|end| Datum::Local(end as u64)),
                    Datum::Unknown => None,
                };
                moved.into_iter().collect()
            }
            _ => {
                let are_known = Cell::new(true);
                let fields = |operand: &Operand| -> Fields {
                    let known = self.scalar(operand).known();
                    are_known.set(are_known.get() && known.is_some());
                    smallvec![known.unwrap_or(0)]
                };
                let result = compute(operation, fields).and_then(Result::ok);
                result.filter(|_| are_known.get()).into_iter().flatten().map(Datum::Known).collect()
            }
        }
    }
}
