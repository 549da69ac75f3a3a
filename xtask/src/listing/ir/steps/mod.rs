//! A function as the graph of what it does to memory and to other code.
//!
//! A *site* is a step that the compiler must carry out as written: an atomic, a fence, a volatile
//! access, an `asm!` block or a barrier of `core::arch`.

mod order;
#[cfg(test)]
mod tests;

use super::address::{Address, Pointers, pointer_operand};
use super::{AsmCall, Atomic, AtomicKind, Call, Function, Instruction, syntax};
use crate::model::atomic::Width;
use regex::Regex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;

pub struct Steps<'a> {
    /// In the order of the text. The first is where the function starts.
    pub steps: Vec<Step<'a>>,
    /// The starts of the blocks that only unwinding leads to.
    pub landing_pads: Vec<usize>,
}

pub struct Step<'a> {
    /// For a `Start`, the first of its block.
    pub instruction: Instruction<'a>,
    pub action: Action<'a>,
    /// Of an atomic, a load or a store.
    pub memory: Option<Memory<'a>>,
    /// Without the way into a landing pad, which is `unwinds_to`.
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
    pub unwinds_to: Option<usize>,
    /// Whether it is a call that `unreachable` follows.
    pub diverges: bool,
}

pub enum Action<'a> {
    /// The start of a basic block.
    Start,
    Atomic(Atomic<'a>),
    /// A copy is a load and then a store, both with the call as their instruction.
    Load {
        is_volatile: bool,
    },
    Store {
        is_volatile: bool,
    },
    Block(AsmCall<'a>),
    /// An intrinsic that stands for the barrier with this mnemonic.
    Barrier(&'a str),
    /// Of a function, and not of an intrinsic.
    Call(Call<'a>),
    /// Also the end of a clean-up, after which unwinding goes on.
    Return,
}

pub struct Memory<'a> {
    pub address: Address<'a>,
    /// `None` if the size is not a constant.
    pub bits: Option<u32>,
    /// The stack or `noalias` memory whose address the function keeps to itself, or a constant.
    pub is_private: bool,
    /// The same memory, where at most callees and blocks learn its address.
    pub is_unshared: bool,
    /// Whether the address may be that of a local of the function.
    pub may_be_local: bool,
}

/// `core::arch` reaches barriers and exclusive accesses through intrinsics.
static BARRIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^llvm\.\w+\.(?:.*\.)?([lms]fence|d[ms]b|isb|[di]bar)\b").expect("it is valid")
});
static ATOMIC_ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(?:__atomic_|__sync_|llvm\.\w+\.(?:.*\.)?(?:atomic|(?:lda?|stl?)(?:r?ex|x[rp])d?)\b)",
    )
    .expect("it is valid")
});

impl<'a> Function<'a> {
    /// Whether it has a site, or calls an intrinsic or a library routine that is atomic.
    pub fn has_sites(&self) -> bool {
        self.instructions().any(|instruction| match instruction.opcode {
            "atomicrmw" | "cmpxchg" | "fence" | "callbr" => true,
            "load" | "store" => {
                ["atomic ", "volatile "].iter().any(|word| instruction.operands.starts_with(word))
            }
            "call" | "invoke" => match Call::parse(instruction) {
                Some(call) => {
                    is_volatile_copy(&call)
                        || call.is_atomic_routine()
                        || call.callee.is_some_and(|callee| BARRIER.is_match(callee))
                }
                None => true,
            },
            _ => false,
        })
    }

