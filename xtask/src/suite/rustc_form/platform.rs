//! `only-`, `ignore-`, `needs-` and LLVM's version: whether a test runs here.
//!
//! As in compiletest, these describe the machine that runs the tests, even in a test that passes its
//! own `--target`.

use super::directives::Directive;
use crate::model::{CompilerInfo, Skip, SkipKind};
use semver::Version;
use std::env::consts;
use std::ops::RangeInclusive;

#[derive(Clone)]
pub enum Requirement {
    /// The condition, and whether it must hold (`only-`) or must not (`ignore-`).
    Platform(String, bool),
    Need(&'static Need),
    Atomics(Vec<String>),
    Llvm {
        from: Option<Version>,
        before: Option<Version>,
    },
    NotLlvm(RangeInclusive<Version>),
    Never(&'static str),
}

/// The name after `needs-`, and the hosts that meet it as `ARCH-OS`, where either may be empty.
type Need = (&'static str, &'static [&'static str]);

const EVERYWHERE: &[&str] = &["-"];
const NEEDS: &[Need] = &[
    ("asm-support", &["x86-", "x86_64-", "arm-", "aarch64-", "riscv64-", "loongarch64-", "s390x-"]),
    ("deterministic-layouts", EVERYWHERE),
    ("dynamic-linking", EVERYWHERE),
    ("relocation-model-pic", EVERYWHERE),
    ("sanitizer-address", &["x86_64-linux", "aarch64-linux", "x86_64-macos", "aarch64-macos"]),
    ("sanitizer-cfi", &["x86_64-linux", "aarch64-linux", "x86_64-macos", "aarch64-macos"]),
    ("sanitizer-dataflow", &["x86_64-linux"]),
    ("sanitizer-hwaddress", &["aarch64-linux"]),
    ("sanitizer-kcfi", &["x86_64-linux", "aarch64-linux"]),
    ("sanitizer-leak", &["x86_64-linux", "aarch64-linux", "x86_64-macos"]),
    ("sanitizer-memory", &["x86_64-linux", "aarch64-linux"]),
    ("sanitizer-memtag", &["aarch64-linux"]),
    ("sanitizer-safestack", &["x86_64-linux"]),
    ("sanitizer-support", &["x86_64-linux", "aarch64-linux", "x86_64-macos", "aarch64-macos"]),
    ("sanitizer-thread", &["x86_64-linux", "aarch64-linux", "x86_64-macos", "aarch64-macos"]),
    ("subprocess", EVERYWHERE),
    ("target-std", EVERYWHERE),
    ("threads", EVERYWHERE),
    ("unwind", EVERYWHERE),
    ("xray", &["x86_64-linux", "aarch64-linux"]),
];

/// Needs that depend on how the compiler was built, or on programs that we do not drive.
const UNSUPPORTED_NEEDS: &str = "crate-type dlltool enzyme force-clang-based-tests git-hash llvm-zstd \
    offload profiler-runtime run-enabled rust-lld rustc-debug-assertions sanitizer-kasan \
    sanitizer-khwasan sanitizer-realtime sanitizer-shadow-call-stack std-debug-assertions \
    std-remap-debuginfo symlink wasmtime";

/// What may follow `only-` and `ignore-`, besides a triple.
const CONDITIONS: &str = "16bit 32bit 64bit aarch64 aix amdgpu android apple arm arm64ec auxiliary avr \
    beta bpf cdb compare-mode-next-solver compare-mode-polonius coverage-map coverage-run cross-compile \
    csky cuda dist dragonfly eabi eabihf elf emscripten endian-big enzyme espidf freebsd fuchsia gdb \
    gdb-version gnu haiku hermit hexagon horizon hurd i586 illumos ios linux linux-gnu linux-musl lldb \
    loongarch32 loongarch64 m68k macabi macos mips mips32r6 mips64 mips64r6 msp430 msvc musl netbsd \
    nightly none nto nvptx64 offload openbsd parallel-frontend pass powerpc powerpc64 redox remote \
    riscv32 riscv64 rustc-debug-assertions rustc_abi-x86-sse2 s390x sgx solaris sparc sparc64 spirv \
    stable stage0 stage1 stage2 std-debug-assertions std-remap-debuginfo test thumb tvos uefi unix \
    unknown uwp visionos vxworks wasi wasm wasm32 wasm64 watchos windows windows-gnu windows-msvc x32 \
    x86 x86_64 xtensa";

pub fn directive(name: &str) -> Option<Directive> {
    let (verb, subject) = name.split_once('-')?;
    let is_among = |list: &str| list.split(' ').any(|own| own == subject);
    let is_triple = subject.matches('-').count() >= 2 || subject.starts_with("wasm32-");
    Some(match verb {
        "needs" if is_among(UNSUPPORTED_NEEDS) => Directive::Unsupported(name.to_owned()),
        "needs" => {
            Directive::Requires(Requirement::Need(NEEDS.iter().find(|need| need.0 == subject)?))
        }
        "only" | "ignore" if is_among(CONDITIONS) || is_triple => {
            Directive::Requires(Requirement::Platform(subject.to_owned(), verb == "only"))
        }
        _ => return None,
    })
}

pub fn directive_names() -> Vec<String> {
    let needs = NEEDS.iter().map(|need| need.0).chain(UNSUPPORTED_NEEDS.split(' '));
    let conditions =
        CONDITIONS.split(' ').flat_map(|own| [format!("only-{own}"), format!("ignore-{own}")]);
    needs.map(|need| format!("needs-{need}")).chain(conditions).collect()
}

impl Requirement {
    pub fn is_never_met(&self) -> bool {
        matches!(self, Self::Platform(name, false) if name == "test" || name == "auxiliary")
    }

    /// Why the test does not run, if it does not.
    pub fn unmet(&self, compiler: &CompilerInfo) -> Option<Skip> {
        let elsewhere = |reason: String| Some(Skip::new(SkipKind::NotApplicable, reason));
        let llvm = &compiler.llvm;
        match self {
            Self::Platform(condition, wanted) if holds(condition, compiler) != *wanted => {
                let verb = if *wanted { "only" } else { "ignore" };
                elsewhere(format!("the test says `{verb}-{condition}`"))
            }
            Self::Need((name, hosts)) if !hosts.iter().any(|host| is_host(host)) => {
                elsewhere(format!("the test says `needs-{name}`"))
            }
            Self::Atomics(widths) if !widths.iter().all(|width| has_atomic(width, compiler)) => {
                elsewhere("the test needs wider atomics than the host has".to_owned())
            }
            Self::Llvm { from: Some(from), .. } if llvm < from => Some(Skip::new(
                SkipKind::OldCompiler,
                format!("the test needs LLVM {from} or later"),
            )),
            Self::Llvm { before: Some(before), .. } if llvm >= before => {
                elsewhere(format!("the test is for LLVM before {}", before.major))
            }
            Self::NotLlvm(range) if range.contains(llvm) => {
                elsewhere("the test is not for this version of LLVM".to_owned())
            }
            Self::Never(reason) => elsewhere(format!("the test {reason}")),
            _ => None,
        }
    }
}

fn is_host(host: &str) -> bool {
    let (arch, os) = host.split_once('-').unwrap_or_default();
    ["", consts::ARCH].contains(&arch) && ["", consts::OS].contains(&os)
}

fn has_atomic(width: &str, compiler: &CompilerInfo) -> bool {
    match width {
        "128" => consts::ARCH == "aarch64" || holds("apple", compiler),
        "64" => cfg!(target_has_atomic = "64"),
        _ => true,
    }
}

fn holds(condition: &str, compiler: &CompilerInfo) -> bool {
    let host = compiler.host.as_str();
    let last_word = host.rsplit('-').next().unwrap_or_default();
    let environment = ["gnu", "musl", "msvc"].into_iter().find(|own| last_word.starts_with(own));
    match condition {
        // Unstable features are on for every compiler, and tests that want them say `only-nightly`.
        "test" | "auxiliary" | "nightly" | "stage2" => true,
        "apple" => host.contains("-apple-"),
        "elf" => consts::FAMILY == "unix" && !host.contains("-apple-") && consts::OS != "aix",
        "endian-big" => cfg!(target_endian = "big"),
        "eabihf" => last_word.ends_with("eabihf"),
        "rustc_abi-x86-sse2" => host.starts_with("i686-"),
        _ => {
            [host, consts::ARCH, consts::OS, consts::FAMILY].contains(&condition)
                || condition == format!("{}bit", usize::BITS)
                || environment.is_some_and(|own| {
                    condition == own || condition == format!("{}-{own}", consts::OS)
                })
        }
    }
}
