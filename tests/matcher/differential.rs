//! Our verdicts against those of LLVM's FileCheck.

use crate::{common, holds};
use fastrand::Rng;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;

fn filecheck() -> Option<PathBuf> {
    common::optional_program(&["FileCheck-22", "FileCheck"])
}

fn filecheck_accepts(program: &Path, checks: &str, input: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let flags = checks.lines().find_map(|line| line.strip_prefix("//@ filecheck-flags:"));
    let mut command = Command::new(program);
    command.arg(common::write(folder.path(), "checks", checks));
    command.arg("--input-file").arg(common::write(folder.path(), "input", input));
    command.args(["--check-prefix=CHECK", "--allow-unused-prefixes", "--dump-input=never"]);
    command.args(flags.unwrap_or_default().split_whitespace()).output().unwrap().status.success()
}

/// Check lines with ` | ` between them and `CHECK` left out, an input, and whether they hold.
#[rustfmt::skip]
const HARD: &[(&str, &str, bool)] = &[
    // The longest alternative wins, not the first.
    (": {{a|ab}} | -SAME: b", "ab\n", false),
    (": {{a|ab}} | -NOT: b", "ab\n", true),
    (": {{a?(ab)?}} | -NOT: b", "ab\n", true),
    (": [[X:a|ab]][[Y:b?c]] | -NEXT: [[X]]-[[Y]]", "abc\nab-c\n", true),
    // A variable repeated within its own line.
    (": add [[R:r[0-9]+]], [[R]]{{$}}", "add r1, r12\nadd r2, r2\n", true),
    (": add [[R:r[0-9]+]], [[R]]{{$}}", "add r1, r12\nadd r2, r3\n", false),
    (": [[X:^a]] [[X]]", "a a\n", false),
    (": a[[X:b*]] | : [[X]]", "a\n", false),
    (": [[X:.+]]={{.*}} | : [[X]]!", "a.c=1\nabc!\n", false),
    // POSIX syntax.
    (r": {{\d}}", "7\n", false),
    (r": {{\d}}", "d\n", true),
    (r": {{[\w]}}", "\\\n", true),
    (": a{{[^x]}}b", "a\nb\n", false),
    (": a{{[[:space:]]}}b", "a\nb\n", true),
    (": {{[]a]+}}!", "]a]!\n", true),
    (": {{[a&&b]}}", "&\n", true),
    (": {{a{b}}", "a{b\n", true),
    (": {{(a{2})}}b", "ab\n", false),
    (": {{a*?}}", "a\n", false),
    (": {{(a|)}}", "a\n", false),
    (": {{[[:<:]]}}add", "fadd\n", false),
    (": {{.}}x", "éx\n", true),
    (": a{{.}}x", "aéx\n", false),
    (": [[[X:a]]]", "[a]\n", true),
    ("{LITERAL}: [[a]] {{b}}", "[[a]] {{b}}\n", true),
    // Anchors also match where the search begins and where a block ends.
    (": a | : {{^}}b", "ab\n", true),
    (": {{^}}b", " b\n", false),
    (": a{{$}} | -LABEL: b", "ab\n", false),
    // Blanks.
    (": a \t b", "a    b\r\n", true),
    (": a b", "ab\n", false),
    (": a{{ +}}b{{$}}", "a\t\tb\r\n", true),
    // -NEXT takes the first match and then asks where it is.
    (": a | -NEXT: b", "a b\nb\n", false),
    (": a | -NEXT: b", "a\na\nb\n", false),
    (": a | -EMPTY: | -NEXT: b", "a\n\nb\n", true),
    (": a | -EMPTY: | -EMPTY:", "a\n\nb\n", false),
    (": a | -EMPTY:", "a\n", true),
    ("-DAG: a | -NEXT: b", "a\nb\n", false),
    ("-COUNT-2: a | -NOT: a", "a a\n", true),
    ("-COUNT-2: a | -NOT: a", "a a\na\n", false),
    ("-COUNT-3: a", "a a\n", false),
    // -DAG matches do not overlap, and -NOT divides groups.
    ("-DAG: a | -DAG: a", "a\n", false),
    ("-DAG: a b | -DAG: b", "a b b\n", true),
    ("-DAG: b | -DAG: a b", "a b b\n", false),
    ("-DAG: b | -NOT: x | -DAG: a", "a b\n", false),
    ("-DAG: b | -DAG: a | -NOT: x | : c", "a x b c\n", true),
    (": a | -NOT: [[X]] | : [[X:[0-9]]]!", "a 1 1!\n", false),
    ("-NOT: [[X]]", "a\n", false),
    // A block ends with its label's match.
    ("-LABEL: f: | : x | -LABEL: g:", "f:\ng:\nx\n", false),
    ("-LABEL: f: | -NOT: x | -LABEL: g:", "f:\ng:\nx\n", true),
    ("-LABEL: f: | : g | -LABEL: g:", "f:\ng:\n", false),
    ("-LABEL: [[X:f]]", "f\n", false),
    // Numbers.
    (": r[[#N:]] | : r[[#N+1]]", "r9 r10\n", true),
    (": [[#%x,N:]] | : [[#N+1]]", "1f 20\n", true),
    (": [[#%#.4X,N:]] | : [[#%u,N]]", "0x00FF 255\n", true),
    (": [[#N:]] | : [[#N-2]]", "1 -1\n", false),
    (": [[#%d,N:]] | : [[#%d,N - 16]]", "-4 -20\n", true),
    (": [[#N:]] | : [[#M:mul(N,3)]] | : [[#max(N,div(M,2))]]", "4 12 6\n", true),
    (": [[#N:]] | : [[#%d,N:]]", "1 1\n", false),
    (": [[#N:]] [[#N]]", "1 1\n", false),
    (": [[#0x10]] [[#@LINE]] [[@LINE+1]]", "16 1 2\n", true),
];

