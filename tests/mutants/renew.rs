//! Writes `listings.txt` again: `cargo test --test mutants -- --ignored`.

use asmgate::arch::{self, Coverage};
use asmgate::compile::{Compiled, rustc};
use asmgate::listing::asm::{self, LineKind};
use asmgate::listing::{Listing, ir};
use asmgate::machine::Assembly;
use asmgate::matrix::atomics;
use asmgate::model::{Source, Target};
use asmgate::toolchain::{Settings, Toolchain};
use itertools::Itertools;
use regex::Regex;
use std::fmt::Write;
use std::sync::LazyLock;

/// Every operation, ordering, width and caller's shape occurs. `WIDE` is the target's widest.
const SAMPLE: &[&str] = &[
    "load/u16/Relaxed/used/O3",
    "load/u8/Acquire/used/O3",
    "load/WIDE/Acquire/used/Os",
    "load/WIDE/SeqCst/used/O3",
    "load/i32/SeqCst/dropped/O3",
    "store/u32/Relaxed/zero/O3",
    "store/u16/Release/used/O3",
    "store/u8/SeqCst/used/O3",
    "store/WIDE/Release/used/Os",
    "store/WIDE/SeqCst/used/O3",
    "swap/u32/AcqRel/used/O3",
    "fetch_add/u8/Acquire/used/O3",
    "fetch_add/WIDE/SeqCst/used/O3",
    "fetch_add/u32/SeqCst/zero/O3",
    "fetch_sub/u32/Release/used/Os",
    "fetch_and/u32/AcqRel/dropped/O3",
    "fetch_or/u16/SeqCst/used/O3",
    "fetch_xor/u32/Relaxed/used/O3",
    "fetch_nand/u32/AcqRel/used/O3",
    "fetch_max/i32/Acquire/used/O3",
    "fetch_min/u8/Release/used/Os",
    "compare_exchange/u32/AcqRel-Acquire/used/O3",
    "compare_exchange/u8/Release-Relaxed/dropped/O3",
    "compare_exchange/u32/Relaxed-Acquire/zero/Os",
    "compare_exchange/WIDE/SeqCst-SeqCst/used/O3",
    "compare_exchange_weak/u32/Acquire-Relaxed/used/O3",
    "fence/Acquire/O3",
    "fence/Release/O3",
    "fence/AcqRel/O3",
    "fence/SeqCst/O3",
];

/// Levels other than 3 and s have only a spread of the matrix, so each of these stands for the
/// last check whose name it matches.
const AT_OTHER_LEVELS: &[&str] = &[
    "(fetch_add|store)/u8/SeqCst/used/O0",
    "fetch_min/i16/.*/used/O1",
    "fetch_max/i(8|16|32)/.*/zero/O1",
    "compare_exchange_weak/.(8|16)/.*/used/O2",
    "swap/bool/.*/O2",
    "fetch_update/u32/.*/Oz",
    "(load|store)/u16/.*/Oz",
];

/// These print the same code as another profile.
const REPEATS: &[&str] = &[
    "x86_64-macos",
    "aarch64-musl",
    "aarch64-lse2",
    "thumbv8m-main",
    "mipsel-linux",
    "riscv32imac",
];

const CFG_KEYS: &[&str] = &[
    "target_arch",
    "target_vendor",
    "target_os",
    "target_env",
    "target_abi",
    "target_endian",
    "target_pointer_width",
    "target_has_atomic",
    "target_has_atomic_load_store",
];

#[test]
#[ignore = "rewrites listings.txt, with rustc 1.90.0 and 1.95.0"]
fn save_listings() {
    let locate = |release| Toolchain::locate(Some(release), &Settings::default()).unwrap();
    let (older, newer) = (locate("1.90.0"), locate("1.95.0"));
    let mut text =
        "Output of rustc 1.95.0; for PowerPC, of 1.90.0, whose compare-exchange is right.\n"
            .to_owned();
    for (architecture, named) in arch::named_profiles() {
        if named.coverage != Coverage::Full || REPEATS.contains(&named.name) {
            continue;
        }
        let toolchain = if architecture.family == "powerpc" { &older } else { &newer };
        let target = toolchain.target(&named.profile(named.triple)).unwrap();
        writeln!(text, "== {}\n{}", named.name, description(&target)).unwrap();
        let names = names(&target);
        let cases =
            atomics::cases(&target, &toolchain.info, &|name| names.iter().any(|one| one == name));
        let by_setup = cases.iter().into_group_map_by(|case| &case.setup).into_iter();
        for (setup, cases) in by_setup.sorted_by_key(|(_, cases)| &cases[0].checks[0].name) {
            let source = Source::Items(cases.iter().map(|case| case.source.text()).join("").into());
            let Compiled::Built(built) =
                rustc::compile(toolchain, &target, setup, &source).unwrap()
            else {
                panic!("{} does not compile", named.name);
            };
            let listing = Listing::parse(built.ir.as_deref(), built.asm.as_deref(), &target);
            let (ir, asm) = (listing.ir.unwrap(), listing.asm.unwrap());
            for check in cases.iter().flat_map(|case| &case.checks) {
                let symbol = check.symbol.as_ref().unwrap();
                let signature = signature(&ir.function(symbol).unwrap());
                writeln!(text, "{}: {signature}: {}", check.name, code(&asm, symbol)).unwrap();
            }
        }
    }
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mutants/listings.txt"), text)
        .unwrap();
}

