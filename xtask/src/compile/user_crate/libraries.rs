//! The libraries of a workspace, built for the cases that name them.

use super::cargo::{Job, Output, Purpose};
use super::standard_library::StandardLibrary;
use super::{Crates, Request, Workspace};
use crate::model::{Library, Target};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result, bail};
use cargo_metadata::{Artifact, DependencyKind, Package, TargetKind};
use itertools::Itertools;
use semver::{Version, VersionReq};
use std::path::{Path, PathBuf};

/// What a case means by a crate's name.
struct Wanted<'a> {
    /// What cargo must be asked for.
    package: &'a str,
    library: String,
    versions: VersionReq,
}

/// Builds `crates` in the release profile and puts them, with all that they need, in `into`.
/// Returns the file of each, in order.
pub fn build_libraries(
    toolchain: &Toolchain,
    target: &Target,
    library: Library,
    manifest: &Path,
    crates: &[String],
    into: &Path,
) -> Result<Vec<PathBuf>> {
    let workspace = Workspace::read(toolchain, manifest)?;
    let wanted: Vec<_> = crates.iter().map(|name| find(&workspace, name)).try_collect()?;
    let packages = wanted.iter().map(|wanted| wanted.package.to_owned()).unique().collect();
    let request = Request {
        manifest: manifest.to_owned(),
        packages,
        crates: [Crates::Library].into(),
        ..Request::default()
    };
    let (library, purpose) = (StandardLibrary::Provided(library), Purpose::Libraries);
    let job = Job { toolchain, workspace: &workspace, request: &request, target, library, purpose };
    let output = job.run()?;
    if let Some(refusal) = &output.refusal {
        bail!("{}\n{}", job.cannot_build(), refusal.details);
    }

    // Another run may rebuild the target folder once we let go of it.
    let mut kept = Vec::new();
    for artifact in &output.artifacts {
        if let Some(file) = loadable(artifact, &output) {
            let copy = into.join(file.file_name().context("an artifact has a name")?);
            std::fs::copy(file, &copy)?;
            kept.push((artifact, copy));
        }
    }
    let files = wanted.iter().zip(crates).map(|(wanted, name)| {
        let found = kept.iter().find(|(artifact, _)| wanted.is(artifact));
        let (_, file) = found.with_context(|| {
            format!("cargo does not build `{name}` for {} with the default features", target.name())
        })?;
        Ok(file.clone())
    });
    files.collect()
}

fn library_of(package: &Package) -> Option<String> {
    let kinds = [TargetKind::Lib, TargetKind::RLib, TargetKind::DyLib, TargetKind::ProcMacro];
    let mut targets = package.targets.iter();
    let library = targets.find(|target| target.kind.iter().any(|kind| kinds.contains(kind)))?;
    Some(library.name.replace('-', "_"))
}

fn find<'a>(workspace: &'a Workspace, name: &str) -> Result<Wanted<'a>> {
    let members = workspace.metadata.packages.iter();
    let members =
        members.sorted_by_key(|member| member.manifest_path != workspace.manifest).collect_vec();
    let member = members.iter().find(|member| library_of(member).as_deref() == Some(name));
    let member = member.map(|member| Wanted {
        package: &member.name,
        library: name.to_owned(),
        versions: VersionReq::parse(&format!("={}", member.version)).unwrap_or_default(),
    });
    let dependency = || {
        members.iter().find_map(|member| {
            let dependency = member.dependencies.iter().find(|dependency| {
                let used_as = dependency.rename.as_ref().unwrap_or(&dependency.name);
                dependency.kind == DependencyKind::Normal && used_as.replace('-', "_") == name
            })?;
            Some(Wanted {
                // Through the member it gets the version and the features that the member asks for.
                package: if library_of(member).is_some() { &member.name } else { &dependency.name },
                library: dependency.name.replace('-', "_"),
                versions: dependency.req.clone(),
            })
        })
    };
    member.or_else(dependency).with_context(|| format!("the workspace has no library `{name}`"))
}

impl Wanted<'_> {
    fn is(&self, artifact: &Artifact) -> bool {
        // A package's id ends in `#VERSION` or `#NAME@VERSION`.
        let version = artifact.package_id.repr.rsplit(['#', '@']).next().map(Version::parse);
        let fits = |version| self.versions == VersionReq::STAR || self.versions.matches(&version);
        artifact.target.name.replace('-', "_") == self.library
            && version.and_then(Result::ok).is_none_or(fits)
    }
}

/// The file through which rustc loads a library for the target, or a procedural macro.
fn loadable<'a>(artifact: &'a Artifact, output: &Output) -> Option<&'a Path> {
    let mut files = artifact.filenames.iter().map(|file| file.as_std_path());
    let shared = std::env::consts::DLL_EXTENSION;
    let ends = |file: &Path, end: &str| file.extension().is_some_and(|found| found == end);
    match artifact.target.is_proc_macro() {
        true => files.find(|file| ends(file, shared)),
        false => files.find(|file| file.starts_with(&output.for_target) && ends(file, "rlib")),
    }
}
