//! A fence is the architecture's weakest barrier that gives its ordering, which may be none at all.
//!
//! x86 and s390x reorder only a store with a later load, so only SeqCst needs an instruction there.
//! On x86_64 that is `mfence` up to rustc 1.90, and from 1.91 a locked no-op on the stack.
//@ targets: x86_64-linux i686-linux aarch64-none aarch64-linux thumbv6m thumbv7m riscv32imc riscv32imac
//@ targets: riscv64gc powerpc64le-linux s390x-linux loongarch64
use core::sync::atomic::{compiler_fence, fence, Ordering::*};

// IR:                 fence acquire
// ASM-NOT[x86 s390x]: {{mfence|lock|bcr}}
// ASM[aarch64]:       dmb ishld
// ASM[arm]:           dmb sy
// ASM[riscv]:         fence r, rw
// ASM[powerpc]:       lwsync
// ASM[loongarch]:     dbar 20
#[no_mangle]
pub fn acquire_fence() {
    fence(Acquire)
}

// IR:                 fence release
// ASM-NOT[x86 s390x]: {{mfence|lock|bcr}}
// ASM[aarch64]:       dmb ish
// ASM[arm]:           dmb sy
// ASM[riscv]:         fence rw, w
// ASM[powerpc]:       lwsync
// ASM[loongarch]:     dbar 18
#[no_mangle]
pub fn release_fence() {
    fence(Release)
}

// IR:                 fence seq_cst
// ASM[x86_64 <1.91]:  mfence
// ASM[x86_64 >=1.91]: lock orl $0, {{-[0-9]+}}(%rsp)
// ASM[i686]:          mfence
// ASM[aarch64]:       dmb ish
// ASM[arm]:           dmb sy
// ASM[riscv]:         fence rw, rw
// ASM[powerpc]:       sync
// ASM[s390x]:         bcr {{14|15}}
// ASM[loongarch]:     dbar 16
#[no_mangle]
pub fn seq_cst_fence() {
    fence(SeqCst)
}

/// It binds the compiler alone. PowerPC emits a barrier all the same.
// IR:               fence syncscope("singlethread") seq_cst
// ASM-NOT[!powerpc]: {{dmb|fence|dbar|bcr|mfence|lock}}
#[no_mangle]
pub fn compiler_fence_is_free() {
    compiler_fence(SeqCst)
}
