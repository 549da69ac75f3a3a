//! Makes cargo rebuild the embedded suite when a case is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=codegen");
    println!("cargo::rerun-if-changed=ui");
}
