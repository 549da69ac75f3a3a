//! One instruction, from a state to the states after it.

mod calls;
mod literals;
mod memory;
mod services;
mod stack;

use super::words::Birth;
use super::{Code, Entry, Note, Observation, Origin, Sink, State, Word, Words};
use crate::machine::{
    Binary, Control, Delay, Destination, Effects, Instruction, MicroOp, Part, Purpose, Register,
    Service, Source, Transfer, Value, mask,
};
use smallvec::SmallVec;
use std::collections::BTreeSet;

pub type Successors = SmallVec<[(usize, State); 2]>;

pub struct Stepper<'a> {
    code: &'a Code<'a>,
    entry: &'a Entry,
    start: State,
    pub words: &'a mut Words,
    pub notes: BTreeSet<(usize, Note)>,
    /// The registers that were read since this was last emptied.
    pub reads: Vec<Register>,
    pub observations: Option<Vec<Observation>>,
    /// Whether a conditional branch goes both ways even if its condition is known.
    pub takes_both_ways: bool,
    /// The addresses of literals that instructions have computed.
    labels: BTreeSet<Word>,
    /// Of the instruction that is running.
    site: usize,
    birth: Birth,
    predicate: Option<Word>,
}

/// A branch whose condition and destination are computed.
struct Jump {
    transfer: Transfer,
    condition: Word,
    /// `None` if it is no instruction of the code.
    site: Option<usize>,
    /// Where it goes, if that is a constant.
    address: Option<u128>,
    /// Whether nothing runs after it.
    stops: bool,
}

impl<'a> Stepper<'a> {
    pub fn new(code: &'a Code, entry: &'a Entry, start: State, words: &'a mut Words) -> Self {
        let (notes, reads, observations, takes_both_ways, site, predicate) = Default::default();
        let birth = Birth(0, 0);
        Self {
            code,
            entry,
            start,
            words,
            notes,
            reads,
            observations,
            takes_both_ways,
            labels: BTreeSet::new(),
            site,
            birth,
            predicate,
        }
    }

    /// Unknown results are named after `execution`.
    pub fn step(&mut self, site: usize, execution: usize, mut state: State) -> Successors {
        self.birth = Birth(execution, 0);
        let step = &self.code.steps[site];
        let top = state.get(self.code.description.convention.stack_pointer);
        step.effects.as_ref().inspect(|own| self.check_preconditions(site, own, &mut state));
        let jump = self.execute(site, &mut state);
        step.effects.as_ref().inspect(|own| self.remember_label(own, &state));
        self.check_stack_pointer(top, &state);
        self.expose_red_zone(&mut state);
        let Some(jump) = jump else {
            return [(site + 1, state)].into_iter().collect();
        };
        let delay = step.instruction.branch.map_or(Delay::None, |branch| branch.delay);
        let has_slot = self.code.delay_slot(site).is_some();
        let is_conditional = step.instruction.branch.is_some_and(|own| own.condition.is_some())
            || self.predicate.is_some();
        let (next, mut successors) = (site + 1 + usize::from(has_slot), Successors::new());
        self.sink(jump.condition, Sink::Condition);
        for is_taken in [true, false] {
            let holds = if is_taken { jump.condition } else { self.words.not(jump.condition) };
            let is_possible =
                self.words.may_all_hold([holds].into_iter().chain(state.conditions.clone()));
            if !(is_possible || (self.takes_both_ways && is_conditional)) {
                continue;
            }
            let mut state = state.clone();
            state.assume(holds, self.words);
            if has_slot && (is_taken || delay == Delay::Always) {
                self.execute(site + 1, &mut state);
            }
            (self.site, self.predicate) = (site, None);
            match (is_taken, jump.site, jump.transfer) {
                (false, ..) => successors.push((next, state)),
                (true, Some(destination), transfer) => {
                    state.go_to(destination, (transfer == Transfer::Call).then_some(next));
                    successors.push((destination, state));
                }
                (true, None, Transfer::Call) => {
                    self.call(step, jump.address, &mut state);
                    successors.push((next, state));
                }
                (true, None, _) if jump.stops => {}
                (true, None, _) => self.note(Note::Leaves),
            }
        }
        successors
    }

