//! What the registers and the memory hold at one point.

use super::words::{Terms, Word, Words};
use super::{Code, Entry};
use crate::machine::{Register, digest};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// Deeper calls within the code, as in a recursion, are not told apart.
const MOST_CALLERS: usize = 4;

/// Three branches in a row cover less, equal and greater.
const MOST_CONDITIONS: usize = 3;

/// The part of an address that is not constant, and the rest.
pub(super) type Location = (Terms, u128);

#[derive(Clone, PartialEq, Eq)]
pub struct State {
    registers: Vec<Word>,
    /// For each register, the instruction since which it has not held its value at the entry.
    changers: Vec<Option<u32>>,
    /// The bytes that the code itself has stored.
    pub(super) bytes: BTreeMap<Location, Word>,
    /// Those that it has stored on the stack, and then left unprotected on some path.
    pub(super) exposed: BTreeSet<Location>,
    /// Whether more of the stack may be written than `bytes` shows.
    pub(super) has_vague_stack: bool,
    /// The registers that were stored in a way that the model does not follow, and where.
    pub(super) stashed: BTreeMap<Register, (Word, Option<Location>)>,
    /// The registers that the code has set by name, which a callee may be waiting for. Only `observe`
    /// keeps them.
    pub(super) prepared: BTreeSet<Register>,
    /// Where each subroutine of the code that is running returns to, the innermost last.
    pub(super) callers: SmallVec<[usize; 2]>,
    /// Those of the latest branches, which hold on every path to here.
    pub(super) conditions: SmallVec<[Word; MOST_CONDITIONS]>,
    /// Whether every path to here runs a callee, a handler or an unknown instruction.
    pub has_run_unseen_code: bool,
}

impl State {
    pub(super) fn at_entry(code: &Code, entry: &Entry, words: &mut Words) -> Self {
        let description = code.description;
        let mut undefined = vec![u128::MAX; description.registers().count()];
        for part in &entry.defined {
            undefined[part.register.index()] &= !part.mask;
        }
        let word = |register: Register| {
            let (width, is_sp) =
                (description.bits(register), register == description.convention.stack_pointer);
            match entry.zero.contains(&register) {
                true => words.constant(0, width),
                false => words.entry(register, width, undefined[register.index()], is_sp),
            }
        };
        let mut registers: Vec<_> = description.registers().map(word).collect();
        for &(part, value) in &entry.constants {
            let word = &mut registers[part.register.index()];
            let value = words.constant(value, words.width(*word));
            *word = words.merge(*word, value, part.mask);
        }
        for &(copy, original) in &entry.equal {
            registers[copy.index()] = registers[original.index()];
        }
        Self {
            changers: vec![None; registers.len()],
            registers,
            bytes: BTreeMap::new(),
            exposed: BTreeSet::new(),
            has_vague_stack: false,
            stashed: BTreeMap::new(),
            prepared: BTreeSet::new(),
            callers: SmallVec::new(),
            conditions: SmallVec::new(),
            has_run_unseen_code: false,
        }
    }

    pub fn get(&self, register: Register) -> Word {
        self.registers[register.index()]
    }

    pub fn changer(&self, register: Register) -> Option<usize> {
        self.changers[register.index()].map(|site| site as usize)
    }

    pub(super) fn changed(&self) -> impl Iterator<Item = usize> {
        self.changers.iter().enumerate().filter_map(|(index, site)| site.map(|_| index))
    }

    pub(super) fn set(&mut self, register: Register, word: Word, site: usize, start: &Self) {
        let changer = &mut self.changers[register.index()];
        *changer = (word != start.get(register)).then(|| changer.unwrap_or(site as u32));
        self.registers[register.index()] = word;
    }

    /// `return_to` is given for a call. One of the next instruction only fetches its address.
    pub(super) fn go_to(&mut self, site: usize, return_to: Option<usize>) {
        match return_to.filter(|&own| own != site) {
            Some(own) if self.callers.len() < MOST_CALLERS => self.callers.push(own),
            None if self.callers.last() == Some(&site) => drop(self.callers.pop()),
            _ => {}
        }
    }

    /// Learns what a branch has decided of each flag that the code has set.
    pub(super) fn assume(&mut self, condition: Word, words: &mut Words) {
        if words.as_constant(condition).is_some() {
            return;
        }
        self.conditions.truncate(MOST_CONDITIONS - 1);
        self.conditions.insert(0, condition);
        for (word, changer) in self.registers.iter_mut().zip(&self.changers) {
            if changer.is_some() && words.width(*word) == 1 {
                *word = words.assuming(*word, condition);
            }
        }
    }

    /// A digest of what may decide a later branch: the constants in registers, and the conditions that hold.
    pub(super) fn knowledge(&self, words: &Words) -> u64 {
        let registers = self.registers.iter().enumerate();
        let constants = registers.filter(|(_, word)| words.as_constant(**word).is_some());
        digest((constants.collect::<Vec<_>>(), &self.conditions[..]))
    }

    /// Keeps what also holds in `other`. `number` tells this meeting from all others.
    pub(super) fn join(&mut self, other: &Self, number: usize, words: &mut Words) {
        for (index, (own, &theirs)) in self.registers.iter_mut().zip(&other.registers).enumerate() {
            *own = words.join(number, index as u64, *own, theirs);
        }
        for (own, &theirs) in self.changers.iter_mut().zip(&other.changers) {
            *own = own.or(theirs);
        }
        self.bytes.retain(|location, own| {
            let theirs = other.bytes.get(location).copied();
            let joined = theirs.filter(|theirs| theirs != own);
            *own = joined.map_or(*own, |theirs| words.join(number, digest(location), *own, theirs));
            theirs.is_some()
        });
        self.exposed.extend(other.exposed.iter().cloned());
        self.conditions.retain(|own| other.conditions.contains(own));
        self.has_vague_stack |= other.has_vague_stack;
        self.stashed.retain(|register, own| other.stashed.get(register) == Some(own));
        self.has_run_unseen_code &= other.has_run_unseen_code;
    }
}
