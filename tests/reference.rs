//! `show`, `docs` and the shell completions.

mod common;

use common::{asmgate, run};

fn show(query: &str) -> common::Output {
    run(asmgate(["show"]).args(query.split(' ')))
}

#[test]
fn plain_words_give_source_listings_and_rule() {
    let output =
        show("compare_exchange u32 AcqRel Acquire --target riscv32imac-unknown-none-elf").exits(0);
    let parts = [
        ".compare_exchange(",
        "cmpxchg ptr",
        "acq_rel acquire",
        "lr.w.aq",
        "sc.w.rl",
        "riscv-ordering",
        "RISC-V Atomics ABI",
        "passed",
    ];
    parts.into_iter().fold(output, common::Output::says);
    show("asm pure readonly --target riscv32imac")
        .exits(0)
        .says("options(pure, readonly)")
        .says("Rust Reference");
}

#[test]
fn an_id_gives_its_claim_and_check_lines() {
    let output = show("atomics/compare_exchange_riscv/release@riscv32imac").exits(0);
    output.says("a loop of four instructions").says("ASM-NEXT: sc.w.rl");
}

#[test]
fn targets_stand_side_by_side() {
    let output = show("store SeqCst --target aarch64-none --target riscv32imac").exits(0);
    assert!(
        output.stdout.lines().any(|line| line.contains("stlr") && line.contains("fence")),
        "{}",
        output.stdout
    );
    show("swap Relaxed --target thumbv6m --target thumbv7m")
        .exits(0)
        .says("no such check here")
        .says("strex");
}

#[test]
fn an_unclear_query_shows_no_guess() {
    let output =
        show("load u32 --target riscv32imac").exits(2).says("atomics/load/u32/Acquire/used/O3");
    assert!(output.stdout.is_empty());
    show("swap Relaxed --target thumbv6m").exits(2).says("no check");
}

#[test]
#[cfg(unix)]
fn broken_output_is_shown_as_failed() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = common::damaging_compiler(folder.path(), r"s/\.aq//");
    run(asmgate(["show", "swap", "Acquire", "--target", "riscv32imac", "--toolchain"])
        .arg(compiler))
    .exits(1)
    .says("failed");
}

#[test]
fn completions_name_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish"] {
        run(&mut asmgate(["completions", shell])).exits(0).says("bisect").says("all-targets");
    }
}

#[test]
fn docs_finds_stale_pages_and_keeps_other_files() {
    // The known-bugs page runs its reproducers.
    if common::optional_program(&["qemu-mipsel"]).is_none()
        || common::optional_program(&["clang-22"]).is_none()
    {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let docs = |more: &[&str]| run(asmgate(["docs", "--folder"]).arg(folder.path()).args(more));
    let notes = common::write(folder.path(), "notes.md", "mine");
    docs(&[]).exits(0);
    let page = folder.path().join("atomics-riscv.md");
    let edited = std::fs::read_to_string(&page).unwrap().replace("lr.w.aq", "lr.w");
    std::fs::write(&page, &edited).unwrap();
    docs(&["--check"]).exits(1).says("atomics-riscv.md is stale").says("cargo xtask docs");
    assert_eq!(std::fs::read_to_string(&page).unwrap(), edited);
    assert!(notes.is_file());
}
