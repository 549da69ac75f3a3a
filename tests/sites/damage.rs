//! Deletes, weakens and moves each barrier and each instruction of a site.
//!
//! What an instruction is for is read off its whole location, which the judge is not always given.

use asmgate::arch;
use asmgate::listing::asm::{self, Graph};
use asmgate::listing::ir::{Action, Function, Step};
use asmgate::machine::analyse::{Analyser, Direction, Event, Flow, Place};
use asmgate::machine::{Instruction, Source};
use asmgate::model::Target;
use itertools::Itertools;
use regex::Regex;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

/// An instruction and a weaker one.
const WEAKER: &[(&str, &str)] = &[
    (r"^\tlock\s+", "\t"),
    (r"^\txchg([bwlq])", "\tmov$1"),
    (r"^\tmfence", "\tsfence"),
    (r"^\tld(?:ar|a(x)r)", "\tld${1}r"),
    (r"^\tst(?:lr|l(x)r)", "\tst${1}r"),
    (r"^\tdmb\t(?:sy|ish)$", "\tdmb\tishst"),
    (r"^\tdmb\tish$", "\tdmb\tishld"),
    (r"^\tdmb\tishld$", "\tdmb\tishst"),
    (r"^(\t\S+)\.(?:aq|rl)\t", "$1\t"),
    (r"^(\t\S+)\.aqrl\t", "$1.aq\t"),
    (r"^(\t\S+)\.aqrl\t", "$1.rl\t"),
    (r"^\tfence\trw,", "\tfence\tw,"),
    (r"^\tfence\t(r|rw), rw", "\tfence\t$1, r"),
    (r"^\tfence\.tso", "\tfence\tw, w"),
    (r"^\tsync$", "\tlwsync"),
    (r"^\tlwsync$", "\tisync"),
    (r"^\tlwsync$", "\teieio"),
];

pub struct Mutant {
    /// `delete`, `weaken`, `raise` or `lower`, then the instruction with its role, and what it
    /// becomes or passes.
    pub description: String,
    pub lines: Vec<String>,
}

/// An instruction of the compiler's, or a whole `asm!` block.
struct Item<'a> {
    /// Its lines in the text.
    lines: std::ops::Range<usize>,
    site: usize,
    text: String,
    instruction: &'a Instruction,
    /// Empty unless it touches or orders memory.
    role: String,
    is_of_site: bool,
    is_half_of_pair: bool,
}

pub fn mutants(function: &Function, lines: &[&str], target: &Target) -> Vec<Mutant> {
    static WEAKENINGS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        WEAKER.iter().map(|&(old, new)| (Regex::new(old).unwrap(), new)).collect()
    });
    let text = lines.join("\n");
    let module = asm::Module::parse(&text, target);
    let analyser = Analyser::new(module.symbols, arch::processor(target).unwrap());
    let graph = module.graph(&module.functions()[0], &analyser, Vec::new(), true);
    let items = items(function, &graph, &text);
    let mut mutants = Vec::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.is_of_site) {
        let name = |item: &Item| format!("{} `{}`", item.role, item.text);
        let neighbours = format!(
            "[after {}] [before {}]",
            beside(&items, index, &graph, Direction::Backward),
            beside(&items, index, &graph, Direction::Forward)
        );
        let mut add = |what: &str, result: String, edited: Vec<&str>| {
            let description = format!("{what} {}{result} {neighbours}", name(item));
            mutants.push(Mutant {
                description,
                lines: edited.into_iter().map(str::to_owned).collect(),
            });
        };
        let (before, own, after) =
            (&lines[..item.lines.start], &lines[item.lines.clone()], &lines[item.lines.end..]);
        add("delete", String::new(), [before, after].concat());
        for (old, new) in WEAKENINGS.iter().filter(|(old, _)| old.is_match(own[0])) {
            let weaker = old.replace(own[0], *new);
            add(
                "weaken",
                format!(" to `{}`", weaker.split_whitespace().join(" ")),
                [before, &[&weaker], after].concat(),
            );
        }
        for is_upwards in [true, false].into_iter().filter(|_| !item.is_half_of_pair) {
            let Some(passed) = movable_past(&items, index, lines, is_upwards) else { continue };
            let place = if is_upwards { passed.lines.start } else { passed.lines.end };
            // It takes its location along, and what follows gets its own back.
            let location = |at: usize| {
                lines[..at].iter().rfind(|line| line.starts_with("\t.loc")).copied().unwrap_or("")
            };
            let moved = [&[location(item.lines.start)], own, &[location(place)]].concat();
            let edited = match is_upwards {
                true => [&lines[..place], &moved, &lines[place..item.lines.start], after].concat(),
                false => [before, &lines[item.lines.end..place], &moved, &lines[place..]].concat(),
            };
            add(
                if is_upwards { "raise" } else { "lower" },
                format!(
                    " past {} [which is after {}]",
                    name(passed),
                    beside(
                        &items,
                        items.iter().position(|own| own.site == passed.site).unwrap(),
                        &graph,
                        Direction::Backward
                    )
                ),
                edited,
            );
        }
    }
    mutants
}