    pub fn steps(&self) -> Steps<'a> {
        let (blocks, pointers) = (self.blocks(), Pointers::of(self));
        let mut blocks_of_asm = self.asm_calls().into_iter().peekable();
        let (mut steps, mut starts, mut ends) = (Vec::new(), FxHashMap::default(), Vec::new());
        for block in blocks.iter().filter(|block| !block.instructions.is_empty()) {
            let start = steps.len();
            starts.insert(block.label, start);
            steps.push(Step::new(block.instructions[0], Action::Start, None));
            for &instruction in &block.instructions {
                let is_next =
                    |call: &AsmCall| std::ptr::eq(call.instruction.line, instruction.line);
                match blocks_of_asm.next_if(is_next) {
                    Some(call) => steps.push(Step::new(instruction, Action::Block(call), None)),
                    None => self.add_steps(instruction, &pointers, &mut steps),
                }
            }
            for at in start + 1..steps.len() {
                link(&mut steps, at - 1, at);
            }
            ends.push((steps.len() - 1, block));
        }
        let is_pad = |step: &Step| {
            matches!(
                step.instruction.opcode,
                "landingpad" | "cleanuppad" | "catchswitch" | "catchpad"
            )
        };
        let mut landing_pads = Vec::new();
        for (end, block) in ends {
            let is_invoke = block.instructions.last().is_some_and(|last| last.opcode == "invoke");
            for (position, label) in block.successors.iter().enumerate() {
                let is_never_taken = block.instructions.last().is_some_and(|last| {
                    last.operands.starts_with(["i1 false,", "i1 true,"][position.min(1)])
                });
                let Some(&to) = starts.get(label).filter(|_| !is_never_taken) else { continue };
                if is_pad(&steps[to])
                    || matches!(steps[end].action, Action::Return)
                    || (is_invoke && position == 1)
                {
                    steps[end].unwinds_to = Some(to);
                    landing_pads.push(to);
                } else {
                    link(&mut steps, end, to);
                }
            }
        }
        for at in 0..steps.len() {
            let is_dead_end = |next: &usize| steps[*next].instruction.opcode == "unreachable";
            steps[at].diverges = matches!(steps[at].action, Action::Call(_))
                && steps[at].successors.iter().all(is_dead_end);
        }
        landing_pads.sort_unstable();
        landing_pads.dedup();
        Steps { steps, landing_pads }
    }

    fn add_steps(
        &self,
        instruction: Instruction<'a>,
        pointers: &Pointers<'a>,
        steps: &mut Vec<Step<'a>>,
    ) {
        let memory = |pointer, bits| {
            let address = pointers.address(pointer);
            let is_invariant = instruction.operands.contains("!invariant.load");
            Memory {
                is_unshared: pointers.is_unshared(&address),
                may_be_local: pointers.may_be_local(&address),
                is_private: is_invariant || pointers.is_private(&address),
                address,
                bits,
            }
        };
        let mut add = |action, memory| steps.push(Step::new(instruction, action, memory));
        let to_bits = |bytes: u64| u32::try_from(bytes.checked_mul(8)?).ok();
        if let Some(atomic) = Atomic::parse(instruction, self.module.pointer_bits) {
            let pointer = match atomic.kind {
                AtomicKind::Load | AtomicKind::Store => pointer_operand(instruction),
                AtomicKind::Fence => None,
                _ => syntax::fields(instruction.operands).next(),
            };
            let bits = atomic.width.map(Width::bits);
            return add(Action::Atomic(atomic), pointer.map(|pointer| memory(pointer, bits)));
        }
        match instruction.opcode {
            "ret" | "resume" | "cleanupret" | "catchret" => add(Action::Return, None),
            opcode @ ("load" | "store") => {
                let is_volatile = instruction.operands.starts_with("volatile ");
                let value = syntax::fields(instruction.operands).next().unwrap_or_default();
                let bytes = syntax::words(value)
                    .nth(is_volatile.into())
                    .and_then(|name| self.module.size_of(name));
                let action = if opcode == "load" {
                    Action::Load { is_volatile }
                } else {
                    Action::Store { is_volatile }
                };
                if let Some(pointer) = pointer_operand(instruction).filter(|_| bytes != Some(0)) {
                    add(action, Some(memory(pointer, bytes.and_then(to_bits))));
                }
            }
            _ => {
                let Some(call) = Call::parse(instruction) else { return };
                let Some(name) = call.callee.filter(|_| call.is_intrinsic()) else {
                    return add(Action::Call(call), None);
                };
                let arguments: Vec<_> = call.arguments().collect();
                if let (Some(routine), [to, from, length, ..]) =
                    (bulk_routine(&call), &arguments[..])
                {
                    let bytes = syntax::words(length).last().and_then(|length| length.parse().ok());
                    let (bits, is_volatile) = (bytes.and_then(to_bits), is_volatile_copy(&call));
                    if routine != "memset" {
                        add(Action::Load { is_volatile }, Some(memory(from, bits)));
                    }
                    add(Action::Store { is_volatile }, Some(memory(to, bits)));
                } else if let Some(mnemonic) = BARRIER.captures(name).and_then(|found| found.get(1))
                {
                    add(Action::Barrier(mnemonic.as_str()), None);
                }
            }
        }
    }
}