fn names(target: &Target) -> Vec<String> {
    let widest = format!("u{}", target.load_store_widths().last().unwrap().bits());
    let all = atomics::claims(target).iter().map(ToString::to_string).collect_vec();
    let last_match = |pattern: &&str| {
        let pattern = Regex::new(&format!("^atomics/{pattern}$")).unwrap();
        all.iter().rfind(|name| pattern.is_match(name)).cloned()
    };
    let exact = SAMPLE.iter().map(|name| format!("atomics/{}", name.replace("WIDE", &widest)));
    exact.chain(AT_OTHER_LEVELS.iter().filter_map(last_match)).collect()
}

/// Two lines: the part of the target specification that the judge reads, and the cfg.
fn description(target: &Target) -> String {
    let specification = serde_json::json!({
        "llvm-target": target.llvm_triple,
        "cpu": target.cpu,
        "llvm-abiname": target.llvm_abi,
        "disable-redzone": target.disables_red_zone,
        "frame-pointer": target.frame_pointers,
        "llvm-major": target.llvm_major,
    });
    let cfg = CFG_KEYS.iter().map(|key| format!("{key}={}", target.cfg_values(key).join(",")));
    format!("{specification}\n{} target_feature={}", cfg.format(" "), target.features().join(","))
}

/// With only the attributes that decide how values are passed.
fn signature(function: &ir::Function) -> String {
    let attributes = |value: &ir::Value| {
        let passes = |text: &&String| text.ends_with("ext") || text.starts_with("sret");
        value.attributes.iter().filter(passes).cloned().collect_vec()
    };
    let ir::Signature { result, parameters, .. } = function.signature();
    let mut parameters = parameters
        .iter()
        .map(|one| [vec![one.type_name.clone()], attributes(one)].concat().join(" "));
    let result = [attributes(&result), vec![result.type_name]].concat().join(" ");
    format!("{result} @f0({})", parameters.join(", "))
}

/// The function as `f0`, and after it all the code and data that it leads to.
fn code(module: &asm::Module, symbol: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w.$]+").unwrap());
    let chunks = module.chunks();
    let prefix = if module.symbols == asm::Symbols::Plain { "" } else { "_" };
    let entry = module.body(symbol).unwrap().name;
    let (mut lines, mut seen, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    let mut pending = vec![format!("{prefix}{entry}")];
    while let Some(name) = pending.pop() {
        let (start, id) = (lines.len(), chunks.chunk_of(&name));
        // Anonymous constants are the messages and places of panics.
        let is_wanted = !name.contains("anon.") && !name.contains("alloc_");
        let key = id.ok_or_else(|| name.clone());
        if seen.contains(&key) || !is_wanted {
            continue;
        }
        seen.push(key);
        if let Some(chunk) = id.map(|id| module.chunk(id)) {
            let is_function = chunk.instructions().next().is_some();
            lines.extend((start > 0).then(|| ".size".to_owned()));
            if is_function {
                functions.push(chunk.name);
                lines.extend((start > 0).then(|| format!("{prefix}{}:", chunk.name)));
            } else {
                lines.push(format!("{}:", chunk.name));
            }
            lines.extend(lines_of(chunk));
        } else if let Some(value) = chunks.assignment(&name) {
            lines.push(format!(".set {name}, {value}"));
        }
        let words = lines[start..].iter().flat_map(|line| WORD.find_iter(line));
        pending.extend(words.map(|word| word.as_str().replace("$.L", ".L")));
    }
    let text = lines.join("; ");
    let is_used = |label: &str| {
        WORD.find_iter(&text).filter(|word| word.as_str().ends_with(label)).count() > 1
    };
    let text = lines.iter().filter(|line| line.strip_suffix(':').is_none_or(is_used)).join("; ");
    functions
        .iter()
        .enumerate()
        .fold(text, |text, (index, name)| text.replace(name, &format!("f{index}")))
}

/// Without a function descriptor, and without the alignment that no data needs.
fn lines_of(chunk: &asm::Function) -> Vec<String> {
    let entry = chunk.lines.iter().position(|line| line.kind == LineKind::Instruction).unwrap_or(0);
    let has_data = chunk.lines[entry..].iter().any(|line| line.kind == LineKind::Data);
    let line = |(index, line): (usize, &asm::Line)| match line.kind {
        LineKind::Label => Some(format!("{}:", line.text)),
        LineKind::Data | LineKind::Layout if index < entry => None,
        LineKind::Layout if !has_data && line.text.starts_with(".p2align") => None,
        _ => Some(line.text.split_whitespace().join(" ")),
    };
    chunk.lines.iter().enumerate().filter_map(line).collect()
}
