//! Answers "what does this become, and why?": `show`, and the pages under docs/reference/.

mod architecture;
pub mod audit;
mod explain;
mod inserts;
mod markdown;
pub mod query;
mod tables;
pub mod terminal;

use crate::arch;
use crate::pipeline::Catalog;
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use rayon::prelude::*;

/// The compiler whose output the checked-in pages show.
pub const RELEASE: &str = "1.95.0";

const BANNER: &str =
    "<!-- Written by `cargo xtask docs` from xtask/src/reference/; do not edit. -->\n";

/// Prose with inserts; `inserts` lists them.
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/xtask/src/reference/pages");

pub struct Page {
    pub file: String,
    pub text: String,
}

/// Fails if an example that a page presents as true does not hold.
pub fn pages(catalog: &Catalog) -> Result<Vec<Page>> {
    let written = TEMPLATES.files().collect::<Vec<_>>().into_par_iter().map(|template| {
        let file = template.path().display().to_string();
        let text = inserts::fill(template.contents_utf8().unwrap_or_default(), catalog);
        Ok((text.with_context(|| format!("cannot write {file}"))?, file))
    });
    let architectures = arch::ALL.par_iter().filter_map(|architecture| {
        let text = architecture::page(catalog, architecture).transpose()?;
        Some(text.map(|text| (text, architecture::file(architecture))))
    });
    let footer =
        format!("\n---\nOutput is that of {}. [All pages](README.md)\n", catalog.toolchain.info);
    let page = |(text, file): (String, String)| Page {
        file,
        text: format!("{BANNER}{}\n{footer}", text.trim_end()),
    };
    written.chain(architectures).map(|made| made.map(page)).collect()
}

pub fn is_generated(text: &str) -> bool {
    text.starts_with(BANNER.trim_end())
}
