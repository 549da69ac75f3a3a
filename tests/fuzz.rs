//! Damages real case files and listings at random. Nothing may panic or hang.
//!
//! By default each test makes a fixed, short run. `ASMGATE_FUZZ_SECONDS=120` makes each run that
//! long, from new seeds. A failure prints its input, to be kept as a test of its own.

use asmgate::arch::{self, Coverage};
use asmgate::compile::{Artifacts, Compiled, rustc};
use asmgate::judge::{self, Judge};
use asmgate::listing::{Listing, meaning::Observer};
use asmgate::model::{Case, Target};
use asmgate::suite::Suite;
use asmgate::toolchain::{Settings, Toolchain};
use asmgate::{matrix, plan};
use fastrand::Rng;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

const QUICK_ROUNDS: u64 = 300;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "{{", "}}", "[[", "]]", "[[#", "[[#%x,", "(", ")", "[", "]", "{", "}", "<", ">", "\"", "\\", ":", ",", ";", "#", "@", "%", "!",
    "*", "+", "-", "=", "$", ".", "|", "\n", "\r\n", "\t", " ", "\0", "é", "\u{feff}", "日本", "0", "-1", "0x", "1b", "1:", ".+4",
    "4294967296", "18446744073709551615", "-9223372036854775808", "999999999999999999999999999999999999999999",
    "-NOT", "-DAG", "-NEXT", "-LABEL", "-COUNT-", "-EMPTY", "//@ ", "// CHECK: ", "{999}", "@LINE", "define ", " asm ", " = ",
];

static TOOLCHAIN: LazyLock<Toolchain> =
    LazyLock::new(|| Toolchain::locate(None, &Settings::default()).unwrap());

/// A few cases for one target, and what they compile to.
struct Sample {
    target: Arc<Target>,
    cases: Vec<Case>,
    artifacts: Artifacts,
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let (suite, compiler) = (Suite::built_in(), &TOOLCHAIN.info);
    let wanted = [
        "/u8/AcqRel-Acquire/used/O3",
        "fetch_max/i16/SeqCst/used/O",
        "fence/SeqCst",
        "asm/options/nomem+nostack",
        "asm/operands/out+out",
        "asm/label_operand/",
        "atomics/sub_word/",
    ];
    let selected =
        |name: &str| !name.starts_with("peers/") && wanted.iter().any(|part| name.contains(part));
    let mut samples = Vec::new();
    for architecture in arch::ALL {
        let triples = TOOLCHAIN.triples().unwrap();
        let Some(named) =
            architecture.profiles.iter().rfind(|named| named.coverage == Coverage::Full)
        else {
            continue;
        };
        let target =
            TOOLCHAIN.target(&named.profile(named.known_triple(&triples).unwrap())).unwrap();
        let mut cases = suite.cases(&target, compiler, &selected);
        cases.extend(matrix::atomics::cases(&target, compiler, &selected));
        cases.extend(matrix::inline_asm::cases(&target, compiler, &selected));
        cases.retain(|case| case.skip.is_none());
        for cases in plan::batches(cases) {
            let sources: Vec<_> = cases.iter().map(|case| &case.source).collect();
            let compiled = rustc::compile_together(
                &TOOLCHAIN,
                &target,
                &cases[0].setup,
                &sources,
                Settings::DEFAULT_TIMEOUT,
            );
            let Compiled::Built(artifacts) = compiled.unwrap() else {
                panic!("a sample does not compile")
            };
            samples.push(Sample { target: target.clone(), cases, artifacts });
        }
    }
    samples
});

fn damaged(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..8) {
        let mut span = || {
            let boundary = |at: usize| {
                (0..=at.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap()
            };
            let (start, longest) =
                (boundary(random.usize(..=text.len())), *random.choice(&[1, 4, 16, 200]).unwrap());
            start..boundary(start + random.usize(..longest))
        };
        let (place, other) = (span(), span());
        let replacement = match random.usize(..4) {
            0 => String::new(),
            1 => text[other].to_owned(),
            _ => random.choice(TOKENS).unwrap().repeat(if random.usize(..30) == 0 {
                2000
            } else {
                1
            }),
        };
        text.replace_range(place, &replacement);
    }
    text
}

