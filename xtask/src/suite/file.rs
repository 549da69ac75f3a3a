//! Finds case files and decodes them. With `workspace` and `bless`, the only I/O of this stage.

use super::mistake::Mistake;
use crate::model::{FrontEnd, Location, Problem};
use encoding_rs::{Encoding, UTF_8};
use include_dir::{Dir, DirEntry, include_dir};
use itertools::Itertools;
use rayon::prelude::*;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest case file, in bytes.
const MAX_SIZE: u64 = 4 << 20;
/// How much of a line a `Location` keeps, in characters.
const MAX_QUOTE: usize = 500;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/codegen");

#[derive(Debug)]
pub struct CaseFile {
    /// The path below the suite's folder, without its extension. The names of its checks start with it.
    pub name: String,
    /// The path as messages show it.
    pub shown: Arc<str>,
    /// The absolute path. `None` for an embedded file.
    pub path: Option<PathBuf>,
    pub front_end: FrontEnd,
    pub encoding: &'static Encoding,
    /// Without a byte order mark, and with LF line endings.
    pub text: Arc<str>,
}

impl CaseFile {
    /// `relative` is the path below the suite's folder, and `shown` the one that the user can open.
    pub fn decode(relative: &Path, shown: &Path, bytes: &[u8]) -> Result<Self, Problem> {
        let (text, encoding, is_damaged) = UTF_8.decode(bytes);
        let stem = relative.with_extension("");
        let file = Self {
            name: stem.iter().map(|part| part.to_string_lossy()).join("/"),
            shown: shown.to_string_lossy().into(),
            path: None,
            front_end: front_end(relative).unwrap_or_default(),
            encoding,
            text: text.replace("\r\n", "\n").into(),
        };
        let is_bad = |c| c == '\0' || (is_damaged && c == char::REPLACEMENT_CHARACTER);
        if let Some(index) = file.text.lines().position(|line| line.contains(is_bad)) {
            let message = format!("the file is not valid {} text", encoding.name());
            return Err(file.problem(index + 1, Mistake::new(message, "save it as UTF-8")));
        }
        // rustc reads past a lone CR, so a comment that ends in one would swallow the lines after it.
        if let Some(index) = file.text.lines().position(|line| line.contains('\r')) {
            let mistake =
                Mistake::new("a line ends in CR alone", "save it with LF or CRLF endings");
            return Err(file.problem(index + 1, mistake));
        }
        Ok(file)
    }

    /// The path to hand to a compiler, if it can read the file as it lies on disk.
    pub fn readable_path(&self) -> Option<PathBuf> {
        self.path.clone().filter(|_| self.encoding == UTF_8)
    }

    pub fn file_name(&self) -> String {
        Path::new(&*self.shown).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Each line with its number.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines())
    }

    pub fn location(&self, line: usize, text: &str) -> Location {
        Location { file: self.shown.clone(), line, text: text.chars().take(MAX_QUOTE).collect() }
    }

    pub fn problem(&self, line: usize, mistake: Mistake) -> Problem {
        let text = self.text.lines().nth(line - 1).unwrap_or_default();
        let location = Some(self.location(line, text));
        Problem { help: Some(mistake.help), location, ..Problem::new(mistake.message) }
    }
}

fn front_end(path: &Path) -> Option<FrontEnd> {
    Some(match path.extension()?.to_ascii_lowercase().to_str()? {
        "rs" => FrontEnd::Rustc,
        "c" => FrontEnd::Clang,
        "d" => FrontEnd::Ldc,
        "hs" => FrontEnd::Ghc,
        "ll" => FrontEnd::Llvm,
        _ => return None,
    })
}

pub fn built_in() -> Vec<Result<CaseFile, Problem>> {
    let mut files = Vec::new();
    let mut pending: Vec<_> = BUILT_IN.entries().iter().rev().collect();
    while let Some(entry) = pending.pop() {
        let path = entry.path();
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries().iter().rev()),
            DirEntry::File(file) if front_end(path).is_some() => {
                files.push(CaseFile::decode(
                    path,
                    &Path::new("codegen").join(path),
                    file.contents(),
                ));
            }
            DirEntry::File(_) => {}
        }
    }
    files
}

/// The files under `root`, or `root` itself, in the order of their paths.
pub fn read_all(root: &Path) -> Vec<Result<CaseFile, Problem>> {
    let walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let entries: Vec<_> = walk.filter_entry(|entry| !is_left_out(entry)).collect();
    let files = entries.into_par_iter().filter_map(|entry| match entry {
        // Whatever a link to its own parent leads to has been read already.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) if error.path().is_some_and(is_hidden) => None,
        Err(error) => Some(Err(Problem::new(format!("cannot read the suite: {error}")))),
        Ok(entry) if entry.file_type().is_file() && front_end(entry.path()).is_some() => {
            let below = entry.path().strip_prefix(root).ok().filter(|_| entry.depth() > 0);
            Some(read(below.unwrap_or(Path::new(entry.file_name())), entry.path()))
        }
        Ok(_) => None,
    });
    files.collect()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Hidden files, the `auxiliary` folders of helper code, and cargo's target folders.
fn is_left_out(entry: &walkdir::DirEntry) -> bool {
    let is_helper_folder = || {
        entry.file_type().is_dir()
            && (entry.file_name() == "auxiliary" || entry.path().join("CACHEDIR.TAG").exists())
    };
    entry.depth() > 0 && (is_hidden(entry.path()) || is_helper_folder())
}

fn read(relative: &Path, path: &Path) -> Result<CaseFile, Problem> {
    let unreadable = |error| Problem::new(format!("cannot read {}: {error}", path.display()));
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(unreadable)?;
    file.take(MAX_SIZE + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > MAX_SIZE {
        let message = format!("{} is larger than {} MiB", path.display(), MAX_SIZE >> 20);
        return Err(Problem { help: Some("split it".to_owned()), ..Problem::new(message) });
    }
    let absolute = std::path::absolute(path).map_err(unreadable)?;
    Ok(CaseFile { path: Some(absolute), ..CaseFile::decode(relative, path, &bytes)? })
}
