//! Which arms of a `match` on an `Ordering` the callers of a function can choose.
//!
//! An atomic's method that is not inlined has an arm for every ordering. A bug in an arm that no
//! caller asks for does not hit the program.

use super::reach::Symbol;
use crate::listing::ir::Function;
use rustc_hash::{FxHashMap, FxHashSet};

/// A set of the numbers below 8, with a bit for each.
type Choices = u8;
const ANY: Choices = Choices::MAX;

#[derive(Clone, Copy)]
enum Argument {
    Constant(Choices),
    /// The caller's own, by its position.
    Parameter(usize),
}

/// An atomic, and for each parameter that is switched on, the values that lead to it.
struct Arm {
    function: Symbol,
    atomic: String,
    guards: Vec<(usize, Choices)>,
}

#[derive(Default)]
pub struct Arms {
    /// By the callee: each caller, and the arguments of its call.
    calls: FxHashMap<Symbol, Vec<(Symbol, Vec<Argument>)>>,
    /// The functions that may have callers which no listing shows.
    pub open: FxHashSet<Symbol>,
    arms: Vec<Arm>,
}

impl Arms {
    pub fn add(&mut self, function: &Function, symbol: impl Fn(&str) -> Symbol) {
        let parameter = |value: &str| function.argument(value);
        for call in function.calls().filter(|call| !call.is_intrinsic()) {
            let Some(callee) = call.callee else { continue };
            let arguments = call.arguments().map(|text| {
                let value = text.rsplit(' ').next().unwrap_or_default();
                let constant =
                    value.parse().ok().and_then(|number| Choices::checked_shl(1, number));
                parameter(value)
                    .map_or(Argument::Constant(constant.unwrap_or(ANY)), Argument::Parameter)
            });
            let call = (symbol(function.name), arguments.collect());
            self.calls.entry(symbol(callee)).or_default().push(call);
        }
        if function.atomics().next().is_none() {
            return;
        }
        let (blocks, switches) = (function.blocks(), function.switches());
        let by_label: FxHashMap<_, _> = blocks.iter().map(|block| (block.label, block)).collect();
        let mut guards = FxHashMap::<&str, FxHashMap<usize, Choices>>::default();
        let switched: FxHashSet<_> =
            switches.values().filter_map(|own| parameter(own.value)).collect();
        for &position in &switched {
            for number in 0..Choices::BITS {
                let mut pending = Vec::from_iter(blocks.first().map(|entry| entry.label));
                while let Some(label) = pending.pop() {
                    let choices = guards.entry(label).or_default().entry(position).or_default();
                    if std::mem::replace(choices, *choices | 1 << number) & 1 << number != 0 {
                        continue;
                    }
                    match switches.get(label).filter(|own| parameter(own.value) == Some(position)) {
                        Some(switch) => pending.push(switch.destination(number.into())),
                        None => pending
                            .extend(by_label.get(label).iter().flat_map(|own| &own.successors)),
                    }
                }
            }
        }
        let atomics: FxHashSet<_> = function.atomics().map(|own| own.instruction.line).collect();
        for block in &blocks {
            // A block that only a larger number leads to is not ruled out.
            let own = guards.get(block.label).into_iter().flatten().map(|(&at, &set)| (at, set));
            let own: Vec<_> = own.collect();
            let within = block.instructions.iter().filter(|own| atomics.contains(own.line));
            self.arms.extend(within.map(|atomic| Arm {
                function: symbol(function.name),
                atomic: atomic.without_metadata().to_owned(),
                guards: own.clone(),
            }));
        }
    }

    pub fn forget_calls(&mut self, is_unreached: impl Fn(&Symbol) -> bool) {
        self.calls.values_mut().for_each(|calls| calls.retain(|(caller, _)| !is_unreached(caller)));
    }

    /// Each atomic with its function, and whether a caller can choose it.
    pub fn chosen(&self) -> impl Iterator<Item = (&Symbol, &str, bool)> {
        let mut known = FxHashMap::default();
        self.arms.iter().map(move |Arm { function, atomic, guards }| {
            let is_chosen = guards.iter().all(|&(position, choices)| {
                let passed = known.entry((function, position));
                *passed.or_insert_with(|| self.passed(function, position)) & choices != 0
            });
            (function, atomic.as_str(), is_chosen)
        })
    }

    fn passed(&self, function: &Symbol, position: usize) -> Choices {
        let (mut choices, mut seen) = (0, FxHashSet::default());
        let mut pending = vec![(function, position)];
        while let Some((function, position)) = pending.pop() {
            let calls = self.calls.get(function).filter(|_| !self.open.contains(function));
            let Some(calls) = calls else { return ANY };
            for (caller, arguments) in calls {
                match *arguments.get(position).unwrap_or(&Argument::Constant(ANY)) {
                    Argument::Constant(own) => choices |= own,
                    Argument::Parameter(own) => {
                        pending.extend(seen.insert((caller, own)).then_some((caller, own)))
                    }
                }
            }
        }
        choices
    }
}