/// `round` makes an input and hands it to `attempt`, with the code that must survive it.
fn fuzz(round: impl Fn(&mut Rng, &dyn Fn(&str, &dyn Fn()))) {
    LazyLock::force(&SAMPLES);
    let long_run = std::env::var("ASMGATE_FUZZ_SECONDS")
        .ok()
        .map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (start, first) = (Instant::now(), long_run.map_or(0, |_| fastrand::u64(..1 << 60)));
    let goes_on =
        |&seed: &u64| long_run.map_or(seed < QUICK_ROUNDS, |length| start.elapsed() < length);
    let attempt = |input: &str, code: &dyn Fn()| {
        let survived = std::panic::catch_unwind(std::panic::AssertUnwindSafe(code)).is_ok();
        assert!(survived, "on this input:\n{input}");
    };
    let rounds = (first..)
        .take_while(goes_on)
        .map(|seed| round(&mut Rng::with_seed(seed), &attempt))
        .count();
    println!("{rounds} inputs");
}

fn judge_all(target: &Target, cases: &[Case], ir: Option<&str>, asm: Option<&str>) {
    let listing = Listing::parse(ir, asm, target);
    let (mut judge, mut observer) = (Judge::new(&listing, target), Observer::new(&listing, target));
    let sites = judge::sites::Judge::new(&listing, target);
    for check in cases.iter().flat_map(|case| &case.checks) {
        assert!(judge.judge(check).findings.iter().all(|finding| !finding.headline().is_empty()));
        observer.observe(check.symbol.as_deref());
        check.symbol.iter().for_each(|symbol| drop(sites.judge(symbol)));
    }
    observer.observe(None);
}

#[test]
fn the_ir_parser_survives() {
    fuzz(|random, attempt| {
        let Sample { target, cases, artifacts } = random.choice(&*SAMPLES).unwrap();
        let ir = damaged(artifacts.ir.as_deref().unwrap_or_default(), random);
        attempt(&ir, &|| judge_all(target, cases, Some(&ir), artifacts.asm.as_deref()));
    });
}

#[test]
fn the_assembly_parser_survives() {
    fuzz(|random, attempt| {
        let Sample { target, cases, artifacts } = random.choice(&*SAMPLES).unwrap();
        let asm = damaged(artifacts.asm.as_deref().unwrap_or_default(), random);
        attempt(&asm, &|| judge_all(target, cases, artifacts.ir.as_deref(), Some(&asm)));
    });
}

#[test]
fn the_case_parser_survives() {
    let files =
        walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/codegen")).sort_by_file_name();
    let files = files
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|kind| kind != "toml"));
    let files: Vec<_> = files
        .map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap()))
        .collect();
    fuzz(|random, attempt| {
        let ((path, text), sample) =
            (random.choice(&files).unwrap(), random.choice(&*SAMPLES).unwrap());
        let in_rustcs_form =
            text.replace("//@ targets:", "//@ revisions:").replace("// IR", "// CHECK");
        let text = damaged(if random.bool() { text } else { &in_rustcs_form }, random);
        attempt(&text, &|| {
            let suite = Suite::from_text(path, &text);
            assert!(suite.problems.iter().all(|problem| problem.location.is_some()));
            suite.profiles(&TOOLCHAIN.info);
            suite.cases(&sample.target, &TOOLCHAIN.info, &|_| true);
        });
    });
}

#[test]
fn the_matcher_survives() {
    let checks = "// CHECK-LABEL: define{{.*}}@[[NAME:[a-z_0-9]+]]\n// CHECK: %[[#N:]] = {{cmpxchg|atomicrmw}}\n\
                  // CHECK-NEXT: %[[#%u,add(N,1)]]\n// CHECK-DAG: [[TYPE:i[0-9]+]] {{.*}} [[TYPE]]\n// CHECK-NOT: fence\n\
                  // CHECK-COUNT-2: ptr\n// CHECK-SAME: [[#%.2X,M:N-1]] [[NAME]]\n// CHECK-EMPTY:\n";
    fuzz(|random, attempt| {
        let Sample { target, artifacts, .. } = random.choice(&*SAMPLES).unwrap();
        let kept: Vec<_> = checks.lines().filter(|_| random.usize(..3) > 0).collect();
        let text = format!(
            "//@ compile-flags: --target {}\n{}",
            target.triple(),
            damaged(&kept.join("\n"), random)
        );
        attempt(&text, &|| {
            let base = TOOLCHAIN.target(&arch::base_profile(target.triple())).unwrap();
            let cases = Suite::from_text("case.rs", &text).cases(&base, &TOOLCHAIN.info, &|_| true);
            judge_all(&base, &cases, artifacts.ir.as_deref(), None);
        });
    });
}
