//! Naming and fetching compilers with the real rustup, which reaches only a folder of the test's own.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;
mod distribution;

use common::{Output, write};
use distribution::{Distribution, OTHER_HOST, Release};

fn test(distribution: &Distribution, arguments: &str) -> Output {
    distribution.asmgate(&format!("test --suite suite --format json {arguments}"))
}

/// The version of the compiler that `name` stands for.
#[track_caller]
fn version_of(distribution: &Distribution, name: &str, installer: &str) -> String {
    let output = test(distribution, &format!("--toolchain {name} --installer {installer}"));
    output.exits(0).json()["compiler"]["version"].as_str().unwrap().to_owned()
}

#[test]
fn a_name_means_what_it_means_to_rustup() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release::new("stable", "1.92.0"));
    distribution.publish(Release::new("nightly", "1.94.0-nightly"));
    distribution.publish(Release::new("1.91.0", "1.91.0"));
    for name in [&format!("stable-{OTHER_HOST}"), "stable", "nightly", "1.91.0"] {
        distribution.install(name);
    }
    let architecture = distribution.host().split('-').next().unwrap();
    let last_word = distribution.host().rsplit('-').next().unwrap();
    let mut names =
        vec!["stable".to_owned(), "+stable".to_owned(), format!("stable-{architecture}")];
    names.extend((last_word == "gnu").then(|| "stable-gnu".to_owned()));
    for name in names {
        assert_eq!(version_of(&distribution, &name, "none"), "1.92.0", "{name}");
    }
    assert_eq!(version_of(&distribution, "+nightly", "none"), "1.94.0-nightly");
    assert_eq!(version_of(&distribution, "+1.91.0", "none"), "1.91.0");
    assert_eq!(version_of(&distribution, &format!("stable-{OTHER_HOST}"), "none"), "1.1.0");

    let linked = format!("rustup/toolchains/nightly-{}", distribution.host());
    std::fs::create_dir_all(distribution.path().join(&linked).join("lib")).unwrap();
    distribution.rustup(&format!("toolchain link stage1 {linked}"));
    assert_eq!(version_of(&distribution, "+stage1", "none"), "1.94.0-nightly");
}

#[test]
fn a_number_is_neither_its_beta_nor_another_hosts_release() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release::new("1.93.0-beta", "1.93.0-beta.2"));
    distribution.publish(Release::new("1.93.0", "1.93.0"));
    distribution.install("1.93.0-beta");
    distribution.install(&format!("1.93.0-{OTHER_HOST}"));
    for name in ["1.93.0", "1.93"] {
        let output = test(&distribution, &format!("--toolchain {name} --installer none"));
        output
            .exits(2)
            .says("is not installed")
            .says(&format!("`rustup toolchain install {name} "));
    }
    let doctor = distribution.asmgate("doctor --toolchain 1.93.0-beta").exits(0).stdout;
    let at_hand = doctor.lines().find(|line| line.starts_with("Releases at hand")).unwrap();
    assert!(at_hand.ends_with("none"), "{at_hand}");
    assert_eq!(version_of(&distribution, "1.93.0", "rustup"), "1.93.0");
}

#[test]
fn a_number_without_a_patch_is_the_newest_that_the_installer_has() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release::new("1.91.0", "1.91.0"));
    distribution.publish(Release::new("1.91", "1.91.1"));
    distribution.install("1.91.0");
    assert_eq!(version_of(&distribution, "1.91", "none"), "1.91.0");
    assert_eq!(version_of(&distribution, "1.91", "rustup"), "1.91.1");
}

#[test]
fn a_missing_toolchain_and_its_source_are_fetched_once() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release { has_source: true, ..Release::new("nightly", "1.90.0-nightly") });
    distribution.add_cross_case();
    let arguments = "--toolchain +nightly --installer rustup";
    let first = test(&distribution, arguments).exits(0).says("building core");
    assert_eq!(first.ids("passed").len(), 2);
    first
        .says("fetching with `rustup toolchain install nightly")
        .says("`rustup component add rust-src");
    assert!(!test(&distribution, arguments).exits(0).stderr.contains("fetching"));
}

#[test]
fn only_the_rustup_installer_downloads_through_the_proxy() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release::new("1.90.0", "1.90.0"));
    write(distribution.path(), "rust-toolchain.toml", "toolchain.channel = '1.90.0'");
    common::script(distribution.path(), "wrapper", r#"exec rustc +1.90.0 "$@""#);
    for arguments in
        ["--installer none", "--installer conda", "--installer none --toolchain ./wrapper"]
    {
        test(&distribution, arguments).exits(2).says("is not installed");
    }
    distribution.asmgate("doctor").exits(2).says("is not installed");
    assert_eq!(distribution.installed(), [""; 0]);
    test(&distribution, "--installer rustup")
        .exits(0)
        .says("fetching with `rustup toolchain install");
    assert_eq!(distribution.installed(), ["1.90.0"]);
}

