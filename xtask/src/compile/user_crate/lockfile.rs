//! Builds a workspace whose Cargo.lock is missing or out of date, without writing to it.
//!
//! Stable cargo keeps the lockfile beside the root manifest. So it is shown a mirror: a tree of
//! links to the user's files, in which only Cargo.lock is real.

use crate::toolchain::files;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

pub const NAME: &str = "Cargo.lock";

/// The lockfile that the first compiler of this process wrote for each workspace root.
/// Later compilers must build the same versions.
pub type Resolved = BTreeMap<PathBuf, Vec<u8>>;

/// Whether cargo stopped because `--locked` forbade it to write the lockfile.
pub fn is_out_of_date(stderr: &str) -> bool {
    stderr.contains("lock file") && stderr.contains("--locked was passed")
}

/// Where `path` lies in `mirror`.
pub fn reflect(path: &Path, mirror: &Path) -> PathBuf {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    mirror.join(names.collect::<PathBuf>())
}

/// Makes `mirror` anew. The folders above `root` are mirrored too, since a dependency may be `../other`.
pub fn mirror(root: &Path, mirror: &Path, lockfile: Option<&[u8]>) -> Result<()> {
    if mirror.exists() {
        std::fs::remove_dir_all(mirror)?;
    }
    std::fs::create_dir_all(reflect(root, mirror))?;
    for folder in root.ancestors() {
        // A folder that may be passed through but not listed holds nothing that we could know of.
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if !root.starts_with(&path) && path != root.join(NAME) {
                link(&path, &reflect(&path, mirror)).with_context(|| {
                    format!(
                        "cannot link to {}; run `cargo update --workspace` instead",
                        path.display()
                    )
                })?;
            }
        }
    }
    let path = reflect(root, mirror).join(NAME);
    lockfile.map_or(Ok(()), |bytes| files::write_atomically(&path, bytes))
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    match original.is_dir() {
        true => std::os::windows::fs::symlink_dir(original, link),
        false => std::os::windows::fs::symlink_file(original, link),
    }
}
