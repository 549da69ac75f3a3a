//! An atomic store is a plain store, with whatever keeps earlier accesses ahead of it.
//!
//! A release is free on x86 and s390x. SeqCst is not, even there: the store must also be visible
//! before a later SeqCst load. Most architectures pay for that after the store. PowerPC pays before
//! the load, and on AArch64 `stlr` and `ldar` keep their order by themselves.
//@ targets: x86_64-linux i686-linux aarch64-none aarch64-linux thumbv6m thumbv7m riscv32imc riscv32imac
//@ targets: riscv64gc powerpc64le-linux s390x-linux loongarch64
use core::sync::atomic::{AtomicU32, Ordering::*};

// IR:               store atomic i32 %value, ptr %a monotonic
// ASM-NOT:          {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
// ASM[x86]:         movl
// ASM[aarch64 arm]: str
// ASM[riscv]:       sw
// ASM[powerpc]:     stw
// ASM[s390x]:       st
// ASM[loongarch]:   st.w
// ASM-NOT:          {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
#[no_mangle]
pub fn relaxed_store(a: &AtomicU32, value: u32) {
    a.store(value, Relaxed)
}

// IR:                 store atomic i32 %value, ptr %a release
// ASM-NOT[x86 s390x]: {{xchgl|bcr}}
// ASM[aarch64]:       stlr
// ASM[arm]:           dmb sy
// ASM[arm]:           str
// ASM[riscv]:         fence rw, w
// ASM[riscv]:         sw
// ASM[powerpc]:       lwsync
// ASM[powerpc]:       stw
// ASM[loongarch]:     amswap_db.w
// ASM-NOT:            {{dmb|fence|sync|lwsync|isync|dbar|bcr|mfence|lock}}
#[no_mangle]
pub fn release_store(a: &AtomicU32, value: u32) {
    a.store(value, Release)
}

// IR:             store atomic i32 %value, ptr %a seq_cst
// ASM[x86]:       xchgl
// ASM[aarch64]:   stlr
// ASM[arm]:       dmb sy
// ASM[arm]:       str
// ASM[arm]:       dmb sy
// ASM[riscv]:     fence rw, w
// ASM[riscv]:     sw
// ASM[riscv]:     fence rw, rw
// ASM[powerpc]:   sync
// ASM[powerpc]:   stw
// ASM[s390x]:     st
// ASM[s390x]:     bcr {{14|15}}
// ASM[loongarch]: amswap_db.w
#[no_mangle]
pub fn seq_cst_store(a: &AtomicU32, value: u32) {
    a.store(value, SeqCst)
}
