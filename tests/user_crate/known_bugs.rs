//! What a known bug in a crate does to the exit status, and how the reports show it.

use crate::common::Output;
use crate::{Project, USES_DEPENDENCY};
use std::collections::BTreeMap;

const X86: &str = "--target=x86_64-unknown-linux-gnu";
const BUG: &str = "x86-rmw-of-zero-vanishes";

/// A function that `BUG` hits. Its result keeps LLVM from merging it with others.
fn hit(attributes: &str, name: &str) -> String {
    let result = name.bytes().map(u32::from).sum::<u32>();
    format!(
        "#[inline(never)] {attributes} pub fn {name}(a: &AtomicU32) -> u32 {{ a.fetch_add(0, AcqRel); {result} }}\n"
    )
}

/// By the last word of each function's name.
fn standings(output: &Output) -> BTreeMap<String, String> {
    let report = output.json();
    let hits = report["known_bugs"][0]["hits"].as_array().unwrap().iter();
    let standing = |hit: &serde_json::Value| {
        let name = hit["id"].as_str().unwrap().rsplit(['/', ':', '@']).nth(1).unwrap();
        (name.to_owned(), hit["standing"].as_str().unwrap().to_owned())
    };
    hits.map(standing).collect()
}

#[test]
fn wrong_behaviour_fails_in_every_format_until_it_is_allowed() {
    let project = Project::new("", &hit("", "touch"));
    for format in ["--format=human", "--format=markdown", "--format=junit"] {
        let report = project.run(&["test", X86, format]).exits(1);
        let report = report.says(BUG).says("own::touch").says("own/src/lib.rs:3");
        report.says("wrong behaviour").says("Make the operation SeqCst.").says("fails the run");
        let allowed = project.run(&["test", X86, format, "--allow", BUG]).exits(0);
        assert!(!allowed.says("own/src/lib.rs:3").says("allowed").stdout.contains("<failure"));
    }
    project.run(&["test", X86, "--format=junit"]).says("<failure");
    let report = project.run(&["test", X86, "--format=json"]).exits(1).json();
    assert_eq!(report["verdict"], "failed");
    assert_eq!(report["results"][0]["status"], "known-bug");
    assert_eq!(report["known_bugs"][0]["harm"], "wrong-behaviour");
    project.run(&["test", X86, "--allow", "asm-without-its-frame"]).exits(1);
}

#[test]
fn a_name_that_no_bug_has_is_refused_with_the_nearest() {
    let project = Project::new("", &hit("", "touch"));
    let report = project.run(&["test", X86, "--allow", "rmw-of-zero"]).exits(2);
    report.says(&format!("did you mean `{BUG}`?"));
}

#[test]
fn a_saved_run_keeps_its_verdict() {
    let project = Project::new("", &hit("", "touch"));
    for (allowed, status, standing) in
        [("--strict", 1, "fails"), (&*format!("--allow={BUG}"), 0, "allowed")]
    {
        let first =
            project.run(&["test", X86, "--format=json", "--save=run", allowed]).exits(status);
        let mut again = crate::asmgate(["report", "run", "--format=json"]);
        let again = crate::run(again.current_dir(project.path())).exits(status);
        assert_eq!(again.json(), first.json());
        assert_eq!(standings(&again)["touch"], standing);
    }
}

#[test]
fn a_lesser_harm_is_listed_and_passes() {
    let project = Project::new("", "pub fn order() { compiler_fence(SeqCst) }");
    let report = project.run(&["test", "--target=powerpc64le-linux"]).exits(0);
    report.says("harm: cost").says("own/src/lib.rs:3: does not fail the run");
}

#[test]
fn a_bug_that_cannot_be_traced_is_named_and_is_not_called_fixed() {
    let project = Project::new("", &crate::atomic("swap"));
    let report = project.run(&["test", X86]).exits(0).says("cannot be traced");
    assert!(!report.says("store-dropped-before-asm").stdout.contains("look fixed"));
    let report = project.run(&["test", X86, "--format=json"]).json();
    assert_eq!(report["known_bugs"], serde_json::json!([]));
    let mut untraced = report["untraced_bugs"].as_array().unwrap().iter();
    assert!(untraced.any(|bug| bug["name"] == "store-dropped-before-asm"));
}

