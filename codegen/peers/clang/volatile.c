//! In C, `volatile` decides `sideeffect`, and the operands and the `"memory"` clobber decide the memory attribute.
//!
//! A block with only register operands is Rust's `pure, nomem`, and one with an `"m"` input is `pure, readonly`.
//! A volatile block gets no memory attribute even without `"memory"`, so C cannot say what plain `nomem` says.
//@ targets: x86_64-linux aarch64-linux riscv64gc

/// Like `options(pure, nomem)`.
//@ function: registers_only
// IR: call i32 asm "{{.*}}memory(none)
int registers_only(int x) {
    int y;
    __asm__("" : "=r"(y) : "r"(x));
    return y;
}

/// Like `options(pure, readonly)`.
//@ function: memory_input
// IR: call i32 asm "{{.*}}memory(read)
int memory_input(const int *p) {
    int y;
    __asm__("" : "=r"(y) : "m"(*p));
    return y;
}

/// It may write memory and still has no `sideeffect`. Rust has no such block.
//@ function: memory_clobber
// IR: call i32 asm "{{.*}}~{memory}
// IR-NOT: memory(
int memory_clobber(int x) {
    int y;
    __asm__("" : "=r"(y) : "r"(x) : "memory");
    return y;
}

/// Like an `asm!` with no options.
//@ function: volatile_with_clobber
// IR: call i32 asm sideeffect "{{.*}}~{memory}
// IR-NOT: memory(
int volatile_with_clobber(int x) {
    int y;
    __asm__ volatile("" : "=r"(y) : "r"(x) : "memory");
    return y;
}

/// The load stays, although the block does not claim to touch memory.
//@ function: volatile_alone
// IR: call void asm sideeffect
// IR-NOT: ~{memory}
// IR: load i32
int volatile_alone(int *p) {
    *p = 7;
    __asm__ volatile("");
    return *p;
}

/// The control: without `volatile` the stored value is forwarded past the block.
//@ function: not_volatile
// IR: [[Y:%[0-9a-z]+]] = tail call i32 asm "
// IR-NOT: load
// IR: add nsw i32 [[Y]], 7
int not_volatile(int *p) {
    int y;
    *p = 7;
    __asm__("" : "=r"(y));
    return y + *p;
}
