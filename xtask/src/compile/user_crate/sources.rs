//! One digest for the sources of a local package, whatever compiles them and wherever they lie.

use super::read_toml;
use crate::toolchain::files;
use anyhow::Result;
use itertools::Itertools;
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use walkdir::{DirEntry, WalkDir};

/// Covers the edition, the Rust files of the library, programs and build script, and each file that
/// one of them names in a string, as `include_str!`, `#[path]` and build scripts do.
/// `with_development` adds the tests, benches and examples.
pub fn digest(package: &Path, with_development: bool) -> Result<blake3::Hash> {
    static NAMED_FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""/?([^"\n]{1,255}\.\w+)""#).expect("the pattern is valid"));
    static LINE_ENDING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^\u{feff}|\r+(\n)").expect("the pattern is valid"));
    let package = package.canonicalize()?;
    let manifest = toml::Value::Table(read_toml(&package.join("Cargo.toml"))?);
    let mut queue = rust_files(&package, &manifest, with_development);
    let mut digests = BTreeMap::new();
    while let Some(path) = queue.pop() {
        let path = path.canonicalize()?;
        let name = relative(&path, &package);
        if digests.contains_key(&name) {
            continue;
        }
        let bytes = files::read(&path, u64::from(u32::MAX))?;
        digests.insert(name, blake3::hash(&LINE_ENDING.replace_all(&bytes, &b"$1"[..])));
        if is_rust(&path) {
            for found in NAMED_FILE.captures_iter(&bytes) {
                let name = String::from_utf8_lossy(&found[1]);
                let places = [path.with_file_name("").join(&*name), package.join(&*name)];
                queue.extend(places.into_iter().filter(|place| place.is_file()));
            }
        }
    }
    let edition = manifest.get("package").and_then(|table| table.get("edition"));
    let files = digests.iter().map(|(name, digest)| format!("{name} {digest}"));
    Ok(blake3::hash(files.chain(edition.map(toml::Value::to_string)).join("\n").as_bytes()))
}

pub fn texts(package: &Path) -> Result<Vec<String>> {
    let manifest = toml::Value::Table(read_toml(&package.join("Cargo.toml"))?);
    let bytes = rust_files(package, &manifest, false)
        .into_iter()
        .map(|path| files::read(&path, u32::MAX.into()));
    bytes.map_ok(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

/// The way from `start` to `path`, with `/` between its parts.
pub fn relative(path: &Path, start: &Path) -> String {
    let shared = path.iter().zip(start).take_while(|(own, other)| own == other).count();
    let up = start.iter().skip(shared).map(|_| "..".into());
    up.chain(path.iter().skip(shared).map(|part| part.to_string_lossy())).join("/")
}

/// Those at the top of the package, under `src`, and under each folder to which the manifest moves a crate.
fn rust_files(package: &Path, manifest: &toml::Value, with_development: bool) -> Vec<PathBuf> {
    const DEVELOPMENT: [(&str, &str); 3] =
        [("test", "tests"), ("bench", "benches"), ("example", "examples")];
    let (added, left_out) =
        DEVELOPMENT.split_at(if with_development { DEVELOPMENT.len() } else { 0 });
    let kinds = || [("bin", "src")].iter().chain(added);
    let tables = kinds().filter_map(|(key, _)| manifest.get(key)?.as_array()).flatten();
    let roots = tables.chain(manifest.get("lib")).filter_map(|table| table.get("path")?.as_str());
    let script = manifest.get("package").and_then(|table| table.get("build")?.as_str());
    let roots = roots.chain(script.filter(|path| path.contains('/')));
    let folders = roots.filter_map(|root| Some(package.join(root).parent()?.to_owned()));
    let walks =
        folders.chain(kinds().map(|(_, usual)| package.join(usual))).unique().map(WalkDir::new);
    let is_left_out = |entry: &DirEntry| {
        let is_for_development =
            left_out.iter().any(|(_, name)| entry.path() == package.join(name));
        // Another package, or a target folder.
        let is_foreign =
            ["Cargo.toml", "CACHEDIR.TAG"].iter().any(|name| entry.path().join(name).exists());
        entry.depth() > 0
            && (is_for_development
                || is_foreign
                || entry.file_name().as_encoded_bytes().starts_with(b"."))
    };
    let walks = walks.chain([WalkDir::new(package).max_depth(1)]);
    let entries = walks.flat_map(|walk| {
        walk.follow_links(true).into_iter().filter_entry(|entry| !is_left_out(entry))
    });
    entries
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| is_rust(path) && path.is_file())
        .collect()
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [(&str, &str); 8] = [
        ("own/Cargo.toml", "[package]\nedition = '2021'\n[[bin]]\npath = 'tool/main.rs'\n"),
        ("own/src/lib.rs", "#[path = \"../../shared.rs\"]\nmod shared;\n"),
        ("shared.rs", "global_asm!(include_str!(\"start.s\"));\n"),
        ("start.s", "nop\n"),
        ("own/tool/part.rs", "\n"),
        ("own/build.rs", "\n"),
        ("own/tests/test.rs", "\n"),
        ("own/README.md", "\n"),
    ];

    fn digest_with(edit: impl Fn(&str, &str) -> String) -> blake3::Hash {
        let folder = tempfile::TempDir::new().unwrap();
        for (name, text) in FILES {
            files::write_atomically(&folder.path().join(name), edit(name, text).as_bytes())
                .unwrap();
        }
        digest(&folder.path().join("own"), false).unwrap()
    }

    #[test]
    fn only_an_edit_of_a_source_changes_the_digest() {
        let plain = digest_with(|_, text| text.to_owned());
        assert_eq!(plain, digest_with(|_, text| format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        assert_ne!(plain, digest_with(|_, text| text.replace("2021", "2024")));
        let matters = |edited: &&str| {
            plain
                != digest_with(|name, text| {
                    text.to_owned() + if name == *edited { "#" } else { "" }
                })
        };
        assert_eq!(
            FILES.map(|(name, _)| name).into_iter().filter(matters).collect_vec(),
            ["own/src/lib.rs", "shared.rs", "start.s", "own/tool/part.rs", "own/build.rs"]
        );
    }
}