    fn execute(&mut self, site: usize, state: &mut State) -> Option<Jump> {
        (self.site, self.predicate) = (site, None);
        let step = &self.code.steps[site];
        let jump = self.run(&step.instruction, state);
        let Some(effects) = &step.effects else {
            if !step.is_exact {
                self.note(Note::Unknown);
                self.run_unseen_code(
                    state,
                    &[&self.entry.results[..], &self.entry.other_outputs].concat(),
                );
            }
            return jump;
        };
        if let Some(purpose) = effects.purpose {
            self.note(Note::Purpose(purpose));
        }
        if let Some((register, value)) = effects.presumes
            && self.words.as_constant(state.get(register)) != Some(value)
        {
            self.note(Note::Presumes);
        }
        let service = effects.selector.as_ref().and_then(|own| self.select(own, effects, state));
        if step.is_exact {
            if effects.purpose == Some(Purpose::SystemWrite) {
                let written = step.instruction.writes.iter().map(|&(register, _)| register);
                for register in written.filter(|&own| own >= self.code.first_unmodelled) {
                    self.sink(state.get(register), Sink::System);
                }
            }
            let is_left = |part: &&Part| {
                part.register >= self.code.first_unmodelled
                    && step.instruction.writes.iter().all(|(own, _)| *own != part.register)
            };
            for &part in effects.writes.iter().filter(is_left) {
                self.clobber(part, &[], None, state);
            }
            return jump.map(|own| Jump { stops: effects.control == Control::Stop, ..own });
        }
        let had_run_unseen_code = state.has_run_unseen_code;
        self.approximate(effects, state);
        // It is known of each service whether it comes back.
        if service.is_some() {
            state.has_run_unseen_code = had_run_unseen_code;
        }
        let control =
            if service == Some(Service::NeverReturns) { Control::Stop } else { effects.control };
        let always = self.predicate.unwrap_or_else(|| self.words.constant(1, 1));
        let (transfer, condition) = match control {
            Control::Next => return None,
            Control::Branch => (Transfer::Jump, self.fresh(1)),
            Control::Leave | Control::Stop => (Transfer::Jump, always),
            Control::Call => (Transfer::Call, always),
        };
        Some(Jump {
            transfer,
            condition,
            site: None,
            address: None,
            stops: control == Control::Stop,
        })
    }

    fn run(&mut self, instruction: &Instruction, state: &mut State) -> Option<Jump> {
        let mut results = SmallVec::<[Word; 16]>::new();
        for operation in &instruction.operations {
            let inputs: SmallVec<[_; 3]> =
                operation.inputs().map(|value| self.value(value, &results, state)).collect();
            results.push(self.operate(operation, &inputs, state));
        }
        let always = self.predicate.unwrap_or_else(|| self.words.constant(1, 1));
        let jump = instruction.branch.map(|branch| {
            let own = branch.condition.map_or(always, |own| self.value(own, &results, state));
            let (site, address) = match branch.destination {
                Destination::Local(site) => (Some(site), None),
                Destination::Address(address) => {
                    let address = self.value(address, &results, state);
                    self.sink(address, Sink::Destination);
                    // The return address of a subroutine may be lost in a store that is not followed.
                    let caller =
                        state.callers.last().filter(|_| branch.transfer == Transfer::Return);
                    (self.site_at(address).or(caller.copied()), self.words.as_constant(address))
                }
            };
            let condition = self.words.binary(Binary::And, always, own);
            Jump { transfer: branch.transfer, condition, site, address, stops: false }
        });
        let values: SmallVec<[_; 8]> = instruction
            .writes
            .iter()
            .map(|&(_, value)| self.value(value, &results, state))
            .collect();
        for (&(register, _), word) in instruction.writes.iter().zip(values) {
            self.write(register, word, state);
        }
        jump
    }

