//! What a function's assembly means: its barriers, atomics and calls, without registers, labels or frame.

use super::flow::{Body, Effect, Flow, Step, View};
use crate::arch;
use crate::listing::asm::{Function, Graph, Line, Symbols};
use crate::listing::ir::readable_name;
use crate::machine::analyse::{self, Access, AccessKind, Analyser, Direction, Node, Place};
use crate::machine::{Site, Transfer};
use crate::model::Target;
use crate::model::event::{Event, Form, Kind, Order, Role};
use crate::model::meaning::Observation;
use crate::model::ordering::Strength;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Reads the assembly of one target.
pub struct AsmReader<'a> {
    target: &'a Target,
    analyser: Analyser<'a>,
    /// By name, address of the text and ignored roles. Unoptimised code calls the same few helpers.
    bodies: FxHashMap<(&'a str, *const u8, &'static [Role]), Rc<Body>>,
}

impl<'a> AsmReader<'a> {
    /// `None` if asmgate has no lifter for the target.
    pub fn new(target: &'a Target) -> Option<Self> {
        let analyser = Analyser::new(Symbols::of(target), arch::processor(target)?);
        Some(Self { target, analyser, bodies: FxHashMap::default() })
    }

    /// Assembly does not say that a call never returns, so `diverging` names the functions that do not.
    pub fn flow(
        &mut self,
        observation: &'a Observation,
        diverging: Option<&BTreeSet<String>>,
        view: View,
    ) -> Flow {
        // Without IR, only the functions of `core::panicking` are known not to: each returns `!`.
        let diverges = |name: &str| match diverging {
            None => name.starts_with("core::panicking::"),
            Some(diverging) => diverging.contains(name),
        };
        let mut body = |name: &'a str, text: &'a str| {
            let read = || {
                let steps = steps(&self.analyser, &Function::parse(text, self.target), view);
                Rc::new(Body { name: name.to_owned(), steps }.simplified(view.ignored))
            };
            let mut body =
                self.bodies.entry((name, text.as_ptr(), view.ignored)).or_insert_with(read).clone();
            if body.calls().any(diverges) {
                for step in &mut Rc::make_mut(&mut body).steps {
                    if let Effect::Call(name) = &step.effect
                        && diverges(name)
                    {
                        *step = Step { effect: Effect::diverging_call(name), next: Vec::new() };
                    }
                }
            }
            body
        };
        let root = body("", &observation.asm);
        let callees = observation
            .callees
            .iter()
            .filter(|callee| !callee.asm.is_empty() && (view.follows)(&callee.name));
        let callees = callees.map(|callee| body(&callee.name, &callee.asm)).collect_vec();
        Flow::new(&[&root], &callees.iter().map(Rc::as_ref).collect_vec(), view.ignored)
    }
}

fn steps<'a>(analyser: &Analyser<'a>, function: &Function<'a>, view: View) -> Vec<Step> {
    let graph = function.graph(analyser);
    let step = |(index, node): (usize, &Node)| Step {
        effect: match (graph.line(index), &node.event) {
            (Some(_), analyse::Event::Call(None)) => through_register(&graph, index),
            (Some(line), _) => effect(node, line, analyser),
            (None, _) if index == analyse::Flow::EXIT => Effect::Return,
            (None, _) => Effect::Nothing,
        },
        next: node.successors.to_vec(),
    };
    let mut steps = graph.flow.nodes.iter().enumerate().map(step).collect_vec();
    let next = side_entries(&graph.flow, &steps);
    if !next.is_empty() && !view.ignored.contains(&Role::SideEntry) {
        let side_entry = steps.len();
        steps[analyse::Flow::ENTRY].next.push(side_entry);
        steps.push(Step { effect: Event::new(Role::SideEntry, Kind::SideEntry).into(), next });
    }
    steps
}

/// Unoptimised code names a Rust function shortly before it calls it, but may pass the address
/// through the stack, where the analysis does not follow it. Any other call through a register may
/// be the back end's choice; the IR has the real indirect ones.
fn through_register(graph: &Graph, call: usize) -> Effect {
    let site = graph.flow.nodes[call].site.unwrap_or(0);
    let is_call =
        |site: &Site| site.instruction.branch.is_some_and(|own| own.transfer == Transfer::Call);
    let earlier = graph.flow.sites[..site].iter().rev().take(16).take_while(|site| !is_call(site));
    let mut words = earlier.flat_map(|site| site.text.split([' ', '@', '(', ')', ',']));
    let symbol = words.find(|word| rustc_demangle::try_demangle(word).is_ok());
    symbol.map_or(Effect::Nothing, |symbol| Effect::Call(readable_name(symbol).into()))
}