fn items<'a>(function: &Function, graph: &'a Graph, text: &str) -> Vec<Item<'a>> {
    let steps = function.steps().steps;
    let by_location = steps.iter().filter(|step| step.memory.is_some() || step.is_site());
    let by_location = by_location
        .into_group_map_by(|step| function.lines_and_columns(step.instruction).collect_vec());
    let number =
        |line: &str| text[..line.as_ptr().addr() - text.as_ptr().addr()].matches('\n').count();
    let (lines, mut items) = (text.lines().collect_vec(), Vec::<Item>::new());
    for (line, node) in graph.by_site() {
        let instruction = &*graph.flow.sites[node.site.unwrap()].instruction;
        let start = match node.event {
            Event::InlineAsm => {
                let from = items.last().map_or(0, |last| last.lines.end);
                from + lines[from..].iter().position(|line| line.ends_with("APP")).unwrap()
            }
            _ if line.inline => continue,
            _ => number(line.text),
        };
        let length = if line.inline {
            lines[start..].iter().position(|line| line.ends_with("NO_APP")).unwrap() + 1
        } else {
            1
        };
        let chain =
            line.position.iter().flat_map(|position| position.lines_and_columns()).collect_vec();
        let access = node.event.access();
        let fits = |step: &&&Step| {
            access.is_none_or(|own| if own.kind.writes() { step.writes() } else { step.reads() } || own.kind.is_atomic())
        };
        let step = by_location.get(&chain).and_then(|steps| steps.iter().find(fits));
        let is_barrier = matches!(node.event, Event::Barrier(_) | Event::InstructionBarrier);
        let role = match (access, step) {
            (Some(access), _) if access.place != Place::Shared || line.text.contains("@toc") => {
                "own".to_owned()
            }
            (Some(_), Some(step)) => role(step),
            (Some(access), None) => {
                format!("merged-{}", if access.kind.writes() { "store" } else { "load" })
            }
            (None, _) if is_barrier => {
                format!("barrier-of-{}", step.map_or("merged".to_owned(), |step| role(step)))
            }
            (None, _) if line.inline => "block".to_owned(),
            (None, _) => String::new(),
        };
        let is_of_site = !matches!(&*role, "" | "own")
            && (line.inline
                || node.event.synchronises()
                || step.is_some_and(|step| step.is_site()));
        let is_half_of_pair = instruction.operations.iter().any(|own| {
            matches!(
                own,
                asmgate::machine::MicroOp::LoadLinked { .. }
                    | asmgate::machine::MicroOp::StoreConditional { .. }
            )
        });
        items.push(Item {
            lines: start..start + length,
            site: node.site.unwrap(),
            text: lines[start..]
                .iter()
                .find(|line| !line.ends_with("APP"))
                .unwrap()
                .split_whitespace()
                .join(" "),
            instruction,
            role,
            is_of_site,
            is_half_of_pair,
        });
    }
    items
}

