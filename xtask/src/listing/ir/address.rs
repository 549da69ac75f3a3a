//! Where a pointer of the IR points: the object that it is derived from, and how far into it.

use super::call::CallParts;
use super::types::{array, is_type};
use super::{Function, Instruction, Module, syntax};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A pointer that is derived in more steps than this counts as a value of its own.
const LONGEST_DERIVATION: u8 = 12;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address<'a> {
    pub base: Base<'a>,
    /// In bytes. `None` if it depends on a value.
    pub offset: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Base<'a> {
    Argument {
        index: usize,
        is_noalias: bool,
    },
    Global(&'a str),
    /// An `alloca`, by its name.
    Stack(&'a str),
    /// The offset is the whole address, as that of a device register.
    Zero,
    /// The result of the load of this name, which reads at `from`.
    Loaded {
        name: &'a str,
        from: Rc<Address<'a>>,
    },
    /// Any other value, such as a `phi` or the result of a call, by its name.
    Value(&'a str),
}

impl Base<'_> {
    /// Whether other code can reach it only by being told where it is.
    fn is_owned(&self) -> bool {
        matches!(self, Self::Stack(_) | Self::Argument { is_noalias: true, .. })
    }
}

impl Address<'_> {
    pub fn is_global(&self) -> bool {
        matches!(self.base, Base::Global(_))
    }

    /// Whether accesses of so many bits at the two addresses surely share no byte.
    pub fn is_apart_from(&self, bits: Option<u32>, other: &Self, other_bits: Option<u32>) -> bool {
        let is_object = |base: &Base| matches!(base, Base::Global(_) | Base::Stack(_));
        if self.base != other.base {
            return is_object(&self.base) && is_object(&other.base);
        }
        let ends_before = |first: &Self, bits: Option<u32>, second: &Self| {
            Some(first.offset?.checked_add(i64::from(bits? / 8))? <= second.offset?)
        };
        ends_before(self, bits, other) == Some(true)
            || ends_before(other, other_bits, self) == Some(true)
    }
}

/// The pointers of one function.
pub struct Pointers<'a> {
    module: &'a Module<'a>,
    arguments: FxHashMap<&'a str, Base<'a>>,
    definitions: FxHashMap<&'a str, Instruction<'a>>,
    /// The locals and `noalias` arguments whose address other code may learn.
    escaped: FxHashSet<Base<'a>>,
    /// Those of them whose address is written to memory that is not a local, or made a number.
    shared: FxHashSet<Base<'a>>,
}

impl<'a> Pointers<'a> {
    pub fn of(function: &Function<'a>) -> Self {
        let arguments = function.parameters().enumerate().filter_map(|(index, parameter)| {
            let is_noalias = syntax::words(parameter).any(|word| word == "noalias");
            Some((local(syntax::words(parameter).last()?)?, Base::Argument { index, is_noalias }))
        });
        let definitions = function.instructions().filter_map(|own| Some((own.result()?, own)));
        let mut pointers = Self {
            module: function.module,
            arguments: arguments.collect(),
            definitions: definitions.collect(),
            escaped: FxHashSet::default(),
            shared: FxHashSet::default(),
        };
        for instruction in function.instructions() {
            let bases: Vec<_> = published(instruction)
                .into_iter()
                .map(|own| pointers.address(own).base)
                .filter(Base::is_owned)
                .collect();
            let shares = !bases.is_empty()
                && match instruction.opcode {
                    "store" => pointer_operand(instruction)
                        .is_some_and(|to| !matches!(pointers.address(to).base, Base::Stack(_))),
                    opcode => matches!(opcode, "atomicrmw" | "cmpxchg" | "ptrtoint"),
                };
            pointers.shared.extend(bases.iter().filter(|_| shares).cloned());
            pointers.escaped.extend(bases);
        }
        // A local with an atomic in it is handed out so that other threads can use it.
        let holders = function.atomics().map(|atomic| pointers.address(atomic.pointer).base);
        let holders: Vec<_> = holders
            .filter(|base| matches!(base, Base::Stack(_)) && pointers.escaped.contains(base))
            .collect();
        pointers.shared.extend(holders);
        pointers
    }

