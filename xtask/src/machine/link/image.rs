//! A listing as lifted functions and readable constants.

use super::expression::Scope;
use super::layout::{Chunk, Code, Layout};
use super::{Assembly, ChunkId, Linker, Statement};
use crate::machine::decode;
use crate::machine::library::Callee;
use crate::machine::{
    Branch, Builder, Delay, Description, Destination, Instruction, MemoryMap, MicroOp, Processor,
    Text, digest, library, mask,
};
use crate::model::Endian;
use crate::model::execution::Flaw;
use crate::model::ordering::Strength;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

pub struct Image<'a> {
    layout: Layout<'a>,
    /// By the address at which each starts.
    functions: RefCell<FxHashMap<u64, Rc<Function<'a>>>>,
    /// The answers of `locate` and `constant`, which every trial asks for again.
    located: RefCell<FxHashMap<u64, (Rc<Function<'a>>, usize)>>,
    constants: RefCell<FxHashMap<(u64, u8), u128>>,
    /// The instructions that mean the same wherever they stand.
    by_text: RefCell<FxHashMap<&'a str, Lifted>>,
    bare_return: OnceCell<Instruction>,
}

pub struct Function<'a> {
    pub sites: Vec<Site<'a>>,
    pub definition: Definition,
}

pub enum Definition {
    Listing(ChunkId),
    /// The listing only names it. It is then a single instruction.
    Library(Rc<str>),
}

/// An instruction at its place in a function.
pub struct Site<'a> {
    pub address: u64,
    pub text: &'a str,
    /// The lines of an `asm!` block, which is one site.
    pub inline_asm: Option<Vec<&'a str>>,
    pub instruction: Rc<Instruction>,
    behaviour: Option<u64>,
}

#[derive(Clone)]
struct Lifted {
    instruction: Rc<Instruction>,
    /// A digest of what it does to registers and memory. `None` if it changes neither.
    behaviour: Option<u64>,
}

/// Equal for two functions of one image that differ at most in their barriers and in the orderings
/// of their accesses. Running them gives the same values.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Behaviour(Vec<(Option<u64>, Option<usize>)>);

/// Only an answer is kept, since an address that is vacant may be laid out later.
fn remembered<K: Eq + Hash, V: Clone>(
    answers: &RefCell<FxHashMap<K, V>>,
    question: K,
    find: impl FnOnce() -> Option<V>,
) -> Option<V> {
    if let Some(known) = answers.borrow().get(&question) {
        return Some(known.clone());
    }
    find().inspect(|found| drop(answers.borrow_mut().insert(question, found.clone())))
}

impl<'a> Image<'a> {
    pub fn new(assembly: impl Assembly<'a> + 'a, processor: Box<dyn Processor>) -> Self {
        let map = MemoryMap::new(processor.description().pointer_bits);
        Self::with_map(assembly, processor, map)
    }

    /// For a listing whose statics are all external.
    pub fn with_room_for_statics(
        assembly: impl Assembly<'a> + 'a,
        processor: Box<dyn Processor>,
    ) -> Self {
        let map = MemoryMap::with_room_for_statics(processor.description().pointer_bits);
        Self::with_map(assembly, processor, map)
    }

    pub fn with_map(
        assembly: impl Assembly<'a> + 'a,
        processor: Box<dyn Processor>,
        map: MemoryMap,
    ) -> Self {
        Self::with_layout(Layout::new(Box::new(assembly), processor, map))
    }

    fn with_layout(layout: Layout<'a>) -> Self {
        let (functions, located, constants, by_text, bare_return) = Default::default();
        Self { layout, functions, located, constants, by_text, bare_return }
    }

    pub fn processor(&self) -> &dyn Processor {
        &*self.layout.processor
    }

    pub fn description(&self) -> &Description {
        self.layout.processor.description()
    }

    pub fn map(&self) -> &MemoryMap {
        &self.layout.map
    }

