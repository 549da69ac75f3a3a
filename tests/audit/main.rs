//! `audit`, through the binary.

mod cases;
mod commands;
#[path = "../common/mod.rs"]
mod common;

use common::{Output, asmgate, run, write};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

struct Project {
    /// Its name has a space in it.
    folder: TempDir,
}

impl Project {
    /// A library `own` in the folder `own`, whose manifest ends in `manifest`.
    fn new(manifest: &str, source: &str) -> Self {
        let project = Self { folder: TempDir::with_prefix("my project ").unwrap() };
        project.library("own", manifest, source);
        project
    }

    fn library(&self, name: &str, manifest: &str, source: &str) {
        let package = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
        write(self.path(), &format!("{name}/Cargo.toml"), package + manifest);
        write(self.path(), &format!("{name}/src/lib.rs"), source);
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
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}
