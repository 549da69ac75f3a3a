//! The targets, rustflags and profile settings that cargo's configuration comes to.
//!
//! Only cargo knows its own rules for `include`, `cfg(..)` tables and variables, and they change from
//! release to release. So it is started on an empty package in the user's folder, and the shim logs
//! what it asks of rustc.

use super::cargo::Job;
use super::shim::{self, Shim};
use super::shim_program::{Call, SEPARATOR, mode};
use super::{Workspace, environment, lockfile, read_toml, standard_library};
use crate::model::Profile;
use crate::toolchain::{Toolchain, files, process};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use std::process::Command;
use toml::Table;

/// What a profile can set that changes the code.
const SETTINGS: [&str; 7] = [
    "opt-level",
    "lto",
    "codegen-units",
    "incremental",
    "panic",
    "debug-assertions",
    "overflow-checks",
];

/// How cargo compiles for one target.
pub struct Configuration {
    pub rustflags: Vec<String>,
    /// The profile's, as `NAME=VALUE` or `NAME`; then its overrides for single packages, and `build-std`.
    pub settings: Vec<String>,
    pub runs_lto: bool,
}

struct Survey {
    probes: Vec<Probe>,
    /// The first call that would have compiled something, for a target if there is one.
    compilation: Call,
}

/// What cargo asked about one target.
struct Probe {
    target: String,
    rustflags: Vec<String>,
}

/// The targets that `cargo build` would choose.
pub fn default_targets(toolchain: &Toolchain, workspace: &Workspace) -> Result<Vec<String>> {
    refuse_targets_of_packages(workspace)?;
    // Stable cargo refuses a custom target, for which the shim can build all the same.
    let allow_custom_targets = |cargo: &mut Command| {
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_JSON_TARGET_SPEC", "true");
    };
    let Survey { probes, .. } = survey(toolchain, workspace, None, |_| {}).or_else(|refusal| {
        survey(toolchain, workspace, None, allow_custom_targets).map_err(|_| refusal)
    })?;
    let targets = probes.into_iter().map(|probe| probe.target).unique().collect_vec();
    Ok(if targets.is_empty() { vec![toolchain.info.host.clone()] } else { targets })
}

impl Configuration {
    pub fn of(job: &Job) -> Result<Self> {
        let (rustflags, compilation) = survey_job(job)?;
        let settings = SETTINGS.into_iter().filter_map(|name| {
            let value = compilation.codegen_option(name)?;
            let is_switch = value.is_empty() || name == "incremental";
            Some(if is_switch { name.to_owned() } else { format!("{name}={value}") })
        });
        let overrides = overrides(job)?;
        let build_std = build_std(job.toolchain, job.workspace)?;
        let settings = settings.chain(overrides).chain(build_std).collect();
        Ok(Self { rustflags, settings, runs_lto: compilation.runs_lto() })
    }
}

/// Those that cargo chooses for the job's target.
pub fn rustflags(job: &Job) -> Result<Vec<String>> {
    Ok(survey_job(job)?.0)
}

/// The rustflags, and a call that would have compiled a crate.
fn survey_job(job: &Job) -> Result<(Vec<String>, Call)> {
    let profile = &job.target.profile;
    let Survey { mut probes, compilation } =
        survey(job.toolchain, job.workspace, Some(profile), |cargo| {
            job.purpose.set_variables(cargo);
            cargo.arg("--target").arg(shim::name_for_cargo(profile));
            cargo.args(["--profile", job.request.cargo_profile()]);
        })?;
    // Cargo asks again when the first answer makes a `cfg(..)` table apply.
    let probe = probes.pop().context("cargo did not ask rustc about the target")?;
    Ok((probe.rustflags, compilation))
}

/// The `package` tables of the job's profile and of those that it inherits from, in the manifest and
/// in cargo's configuration.
fn overrides(job: &Job) -> Result<Vec<String>> {
    // The empty package shows the configured profiles only as they bear on itself.
    let profiles =
        configured(job.toolchain, job.workspace, "profile", "asmgate.inherits='release'")?;
    let sources = [profiles, root_manifest(job.workspace)?];
    let tables = |name: &str| {
        sources.iter().filter_map(|source| source.get("profile")?.get(name)).collect_vec()
    };
    let parent =
        |name: &&str| tables(name).into_iter().find_map(|own| own.get("inherits")?.as_str());
    // Cargo has refused a cycle by now.
    let chain = std::iter::successors(Some(job.request.cargo_profile()), parent).flat_map(tables);
    let packages = chain.filter_map(|own| own.get("package")?.as_table()).flatten();
    Ok(packages.map(|(package, settings)| format!("{package}={settings}")).collect())
}

