//! The few pieces of Markdown that the pages are made of.

use crate::model::Rule;
use itertools::Itertools;

pub fn table<Cell: AsRef<str>>(
    header: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell>>,
) -> String {
    let rows = rows.into_iter().map(|row| {
        format!(
            "| {} |\n",
            row.into_iter().map(|cell| cell.as_ref().replace('|', "\\|")).join(" | ")
        )
    });
    format!(
        "| {} |\n|{}\n{}",
        header.iter().map(AsRef::as_ref).join(" | "),
        "---|".repeat(header.len()),
        rows.collect::<String>()
    )
}

pub fn block(language: &str, text: &str) -> String {
    format!("```{language}\n{}\n```\n", text.trim_matches('\n').replace('\t', " "))
}

/// Each of `items` as code, with commas between.
pub fn codes(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).join(", ")
}

pub fn rules<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> String {
    let row = |rule: &Rule| {
        [
            format!("`{}`", rule.name),
            rule.meaning.to_owned(),
            format!("{} ({})", rule.source, rule.basis),
        ]
    };
    table(&["Rule", "Meaning", "Source"], rules.into_iter().unique_by(|rule| rule.name).map(row))
}
