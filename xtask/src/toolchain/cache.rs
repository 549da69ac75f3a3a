//! The cache folder: checked entries, scratch space and locks.

use super::digest::Digest;
use super::{files, progress};
use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;
use strum::VariantArray;
use tempfile::TempDir;

/// Past this size, the entries that were used longest ago are dropped.
pub const OUTPUT_LIMIT: u64 = 2 << 30;

/// Everything lies in this subfolder, so `ASMGATE_CACHE` may name a folder that holds other files.
const OWN_FOLDER: &str = "asmgate-store";

#[derive(Debug, Clone, Copy, strum::AsRefStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Area {
    /// Compilers and components from conda-forge.
    Toolchains,
    /// micromamba's index of packages.
    Downloads,
    /// The `core` and `alloc` that we built.
    Libraries,
    /// Compiler output and other entries.
    Output,
    /// Cargo's target folders for users' crates.
    Crates,
    Scratch,
    Locks,
}

pub struct Cache {
    root: PathBuf,
    /// Shared by every run, and exclusive for whoever deletes what a run may be using.
    in_use: File,
    written: AtomicU64,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let chosen = std::env::var_os("ASMGATE_CACHE").filter(|folder| !folder.is_empty());
        let folder = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("asmgate")));
        Self::at(&folder.context("this user has no cache folder; set ASMGATE_CACHE")?)
    }

    pub fn at(folder: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            let root = std::path::absolute(folder)?.join(OWN_FOLDER);
            fs::create_dir_all(&root)?;
            let cache =
                Self { in_use: File::create(root.join("in-use"))?, root, written: 0.into() };
            if cache.in_use.try_lock().is_ok() {
                // No other run is alive, so whatever is in there was left by one that was killed.
                cache.remove(Area::Scratch)?;
                cache.in_use.unlock()?;
            }
            cache.in_use.lock_shared()?;
            Area::VARIANTS.iter().try_for_each(|&area| fs::create_dir_all(cache.path(area)))?;
            Ok(cache)
        };
        open().with_context(|| cannot_write(folder))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, area: Area) -> PathBuf {
        self.root.join(area.as_ref())
    }

    /// An empty folder on the cache's file system, deleted when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("work", self.path(Area::Scratch))
            .with_context(|| cannot_write(&self.root))
    }

    /// Waits for other runs that hold the lock `name`, and holds it until the file is dropped.
    pub fn lock(&self, name: &str) -> Result<File> {
        let file = File::create(self.path(Area::Locks).join(name))
            .with_context(|| cannot_write(&self.root))?;
        file.lock()?;
        Ok(file)
    }

    /// `None` also for an entry that is truncated, altered or stored under another key.
    pub fn load<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let mut file = File::open(self.entry::<T>(key)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, packed) = bytes.split_first_chunk::<32>()?;
        if *checksum != Digest::of((key, packed)).0 {
            return None;
        }
        // The time only decides what `trim` drops first.
        let _ = file.set_modified(SystemTime::now());
        postcard::from_bytes(&lz4_flex::block::decompress_size_prepended(packed).ok()?).ok()
    }

    pub fn store<T: Serialize>(&self, key: Digest, value: &T) -> Result<()> {
        let packed = lz4_flex::block::compress_prepend_size(&postcard::to_stdvec(value)?);
        let write = || -> Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(self.path(Area::Scratch))?;
            file.write_all(&Digest::of((key, packed.as_slice())).0)?;
            file.write_all(&packed)?;
            file.persist(self.entry::<T>(key))?;
            Ok(())
        };
        write().with_context(|| cannot_write(&self.root))?;
        // Listing the entries costs more than a small run, so it is done once in 16 MiB, on average.
        let written = self.written.fetch_add(packed.len() as u64, Relaxed) + packed.len() as u64;
        if written > 16 << 20 || key.0[0] == 0 {
            self.written.store(0, Relaxed);
            self.trim(OUTPUT_LIMIT);
        }
        Ok(())
    }

    pub fn load_or_store<T: Serialize + DeserializeOwned>(
        &self,
        key: Digest,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = self.load(key) {
            return Ok(value);
        }
        let value = make()?;
        self.store(key, &value)?;
        Ok(value)
    }

    /// Waits for other runs, then deletes all that asmgate wrote. Returns the bytes freed.
    pub fn clean(self) -> Result<u64> {
        self.in_use.unlock()?;
        if self.in_use.try_lock().is_err() {
            progress::note("waiting for the other runs that use this cache");
            self.in_use.lock()?;
        }
        let size = Area::VARIANTS.iter().map(|&area| files::size_of(&self.path(area))).sum();
        Area::VARIANTS.iter().try_for_each(|&area| self.remove(area))?;
        Ok(size)
    }

    fn entry<T>(&self, key: Digest) -> PathBuf {
        // postcard does not describe its data, so an entry serves only the release and type that wrote it.
        let name = Digest::of((env!("CARGO_PKG_VERSION"), std::any::type_name::<T>(), key));
        self.path(Area::Output).join(name.to_string())
    }

    fn remove(&self, area: Area) -> Result<()> {
        let path = self.path(area);
        if path.exists() {
            fs::remove_dir_all(&path)
                .with_context(|| format!("cannot delete {}", path.display()))?;
        }
        Ok(())
    }

    /// Another run may be trimming too, so an entry that has gone is no error.
    fn trim(&self, limit: u64) {
        let listed = fs::read_dir(self.path(Area::Output)).into_iter().flatten().flatten();
        let mut entries: Vec<_> = listed
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            })
            .collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, length, path) in entries.into_iter().rev() {
            kept += length;
            if kept > limit {
                let _ = fs::remove_file(path);
            }
        }
    }
}

fn cannot_write(folder: &Path) -> String {
    format!(
        "cannot write to the cache in {} (free some space, or set ASMGATE_CACHE to another folder)",
        folder.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache() -> (TempDir, Cache) {
        let folder = TempDir::new().unwrap();
        let cache = Cache::at(folder.path()).unwrap();
        (folder, cache)
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let (_folder, cache) = cache();
        let key = Digest::of("key");
        cache.store(key, &"lr.w.aq".to_owned()).unwrap();
        assert_eq!(cache.load::<String>(key).as_deref(), Some("lr.w.aq"));
        let path = cache.entry::<String>(key);
        let whole = fs::read(&path).unwrap();
        for position in 0..whole.len() {
            let mut altered = whole.clone();
            altered[position] ^= 1;
            for damaged in [&altered[..], &whole[..position]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.load::<String>(key), None);
            }
        }
        let other = Digest::of("other");
        fs::write(cache.entry::<String>(other), whole).unwrap();
        assert_eq!(cache.load::<String>(other), None);
    }

    #[test]
    fn trimming_drops_what_was_used_longest_ago() {
        let (_folder, cache) = cache();
        let (old, recent) = (Digest::of(1), Digest::of(2));
        for key in [old, recent] {
            cache.store(key, &0u8).unwrap();
            File::open(cache.entry::<u8>(key))
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        cache.load::<u8>(recent).unwrap();
        cache.trim(files::size_of(&cache.path(Area::Output)) - 1);
        assert_eq!((cache.load::<u8>(old), cache.load::<u8>(recent)), (None, Some(0)));
    }
}
