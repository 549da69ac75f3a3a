//! NEW's IR against OLD's, site by site. NEW is `rustc` with its IR damaged, or with `--cfg=new`.

use crate::common::{Output, script};
use crate::{Project, RISCV, USES_DEPENDENCY};
use asmgate::report::saved;
use serde_json::Value;
use std::sync::Arc;

/// Writes a compiler that passes `flags` to rustc, then runs the `sed` commands on the IR.
pub fn compiler(project: &Project, name: &str, flags: &str, commands: &[String]) {
    project.write(&format!("{name}.sed"), &commands.join("\n"));
    let body = format!(
        r#"rustc "$@" {flags} || exit
for argument; do
  [ "$previous" = --crate-name ] && name=$argument
  [ "$previous" = --out-dir ] && folder=$argument
  previous=$argument
done
# Another crate may be writing its own files to the same folder.
[ "$folder" ] && for file in "$folder/$name"*.ll; do
  [ -f "$file" ] && sed -E -f "$0.sed" "$file" > "$file.new" && mv "$file.new" "$file"
done
exit 0"#
    );
    script(project.path(), name, &body);
}

/// `commands` for the lines of one function.
pub fn within(function: &str, commands: &str) -> String {
    format!("/^define.*@{function}\\(/,/^\\}}/ {{\n{commands}\n}}")
}

/// The commands that move the line with `what` below the one with `past`.
pub fn sink(what: &str, past: &str) -> String {
    format!("/{what}/ {{ h; d; }}\n/{past}/ G")
}

pub fn project(items: &str) -> Project {
    Project::new("[profile.release]\ncodegen-units = 1\n", items)
}

pub fn gate(project: &Project, flags: &str, commands: &[String], arguments: &[&str]) -> Output {
    compiler(project, "old", "", &[]);
    compiler(project, "new", flags, commands);
    project.run(&[&["gate", "./old", "./new", "--target", RISCV], arguments].concat())
}

/// The changes that no rule found, of those that name `function`, as `class: cause`.
pub fn causes(report: &Value, function: &str) -> Vec<String> {
    let id = Value::from(format!("own/{function}@riscv32imac"));
    let changes = report["changes"].as_array().unwrap().iter();
    let own =
        changes.filter(|own| own["rule"].is_null() && own["ids"].as_array().unwrap().contains(&id));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    own.map(|change| format!("{}: {}", text(&change["class"]), text(&change["cause"]))).collect()
}

/// Each row has a body, the damage to it, and how the regression that this is starts to read.
pub fn assert_regressions(rows: &[(&str, &str, &str)]) {
    // The last store keeps LLVM from merging functions, and gives each a further site of every ordering.
    let function = |(index, (body, ..)): (usize, &(&str, &str, &str))| {
        format!(
            "#[no_mangle] pub unsafe fn f{index}(a: &AtomicU32, b: &AtomicU16, p: *mut u64, c: bool, z: &AtomicU8) -> u64 {{
                let mut r = 0; {body}; z.fetch_add({index} + 1, SeqCst); r }}\n"
        )
    };
    let items: String = rows.iter().enumerate().map(function).collect();
    let commands = rows.iter().enumerate().map(|(index, row)| within(&format!("f{index}"), row.1));
    let commands: Vec<_> = commands.collect();
    let report = gate(&project(&items), "", &commands, &["--format=json"]).exits(1).json();
    for (index, (body, damage, cause)) in rows.iter().enumerate() {
        let found = causes(&report, &format!("f{index}"));
        let is_named = |own: &String| own.starts_with(&format!("regression: {cause}"));
        assert!(found.iter().any(is_named), "{body}\n{damage}\n{found:#?}");
    }
}

