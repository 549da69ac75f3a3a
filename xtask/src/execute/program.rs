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
    let probe = core::ptr::read_volatile(&({} as unsafe extern \"C\" fn({}) -> _));
    {}
}} }}
",
                probe.symbol(),
                vec!["_"; probe.arity()].join(", "),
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
