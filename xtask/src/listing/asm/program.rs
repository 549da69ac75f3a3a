//! A function as classified instructions whose branches and calls are resolved.

use super::decoder::Decoder;
use super::instruction::Instruction;
use super::syntax::{first_word, is_block, is_numeric};
use super::{Function, Line, LineKind};
use crate::arch::machine::{Class, Structure};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::rc::Rc;

/// An instruction at its place in a function.
#[derive(Debug, Clone)]
pub struct Site<'a> {
    /// A call to a known helper has the class of the work that the helper does.
    pub instruction: Rc<Instruction<'a>>,
    pub line: Line<'a>,
    /// The function that is called, where it is known.
    pub callee: Option<&'a str>,
    /// The sites that a branch goes to.
    pub(super) targets: SmallVec<[usize; 1]>,
    /// Whether the function returns after this call.
    pub(super) is_tail_call: bool,
}

#[derive(Debug)]
pub struct Program<'a> {
    /// In the order of the text.
    pub sites: Vec<Site<'a>>,
    /// Blocks that no direct branch goes to: the cases of jump tables, and landing pads.
    pub(super) indirect_targets: Vec<usize>,
}

impl<'a> Decoder<'a> {
    pub fn program(&mut self, function: &Function<'a>) -> Program<'a> {
        let mut sites = Vec::with_capacity(function.lines.len());
        let mut labels = Labels::default();
        let mut prefix = "";
        for &line in &function.lines {
            let instruction = match line.kind {
                LineKind::Label => {
                    labels.0.entry(line.text).or_default().push(sites.len());
                    continue;
                }
                LineKind::Instruction if self.set.prefixes.contains(&line.text) => {
                    prefix = line.text;
                    continue;
                }
                LineKind::Instruction => self.decode(std::mem::take(&mut prefix), line.text),
                LineKind::Directive if emits_code(line.text) => {
                    Rc::new(Instruction::unknown(first_word(line.text).0))
                }
                _ => continue,
            };
            let targets = SmallVec::new();
            sites.push(Site { instruction, line, callee: None, targets, is_tail_call: false });
        }
        resolve_depths(&mut sites);
        self.resolve_names(&mut sites, &labels);
        let direct: FxHashSet<_> = sites.iter().flat_map(|site| &site.targets).collect();
        let blocks = labels.0.iter().filter(|(label, _)| is_block(label));
        let mut indirect_targets: Vec<_> =
            blocks.flat_map(|(_, at)| at).filter(|at| !direct.contains(at)).copied().collect();
        indirect_targets.sort_unstable();
        Program { sites, indirect_targets }
    }

    fn resolve_names(&mut self, sites: &mut [Site<'a>], labels: &Labels) {
        let mut announced = None;
        for (at, site) in sites.iter_mut().enumerate() {
            let Instruction { class, destination, .. } = *site.instruction;
            let callee = match (class, destination) {
                (Class::Branch, _) if !site.targets.is_empty() => continue,
                (Class::Branch, Some(name)) => match labels.find(name, at) {
                    Some(target) => {
                        site.targets.push(target);
                        continue;
                    }
                    None if self.symbols.is_local(name) || name.starts_with(char::is_numeric) => {
                        site.instruction =
                            Rc::new(Instruction::unknown(&site.instruction.spelling));
                        continue;
                    }
                    None => Some(name),
                },
                // Position-independent code finds its own address by calling the next instruction.
                (Class::Call, Some(name)) if labels.find(name, at).is_some() => {
                    Rc::make_mut(&mut site.instruction).class = Class::Compute;
                    continue;
                }
                (Class::Call, name) => name.or(announced.take()),
                (Class::IndirectJump, None) if announced.is_some() => announced.take(),
                (_, name) => {
                    announced = name.or(announced);
                    continue;
                }
            };
            site.is_tail_call = class != Class::Call;
            site.callee = callee.map(|name| self.symbols.referenced(name));
            let call = &*site.instruction;
            site.instruction = Rc::new(match site.callee.and_then(|name| self.helper(name)) {
                Some(helper) => Instruction {
                    condition: call.condition,
                    tests: call.tests.clone(),
                    sets_flags: false,
                    row: call.row,
                    ..helper
                },
                None => Instruction { class: Class::Call, ..call.clone() },
            });
        }
    }
}

fn emits_code(directive: &str) -> bool {
    const DATA: [&str; 10] = [
        ".ins", ".byte", ".2byte", ".4byte", ".8byte", ".short", ".half", ".hword", ".word",
        ".long",
    ];
    let (name, operands) = first_word(directive);
    !operands.is_empty() && DATA.iter().any(|start| name.starts_with(start))
}

/// The sites at which each label is defined. Only a numeric label has several.
#[derive(Default)]
struct Labels<'a>(FxHashMap<&'a str, SmallVec<[usize; 1]>>);

impl Labels<'_> {
    fn find(&self, name: &str, from: usize) -> Option<usize> {
        if let Some(at) = self.0.get(name) {
            return at.first().copied();
        }
        // `.+8`, which only architectures with four-byte instructions print.
        if let Some(bytes) =
            name.strip_prefix(['.', '$']).filter(|rest| rest.starts_with(['+', '-']))
        {
            return from.checked_add_signed(bytes.parse::<isize>().ok()? / 4);
        }
        let number = name.strip_suffix(['b', 'f']).filter(|number| is_numeric(number))?;
        let places = self.0.get(number)?;
        let later = places.partition_point(|&at| at <= from);
        places.get(if name.ends_with('f') { later } else { later.checked_sub(1)? }).copied()
    }
}

/// Turns the depths of structured control flow into sites.
fn resolve_depths(sites: &mut [Site]) {
    struct Open {
        start: usize,
        is_loop: bool,
        /// An `if` that has met no `else` yet.
        undecided: bool,
        leaving: Vec<usize>,
    }
    let mut open: Vec<Open> = Vec::new();
    let is_structure = |site: &Site| matches!(site.instruction.class, Class::Structure(_));
    if !sites.iter().any(is_structure) {
        return;
    }
    for at in 0..sites.len() {
        match sites[at].instruction.class {
            Class::Structure(kind @ (Structure::Block | Structure::Loop | Structure::If)) => {
                let (is_loop, undecided) = (kind == Structure::Loop, kind == Structure::If);
                open.push(Open { start: at, is_loop, undecided, leaving: Vec::new() });
            }
            Class::Structure(Structure::Else) => {
                if let Some(block) = open.last_mut() {
                    block.leaving.push(at);
                    if std::mem::take(&mut block.undecided) {
                        sites[block.start].targets.push(at + 1);
                    }
                }
            }
            Class::Structure(Structure::End) => {
                if let Some(block) = open.pop() {
                    let skipping = block.undecided.then_some(block.start);
                    for from in block.leaving.into_iter().chain(skipping) {
                        sites[from].targets.push(at);
                    }
                }
            }
            Class::Branch => {
                let depths = sites[at].instruction.destination.unwrap_or_default();
                for depth in depths.split([',', '{', '}', ' ']).filter_map(|n| n.parse().ok()) {
                    match open.iter_mut().nth_back(depth) {
                        Some(block) if block.is_loop => sites[at].targets.push(block.start),
                        Some(block) => {
                            block.leaving.push(at);
                        }
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }
}
