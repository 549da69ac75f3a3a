//! A function's text as operations on numbered locals and blocks.

use super::operation::{Operand, Operation, Promises, Step};
use super::operators::{arithmetic, unary};
use crate::listing::ir::call::CallParts;
use crate::listing::ir::types::{array, is_type};
use crate::listing::ir::{Atomic, Function, Instruction, Module, syntax};
use crate::machine::{Binary, mask};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A function that is ready to be evaluated.
pub struct Routine<'a> {
    /// How many it has. They take the first slots.
    pub parameters: usize,
    /// The size of what the first parameter points to, if that is `sret`.
    pub result_bytes: Option<u64>,
    /// The numbers that its instructions name, each once.
    pub constants: IndexSet<u128, FxBuildHasher>,
    pub(super) slots: usize,
    /// For each slot, whether an instruction takes it as an operand.
    pub(super) is_read: Vec<bool>,
    pub(super) globals: IndexSet<&'a str, FxBuildHasher>,
    pub(super) pointer_bits: u8,
    pub(super) blocks: Vec<Vec<Step<'a>>>,
}

struct Decoder<'a> {
    module: &'a Module<'a>,
    slots: FxHashMap<&'a str, usize>,
    read: Vec<usize>,
    labels: IndexSet<&'a str, FxBuildHasher>,
    globals: IndexSet<&'a str, FxBuildHasher>,
    constants: IndexSet<u128, FxBuildHasher>,
}

/// An operand together with its type.
struct Typed<'a> {
    type_name: &'a str,
    value: Operand,
}

impl<'a> Routine<'a> {
    pub fn new(function: Function<'a>) -> Self {
        let Function { module, header, body, .. } = function;
        let mut labels = body.lines().filter_map(label).collect_vec();
        if body.lines().find(|line| !line.trim_ascii().is_empty()).and_then(label).is_none() {
            labels.insert(0, "");
        }
        let mut blocks = Vec::with_capacity(labels.len());
        blocks.extend((labels[0].is_empty()).then(Vec::new));
        let (slots, read, globals, constants) = Default::default();
        let labels = labels.into_iter().collect();
        let mut decoder = Decoder { module, slots, read, labels, globals, constants };

        let list =
            syntax::split_at_global(header).and_then(|(.., rest)| syntax::parenthesised(rest));
        let declared = syntax::fields(list.unwrap_or_default().0).map(syntax::words);
        for words in declared.clone() {
            decoder.slot(words.last().unwrap_or_default());
        }
        let sret = declared.take(1).flatten().find_map(|word| word.strip_prefix("sret"));
        let result_bytes = sret.and_then(|of| module.size_of(syntax::inside(of)));
        let parameters = decoder.slots.len();

        for line in body.lines() {
            match blocks.last_mut() {
                Some(steps) if label(line).is_none() => decoder.line(line, steps),
                _ => blocks.extend(label(line).map(|_| Vec::new())),
            }
        }
        let Decoder { slots, read, globals, constants, .. } = decoder;
        let (slots, pointer_bits) = (slots.len(), module.pointer_bits as u8);
        let mut is_read = vec![false; slots];
        read.into_iter().for_each(|slot| is_read[slot] = true);
        Self { parameters, result_bytes, constants, slots, is_read, globals, pointer_bits, blocks }
    }

    pub fn basic_blocks(&self) -> usize {
        self.blocks.len()
    }
}

fn label(line: &str) -> Option<&str> {
    let (name, rest) = syntax::name(line);
    rest.starts_with(':').then_some(name)
}