fn link(steps: &mut [Step], from: usize, to: usize) {
    steps[from].successors.push(to);
    steps[to].predecessors.push(from);
}

fn bulk_routine<'a>(call: &Call<'a>) -> Option<&'a str> {
    let routine = call.callee?.strip_prefix("llvm.")?.split('.').next()?;
    matches!(routine, "memcpy" | "memmove" | "memset").then_some(routine)
}

fn is_volatile_copy(call: &Call) -> bool {
    bulk_routine(call).is_some()
        && call.arguments().last().is_some_and(|flag| flag.ends_with("true"))
}

impl Instruction<'_> {
    pub fn ends_life_of(self, local: &str) -> bool {
        Call::parse(self).is_some_and(|call| {
            call.callee.is_some_and(|callee| callee.starts_with("llvm.lifetime.end"))
                && call.arguments().last().and_then(|own| {
                    Some(syntax::name(syntax::words(own).last()?.strip_prefix('%')?).0)
                }) == Some(local)
        })
    }
}

impl Call<'_> {
    /// Whether it makes an atomic access, or half of one.
    pub fn is_atomic_routine(&self) -> bool {
        self.callee.is_some_and(|callee| ATOMIC_ROUTINE.is_match(callee))
    }
}

impl Steps<'_> {
    /// For each step, whether a path leads to it.
    pub fn reached(&self) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.steps.len()], vec![0]);
        while let Some(at) = pending.pop() {
            if is_reached.get_mut(at).is_some_and(|own| !std::mem::replace(own, true)) {
                pending.extend(self.steps[at].successors.iter().chain(&self.steps[at].unwinds_to));
            }
        }
        is_reached
    }
}

impl<'a> Step<'a> {
    fn new(instruction: Instruction<'a>, action: Action<'a>, memory: Option<Memory<'a>>) -> Self {
        let (successors, predecessors) = Default::default();
        Self {
            instruction,
            action,
            memory,
            successors,
            predecessors,
            unwinds_to: None,
            diverges: false,
        }
    }

    pub fn is_site(&self) -> bool {
        match self.action {
            Action::Atomic(_) | Action::Block(_) | Action::Barrier(_) => true,
            Action::Load { is_volatile } | Action::Store { is_volatile } => is_volatile,
            Action::Start | Action::Call(_) | Action::Return => false,
        }
    }

    pub fn atomic(&self) -> Option<&Atomic<'a>> {
        if let Action::Atomic(atomic) = &self.action { Some(atomic) } else { None }
    }

    /// The number that the intrinsic of a barrier is given.
    pub fn barrier_option(&self) -> Option<usize> {
        syntax::words(Call::parse(self.instruction)?.arguments().next()?).last()?.parse().ok()
    }

    /// In bytes. `None` for a copy.
    pub fn alignment(&self) -> Option<u64> {
        self.instruction.operands.rsplit_once(", align ")?.1.split(',').next()?.parse().ok()
    }

    /// What a store writes or a read-modify-write combines, such as `%v` or `1`.
    pub fn stored_value(&self) -> Option<&'a str> {
        match &self.action {
            Action::Atomic(atomic) => Some(atomic.value).filter(|value| !value.is_empty()),
            _ if self.instruction.opcode == "store" => {
                syntax::words(syntax::fields(self.instruction.operands).next()?).last()
            }
            _ => None,
        }
    }

    /// Whether it may read memory that an ordinary pointer reaches. A call is not looked into.
    pub fn reads(&self) -> bool {
        match &self.action {
            Action::Atomic(atomic) => !matches!(atomic.kind, AtomicKind::Store | AtomicKind::Fence),
            Action::Block(block) => block.may("read"),
            action => matches!(action, Action::Load { .. }),
        }
    }

    pub fn writes(&self) -> bool {
        match &self.action {
            Action::Atomic(atomic) => !matches!(atomic.kind, AtomicKind::Load | AtomicKind::Fence),
            Action::Block(block) => block.may("write"),
            action => matches!(action, Action::Store { .. }),
        }
    }
}
