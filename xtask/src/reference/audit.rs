//! The rules of `audit`, each with its wrong and right blocks from audit/.

use super::markdown;
use crate::model::audit::Rule;
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use strum::IntoEnumIterator;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/audit");

/// The stem of each file and its title, in the order of the page.
pub const ARCHITECTURES: [(&str, &str); 11] = [
    ("x86_64", "x86_64"),
    ("x86", "x86"),
    ("aarch64", "AArch64"),
    ("arm", "Arm"),
    ("thumb", "Thumb"),
    ("riscv", "RISC-V"),
    ("powerpc", "PowerPC"),
    ("s390x", "s390x"),
    ("loongarch", "LoongArch"),
    ("mips", "MIPS"),
    ("avr", "AVR"),
];

/// A function in a file of cases.
pub struct Function<'s> {
    pub module: &'s str,
    pub name: &'s str,
    /// With its comment, and without the indentation of its module.
    pub text: String,
}

impl Function<'_> {
    /// The rule that its module is named after.
    pub fn rule(&self) -> Option<Rule> {
        self.module.replace('_', "-").parse().ok()
    }
}

/// Those of the top-level modules, which the indentation tells.
pub fn functions(source: &str) -> Vec<Function<'_>> {
    let (mut functions, mut lines) = (Vec::new(), Vec::new());
    let (mut module, mut name) = (None, "");
    for line in source.lines() {
        if let Some(rest) = line.strip_prefix("pub mod ") {
            module = rest.strip_suffix(" {");
        }
        let (Some(module), Some(line)) = (module, line.strip_prefix("    ")) else { continue };
        if let Some(rest) = line.strip_prefix("pub unsafe fn ") {
            name = rest.split(['(', '<']).next().unwrap_or(rest);
        }
        lines.extend((!line.starts_with("use ")).then_some(line));
        if line == "}" {
            functions.push(Function { module, name, text: lines.drain(..).join("\n") });
        }
    }
    functions
}

pub fn rules() -> String {
    let row = |rule: Rule| {
        [
            format!("[`{rule}`](#{rule})"),
            rule.level().to_string(),
            rule.meaning().to_owned(),
            format!("[{}]({})", rule.section(), rule.link()),
        ]
    };
    markdown::table(&["Rule", "Level", "Meaning", "Rust Reference"], Rule::iter().map(row))
}

/// A section for each rule, in which the first architecture is open and the others are folded.
pub fn cases() -> Result<String> {
    let read = |&(stem, title): &(&str, &'static str)| {
        let source = CASES.get_file(format!("{stem}.rs")).and_then(|file| file.contents_utf8());
        source.map(|own| (title, functions(own))).with_context(|| format!("no audit/{stem}.rs"))
    };
    let files: Vec<_> = ARCHITECTURES.iter().map(read).try_collect()?;
    let section = |rule: Rule| {
        let blocks = files.iter().filter_map(|(title, functions)| {
            let own = functions.iter().filter(|own| own.rule() == Some(rule));
            let code = own.map(|own| &own.text).join("\n\n");
            (!code.is_empty()).then(|| (title, markdown::block("rust", &code)))
        });
        let mut shown = blocks.enumerate().map(|(position, (title, block))| match position {
            0 => format!("On {title}:\n\n{block}"),
            _ => format!("<details><summary>{title}</summary>\n\n{block}\n</details>\n"),
        });
        format!("### {rule}\n\n{}. {}", rule.meaning(), shown.join("\n"))
    };
    Ok(Rule::iter().map(section).join("\n"))
}
