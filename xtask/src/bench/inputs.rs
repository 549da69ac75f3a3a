//! Generated inputs of a chosen size.

use super::Bench;
use crate::toolchain::files::write_atomically;
use anyhow::Result;
use itertools::Itertools;
use std::path::PathBuf;

const IMPORTS: &str = "use core::sync::atomic::{AtomicU32, Ordering::*};";

impl Bench<'_> {
    /// A library crate with `source`.
    pub(super) fn package(&self, source: &str) -> Result<PathBuf> {
        let folder = self.new_folder()?;
        let manifest = "[package]\nname = \"sample\"\nversion = \"0.0.0\"\nedition = \"2021\"\n\n[workspace]\n";
        write_atomically(&folder.join("Cargo.toml"), manifest.as_bytes())?;
        write_atomically(&folder.join("src/lib.rs"), source.as_bytes())?;
        Ok(folder)
    }

    pub(super) fn suite(&self, cases: usize) -> Result<PathBuf> {
        let folder = self.new_folder()?;
        (0..cases).try_for_each(|number| {
            write_atomically(
                &folder.join(format!("case_{number}.rs")),
                case(number, number).as_bytes(),
            )
        })?;
        Ok(folder)
    }
}

pub fn case(number: usize, operand: usize) -> String {
    format!(
        "//! An add.\n//@ targets: host\n{IMPORTS}\n\n// IR: atomicrmw {{{{add|or}}}} ptr %a, i32 {operand} acquire\n// ASM-NOT: fence\n\
         #[no_mangle]\npub fn add_{number}(a: &AtomicU32) -> u32 {{ a.fetch_add({operand}, Acquire) }}\n"
    )
}

/// A crate of many small functions.
pub fn many_functions(count: usize) -> String {
    let function = |number| {
        format!(
            "#[inline(never)] pub fn f{number}(a: &AtomicU32) -> bool {{ a.compare_exchange({number}, 1, AcqRel, Acquire).is_ok() }}"
        )
    };
    format!("#![no_std]\n{IMPORTS}\n{}", (0..count).map(function).join("\n"))
}

/// A crate of one function with two to the power of `count` paths.
pub fn many_branches(count: usize) -> String {
    let branch =
        |number| format!("if b.load(Relaxed) > {number} {{ a.fetch_add({number} + 1, Release); }}");
    format!(
        "#![no_std]\n{IMPORTS}\npub fn f(a: &AtomicU32, b: &AtomicU32) {{\n{}\n}}",
        (0..count).map(branch).join("\n")
    )
}
