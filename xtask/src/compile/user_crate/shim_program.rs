//! The program that cargo runs as its `rustc`, and that rustc runs as its linker.
//!
//! Cargo cannot give flags to the target's crates alone without replacing the user's own, and cannot
//! stop before the link. The compiler under test builds this file, since a suite that runs from
//! `cargo test` has no binary of ours at hand. So it keeps to `std` and to what rustc 1.60 accepts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs};

/// The compiler under test.
pub const COMPILER: &str = "ASMGATE_SHIM_COMPILER";
/// Added to each call for the target, so that a build script's probes find `core` too.
pub const TARGET_FLAGS: &str = "ASMGATE_SHIM_TARGET_FLAGS";
/// The path of a custom target, which cargo knows only by name.
pub const SPECIFICATION: &str = "ASMGATE_SHIM_SPECIFICATION";
/// Set if IR and assembly are wanted.
pub const LISTINGS: &str = "ASMGATE_SHIM_LISTINGS";
pub const SECONDS: &str = "ASMGATE_SHIM_SECONDS";
pub const SEPARATOR: &str = "\x1f";

/// The name under which this program is a linker.
pub const LINKER: &str = "no-link";
/// Starts the line on stderr that names a crate's record. Cargo repeats it when the crate is fresh.
pub const ANNOUNCEMENT: &str = "asmgate-record: ";

/// The parts of a record. `FACTS` holds the package's name, version and folder, the crate's name and
/// type, `selected` or nothing, the working folder, and then rustc's arguments.
pub const FACTS: &str = "facts";
pub const AS_BUILT: &str = "as-built";
pub const WHOLE: &str = "whole";
pub const OUTLINE: &str = "outline";
/// In place of the files of `WHOLE` or `OUTLINE`, what the compiler said.
pub const FAILURE: &str = "failure";

/// Line tables locate the code and do not change it. v0 symbols spell out generic arguments.
const READABLE: [&str; 3] = ["-Cdebuginfo=1", "-Csymbol-mangling-version=v0", "-Ccodegen-units=1"];

pub fn main() {
    let code = run().unwrap_or_else(|error| {
        eprintln!("error: {}", error);
        1
    });
    std::process::exit(code);
}

fn run() -> io::Result<i32> {
    let own = env::current_exe()?;
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let call = Call(arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect());
    if own.file_stem() == Some(LINKER.as_ref()) {
        // Cargo rebuilds a program whose file is missing.
        return call.values("-o").try_for_each(|path| fs::write(path, "")).map(|()| 0);
    }
    if call.values("--target").next().is_none() {
        return finish(compiler().args(&arguments)).map(exit_code);
    }
    let mut rustc = call.command(&[]);
    // A build script's probe inherits no CARGO_CRATE_NAME.
    let name = variable("CARGO_CRATE_NAME");
    let out = call.values("--out-dir").next().map(Path::new);
    let out = match out.filter(|_| call.values("--crate-name").any(|own| own == name)) {
        Some(out) => out,
        None => return finish(&mut rustc).map(exit_code),
    };
    let linker = own.with_file_name(format!("{}{}", LINKER, env::consts::EXE_SUFFIX));
    rustc.arg(format!("-Clinker={}", linker.display()));
    // Both would run further tools on the linked file.
    rustc.arg("-Cstrip=none");
    if call.0.iter().any(|word| word.contains("split-debuginfo=packed")) {
        rustc.arg("-Csplit-debuginfo=off");
    }
    // `-Zbuild-std` sends the standard library through here too.
    let is_standard = call.0.iter().any(|word| word.ends_with("force-unstable-if-unmarked"));
    if variable(LISTINGS).is_empty() || is_standard {
        return finish(&mut rustc).map(exit_code);
    }
    let status = finish(rustc.args(READABLE).arg("--emit=asm,llvm-ir"))?;
    if status.success() {
        let record = call.record(&name, out)?;
        writeln!(io::stderr(), "{}{}", ANNOUNCEMENT, record.display())?;
    }
    Ok(exit_code(status))
}

/// rustc's arguments.
struct Call(Vec<String>);

