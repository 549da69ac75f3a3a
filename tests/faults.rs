//! No fault of the compiler, the cache or the machine gives an unearned pass, a panic or a hang.
#![cfg(unix)]

mod common;

use common::sandbox::{Sandbox, names};
use common::{run, write};
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// The names that fail when `fault` is run for any crate that holds the case `second`.
fn failures_with(fault: &str, message: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    let compiler = sandbox.compiler(&format!("case $sources in *second*) {fault};; esac"));
    let arguments = ["--toolchain", compiler, "--timeout", "4", "--format", "json"];
    let output = run(&mut sandbox.test(&arguments)).exits(1).says(message);
    assert_eq!(names(output.ids("passed")), ["first/first"]);
    names(output.ids("failed"))
}

#[test]
fn an_error_is_pinned_on_its_case() {
    let sandbox = Sandbox::new();
    sandbox.case("broken", "undefined_name");
    let output = run(&mut sandbox.test(&["--format", "json"])).exits(1).says("undefined_name");
    assert_eq!(names(output.ids("failed")), ["broken/broken"]);
    assert_eq!(output.ids("passed").len(), 2);
}

#[test]
fn a_crash_is_pinned_on_its_case() {
    assert_eq!(failures_with("kill -SEGV $$", "the compiler crashes"), ["second/second"]);
}

#[test]
fn a_hang_is_pinned_on_its_case() {
    assert_eq!(failures_with("sleep 600", "the compiler hangs"), ["second/second"]);
}

#[test]
fn a_flood_is_pinned_on_its_case() {
    assert_eq!(failures_with("yes >&2", "floods its output"), ["second/second"]);
}

#[test]
fn success_without_output_is_a_failure() {
    assert_eq!(failures_with("exit 0", "writes no output"), ["second/second"]);
}

#[test]
fn a_listing_past_the_limit_is_refused() {
    let sparse = "dd if=/dev/null of=out/cases.ll bs=1048576 seek=300 2>/dev/null; exit 0";
    assert_eq!(failures_with(sparse, "larger than the limit"), ["second/second"]);
}

#[test]
fn a_compiler_that_always_hangs_ends_the_run() {
    let sandbox = Sandbox::new();
    let compiler = sandbox.compiler("sleep 600");
    run(&mut sandbox.test(&["--toolchain", compiler, "--timeout", "2"])).exits(2);
}

