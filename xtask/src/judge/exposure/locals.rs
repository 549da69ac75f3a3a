//! Finds a local whose store dead-store elimination has deleted before an `asm!` block.
//!
//! The pass takes a block for unable to read a local whose address has not yet escaped. So the mark
//! is a local that nothing writes, and whose address is stored after a block that may be a fence.
//! Anything later that could read the local would have kept the store, and then there was none.

use super::Mark;
use super::subject::Subject;
use crate::listing::ir::{Action, Base, Instruction, Step};
use crate::model::Fault;
use crate::model::atomic::Ordering;
use crate::model::fault::Trace;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

struct Body<'a> {
    steps: Vec<Step<'a>>,
    /// By the name of a value, the instructions that use it, each with its step if it has one.
    users: FxHashMap<&'a str, Vec<(Instruction<'a>, Option<usize>)>>,
}

pub fn trace<'a>(subject: &Subject<'_, 'a>) -> Option<Vec<Mark<'a>>> {
    let function = &subject.function;
    if !subject.blocks.iter().any(|call| call.may("write")) || !function.body.contains(" alloca ") {
        return None;
    }
    let steps = function.steps().steps;
    let numbers: FxHashMap<_, _> =
        steps.iter().map(|step| step.instruction.line.as_ptr()).zip(0..).collect();
    let mut body = Body { steps, users: FxHashMap::default() };
    for user in function.instructions() {
        let step = numbers.get(&user.line.as_ptr()).copied();
        user.locals().for_each(|name| body.users.entry(name).or_default().push((user, step)));
    }
    let locals = function.instructions().filter(|own| own.opcode == "alloca");
    let publications = locals.filter_map(|local| body.publications(local.result()?)).flatten();
    let unread =
        publications.filter(|&at| body.nearest(at, |own| &own.successors, keeps_stores).is_none());
    let is_fence = |step: &Step| matches!(&step.action, Action::Block(call) if call.may("write"));
    let blocks = unread.filter_map(|at| body.nearest(at, |own| &own.predecessors, is_fence));
    let mark = |block| Mark::new(Fault::Traced(Trace::UnwrittenLocalPublished), block, None);
    Some(blocks.map(mark).collect())
}

/// Whether the pass takes the step to read every local whose address has escaped.
fn keeps_stores(step: &Step) -> bool {
    match &step.action {
        Action::Atomic(atomic) => atomic.ordering != Some(Ordering::Relaxed),
        Action::Block(call) => call.may("read"),
        action => matches!(action, Action::Call(_) | Action::Barrier(_)),
    }
}

impl<'a> Body<'a> {
    /// The steps that store the local's address. `None` if anything accesses the local, or may.
    fn publications(&self, local: &'a str) -> Option<Vec<usize>> {
        let (mut addresses, mut pending) = (FxHashSet::from_iter([local]), vec![local]);
        let mut stores = Vec::new();
        while let Some(address) = pending.pop() {
            for &(user, step) in self.users.get(address).into_iter().flatten() {
                match user.opcode {
                    "store" | "atomicrmw" | "cmpxchg" => stores.push(step?),
                    "call" if user.operands.contains("@llvm.lifetime.") => {}
                    "icmp" => {}
                    "getelementptr" | "ptrtoint" | "inttoptr" | "trunc" | "zext" | "or" | "add"
                    | "select" | "phi" => {
                        pending.extend(user.result().filter(|&own| addresses.insert(own)))
                    }
                    _ => return None,
                }
            }
        }
        // An address that is kept in another local is followed no further.
        let is_outside = |&store: &usize| {
            self.steps[store].memory.as_ref().is_some_and(|memory| match memory.address.base {
                Base::Stack(_) => false,
                Base::Value(name) => !addresses.contains(name),
                _ => true,
            })
        };
        stores.iter().all(is_outside).then(|| stores.into_iter().unique().collect())
    }

    /// The first step from `start` on, along `edges`, for which `wanted` holds.
    fn nearest(
        &self,
        start: usize,
        edges: impl for<'s> Fn(&'s Step<'a>) -> &'s [usize],
        wanted: impl Fn(&Step) -> bool,
    ) -> Option<Instruction<'a>> {
        let (mut seen, mut queue) = (FxHashSet::default(), VecDeque::from([start]));
        while let Some(step) = queue.pop_front().map(|at| &self.steps[at]) {
            if wanted(step) {
                return Some(step.instruction);
            }
            queue.extend(edges(step).iter().filter(|&&next| seen.insert(next)));
        }
        None
    }
}