impl Call {
    fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> + 'a {
        self.0.iter().enumerate().filter_map(move |(index, word)| {
            match word.strip_prefix(option)? {
                "" => self.0.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }

    /// The same call with what the target needs, less the options in `dropped`.
    fn command(&self, dropped: &[&str]) -> Command {
        let (mut rustc, specification) = (compiler(), variable(SPECIFICATION));
        let mut words = self.0.iter();
        while let Some(word) = words.next() {
            let option = word.split('=').next().unwrap_or_default();
            let is_replaced = option == "--target" && !specification.is_empty();
            if !is_replaced && !dropped.contains(&option) {
                rustc.arg(word);
            } else if option == word {
                words.next();
            }
        }
        if !specification.is_empty() {
            rustc.args(["--target", &specification, "-Zunstable-options"]);
            rustc.env("RUSTC_BOOTSTRAP", "1");
        }
        rustc.args(variable(TARGET_FLAGS).split(SEPARATOR).filter(|flag| !flag.is_empty()));
        rustc
    }

    /// Gathers what the call left in `out`, and for a selected library adds the other views.
    fn record(&self, name: &str, out: &Path) -> io::Result<PathBuf> {
        let suffix = self.0.iter().find_map(|word| word.strip_prefix("extra-filename="));
        let stem = format!("{}{}.", name, suffix.unwrap_or_default());
        let is_library = self.values("--crate-type").any(|kind| kind == "lib" || kind == "rlib");
        let kind =
            if is_library { "lib" } else { self.values("--crate-type").next().unwrap_or("bin") };
        let record = out.join(format!("{}{}-record", stem, kind));
        if record.exists() {
            fs::remove_dir_all(&record)?;
        }
        fs::create_dir_all(record.join(AS_BUILT))?;
        for file in listings(out)? {
            match file.file_name().filter(|name| name.to_string_lossy().starts_with(&stem)) {
                Some(name) => fs::rename(&file, record.join(AS_BUILT).join(name))?,
                None => continue,
            }
        }
        let is_selected = !variable("CARGO_PRIMARY_PACKAGE").is_empty();
        if is_selected && is_library {
            self.view(&record.join(WHOLE), &["--emit=asm,llvm-ir,mir"])?;
            // Of two functions that LLVM merges, one loses its source line.
            self.view(&record.join(OUTLINE), &["--emit=llvm-ir", "-Cno-prepopulate-passes"])?;
        }
        let mut facts = vec![
            variable("CARGO_PKG_NAME"),
            variable("CARGO_PKG_VERSION"),
            variable("CARGO_MANIFEST_DIR"),
            name.to_owned(),
            kind.to_owned(),
            if is_selected { "selected" } else { "" }.to_owned(),
            env::current_dir()?.to_string_lossy().into_owned(),
        ];
        facts.extend(self.0.iter().cloned());
        fs::write(record.join(FACTS), facts.join(SEPARATOR))?;
        Ok(record)
    }

    /// Compiles the library again with its inline functions, for which rustc otherwise emits nothing.
    /// That changes what is inlined, so it cannot stand in for the first call.
    fn view(&self, folder: &Path, flags: &[&str]) -> io::Result<()> {
        fs::create_dir(folder)?;
        let mut rustc =
            self.command(&["--emit", "--out-dir", "--crate-type", "--error-format", "--json"]);
        rustc.args(READABLE).args(["--crate-type=lib", "-Clink-dead-code", "-Awarnings"]);
        rustc.args(flags).arg("--out-dir").arg(folder);
        let failure = folder.join(FAILURE);
        match finish(rustc.stderr(fs::File::create(&failure)?))?.success() {
            true => fs::remove_file(failure),
            false => Ok(()),
        }
    }
}

fn listings(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let is_listing = |end: &std::ffi::OsStr| end == "s" || end == "ll";
    Ok(paths.filter(|path| path.extension().into_iter().any(is_listing)).collect())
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

fn finish(rustc: &mut Command) -> io::Result<ExitStatus> {
    let limit = Duration::from_secs(variable(SECONDS).parse().unwrap_or(u64::MAX));
    let (mut child, started) = (rustc.spawn()?, Instant::now());
    while started.elapsed() < limit {
        match child.try_wait()? {
            Some(status) => return Ok(status),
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
