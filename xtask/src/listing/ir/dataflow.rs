//! How each value of a function comes about, so that one can be computed without running the rest.

use super::call::CallParts;
use super::evaluate::operators::arithmetic;
use super::types::is_type;
use super::{Atomic, AtomicKind, Call, Function, Instruction, Step, syntax};
use crate::machine::library::operator_named;
use crate::machine::{Binary, mask, sign_extend};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Pointers are given one width, since cleaned text has no data layout.
const POINTER_BITS: u8 = 64;

/// A use of a scalar, or of one field of a struct.
#[derive(Debug, Clone, Copy)]
pub struct Use<'a> {
    /// Such as `%x`, `@X` or `7`.
    pub value: &'a str,
    pub field: usize,
    pub bits: u8,
}

pub enum Origin<'a> {
    Parameter(usize),
    Computed(Computation<'a>),
    Opaque(Formula<'a>),
    /// The result of the step with this index.
    Step(usize),
}

/// An instruction or an intrinsic that is not computed, and depends only on its operands.
pub struct Formula<'a> {
    pub name: &'a str,
    pub operands: Uses<'a>,
}

pub enum Computation<'a> {
    Binary { operator: Binary, operands: [Use<'a>; 2], negates: bool },
    Cast { value: Use<'a>, is_signed: bool },
    Select { condition: Use<'a>, choices: [&'a str; 2] },
    Extract { from: &'a str, field: usize },
    Insert { into: &'a str, value: &'a str, field: usize },
    Offset { base: Use<'a>, index: Use<'a>, scale: u64 },
}

#[derive(Default)]
pub struct BasicBlock<'a> {
    pub label: &'a str,
    /// Each with its name, and for the label of each way in the fields of the value that it takes.
    pub phis: Vec<(&'a str, Vec<(&'a str, Uses<'a>)>)>,
    /// What its last instruction branches on or returns.
    pub ends_with: Uses<'a>,
    /// The value that leads to each successor. Any other leads to the one that has none.
    pub ways: Vec<Option<u128>>,
}

pub type Uses<'a> = Vec<Use<'a>>;

pub struct Dataflow<'a> {
    /// By name, with `%`. A `phi` and a local have none.
    pub definitions: FxHashMap<&'a str, Origin<'a>>,
    /// By the index of the step that starts each.
    pub blocks: FxHashMap<usize, BasicBlock<'a>>,
}

impl<'a> Dataflow<'a> {
    /// `steps` are those of `function`.
    pub fn new(function: &Function<'a>, steps: &[Step<'a>]) -> Self {
        let is_start = |step: &Step| matches!(step.action, super::Action::Start);
        let parameters = function.parameters().enumerate().filter_map(|(index, text)| {
            Some((syntax::words(text).last()?, Origin::Parameter(index)))
        });
        let of_steps = steps.iter().enumerate().filter(|(_, step)| !is_start(step));
        let of_steps = of_steps
            .filter_map(|(index, step)| Some((name(step.instruction)?, Origin::Step(index))));
        let computed = function.instructions().filter_map(|own| {
            Some((name(own)?, Origin::Computed(Computation::parse(own, function)?)))
        });
        let opaque = function
            .instructions()
            .filter_map(|own| Some((name(own)?, Origin::Opaque(Formula::parse(own)?))));
        let blocks = function.blocks().into_iter().filter_map(|block| {
            let last = *block.instructions.last()?;
            let phis = block.instructions.iter().filter(|own| own.opcode == "phi");
            let ends_with = syntax::fields(last.operands).next().map(uses).unwrap_or_default();
            let ways = match (last.opcode, ends_with.first()) {
                ("switch", Some(&on)) => {
                    let cases = function.switch_values(last);
                    let cases = cases.map(|value| Use { value, ..on }.constant());
                    [None].into_iter().chain(cases).collect()
                }
                _ => vec![Some(1), None],
            };
            let phis = phis.filter_map(|&own| phi(own)).collect();
            Some(BasicBlock { label: block.label, phis, ends_with, ways })
        });
        Self {
            definitions: parameters.chain(opaque).chain(of_steps).chain(computed).collect(),
            blocks: steps.iter().positions(is_start).zip(blocks).collect(),
        }
    }
}

fn name(instruction: Instruction<'_>) -> Option<&str> {
    instruction.result().and_then(|_| syntax::words(instruction.line).next())
}

fn phi(instruction: Instruction<'_>) -> Option<(&str, Vec<(&str, Uses<'_>)>)> {
    let of_type = syntax::words(instruction.operands).find(|word| is_type(word))?;
    let ways = syntax::fields(instruction.operands).filter_map(|way| {
        let pair = syntax::inside(syntax::words(way).last()?);
        let (value, label) = syntax::fields(pair).collect_tuple()?;
        Some((syntax::name(label.strip_prefix('%')?).0, fields_of(of_type, value)))
    });
    Some((name(instruction)?, ways.collect()))
}

