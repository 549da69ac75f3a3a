//! The crates of the cargo workspace around a suite, for the cases that name them.

use super::tokens::{Token, crate_names};
use crate::model::Extern;
use cargo_metadata::{DependencyKind, MetadataCommand, TargetKind};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Words that begin paths in any program, so that they are no reason to ask cargo.
const NEVER_CRATES: &str = "core alloc std self super crate minicore arch sync atomic mem ptr hint \
    cell ops cmp slice str char bool num marker intrinsics ffi u8 u16 u32 u64 u128 usize i8 i16 i32 \
    i64 i128 isize f32 f64";

#[derive(Default)]
pub struct Workspace {
    /// The nearest manifest above the suite.
    manifest: Option<PathBuf>,
    crates: OnceLock<Result<BTreeSet<String>, String>>,
}

impl Workspace {
    pub fn around(suite: &Path) -> Self {
        let suite = suite.canonicalize().unwrap_or_default();
        let mut manifests = suite.ancestors().map(|folder| folder.join("Cargo.toml"));
        Self { manifest: manifests.find(|path| path.is_file()), crates: OnceLock::new() }
    }

    /// What must be built for `code`, if it names a library of the workspace or one that they use.
    pub fn used_by(&self, code: &[Token]) -> Option<Extern> {
        let manifest = self.manifest.as_ref()?;
        let names: BTreeSet<_> = crate_names(code).collect();
        let could_be_crate = |name: &&str| {
            !name.starts_with(char::is_uppercase) && !NEVER_CRATES.split(' ').any(|n| n == *name)
        };
        if !names.iter().any(could_be_crate) {
            return None;
        }
        let known = self.crates.get_or_init(|| crates(manifest)).as_ref().ok()?;
        let is_used =
            |name: &&str| known.contains(*name) && !["core", "alloc", "std"].contains(name);
        let crates: Vec<_> = names.into_iter().filter(is_used).map(str::to_owned).collect();
        (!crates.is_empty()).then(|| Extern::Workspace { manifest: manifest.clone(), crates })
    }

    /// Why cargo could not describe the workspace, if a case gave reason to ask.
    pub fn failure(&self) -> Option<&str> {
        self.crates.get()?.as_ref().err().map(String::as_str)
    }
}

fn crates(manifest: &Path) -> Result<BTreeSet<String>, String> {
    let metadata = MetadataCommand::new().manifest_path(manifest).no_deps().exec();
    let metadata =
        metadata.map_err(|error| format!("cannot read {}: {error}", manifest.display()))?;
    let mut names = BTreeSet::new();
    for package in &metadata.packages {
        let kinds = [TargetKind::Lib, TargetKind::RLib, TargetKind::DyLib, TargetKind::ProcMacro];
        let libraries = package.targets.iter().filter(|t| t.kind.iter().any(|k| kinds.contains(k)));
        names.extend(libraries.map(|library| library.name.replace('-', "_")));
        let dependencies = package.dependencies.iter().filter(|d| d.kind == DependencyKind::Normal);
        names.extend(dependencies.map(|d| d.rename.as_ref().unwrap_or(&d.name).replace('-', "_")));
    }
    Ok(names)
}
