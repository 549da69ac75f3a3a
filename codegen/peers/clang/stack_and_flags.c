//! clang never sets `alignstack`, so every C block is `nostack`; and it clobbers the flags unasked only on x86.
//@ targets: x86_64-linux aarch64-linux

/// `alignstack` would stand between `sideeffect` and the template.
//@ function: plain
// IR[x86_64]:  asm sideeffect "nop", "~{dirflag},~{fpsr},~{flags}"()
// IR[aarch64]: asm sideeffect "nop", ""()
void plain(void) { __asm__ volatile("nop"); }

/// On AArch64 the flags are clobbered on request, which is Rust's default.
//@ function: flags_requested
// IR: asm sideeffect "nop", "~{cc}
void flags_requested(void) { __asm__ volatile("nop" ::: "cc"); }
