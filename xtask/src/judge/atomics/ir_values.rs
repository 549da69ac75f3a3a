//! Evaluates the IR of an atomic operation: the address, the operands and the result must be right.

use super::executed::{Answer, Task};
use super::rules::IR_VALUES;
use crate::listing::ir::evaluate::{AtomicOperands, Evaluator, Fields, Host, Routine};
use crate::listing::ir::{Atomic, AtomicKind, Function, Module};
use crate::machine::{Binary, library};
use crate::model::atomic::{AtomicClaim, Language, Operation, Ordering, ValueKind};
use crate::model::execution::{Flaw, Halt, Mistake, Number};
use crate::model::fault::{IrCall, IrFault};
use crate::model::operation::{step, valid_bits};
use crate::model::{Finding, Note};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

/// The atomic's address. The evaluator has no object there, so a plain access to it halts.
const ADDRESS: u128 = 0xfef0;
const PATTERNS: [u128; 3] = [
    0x6a09_e667_f3bc_c908_b2fb_1366_ea95_7d3e,
    0x3c6e_f372_fe94_f82b_e739_80c0_b9db_9069,
    0x510e_527f_ade6_82d1_de49_e330_e42b_4cbb,
];

pub struct IrValues<'a> {
    module: &'a Module<'a>,
    evaluator: Evaluator<'a>,
    /// The functions that were found right, without their names and orderings.
    passed: FxHashSet<(Task, String)>,
}

#[derive(Debug, Clone, Copy)]
struct Trial {
    initial: u128,
    operands: [u128; 2],
    interference: Interference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Interference {
    None,
    /// The first weak `cmpxchg` fails whatever it finds.
    SpuriousFailure,
    /// Another thread writes this before the second access.
    Write(u128),
}

/// The atomic while a trial runs.
struct Cell<'t> {
    task: &'t Task,
    trial: Trial,
    held: u128,
    /// What it held just before the latest access.
    found: u128,
    accesses: usize,
    has_failed_spuriously: bool,
    /// Whether that was the latest access.
    ends_spuriously: bool,
    fault: Option<IrFault>,
}

