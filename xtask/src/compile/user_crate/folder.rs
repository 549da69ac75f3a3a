//! Cargo's target folder for one compiler, target and request.

use super::lockfile::Mirror;
use super::shim_program::channel::prerequisites;
use crate::toolchain::cache::Area;
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files, files_starting_with};
use anyhow::Result;
use itertools::Itertools;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tempfile::TempDir;

/// Past this size or number, the folders that were used longest ago are dropped.
const LIMIT: u64 = 8 << 30;
const MOST_FOLDERS: usize = 128;

const LOCK: &str = "lock";
/// The local sources of the last build with their digests.
const SOURCES: &str = "sources.json";

type Sources = Vec<(PathBuf, Option<Digest>)>;

/// Ours alone until it is dropped.
pub struct Folder {
    pub path: PathBuf,
    _guard: (Option<File>, Option<TempDir>),
}

impl Folder {
    /// `key` must cover all that changes the output and that cargo cannot see.
    pub fn open(toolchain: &Toolchain, key: Digest) -> Result<Self> {
        if toolchain.is_wrapper() || !toolchain.settings.reuse_output {
            let scratch = toolchain.scratch()?;
            return Ok(Self { path: scratch.path().to_owned(), _guard: (None, Some(scratch)) });
        }
        let area = toolchain.cache().path(Area::Crates);
        let path = area.join(key.to_string());
        let lock = File::create(path.with_extension(LOCK))?;
        lock.lock()?;
        lock.set_modified(SystemTime::now())?;
        if !path.exists() {
            trim(&area, LIMIT);
        } else if hides_a_change(&path) {
            std::fs::remove_dir_all(&path)?;
        } else {
            // Nobody can tell which sources a build that fails or is killed has read.
            std::fs::remove_file(path.join(SOURCES))?;
        }
        std::fs::create_dir_all(&path)?;
        Ok(Self { path, _guard: (Some(lock), None) })
    }

    pub fn target(&self) -> PathBuf {
        self.path.join("target")
    }

    /// Deletes the folders that rustc leaves beside `records` under `-Csave-temps`.
    pub fn sweep(&self, records: &[PathBuf]) {
        let outputs = records.iter().filter_map(|record| record.parent()).unique();
        let leftovers = outputs.flat_map(|folder| files_starting_with(folder, &["rmeta", "rustc"]));
        // A record's name has a dot in it.
        for leftover in leftovers.filter(|path| path.is_dir() && path.extension().is_none()) {
            let _ = std::fs::remove_dir_all(leftover);
        }
    }

    /// Notes the sources that cargo lists in the `.d` files beside `artifacts`.
    pub fn seal<'a>(
        &self,
        artifacts: impl Iterator<Item = &'a Path>,
        mirror: &Mirror,
    ) -> Result<()> {
        let rules =
            artifacts.filter_map(|path| std::fs::read_to_string(path.with_extension("d")).ok());
        let paths = rules.flat_map(|rule| prerequisites(&rule)).unique();
        let local = paths.filter(|path| path.is_absolute() && !path.starts_with(self.target()));
        let digests = local
            .map(|path| mirror.original(&path))
            .map(|path| (Digest::of_file(&path).ok(), path));
        let sources: Sources = digests.map(|(digest, path)| (path, digest)).collect();
        files::write_atomically(&self.path.join(SOURCES), &serde_json::to_vec(&sources)?)
    }
}

/// Cargo goes by modification times, so it misses a file that `cp -p`, `mv` or `tar` replaced.
fn hides_a_change(folder: &Path) -> bool {
    let seal = folder.join(SOURCES);
    let Ok(bytes) = std::fs::read(&seal) else { return true };
    let Ok(sources) = serde_json::from_slice::<Sources>(&bytes) else { return true };
    let modified = |path: &Path| path.metadata().and_then(|facts| facts.modified()).ok();
    let sealed = modified(&seal);
    sources.iter().any(|(path, digest)| {
        modified(path).is_some_and(|time| Some(time) <= sealed)
            && Digest::of_file(path).ok() != *digest
    })
}

/// A folder that another run holds is left alone.
fn trim(area: &Path, limit: u64) {
    let mut folders = files_starting_with(area, &[""]);
    folders.retain(|path| path.is_dir());
    folders.sort_by_cached_key(|path| {
        path.with_extension(LOCK).metadata().and_then(|facts| facts.modified()).ok()
    });
    let mut kept = 0;
    for (newer, folder) in folders.iter().rev().enumerate() {
        kept += files::size_of(folder);
        if (kept > limit || newer >= MOST_FOLDERS)
            && let Ok(lock) = File::open(folder.with_extension(LOCK))
            && lock.try_lock().is_ok()
        {
            // The seal goes first, so that a folder that is half deleted is never trusted.
            let _ = std::fs::remove_file(folder.join(SOURCES));
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_spares_the_recent_and_the_busy() {
        let area = TempDir::new().unwrap();
        let locks = [("busy", 1), ("old", 2), ("recent", 3)].map(|(name, second)| {
            let folder = area.path().join(name);
            files::write_atomically(&folder.join("file"), b"1234").unwrap();
            let lock = File::create(folder.with_extension(LOCK)).unwrap();
            lock.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(second))
                .unwrap();
            lock
        });
        locks[0].lock().unwrap();
        trim(area.path(), 5);
        let left = ["busy", "old", "recent"].map(|name| area.path().join(name).exists());
        assert_eq!(left, [true, false, true]);
    }
}
