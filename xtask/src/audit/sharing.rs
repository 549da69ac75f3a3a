//! The rules for registers that the compiler may give to two uses at once.
//!
//! Each such choice is run beside the one in which the two are apart. If any result, address, stored value
//! or condition then differs, the block works only by the luck of the allocation.

use super::interface::Bound;
use super::subject::Subject;
use crate::machine::follow::{Entry, State, Words};
use crate::machine::{Part, Register};
use crate::model::audit::{Breach, Direction, Finding};
use itertools::Itertools;

/// Before it, LLVM could give a late output the register that an unused one names (llvm-project #57550).
const FIRST_LLVM_WITH_OUTPUTS_APART: u64 = 19;

/// Two registers that may be one.
struct Pair {
    breach: Breach,
    /// The first of each two is given up for the second.
    shared: Vec<(Register, Register)>,
    /// Whether their bits lie in the same places. Otherwise they cannot be run as one, and are taken to clash.
    is_alike: bool,
    /// An input that must be intact at the end.
    kept: Option<usize>,
    /// An output whose value does not count.
    unused: Option<usize>,
}

pub fn findings(mut subject: Subject, llvm_major: Option<u64>) -> Vec<Finding> {
    let (mut words, mut findings) = (std::mem::take(&mut subject.words), Vec::<Finding>::new());
    let mut pairs = lateouts(&subject).chain(saved_registers(&subject)).collect_vec();
    if llvm_major.is_some_and(|own| own < FIRST_LLVM_WITH_OUTPUTS_APART) {
        pairs.extend(late_outputs(&subject));
    }
    for pair in pairs {
        let is_repeated = |own: &Finding| match (&own.breach, &pair.breach) {
            (Breach::EarlyLateout { output: a, .. }, Breach::EarlyLateout { output: b, .. }) => {
                a == b
            }
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        if !findings.iter().any(is_repeated) {
            // What one pair has made up is of no use to the next.
            words = if words.count() > 100_000 { Words::default() } else { words };
            let site = match pair.is_alike {
                true => first_clash(&subject, &pair, &mut words),
                false => subject.record.first_changer(pair.shared[0].0),
            };
            findings.extend(site.map(|site| subject.finding(pair.breach, site)));
        }
    }
    findings
}

/// `asm.operand-type.supported-operands.lateout`. An `inlateout` shares only with an input of equal value,
/// and so does an `in` that is changed for a while.
fn lateouts<'s>(subject: &'s Subject) -> impl Iterator<Item = Pair> + 's {
    let operands = &subject.interface.operands;
    let is_alone = |own: &&Bound| {
        registers(own).all(|register| subject.interface.in_register(register).count() == 1)
    };
    let inputs = operands.iter().filter(|own| own.direction == Direction::In).filter(is_alone);
    let outputs = operands.iter().filter(|own| match own.direction {
        Direction::In => {
            subject.exits().next().is_some()
                && registers(own).all(|register| subject.keeps(register))
        }
        direction => matches!(direction, Direction::LateOut | Direction::InLateOut),
    });
    let pairs = outputs.filter(is_alone).cartesian_product(inputs.collect_vec());
    pairs.filter_map(move |(output, input)| {
        let is_needed = registers(input).cartesian_product(registers(output).collect_vec());
        let is_needed = is_needed
            .into_iter()
            .any(|(read, changed)| subject.record.reads_after_change(read, changed));
        let widths = |own: &Bound| own.value.iter().map(|part| part.mask).collect_vec();
        let may_be_equal = output.direction == Direction::LateOut
            || (widths(output) == widths(input) && !differ_as_constants(output, input));
        (is_needed
            && may_be_equal
            && output.index != input.index
            && may_meet(subject, output, input))
        .then(|| Pair {
            breach: Breach::EarlyLateout { output: output.index, input: input.index },
            shared: registers(output).zip(registers(input)).collect(),
            is_alike: output.whole[0].mask & input.whole[0].mask != 0,
            kept: None,
            unused: None,
        })
    })
}

/// Any result may turn out to be unused once its function is inlined.
fn late_outputs<'s>(subject: &'s Subject) -> impl Iterator<Item = Pair> + 's {
    let operands = &subject.interface.operands;
    let outputs =
        operands.iter().filter(|own| own.direction == Direction::LateOut && own.class.is_some());
    let named = operands.iter().filter(|own| {
        matches!(own.direction, Direction::LateOut | Direction::InLateOut) && own.class.is_none()
    });
    let pairs = outputs.cartesian_product(named).filter(|(a, b)| may_meet(subject, a, b));
    pairs.map(|(output, named)| Pair {
        breach: Breach::SharedOutputs { output: output.index, named: named.index },
        shared: registers(output).zip(registers(named)).collect(),
        is_alike: output.whole[0].mask & named.whole[0].mask != 0,
        kept: None,
        unused: Some(named.index),
    })
}

fn differ_as_constants(a: &Bound, b: &Bound) -> bool {
    a.constant.zip(b.constant).is_some_and(|(own, other)| (own ^ other) & a.value[0].mask != 0)
}

