//! x86_64: the shapes of bugs that published crates had, and correct idioms that look wrong.
//@ target: x86_64-linux
#![no_std]

const LIMIT: u32 = 7;
static mut COUNT: u32 = 0;

extern "C" {
    fn tick();
}

pub mod changed_input {
    use core::arch::asm;

    /// `rbx` gets its value back, but the input that it was swapped with does not.
    pub unsafe fn wrong_exchange(p: *mut u128, low: u64, high: u64) {
        asm!("xchg rsi, rbx", "lock cmpxchg16b [rdi]", "mov rbx, rsi",
             in("rsi") low, in("rcx") high, in("rdi") p, inout("rax") 0u64 => _,
             inout("rdx") 0u64 => _, options(nostack));
    }
    pub unsafe fn right_exchange(p: *mut u128, low: u64, high: u64) {
        asm!("xchg rsi, rbx", "lock cmpxchg16b [rdi]", "mov rbx, rsi",
             inout("rsi") low => _, in("rcx") high, in("rdi") p, inout("rax") 0u64 => _,
             inout("rdx") 0u64 => _, options(nostack));
    }
}

pub mod changed_flags {
    use core::arch::asm;

    /// The copy leaves the flags alone, but the addition after it does not.
    pub unsafe fn wrong_backward_copy(to: usize, from: usize, count: usize) -> usize {
        let result;
        asm!("std", "rep movsb", "add rdi, 1", "cld",
             inout("rdi") to => result, inout("rsi") from => _, inout("rcx") count => _,
             options(nostack, preserves_flags));
        result
    }
    pub unsafe fn right_backward_copy(to: usize, from: usize, count: usize) -> usize {
        let result;
        asm!("std", "rep movsb", "add rdi, 1", "cld",
             inout("rdi") to => result, inout("rsi") from => _, inout("rcx") count => _,
             options(nostack));
        result
    }

    /// The conversion may raise a floating-point exception.
    pub unsafe fn wrong_conversion(p: *const f64) -> i64 {
        let result;
        asm!("cvttsd2si {r}, qword ptr [rdi]",
             in("rdi") p, r = out(reg) result, options(nostack, preserves_flags));
        result
    }
    pub unsafe fn right_conversion(p: *const f64) -> i64 {
        let result;
        asm!("cvttsd2si {r}, qword ptr [rdi]", in("rdi") p, r = out(reg) result, options(nostack));
        result
    }
}

pub mod access_under_nomem {
    use core::arch::asm;

    /// `ltr` marks the descriptor as busy, in memory.
    pub unsafe fn wrong_task_register(selector: u16) {
        asm!("ltr {s:x}", s = in(reg) selector, options(nomem, nostack, preserves_flags));
    }
    pub unsafe fn right_task_register(selector: u16) {
        asm!("ltr {s:x}", s = in(reg) selector, options(nostack, preserves_flags));
    }

    /// The copy goes to the block's own stack, but comes from elsewhere.
    pub unsafe fn wrong_copy_to_stack(p: *mut u8) {
        asm!("sub rsp, 16", "mov rdi, rsp", "movsq", "add rsp, 16",
             inout("rsi") p => _, out("rdi") _, options(nomem));
    }
    pub unsafe fn right_copy_to_stack(p: *mut u8) {
        asm!("sub rsp, 16", "mov rdi, rsp", "movsq", "add rsp, 16",
             inout("rsi") p => _, out("rdi") _, options(readonly));
    }

