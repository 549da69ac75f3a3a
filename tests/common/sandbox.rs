//! A private cache and a small suite for the host, in a folder whose name is awkward on purpose.

use super::{asmgate, write};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

impl Sandbox {
    /// Its suite holds the passing checks `first/first` and `second/second`.
    pub fn new() -> Self {
        let sandbox = Self(TempDir::with_prefix("asmgate тест 'x' ").unwrap());
        sandbox.case("first", "7");
        sandbox.case("second", "7");
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn cache(&self) -> PathBuf {
        self.path().join("cache")
    }

    /// A case that claims that `expression` is folded to 7.
    pub fn case(&self, name: &str, expression: &str) -> PathBuf {
        self.case_for("host", name, expression)
    }

    pub fn case_for(&self, target: &str, name: &str, expression: &str) -> PathBuf {
        let text = format!(
            "//! It returns seven.\n//@ targets: {target}\n\n// IR: ret i32 7\n#[no_mangle]\npub fn {name}() -> u32 {{ {expression} }}\n"
        );
        write(self.path(), &format!("suite/{name}.rs"), text)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = asmgate(arguments);
        command.current_dir(self.path()).env("ASMGATE_CACHE", self.cache()).env_remove("RUSTC");
        command
    }

    /// `test --suite`, followed by `arguments`.
    pub fn test(&self, arguments: &[&str]) -> Command {
        self.command(&[&["test", "--suite", "suite"], arguments].concat())
    }

    /// A compiler that runs the shell text `when_compiling` for each compilation, and then `rustc`.
    /// `$sources` holds the text of the crate's files.
    #[cfg(unix)]
    pub fn compiler(&self, when_compiling: &str) -> &'static str {
        let body = format!(
            r#"case "$*" in *--emit*)
sources=$(sed -n 's/^#\[path = "\(.*\)"\].*/\1/p' cases.rs | while read -r file; do cat "$file"; done)
{when_compiling}
esac
exec rustc "$@""#
        );
        super::script(self.path(), "wrapper", &body);
        "./wrapper"
    }

    /// The files in one area of the cache.
    pub fn cached_files(&self, area: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.cache().join("asmgate-store").join(area))
            .sort_by_file_name();
        entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.into_path())
            .collect()
    }
}

/// The names in `ids`, without their profiles.
pub fn names(ids: Vec<String>) -> Vec<String> {
    ids.iter().map(|id| id.rsplit_once('@').unwrap().0.to_owned()).collect()
}
