//! The `//@` lines of rustc's tests. Each directive is one row of `TABLE`.

use super::platform::{self, Requirement};
use crate::model::checks::Output;
use crate::suite::mistake::Mistake;
use crate::suite::own_form::version;
use semver::Version;

pub enum Directive {
    Revisions(Vec<String>),
    /// Names that check lines and directives may use although no revision has them.
    UnusedRevisions(Vec<String>),
    CompileFlags(Vec<String>),
    MinicoreFlags(Vec<String>),
    FileCheckFlags(Vec<String>),
    Edition(String),
    Output(Output),
    Environment(String, String),
    AddMinicore,
    NoPreferDynamic,
    Requires(Requirement),
    /// It changes nothing that a check line can see.
    Inert,
    /// compiletest knows it and we do not support it. Holds what to call it.
    Unsupported(String),
}

enum Takes {
    Nothing(fn() -> Directive),
    /// A valid value for the message about one that is not, and the parser.
    Value(&'static str, fn(&str) -> Option<Directive>),
}

use Directive::*;
use Takes::{Nothing, Value};

#[rustfmt::skip]
const TABLE: &[(&str, Takes)] = &[
    ("add-core-stubs", Nothing(|| AddMinicore)),
    ("add-minicore", Nothing(|| AddMinicore)),
    ("assembly-output", Value("emit-asm", assembly_output)),
    ("compile-flags", Value("-Copt-level=3", |value| Some(CompileFlags(flags(value))))),
    ("edition", Value("2021", edition)),
    ("exact-llvm-major-version", Value("22", |value| llvm(version(value), after_major(value)?))),
    ("filecheck-flags", Value("--check-prefix=NAME", |value| Some(FileCheckFlags(flags(value))))),
    ("ignore-backends", Value("gcc", |value| Some(backends(value, false)))),
    ("ignore-llvm-version", Value("21 - 22.1", ignored_llvm)),
    ("max-llvm-major-version", Value("22", |value| llvm(None, after_major(value)?))),
    ("min-llvm-version", Value("22", |value| llvm(Some(version(value)?), None))),
    ("min-system-llvm-version", Value("22", |value| llvm(Some(version(value)?), None))),
    ("minicore-compile-flags", Value("-Cpanic=abort", |value| Some(MinicoreFlags(flags(value))))),
    ("needs-backends", Value("llvm", |value| Some(backends(value, true)))),
    // A back end that LLVM lacks shows when the compiler is asked about the target.
    ("needs-llvm-components", Value("riscv", |_| Some(Inert))),
    ("needs-target-has-atomic", Value("8, ptr", |value| Some(Requires(Requirement::Atomics(words(value)))))),
    ("no-auto-check-cfg", Nothing(|| Inert)),
    ("no-prefer-dynamic", Nothing(|| NoPreferDynamic)),
    ("reference", Value("asm.options", |_| Some(Inert))),
    ("revisions", Value("a b", |value| Some(Revisions(words(value))))),
    ("rustc-env", Value("NAME=value", |value| value.split_once('=').map(|(name, value)| Environment(name.into(), value.into())))),
    // The compiler's environment holds nothing that a case has not set.
    ("unset-rustc-env", Value("NAME", |_| Some(Inert))),
    ("unused-revision-names", Value("a b", |value| Some(UnusedRevisions(words(value))))),
];

/// The rest of compiletest's directives as of Rust 1.96, `only-`, `ignore-` and `needs-` aside.
const UNSUPPORTED: &str = "aux-bin aux-build aux-codegen-backend aux-crate build-aux-docs build-fail \
    build-pass cdb-check cdb-command check-fail check-pass check-run-results check-stdout \
    check-test-line-numbers-match compare-output-by-lines disable-gdb-pretty-printers doc-flags \
    dont-check-compiler-stderr dont-check-compiler-stdout dont-check-failure-status \
    dont-require-annotations error-pattern exec-env failure-status forbid-output force-host gdb-check \
    gdb-command incremental known-bug lldb-check lldb-command llvm-cov-flags min-cdb-version \
    min-gdb-version min-lldb-version normalize-stderr normalize-stderr-32bit normalize-stderr-64bit \
    normalize-stdout pp-exact pretty-compare-only pretty-mode proc-macro regex-error-pattern \
    remap-src-base run-crash run-fail run-fail-or-crash run-flags run-pass run-rustfix \
    rustfix-only-machine-applicable should-fail should-ice stderr-per-bitwidth test-mir-pass \
    unique-doc-out-dir unset-exec-env";

pub struct Line<'a> {
    pub number: usize,
    pub revision: Option<&'a str>,
    pub directive: Directive,
}