    fn operate(&mut self, operation: &MicroOp, inputs: &[Word], state: &mut State) -> Word {
        match *operation {
            MicroOp::Unary(operator, _) => return self.words.unary(operator, inputs[0]),
            MicroOp::Binary(operator, ..) => {
                return self.words.binary(operator, inputs[0], inputs[1]);
            }
            MicroOp::Select { .. } => return self.words.select(inputs[0], inputs[1], inputs[2]),
            MicroOp::Undefined { bits } | MicroOp::Pop { bits } => return self.fresh(bits),
            MicroOp::Load { bits, .. } | MicroOp::LoadLinked { bits, .. } => {
                return self.load(inputs[0], bits, state);
            }
            MicroOp::SkipUnless(_) => {
                self.sink(inputs[0], Sink::Condition);
                self.predicate = Some(inputs[0]);
            }
            MicroOp::Store { .. } => self.store(inputs[0], inputs[1], state),
            MicroOp::StoreConditional { .. } => {
                self.update(inputs[0], inputs[1], state);
                return self.fresh(1);
            }
            // Adding nothing to a word of the stack is x86's cheapest barrier.
            MicroOp::ReadModifyWrite {
                operator: Binary::Add | Binary::Sub | Binary::Or | Binary::Xor,
                operand,
                ..
            } if self.words.as_constant(inputs[1]) == Some(0)
                && self.words.is_stack_address(inputs[0]) =>
            {
                self.note(Note::Purpose(Purpose::Barrier));
                return self.fresh(operand.bits);
            }
            MicroOp::ReadModifyWrite { operator, operand, .. } => {
                let old = self.load(inputs[0], operand.bits, state);
                let is_junk = operator == Binary::Second
                    && self.words.undefined(inputs[1]) == mask(operand.bits)
                    && self.words.is_undefined_copy(inputs[1], u128::MAX);
                let new = match is_junk {
                    true => {
                        self.sink(inputs[1], Sink::Swapped);
                        self.fresh(operand.bits)
                    }
                    false => self.words.binary(operator, old, inputs[1]),
                };
                self.store(inputs[0], new, state);
                return old;
            }
            MicroOp::CompareSwap { new, .. } => {
                let old = self.load(inputs[0], new.bits, state);
                // Storing the expected value again changes nothing, whatever it is.
                if inputs[1] != inputs[2] {
                    self.sink(inputs[1], Sink::Condition);
                }
                self.update(inputs[0], if inputs[1] == inputs[2] { old } else { inputs[2] }, state);
                return old;
            }
            MicroOp::Copy { .. } => {
                self.sink(inputs[2], Sink::Address);
                for (address, note) in
                    [(inputs[1], Note::Load as fn(_) -> _), (inputs[0], Note::Store)]
                {
                    self.access(address, 1, note, state);
                    self.check_length(address, inputs[2], 1);
                }
                self.write_anywhere(state);
            }
            MicroOp::Barrier(_) | MicroOp::InstructionBarrier => {
                self.note(Note::Purpose(Purpose::Barrier));
            }
            MicroOp::TrapUnless(_)
            | MicroOp::ClearReservation
            | MicroOp::System
            | MicroOp::Push(_)
            | MicroOp::InlineAsm => {}
        }
        self.words.constant(0, 1)
    }

    /// Each result is some function of all that the instruction reads.
    fn approximate(&mut self, effects: &Effects, state: &mut State) {
        let (mut inputs, mut taint) = (Vec::new(), None);
        for parts in &effects.reads {
            let words: SmallVec<[_; 2]> =
                parts.iter().map(|&part| self.part(part, state)).collect();
            let is_undefined =
                |&word: &Word| self.words.undefined(word) == mask(self.words.width(word));
            match words.iter().copied().find(|&word| self.words.undefined(word) != 0) {
                Some(word) if effects.reads_every_bit || words.iter().all(is_undefined) => {
                    taint = taint.or(Some(word));
                }
                Some(_) => self.note(Note::PartlyDefined),
                None => {}
            }
            inputs.extend(words);
        }
        let mut loaded = None;
        if effects.loads || effects.stores {
            if effects.purpose == Some(Purpose::SystemWrite) {
                taint.inspect(|&word| self.sink(word, Sink::System));
            }
            (loaded, taint) = self.access_unfollowed(effects, taint, &inputs, state);
        } else if effects.purpose.is_some() {
            taint.inspect(|&word| self.sink(word, Sink::System));
            self.observe(&inputs);
        }
        if effects.enters_handler() {
            return self.enter_handler(effects, state);
        }
        let stack_pointer = self.code.description.convention.stack_pointer;
        let stepped = effects.step.map(|(register, _)| register);
        for &part in effects.writes.iter().filter(|part| Some(part.register) != stepped) {
            // One that also stores advances its registers, and restores none.
            let from = loaded.filter(|_| !effects.stores);
            match from.and_then(|from| self.stashed(part.register, from, effects, state)) {
                Some(saved) => {
                    self.note(Note::MayRestore);
                    self.write(part.register, saved, state);
                }
                None if part.register == stack_pointer && (effects.loads || effects.stores) => {
                    self.note(Note::LosesStack);
                }
                None => self.clobber(part, &inputs, taint, state),
            }
        }
        for &(register, value) in &effects.sets {
            let value = self.words.constant(value, self.code.description.bits(register));
            self.write(register, value, state);
        }
        if let Some((register, amount)) = effects.step {
            let old = self.read(register, state);
            let amount = self.words.constant(amount as u128, self.words.width(old));
            let new = self.words.binary(Binary::Add, old, amount);
            self.write(register, new, state);
        }
    }