/// From a value with its type and attributes. Empty unless it is made of integers and pointers.
fn uses(typed: &str) -> Uses<'_> {
    let mut words = syntax::words(typed).skip_while(|word| !is_type(word));
    let (Some(of_type), Some(last)) = (words.next(), words.last()) else { return Uses::new() };
    fields_of(of_type, last)
}

fn fields_of<'a>(of_type: &str, value: &'a str) -> Uses<'a> {
    let types = if of_type.starts_with('{') { syntax::inside(of_type) } else { of_type };
    let fields = syntax::fields(types).enumerate().map(|(field, own)| {
        let bits = if own == "ptr" { POINTER_BITS.into() } else { syntax::integer_bits(own)? };
        Some(Use {
            value,
            field,
            bits: u8::try_from(bits).ok().filter(|own| (1..=128).contains(own))?,
        })
    });
    fields.collect::<Option<_>>().unwrap_or_default()
}

impl<'a> Use<'a> {
    /// From a scalar with its type and attributes.
    pub fn parse(typed: &'a str) -> Option<Self> {
        uses(typed).into_iter().exactly_one().ok()
    }

    pub fn fit(self, pattern: u128) -> u128 {
        pattern & mask(self.bits)
    }

    pub fn constant(self) -> Option<u128> {
        let number = match self.value {
            "true" => 1,
            "false" | "null" | "zeroinitializer" => 0,
            // The operand of a constant `inttoptr`, or a struct.
            value if value.ends_with([')', '}']) => {
                let inside = syntax::inside(value.trim_start_matches("inttoptr "));
                let field = syntax::fields(inside).nth(self.field)?;
                let value = syntax::words(field).nth(1)?;
                return Self { value, field: 0, ..self }.constant();
            }
            value => value.parse::<i128>().ok().or_else(|| self.float())?,
        };
        Some(self.fit(number as u128))
    }

    /// A `float` is written as the `double` of the same value.
    fn float(self) -> Option<i128> {
        let number = match self.value.strip_prefix("0x") {
            Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
            None => self.value.parse().ok().filter(|own: &f64| own.is_finite())?,
        };
        match self.bits {
            32 => Some((number as f32).to_bits().into()),
            64 => Some(number.to_bits().into()),
            _ => None,
        }
    }
}

impl<'a> Formula<'a> {
    fn parse(instruction: Instruction<'a>) -> Option<Self> {
        let (name, operands) = match instruction.opcode {
            "call" => {
                let call = CallParts::parse(instruction)?;
                (call.callee.strip_prefix("@llvm.")?, call.arguments)
            }
            name @ ("udiv" | "sdiv" | "urem" | "srem" | "fadd" | "fsub" | "fmul" | "fdiv") => {
                (name, instruction.operands)
            }
            _ => return None,
        };
        let (mut bits, fields) = (POINTER_BITS, syntax::fields(operands));
        let operands = fields.filter(|own| !own.starts_with('!')).filter_map(|typed| {
            // An operand without a type has that of the one before.
            bits = Use::parse(typed).map_or(bits, |own| own.bits);
            Some(Use { value: syntax::words(typed).last()?, field: 0, bits })
        });
        // A flag only says which operands give poison.
        Some(Self { name, operands: operands.filter(|own| own.bits > 1).collect() })
    }

    pub fn is_commutative(&self) -> bool {
        ["add", "mul"].iter().any(|own| self.name.contains(own))
    }
}

impl<'a> Call<'a> {
    /// The pointer that it calls through.
    pub fn target(&self) -> Option<Use<'a>> {
        let value = CallParts::parse(self.instruction).filter(|_| self.callee.is_none())?.callee;
        Some(Use { value, field: 0, bits: POINTER_BITS })
    }
}

