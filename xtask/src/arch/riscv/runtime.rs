//! RISC-V: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, Extension, FILLED_BYTES, Runtime, Snippets, SystemCalls, each, each_stack_word,
    suits_linux,
};
use crate::model::Target;

const START: &str = "
_start:
    call asmgate_main
asmgate_system_call:
    mv a7, a3
    ecall
    ret";

static EXTENSIONS: &[Extension] = &[
    Extension { feature: "zacas", trial: "amocas.w a0, a1, ({cell})" },
    Extension { feature: "zabha", trial: "amoswap.b a0, a1, ({cell})" },
    Extension { feature: "v", trial: "vsetivli a0, 1, e8, m1, ta, ma\n/* {cell} */" },
];

pub fn runtime(target: &Target) -> Option<Runtime> {
    // The E base has another ABI and no `a7`.
    if !suits_linux(target) || target.has_feature("e") {
        return None;
    }
    let (program, store, word) = match target.arch() {
        "riscv64" => ("qemu-riscv64", "sd {junk}, @(sp)", 8),
        _ => ("qemu-riscv32", "sw {junk}, @(sp)", 4),
    };
    let extensions = Extension::enabled(EXTENSIONS, target);
    let hard_float = target.has_feature("f");
    let floats = (0..8).chain(10..18).chain(28..32).filter(|_| hard_float);
    Some(Runtime {
        // Before LLVM 22, Zalrsc without the rest of A turns every atomic into a library call.
        since: if target.has_feature("zalrsc") && !target.has_feature("a") { 95 } else { 60 },
        // A QEMU that lacks this CPU also lacks the extensions.
        emulator: Emulator { program, cpu: (!extensions.is_empty()).then_some("max") },
        flags: &[],
        calls: SystemCalls::GENERIC,
        start: START.to_owned(),
        helpers: String::new(),
        extensions,
        snippets: Snippets {
            copy: "mv {to}, {from}",
            set: "li {to}, {value}",
            read_stack_pointer: "mv {to}, sp",
            stack_alignment: 16,
            fill_stack: format!(
                "addi sp, sp, -{FILLED_BYTES}\n{}addi sp, sp, {FILLED_BYTES}",
                each_stack_word(store, word)
            ),
            wreck_flags: None,
            wreck_registers: Some(
                each("li x@, -3", [1, 5, 6, 7].into_iter().chain(10..18).chain(28..32))
                    + &each("fmv.w.x f@, x5", floats),
            ),
            named_registers: ["a0", "a1", "a2"].map(|name| (name, name)),
            hard_float,
        },
    })
}
