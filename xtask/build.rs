//! Makes cargo rebuild the embedded suite when a case is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=audit");
    println!("cargo::rerun-if-changed=codegen");
    println!("cargo::rerun-if-changed=ui");
    println!("cargo::rerun-if-changed=xtask/src/reference/pages");
    // Names the rust-std that a fetched compiler needs, before there is a compiler to ask.
    println!("cargo::rustc-env=ASMGATE_HOST={}", std::env::var("TARGET").expect("cargo sets it"));
}
