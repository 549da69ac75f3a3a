//! The crates that a case needs built before it.

use super::user_crate;
use crate::model::{Extern, Library, Setup, Target};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files, files_starting_with, process};
use anyhow::Result;
use std::hash::{Hash, Hasher};
use std::path::Path;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Built {
    /// What makes rustc find the crate.
    pub flags: Vec<String>,
    /// Stands for the crate in cache keys, since `flags` may name a scratch folder.
    pub digest: Digest,
}

impl Hash for Built {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

pub fn resolve(toolchain: &Toolchain, target: &Target, setup: &Setup) -> Result<Vec<Built>> {
    let build = |wanted: &Extern| match wanted {
        Extern::Auxiliary { name, path, flags } => auxiliary(toolchain, target, name, path, flags),
        Extern::Workspace { manifest, crates } => {
            workspace(toolchain, target, setup.library.max(Library::Alloc), manifest, crates)
        }
    };
    setup.externs.iter().map(build).collect()
}

fn auxiliary(
    toolchain: &Toolchain,
    target: &Target,
    name: &str,
    path: &Path,
    flags: &[String],
) -> Result<Built> {
    let path = std::path::absolute(path)?;
    let digest = toolchain.key((target.profile.flags(), name, Digest::of_file(&path)?, flags));
    let folder = toolchain.folder_for_run(digest, |folder| {
        let library = folder.join(format!("lib{name}.rlib"));
        let bytes = toolchain.kept(digest, || {
            let mut rustc = toolchain.rustc();
            rustc.arg(&path).args(["--crate-type=rlib", "-Awarnings", "--crate-name", name]);
            rustc.args(target.profile.flags()).args(flags).arg("--out-dir").arg(folder);
            process::stdout(rustc.current_dir(folder), toolchain.settings.timeout)?;
            files::read(&library, super::LISTING_LIMIT)
        })?;
        files::write_atomically(&library, &bytes)
    })?;
    let library = folder.join(format!("lib{name}.rlib"));
    Ok(Built { flags: vec![format!("--extern={name}={}", library.display())], digest })
}

fn workspace(
    toolchain: &Toolchain,
    target: &Target,
    library: Library,
    manifest: &Path,
    crates: &[String],
) -> Result<Built> {
    const SUMMARY: &str = "built.json";
    let key = Digest::of((&target.profile, library, manifest, crates));
    let folder = toolchain.folder_for_run(key, |folder| {
        let named =
            user_crate::build_libraries(toolchain, target, library, manifest, crates, folder)?;
        let externs = crates.iter().zip(named);
        let mut flags: Vec<_> =
            externs.map(|(name, file)| format!("--extern={name}={}", file.display())).collect();
        flags.push(format!("-Ldependency={}", folder.display()));
        // They may use `alloc` where the case does not.
        flags.extend(toolchain.library_flags(target, library)?);
        let files = files_starting_with(folder, &[""]);
        let contents =
            files.iter().map(|file| Digest::of_file(file)).collect::<Result<Vec<_>>>()?;
        let built = Built { flags, digest: Digest::of((crates, contents)) };
        files::write_atomically(&folder.join(SUMMARY), &serde_json::to_vec(&built)?)
    })?;
    Ok(serde_json::from_str(&files::read_text(&folder.join(SUMMARY))?)?)
}
