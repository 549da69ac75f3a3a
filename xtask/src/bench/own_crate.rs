//! `test` on a real crate, against cargo's own build of it.

use super::row::{Goal, Row};
use super::{Bench, timing};
use crate::toolchain::files::write_atomically;
use anyhow::Result;
use std::path::{Path, PathBuf};

const MANIFEST: &str = r#"
[package]
name = "echo"
edition = "2021"
[dependencies]
tokio = { version = "=1.55.1", features = ["full"] }
[workspace]
"#;

const PROGRAM: &str = r#"
#[tokio::main]
async fn main() -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let (sizes, mut sized) = tokio::sync::mpsc::channel(16);
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                let ((mut socket, _), sizes) = (accepted?, sizes.clone());
                tokio::spawn(async move {
                    let (mut reader, mut writer) = socket.split();
                    sizes.send(tokio::io::copy(&mut reader, &mut writer).await).await
                });
            }
            size = sized.recv() => println!("{size:?}"),
            _ = tokio::signal::ctrl_c() => return Ok(()),
        }
    }
}
"#;

impl Bench<'_> {
    pub(super) fn own_crate(&self) -> Result<Vec<Row>> {
        let Some(cargo) = self.toolchain.tool("cargo") else {
            return Ok(vec![Row::noted("A crate", "not measured: the toolchain has no cargo")]);
        };
        if let Some(manifest) = &self.manifest {
            return self.against_cargo(&cargo, &manifest.display().to_string(), manifest, &[]);
        }
        let manifest = self.echo_server()?;
        let mut rows = self.against_cargo(&cargo, "A program on tokio `full`", &manifest, &[])?;
        rows.extend(self.against_cargo(
            &cargo,
            "The library, `-p tokio`",
            &manifest,
            &["-p", "tokio"],
        )?);
        Ok(rows)
    }

    fn echo_server(&self) -> Result<PathBuf> {
        let folder = self.new_folder()?;
        write_atomically(&folder.join("Cargo.toml"), MANIFEST.as_bytes())?;
        write_atomically(&folder.join("src/main.rs"), PROGRAM.as_bytes())?;
        Ok(folder.join("Cargo.toml"))
    }

    fn against_cargo(
        &self,
        program: &Path,
        what: &str,
        manifest: &Path,
        options: &[&str],
    ) -> Result<Vec<Row>> {
        let (manifest, built) = (std::path::absolute(manifest)?, self.new_folder()?);
        let cargo = |arguments: &[&str]| {
            let mut cargo = self.toolchain.command(program);
            cargo.args(arguments).arg("--manifest-path").arg(&manifest);
            cargo.current_dir(manifest.with_file_name("")).env_remove("RUSTC_BOOTSTRAP");
            cargo.env("RUSTC", self.toolchain.program()).env("CARGO_TARGET_DIR", &built);
            timing::strict_baseline(&mut [vec![cargo]])
        };
        cargo(&["fetch"])?;
        let theirs = cargo(&[&["build", "--release"], options].concat())?;
        let mut test = self.command(["test", "--manifest-path"]);
        let warm = timing::warm(test.arg(&manifest).args(options))?;
        let cold = timing::once(test.arg("--no-cache"))?.time;
        let row = |state, ours, times| {
            let baseline = "`cargo build --release`, cold";
            Row::against(
                format!("{what}, {state}"),
                ours,
                baseline,
                theirs,
                Goal::AtMostTimes(times),
            )
        };
        Ok(vec![row("cold", cold, 1.5), row("warm", warm, 0.1)])
    }
}
