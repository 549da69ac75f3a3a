//! The form in which an architecture states how its probes run.

use crate::model::Target;
use itertools::Itertools;

/// What it takes to run a freestanding program as a Linux process.
pub struct Runtime {
    /// The minor version of the first rustc whose `asm!` is known to take all of this.
    pub since: u64,
    pub emulator: Emulator,
    /// The rustc flags without which the emulator or `rust-lld` cannot serve the target.
    pub flags: &'static [&'static str],
    pub calls: SystemCalls,
    /// Assembly that defines `_start`, which calls `asmgate_main` on a call-aligned stack, and
    /// the C function `asmgate_system_call(first, second, third, number)`.
    pub start: String,
    /// Assembly for the routines that the target's atomics call and its runtime library would supply.
    pub helpers: String,
    /// What the target enables and an emulator may lack.
    pub extensions: Vec<&'static Extension>,
    pub snippets: Snippets,
}

#[derive(Debug, Clone, Copy)]
pub struct Emulator {
    pub program: &'static str,
    /// The value of `-cpu`.
    pub cpu: Option<&'static str>,
}

impl Emulator {
    pub const fn new(program: &'static str) -> Self {
        Self { program, cpu: None }
    }

    pub const fn cpu(self, cpu: &'static str) -> Self {
        Self { cpu: Some(cpu), ..self }
    }
}

/// Linux's numbers.
#[derive(Debug, Clone, Copy)]
pub struct SystemCalls {
    pub read: u32,
    pub write: u32,
    pub setitimer: u32,
    pub exit: u32,
}

impl SystemCalls {
    /// The table of i386, which the older ports copied.
    pub const CLASSIC: Self = Self { read: 3, write: 4, setitimer: 104, exit: 1 };
    /// The table in `asm-generic/unistd.h`.
    pub const GENERIC: Self = Self { read: 63, write: 64, setitimer: 103, exit: 93 };
}

#[derive(Debug)]
pub struct Extension {
    pub feature: &'static str,
    /// An `asm!` template that uses it on the 16 aligned bytes at `{cell}`. It may overwrite
    /// the `named_registers`.
    pub trial: &'static str,
}

impl Extension {
    pub fn enabled(all: &'static [Self], target: &Target) -> Vec<&'static Self> {
        all.iter().filter(|extension| target.has_feature(extension.feature)).collect()
    }
}

/// The `asm!` templates from which the probes are put together. Operands are `usize`.
pub struct Snippets {
    /// Copies `{from}` to `{to}`.
    pub copy: &'static str,
    /// Puts `{value}`, a number below 100, in `{to}`.
    pub set: &'static str,
    /// Puts the stack pointer, less any bias, in `{to}`.
    pub read_stack_pointer: &'static str,
    /// In bytes, at a call.
    pub stack_alignment: u32,
    /// Writes `{junk}` over the stack space that a called function may use, and restores the pointer.
    pub fill_stack: String,
    /// `None` where no flag that a block may change steers compiled code.
    pub wreck_flags: Option<WreckFlags>,
    /// Overwrites every register that `clobber_abi("C")` gives up. `None` where rustc lacks it.
    pub wreck_registers: Option<String>,
    /// The register of a function's result, then two more that the allocator is quick to choose:
    /// as an operand names them, and as a template does.
    pub named_registers: [(&'static str, &'static str); 3],
    /// Whether floats are compared by an instruction.
    pub hard_float: bool,
}

pub struct WreckFlags {
    /// Sets the flags from `{x}` and `{y}`.
    pub template: String,
    /// The operands, each with its comma, that name flags which `asm!` does not give up by itself.
    pub clobbers: String,
    /// The same, by a name for all the flag registers at once.
    pub clobbers_as_group: Option<&'static str>,
}

impl WreckFlags {
    pub fn new(template: impl Into<String>) -> Option<Self> {
        Some(Self { template: template.into(), clobbers: String::new(), clobbers_as_group: None })
    }
}

/// How far below the stack pointer `fill_stack` reaches: past the largest red zone, PowerPC's 288 bytes.
pub const FILLED_BYTES: u32 = 320;

/// Whether the target's code can run as a Linux process: its objects are ELF, and it expects
/// nothing of another system or of a sanitizer's library.
pub fn suits_linux(target: &Target) -> bool {
    (target.has_cfg("target_os", "linux") || target.has_cfg("target_os", "none"))
        && target.cfg_values("sanitize").next().is_none()
}

/// `pattern` once for each of `values`, which stand in for its `@`; every line is ended.
pub fn each(pattern: &str, values: impl IntoIterator<Item = impl ToString>) -> String {
    values.into_iter().map(|value| pattern.replace('@', &value.to_string()) + "\n").join("")
}

/// `store` for each word of the filled stack space, whose offset from the bottom stands in for `@`.
pub fn each_stack_word(store: &str, word_bytes: usize) -> String {
    each(store, (0..FILLED_BYTES).step_by(word_bytes))
}
