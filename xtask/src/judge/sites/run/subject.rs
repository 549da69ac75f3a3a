//! One function, ready to be run in both its forms.

use super::blocks::{Blocks, Copy, Plan};
use crate::judge::sites::library::{MemoryRoutine, is_library_function};
use crate::judge::sites::roles::{Duty, is_idempotent};
use crate::judge::sites::{Tied, Translation};
use crate::listing::ir::evaluate::Routine;
use crate::listing::ir::{Action, AtomicKind, Call, Promised, Step};
use crate::machine::run::Prototype;
use crate::machine::{self, Argument, ChunkId, Function, Image, Register, Scalar, Signature, Slot};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::rc::Rc;

/// The room that the model's caller has for a result in memory.
const RESULT_BYTES: u64 = 0x80;

pub struct Subject<'s, 't, 'a> {
    pub translation: &'s Translation<'t, 'a>,
    pub routine: Routine<'a>,
    pub image: &'s Image<'a>,
    pub code: Rc<Function<'a>>,
    pub prototype: Prototype,
    /// `None` for one whose place the model does not know.
    pub parameters: Vec<Option<Promised>>,
    /// By the address of its line. That of a copy is the load, which the store follows.
    step_of_line: FxHashMap<usize, usize>,
    roles: Vec<OnceCell<Role>>,
    broken: &'s FxHashSet<usize>,
    pub constant_globals: FxHashSet<&'a str>,
    /// The addresses of the functions that the assembly calls just where the IR does.
    pub callees: FxHashSet<u64>,
    /// Those of `memset` and its like, which all take their destination in `first_argument`.
    pub fillers: FxHashSet<u64>,
    pub first_argument: Option<Register>,
    pub lost_in_calls: Vec<Register>,
    pub blocks: Blocks,
}

/// What a run does with a step.
pub enum Role {
    /// With what is promised of the value that it reads.
    Access(Option<Promised>),
    Call(Places),
    Block(Rc<Plan>),
    /// The back end has more than one way with it, so the path ends here.
    EndsPath,
}

/// Where a callee takes its arguments and leaves its result, as far as that is known.
#[derive(Default)]
pub struct Places {
    /// The first arguments, with their widths.
    pub arguments: Vec<(Register, u8)>,
    pub fields: Vec<(Promised, Register)>,
    /// The register with the address of a result in memory, and its size.
    pub in_memory: Option<(Register, u64)>,
}

impl<'s, 't, 'a> Subject<'s, 't, 'a> {
    /// `None` unless the model can call the function, and its sites are instructions of their own.
    pub fn new(
        tied: &Tied<'s, 't, 'a>,
        image: &'s Image<'a>,
        chunk: ChunkId,
        broken: &'s FxHashSet<usize>,
    ) -> Option<Self> {
        let translation = tied.translation;
        let Translation { function, description, graph, .. } = translation;
        let steps = &translation.steps.steps;
        (translation.has_threads() && description.pointer_bits >= 32).then_some(())?;
        (!translation.sites.is_empty() && !translation.calls_exclusives).then_some(())?;
        let call_type = function.call_type(description.pointer_bits);
        let mut signature = match &call_type {
            Some(own) => own.signature.clone(),
            None => function.leading_signature(description.pointer_bits, description.word_bits)?,
        };
        let mut parameters = Vec::from_iter(function.promised_parameters());
        for (scalar, promised) in signature.parameters.iter_mut().zip(&parameters) {
            *scalar = promised.as_ref()?.scalar;
        }
        let passing = image.processor().pass(&signature).filter(|own| !own.pushes_arguments)?;
        for (index, parameter) in parameters.iter_mut().enumerate() {
            // `fastcc` has more registers than C, so only C's own places on the stack are known.
            let is_placed = |own| register(own).is_some() || call_type.is_some();
            parameter.take_if(|_| !passing.arguments.get(index).is_some_and(is_placed));
        }
        let mut prototype = Prototype::new(image, signature, RESULT_BYTES)?;
        prototype.frame_chain = None;
        image.start_afresh(graph.flow.symbols.iter().map(|(_, name)| &**name));
        let callee = |step: &Step| match &step.action {
            Action::Call(call) if is_opaque(call) => translation.shapes.address_of(call.callee?),
            _ => None,
        };
        let fills =
            |(_, name): &&(u64, Rc<str>)| MemoryRoutine::of(name) == Some(MemoryRoutine::Fill);
        let code = image.function(chunk);
        let lines =
            steps.iter().enumerate().filter(|(_, own)| !matches!(own.action, Action::Start));
        Some(Self {
            translation,
            routine: Routine::new(**function),
            image,
            blocks: Blocks::new(translation, &code, Copy::all(tied)),
            code,
            prototype,
            parameters,
            step_of_line: lines
                .rev()
                .map(|(at, own)| (own.instruction.line.as_ptr().addr(), at))
                .collect(),
            roles: steps.iter().map(|_| OnceCell::new()).collect(),
            broken,
            constant_globals: function.constants().collect(),
            callees: steps.iter().filter_map(callee).collect(),
            fillers: graph.flow.symbols.iter().filter(fills).map(|(address, _)| *address).collect(),
            first_argument: pointer_register(image, false),
            lost_in_calls: lost_in_calls(image),
        })
    }

    pub fn step(&self, index: usize) -> &'t Step<'a> {
        &self.translation.steps.steps[index]
    }

    /// Whether the IR calls a function that the assembly does not name. A path ends there.
    pub fn lacks_a_callee(&self) -> bool {
        let Translation { steps, is_reached, shapes, .. } = self.translation;
        steps.steps.iter().zip(is_reached).any(|(step, &is_reached)| {
            matches!(&step.action, Action::Call(call) if is_reached && is_opaque(call)
                && call.callee.is_some_and(|name| shapes.address_of(name).is_none()))
        })
    }

