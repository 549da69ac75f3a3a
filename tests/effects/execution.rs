//! Holds the effects of instructions to what they do when they run.
//!
//! With `ASMGATE_ALL_EFFECTS` set it takes every row, and also prints the effects that no run showed.

use crate::instructions::{Instruction, assemble, instruction_set, sample};
use crate::machines::{self, Machine, Values};
use crate::runner::{Request, Run, Runner};
use asmgate::arch::audit::{Facts, InstructionSet, is_any, starts_with_any};
use asmgate::machine::{Control, Effects, Part, Purpose, Register, Text};
use itertools::Itertools;
use std::collections::BTreeSet;

const SAMPLE: usize = 400;

/// The registers of the model in each cell of a machine.
struct Layout {
    cells: Vec<Vec<(Part, usize)>>,
    /// Which cells hold data. The others hold modes and sticky flags, which an instruction reads unasked.
    holds_data: Vec<bool>,
    set: Box<dyn InstructionSet>,
}

impl Layout {
    fn of(machine: &Machine) -> Self {
        let set = instruction_set(machine.arch);
        let Facts { banks, names, .. } = set.facts();
        let piece = |(name, at, mask): (String, usize, u128)| {
            let own = banks.iter().find_map(|bank| bank.find(&name));
            let register = own.unwrap_or_else(|| names.get(&name).expect(&name).whole[0].register);
            (Part { register, mask }, at)
        };
        let cell = |cell: machines::Cell| {
            let holds_data =
                matches!(cell.values, Values::General | Values::Lanes | Values::Flags(1..));
            (cell.pieces.into_iter().map(piece).collect(), holds_data)
        };
        let (cells, holds_data) = machine.cells().into_iter().map(cell).unzip();
        Self { cells, holds_data, set }
    }

