//! What must be true of any case file and any output.

use crate::{HOST, compiler, findings, holds, own, target};
use asmgate::suite::Suite;
use fastrand::Rng;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\n", "\n// ", "\n// CHECK", "\n// IR", "\n// ASM", "\n//@ ", "\n//@[", "\n#[no_mangle]\n", "\n//! ",
    "-NEXT", "-NOT", "-DAG", "-COUNT-", "-LABEL", "-EMPTY", ": ", ":", " ", "\t", "[", "]", "[[", "]]", "{{", "}}",
    "{", "}", "(", ")", "#", "%", ",", "\\", "|", "*", "+", "-", "^", "$", "@LINE", "X", "a", "1", "é", "語", "\"", "'",
    "r#\"", "/*", "*/", "fn ", "fn f() {}", "static ", "targets: ", "revisions: ", "function: ", "only: ", "draft",
    "x86_64", ">=1.", "compile-flags: ", "filecheck-flags: ", "--target", "-D", "=", "!", "99999999999999999999",
    "#[export_name = ", "#!",
];

fn noise(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..most)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect()
}

#[test]
fn any_file_is_a_case_or_a_problem_with_a_line() {
    for seed in 0..6000 {
        let rng = &mut Rng::with_seed(seed);
        let source = match seed % 3 {
            0 => noise(rng, 30),
            1 => own(&noise(rng, 12)),
            _ => own("// IR: a") + &noise(rng, 12),
        };
        let suite = Suite::from_text("case.rs", &source);
        let lines = 1..=source.lines().count().max(1);
        for problem in &suite.problems {
            assert!(lines.contains(&problem.location.as_ref().unwrap().line), "{source}");
        }
        suite.cases(&target(HOST), &compiler("1.95.0"), &|_| true);
        assert!(
            !suite.problems.is_empty() || !suite.profiles(&compiler("1.95.0")).is_empty(),
            "{source}"
        );
    }
}

/// A pattern that our parser accepts must be one that the regex engines accept.
#[test]
fn a_pattern_and_its_negation_never_agree() {
    let mut accepted = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let pattern = format!("{}{{{{{}}}}}", noise(rng, 3), noise(rng, 5)).replace('\n', "");
        let output = noise(rng, 40);
        let Ok(positive) = findings(&format!("// CHECK: {pattern}"), &output) else { continue };
        accepted += 1;
        assert_ne!(
            positive.is_empty(),
            holds(&format!("// CHECK-NOT: {pattern}"), &output),
            "{pattern}"
        );
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn a_word_matches_exactly_where_it_is_a_token() {
    let words = [
        "lr",
        "lr.w",
        "lr.w.aq",
        "lr.w.aqrl",
        "w",
        "aq",
        "add",
        "fadd",
        "addi",
        "4",
        "-4",
        "44",
        "a_4",
    ];
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let chosen = rng.choose_multiple(words, 4);
        let output = chosen.join(rng.choice([" ", ", ", "\n", "\t("]).unwrap());
        let word = rng.choice(words).unwrap();
        for pattern in [word.to_owned(), format!("{{{{{}}}}}", regex::escape(word))] {
            let source = own(&format!("// ASM: {pattern}"));
            assert_eq!(holds(&source, &output), chosen.contains(&word), "{pattern} in {output}");
        }
    }
}

#[test]
fn blanks_line_endings_and_a_byte_order_mark_change_nothing() {
    let source =
        own("// ASM: mov é, [[R:r[0-9]]]\n// ASM-NEXT[x86_64]: add [[R]]{{$}}\n// ASM-NOT: 語");
    let saved = format!("\u{feff}{}", source.replace(": ", ":\t ").replace('\n', " \r\n"));
    for (output, expected) in [
        ("mov é, r1\nadd r1\n", true),
        ("mov é, r1\nadd r2\n", false),
        ("mov é, r1\nadd r1\n語", false),
    ] {
        assert_eq!(holds(&source, output), expected);
        assert_eq!(holds(&saved, &output.replace(' ', "\t\t").replace('\n', "\r\n")), expected);
    }
}

/// The matcher counts its steps and gives up past a bound that is linear in the text.
#[test]
fn wildcards_on_a_long_line_stay_within_the_step_limit() {
    let line = "a ".repeat(50_000);
    assert!(holds("// CHECK: {{.*}}a{{.*}}a{{.*}}", &line));
    let missed = findings(&own("// ASM: {{.*}}a{{.*}}b"), &(line + "bc")).unwrap();
    assert!(missed[0].headline().ends_with("finds no match"), "{}", missed[0].headline());
}

#[test]
fn a_pattern_past_the_limits_fails_even_as_a_negation() {
    let cases = [
        ("{{((a{255}){255}){255}b}}", "a".to_owned()),
        (
            "[[A:a*]]{{a*}}[[B:a*]]{{a*}}x[[A]]y[[B]]",
            "a".repeat(200) + "x" + &"a".repeat(201) + "y",
        ),
    ];
    for (pattern, output) in cases {
        let found = findings(&format!("// CHECK-NOT: {pattern}"), &output).unwrap();
        assert!(found[0].headline().ends_with("is too costly to match"), "{found:?}");
    }
}
