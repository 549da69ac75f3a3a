//! One crate that was built for the target, as the shim recorded it.

use super::shim_program as program;
use crate::compile::LISTING_LIMIT;
use crate::model::Profile;
use crate::toolchain::{files, files_starting_with, process};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use std::path::{Path, PathBuf};

pub struct Unit {
    /// Starts the ids of its functions. No two units of a build share it.
    pub label: String,
    pub package: String,
    pub version: String,
    pub package_folder: PathBuf,
    /// The crate's name, as in a path.
    pub name: String,
    /// `lib`, or what rustc calls a crate type that is linked.
    pub kind: String,
    /// False for a dependency.
    pub is_selected: bool,
    /// What relative source paths start from.
    pub working_folder: PathBuf,
    arguments: Vec<String>,
    record: PathBuf,
}

/// One LLVM module. There are several only after thin LTO.
pub struct Module {
    pub ir: String,
    pub asm: String,
}

/// A selected library with the functions that rustc emits only into their callers.
pub struct Whole {
    pub module: Module,
    /// Every function body, generic ones too.
    pub mir: String,
}

impl Unit {
    /// Sorted by label.
    pub(super) fn read_all(records: &[PathBuf]) -> Result<Vec<Self>> {
        let mut units: Vec<_> =
            records.iter().unique().map(|path| Self::read(path)).try_collect()?;
        units.sort_by_cached_key(|unit| {
            (unit.label.clone(), unit.version.clone(), unit.package_folder.clone())
        });
        let spellings: [fn(usize, &Self) -> String; 2] =
            [|_, unit| unit.version.clone(), |index, _| (index + 1).to_string()];
        for spell in spellings {
            for twins in units.chunk_by_mut(|a, b| a.label == b.label).filter(|run| run.len() > 1) {
                for (index, unit) in twins.iter_mut().enumerate() {
                    unit.label = format!("{}-{}", unit.label, spell(index, unit));
                }
            }
        }
        Ok(units)
    }

    fn read(record: &Path) -> Result<Self> {
        let facts = files::read_text(&record.join(program::FACTS))?;
        let mut facts = facts.split(program::SEPARATOR).map(str::to_owned);
        let (package, version, package_folder, name, kind, selected, working_folder) =
            facts.next_tuple().with_context(|| format!("{} is cut short", record.display()))?;
        Ok(Self {
            label: if kind == "bin" { format!("bin:{name}") } else { name.clone() },
            package,
            version,
            package_folder: package_folder.into(),
            name,
            kind,
            is_selected: !selected.is_empty(),
            working_folder: working_folder.into(),
            arguments: facts.collect(),
            record: record.to_owned(),
        })
    }

    /// `asked` with the CPU and features that this crate was in fact compiled with.
    pub fn profile(&self, asked: &Profile) -> Profile {
        let previous = std::iter::once("").chain(self.arguments.iter().map(String::as_str));
        let options = previous.zip(&self.arguments).filter_map(|(previous, word)| match previous {
            "-C" | "--codegen" => Some(word.as_str()),
            _ => word.strip_prefix("-C").or_else(|| word.strip_prefix("--codegen=")),
        });
        let options = options.filter_map(|option| option.split_once('=')).collect_vec();
        let values = |wanted: &'static str| {
            let named = options.iter().filter(move |(name, _)| name.replace('_', "-") == wanted);
            named.map(|(_, value)| *value)
        };
        Profile {
            cpu: values("target-cpu").next_back().map(str::to_owned),
            features: values("target-feature").join(","),
            ..asked.clone()
        }
    }

    /// The code that cargo's own flags give.
    pub fn as_built(&self) -> impl Iterator<Item = Result<Module>> {
        let paths = self.files(program::AS_BUILT, "ll");
        let none = paths.is_empty().then(|| bail!("the compiler wrote no IR for {}", self.label));
        paths.into_iter().map(|path| Module::read(&path)).chain(none)
    }

    /// `None` unless this is a selected library. An error holds what the compiler said.
    pub fn whole(&self) -> Option<Result<Whole>> {
        let folder = self.record.join(program::WHOLE);
        folder.is_dir().then(|| {
            if let Ok(said) = std::fs::read(folder.join(program::FAILURE)) {
                bail!("{}", process::excerpt(&String::from_utf8_lossy(&said)));
            }
            let ir = self.files(program::WHOLE, "ll").pop().context("the compiler wrote no IR")?;
            Ok(Whole { module: Module::read(&ir)?, mir: text(&ir.with_extension("mir"))? })
        })
    }

    /// The unoptimised IR of a selected library, in which every function still has its source line.
    pub fn outline(&self) -> Option<String> {
        text(&self.files(program::OUTLINE, "ll").pop()?).ok()
    }

    fn files(&self, view: &str, extension: &str) -> Vec<PathBuf> {
        let mut paths = files_starting_with(&self.record.join(view), &[""]);
        paths.retain(|path| path.extension().is_some_and(|end| end == extension));
        paths
    }
}

impl Module {
    fn read(ir: &Path) -> Result<Self> {
        Ok(Self { ir: text(ir)?, asm: text(&ir.with_extension("s"))? })
    }
}

fn text(path: &Path) -> Result<String> {
    // A whole program with its line tables is far larger than a batch of cases.
    let bytes = files::read(path, 8 * LISTING_LIMIT)?;
    ensure!(!bytes.is_empty(), "the compiler left {} empty", path.display());
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