impl<'a> IrValues<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self { module, evaluator: Evaluator::new(module), passed: FxHashSet::default() }
    }

    pub fn judge(&mut self, claim: &AtomicClaim, symbol: &str) -> Option<Finding> {
        let function = self.module.function(symbol)?;
        let task = claim.value.map(|_| Task::of(claim))?;
        let key = (task, without_orderings(function));
        if self.passed.contains(&key) {
            return None;
        }
        let routine = Routine::new(function);
        let finding = trials(&task).find_map(|trial| self.attempt(&task, &routine, trial));
        let finding = finding.or_else(|| {
            let promise =
                (claim.language == Language::Rust).then(|| false_promise(&task, function))??;
            Some(Finding::new(&IR_VALUES, IrFault::FalsePromise(promise)))
        });
        self.passed.extend(finding.is_none().then_some(key));
        finding
    }

    /// For a function that calls into `core`. The machine model runs the same code at length, so a
    /// match and a mismatch are enough here, and what only the model can follow is left to it.
    pub fn judge_briefly(&mut self, claim: &AtomicClaim, symbol: &str) -> Option<Finding> {
        let task = claim.value.map(|_| Task::of(claim))?;
        let routine = Routine::new(self.module.function(symbol)?);
        let Trial { operands: [x, _], .. } = trials(&task).next()?;
        let operands = [x, !x & valid_bits(task.value)];
        let trials =
            operands.map(|initial| Trial { initial, operands, interference: Interference::None });
        let finding = trials.into_iter().find_map(|trial| self.attempt(&task, &routine, trial))?;
        let is_beyond = finding.fault == IrFault::Halted(Halt::Instruction(Flaw::Unknown)).into();
        (!is_beyond).then_some(finding)
    }

    fn attempt(&mut self, task: &Task, routine: &Routine<'a>, trial: Trial) -> Option<Finding> {
        let Trial { initial, operands, interference } = trial;
        self.evaluator.memory.clear();
        let buffer = routine.result_bytes.and_then(|bytes| self.evaluator.memory.allocate(bytes));
        let passed = operands[task.arguments()].iter().copied();
        let arguments: Fields =
            buffer.map(u128::from).into_iter().chain([ADDRESS]).chain(passed).collect();
        if arguments.len() != routine.parameters {
            return Some(Finding::new(&IR_VALUES, IrFault::OtherSignature));
        }
        let mut cell = Cell {
            task,
            trial,
            held: initial,
            found: initial,
            accesses: 0,
            has_failed_spuriously: false,
            ends_spuriously: false,
            fault: None,
        };
        let (fault, line) = match self.evaluator.run(routine, &arguments, &mut cell) {
            Ok(returned) => {
                let answer = self.answer(task, &returned, buffer.zip(routine.result_bytes));
                (cell.fault(answer)?, None)
            }
            Err(stopped) => {
                (cell.fault.unwrap_or(IrFault::Halted(stopped.halt)), Some(stopped.line))
            }
        };
        let call = IrCall {
            initial: Number(initial),
            operands: operands[..task.arguments().end].iter().copied().map(Number).collect(),
            fails_spuriously: cell.has_failed_spuriously,
            overwritten: match interference {
                Interference::Write(value) if cell.accesses > 1 => Some(Number(value)),
                _ => None,
            },
        };
        let at = line.map(|line| Note::IrInstruction(line.to_owned()));
        Some(Finding::new(&IR_VALUES, fault).with(at).with([Note::IrCall(call.into())]))
    }

    /// `buffer` is the address and the size of a result in memory.
    fn answer(&self, task: &Task, returned: &Fields, buffer: Option<(u64, u64)>) -> Option<Answer> {
        let Some((address, bytes)) = buffer else {
            return task.answer(returned.first().copied(), returned.last().copied());
        };
        // rustc widens the tag to fill the room before the value.
        let (memory, width) = (&self.evaluator.memory, task.value.width);
        let tag_bytes = bytes.checked_sub(width.bytes().into()).filter(|&bytes| bytes <= 16)?;
        let tag = (tag_bytes > 0).then(|| memory.read(address, 8 * tag_bytes as u8)).flatten();
        task.answer(tag, memory.read(address + tag_bytes, width.bits() as u8))
    }
}

/// What would let LLVM drop or move the access once the function is inlined. LLVM Language
/// Reference, "Parameter Attributes", "Function Attributes" and "'load' Instruction".
fn false_promise(task: &Task, function: Function) -> Option<String> {
    let accesses = function.atomics().filter(|own| own.kind != AtomicKind::Fence).collect_vec();
    // Only a `bool` leaves some patterns of its bits unused.
    let takes_any_value = task.value.kind != ValueKind::Bool;
    let narrowing = ["!range", "!nonnull"].into_iter().filter(|_| takes_any_value);
    let is_attached = |name: &&str| accesses.iter().any(|own| own.instruction.line.contains(name));
    if let Some(metadata) = narrowing.chain(["!invariant.load"]).find(is_attached) {
        return Some(metadata.to_owned());
    }
    let reads = accesses.iter().any(|own| own.kind != AtomicKind::Store);
    let writes = accesses.iter().any(|own| own.kind != AtomicKind::Load);
    let is_false = |attribute: &&String| match attribute.as_str() {
        "noalias" | "readnone" | "memory(none)" => reads || writes,
        "readonly" | "memory(read)" | "memory(argmem: read)" => writes,
        "writeonly" | "memory(write)" | "memory(argmem: write)" => reads,
        _ => false,
    };
    let signature = function.signature();
    let returns_any_value = takes_any_value && task.returns_value() && !task.returns_outcome();
    let narrows_result = |name: &&str| returns_any_value && signature.result.has(name);
    if let Some(attribute) = ["range", "nonnull"].into_iter().find(narrows_result) {
        return Some(attribute.to_owned());
    }
    let address = signature.parameters.iter().find(|parameter| !parameter.has("sret"))?;
    address.attributes.iter().chain(&signature.attributes).find(is_false).cloned()
}