impl<'a> Computation<'a> {
    fn parse(instruction: Instruction<'a>, function: &Function<'a>) -> Option<Self> {
        let Instruction { opcode, operands, .. } = instruction;
        let fields = syntax::fields(operands).filter(|own| !own.starts_with('!')).collect_vec();
        let value = |typed: &'a str| syntax::words(typed).last();
        let pair = |first: &'a str, second: &'a str| {
            Use::parse(first).and_then(|own| Some([own, Use { value: value(second)?, ..own }]))
        };
        Some(match (opcode, &fields[..]) {
            ("icmp", &[first, second]) => {
                let predicate = syntax::words(first).take_while(|own| !is_type(own)).last()?;
                let (order, mut operands) = (predicate.get(1..)?, pair(first, second)?);
                let operator = match predicate {
                    "eq" | "ne" => Binary::Equal,
                    _ if predicate.starts_with('s') => Binary::SignedLess,
                    _ => Binary::UnsignedLess,
                };
                if matches!(order, "gt" | "le") {
                    operands.reverse();
                }
                Self::Binary { operator, operands, negates: predicate.ends_with('e') }
            }
            ("trunc" | "zext" | "sext" | "ptrtoint" | "inttoptr" | "freeze", &[cast]) => {
                let from = cast.rsplit_once(" to ").map_or(cast, |(from, _)| from);
                Self::Cast { value: Use::parse(from)?, is_signed: opcode == "sext" }
            }
            ("select", &[condition, then, otherwise]) => Self::Select {
                condition: Use::parse(condition)?,
                choices: [value(then)?, value(otherwise)?],
            },
            ("extractvalue", &[from, field]) => {
                Self::Extract { from: value(from)?, field: field.parse().ok()? }
            }
            ("insertvalue", &[into, own, field]) => {
                Self::Insert { into: value(into)?, value: value(own)?, field: field.parse().ok()? }
            }
            ("getelementptr", &[element, base, index]) => Self::Offset {
                base: Use::parse(base)?,
                index: Use::parse(index)?,
                scale: function.module.size_of(syntax::words(element).last()?)?,
            },
            ("call", _) => {
                let call = CallParts::parse(instruction)?;
                let operator = operator(call.callee.strip_prefix("@llvm.")?.split('.').next()?)?;
                let (first, second) = syntax::fields(call.arguments).collect_tuple()?;
                Self::Binary { operator, operands: pair(first, second)?, negates: false }
            }
            (_, &[first, second]) => Self::Binary {
                operator: operator(opcode)?,
                operands: pair(first, second)?,
                negates: false,
            },
            _ => return None,
        })
    }

    /// The constant that it compares with.
    pub fn threshold(&self) -> Option<u128> {
        let Self::Binary { operator, operands, .. } = self else { return None };
        operands.iter().find_map(|own| own.constant()).filter(|_| operator.is_comparison())
    }

    /// The part of the result that `wanted` uses. Flags such as `nuw` are ignored, so none is poison.
    pub fn compute(&self, wanted: Use<'a>, mut get: impl FnMut(Use<'a>) -> u128) -> u128 {
        wanted.fit(match *self {
            Self::Binary { operator, operands: [a, b], negates } => {
                operator.apply(get(a), get(b), a.bits) ^ u128::from(negates)
            }
            Self::Cast { value, is_signed: true } => sign_extend(get(value), value.bits) as u128,
            Self::Cast { value, .. } => get(value),
            Self::Select { condition, choices } => {
                let value = choices[usize::from(get(condition) == 0)];
                get(Use { value, ..wanted })
            }
            Self::Extract { from, field } => get(Use { value: from, field, ..wanted }),
            Self::Insert { value, field, .. } if field == wanted.field => {
                get(Use { value, field: 0, ..wanted })
            }
            Self::Insert { into, .. } => get(Use { value: into, ..wanted }),
            Self::Offset { base, index, scale } => {
                let distance = sign_extend(get(index), index.bits).wrapping_mul(scale.into());
                get(base).wrapping_add(distance as u128)
            }
        })
    }
}

/// By the name of an instruction, an intrinsic or the operation of an `atomicrmw`.
fn operator(name: &str) -> Option<Binary> {
    arithmetic(name).or_else(|| operator_named(name))
}

impl<'a> Step<'a> {
    pub fn address_operand(&self) -> Option<Use<'a>> {
        let value = match self.atomic() {
            Some(atomic) => atomic.pointer,
            None if self.instruction.opcode == "call" => return None,
            None => syntax::words(super::address::pointer_operand(self.instruction)?).last()?,
        };
        self.memory.as_ref().map(|_| Use { value, field: 0, bits: POINTER_BITS })
    }

    /// Of a copy or a fill: where it writes, its source or its byte, and its length.
    pub fn bulk_operands(&self) -> Option<[Use<'a>; 3]> {
        let call = Call::parse(self.instruction).filter(|_| self.memory.is_some())?;
        call.arguments().map_while(Use::parse).next_array()
    }

    /// What it stores, combines or compares with, or the arguments of a block.
    pub fn value_operands(&self) -> Uses<'a> {
        if let super::Action::Block(block) = &self.action {
            return block.arguments().filter_map(Use::parse).collect();
        }
        let bits = self.memory.as_ref().and_then(|own| u8::try_from(own.bits?).ok());
        let expected = self.atomic().map(|own| own.expected).filter(|own| !own.is_empty());
        let values = self.stored_value().into_iter().chain(expected);
        let bits = bits.filter(|bits| (1..=128).contains(bits));
        values.filter_map(|value| Some(Use { value, field: 0, bits: bits? })).collect()
    }
}

impl Atomic<'_> {
    /// What it leaves in memory that held `before`. An unknown operation counts as a swap.
    pub fn outcome(&self, before: u128, operand: u128, bits: u8) -> u128 {
        let operator = operator(self.operation).filter(|_| self.kind == AtomicKind::Rmw);
        operator.unwrap_or(Binary::Second).apply(before & mask(bits), operand, bits)
    }
}
