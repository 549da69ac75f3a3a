//! The variables with which cargo and the compiler run for a user's crate.

use crate::toolchain::{Toolchain, progress};
use itertools::Itertools;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::Once;
use std::time::Duration;

/// The shim limits each compiler call. This many such limits bound downloads and build scripts.
const CALLS_IN_A_BUILD: u32 = 100;

const PROFILE_PREFIX: &str = "CARGO_PROFILE_";

pub fn build_timeout(toolchain: &Toolchain) -> Duration {
    toolchain.settings.timeout * CALLS_IN_A_BUILD
}

/// Whether cargo and the compiler take unstable options in the caller's own builds.
pub fn is_unlocked(toolchain: &Toolchain) -> bool {
    let is_nightly = matches!(toolchain.info.channel.as_str(), "nightly" | "dev");
    bootstrap().map_or(is_nightly, |value| value == "1" || (is_nightly && value != "-1"))
}

/// The caller's own choice of nightly features, which plain cargo would follow too.
pub fn bootstrap() -> Option<OsString> {
    std::env::var_os("RUSTC_BOOTSTRAP").filter(|value| !value.is_empty())
}

/// `RUSTFLAGS` and the other variables from which cargo takes flags.
pub fn rustflags() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, _)| name.to_string_lossy().ends_with("RUSTFLAGS"))
}

/// `program`, with no nightly feature that the caller has not asked for.
pub fn command(toolchain: &Toolchain, program: &Path) -> Command {
    let mut command = toolchain.command(program);
    match bootstrap() {
        Some(value) => command.env("RUSTC_BOOTSTRAP", value),
        None => command.env_remove("RUSTC_BOOTSTRAP"),
    };
    command
}

/// The compiler's own cargo, started in `folder` so that it reads that package's configuration.
pub fn cargo(toolchain: &Toolchain, folder: &Path) -> Command {
    let mut cargo = match toolchain.tool("cargo") {
        Some(own) => {
            let mut cargo = command(toolchain, &own);
            // A build script that runs rustup's proxies must not follow a rust-toolchain.toml.
            cargo.env("RUSTUP_TOOLCHAIN", toolchain.sysroot());
            cargo
        }
        None => command(toolchain, Path::new(&std::env::var_os("CARGO").unwrap_or("cargo".into()))),
    };
    cargo.current_dir(folder).env("RUSTC", toolchain.program());
    // Empty, they also turn off a wrapper that the configuration names.
    cargo.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    cargo.env("CARGO_TERM_COLOR", "never").env("CARGO_TERM_PROGRESS_WHEN", "never");
    cargo.env("CARGO_TERM_VERBOSE", "false");
    cargo.envs(toolchain.settings.is_offline.then_some(("CARGO_NET_OFFLINE", "true")));
    cargo.env_remove("CARGO_CRATE_NAME").env_remove("CARGO_PRIMARY_PACKAGE");
    cargo
}

/// `cargo build`, which writes only to `target_folder`.
pub fn cargo_build(
    toolchain: &Toolchain,
    folder: &Path,
    manifest: &Path,
    target_folder: &Path,
) -> Command {
    let mut cargo = cargo(toolchain, folder);
    cargo.args(["build", "--quiet", "--manifest-path"]).arg(manifest);
    confine(&mut cargo, target_folder);
    cargo
}

pub fn confine(cargo: &mut Command, target_folder: &Path) {
    cargo.env("CARGO_TARGET_DIR", target_folder).env("CARGO_BUILD_BUILD_DIR", target_folder);
}

pub fn ignore_profile_variables(cargo: &mut Command) {
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with(PROFILE_PREFIX) {
            cargo.env_remove(name);
        }
    }
}

/// Says once which of the caller's variables bear on the build.
pub fn mention_variables() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
        for name in set.filter_map(|(name, _)| name.into_string().ok()).sorted() {
            if name.starts_with("RUSTC_") && name.ends_with("_WRAPPER") {
                progress::note(&format!("ignoring {name}; name a wrapper as the toolchain"));
            } else if ["RUSTC_BOOTSTRAP", "CARGO_BUILD_TARGET"].contains(&name.as_str())
                || name.ends_with("RUSTFLAGS")
                || name.starts_with(PROFILE_PREFIX)
            {
                progress::note(&format!("following {name}, as cargo does"));
            }
        }
    });
}
