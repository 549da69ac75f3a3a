//! Verbose assembly from a stable compiler, without a crate's seeing the difference.
//!
//! The option is unstable. `-Zallow-features=` keeps `#![feature]` refused by an unlocked compiler, but
//! nothing hides its unstable `cfg(target_feature)`s. A crate whose sources name one is compiled locked.

use super::{SEPARATOR, TELLTALES, VERBOSE, variable};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn needs_unlocking() -> bool {
    !variable(TELLTALES).is_empty()
}

pub fn make_verbose(rustc: &mut Command) {
    let option = variable(VERBOSE);
    if !option.is_empty() {
        rustc.arg(option);
        if needs_unlocking() {
            rustc.env("RUSTC_BOOTSTRAP", "1").arg("-Zallow-features=");
        }
    }
}

/// Whether the crate whose sources are listed in `dep_info` could tell that the compiler is unlocked.
pub fn is_seen(dep_info: &Path) -> bool {
    any_source(dep_info, |text, telltale| text.contains(telltale))
}

/// Whether its macros could let other crates tell.
pub fn is_seen_by_macros(dep_info: &Path, is_procedural: bool) -> bool {
    any_source(dep_info, |text, telltale| {
        text.contains(telltale)
            && (is_procedural || exported_macros(text).any(|body| body.contains(telltale)))
    })
}

fn any_source(dep_info: &Path, tells: impl Fn(&str, &str) -> bool) -> bool {
    if !needs_unlocking() {
        return false;
    }
    let telltales = variable(TELLTALES);
    let sources = prerequisites(&fs::read_to_string(dep_info).unwrap_or_default());
    let mut texts = sources.iter().filter_map(|path| fs::read_to_string(path).ok());
    texts.any(|text| telltales.split(SEPARATOR).any(|telltale| tells(&text, telltale)))
}

/// The text from each `macro_export` to the bracket that closes its macro.
fn exported_macros(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("macro_export").filter_map(move |(attribute, _)| {
        let rest = &text[attribute..];
        let rest = &rest[rest.find("macro_rules!")?..];
        let mut depth = 0;
        let end = rest.find(|letter| {
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            depth == 0 && ")]}".contains(letter)
        });
        Some(&rest[..end.unwrap_or(rest.len())])
    })
}

/// The files after the colon in the first rule of a makefile.
pub fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let files = rule.lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default().1;
    files.replace("\\ ", "\0").split(' ').map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prerequisite_may_hold_a_space() {
        let paths = prerequisites("/t/liba.rlib: /my\\ work/lib.rs /b.rs\n");
        assert_eq!(paths, [Path::new("/my work/lib.rs"), Path::new("/b.rs")]);
    }

    #[test]
    fn an_exported_macro_ends_with_its_own_bracket() {
        let text = "macro_rules! a { () => { x } }\n#[macro_export]\n#[doc(hidden)]\n\
            macro_rules! b { () => { y }; (é) => { z } }\nfn w() {}";
        let found: Vec<_> = exported_macros(text).collect();
        assert_eq!(found, ["macro_rules! b { () => { y }; (é) => { z } "]);
    }
}
