//! Where the smallest reservation is a word, an atomic byte is a masked loop on the word around it.
//!
//! The IR still says `i8`. The back end rounds the address down, shifts the operands and a mask into
//! the byte's place, compares under the mask, and stores the other three bytes back as it found them.
//! x86, AArch64, Armv7 and little-endian PowerPC have byte-sized instructions and need none of that.
//@ targets: x86_64-linux i686-linux aarch64-none thumbv7m riscv32imac riscv64gc powerpc64le-linux
//@ targets: s390x-linux loongarch64
use core::sync::atomic::{AtomicU32, AtomicU8, Ordering::Relaxed};

// IR:              cmpxchg ptr %a, i8 %old, i8 %new
// ASM[x86]:        lock cmpxchgb
// ASM[aarch64]:    ldxrb
// ASM[arm]:        ldrexb
// ASM[powerpc]:    lbarx
// ASM[s390x]:      rll
// ASM[s390x]:      cs
// ASM[loongarch]:  ll.w
// ASM[loongarch]:  andn
// ASM[riscv]:      andi [[WORD:a[0-7]]], a0, -4
// ASM[riscv]:      lr.w [[SEEN:a[0-7]]], ([[WORD]])
// ASM-NEXT[riscv]: and [[BYTE:a[0-7]]], [[SEEN]], [[MASK:a[0-7]]]
// ASM-NEXT[riscv]: bne [[BYTE]]
// ASM-NEXT[riscv]: xor [[NEW:a[0-7]]], [[SEEN]]
// ASM-NEXT[riscv]: and [[NEW]], [[NEW]], [[MASK]]
// ASM-NEXT[riscv]: xor [[NEW]]
// ASM-NEXT[riscv]: sc.w {{a[0-7]}}, [[NEW]], ([[WORD]])
#[no_mangle]
pub fn byte_compare_exchange(a: &AtomicU8, old: u8, new: u8) -> bool {
    a.compare_exchange(old, new, Relaxed, Relaxed).is_ok()
}

/// `or` with zeros leaves the neighbours alone, so one word-sized operation will do.
//@ only: riscv
// ASM:     andi [[WORD:a[0-7]]], a0, -4
// ASM:     amoor.w {{.*}}([[WORD]])
// ASM-NOT: lr.w
#[no_mangle]
pub fn byte_or_needs_no_loop(a: &AtomicU8, bits: u8) -> u8 {
    a.fetch_or(bits, Relaxed)
}

/// A carry could spill into the next byte.
//@ only: riscv
// ASM: lr.w
// ASM: and
// ASM: sc.w
#[no_mangle]
pub fn byte_add_needs_a_loop(a: &AtomicU8, amount: u8) -> u8 {
    a.fetch_add(amount, Relaxed)
}

//@ only: riscv s390x loongarch
// ASM-NOT:        {{andi|and|andn|rll}}
// ASM[riscv]:     lr.w
// ASM[s390x]:     cs
// ASM[loongarch]: ll.w
// ASM-NOT:        {{andi|and|andn|rll}}
#[no_mangle]
pub fn word_needs_no_mask(a: &AtomicU32, old: u32, new: u32) -> u32 {
    match a.compare_exchange(old, new, Relaxed, Relaxed) {
        Ok(seen) | Err(seen) => seen,
    }
}
