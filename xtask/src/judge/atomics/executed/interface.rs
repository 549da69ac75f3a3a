//! How a generated function takes its operands and gives its result.
//!
//! Rust's own calling convention is not specified, so the function's type is read from the IR.

use super::scenario::Scenario;
use crate::listing::ir::CallType;
use crate::machine::run::{Prototype, Returned, State};
use crate::machine::{Extension, Image, Scalar, Signature};
use crate::model::atomic::{AtomicClaim, Language, Operation, Shape, ValueKind, ValueType, Width};
use smallvec::SmallVec;

/// What a claim says of values, which is all of it but the orderings and the level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Task {
    pub operation: Operation,
    /// A byte for a fence, which must leave it alone.
    pub value: ValueType,
    pub shape: Shape,
    pub language: Language,
}

pub struct Interface {
    pub task: Task,
    pub prototype: Prototype,
    /// The size of a result that is written through an `sret` parameter.
    result_bytes: Option<u64>,
}

/// What a call returned.
#[derive(Debug, Clone, Copy, Default)]
pub struct Answer {
    pub value: Option<u128>,
    pub is_ok: Option<bool>,
}

impl Task {
    pub fn of(claim: &AtomicClaim) -> Self {
        let AtomicClaim { operation, value, shape, language, .. } = *claim;
        Self { operation, value: value.unwrap_or(ValueType::unsigned(Width::W8)), shape, language }
    }

    /// Which of a scenario's operands are arguments.
    pub fn arguments(&self) -> std::ops::Range<usize> {
        let count = match self.operation {
            Operation::Load | Operation::FetchNot | Operation::Fence | Operation::CompilerFence => {
                0
            }
            Operation::CompareExchange | Operation::CompareExchangeWeak => 2,
            _ => 1,
        };
        usize::from(self.shape.has_zero_operand())..count
    }

    /// `None` if the tag of a `Result` is neither `Ok` nor `Err`.
    pub fn answer(&self, tag: Option<u128>, value: Option<u128>) -> Option<Answer> {
        let is_ok = match tag.filter(|_| self.returns_outcome()) {
            None => None,
            Some(tag @ (0 | 1)) => Some((tag == 0) == (self.language == Language::Rust)),
            Some(_) => return None,
        };
        Some(Answer { value: value.filter(|_| self.returns_value()), is_ok })
    }

    pub fn returns_value(&self) -> bool {
        let returns_only_outcome =
            self.language == Language::C && self.operation.is_compare_exchange();
        self.returns() && !returns_only_outcome
    }

    pub fn returns_outcome(&self) -> bool {
        self.returns() && self.operation.has_failure_ordering()
    }

    fn returns(&self) -> bool {
        !(self.shape.drops_result()
            || self.operation == Operation::Store
            || self.operation.is_fence())
    }

    fn fits(&self, scalar: &Scalar) -> bool {
        u32::from(scalar.bits) == self.value.width.bits()
            || (self.value.kind == ValueKind::Bool && scalar.bits == 1)
    }
}

impl Interface {
    /// `None` unless `call_type` has the parameters and results that the task calls for.
    pub fn new(task: Task, call_type: CallType, image: &Image) -> Option<Self> {
        let CallType { signature, result_bytes } = call_type;
        let pointers =
            usize::from(signature.has_result_address) + usize::from(!task.operation.is_fence());
        let (addresses, operands) = signature.parameters.split_at_checked(pointers)?;
        let takes_operands = addresses.iter().all(|address| address.is_pointer)
            && operands.len() == task.arguments().len()
            && operands.iter().all(|operand| task.fits(operand));
        let fields = usize::from(task.returns_value()) + usize::from(task.returns_outcome());
        let value_bytes = u64::from(task.value.width.bytes());
        // Older compilers name a type instead of a size. A tag is then as wide as the value.
        let result_bytes = signature
            .has_result_address
            .then(|| result_bytes.unwrap_or(fields as u64 * value_bytes));
        let gives_result = match result_bytes {
            Some(bytes) => {
                task.returns_value() && (value_bytes..=fields as u64 * value_bytes).contains(&bytes)
            }
            None => {
                signature.results.len() == fields
                    && signature
                        .results
                        .last()
                        .is_none_or(|last| task.fits(last) || !task.returns_value())
            }
        };
        (takes_operands && gives_result).then_some(())?;
        Self::with_signature(task, signature, result_bytes, image)
    }

    fn with_signature(
        task: Task,
        signature: Signature,
        result_bytes: Option<u64>,
        image: &Image,
    ) -> Option<Self> {
        let mut prototype = Prototype::new(image, signature, result_bytes.unwrap_or(0))?;
        // A C compiler does not read rustc's target specification, which asks for frame pointers.
        prototype.frame_chain.take_if(|_| task.language != Language::Rust);
        Some(Self { task, prototype, result_bytes })
    }

    /// The same, with each narrow operand extended as its type is. `None` if none has junk above it.
    pub fn without_dirty_bits(&self, image: &Image) -> Option<Self> {
        let mut signature = self.prototype.signature.clone();
        let clean = if self.task.value.kind == ValueKind::Signed {
            Extension::Sign
        } else {
            Extension::Zero
        };
        let is_dirty = |scalar: &&mut Scalar| {
            !scalar.is_pointer
                && scalar.extension == Extension::Junk
                && scalar.bits < image.description().word_bits
        };
        let cleaned = signature
            .parameters
            .iter_mut()
            .filter(is_dirty)
            .map(|scalar| scalar.extension = clean)
            .count();
        Self::with_signature(self.task, signature, self.result_bytes, image).filter(|_| cleaned > 0)
    }

    pub fn arguments(&self, scenario: &Scenario, state: &State) -> SmallVec<[u128; 3]> {
        let atomic = u128::from(state.shared_address()) + scenario.offset as u128;
        let operands = scenario.operands[self.task.arguments()].iter().copied();
        (!self.task.operation.is_fence()).then_some(atomic).into_iter().chain(operands).collect()
    }

    /// `None` if the tag of a `Result` is neither `Ok` nor `Err`.
    pub fn answer(&self, returned: &Returned, state: &State) -> Option<Answer> {
        let (tag, value) = match self.result_bytes {
            None => (returned.first().copied(), returned.last().copied()),
            // rustc widens the tag to fill the room before the value.
            Some(bytes) => {
                let (buffer, bits) =
                    (self.prototype.result_buffer(), self.task.value.width.bits() as u8);
                let tag_bytes = bytes - u64::from(bits / 8);
                (state.read(buffer, (8 * tag_bytes) as u8), state.read(buffer + tag_bytes, bits))
            }
        };
        self.task.answer(tag, value)
    }
}