fn role(step: &Step) -> String {
    let way = if step.writes() { "store" } else { "load" };
    match (&step.action, &step.memory) {
        (Action::Atomic(atomic), _) => {
            format!("{:?}-{:?}", atomic.ordering.unwrap(), atomic.kind).to_lowercase()
        }
        _ if step.is_site() => format!("volatile-{way}"),
        (_, Some(memory)) if memory.is_private || memory.is_unshared => format!("private-{way}"),
        _ => format!("plain-{way}"),
    }
}

/// The items on one side of `index`, nearest first, as far as its basic block goes.
fn in_block<'i, 'a>(
    items: &'i [Item<'a>],
    index: usize,
    lines: &'i [&str],
    is_upwards: bool,
) -> impl Iterator<Item = &'i Item<'a>> {
    let others: Vec<_> =
        if is_upwards { (0..index).rev().collect() } else { (index + 1..items.len()).collect() };
    others.into_iter().map(|other| &items[other]).take_while(move |other| {
        let [start, end] = [other.lines.start, items[index].lines.start];
        let is_entered =
            lines[start.min(end)..start.max(end)].iter().any(|line| line.starts_with(".LBB"));
        let is_predicated = other
            .instruction
            .operations
            .iter()
            .any(|own| matches!(own, asmgate::machine::MicroOp::SkipUnless(_)));
        other.instruction.branch.is_none()
            && !is_entered
            && !is_predicated
            && !lines[start].starts_with("\tit")
    })
}

/// The nearest access, barrier or call on each path from the item `index`.
fn beside(items: &[Item], index: usize, graph: &Graph, direction: Direction) -> String {
    let (flow, own) = (&graph.flow, &items[index]);
    let mut pending =
        (0..flow.nodes.len()).filter(|&node| flow.nodes[node].site == Some(own.site)).collect_vec();
    let (mut seen, mut found) = (HashSet::new(), BTreeSet::new());
    while let Some(node) = pending.pop() {
        for &next in
            flow.nodes[node].neighbours(direction).iter().filter(|&&next| seen.insert(next))
        {
            let item = items.iter().find(|item| Some(item.site) == flow.nodes[next].site);
            let stop = match (item, flow.event(next)) {
                (_, Event::Call(_)) => Some("call".to_owned()),
                _ if next <= Flow::EXIT => Some("end".to_owned()),
                (Some(item), Event::Barrier(_) | Event::InstructionBarrier) => {
                    Some(format!("`{}`", item.text))
                }
                // An attempt that writes nothing orders nothing of its own operation.
                (Some(item), event)
                    if item.is_half_of_pair
                        && direction == Direction::Backward
                        && own.role.ends_with(&item.role)
                        && event.kind().is_none_or(|own| !own.writes()) =>
                {
                    None
                }
                (Some(item), _)
                    if !matches!(&*item.role, "" | "own" | "block")
                        && !item.role.starts_with("private") =>
                {
                    Some(item.role.clone())
                }
                _ => None,
            };
            pending.extend(stop.is_none().then_some(next));
            found.extend(stop);
        }
    }
    found.iter().join(" | ")
}

/// The nearest access or barrier, if no register ties the instruction to its place. Moving it then
/// changes no value in one thread.
fn movable_past<'i, 'a>(
    items: &'i [Item<'a>],
    index: usize,
    lines: &'i [&str],
    is_upwards: bool,
) -> Option<&'i Item<'a>> {
    let written = |own: &Instruction| {
        own.writes.iter().map(|(register, _)| Source::Register(*register)).collect_vec()
    };
    let touched = |own: &Instruction| {
        let inputs = own.operations.iter().flat_map(|operation| operation.inputs());
        inputs
            .chain(own.writes.iter().map(|(_, value)| *value))
            .map(|value| value.source)
            .chain(written(own))
            .collect_vec()
    };
    let depends = |a: &Instruction, b: &Instruction| {
        written(a).iter().any(|register| touched(b).contains(register))
    };
    let own = items[index].instruction;
    let is_free = |other: &&Item| {
        !other.is_half_of_pair
            && !depends(own, other.instruction)
            && !depends(other.instruction, own)
    };
    in_block(items, index, lines, is_upwards)
        .take_while(is_free)
        .find(|other| !other.role.is_empty())
}