    /// A register that is written counts as used, since a merge into it is not listed as a read.
    fn request<'a>(&self, instruction: &'a Instruction) -> Request<'a> {
        let effects = instruction.effects.as_ref().unwrap();
        let passed = instruction.passed_through.iter().map(|name| self.set.facts().names.get(name));
        let passed = passed.flat_map(|named| &named.unwrap().whole);
        let used = effects
            .reads
            .iter()
            .flatten()
            .chain(&effects.writes)
            .chain(passed)
            .map(|part| part.register);
        let used: BTreeSet<_> = used.chain(effects.step.map(|step| step.0)).collect();
        let is_unused = |(pieces, &holds_data): (&Vec<(Part, usize)>, &bool)| {
            holds_data && !pieces.iter().any(|(part, _)| used.contains(&part.register))
        };
        let is_unused = self.cells.iter().zip(&self.holds_data).map(is_unused).collect();
        Request { code: &instruction.code, is_unused }
    }

    fn name(&self, register: Register) -> String {
        self.set.facts().banks.iter().find_map(|bank| bank.name(register)).unwrap()
    }

    /// Each register that changed, with its old value and its new one.
    fn changes(&self, run: &Run) -> Vec<(Part, u128, u128)> {
        let pieces = run.changes.iter().flat_map(|change| {
            self.cells[change.cell].iter().map(|&(part, at)| {
                (part, bits(&change.old, at) & part.mask, bits(&change.new, at) & part.mask)
            })
        });
        pieces.filter(|(_, old, new)| old != new).collect()
    }

    /// What the runs did that the effects do not allow.
    fn disagreements(&self, effects: &Effects, runs: &[Run]) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        // MMX lies in the registers of x87, and `emms` is what gives them back.
        let writes_mmx = effects.writes.iter().any(|own| self.name(own.register).starts_with("mm"));
        // These say that their results come from more than their operands.
        let reads_more =
            matches!(effects.purpose, Some(Purpose::ChangingRead | Purpose::FlagsRead));
        // To flush a line of a cache takes the right to read it, which is all that the runner sees.
        let may_load = effects.loads || effects.purpose == Some(Purpose::Barrier);
        for run in runs {
            // The sum of two registers may be an address of the runner's own, where no access is seen.
            let is_astray = (effects.loads || effects.stores) && !run.loads && !run.stores;
            found.extend(
                (run.depends_on_unused && !reads_more && !is_astray)
                    .then(|| "reads more".to_owned()),
            );
            found.extend((run.loads && !may_load).then(|| "loads".to_owned()));
            found.extend((run.stores && !effects.stores).then(|| "stores".to_owned()));
            for (part, old, new) in self.changes(run) {
                let name = self.name(part.register);
                if let Some((_, amount)) = effects.step.filter(|step| step.0 == part.register) {
                    // The x87 stack grows downwards.
                    let amount = if name.contains("x87") { -amount } else { amount };
                    if old.wrapping_add_signed(amount.into()) & part.mask != new {
                        found.insert(format!("steps {name} by {}", new.wrapping_sub(old) as i32));
                    }
                    continue;
                }
                let own = effects.writes.iter().filter(|own| own.register == part.register);
                let allowed = own.fold(0, |mask, own| mask | own.mask);
                if (old ^ new) & !allowed != 0 && !(writes_mmx && name == "st0") {
                    found.insert(format!("writes {name}"));
                }
            }
        }
        if let Some((register, _)) = effects.step.filter(|step| step.1 != 0)
            && self.unseen(effects, runs).contains(&self.name(register))
        {
            found.insert(format!("does not step {}", self.name(register)));
        }
        found
    }

    /// What the effects allow and no run did. Much of it is right, for want of a state that shows it.
    fn unseen(&self, effects: &Effects, runs: &[Run]) -> Vec<String> {
        let changed = runs.iter().flat_map(|run| self.changes(run)).map(|own| own.0.register);
        let changed: BTreeSet<_> = changed.collect();
        let written = effects.writes.iter().map(|part| part.register);
        let written = written.chain(effects.step.map(|step| step.0)).unique();
        let accesses = [
            ("a load", effects.loads && !runs.iter().any(|run| run.loads || run.stores)),
            ("a store", effects.stores && !runs.iter().any(|run| run.stores)),
        ];
        let accesses = accesses.into_iter().filter(|own| own.1).map(|own| own.0.to_owned());
        written
            .filter(|own| !changed.contains(own))
            .map(|own| self.name(own))
            .chain(accesses)
            .collect()
    }
}

fn bits(words: &[u64], at: usize) -> u128 {
    let word = |index: usize| u128::from(words.get(at / 64 + index).copied().unwrap_or(0));
    let shift = (at % 64) as u32;
    (word(0) | word(1) << 64) >> shift | word(2).unbounded_shl(128 - shift)
}

/// Any other would leave the runner, or change what it runs in.
fn can_run(effects: &Effects) -> bool {
    effects.control == Control::Next
        && !effects.enters_handler()
        && !matches!(
            effects.purpose,
            Some(Purpose::SystemWrite | Purpose::InterruptMask | Purpose::ModeSwitch)
        )
}

/// `audit` takes these as unknown. The first two execute whatever is in memory, and LLVM prints a
/// register of the others as a number or as one of another kind.
fn is_opaque(text: &str) -> bool {
    is_any(Text::parse(text).mnemonic, "ex exrl xsiexpqp")
        || starts_with_any(text, "dmxx lxvl lxvrl lxvprl lxvpb stxvl stxvrl stxvprl stxvpb")
}

