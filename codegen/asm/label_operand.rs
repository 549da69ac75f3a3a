//! A `label` operand makes a block a branch: LLVM's `callbr`, with one successor for each label.
//!
//! The label's constraint is `!i`. Execution may also fall through, unless the block is `noreturn`.
//@ targets: x86 aarch64 arm riscv powerpc s390x loongarch64
//@[powerpc <1.95] features: asm_experimental_arch
//@ since: 1.87
use core::arch::asm;

// IR:      callbr void asm sideeffect
// IR-SAME: "/* ${0:l} */", "!i"()
// IR-NEXT: to label %{{.*}} [label %{{.*}}]
// IR-NOT:  unreachable
// IR:      phi {{.*}}i32
#[no_mangle]
pub unsafe fn jumps_or_falls_through() -> u32 {
    asm!("/* {} */", label { return 1 }, options(nomem, preserves_flags));
    2
}

/// The fall-through successor is `unreachable`.
// IR:     callbr void asm sideeffect
// IR-DAG: unreachable
// IR-DAG: ret i32 1
#[no_mangle]
pub unsafe fn always_jumps() -> u32 {
    asm!("/* {} */", label {}, options(noreturn));
    1
}

// IR-NOT: callbr
// IR:     call void asm sideeffect
#[no_mangle]
pub unsafe fn without_a_label() {
    asm!("");
}