/// `text` is what follows the `//@`.
pub fn parse(number: usize, text: &str) -> Result<Line<'_>, Mistake> {
    let text = text.trim();
    let (revision, text) = match text.strip_prefix('[').map(|rest| rest.split_once(']')) {
        Some(Some((revision, rest))) => (Some(revision.trim()), rest.trim_start()),
        Some(None) => {
            return Err(Mistake::new("`[` without `]`", "write `//@[revision] directive`"));
        }
        None => (None, text),
    };
    let (name, rest) = text.split_at(text.find([':', ' ', '\t']).unwrap_or(text.len()));
    let directive = match TABLE.iter().find(|(own, _)| *own == name) {
        Some((_, Nothing(directive))) => directive(),
        Some((_, Value(example, parse))) => {
            let usage = || format!("write it like `{name}: {example}`");
            let no_colon = || Mistake::new(format!("missing colon after `{name}`"), usage());
            let invalid = || Mistake::new(format!("invalid value for `{name}`"), usage());
            parse(rest.strip_prefix(':').ok_or_else(no_colon)?.trim()).ok_or_else(invalid)?
        }
        None if UNSUPPORTED.split(' ').any(|own| own == name) => Unsupported(name.to_owned()),
        None => platform::directive(name).ok_or_else(|| unknown(name))?,
    };
    Ok(Line { number, revision, directive })
}

fn unknown(name: &str) -> Mistake {
    let conditions = platform::directive_names();
    let names =
        TABLE.iter().map(|(name, _)| *name).chain(UNSUPPORTED.split(' ')).chain(["targets"]);
    let names = names.map(|name| -> &str { name }).chain(conditions.iter().map(String::as_str));
    let help = "a file without `//@ targets:` takes the directives of rustc's own tests";
    Mistake::unknown("directive", name, names, help)
}

fn words(value: &str) -> Vec<String> {
    value.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Only single quotes group words: `--cfg feature="x"` must keep its double ones.
fn flags(value: &str) -> Vec<String> {
    let stretches = value.split('\'').zip([false, true].into_iter().cycle());
    let flags = stretches.flat_map(|(text, is_quoted)| {
        text.split(move |c: char| !is_quoted && c.is_whitespace()).filter(|flag| !flag.is_empty())
    });
    flags.map(str::to_owned).collect()
}

fn assembly_output(value: &str) -> Option<Directive> {
    match value {
        "emit-asm" => Some(Output(Output::Asm)),
        "ptx-linker" | "bpf-linker" => Some(Unsupported(format!("assembly-output: {value}"))),
        _ => None,
    }
}

/// Of a range such as `2018..2024`, compiletest takes the start by default.
fn edition(value: &str) -> Option<Directive> {
    let start = value.split("..").next()?.trim();
    ["2015", "2018", "2021", "2024", "future"].contains(&start).then(|| Edition(start.to_owned()))
}

fn backends(value: &str, wanted: bool) -> Directive {
    let has_llvm = words(value).iter().any(|name| name == "llvm");
    if has_llvm == wanted { Inert } else { Requires(Requirement::Never("is not for LLVM")) }
}

fn after_major(value: &str) -> Option<Option<Version>> {
    Some(Some(Version::new(version(value)?.major.checked_add(1)?, 0, 0)))
}

fn llvm(from: Option<Version>, before: Option<Version>) -> Option<Directive> {
    Some(Requires(Requirement::Llvm { from, before }))
}

fn ignored_llvm(value: &str) -> Option<Directive> {
    let (first, last) = value.split_once('-').unwrap_or((value, value));
    Some(Requires(Requirement::NotLlvm(version(first.trim())?..=version(last.trim())?)))
}