/// At least `percent` of the rows must run.
fn check(machine: &Machine, percent: usize) {
    let Some(runner) = Runner::build(machine) else { return };
    let takes_all = std::env::var_os("ASMGATE_ALL_EFFECTS").is_some();
    let (all, layout) =
        (sample(machine, if takes_all { usize::MAX } else { SAMPLE }), Layout::of(machine));
    let unknown = all.iter().filter(|own| own.effects.is_none() && !is_opaque(&own.text));
    let mut wrong = unknown.map(|own| format!("`{}` has no effects", own.text)).collect_vec();
    let tried = all.iter().filter(|own| own.effects.as_ref().is_some_and(can_run)).collect_vec();
    let mut rows_run = BTreeSet::new();
    let runs = tried
        .chunks(1000)
        .flat_map(|part| runner.run(&part.iter().map(|own| layout.request(own)).collect_vec()));
    for (instruction, runs) in tried.iter().zip_eq(runs) {
        let (text, effects) = (&instruction.text, instruction.effects.as_ref().unwrap());
        if runs.is_empty() {
            if takes_all {
                println!("{}: `{text}` never ran", machine.name);
            }
            continue;
        }
        rows_run.insert(instruction.row);
        let (found, unseen) = (layout.disagreements(effects, &runs), layout.unseen(effects, &runs));
        if !found.is_empty() {
            wrong.push(format!("`{text}` {}", found.iter().join(", ")));
        }
        if takes_all && !unseen.is_empty() {
            println!("{}: `{text}` never showed {}", machine.name, unseen.join(", "));
        }
    }
    let [rows, tried] =
        [all.iter().collect(), tried].map(|own| own.iter().map(|own| own.row).dedup().count());
    let (name, run) = (machine.name, rows_run.len());
    println!("| {name} | {rows} | {run} | {} | {} |", rows - tried, tried - run);
    assert!(wrong.is_empty(), "{}", wrong.iter().map(|own| format!("\n{name}: {own}")).join(""));
    assert!(rows >= SAMPLE / 2 && 100 * run >= percent * rows, "{name}: only {run} of {rows} ran");
}

macro_rules! agree {
    ($($machine:ident: $percent:literal),*) => {$(
        #[test]
        fn $machine() {
            check(&machines::$machine(), $percent);
        }
    )*};
}

// The floors for x86 leave room for a host without AVX-512.
agree!(aarch64: 65, arm: 90, thumb: 90, thumb_with_mve: 85, riscv64: 85, powerpc64: 70, s390x: 50,
    loongarch64: 80, mips64: 65, mips64r6: 65, x86: 25, x86_64: 25);

#[test]
fn damaged_effects_are_rejected() {
    type Damage = fn(&mut Effects);
    let cases: [(&str, Damage, &str); 11] = [
        ("add x3, x1, x2", |own| own.writes.clear(), "writes x3"),
        ("add x28, x1, x2", |own| own.writes.clear(), "writes x28"),
        ("cmp x1, x2", |own| own.writes.truncate(3), "writes v"),
        ("fadd d0, d1, d2", |own| own.writes.truncate(1), "writes fpsr"),
        ("add x3, x1, x2", |own| own.reads.truncate(1), "reads more"),
        ("adc x3, x1, x2", |own| own.reads.truncate(2), "reads more"),
        ("str x0, [x1]", |own| drop(own.reads.remove(0)), "reads more"),
        ("str x0, [x1]", |own| own.stores = false, "stores"),
        ("swp x0, x2, [x1]", |own| own.loads = false, "loads"),
        ("ldr x0, [x1], #8", |own| own.step.as_mut().unwrap().1 = 16, "steps x1 by 8"),
        ("ldr x0, [x1]", |own| own.step = Some((own.reads[0][0].register, 8)), "does not step x1"),
    ];
    let machine = machines::aarch64();
    let Some(runner) = Runner::build(&machine) else { return };
    let (layout, all) =
        (Layout::of(&machine), assemble(&machine, &cases.map(|own| (0, own.0.into()))));
    let complaints = |own: &Instruction| {
        layout.disagreements(own.effects.as_ref().unwrap(), &runner.run(&[layout.request(own)])[0])
    };
    for (mut instruction, (text, damage, complaint)) in all.into_iter().zip_eq(cases) {
        assert_eq!(complaints(&instruction), BTreeSet::new(), "{text}");
        damage(instruction.effects.as_mut().unwrap());
        assert_eq!(complaints(&instruction), [complaint.to_owned()].into(), "{text}");
    }
}
