//! A function without a site of its own is held to the sites of those that it calls.

use crate::upgrading::{causes, compiler, gate, sink, within};
use crate::{Project, RISCV, USES_DEPENDENCY};

const CALLERS: &str = "
    #[inline(never)] #[no_mangle] pub fn leave(a: &AtomicU32, n: &mut u8) { dependency::unlock(a); *n = 1 }
    #[no_mangle] pub unsafe fn lost(a: &AtomicU32, p: *mut u64) { dependency::unlock(a); *p = 1 }
    #[no_mangle] pub unsafe fn sunk(a: &AtomicU32, p: *mut u64, n: &mut u8) { *p = 7; leave(a, n); *n = 2 }
    #[no_mangle] pub unsafe fn hoisted(a: &AtomicU32, p: *mut u64) -> u64 { dependency::lock(a); *p }
    #[no_mangle] pub unsafe fn inward(a: &AtomicU32, p: *mut u64) { *p = 7; dependency::lock(a); *p = 8 }
    #[no_mangle] pub fn plain(n: u32) -> u32 { n + 1 }";

fn project() -> Project {
    let project = Project::new(USES_DEPENDENCY, CALLERS);
    let items = "#[inline(never)] pub fn unlock(a: &AtomicU32) { a.store(0, Release) }
        #[inline(never)] pub fn lock(a: &AtomicU32) { while a.swap(1, Acquire) != 0 {} }";
    project.library("dependency", "", items);
    project
}

#[test]
fn a_call_that_is_lost_or_crossed_is_a_regression() {
    let project = project();
    let intact = gate(&project, "", &[], &["--format=json", "--strict"]).exits(0).json();
    assert_eq!(intact["compared"], 7);
    let commands = [
        within("lost", "/call .*unlock/ d"),
        within("sunk", &sink("store i64 7", "call .*@leave")),
        within("hoisted", &sink("call .*lock", "= load i64")),
        within("inward", &sink("store i64 7", "call .*lock")),
    ];
    let report = gate(&project, "", &commands, &["--format=json"]).exits(1).json();
    assert_eq!(causes(&report, "lost"), ["regression: An atomic store is gone"]);
    assert!(causes(&report, "sunk")[0].starts_with("regression: An ordinary store has moved"));
    assert!(causes(&report, "hoisted")[0].starts_with("regression: An ordinary load has moved"));
    assert_eq!(causes(&report, "inward"), [""; 0]);
}

#[test]
fn a_call_that_crosses_a_site_within_the_standard_library_is_named() {
    let items = "extern crate alloc; #[no_mangle] pub fn f(a: alloc::sync::Arc<u8>) { drop(a) }";
    let project = crate::upgrading::project(items);
    let commands = [within("f", &sink("fence acquire", "call .*drop_slow"))];
    gate(&project, "", &[], &["--strict"]).exits(0);
    gate(&project, "", &commands, &[]).says("nothing shows that NEW keeps every copy");
}

#[test]
fn a_callee_counts_although_it_is_not_selected_and_in_saved_runs() {
    let project = project();
    let lose = [within("lost", "/call .*unlock/ d")];
    gate(&project, "", &lose, &["--skip=unlock"]).exits(1).says("An atomic store is gone");
    gate(&project, "", &lose, &["--skip=own/lost"]).exits(0);
    for name in ["old", "new"] {
        let (toolchain, file) = (format!("--toolchain=./{name}"), format!("--save={name}.run"));
        project.run(&["test", &toolchain, &file, "--target", RISCV]).exits(0);
    }
    project.run(&["gate", "old.run", "new.run"]).exits(1).says("An atomic store is gone");
    compiler(&project, "new", "", &lose);
    project
        .run(&["bisect", "./old", "./new", "--target", RISCV, "riscv"])
        .says("An atomic store is gone");
}

#[test]
fn a_test_of_nothing_but_callers_selects_nothing() {
    project().run(&["test", "--target", RISCV, "own/lost"]).exits(2).says("nothing is selected");
}