/// Starts a run whose compiler starts a helper and waits for ever. Returns the helper's process too.
fn stuck_run(sandbox: &Sandbox) -> (Child, Pid) {
    let compiler = sandbox.compiler(
        r#"echo half > out/cases.ll; sleep 600 & echo $! > "$0.new"; mv "$0.new" "$0.pid"; wait"#,
    );
    let mut child = sandbox
        .test(&["--toolchain", compiler, "--save", "saved"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    loop {
        if let Ok(pid) = fs::read_to_string(sandbox.path().join("wrapper.pid")) {
            return (child, Pid::from_raw(pid.trim().parse().unwrap()).unwrap());
        }
        assert!(child.try_wait().unwrap().is_none(), "the run ended before it compiled");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn is_running(pid: Pid) -> bool {
    let state =
        run(Command::new("ps").args(["-o", "stat=", "-p", &pid.as_raw_nonzero().to_string()]))
            .stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

#[test]
fn an_interrupt_leaves_no_child_running() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = Sandbox::new();
        let (mut child, helper) = stuck_run(&sandbox);
        assert!(is_running(helper));
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        let has_gone = |_| {
            !is_running(helper) || {
                std::thread::sleep(Duration::from_millis(50));
                false
            }
        };
        assert!((0..200).any(has_gone));
        assert!(!sandbox.path().join("saved").exists());
    }
}

#[test]
fn what_a_killed_run_left_is_swept_and_not_trusted() {
    let sandbox = Sandbox::new();
    let (mut child, helper) = stuck_run(&sandbox);
    child.kill().unwrap();
    child.wait().unwrap();
    kill_process(helper, Signal::KILL).unwrap();
    assert!(!sandbox.cached_files("scratch").is_empty());
    run(&mut sandbox.test(&[])).exits(0);
    assert!(sandbox.cached_files("scratch").is_empty());
}

#[test]
fn a_kill_at_any_point_leaves_a_usable_cache() {
    let sandbox = Sandbox::new();
    sandbox.case("third", "8");
    for milliseconds in (0..400).step_by(40) {
        let mut child = sandbox.test(&["--no-cache"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(
            names(run(&mut sandbox.test(&["--format", "json"])).exits(1).ids("failed")),
            ["third/third"]
        );
    }
}

#[test]
fn the_cache_holds_what_the_compiler_said_of_a_ui_program_and_no_verdict() {
    let sandbox = Sandbox::new();
    let arguments = ["test", "--target", "x86_64-linux", "ui/asm/labels"];
    run(&mut sandbox.command(&arguments)).exits(0);
    assert!(entry_with(&sandbox, "\"rendered\":\"error").is_some());
}

fn entry_with(sandbox: &Sandbox, text: &str) -> Option<PathBuf> {
    sandbox.cached_files("output").into_iter().find(|entry| {
        let unpacked = lz4_flex::block::decompress_size_prepended(&fs::read(entry).unwrap()[32..]);
        String::from_utf8_lossy(&unpacked.unwrap()).contains(text)
    })
}

/// Known bugs give these checks their findings.
#[test]
fn cached_findings_equal_fresh_ones() {
    let sandbox = Sandbox::new();
    let arguments = ["test", "--format=json", "--target=powerpc64le-linux", "fetch_max/"];
    let report = || run(&mut sandbox.command(&arguments)).exits(0).stdout;
    let fresh = report();
    let Some(entry) = entry_with(&sandbox, "\"fault\":") else {
        return common::not_run("a compiler with the bug powerpc-subword-max");
    };
    // An entry is given a new inode whenever it is written.
    let inode = entry.metadata().unwrap().ino();
    assert_eq!(report(), fresh);
    assert_eq!(entry.metadata().unwrap().ino(), inode);
}

#[test]
fn damaged_entries_are_rebuilt() {
    let sandbox = Sandbox::new();
    let expected = run(&mut sandbox.test(&["--format", "json"])).exits(0).stdout;
    let damages: [fn(&mut Vec<u8>); 2] =
        [|bytes| bytes.truncate(bytes.len() / 2), |bytes| *bytes.last_mut().unwrap() ^= 1];
    for damage in damages {
        let entries = sandbox.cached_files("output");
        let whole: Vec<_> = entries.iter().map(|entry| fs::read(entry).unwrap()).collect();
        for (entry, mut bytes) in entries.iter().zip(whole.clone()) {
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(run(&mut sandbox.test(&["--format", "json"])).exits(0).stdout, expected);
        assert!(entries.iter().map(|entry| fs::read(entry).unwrap()).eq(whole));
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_status_2() {
    let sandbox = Sandbox::new();
    // Not even root can make a folder inside a file.
    let file = write(sandbox.path(), "file", "");
    run(sandbox.test(&[]).env("ASMGATE_CACHE", file.join("cache")))
        .exits(2)
        .says("set ASMGATE_CACHE");
}

#[test]
fn a_full_disk_is_status_2_and_blames_no_case() {
    let sandbox = Sandbox::new();
    let compiler = sandbox
        .compiler("echo 'error: could not write output: No space left on device' >&2; exit 1");
    let output = run(&mut sandbox.test(&["--toolchain", compiler, "--format", "json"]))
        .exits(2)
        .says("free some space");
    assert!(output.ids("failed").is_empty() && output.ids("passed").is_empty());

    let mut no_room = Command::new("sh");
    no_room.args([
        "-c",
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" test --suite suite",
        env!("CARGO_BIN_EXE_cargo-asmgate"),
    ]);
    run(no_room.current_dir(sandbox.path()).env("ASMGATE_CACHE", sandbox.cache()))
        .exits(2)
        .says("free some space");
    run(&mut sandbox.test(&[])).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_is_status_2() {
    let sandbox = Sandbox::new();
    run(sandbox.test(&[]).stdout(fs::File::create("/dev/full").unwrap()))
        .exits(2)
        .says("cannot write");
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let sandbox = Sandbox::new();
    sandbox.case("third", "8");
    for (arguments, code) in
        [(&["--list"][..], 0), (&[], 1), (&["--format", "json"], 1), (&["nothing"], 2)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = sandbox
            .test(arguments)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(code), "{arguments:?}");
    }
}

#[test]
fn the_callers_flags_and_wrappers_change_nothing() {
    let sandbox = Sandbox::new();
    sandbox.case("third", "if cfg!(tampered) { 7 } else { 8 }");
    // This compiler obeys the variables, as cargo and some shims do.
    common::script(
        sandbox.path(),
        "obedient",
        r#"exec $RUSTC_WRAPPER rustc $RUSTFLAGS $CARGO_ENCODED_RUSTFLAGS "$@""#,
    );
    for variable in ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"] {
        let mut command = sandbox.test(&["--toolchain", "./obedient", "--format", "json"]);
        let output =
            run(command.env(variable, "--cfg=tampered").env("RUSTC_WRAPPER", "env")).exits(1);
        assert_eq!(names(output.ids("failed")), ["third/third"]);
    }
    let compiler = sandbox.compiler(r#"[ -z "$RUSTC_WRAPPER" ] || exit 1"#);
    run(sandbox.test(&["first", "--toolchain", compiler]).env("RUSTC_WRAPPER", "false")).exits(0);
}

#[test]
fn a_toolchain_file_beside_the_cases_or_the_cache_changes_nothing() {
    let sandbox = Sandbox::new();
    let expected = run(&mut sandbox.test(&["--format", "json"])).exits(0).stdout;
    let elsewhere = format!("[toolchain]\npath = {:?}\n", sandbox.path().join("no-toolchain"));
    write(sandbox.path(), "suite/rust-toolchain.toml", &elsewhere);
    write(sandbox.path(), "cache/rust-toolchain.toml", &elsewhere);
    let wrapper = sandbox.compiler("");
    for arguments in [&["--no-cache"][..], &["--toolchain", wrapper]] {
        let mut command = sandbox.test(arguments);
        assert_eq!(
            run(command.args(["--format", "json"]).env_remove("RUSTUP_TOOLCHAIN")).exits(0).stdout,
            expected
        );
    }
}

#[test]
fn a_change_through_an_included_file_or_a_variable_is_seen() {
    let sandbox = Sandbox::new();
    sandbox.case("third", r#"include!("a value.in") + option_env!("EXTRA").map_or(0, |_| 1)"#);
    write(sandbox.path(), "suite/a value.in", "7");
    run(&mut sandbox.test(&[])).exits(0);
    run(sandbox.test(&[]).env("EXTRA", "")).exits(1).says("third/third");
    run(&mut sandbox.test(&[])).exits(0);
    write(sandbox.path(), "suite/a value.in", "8");
    run(&mut sandbox.test(&[])).exits(1).says("third/third");
}
