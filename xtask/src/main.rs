//! `cargo xtask`, `cargo asmgate` and `cargo-asmgate`.

fn main() -> std::process::ExitCode {
    asmgate::cli::main()
}
