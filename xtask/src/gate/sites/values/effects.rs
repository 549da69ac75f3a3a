//! What the code between two sites does: the bytes that it stores, the calls that it makes, and its result.
//!
//! Releases lay out types otherwise, and a callee that is not at hand may do nothing. So a difference
//! here is named, and is no regression.

use super::walk::{End, Path};
use super::world::{Inputs, Value};
use super::{Stretch, Trial};
use crate::gate::sites::graph::Node;
use crate::gate::sites::place::{Place, has_same_source, is_glue, without_library_modules};
use crate::gate::sites::{NEW, OLD};

/// An ordinary store, copy or fill of memory that outlives the function.
pub struct Write {
    pub node: usize,
    pub address: Value,
    pub bytes: u128,
    pub content: Content,
    /// Whether the memory is `noalias`, so that the store may move past any site.
    pub may_move: bool,
}

#[derive(Clone, Copy)]
pub enum Content {
    Scalar(Value),
    Filled(Value),
    CopiedFrom(Value),
    /// A vector or a struct.
    Other,
}

/// A call of code that is not in the graph.
pub struct Call {
    pub node: usize,
    /// The pointer that it calls through, and its arguments. `None` for what is no integer or pointer.
    pub operands: Vec<Option<u128>>,
    /// How many of the path's accesses come before it.
    pub accesses_before: usize,
}

/// An ordinary load or store that a lock must keep on its side.
#[derive(PartialEq, Eq)]
pub struct Access {
    pub is_store: bool,
    pub address: Value,
}

/// Made-up pointers are often equal by chance, so a byte is also known by what its address is made from.
#[derive(Clone, Copy)]
struct Byte {
    inputs: Inputs,
    address: u64,
}

impl Write {
    /// Each byte of a scalar, and the ends of anything longer.
    fn samples(&self) -> impl Iterator<Item = Byte> {
        let offsets = (0..self.bytes.min(16)).chain(self.bytes.checked_sub(1));
        offsets.map(|offset| Byte {
            inputs: self.address.inputs,
            address: self.address.pattern.wrapping_add(offset) as u64,
        })
    }

    fn offset_of(&self, byte: Byte) -> Option<u128> {
        let offset = byte.address.wrapping_sub(self.address.pattern as u64).into();
        (self.address.inputs == byte.inputs && offset < self.bytes).then_some(offset)
    }

    /// Whether the two, which both write `byte`, are seen to leave other values there.
    fn contradicts(&self, other: &Self, byte: Byte) -> bool {
        let offset = |write: &Self| write.offset_of(byte).unwrap_or_default();
        let value = |write: &Self| match write.content {
            Content::Scalar(value) => Some(value.pattern.to_le_bytes()[offset(write) as usize]),
            Content::Filled(value) => Some(value.pattern as u8),
            Content::CopiedFrom(_) | Content::Other => None,
        };
        match (self.content, other.content) {
            (Content::CopiedFrom(own), Content::CopiedFrom(others)) => {
                own.pattern.wrapping_add(offset(self)) as u64
                    != others.pattern.wrapping_add(offset(other)) as u64
            }
            _ => value(self).zip(value(other)).is_some_and(|(own, other)| own != other),
        }
    }
}

impl Path {
    fn last_write(&self, byte: Byte) -> Option<&Write> {
        self.writes.iter().rfind(|write| write.offset_of(byte).is_some())
    }
}

