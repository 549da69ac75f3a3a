//! What `test` and `gate` say of a crate's functions.

use crate::common::{asmgate, damaging_compiler, run, script};
use crate::{Project, RISCV, atomic, increment};

#[test]
fn a_broken_loop_written_by_hand_fails_at_its_line() {
    let global = "core::arch::global_asm!(\".attribute arch, \\\"rv32imac\\\"\", \".globl bare\", \"bare:\", \
        \"2: lr.w t0, (a0)\", \"lw t1, 4(a0)\", \"sc.w t0, t1, (a0)\", \"bnez t0, 2b\", \"ret\");";
    let items = increment("sound", "addi {t}, {t}, 1") + &increment("broken", "sw {t}, 4({p})");
    let project = Project::new("", &(items + global));
    let report = project.run(&["test", "--target", RISCV, "--format=json"]).exits(1);
    assert_eq!(report.ids("failed"), ["own/bare@riscv32imac", "own/own::broken@riscv32imac"]);
    assert_eq!(report.ids("passed"), ["own/own::sound@riscv32imac"]);
    let report = project.run(&["test", "--target", RISCV]).exits(1);
    report.says("between the load-linked and the store-conditional").says("own/src/lib.rs:7");
}

#[test]
fn a_barrier_lost_in_the_assembly_is_a_regression() {
    let items = atomic("swap") + "pub fn unlock(a: &AtomicU32) {\n    a.store(0, Release)\n}";
    let project = Project::new("", &items);
    let gate = |new: &str| project.run(&["gate", "rustc-as-it-is", new, "--target", RISCV]);
    std::fs::rename(
        damaging_compiler(project.path(), "s/^$//"),
        project.path().join("rustc-as-it-is"),
    )
    .unwrap();
    gate("rustc-as-it-is").exits(0).says("2 checks compared");
    damaging_compiler(project.path(), "/fence.rw, w/d");
    let report = gate("damaging-rustc").exits(1).says("own::unlock").says("own/src/lib.rs:");
    assert!(!report.stdout.contains("own::swap"), "{}", report.stdout);
}

#[test]
fn a_function_that_loses_its_only_atomic_is_still_compared() {
    let items = atomic("swap") + "pub fn peek(a: &AtomicU32) -> u32 { a.load(Acquire) }";
    let project = Project::new("", &items);
    project.run(&["test", "--save", "old.run"]).exits(0).says("2 passed");
    damaging_compiler(project.path(), "s/load atomic (.*) acquire/load \\1/");
    project.run(&["gate", "old.run", "damaging-rustc", "--deny=review"]).exits(1).says("own::peek");
}

#[test]
fn each_site_is_counted_and_fails_or_is_named_at_its_own_line() {
    let items = "pub fn both(a: &AtomicU32, b: &AtomicU8) {\n    a.store(1, Release);\n    b.store(2, Release)\n}";
    let project = Project::new("", items);
    let test = |damage, more: &[&str]| {
        let compiler = damaging_compiler(project.path(), damage);
        let arguments = ["test", "--target", RISCV, "--toolchain", compiler.to_str().unwrap()];
        project.run(&[&arguments, more].concat())
    };
    test("s/^$//", &["--strict"]).exits(0).says("2 of 2 sites tied");
    test("/^.sb/d", &[]).exits(1).says("no instruction for an atomic store").says("src/lib.rs:5");
    let unknown = "s/^.sb.*/ .insn s 0x23, 0, a0, 0(a1)/";
    let report = test(unknown, &["--strict", "--save", "saved"]).exits(2).says("1 of 2 sites tied");
    report.says("an atomic store at own/src/lib.rs:5");
    let saved = project.path().join("saved");
    let report = run(&mut asmgate(["report", saved.to_str().unwrap(), "--format=json"])).json();
    assert_eq!(report["sites"], serde_json::json!({ "tied": 1, "untied": 1, "unrun": 0 }));
    assert_eq!(report["results"][0]["status"], "skipped");
}

#[test]
fn a_call_that_takes_a_lock_fails() {
    let project = Project::new("", &atomic("swap"));
    let compiler = damaging_compiler(project.path(), "s/amoswap.*/call __atomic_exchange_4/");
    let arguments = ["test", "--target", RISCV, "--toolchain", compiler.to_str().unwrap()];
    project.run(&arguments).exits(1).says("__atomic_exchange_4").says("own::swap");
}

#[test]
fn merged_functions_keep_their_own_lines() {
    let project = Project::new(
        "",
        &(increment("first", "lw {t}, 4({p})") + &increment("twin", "lw {t}, 4({p})")),
    );
    let test = |name| project.run(&["test", name, "--target", RISCV]).exits(1).stdout;
    assert!(["lib.rs:3", "lib.rs:4"].iter().any(|line| test("first").contains(line)));
    assert!(["lib.rs:6", "lib.rs:7"].iter().any(|line| test("twin").contains(line)));
}

#[test]
fn orderings_that_share_an_instruction_are_each_judged() {
    let project =
        Project::new("", "pub fn load(a: &AtomicU8, order: Ordering) -> u8 { a.load(order) }");
    project.run(&["test", "--target", RISCV]).exits(0).says("1 passed");
    let compiler = damaging_compiler(project.path(), "/fence.rw, rw/d");
    let arguments = ["test", "--target", RISCV, "--toolchain", compiler.to_str().unwrap()];
    project.run(&arguments).exits(1).says("riscv-ordering");
}

#[test]
fn every_copy_of_a_function_is_judged_under_one_id() {
    // Each module takes the address of the inline function, and so gets a copy.
    let user = |module: &str| {
        format!(
            "pub mod {module} {{ #[no_mangle] fn from_{module}() -> fn(&crate::AtomicU32) {{ crate::unlock }} }}\n"
        )
    };
    let unlock = "#[inline] fn unlock(a: &AtomicU32) { a.store(0, Release) }\n";
    let project =
        Project::new("[profile.release]\ncodegen-units = 16\n", &(user("a") + &user("b") + unlock));
    let test = |compiler: &str| {
        project.run(&["test", "--target", RISCV, "--format=json", "--toolchain", compiler])
    };
    let ids = ["own/own::unlock@riscv32imac"];
    // It drops the barriers of one of the units that define the function.
    for pick in ["head", "tail"] {
        let body = format!(
            r#"rustc "$@" || exit
for argument; do [ "$previous" = --out-dir ] && out=$argument; previous=$argument; done
[ -n "$out" ] && cd "$out" && copies=$(grep -ls '^_R.*6unlock.*:' *.s) || exit 0
[ "$(echo "$copies" | wc -l)" -gt 1 ] || exit 0
file=$(echo "$copies" | {pick} -n 1)
sed '/fence/d' "$file" > new && mv new "$file""#
        );
        let compiler = script(project.path(), pick, &body);
        assert_eq!(test(compiler.to_str().unwrap()).exits(1).ids("failed"), ids);
    }
    let plain = script(project.path(), "plain", r#"exec rustc "$@""#);
    assert_eq!(test(plain.to_str().unwrap()).exits(0).ids("passed"), ids);
}
