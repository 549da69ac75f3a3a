//! From the lines that debug information names to locations that a user can open.

use crate::listing::ir::SourceLine;
use crate::model::Location;
use crate::toolchain::files;
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// Reads each file once.
pub struct Sources<'a> {
    /// Leads out of the mirror of a workspace.
    original: &'a (dyn Fn(&Path) -> PathBuf + Sync),
    files: FxHashMap<PathBuf, (Arc<str>, Vec<String>)>,
}

impl<'a> Sources<'a> {
    pub fn new(original: &'a (dyn Fn(&Path) -> PathBuf + Sync)) -> Self {
        Self { original, files: FxHashMap::default() }
    }

    pub fn locate(&mut self, source: &SourceLine) -> Location {
        let (file, lines) = self
            .files
            .entry(source.file.clone())
            .or_insert_with(|| read(&(self.original)(&source.file)));
        let text = source.line.checked_sub(1).and_then(|index| lines.get(index));
        Location { file: file.clone(), line: source.line, text: text.cloned().unwrap_or_default() }
    }
}

/// The standard library's sources, and those of a remapped path, are not at hand.
fn read(path: &Path) -> (Arc<str>, Vec<String>) {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let here = std::env::current_dir().and_then(|folder| folder.canonicalize()).ok();
    let here = here.filter(|folder| folder.parent().is_some());
    let shown = here.and_then(|folder| real.strip_prefix(folder).ok()).unwrap_or(&real);
    let text = files::read_text(&real).unwrap_or_default();
    (shown.to_string_lossy().into(), text.lines().map(str::to_owned).collect())
}

/// A name for the source file `path` that is the same for each compiler and checkout, given the
/// name and folder of each package. `None` for a file of the standard library.
pub fn portable_name<'a>(
    path: &Path,
    packages: impl Iterator<Item = (&'a str, &'a Path)>,
) -> Option<Arc<str>> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"/rustlib/src/rust/library/",
            // As rustc's releases and asmgate's own builds remap it.
            r"/library/|^/+rust/deps/",
            // What a build script wrote. The hash depends on the compiler.
            r"/build/([^/]+)-[0-9a-f]{16}(/out/.*)",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [rust_src, remapped, generated] = &*PATTERNS;
    let spelt = |path: &Path| path.iter().map(|part| part.to_string_lossy()).join("/");
    let whole = spelt(path);
    if let Some(found) = generated.captures(&whole) {
        return Some(format!("{}{}", &found[1], &found[2]).into());
    }
    let within =
        packages.filter_map(|(name, folder)| Some((name, path.strip_prefix(folder).ok()?)));
    match within.min_by_key(|(_, rest)| rest.as_os_str().len()) {
        _ if rust_src.is_match(&whole) => None,
        Some((name, rest)) => Some(format!("{name}/{}", spelt(rest)).into()),
        None => (!remapped.is_match(&whole)).then(|| path.to_string_lossy().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_after_its_innermost_package_unless_it_is_of_the_standard_library() {
        let packages = [("app", Path::new("/library/w")), ("hal", Path::new("/library/w/my hal"))];
        let name = |path| portable_name(Path::new(path), packages.into_iter());
        assert_eq!(name("/library/w/src/lib.rs").as_deref(), Some("app/src/lib.rs"));
        assert_eq!(name("/library/w/my hal/src/a.rs").as_deref(), Some("hal/src/a.rs"));
        let generated = "/t/build/my-pac-0123456789abcdef/out/pac.rs";
        assert_eq!(name(generated).as_deref(), Some("my-pac/out/pac.rs"));
        assert_eq!(name("/shared/a.rs").as_deref(), Some("/shared/a.rs"));
        for path in [
            "/rustc/5980/library/alloc/src/sync.rs",
            "/library/core/src/hint.rs",
            "/rust/deps/hashbrown-0.15.4/src/raw/mod.rs",
            "/library/w/.cache/lib/rustlib/src/rust/library/std/src/lib.rs",
        ] {
            assert_eq!(name(path), None, "{path}");
        }
    }
}