#[test]
fn a_dependency_fails_the_run_only_where_it_is_reached() {
    let own = "pub fn call(a: &AtomicU32) -> u32 { dependency::outer(a) }
        #[inline] pub fn inlined(a: &AtomicU32) -> u32 { dependency::from_inline(a) }
        pub fn table() -> &'static [fn(&AtomicU32) -> u32] { &dependency::TABLE }
        pub fn object(a: &AtomicU32) -> u32 {
            core::hint::black_box::<&dyn dependency::Touch>(&dependency::Thing).method(a) }
        pub struct Pair(pub u8, pub u8);";
    let project = Project::new(USES_DEPENDENCY, own);
    let reached = ["called", "from_inline", "in_table", "kept", "by_symbol"];
    let items = [
        reached.map(|name| hit("", name)).concat(),
        hit("#[no_mangle]", "handler"),
        hit("", "unused") + &hit("", "in_unused_table"),
        format!(
            "pub struct Thing; impl Touch for Thing {{ {} }}",
            hit("", "method").replace("pub fn method(", "fn method(&self, ")
        ),
        "pub trait Touch { fn method(&self, a: &AtomicU32) -> u32; }
        #[inline(never)] pub fn outer(a: &AtomicU32) -> u32 { called(a) + 1 }
        pub static TABLE: [fn(&AtomicU32) -> u32; 1] = [in_table];
        pub static UNUSED: [fn(&AtomicU32) -> u32; 1] = [in_unused_table];
        #[used] static KEPT: fn(&AtomicU32) -> u32 = kept;
        core::arch::global_asm!(\".quad {}\", sym by_symbol);"
            .to_owned(),
    ];
    project.library("dependency", "", &items.concat());
    let found = standings(&project.run(&["test", X86, "--format=json"]).exits(1));
    let fails = reached.into_iter().chain(["handler", "method"]).map(|name| (name, "fails"));
    let due = fails.chain(["unused", "in_unused_table"].map(|name| (name, "unreachable")));
    assert_eq!(found, due.map(|(name, standing)| (name.into(), standing.into())).collect());
}

#[test]
fn a_library_reaches_what_it_may_hand_on_to_its_users() {
    let project = Project::new(USES_DEPENDENCY, "");
    let items =
        format!("{} pub struct Thing; impl Thing {{ {} }}", hit("", "touch"), hit("", "method"));
    project.library("dependency", "", &items);
    for (items, status) in [
        ("mod inner { pub fn f() {} } pub use inner::f;", 0),
        ("pub type Word = [u8; 4];\npub const NAMES: [&str; 1] = [\"a\"];", 0),
        ("use dependency::Thing; // { Thing\npub fn f() -> [char; 1] { let _ = Thing; ['}'] }", 0),
        ("pub use dependency::touch;", 1),
        ("pub fn thing() -> dependency::Thing { dependency::Thing }", 1),
        ("use dependency::Thing as T; pub fn f(_: [u8; 1]) -> Option<T> { None }", 1),
        ("use dependency::*; pub fn thing() -> Thing { Thing }", 1),
        ("pub struct Own { pub thing: dependency::Thing }", 1),
        ("pub fn thing() -> impl Send { dependency::Thing }", 1),
        ("use dependency::Thing; pub type Own = Thing;", 1),
        ("pub const TOUCH: fn(&AtomicU32) -> u32 = dependency::touch;", 1),
        (
            "pub struct S; impl S { pub const ALL: &[fn(&AtomicU32) -> u32] = &[dependency::touch]; }",
            1,
        ),
        ("use dependency as other; pub use other::*;", 1),
        ("pub fn generic<T>(a: &AtomicU32, _: T) -> u32 { dependency::touch(a) }", 1),
        (
            "pub fn by_size<T>(a: &AtomicU32) -> u32 { if size_of::<T>() > 1 { dependency::touch(a) } else { a.load(Acquire) } }
            pub fn byte(a: &AtomicU32) -> u32 { by_size::<u8>(a) }",
            1,
        ),
    ] {
        project.library("own", USES_DEPENDENCY, items);
        let report = project.run(&["test", X86]).exits(status);
        report.says(["no selected package reaches it", "fails the run"][status as usize]);
    }
}

#[test]
fn an_instance_that_an_inline_function_only_points_to_is_judged() {
    let own = "#[inline] pub fn pointer() -> fn(&AtomicU32) -> u32 { dependency::pointed::<u8> }
        #[inline] pub fn object() -> &'static dyn dependency::Touch { &1u8 }";
    let project = Project::new(USES_DEPENDENCY, own);
    let items = format!(
        "{} pub trait Touch {{ fn method(&self, a: &AtomicU32) -> u32; }} impl<T> Touch for T {{ {} }}",
        hit("", "pointed").replace("pointed", "pointed<T>"),
        hit("", "method").replace("pub fn method(", "fn method(&self, ")
    );
    project.library("dependency", "", &items);
    project.run(&["test", X86]).exits(1).says("dependency::pointed").says("::method");
}

#[test]
fn the_panic_handler_and_the_allocator_of_a_program_are_judged_under_any_lto() {
    let main = "#![no_std]\n#![no_main]\nuse core::{alloc::*, sync::atomic::{Ordering::*, *}};
        static A: AtomicU32 = AtomicU32::new(0);
        #[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { A.fetch_max(3, AcqRel); loop { dependency::last(&A); } }
        #[global_allocator] static HEAP: Heap = Heap; struct Heap;
        unsafe impl GlobalAlloc for Heap {
            unsafe fn alloc(&self, _: Layout) -> *mut u8 { A.fetch_min(4, AcqRel) as _ }
            unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
        }
        #[no_mangle] fn _start(v: &[u32], i: usize) { A.store(v[i], Release) }";
    for lto in ["false", "true", "'thin'"] {
        let profile = format!("[profile.release]\npanic = 'abort'\nlto = {lto}\n");
        let project = Project::new(&format!("{USES_DEPENDENCY}{profile}"), "");
        let last = "#[inline(never)] pub fn last(a: &AtomicU32) -> u32 { a.fetch_max(5, AcqRel) }";
        project.library("dependency", "", last);
        project.write("own/src/main.rs", main);
        let report = project.run(&["test", "--target=powerpc-linux"]).exits(1);
        let report = report.says("main.rs:5: fails the run").says("main.rs:8: fails the run");
        assert!(!report.stdout.contains("no selected package reaches it"), "{}", report.stdout);
    }
}

#[test]
fn a_hit_in_inlined_code_is_shown_at_the_line_of_the_selected_package() {
    let own = "#[inline(always)] fn helper(a: &AtomicU32) {\ndependency::touch(a) }\npub fn outer(a: &AtomicU32) -> u8 { helper(a); 1 }";
    let project = Project::new(USES_DEPENDENCY, own);
    project.library(
        "dependency",
        "",
        "#[inline(always)] pub fn touch(a: &AtomicU32) { a.fetch_add(0, AcqRel); }",
    );
    project.run(&["test", X86, "own::outer"]).exits(1).says("at own/src/lib.rs:4");
}

#[test]
fn an_ordering_that_no_caller_passes_is_not_reached() {
    let project = Project::new(USES_DEPENDENCY, "");
    let items = "#[inline(never)] pub fn swap(a: &AtomicU32, success: Ordering, failure: Ordering) -> bool {
            a.compare_exchange_weak(0, 1, success, failure).is_ok()
        }
        #[inline(never)] pub fn via(a: &AtomicU32, failure: Ordering) -> bool { !swap(a, AcqRel, failure) }
        #[inline(never)] pub fn unused(a: &AtomicU32) -> bool { !swap(a, SeqCst, SeqCst) }";
    project.library("dependency", "", items);
    for (own, status) in [
        ("pub fn f(a: &AtomicU32) -> bool { dependency::via(a, Acquire) }", 0),
        ("pub fn f(a: &AtomicU32) -> bool { dependency::via(a, SeqCst) }", 1),
        ("pub fn f(a: &AtomicU32, order: Ordering) -> bool { dependency::via(a, order) }", 1),
        (
            "pub fn f(a: &AtomicU32) -> fn(&AtomicU32, Ordering) -> bool { dependency::via(a, Acquire); dependency::via }",
            1,
        ),
    ] {
        project.library("own", USES_DEPENDENCY, own);
        let report = project.run(&["test", "--target=powerpc64le-linux"]).exits(status);
        report.says("powerpc-failed-cas-barrier").says(" 0 failed");
    }
}
