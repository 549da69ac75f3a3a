//! What `gate` says when a compiler refuses the crate, or when the two builds had different inputs.

use crate::common::{Output, asmgate, run, script};
use crate::{Project, RISCV, USES_DEPENDENCY, atomic, source};

/// Writes the compiler `name`, which runs `action` before it compiles the crate `victim`.
fn compiler(project: &Project, name: &str, victim: &str, action: &str) {
    let body =
        format!("[ \"$CARGO_CRATE_NAME\" = {victim} ] && {{ {action}; }}\nexec rustc \"$@\"");
    script(project.path(), name, &body);
}

/// The dependency does not compile with the compiler `strict`.
fn with_dependency() -> Project {
    let project =
        Project::new(&format!("{USES_DEPENDENCY}[features]\nextra = []\n"), &atomic("swap"));
    project.library("dependency", "", "#[cfg(strict)] compile_error!(\"not with this compiler\");");
    compiler(&project, "plain", "none", ":");
    compiler(&project, "strict", "dependency", r#"set -- "$@" --cfg=strict"#);
    project
}

#[test]
fn a_build_that_only_one_compiler_refuses_is_a_regression_or_a_fix() {
    let project = with_dependency();
    let gate = |old, new| project.run(&["gate", old, new, "--format=json"]);
    let classes = |report: Output| {
        let changes = report.json()["changes"].as_array().unwrap().clone();
        changes
            .iter()
            .map(|change| change["class"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(classes(gate("./plain", "./strict").exits(1)), ["regression"]);
    let report =
        project.run(&["gate", "./plain", "./strict"]).exits(1).says("not with this compiler");
    let repeat = report.stdout.lines().find(|line| line.contains("repeat:")).unwrap();
    assert!(!repeat.contains("build@"), "{repeat}");
    assert_eq!(classes(gate("./strict", "./plain").exits(0)), ["fixed"]);
    gate("./strict", "./strict").exits(2);
    compiler(&project, "crashing", "own", "kill -SEGV $$");
    project.run(&["gate", "./plain", "./crashing"]).exits(1).says("crashes");
}

#[test]
fn a_failure_of_the_machine_is_no_regression() {
    let project = with_dependency();
    let full =
        "echo 'LLVM ERROR: IO failure on output stream: No space left on device' >&2; exit 101";
    for (action, cause) in [(full, "free some space"), ("kill -KILL $$", "SIGKILL")] {
        compiler(&project, "unlucky", "own", action);
        project.run(&["gate", "./plain", "./unlucky"]).exits(2).says(cause);
    }
}

/// The gate from `plain` to `strict`, in which the crate has `--cfg=strict`: on the compilers, on
/// their saved runs, and on those the other way round.
fn gates(items: &str) -> [Output; 3] {
    let project = Project::new("", &format!("#[inline(never)] {}{items}", atomic("swap")));
    compiler(&project, "plain", "none", ":");
    compiler(&project, "strict", "own", r#"set -- "$@" --cfg=strict"#);
    for name in ["plain", "strict"] {
        project.run(&["test", &format!("--toolchain=./{name}"), &format!("--save={name}.run")]);
    }
    let saved = |old, new| run(asmgate(["gate", old, new]).current_dir(project.path()));
    let live = project.run(&["gate", "./plain", "./strict"]);
    [live, saved("plain.run", "strict.run"), saved("strict.run", "plain.run")]
}

#[test]
fn an_inline_function_that_stops_compiling_is_a_regression() {
    let items = r#"#[inline] pub fn idle() { unsafe {
            #[cfg(strict)] asm!("nonsense");
            #[cfg(not(strict))] asm!("nop");
        } }"#;
    let [live, saved, reversed] = gates(items);
    for gate in [live, saved] {
        gate.exits(1).says("own::idle").says("nonsense");
    }
    reversed.exits(0).says("1 fixed");
}

const CONSTANT: &str = "fn positive<const N: usize>() { const { assert!(N > 0) } }
    #[inline] pub fn hidden(a: &AtomicU8) { a.store(0, Release) }";

#[test]
fn an_error_before_code_generation_on_one_side_is_a_change() {
    let wrong = "#[inline] pub fn wrong() { positive::<{ !cfg!(strict) as usize }>() }";
    let [live, saved, reversed] = gates(&format!("{CONSTANT}{wrong}"));
    for gate in [live, saved] {
        gate.exits(1).says("regression").says("one of them has an error");
    }
    reversed.exits(0).says("1 fixed");
}

#[test]
fn functions_that_an_error_hides_from_both_sides_are_no_pass() {
    for gate in gates(&format!("{CONSTANT}#[inline] pub fn wrong() {{ positive::<0>() }}")) {
        gate.exits(2).says("own/hidden@");
    }
}

#[test]
fn a_private_function_that_loses_its_only_atomic_is_not_taken_for_inlined() {
    let items = "#[inline(never)] fn unlock(a: &AtomicU8) {
            #[cfg(strict)] unsafe { a.as_ptr().write(0) }
            #[cfg(not(strict))] a.store(0, Release)
        }
        #[inline(never)] pub fn leave(a: &AtomicU8, n: &mut u8) { unlock(a); *n = 1 }";
    let [live, saved, _] = gates(items);
    for gate in [live, saved] {
        gate.exits(1).says("own::unlock");
    }
}

#[test]
fn each_job_of_a_partitioned_gate_refuses_a_filter_that_no_share_matches() {
    let project = Project::new("", &atomic("swap"));
    compiler(&project, "plain", "none", ":");
    for share in ["--partition=1/2", "--partition=2/2"] {
        let gate = |filter| project.run(&["gate", "./plain", "./plain", share, "swap", filter]);
        gate("own").exits(0);
        gate("slip").exits(2).says("selected by `slip`");
    }
}

#[test]
fn an_atomic_that_only_one_copy_of_a_function_loses_is_a_regression() {
    // A recursive inline function stays out of line in each codegen unit that calls it.
    let items = "#[inline] fn walk(a: &AtomicU32, n: u32) -> u32 {
            if n < 2 { fence(SeqCst); return a.load(Relaxed) }
            walk(a, n - 1) ^ walk(a, n / 2).rotate_left(n)
        }
        pub mod a { #[no_mangle] pub fn first(a: &crate::AtomicU32, n: u32) -> u32 { crate::walk(a, n) } }
        pub mod b { #[no_mangle] pub fn second(a: &crate::AtomicU32, n: u32) -> u32 { crate::walk(a, n + 1) } }";
    let project = Project::new("[profile.release]\ncodegen-units = 16\n", items);
    compiler(&project, "plain", "none", ":");
    let damage = r#"rustc "$@" || exit
        for argument; do [ "$previous" = --out-dir ] && folder=$argument; previous=$argument; done
        for ir in $(grep -l 'define.*@second' "$folder"/*.ll); do
          for file in "$ir" "${ir%.ll}.s"; do grep -v '^[[:space:]]*fence' "$file" > "$file.new"; mv "$file.new" "$file"; done
        done; exit 0"#;
    compiler(&project, "damaging", "own", damage);
    project.run(&["gate", "./plain", "./plain", "--target", RISCV, "--deny=review"]).exits(0);
    project.run(&["test", "--toolchain=./damaging", "--target", RISCV, "--save=new.run"]).exits(0);
    for new in ["./damaging", "new.run"] {
        project
            .run(&["gate", "./plain", new, "--target", RISCV, "own::walk"])
            .exits(1)
            .says("own::walk")
            .says("LLVM IR");
    }
}

#[test]
fn an_atomic_that_moves_into_another_codegen_unit_is_not_lost() {
    let items = "mod a { #[cfg_attr(apart, inline(never))] #[cfg_attr(not(apart), inline(always))]
            pub fn unlock(a: &crate::AtomicU32) { a.store(0, crate::Release) } }
        pub mod b { #[no_mangle] pub fn leave(a: &crate::AtomicU32, n: &mut u8) { *n = 1; crate::a::unlock(a) } }";
    let project = Project::new("[profile.release]\ncodegen-units = 16\n", items);
    compiler(&project, "plain", "none", ":");
    compiler(&project, "apart", "own", r#"set -- "$@" --cfg=apart"#);
    project.run(&["gate", "./plain", "./apart", "--target", RISCV]).exits(0);
}

#[test]
fn a_baseline_of_other_inputs_is_not_blamed_on_the_compiler() {
    let baseline = with_dependency();
    baseline.run(&["test", "--save", "old.run"]).exits(0);
    let saved = baseline.path().join("old.run");
    let gate = |project: &Project| project.command(&["gate", saved.to_str().unwrap(), "./plain"]);

    // Another checkout, with other line endings and a file that is not compiled.
    let project = with_dependency();
    project.write("own/src/lib.rs", &source(&atomic("swap")).replace('\n', "\r\n"));
    project.write("own/tests/more.rs", "");
    run(&mut gate(&project)).exits(0).says("1 check compared");
    run(gate(&project).arg("--features=extra")).exits(2).says("own/extra");
    run(gate(&project).env("RUSTFLAGS", "--cfg=other")).exits(2).says("--cfg=other");
    run(gate(&project).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s")).exits(2).says("opt-level=s");

    let overriding = with_dependency();
    overriding.write("own/.cargo/config.toml", "[profile.release.package.'*']\nopt-level = 1\n");
    run(&mut gate(&overriding)).exits(2).says("opt-level = 1");

    project.write("dependency/Cargo.toml", "[package]\nname = 'dependency'\nversion = '0.2.0'\n");
    project.write("dependency/src/lib.rs", "");
    run(&mut gate(&project)).exits(2).says("0.2.0");

    // A weaker ordering and an error are both the user's own doing here.
    for edited in [atomic("swap").replace("AcqRel", "Relaxed"), "no Rust".to_owned()] {
        let project = with_dependency();
        project.write("own/src/lib.rs", &source(&edited));
        run(&mut gate(&project)).exits(2).says("own 0.1.0");
    }
}
