//! Arm: further shapes of bugs, and correct idioms that look wrong.
//@ target: armv7-linux
#![no_std]

pub mod early_lateout {
    use core::arch::asm;

    /// The input is compared after the output is written.
    pub unsafe fn wrong_comparison(a: f32) -> f32 {
        let result;
        asm!("vmov.f32 {r}, #1.0", "vcmp.f32 {a}, #0", "vmrs APSR_nzcv, fpscr",
             "vmoveq.f32 {r}, #2.0",
             a = in(sreg) a, r = lateout(sreg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_comparison(a: f32) -> f32 {
        let result;
        asm!("vmov.f32 {r}, #1.0", "vcmp.f32 {a}, #0", "vmrs APSR_nzcv, fpscr",
             "vmoveq.f32 {r}, #2.0", a = in(sreg) a, r = out(sreg) result, options(nomem, nostack));
        result
    }

    /// The input may be given `s1`.
    pub unsafe fn wrong_odd_single(a: f32) -> f32 {
        let result;
        asm!("vmov.f32 s1, #1.0", "vadd.f32 s1, s1, {a}",
             a = in(sreg) a, lateout("s1") result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_odd_single(a: f32) -> f32 {
        let result;
        asm!("vmov.f32 s1, #1.0", "vadd.f32 s1, s1, {a}",
             a = in(sreg) a, out("s1") result, options(nomem, nostack));
        result
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// No comparison has set the flags that are copied.
    pub unsafe fn wrong_float_flags(a: usize, b: usize) -> usize {
        let result;
        asm!("vmrs APSR_nzcv, fpscr", "moveq {r}, {a}",
             a = in(reg) a, r = inout(reg) b => result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_float_flags(a: usize, b: usize) -> usize {
        let result;
        asm!("cmp {a}, #0", "moveq {r}, {a}",
             a = in(reg) a, r = inout(reg) b => result, options(nomem, nostack));
        result
    }

    /// Cleaning a line takes its address.
    pub unsafe fn wrong_cache_line(a: usize) {
        asm!("mcr p15, 0, {a}, c7, c14, 1", a = out(reg) _, in("r0") a, options(nostack));
    }
    pub unsafe fn right_cache_line(a: usize) {
        asm!("mcr p15, 0, {a}, c7, c14, 1", a = in(reg) a, options(nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// The load fills one lane of two.
    pub unsafe fn wrong_lane(p: *const u32) -> f64 {
        let result;
        asm!("vld1.32 {{{r}[0]}}, [{p}]", p = in(reg) p, r = out(dreg) result, options(nostack));
        result
    }
    pub unsafe fn right_lane(p: *const u32) -> f64 {
        let result;
        asm!("vld1.32 {{{r}}}, [{p}]", p = in(reg) p, r = out(dreg) result, options(nostack));
        result
    }

    /// The sum is written only if the condition holds.
    pub unsafe fn wrong_conditional_float(a: f32, b: usize) -> f32 {
        let result;
        asm!("cmp {b}, #0", "vaddeq.f32 {r}, {a}, {a}",
             a = in(sreg) a, b = in(reg) b, r = out(sreg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_conditional_float(a: f32, b: usize) -> f32 {
        let result;
        asm!("cmp {b}, #0", "vaddeq.f32 {r}, {a}, {a}",
             a = in(sreg) a, b = in(reg) b, r = inout(sreg) a => result, options(nomem, nostack));
        result
    }
}

pub mod aliased_operand {
    use core::arch::asm;

    /// A list is stored in the order of the numbers of its registers.
    pub unsafe fn wrong_list(p: *mut usize, a: usize, b: usize) {
        asm!("stm {p}, {{{a}, {b}}}",
             a = in(reg) a, b = in(reg) b, p = in(reg) p, options(nostack));
    }
    pub unsafe fn right_list(p: *mut usize, a: usize, b: usize) {
        asm!("stm {p}, {{r0, r1}}", p = in(reg) p, in("r0") a, in("r1") b, options(nostack));
    }

    /// Either scratch register may get the first word.
    pub unsafe fn wrong_scratch_list(p: *const usize) -> usize {
        let result;
        asm!("ldm {p}, {{{a}, {b}}}", "sub {r}, {a}, {b}",
             p = in(reg) p, a = out(reg) _, b = out(reg) _, r = out(reg) result, options(nostack));
        result
    }
    pub unsafe fn right_scratch_list(p: *const usize) -> usize {
        let result;
        asm!("ldr {a}, [{p}]", "ldr {b}, [{p}, #4]", "sub {r}, {a}, {b}",
             p = in(reg) p, a = out(reg) _, b = out(reg) _, r = out(reg) result, options(nostack));
        result
    }

    /// The inputs come back exchanged if `b` has the lower register.
    pub unsafe fn wrong_pops(a: usize, b: usize) {
        asm!("push {{{a}, {b}}}", "pop {{{a}}}", "pop {{{b}}}",
             a = in(reg) a, b = in(reg) b, options(nomem));
    }
    pub unsafe fn right_pops(a: usize, b: usize) {
        asm!("push {{{a}, {b}}}", "pop {{{a}, {b}}}", a = in(reg) a, b = in(reg) b, options(nomem));
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The callee may overwrite `r12`, which holds the old stack pointer.
    pub unsafe fn wrong_across_call(f: extern "C" fn(), top: *mut u8) {
        asm!("mov r12, sp", "mov sp, r0", "blx r1", "mov sp, r12",
             in("r0") top, in("r1") f, clobber_abi("C"));
    }
    pub unsafe fn right_across_call(f: extern "C" fn(), top: *mut u8) {
        asm!("mov r4, sp", "mov sp, r0", "blx r1", "mov sp, r4",
             in("r0") top, in("r1") f, out("r4") _, clobber_abi("C"));
    }
}

pub mod call_clobbers {
    use core::arch::asm;

    /// Linux's `__kuser_cmpxchg` keeps `r1` and `r2`, but not `r3`.
    pub unsafe fn wrong_user_helper(p: *mut u32, old: u32, new: u32) -> u32 {
        let result;
        asm!("blx r4",
             in("r4") 0xffff_0fc0usize, inout("r0") old => result, in("r1") new, in("r2") p,
             out("r12") _, out("lr") _);
        result
    }
    pub unsafe fn right_user_helper(p: *mut u32, old: u32, new: u32) -> u32 {
        let result;
        asm!("blx r4",
             in("r4") 0xffff_0fc0usize, inout("r0") old => result, in("r1") new, in("r2") p,
             out("r3") _, out("r12") _, out("lr") _);
        result
    }
}

pub mod reserved_register {
    use core::arch::asm;

    /// `lr` describes an exception only until the compiler uses it for something else.
    pub unsafe fn wrong_tested_link() -> usize {
        let result;
        asm!("tst lr, #4", "moveq {r}, #0", "movne {r}, #1",
             r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_tested_link(link: usize) -> usize {
        let result;
        asm!("tst {link}, #4", "moveq {r}, #0", "movne {r}, #1",
             link = in(reg) link, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod unrestored_directive {
    use core::arch::asm;

    /// The code after the block would be assembled as Thumb.
    pub unsafe fn wrong_instruction_set() {
        asm!("b 2f", ".thumb", "nop", "nop", "2:", options(nomem, nostack));
    }
    pub unsafe fn right_instruction_set() {
        asm!("b 2f", ".thumb", "nop", "nop", ".arm", "2:", options(nomem, nostack));
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The constant lies in a pool among the code.
    pub unsafe fn right_literal() -> usize {
        let result;
        asm!("ldr {r}, =0x12345678", r = out(reg) result, options(pure, nomem, nostack));
        result
    }

    /// The three conditions leave no case open.
    pub unsafe fn right_three_ways(a: usize) -> usize {
        let result;
        asm!("cmp {a}, #0", "movgt {r}, #1", "movlt {r}, #2", "moveq {r}, #0",
             a = in(reg) a, r = out(reg) result, options(nomem, nostack));
        result
    }

    /// Invalidating the whole TLB ignores the register.
    pub unsafe fn right_whole_tlb() {
        asm!("mcr p15, 0, r0, c8, c7, 0", options(nostack));
    }

    /// The stack pointer that is set is that of another mode.
    pub unsafe fn right_banked_stack(top: usize) {
        asm!("mrs {t}, cpsr", "cps #0x12", "mov sp, r0", "msr cpsr_c, {t}",
             t = out(reg) _, in("r0") top, options(nostack));
    }

    /// Linux's `__kuser_memory_barrier` changes no register.
    pub unsafe fn right_user_barrier() {
        asm!("ldr {t}, =0xffff0fa0", "blx {t}",
             t = out(reg) _, out("lr") _, options(nostack, preserves_flags));
    }
}