    pub fn function(&self, chunk: ChunkId) -> Rc<Function<'a>> {
        self.function_of(&self.layout.chunk(chunk))
    }

    /// Forgets all addresses. The first external symbols are then `externals`.
    pub fn start_afresh<'n>(&self, externals: impl IntoIterator<Item = &'n str>) {
        self.layout.clear();
        self.functions.borrow_mut().clear();
        self.located.borrow_mut().clear();
        self.constants.borrow_mut().clear();
        for name in externals {
            self.layout.external(name);
        }
    }

    /// From now on no other symbol lies within these bytes around each static, as far as the map has
    /// room. Earlier statics lose theirs.
    pub fn make_room<'n>(&self, statics: impl IntoIterator<Item = (&'n str, Range<i64>)>) {
        let (mut rooms, mut left) = (self.layout.rooms.borrow_mut(), self.map().room_for_statics);
        rooms.clear();
        for (name, bytes) in statics {
            let bytes = bytes.start.min(0)..bytes.end.max(0);
            if let Some(rest) = left.checked_sub(bytes.end.abs_diff(bytes.start)) {
                left = rest;
                rooms.insert(name.into(), bytes);
            }
        }
    }

    /// Whatever room `other` makes, this image makes too.
    pub fn take_rooms_of(&mut self, other: &Image) {
        self.layout.rooms = other.layout.rooms.clone();
    }

    /// The addresses that the symbols take up which the listing does not define.
    pub fn symbol_span(&self) -> Range<u64> {
        self.layout.external_span()
    }

    /// Whether the listing's code or data lies at `address`.
    pub fn holds(&self, address: u64) -> bool {
        self.layout.chunk_at(address).is_some()
    }

    /// The return of a function that changes nothing.
    pub fn bare_return(&self) -> &Instruction {
        self.bare_return.get_or_init(|| {
            let outside = Chunk::default();
            let linker = Linker::new(&self.layout, &outside, self.map().externals);
            let cpu = Builder::new(self.description(), &linker);
            self.processor().lift_return(&cpu);
            cpu.finish()
        })
    }

    /// A function that is no part of the listing, so that every symbol but its labels is external.
    /// Also gives each label, with the index of the next instruction. Earlier symbols are forgotten.
    /// `literals` has the label and the expression of each word that the function may load.
    pub fn lone_function(
        &self,
        statements: Vec<Statement<'a>>,
        literals: &[(&str, &str)],
    ) -> (Function<'a>, Vec<(&'a str, usize)>) {
        self.start_afresh([]);
        let chunk = Chunk::new(ChunkId::default(), self.map().image, statements, self.processor());
        let bits = self.description().pointer_bits;
        for (label, expression) in literals {
            let value = Linker::new(&self.layout, &chunk, chunk.start).evaluate(expression);
            let key = (self.layout.external(self.layout.assembly.undecorated(label)), bits);
            self.constants
                .borrow_mut()
                .extend(value.map(|value| (key, value as u128 & mask(bits))));
        }
        let labels =
            chunk.labels.iter().filter_map(|&(name, at)| Some((name, chunk.index_of(at)?)));
        (self.lift_function(&chunk), labels.collect())
    }

    /// The symbols that the listing does not define, with their addresses, in that order.
    pub fn symbols(&self) -> Vec<(u64, Rc<str>)> {
        self.layout.externals()
    }

    /// All that the convention says of a call: it returns, with junk in what it need not preserve.
    pub fn opaque_function(&self) -> Instruction {
        let outside = Chunk::default();
        let linker = Linker::new(&self.layout, &outside, self.map().externals);
        let returns =
            self.build(&linker, |cpu| Callee::new(self.processor(), cpu, &[], None)?.finish(None));
        returns.unwrap_or_else(unknown)
    }

    /// The function that has an instruction at `address`, and that instruction's index.
    pub fn locate(&self, address: u64) -> Option<(Rc<Function<'a>>, usize)> {
        remembered(&self.located, address, || {
            if let Some(name) = self.layout.external_at(address) {
                return Some((self.cached(address, || self.lift_external(name, address)), 0));
            }
            let chunk = self.layout.chunk_at(address)?;
            Some((self.function_of(&chunk), chunk.index_of(address)?))
        })
    }

    /// From the listing's data, or from the global offset table.
    pub fn constant(&self, address: u64, bits: u8) -> Option<u128> {
        // The image lies low, so half of an entry of the table would pass for the whole address.
        if u64::from(bits / 8) < self.layout.pointer_bytes()
            && self.layout.got_value(address - address % self.layout.pointer_bytes()).is_some()
            && self.layout.chunk_at(address).is_none()
        {
            return None;
        }
        let bytes =
            (0..u64::from(bits / 8)).map(|offset| self.constant_byte(address.wrapping_add(offset)));
        remembered(&self.constants, (address, bits), || {
            Some(decode(&bytes.collect::<Option<Vec<_>>>()?, self.description().endian))
        })
    }

    fn constant_byte(&self, address: u64) -> Option<u8> {
        let (value, offset, bytes) = match self.layout.chunk_at(address) {
            Some(chunk) => {
                let before = chunk.data.partition_point(|datum| datum.address <= address);
                let datum =
                    chunk.data[..before].last().filter(|d| address < d.address + d.bytes)?;
                let linker = Linker::new(&self.layout, &chunk, datum.address);
                let value = linker.evaluate(datum.expression)?;
                let value =
                    datum.modifier.map_or(Some(value), |name| linker.relocate(name, value))?;
                (value, address - datum.address, datum.bytes)
            }
            None => {
                let bytes = self.layout.pointer_bytes();
                (self.layout.got_value(address - address % bytes)?, address % bytes, bytes)
            }
        };
        let significance = match self.description().endian {
            Endian::Little => offset,
            Endian::Big => bytes - 1 - offset,
        };
        Some((value >> (8 * significance).min(63)) as u8)
    }

    /// What the caller of the function at `address` does last.
    pub fn entry(&self, address: u64) -> Instruction {
        let outside = Chunk::default();
        let linker = Linker::new(&self.layout, &outside, self.map().caller);
        let cpu = Builder::new(self.description(), &linker);
        let [function, caller] = [address, self.map().caller].map(|at| cpu.word(at as i64));
        self.processor().lift_entry(&cpu, function, caller);
        cpu.finish()
    }

    fn cached(&self, start: u64, lift: impl FnOnce() -> Function<'a>) -> Rc<Function<'a>> {
        self.functions.borrow_mut().entry(start).or_insert_with(|| Rc::new(lift())).clone()
    }

    fn function_of(&self, chunk: &Chunk<'a>) -> Rc<Function<'a>> {
        self.cached(chunk.start, || self.lift_function(chunk))
    }

    fn lift_function(&self, chunk: &Chunk<'a>) -> Function<'a> {
        let site = |code: &Code<'a>| {
            let Lifted { instruction, behaviour } = self.lift(chunk, code);
            let (address, text, inline_asm) = (code.address, code.text, code.inline_asm.clone());
            Site { address, text, inline_asm, instruction, behaviour }
        };
        Function {
            sites: chunk.code.iter().map(site).collect(),
            definition: Definition::Listing(chunk.id),
        }
    }

    fn lift(&self, chunk: &Chunk<'a>, code: &Code<'a>) -> Lifted {
        if code.inline_asm.is_some() {
            let operations = vec![MicroOp::InlineAsm];
            return Lifted::new(Instruction { operations, ..Instruction::default() });
        }
        if let Some(known) = self.by_text.borrow().get(code.text) {
            return known.clone();
        }
        let (text, linker) =
            (Text::parse(code.text), Linker::new(&self.layout, chunk, code.address));
        let approximation = || {
            let inexact = self.build(&linker, |cpu| self.processor().approximate(cpu, &text))?;
            Some(Instruction { flaw: Some(Flaw::Inexact), ..inexact })
        };
        let exact = self.build(&linker, |cpu| self.processor().lift(cpu, &text));
        let lifted = Lifted::new(exact.or_else(approximation).unwrap_or_else(unknown));
        if !linker.depends_on_place() {
            self.by_text.borrow_mut().insert(code.text, lifted.clone());
        }
        lifted
    }

    fn lift_external(&self, name: Rc<str>, address: u64) -> Function<'a> {
        let (processor, outside) = (self.processor(), Chunk::default());
        let linker = Linker::new(&self.layout, &outside, address);
        let own = self.build(&linker, |cpu| processor.lift_library_function(cpu, &name));
        let known = own.or_else(|| self.build(&linker, |cpu| library::lift(processor, cpu, &name)));
        let Lifted { instruction, behaviour } = Lifted::new(known.unwrap_or_else(unknown));
        let site = Site { address, text: "", inline_asm: None, instruction, behaviour };
        Function { sites: vec![site], definition: Definition::Library(name) }
    }

    fn build(
        &self,
        linker: &Linker,
        describe: impl for<'b> FnOnce(&'b Builder<'b>) -> Option<()>,
    ) -> Option<Instruction> {
        let cpu = Builder::new(self.description(), linker);
        describe(&cpu).map(|()| cpu.finish())
    }
}

