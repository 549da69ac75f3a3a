use super::*;
use crate::machine::{Bank, Size};

const BANK: Bank = Bank::START.numbered("r", 3, Size::Bits(8));

fn evaluate(words: &Words, word: Word, inputs: &[u128; 3]) -> u128 {
    let bits = words.bits(word).iter().enumerate();
    bits.fold(0, |value, (at, &bit)| value | evaluate_bit(words, bit, inputs) << at)
}

fn evaluate_bit(words: &Words, bit: Bit, inputs: &[u128; 3]) -> u128 {
    let of = |word: &Word| evaluate(words, *word, inputs);
    let one = |word: &Word| evaluate_bit(words, words.bits(*word)[bit.position()], inputs);
    let whole = match words.expression(bit) {
        Expression::Constant => 0,
        Expression::Entry(register, _) => inputs[register.index()],
        Expression::Sum(terms, constant, _) => {
            terms.iter().fold(*constant, |sum, (term, by)| sum + of(term) * by)
        }
        Expression::Unary(operator, a) => operator.apply(of(a), words.width(*a)),
        Expression::Binary(operator @ (Binary::And | Binary::Or | Binary::Xor), a, b) => {
            operator.apply(one(a), one(b), 1) << bit.position()
        }
        Expression::Binary(operator, a, b) => operator.apply(of(a), of(b), words.width(*a)),
        Expression::Select(condition, then, otherwise) => {
            let holds = evaluate_bit(words, *condition, inputs) == 1;
            one(if holds { then } else { otherwise }) << bit.position()
        }
        other => unreachable!("{other:?}"),
    };
    whole >> bit.position() & 1 ^ u128::from(bit.is_inverted())
}

/// Two runs differ only in the undefined bits of the inputs.
#[test]
fn rewriting_keeps_each_value_and_a_defined_bit_depends_on_no_undefined_one() {
    use Binary::*;
    const OPERATORS: [Binary; 13] = [
        Add,
        Sub,
        Sub,
        And,
        Or,
        Xor,
        Xor,
        Nand,
        Mul,
        ShiftLeft,
        ShiftRight,
        ShiftRightSigned,
        RotateLeft,
    ];
    const UNDEFINED: [u128; 3] = [0, 0xf0, 0xff];
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..1500 {
        let mut words = Words::default();
        let first = [(); 3].map(|()| u128::from(random.u8(..) >> random.u8(..8)));
        let second = [0, 1, 2].map(|at| first[at] ^ u128::from(random.u8(..)) & UNDEFINED[at]);
        let mut pool: Vec<_> = (0..3)
            .map(|at| (words.entry(BANK.at(at), 8, UNDEFINED[at], false), [first[at], second[at]]))
            .collect();
        pool.extend(
            [0, 1, 4, 0xff, 0x0f].map(|pattern| (words.constant(pattern, 8), [pattern; 2])),
        );
        for _ in 0..5 {
            let latest = pool[random.usize(pool.len() - 2..pool.len())];
            let [(a, x), (b, y), (c, z)] = [
                if random.bool() { latest } else { pool[random.usize(..3)] },
                *random.choice(&pool).unwrap(),
                *random.choice(&pool).unwrap(),
            ];
            let (word, due) = match OPERATORS.get(random.usize(..16)) {
                Some(&operator) => (
                    words.binary(operator, a, b),
                    [0, 1].map(|run| operator.apply(x[run], y[run], 8)),
                ),
                None => {
                    let test = [Equal, SignedLess, UnsignedLess][random.usize(..3)];
                    let condition = words.binary(test, a, b);
                    let chosen = |run: usize| {
                        if test.apply(x[run], y[run], 8) == 1 { z[run] } else { x[run] }
                    };
                    (words.select(condition, c, a), [0, 1].map(chosen))
                }
            };
            assert_eq!(evaluate(&words, word, &first), due[0]);
            assert_eq!((due[0] ^ due[1]) & !words.undefined(word), 0);
            pool.push((word, due));
        }
    }
}

#[test]
fn a_value_that_is_put_back_is_the_same_word() {
    use Binary::*;
    let mut words = Words::default();
    let [a, b] = [0, 1].map(|at| words.entry(BANK.at(at), 8, 0, false));
    let [three, five] = [3, 5].map(|pattern| words.constant(pattern, 8));
    for (there, back, by, again) in
        [(Add, Sub, b, b), (Xor, Xor, b, b), (RotateLeft, RotateLeft, three, five)]
    {
        let changed = words.binary(there, a, by);
        assert_ne!(changed, a);
        assert_eq!(words.binary(back, changed, again), a, "{there:?}");
    }
}

#[test]
fn conditions_exclude_each_other_only_if_no_case_has_them_all() {
    let mut words = Words::default();
    let [a, b] = [0, 1].map(|number| words.opaque(Birth(number, 0), &[], None, 1));
    let (both, either) = (words.binary(Binary::And, a, b), words.binary(Binary::Or, a, b));
    let [not_a, not_b] = [a, b].map(|own| words.not(own));
    assert!(!words.may_all_hold([both, not_a]));
    assert!(!words.may_all_hold([either, not_a, not_b]));
    assert!(words.may_all_hold([either, not_a]));

    let (junk, zero) = (words.junk(Birth(2, 0), Origin::Stack, 8), words.constant(0, 8));
    let first = words.select(either, zero, junk);
    let (open, closed) = (words.select(both, zero, first), words.select(not_a, zero, first));
    assert_eq!((words.undefined(open), words.undefined(closed)), (0xff, 0));
}
