//! Renders a run or a gate's changes.

mod accepted;
pub mod audit;
pub mod bisect;
mod causes;
mod digest;
mod example;
mod faults;
mod gaps;
mod hits;
mod html;
mod json;
mod junit;
mod markdown;
mod sarif;
pub mod saved;
mod sites;
mod table;
pub mod terminal;
pub mod words;

use crate::gate::Comparison;
use crate::model::Run;
use crate::toolchain::files;
use anyhow::Context;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
    Junit,
    Markdown,
    Sarif,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// What goes to stdout
    #[arg(long, value_enum, default_value = "human")]
    pub format: Format,
    /// Also write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Reporting {
    /// Whether the reports asked for show the code of checks that passed.
    pub fn needs_evidence(&self) -> bool {
        self.html.is_some()
    }

    /// `repeat` is the command line that runs the same compiler on the same subject, before filters and `--target`.
    pub fn run(&self, run: &Run, strict: bool, repeat: &[String]) -> anyhow::Result<()> {
        let digest = digest::Digest::new(run, strict, repeat);
        match self.format {
            Format::Human => print_styled(|out| terminal::run(out, &digest)),
            Format::Json => print(|out| json::run(out, &digest)),
            Format::Junit => print(|out| junit::run(out, &digest)),
            Format::Markdown => print(|out| markdown::run(out, &digest)),
            Format::Sarif => print(|out| sarif::run(out, &digest)),
        }?;
        self.format.explain_on_stderr(&digest.problems);
        self.write_page(|| html::run(&digest))
    }

    /// `repeat` is the command line that compares the same two sides, before filters and `--target`.
    pub fn gate(&self, comparison: &Comparison, repeat: &[String]) -> anyhow::Result<()> {
        match self.format {
            Format::Human => print_styled(|out| terminal::gate(out, comparison, repeat)),
            Format::Json => print(|out| json::gate(out, comparison)),
            Format::Junit => print(|out| junit::gate(out, comparison)),
            Format::Markdown => print(|out| markdown::gate(out, comparison, repeat)),
            Format::Sarif => print(|out| sarif::gate(out, comparison)),
        }?;
        self.format.explain_on_stderr(&comparison.problems());
        self.write_page(|| html::gate(comparison, repeat))
    }

    fn write_page(&self, page: impl FnOnce() -> anyhow::Result<String>) -> anyhow::Result<()> {
        self.html.as_ref().map_or(Ok(()), |path| files::write_atomically(path, page()?.as_bytes()))
    }
}

impl Format {
    /// When stdout goes to a file, the log must still say why the exit status is 2.
    fn explain_on_stderr(self, problems: &[crate::model::Problem]) {
        if self != Format::Human {
            // There is nowhere left to report a failure of stderr.
            let _ = terminal::problems(&mut anstream::stderr(), problems);
        }
    }
}

/// Writes to a buffered stdout. A reader that leaves early, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    finish(BufWriter::with_capacity(1 << 16, io::stdout().lock()), write)
}

/// `print` for text with `anstyle` styles, which are dropped where colour is not wanted.
pub fn print_styled(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    finish(BufWriter::with_capacity(1 << 16, anstream::stdout().lock()), write)
}

fn finish(
    mut out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the report"),
    }
}

/// The report for people, with no colour.
pub fn plain(run: &Run, strict: bool, repeat: &[String]) -> String {
    let mut out = anstream::StripStream::new(Vec::new());
    terminal::run(&mut out, &digest::Digest::new(run, strict, repeat))
        .expect("a vector takes any bytes");
    String::from_utf8_lossy(&out.into_inner()).into_owned()
}
