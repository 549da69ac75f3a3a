//! The program that cargo runs as its `rustc`, and that rustc runs as its linker.
//!
//! Cargo cannot give flags to the target's crates alone without replacing the user's own, and cannot
//! stop before the link. The compiler under test builds this folder, since a suite that runs from
//! `cargo test` has no binary of ours at hand. So it keeps to `std` and to what rustc 1.60 accepts.

pub mod channel;
pub mod record;

use record::{Recorder, incremental_state};
use std::collections::hash_map::DefaultHasher;
use std::ffi::OsStr;
use std::hash::Hasher;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs};

/// The compiler under test.
pub const COMPILER: &str = "ASMGATE_SHIM_COMPILER";
/// Added to each call for the target, so that a build script's probes find `core` too.
pub const TARGET_FLAGS: &str = "ASMGATE_SHIM_TARGET_FLAGS";
/// The path of a custom target, which cargo knows only by name.
pub const SPECIFICATION: &str = "ASMGATE_SHIM_SPECIFICATION";
pub const SECONDS: &str = "ASMGATE_SHIM_SECONDS";
/// The `fingerprint` of each of the caller's own variables. They may be secret, and are not recorded.
pub const INHERITED: &str = "ASMGATE_SHIM_INHERITED";
/// The file to which a survey adds the arguments of each call, as one line.
pub const LOG: &str = "ASMGATE_SHIM_LOG";
/// rustc's option for verbose assembly, or nothing.
pub const VERBOSE: &str = "ASMGATE_SHIM_VERBOSE";
/// The text by which a crate could tell that the compiler was unlocked for that option.
pub const TELLTALES: &str = "ASMGATE_SHIM_TELLTALES";
/// The number of codegen units that the target's specification asks for, or nothing.
pub const UNITS_OF_TARGET: &str = "ASMGATE_SHIM_UNITS_OF_TARGET";
/// One of the constants in `mode`.
pub const MODE: &str = "ASMGATE_SHIM_MODE";
pub const SEPARATOR: &str = "\x1f";

pub mod mode {
    /// Compile as cargo asks, and link nothing for the target.
    pub const BUILD: &str = "build";
    /// Build, and leave a record of each crate for the target.
    pub const RECORD: &str = "record";
    /// Run a call that a record describes.
    pub const REPEAT: &str = "repeat";
    /// Log each call, answer cargo's questions and compile nothing.
    pub const SURVEY: &str = "survey";
    /// As `SURVEY`, but answer for the host, so that cargo gets past a target that the compiler lacks.
    pub const SURVEY_AS_HOST: &str = "survey-as-host";
}

/// The name under which this program is a linker.
pub const LINKER: &str = "no-link";
/// Starts the line on stderr that names a crate's record. Cargo repeats it when the crate is fresh.
pub const ANNOUNCEMENT: &str = "asmgate-record: ";
/// Starts the line on stderr that gives the stem of a crate that `build-std` added.
pub const STANDARD: &str = "asmgate-standard: ";
/// Starts the line on stderr that gives the exit code of a compiler that failed on a crate.
pub const FAILURE: &str = "asmgate-failure: ";
/// The line on stderr of a crate that wants cargo started again, to be compiled in another way.
pub const AGAIN: &str = "asmgate-again";
/// The line on stderr of a crate whose macros hold one of the `TELLTALES`.
pub const TELLING_MACRO: &str = "asmgate-telling-macro";
/// The exit code when the compiler ran out of time, or could not be started.
pub const UNFINISHED: i32 = 124;

pub fn main() {
    let code = run().unwrap_or_else(|error| {
        eprintln!("error: {}", error);
        UNFINISHED
    });
    std::process::exit(code);
}

fn run() -> io::Result<i32> {
    let call = Call(env::args_os().skip(1).map(|word| lossy(&word)).collect());
    if env::current_exe()?.file_stem() == Some(LINKER.as_ref()) {
        // Cargo rebuilds a program whose file is missing.
        return call.values("-o").try_for_each(|path| fs::write(path, "")).map(|()| 0);
    }
    let mode = variable(MODE);
    if mode == mode::SURVEY || mode == mode::SURVEY_AS_HOST {
        return survey(&call, mode == mode::SURVEY_AS_HOST);
    }
    // A build script's probe inherits no CARGO_CRATE_NAME.
    let name = variable("CARGO_CRATE_NAME");
    let is_of_cargo = mode == mode::REPEAT || call.values("--crate-name").any(|own| own == name);
    let mut rustc = call.command();
    if is_of_cargo && call.target().is_some() {
        prevent_linking(&mut rustc, &call)?;
    }
    if mode == mode::REPEAT {
        channel::make_verbose(&mut rustc);
    }
    let out = match call.values("--out-dir").next() {
        Some(out) if is_of_cargo && mode != mode::REPEAT => Path::new(out),
        _ => return finish(&mut rustc),
    };
    // `-Zbuild-std` sends the standard library through here too.
    let is_standard = call.0.iter().any(|word| word.ends_with("force-unstable-if-unmarked"));
    let stem = format!("{}{}.", name, call.codegen_option("extra-filename").unwrap_or_default());
    if is_standard {
        writeln!(io::stderr(), "{}{}", STANDARD, stem)?;
    }
    let is_recorded = mode == mode::RECORD && call.target().is_some() && !is_standard;
    let code = if !is_recorded {
        finish(&mut rustc)?
    } else if let Some(code) = Recorder::new(&call, out, &stem).run()? {
        code
    } else {
        return writeln!(io::stderr(), "{}", AGAIN).map(|()| 1);
    };
    let is_procedural = call.values("--crate-type").any(|kind| kind == "proc-macro");
    if (is_recorded || is_procedural)
        && channel::is_seen_by_macros(&out.join(format!("{}d", stem)), is_procedural)
    {
        writeln!(io::stderr(), "{}", TELLING_MACRO)?;
    }
    if code != 0 {
        writeln!(io::stderr(), "{}{}", FAILURE, code)?;
    }
    Ok(code)
}

