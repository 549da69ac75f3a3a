//! The crates that a case needs built before it.

use crate::model::{Extern, Setup, Target};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files, process};
use anyhow::{Result, bail};
use std::hash::{Hash, Hasher};
use std::path::Path;

#[derive(Clone)]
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
        Extern::Workspace { .. } => bail!("workspace crates are not supported yet"),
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
        let bytes = toolchain.cached(digest, || {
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
