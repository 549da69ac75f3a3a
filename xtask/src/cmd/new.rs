//! `new`: scaffold a case file.

use crate::model::Exit;
use crate::suite::Suite;
use crate::toolchain::progress;
use anyhow::{Context, Result, bail, ensure};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; `.rs` is added if it has no extension
    path: PathBuf,
    /// The folder of cases that PATH lies in
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// A triple, a profile or a family for the case to cover
    #[arg(long = "target", value_name = "T", default_value = "host")]
    targets: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut path = args.suite.clone().unwrap_or_default().join(&args.path);
    ensure!(
        !path.is_dir() && path.file_name().is_some(),
        "{} is a folder; name a file in it",
        path.display()
    );
    if path.extension().is_none() {
        path.set_extension("rs");
    }
    ensure!(path.extension() == Some("rs".as_ref()), "{} must end in `.rs`", path.display());
    let text = scaffold(&function_name(&path), &args.targets)?;

    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let write = || {
        folder.map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::File::create_new(&path)?.write_all(text.as_bytes())
    };
    match write() {
        Err(error)
            if error.kind() == ErrorKind::AlreadyExists && path.is_symlink() | path.is_file() =>
        {
            bail!("{} exists already; choose another name", path.display())
        }
        result => result.with_context(|| format!("cannot write {}", path.display()))?,
    }
    let suite = args.suite.as_deref().or(folder).unwrap_or(&path).to_string_lossy();
    let suite = shlex::try_quote(&suite)?;
    progress::note(&format!(
        "wrote {}\nedit it, then draft its checks: cargo asmgate test --suite {suite} --bless",
        path.display()
    ));
    Ok(Exit::Success)
}

/// Named after the file, since files that share a symbol cannot share a compiler call.
fn function_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // The prefix keeps it from being a keyword, a number or a function of the C library.
    format!("check_{}", stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

fn scaffold(function: &str, targets: &[String]) -> Result<String> {
    ensure!(!targets.iter().any(|target| target.contains('\n')), "a target is one word");
    let text = format!(
        "//! Say here what this case proves.
//@ targets: {}
use core::sync::atomic::{{AtomicBool, Ordering}};

//@ draft
#[unsafe(no_mangle)]
pub fn {function}(flag: &AtomicBool) {{
    flag.store(true, Ordering::Release);
}}
",
        targets.join(" ")
    );
    let with_check = text.replace("//@ draft", "// IR: store");
    if let Some(problem) = Suite::from_text("new.rs", &with_check).problems.pop() {
        bail!("{}; {}", problem.message, problem.help.unwrap_or_default());
    }
    Ok(text)
}
