//! The real `core` for a target: the installed one, or one built from the compiler's rust-src.

use super::cache::Area;
use super::digest::Digest;
use super::install::{Component, Installer};
use super::once::OnceMap;
use super::{Toolchain, files, files_starting_with, process, progress};
use crate::arch;
use crate::model::{Library, Target};
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tempfile::TempDir;

/// The first release for which conda-forge has rust-src, and on which the recipe below is tested.
const FIRST_BUILDABLE_MINOR: u64 = 85;
const BUILD_TIMEOUT: Duration = Duration::from_secs(20 * 60);

const RECIPE: &[&str] =
    &["--crate-type=rlib", "-Zforce-unstable-if-unmarked", "-O", "--cap-lints=allow"];
/// Emitting IR, assembly or an object needs only the MIR of `core`, so no code is generated for it.
const AS_METADATA: &[&str] = &["--emit=metadata", "-Zalways-encode-mir"];
/// Against metadata each crate compiles the functions of `core` that it calls, and LTO refuses a
/// symbol that two crates define. So it gets the bitcode and line tables that a rust-std has.
const AS_BITCODE: &[&str] = &["--emit=metadata,link", "-Clinker-plugin-lto", "-Cdebuginfo=1"];

/// rustc adds this crate to every program; its functions matter only to a linker.
const COMPILER_BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";

/// What `core` and `alloc` are made from.
const SOURCES_OF_ALLOC: [&str; 4] =
    ["core/src", "alloc/src", "stdarch/crates/core_arch/src", "portable-simd/crates/core_simd/src"];
/// What `std` and `test` add to them.
const SOURCES_OF_STD: [&str; 3] = ["Cargo.lock", "std/src", "test/src"];

/// Holds the digest of the libraries beside it, and is written after them.
const SEAL: &str = "seal";

#[derive(Default)]
pub(super) struct Libraries {
    components: OnceMap<Component, (PathBuf, Digest)>,
    built: OnceMap<(String, Library), Folder>,
    transient: Mutex<FxHashSet<String>>,
}

#[derive(Clone)]
enum Folder {
    Cached(PathBuf),
    Transient(Arc<TempDir>),
}

impl Folder {
    fn path(&self) -> PathBuf {
        match self {
            Self::Cached(path) => path.clone(),
            Self::Transient(scratch) => scratch.path().to_owned(),
        }
    }
}

impl Toolchain {
    /// Identifies the library that `library_flags` gives, without building it.
    pub fn library_digest(&self, target: &Target, library: Library) -> Result<Digest> {
        if library == Library::None {
            return Ok(Digest::of(()));
        }
        let origin = self.origin(target.triple(), library);
        let (_, contents) = self.component(&origin)?;
        Ok(match origin {
            Component::Std(_) => contents,
            Component::Source => Digest::of((
                self.digest,
                contents,
                (RECIPE, AS_METADATA),
                library,
                self.target_digest(target.triple())?,
            )),
        })
    }

    /// Identifies the rust-src from which a whole `std` is built. Fetches it if need be.
    pub fn source_digest(&self) -> Result<Digest> {
        let (folder, of_alloc) = self.component(&Component::Source)?;
        Ok(Digest::of((
            of_alloc,
            Digest::of_files(&sources(&folder, &SOURCES_OF_STD), &self.cache)?,
        )))
    }

    /// The flags with which rustc finds `library`. Builds it on first use.
    pub fn library_flags(&self, target: &Target, library: Library) -> Result<Vec<String>> {
        let folders = self.library_folders(target, library)?;
        Ok(folders.iter().map(|folder| format!("-L{}", folder.display())).collect())
    }

    /// The folders that those flags name.
    pub fn library_folders(&self, target: &Target, library: Library) -> Result<Vec<PathBuf>> {
        Ok(match self.origin(target.triple(), library) {
            _ if library == Library::None => vec![],
            std @ Component::Std(_) if std.is_in(self.sysroot()) => vec![],
            std @ Component::Std(_) => vec![self.component(&std)?.0],
            Component::Source => {
                let needed =
                    [Library::Core, Library::Alloc].into_iter().filter(|&part| part <= library);
                needed.map(|part| self.built(target, part)).collect::<Result<_>>()?
            }
        })
    }