#[test]
fn a_site_that_promises_less_is_a_regression_beside_any_others() {
    let two = "a.store(1, Release); a.store(2, Release)";
    let block = r#"asm!("nop"); asm!("wfi")"#;
    let volatile = "p.write_volatile(1); p.write_volatile(2)";
    let exchange = "r = a.compare_exchange(1, 2, AcqRel, Acquire).is_ok() as u64";
    assert_regressions(&[
        (
            two,
            "/i32 1,/ s/release/monotonic/",
            "An atomic store is weakened from `Release` to `Relaxed`",
        ),
        (
            two,
            "/i32 2,/ s/release/syncscope(\"singlethread\") release/",
            "An atomic store is weakened from `Release` to `Release` within one thread",
        ),
        (
            two,
            "s/store atomic (i32 1, .*) release/store \\1/",
            "An atomic store is no longer atomic",
        ),
        (two, "/store atomic i32 2/ d", "An atomic store is gone"),
        (two, "s/atomic i32 2/atomic i16 2/", "An atomic store has another width"),
        (
            "a.store(1, Relaxed)",
            "s/monotonic/unordered/",
            "An atomic store is weakened from `Relaxed` to unordered",
        ),
        ("if c { a.store(1, Release) }", "/store atomic/ d", "An atomic store is gone"),
        (
            "for i in 0..3 { a.store(i, Release) }",
            "/store atomic i32 1/ d",
            "An atomic store is gone",
        ),
        (
            "for i in 0..3 { a.store(i, Release) }",
            "/i32 1,/ s/release/monotonic/",
            "An atomic store is weakened",
        ),
        (exchange, "s/acq_rel acquire/acq_rel monotonic/", "A compare-exchange is weakened"),
        (
            "a.swap(3, SeqCst)",
            "s/%[^ ]+ = atomicrmw xchg ptr %a, i32 3/store atomic i32 3, ptr %a/",
            "A read-modify-write is no longer atomic",
        ),
        (exchange, "s/cmpxchg/cmpxchg weak/", "A strong compare-exchange may now fail"),
        (
            "fence(SeqCst); b.store(1, Relaxed); fence(SeqCst)",
            "/store atomic/,$ s/fence seq_cst/fence acq_rel/",
            "A fence is weakened",
        ),
        (
            "fence(Acquire); b.store(1, Relaxed); fence(SeqCst)",
            "/fence acquire/ d",
            "A fence is gone",
        ),
        (volatile, "s/volatile i64 1/i64 1/", "A volatile store is no longer volatile"),
        (volatile, "/volatile i64 2/ d", "A volatile store is gone"),
        (block, "/nop/ s/ sideeffect//", "An `asm!` block has lost `sideeffect`"),
        (block, "/nop/ s/,~\\{memory\\}//", "An `asm!` block has lost its memory clobber"),
        (
            block,
            "/nop/ s/\\) #[0-9]+/) memory(none)/",
            "An `asm!` block has lost its memory clobber",
        ),
        (block, "/nop/ d", "An `asm!` block is gone"),
    ]);
}

