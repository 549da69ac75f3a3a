//! Reports for people at a terminal.

mod gate;
mod run;

pub(super) use gate::gate;
pub(super) use run::run;

use super::words::{self, printable};
use crate::model::{Location, Problem};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use std::io::{self, Write};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTICE: Style = AnsiColor::Yellow.on_default().bold();

/// How many lines of one listing a report shows.
const LISTING_LINES: usize = 40;

/// Writes each problem as a compiler would: message, file, line and help.
pub fn problems(out: &mut dyn Write, problems: &[Problem]) -> io::Result<()> {
    for problem in problems {
        let message = match &problem.profile {
            Some(profile) if !problem.message.contains(profile) => {
                format!("{profile}: {}", problem.message)
            }
            _ => problem.message.clone(),
        };
        diagnostic(out, None, &message, problem.location.as_ref(), problem.help.as_deref())?;
        writeln!(out)?;
    }
    Ok(())
}

fn diagnostic(
    out: &mut dyn Write,
    rule: Option<&str>,
    message: &str,
    location: Option<&Location>,
    help: Option<&str>,
) -> io::Result<()> {
    let (headline, details) = message.split_once('\n').unwrap_or((message, ""));
    let mut title = Level::ERROR.primary_title(printable(headline));
    if let Some(rule) = rule {
        title = title.id(printable(rule));
    }
    let mut group = Group::with_title(title);
    if let Some(Location { file, line, text }) = location {
        let text = printable(text.trim_end());
        let marked = text.len() - text.trim_start().len()..text.len();
        group = if marked.is_empty() {
            group.element(Origin::path(printable(file)).line(*line))
        } else {
            let snippet = Snippet::source(text).path(printable(file)).line_start(*line);
            group.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
        };
    }
    let details = words::excerpt(details, 2 * LISTING_LINES);
    if !details.is_empty() {
        group = group.element(Level::NOTE.no_name().message(printable(&details)));
    }
    group = group.elements(help.map(|help| Level::HELP.message(printable(help))));
    writeln!(out, "{}", Renderer::styled().render(&[group]))
}

/// A label and its text on one line.
fn field(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "  {DIM}{label}:{DIM:#} {}", printable(text))
}

fn listing(out: &mut dyn Write, title: &str, text: &str) -> io::Result<()> {
    writeln!(out, "  {DIM}{title}:{DIM:#}")?;
    let text = words::excerpt(text, LISTING_LINES);
    printable(&text).lines().try_for_each(|line| writeln!(out, "    {line}"))
}
