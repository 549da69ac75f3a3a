//! Finding, identifying and completing a compiler. The installers here are stand-in scripts.
#![cfg(unix)]

mod common;

use asmgate::toolchain::{Component, Settings, Toolchain};
use common::sandbox::Sandbox;
use common::{run, script, write};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

const CROSS: &str = "riscv32imc-unknown-none-elf";

fn installed() -> Toolchain {
    Toolchain::locate(None, &Settings::default()).unwrap()
}

/// A copy of the installed compiler in `local/`, with the host's standard library and nothing else.
fn local_sysroot(sandbox: &Sandbox) -> PathBuf {
    let (real, sysroot) = (installed(), sandbox.path().join("local"));
    fs::create_dir_all(sysroot.join("bin")).unwrap();
    fs::create_dir_all(sysroot.join("lib/rustlib")).unwrap();
    assert!(
        Command::new("cp")
            .arg(real.sysroot().join("bin/rustc"))
            .arg(sysroot.join("bin"))
            .status()
            .unwrap()
            .success()
    );
    let libraries = asmgate::toolchain::files_starting_with(
        &real.sysroot().join("lib"),
        &["librustc", "libLLVM", "libstd"],
    );
    for path in libraries.iter().chain([&real.sysroot().join("lib/rustlib").join(&real.info.host)])
    {
        symlink(path, sysroot.join(path.strip_prefix(real.sysroot()).unwrap())).unwrap();
    }
    sysroot
}

/// Runs with a PATH that holds only the system's programs and the stand-ins in `bin/`.
fn with_stand_ins(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.test(arguments);
    let path = std::env::join_paths([sandbox.path().join("bin"), "/usr/bin".into(), "/bin".into()])
        .unwrap();
    command.env("PATH", path).env("SANDBOX", sandbox.path());
    command
}

/// A rustup that logs its calls, lists `$SANDBOX/list`, and runs `installing` for anything else.
fn rustup(sandbox: &Sandbox, installing: &str) {
    fs::create_dir_all(sandbox.path().join("bin")).unwrap();
    let body = format!(
        r#"[ "$*" = "toolchain list -v" ] && exec cat "$SANDBOX/list"
echo "$*" >> "$SANDBOX/log"
{installing}"#
    );
    script(&sandbox.path().join("bin"), "rustup", &body);
}

fn log(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path().join("log")).unwrap_or_default()
}

#[test]
fn a_compiler_is_named_by_sysroot_program_or_variable() {
    let sandbox = Sandbox::new();
    local_sysroot(&sandbox);
    run(&mut sandbox.test(&["--toolchain", "local"])).exits(0);
    run(&mut sandbox.test(&["--toolchain", "local/bin/rustc"])).exits(0);
    let broken = sandbox.compiler("exit 1");
    run(sandbox.test(&[]).env("RUSTC", broken)).exits(1);
    run(sandbox.test(&["--toolchain", "local"]).env("RUSTC", broken)).exits(0);
    script(sandbox.path(), "other", "echo hello");
    run(&mut sandbox.test(&["--toolchain", "other"])).exits(2).says("not a Rust compiler");
}

#[test]
fn output_is_reused_until_the_compiler_is_rebuilt() {
    let sandbox = Sandbox::new();
    let sysroot = local_sysroot(&sandbox);
    let part = write(&sysroot, "lib/librustc_part.so", "one");
    // An entry of IR is hundreds of bytes, and is given a new inode whenever it is written.
    let listings = |more: &[&str]| {
        run(sandbox.test(&["--toolchain", "local"]).args(more)).exits(0);
        let files = sandbox.cached_files("output").into_iter().map(|file| file.metadata().unwrap());
        files.filter(|file| file.len() > 400).map(|file| file.ino()).collect::<Vec<_>>()
    };
    let first = listings(&[]);
    assert_eq!(listings(&[]), first);
    assert_ne!(listings(&["--no-cache"]), first);

    let modified = part.metadata().unwrap().modified().unwrap();
    fs::write(&part, "two").unwrap();
    fs::File::open(&part).unwrap().set_modified(modified).unwrap();
    assert_eq!(listings(&[]).len(), 2 * first.len());
}

#[test]
fn a_wrapper_never_gets_or_leaves_cached_output() {
    let sandbox = Sandbox::new();
    run(&mut sandbox.test(&[])).exits(0);
    // The script stays the same while what it does changes.
    let wrapper = sandbox.compiler(
        r#"rustc "$@" && sed -f "$0.sed" out/cases.ll > new && mv new out/cases.ll; exit"#,
    );
    for (edit, code) in [("", 0), ("s/i32 7/i32 8/", 1), ("", 0), ("s/i32 7/i32 8/", 1)] {
        write(sandbox.path(), "wrapper.sed", edit);
        run(&mut sandbox.test(&["--toolchain", wrapper])).exits(code);
    }
    run(&mut sandbox.test(&[])).exits(0);
}