#[test]
fn an_access_that_crosses_a_site_which_orders_it_is_a_regression() {
    let publish = "*p = 7; a.store(1, Release); b.store(1, Release)";
    let consume = "while a.load(Acquire) == 0 {} r = *p";
    let critical = r#"asm!("csrci mstatus, 8"); r = p.read_volatile(); asm!("csrsi mstatus, 8")"#;
    let unlocated = "/load atomic/ { h; d; }\n/= load i64/ { s/, !dbg ![0-9]+//; G; }";
    assert_regressions(&[
        (
            publish,
            &sink("store i64 7", "atomic i32"),
            "An ordinary store has moved below an atomic store",
        ),
        (publish, "/store i64 7/ d", "A store is gone from before an atomic store"),
        (
            publish,
            &sink("atomic i32", "atomic i16"),
            "An atomic store has moved below an atomic store",
        ),
        (
            "*p = 7; fence(Release); a.store(1, Relaxed)",
            &sink("store i64 7", "fence"),
            "An ordinary store has moved below a fence",
        ),
        (
            consume,
            &sink("load atomic", "= load i64"),
            "An ordinary load has moved above an atomic load",
        ),
        ("a.load(Acquire); r = *p", unlocated, "An ordinary load has moved above an atomic load"),
        (
            "*p = 7; a.load(Acquire); r = *p",
            "/= load i64/ d",
            "An ordinary load has moved above an atomic load",
        ),
        (
            "while a.load(Relaxed) == 0 { *p = 7; b.store(1, Release) }",
            &sink("store i64 7", "atomic i16"),
            "An ordinary store has moved below",
        ),
        (
            "for i in 0..3 { *p = 7 + i; a.store(i as u32, Release) }",
            &sink("store i64 8", "atomic i32 1"),
            "An ordinary store has moved below",
        ),
        (
            critical,
            &sink("csrci", "load volatile"),
            "An `asm!` block has moved below a volatile load",
        ),
        (
            critical,
            &sink("load volatile", "csrsi"),
            "A volatile load has moved below an `asm!` block",
        ),
        (
            r#"*p = 7; asm!("nop"); *p = 8"#,
            "/store i64 7/ d",
            "A store is gone from before an `asm!` block",
        ),
        (
            r#"let x = [7u32; 1]; asm!("lw zero, ({})", in(reg) &x)"#,
            "/store i32 7/ d",
            "A store is gone from before an `asm!` block",
        ),
    ]);
}

#[test]
fn legal_motion_passes() {
    let items = r#"
        #[no_mangle] pub fn exclusive(a: &AtomicU32, p: &mut u64) { *p = 7; a.store(1, Release) }
        #[no_mangle] pub fn local(a: &AtomicU32, i: usize) -> u8 {
            let mut x = [0u8; 64]; x[i % 64] = 7; a.store(2, Release); x[i / 64 % 64] }
        #[no_mangle] pub unsafe fn inward(a: &AtomicU32, p: *mut u64) { *p = 7; a.swap(1, Acquire); }
        #[no_mangle] pub unsafe fn upward(a: &AtomicU32, p: *mut u64) { a.store(3, Release); *p = 7 }
        #[no_mangle] pub unsafe fn relaxed(a: &AtomicU32, p: *mut u64) { *p = 7; a.store(4, Relaxed) }
        #[no_mangle] pub unsafe fn nomem(p: *mut u64) { *p = 7; asm!("nop", options(nomem)) }"#;
    let commands = [
        within("exclusive", &sink("store i64 7", "store atomic")),
        within("local", &sink("store i8 7", "store atomic")),
        within("inward", &sink("store i64 7", "atomicrmw")),
        within("upward", &sink("store atomic", "store i64 7")),
        within("relaxed", &sink("store i64 7", "store atomic")),
        within("nomem", &sink("store i64 7", " asm ")),
    ];
    let report = gate(&project(items), "", &commands, &["--format=json"]).json();
    for function in ["exclusive", "local", "inward", "upward", "relaxed", "nomem"] {
        assert_eq!(causes(&report, function), [""; 0]);
    }
    // The assembly is not moved along, so two functions no longer follow their own IR.
    assert_eq!([&report["compared"], &report["cosmetic"]], [6, 4]);
}

/// Only NEW inlines `unlock`, and the function between it and `outer`.
const INLINED: &str = "
    #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
    fn unlock(a: &AtomicU32, order: Ordering) { a.store(0, order) }
    #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
    unsafe fn between(a: &AtomicU32, p: *mut u64) { *p = 7; a.store(9, Release) }
    #[no_mangle] pub fn first(a: &AtomicU32) { a.swap(1, Acquire); unlock(a, Release) }
    #[no_mangle] pub fn second(a: &AtomicU32) { a.swap(2, Acquire); unlock(a, SeqCst) }
    #[no_mangle] pub unsafe fn outer(a: &AtomicU32, p: *mut u64) { between(a, p); *p = 1 }";

