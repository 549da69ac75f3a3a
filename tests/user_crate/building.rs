//! The crate is built as cargo would build it, and is left as it was.

use crate::common::{asmgate, run};
use crate::{Project, RISCV, USES_DEPENDENCY, atomic, source};

#[test]
fn every_function_with_an_atomic_is_found_or_named_as_unseen() {
    let items = format!(
        "{}#[inline] {}
        pub fn plain(n: u32) -> u32 {{ n + 1 }}
        pub fn pause() {{ unsafe {{ asm!(\"nop\") }} }}
        pub fn instance(lock: &dependency::Lock<AtomicBool>) {{ lock.release() }}
        pub fn generic<T>(a: &AtomicU8) -> u8 {{ a.load(Acquire) }}",
        atomic("leaf"),
        atomic("inline")
    );
    let project = Project::new(USES_DEPENDENCY, &items);
    let dependency = format!(
        "#[inline(never)] {}
        pub struct Lock<T>(AtomicBool, T);
        impl<T> Lock<T> {{ #[inline(never)] pub fn release(&self) {{ self.0.store(false, Release) }} }}",
        atomic("outlined")
    );
    project.library("dependency", "", &dependency);
    let before = project.files();
    let expected = [
        "dependency/dependency::outlined",
        "own/<dependency::Lock<core::sync::atomic::AtomicBool>>::release",
        "own/generic",
        "own/own::inline",
        "own/own::leaf",
        "own/own::pause",
    ];
    assert_eq!(project.names(&[]), expected);
    let report = project.run(&["test", "--format=json"]).exits(0).says("generic or always inlined");
    assert!(report.ids("skipped").iter().any(|id| id.starts_with("own/generic@")));
    project.run(&["test", "--strict"]).exits(2);
    assert_eq!(project.names(&["leaf"]), ["own/own::leaf"]);
    assert_eq!(project.files(), before);
}

#[test]
fn features_profiles_and_the_configuration_are_followed() {
    let manifest = "[features]\ndefault = ['usual']\nusual = []\nextra = []\n";
    let conditions = [
        ("feature = \"usual\"", "usual"),
        ("feature = \"extra\"", "extra"),
        ("debug_assertions", "checked"),
        ("all(configured, target_feature = \"zbb\")", "configured"),
    ];
    let items = conditions.map(|(condition, name)| format!("#[cfg({condition})] {}", atomic(name)));
    let profile = "[profile.checked]\ninherits = 'release'\ndebug-assertions = true\n";
    let project = Project::new(&format!("{manifest}{profile}"), &items.concat());
    assert_eq!(project.names(&[]), ["own/own::usual"]);
    assert_eq!(project.names(&["--release"]), ["own/own::usual"]);
    let options = ["--no-default-features", "--features=extra", "--profile=checked"];
    assert_eq!(project.names(&options), ["own/own::checked", "own/own::extra"]);

    let config = format!(
        "[build]\ntarget = '{RISCV}'\nrustc-wrapper = 'missing'\nrustflags = ['--cfg=configured', '-Ctarget-feature=+zbb']"
    );
    project.write("own/.cargo/config.toml", &config);
    project.write("own/rust-toolchain.toml", "[toolchain]\nchannel = 'missing'\n");
    let mut command = project.command(&["test", "--list"]);
    command.env("RUSTC_WRAPPER", "missing");
    let listed = run(&mut command).exits(0).says("ignoring RUSTC_WRAPPER");
    assert_eq!(listed.stdout, "own/own::configured@riscv32imac\nown/own::usual@riscv32imac\n");
    // A profile's features join the configured flags.
    assert_eq!(
        project.names(&["--target=riscv32-zalrsc"]),
        ["own/own::configured", "own/own::usual"]
    );
}

#[test]
fn a_build_script_finds_core_and_no_nightly() {
    let items = ["has_core", "is_nightly"].map(|name| format!("#[cfg({name})] {}", atomic(name)));
    let project = Project::new("", &items.concat());
    let script = r##"
        use std::{env::var, process::Command};
        fn probe(name: &str, code: &str) {
            let out = var("OUT_DIR").unwrap();
            std::fs::write(format!("{out}/{name}.rs"), code).unwrap();
            let arguments = ["--crate-type=lib", "--out-dir", &out, "--target", &var("TARGET").unwrap()];
            let mut rustc = Command::new(var("RUSTC").unwrap());
            if rustc.args(arguments).arg(format!("{out}/{name}.rs")).status().unwrap().success() {
                println!("cargo:rustc-cfg={name}");
            }
        }
        fn main() {
            assert!(var("RUSTC_BOOTSTRAP").is_err());
            probe("has_core", "#![no_std] extern crate alloc;");
            probe("is_nightly", "#![no_std] #![feature(never_type)]");
        }"##;
    project.write("own/build.rs", script);
    let mut expected = vec!["own/own::has_core"];
    let version = run(std::process::Command::new("rustc").arg("-V")).stdout;
    expected.extend(version.contains("nightly").then_some("own/own::is_nightly"));
    assert_eq!(project.names(&["--target", RISCV]), expected);
}

#[test]
fn a_program_is_optimised_whole_and_never_linked() {
    let manifest =
        format!("{USES_DEPENDENCY}macros.path = '../macros'\n[profile.release]\nlto = true\n");
    let project = Project::new(&manifest, "");
    project.library("dependency", "", &format!("#[inline(never)] {}", atomic("swap")));
    project.library("macros", "[lib]\nproc-macro = true\n", "");
    let macros =
        "#[proc_macro] pub fn same(t: proc_macro::TokenStream) -> proc_macro::TokenStream { t }";
    project.write("macros/src/lib.rs", macros);
    let main = "#![no_std]\n#![no_main]
        #[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }
        extern \"C\" { fn only_the_linker_script_has_this(a: u32); }
        #[no_mangle] unsafe fn _start(a: &own::AtomicU32) {
            only_the_linker_script_has_this(macros::same!(dependency::swap(a)))
        }";
    project.write("own/src/main.rs", main);
    let expected = ["bin:own/dependency::swap", "dependency/dependency::swap"];
    assert_eq!(project.names(&["--target", RISCV]), expected);
}

#[test]
fn two_crates_that_call_one_function_of_core_go_into_one_lto() {
    let manifest =
        format!("{USES_DEPENDENCY}second.path = '../second'\n[profile.release]\nlto = true\n");
    let project = Project::new(&manifest, "");
    let unwraps = "#[inline(never)] pub fn get(r: Result<u32, u8>) -> u32 { r.unwrap() }";
    project.library("dependency", "", unwraps);
    project.library("second", "", unwraps);
    let main = "#![no_std]\n#![no_main]
        #[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[no_mangle] unsafe fn _start(p: *mut u32, a: Result<u32, u8>, b: Result<u32, u8>) {
            p.write_volatile(dependency::get(a) + second::get(b))
        }";
    project.write("own/src/main.rs", main);
    assert_eq!(project.names(&["--target", RISCV]), ["bin:own/_start"]);
}

#[test]
fn std_is_built_from_source_for_a_target_that_has_no_rust_std() {
    let project = Project::new("", &atomic("swap"));
    // The installer fetches rust-src for this, and may then be left out.
    project.names(&["--target", RISCV]);
    let lock = "pub fn bump(lock: &std::sync::Mutex<u8>) { *lock.lock().unwrap() += 1 }";
    project.write("own/src/lib.rs", lock);
    let names = project.names(&["--target=powerpc64le-unknown-linux-gnu", "--installer=none"]);
    assert!(names.contains(&"own/own::bump".to_owned()), "{names:?}");
}

#[test]
fn a_build_that_lacked_std_is_not_tried_again() {
    let project = Project::new(USES_DEPENDENCY, &atomic("swap"));
    // Each attempt to compile the dependency adds to the log, even one that fails.
    let log = project.write("log", "");
    project.library("logger", "[lib]\nproc-macro = true\n", "");
    let logger = format!(
        "use {{proc_macro::TokenStream, std::io::Write}};
        #[proc_macro] pub fn log(nothing: TokenStream) -> TokenStream {{
            std::fs::File::options().append(true).open({log:?}).unwrap().write_all(b\"x\").unwrap();
            nothing
        }}"
    );
    project.write("logger/src/lib.rs", &logger);
    let uses_logger = "[dependencies]\nlogger.path = '../logger'\n";
    project.library("dependency", uses_logger, "logger::log!(); extern crate std;");
    let attempts = || {
        project.names(&["--target=powerpc64le-unknown-linux-gnu"]);
        std::fs::read(&log).unwrap().len()
    };
    let first = attempts();
    assert!(first >= 2, "it is compiled without `std`, and then with it");
    assert_eq!(attempts(), first);
}

#[test]
fn a_stale_lockfile_is_left_stale() {
    let project = Project::new(USES_DEPENDENCY, &atomic("own"));
    project.library("dependency", "", "");
    project.write(
        "own/Cargo.lock",
        "version = 3\n\n[[package]]\nname = \"own\"\nversion = \"0.1.0\"\n",
    );
    let before = project.files();
    assert_eq!(project.names(&[]), ["own/own::own"]);
    assert_eq!(project.files(), before);
}

#[test]
fn an_edit_is_seen_even_if_its_time_is_old() {
    let project = Project::new("", &atomic("first"));
    project.write(
        "own/Cargo.lock",
        "version = 3\n\n[[package]]\nname = \"own\"\nversion = \"0.1.0\"\n",
    );
    assert_eq!(project.names(&[]), ["own/own::first"]);
    assert_eq!(project.names(&[]), ["own/own::first"]);
    let path = project.write("own/src/lib.rs", &source(&atomic("other")));
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    assert_eq!(project.names(&[]), ["own/own::other"]);
    assert!(!project.path().join("own/target").exists());
}

#[test]
fn kept_outcomes_serve_only_the_same_build_and_selection() {
    let broken = crate::increment("broken", "sw zero, 4({p})");
    let generic = "pub fn generic<T>(a: &AtomicU8) -> u8 { a.load(Acquire) }";
    let project = Project::new("", &(broken + generic + &atomic("swap")));
    let test = |filters: &[&str]| project.run(&[&["test", "--target", RISCV], filters].concat());
    let first = test(&[]).exits(1).stdout;
    assert_eq!(test(&[]).exits(1).stdout, first);
    test(&["swap"]).exits(0).says("1 passed");
    project.write("own/src/lib.rs", &source(&atomic("swap")));
    test(&[]).exits(0).says("1 passed");
}

#[test]
fn a_package_is_chosen_from_a_workspace() {
    let project = Project::new("[workspace]\nmembers = ['member']\n", &atomic("root"));
    project.library("member", "", &atomic("member"));
    std::fs::rename(project.path().join("member"), project.path().join("own/member")).unwrap();
    assert_eq!(project.names(&[]), ["own/own::root"]);
    assert_eq!(project.names(&["-p", "member"]), ["member/member::member"]);
    project.run(&["test", "-p", "stranger"]).exits(2).says("stranger");
}

#[test]
fn what_cannot_be_judged_is_an_error_with_its_cause() {
    let project = Project::new("", "pub fn plain() {}");
    project.run(&["test"]).exits(2).says("holds an atomic or an `asm!`");
    project.write("own/src/lib.rs", &source("pub fn broken() -> u8 { true }"));
    project.run(&["test"]).exits(2).says("mismatched types").says("src/lib.rs:3");
    project.write("own/Cargo.toml", "[package\n");
    project.run(&["test"]).exits(2).says("Cargo.toml:1");
    run(&mut asmgate(["test", "--manifest-path", "nowhere/Cargo.toml"])).exits(2).says("nowhere");
}

#[test]
fn what_the_users_build_rejects_is_never_ok() {
    // Only in the LTO that a release build runs on its own codegen units does it lose the `a` feature.
    let bare = r#"core::arch::global_asm!("bump: amoadd.w a0, a1, (a0)", "ret");"#;
    let project = Project::new("", &(atomic("swap") + bare));
    for command in [&["test"][..], &["test", "--list"], &["test", "--save=refused.run"]] {
        project.run(&[command, &["--target", RISCV]].concat()).exits(2).says("amoadd.w");
    }
    project.library("own", "[profile.release]\ncodegen-units = 1\n", &(atomic("swap") + bare));
    project.run(&["test", "--target", RISCV]).exits(0).says("2 passed");
    // The assembly can be printed, but no object file written.
    project.library("own", "", r#"pub fn jump() { unsafe { asm!("j .Lnowhere") } }"#);
    project.run(&["test", "--target", RISCV]).exits(2).says(".Lnowhere");
}

#[test]
fn what_the_users_build_accepts_is_judged() {
    // rustc merges the small units of a default build, so the assembler knows the macro in both modules.
    let items = r#"pub mod a { core::arch::global_asm!(".macro idle", "nop", ".endm"); }
        pub mod b { #[inline(never)] pub fn wait() { unsafe { core::arch::asm!("idle") } } }"#;
    assert_eq!(Project::new("", items).names(&["--target", RISCV]), ["own/own::b::wait"]);

    // Under LTO a dependency's unused function is never assembled.
    let project = Project::new(&format!("{USES_DEPENDENCY}[profile.release]\nlto = true\n"), "");
    let unused = r#"#[inline(never)] pub fn unused() { unsafe { asm!("nonsense") } }"#;
    project.library("dependency", "", &format!("{unused} #[inline(never)] {}", atomic("swap")));
    let report = project.run(&["test", "--target", RISCV, "--format=json"]).exits(0);
    assert_eq!(report.ids("passed"), ["dependency/dependency::swap@riscv32imac"]);
    assert_eq!(report.ids("skipped"), ["dependency/dependency::unused@riscv32imac"]);
}

#[test]
fn the_codegen_units_of_the_profile_are_kept() {
    // In one unit the callee is inlined into its only caller. Across two, with no LTO, it cannot be.
    let items = "mod a { pub fn callee(a: &crate::AtomicU32) { (0..9).for_each(|n| drop(a.swap(n, crate::AcqRel))) } }
        pub mod b { #[no_mangle] pub fn caller(a: &crate::AtomicU32) { crate::a::callee(a) } }";
    let profiles = "[profile.release]\ncodegen-units = 1\nlto = 'off'\n
        [profile.split]\ninherits = 'release'\ncodegen-units = 16\n
        [profile.stepwise]\ninherits = 'dev'\nopt-level = 3\nlto = 'off'\n";
    let project = Project::new(profiles, items);
    let has_atomics = |profile: &str| {
        let mut command = project.command(&["test", "--list", "--profile", profile]);
        crate::names(
            command.env("CARGO_INCREMENTAL", if profile == "stepwise" { "1" } else { "0" }),
        )
        .contains(&"own/caller".to_owned())
    };
    assert_eq!(["release", "split", "stepwise"].map(has_atomics), [true, false, false]);
}

#[test]
fn a_missing_lockfile_hides_no_file_of_the_project() {
    let project = Project::new("[lib]\npath = 'top.rs'\n", "");
    project.write("own/top.rs", &source("include!(\"../shared.rs\");"));
    project.write("shared.rs", &atomic("shared"));
    project.write(".git/HEAD", "");
    let before = project.files();
    assert_eq!(project.names(&[]), ["own/own::shared"]);
    assert_eq!(project.files(), before);
}

#[cfg(unix)]
#[test]
fn every_cargo_is_supervised() {
    let project = Project::new("", "");
    let cargo = |body| crate::common::script(project.path(), "cargo", body);
    let mut docs = asmgate(["docs", "--check", "--timeout=1"]);
    run(docs.env("CARGO", cargo("exec sleep 30"))).exits(2).says("did not finish in 1 s");

    project.write(
        "own/cases/a.rs",
        "//! A.\n//@ targets: riscv32imac\n// IR: ret\n#[no_mangle]\npub fn a() { own::f() }",
    );
    let mut test = asmgate(["test", "--suite", "own/cases"]);
    test.current_dir(project.path()).env("CARGO", cargo("head -c 70000000 /dev/zero"));
    run(&mut test).exits(2).says("printed more than");
}

#[test]
fn a_case_uses_the_workspace_as_it_is_now() {
    let project = Project::new(
        "[dependencies]\nrenamed = { path = '../dependency', package = 'dependency' }\n",
        "",
    );
    let library = |ordering: &str| {
        let items = format!("pub fn set<T>(a: &AtomicU32) {{ a.store(renamed::ONE, {ordering}) }}");
        project.write("own/src/lib.rs", &source(&items));
    };
    project.library("dependency", "", "extern crate alloc; pub const ONE: u32 = 1;");
    let case = "//! Setting releases.\n//@ targets: riscv32imac\n
        // IR: store atomic i32 1, ptr %a release
        #[no_mangle]
        pub fn set(a: &renamed::AtomicU32) { own::set::<u8>(a) }";
    project.write("own/cases/set.rs", case);
    let test = || run(asmgate(["test", "--suite", "own/cases"]).current_dir(project.path()));
    library("Release");
    let before = project.files();
    test().exits(0).says("1 passed");
    assert_eq!(project.files(), before);
    library("Relaxed");
    test().exits(1).says("monotonic");
}
