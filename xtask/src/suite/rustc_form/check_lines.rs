//! Finds check lines as FileCheck does.

use crate::model::checks::{CheckLine, FileCheckOptions, Kind};
use crate::model::{Location, Problem};
use crate::suite::check_line::{self, Reading, is_word_character, split_word};
use crate::suite::file::CaseFile;
use crate::suite::mistake::Mistake;
use crate::suite::pattern;
use std::sync::Arc;

/// What `filecheck-flags` say.
#[derive(Default)]
pub struct Flags {
    pub prefixes: Vec<String>,
    pub options: FileCheckOptions,
    /// From `--implicit-check-not`.
    forbidden: Vec<Arc<CheckLine>>,
    pub unsupported: Option<String>,
}

impl Flags {
    pub fn add(&mut self, flags: &[String], location: &Location) -> Result<(), Mistake> {
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            let no_value =
                || Mistake::new(format!("`{flag}` has no value"), "write it after a `=`");
            if let Some(definition) = flag.strip_prefix("-D").filter(|rest| !rest.starts_with('#'))
            {
                let (name, value) = definition.split_once('=').ok_or_else(no_value)?;
                self.options.definitions.push((pattern::variable_name(name)?, value.to_owned()));
                continue;
            }
            let bare = flag.trim_start_matches('-');
            let (name, joined) = bare.split_once('=').map_or((bare, None), |(n, v)| (n, Some(v)));
            let mut value =
                || joined.or_else(|| flags.next().map(String::as_str)).ok_or_else(no_value);
            match name {
                "check-prefix" | "check-prefixes" => {
                    self.prefixes.extend(value()?.split(',').map(str::to_owned))
                }
                "implicit-check-not" => {
                    let line = check_line::parse(
                        "--implicit-check-not",
                        Kind::Not,
                        value()?,
                        Reading::Pattern,
                        location.clone(),
                    )?;
                    self.forbidden.push(Arc::new(line));
                }
                "enable-var-scope" if joined.is_none() => self.options.scoped_variables = true,
                "dump-input" | "dump-input-context" | "dump-input-filter" => drop(value()?),
                "allow-unused-prefixes" | "v" | "vv" => {}
                _ => drop(self.unsupported.get_or_insert(format!("filecheck-flags: {flag}"))),
            }
        }
        Ok(())
    }

    /// Puts the lines of `--implicit-check-not` at the start and after each ordered line.
    pub fn weave(&self, lines: Vec<Arc<CheckLine>>) -> Vec<Arc<CheckLine>> {
        let mut woven = self.forbidden.clone();
        for line in lines {
            let is_ordered = line.kind.is_ordered();
            woven.push(line);
            woven.extend(self.forbidden.iter().filter(|_| is_ordered).cloned());
        }
        woven
    }
}

/// The lines with one of `prefixes`, wherever in a line of the file they begin.
pub fn read(file: &CaseFile, prefixes: &[&str]) -> Result<Vec<Arc<CheckLine>>, Problem> {
    let mut lines = Vec::new();
    for (number, text) in file.lines().filter(|(_, text)| text.contains(':')) {
        let found = first_in(text, prefixes).and_then(|found| {
            let parse = |(head, kind, reading, pattern)| {
                check_line::parse(head, kind, pattern, reading, file.location(number, text))
            };
            found.map(parse).transpose()
        });
        lines.extend(found.map_err(|mistake| file.problem(number, mistake))?.map(Arc::new));
    }
    Ok(lines)
}

/// What stands before the colon, the kind, how to read the pattern, and the pattern.
type Found<'a> = (&'a str, Kind, Reading, &'a str);

pub fn first_in<'a>(mut text: &'a str, prefixes: &[&str]) -> Result<Option<Found<'a>>, Mistake> {
    while let Some(start) = text.find(is_word_character) {
        let (word, rest) = split_word(&text[start..]);
        text = rest;
        let literal = rest.strip_prefix("{LITERAL}:").map(|pattern| (pattern, Reading::Literal));
        let Some((pattern, reading)) =
            rest.strip_prefix(':').map(|p| (p, Reading::Pattern)).or(literal)
        else {
            continue;
        };
        let own = prefixes.iter().filter(|prefix| word.starts_with(**prefix));
        let Some(prefix) = own.max_by_key(|prefix| prefix.len()) else {
            if matches!(word, "COM" | "RUN") {
                break;
            }
            continue;
        };
        let suffix = &word[prefix.len()..];
        if let Some(kind) = check_line::kind(suffix) {
            return Ok(Some((word, kind, reading, pattern)));
        }
        // These FileCheck refuses too, wherever they stand.
        let is_combined = suffix
            .strip_prefix("-NOT")
            .or(suffix.strip_suffix("-NOT"))
            .is_some_and(|other| check_line::kind(other).is_some());
        if is_combined
            || suffix.starts_with("-COUNT-")
            || check_line::kind(&suffix.replace('_', "-")).is_some()
        {
            return Err(check_line::unknown_suffix(prefix, suffix));
        }
    }
    Ok(None)
}
