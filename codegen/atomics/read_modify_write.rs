//! `fetch_add` is one instruction where the architecture has one, and a loop elsewhere.
//!
//! An unused result changes the instruction on x86. On AArch64 it must not: `ldadd` into the zero
//! register is not a read that a later acquire fence would order.
//@ targets: x86_64-linux i686-linux aarch64-none aarch64-lse aarch64-linux thumbv7m riscv32imac riscv64gc
//@ targets: powerpc64le-linux s390x-linux s390x-z15 loongarch64
use core::sync::atomic::{AtomicU32, Ordering::*};

// IR:                 atomicrmw add ptr %a, i32 %amount acquire
// ASM[x86]:           lock xaddl
// ASM[aarch64-none]:  ldaxr
// ASM[aarch64-none]:  stxr
// ASM[aarch64-lse]:   ldadda
// ASM[aarch64-linux]: bl __aarch64_ldadd4_acq
// ASM[arm]:           ldrex
// ASM[arm]:           strex
// ASM[arm]:           dmb sy
// ASM[riscv]:         amoadd.w.aq
// ASM[powerpc]:       lwarx
// ASM[powerpc]:       stwcx.
// ASM[powerpc]:       lwsync
// ASM[s390x-linux]:   cs
// ASM[s390x-z15]:     laa
// ASM[loongarch]:     amadd_db.w
#[no_mangle]
pub fn acquiring_add(a: &AtomicU32, amount: u32) -> u32 {
    a.fetch_add(amount, Acquire)
}

// IR:                 atomicrmw add ptr %a, i32 %amount monotonic
// ASM[x86]:           lock addl
// ASM[aarch64-none]:  ldxr
// ASM[aarch64-lse]:   ldadd w1, w{{[0-9]+}}, [x0]
// ASM[aarch64-linux]: bl __aarch64_ldadd4_relax
// ASM[riscv]:         amoadd.w zero
// ASM-NOT:            {{dmb|lwsync}}
#[no_mangle]
pub fn relaxed_add_with_unused_result(a: &AtomicU32, amount: u32) {
    a.fetch_add(amount, Relaxed);
}