/// The `build-std` settings of cargo's configuration, if cargo follows them.
pub fn build_std(toolchain: &Toolchain, workspace: &Workspace) -> Result<Option<String>> {
    if !environment::is_unlocked(toolchain) {
        return Ok(None);
    }
    let table = configured(toolchain, workspace, "unstable", "unstable-options=true")?;
    let setting = |key: &str| {
        // `cargo config get` leaves out what the variables set.
        let variable = format!("CARGO_UNSTABLE_{}", key.to_uppercase().replace('-', "_"));
        let written = table.get("unstable").and_then(|table| table.get(key));
        let value = std::env::var(variable).ok().or(written.map(toml::Value::to_string))?;
        Some(format!("{key}={value}"))
    };
    Ok(setting("build-std")
        .map(|crates| [crates].into_iter().chain(setting("build-std-features")).join(", ")))
}

/// One `table` of cargo's configuration. Cargo fails on a table that is not set, so `filler` is added.
fn configured(
    toolchain: &Toolchain,
    workspace: &Workspace,
    table: &str,
    filler: &str,
) -> Result<Table> {
    let mut cargo = environment::cargo(toolchain, workspace.folder());
    cargo.env("RUSTC_BOOTSTRAP", "1").args(["config", "get", "-Zunstable-options", table]);
    cargo.arg(format!("--config={table}.{filler}"));
    Ok(process::stdout(&mut cargo, toolchain.settings.timeout)?.parse()?)
}

fn root_manifest(workspace: &Workspace) -> Result<Table> {
    read_toml(&workspace.root().join("Cargo.toml"))
}

/// The manifest of an empty program with the profiles of `workspace`.
fn empty_package(workspace: &Workspace) -> Result<String> {
    let mut manifest = root_manifest(workspace)?;
    manifest.retain(|key, _| ["profile", "cargo-features"].contains(&key));
    manifest.extend(toml::toml! {
        package = { name = "empty", version = "0.0.0" }
        bin = [{ name = "empty", path = "main.rs" }]
        workspace = {}
    });
    Ok(manifest.to_string())
}

fn survey(
    toolchain: &Toolchain,
    workspace: &Workspace,
    profile: Option<&Profile>,
    adjust: impl FnOnce(&mut Command),
) -> Result<Survey> {
    let scratch = toolchain.scratch()?;
    let [manifest, source, log, target_folder, lockfile] =
        ["Cargo.toml", "main.rs", "log", "target", lockfile::NAME]
            .map(|name| scratch.path().join(name));
    for (path, text) in [(&manifest, &*empty_package(workspace)?), (&source, ""), (&log, "")] {
        files::write_atomically(path, text.as_bytes())?;
    }
    let mut cargo =
        environment::cargo_build(toolchain, workspace.folder(), &manifest, &target_folder);
    cargo.env(lockfile::PATH_VARIABLE, lockfile);
    let mode = if profile.is_some() { mode::SURVEY } else { mode::SURVEY_AS_HOST };
    Shim::for_survey(toolchain, profile, &log)?.install(&mut cargo, mode);
    if build_std(toolchain, workspace)?.is_some() {
        standard_library::provide_source(toolchain, &mut cargo)?;
        // `core` stands in for the empty package, and must be reached past the build scripts.
        cargo.arg("--keep-going");
    }
    adjust(&mut cargo);
    let finished = process::run(&mut cargo, toolchain.settings.timeout)?;

    let log = files::read_text(&log)?;
    let calls = log.lines().map(|line| Call(line.split(SEPARATOR).map(str::to_owned).collect()));
    let (compilations, questions): (Vec<_>, Vec<_>) = calls.partition(Call::is_compilation);
    // Cargo starts to compile only once it has asked about every target.
    let Some(compilation) = compilations.into_iter().find_or_first(|call| call.target().is_some())
    else {
        bail!(
            "the cargo of rustc {} {} on the configuration of {}\n{}",
            toolchain.info.version(),
            finished.end,
            workspace.manifest.display(),
            process::excerpt(&finished.stderr)
        );
    };
    let probes = questions.iter().filter_map(|call| {
        let rustflags = call.0[call.rustflags_of_probe()?].to_vec();
        Some(Probe { target: call.target()?.to_owned(), rustflags })
    });
    let probes = probes.collect_vec();
    ensure!(
        compilation.target().is_none_or(|own| probes.iter().any(|probe| probe.target == own)),
        "the cargo of rustc {} asks about its targets in a way that asmgate cannot read",
        toolchain.info.version()
    );
    Ok(Survey { probes, compilation })
}

/// An unstable key lets a package choose a target of its own, which the empty package cannot show.
fn refuse_targets_of_packages(workspace: &Workspace) -> Result<()> {
    for package in &workspace.metadata.packages {
        let manifest = read_toml(package.manifest_path.as_ref())?;
        let Some(table) = manifest.get("package") else { continue };
        if let Some(target) = table.get("forced-target").or(table.get("default-target")) {
            bail!(
                "{} has a target of its own, {target}; choose one with --target",
                package.manifest_path
            );
        }
    }
    Ok(())
}