/// `asm.register-names.fp-bp-reserved`, which holds of any register that a block uses without declaring it.
fn saved_registers<'s>(subject: &'s Subject) -> impl Iterator<Item = Pair> + 's {
    let Subject { record, interface, code, .. } = subject;
    let is_restored = |register: &Register| {
        record.first_changer(*register).is_some()
            && interface.in_register(*register).next().is_none()
            && subject.keeps(*register)
    };
    let pairs =
        code.description.registers().filter(is_restored).cartesian_product(&interface.operands);
    pairs.filter_map(move |(register, operand)| {
        let whole = choices(subject, operand)
            .find(|parts| parts[0].register == register)
            .filter(|_| operand.class.is_some())?;
        Some(Pair {
            breach: Breach::Aliased { operand: operand.index, register: subject.name(register) },
            shared: whole.iter().map(|part| part.register).zip(registers(operand)).collect(),
            is_alike: true,
            kept: (operand.direction == Direction::In && subject.exits().next().is_some())
                .then_some(operand.index),
            unused: None,
        })
    })
}

fn registers<'b>(operand: &'b Bound) -> impl Iterator<Item = Register> + Clone + 'b {
    operand.whole.iter().map(|part| part.register)
}

/// All that the compiler may give the operand.
pub fn choices<'s>(subject: &'s Subject, operand: &'s Bound) -> impl Iterator<Item = &'s [Part]> {
    let class = operand.class.and_then(|name| subject.facts.class(name));
    let of_class = class
        .into_iter()
        .flat_map(|class| &class.registers)
        .filter_map(|name| subject.facts.names.get(name));
    of_class
        .map(|named| &named.whole[..])
        .chain(operand.class.is_none().then_some(&operand.whole[..]))
}

pub fn may_meet(subject: &Subject, a: &Bound, b: &Bound) -> bool {
    choices(subject, a).any(|own| choices(subject, b).any(|other| own[0].overlaps(other[0])))
}

/// The instruction at which it first matters that the two are one.
fn first_clash(subject: &Subject, pair: &Pair, words: &mut Words) -> Option<usize> {
    let apart = Entry {
        equal: pair.shared.clone(),
        ..subject.interface.entry(subject.code.first_unmodelled)
    };
    let together = Entry { shared: pair.shared.clone(), ..apart.clone() };
    let counts = |own: &&Bound| {
        (own.is_result && Some(own.index) != pair.unused) || Some(own.index) == pair.kept
    };
    let parts = subject
        .interface
        .operands
        .iter()
        .filter(counts)
        .flat_map(|own| own.value.clone())
        .collect_vec();
    let site = first_difference(subject, [apart, together], &parts, words)?;
    Some(match site < subject.code.end() {
        true => site,
        false => subject.record.first_changer(pair.shared[0].0).unwrap_or(site),
    })
}

/// The instruction at which two runs first behave differently, or the exit at which `parts` differ.
pub fn first_difference(
    subject: &Subject,
    entries: [Entry; 2],
    parts: &[Part],
    words: &mut Words,
) -> Option<usize> {
    let [one, other] = entries.map(|entry| {
        let results = |state: &State, words: &mut Words| {
            let value = |part: &Part| {
                let word = state.get(entry.real(part.register));
                let zero = words.constant(0, words.width(word));
                words.merge(zero, word, part.mask)
            };
            parts.iter().map(value).collect()
        };
        subject.code.observe(&entry, words, results)
    });
    one.iter().zip(&other).find(|(a, b)| a != b).map(|(first, _)| first.site)
}

#[cfg(test)]
mod tests {
    use crate::arch::lifter_tests::target;
    use crate::audit::{Assembled, Auditor, Judged};
    use crate::listing::{marked, mir};
    use crate::model::audit::Breach;

    /// The template is its own listing, so no compiler of that age is needed.
    fn breaches(llvm_major: u64, template: &str) -> Vec<Breach> {
        let mut target = target("aarch64", "target_arch=aarch64", "");
        target.llvm_major = Some(llvm_major);
        let mir = format!(
            "\nfn f() -> u64 {{\n        asm!(\"{template}\", lateout(reg) _0, lateout(\"x0\") _, options()) -> [return: bb1];\n"
        );
        let block = mir::blocks(&mir).remove(0).unwrap().block;
        let auditor = Auditor::new(&target).unwrap();
        let instance = auditor.instantiate(&block, &[], &[]).unwrap();
        let (listing, _) = auditor.join([&instance].into_iter(), "");
        let assembled = Assembled::Text(marked::statements(&listing).remove(&0).unwrap());
        let Judged::Done(verdict) = auditor.judge(&block, &instance, &assembled) else { panic!() };
        verdict.findings.into_iter().map(|own| own.breach).collect()
    }

    #[test]
    fn late_outputs_may_share_only_under_an_old_llvm() {
        let (clashing, harmless) = ("mov {0}, #1\nmov x0, #2", "mov x0, #2\nmov {0}, #1");
        assert_eq!(breaches(16, clashing), [Breach::SharedOutputs { output: 0, named: 1 }]);
        assert_eq!(breaches(16, harmless), []);
        assert_eq!(breaches(19, clashing), []);
    }
}
