//! A large result is built in the caller's memory, and passes up through a chain of calls uncopied.
//!
//! The caller supplies the place as a hidden `sret` parameter. A function that returns another's
//! result hands its own place on. It cannot do so with a place that the callee could also reach.
//@ targets: x86_64-linux aarch64-none riscv64gc

pub struct Big([u64; 32]);

extern "Rust" {
    fn make_big() -> Big;
    fn derive_big(from: &Big) -> Big;
}

// IR:      sret({{.*}}) {{.*}}[[SLOT:%[_0-9]+]])
// IR-NOT:  {{alloca|memcpy}}
// IR:      @make_big(ptr {{.*}}[[SLOT]])
// IR-NOT:  memcpy
#[no_mangle]
pub unsafe fn forwards_its_slot() -> Big {
    make_big()
}

/// The callee reads the old value while it writes the new one, so the new one needs a place of its own.
// IR: alloca
// IR: @derive_big(
// IR: @llvm.memcpy{{.*}}%big, {{.*}}i64 256
#[no_mangle]
pub unsafe fn cannot_build_over_its_input(big: &mut Big) {
    *big = derive_big(big);
}