    fn part(&mut self, part: Part, state: &State) -> Word {
        let whole = self.read(part.register, state);
        let bits = part.mask & mask(self.words.width(whole));
        self.words.field(whole, bits.trailing_zeros() as u8, bits.count_ones() as u8)
    }

    fn site_at(&self, address: Word) -> Option<usize> {
        // Arm keeps the instruction set in the lowest bit.
        let address = self.words.as_constant(address)? as u64;
        let at = |address| self.code.steps.binary_search_by_key(&address, |step| step.address).ok();
        at(address).or_else(|| at(address & !1))
    }

    fn value(&mut self, value: Value, results: &[Word], state: &State) -> Word {
        let source = match value.source {
            Source::Constant(pattern) => return self.words.constant(pattern, value.bits),
            Source::Temporary(temporary) => results[usize::from(temporary.0)],
            Source::Register(register) => self.read(register, state),
        };
        self.words.field(source, 0, value.bits)
    }

    fn read(&mut self, register: Register, state: &State) -> Word {
        let effects = self.code.steps[self.site].effects.as_ref();
        // The base of a load may be in its list too, and stays the base.
        let is_stored = effects.is_some_and(|own| own.stores);
        let register = if is_stored { self.exchanged(register) } else { register };
        self.reads.push(register);
        let word = state.get(self.entry.real(register));
        if word == self.start.get(register)
            && self.words.undefined(word) != 0
            && (register >= self.code.first_unmodelled
                || self.words.width(word) <= calls::WIDEST_FLAG)
            && effects.is_none_or(|own| own.purpose != Some(Purpose::FlagsRead))
        {
            self.note(Note::UsesFlag(register));
        }
        self.predicate.map_or(word, |predicate| self.words.assuming(word, predicate))
    }

    fn exchanged(&self, register: Register) -> Register {
        let exchange = self.entry.exchange.as_ref().filter(|own| own.sites.contains(&self.site));
        match exchange.map(|own| own.registers) {
            Some([first, second]) if register == first => second,
            Some([first, second]) if register == second => first,
            _ => register,
        }
    }

    fn write(&mut self, named: Register, word: Word, state: &mut State) {
        let named = self.exchanged(named);
        let register = self.entry.real(named);
        let old = state.get(register);
        let word = self.predicate.map_or(word, |holds| self.words.select(holds, word, old));
        if register == self.code.description.convention.stack_pointer
            && !self.words.is_stack_address(word)
        {
            self.note(Note::SwitchesStack);
        }
        if self.observations.is_some() && !self.entry.allocated.contains(&named) {
            match word == self.start.get(register) {
                true => state.prepared.remove(&named),
                false => state.prepared.insert(named),
            };
        }
        state.set(register, word, self.site, &self.start);
    }

    fn clobber(&mut self, part: Part, inputs: &[Word], taint: Option<Word>, state: &mut State) {
        let (old, birth) = (state.get(self.entry.real(part.register)), self.next_birth());
        let new = self.words.opaque(birth, inputs, taint, self.words.width(old));
        let merged = self.words.merge(old, new, part.mask);
        self.write(part.register, merged, state);
    }

    fn next_birth(&mut self) -> Birth {
        self.birth.1 += 1;
        self.birth
    }

    fn junk(&mut self, origin: Origin, width: u8) -> Word {
        let birth = self.next_birth();
        self.words.junk(birth, origin, width)
    }

    fn fresh(&mut self, width: u8) -> Word {
        let birth = self.next_birth();
        self.words.opaque(birth, &[], None, width)
    }

    fn sink(&mut self, word: Word, sink: Sink) {
        if let Some(origin) = self.words.origin(word, u128::MAX) {
            self.note(Note::Undefined { origin, sink });
        }
        self.observe(&[word]);
    }

    fn observe(&mut self, words: &[Word]) {
        if let Some(observations) = &mut self.observations {
            observations.push(Observation { site: self.site, words: words.to_vec() });
        }
    }

    fn note(&mut self, note: Note) {
        self.notes.insert((self.site, note));
    }
}
