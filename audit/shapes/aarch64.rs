//! AArch64: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: aarch64-linux
#![no_std]

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// The comparison takes 32 bits of an 8-bit input.
    pub unsafe fn wrong_condition(condition: u8, a: usize, b: usize) -> usize {
        let result;
        asm!("cmp {c:w}, #0", "csel {r}, {a}, {b}, ne",
             c = in(reg) condition, a = in(reg) a, b = in(reg) b, r = out(reg) result,
             options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_condition(condition: u8, a: usize, b: usize) -> usize {
        let result;
        asm!("tst {c:w}, #0xff", "csel {r}, {a}, {b}, ne",
             c = in(reg) condition, a = in(reg) a, b = in(reg) b, r = out(reg) result,
             options(pure, nomem, nostack));
        result
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// Each of four rounds needs the input again.
    pub unsafe fn wrong_fixed_loop(a: usize) -> usize {
        let result;
        asm!("mov {r}, #0", "mov {n}, #4", "2: add {r}, {r}, {a}", "subs {n}, {n}, #1", "b.ne 2b",
             a = in(reg) a, n = out(reg) _, r = lateout(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_fixed_loop(a: usize) -> usize {
        let result;
        asm!("mov {r}, #0", "mov {n}, #4", "2: add {r}, {r}, {a}", "subs {n}, {n}, #1", "b.ne 2b",
             a = in(reg) a, n = out(reg) _, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// A store-exclusive is unpredictable if its status is also its data or its address.
    pub unsafe fn wrong_status(p: *mut usize, a: usize) -> u32 {
        let result;
        asm!("stxr {r:w}, {a}, [{p}]",
             a = in(reg) a, p = in(reg) p, r = lateout(reg) result, options(nostack));
        result
    }
    pub unsafe fn right_status(p: *mut usize, a: usize) -> u32 {
        let result;
        asm!("stxr {r:w}, {a}, [{p}]",
             a = in(reg) a, p = in(reg) p, r = out(reg) result, options(nostack));
        result
    }

    /// Two inputs of equal value may be one register, and the first is changed for a while.
    pub unsafe fn wrong_equal_inputs(a: usize, b: usize) -> usize {
        let result;
        asm!("add {a}, {a}, #1", "mul {r}, {a}, {b}", "sub {a}, {a}, #1",
             a = in(reg) a, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_equal_inputs(a: usize, b: usize) -> usize {
        let result;
        asm!("add {a}, {a}, #1", "mul {r}, {a}, {b}", "sub {a}, {a}, #1",
             a = inout(reg) a => _, b = in(reg) b, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// The slow path, which lies in a subsection, uses `x9`.
    pub unsafe fn wrong_out_of_line(a: usize) {
        asm!("cbz {a}, 3f", "2:", ".subsection 1", "3: mov x9, #1", "b 2b", ".previous",
             a = in(reg) a, options(nomem, nostack));
    }
    pub unsafe fn right_out_of_line(a: usize) {
        asm!("cbz {a}, 3f", "2:", ".subsection 1", "3: mov x9, #1", "b 2b", ".previous",
             a = in(reg) a, out("x9") _, options(nomem, nostack));
    }

    /// The function may keep a scalable vector in the register, and only 128 bits are saved.
    #[target_feature(enable = "sve")]
    pub unsafe fn wrong_scalable_function() {
        asm!("str q8, [sp, #-16]!", "movi v8.2d, #0", "ldr q8, [sp], #16", options(nomem));
    }
    #[target_feature(enable = "sve")]
    pub unsafe fn right_scalable_function() {
        asm!("movi v8.2d, #0", out("v8") _, options(nomem));
    }
}

pub mod changed_input {
    use core::arch::asm;

    /// `hint #8` is `pacia1716`, which signs `x17`.
    pub unsafe fn wrong_signed(a: usize, b: usize) {
        asm!("hint #8", in("x17") a, in("x16") b, options(nomem, nostack));
    }
    pub unsafe fn right_signed(a: usize, b: usize) {
        asm!("hint #8", inout("x17") a => _, in("x16") b, options(nomem, nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// The load fills one lane of two.
    pub unsafe fn wrong_lane(p: *const u32) -> f64 {
        let result;
        asm!("ld2 {{v0.s, v1.s}}[0], [{p}]",
             p = in(reg) p, out("v0") result, out("v1") _, options(nostack));
        result
    }
    pub unsafe fn right_lane(p: *const u32) -> f64 {
        let result;
        asm!("ld2 {{v0.2s, v1.2s}}, [{p}]",
             p = in(reg) p, out("v0") result, out("v1") _, options(nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// The list has a register that is no input.
    pub unsafe fn wrong_list(p: *mut f64, a: f64) {
        asm!("st1 {{v0.1d-v2.1d}}, [{p}]", p = in(reg) p, in("v0") a, in("v1") a, options(nostack));
    }
    pub unsafe fn right_list(p: *mut f64, a: f64) {
        asm!("st1 {{v0.1d-v2.1d}}, [{p}]",
             p = in(reg) p, in("v0") a, in("v1") a, in("v2") a, options(nostack));
    }

    /// Copying the flags out does not set the carry.
    pub unsafe fn wrong_carry(a: usize) -> usize {
        let result;
        asm!("mrs {t}, nzcv", "adc {r}, {a}, {a}",
             a = in(reg) a, t = out(reg) _, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_carry(a: usize) -> usize {
        let result;
        asm!("mrs {t}, nzcv", "add {r}, {a}, {a}",
             a = in(reg) a, t = out(reg) _, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The callee may overwrite the address in `x2`.
    pub unsafe fn wrong_across_call(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("blr x8", "str x0, [x2]", in("x8") f, in("x2") p, clobber_abi("C"));
    }
    pub unsafe fn right_across_call(f: extern "C" fn() -> usize, p: *mut usize) {
        asm!("blr x8", "str x0, [x20]", in("x8") f, in("x20") p, clobber_abi("C"));
    }

    /// The two values are not passed in.
    pub unsafe fn wrong_forgotten_pair(p: *mut usize) {
        asm!("stp x2, x3, [{p}]", p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_forgotten_pair(p: *mut usize, a: usize, b: usize) {
        asm!("stp x2, x3, [{p}]", p = in(reg) p, in("x2") a, in("x3") b, options(nostack));
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The word below the frame pointer is the compiler's.
    pub unsafe fn wrong_frame_pointer(a: usize) {
        asm!("str {a}, [x29, #-8]", a = in(reg) a);
    }
    pub unsafe fn right_frame_pointer(a: usize) {
        asm!("str {a}, [sp, #-16]!", "add sp, sp, #16", a = in(reg) a);
    }

    /// For a moment the function's locals lie below the stack pointer.
    pub unsafe fn wrong_raised() {
        asm!("add sp, sp, #32", "sub sp, sp, #32");
    }
    pub unsafe fn right_raised() {
        asm!("sub sp, sp, #32", "add sp, sp, #32");
    }

    /// An access through the stack pointer needs it aligned to 16 bytes.
    pub unsafe fn wrong_misaligned(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-8]!", "ldr {r}, [sp], #8", a = in(reg) a, r = out(reg) result);
        result
    }
    pub unsafe fn right_misaligned(a: usize) -> usize {
        let result;
        asm!("str {a}, [sp, #-16]!", "ldr {r}, [sp], #16", a = in(reg) a, r = out(reg) result);
        result
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// This is an ordinary function, though its name starts like that of an atomic helper.
    pub unsafe fn wrong_library(a: usize) {
        asm!("bl __aarch64_sync_cache_range",
             in("x0") a, in("x1") a, out("x16") _, out("x17") _, out("x30") _);
    }
    pub unsafe fn right_library(a: usize) {
        asm!("bl __aarch64_sync_cache_range", in("x0") a, in("x1") a, clobber_abi("C"));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// This is RNDR by its number, which says in the flags whether it has a value.
    pub unsafe fn wrong_random() -> usize {
        let result;
        asm!("mrs {r}, s3_3_c2_c4_0",
             r = out(reg) result, options(nomem, nostack, preserves_flags));
        result
    }
    pub unsafe fn right_random() -> usize {
        let result;
        asm!("mrs {r}, s3_3_c2_c4_0", r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// The address is a constant, and a device's.
    pub unsafe fn wrong_device() -> usize {
        let result;
        asm!("mov {r}, #0x14000000", "ldr {r}, [{r}]",
             r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_device() -> usize {
        let result;
        asm!("mov {r}, #0x14000000", "ldr {r}, [{r}]",
             r = out(reg) result, options(readonly, nostack));
        result
    }

    /// A device or a variable may lie at any address.
    pub unsafe fn wrong_fixed_address() -> u64 {
        let result;
        asm!("mov {0}, #0x13400000", "ldr {0}, [{0}]", out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_fixed_address() -> u64 {
        let result;
        asm!("mov {0}, #0x13400000", "ldr {0}, [{0}]", out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// Linux discards the predicates, and the bits of each vector above 127.
    #[target_feature(enable = "sve")]
    pub unsafe fn wrong_scalable_function() {
        asm!("svc #0", in("x8") 172usize, out("x0") _, options(nostack));
    }
    #[target_feature(enable = "sve")]
    pub unsafe fn right_scalable_function() {
        asm!("svc #0", in("x8") 172usize, out("x0") _, clobber_abi("C"), options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The wait is a side effect.
    pub unsafe fn wrong_wait(p: *const u64) -> u64 {
        let result;
        asm!("wfe", "ldr {}, [{}]", out(reg) result, in(reg) p, options(pure, readonly, nostack));
        result
    }
    pub unsafe fn right_wait(p: *const u64) -> u64 {
        let result;
        asm!("wfe", "ldr {}, [{}]", out(reg) result, in(reg) p, options(readonly, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// Linux leaves x18 to the compiler.
    pub unsafe fn wrong_platform_register(a: u64) -> u64 {
        let result;
        asm!("str x18, [sp, #-16]!", "mov x18, #1", "add {0}, {0}, x18", "ldr x18, [sp], #16",
             inout(reg) a => result, options(nomem));
        result
    }
    pub unsafe fn right_platform_register(a: u64) -> u64 {
        let result;
        asm!("str x18, [sp, #-16]!", "mov x18, #1", "add x0, x0, x18", "ldr x18, [sp], #16",
             inout("x0") a => result, options(nomem));
        result
    }
}

pub mod unrestored_directive {
    use core::arch::asm;

    /// A second copy of the block would define the macro again.
    pub unsafe fn wrong_macro() {
        asm!(".macro relax", "yield", ".endm", "relax", options(nomem, nostack));
    }
    pub unsafe fn right_macro() {
        asm!(".macro rest", "yield", ".endm", "rest", ".purgem rest", options(nomem, nostack));
    }

    /// Later blocks could not use the name for another register.
    pub unsafe fn wrong_alias() {
        asm!("count .req x9", "mov count, #1", out("x9") _, options(nomem, nostack));
    }
    pub unsafe fn right_alias() {
        asm!("count .req x9", "mov count, #1", ".unreq count", out("x9") _, options(nomem, nostack));
    }
}

pub mod idioms {
    use core::arch::asm;

    /// `clobber_abi` declares the register of the input that is changed.
    pub unsafe fn right_input_in_the_abi(rounds: usize) {
        asm!("2: subs x8, x8, #1", "b.ne 2b",
             in("x8") rounds, clobber_abi("C"), options(nomem, nostack));
    }

    /// The rotations add up to two full turns.
    pub unsafe fn right_valgrind(request: *const usize) -> usize {
        let result;
        asm!("ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
             "orr x10, x10, x10",
             in("x4") request, inout("x3") 0usize => result, options(nostack, preserves_flags));
        result
    }

    /// The flags are put back.
    pub unsafe fn right_saved_flags(a: usize) -> usize {
        let result;
        asm!("mrs {t}, nzcv", "adds {a}, {a}, #1", "msr nzcv, {t}",
             t = out(reg) _, a = inout(reg) a => result, options(nomem, nostack, preserves_flags));
        result
    }

    /// The three branches leave no case open.
    pub unsafe fn right_three_ways(a: usize) -> usize {
        let result;
        asm!("cmp {a}, #0", "b.gt 2f", "b.lt 2f", "b.eq 2f", "b 3f", "2: mov {r}, #1", "3:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// What the first branch skips, the second does not.
    pub unsafe fn right_agreeing_branches(a: usize) -> usize {
        let result;
        asm!("cbz {a}, 2f", "mov {r}, #1", "2: cbnz {a}, 3f", "mov {r}, #2", "3:",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The loop runs four times, and so writes the output.
    pub unsafe fn right_fixed_count(p: *const usize) -> usize {
        let result;
        asm!("mov {n}, #4", "2: cbz {n}, 3f", "ldr {r}, [{p}]", "sub {n}, {n}, #1", "b 2b", "3:",
             p = in(reg) p, n = out(reg) _, r = out(reg) result, options(nostack));
        result
    }

    /// It gives back what 4 rounds have pushed.
    pub unsafe fn right_few_pushes() {
        asm!("mov {n}, #4", "2: str xzr, [sp, #-16]!", "subs {n}, {n}, #1", "b.ne 2b",
             "add sp, sp, #64", n = out(reg) _);
    }

    /// It gives back what 40 rounds have pushed.
    pub unsafe fn right_many_pushes() {
        asm!("mov {n}, #40", "2: str xzr, [sp, #-16]!", "subs {n}, {n}, #1", "b.ne 2b",
             "add sp, sp, #640", n = out(reg) _);
    }

    /// The constant lies among the code.
    pub unsafe fn right_label_address() -> usize {
        let result;
        asm!("adr {r}, 2f", "ldr {r}, [{r}]", "b 3f", "2: .quad 5", "3:",
             r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The rounding mode is the block's own, and is put back.
    pub unsafe fn right_pure_rounding(a: f32) -> f32 {
        let result;
        asm!("mrs {old}, fpcr", "orr {t}, {old}, #0xc00000", "msr fpcr, {t}", "fsqrt {a:s}, {a:s}",
             "msr fpcr, {old}",
             a = inout(vreg) a => result, old = out(reg) _, t = out(reg) _, options(pure, nomem));
        result
    }

    /// Data that only the block can name is private to it.
    pub unsafe fn own_constant() -> u64 {
        let result;
        asm!(".pushsection .rodata", "2: .quad 7", ".popsection",
             "adrp {0}, 2b", "add {0}, {0}, :lo12:2b", "ldr {0}, [{0}]",
             out(reg) result, options(pure, nomem, nostack));
        result
    }
}

pub mod partly_checked {
    use core::arch::asm;

    /// Only the caller knows whether the index is below 16.
    pub unsafe fn right_open_index(i: usize) {
        asm!("sub sp, sp, #16", "strb wzr, [sp, {i}]", "add sp, sp, #16",
             i = in(reg) i, options(nomem));
    }

    /// The whole of `z8` is saved.
    pub unsafe fn right_saved_scalable(p: *mut u8) {
        asm!(".arch_extension sve", "str z8, [{p}]", "mov z8.d, #1", "ldr z8, [{p}]",
             p = in(reg) p, options(nostack));
    }

    /// It saves two registers that a callee preserves.
    pub unsafe fn right_small_context(p: *mut usize) {
        asm!("stp x20, x21, [{p}]", p = in(reg) p, options(nostack));
    }

    /// The index may stay within the table.
    pub unsafe fn own_table(index: usize) -> u8 {
        let result;
        asm!("adr {0}, 2f", "ldrb {0:w}, [{0}, {1}]", "b 3f", "2: .byte 1, 2, 4, 8", "3:",
             out(reg) result, in(reg) index, options(pure, nomem, nostack));
        result
    }

    /// LLVM may inline it into a function that has SVE.
    pub unsafe fn saves_128_bits() {
        asm!("str q8, [sp, #-16]!", "movi v8.2d, #0", "ldr q8, [sp], #16", options(nomem));
    }

    /// Only an instance would show that the function has the feature.
    #[target_feature(enable = "sve")]
    pub unsafe fn unused_generic<T>() {
        asm!("str q8, [sp, #-16]!", "movi v8.2d, #0", "ldr q8, [sp], #16", options(nomem));
    }
}
