//! One block with all that the machine model found of it, and how much that covers.

use super::code::Listing;
use super::interface::Interface;
use crate::arch::audit::Facts;
use crate::machine::follow::{Code, Exit, Note, Place, Record, Words};
use crate::machine::{Purpose, Register};
use crate::model::audit::{Block, Breach, Coverage, Finding, Gap};
use crate::model::inline_asm::Options;
use itertools::Itertools;

pub struct Subject<'a> {
    pub block: &'a Block,
    pub facts: &'a Facts,
    pub interface: Interface<'a>,
    pub listing: &'a Listing<'a>,
    pub code: Code<'a>,
    pub record: Record,
    pub words: Words,
}

impl Subject<'_> {
    pub fn has(&self, option: Options) -> bool {
        self.block.options.intersects(option)
    }

    /// `asm.rules.only-on-exit`: registers need to be right only where Rust code goes on.
    pub fn exits(&self) -> impl Iterator<Item = &Exit> {
        self.record.exits.iter().filter(|exit| !(exit.falls_through && self.has(Options::NORETURN)))
    }

    /// After its steps have been given further assumptions.
    pub fn follow_again(&mut self) {
        let entry = self.interface.entry(self.code.first_unmodelled);
        self.record = self.code.follow(&entry, &mut self.words);
    }

    pub fn notes(&self, wanted: Note) -> bool {
        self.record.notes.iter().any(|&(_, note)| note == wanted)
    }

    pub fn notes_at(&self, site: usize, wanted: Note) -> bool {
        self.record.notes.contains(&(site, wanted))
    }

    /// After that, the stack pointer and the link register may be those of another mode.
    pub fn switches_mode_before(&self, site: usize) -> bool {
        (0..=site).any(|own| self.notes_at(own, Note::Purpose(Purpose::ModeSwitch)))
    }

    /// Whether `place` is a part of the stack that is the block's to use.
    pub fn owns(&self, place: Place) -> bool {
        match place {
            Place::OwnStack => true,
            Place::CallersFrame(offset) => {
                self.interface.callee_save_area.contains(&offset)
                    || (self.facts.caller_save_area.contains(&offset) && self.notes(Note::Call))
                    || self.notes(Note::LosesStack)
            }
            Place::Elsewhere => false,
        }
    }

    /// Whether every way out leaves `register` as it was.
    pub fn keeps(&self, register: Register) -> bool {
        self.exits().all(|exit| exit.state.get(register) == self.record.start.get(register))
    }

    pub fn name(&self, register: Register) -> String {
        self.facts
            .names
            .of(register)
            .map_or_else(|| self.code.description.name(register), str::to_owned)
    }

    pub fn finding(&self, breach: Breach, site: impl Into<Option<usize>>) -> Finding {
        Finding { breach, instruction: site.into().and_then(|site| self.instruction(site)) }
    }

    /// With the number of each operand in place of the register that it was given.
    pub fn instruction(&self, site: usize) -> Option<String> {
        let is_of_word = |letter: &char| letter.is_ascii_alphanumeric() || "_$%".contains(*letter);
        let runs = self.listing.lines.get(site)?.shown.replace('\t', " ");
        let runs = runs.chars().chunk_by(is_of_word);
        let restore = |word: String| {
            let named = self.facts.names.get(word.trim_start_matches('%'));
            let part = named.and_then(|named| named.whole.first());
            let mut operands = self.interface.operands.iter().filter(|own| own.class.is_some());
            let operand = operands.find(|own| {
                part.is_some_and(|part| own.whole.iter().any(|other| other.overlaps(*part)))
            });
            let number = word.strip_prefix("asmgate_symbol_").map(str::to_owned);
            operand
                .map(|own| own.index.to_string())
                .or(number)
                .map_or(word, |number| format!("{{{number}}}"))
        };
        Some(runs.into_iter().map(|(_, letters)| restore(letters.collect())).collect())
    }

    /// One of each kind.
    pub fn gaps(&self) -> Vec<Gap> {
        let gap = |&(site, note): &(usize, Note)| {
            let kind: fn(String) -> Gap = match note {
                Note::Call => Gap::Call,
                Note::Purpose(Purpose::Trap | Purpose::SystemCall) if self.goes_on_after(site) => {
                    Gap::Handler
                }
                Note::Unknown => Gap::Unknown,
                Note::SwitchesStack => Gap::SwitchesStack,
                Note::LosesStack | Note::PushesInLoop => Gap::LosesStack,
                Note::Leaves if !self.has(Options::NORETURN) => Gap::Leaves,
                Note::PartlyDefined => Gap::PartlyDefined,
                Note::MayRestore => Gap::MayRestore,
                Note::MayOverwrite => Gap::MayOverwrite,
                Note::Purpose(Purpose::ModeSwitch) => Gap::SwitchesMode,
                Note::UnplacedStackAccess => Gap::UnplacedStackAccess,
                Note::LoadsThroughFramePointer => Gap::ReadsFrameRecord,
                Note::MayNeedArgument => Gap::UnknownService,
                Note::IndexesOwnData if self.has(Options::NOMEM) => Gap::IndexesOwnData,
                Note::Presumes => Gap::GuessedState,
                _ => return None,
            };
            Some((kind(String::new()), kind, site))
        };
        let mut firsts = self.record.notes.iter().filter_map(gap).collect_vec();
        firsts.sort_by(|a, b| a.0.cmp(&b.0));
        firsts.dedup_by(|a, b| a.0 == b.0);
        let gaps = firsts
            .into_iter()
            .map(|(_, kind, site)| kind(self.instruction(site).unwrap_or_default()));
        let unfollowed = match self.record.is_complete {
            true => {
                self.first_unreached().and_then(|site| self.instruction(site)).map(Gap::Unreached)
            }
            false => Some(Gap::TooLarge),
        };
        gaps.chain(unfollowed).chain(self.listing.hides_code.then_some(Gap::OtherSection)).collect()
    }

    /// Data, padding and jumps do not count.
    fn first_unreached(&self) -> Option<usize> {
        self.record.reached.zeroes().find(|&site| {
            let step = &self.code.steps[site];
            let acts =
                step.effects.as_ref().is_some_and(|own| own.stores || !own.writes.is_empty());
            acts || !step.instruction.writes.is_empty()
        })
    }

    fn goes_on_after(&self, site: usize) -> bool {
        let effects = self.code.steps[site].effects.as_ref();
        effects.is_some_and(|own| own.control != crate::machine::Control::Stop)
    }

    /// As far as the instructions alone decide it.
    pub fn coverage(&self) -> Coverage {
        let is_blind = self.notes(Note::Unknown)
            && self.record.reached.ones().all(|site| self.notes_at(site, Note::Unknown));
        if is_blind { Coverage::Unchecked } else { Coverage::Checked }
    }
}
