//! What cargo takes from its surroundings: variables and `.cargo/config.toml`.

use crate::model::Profile;
use crate::toolchain::{Toolchain, progress};
use anyhow::Result;
use cargo_config2::{Config, PathAndArgs, ResolveOptions};
use itertools::Itertools;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

/// The caller's own choice of nightly features, which plain cargo would follow too.
pub fn bootstrap() -> Option<OsString> {
    std::env::var_os("RUSTC_BOOTSTRAP").filter(|value| !value.is_empty())
}

/// The compiler's own cargo, started in `folder` so that it reads that package's configuration.
pub fn cargo(toolchain: &Toolchain, folder: &Path) -> Command {
    let mut cargo = match toolchain.tool("cargo") {
        Some(own) => {
            let mut cargo = toolchain.command(&own);
            // A build script that runs rustup's proxies must not follow a rust-toolchain.toml.
            cargo.env("RUSTUP_TOOLCHAIN", toolchain.sysroot());
            cargo
        }
        None => toolchain.command(Path::new(&std::env::var_os("CARGO").unwrap_or("cargo".into()))),
    };
    cargo.current_dir(folder).env("RUSTC", toolchain.program());
    match bootstrap() {
        Some(value) => cargo.env("RUSTC_BOOTSTRAP", value),
        None => cargo.env_remove("RUSTC_BOOTSTRAP"),
    };
    // Empty, they also turn off a wrapper that the configuration names.
    cargo.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_TERM_COLOR", "never");
    cargo.env("CARGO_TERM_PROGRESS_WHEN", "never").env("CARGO_TERM_VERBOSE", "false");
    cargo.env_remove("CARGO_CRATE_NAME").env_remove("CARGO_PRIMARY_PACKAGE");
    cargo
}

/// Says once which of the caller's variables would make this build differ from what they expect.
pub fn mention_variables() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
        for name in set.filter_map(|(name, _)| name.into_string().ok()).sorted() {
            if name.ends_with("RUSTFLAGS") {
                progress::note(&format!("ignoring {name}; put the flags in .cargo/config.toml"));
            } else if name.starts_with("RUSTC_") && name.ends_with("_WRAPPER") {
                progress::note(&format!("ignoring {name}; name a wrapper as the toolchain"));
            } else if name == "RUSTC_BOOTSTRAP"
                || name == "CARGO_BUILD_TARGET"
                || name.starts_with("CARGO_PROFILE_")
            {
                progress::note(&format!("following {name}, as cargo does"));
            }
        }
    });
}

/// `build.target`, or else the host.
pub fn default_targets(toolchain: &Toolchain, folder: &Path) -> Result<Vec<String>> {
    let host = &toolchain.info.host;
    let targets = config(toolchain, folder)?.build_target_for_cli(None::<&str>)?;
    let spell = |target: String| if target == "host-tuple" { host.clone() } else { target };
    Ok(if targets.is_empty() {
        vec![host.clone()]
    } else {
        targets.into_iter().map(spell).collect()
    })
}

/// Adds the features and CPU of `profile` to the rustflags, where build scripts look for them.
pub fn add_profile(
    cargo: &mut Command,
    toolchain: &Toolchain,
    folder: &Path,
    profile: &Profile,
) -> Result<()> {
    let mut flags = profile.flags();
    flags.retain(|flag| flag.starts_with("-C"));
    if !flags.is_empty() {
        let configured = config(toolchain, folder)?.rustflags(profile.triple.as_str())?;
        // The user's come last and so have the last word.
        flags.extend(configured.unwrap_or_default().flags);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    }
    Ok(())
}

fn config(toolchain: &Toolchain, folder: &Path) -> Result<Config> {
    let variables =
        std::env::vars_os().filter(|(name, _)| !name.to_string_lossy().ends_with("RUSTFLAGS"));
    let options = ResolveOptions::default()
        .env(variables)
        .rustc(PathAndArgs::new(toolchain.program()))
        .host_triple(toolchain.info.host.as_str());
    Ok(Config::load_with_options(folder, options)?)
}
