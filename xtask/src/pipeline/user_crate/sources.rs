//! From the lines that debug information names to locations that a user can open.

use crate::listing::ir::SourceLine;
use crate::model::Location;
use crate::toolchain::files;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads each file once.
#[derive(Default)]
pub struct Sources(FxHashMap<PathBuf, (Arc<str>, Vec<String>)>);

impl Sources {
    pub fn locate(&mut self, source: &SourceLine) -> Location {
        let (file, lines) = self.0.entry(source.file.clone()).or_insert_with(|| read(&source.file));
        let text = source.line.checked_sub(1).and_then(|index| lines.get(index));
        Location { file: file.clone(), line: source.line, text: text.cloned().unwrap_or_default() }
    }
}

/// The standard library's sources, and those of a remapped path, are not at hand.
fn read(path: &Path) -> (Arc<str>, Vec<String>) {
    // This also leads out of the mirror of a workspace.
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let here = std::env::current_dir().and_then(|folder| folder.canonicalize()).ok();
    let here = here.filter(|folder| folder.parent().is_some());
    let shown = here.and_then(|folder| real.strip_prefix(folder).ok()).unwrap_or(&real);
    let text = files::read_text(&real).unwrap_or_default();
    (shown.to_string_lossy().into(), text.lines().map(str::to_owned).collect())
}
