//! Listings of real crates, saved so that the tests need no compiler and no download.

use asmgate::model::{Profile, Target};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub const TRIPLES: [&str; 5] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-none",
    "thumbv7m-none-eabi",
    "riscv32imac-unknown-none-elf",
    "powerpc64le-unknown-linux-gnu",
];

/// Stands between the parts of a file: the target's cfg, its specification, the IR and the assembly.
pub const SEPARATOR: &str = "\n\u{c}\n";

pub struct Sample {
    pub target: Target,
    pub ir: String,
    pub asm: String,
}

pub static CORPUS: LazyLock<[Sample; 5]> = LazyLock::new(|| TRIPLES.map(Sample::read));

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sites")
}

pub fn path(triple: &str) -> PathBuf {
    folder().join(format!("listings/{triple}.gz"))
}

/// By the first word of its triple.
pub fn sample(name: &str) -> &'static Sample {
    CORPUS.iter().find(|sample| sample.target.triple().starts_with(name)).unwrap()
}

impl Sample {
    fn read(triple: &str) -> Self {
        let file = std::fs::File::open(path(triple)).unwrap();
        let text = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
        let (cfg, specification, ir, asm) = text.split(SEPARATOR).collect_tuple().unwrap();
        let specification = serde_json::from_str(specification).unwrap();
        let target = Target::new(Profile::plain(triple).into(), cfg, &specification);
        Self { target, ir: ir.to_owned(), asm: asm.to_owned() }
    }

    /// The lines of a function, with the jump tables that follow it.
    pub fn lines(&self, symbol: &str) -> Vec<&str> {
        let mut lines = self
            .asm
            .lines()
            .skip_while(|line| line.strip_prefix(symbol).is_none_or(|rest| !rest.starts_with(':')));
        let label = lines.next();
        label
            .into_iter()
            .chain(lines.take_while(|line| !line.contains("-- Begin function")))
            .collect()
    }
}
