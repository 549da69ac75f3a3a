//! The programs under `ui/`, and the one that is generated for each architecture.
//!
//! A written file is one check. It uses `ui_test`'s `//~` annotations and `//@ check-pass`, and two
//! directives of ours: `//@ targets: SELECTOR...`, which is required, and `//@ since: 1.N`. An error
//! of one compiler phase hides those of later phases, so each phase needs a file of its own.

use crate::arch::{self, inline_asm::InlineAsm};
use crate::model::Target;
use crate::model::inline_asm::{Conflict, Options};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use std::sync::Arc;

/// `ui/host` belongs to trybuild.
static WRITTEN: [(&str, Dir); 2] = [
    ("asm", include_dir!("$CARGO_MANIFEST_DIR/ui/asm")),
    ("atomics", include_dir!("$CARGO_MANIFEST_DIR/ui/atomics")),
];

/// One compiler call.
pub struct Program {
    /// As reports show it.
    pub path: String,
    /// The first release, by its minor number, that it is written for.
    pub since: u64,
    /// Lines that all its checks share.
    pub header: Arc<str>,
    pub parts: Vec<Part>,
}

/// The lines that make one check.
pub struct Part {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Program {
    pub fn text(&self) -> String {
        std::iter::once(&*self.header).chain(self.parts.iter().map(|part| &*part.text)).collect()
    }

    /// The index of the part that holds `line`; `None` for the header.
    pub fn part_at(&self, line: usize) -> Option<usize> {
        let mut rest = line.checked_sub(self.header.lines().count() + 1)?;
        self.parts.iter().position(|part| {
            rest.checked_sub(part.text.lines().count()).map(|after| rest = after).is_none()
        })
    }
}

/// The programs for `target` as rustc `1.minor` needs them. Their checks' names are the same for all releases.
pub fn programs(target: &Target, minor: u64) -> Vec<Program> {
    // Features and CPUs change nothing that these programs test.
    if arch::base_profile(target.triple()).name != target.name() {
        return Vec::new();
    }
    let files =
        WRITTEN.iter().flat_map(|(folder, files)| files.files().map(move |file| (folder, file)));
    let written = files.filter_map(|(folder, file)| {
        let text = file.contents_utf8()?;
        let directive = |name| text.lines().find_map(|line| line.strip_prefix(name));
        let mut selectors = directive("//@ targets:")?.split_whitespace();
        let name = format!("ui/{folder}/{}", file.path().file_stem()?.display());
        selectors.any(|selector| arch::selects(selector, target)).then(|| Program {
            path: format!("{name}.rs"),
            since: directive("//@ since: 1.")
                .and_then(|minor| minor.trim().parse().ok())
                .unwrap_or(0),
            header: "".into(),
            parts: vec![Part { name: name.into(), text: text.into() }],
        })
    });
    written.chain(InlineAsm::of(target).map(|facts| invalid_options(&facts, minor))).collect()
}

fn invalid_options(facts: &InlineAsm, minor: u64) -> Program {
    let part = |options: Options| {
        let conflict = options.conflicts(facts.has_att_syntax).next()?;
        // A `pure` block without an output would be wrong for a second reason.
        let needs_output = options.contains(Options::PURE) && !options.contains(Options::NORETURN);
        let output = format!("\"/* {{}} */\", out({}) _result", facts.class);
        let text = format!(
            "pub unsafe fn {}(mut _result: {}) {{\n    asm!({}, options({})); //~ ERROR: {}\n}}\n",
            options.keywords().join("_"),
            facts.integer,
            if needs_output { &output } else { "\"\"" },
            options.keywords().join(", "),
            key_phrase(conflict),
        );
        let name = format!("ui/asm/invalid_options/{}", options.name());
        Some(Part { name: name.into(), text: text.into() })
    };
    // A set with several conflicts may draw further errors.
    let allow_more = "//@ require-annotations-for-level: ICE";
    let header =
        format!("{allow_more}\n#![no_std]\n{}use core::arch::asm;\n", facts.feature_gate(minor));
    Program {
        path: "ui/asm/invalid_options.rs (generated)".to_owned(),
        since: facts.since,
        header: header.into(),
        parts: Options::sets().filter_map(part).collect(),
    }
}

fn key_phrase(conflict: Conflict) -> &'static str {
    match conflict {
        Conflict::NomemWithReadonly | Conflict::PureWithNoreturn => "mutually exclusive",
        Conflict::PureWithoutMemoryOption => "must be combined with either",
        Conflict::AttSyntaxOffX86 => "only supported on x86",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_opens_with_its_claim_and_names_known_targets() {
        for file in WRITTEN.iter().flat_map(|(_, folder)| folder.files()) {
            let text = file.contents_utf8().unwrap();
            let targets = text.lines().find_map(|line| line.strip_prefix("//@ targets: ")).unwrap();
            let is_known = |word| arch::selectors().any(|selector| selector == word);
            assert!(
                text.starts_with("//! ") && targets.split(' ').all(is_known),
                "{:?}",
                file.path()
            );
        }
    }

    #[test]
    fn a_line_belongs_to_the_part_that_holds_it() {
        let part = |text: &str| Part { name: "".into(), text: text.into() };
        let parts = vec![part("a\nb\n"), part("c\n")];
        let program = Program { path: String::new(), since: 0, header: "h\n".into(), parts };
        assert_eq!(
            [1, 2, 3, 4, 5].map(|line| program.part_at(line)),
            [None, Some(0), Some(0), Some(1), None]
        );
    }
}
