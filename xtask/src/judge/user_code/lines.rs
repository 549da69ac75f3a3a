//! Leads from a site in inlined code to a line that the user can edit.

use crate::listing::ir::SourceLine;
use std::path::Path;

/// The folders of the packages of a build.
#[derive(Default)]
pub struct Packages<'a> {
    pub selected: Vec<&'a Path>,
    pub all: Vec<&'a Path>,
}

impl Packages<'_> {
    /// Of a site's line and the calls that it was inlined through, the innermost in a selected
    /// package, or else in a dependency. `None` if all are in the standard library.
    pub fn own_line<'c>(&self, chain: &'c [SourceLine]) -> Option<&'c SourceLine> {
        let folder = |source: &SourceLine| {
            // One package may lie in the folder of another.
            let holders = self.all.iter().filter(|folder| source.file.starts_with(folder));
            holders.max_by_key(|folder| folder.as_os_str().len()).filter(|_| source.line != 0)
        };
        let is_selected =
            |source: &&SourceLine| folder(source).is_some_and(|own| self.selected.contains(own));
        chain.iter().find(is_selected).or_else(|| chain.iter().find(|own| folder(own).is_some()))
    }
}