#[test]
fn inlining_is_no_change_and_leaves_nothing_uncompared() {
    let project = project(INLINED);
    gate(&project, "--cfg=new", &[], &["--deny=review", "--strict"]).exits(0);
    project.run(&["gate", "./new", "./old", "--target", RISCV, "--deny=review"]).exits(0);
}

#[test]
fn an_atomic_in_a_field_of_a_static_keeps_its_width_when_it_is_inlined() {
    let items = "#[repr(C)] pub struct Pair(AtomicU32, AtomicU8);
        #[no_mangle] pub static PAIR: Pair = Pair(AtomicU32::new(0), AtomicU8::new(0));
        #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
        pub fn set(pair: &Pair) { pair.1.store(1, Release) }
        #[no_mangle] pub fn f(a: &AtomicU32) { a.swap(1, Acquire); set(&PAIR) }";
    gate(&project(items), "--cfg=new", &[], &["--deny=review"]).exits(0);
}

#[test]
fn saved_runs_give_the_verdict_of_their_compilers_whatever_those_inline() {
    let items = "#[cfg_attr(not(new), inline(always))] #[cfg_attr(new, inline(never))]
        fn unlock(a: &AtomicU32) { a.store(0, Release) }
        #[no_mangle] pub fn leave(a: &AtomicU32, n: &mut u8) { unlock(a); *n = 1 }
        #[no_mangle] pub fn enter(a: &AtomicU32) { dependency::lock(a); fence(SeqCst) }";
    let project = Project::new(USES_DEPENDENCY, items);
    let lock = "#[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
        pub fn lock(a: &AtomicU32) { a.swap(1, Acquire); }
        #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
        pub fn unused(a: &AtomicU32) { a.swap(2, Acquire); }";
    project.library("dependency", "", lock);
    let save = |name: &str, arguments: &[&str]| {
        let (toolchain, file) = (format!("--toolchain=./{name}"), format!("--save={name}.run"));
        project.run(&[&["test", &toolchain, &file, "--target", RISCV], arguments].concat());
    };
    let saved = || project.run(&["gate", "old.run", "new.run", "--format=json"]);
    for (commands, status) in [(vec![], 0), (vec![within("leave", "/ call /d")], 1)] {
        let direct = gate(&project, "--cfg=new", &commands, &["--format=json"]);
        save("old", &[]);
        save("new", &[]);
        let [direct, saved] = [direct, saved()].map(|report| report.exits(status).json());
        for field in ["verdict", "compared", "not_compared"] {
            assert_eq!(saved[field], direct[field]);
        }
    }
    compiler(&project, "new", "--cfg=new", &[]);
    for narrower in ["enter", "--skip=leave", "--skip=unused", "--partition=1/2"] {
        save("new", &[narrower]);
        saved().exits(2);
    }
    save("old", &["-p", "own", "-p", "dependency"]);
    save("new", &[]);
    saved().exits(2).says("dependency::unused");
}

#[test]
fn a_change_counts_at_its_source_site_whichever_side_inlines_it() {
    let project = project(INLINED);
    let commands = [
        within("first", "/store atomic/ s/release/monotonic/"),
        within("second", "/store atomic/ d"),
        within("outer", &sink("store i64 7", "store atomic")),
    ];
    let report = gate(&project, "--cfg=new", &commands, &["--format=json"]).exits(1).json();
    let weakened = "regression: An atomic store is weakened from `Release` to `Relaxed`";
    assert_eq!(causes(&report, "first"), [weakened]);
    assert_eq!(causes(&report, "second"), ["regression: An atomic store is gone"]);
    assert!(causes(&report, "outer")[0].starts_with("regression: An ordinary store has moved"));
}

