//! Puts drafted lines into a file, and keeps every other byte of it.

use crate::suite::file::CaseFile;
use crate::suite::own_form::{self, Subject};
use crate::toolchain::files;
use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Edit {
    /// The line of the `draft` directive, or else the line before which one goes.
    line: usize,
    is_marked: bool,
    removed: Vec<usize>,
    /// Each head with its pattern.
    added: Vec<(String, String)>,
}

impl Edit {
    pub fn new(subject: &Subject, added: Vec<(String, String)>) -> Self {
        Self {
            line: subject.draft.unwrap_or(subject.anchor),
            is_marked: subject.draft.is_some(),
            removed: subject.lines.iter().map(|own| own.line.location.line).collect(),
            added,
        }
    }
}

/// Whether the file changed.
pub fn apply(file: &CaseFile, edits: &[Edit]) -> Result<bool> {
    let path = file.path.as_deref().context("an embedded case cannot be rewritten")?;
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", file.shown))?;
    let (old, encoding, _) = UTF_8.decode(&bytes);
    ensure!(old.replace("\r\n", "\n") == *file.text, "{} changed while it was drafted", file.shown);
    let new = edited(&old, file, edits);
    if new == old {
        return Ok(false);
    }
    let mark = &bytes[..Encoding::for_bom(&bytes).map_or(0, |(_, length)| length)];
    // encoding_rs decodes UTF-16 and does not encode it.
    let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    let body = if encoding == UTF_8 {
        new.into_bytes()
    } else {
        new.encode_utf16().flat_map(unit).collect()
    };
    files::write_atomically(path, &[mark, &body].concat())?;
    Ok(true)
}

fn edited(old: &str, file: &CaseFile, edits: &[Edit]) -> String {
    let removed: FxHashSet<_> = edits.iter().flat_map(|edit| &edit.removed).collect();
    let edits: FxHashMap<_, _> = edits.iter().map(|edit| (edit.line, edit)).collect();
    let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let (comment, directive) = own_form::markers(file.front_end);
    let mut new = String::with_capacity(old.len());
    for (number, line) in (1..).zip(old.split_inclusive('\n')) {
        if let Some(edit) = edits.get(&number) {
            let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
            let width = edit
                .added
                .iter()
                .map(|(head, _)| head.len())
                .filter(|&n| n <= 40)
                .max()
                .unwrap_or(0);
            let mark = if edit.is_marked {
                line.trim_end().to_owned()
            } else {
                format!("{indent}{directive}@ draft")
            };
            let added = edit
                .added
                .iter()
                .map(|(head, pattern)| format!("{indent}{comment} {head:width$} {pattern}"));
            new += &[mark].into_iter().chain(added).map(|text| text + ending).join("");
            if edit.is_marked {
                continue;
            }
        }
        if !removed.contains(&number) {
            new += line;
        }
    }
    new
}