impl<'a> Decoder<'a> {
    fn line(&mut self, line: &'a str, steps: &mut Vec<Step<'a>>) {
        let text = line.trim_ascii();
        let (result, operation) = if let Some(instruction) = Instruction::parse(line) {
            let result = text.starts_with('%').then(|| syntax::words(text).next()).flatten();
            let unknown = || Operation::Unknown { has_effect: has_effect(instruction) };
            (
                result.map(|name| self.slot(name)),
                self.operation(instruction).unwrap_or_else(unknown),
            )
        } else if let Some(rest) = text.strip_prefix("to ") {
            // The second line of an `invoke`. Nothing unwinds here.
            (None, self.target(rest).map_or(Operation::Unknown { has_effect: true }, jump))
        } else {
            if let Some(Step { operation: Operation::Branch { cases, .. }, .. }) = steps.last_mut()
            {
                cases.extend(self.case(text));
            }
            return;
        };
        steps.push(Step { line: text, result, operation });
    }

    /// A further line of a `switch`.
    fn case(&mut self, text: &'a str) -> Option<(u128, usize)> {
        let (value, target) = syntax::fields(text).collect_tuple()?;
        let Operand::Constant(value) = self.typed(value)?.value else { return None };
        Some((value, self.target(target)?))
    }

    fn operation(&mut self, instruction: Instruction<'a>) -> Option<Operation<'a>> {
        let Instruction { opcode, operands, .. } = instruction;
        if let Some(atomic) = Atomic::parse(instruction, self.module.pointer_bits) {
            return self.atomic(atomic);
        }
        let is_operand = |field: &&str| !field.starts_with('!') && !field.starts_with("align ");
        let fields = syntax::fields(operands).filter(is_operand).collect_vec();
        Some(match (opcode, &fields[..]) {
            ("call" | "invoke", _) => self.call(instruction)?,
            ("icmp", [first, second]) => self.comparison(first, second)?,
            (
                "trunc" | "zext" | "sext" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast"
                | "addrspacecast",
                [cast],
            ) => {
                let (from, to) = cast.rsplit_once(" to ")?;
                self.cast(from, to, opcode == "sext")?
            }
            ("freeze", [only]) => self.cast(only, only, false)?,
            ("select", [condition, then, otherwise]) => Operation::Select {
                condition: self.operand(condition)?,
                choices: [self.operand(then)?, self.operand(otherwise)?],
            },
            ("extractvalue", [from, index]) => {
                Operation::Extract { from: self.operand(from)?, index: index.parse().ok()? }
            }
            ("insertvalue", [into, value, index]) => {
                let Typed { type_name, value: into } = self.typed(into)?;
                let count = self.module.fields_of(type_name)?.count();
                Operation::Insert {
                    into,
                    value: self.operand(value)?,
                    index: index.parse().ok()?,
                    count,
                }
            }
            ("alloca", [allocated, rest @ ..])
                if rest.iter().all(|own| own.starts_with("addrspace(")) =>
            {
                Operation::Allocate { bytes: self.module.size_of(allocated)? }
            }
            ("getelementptr", [element, base, indices @ ..]) => {
                self.offset(element, base, indices)?
            }
            ("load", [loaded, from]) => Operation::Load {
                from: self.operand(from)?,
                bits: self.module.stored_bits(type_in(loaded)?)?,
            },
            ("store", [stored, to]) => {
                let Typed { type_name, value } = self.typed(stored)?;
                Operation::Store {
                    to: self.operand(to)?,
                    value,
                    bits: self.module.stored_bits(type_name)?,
                }
            }
            ("phi", [first, ..]) => {
                let type_name = type_in(first)?;
                let incoming = fields.iter().map(|field| {
                    let pair = syntax::inside(syntax::words(field).last()?);
                    let (value, block) = syntax::fields(pair).collect_tuple()?;
                    // An entry block without a label goes by a number.
                    Some((self.block(block).unwrap_or(0), self.value(value, type_name)?))
                });
                Operation::Phi(incoming.collect::<Option<_>>()?)
            }
            ("br", [only]) => jump(self.target(only)?),
            ("br", [on, then, otherwise]) => Operation::Branch {
                on: self.operand(on)?,
                cases: vec![(1, self.target(then)?)],
                otherwise: self.target(otherwise)?,
            },
            ("switch", [on, otherwise]) => Operation::Branch {
                on: self.operand(on)?,
                cases: Vec::new(),
                otherwise: self.target(otherwise)?,
            },
            ("ret", ["void"]) => Operation::Return(None),
            ("ret", [value]) => Operation::Return(Some(self.operand(value)?)),
            ("unreachable", _) => Operation::Unreachable,
            ("udiv" | "urem", [first, second]) => {
                let (bits, operands) = self.pair(first, second)?;
                let promises = Promises::among(syntax::words(first));
                Operation::Division { gives_remainder: opcode == "urem", bits, operands, promises }
            }
            (_, [first, second]) => {
                let (bits, operands) = self.pair(first, second)?;
                let promises = Promises::among(syntax::words(first));
                Operation::Arithmetic { operator: arithmetic(opcode)?, bits, operands, promises }
            }
            _ => return None,
        })
    }

    fn atomic(&mut self, atomic: Atomic<'a>) -> Option<Operation<'a>> {
        let bits = atomic.width.map_or(128, |width| width.bits() as u8);
        let [pointer, value, expected] =
            [(atomic.pointer, self.bits("ptr")?), (atomic.value, bits), (atomic.expected, bits)]
                .map(|(word, bits)| {
                    if word.is_empty() {
                        Some(Operand::Constant(0))
                    } else {
                        self.scalar(word, bits)
                    }
                });
        Some(Operation::Atomic(atomic, [pointer?, value?, expected?]))
    }

    /// The operand in `from`, as the type in `to`.
    fn cast(&mut self, from: &'a str, to: &str, is_signed: bool) -> Option<Operation<'a>> {
        let Typed { type_name, value } = self.typed(from)?;
        let (from_bits, to_bits) = (self.bits(type_name)?, self.bits(type_in(to)?)?);
        let promises = Promises::among(syntax::words(from));
        Some(Operation::Cast { value, from_bits, to_bits, is_signed, promises })
    }

    fn comparison(&mut self, first: &'a str, second: &'a str) -> Option<Operation<'a>> {
        let predicate = syntax::words(first).take_while(|word| !is_type(word)).last()?;
        let (bits, mut operands) = self.pair(first, second)?;
        let (operator, relation) = match predicate.split_at_checked(1)? {
            ("s", relation) => (Binary::SignedLess, relation),
            ("u", relation) => (Binary::UnsignedLess, relation),
            _ => (Binary::Equal, predicate),
        };
        let (swaps, negates) = match relation {
            "eq" | "lt" => (false, false),
            "ne" | "ge" => (false, true),
            "gt" => (true, false),
            "le" => (true, true),
            _ => return None,
        };
        if swaps {
            operands.reverse();
        }
        let promises = Promises::among(syntax::words(first));
        Some(Operation::Comparison { operator, bits, operands, negates, promises })
    }

    fn offset(
        &mut self,
        element: &'a str,
        base: &'a str,
        indices: &[&'a str],
    ) -> Option<Operation<'a>> {
        let (module, mut within, mut terms) = (self.module, type_in(element)?, Vec::new());
        let is_exact = module.spells_out_padding(within);
        for (position, index) in indices.iter().enumerate() {
            let Typed { type_name, value } = self.typed(index)?;
            // The first index steps over whole elements, and each further one into the last.
            let stepped =
                if position == 0 { Some(within) } else { array(within).map(|(_, of)| of) };
            if let Some(element) = stepped {
                within = element;
                terms.push((value, self.bits(type_name)?, module.size_of(element)?));
            } else {
                let mut fields = module.fields_of(within)?;
                for earlier in fields.by_ref().take(syntax::words(index).last()?.parse().ok()?) {
                    terms.push((Operand::Constant(1), 8, module.size_of(earlier)?));
                }
                within = fields.next()?;
            }
        }
        Some(Operation::Offset {
            base: self.operand(base)?,
            terms,
            bits: self.bits("ptr")?,
            is_exact,
        })
    }

    fn call(&mut self, instruction: Instruction<'a>) -> Option<Operation<'a>> {
        let parts = CallParts::parse(instruction)?;
        let mut arguments = syntax::fields(parts.arguments);
        let callee = parts.callee.strip_prefix('@').map(|name| syntax::name(name).0);
        if let Some(name) = callee.and_then(|name| name.strip_prefix("llvm.")) {
            return self.intrinsic(name, &arguments.collect_vec());
        }
        let arguments = arguments.by_ref().map(|own| self.operand(own)).collect::<Option<_>>()?;
        Some(match callee {
            Some(callee) => Operation::Call { callee, arguments },
            None if parts.callee.starts_with("asm ") => {
                Operation::InlineAsm(instruction, arguments)
            }
            None => {
                Operation::CallThrough(self.scalar(parts.callee, self.bits("ptr")?)?, arguments)
            }
        })
    }

    fn intrinsic(&mut self, name: &str, arguments: &[&'a str]) -> Option<Operation<'a>> {
        let (stem, rest) = name.split_once('.').unwrap_or((name, ""));
        Some(match (stem, arguments) {
            ("dbg", _) => Operation::Nothing,
            ("lifetime", [.., local]) => Operation::Lifetime(self.operand(local)?),
            ("experimental", _) if rest == "noalias.scope.decl" => Operation::Nothing,
            ("trap", _) => Operation::Unreachable,
            ("assume", [condition]) => Operation::Assume(self.operand(condition)?),
            ("memcpy" | "memmove", [to, from, bytes, _]) => {
                Operation::Copy([self.operand(to)?, self.operand(from)?, self.operand(bytes)?])
            }
            ("memset", [to, byte, bytes, _]) => {
                Operation::Fill([self.operand(to)?, self.operand(byte)?, self.operand(bytes)?])
            }
            ("uadd" | "sadd" | "usub" | "ssub" | "umul" | "smul", [a, b])
                if rest.starts_with("with.overflow") =>
            {
                let ((bits, operands), is_signed) = (self.pair(a, b)?, stem.starts_with('s'));
                Operation::Overflowing {
                    operator: arithmetic(&stem[1..])?,
                    bits,
                    is_signed,
                    operands,
                }
            }
            ("fshl" | "fshr", [a, b, amount]) => {
                let (bits, [a, b]) = self.pair(a, b)?;
                let operands = [a, b, self.operand(amount)?];
                Operation::FunnelShift { is_left: stem == "fshl", bits, operands }
            }
            (_, [operand, flag @ ..]) if unary(stem).is_some() => {
                let Typed { type_name, value: operand } = self.typed(operand)?;
                let (operator, bits) = (unary(stem)?, self.bits(type_name)?);
                let is_poison_at_zero = flag.iter().any(|own| own.ends_with("true"));
                Operation::Unary { operator, bits, operand, is_poison_at_zero }
            }
            ("expect", [value, _]) => self.cast(value, value, false)?,
            (_, [a, b]) => {
                let (bits, operands) = self.pair(a, b)?;
                Operation::Arithmetic {
                    operator: arithmetic(stem)?,
                    bits,
                    operands,
                    promises: Promises::empty(),
                }
            }
            _ => return None,
        })
    }

    /// Two scalars of the type that the first gives.
    fn pair(&mut self, first: &'a str, second: &'a str) -> Option<(u8, [Operand; 2])> {
        let Typed { type_name, value } = self.typed(first)?;
        let bits = self.bits(type_name)?;
        Some((bits, [value, self.scalar(syntax::words(second).last()?, bits)?]))
    }

    fn operand(&mut self, field: &'a str) -> Option<Operand> {
        Some(self.typed(field)?.value)
    }

    /// `[FLAGS] TYPE [ATTRIBUTES] VALUE`.
    fn typed(&mut self, field: &'a str) -> Option<Typed<'a>> {
        let type_name = type_in(field)?;
        Some(Typed { type_name, value: self.value(syntax::words(field).last()?, type_name)? })
    }

    fn value(&mut self, word: &'a str, type_name: &str) -> Option<Operand> {
        if !word.starts_with('{') {
            return self.scalar(word, self.bits(type_name).unwrap_or(128));
        }
        let fields = syntax::fields(syntax::inside(word)).map(|field| self.operand(field));
        Some(fields.collect::<Option<_>>().map_or(Operand::Opaque, Operand::Struct))
    }

    fn scalar(&mut self, word: &'a str, bits: u8) -> Option<Operand> {
        let pattern = match word {
            _ if word.starts_with('%') => {
                let slot = self.slot(word);
                self.read.push(slot);
                return Some(Operand::Local(slot));
            }
            "false" | "null" | "zeroinitializer" => 0,
            "true" => 1,
            "undef" | "poison" => return Some(Operand::Opaque),
            _ if word.contains('@') => return Some(self.global(word).unwrap_or(Operand::Opaque)),
            _ => {
                let cast = syntax::words(word).last()?.strip_suffix(" to ptr)");
                let number = cast.map_or(Some(word), |cast| Some(cast.split_once(' ')?.1))?;
                number.parse::<i128>().ok()? as u128
            }
        };
        self.constants.insert(pattern & mask(bits));
        Some(Operand::Constant(pattern & mask(bits)))
    }

    /// `@name`, or a `getelementptr` of so many bytes from there.
    fn global(&mut self, word: &'a str) -> Option<Operand> {
        let word = syntax::words(word).last()?;
        let (start, offset) = match syntax::parenthesised(word) {
            Some((inside, _)) => {
                let (element, start, offset) = syntax::fields(inside).collect_tuple()?;
                (element == "i8").then_some(())?;
                (start.strip_prefix("ptr ")?, syntax::words(offset).last()?.parse::<i128>().ok()?)
            }
            None => (word, 0),
        };
        let (index, _) = self.globals.insert_full(syntax::name(start.strip_prefix('@')?).0);
        Some(Operand::Global { index, offset: offset as u128 })
    }

    fn bits(&self, type_name: &str) -> Option<u8> {
        self.module.scalar_bits(type_name)
    }

    fn slot(&mut self, name: &'a str) -> usize {
        let next = self.slots.len();
        *self.slots.entry(name).or_insert(next)
    }

    /// The block in text that starts with `label %name`.
    fn target(&self, text: &str) -> Option<usize> {
        self.block(text.strip_prefix("label ")?)
    }

    fn block(&self, text: &str) -> Option<usize> {
        let name = syntax::name(text.strip_prefix('%')?).0;
        self.labels.get_index_of(name)
    }
}

/// Of an instruction that is not known. An intrinsic can reach memory only through an argument.
fn has_effect(instruction: Instruction) -> bool {
    match CallParts::parse(instruction) {
        Some(call) if call.callee.starts_with("@llvm.") => {
            !call.callee.starts_with("@llvm.threadlocal.")
                && syntax::fields(call.arguments).any(|own| own.contains("ptr"))
        }
        Some(_) => true,
        None => {
            instruction.result().is_none()
                || matches!(
                    instruction.opcode,
                    "call" | "invoke" | "atomicrmw" | "cmpxchg" | "alloca"
                )
                || ["atomic ", "volatile "]
                    .iter()
                    .any(|word| instruction.operands.starts_with(word))
        }
    }
}

fn jump<'a>(to: usize) -> Operation<'a> {
    Operation::Branch { on: Operand::Constant(0), cases: Vec::new(), otherwise: to }
}

/// The first type in `field`. Before LLVM 15 a pointer's type could take several words.
fn type_in(field: &str) -> Option<&str> {
    let pointer = || syntax::words(field).find(|word| word.ends_with('*'));
    field
        .contains('*')
        .then(pointer)
        .flatten()
        .or_else(|| syntax::words(field).find(|word| is_type(word)))
}
