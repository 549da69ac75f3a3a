//! The debug locations of a function's IR to its line table.

use crate::listing::ir::{self, Function, Instruction};
use crate::model::line_table::{Frame, LineTable, Position, SourceSite};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a line table calls a source file; `None` for one of the standard library.
pub type FileNames<'a> = &'a (dyn Fn(&Path) -> Option<Arc<str>> + Sync);

/// Makes the line tables of functions, sharing their names.
pub struct LineReader<'a> {
    file_names: FileNames<'a>,
    files: FxHashMap<PathBuf, Option<Arc<str>>>,
    names: FxHashMap<&'a str, Arc<str>>,
    /// By the address of the function's body.
    tables: FxHashMap<*const u8, Option<Arc<LineTable>>>,
}

/// Whether a line table has a row for `instruction`. Cleaning the text keeps each that has.
pub fn has_row(instruction: &Instruction) -> bool {
    const ANNOTATIONS: [&str; 4] =
        ["@llvm.dbg.", "@llvm.lifetime.", "@llvm.assume(", "@llvm.experimental."];
    match instruction.opcode {
        "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" | "invoke" | "callbr" | "switch" => {
            true
        }
        "call" => !ANNOTATIONS.iter().any(|name| instruction.operands.contains(name)),
        "br" => instruction.operands.starts_with("i1 "),
        _ => false,
    }
}

impl<'a> LineReader<'a> {
    pub fn new(file_names: FileNames<'a>) -> Self {
        let (files, names, tables) = Default::default();
        Self { file_names, files, names, tables }
    }

    /// `None` if the function has no debug information.
    pub fn table(&mut self, function: &Function<'a>) -> Option<Arc<LineTable>> {
        let key = function.body.as_ptr();
        if !self.tables.contains_key(&key) {
            let table = self.read(function).map(Arc::new);
            self.tables.insert(key, table);
        }
        self.tables[&key].clone()
    }

    fn read(&mut self, function: &Function<'a>) -> Option<LineTable> {
        let own = self.name(function.written_as()?);
        let mut frames = IndexSet::<_, FxBuildHasher>::default();
        // By the address of a location's text. Most chains share their outer links.
        let mut known = FxHashMap::default();
        let mut row = |instruction| {
            let (mut unread, mut caller) = (Vec::new(), None);
            for location in function.locations(instruction) {
                caller = known.get(&location.as_ptr()).copied();
                if caller.is_some() {
                    break;
                }
                unread.push(location);
            }
            for location in unread.into_iter().rev() {
                let frame = self.frame(function.frame(location)?, caller);
                let (index, _) = frames.insert_full(frame);
                known.insert(location.as_ptr(), index);
                caller = Some(index);
            }
            caller
        };
        let rows = function.instructions().filter(has_row).map(&mut row).collect();
        let constants = function.constants().map(|name| ir::readable_name(name).into()).collect();
        Some(LineTable { function: own, frames: Vec::from_iter(frames), rows, constants })
    }

    fn frame(&mut self, frame: ir::Frame<'a>, caller: Option<usize>) -> Frame {
        let ir::Frame { function, source, column } = frame;
        let file = self.files.entry(source.file).or_insert_with_key(|path| (self.file_names)(path));
        let position = match (file.clone(), u32::try_from(source.line)) {
            (_, Ok(0) | Err(_)) => Position::Merged,
            (Some(file), Ok(line)) => Position::At(SourceSite { file, line, column }),
            (None, _) => Position::Library,
        };
        Frame { function: self.name(function), position, caller }
    }

    fn name(&mut self, symbol: &'a str) -> Arc<str> {
        let stable = || ir::stable_path(&ir::readable_name(symbol)).into();
        self.names.entry(symbol).or_insert_with(stable).clone()
    }
}