/// Each bit of each operand goes both ways, against values that let every operator show it.
fn trials(task: &Task) -> impl Iterator<Item = Trial> + use<> {
    let (operation, all) = (task.operation, valid_bits(task.value));
    let both_ways = |pattern: u128| vec![pattern & all, !pattern & all];
    let firsts = if task.shape.has_zero_operand() { vec![0] } else { both_ways(PATTERNS[0]) };
    let seconds = if operation.is_compare_exchange() { both_ways(PATTERNS[1]) } else { vec![0] };
    iproduct!(firsts, seconds).flat_map(move |(x, y)| {
        let extremes = match operation {
            Operation::FetchMax | Operation::FetchMin => vec![0, all, all >> 1, all - (all >> 1)],
            _ => vec![0, all],
        };
        let interferences = match operation {
            Operation::CompareExchangeWeak => vec![Interference::SpuriousFailure],
            Operation::FetchUpdate => {
                vec![
                    Interference::SpuriousFailure,
                    Interference::Write(x),
                    Interference::Write(!x & all),
                ]
            }
            _ => Vec::new(),
        };
        let initials = extremes.into_iter().chain([x, PATTERNS[2] & all]);
        iproduct!(initials, [Interference::None].into_iter().chain(interferences))
            .map(move |(initial, interference)| Trial { initial, operands: [x, y], interference })
    })
}

/// The parameters and the body. No ordering changes a value.
fn without_orderings(function: Function) -> String {
    let parameters = function.header.split_once(function.defined_as).unwrap_or_default().1;
    let words = function.body.split(' ');
    let kept = words.filter(|word| Ordering::from_llvm(word.trim_end_matches(',')).is_none());
    std::iter::once(parameters).chain(kept).join(" ")
}

impl Cell<'_> {
    /// What is wrong with a call that returned. `answer` is `None` if it is neither `Ok` nor `Err`.
    fn fault(&self, answer: Option<Answer>) -> Option<IrFault> {
        let Self { task, found, held, .. } = *self;
        let [x, y] = self.trial.operands;
        // The closure of `fetch_update` gives up on its operand, and otherwise stores that.
        let y = if task.operation == Operation::FetchUpdate { x } else { y };
        let due = step(task.operation, task.value, found, x, y);
        let gives_up = self.ends_spuriously && task.operation == Operation::CompareExchangeWeak;
        let (stored, succeeds) =
            if gives_up { (found, Some(false)) } else { (due.stored, due.succeeds) };
        let mistake = match answer {
            _ if held != stored && task.operation.reads_and_writes() && succeeds.is_none() => {
                return Some(IrFault::WrongOperand);
            }
            _ if held != stored => Mistake::StoredValue,
            None => Mistake::Outcome,
            Some(Answer { is_ok, .. }) if task.returns_outcome() && is_ok != succeeds => {
                Mistake::Outcome
            }
            Some(Answer { value, .. }) if task.returns_value() && value != Some(found) => {
                Mistake::ReturnedValue
            }
            Some(_) => return None,
        };
        Some(IrFault::Wrong(mistake))
    }

    fn misplaced_operand(&self, kind: AtomicKind, operands: AtomicOperands) -> Option<IrFault> {
        let [current, new] = self.trial.operands;
        let takes_arguments =
            kind == AtomicKind::CompareExchange && self.task.operation.is_compare_exchange();
        if operands.pointer != ADDRESS {
            Some(IrFault::WrongAddress(kind))
        } else if takes_arguments && operands.expected != current {
            Some(IrFault::WrongExpectedValue)
        } else {
            (takes_arguments && operands.value != new).then_some(IrFault::WrongNewValue)
        }
    }
}