#[test]
fn a_cause_is_listed_once_with_its_sites_also_from_saved_runs() {
    let items = "#[no_mangle] pub fn f(a: &AtomicU32) { a.swap(1, Acquire); dependency::unlock(a) }
        #[no_mangle] pub fn g(a: &AtomicU32) { a.swap(2, Acquire); dependency::unlock(a); a.store(5, Release) }";
    let project = Project::new(USES_DEPENDENCY, items);
    project.library(
        "dependency",
        "",
        "#[inline] pub fn unlock(a: &AtomicU32) { a.store(0, Release) }",
    );
    let weaken = ["/store atomic/ s/release/monotonic/".to_owned()];
    let sites = "2 sites: dependency/src/lib.rs:3:44, own/src/lib.rs:4:93";
    gate(&project, "", &weaken, &[]).exits(1).says(sites).says("fail: 1 regression\n");
    project.run(&["test", "--toolchain=./old", "--target", RISCV, "--save=old.run"]).exits(0);
    let saved = |format| project.run(&["gate", "old.run", "./new", "--target", RISCV, format]);
    saved("--format=markdown").exits(1).says(sites);
    saved("--format=junit").exits(1).says(sites);
    assert_eq!(saved("--format=json").json()["changes"][0]["sites"][0]["line"], 3);
}

#[test]
fn a_baseline_without_lines_still_gates_and_its_accepted_changes_still_match() {
    let project = project(
        "#[no_mangle] pub fn f(a: &AtomicU32, p: *mut u8) { unsafe { *p = 7 }; a.store(0, SeqCst) }",
    );
    let weaken = "s/seq_cst/release/".to_owned();
    compiler(&project, "old", "", &[]);
    compiler(&project, "new", "", std::slice::from_ref(&weaken));
    project.run(&["test", "--toolchain=./old", "--target", RISCV, "--save=old.run"]).exits(0);
    let mut run = saved::read(&project.path().join("old.run")).unwrap();
    for evidence in run.outcomes.iter_mut().flat_map(|outcome| &mut outcome.evidence) {
        Arc::make_mut(evidence.observation.as_mut().unwrap()).lines = None;
    }
    saved::write(&run, &project.path().join("bare.run")).unwrap();
    let report = project.run(&["gate", "bare.run", "./new", "--target", RISCV, "--format=json"]);
    let entry = report.exits(1).json()["changes"][0]["entry"].as_str().unwrap().to_owned();
    assert!(entry.contains("In the IR, `store atomic` is release instead of seq_cst"), "{entry}");
    project.write("accepted.toml", &format!("version = 2\n{}", entry.replace("\"\"", "\"Read.\"")));
    let accept = ["--accept=accepted.toml"];
    gate(&project, "", std::slice::from_ref(&weaken), &accept).exits(0).says("1 accepted");
    gate(&project, "", &[weaken, "/store i8 7/ d".to_owned()], &accept)
        .exits(1)
        .says("A store is gone");
}

#[test]
fn a_weaker_ordering_in_the_standard_librarys_arc_is_a_regression() {
    let items = "extern crate alloc;
        #[no_mangle] pub fn both(a: alloc::sync::Arc<u8>, b: alloc::sync::Arc<u64>) { drop(a); drop(b) }";
    let project = project(items);
    let weaken = ["/atomicrmw sub/ s/release/monotonic/".to_owned()];
    gate(&project, "", &weaken, &[])
        .exits(1)
        .says("weakened from `Release`")
        .says("(in Arc::drop)");
    gate(&project, "", &["/fence acquire/ d".to_owned()], &[]).exits(1).says("A fence is gone");
}

#[test]
fn another_release_may_do_the_standard_librarys_work_in_another_way() {
    let project =
        project("extern crate alloc; #[no_mangle] pub fn f(a: alloc::sync::Arc<u8>) { drop(a) }");
    let later = r#"[ "$1" = -vV ] || exec "$(dirname "$0")/new" "$@"
rustc -vV | sed '1s/$/ (later)/'"#;
    script(project.path(), "later", later);
    let causes_of = |command: &str| {
        let same = gate(&project, "", &[command.to_owned()], &["--format=json"]);
        let later = project.run(&["gate", "./old", "./later", "--target", RISCV, "--format=json"]);
        [same, later].map(|report| causes(&report.json(), "f").concat())
    };
    let [same, later] = causes_of("/atomicrmw sub/ s/release/acq_rel/");
    assert!(same.starts_with("review: ") && later.is_empty(), "{same}\n{later}");
    let [_, later] = causes_of("/atomicrmw sub/ s/release/monotonic/");
    assert!(later.starts_with("regression: ") && later.contains("weakened"), "{later}");
}

