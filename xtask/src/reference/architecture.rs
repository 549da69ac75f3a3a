//! The page of one architecture: what each ordering requires, and what the compiler emits.

use super::{explain, markdown};
use crate::arch::atomic_rules::{Access, AtomicRules, Mapping};
use crate::arch::{self, Architecture, Coverage};
use crate::listing::asm::{Function, Symbols};
use crate::machine::analyse::{Analyser, Event, Place};
use crate::model::atomic::{
    AtomicClaim, Language, Operation, OptLevel, Ordering, Shape, ValueType, Width,
};
use crate::model::{Expectation, Status, Target};
use crate::pipeline::{Catalog, Entry};
use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;

/// One of each way in which an operation is lowered.
const OPERATIONS: [Operation; 7] = [
    Operation::Load,
    Operation::Store,
    Operation::Swap,
    Operation::FetchAdd,
    Operation::FetchNand,
    Operation::CompareExchange,
    Operation::Fence,
];

/// The operations of one profile, at its usual width and at the widths that may differ from it.
struct Sample {
    target: Arc<Target>,
    atomic_rules: AtomicRules,
    usual: Width,
    entries: Vec<Entry>,
}

impl Sample {
    fn all(catalog: &Catalog, architecture: &Architecture) -> Result<Vec<Self>> {
        let named = architecture
            .profiles
            .iter()
            .filter(|named| named.coverage == Coverage::Full)
            .collect_vec();
        let samples = named.par_iter().map(|named| {
            let Some(triple) = named.known_triple(&catalog.toolchain.triples()?) else {
                return Ok(None);
            };
            let target = catalog.toolchain.target(&named.profile(triple))?;
            let Some(atomic_rules) = AtomicRules::of(&target) else { return Ok(None) };
            let widths = target.load_store_widths();
            let usual = widths
                .iter()
                .copied()
                .filter(|&width| width <= Width::W32)
                .max()
                .unwrap_or(Width::W32);
            let claims = itertools::iproduct!(OPERATIONS, Ordering::ALL, widths)
                .map(|(operation, ordering, width)| claim(operation, ordering, width).to_string());
            let names: rustc_hash::FxHashSet<_> = claims.collect();
            let entries = catalog.entries(&target.profile, &|name| names.contains(name))?;
            let failed = entries.iter().find(|entry| entry.outcome.status() == Status::Failed);
            ensure!(
                failed.is_none(),
                "{} fails",
                failed.map(|entry| entry.outcome.id()).unwrap_or_default()
            );
            Ok(Some(Self { target, atomic_rules, usual, entries }))
        });
        Ok(samples.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn cell(&self, operation: Operation, ordering: Ordering, width: Width) -> Option<String> {
        let wanted = claim(operation, ordering, width);
        let is_wanted = |entry: &&Entry| matches!(entry.expectation, Some(Expectation::Atomic(claim)) if claim == wanted);
        self.entries.iter().find(is_wanted).map(sequence)
    }

    /// Operation by ordering, then a SeqCst operation by width.
    fn tables(&self) -> String {
        let rows = |cells: &dyn Fn(Operation) -> Vec<Option<String>>| {
            let rows = OPERATIONS.into_iter().map(|operation| (operation, cells(operation)));
            let rows = rows.filter(|(_, cells)| cells.iter().any(Option::is_some));
            let row = |(operation, cells): (Operation, Vec<Option<String>>)| {
                std::iter::once(format!("`{operation}`"))
                    .chain(cells.into_iter().map(Option::unwrap_or_default))
            };
            rows.map(row).collect_vec()
        };
        let header =
            |first: String, rest: Vec<String>| std::iter::once(first).chain(rest).collect_vec();
        let orderings = header(
            self.usual.to_string(),
            Ordering::ALL.map(|ordering| ordering.to_string()).to_vec(),
        );
        let by_ordering = rows(&|operation| {
            Ordering::ALL.map(|ordering| self.cell(operation, ordering, self.usual)).to_vec()
        });

        let mut widths = self.target.load_store_widths();
        widths.retain(|&width| width != self.usual && width != Width::W16);
        let by_width = rows(&|operation| {
            widths
                .iter()
                .map(|&width| {
                    self.cell(operation, Ordering::SeqCst, width).filter(|_| !operation.is_fence())
                })
                .collect()
        });
        let widths = header("SeqCst".to_owned(), widths.iter().map(Width::to_string).collect());
        format!(
            "{}\n{}",
            markdown::table(&orderings, by_ordering),
            markdown::table(&widths, by_width)
        )
    }
}

/// A compare-exchange gets the strongest failure ordering that its success ordering implies.
fn claim(operation: Operation, ordering: Ordering, width: Width) -> AtomicClaim {
    AtomicClaim {
        operation,
        value: (!operation.is_fence()).then_some(ValueType::unsigned(width)),
        ordering,
        failure: operation.has_failure_ordering().then_some(ordering.load_part()),
        shape: Shape::Used,
        level: OptLevel::O3,
        language: Language::Rust,
    }
}

pub fn file(architecture: &Architecture) -> String {
    format!("atomics-{}.md", architecture.family)
}

/// `None` for an architecture without rules.
pub fn page(catalog: &Catalog, architecture: &Architecture) -> Result<Option<String>> {
    let samples = Sample::all(catalog, architecture)?;
    if samples.is_empty() {
        return Ok(None);
    }
    let mut text =
        format!("# Atomics on {}\n\n## What each ordering requires\n\n", architecture.title);
    text += "Every row that applies must hold on every path, and stronger code passes. A compare-exchange that succeeds is a\n\
             read-modify-write; one that fails is a load with the failure ordering. What has no row needs only the plain instruction.\n";
    for (requirements, profiles) in
        grouped(&samples, |sample| requirements(sample.atomic_rules.mapping))
    {
        text += &format!(
            "\nOn {}:\n\n{requirements}",
            markdown::codes(profiles.iter().map(|sample| sample.target.name()))
        );
    }
    text += "\n## What rustc emits\n\n\
             A cell lists, in the order of the listing, the instructions that touch the atomic or order memory; † marks a\n\
             [known bug](known-bugs.md). `compare_exchange` has the failure ordering that its column implies. For a whole function, run\n\
             `cargo asmgate show compare_exchange u8 Release Relaxed --target PROFILE`.\n";
    for (tables, profiles) in grouped(&samples, Sample::tables) {
        let flags = profiles.iter().map(|sample| sample.target.profile.description());
        text += &format!(
            "\n### {}\n\n{}\n\n{tables}",
            profiles.iter().map(|sample| sample.target.name()).join(", "),
            markdown::codes(flags)
        );
    }
    text += "\n## Rules\n\nThese add to the [rules for every architecture](atomics.md#rules-for-every-architecture).\n\n";
    Ok(Some(text + &markdown::rules(samples.iter().flat_map(|sample| sample.atomic_rules.rules()))))
}

pub fn links() -> String {
    let has_page = |architecture: &&&Architecture| {
        architecture.profiles.iter().any(|named| named.coverage == Coverage::Full)
    };
    arch::ALL
        .iter()
        .filter(has_page)
        .map(|architecture| format!("[{}]({})", architecture.title, file(architecture)))
        .join(", ")
}

/// Each operation with SeqCst and, where that differs, with the strongest ordering below it.
pub fn seq_cst_costs(catalog: &Catalog) -> Result<String> {
    let columns = [
        (Operation::Load, Ordering::Acquire),
        (Operation::Store, Ordering::Release),
        (Operation::FetchAdd, Ordering::AcqRel),
        (Operation::Fence, Ordering::AcqRel),
    ];
    let cells = |sample: &Sample| {
        columns.map(|(operation, weaker)| {
            match [Ordering::SeqCst, weaker]
                .map(|ordering| sample.cell(operation, ordering, sample.usual))
            {
                [Some(seq_cst), Some(other)] if seq_cst != other => {
                    format!("**{seq_cst}** instead of {other}")
                }
                [Some(same), _] => same,
                [None, _] => "does not exist".to_owned(),
            }
        })
    };
    let mut rows = Vec::new();
    for architecture in arch::ALL {
        for (cells, profiles) in grouped(&Sample::all(catalog, architecture)?, cells) {
            let names = profiles.iter().map(|sample| sample.target.name()).join(", ");
            rows.push(std::iter::once(format!("[{names}]({})", file(architecture))).chain(cells));
        }
    }
    Ok(markdown::table(&["Profiles", "`load`", "`store`", "`fetch_add`", "`fence`"], rows))
}

/// The instructions that touch the atomic or order memory.
pub fn sequence(entry: &Entry) -> String {
    let Some(processor) = arch::processor(&entry.target) else { return String::new() };
    let [_, asm] = explain::listings(entry);
    let analyser = Analyser::new(Symbols::of(&entry.target), processor);
    let graph = Function::parse(&asm, &entry.target).graph(&analyser);
    let matters = |event: &Event| match event {
        Event::Access(access) if access.place == Place::Shared => true,
        Event::ClearReservation => false,
        _ => event.synchronises(),
    };
    let sites = graph.by_site().into_iter().filter(|(_, node)| matters(&node.event));
    let spellings = markdown::codes(sites.map(|(line, node)| {
        let helper = node.library_function.as_deref();
        helper.map_or_else(|| analyser.spelling(line.text, &node.event), str::to_owned)
    }));
    let mark = if entry.outcome.status() == Status::KnownBug { " †" } else { "" };
    format!("{}{mark}", if spellings.is_empty() { "nothing" } else { &spellings })
}

fn requirements(mapping: &Mapping) -> String {
    if mapping.requirements.is_empty() {
        return "No ordering needs more than the plain instruction.\n".to_owned();
    }
    let access = |access: &Access| match access {
        Access::Load => "load",
        Access::Store => "store",
        Access::Rmw => "read-modify-write",
        Access::Fence => "fence",
    };
    let rows = mapping.requirements.iter().map(|requirement| {
        [
            requirement.accesses.iter().map(access).join(", "),
            requirement.orderings.iter().join(", "),
            mapping.words(requirement),
        ]
    });
    markdown::table(&["Access", "Orderings", "Needs"], rows)
}

/// The samples that share a value of `key`, in order of first appearance.
fn grouped<K: PartialEq>(samples: &[Sample], key: impl Fn(&Sample) -> K) -> Vec<(K, Vec<&Sample>)> {
    let mut groups: Vec<(K, Vec<&Sample>)> = Vec::new();
    for sample in samples {
        let key = key(sample);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, group)) => group.push(sample),
            None => groups.push((key, vec![sample])),
        }
    }
    groups
}
