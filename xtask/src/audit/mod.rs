//! Holds an `asm!` block to its own operands and options.
//!
//! Each operand gets a register, and the compiler under test assembles the template. The machine model
//! then follows the instructions, and each rule is a query on what it finds.

mod allocation;
mod code;
pub mod constants;
mod demands;
mod directives;
mod floats;
mod interface;
mod options;
mod order;
mod registers;
mod sharing;
mod stack;
mod subject;
mod undefined;

pub use allocation::Instance;
pub use code::Assembled;

use crate::arch::audit::{Decoder, Extended, Facts, InstructionSet};
use crate::arch::inline_asm::InlineAsm;
use crate::listing::asm::Symbols;
use crate::listing::marked;
use crate::machine::follow::{Note, Words};
use crate::machine::{Image, MemoryMap, Processor, Register};
use crate::model::Target;
use crate::model::audit::{Block, Breach, Coverage, Finding, Gap, Input, Unreadable, Verdict};
use crate::model::inline_asm::Options;
use code::Listing;
use interface::Interface;
use itertools::Itertools;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;
use subject::Subject;

pub struct Auditor {
    set: Rc<dyn InstructionSet>,
    model: Rc<dyn Processor>,
    symbols: Symbols,
    callee_save_area: Range<i64>,
    llvm_major: Option<u64>,
}

pub enum Judged {
    Done(Verdict),
    /// An instruction uses these without naming them, and an operand was given one of them.
    Collides(Vec<Register>),
}

impl Auditor {
    /// `None` for an architecture whose instruction set is not known.
    pub fn new(target: &Target) -> Option<Self> {
        Some(Self {
            set: crate::arch::audit::of(target)?.into(),
            model: crate::arch::processor(target)?.into(),
            symbols: Symbols::of(target),
            callee_save_area: InlineAsm::of(target)?.in_model?.callee_save_area,
            llvm_major: target.llvm_major,
        })
    }

    pub fn facts(&self) -> &Facts {
        self.set.facts()
    }

    /// Whether `judge` takes machine code, and not the text of instructions.
    pub fn reads_bytes(&self) -> bool {
        matches!(self.set.decoder(), Decoder::Bytes(_))
    }

    /// `constants` has the value for each use of a `const` operand.
    pub fn instantiate(
        &self,
        block: &Block,
        constants: &[String],
        avoided: &[Register],
    ) -> Result<Instance, Unreadable> {
        Instance::new(&*self.set, block, constants, avoided)
    }

    /// One piece of assembly with all of `instances`, numbered from 0, and the line on which each starts.
    pub fn join<'i>(
        &self,
        instances: impl Iterator<Item = &'i Instance>,
        prologue: &str,
    ) -> (String, Vec<usize>) {
        let (mut source, mut starts, mut line) = (String::new(), Vec::new(), 1);
        for (number, instance) in instances.enumerate() {
            let (before, (start, end), text) =
                (source.len(), (marked::START, marked::END), &instance.text);
            let _ =
                writeln!(source, ".text\n{prologue}\n{start}{number}:\n{text}\n{end}{number}:\n");
            starts.push(line);
            line += source[before..].matches('\n').count();
        }
        (source, starts)
    }

    pub fn judge(&self, block: &Block, instance: &Instance, assembled: &Assembled) -> Judged {
        let mut judged = self.judge_as_given(block, instance, assembled);
        // A constant that was saved cannot be told from one that a callee may replace. But a register
        // that comes back for every value of the inputs does so for these.
        let is_change = |own: &Finding| matches!(own.breach, Breach::Changed { .. });
        if let Judged::Done(verdict) = &mut judged
            && verdict.findings.iter().any(is_change)
            && block.inputs().any(|own| matches!(own, Input::Constant(_)))
            && let Judged::Done(general) =
                self.judge_as_given(&block.with_variable_inputs(), instance, assembled)
            && !general.findings.iter().any(is_change)
        {
            verdict.findings.retain(|own| !is_change(own));
        }
        if let Judged::Done(verdict) = &mut judged {
            verdict.findings.extend(instance.unrestored_directive.clone());
        }
        judged
    }

    /// Also gives the first register that exact semantics do not know of.
    fn image<'a>(&self, map: MemoryMap) -> (Image<'a>, Register) {
        let processor = Extended::new(self.model.clone(), self.set.clone());
        let first_unmodelled = processor.first_unmodelled();
        (Image::with_map(self.symbols, Box::new(processor), map), first_unmodelled)
    }

    fn judge_as_given(&self, block: &Block, instance: &Instance, assembled: &Assembled) -> Judged {
        let Some(listing) = Listing::new(&*self.set, assembled, block, instance) else {
            return Judged::Done(Verdict::unreadable(Unreadable::Layout));
        };
        let map = MemoryMap::with_room_for_statics(self.model.description().pointer_bits);
        let (image, first_unmodelled) = self.image(map);
        let interface =
            Interface::new(self.facts(), &image, self.callee_save_area.clone(), block, instance);
        let implicit = listing.implicit_registers();
        if !instance.is_reallocated
            && implicit.iter().any(|&register| interface.is_allocated(register))
        {
            return Judged::Collides(implicit);
        }
        let code = listing.lift(&image, first_unmodelled, &*self.set, &interface);
        let mut words = Words::default();
        let record = code.follow(&interface.entry(first_unmodelled), &mut words);
        let mut subject = Subject {
            block,
            facts: self.facts(),
            interface,
            listing: &listing,
            code,
            record,
            words,
        };
        stack::let_callee_pop(&mut subject);
        undefined::trust_inputs(&mut subject);
        // A number may happen to be an address that the model has given to the block's own data.
        if subject.has(Options::NOMEM) && subject.notes(Note::LoadsOwnData) {
            let (moved, _) = self.image(map.moved());
            let code = listing.lift(&moved, first_unmodelled, &*self.set, &subject.interface);
            let notes = code
                .follow(&subject.interface.entry(first_unmodelled), &mut Words::default())
                .notes;
            subject
                .record
                .notes
                .extend(notes.into_iter().filter(|own| matches!(own.1, Note::Load(_))));
        }
        let rules = [
            registers::findings,
            floats::findings,
            undefined::findings,
            options::findings,
            stack::findings,
        ];
        let mut findings = rules.iter().flat_map(|rule| rule(&subject)).collect_vec();
        let (mut gaps, coverage) = (subject.gaps(), subject.coverage());
        gaps.extend(undefined::gap(&subject));
        findings.extend(demands::findings(&subject, &*self.set));
        findings.extend(order::findings(&subject, &*self.set));
        findings.extend(sharing::findings(subject, self.llvm_major));
        if !instance.has_true_constants {
            // These follow from the values, where the others follow from the instructions.
            findings.retain(|own| {
                !matches!(
                    own.breach,
                    Breach::StackPointer
                        | Breach::Stack(_)
                        | Breach::UpperBits { .. }
                        | Breach::Unset { .. }
                )
            });
            gaps.push(Gap::GuessedConstants);
        }
        if block.inputs().any(|own| own == Input::Unevaluated { has_known_type: false }) {
            gaps.push(Gap::UntypedConstant);
        }
        let is_partial = coverage == Coverage::Checked && !gaps.is_empty();
        Judged::Done(Verdict {
            findings: findings
                .into_iter()
                .sorted_by(|a, b| a.breach.cmp(&b.breach))
                .dedup_by(|a, b| a.breach == b.breach)
                .collect(),
            gaps,
            coverage: if is_partial { Coverage::PartlyChecked } else { coverage },
        })
    }
}
