//! Renders an audit.

mod documents;
pub mod gaps;
mod terminal;
pub mod words;

use super::{Format, print, print_styled};
use crate::model::audit::Audit;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// What goes to stdout
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

impl Reporting {
    pub fn audit(&self, audit: &Audit) -> Result<()> {
        match self.format {
            Format::Human => print_styled(|out| terminal::audit(out, audit)),
            Format::Json => print(|out| documents::json(out, audit)),
            Format::Junit => print(|out| documents::junit(out, audit)),
            Format::Markdown => print(|out| documents::markdown(out, audit)),
            Format::Sarif => print(|out| super::sarif::audit(out, audit)),
        }?;
        self.format.explain_on_stderr(&audit.problems);
        Ok(())
    }

    pub fn list(&self, audit: &Audit) -> Result<()> {
        match self.format {
            Format::Human => print_styled(|out| terminal::list(out, audit)),
            Format::Json => self.audit(audit),
            _ => bail!("--list has only the formats `human` and `json`"),
        }
    }
}
