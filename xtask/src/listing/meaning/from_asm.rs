//! What a function's assembly means: its barriers, atomics and calls, without registers, labels or frame.

use super::flow::{Body, Effect, Event, Flow, Role, Step, View};
use crate::arch::machine::{Class, Machine, Strength};
use crate::listing::asm::{self, Decoder, Function, LineKind, Node, Place, Site, Symbols};
use crate::listing::ir::readable_name;
use crate::model::Target;
use crate::model::meaning::Observation;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Looking into a side entry costs a search, so any further ones count as they are.
const SIDE_ENTRIES: usize = 64;

/// Reads the assembly of one target.
pub struct AsmReader<'a> {
    target: &'a Target,
    decoder: Decoder<'a>,
    /// Many functions share a text, and most of all the helpers that unoptimised code calls.
    bodies: FxHashMap<&'a str, Body>,
}

impl<'a> AsmReader<'a> {
    /// `None` if asmgate has no instruction tables for the target.
    pub fn new(target: &'a Target) -> Option<Self> {
        let machine = Machine::of(target)?;
        let decoder = Decoder::new(machine.instructions, Symbols::of(target));
        Some(Self { target, decoder, bodies: FxHashMap::default() })
    }

    /// Assembly does not say that a call never returns, so `diverging` names the functions that do not.
    pub fn flow(
        &mut self,
        observation: &'a Observation,
        diverging: &BTreeSet<String>,
        view: View,
    ) -> Flow {
        let mut body = |name: &str, text: &'a str| {
            let read = || {
                let steps = steps(&mut self.decoder, Function::parse(text, self.target));
                Body { name: String::new(), steps }.simplified(&[])
            };
            let mut body = self.bodies.entry(text).or_insert_with(read).simplified(view.ignored);
            for step in &mut body.steps {
                if matches!(&step.effect, Effect::Call(name) if diverging.contains(name)) {
                    step.next.clear();
                }
            }
            Body { name: name.to_owned(), ..body }
        };
        let root = body("", &observation.asm);
        let callees = observation
            .callees
            .iter()
            .filter(|callee| !callee.asm.is_empty() && (view.follows)(&callee.name));
        let callees: Vec<_> = callees.map(|callee| body(&callee.name, &callee.asm)).collect();
        Flow::new(&[&root], &callees, view.ignored)
    }
}

fn steps<'a>(decoder: &mut Decoder<'a>, mut function: Function<'a>) -> Vec<Step> {
    // An empty block has a place in the flow too.
    for line in function.lines.iter_mut().filter(|line| line.kind == LineKind::InlineStart) {
        line.kind = LineKind::Instruction;
    }
    let flow = decoder.flow(&function);
    let step = |(index, node): (usize, &Node)| Step {
        effect: match flow.site(index) {
            Some(site) => effect(node, site),
            None if index == asm::Flow::EXIT => Effect::Return,
            None => Effect::Nothing,
        },
        next: node.successors.to_vec(),
    };
    let mut steps: Vec<_> = flow.nodes.iter().enumerate().map(step).collect();
    // Landing pads, and the further functions of a whole file. Padding after a jump is neither.
    let matters = |&entry: &usize| {
        let reached = flow.reach([entry], asm::Direction::Forward, |_| false);
        let is_ordering =
            |event: &Event| matches!(event.role, Role::Atomic | Role::Barrier | Role::Opaque);
        reached
            .into_iter()
            .chain([entry])
            .any(|node| matches!(&steps[node].effect, Effect::Event(event) if is_ordering(event)))
    };
    let entries = flow.side_entries.iter().copied().enumerate();
    let next: Vec<_> = entries
        .filter(|(index, entry)| *index >= SIDE_ENTRIES || matters(entry))
        .map(|(_, entry)| entry)
        .collect();
    if !next.is_empty() {
        let side_entry = steps.len();
        steps[asm::Flow::ENTRY].next.push(side_entry);
        steps.push(Step {
            effect: Effect::Event(Event::new(Role::Boundary, "another entry")),
            next,
        });
    }
    steps
}

fn effect(node: &Node, site: &Site) -> Effect {
    let instruction = &*site.instruction;
    let spelling = format!("`{}`", instruction.spelling);
    let width = instruction.width.map(|width| format!(" ({width})")).unwrap_or_default();
    let atomic = |kind: &str| {
        let event = site.callee.map_or_else(|| Event::new(Role::Atomic, kind), Event::helper);
        event.ordered(ordering(instruction.strength)).exactly(format!("{spelling}{width}"))
    };
    let plain = |kind: &str| Event::new(Role::Plain, kind).exactly(format!("{kind}{width}"));
    let is_ordered = !instruction.strength.is_empty();
    let is_shared = node.place == Some(Place::Pointer);
    Effect::Event(match node.class {
        _ if site.line.text == "#APP" => Event::new(Role::Opaque, "an `asm!` block"),
        Class::LoadLinked => atomic("a load-linked"),
        Class::StoreConditional => atomic("a store-conditional"),
        Class::CompareSwap => atomic("a compare-and-swap"),
        Class::Rmw => atomic("a read-modify-write instruction"),
        Class::Load if is_ordered && node.place != Some(Place::Stack) => atomic("an ordered load"),
        Class::Store if is_ordered && node.place != Some(Place::Stack) => {
            atomic("an ordered store")
        }
        Class::Load if is_shared => plain("an ordinary load"),
        Class::Store if is_shared => plain("an ordinary store"),
        Class::Update if is_shared => plain("an ordinary update of memory"),
        Class::Barrier(_)
        | Class::InstructionBarrier
        | Class::MaskInterrupts
        | Class::RestoreInterrupts => Event::new(Role::Barrier, spelling),
        Class::ClearReservation | Class::System => Event::new(Role::Opaque, spelling),
        // Outside a block, this is nearly always arithmetic that the tables have no need of.
        Class::Unknown => {
            Event::new(if site.line.inline { Role::Opaque } else { Role::Plain }, spelling)
        }
        Class::Call => match site.callee {
            Some(name) => return Effect::Call(readable_name(name)),
            None => Event::new(Role::Call, "an indirect call"),
        },
        _ => return Effect::Nothing,
    })
}

fn ordering(strength: Strength) -> &'static str {
    let releases = strength.contains(Strength::RELEASE);
    match (strength.contains(Strength::ACQUIRE), strength.contains(Strength::WEAK_ACQUIRE)) {
        _ if strength == Strength::FULL => "fully ordered",
        (true, _) if releases => "acquire-release",
        (true, _) => "acquire",
        (false, true) if releases => "RCpc acquire-release",
        (false, true) => "RCpc acquire",
        (false, false) if releases => "release",
        (false, false) => "relaxed",
    }
}