#[test]
fn a_function_is_compared_although_a_library_type_in_its_name_has_moved() {
    let items = r#"#[cfg_attr(new, export_name = "<std::sync::once::Once>::call_once")]
        #[cfg_attr(not(new), export_name = "<std::sync::poison::once::Once>::call_once")]
        pub fn f(a: &AtomicU32) { a.store(1, Release) }"#;
    let project = project(items);
    gate(&project, "--cfg=new", &[], &["--deny=review", "--strict"]).exits(0);
    let weaken = ["/store atomic/ s/release/monotonic/".to_owned()];
    gate(&project, "--cfg=new", &weaken, &[]).exits(1).says("is weakened");
}

#[test]
fn a_copy_in_a_branch_that_new_finds_dead_is_named_and_is_no_regression() {
    let items =
        "#[inline(always)] fn maybe(a: &AtomicU32, c: bool) { if c { a.store(0, Release) } }
        #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
        fn is_odd(n: u32) -> bool { n % 2 == 1 }
        #[no_mangle] pub fn dead(a: &AtomicU32) { maybe(a, is_odd(a.swap(1, Acquire) << 1)) }
        #[no_mangle] pub fn live(a: &AtomicU32, n: u32) { maybe(a, is_odd(n)) }";
    let project = project(items);
    gate(&project, "--cfg=new", &[], &["--deny=review"])
        .exits(0)
        .says("a branch which NEW leaves out")
        .says("1 site: own/src/lib.rs:3:");
    let report = gate(&project, "--cfg=new", &[], &["--format=json"]).json();
    assert_eq!(report["not_compared"][0]["sites"][0]["line"], 3);
    for format in ["--format=markdown", "--format=junit"] {
        gate(&project, "--cfg=new", &[], &[format]).says("1 site: own/src/lib.rs:3:");
    }
    gate(&project, "--cfg=new", &[], &["--strict"]).exits(2);
}

#[test]
fn a_block_that_is_respelt_is_one_review_and_an_absent_register_none() {
    let items = r#"#[inline(always)] unsafe fn pause() {
            asm!(text!(), options(nomem, nostack)) }
        #[no_mangle] pub unsafe fn f(a: &AtomicU32) { while a.load(Acquire) == 0 { pause() } }
        #[no_mangle] pub unsafe fn g() { pause() }"#;
    let texts = r#"#[cfg(new)] macro_rules! text { () => { "fence w, 0" } }
        #[cfg(not(new))] macro_rules! text { () => { ".insn i 0x0F, 0, x0, x0, 0x010" } }"#;
    let project = project(&format!("{texts}\n{items}"));
    gate(&project, "--cfg=new", &[], &[])
        .exits(0)
        .says("review: 1 change to review")
        .says("`fence w, 0`");
    let clobber = |name| [format!("/ asm / s/\"(~\\{{fflags\\}},)?~/\"~{{{name}}},~/")];
    gate(&project, "", &["s/~\\{fflags\\},//".to_owned()], &["--deny=review"]).exits(0);
    gate(&project, "", &clobber("fflags"), &["--deny=review"]).exits(0);
    gate(&project, "", &["/ asm / s/~\\{(vl|vtype)\\},//g".to_owned()], &["--deny=review"])
        .exits(0);
    gate(&project, "", &clobber("x9"), &["--deny=review"]).exits(1).says("also clobber `x9`");
}

