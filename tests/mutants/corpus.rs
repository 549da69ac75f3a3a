//! Real listings, saved so that the tests need no compiler and their counts do not move with it.
//!
//! `cargo test --test mutants -- --ignored` writes `listings.txt` again.

use asmgate::arch::{self, Coverage, machine::Machine};
use asmgate::compile::{Compiled, rustc};
use asmgate::judge::atomics::Judge;
use asmgate::listing::Listing;
use asmgate::listing::asm::Symbols;
use asmgate::matrix::atomics;
use asmgate::model::atomic::AtomicClaim;
use asmgate::model::{Finding, Source, Target};
use asmgate::toolchain::{Settings, Toolchain};
use itertools::Itertools;
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

/// Every operation, ordering, width and caller's shape occurs. `WIDE` is the target's widest.
const SAMPLE: &[&str] = &[
    "load/u16/Relaxed/used/O3",
    "load/u8/Acquire/used/O3",
    "load/WIDE/Acquire/used/Os",
    "load/WIDE/SeqCst/used/O3",
    "load/i32/SeqCst/dropped/O3",
    "store/u32/Relaxed/zero/O3",
    "store/u16/Release/used/O3",
    "store/u8/SeqCst/used/O3",
    "store/WIDE/Release/used/Os",
    "store/WIDE/SeqCst/used/O3",
    "swap/u32/AcqRel/used/O3",
    "fetch_add/u8/Acquire/used/O3",
    "fetch_add/WIDE/SeqCst/used/O3",
    "fetch_add/u32/SeqCst/zero/O3",
    "fetch_sub/u32/Release/used/Os",
    "fetch_and/u32/AcqRel/dropped/O3",
    "fetch_or/u16/SeqCst/used/O3",
    "fetch_xor/u32/Relaxed/used/O3",
    "fetch_nand/u32/AcqRel/used/O3",
    "fetch_max/i32/Acquire/used/O3",
    "fetch_min/u8/Release/used/Os",
    "compare_exchange/u32/AcqRel-Acquire/used/O3",
    "compare_exchange/u8/Release-Relaxed/dropped/O3",
    "compare_exchange/u32/Relaxed-Acquire/zero/Os",
    "compare_exchange/WIDE/SeqCst-SeqCst/used/O3",
    "compare_exchange_weak/u32/Acquire-Relaxed/used/O3",
    "fence/Acquire/O3",
    "fence/Release/O3",
    "fence/AcqRel/O3",
    "fence/SeqCst/O3",
];

/// These print the same code as another profile.
const REPEATS: &[&str] = &[
    "x86_64-macos",
    "aarch64-musl",
    "aarch64-lse2",
    "thumbv8m-main",
    "mipsel-linux",
    "riscv32imac",
];

const CFG_KEYS: &[&str] = &[
    "target_arch",
    "target_vendor",
    "target_pointer_width",
    "target_has_atomic",
    "target_has_atomic_load_store",
    "target_feature",
];

pub struct Sample {
    pub target: Target,
    pub family: &'static str,
    pub functions: Vec<(AtomicClaim, Vec<String>)>,
}

pub static CORPUS: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let text = include_str!("listings.txt").replace("\r\n", "\n");
    text.split("\n== ").skip(1).map(Sample::parse).collect()
});

pub fn sample(profile: &str) -> &'static Sample {
    CORPUS.iter().find(|sample| sample.target.name() == profile).unwrap()
}

impl Sample {
    fn parse(text: &str) -> Self {
        let mut lines = text.lines();
        let (name, llvm_triple, cpu) = lines.next().unwrap().split(' ').collect_tuple().unwrap();
        let (architecture, named) =
            arch::named_profiles().find(|(_, one)| one.name == name).unwrap();
        let cfg = lines.next().unwrap().split(' ').flat_map(|setting| {
            let (key, values) = setting.split_once('=').unwrap();
            values.split(',').map(move |value| format!("{key}={value}\n"))
        });
        let specification = serde_json::json!({ "llvm-target": llvm_triple, "cpu": cpu });
        let target = Target::new(
            Arc::new(named.profile(named.triple)),
            &cfg.collect::<String>(),
            &specification,
        );
        let claims: HashMap<_, _> =
            atomics::claims(&target).into_iter().map(|claim| (claim.to_string(), claim)).collect();
        let function = |line: &str| {
            let (name, code) = line.split_once(": ").unwrap();
            (claims[name], code.split("; ").map(str::to_owned).collect())
        };
        Self { family: architecture.family, functions: lines.map(function).collect(), target }
    }

