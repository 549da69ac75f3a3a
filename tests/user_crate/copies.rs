//! One copy of a site is deleted or weakened where the two compilers give a function different branches.

use crate::upgrading::{causes, gate, project, within};
use serde_json::Value;

/// Only NEW inlines `branch`, and only NEW sees through `rounds` and unrolls the loop.
pub const HELPERS: &str = "
    #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
    fn branch(n: u32, p: &mut u32) { if n == 5 { *p = 1 } }
    #[cfg_attr(new, inline)] #[cfg_attr(not(new), inline(never))]
    #[no_mangle] pub fn rounds(n: u32) -> u32 { n.count_ones() }
    extern \"C\" { fn left(); fn right(); }\n";

const GONE: &str = "regression: An atomic store is gone";
const WEAKENED: &str = "regression: An atomic store is weakened from `Release` to `Relaxed`";
const UNDECIDED: &str = "not compared";

/// What the report says of a function, new sites aside.
fn verdicts(report: &Value, function: &str) -> Vec<String> {
    let id = Value::from(format!("own/{function}@riscv32imac"));
    let is_named = report["not_compared"].as_array().unwrap().iter().any(|gap| {
        gap["ids"].as_array().unwrap().contains(&id)
            && gap["reason"].as_str().unwrap().contains("every copy of a site")
    });
    let regressions = causes(report, function).into_iter().filter(|own| own.starts_with("regr"));
    regressions.chain(is_named.then(|| UNDECIDED.to_owned())).collect()
}

/// Each row has a body, what is said of it as it is, the damage, and what is said then.
fn assert_verdicts(rows: &[(&str, &[&str], &str, &str)]) {
    let function = |(index, row): (usize, &(&str, _, _, _))| {
        format!(
            "#[no_mangle] pub unsafe fn f{index}(a: &AtomicU32, b: &AtomicU16, n: u32, p: &mut u32, z: &AtomicU8) {{
                branch(n, p); z.swap({index}, SeqCst);\n{};\nz.fetch_add({index} + 1, SeqCst); }}\n",
            row.0
        )
    };
    let items: String = rows.iter().enumerate().map(function).collect();
    let project = project(&format!("{HELPERS}{items}"));
    let commands = rows.iter().enumerate().map(|(index, row)| within(&format!("f{index}"), row.2));
    let [intact, damaged] = [Vec::new(), commands.collect()]
        .map(|commands| gate(&project, "--cfg=new", &commands, &["--format=json"]).json());
    for (index, (body, before, damage, after)) in rows.iter().enumerate() {
        let function = format!("f{index}");
        assert_eq!(verdicts(&intact, &function), *before, "{body}");
        let found = verdicts(&damaged, &function);
        assert!(found.first().is_some_and(|own| own == after), "{body}\n{damage}\n{found:?}");
    }
}

