//! From what the assembler made of a block to steps that the machine model can follow.

use super::Instance;
use super::allocation::LABEL;
use super::interface::Interface;
use crate::arch::audit::{Decoder, InstructionSet, MachineCode};
use crate::listing::marked::Sections;
use crate::machine::follow::{Code, Step};
use crate::machine::{
    Address, Branch, Control, Delay, Destination, Effects, Image, Instruction, MicroOp, Part,
    Purpose, Register, Site, Source, Statement, Text, Transfer,
};
use crate::model::audit::Block;
use crate::model::execution::{Constraint, Flaw};
use crate::model::inline_asm::Options;
use itertools::Itertools;
use std::borrow::Cow;
use std::rc::Rc;

pub enum Assembled<'a> {
    Text(Sections<'a>),
    Bytes(MachineCode),
}

pub struct Listing<'a> {
    pub lines: Vec<Line<'a>>,
    /// Where the lines of its own section end. Any others follow a line that stands for the way out.
    pub own_end: usize,
    /// Whether it may have code in another section that is not among the lines.
    pub hides_code: bool,
    /// Each with the index of the instruction after it.
    labels: Vec<(Cow<'a, str>, usize)>,
    /// Whether it has a TLS descriptor, whose resolver preserves every register.
    resolves_thread_locals: bool,
    /// The address of the only routine that the template names. A load of it from a pool is not followed.
    named_routine: Option<u64>,
}

pub struct Line<'a> {
    text: Cow<'a, str>,
    pub shown: Cow<'a, str>,
    effects: Option<Effects>,
}

impl<'a> Listing<'a> {
    pub fn new(
        set: &dyn InstructionSet,
        assembled: &Assembled<'a>,
        block: &Block,
        instance: &Instance,
    ) -> Option<Self> {
        let (mut lines, mut labels, mut earlier) = (Vec::new(), Vec::new(), Vec::new());
        let (mut own_end, mut hides_code) = (None, false);
        match (assembled, set.decoder()) {
            (Assembled::Text(Sections { own, others }), Decoder::Text(decoder)) => {
                for (position, statement) in own.iter().chain(others).enumerate() {
                    if position == own.len() {
                        own_end = Some(lines.len());
                        lines.push(Line {
                            text: "the end".into(),
                            shown: "".into(),
                            effects: None,
                        });
                    }
                    match *statement {
                        Statement::Label(label) => labels.push((label.into(), lines.len())),
                        Statement::Instruction(line) => {
                            let text = Text::parse(line);
                            let effects = decoder
                                .effects(&text, &earlier)
                                .map(|own| with_literal(own, &text));
                            lines.push(Line { text: line.into(), shown: line.into(), effects });
                            earlier.push(line);
                        }
                        _ => {}
                    }
                }
            }
            (Assembled::Bytes(code), Decoder::Bytes(decoder)) => {
                for own in decoder.decode(
                    code,
                    &instance.text,
                    block.options.contains(Options::ATT_SYNTAX),
                )? {
                    labels.push((own.label.into(), lines.len()));
                    lines.push(Line {
                        text: own.text.into(),
                        shown: own.shown.into(),
                        effects: own.effects,
                    });
                }
                lines.pop();
                hides_code = instance.text.split(['\n', ';']).any(enters_other_code);
            }
            _ => return None,
        }
        let template = instance.text.to_ascii_lowercase();
        let resolves_thread_locals = template.contains("tlsdesc") || template.contains("@tlvp");
        let addresses = set.facts().routines.iter().map(|own| own.address);
        let named = addresses.filter(|own| {
            template.contains(&format!("={own:#x}")) || template.contains(&format!("={own}"))
        });
        Some(Self {
            named_routine: named.exactly_one().ok(),
            own_end: own_end.unwrap_or(lines.len()),
            hides_code,
            lines,
            labels,
            resolves_thread_locals,
        })
    }

    pub fn implicit_registers(&self) -> Vec<Register> {
        let effects = self.lines.iter().filter_map(|line| line.effects.as_ref());
        effects.flat_map(|own| own.implicit.iter().copied()).unique().collect()
    }

