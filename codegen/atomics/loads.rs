//! An atomic load is a plain load, with whatever keeps later accesses behind it.
//!
//! x86 and s390x need nothing. AArch64 has an acquiring load. The others add a barrier after the load,
//! and RISC-V and PowerPC one more before a SeqCst load. Loads and stores exist even on `thumbv6m` and
//! `riscv32imc`, which have no compare-exchange.
//@ targets: x86_64-linux i686-linux aarch64-none aarch64-linux thumbv6m thumbv7m riscv32imc riscv32imac
//@ targets: riscv64gc powerpc64le-linux s390x-linux loongarch64
use core::sync::atomic::{AtomicU32, Ordering::*};

/// Only the IR shows that this load is atomic.
// IR:             load atomic i32, ptr %a monotonic
// ASM-NOT:        {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
// ASM[x86]:       movl
// ASM[aarch64 arm]: ldr
// ASM[riscv]:     lw
// ASM[powerpc]:   lwz
// ASM[s390x]:     {{l|llgf}}
// ASM[loongarch]: ld.w
// ASM-NOT:        {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
#[no_mangle]
pub fn relaxed_load(a: &AtomicU32) -> u32 {
    a.load(Relaxed)
}

/// PowerPC branches on the loaded value, which with `isync` is cheaper than a barrier.
// IR:                 load atomic i32, ptr %a acquire
// ASM-NOT[x86 s390x]: {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
// ASM[aarch64]:       ldar
// ASM[arm]:           ldr
// ASM[arm]:           dmb sy
// ASM[riscv]:         lw
// ASM[riscv]:         fence r, rw
// ASM[powerpc]:       lwz
// ASM[powerpc]:       isync
// ASM[loongarch]:     ld.w
// ASM[loongarch]:     dbar 20
#[no_mangle]
pub fn acquire_load(a: &AtomicU32) -> u32 {
    a.load(Acquire)
}

// IR:                 load atomic i32, ptr %a seq_cst
// ASM-NOT[x86 s390x]: {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
// ASM[aarch64]:       ldar
// ASM[arm]:           ldr
// ASM[arm]:           dmb sy
// ASM[riscv]:         fence rw, rw
// ASM[riscv]:         lw
// ASM[riscv]:         fence r, rw
// ASM[powerpc]:       sync
// ASM[powerpc]:       lwz
// ASM[powerpc]:       isync
// ASM[loongarch]:     ld.w
// ASM[loongarch]:     dbar 16
#[no_mangle]
pub fn seq_cst_load(a: &AtomicU32) -> u32 {
    a.load(SeqCst)
}