    /// `operand` is a value with or without its type and attributes: `%p`, `ptr noundef @X`.
    pub fn address(&self, operand: &'a str) -> Address<'a> {
        self.derive(operand, LONGEST_DERIVATION)
    }

    /// Whether it is a local, or a `phi` or `select` that may choose one.
    pub fn may_be_local(&self, address: &Address<'a>) -> bool {
        let (mut pending, mut seen) = (vec![address.base.clone()], FxHashSet::default());
        while let Some(base) = pending.pop() {
            match base {
                Base::Stack(_) => return true,
                Base::Value(name)
                    if seen.len() < LONGEST_DERIVATION.into() && seen.insert(name) =>
                {
                    let made = self.definitions.get(name).filter(|own| {
                        matches!(own.opcode, "phi" | "select" | "freeze" | "inttoptr" | "ptrtoint")
                    });
                    pending.extend(
                        made.into_iter()
                            .flat_map(|&own| published(own))
                            .map(|own| self.address(own).base),
                    );
                }
                _ => {}
            }
        }
        false
    }

    /// Whether no other thread, handler or `asm!` block can write there or see a write.
    pub fn is_private(&self, address: &Address<'a>) -> bool {
        match &address.base {
            Base::Global(name) => self.module.constants.contains(name),
            base => base.is_owned() && !self.escaped.contains(base),
        }
    }

    /// Whether it is a local or `noalias` memory that the function does not hand to other threads.
    pub fn is_unshared(&self, address: &Address<'a>) -> bool {
        address.base.is_owned() && !self.shared.contains(&address.base)
    }

    fn derive(&self, operand: &'a str, steps: u8) -> Address<'a> {
        let at = |base| Address { base, offset: Some(0) };
        let last = syntax::words(operand).last().unwrap_or_default();
        let known = || {
            let steps = steps.checked_sub(1)?;
            if let Some(name) = last.strip_prefix('@') {
                return Some(at(Base::Global(syntax::name(name).0)));
            }
            if let Some(name) = local(last) {
                return match self.arguments.get(name) {
                    Some(argument) => Some(at(argument.clone())),
                    None => self.result(name, *self.definitions.get(name)?, steps),
                };
            }
            let (inside, _) = syntax::parenthesised(last).unwrap_or_default();
            match syntax::words(operand).find(|word| matches!(*word, "inttoptr" | "getelementptr"))
            {
                Some("inttoptr") => Some(Address {
                    base: Base::Zero,
                    offset: syntax::words(inside).nth(1)?.parse().ok(),
                }),
                Some(_) => self.element(inside, steps),
                None => (last == "null").then(|| at(Base::Zero)),
            }
        };
        known().unwrap_or_else(|| at(Base::Value(local(last).unwrap_or(last))))
    }

    fn result(&self, name: &'a str, made: Instruction<'a>, steps: u8) -> Option<Address<'a>> {
        let base = match made.opcode {
            "getelementptr" => return self.element(made.operands, steps),
            "alloca" => Base::Stack(name),
            // A driver keeps the address of its device as a number.
            "inttoptr" => return Some(self.derive(made.operands.split_once(" to ")?.0, steps)),
            "add" => {
                let mut fields = syntax::fields(made.operands);
                let (from, distance) =
                    (self.derive(fields.next()?, steps), fields.next()?.parse().ok()?);
                return Some(Address {
                    offset: from.offset.and_then(|own| own.checked_add(distance)),
                    ..from
                });
            }
            "load" => {
                let from = self.derive(pointer_operand(made)?, steps);
                Base::Loaded { name, from: Rc::new(from) }
            }
            _ => return None,
        };
        Some(Address { base, offset: Some(0) })
    }

    /// From the operands of a `getelementptr`.
    fn element(&self, operands: &'a str, steps: u8) -> Option<Address<'a>> {
        let mut fields = syntax::fields(operands).take_while(|field| !field.starts_with('!'));
        let mut within = syntax::words(fields.next()?).find(|word| is_type(word))?;
        let Address { base, offset } = self.derive(fields.next()?, steps);
        let mut distances = fields.enumerate().map(|(position, index)| {
            let index: i64 = syntax::words(index).last()?.parse().ok()?;
            // The first index steps over whole elements, and each further one into the last.
            if position > 0 {
                within = array(within)?.1;
            }
            index.checked_mul(self.module.size_of(within)?.try_into().ok()?)
        });
        let add = |offset| distances.try_fold(offset, |sum: i64, more| sum.checked_add(more?));
        Some(Address { base, offset: offset.and_then(add) })
    }
}

/// The address operand of a `load` or a `store`, less the ordering that may trail it.
pub(super) fn pointer_operand(access: Instruction<'_>) -> Option<&str> {
    let operand = syntax::fields(access.operands).nth(1)?;
    let is_trailer = |word: &&str| word.starts_with(|c: char| c.is_ascii_lowercase());
    let words = syntax::words(operand).filter(|word| !is_trailer(word) || *word == "null");
    let last = words.last()?;
    Some(&operand[..last.as_ptr().addr() - operand.as_ptr().addr() + last.len()])
}

fn local(word: &str) -> Option<&str> {
    word.strip_prefix('%').map(|name| syntax::name(name).0)
}

/// The operands of `instruction` that may outlive it as a pointer which other code can follow.
fn published(instruction: Instruction<'_>) -> Vec<&str> {
    let locals = |text| {
        let starts = str::match_indices(text, '%').map(|(start, _)| start);
        let name = move |start: usize| {
            let rest = syntax::name(&text[start + 1..]).1;
            &text[start..text.len() - rest.len()]
        };
        starts.map(name)
    };
    let fields = || syntax::fields(instruction.operands);
    match instruction.opcode {
        "load" | "getelementptr" | "icmp" | "alloca" | "br" | "switch" => Vec::new(),
        "store" => fields().take(1).flat_map(locals).collect(),
        "atomicrmw" | "cmpxchg" => fields().skip(1).flat_map(locals).collect(),
        _ => match CallParts::parse(instruction) {
            Some(call) if call.callee.starts_with("@llvm.") => Vec::new(),
            Some(call) => {
                let is_lent = |word: &str| {
                    matches!(word, "nocapture" | "captures(none)" | "captures(address)")
                        || word.starts_with("sret(")
                };
                let kept = syntax::fields(call.arguments)
                    .filter(|argument| !syntax::words(argument).any(is_lent));
                kept.flat_map(locals).collect()
            }
            None => locals(instruction.operands).collect(),
        },
    }
}
