//! Where a block stands, as a user would look for it.

use crate::compile::user_crate::{Build, Unit};
use crate::listing::ir::SourceLine;
use crate::model::audit::{Audited, Verdict, Written};
use crate::pipeline::user_crate::sources::Sources;
use itertools::Itertools;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// No more of a block's source is kept.
const MOST_LINES: usize = 200;

pub struct Places<'a> {
    pub build: &'a Build<'a>,
    pub units: &'a [Unit],
    pub sources: Sources<'a>,
    pub target: &'a str,
}

impl Places<'_> {
    pub fn locate(&mut self, unit: &Unit, written: Written, verdict: Verdict) -> Audited {
        let span = written.span.as_ref();
        let file =
            unit.working_folder.join(span.map_or_else(|| unit.root(), |span| span.file.clone()));
        let (first, last) = span.map_or((1, 0), |span| (span.start.0, span.end.0));
        let mut location = self.sources.locate(&SourceLine { file: file.clone(), line: first });
        let mut lines = (first..=last)
            .take(MOST_LINES)
            .map(|line| self.sources.locate(&SourceLine { file: file.clone(), line }).text);
        location.text = lines.join("\n");
        // A macro's block is its author's, wherever it is expanded.
        let holders = self.units.iter().filter(|own| file.starts_with(&own.package_folder));
        let innermost = holders
            .max_by_key(|own| (own.package_folder.as_os_str().len(), own.label == unit.label));
        let writer = innermost.filter(|_| !self.build.is_generated(&file)).unwrap_or(unit);
        Audited {
            function: format!("{}::{}", unit.name, self.name_impls(unit, &written.function)),
            block: written.block,
            verdict,
            target: self.target.to_owned(),
            package: writer.package.clone(),
            version: writer.version.clone(),
            is_dependency: !writer.is_selected,
            location,
            column: span.map_or(1, |span| span.start.1),
        }
    }

    /// MIR gives an `impl` by its place. The type that it is for is read from there.
    fn name_impls(&mut self, unit: &Unit, function: &str) -> String {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [
                r"<impl at (.*?):(\d+):(\d+): (\d+):\d+>",
                r"^(?:unsafe )?impl(?:<.*?>+)? (?:.*? for )?&?(?:mut |dyn )?(?:\w+::)*(\w+)",
            ]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let [place, header] = &*PATTERNS;
        let name = |found: &Captures| {
            let [line, column] = [2, 3].map(|group| found[group].parse().unwrap_or(1usize));
            let file = unit.working_folder.join(&found[1]);
            let last = found[4].parse().unwrap_or(line);
            let mut lines = (line..=last)
                .map(|line| self.sources.locate(&SourceLine { file: file.clone(), line }).text);
            let text: String = lines.join(" ").chars().skip(column - 1).collect();
            let text = text.split_whitespace().join(" ");
            header.captures(&text).map_or("{impl}".to_owned(), |found| found[1].to_owned())
        };
        place.replace_all(function, name).replace("{impl}", "<impl>")
    }
}