#[test]
fn rustup_installs_a_missing_toolchain_once() {
    let sandbox = Sandbox::new();
    local_sysroot(&sandbox);
    write(sandbox.path(), "list", "nightly-2020-01-01-x86_64-unknown-linux-gnu /nowhere\n");
    rustup(
        &sandbox,
        r#"echo "$3-x86_64-unknown-linux-gnu (active, default) $SANDBOX/local" >> "$SANDBOX/list""#,
    );
    for name in ["1.50.0", "nightly"] {
        let arguments = ["--toolchain", name, "--installer", "rustup"];
        run(&mut with_stand_ins(&sandbox, &arguments))
            .exits(0)
            .says("fetching with `rustup toolchain install");
        run(&mut with_stand_ins(&sandbox, &arguments)).exits(0);
    }
    let install = |name| format!("toolchain install {name} --profile minimal --no-self-update\n");
    assert_eq!(log(&sandbox), install("1.50.0") + &install("nightly"));
}

#[test]
fn a_failing_installer_is_status_2_with_the_command_that_mends_it() {
    let sandbox = Sandbox::new();
    let sysroot = local_sysroot(&sandbox);
    sandbox.case_for(CROSS, "cross", "7");
    write(sandbox.path(), "list", format!("mine {}\n", sysroot.display()));
    for installing in ["echo 'no network' >&2; exit 1", "exit 0"] {
        rustup(&sandbox, installing);
        script(&sandbox.path().join("bin"), "micromamba", installing);
        for installer in ["rustup", "conda", "none"] {
            let output = run(&mut with_stand_ins(
                &sandbox,
                &["--toolchain", "mine", "--installer", installer, "--format", "json"],
            ));
            let output = output.exits(2).says("rustup component add rust-src --toolchain mine");
            assert_eq!(output.ids("passed").len(), 2, "the host's cases still run");
            let arguments = ["--toolchain", "1.50.0", "--installer", installer];
            run(&mut with_stand_ins(&sandbox, &arguments)).exits(2).says("1.50.0");
        }
    }
    assert_eq!(log(&sandbox).lines().count(), 4, "only `--installer rustup` may call rustup");
    assert!(sandbox.cached_files("toolchains").is_empty());
}

#[test]
fn micromamba_is_preferred_and_installs_into_the_cache() {
    let sandbox = Sandbox::new();
    local_sysroot(&sandbox);
    rustup(&sandbox, "exit 1");
    let micromamba = r#"[ "$1" = search ] && exec echo '{"result": {"pkgs": [{"version": "1.50.0"}, {"version": "1.50.1"}, {"version": "1.51.0"}]}}'
for argument; do [ "$previous" = -p ] && cp -PR "$SANDBOX/local" "$argument"; previous=$argument; done
echo "$argument" >> "$SANDBOX/log""#;
    script(&sandbox.path().join("bin"), "micromamba", micromamba);
    run(&mut with_stand_ins(&sandbox, &["--toolchain", "1.50"]))
        .exits(0)
        .says("fetching rust 1.50.1 from conda-forge");
    run(&mut with_stand_ins(&sandbox, &["--toolchain", "1.50.1", "--installer", "none"])).exits(0);
    assert_eq!(log(&sandbox), format!("rust-std-{}==1.50.1\n", installed().info.host));
}

/// One test, because each `core` takes seconds to build.
#[test]
fn core_is_built_once_for_two_runs_and_again_when_damaged() {
    let sandbox = Sandbox::new();
    let sysroot = local_sysroot(&sandbox);
    sandbox.case_for(CROSS, "cross", "u32::count_ones(127)");
    write(sandbox.path(), "list", format!("mine {}\n", sysroot.display()));
    symlink(installed().component(&Component::Source).unwrap().0, sandbox.path().join("library"))
        .unwrap();
    rustup(
        &sandbox,
        r#"cd "$SANDBOX" && mkdir -p local/lib/rustlib/src/rust && ln -sfn "$PWD/library" local/lib/rustlib/src/rust/library"#,
    );
    let command = || {
        with_stand_ins(&sandbox, &["--toolchain", "mine", "--installer", "rustup", "--no-cache"])
    };
    let builds = |stderr: &str| stderr.matches("building core").count();

    let both =
        [(); 2].map(|()| command().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let both = both.map(|child| child.wait_with_output().unwrap());
    assert!(both.iter().all(|output| output.status.success()), "{both:?}");
    assert_eq!(
        both.iter().map(|output| builds(&String::from_utf8_lossy(&output.stderr))).sum::<usize>(),
        1
    );
    assert!(log(&sandbox).starts_with("component add rust-src --toolchain mine\n"));
    assert_eq!(builds(&run(&mut command()).exits(0).stderr), 0);

    let core = sandbox
        .cached_files("libraries")
        .into_iter()
        .find(|file| file.ends_with("libcore.rmeta"))
        .unwrap();
    let mut bytes = fs::read(&core).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(&core, bytes).unwrap();
    assert_eq!(builds(&run(&mut command()).exits(0).stderr), 1);
}