    pub fn claim(&self, name: &str) -> AtomicClaim {
        let mut claims = atomics::claims(&self.target).into_iter();
        claims.find(|claim| claim.to_string() == format!("atomics/{name}")).unwrap()
    }

    /// A listing whose functions are `f0`, `f1` and so on.
    pub fn listing<'c>(&self, functions: impl IntoIterator<Item = &'c [String]>) -> String {
        let prefix = if Symbols::of(&self.target) == Symbols::Plain { "" } else { "_" };
        let mut text = String::new();
        for (index, lines) in functions.into_iter().enumerate() {
            writeln!(text, "\t.globl {prefix}f{index}\n{prefix}f{index}:").unwrap();
            for line in lines {
                writeln!(text, "{}{line}", if line.ends_with(':') { "" } else { "\t" }).unwrap();
            }
        }
        text
    }

    pub fn judge(&self, functions: &[(AtomicClaim, Vec<String>)]) -> Vec<Vec<Finding>> {
        let text = self.listing(functions.iter().map(|(_, lines)| &lines[..]));
        let listing = Listing::parse(None, Some(&text), &self.target);
        let mut judge = Judge::new(&listing, &self.target);
        let judged = functions.iter().enumerate().map(|(index, (claim, _))| {
            let verdict = judge.judge(claim, &format!("f{index}"));
            assert_eq!(verdict.skip, None);
            verdict.findings
        });
        judged.collect()
    }
}

#[test]
#[ignore = "rewrites listings.txt, with rustc 1.90.0 and 1.95.0"]
fn save_listings() {
    let locate = |release| Toolchain::locate(Some(release), &Settings::default()).unwrap();
    let (older, newer) = (locate("1.90.0"), locate("1.95.0"));
    let mut text =
        "Output of rustc 1.95.0; for PowerPC, of 1.90.0, whose compare-exchange is right.\n"
            .to_owned();
    for (architecture, named) in arch::named_profiles() {
        if named.coverage != Coverage::Full || REPEATS.contains(&named.name) {
            continue;
        }
        let toolchain = if architecture.family == "powerpc" { &older } else { &newer };
        let target = toolchain.target(&named.profile(named.triple)).unwrap();
        assert!(Machine::of(&target).is_some());
        let cfg = CFG_KEYS.iter().map(|key| format!("{key}={}", target.cfg_values(key).join(",")));
        let Target { llvm_triple, cpu, .. } = &*target;
        writeln!(text, "== {} {llvm_triple} {cpu}\n{}", named.name, cfg.format(" ")).unwrap();
        let widest = format!("u{}", target.load_store_widths().last().unwrap().bits());
        let names = SAMPLE
            .iter()
            .map(|name| format!("atomics/{}", name.replace("WIDE", &widest)))
            .collect_vec();
        let cases =
            atomics::cases(&target, &toolchain.info, &|name| names.iter().any(|one| one == name));
        for (setup, cases) in cases
            .iter()
            .into_group_map_by(|case| &case.setup)
            .into_iter()
            .sorted_by_key(|(setup, _)| setup.flags.clone())
        {
            let source = Source::Items(cases.iter().map(|case| case.source.text()).join("").into());
            let Compiled::Built(built) =
                rustc::compile(toolchain, &target, setup, &source).unwrap()
            else {
                panic!("{} does not compile", named.name);
            };
            let module = Listing::parse(None, built.asm.as_deref(), &target).asm.unwrap();
            for check in cases.iter().flat_map(|case| &case.checks) {
                let code = module.function_text(check.symbol.as_ref().unwrap()).unwrap();
                let lines =
                    code.lines().map(str::trim).filter(|line| !line.starts_with(".functype"));
                writeln!(text, "{}: {}", check.name, lines.format("; ")).unwrap();
            }
        }
    }
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mutants/listings.txt"), text)
        .unwrap();
}