#[test]
fn a_deleted_or_weakened_copy_is_a_regression_or_is_named() {
    let delete = "/store atomic i32 1,/ d";
    let weaken = "/store atomic i32 1,/ s/release/monotonic/";
    let under_condition =
        "for i in 0..rounds(0b111) { if b.load(Relaxed) == 9 { a.store(i, Release) } }";
    assert_verdicts(&[
        // Both unroll the loop.
        ("for i in 0..3 { a.store(i, Release); b.fetch_add(7, Relaxed); }", &[], delete, GONE),
        // Only NEW does, so it still has more copies than OLD, or as many.
        (
            "for i in 0..rounds(0b111) { b.swap(1, Relaxed); a.store(i, Release); b.fetch_add(7, Relaxed); }",
            &[],
            delete,
            GONE,
        ),
        (
            "for i in 0..rounds(0b11) { b.swap(1, Relaxed); a.store(i, Release); b.fetch_add(7, Relaxed); }",
            &[],
            delete,
            GONE,
        ),
        // The copy is under a branch of which OLD has fewer.
        (under_condition, &[], weaken, WEAKENED),
        // A site that only NEW has does not stand in for one that is elsewhere.
        (
            "a.store(1, Release); b.swap(1, Relaxed);\n#[cfg(new)] a.store(2, Release)",
            &[],
            delete,
            GONE,
        ),
        // Nor does one that was merged from two others and has no line.
        (
            "a.store(1, Release); b.swap(1, Relaxed);
            if n > 9 { left(); a.store(2, Release) }
            else { right(); a.store(2, Release) }",
            &[],
            delete,
            GONE,
        ),
        // Right beside such a one, nothing tells whether the site was merged into it.
        (
            "if n > 9 { left(); a.store(2, Release) }
            else { right(); a.store(2, Release) }
            a.store(1, Release)",
            &[],
            delete,
            UNDECIDED,
        ),
        // Nothing stands between the copies, so nothing tells how many rounds the loop has.
        ("for i in 0..3 { a.store(i, Release) }", &[], delete, UNDECIDED),
        ("for i in 0..rounds(0b111) { a.store(i, Release) }", &[UNDECIDED], delete, UNDECIDED),
        // That holds even if NEW is left with as many copies as OLD.
        (
            "let (end, mut i) = (rounds(0b11), 0); loop { a.store(i, Release); i += 1; if i >= end { break } }",
            &[UNDECIDED],
            delete,
            UNDECIDED,
        ),
        // A loop that gets twice as far in each round needs two copies.
        (
            "let mut i = 0; loop { a.store(i, Release); i += 1; if i >= n { break } }",
            &[],
            "s/(= add .*), 1(,|$)/\\1, 2\\2/",
            UNDECIDED,
        ),
        // An ordinary store in the place of a copy needs no neighbours to tell of it.
        (
            "for i in 0..rounds(0b111) { a.store(i, Release) }",
            &[UNDECIDED],
            "s/store atomic (i32 1, .*) release/store \\1/",
            "regression: An atomic store is no longer atomic",
        ),
        // The site has moved to the start of one way of the next branch.
        (
            "a.store(1, Relaxed); if n > 9 { b.store(2, Relaxed) }",
            &[],
            "/store atomic i32/ { h; d; }\n/store atomic i16/ { x; G; }",
            GONE,
        ),
        // It has moved to just before its loop.
        (
            "while a.load(Relaxed) == 0 {}",
            &[],
            "/xchg/,/load atomic/ { /xchg/ { x; s/.*//; x; b; }; /load atomic/! { H; d; }; G; }",
            "regression: An atomic load is gone",
        ),
    ]);
}

#[test]
fn a_loop_that_only_one_side_unrolls_gives_no_cause() {
    let items = "#[no_mangle] pub fn f(a: &AtomicU32) { a.swap(9, Relaxed);
        for i in 0..rounds(0b111) { a.store(i, Release) } a.swap(8, Relaxed); }";
    gate(&project(&format!("{HELPERS}{items}")), "--cfg=new", &[], &["--deny=review"]).exits(0);
}

#[test]
fn a_callee_whose_path_is_only_spelt_otherwise_does_not_account_for_a_site() {
    let items = r#"
        extern "C" {
            #[cfg_attr(new, link_name = "<a::Mutex>::wake")]
            #[cfg_attr(not(new), link_name = "a::Mutex::wake")]
            fn wake();
        }
        // Both get the macro's one place, as the steps of the standard library's `unlock` do.
        #[collapse_debuginfo(yes)]
        macro_rules! unlock { ($a:expr) => { $a.store(0, Release); wake() } }
        #[no_mangle] pub unsafe fn f(a: &AtomicU32) { a.swap(1, Acquire); unlock!(a); }"#;
    let delete = [within("f", "/store atomic/ d")];
    let report = gate(&project(items), "--cfg=new", &delete, &["--format=json"]).json();
    assert_eq!(verdicts(&report, "f"), [GONE]);
}

#[test]
fn a_site_that_only_old_threads_a_branch_around_or_merges_in_drop_glue_is_not_gone() {
    let items = r#"extern crate alloc; use alloc::sync::Arc;
        extern "C" { fn left(); fn right(); }
        #[cfg_attr(not(new), inline(always))] #[cfg_attr(new, inline(never))]
        #[no_mangle] pub fn has_work(a: &AtomicU32, b: &AtomicU16) -> bool {
            a.load(Acquire) != 0
                || b.load(Acquire) != 0 }
        #[no_mangle] pub unsafe fn f(a: &AtomicU32, b: &AtomicU16) { if has_work(a, b) { left() } else { right() } }
        pub enum Handle { One(Arc<u8>), Other(Arc<u64>) }
        #[no_mangle] pub fn g(handle: Handle, a: &AtomicU32) { a.swap(1, Acquire); drop(handle) }"#;
    let project = project(items);
    let flags = "--cfg=new -Cllvm-args=-inline-threshold=-100";
    gate(&project, flags, &[], &[]).exits(0);
    let delete = [within("has_work", "/load atomic i16/ d")];
    gate(&project, flags, &delete, &[]).exits(1).says("An atomic load is gone");
}
