//! Writes `listings/` again: `cargo test --test sites -- --ignored`.

use crate::common::{asmgate, run};
use crate::corpus::{SEPARATOR, TRIPLES, folder, path};
use regex::Regex;
use std::io::Write;
use std::process::Command;

#[test]
#[ignore = "rewrites the listings with the rustc on PATH, and downloads crates"]
fn save_listings() {
    let scratch = tempfile::tempdir().unwrap();
    let package = scratch.path().join("sample");
    for name in ["Cargo.toml", "Cargo.lock", "src/lib.rs"] {
        let text = std::fs::read_to_string(folder().join("crates").join(name)).unwrap();
        crate::common::write(&package, name, &text);
    }
    let cache = std::env::var_os("ASMGATE_CACHE").map_or(scratch.path().join("cache"), Into::into);
    let own_folder = package.to_str().unwrap();
    // Only the name of a package is kept of the folder that it lies in.
    let places = Regex::new(r#"/[^\s":]*/(sample|[\w-]+-\d+\.\d+\.\d+)([/"])"#).unwrap();
    for triple in TRIPLES {
        let mut command = asmgate(["test", "--locked", "--target", triple, "--manifest-path"]);
        run(command.arg(package.join("Cargo.toml")).env("ASMGATE_CACHE", &cache));
        let files =
            walkdir::WalkDir::new(&cache).into_iter().flatten().map(|entry| entry.into_path());
        let is_listing =
            |name: &str| name.contains(triple) && name.contains("sample-") && name.ends_with(".ll");
        let listings =
            files.filter(|file| file.to_str().is_some_and(is_listing)).filter_map(|file| {
                let [ir, asm] =
                    ["ll", "s"].map(|kind| std::fs::read_to_string(file.with_extension(kind)).ok());
                ir.filter(|ir| ir.contains(own_folder)).zip(asm)
            });
        // The larger one has the inline functions too.
        let (ir, asm) = listings.min_by_key(|(ir, _)| ir.len()).unwrap();
        let code = &asm[..asm.find("\t.section\t.debug_").unwrap()];
        let print = |what| {
            let arguments = ["-Zunstable-options", "--target", triple, "--print", what];
            let output = Command::new("rustc").env("RUSTC_BOOTSTRAP", "1").args(arguments).output();
            String::from_utf8(output.unwrap().stdout).unwrap()
        };
        let text = [&print("cfg"), &print("target-spec-json"), &ir, code].join(SEPARATOR);
        let mut file = flate2::write::GzEncoder::new(
            std::fs::File::create(path(triple)).unwrap(),
            flate2::Compression::best(),
        );
        file.write_all(places.replace_all(&text, "/$1$2").as_bytes()).unwrap();
        file.finish().unwrap();
    }
}