    /// Whether `core` and `alloc` are built from rust-src for `triple`.
    pub fn builds_core_for(&self, triple: &str) -> bool {
        self.origin(triple, Library::Core) == Component::Source
    }

    /// Identifies what `libraries_for_lto` gives, without building it.
    pub fn digest_for_lto(&self, target: &Target) -> Result<Digest> {
        Ok(Digest::of((self.library_digest(target, Library::Alloc)?, AS_BITCODE)))
    }

    /// The folder of a `core` and an `alloc` that LTO can take in. Builds them on first use.
    pub fn libraries_for_lto(&self, target: &Target) -> Result<PathBuf> {
        self.kept_library(self.digest_for_lto(target)?, |folder| {
            let mut parts = [Library::Core, Library::Alloc].into_iter();
            parts
                .try_for_each(|part| self.compile_library(target, part, AS_BITCODE, folder, folder))
        })
    }

    /// Whether compiling for `target` would first have to build `core`. Fetches nothing.
    pub fn lacks_core(&self, target: &Target) -> bool {
        let is_built =
            || self.library_digest(target, Library::Core).is_ok_and(|core| self.has_library(core));
        self.builds_core_for(target.triple()) && !(self.has(&Component::Source) && is_built())
    }

    pub fn can_build_core(&self) -> bool {
        self.info.is_at_least(FIRST_BUILDABLE_MINOR)
    }

    /// Whether `component` is installed or was fetched earlier.
    pub fn has(&self, component: &Component) -> bool {
        let fetched = component.conda_prefix(&self.info, &self.cache);
        component.is_in(self.sysroot()) || fetched.is_some_and(|prefix| component.is_in(&prefix))
    }

    /// Whether the component from which `library` comes is at hand.
    pub fn has_origin_of(&self, triple: &str, library: Library) -> bool {
        library == Library::None || self.has(&self.origin(triple, library))
    }

    /// Fetches that component if it is not.
    pub fn fetch_origin_of(&self, triple: &str, library: Library) -> Result<()> {
        if !self.has_origin_of(triple, library) {
            self.component(&self.origin(triple, library))?;
        }
        Ok(())
    }

    /// Runs `job`, then deletes any library that it had to build for `triple`.
    pub fn with_transient_libraries<T>(&self, triple: &str, job: impl FnOnce() -> T) -> T {
        self.transient().insert(triple.to_owned());
        let result = job();
        self.transient().remove(triple);
        for library in [Library::Core, Library::Alloc] {
            self.libraries.built.forget(&(triple.to_owned(), library));
        }
        result
    }

    /// Where the cache keeps a library built from source.
    pub fn library_folder(&self, target: &Target, library: Library) -> Result<PathBuf> {
        Ok(self.folder_of(self.library_digest(target, library)?))
    }

    /// Whether the cache holds the library that `digest` identifies.
    pub fn has_library(&self, digest: Digest) -> bool {
        self.folder_of(digest).join(SEAL).is_file()
    }

    /// The folder of the library that `digest` identifies. `build` fills it if the cache lacks it.
    pub fn kept_library(
        &self,
        digest: Digest,
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        self.find_or_build(digest, build, || false).map(|folder| folder.path())
    }

    fn folder_of(&self, library: Digest) -> PathBuf {
        self.cache.path(Area::Libraries).join(library.to_string())
    }

    fn transient(&self) -> std::sync::MutexGuard<'_, FxHashSet<String>> {
        self.libraries.transient.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn origin(&self, triple: &str, library: Library) -> Component {
        let std = Component::Std(triple.to_owned());
        let buildable = library != Library::Std && self.can_build_core();
        // A rust-std that we fetched for one crate must not change what the cases compile against.
        if buildable && !std.is_in(self.sysroot()) { Component::Source } else { std }
    }

    /// The component's folder and a digest of its files. Fetches it if need be.
    pub fn component(&self, component: &Component) -> Result<(PathBuf, Digest)> {
        self.libraries.components.get(component.clone(), || {
            let folder = component.folder(&if component.is_in(self.sysroot()) {
                self.sysroot().to_owned()
            } else {
                Installer::or_default(self.settings.installer).component(
                    component,
                    &self.info,
                    self.sysroot(),
                    &self.cache,
                )?
            });
            let files = match component {
                Component::Std(_) => {
                    files_starting_with(&folder, &["libcore", "liballoc", "libstd"])
                }
                Component::Source => sources(&folder, &SOURCES_OF_ALLOC),
            };
            Ok((folder, Digest::of_files(&files, &self.cache)?))
        })
    }

