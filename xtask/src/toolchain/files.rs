//! Reading and writing whole files.

use anyhow::{Context, Result, ensure};
use std::io::{Read, Write};
use std::path::Path;

/// Refuses a file longer than `limit` bytes without reading it whole.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file = std::fs::File::open(path).with_context(cannot_read)?;
    let length = file.metadata().with_context(cannot_read)?.len();
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve(length as usize);
        // A pipe or device has no length to go by.
        file.take(limit + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    }
    let size = bytesize::ByteSize(limit);
    ensure!(
        length.max(bytes.len() as u64) <= limit,
        "{} is larger than the limit of {size}",
        path.display()
    );
    Ok(bytes)
}

/// Reads a file that a person saved: UTF-8, or what its byte order mark says. At most 64 MiB.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path, 64 << 20)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        anyhow::bail!("{}:{line}: this is not UTF-8 text; save the file as UTF-8", path.display());
    }
    Ok(text.into_owned())
}

/// Whatever happens, `path` holds either what it held or all of `bytes`.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let existing = std::fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A device or pipe, such as /dev/stdout, must not be replaced.
            return Ok(std::fs::write(path, bytes)?);
        }
        // Resolved, so that a symbolic link is written through.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it is not a file")?;
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .make_in(folder, |temporary| std::fs::File::create_new(temporary))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The bytes in all files under `folder`.
pub fn size_of(folder: &Path) -> u64 {
    let files =
        walkdir::WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}