    pub fn lift<'i, 'm>(
        &'i self,
        image: &'m Image<'i>,
        first_unmodelled: Register,
        set: &'m dyn InstructionSet,
        interface: &Interface,
    ) -> Code<'m> {
        let (mut statements, mut labels) = (Vec::new(), self.labels.iter().peekable());
        for (index, text) in
            self.lines.iter().map(|line| &*line.text).chain(["the end"]).enumerate()
        {
            statements.extend(
                labels
                    .peeking_take_while(|(_, at)| *at == index)
                    .map(|(name, _)| Statement::Label(name)),
            );
            statements.push(Statement::Instruction(text));
        }
        statements.extend([Statement::Label(LABEL), Statement::Instruction("the label")]);
        let sites = image.lone_function(statements, &[]).0.sites;
        let effects = self.lines.iter().map(|line| line.effects.clone()).chain([None, None]);
        let mut steps =
            sites.iter().zip(effects).map(|(site, effects)| step(site, effects)).collect_vec();
        if self.own_end < self.lines.len() {
            let destination = Destination::Local(self.lines.len());
            let branch = Branch {
                transfer: Transfer::Jump,
                destination,
                condition: None,
                delay: Delay::None,
            };
            let way_out = &mut steps[self.own_end];
            (way_out.instruction, way_out.is_exact) =
                (Rc::new(Instruction { branch: Some(branch), ..Instruction::default() }), true);
        }
        for (step, line) in steps.iter_mut().zip(&self.lines).filter(|(step, _)| is_call(step)) {
            let special = set.special_callee(&Text::parse(&line.text), &interface.named_inputs());
            let special =
                special
                    .or((self.resolves_thread_locals && !names_callee(step, &line.text))
                        .then(Vec::new));
            step.is_ordinary_call = special.is_none();
            let registers: Vec<Part> =
                special.unwrap_or_else(|| interface.callee_writes().to_vec());
            step.callee_writes = [registers, set.facts().flags.clone()].concat();
        }
        let routines = &set.facts().routines;
        Code {
            routines,
            named_routine: routines.iter().find(|own| Some(own.address) == self.named_routine),
            steps,
            description: image.description(),
            bare_return: image.bare_return(),
            first_unmodelled,
        }
    }
}

/// Whether a line of a template switches to a section that is for code.
fn enters_other_code(line: &str) -> bool {
    let Text { mnemonic, operands, .. } = Text::parse(line.trim());
    let is_code = |own: &&str| {
        own.starts_with(".text") || (own.starts_with('"') && own.len() < 8 && own.contains('x'))
    };
    match mnemonic {
        ".subsection" | ".text" => operands.first().is_some_and(|number| *number != "0"),
        ".section" | ".pushsection" => operands.iter().any(is_code),
        _ => false,
    }
}

fn names_callee(step: &Step, text: &str) -> bool {
    let destination = step.instruction.branch.map(|branch| branch.destination);
    !text.contains("tls")
        && matches!(destination, Some(Destination::Address(own)) if matches!(own.source, Source::Constant(_)))
}

fn is_call(step: &Step) -> bool {
    step.instruction.branch.is_some_and(|branch| branch.transfer == Transfer::Call)
        || step.effects.as_ref().is_some_and(|own| own.control == Control::Call)
}

/// Takes the lifter's exact semantics where they say all that counts here, and else the effects.
fn step(site: &Site, mut effects: Option<Effects>) -> Step {
    let has = |test: fn(&MicroOp) -> bool| site.instruction.operations.iter().any(test);
    let is_lifted = !matches!(
        site.instruction.flaw,
        Some(Flaw::Unknown | Flaw::Inexact | Flaw::Breaks(Constraint::OperandWidth))
    );
    let always_traps =
        has(|own| matches!(own, MicroOp::TrapUnless(holds) if holds.source == Source::Constant(0)));
    // The model does not place labels as the assembler does, so an access may only seem misaligned.
    let is_known =
        |own: &Effects| own.enters_handler() || own.overrides_lifter || own.loads || own.stores;
    if is_lifted && always_traps && !effects.as_ref().is_some_and(is_known) {
        effects = Some(Effects::of(Purpose::Trap).with_control(Control::Stop));
    }
    let overrides = effects.as_ref().is_some_and(|own| {
        own.overrides_lifter || own.enters_handler() || has(|own| *own == MicroOp::System)
    });
    let is_exact = is_lifted && !overrides;
    let instruction = if is_exact {
        site.instruction.clone()
    } else {
        Rc::new(Instruction::predicate(&site.instruction))
    };
    Step {
        address: site.address,
        instruction,
        is_exact,
        effects,
        callee_writes: Vec::new(),
        is_ordinary_call: false,
        callee_pops: 0,
        never_skips: false,
    }
}

/// A local label or an entry of the global offset table holds nothing that Rust code can write.
fn with_literal(effects: Effects, text: &Text) -> Effects {
    let last = text.operands.last().copied().unwrap_or_default().to_ascii_lowercase();
    // The label of `%pcrel_lo` is that of an instruction, and a difference leads to another symbol.
    let relocated =
        last.rsplit_once(['(', ':']).filter(|_| !last.contains("_lo(") && !last.contains('-'));
    let names_label =
        |text: &str| [".l", "ltmp", "$tmp"].iter().any(|start| text.starts_with(start));
    let is_literal = names_label(&last)
        || relocated.is_some_and(|(_, name)| names_label(name))
        || last.starts_with("[pc")
        || [":got", "@got", "%got", "%call16", ":tlsdesc", "@tlvp"]
            .iter()
            .any(|mark| last.contains(mark));
    if is_literal && !effects.stores {
        Effects { address: Address::Literal, ..effects }
    } else {
        effects
    }
}