fn survey(call: &Call, as_host: bool) -> io::Result<i32> {
    let mut log = fs::OpenOptions::new().create(true).append(true).open(variable(LOG))?;
    log.write_all((call.0.join(SEPARATOR) + "\n").as_bytes())?;
    if call.is_compilation() {
        return Ok(1);
    }
    match call.rustflags_of_probe().filter(|_| as_host) {
        Some(flags) => {
            let after_target = &call.0[flags.end + 2..];
            finish(compiler().args(&call.0[..flags.start]).args(after_target))
        }
        None => finish(&mut call.command()),
    }
}

fn prevent_linking(rustc: &mut Command, call: &Call) -> io::Result<()> {
    let name = format!("{}{}", LINKER, env::consts::EXE_SUFFIX);
    rustc.arg(format!("-Clinker={}", env::current_exe()?.with_file_name(name).display()));
    // Both would run further tools on the linked file.
    rustc.arg("-Cstrip=none");
    if call.codegen_option("split-debuginfo") == Some("packed") {
        rustc.arg("-Csplit-debuginfo=off");
    }
    Ok(())
}

pub fn fingerprint(name: &OsStr, value: &OsStr) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(format!("{}={}", lossy(name), lossy(value)).as_bytes());
    format!("{:016x};", hasher.finish())
}

/// rustc's arguments.
pub struct Call(pub Vec<String>);

impl Call {
    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> + 'a {
        self.0.iter().enumerate().filter_map(move |(index, word)| {
            match word.strip_prefix(option)? {
                "" => self.0.get(index + 1).map(String::as_str),
                // A short option is joined to its value, a long one with `=`.
                rest if !option.starts_with("--") => Some(rest),
                rest => rest.strip_prefix('='),
            }
        })
    }

    /// The value of each `-C NAME`, in order; empty where the name stands alone.
    pub fn codegen_values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> + 'a {
        self.values("-C").chain(self.values("--codegen")).filter_map(move |option| {
            let (own, value) = option.split_once('=').unwrap_or((option, ""));
            Some(value).filter(|_| own.replace('_', "-") == name)
        })
    }

    /// The value that rustc goes by.
    pub fn codegen_option<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.codegen_values(name).last()
    }

    pub fn runs_lto(&self) -> bool {
        self.codegen_option("lto").map_or(false, |kind| kind != "off")
    }

    pub fn target(&self) -> Option<&str> {
        self.values("--target").next()
    }

    pub fn is_compilation(&self) -> bool {
        self.values("--out-dir").next().is_some()
    }

    /// Where the rustflags stand, if this is cargo's question about a target. The target follows them.
    pub fn rustflags_of_probe(&self) -> Option<std::ops::Range<usize>> {
        let start = self.0.iter().position(|word| word == "--print=file-names")? + 1;
        Some(start..self.0.iter().rposition(|word| word == "--target")?)
    }

    /// A codegen unit that rustc reuses gives no listing, so an incremental build starts from nothing.
    pub fn fresh_incremental_state(&self, folder: &Path) -> Option<String> {
        let flag = |_| format!("-Cincremental={}", incremental_state(folder).display());
        self.codegen_option("incremental").map(flag)
    }

    /// The arguments less the long options in `dropped` and their values.
    pub fn without(&self, dropped: &[&str]) -> Vec<&str> {
        let (mut kept, mut words) = (Vec::new(), self.0.iter());
        while let Some(word) = words.next() {
            let option = word.split('=').next().unwrap_or_default();
            if !dropped.contains(&option) {
                kept.push(word.as_str());
            } else if option == word {
                words.next();
            }
        }
        kept
    }

    /// The same call with what the target needs.
    fn command(&self) -> Command {
        let (mut rustc, specification) = (compiler(), variable(SPECIFICATION));
        if self.target().is_none() {
            rustc.args(env::args_os().skip(1));
            return rustc;
        }
        // First, so that the user's flags have the last word.
        rustc.args(variable(TARGET_FLAGS).split(SEPARATOR).filter(|flag| !flag.is_empty()));
        if specification.is_empty() {
            rustc.args(&self.0);
        } else {
            rustc.args(self.without(&["--target"]));
            rustc.args(["--target", &specification, "-Zunstable-options"]);
            rustc.env("RUSTC_BOOTSTRAP", "1");
        }
        rustc
    }
}

fn lossy(text: &OsStr) -> String {
    text.to_string_lossy().into_owned()
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn compiler() -> Command {
    let mut rustc = Command::new(env::var_os(COMPILER).unwrap_or_default());
    // A wrapper that runs `$RUSTC` would come back here.
    rustc.env_remove("RUSTC");
    rustc
}

/// Runs the compiler, and returns the code to exit with.
fn finish(rustc: &mut Command) -> io::Result<i32> {
    let limit = Duration::from_secs(variable(SECONDS).parse().unwrap_or(u64::MAX));
    let (mut child, started) = (rustc.spawn()?, Instant::now());
    while started.elapsed() < limit {
        match child.try_wait()? {
            Some(status) => return Ok(exit_code(status)),
            None => std::thread::sleep(Duration::from_millis(2) + started.elapsed() / 200),
        }
    }
    child.kill()?;
    let message = format!("rustc did not finish in {} s; --timeout allows more", limit.as_secs());
    Err(io::Error::new(io::ErrorKind::TimedOut, message))
}

fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| {
        eprintln!("error: rustc ended with {}", status);
        101
    })
}
