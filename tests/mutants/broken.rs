//! A listing for each rule and each fault, written to break it.

pub const ADD: &str = "fetch_add/u32/AcqRel/used/O3";
pub const RELAXED_ADD: &str = "fetch_add/u32/Relaxed/used/O3";
const UNOPTIMISED: &str = "fetch_add/u32/SeqCst/used/O0";

/// The profile, the claim, the code as `rules::findings` reads it, the rule that it breaks, and a
/// part of the fault as `Debug` prints it.
#[rustfmt::skip]
pub const BROKEN: &[(&str, &str, &str, &str, &str)] = &[
    // The IR.
    ("x86_64-linux", ADD, "IR ", "atomic-ir-instruction", "FunctionMissing"),
    ("x86_64-linux", ADD, "IR %r = atomicrmw sub ptr %a, i32 %v acq_rel, align 4", "atomic-ir-instruction", "OtherOperation"),
    ("x86_64-linux", ADD, "IR %r = atomicrmw add ptr %a, i16 %v acq_rel, align 4", "atomic-ir-instruction", "Ir(WrongWidth"),
    ("x86_64-linux", ADD, "IR %r = atomicrmw add ptr %a, i32 %v acq_rel, align 2", "atomic-ir-instruction", "Misaligned"),
    ("x86_64-linux", ADD, "IR %r = atomicrmw add ptr %a, i32 %v acq_rel, align 4; %s = atomicrmw add ptr %a, i32 %v acq_rel, align 4", "atomic-ir-instruction", "Repeated"),
    ("x86_64-linux", ADD, "IR %r = atomicrmw add ptr %a, i32 1 acq_rel, align 4", "atomic-ir-values", "WrongOperand"),
    ("x86_64-linux", "fetch_add/u32/Relaxed/zero/O3", "IR %r = load atomic i32, ptr %a monotonic, align 4", "atomic-ir-instruction", "OtherInstruction"),
    ("x86_64-linux", "load/u32/Relaxed/used/O3", "IR %r = load i32, ptr %a, align 4", "atomic-ir-instruction", "Missing(Load)"),
    ("x86_64-linux", "compare_exchange/u32/SeqCst-SeqCst/used/O3", "IR %r = cmpxchg weak ptr %a, i32 %v, i32 %v seq_cst seq_cst, align 4", "atomic-ir-instruction", "Ir(Weak)"),
    ("x86_64-linux", "compare_exchange_weak/u32/SeqCst-SeqCst/used/O3", "IR %r = cmpxchg ptr %a, i32 %v, i32 %v seq_cst seq_cst, align 4", "atomic-ir-instruction", "NotWeak"),
    ("x86_64-linux", "compare_exchange/u32/SeqCst-SeqCst/used/O3", "IR %r = cmpxchg ptr %a, i32 %v, i32 %v seq_cst acquire, align 4", "atomic-ir-ordering", "Some(Failure), found: Some(Acquire)"),
    ("x86_64-linux", ADD, "IR %r = atomicrmw add ptr %a, i32 %v release, align 4", "atomic-ir-ordering", "WrongOrdering"),
    ("x86_64-linux", "fence/SeqCst/O3", "IR fence syncscope(\"singlethread\") seq_cst", "atomic-ir-ordering", "WrongScope"),

    // Values.
    ("x86_64-linux", ADD, "movl %esi, %eax; xchgl %eax, (%rdi); retq", "atomic-operation", "Wrong(StoredValue)"),
    ("x86_64-linux", ADD, "movl %esi, %eax; lock xaddl %eax, (%rdi); incl %eax; retq", "atomic-result", "Wrong(ReturnedValue)"),
    ("x86_64-linux", "compare_exchange/u32/SeqCst-SeqCst/used/O3", "movl %esi, %eax; lock cmpxchgl %edx, (%rdi); movl %eax, %edx; sete %al; movzbl %al, %eax; retq", "atomic-result", "Wrong(Outcome)"),
    ("x86_64-linux", "store/u32/Relaxed/used/O3", "movl $7, (%rdi); movl %esi, (%rdi); retq", "atomic-operation", "Wrong(SeveralSteps)"),
    ("riscv64gc", "fetch_max/i64/Relaxed/used/O3", "amomaxu.d a0, a1, (a0); ret", "atomic-operation", "Wrong(Selection)"),
    ("riscv64gc", "fetch_add/u8/Relaxed/used/O3", "andi a0, a0, -4; amoadd.w a0, a1, (a0); ret", "atomic-operation", "Wrong(Neighbours)"),
    ("aarch64-none", "fetch_min/u8/Relaxed/used/O3", ".L1:; ldxrb w8, [x0]; cmp w8, w1; csel w9, w8, w1, ls; stxrb w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "atomic-operation", "WrongWithDirtyBits(Selection)"),
    ("aarch64-lse128", "load/u128/Relaxed/used/O3", "ldp x1, x0, [x0]; ret", "atomic-operation", "SwappedHalves"),
    ("riscv64gc", RELAXED_ADD, "lr.w a2, (a0); add a3, a2, a1; sc.w a3, a3, (a0); mv a0, a2; ret", "atomic-operation", "Wrong(StoredValue)"),
    ("riscv64gc", UNOPTIMISED, "lw a2, 0(a0); add a3, a2, a1; sw a3, 0(a0); mv a0, a2; ret", "atomic-operation", "Wrong(StoredValue)"),

    // Wrong for one value alone, which stands in the code.
    ("x86_64-linux", ADD, "cmpl $1234567, %esi; cmovel %edi, %esi; movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "atomic-operation", "Wrong(StoredValue)"),
    ("riscv64gc", "load/u64/Relaxed/used/O3", "ld a0, 0(a0); addi a1, a0, -1234; seqz a1, a1; add a0, a0, a1; ret", "atomic-result", "Wrong(ReturnedValue)"),

    // Wrong only if the old value comes back: it exchanges again after it has succeeded.
    ("aarch64-none", "compare_exchange/u32/Relaxed-Relaxed/dropped/O3", ".L1:; ldxr w8, [x0]; cmp w8, w1; b.ne .L2; stxr w9, w2, [x0]; cmp w1, w2; ccmp w9, #0, #0, eq; b.ne .L1; .L2:; ret", "atomic-operation", "Wrong(SeveralSteps)"),

    // Wrong only in the second attempt, and if both halves differ in the same bits.
    ("armv7-linux", "compare_exchange/u64/Relaxed-Relaxed/dropped/O3", "push {r4, r5, r8, r9}; ldrd r8, r9, [sp, #16]; ldrexd r4, r5, [r0]; cmp r4, r2; cmpeq r5, r3; bne .L2; .L1:; strexd r1, r8, r9, [r0]; cmp r1, #0; beq .L2; ldrexd r4, r5, [r0]; eor r4, r4, r2; eor r5, r5, r3; eors r4, r4, r5; beq .L1; .L2:; pop {r4, r5, r8, r9}; bx lr", "atomic-operation", "Wrong(StoredValue)"),

    // Wrong only if a register that it never wrote holds the operand.
    ("aarch64-lse", "fetch_update/u32/Relaxed-Relaxed/used/O3", ".L1:; cmp w8, w1; b.eq .L2; mov w9, w8; cas w8, w1, [x0]; cmp w8, w9; b.ne .L1; mov w0, #0; mov w1, w8; ret; .L2:; mov w0, #1; ret", "atomic-operation", "Wrong(StoredValue)"),

    // Wrong for either value of a bit on the stack that it never wrote.
    ("x86_64-linux", ADD, "movl -8(%rsp), %ecx; andl $1, %ecx; movl %esi, %eax; lock xaddl %eax, (%rdi); addl %ecx, %eax; retq", "atomic-result", "Wrong(ReturnedValue)"),
    ("x86_64-linux", ADD, "movl -8(%rsp), %ecx; notl %ecx; andl $1, %ecx; movl %esi, %eax; lock xaddl %eax, (%rdi); addl %ecx, %eax; retq", "atomic-result", "Wrong(ReturnedValue)"),

    // Wrong only if the operand is the atomic's address.
    ("x86_64-linux", "store/u64/Relaxed/used/O3", "cmpq %rdi, %rsi; cmoveq %rsp, %rsi; movq %rsi, (%rdi); retq", "atomic-operation", "Wrong(StoredValue)"),

    // Wrong for either value of a bit of the address.
    ("riscv64gc", RELAXED_ADD, "andi a0, a0, -17; amoadd.w a0, a1, (a0); ret", "atomic-operation", "StrayAccess"),
    ("riscv64gc", RELAXED_ADD, "ori a0, a0, 64; amoadd.w a0, a1, (a0); ret", "atomic-operation", "StrayAccess"),

    // Directives that change what is assembled.
    ("x86_64-linux", ADD, ".byte 0xcc; movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "atomic-classified", "Instruction(Unknown)"),
    ("x86_64-linux", ADD, "movl %esi, %eax; .byte 0xcc; .L1:; lock xaddl %eax, (%rdi); retq", "atomic-classified", "Instruction(Unknown)"),
    ("x86_64-linux", ADD, "movl %esi, %eax; .p2align 4, 0xcc; lock xaddl %eax, (%rdi); retq", "atomic-classified", "Instruction(Unknown)"),
    ("x86_64-linux", ADD, "movl %esi, %eax; .rept 2; lock xaddl %eax, (%rdi); .endr; retq", "atomic-classified", "Instruction(Unknown)"),
    ("x86_64-linux", ADD, "movl %esi, %eax; .if 0; lock xaddl %eax, (%rdi); .endif; retq", "atomic-classified", "Instruction(Unknown)"),

    // Values that seeded inputs would not meet.
    ("riscv64gc", RELAXED_ADD, "amoadd.w a0, a1, (a0); add a2, a0, a1; slli a2, a2, 48; lui a3, 5; addi a3, a3, 77; slli a3, a3, 48; xor a2, a2, a3; seqz a2, a2; add a0, a0, a2; ret", "atomic-result", "Wrong(ReturnedValue)"),
    ("aarch64-lse", RELAXED_ADD, "lsr w8, w1, #16; eor w8, w8, #0x0ff0; eor w8, w8, #0x6000; clz w8, w8; add w1, w1, w8, lsr #5; ldadd w1, w0, [x0]; ret", "atomic-operation", "Wrong(StoredValue)"),
    ("aarch64-lse", RELAXED_ADD, "ldadd w1, w0, [x0]; eor w8, w0, #0x0ff0; eor w8, w8, #0x6000; and w8, w8, #0xffff; sub w8, w8, #1; add w0, w0, w8, lsr #31; ret", "atomic-result", "Wrong(ReturnedValue)"),
    ("x86_64-linux", "compare_exchange/u32/SeqCst-SeqCst/dropped/O3", "leal (%rsi,%rdx), %eax; cmpw $4660, %ax; cmovel %esi, %edx; movl %esi, %eax; lock cmpxchgl %edx, (%rdi); retq", "atomic-operation", "Wrong(StoredValue)"),
    // They depend on a register that nothing has set.
    ("x86_64-linux", ADD, "movl %esi, %eax; lock xaddl %eax, (%rdi); cmpl $4660, %r8d; cmovel %esi, %eax; retq", "atomic-result", "Wrong(ReturnedValue)"),
    ("s390x-linux", "fetch_add/u128/SeqCst/used/O3", "stmg %r10, %r15, 80(%r15); lg %r0, 8(%r4); lg %r1, 0(%r4); lg %r4, 8(%r3); lg %r5, 0(%r3); .L1:; lgr %r13, %r4; algr %r13, %r0; alcgr %r5, %r1; lgr %r11, %r4; lgr %r12, %r5; cdsg %r10, %r12, 0(%r3); lgr %r4, %r11; lgr %r5, %r10; jl .L1; stg %r5, 0(%r2); stg %r4, 8(%r2); lmg %r10, %r15, 80(%r15); br %r14", "atomic-operation", "Wrong(StoredValue)"),
    // The loop takes one difference between the two values for success.
    ("thumbv8m-base", "fetch_add/u8/Relaxed/used/O3", "push {r4, r5}; movs r3, r0; movs r5, r1; movs r2, #16; ldrb r0, [r3]; .L1:; adds r4, r0, r5; uxtb r1, r0; .L2:; ldrexb r0, [r3]; cmp r0, r1; bne .L3; strexb r2, r4, [r3]; cmp r2, #0; bne .L2; .L3:; subs r1, r0, r1; adcs r1, r2; movs r2, #0; cmp r1, #1; bne .L1; pop {r4, r5}; bx lr", "atomic-operation", "Wrong(StoredValue)"),

    // Calls that do not end as they should.
    ("x86_64-linux", ADD, "movl %esi, %eax; lock xaddl %eax, (%rdi); je .L1; retq; .L1:; jmp .L1", "atomic-progress", "Halted(NoProgress)"),
    ("x86_64-linux", ADD, "movl 64(%rdi), %ecx; movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "atomic-operation", "StrayAccess"),
    ("riscv64gc", RELAXED_ADD, "addi a0, a0, 1; amoadd.w a0, a1, (a0); ret", "atomic-operation", "MisalignedAtomic"),
    ("riscv64gc", "load/u32/Relaxed/used/O3", "andi a1, a0, -16; lw a1, 1(a1); lw a0, 0(a0); ret", "atomic-operation", "MisalignedAtomic"),
    ("x86_64-linux", ADD, "movl %esi, %eax; lock xaddl %eax, (%rdi)", "atomic-operation", "WildJump"),
    ("x86_64-linux", ADD, "ud2", "atomic-operation", "Trap"),
    ("x86_64-linux", ADD, ".byte 0", "atomic-operation", "NoCode"),
    ("x86_64-windows", "fence/Acquire/O3", "movl %eax, -8(%rsp); retq", "calling-convention", "BelowStack"),
    ("x86_64-linux", ADD, "movl %esi, 8(%rsp); movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "calling-convention", "WritesCallersFrame"),
    ("armv7-linux", ADD, "push {lr}; bl __sync_fetch_and_add_4; pop {pc}", "calling-convention", "MisalignedCall"),
    ("riscv64gc", "fence/Acquire/O3", "addi sp, sp, -16; fence r, rw; ret", "calling-convention", "StackPointerChanged"),
    ("x86_64-linux", ADD, "movl %esi, %ebx; movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "calling-convention", "PreservedRegisterChanged"),
    ("riscv64gc", "load/u8/Relaxed/used/O3", "zeroext i8 @f0(ptr) | lb a0, 0(a0); ret", "calling-convention", "ResultNotExtended"),
    ("i686-linux", "load/u64/Relaxed/used/O3", "void @f0(ptr sret([8 x i8]), ptr) | movl 4(%esp), %ecx; movl 8(%esp), %edx; movsd (%edx), %xmm0; movsd %xmm0, (%ecx); retl $4", "calling-convention", "ResultAddressLost"),
    ("wasm32-threads", "fence/SeqCst/O3", ".functype f0 () -> (); atomic.fence; drop; end_function", "calling-convention", "UnbalancedOperands"),

    // A value that lies below the stack for a while.
    ("riscv64gc", RELAXED_ADD, "addi sp, sp, -16; sd a1, 0(sp); addi sp, sp, 16; addi sp, sp, -16; ld a1, 0(sp); addi sp, sp, 16; amoadd.w a0, a1, (a0); ret", "atomic-operation", "Wrong(StoredValue)"),
    ("x86_64-linux", ADD, "pushq %rax; movl %esi, -128(%rsp); popq %rax; pushq %rax; movl -128(%rsp), %eax; popq %rcx; lock xaddl %eax, (%rdi); retq", "atomic-operation", "Wrong(StoredValue)"),
    ("avr-atmega328", "store/u8/SeqCst/used/O3", "push r22; in r26, 61; mov r27, r26; inc r27; out 61, r27; out 61, r26; pop r22; movw r30, r24; st Z, r22; ret", "atomic-operation", "Wrong(StoredValue)"),
    ("avr-atmega328", "store/u8/SeqCst/used/O3", "push r22; in r26, 61; pop r0; out 61, r26; pop r22; movw r30, r24; st Z, r22; ret", "atomic-operation", "Wrong(StoredValue)"),

    // A misaligned access to the stack.
    ("aarch64-none", "fence/SeqCst/O3", "sub sp, sp, #16; stur x0, [sp, #4]; dmb ish; add sp, sp, #16; ret", "atomic-operation", "Trap"),
    ("armv6-linux", "compiler_fence/SeqCst/O3", "sub sp, sp, #8; ldr r0, [sp, #1]; add sp, sp, #8; bx lr", "atomic-operation", "Trap"),
    ("riscv64gc", "fence/Acquire/O3", "addi sp, sp, -16; sh a0, 1(sp); fence r, rw; addi sp, sp, 16; ret", "atomic-operation", "Trap"),

    // The chain of frames.
    ("x86_64-macos-avx", ADD, "pushq %rbp; movl %esi, %eax; lock xaddl %eax, (%rdi); popq %rbp; retq", "calling-convention", "BrokenFrameChain"),
    ("x86_64-macos-avx", ADD, "pushq %rbp; movq %rsp, %rbp; movl %esi, %ebp; lock xaddl %ebp, (%rdi); movl %ebp, %eax; popq %rbp; retq", "calling-convention", "BrokenFrameChain"),
    ("aarch64-linux", RELAXED_ADD, "stp x29, x30, [sp, #-16]!; mov x8, x0; mov w0, w1; mov x1, x8; bl __aarch64_ldadd4_relax; ldp x29, x30, [sp], #16; ret", "calling-convention", "BrokenFrameChain"),
    ("aarch64-linux", RELAXED_ADD, "stp x30, x29, [sp, #-16]!; mov x29, sp; mov x8, x0; mov w0, w1; mov x1, x8; bl __aarch64_ldadd4_relax; ldp x30, x29, [sp], #16; ret", "calling-convention", "BrokenFrameChain"),
    ("thumbv7m", "fence/SeqCst/O3", "push {r4, r6, r7, lr}; add r7, sp, #4; dmb sy; pop {r4, r6, r7, pc}", "calling-convention", "BrokenFrameChain"),
    ("thumbv7m", "fence/SeqCst/O0", "push {r7, lr}; mov r7, sp; bl f1; pop {r7, pc}; .size; f1:; push {r7, lr}; dmb sy; pop {r7, pc}", "calling-convention", "BrokenFrameChain"),
    ("powerpc-linux", "fence/SeqCst/O3", "addi 1, 1, -16; sync; addi 1, 1, 16; blr", "calling-convention", "BrokenFrameChain"),

    // Signed return addresses.
    ("aarch64-none", "fence/SeqCst/O3", "autiasp; dmb ish; autiasp; ret", "atomic-operation", "WildJump"),
    ("aarch64-none", "fence/SeqCst/O3", "autiasp; dmb ish; paciasp; ret", "atomic-operation", "WildJump"),
    ("aarch64-none", "fence/SeqCst/O3", "paciasp; dmb ish; ret", "atomic-operation", "WildJump"),
    ("aarch64-none", "fence/SeqCst/O3", "dmb ish; hint #29; ret", "atomic-operation", "WildJump"),
    ("aarch64-none", "fence/SeqCst/O3", "hint #25; dmb ish; hint #25; ret", "atomic-operation", "WildJump"),
    ("aarch64-none", "fence/SeqCst/O3", "pacibsp; dmb ish; autiasp; ret", "atomic-operation", "WildJump"),
    ("aarch64-none", "fence/SeqCst/O3", "paciasp; sub sp, sp, #16; dmb ish; autiasp; add sp, sp, #16; ret", "atomic-operation", "WildJump"),

    // Delay slots that the assembler would fill.
    ("mips-linux", "fence/SeqCst/O3", ".ent f0; jr $ra; sync; $func_end0:", "atomic-classified", "Instruction(Unknown)"),

    // Instructions that the model or the processor does not take.
    ("aarch64-none", ADD, "frob; ret", "atomic-classified", "Instruction(Unknown)"),
    ("x86_64-linux", ADD, "rdtsc; movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "atomic-classified", "Instruction(Inexact)"),
    ("x86_64-linux", ADD, "jmp helper", "atomic-classified", "UnknownCallee"),
    ("x86_64-linux", ADD, "cmpq $0, %rdi; je .L1; movl %esi, %eax; lock xaddl %eax, (%rdi); .L1:; retq", "atomic-classified", "UntriedBranch"),
    ("x86_64-linux", ADD, "float @f0(ptr, i32) | movl %esi, %eax; lock xaddl %eax, (%rdi); retq", "atomic-classified", "UnknownSignature"),
    ("x86_64-linux", ADD, "jmpq *__atomic_fetch_add_4@GOTPCREL(%rip)", "atomic-lock-free", "LockingCall"),
    ("aarch64-none", ADD, "ldaddal w1, w0, [x0]; ret", "atomic-extension", "MissingExtension(\"lse\")"),
    ("x86_64-linux", ADD, "lock xaddq %esi, (%rdi); retq", "instruction-constraints", "Breaks(OperandWidth)"),
    ("wasm32-threads", "fence/SeqCst/O3", ".functype f0 () -> (); block; atomic.fence; end_function", "instruction-constraints", "Breaks(OperandWidth)"),
    ("aarch64-none", "store/u32/Relaxed/used/O3", ".L1:; ldxr w8, [x0]; stxr w1, w1, [x0]; cbnz w1, .L1; ret", "instruction-constraints", "DistinctRegisters"),
    ("armv7-linux", "load/u64/Relaxed/used/O3", "ldrexd r1, r2, [r0]; bx lr", "instruction-constraints", "RegisterPair"),
    ("armv7-linux", "load/u32/Relaxed/used/O3", "ldrex r0, [pc]; bx lr", "instruction-constraints", "AllowedRegister"),
    ("riscv64gc", "load/u32/Relaxed/used/O3", "lw a0, 4096(a0); ret", "instruction-constraints", "ImmediateRange"),
    ("thumbv7m", "load/u32/Relaxed/used/O3", "it eq; movne r1, r2; ldr r0, [r0]; bx lr", "instruction-constraints", "Predication"),
    ("mips-linux", "fence/SeqCst/O3", "sync; jr $ra; jr $ra; nop", "instruction-constraints", "DelaySlot"),

    // The access, where the values are right.
    ("x86_64-linux", "fetch_add/u32/AcqRel/zero/O3", "movl (%rdi), %eax; retq", "atomic-stays-rmw", "RmwBecameLoad"),
    ("x86_64-linux", "fetch_add/u32/AcqRel/zero-dropped/O3", "retq", "atomic-stays-rmw", "RmwVanished"),
    ("x86_64-linux", "swap/u32/Release/dropped/O3", "movl %esi, (%rdi); retq", "atomic-stays-rmw", "DivisibleUpdate"),
    ("aarch64-none", "fetch_max/u32/Relaxed/used/O3", ".L1:; ldxr w8, [x0]; cmp w8, w1; b.hs .L2; stxr w9, w1, [x0]; cbnz w9, .L1; .L2:; mov w0, w8; ret", "atomic-stays-rmw", "WinnerNotWritten"),
    ("x86_64-linux", "compare_exchange/u32/SeqCst-SeqCst/used/O3", "cmpl %esi, %edx; jne .L1; movl (%rdi), %eax; jmp .L2; .L1:; movl %esi, %eax; lock cmpxchgl %edx, (%rdi); .L2:; movl %eax, %edx; cmpl %eax, %esi; setne %al; movzbl %al, %eax; retq", "atomic-stays-rmw", "NoSuccessPath"),
    ("x86_64-linux", "compare_exchange/u32/Relaxed-Relaxed/dropped/O3", "retq", "atomic-stays-rmw", "PathHasNoAccess"),
    ("x86_64-linux", "load/u32/Acquire/dropped/O3", "retq", "atomic-operation", "PathDoesNotLoad"),
    ("x86_64-linux", "store/u32/Relaxed/used/O3", "retq", "atomic-operation", "PathDoesNotStore"),
    ("x86_64-linux", "load/u32/Relaxed/used/O3", "lock cmpxchgl %eax, (%rdi); retq", "atomic-read-only-load", "RelaxedLoadWrites"),
    ("x86_64-linux", "load/u32/Relaxed/dropped/O3", "andq $-8, %rdi; movq (%rdi), %rax; retq", "atomic-width", "WrongWidth { value: W32, access: Some(W64)"),
    ("x86_64-windows", "load/u128/Acquire/dropped/O3", "movaps (%rcx), %xmm0; retq", "atomic-width", "DivisibleLoad"),
    ("i686-linux", "load/u64/Acquire/used/O3", "movl 4(%esp), %ecx; movl (%ecx), %eax; movl 4(%ecx), %edx; retl", "atomic-width", "DivisibleLoad"),
    ("aarch64-none", "load/u128/Relaxed/used/O3", "ldxp x0, x1, [x0]; clrex; ret", "atomic-width", "DivisibleLoad"),
    ("aarch64-none", "store/u128/Relaxed/used/O3", "stp x2, x3, [x0]; ret", "atomic-width", "DivisibleStore"),
    ("aarch64-lse", "fetch_add/u32/Release/dropped/O3", "staddl w1, [x0]; ret", "aarch64-zero-destination", "ResultDiscarded"),
    ("powerpc-linux", "compiler_fence/SeqCst/O3", "sync; blr", "compiler-fence-is-free", "CompilerFenceEmitsBarrier"),
    ("avr-atmega328", "load/u16/SeqCst/used/O3", "movw r30, r24; ld r24, Z; ldd r25, Z+1; ret", "avr-interrupts", "InterruptSplitsAccess"),
    ("avr-atmega328", "store/u8/SeqCst/used/O3", "movw r30, r24; in r0, 63; cli; st Z, r22; st Z, r22; out 63, r0; ret", "avr-interrupts", "WrongByteCount"),
    ("wasm32-plain", "store/u32/SeqCst/used/O3", ".functype f0 (i32, i32) -> (); end_function", "atomic-operation", "Wrong(StoredValue)"),

    // Ordering.
    ("x86_64-linux", "store/u32/SeqCst/used/O3", "mfence; movl %esi, (%rdi); retq", "x86-ordering", "Unordered { subject: Store"),
    ("aarch64-none", "load/u32/SeqCst/used/O3", "ldr w0, [x0]; dmb ish; ret", "aarch64-ordering", "Unordered { subject: Load"),
    ("aarch64-windows", "store/u32/SeqCst/used/O3", "stlr w1, [x0]; ret", "aarch64-msvc-ordering", "Unordered { subject: Store"),
    ("armv7-linux", "compare_exchange_weak/u32/Acquire-Relaxed/dropped/O3", "ldrex r3, [r0]; cmp r3, r1; bxne lr; strex r1, r2, [r0]; cmp r1, #0; bxeq lr; dmb ish; bx lr", "arm-ordering", "Unordered { subject: SuccessPath"),
    ("armv7-linux", "swap/u32/Acquire/dropped/O3", ".L1:; ldrex r2, [r0]; strex r3, r1, [r0]; cmp r3, #0; bne .L1; isb sy; bx lr", "arm-ordering", "Unordered { subject: Rmw"),
    ("thumbv8m-base", "load/u32/SeqCst/used/O3", "ldr r0, [r0]; dmb sy; bx lr", "armv8-ordering", "Unordered { subject: Load"),
    ("riscv64gc", ADD, "amoadd.w.aq a0, a1, (a0); ret", "riscv-ordering", "Unordered { subject: Rmw"),
    ("riscv64-zacas", "compare_exchange/u32/SeqCst-SeqCst/dropped/O3", "amocas.w.aqrl a1, a2, (a0); ret", "riscv-ordering", "Unordered { subject: FailurePath"),
    ("powerpc-linux", "compare_exchange/u32/Relaxed-SeqCst/dropped/O3", ".L1:; lwarx 6, 0, 3; cmplw 6, 4; bne 0, .L2; stwcx. 5, 0, 3; bne 0, .L1; .L2:; lwsync; blr", "powerpc-ordering", "Unordered { subject: FailurePath"),
    ("powerpc-linux", "load/u32/Acquire/used/O3", "lwz 3, 0(3); cmpw 7, 4, 4; bne- 7, .+4; isync; blr", "powerpc-ordering", "Unordered { subject: Load"),
    ("s390x-linux", "fence/SeqCst/O3", "br %r14", "s390x-ordering", "Unordered { subject: Fence"),
    ("loongarch64-linux", "fence/Release/O3", "dbar 20; ret", "loongarch-ordering", "Unordered { subject: Fence"),
    ("mips-linux", "store/u32/Release/used/O3", "jr $ra; sw $5, 0($4); sync", "mips-ordering", "Unordered { subject: Store"),
    ("sparc64-linux", "load/u32/Acquire/used/O3", "ld [%o0], %o0; be,a %icc, .L1; membar #LoadLoad | #LoadStore; .L1:; retl; nop", "sparc-ordering", "Unordered { subject: Load"),
    ("wasm32-threads", "load/u32/Relaxed/used/O3", ".functype f0 (i32) -> (i32); local.get 0; i32.load 0; end_function", "wasm-ordering", "Unordered { subject: Load"),
    ("riscv64gc", UNOPTIMISED, "li a2, 1; tail f1; .size; f1:; beqz a2, .L1; amoadd.w a0, a1, (a0); ret; .L1:; amoadd.w.aqrl a0, a1, (a0); ret", "riscv-ordering", "Unordered { subject: Rmw"),

    // Reservations.
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; isb; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "aarch64-exclusives", "InReservation(SystemInstruction)"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; str w8, [x3]; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "aarch64-exclusives", "InReservation(Store)"),
    ("aarch64-none", RELAXED_ADD, "mov x3, x30; .L1:; bl f1; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret x3; .size; f1:; ldxr w8, [x0]; ret", "aarch64-exclusives", "InReservation(ReturnFromCallee)"),
    ("aarch64-none", RELAXED_ADD, "adr x4, .L2; .L1:; ldxr w8, [x0]; br x4; .L2:; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "aarch64-exclusives", "InReservation(IndirectJump)"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; add w9, w8, w1; stxr w10, w9, [x0]; str w8, [sp]; cbnz w10, .L1; mov w0, w8; ret", "aarch64-exclusives", "BeforeRetry(StackStore)"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; frob; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "atomic-classified", "UnknownInReservation"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; add x2, x0, #4; add w9, w8, w1; stxr w10, w9, [x2]; cbnz w10, .L1; mov w0, w8; ret", "llsc-pairing", "PairDiffersInAddress"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; add x0, x0, #4; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "llsc-pairing", "PairDiffersInAddress"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; sub x0, x0, #4; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "llsc-pairing", "PairDiffersInAddress"),
    ("aarch64-none", RELAXED_ADD, ".L1:; ldxr w8, [x0]; add w9, w8, w1; stxrh w10, w9, [x0]; cbnz w10, .L1; mov w0, w8; ret", "llsc-pairing", "PairDiffersInSize"),
    ("aarch64-none", RELAXED_ADD, "ldxr w8, [x0]; .L1:; add w9, w8, w1; stxr w10, w9, [x0]; cbnz w10, .L1; ret", "llsc-pairing", "NoReservation"),
    ("armv7-linux", UNOPTIMISED, ".L1:; ldrex r2, [r0]; ldr r1, [sp]; strex r3, r1, [r0]; cmp r3, #0; bne .L1; bx lr", "arm-exclusives", "InReservation(StackLoad)"),
    ("riscv64gc", RELAXED_ADD, ".L1:; lr.w a2, (a0); mul a4, a2, a1; add a3, a2, a1; sc.w a3, a3, (a0); bnez a3, .L1; mv a0, a2; ret", "riscv-constrained-loop", "BeyondBaseSet"),
    ("riscv64gc", RELAXED_ADD, ".L1:; lr.w a2, (a0); fence rw, rw; add a3, a2, a1; sc.w a3, a3, (a0); bnez a3, .L1; mv a0, a2; ret", "riscv-constrained-loop", "InReservation(Barrier)"),
    ("riscv64gc", RELAXED_ADD, ".L1:; lr.w a2, (a0); li a4, 2; .L2:; addi a4, a4, -1; bnez a4, .L2; add a3, a2, a1; sc.w a3, a3, (a0); bnez a3, .L1; mv a0, a2; ret", "riscv-constrained-loop", "BackwardBranch"),
    ("riscv64gc", RELAXED_ADD, ".L1:; lr.w a2, (a0); li a4, 81985529216486895; li a5, 81985529216486895; add a3, a2, a1; sc.w a3, a3, (a0); bnez a3, .L1; mv a0, a2; ret", "riscv-constrained-loop", "LoopTooLong"),
    ("riscv64gc", RELAXED_ADD, ".L1:; lr.w a2, (a0); add a3, a2, a1; sc.w a3, a3, (a0); lw a4, 0(a0); bnez a3, .L1; mv a0, a2; ret", "riscv-constrained-loop", "BeforeRetry(Load)"),
    ("riscv64gc", UNOPTIMISED, "addi sp, sp, -16; sd ra, 0(sp); call f1; ld ra, 0(sp); addi sp, sp, 16; ret; .size; f1:; .L1:; lr.w a2, (a0); sd a2, 8(sp); add a3, a2, a1; sc.w a3, a3, (a0); bnez a3, .L1; mv a0, a2; ret", "riscv-constrained-loop", "InReservation(StackStore)"),
    ("powerpc-linux", "compare_exchange_weak/u32/Release-Relaxed/dropped/O3", "lwarx 6, 0, 3; cmplw 6, 4; bnelr 0; lwsync; stwcx. 5, 0, 3; blr", "powerpc-reservation", "InReservation(Barrier)"),
    ("loongarch64-linux", UNOPTIMISED, ".L1:; ll.w $a2, $a0, 0; bl g; sc.w $a2, $a0, 0; beqz $a2, .L1; ret", "loongarch-reservation", "InReservation(Call)"),
    ("mips-linux", UNOPTIMISED, ".L1:; ll $2, 0($4); beqz $2, .L2; sw $2, 0($sp); .L2:; sc $2, 0($4); beqz $2, .L1; nop; jr $ra; nop", "mips-reservation", "InReservation(StackStore)"),

    // Functions that make no claim.
    ("riscv64gc", ADD, "ANY %r = atomicrmw add ptr %a, i32 %v acq_rel, align 4 | ret", "atomic-stays-rmw", "ChangingRmwVanished"),
    ("riscv64gc", ADD, "ANY %r = atomicrmw add ptr %a, i32 %v acq_rel, align 4 | lr.w.aq a2, (a0); sc.w.rl a3, a2, (a0); ret", "atomic-retry", "FailedStoreNotRetried"),
    ("riscv64gc", ADD, "ANY  | #APP; 1:; lr.w t0, (a0); sc.w t1, t0, (a0); beqz t1, 1b; #NO_APP; ret", "atomic-retry", "RetryInverted"),
];