impl Host for Cell<'_> {
    fn atomic(&mut self, atomic: &Atomic, operands: AtomicOperands) -> Result<Fields, Halt> {
        self.fault = self.misplaced_operand(atomic.kind, operands);
        if self.fault.is_some() {
            return Err(Halt::Trap);
        }
        self.accesses += 1;
        if let (Interference::Write(value), 2) = (self.trial.interference, self.accesses) {
            self.held = value;
        }
        self.ends_spuriously = atomic.weak
            && self.trial.interference == Interference::SpuriousFailure
            && !self.has_failed_spuriously;
        self.has_failed_spuriously |= self.ends_spuriously;
        self.found = self.held;
        let succeeds = self.found == operands.expected && !self.ends_spuriously;
        let operator = match atomic.kind {
            AtomicKind::Rmw => {
                library::operator_named(atomic.operation).ok_or(Halt::Instruction(Flaw::Unknown))?
            }
            AtomicKind::Store => Binary::Second,
            AtomicKind::CompareExchange if succeeds => Binary::Second,
            AtomicKind::CompareExchange => return Ok(smallvec![self.found, 0]),
            AtomicKind::Load | AtomicKind::Fence => return Ok(smallvec![self.found]),
        };
        self.held = operator.apply(self.found, operands.value, self.task.value.width.bits() as u8);
        Ok(if atomic.kind == AtomicKind::CompareExchange {
            smallvec![self.found, 1]
        } else {
            smallvec![self.found]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fault;
    use crate::model::atomic::{OptLevel, Shape, ValueType, Width};
    use IrFault::*;

    /// The fault of an operation on a `u32` whose body has these lines, separated by ` ; `.
    fn fault(operation: Operation, parameters: &str, body: &str) -> Option<Fault> {
        let indented =
            |line: &str| if line.ends_with(':') { line.to_owned() } else { format!("  {line}") };
        let body = body.split(" ; ").map(indented).join("\n");
        let text = format!("define void @f({parameters}) {{\nstart:\n{body}\n}}\n");
        let claim = AtomicClaim {
            operation,
            value: Some(ValueType::unsigned(Width::W32)),
            ordering: Ordering::Relaxed,
            failure: operation.has_failure_ordering().then_some(Ordering::Relaxed),
            shape: Shape::Used,
            level: OptLevel::O3,
            language: Language::Rust,
        };
        let module = Module::parse(&text);
        IrValues::new(&module).judge(&claim, "f").map(|finding| finding.fault)
    }

    #[test]
    fn an_attribute_that_rules_out_the_access_is_found() {
        let store = "store atomic i32 %x, ptr %a monotonic, align 4 ; ret void";
        let load = "%v = load atomic i32, ptr %a monotonic, align 4 ; ret i32 %v";
        let ranged = load.replace("align 4", "align 4, !range !0");
        let invariant = load.replace("align 4", "align 4, !invariant.load !0");
        for (operation, parameters, body, promise) in [
            (Operation::Store, "ptr writeonly %a, i32 %x", store, None),
            (Operation::Store, "ptr readonly %a, i32 %x", store, Some("readonly")),
            (Operation::Load, "ptr readonly %a", load, None),
            (Operation::Load, "ptr noalias %a", load, Some("noalias")),
            (Operation::Load, "ptr writeonly %a", load, Some("writeonly")),
            (Operation::Load, "ptr %a", &ranged, Some("!range")),
            (Operation::Load, "ptr %a", &invariant, Some("!invariant.load")),
        ] {
            let due = promise.map(|promise| FalsePromise(promise.to_owned()).into());
            assert_eq!(fault(operation, parameters, body), due, "{parameters}");
        }
    }

    #[test]
    fn each_misplaced_value_is_found() {
        let exchange = "%pair = cmpxchg weak ptr %a, i32 %x, i32 %y monotonic monotonic, align 4 ; \
            %old = extractvalue { i32, i1 } %pair, 0 ; %ok = extractvalue { i32, i1 } %pair, 1 ; \
            %failed = xor i1 %ok, true ; %tag = zext i1 %failed to i32 ; store i32 %tag, ptr %out ; \
            %field = getelementptr i8, ptr %out, i64 4 ; store i32 %old, ptr %field ; ret void";
        let update = "%first = load atomic i32, ptr %a monotonic, align 4 ; br label %retry ; retry: ; \
            %old = phi i32 [ %first, %start ], [ %found, %try ] ; %same = icmp eq i32 %old, %x ; \
            br i1 %same, label %end, label %try ; try: ; \
            %pair = cmpxchg weak ptr %a, i32 %old, i32 %x monotonic monotonic, align 4 ; \
            %found = extractvalue { i32, i1 } %pair, 0 ; %ok = extractvalue { i32, i1 } %pair, 1 ; \
            br i1 %ok, label %end, label %retry ; end: ; %tag = zext i1 %same to i32 ; \
            %half = insertvalue { i32, i32 } poison, i32 %tag, 0 ; \
            %all = insertvalue { i32, i32 } %half, i32 %old, 1 ; ret { i32, i32 } %all";
        let (one, two) = ("ptr %a, i32 %x", "ptr sret([8 x i8]) %out, ptr %a, i32 %x, i32 %y");
        let table: [(_, _, _, &[_]); 4] = [
            (
                Operation::FetchMin,
                one,
                "%v = and i32 %x, -1 ; %p = getelementptr i8, ptr %a, i64 0 ; \
                 %old = atomicrmw umin ptr %p, i32 %v monotonic, align 4 ; ret i32 %old",
                &[
                    ("-1", "2147483647", WrongOperand),
                    ("i64 0", "i64 4", WrongAddress(AtomicKind::Rmw)),
                    ("ret i32 %old", "ret i32 %x", Wrong(Mistake::ReturnedValue)),
                    ("ret i32 %old", "ret void", Wrong(Mistake::ReturnedValue)),
                    ("ret", "store i32 0, ptr %a ; ret", Halted(Halt::StrayAccess)),
                    ("and", "sdiv", Halted(Halt::Instruction(Flaw::Unknown))),
                ],
            ),
            (
                Operation::Store,
                one,
                "store atomic i32 %x, ptr %a monotonic, align 4 ; ret void",
                &[("i32 %x,", "i32 0,", Wrong(Mistake::StoredValue))],
            ),
            (
                Operation::CompareExchangeWeak,
                two,
                exchange,
                &[
                    ("i32 %x, i32 %y", "i32 %y, i32 %x", WrongExpectedValue),
                    ("i32 %y", "i32 %x", WrongNewValue),
                    ("true", "false", Wrong(Mistake::Outcome)),
                    // Right for a strong compare-exchange.
                    ("xor i1 %ok, true", "icmp ne i32 %old, %x", Wrong(Mistake::Outcome)),
                    ("store i32 %old", "store i32 %x", Wrong(Mistake::ReturnedValue)),
                ],
            ),
            (
                Operation::FetchUpdate,
                one,
                update,
                &[
                    ("[ %found,", "[ %first,", Halted(Halt::NoProgress)),
                    (
                        "label %end, label %retry",
                        "label %end, label %end",
                        Wrong(Mistake::StoredValue),
                    ),
                ],
            ),
        ];
        for (operation, parameters, body, damages) in table {
            assert_eq!(fault(operation, parameters, body), None, "{operation}");
            for (from, to, due) in damages {
                let found = fault(operation, parameters, &body.replace(from, to));
                assert_eq!(found, Some(due.clone().into()), "{operation}: {from} to {to}");
            }
        }
        assert_eq!(fault(Operation::Load, one, "ret void"), Some(OtherSignature.into()));
    }
}
