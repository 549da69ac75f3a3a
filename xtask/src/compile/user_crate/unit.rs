//! One crate that was built for the target, as the shim recorded it.

use super::shim_program::{Call, SEPARATOR, record};
use crate::model::Profile;
use crate::toolchain::files;
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use itertools::Itertools;
use std::collections::BTreeMap;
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
    pub(super) call: Call,
    /// Those that cargo set.
    pub(super) variables: BTreeMap<String, String>,
    /// How many codegen units come closest to rustc's choice; `None` if the profile names their number.
    pub(super) units: Option<usize>,
    /// False if its code could change were the compiler unlocked for verbose assembly.
    pub(super) may_be_verbose: bool,
    pub(super) record: PathBuf,
}

impl Unit {
    /// Sorted by label.
    pub(super) fn read_all(records: &[PathBuf], artifacts: &[Artifact]) -> Result<Vec<Self>> {
        let mut units: Vec<_> =
            records.iter().unique().map(|path| Self::read(path)).try_collect()?;
        let by_source = artifacts.iter().into_group_map_by(|own| own.target.src_path.as_std_path());
        let aborts = units.iter().any(Self::aborts_on_panic);
        for unit in &mut units {
            let roots = unit.call.0.iter().map(|word| unit.working_folder.join(word));
            let artifacts = roots.filter_map(|root| by_source.get(&*root)).flatten();
            let mut targets = artifacts.map(|artifact| &artifact.target);
            let target = targets.find(|target| target.name.replace('-', "_") == unit.name);
            unit.label = unit.label(target, aborts);
        }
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
        let [facts, arguments, variables] = [record::FACTS, record::ARGUMENTS, record::VARIABLES]
            .map(|name| files::read_text(&record.join(name)));
        let cut_short = || format!("{} is cut short", record.display());
        let (package, version, package_folder, selected, working_folder, units, verbose) =
            facts?.split(SEPARATOR).map(str::to_owned).next_tuple().with_context(cut_short)?;
        let call = Call(arguments?.split(SEPARATOR).map(str::to_owned).collect());
        let name = call.values("--crate-name").next().with_context(cut_short)?.to_owned();
        let kinds =
            call.values("--crate-type").map(|kind| if kind == "rlib" { "lib" } else { kind });
        let kind = kinds.find_or_first(|kind| *kind == "lib").unwrap_or("bin").to_owned();
        let variables = variables?;
        let variables = variables.split('\0').filter_map(|variable| variable.split_once('='));
        // Windows keeps each drive's working folder in a variable whose name starts with `=`.
        let variables = variables.filter(|(name, _)| !name.is_empty());
        Ok(Self {
            label: String::new(),
            package,
            version,
            package_folder: package_folder.into(),
            name,
            kind,
            is_selected: !selected.is_empty(),
            working_folder: working_folder.into(),
            call,
            variables: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            units: units.parse().ok(),
            may_be_verbose: !verbose.is_empty(),
            record: record.to_owned(),
        })
    }

    /// `aborts` says whether the profile has `panic = "abort"`. A test harness must unwind, so cargo
    /// then builds the crates that it uses once more.
    fn label(&self, target: Option<&cargo_metadata::Target>, aborts: bool) -> String {
        let Self { package, name, .. } = self;
        let is_test = self.call.0.iter().any(|word| word == "--test")
            || self.call.values("--cfg").any(|cfg| cfg == "test" && self.is_selected);
        // Packages often have tests and examples of one name.
        let label = match target {
            Some(target) if target.is_test() => return format!("test:{package}:{name}"),
            Some(target) if target.is_bench() => return format!("bench:{package}:{name}"),
            Some(target) if target.is_example() => format!("example:{package}:{name}"),
            Some(target) if target.is_bin() => format!("bin:{name}"),
            None if self.kind == "bin" => format!("bin:{name}"),
            _ => name.clone(),
        };
        match is_test && self.kind == "bin" {
            true => format!("unit-test:{label}"),
            false if aborts && !self.aborts_on_panic() => format!("unwind:{label}"),
            false => label,
        }
    }

    fn aborts_on_panic(&self) -> bool {
        self.call.codegen_option("panic").is_some_and(|strategy| strategy != "unwind")
    }

    pub fn is_selected_library(&self) -> bool {
        self.is_selected && self.kind == "lib"
    }

    /// Whether its code could change were the compiler unlocked.
    pub fn sees_unlocking(&self) -> bool {
        !self.may_be_verbose
    }

    /// The source file that rustc was given.
    pub fn root(&self) -> PathBuf {
        self.call.0.iter().find(|word| word.ends_with(".rs")).map(PathBuf::from).unwrap_or_default()
    }

    pub fn is_optimised(&self) -> bool {
        // The last option decides, and `-O` is one.
        let after_shorthand = self.call.0.rsplit(|word| word == "-O").next().unwrap_or_default();
        let level =
            Call(after_shorthand.to_vec()).codegen_option("opt-level").map(|own| own != "0");
        level.unwrap_or(after_shorthand.len() < self.call.0.len())
    }

    /// Whether LTO may take the crate's panic handler or allocator out of sight. It inlines them into
    /// the standard library's precompiled code, or drops them where our `core` has no code to call them.
    pub fn may_lose_hooks(&self) -> Result<bool> {
        let runs_lto = self.call.runs_lto()
            && self.call.values("--crate-type").any(|kind| !matches!(kind, "lib" | "rlib"));
        let tells = |text: &String| text.contains("no_std") || text.contains("global_allocator");
        Ok(runs_lto && self.sources()?.iter().any(tells))
    }

    /// The text of the Rust files of its package.
    pub fn sources(&self) -> Result<Vec<String>> {
        super::sources::texts(&self.package_folder)
    }

    /// The names by which its source knows the crates that it depends on, the standard library aside.
    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        let names = self.call.values("--extern").filter_map(|own| own.split('=').next());
        names.filter(|name| !name.contains("noprelude")).filter_map(|name| name.rsplit(':').next())
    }

    /// Those of its build script and of the user's flags, and not its features.
    pub fn cfgs(&self) -> impl Iterator<Item = &str> {
        self.call.values("--cfg").filter(|cfg| !cfg.starts_with("feature="))
    }

    /// `asked` with the CPU and features that this crate was in fact compiled with.
    pub fn profile(&self, asked: &Profile) -> Profile {
        Profile {
            cpu: self.call.codegen_option("target-cpu").map(str::to_owned),
            features: self.call.codegen_values("target-feature").join(","),
            ..asked.clone()
        }
    }
}