    pub fn step_of(&self, line: &str) -> Option<usize> {
        self.step_of_line.get(&line.as_ptr().addr()).copied()
    }

    pub fn role(&self, index: usize) -> &Role {
        let step = self.step(index);
        self.roles[index].get_or_init(|| match &step.action {
            _ if self.broken.contains(&index) => Role::EndsPath,
            Action::Call(call) => self.places(call).map_or(Role::EndsPath, Role::Call),
            Action::Block(_) => {
                self.blocks.plan(index).cloned().map_or(Role::EndsPath, Role::Block)
            }
            _ if step.is_site() && step.memory.is_some() && !self.can_follow(step) => {
                Role::EndsPath
            }
            _ => {
                let reads = step.reads() && step.instruction.opcode != "call";
                let function = self.translation.function;
                Role::Access(reads.then(|| function.promised_read(step.instruction)).flatten())
            }
        })
    }

    /// Whether a replay can tell when the site ends: with one instruction, with one attempt of a loop,
    /// or with the last word of a volatile access.
    fn can_follow(&self, site: &Step) -> bool {
        let Translation { rules, description, .. } = self.translation;
        let word_bits = u32::from(description.word_bits);
        let bits = site.memory.as_ref().and_then(|own| own.bits).unwrap_or(u32::MAX);
        let Some(atomic) = site.atomic() else {
            let is_two_words = site.instruction.opcode != "call"
                && bits == 2 * word_bits
                && site.alignment().is_some_and(|bytes| bytes * 8 >= word_bits.into());
            return !self.translation.is_divisible(site)
                || is_two_words
                || self.translation.duty(site) == Duty::Floating;
        };
        // A loop of compare-and-swap on the word around it may give up after a plain load.
        let may_only_load = atomic.kind == AtomicKind::CompareExchange
            && bits < 32
            && rules.masks_words
            && rules.reservations.is_none();
        // A wide load may store, and a wide store may load.
        let updates = site.reads() && site.writes();
        (bits <= word_bits || (bits == 64 && updates)) && !may_only_load && !is_idempotent(atomic)
    }

    /// `None` unless the model can play the callee.
    fn places(&self, call: &Call<'a>) -> Option<Places> {
        let Translation { function, description, .. } = self.translation;
        let pass = |signature| self.image.processor().pass(&signature);
        (is_opaque(call) && call.has_usual_convention()).then_some(())?;
        let arguments = |has_result_address| {
            let parameters = call.leading_words(description.pointer_bits, description.word_bits);
            let widths = Vec::from_iter(parameters.iter().map(|own| own.bits));
            let passing = pass(Signature { parameters, results: Vec::new(), has_result_address });
            let registers = passing.into_iter().flat_map(|own| own.arguments);
            registers.map_while(|own| register(&own)).zip(widths).collect()
        };
        if let Some(bytes) = call.result_bytes(function) {
            let in_memory = Some((pointer_register(self.image, true)?, bytes));
            return Some(Places { arguments: arguments(true), fields: Vec::new(), in_memory });
        }
        let fields = || {
            let fields = function.promised_results(call.instruction)?;
            let results = Vec::from_iter(fields.iter().map(|own| own.scalar));
            (results.len() <= 2 && results.iter().all(|own| own.bits <= description.word_bits))
                .then_some(())?;
            let passing = pass(Signature { results, ..Signature::default() })?;
            let machine::Results::Registers(registers) = passing.results else { return None };
            fields
                .into_iter()
                .zip(registers)
                .map(|(own, registers)| Some((own, *registers.first()?)))
                .collect()
        };
        // A larger result may go to memory, through an address that takes the first register.
        let fields: Option<Vec<_>> = fields();
        let is_placed = fields.is_some() || call.gives_nothing();
        let arguments = if is_placed { arguments(false) } else { Vec::new() };
        Some(Places { arguments, fields: fields.unwrap_or_default(), in_memory: None })
    }
}

/// The general registers that a callee may overwrite, but for the one that leads back. A callee may
/// be known to return its first argument, which is then still in its register if the two share one.
fn lost_in_calls(image: &Image) -> Vec<Register> {
    let description = image.description();
    let pointer = vec![Scalar::pointer(description.pointer_bits)];
    let passing = image.processor().pass(&Signature { results: pointer, ..Signature::default() });
    let is_result = |own: &Register| matches!(passing.as_ref().map(|own| &own.results), Some(machine::Results::Registers(all)) if all.concat().contains(own));
    let returned = pointer_register(image, false).filter(is_result);
    let kept = Vec::from_iter(image.bare_return().reads().chain(returned));
    let written = image.opaque_function().writes.into_iter().map(|(register, _)| register);
    written
        .filter(|own| description.bits(*own) == description.word_bits && !kept.contains(own))
        .filter(|&own| own != description.convention.stack_pointer)
        .collect()
}

/// Where a callee with one pointer takes that, unless it is on the stack.
fn pointer_register(image: &Image, has_result_address: bool) -> Option<Register> {
    let parameters = vec![Scalar::pointer(image.description().pointer_bits)];
    let signature = Signature { parameters, results: Vec::new(), has_result_address };
    register(image.processor().pass(&signature)?.arguments.first()?)
}

fn register(argument: &Argument) -> Option<Register> {
    let Argument::Direct(slots) = argument else { return None };
    if let [Slot::Register(register)] = slots[..] { Some(register) } else { None }
}

/// Whether the back end knows nothing of the callee, and so makes this very call.
fn is_opaque(call: &Call) -> bool {
    call.callee.is_none_or(|name| !is_library_function(name) || name.starts_with("__rust"))
}
