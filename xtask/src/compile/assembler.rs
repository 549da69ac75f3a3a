//! Has the compiler under test assemble a piece of text, for which it needs no `core`.

use super::LISTING_LIMIT;
use super::user_crate::errors_and_prose;
use crate::model::Profile;
use crate::toolchain::{Toolchain, files, process};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

const PRELUDE: &str = "#![feature(no_core, rustc_attrs, decl_macro, asm_experimental_arch)]\n#![no_core]\n\
    #[rustc_builtin_macro] macro global_asm() {}\n";

#[derive(Serialize, Deserialize)]
pub struct Complaint {
    /// Counted from 1, or from 2 where rustc puts a line of its own first.
    pub line: Option<usize>,
    pub message: String,
}

#[derive(Clone, Copy, Hash)]
pub struct Assembler<'a> {
    pub profile: &'a Profile,
    pub options: &'a [&'a str],
    /// Otherwise it gives the text of the instructions, with macros expanded and aliases resolved.
    pub gives_object: bool,
}

impl Assembler<'_> {
    pub fn assemble(
        self,
        toolchain: &Toolchain,
        text: &str,
    ) -> Result<Result<Vec<u8>, Vec<Complaint>>> {
        toolchain.cached(
            ("assemble", self, toolchain.target_digest(&self.profile.triple)?, text),
            || {
                let scratch = toolchain.scratch()?;
                let source = format!("{PRELUDE}global_asm!({text:?}, options(raw));\n");
                files::write_atomically(&scratch.path().join("blocks.rs"), source.as_bytes())?;
                let mut rustc = toolchain.rustc();
                rustc
                    .current_dir(scratch.path())
                    .env("RUSTC_BOOTSTRAP", "1")
                    .args(self.profile.flags())
                    .args(self.options);
                rustc.args([
                    "blocks.rs",
                    "--edition=2021",
                    "--crate-type=lib",
                    "--error-format=json",
                    "-Awarnings",
                ]);
                rustc.args([
                    "-Cembed-bitcode=no",
                    if self.gives_object { "--emit=obj=out" } else { "--emit=asm=out" },
                ]);
                let finished = process::run(&mut rustc, toolchain.settings.timeout)?;
                match finished.end {
                    end if end.success() => {
                        Ok(Ok(files::read(&scratch.path().join("out"), LISTING_LIMIT)?))
                    }
                    process::End::Exited(_) => Ok(Err(complaints(&finished.stderr))),
                    end => bail!("rustc {end} while it assembled the blocks"),
                }
            },
        )
    }
}

/// At least one.
fn complaints(stderr: &str) -> Vec<Complaint> {
    let (errors, prose) = errors_and_prose(stderr);
    let complaints =
        errors.iter().filter(|error| !error.message.starts_with("aborting due to")).map(|error| {
            let mut spans = error.children.iter().flat_map(|note| &note.spans);
            let line =
                spans.find(|span| span.file_name == "<inline asm>").map(|span| span.line_start);
            Complaint { line, message: error.message.lines().next().unwrap_or_default().to_owned() }
        });
    let mut complaints: Vec<_> = complaints.collect();
    if complaints.is_empty() {
        let message = prose.lines().find(|line| !line.is_empty()).unwrap_or("the compiler crashed");
        complaints.push(Complaint { line: None, message: message.to_owned() });
    }
    complaints
}
