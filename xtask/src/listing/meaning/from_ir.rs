//! What a function's IR means: its flow, its `asm!` blocks and how it is called.

use super::flow::{Body, Effect, Flow, View};
use crate::listing::ir::{self, AsmCall, Atomic, AtomicKind, Call, Function, Signature};
use crate::model::atomic::{Ordering, Width};
use crate::model::event::{Event, Form, IrOrder, Kind, Order, Role};
use crate::model::meaning::Observation;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Up to this size a copy is as often written as loads and stores.
const LARGEST_MOVE: u64 = 32;

pub struct IrMeaning {
    pub flow: Flow,
    pub blocks: BTreeSet<Block>,
    /// Of the functions that other objects can call, by name.
    pub signatures: BTreeMap<String, Signature>,
    /// Whether every load and store is atomic, so that every one in the assembly matters.
    pub is_all_atomic: bool,
    /// For each function called, whether the IR says at every call of it that nothing runs afterwards.
    diverges: BTreeMap<String, bool>,
}

/// An `asm!` block as LLVM is told about it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub template: String,
    /// Keywords such as `sideeffect`, and the call's attributes.
    pub attributes: BTreeSet<String>,
    /// With the registers that outputs name, which is how `clobber_abi` is lowered.
    pub clobbers: BTreeSet<String>,
    /// The other constraints, in order.
    pub operands: Vec<String>,
}

impl IrMeaning {
    pub fn of(observation: &Observation, view: View) -> Self {
        let mut meaning = Self {
            flow: Flow::default(),
            blocks: BTreeSet::new(),
            signatures: BTreeMap::new(),
            is_all_atomic: true,
            diverges: BTreeMap::new(),
        };
        let module = ir::Module::parse(&observation.ir);
        let mut bodies: Vec<_> = module
            .functions()
            .map(|function| meaning.read(&function).simplified(view.ignored))
            .collect();
        let own = bodies.len();
        for callee in observation.callees.iter().filter(|callee| (view.follows)(&callee.name)) {
            let module = ir::Module::parse(&callee.ir);
            bodies.extend(
                module.functions().map(|function| meaning.read(&function).simplified(view.ignored)),
            );
        }
        let is_exported = |function: &Function| {
            !["define internal ", "define private "]
                .iter()
                .any(|start| function.header.starts_with(start))
        };
        let exported = module.functions().filter(is_exported);
        meaning.signatures = exported.map(|f| (f.name.to_owned(), f.signature())).collect();
        let called: BTreeSet<_> = bodies.iter().flat_map(Body::calls).collect();
        let is_root = |body: &&Body| {
            own == 1 || meaning.signatures.contains_key(&body.name) || !called.contains(&*body.name)
        };
        meaning.flow = Flow::new(
            &bodies[..own].iter().filter(is_root).collect_vec(),
            &bodies.iter().collect_vec(),
            view.ignored,
        );
        meaning.is_all_atomic &= meaning.flow.events().any(|event| event.role == Role::Atomic);
        meaning
    }

    /// The functions that never return.
    pub fn diverging(&self) -> BTreeSet<String> {
        self.diverges.iter().filter(|(_, always)| **always).map(|(name, _)| name.clone()).collect()
    }

    fn read(&mut self, function: &Function) -> Body {
        let mut effects = self.effects(function);
        let blocks = function.blocks();
        let mut body = Body { name: function.name.to_owned(), steps: Vec::new() };
        let starts: FxHashMap<_, _> = blocks
            .iter()
            .map(|block| (block.label, body.push(Effect::Nothing, Vec::new())))
            .collect();
        for (mut current, block) in blocks.iter().enumerate() {
            for (position, instruction) in block.instructions.iter().enumerate() {
                let Some(mut effect) = effects.remove(&instruction.line.as_ptr()) else { continue };
                let following = match instruction.opcode {
                    "invoke" => block
                        .successors
                        .first()
                        .and_then(|label| starts.get(label))
                        .and_then(|&normal| blocks[normal].instructions.first()),
                    _ => block.instructions.get(position + 1),
                };
                if let Effect::Call(name) = &effect {
                    let diverges = following.is_some_and(|next| next.opcode == "unreachable")
                        || instruction.operands.split_whitespace().any(|word| word == "noreturn");
                    *self.diverges.entry(name.to_string()).or_insert(true) &= diverges;
                    if diverges {
                        effect = Effect::diverging_call(name);
                    }
                }
                let step = body.push(effect, Vec::new());
                body.steps[current].next.push(step);
                current = step;
            }
            body.steps[current]
                .next
                .extend(block.successors.iter().filter_map(|label| starts.get(label)));
        }
        body
    }