impl Lifted {
    fn new(instruction: Instruction) -> Self {
        let only_orders = |operation: &MicroOp| {
            operation.is_pure()
                || matches!(
                    operation,
                    MicroOp::Barrier(_) | MicroOp::InstructionBarrier | MicroOp::SkipUnless(_)
                )
        };
        let Instruction { operations, writes, branch, flaw } = &instruction;
        let is_inert = writes.is_empty()
            && branch.is_none()
            && flaw.is_none()
            && operations.iter().all(only_orders);
        let behaviour = (!is_inert).then(|| {
            let mut unordered = instruction.clone();
            let strengths = unordered.operations.iter_mut().filter_map(MicroOp::strength_mut);
            strengths.for_each(|strength| *strength = Strength::NONE);
            if let Some(Branch { destination: Destination::Local(index), .. }) =
                &mut unordered.branch
            {
                *index = 0;
            }
            digest(unordered)
        });
        Self { instruction: Rc::new(instruction), behaviour }
    }
}

fn unknown() -> Instruction {
    Instruction { flaw: Some(Flaw::Unknown), ..Instruction::default() }
}

impl Function<'_> {
    pub fn behaviour(&self) -> Behaviour {
        let branch = |index: usize| self.sites[index].instruction.branch;
        let is_delay_slot = |index: usize| {
            index.checked_sub(1).and_then(branch).is_some_and(|branch| branch.delay != Delay::None)
        };
        let counts = |&index: &usize| self.sites[index].behaviour.is_some() || is_delay_slot(index);
        let kept: Vec<_> = (0..self.sites.len()).filter(counts).collect();
        let step = |&index: &usize| {
            let destination = branch(index).and_then(|branch| match branch.destination {
                Destination::Local(to) => Some(kept.partition_point(|&other| other < to)),
                Destination::Address(_) => None,
            });
            (self.sites[index].behaviour, destination)
        };
        Behaviour(kept.iter().map(step).collect())
    }
}
