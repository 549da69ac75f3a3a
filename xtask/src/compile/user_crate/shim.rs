//! Puts the shim between cargo and the compiler under test.

use super::shim_program as program;
use crate::model::{Library, Profile, Target};
use crate::toolchain::digest::Digest;
use crate::toolchain::{Toolchain, files, files_starting_with, process};
use anyhow::{Context, Result};
use std::env::consts::EXE_SUFFIX;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const SOURCE: &str = include_str!("shim_program.rs");

/// Makes `cargo` compile for `target` with the compiler under test, and link nothing for it.
pub fn install(
    cargo: &mut Command,
    toolchain: &Toolchain,
    target: &Target,
    library: Library,
    folder: &Path,
) -> Result<()> {
    let mut flags = Vec::new();
    for flag in toolchain.library_flags(target, library)? {
        flags.push(format!("-L{}", linkable(toolchain, Path::new(&flag["-L".len()..]))?.display()));
    }
    if Profile::is_custom(target.triple()) {
        cargo.env(program::SPECIFICATION, target.triple());
        // The shim unlocks the compiler for the target's sake; a probe must not find `#![feature]` working.
        let is_nightly = matches!(toolchain.info.channel.as_str(), "nightly" | "dev");
        if !is_nightly && super::environment::bootstrap().is_none() {
            flags.push("-Zallow-features=".to_owned());
        }
    }
    cargo.env("RUSTC", place(toolchain, folder)?).env(program::COMPILER, toolchain.program());
    cargo.env(program::TARGET_FLAGS, flags.join(program::SEPARATOR));
    cargo.env(program::SECONDS, toolchain.settings.timeout.as_secs().to_string());
    Ok(())
}

/// Links the shim into `folder`, where its path stays the same from run to run.
fn place(toolchain: &Toolchain, folder: &Path) -> Result<PathBuf> {
    let [shim, linker] =
        ["rustc", program::LINKER].map(|name| folder.join(format!("{name}{EXE_SUFFIX}")));
    if !(shim.is_file() && linker.is_file()) {
        let built = built(toolchain)?;
        for path in [&shim, &linker].into_iter().filter(|path| !path.is_file()) {
            std::fs::hard_link(&built, path).or_else(|_| std::fs::copy(&built, path).map(drop))?;
        }
    }
    Ok(shim)
}

fn built(toolchain: &Toolchain) -> Result<PathBuf> {
    let name = format!("shim-{}{EXE_SUFFIX}", Digest::of((SOURCE, &toolchain.info.host)));
    let path = toolchain.cache().path(crate::toolchain::cache::Area::Libraries).join(&name);
    if !path.is_file() {
        let scratch = toolchain.scratch()?;
        files::write_atomically(&scratch.path().join("shim.rs"), SOURCE.as_bytes())?;
        // Not through a wrapper, since every compiler shares the result.
        let plain = toolchain.tool("rustc").unwrap_or_else(|| toolchain.program().to_owned());
        let mut rustc = toolchain.command(&plain);
        rustc.args(["shim.rs", "--edition=2021", "-Awarnings", "-Cstrip=symbols", "-o", &name]);
        process::stdout(rustc.current_dir(scratch.path()), toolchain.settings.timeout)
            .context("building a crate needs a linker and `std` for the host")?;
        std::fs::rename(scratch.path().join(&name), &path)?;
    }
    Ok(path)
}

/// rustc compiles a program, and runs LTO, only against rlibs. Our `core` has no code of its own,
/// so an archive of its metadata alone serves.
fn linkable(toolchain: &Toolchain, folder: &Path) -> Result<PathBuf> {
    let libraries = files_starting_with(folder, &["lib"]);
    if libraries.iter().any(|path| path.extension().is_some_and(|end| end == "rlib")) {
        return Ok(folder.to_owned());
    }
    toolchain.folder_for_run(Digest::of(("rlibs", folder)), |rlibs| {
        for library in &libraries {
            let name = library.file_name().context("a library has a name")?;
            let mut archive = std::fs::File::create(rlibs.join(name).with_extension("rlib"))?;
            let size = library.metadata()?.len();
            write!(
                archive,
                "!<arch>\n{:16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n",
                "lib.rmeta/", 0, 0, 0, 644
            )?;
            std::io::copy(&mut std::fs::File::open(library)?, &mut archive)?;
            archive.write_all(&b"\n"[..size as usize % 2])?;
        }
        Ok(())
    })
}
