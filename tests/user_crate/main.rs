//! `--manifest-path`, and suites that use their workspace, on crates written here.

mod building;
#[cfg(unix)]
mod callers;
#[path = "../common/mod.rs"]
mod common;
mod configuration;
#[cfg(unix)]
mod copies;
mod defaults;
#[cfg(unix)]
mod gating;
#[cfg(unix)]
mod judging;
#[cfg(unix)]
mod known_bugs;
#[cfg(unix)]
mod listings;
mod naming;
#[cfg(unix)]
mod ordering;
#[cfg(unix)]
mod promises;
mod selecting;
#[cfg(unix)]
mod tracers;
#[cfg(unix)]
mod upgrading;
#[cfg(unix)]
mod values;

use common::{Output, asmgate, run, write};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const RISCV: &str = "riscv32imac-unknown-none-elf";
const USES_DEPENDENCY: &str = "[dependencies]\ndependency.path = '../dependency'\n";

struct Project {
    /// Its name has a space in it.
    folder: TempDir,
}

impl Project {
    /// A `no_std` library `own` in the folder `own`, whose manifest ends in `manifest`.
    fn new(manifest: &str, items: &str) -> Self {
        let project = Self { folder: TempDir::with_prefix("my project ").unwrap() };
        project.library("own", manifest, items);
        project
    }

    fn library(&self, name: &str, manifest: &str, items: &str) {
        let package = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
        self.write(&format!("{name}/Cargo.toml"), &(package + manifest));
        self.write(&format!("{name}/src/lib.rs"), &source(items));
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        write(self.path(), name, text)
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = asmgate(arguments);
        command.args(["--manifest-path", "own/Cargo.toml"]).current_dir(self.path());
        command.env_remove("RUSTC_BOOTSTRAP").env_remove("RUSTFLAGS");
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        run(&mut self.command(arguments))
    }

    fn names(&self, arguments: &[&str]) -> Vec<String> {
        names(self.command(&["test", "--list"]).args(arguments))
    }

    fn files(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = walkdir::WalkDir::new(self.path()).into_iter().map(|e| e.unwrap().into_path());
        paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
    }
}

/// `items` start on line 3.
fn source(items: &str) -> String {
    format!("#![no_std]\npub use core::{{arch::asm, sync::atomic::{{Ordering::*, *}}}};\n{items}\n")
}

/// A function that holds an atomic.
fn atomic(name: &str) -> String {
    format!("pub fn {name}(a: &AtomicU32) -> u32 {{ a.swap({}, AcqRel) }}\n", name.len())
}

/// An increment by hand, with `inside` between the reservation and the store.
fn increment(name: &str, inside: &str) -> String {
    format!(
        "pub unsafe fn {name}(p: *mut u32) {{\n\
         asm!(\"2: lr.w {{t}}, ({{p}})\", \"{inside}\", \"sc.w {{t}}, {{t}}, ({{p}})\", \"bnez {{t}}, 2b\", p = in(reg) p, t = out(reg) _)\n}}\n"
    )
}

/// The ids that `command` lists, less their profile.
#[track_caller]
fn names(command: &mut Command) -> Vec<String> {
    let listed = run(command).exits(0).stdout;
    listed.lines().map(|id| id.rsplit_once('@').unwrap().0.to_owned()).collect()
}
