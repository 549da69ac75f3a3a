//! `cargo xtask`, `cargo asmgate` and `cargo-asmgate`.

/// Judging makes millions of small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    asmgate::cli::main()
}