    /// A device or a variable may lie at any address.
    pub unsafe fn wrong_fixed_address() -> u64 {
        let result;
        asm!("mov {}, [0x13400000]", out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_fixed_address() -> u64 {
        let result;
        asm!("mov {}, [0x13400000]", out(reg) result, options(readonly, nostack));
        result
    }
}

pub mod syscall_clobbers {
    use core::arch::asm;

    /// A system call without arguments still loses `rcx` and `r11`.
    pub unsafe fn wrong_no_arguments(number: usize) -> usize {
        let result;
        asm!("syscall", inout("rax") number => result, options(nostack, preserves_flags));
        result
    }
    pub unsafe fn right_no_arguments(number: usize) -> usize {
        let result;
        asm!("syscall",
             inout("rax") number => result, lateout("rcx") _, lateout("r11") _,
             options(nostack, preserves_flags));
        result
    }
}

pub mod unordered_side_effect {
    use core::arch::asm;

    /// The compiler may move accesses out of the critical section that ends here.
    pub unsafe fn wrong_enable() {
        asm!("sti", options(nomem, nostack));
    }
    pub unsafe fn right_enable() {
        asm!("sti", options(nostack));
    }

    /// The callee may well access memory.
    pub unsafe fn wrong_call() {
        asm!("call {f}", f = sym crate::tick, clobber_abi("C"), options(nomem));
    }
    pub unsafe fn right_call() {
        asm!("call {f}", f = sym crate::tick, clobber_abi("C"));
    }
}

pub mod unset_register {
    use core::arch::asm;

    /// Nothing sets the count.
    pub unsafe fn wrong_count(p: *mut u8) {
        asm!("rep stosb", inout("rdi") p => _, in("al") 0u8, out("rcx") _, options(nostack));
    }
    pub unsafe fn right_count(p: *mut u8) {
        asm!("rep stosb",
             inout("rdi") p => _, in("al") 0u8, inout("rcx") 8usize => _, options(nostack));
    }

    /// Nothing sets the byte to fill with.
    pub unsafe fn wrong_filler(p: *mut u8) {
        asm!("rep stosb", inout("rdi") p => _, inout("rcx") 8usize => _, options(nostack));
    }
    pub unsafe fn right_filler(p: *mut u8) {
        asm!("rep stosb",
             inout("rdi") p => _, inout("rcx") 8usize => _, in("al") 0u8, options(nostack));
    }

    /// The register that is stored is not the input.
    pub unsafe fn wrong_stored(p: *mut u64, a: u64) {
        asm!("mov [rdi], rbx", in("rdi") p, in("rdx") a, options(nostack));
    }
    pub unsafe fn right_stored(p: *mut u64, a: u64) {
        asm!("mov [rdi], rdx", in("rdi") p, in("rdx") a, options(nostack));
    }

    /// The callee may have overwritten the input.
    pub unsafe fn wrong_after_call(a: usize) -> usize {
        let result;
        asm!("call {f}", "mov rax, rdi",
             f = sym crate::tick, in("rdi") a, lateout("rax") result, clobber_abi("C"));
        result
    }
    pub unsafe fn right_after_call(a: usize) -> usize {
        let result;
        asm!("call {f}", "mov rax, r12",
             f = sym crate::tick, in("r12") a, lateout("rax") result, clobber_abi("C"));
        result
    }

    /// Nothing says which system call to make.
    pub unsafe fn wrong_number() -> usize {
        let result;
        asm!("syscall", out("rax") result, out("rcx") _, out("r11") _, options(nostack));
        result
    }
    pub unsafe fn right_number() -> usize {
        let result;
        asm!("mov eax, 39", "syscall",
             out("rax") result, out("rcx") _, out("r11") _, options(nostack));
        result
    }

    /// Nothing sets the mask.
    pub unsafe fn wrong_mask(p: *mut u8) {
        asm!("vpxor xmm0, xmm0, xmm0", "vmovdqu8 [rdi] {{k1}}, xmm0",
             in("rdi") p, out("xmm0") _, out("k1") _, options(nostack));
    }
    pub unsafe fn right_mask(p: *mut u8) {
        asm!("kxnord k1, k1, k1", "vpxor xmm0, xmm0, xmm0", "vmovdqu8 [rdi] {{k1}}, xmm0",
             in("rdi") p, out("xmm0") _, out("k1") _, options(nostack));
    }

    /// `mwait` takes its extensions from ecx.
    pub unsafe fn wrong_wait(hints: u32) {
        asm!("mwait", in("eax") hints, options(nostack));
    }
    pub unsafe fn right_wait(hints: u32) {
        asm!("mwait", in("eax") hints, in("ecx") 0, options(nostack));
    }

    /// The selector is declared as an output.
    pub unsafe fn wrong_segment(_selector: u16) {
        asm!("mov ds, {:e}", out(reg) _, options(nostack));
    }
    pub unsafe fn right_segment(_selector: u16) {
        asm!("mov ds, {:e}", in(reg) _selector, options(nostack));
    }

    /// The kind of flush is in the register.
    pub unsafe fn wrong_kind_of_flush(p: *const u128) {
        asm!("invpcid rax, [{}]", in(reg) p, options(nostack));
    }
    pub unsafe fn right_kind_of_flush(p: *const u128) {
        asm!("invpcid rax, [{}]", in(reg) p, in("rax") 2usize, options(nostack));
    }
}

pub mod undefined_upper_bits {
    use core::arch::asm;

    /// `rep` counts with all of `rcx`.
    pub unsafe fn wrong_count(p: *mut u8, q: *const u8, n: u32) {
        asm!("rep movsb",
             inout("rdi") p => _, inout("rsi") q => _, inout("ecx") n => _, options(nostack));
    }
    pub unsafe fn right_count(p: *mut u8, q: *const u8, n: u32) {
        asm!("mov ecx, ecx", "rep movsb",
             inout("rdi") p => _, inout("rsi") q => _, inout("ecx") n => _, options(nostack));
    }

    /// A named constant is as narrow as a variable.
    pub unsafe fn wrong_constant() -> u64 {
        let result;
        asm!("mov {r}, rcx", in("ecx") crate::LIMIT, r = out(reg) result, options(nomem, nostack));
        result
    }
    pub unsafe fn right_constant() -> u64 {
        let result;
        asm!("mov {r:e}, ecx",
             in("ecx") crate::LIMIT, r = out(reg) result, options(nomem, nostack));
        result
    }
}

pub mod direction_flag {
    use core::arch::asm;

    /// The flag is set in its copy on the stack.
    pub unsafe fn wrong_popped() {
        asm!("pushfq", "or qword ptr [rsp], 0x400", "popfq", options(nomem));
    }
    pub unsafe fn right_popped() {
        asm!("pushfq", "or qword ptr [rsp], 0x400", "popfq", "cld", options(nomem));
    }

    /// A callee expects the flag to be clear.
    pub unsafe fn wrong_at_call() {
        asm!("std", "call {f}", "cld", f = sym crate::tick, clobber_abi("C"));
    }
    pub unsafe fn right_at_call() {
        asm!("std", "cld", "call {f}", f = sym crate::tick, clobber_abi("C"));
    }
}

pub mod undeclared_clobber {
    use core::arch::asm;

    /// `sidt` stores ten bytes, the last two over the saved register.
    pub unsafe fn wrong_long_store() {
        asm!("push rbx", "sub rsp, 8", "sidt [rsp]", "xor ebx, ebx", "add rsp, 8", "pop rbx",
             options(nomem));
    }
    pub unsafe fn right_long_store() {
        asm!("push rbx", "sub rsp, 16", "sidt [rsp]", "xor ebx, ebx", "add rsp, 16", "pop rbx",
             options(nomem));
    }

    /// `fxrstor` loads every register of SSE and x87.
    pub unsafe fn wrong_restored_state(p: *mut u8) {
        asm!("fxrstor [rdi]", in("rdi") p, options(nostack));
    }
    pub unsafe fn right_restored_state(p: *mut u8, old: *mut u8) {
        asm!("fxsave [rsi]", "fxrstor [rdi]", "fxrstor [rsi]",
             in("rdi") p, in("rsi") old, options(nostack));
    }

    /// A block clobbers all of the x87 stack or none of it.
    pub unsafe fn wrong_x87(p: *mut u8) {
        asm!("fld1", "fstp qword ptr [rdi]", in("rdi") p, out("st(0)") _, options(nostack));
    }
    pub unsafe fn right_x87(p: *mut u8) {
        asm!("fld1", "fstp qword ptr [rdi]",
             in("rdi") p, out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
             out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _, options(nostack));
    }

    /// Only the low 256 bits of `zmm8` are put back.
    pub unsafe fn wrong_wide_vector() {
        asm!("sub rsp, 32", "vmovups [rsp], ymm8", "vpternlogd zmm8, zmm8, zmm8, 255",
             "vmovups ymm8, [rsp]", "add rsp, 32",
             options(nomem));
    }
    pub unsafe fn right_wide_vector() {
        asm!("sub rsp, 32", "vmovups [rsp], ymm8", "vpternlogd zmm8, zmm8, zmm8, 255",
             "vmovups ymm8, [rsp]", "add rsp, 32",
             out("xmm8") _, options(nomem));
    }

    /// The function may keep 512 bits in the register, and only 256 are saved.
    #[target_feature(enable = "avx512f")]
    pub unsafe fn wrong_wide_function() {
        asm!("sub rsp, 64", "vmovups [rsp], ymm1", "vpxor ymm1, ymm1, ymm1",
             "vmovups ymm1, [rsp]", "add rsp, 64", options(nomem));
    }
    #[target_feature(enable = "avx512f")]
    pub unsafe fn right_wide_function() {
        asm!("vpxor ymm1, ymm1, ymm1", out("ymm1") _, options(nomem));
    }

    /// It empties the x87 stack, in which the compiler may keep values.
    pub unsafe fn wrong_emptied_stack() {
        asm!("emms", options(nomem, nostack));
    }
    pub unsafe fn right_emptied_stack() {
        asm!("emms", clobber_abi("C"), options(nomem, nostack));
    }
}

pub mod x87_stack {
    use core::arch::asm;

    /// MMX leaves the x87 stack full.
    pub unsafe fn wrong_mmx(a: usize) -> usize {
        let result;
        asm!("movq mm0, rdi", "movq rax, mm0",
             in("rdi") a, out("rax") result, clobber_abi("C"), options(nomem, nostack));
        result
    }
    pub unsafe fn right_mmx(a: usize) -> usize {
        let result;
        asm!("movq mm0, rdi", "movq rax, mm0", "emms",
             in("rdi") a, out("rax") result, clobber_abi("C"), options(nomem, nostack));
        result
    }

    /// It takes over a value from earlier code, but the stack is empty at the entry.
    pub unsafe fn wrong_empty(p: *mut f64) {
        asm!("fsqrt", "fst qword ptr [{}]", in(reg) p, clobber_abi("C"), options(nostack));
    }
    pub unsafe fn right_empty(p: *mut f64) {
        asm!("fld qword ptr [{0}]", "fsqrt", "fstp qword ptr [{0}]",
             in(reg) p, clobber_abi("C"), options(nostack));
    }

    /// The stack has eight registers.
    pub unsafe fn wrong_full() {
        asm!(".rept 9", "fld1", ".endr", ".rept 9", "fstp st(0)", ".endr",
             clobber_abi("C"), options(nomem, nostack));
    }
    pub unsafe fn right_full() {
        asm!(".rept 8", "fld1", ".endr", ".rept 8", "fstp st(0)", ".endr",
             clobber_abi("C"), options(nomem, nostack));
    }
}

pub mod misused_stack {
    use core::arch::asm;

    /// The callee takes the red zone for its own frame.
    pub unsafe fn wrong_red_zone() {
        asm!("mov [rsp - 16], rbx", "mov ebx, 1", "call {f}", "mov rbx, [rsp - 16]",
             f = sym crate::tick, clobber_abi("C"));
    }
    pub unsafe fn right_red_zone() {
        asm!("sub rsp, 16", "mov [rsp], rbx", "mov ebx, 1", "call {f}", "mov rbx, [rsp]",
             "add rsp, 16",
             f = sym crate::tick, clobber_abi("C"));
    }

    /// The upper half of the store lies above the stack pointer.
    pub unsafe fn wrong_straddling(a: usize) {
        asm!("mov [rsp - 4], {a}", a = in(reg) a);
    }
    pub unsafe fn right_straddling(a: usize) {
        asm!("mov [rsp - 8], {a}", a = in(reg) a);
    }
}

pub mod unrestored_stack_pointer {
    use core::arch::asm;

    /// The callee comes back on the stack that it was called on.
    pub unsafe fn wrong_switch(top: *mut u8) {
        asm!("mov r12, rsp", "mov rsp, rdi", "call {f}",
             f = sym crate::tick, in("rdi") top, out("r12") _, clobber_abi("C"));
    }
    pub unsafe fn right_switch(top: *mut u8) {
        asm!("mov r12, rsp", "mov rsp, rdi", "call {f}", "mov rsp, r12",
             f = sym crate::tick, in("rdi") top, out("r12") _, clobber_abi("C"));
    }
}

pub mod early_lateout {
    use core::arch::asm;

    /// The second argument may be given the register of the first.
    pub unsafe fn wrong_arguments(a: usize, b: usize) {
        asm!("mov r10, {a}", "mov r8, {b}", "syscall",
             a = in(reg) a, b = in(reg) b, lateout("r10") _, out("r8") _, inout("rax") 9usize => _,
             out("rcx") _, out("r11") _, options(nostack));
    }
    pub unsafe fn right_arguments(a: usize, b: usize) {
        asm!("mov r10, {a}", "mov r8, {b}", "syscall",
             a = in(reg) a, b = in(reg) b, out("r10") _, out("r8") _, inout("rax") 9usize => _,
             out("rcx") _, out("r11") _, options(nostack));
    }
}

pub mod write_under_readonly {
    use core::arch::asm;

    /// The address of a label is what is stored, not where.
    pub unsafe fn wrong_own_address(p: *mut u8) {
        asm!("2: movq $2b, (%rdi)", in("rdi") p, options(att_syntax, readonly, nostack));
    }
    pub unsafe fn right_own_address(p: *mut u8) {
        asm!("2: movq $2b, (%rdi)", in("rdi") p, options(att_syntax, nostack));
    }

    /// Only the load of the address is from the linker's table.
    pub unsafe fn wrong_through_table() {
        asm!("mov rax, [rip + {f}@GOTPCREL]", "inc dword ptr [rip + {n}]",
             f = sym crate::tick, n = sym crate::COUNT, out("rax") _, options(readonly, nostack));
    }
    pub unsafe fn right_through_table() {
        asm!("mov rax, [rip + {f}@GOTPCREL]", "inc dword ptr [rip + {n}]",
             f = sym crate::tick, n = sym crate::COUNT, out("rax") _, options(nostack));
    }

    /// It zeroes a cache line.
    pub unsafe fn wrong_zeroed_line(p: *mut u8) {
        asm!("clzero", in("rax") p, options(readonly, nostack));
    }
    pub unsafe fn right_zeroed_line(p: *mut u8) {
        asm!("clzero", in("rax") p, options(nostack));
    }
}

pub mod impure_block {
    use core::arch::asm;

    /// The interrupt flag changes while the inputs stay the same.
    pub unsafe fn wrong_interrupt_flag() -> usize {
        let result;
        asm!("pushfq", "pop {r}", "and {r}, 0x200", r = out(reg) result, options(pure, nomem));
        result
    }
    pub unsafe fn right_interrupt_flag() -> usize {
        let result;
        asm!("pushfq", "pop {r}", "and {r}, 0x200", r = out(reg) result, options(nomem));
        result
    }

    /// The limit of this segment is the number of the processor.
    pub unsafe fn wrong_processor_number() -> u32 {
        let result;
        asm!("lsl {:e}, {:e}", inout(reg) 0 => result, in(reg) 0x7b, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_processor_number() -> u32 {
        let result;
        asm!("lsl {:e}, {:e}", inout(reg) 0 => result, in(reg) 0x7b, options(nomem, nostack));
        result
    }
}

pub mod unrestored_directive {
    use core::arch::asm;

    /// The function is in a section of its own, and not in `.text`.
    pub unsafe fn wrong_text() {
        asm!(".section .notes", ".byte 1", ".text", options(nomem, nostack));
    }
    pub unsafe fn right_text() {
        asm!(".section .notes", ".byte 1", ".previous", options(nomem, nostack));
    }

    /// It leaves the assembler in the other syntax.
    pub unsafe fn wrong_syntax() {
        asm!(".att_syntax", "nop", options(nomem, nostack));
    }
    pub unsafe fn right_syntax() {
        asm!(".att_syntax", "nop", ".intel_syntax noprefix", options(nomem, nostack));
    }
}

pub mod unwritten_output {
    use core::arch::asm;

    /// It writes a single, and the output is a double.
    pub unsafe fn wrong_precision(a: i64) -> f64 {
        let result;
        asm!("cvtsi2ss {}, {}", out(xmm_reg) result, in(reg) a, options(pure, nomem, nostack));
        result
    }
    pub unsafe fn right_precision(a: i64) -> f64 {
        let result;
        asm!("cvtsi2sd {}, {}", out(xmm_reg) result, in(reg) a, options(pure, nomem, nostack));
        result
    }
}

pub mod idioms {
    use core::arch::asm;

    /// The second exchange restores both `rbx` and the input.
    pub unsafe fn right_exchange_twice(p: *mut u128, low: u64, high: u64) {
        asm!("xchg rsi, rbx", "lock cmpxchg16b [rdi]", "xchg rsi, rbx",
             in("rsi") low, in("rcx") high, in("rdi") p, inout("rax") 0u64 => _,
             inout("rdx") 0u64 => _, options(nostack));
    }

    /// The block also works if the compiler gives `rbx` to the output.
    pub unsafe fn right_cpuid() -> u64 {
        let result;
        asm!("mov {t}, rbx", "cpuid", "xchg {t}, rbx",
             t = out(reg) result, inout("eax") 0 => _, out("ecx") _, out("edx") _,
             options(nomem, nostack, preserves_flags));
        result
    }

    /// `nomem` allows the block's own stack.
    pub unsafe fn right_push_and_pop() -> u32 {
        let result;
        asm!("push rbx", "cpuid", "pop rbx",
             inout("eax") 0 => result, out("ecx") _, out("edx") _, options(nomem, preserves_flags));
        result
    }

    /// `popfq` undoes what the addition did to the flags.
    pub unsafe fn right_saved_flags(a: usize) -> usize {
        let result;
        asm!("pushfq", "add {a}, 1", "popfq",
             a = inout(reg) a => result, options(nomem, preserves_flags));
        result
    }

    /// The kernel restores the flags.
    pub unsafe fn right_flags_after_syscall() -> usize {
        let result;
        asm!("syscall",
             inout("rax") 39usize => result, out("rcx") _, out("r11") _,
             options(nostack, preserves_flags));
        result
    }

    /// A move to a control register leaves the flags undefined on paper only.
    pub unsafe fn right_control_register(a: usize) {
        asm!("mov cr3, {a}", a = in(reg) a, options(nostack, preserves_flags));
    }

    /// The rotations add up to two full turns.
    pub unsafe fn right_valgrind(request: *const usize) -> usize {
        let result;
        asm!("rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
             in("rax") request, inout("rdx") 0usize => result, options(nostack));
        result
    }

    /// An exchange of a register with itself changes nothing.
    pub unsafe fn right_bochs() {
        asm!("xchg bx, bx", options(nomem, nostack, preserves_flags));
    }

    /// The result does not depend on what the register held.
    pub unsafe fn right_zeroing() -> usize {
        let result;
        asm!("xor {r:e}, {r:e}", r = out(reg) result, options(nomem, nostack));
        result
    }

    /// The callee runs on another stack, and keeps the register that holds the old one.
    pub unsafe fn right_stack_switch(top: *mut u8) {
        asm!("mov r12, rsp", "mov rsp, {top}", "call {f}", "mov rsp, r12",
             top = in(reg) top, f = sym crate::tick, out("r12") _, clobber_abi("C"));
    }

    /// A context is stored whatever it holds.
    pub unsafe fn right_context(p: *mut u8) {
        asm!("mov [rdi], rbx", "mov [rdi + 8], r12", "mov [rdi + 16], r13",
             in("rdi") p, options(nostack));
    }

    /// What `fxsave` has stored comes back.
    pub unsafe fn right_saved_state(p: *mut u8) {
        asm!("fxsave [rdi]", "xorps xmm0, xmm0", "fxrstor [rdi]", in("rdi") p, options(nostack));
    }

    /// `sgdt` fills all that is loaded.
    pub unsafe fn right_table_register() -> usize {
        let result;
        asm!("sub rsp, 16", "sgdt [rsp]", "mov {r}, [rsp + 2]", "add rsp, 16",
             r = out(reg) result, options(nomem));
        result
    }

    /// The settings that it leaves are the default ones.
    pub unsafe fn right_default_settings() {
        asm!("push 0x1f80", "ldmxcsr [rsp]", "add rsp, 8", options(nomem));
    }

    /// Leaf 1 takes no sub-leaf.
    pub unsafe fn right_plain_leaf() -> u32 {
        let result;
        asm!("mov rdi, rbx", "cpuid", "mov rbx, rdi",
             inout("eax") 1 => _, out("ecx") _, out("edx") result, out("rdi") _,
             options(nomem, nostack));
        result
    }

    /// `getpid` touches no memory.
    pub unsafe fn right_process_id() -> usize {
        let result;
        asm!("syscall",
             inout("rax") 39usize => result, out("rcx") _, out("r11") _, options(nomem, nostack));
        result
    }

    /// A constant input is saved across a call.
    pub unsafe fn right_saved_constant(f: extern "C" fn()) {
        asm!("push r12", "push r12", "xor r12d, r12d", "call rax", "pop r12", "pop r12",
             in("rax") f, in("r12") 5usize, clobber_abi("C"));
    }

    /// Data that only the block can name is private to it.
    pub unsafe fn own_constant() -> u64 {
        let result;
        asm!(".pushsection .rodata", "2: .quad 7", ".popsection", "lea {0}, [rip + 2b]", "mov {0}, [{0}]",
             out(reg) result, options(pure, nomem, nostack));
        result
    }

    /// The instruction reads only the low half of its sum.
    pub unsafe fn wide_checksum(sum: u32, a: u64) -> u32 {
        let result;
        asm!("crc32 {:r}, {}", inout(reg) sum => result, in(reg) a, options(pure, nomem, nostack));
        result
    }
}

pub mod partly_checked {
    use core::arch::asm;

    /// Only the caller knows whether the index is below 16.
    pub unsafe fn right_open_index(i: usize) {
        asm!("sub rsp, 16", "mov byte ptr [rsp + {i}], 0", "add rsp, 16",
             i = in(reg) i, options(nomem));
    }

    /// The return address lies there only if the crate is built with frame pointers.
    pub unsafe fn right_frame_record() -> usize {
        let result;
        asm!("mov {r}, [rbp + 8]", r = out(reg) result, options(readonly, nostack));
        result
    }

    /// Only the caller knows whether the leaf takes a sub-leaf.
    pub unsafe fn right_any_leaf(leaf: u32) -> u32 {
        let result;
        asm!("mov rdi, rbx", "cpuid", "mov rbx, rdi",
             inout("eax") leaf => _, out("ecx") _, out("edx") result, out("rdi") _,
             options(nomem, nostack));
        result
    }

    /// It saves two registers that a callee preserves.
    pub unsafe fn right_small_context(p: *mut usize) {
        asm!("mov [{p}], r12", "mov [{p} + 8], r13", p = in(reg) p, options(nostack));
    }

    /// Only the caller knows whether the count is at most 16.
    pub unsafe fn right_open_length(n: usize) {
        asm!("sub rsp, 16", "mov rdi, rsp", "rep stosb", "add rsp, 16",
             inout("rcx") n => _, out("rdi") _, in("al") 0u8, options(nomem));
    }

    /// The output is unwritten only for zero, which the type rules out.
    pub unsafe fn highest_bit(a: core::num::NonZeroU64) -> u64 {
        let result;
        asm!("bsr {}, {}", lateout(reg) result, in(reg) a.get(), options(pure, nomem, nostack));
        result
    }
}