impl<'p> Stretch<'_, '_, 'p> {
    /// For each path of which no path of the other side with the same end does the same, a step that differs.
    pub fn other_effects(&self, trial: &Trial) -> Vec<Place<'p>> {
        let paths =
            [OLD, NEW].into_iter().flat_map(|side| trial[side].iter().map(move |own| (side, own)));
        let ended = paths.filter(|(_, path)| matches!(path.end, End::Marked(_) | End::Returns));
        let differing = ended.filter_map(|(side, path)| {
            let partners = trial[1 - side].iter().filter(|other| other.end == path.end);
            let steps = partners.map(|other| self.unmatched_step(side, path, other));
            let step = *steps.collect::<Option<Vec<_>>>()?.first()?;
            let place = |at: usize| self.node(side, at).place;
            let subject = || Some(self.subject(trial)?.1);
            place(step).filter(|own| own.merged_after.is_none()).or_else(subject).or(place(step))
        });
        differing.collect()
    }

    fn node(&self, side: usize, at: usize) -> &Node<'p> {
        &self.sides.graphs[side].nodes[at]
    }

    /// A node of `path`, which is of `side`, whose work `other` is not seen to do.
    fn unmatched_step(&self, side: usize, path: &Path, other: &Path) -> Option<usize> {
        let call = path.calls.iter().find(|call| !self.is_made(side, call, path, other));
        let write = || path.writes.iter().find(|write| !self.is_written(side, write, path, other));
        let results = [path, other].map(|own| own.operands.iter().map(|value| value.pattern));
        let has_other_result = path.end == End::Returns && differ(results.map(|own| own.map(Some)));
        let step = call.map(|call| call.node).or_else(|| Some(write()?.node));
        step.or(has_other_result.then_some(path.last))
    }

    fn is_written(&self, side: usize, write: &Write, path: &Path, other: &Path) -> bool {
        let may_be_in_callee = || {
            let is_around = |call: &Call| self.is_within((side, write.node), (1 - side, call.node));
            other.calls.iter().any(is_around)
        };
        let is_last =
            |byte: &Byte| path.last_write(*byte).is_some_and(|it| std::ptr::eq(it, write));
        write.samples().filter(is_last).all(|byte| match other.last_write(byte) {
            Some(partner) => !write.contradicts(partner, byte),
            None => {
                write.may_move
                    || may_be_in_callee()
                    || self.has_only_moved(side, write, path, other)
            }
        })
    }

    /// Whether the other side has the very same store beyond one end of the stretch, and both have it in
    /// the basic block of that end. Whether it may cross there is another rule's question.
    fn has_only_moved(&self, side: usize, write: &Write, path: &Path, other: &Path) -> bool {
        let store = self.node(side, write.node);
        let text = |node: &Node<'p>| node.step().map(|step| step.instruction.without_metadata());
        let is_beside = |(own, theirs): (usize, usize)| {
            let block = self.node(1 - side, theirs).block;
            let is_twin = |(at, node): (usize, &Node<'p>)| {
                node.block == block
                    && node.place == store.place
                    && text(node) == text(store)
                    && other.writes.iter().all(|own| own.node != at)
            };
            self.node(side, own).block == store.block
                && self.sides.graphs[1 - side].nodes.iter().enumerate().any(is_twin)
        };
        [(path.first, other.first), (path.last, other.last)].into_iter().any(is_beside)
    }

    /// The calls of one function are paired in their order, and so are those through pointers.
    fn is_made(&self, side: usize, call: &Call, path: &Path, other: &Path) -> bool {
        let name = |side: usize, call: &Call| self.node(side, call.node).callee().map(plain_name);
        let callee = name(side, call);
        let earlier = path.calls.iter().take_while(|own| !std::ptr::eq(*own, call));
        let position = earlier.filter(|own| name(side, own) == callee).count();
        let mut namesakes = other.calls.iter().filter(|own| name(1 - side, own) == callee);
        let Some(twin) = namesakes.nth(position) else {
            return self.may_be_inlined(side, call, other);
        };
        // The optimiser may know what a Rust function leaves alone.
        let may_be_lock = callee.is_none_or(|name| !name.contains("::"));
        let (before, after) = other.accesses.split_at(twin.accesses_before);
        let has_crossed = |own: &Access| !before.contains(own) && after.contains(own);
        let is_crossed =
            may_be_lock && path.accesses[..call.accesses_before].iter().any(has_crossed);
        !is_crossed && !differ([call, twin].map(|own| own.operands.iter().copied()))
    }

    /// Whether the other side has the callee's own code, or calls a function that the call is written in.
    fn may_be_inlined(&self, side: usize, call: &Call, other: &Path) -> bool {
        let node = self.node(side, call.node);
        let Some(callee) = node.callee() else { return false };
        let bodies = self.sides.graphs[1 - side].nodes.iter().filter(|node| node.at == 0);
        let mut frames = bodies.flat_map(|node| &node.body.lines.frames);
        frames.any(|frame| may_be_same(&frame.function, callee))
            || other.calls.iter().any(|own| self.is_within((side, call.node), (1 - side, own.node)))
    }

    /// Whether `step` was inlined from what the other side's `call` calls. Each comes with its side.
    fn is_within(&self, step: (usize, usize), call: (usize, usize)) -> bool {
        let Some(callee) = self.node(call.0, call.1).callee() else { return false };
        let mut functions = self.sides.graphs[step.0].functions_around(step.1);
        functions.any(|function| may_be_same(function, callee))
    }
}

/// The optimiser drops the arguments and results that are not needed, so other numbers of them tell nothing.
fn differ([own, other]: [impl ExactSizeIterator<Item = Option<u128>>; 2]) -> bool {
    own.len() == other.len()
        && own.zip(other).any(|(own, other)| own.zip(other).is_some_and(|(a, b)| a != b))
}

/// Precompiled code has `a::B::f` in one release and `<a::B>::f` in the next.
fn plain_name(function: &str) -> String {
    without_library_modules(function).replace(['<', '>'], "")
}

/// The drop glue of all types has one source.
fn may_be_same(function: &str, other: &str) -> bool {
    has_same_source(function, other)
        && (!is_glue(function) || plain_name(function) == plain_name(other))
}
