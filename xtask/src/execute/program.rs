//! The source of a program that holds many probes, and of the reproducer for one.

use super::probe::Probe;
use super::protocol::{BUFFER_BYTES, CPU_SECONDS, GREETING, MISSING_STATUS};
use crate::arch::runtime::Runtime;
use crate::model::atomic::{OptLevel, Width};
use crate::model::{CompilerInfo, Emit, Reproducer, Setup, Source, Target};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::sync::Arc;

const DRIVER: &str = include_str!("driver.rs.in");
const IMPORTS: &str = "use core::arch::asm;\nuse core::sync::atomic::{Ordering::*, *};\n";

/// How the probes of one target and optimisation level are compiled.
pub struct Build<'a> {
    pub setup: Setup,
    runtime: &'a Runtime,
    reproducer_header: Arc<str>,
    reproducer_command: Arc<[String]>,
}

impl<'a> Build<'a> {
    pub fn new(
        target: &Target,
        runtime: &'a Runtime,
        compiler: &CompilerInfo,
        level: OptLevel,
    ) -> Self {
        let has_pointer_arithmetic =
            compiler.is_at_least(64) && target.has_cfg("target_has_atomic", "ptr");
        let features = [
            (true, "asm_experimental_arch"),
            (target.load_store_widths().contains(&Width::W128), "integer_atomics"),
            (has_pointer_arithmetic && !compiler.is_at_least(91), "strict_provenance_atomic_ptr"),
        ];
        let features = features.iter().filter(|(needed, _)| *needed).map(|(_, name)| name);
        let header =
            format!("#![feature({})]\n#![allow(warnings)]\n{IMPORTS}", features.format(", "));
        // The checks that opt-level 0 would add call into `core`.
        let setup = |emit| {
            Setup::library(level.flag_value(), emit, &header)
                .with_flags(["-Cdebug-assertions=off"])
                .with_flags(runtime.flags.iter().copied())
        };
        Self {
            setup: setup(Emit::OBJECT).with_flags(["-Cpanic=abort"]),
            runtime,
            reproducer_header: format!("#![cfg_attr(not(test), no_std)]\n{header}").into(),
            reproducer_command: setup(Emit::ASM).command(&target.profile),
        }
    }

    /// A job names a probe by its position in `probes`.
    pub fn source(&self, probes: &[&dyn Probe]) -> Source {
        let Runtime { calls, start, helpers, .. } = self.runtime;
        let assembly =
            format!(".text\n.globl _start\n.globl asmgate_system_call\n{start}\n{helpers}");
        let mut text = format!(
            "core::arch::global_asm!({assembly:?}, options(raw));
const READ: usize = {};
const WRITE: usize = {};
const SETITIMER: usize = {};
const EXIT: usize = {};
const BUFFER_BYTES: usize = {BUFFER_BYTES};
const CPU_SECONDS: usize = {CPU_SECONDS};
const MISSING_STATUS: usize = {MISSING_STATUS};
static GREETING: [u8; {}] = {GREETING:?};
{DRIVER}\n",
            calls.read,
            calls.write,
            calls.setitimer,
            calls.exit,
            GREETING.len()
        );
        let (mut adapters, mut table) = (BTreeMap::new(), String::new());
        for probe in probes {
            let adapter = probe.adapter();
            text += &probe.function();
            table += &format!("    Entry({}, {} as *const ()),\n", adapter.name, probe.symbol());
            adapters.insert(adapter.name, adapter.body);
        }
        for (name, body) in adapters {
            text += &format!(
                "unsafe extern \"C\" fn {name}(probe: *const (), input: usize, output: usize) {{\n    {body}\n}}\n"
            );
        }
        // Exported and mutable, so that not even a program with one probe can inline it.
        text += &format!(
            "#[no_mangle]\npub static mut PROBES: [Entry; {}] = [\n{table}];\n",
            probes.len()
        );
        Source::Items(text.into())
    }

    /// The function alone; with `sample`, also a test that repeats the call.
    pub fn reproducer(&self, probe: &dyn Probe, sample: Option<usize>) -> Reproducer {
        let mut body = probe.function();
        if let Some(sample) = sample {
            body += &format!(
                "
// To run it, put `--test` in place of `--crate-type=lib` and `--emit=asm`.
#[test]
fn repeat() {{ unsafe {{
    #[repr(C, align(16))]
    struct Aligned<T>(T);
    let probe: {} = {};
    let probe = core::ptr::read_volatile(&probe); // Keeps the call from being inlined.
    {}
}} }}
",
                probe.pointer_type(),
                probe.symbol(),
                probe.assertion(sample)
            );
        }
        Reproducer {
            header: self.reproducer_header.clone(),
            body: body.into(),
            command: self.reproducer_command.clone(),
        }
    }
}

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::toolchain::{Settings, Toolchain, process};

    /// Reproducers are judged by `assert_eq!` and not by asmgate, so this is a second opinion too.
    #[test]
    fn the_test_in_a_reproducer_runs_and_rejects_a_wrong_function() {
        let toolchain = Toolchain::locate(None, &Settings::default()).unwrap();
        let target = toolchain.target(&crate::arch::base_profile(&toolchain.info.host)).unwrap();
        let runtime = crate::execute::runtime(&target).unwrap();
        let build = Build::new(&target, &runtime, &toolchain.info, OptLevel::O0);
        let wanted = ["/i8/", "/bool/", "/ptr/", "asm/flags/", "asm/clobber-abi/", "asm/operands/"];
        let mut source = build.reproducer_header.to_string();
        for probe in crate::execute::probes(&target, &runtime) {
            if wanted.iter().any(|part| probe.name().contains(part)) {
                let body = build.reproducer(&*probe, Some(probe.samples().count() - 1)).body;
                source += &format!("mod {}_test {{ use super::*;\n{body}}}\n", probe.symbol());
            }
        }
        let source = source.replace("a.fetch_nand(x, SeqCst)", "a.fetch_and(x, SeqCst)");

        let (folder, limit) = (toolchain.scratch().unwrap(), toolchain.settings.timeout);
        std::fs::write(folder.path().join("all.rs"), source).unwrap();
        let flags = build.reproducer_command[1..].iter();
        let flags =
            flags.filter(|flag| !["--crate-type=lib", "--emit=asm"].contains(&flag.as_str()));
        let mut rustc = toolchain.rustc();
        process::stdout(
            rustc.current_dir(folder.path()).args(flags).args(["--test", "all.rs"]),
            limit,
        )
        .unwrap();
        let finished =
            process::run(&mut std::process::Command::new(folder.path().join("all")), limit)
                .unwrap();
        let printed = String::from_utf8(finished.stdout).unwrap();
        let failed =
            printed.lines().filter(|line| line.ends_with("... FAILED")).sorted().collect_vec();
        let expected = ["bool", "i8"]
            .map(|name| format!("test fetch_nand_{name}_argument_test::repeat ... FAILED"));
        assert_eq!(failed, expected, "{printed}");
        assert!(printed.matches("... ok").count() > 100, "{printed}");
    }
}