fn expand(short: &str) -> String {
    short.split(" | ").map(|line| format!("// CHECK{line}\n")).collect()
}

#[test]
fn hard_cases_have_the_listed_verdicts() {
    for &(short, input, expected) in HARD {
        assert_eq!(holds(&expand(short), input), expected, "{short} on {input:?}");
    }
}

#[test]
fn filecheck_gives_the_hard_cases_the_listed_verdicts() {
    let Some(program) = filecheck() else { return };
    HARD.par_iter().for_each(|&(short, input, expected)| {
        assert_eq!(
            filecheck_accepts(&program, &expand(short), input),
            expected,
            "{short} on {input:?}"
        );
    });
}

const WORDS: [&str; 10] = ["a", "b", "ab", "abb", "r1", "r2", "r12", "7", "8", "a.b"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn regex(rng: &mut Rng, depth: u32) -> String {
    let atoms =
        ["a", "b", ".", "[ab]", "[^a]", "r", "[0-9]", "[[:alnum:]]", r"\.", " ", "[[:space:]]"];
    let branch = |rng: &mut Rng| -> String {
        let piece = |_| {
            let atom = match rng.u8(..6) {
                0 if depth > 0 => format!("({})", regex(rng, depth - 1)),
                _ => pick(rng, &atoms).to_owned(),
            };
            atom + pick(rng, &["", "", "*", "+", "?", "{1,2}a?"])
        };
        let mut piece = piece;
        (0..=depth).map(&mut piece).collect()
    };
    let first = branch(rng);
    if rng.u8(..3) == 0 { format!("{first}|{}", branch(rng)) } else { first }
}

/// Something that has a fair chance of matching `word`.
fn piece(rng: &mut Rng, word: &str, defined: &mut Vec<&str>) -> String {
    let is_number = word.parse::<u8>().is_ok();
    match rng.u8(..14) {
        0 | 1 => format!("{{{{{}}}}}", regex(rng, 1)),
        2 => format!(
            "{{{{{}}}}}",
            pick(rng, &[".*", ".+", "[a-z0-9]+", "a|ab|abb", "r1|r12", "^.*", ".*$"])
        ),
        3 | 4 if is_number => {
            defined.extend(["[[#N]]", "[[#N+1]]", "[[#%x,N-1]]"]);
            pick(rng, &["[[#N:]]", "[[#%d,N:]]"]).to_owned()
        }
        3 | 4 => {
            let (name, used) = if rng.bool() { ("X", "[[X]]") } else { ("Y", "[[Y]]") };
            defined.push(used);
            let regex = if rng.bool() { regex(rng, 0) } else { "[a-z0-9]+".to_owned() };
            format!("[[{name}:{regex}]]")
        }
        5 | 6 if !defined.is_empty() => pick(rng, defined).to_owned(),
        _ => word.to_owned(),
    }
}

/// Check lines that mostly follow the input, so that about a third of the samples hold.
fn sample(rng: &mut Rng) -> (String, String) {
    let line = |rng: &mut Rng| (0..rng.usize(..6)).map(|_| pick(rng, &WORDS)).collect::<Vec<_>>();
    let lines: Vec<_> = (0..rng.usize(2..9)).map(|_| line(rng)).collect();
    let (mut checks, mut defined, mut row) = (String::new(), Vec::new(), 0);
    for index in 0..rng.usize(1..6) {
        let kinds = ["", "", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2", "-NEXT", "-SAME"];
        let kind = pick(rng, &kinds[..if index == 0 { 7 } else { 9 }]);
        row += usize::from(index > 0 && (kind == "-NEXT" || (kind != "-SAME" && rng.bool())));
        let words = match lines.get(row) {
            Some(words) if words.is_empty() && index > 0 => {
                checks += "// CHECK-EMPTY:\n";
                continue;
            }
            Some(words) if !words.is_empty() && kind != "-NOT" => {
                &words[rng.usize(..words.len())..]
            }
            _ => &WORDS[rng.usize(..WORDS.len())..],
        };
        let words = words.iter().take(rng.usize(1..4));
        let pieces = words.map(|word| match kind {
            "-LABEL" => (*word).to_owned(),
            "-NOT" => piece(rng, word, &mut defined.clone()),
            _ => piece(rng, word, &mut defined),
        });
        checks += &format!("// CHECK{kind}: {}\n", pieces.collect::<Vec<_>>().join(" "));
    }
    let flags = ["--implicit-check-not=r12", "--enable-var-scope", "-DX=a.b"];
    if let Some(flag) = flags.get(rng.usize(..20)) {
        checks += &format!("//@ filecheck-flags: {flag}\n");
    }
    let blank = pick(rng, &[" ", " ", "\t "]);
    (checks, lines.iter().map(|words| words.join(blank) + "\n").collect())
}

/// `ASMGATE_SAMPLES` sets the number of samples.
#[test]
fn random_checks_get_the_verdict_of_filecheck() {
    let Some(program) = filecheck() else { return };
    let count = std::env::var("ASMGATE_SAMPLES").map_or(600, |count| count.parse().unwrap());
    let verdicts = (0..count).into_par_iter().map(|seed| {
        let (checks, input) = sample(&mut Rng::with_seed(seed));
        let (theirs, ours) = (filecheck_accepts(&program, &checks, &input), holds(&checks, &input));
        (
            theirs,
            (theirs != ours).then(|| format!("seed {seed}: FileCheck {theirs}\n{checks}{input}")),
        )
    });
    let (accepted, differences): (Vec<_>, Vec<_>) = verdicts.unzip();
    let differences: Vec<_> = differences.into_iter().flatten().collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    let accepted = accepted.iter().filter(|accepted| **accepted).count() as u64;
    assert!((count / 10..count * 9 / 10).contains(&accepted), "{accepted} of {count} hold");
}