#[test]
fn a_failed_fetch_gives_rustups_reason_and_the_command() {
    let Some(distribution) = Distribution::new() else { return };
    let output = test(&distribution, "--toolchain 1.90.0 --installer rustup").exits(2);
    assert!(
        !output.stderr.contains("backtrace") && !output.stderr.contains('\x1b'),
        "{}",
        output.stderr
    );
    output.says("file not found").says("`rustup toolchain install 1.90.0");

    distribution.publish(Release::new("1.90.0", "1.90.0"));
    distribution.add_cross_case();
    let remedy =
        format!("rustup component add rust-src --toolchain 1.90.0-{}", distribution.host());
    for (installer, reason) in [("rustup", "does not contain component"), ("none", "forbids")] {
        let arguments = format!("--toolchain 1.90.0 --installer {installer}");
        let output = test(&distribution, &arguments).exits(2).says(&remedy).says(reason);
        assert_eq!(output.ids("passed").len(), 1, "the host's case still runs");
        distribution.asmgate(&format!("test --suite suite {arguments}")).exits(2).says(reason);
    }
}

/// 1.91 is the newest release, and the nightly is the first compiler that is broken.
fn with_releases_up_to_a_nightly() -> Option<Distribution> {
    let distribution = Distribution::new()?;
    distribution.publish(Release::new("1.90.0", "1.90.0"));
    distribution.publish(Release::new("1.91", "1.91.1"));
    distribution.publish(Release { is_broken: true, ..Release::new("nightly", "1.93.0-nightly") });
    Some(distribution)
}

/// The last old compiler and the first new one.
#[track_caller]
fn bisect(distribution: &Distribution, ends: &str) -> [String; 2] {
    let arguments = format!("bisect {ends} bare --suite suite --installer rustup --format json");
    let report = distribution.asmgate(&arguments).exits(0).json();
    ["last_old", "first_new"].map(|field| report[field].as_str().unwrap().to_owned())
}

#[test]
fn bisect_does_not_ask_for_the_number_of_the_beta() {
    let Some(distribution) = with_releases_up_to_a_nightly() else { return };
    assert_eq!(bisect(&distribution, "1.90.0 nightly"), ["1.91.1", "nightly"]);
}

#[test]
fn bisect_tries_the_release_before_an_old_nightly() {
    let Some(distribution) = with_releases_up_to_a_nightly() else { return };
    distribution.publish(Release { is_broken: true, ..Release::new("1.92", "1.92.0") });
    distribution.publish(Release::new("stable", "1.94.0"));
    distribution.install("stable");
    assert_eq!(bisect(&distribution, "+1.90.0 +nightly"), ["1.91.1", "1.92.0"]);
}

#[test]
fn bisect_tries_the_release_that_an_old_beta_became() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release::new("beta", "1.90.0-beta.1"));
    for (channel, version) in [("1.90", "1.90.0"), ("1.91.0", "1.91.0")] {
        distribution.publish(Release { is_broken: true, ..Release::new(channel, version) });
    }
    assert_eq!(bisect(&distribution, "beta 1.91.0"), ["beta", "1.90.0"]);
}

#[test]
fn both_sides_are_fetched_before_either_is_built() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.add_cross_case();
    distribution.publish(Release { has_source: true, ..Release::new("1.90.0", "1.90.0") });
    distribution.publish(Release::new("1.91.0", "1.91.0"));
    // Before 1.85, `core` comes from rust-std.
    distribution.publish(Release { has_source: true, ..Release::new("1.80.0", "1.80.0") });
    distribution.publish(Release { has_cross_std: true, ..Release::new("1.81.0", "1.81.0") });
    let compare =
        |arguments| distribution.asmgate(&format!("{arguments} --suite suite --installer rustup"));
    for (arguments, missing, reason) in [
        ("gate 1.90.0 1.92.0", "the toolchain 1.92.0", "file not found"),
        ("gate 1.90.0 1.91.0", "rust-src for rustc 1.91.0", "does not contain component"),
        ("bisect 1.90.0 1.91.0 cross", "rust-src for rustc 1.91.0", "does not contain component"),
        (
            "gate 1.81.0 1.80.0",
            "rust-std-riscv32imc-unknown-none-elf for rustc 1.80.0",
            "`rustup target add",
        ),
    ] {
        compare(arguments).exits(2).says(&format!("{missing} is missing")).says(reason);
        assert!(!distribution.has_compiled(), "{arguments}");
    }
    // Nothing is fetched that the selected checks do not need.
    let output = compare("gate 1.90.0 1.91.0 bare").exits(0);
    assert!(distribution.has_compiled() && !output.stderr.contains("fetching"));
    let generated = "gate 1.90.0 1.91.0 atomics/fence --target riscv32imc --installer none";
    let output = distribution.asmgate(generated).exits(2).says("rust-src for rustc 1.91.0");
    assert!(!output.stderr.contains("building"));
}

#[test]
fn the_libraries_of_a_crate_are_fetched_before_it_is_built() {
    let Some(distribution) = Distribution::new() else { return };
    distribution.publish(Release { has_source: true, ..Release::new("1.90.0", "1.90.0") });
    distribution.publish(Release::new("1.91.0", "1.91.0"));
    write(distribution.path(), "own/Cargo.toml", "[package]\nname = 'own'\nedition = '2021'");
    for (source, missing) in [
        ("#![no_std]", "rust-src for rustc 1.91.0"),
        // 1.90.0 can build its `std` from rust-src.
        ("", "rust-std-riscv64gc-unknown-linux-gnu for rustc 1.91.0"),
    ] {
        write(distribution.path(), "own/src/lib.rs", source);
        let arguments =
            "gate 1.90.0 1.91.0 --manifest-path own --target riscv64gc --installer rustup";
        let output =
            distribution.asmgate(arguments).exits(2).says(&format!("{missing} is missing"));
        assert!(!output.stderr.contains("building"), "{}", output.stderr);
    }
}
