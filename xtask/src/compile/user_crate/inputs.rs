//! The record of what a build was given: packages, features, profile and flags.
//!
//! A gate compares two such records, so nothing here comes from the compiler's output. The files that
//! rustc reads depend on its version, through `cfg`s, and are unknown for a crate that it never reached.

use super::cargo::{Job, Output};
use super::configuration::Configuration;
use super::{Crates, read_toml, sources};
use crate::model::{Built, Package};
use anyhow::{Context, Result};
use itertools::Itertools;
use std::path::Path;

/// A line of `cargo tree`.
#[derive(Debug, PartialEq)]
struct Node<'a> {
    name: &'a str,
    version: &'a str,
    /// `None` for a package from a registry or a git repository.
    folder: Option<&'a Path>,
    features: Vec<&'a str>,
}

pub fn record(job: &Job, configuration: &Configuration, output: &Output) -> Result<Built> {
    let Configuration { rustflags, settings, .. } = configuration;
    let root = job.workspace.root();
    let mut built = Built {
        profile: format!("{} ({})", job.request.cargo_profile(), settings.join(", ")),
        rustflags: rustflags
            .iter()
            .map(|flag| flag.replace(&*root.to_string_lossy(), "."))
            .collect(),
        crates: job.request.crates.iter().map(Crates::option).collect(),
        ..Built::default()
    };
    let (tree, lockfile) = (job.tree(output)?, read_toml(&job.lockfile(&output.site))?);
    let nodes = tree.lines().filter(|line| !line.is_empty());
    let nodes = nodes
        .map(|line| Node::parse(line).with_context(|| format!("`cargo tree` printed {line:?}")));
    let nodes: Vec<_> = nodes.try_collect()?;
    for node in &nodes {
        built
            .features
            .extend(node.features.iter().map(|feature| format!("{}/{feature}", node.name)));
    }
    for node in nodes.iter().unique_by(|node| (node.name, node.version, node.folder)) {
        let (source, digest) = match node.folder.map(|folder| output.site.mirror.original(folder)) {
            Some(folder) => (
                path_from(root, &folder),
                sources::digest(&folder, job.request.is_for_development())?.to_string(),
            ),
            None => (node.locked(&lockfile, "source"), node.locked(&lockfile, "checksum")),
        };
        let (name, version) = (node.name.to_owned(), node.version.to_owned());
        built.packages.insert(Package { name, version, source, digest });
    }
    Ok(built)
}

impl<'a> Node<'a> {
    /// `NAME vVERSION (proc-macro) (SOURCE)|FEATURES|`, where both parentheses may be absent.
    fn parse(line: &'a str) -> Option<Self> {
        let (_, features, package) = line.rsplitn(3, '|').next_tuple()?;
        let (name, rest) = package.split_once(" v")?;
        let (version, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let source = rest.trim_start_matches("(proc-macro)").trim_start();
        let source = source.strip_prefix('(').and_then(|source| source.strip_suffix(')'));
        let folder = source.map(Path::new).filter(|path| path.has_root());
        let features = features.split(',').filter(|feature| !feature.is_empty()).collect();
        Some(Self { name, version, folder, features })
    }

    /// What the lockfile says under `key` of this package.
    fn locked(&self, lockfile: &toml::Table, key: &str) -> String {
        let text = |entry: &toml::Value, key: &str| Some(entry.get(key)?.as_str()?.to_owned());
        let entries = lockfile.get("package").and_then(toml::Value::as_array).into_iter().flatten();
        let own = entries.filter(|entry| {
            text(entry, "name").as_deref() == Some(self.name)
                && text(entry, "version").as_deref() == Some(self.version)
        });
        own.filter_map(|entry| text(entry, key)).join(" ")
    }
}

/// The way from `root` to `folder`, spelt alike on every host.
fn path_from(root: &Path, folder: &Path) -> String {
    let way = sources::relative(folder, root);
    if way.is_empty() { ".".to_owned() } else { way }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_the_tree_gives_the_folder_of_a_local_package_alone() {
        let node = |folder: Option<&'static str>, features: &[&'static str]| {
            Some(Node {
                name: "a",
                version: "1.0.0",
                folder: folder.map(Path::new),
                features: features.into(),
            })
        };
        assert_eq!(Node::parse("a v1.0.0|x,y| (*)"), node(None, &["x", "y"]));
        assert_eq!(Node::parse("a v1.0.0 (proc-macro)||"), node(None, &[]));
        assert_eq!(Node::parse("a v1.0.0 (https://example.org/a#12ab)||"), node(None, &[]));
        let odd = "a v1.0.0 (proc-macro) (/my v2 (old)|new)|x|";
        assert_eq!(Node::parse(odd), node(Some("/my v2 (old)|new"), &["x"]));
        assert_eq!(Node::parse("[build-dependencies]"), None);
    }
}