    /// By the address of the instruction's text.
    fn effects(&mut self, function: &Function) -> FxHashMap<*const u8, Effect> {
        let mut effects = FxHashMap::default();
        for instruction in function.instructions() {
            let (opcode, operands) = (instruction.opcode, instruction.operands);
            let is_plain = matches!(opcode, "load" | "store") && !operands.starts_with("atomic ");
            self.is_all_atomic &= !is_plain;
            if opcode == "ret" {
                effects.insert(instruction.line.as_ptr(), Effect::Return);
            } else if is_plain && operands.starts_with("volatile ") {
                let kind = if opcode == "load" { Kind::VolatileLoad } else { Kind::VolatileStore };
                let event = Event::new(Role::Volatile, kind);
                effects.insert(instruction.line.as_ptr(), Effect::from(event));
            }
        }
        for atomic in function.atomics() {
            effects.insert(atomic.instruction.line.as_ptr(), Effect::from(atomic_event(&atomic)));
        }
        for call in function.calls() {
            self.is_all_atomic &= !call.callee.is_some_and(|name| name.starts_with("llvm.mem"));
            effects.insert(call.instruction.line.as_ptr(), call_effect(&call));
        }
        for call in function.asm_calls() {
            self.is_all_atomic = false;
            let block = Block::new(&call);
            let event = Event::new(Role::Opaque, Kind::AsmBlock);
            let event = event.with_form(Form::Template(block.template.clone()));
            effects.insert(call.instruction.line.as_ptr(), Effect::from(event));
            self.blocks.insert(block);
        }
        effects
    }
}

pub fn atomic_event(atomic: &Atomic) -> Event {
    let order = IrOrder {
        scope: atomic.sync_scope.map(str::to_owned),
        ordering: atomic.ordering,
        failure: atomic.failure,
    };
    let bits = |ordering: Option<Ordering>| {
        ordering.map_or(0, |o| {
            u8::from(o.acquires())
                | u8::from(o.releases()) << 1
                | u8::from(o == Ordering::SeqCst) << 2
        })
    };
    let promises = bits(atomic.ordering)
        | bits(atomic.failure) << 3
        | u8::from(atomic.sync_scope.is_none()) << 6;
    if atomic.kind == AtomicKind::Fence {
        return Event { promises, ..Event::new(Role::Barrier, Kind::Fence(order)) };
    }
    // The cleaned text has no data layout, but a pointer's alignment is its size.
    let bits = if atomic.is_of_pointer {
        atomic.align.map(|bytes| bytes.saturating_mul(8))
    } else {
        atomic.width.map(Width::bits)
    };
    let form = Form::Ir {
        is_weak: atomic.weak,
        is_volatile: atomic.volatile,
        operation: atomic.operation.to_owned(),
        bits,
    };
    Event {
        role: Role::Atomic,
        kind: Kind::Ir(atomic.kind),
        order: Some(Order::Ir(order)),
        form,
        promises,
    }
}

fn call_effect(call: &Call) -> Effect {
    let Some(name) = call.callee else {
        return Effect::from(Event::new(Role::Call, Kind::IndirectCall));
    };
    let Some(intrinsic) = name.strip_prefix("llvm.") else { return Effect::Call(name.into()) };
    match intrinsic.split('.').next().unwrap_or_default() {
        routine @ ("memcpy" | "memmove" | "memset") => {
            let length = call.arguments().nth(2).and_then(|length| length.rsplit(' ').next());
            match length.and_then(|length| length.parse().ok()) {
                Some(..=LARGEST_MOVE) => Effect::Nothing,
                _ => Effect::Call(routine.into()),
            }
        }
        "lifetime" | "assume" | "experimental" | "donothing" | "trap" => Effect::Nothing,
        // An intrinsic without a result is there for its effect; the others are arithmetic.
        _ if call.instruction.line.starts_with('%') => Effect::Nothing,
        _ => Effect::Call(name.into()),
    }
}

impl Block {
    pub fn new(call: &AsmCall) -> Self {
        let keywords = [
            (call.side_effect, "sideeffect"),
            (call.align_stack, "alignstack"),
            (call.intel_dialect, "inteldialect"),
            (call.unwind, "unwind"),
        ];
        let keywords =
            keywords.into_iter().filter(|(set, _)| *set).map(|(_, word)| word.to_owned());
        let late_outputs =
            call.constraints.iter().filter_map(|text| text.strip_prefix("={")?.strip_suffix('}'));
        let is_operand = |text: &&String| !text.starts_with("~{") && !text.starts_with("={");
        Self {
            template: call.template.clone(),
            attributes: keywords.chain(call.attributes.iter().cloned()).collect(),
            clobbers: call.clobbers().chain(late_outputs).map(str::to_owned).collect(),
            operands: call.constraints.iter().filter(is_operand).cloned().collect(),
        }
    }
}
