//! AArch64: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, Extension, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each,
    each_stack_word, suits_linux,
};
use crate::model::atomic::Width;
use crate::model::{Endian, Target};
use itertools::Itertools;

const START: &str = "
_start:
    bl asmgate_main
asmgate_system_call:
    mov x8, x3
    svc 0
    ret";

static EXTENSIONS: &[Extension] = &[
    Extension { feature: "lse", trial: "swp x0, x0, [{cell}]" },
    Extension { feature: "rcpc", trial: "ldapr x0, [{cell}]" },
    Extension { feature: "lse128", trial: "swpp x0, x8, [{cell}]" },
    Extension { feature: "rcpc3", trial: "ldiapp x0, x8, [{cell}]" },
];

pub fn runtime(target: &Target) -> Option<Runtime> {
    if !suits_linux(target) || target.pointer_width() != Width::W64 {
        return None;
    }
    let program = match target.endian() {
        Endian::Little => "qemu-aarch64",
        Endian::Big => "qemu-aarch64_be",
    };
    let hard_float = target.has_feature("neon");
    // x18 is given up only where the platform does not reserve it.
    let x18 = (!target.has_feature("reserve-x18")
        && !target.triple().contains("android")
        && !target.triple().contains("ohos"))
    .then_some(18);
    let vectors = if hard_float { 0..32 } else { 0..0 };
    Some(Runtime {
        since: 60,
        emulator: Emulator::new(program).cpu("max"),
        flags: &[],
        calls: SystemCalls::GENERIC,
        start: START.to_owned(),
        helpers: outline_atomics(),
        extensions: Extension::enabled(EXTENSIONS, target),
        snippets: Snippets {
            copy: "mov {to}, {from}",
            set: "mov {to}, {value}",
            read_stack_pointer: "mov {to}, sp",
            stack_alignment: 16,
            fill_stack: format!(
                "sub sp, sp, {FILLED_BYTES}\n{}add sp, sp, {FILLED_BYTES}",
                each_stack_word("str {junk}, [sp, @]", 8)
            ),
            wreck_flags: WreckFlags::new("cmp {x}, {y}"),
            wreck_registers: Some(
                each("mov x@, -3", (0..18).chain(x18).chain([30]))
                    + &each("movi v@.16b, 0xfd", vectors),
            ),
            named_registers: ["x0", "x8", "x9"].map(|name| (name, name)),
            hard_float,
        },
    })
}

/// The `__aarch64_*` routines that LLVM calls under `+outline-atomics`. A probe has one
/// thread, so one strong loop serves every ordering.
fn outline_atomics() -> String {
    let mut text = String::new();
    let mut define = |name: String, body: String| {
        let symbol = format!("__aarch64_{name}_@");
        let orderings = ["relax", "acq", "rel", "acq_rel"];
        text += &each(&format!(".globl {symbol}\n{symbol}:"), orderings);
        text += &body.split("; ").chain(["ret\n"]).join("\n");
    };
    for (bytes, size, r) in [(1, "b", 'w'), (2, "h", 'w'), (4, "", 'w'), (8, "", 'x')] {
        let updates = [
            ("swp", "mov"),
            ("ldadd", "add"),
            ("ldclr", "bic"),
            ("ldeor", "eor"),
            ("ldset", "orr"),
        ];
        for (name, instruction) in updates {
            let old = if name == "swp" { String::new() } else { format!("{r}0, ") };
            define(
                format!("{name}{bytes}"),
                format!(
                    "mov {r}16, {r}0; 2: ldaxr{size} {r}0, [x1]; {instruction} {r}17, {old}{r}16; \
                     stlxr{size} w15, {r}17, [x1]; cbnz w15, 2b"
                ),
            );
        }
        // The caller need not clear the bits above a narrow argument.
        let narrow = if size.is_empty() { "mov".to_owned() } else { format!("uxt{size}") };
        define(
            format!("cas{bytes}"),
            format!(
                "{narrow} {r}16, {r}0; 2: ldaxr{size} {r}0, [x2]; cmp {r}0, {r}16; b.ne 3f; \
                 stlxr{size} w17, {r}1, [x2]; cbnz w17, 2b; 3:"
            ),
        );
    }
    define(
        "cas16".to_owned(),
        "mov x16, x0; mov x17, x1; 2: ldaxp x0, x1, [x4]; cmp x0, x16; ccmp x1, x17, 0, eq; \
         b.ne 3f; stlxp w15, x2, x3, [x4]; cbnz w15, 2b; 3:"
            .to_owned(),
    );
    text
}
