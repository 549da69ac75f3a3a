//! Cache keys, and digests of what is on disk.

use super::cache::Cache;
use anyhow::{Context, Result};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// `Hash` keeps the parts of a tuple or slice apart, so ("ab", "c") differs from ("a", "bc").
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = Blake3(blake3::Hasher::new());
        value.hash(&mut hasher);
        Self(hasher.0.finalize().into())
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let mut hasher = blake3::Hasher::new();
        std::fs::File::open(path)
            .and_then(|file| hasher.update_reader(file).map(drop))
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self(hasher.finalize().into()))
    }

    /// The contents of `paths`. A compiler is hundreds of megabytes, so the answer is kept
    /// for as long as the file system reports no change to any of them.
    pub fn of_files(paths: &[PathBuf], cache: &Cache) -> Result<Self> {
        let stamps = paths.iter().map(|path| Stamp::of(path)).collect::<Result<Vec<_>>>()?;
        let key = Self::of(("contents", paths, &stamps));
        if let Some(known) = cache.load(key) {
            return Ok(known);
        }
        // A second write within the clock's resolution would leave the stamp as it is.
        let settled = stamps
            .iter()
            .all(|stamp| stamp.changed.elapsed().is_ok_and(|age| age > Duration::from_secs(2)));
        let digest =
            Self::of(paths.iter().map(|path| Self::of_file(path)).collect::<Result<Vec<_>>>()?);
        if settled {
            cache.store(key, &digest)?;
        }
        Ok(digest)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex()[..32])
    }
}

struct Blake3(blake3::Hasher);

impl Hasher for Blake3 {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("`Digest::of` takes the whole hash")
    }
}

/// What changes whenever a file does.
#[derive(PartialEq, Eq, Hash)]
pub struct Stamp {
    length: u64,
    inode: u64,
    /// On Unix the status-change time, which `touch` and `cp -p` cannot set back.
    pub changed: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata =
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            let since_epoch =
                Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            (metadata.ino(), SystemTime::UNIX_EPOCH + since_epoch)
        };
        #[cfg(not(unix))]
        let (inode, changed) = (0, metadata.modified()?);
        Ok(Self { length: metadata.len(), inode, changed })
    }
}