    fn built(&self, target: &Target, library: Library) -> Result<PathBuf> {
        let folder = self.libraries.built.get((target.triple().to_owned(), library), || {
            self.find_or_build(
                self.library_digest(target, library)?,
                |folder| self.build_library(target, library, folder),
                || self.transient().contains(target.triple()),
            )
        })?;
        Ok(folder.path())
    }

    fn find_or_build(
        &self,
        digest: Digest,
        build: impl FnOnce(&Path) -> Result<()>,
        is_transient: impl FnOnce() -> bool,
    ) -> Result<Folder> {
        let folder = self.folder_of(digest);
        let _lock = self.cache.lock(&digest.to_string())?;
        let seal = std::fs::read_to_string(folder.join(SEAL));
        if seal.is_ok_and(|seal| self.seal(&folder).is_ok_and(|found| found == seal)) {
            return Ok(Folder::Cached(folder));
        }
        let scratch = self.cache.scratch()?;
        build(scratch.path())?;
        if is_transient() {
            return Ok(Folder::Transient(Arc::new(scratch)));
        }
        files::write_atomically(&scratch.path().join(SEAL), self.seal(scratch.path())?.as_bytes())?;
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::rename(scratch.keep(), &folder)?;
        Ok(Folder::Cached(folder))
    }

    fn seal(&self, folder: &Path) -> Result<String> {
        Ok(Digest::of_files(&files_starting_with(folder, &["lib"]), &self.cache)?.to_string())
    }

    /// Builds `core` or `alloc` into `folder`, whatever the cache holds.
    pub fn build_library(&self, target: &Target, library: Library, folder: &Path) -> Result<()> {
        let dependencies = if library == Library::Alloc {
            self.built(target, Library::Core)?
        } else {
            folder.to_owned()
        };
        self.compile_library(target, library, AS_METADATA, &dependencies, folder)
    }

    fn compile_library(
        &self,
        target: &Target,
        library: Library,
        form: &[&str],
        dependencies: &Path,
        folder: &Path,
    ) -> Result<()> {
        let (source, _) = self.component(&Component::Source)?;
        let name = if library == Library::Alloc { "alloc" } else { "core" };
        let manifest: toml::Table =
            files::read_text(&source.join(name).join("Cargo.toml"))?.parse()?;
        let edition = manifest.get("package").and_then(|package| package.get("edition")?.as_str());
        let edition =
            edition.with_context(|| format!("the manifest of {name} states no edition"))?;
        let compile = |name: &str, root: &Path| -> Result<()> {
            // A wrapper is bypassed: the library is shared with the compiler behind it.
            let mut rustc = self.command(&self.installation.plain_program());
            rustc
                .arg(root)
                .args(["--crate-name", name, "--edition", edition])
                .args(RECIPE)
                .args(form);
            rustc
                .args(arch::base_profile(target.triple()).flags())
                .arg("--out-dir")
                .arg(folder)
                .arg("-L")
                .arg(dependencies);
            rustc.arg(format!("--remap-path-prefix={}=/library", source.display()));
            let finished = process::run(rustc.current_dir(folder), BUILD_TIMEOUT)?;
            if !finished.end.success() {
                bail!(
                    "building {name} for {}: rustc {}\n{}",
                    target.triple(),
                    finished.end,
                    process::excerpt(&finished.stderr)
                );
            }
            ensure!(
                folder.join(format!("lib{name}.rmeta")).is_file(),
                "building {name}: rustc wrote nothing"
            );
            Ok(())
        };
        progress::note(&format!(
            "building {name} for {} with rustc {}",
            target.triple(),
            self.info.version()
        ));
        compile(name, &source.join(name).join("src/lib.rs"))?;
        if library == Library::Core {
            let root = folder.join("compiler_builtins.rs");
            files::write_atomically(&root, COMPILER_BUILTINS.as_bytes())?;
            compile("compiler_builtins", &root)?;
        }
        Ok(())
    }
}

/// The files in some `folders` of rust-src.
fn sources(library: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let walk = |folder| walkdir::WalkDir::new(library.join(folder)).sort_by_file_name();
    let entries = folders.iter().flat_map(walk).flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}