#[test]
fn other_cfgs_from_a_build_script_are_one_review_and_excuse_no_weaker_ordering() {
    let items = "#[cfg(not(native))] #[inline(never)] fn add(a: &AtomicU32) { while a.swap(1, Acquire) != 0 {} fence(SeqCst) }
        #[cfg(native)] #[inline(never)] fn add(a: &AtomicU32) { a.fetch_add(1, Relaxed); }
        #[cfg(not(native))] #[inline(always)] fn set(a: &AtomicU32, p: *mut u32, v: u32) {
            if a.swap(1, Acquire) == v { unsafe { p.write_volatile(1) };
                a.store(v + 2, Release)
            } else {
                a.store(7, Release)
            }
        }
        #[cfg(native)] #[inline(always)] fn set(a: &AtomicU32, _: *mut u32, v: u32) { a.swap(v, AcqRel); }
        #[no_mangle] pub fn merged(a: &AtomicU32, p: *mut u32, v: u32) { set(a, p, v) }
        #[no_mangle] pub fn f(a: &AtomicU32) { add(a); a.store(0, Release) }";
    let project = project(items);
    project.write(
        "own/build.rs",
        r#"fn main() { if cfg!(new) { println!("cargo:rustc-cfg=native") } }"#,
    );
    gate(&project, "--cfg=new", &[], &[])
        .exits(0)
        .says("The build script of own sets `native` only for NEW")
        .says("review: 1 change to review");
    let weaken = [within("f", "s/ release/ monotonic/")];
    gate(&project, "--cfg=new", &weaken, &[]).exits(1).says("is weakened");
    let delete = [within("f", "/store atomic/ d")];
    gate(&project, "--cfg=new", &delete, &[]).exits(1).says("An atomic store is gone");
}

/// A loop by hand that breaks its reservation under the `cfg` predicate `when`.
fn faulty(name: &str, when: &str, attribute: &str) -> String {
    let text = |inside| {
        format!(r#""2: lr.w {{t}}, ({{p}}); {inside}; sc.w {{t}}, {{t}}, ({{p}}); bnez {{t}}, 2b""#)
    };
    format!(
        "#[cfg({when})] macro_rules! {name} {{ () => {{ {} }} }}
        #[cfg(not({when}))] macro_rules! {name} {{ () => {{ {} }} }}
        {attribute} unsafe fn {name}(p: *mut u32) {{ asm!({name}!(), p = in(reg) p, t = out(reg) _) }}\n",
        text("sw zero, 4({p})"),
        text("nop"),
    )
}

#[test]
fn a_fault_at_a_further_site_is_a_regression_whatever_else_the_function_has() {
    for first in ["all()", "not(new)"] {
        let items = faulty("first", first, "#[inline(always)]")
            + &faulty("second", "new", "#[inline(always)]")
            + "#[no_mangle] pub unsafe fn f(p: *mut u32) {\nfirst(p);\nsecond(p)\n}";
        let report = gate(&project(&items), "--cfg=new", &[], &["--format=json", "own/f@"]);
        let report = report.exits(1).json();
        let change = &report["changes"][0];
        assert_eq!(change["rule"], "riscv-constrained-loop");
        assert_eq!(
            (&change["class"], &change["sites"][0]["line"]),
            (&"regression".into(), &8.into())
        );
    }
}

#[test]
fn a_fault_that_is_only_inlined_is_neither_new_nor_fixed() {
    let attribute = "#[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]";
    let items = faulty("bump", "all()", attribute)
        + "#[no_mangle] pub unsafe fn f(p: *mut u32) { bump(p); *p = 1 }
        #[no_mangle] pub unsafe fn g(p: *mut u32) { fence(SeqCst);\nbump(p) }";
    let project = project(&items);
    gate(&project, "--cfg=new", &[], &[]).exits(0).says("pass: no change of substance");
    project
        .run(&["gate", "./new", "./old", "--target", RISCV])
        .exits(0)
        .says("no change of substance");
}
