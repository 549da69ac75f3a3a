//! One `compare_exchange` in Rust is one `cmpxchg` in the IR, and each architecture has its own way
//! of doing that.
//!
//! x86, s390x and AArch64 with LSE have an instruction. The others loop around a load that reserves
//! the word and a store that fails if the reservation is lost. AArch64 Linux calls a helper, which
//! picks LSE or the loop at run time. The ordering is a suffix on AArch64 and RISC-V, a barrier on
//! Armv7 and PowerPC, and free on x86 and s390x.
//@ targets: x86_64-linux i686-linux aarch64-none aarch64-lse aarch64-linux armv7-linux thumbv7m
//@ targets: thumbv8m-main riscv32imac riscv64gc powerpc64le-linux s390x-linux loongarch64
use core::sync::atomic::{AtomicU32, Ordering::*};

// IR:                            cmpxchg ptr %a, i32 %old, i32 %new monotonic monotonic
// ASM-NOT:                       {{dmb|fence|sync|lwsync|isync}}
// ASM[x86]:                      lock cmpxchgl
// ASM[aarch64-none]:             ldxr
// ASM[aarch64-none]:             stxr
// ASM[aarch64-lse]:              cas
// ASM[aarch64-linux]:            bl __aarch64_cas4_relax
// ASM[arm]:                      ldrex
// ASM[arm]:                      strex{{(eq)?}}
// ASM[riscv]:                    lr.w
// ASM[riscv]:                    sc.w
// ASM[powerpc]:                  lwarx
// ASM[powerpc]:                  stwcx.
// ASM[s390x]:                    cs
// ASM[loongarch]:                ll.w
// ASM[loongarch]:                sc.w
// ASM-NOT:                       {{dmb|fence|sync|lwsync|isync}}
#[no_mangle]
pub fn without_ordering(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, Relaxed, Relaxed).is_ok()
}

// IR:                            cmpxchg ptr %a, i32 %old, i32 %new acq_rel acquire
// ASM[x86]:                      lock cmpxchgl
// ASM[aarch64-none]:             ldaxr
// ASM[aarch64-none]:             stlxr
// ASM[aarch64-lse]:              casal
// ASM[aarch64-linux]:            bl __aarch64_cas4_acq_rel
// ASM[armv7-linux thumbv7m]:     dmb
// ASM[armv7-linux thumbv7m]:     strex
// ASM[armv7-linux thumbv7m]:     dmb{{(eq)?}}
// ASM[thumbv8m]:                 ldaex
// ASM[thumbv8m]:                 stlex{{(eq)?}}
// ASM[riscv]:                    lr.w.aq
// ASM[riscv]:                    sc.w.rl
// ASM[powerpc]:                  lwsync
// ASM[powerpc]:                  stwcx.
// ASM[powerpc]:                  lwsync
// ASM[s390x]:                    cs
// ASM[loongarch]:                ll.w
// ASM[loongarch]:                sc.w
#[no_mangle]
pub fn acquiring_and_releasing(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, AcqRel, Acquire).is_ok()
}

/// On AArch64 the weak form has no loop: a lost reservation is reported as a failure.
// IR:                    cmpxchg weak ptr %a, i32 %old, i32 %new monotonic monotonic
// ASM[aarch64-none]:     ldxr
// ASM[aarch64-none]:     stxr
// ASM-NOT[aarch64-none]: {{cbz|cbnz|b\.(eq|ne)}}
#[no_mangle]
pub fn weak_does_not_retry(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange_weak(old, new, Relaxed, Relaxed).is_ok()
}

//@ only: aarch64-none
// ASM: stxr [[FAILED:w[0-9]+]]
// ASM-NEXT: {{cbz|cbnz}} [[FAILED]]
#[no_mangle]
pub fn strong_retries(a: &AtomicU32, old: u32, new: u32) -> bool {
    a.compare_exchange(old, new, Relaxed, Relaxed).is_ok()
}