/// Landing pads and the further functions of a whole file. Code that only pads, or only jumps back
/// into the function, leads to nothing new and is left out.
fn side_entries(flow: &analyse::Flow, steps: &[Step]) -> Vec<usize> {
    if flow.side_entries.is_empty() {
        return Vec::new();
    }
    let main = flow.reach([analyse::Flow::ENTRY], Direction::Forward, |_| false);
    let known: FxHashSet<_> = main.into_iter().map(|node| flow.nodes[node].site).collect();
    let orders = |step: &Step| matches!(&step.effect, Effect::Event(event) if matches!(event.role, Role::Atomic | Role::Barrier | Role::Opaque));
    let news = (0..steps.len())
        .filter(|&node| orders(&steps[node]) && !known.contains(&flow.nodes[node].site))
        .collect_vec();
    let leading = flow.reach(news.iter().copied(), Direction::Backward, |_| false);
    let matters =
        |entry: &usize| leading.binary_search(entry).is_ok() || news.binary_search(entry).is_ok();
    flow.side_entries.iter().copied().filter(matters).collect()
}

fn effect(node: &Node, line: &Line, analyser: &Analyser) -> Effect {
    use analyse::Event as Does;
    let spelling = || analyser.spelling(line.text, &node.event);
    let spelt = |role| {
        Event::new(
            role,
            Kind::Instruction(
                node.library_function.as_deref().map_or_else(spelling, str::to_owned),
            ),
        )
    };
    Effect::from(match &node.event {
        Does::Access(access) if node.event.synchronises() => atomic(access, node, spelling),
        Does::Access(access) if access.place == Place::Shared => {
            let kind = match access.kind {
                AccessKind::Load => Kind::PlainLoad,
                AccessKind::Store => Kind::PlainStore,
                _ => Kind::PlainUpdate,
            };
            Event::new(Role::Plain, kind).with_form(Form::Width(access.width()))
        }
        Does::InlineAsm => Event::new(Role::Opaque, Kind::AsmBlock),
        Does::Barrier(orders) => Event { promises: orders.bits(), ..spelt(Role::Barrier) },
        Does::InstructionBarrier | Does::Interrupts => spelt(Role::Barrier),
        Does::ClearReservation => spelt(Role::Cleanup),
        Does::System => spelt(Role::Opaque),
        // Outside a block, this is nearly always arithmetic that the lifter has no need of.
        Does::Unknown => spelt(if line.inline { Role::Opaque } else { Role::Plain }),
        Does::Call(Some(name)) => return Effect::Call(readable_name(name).into()),
        Does::Access(_) | Does::Call(None) | Does::IndirectJump | Does::None => {
            return Effect::Nothing;
        }
    })
}

fn atomic(access: &Access, node: &Node, spelling: impl Fn() -> String) -> Event {
    let kind = match access.kind {
        AccessKind::Load => Kind::OrderedLoad,
        AccessKind::Store => Kind::OrderedStore,
        AccessKind::LoadLinked => Kind::LoadLinked,
        AccessKind::StoreConditional { .. } => Kind::StoreConditional,
        AccessKind::CompareSwap { .. } => Kind::CompareSwap,
        AccessKind::ReadModifyWrite(_) | AccessKind::Update => Kind::Rmw,
    };
    let helper = node.library_function.as_deref();
    Event {
        order: Some(order(access.strength)),
        form: Form::Instruction {
            mnemonic: helper.map_or_else(spelling, str::to_owned),
            width: access.width(),
        },
        // Above the bits of a barrier.
        promises: access.strength.bits() << 4,
        ..helper.map_or_else(|| Event::new(Role::Atomic, kind), Event::helper)
    }
}

fn order(strength: Strength) -> Order {
    let releases = strength.contains(Strength::RELEASE);
    match (strength.contains(Strength::ACQUIRE), strength.contains(Strength::WEAK_ACQUIRE)) {
        _ if strength == Strength::FULL => Order::Full,
        (true, _) if releases => Order::AcqRel,
        (true, _) => Order::Acquire,
        (false, true) if releases => Order::WeakAcqRel,
        (false, true) => Order::WeakAcquire,
        (false, false) if releases => Order::Release,
        (false, false) => Order::Relaxed,
    }
}
