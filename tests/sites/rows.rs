//! Small functions written by hand: one that is right, and each way in which it can be wrong.

use crate::table::holds;

const RELEASE: &str = "store atomic i32 %v, ptr %q release, align 4";
const S390X: &str = "s390x-unknown-linux-gnu";
const BLOCK: &str = r#"call void asm sideeffect "cpsid i", "~{memory}"()"#;

#[test]
fn a_payload_stays_above_its_release() {
    holds(
        "thumb",
        &format!("store i32 %v, ptr %p; {RELEASE}"),
        &[
            ("str r3, [r0]; dmb sy; str r3, [r1]; bx lr", ""),
            ("dmb sy; str r3, [r0]; str r3, [r1]; bx lr", "the store lacks `dmb` before the write"),
            (
                "dmb sy; str r3, [r1]; str r3, [r0]; bx lr",
                "a store has moved below an atomic store",
            ),
            ("dmb sy; str r3, [r1]; bx lr", "a store before an atomic store has no instruction"),
            ("str r3, [r0]; dmb sy; bx lr", "a path has no instruction for an atomic store"),
            (
                "str r3, [r0]; dmb sy; str r3, [r1, #4]; bx lr",
                "a path has no instruction for an atomic store",
            ),
            (
                "str r3, [r0]; dmb sy; strh r3, [r1]; bx lr",
                "the value is 32-bit, but the access is 16-bit",
            ),
            ("str r3, [r0]; dmb sy; str r2, [r1]; bx lr", "another operand"),
            (
                "str r3, [r0]; dmb sy; str r3, [r1]; dmb sy; str r3, [r1]; bx lr",
                "on a path that should not have it",
            ),
        ],
    );
}

#[test]
fn a_release_needs_its_barrier_in_a_function_that_never_returns() {
    let ir =
        format!("store i32 %v, ptr %p; {RELEASE}; br label %idle; idle:; br label %idle; never:");
    holds(
        "thumb",
        &ir,
        &[
            ("str r3, [r0]; dmb sy; str r3, [r1]; .L1:; b .L1", ""),
            ("str r3, [r0]; str r3, [r1]; .L1:; b .L1", "the store lacks"),
        ],
    );
}

#[test]
fn legal_motion_passes() {
    let sunk = "dmb sy; str r3, [r1]; str r3, [r2]; bx lr";
    holds("thumb", &format!("store i32 %v, ptr %own; {RELEASE}"), &[(sunk, "")]);
    holds(
        "thumb",
        &format!("{RELEASE}; store i32 %v, ptr %p"),
        &[
            ("str r3, [r0]; dmb sy; str r3, [r1]; bx lr", ""),
            ("dmb sy; str r3, [r0]; str r3, [r1]; bx lr", ""),
        ],
    );
    let local = format!("%s = alloca i32; store i32 %v, ptr %s; {RELEASE}");
    holds(
        "thumb",
        &local,
        &[("sub sp, #8; dmb sy; str r3, [r1]; str r3, [sp]; add sp, #8; bx lr", "")],
    );
}

#[test]
fn a_load_stays_below_its_acquire_in_a_loop() {
    let ir = "br label %spin; spin:; %f = load atomic i32, ptr %q acquire, align 4; %c = icmp eq i32 %f, 0; \
        br i1 %c, label %spin, label %done; done:; %d = load i32, ptr %p; store i32 %d, ptr %own";
    holds(
        "aarch64",
        ir,
        &[
            (".L1:; ldar w8, [x1]; cbz w8, .L1; ldr w9, [x0]; str w9, [x2]; ret", ""),
            (
                ".L1:; ldr w9, [x0]; ldar w8, [x1]; cbz w8, .L1; str w9, [x2]; ret",
                "a load has moved above an atomic load",
            ),
            (".L1:; ldr w8, [x1]; cbz w8, .L1; ldr w9, [x0]; str w9, [x2]; ret", "the load lacks"),
            (
                "ldar w8, [x1]; .L1:; cbz w8, .L1; ldr w9, [x0]; str w9, [x2]; ret",
                "no longer in its loop",
            ),
        ],
    );
}

#[test]
fn a_value_is_not_kept_across_an_acquire() {
    let ir = "%a = load i32, ptr %p; %f = load atomic i32, ptr %q acquire, align 4; %b = load i32, ptr %p; \
        %c = add i32 %a, %b; store i32 %c, ptr %own";
    holds(
        "aarch64",
        ir,
        &[("ldr w8, [x0]; ldar w9, [x1]; ldr w9, [x0]; add w8, w8, w9; str w8, [x2]; ret", "")],
    );
    let with = |between: &str| {
        let stored = format!("store i32 %v, ptr %p{between}");
        ir.replace("%a = load i32, ptr %p", &stored).replace("%a,", "%v,")
    };
    let forwarded = |between: &str| {
        format!("str w3, [x0]{between}; ldar w9, [x1]; add w8, w3, w3; str w8, [x2]; ret")
    };
    let moved = "a load has moved above";
    holds("aarch64", &with(&format!("; {RELEASE}")), &[(&forwarded("; stlr w3, [x1]"), moved)]);
    holds("aarch64", &with("; fence release"), &[(&forwarded("; dmb ish"), moved)]);
    let call = "; stp x1, x2, [sp, #-32]!; stp x3, x30, [sp, #16]; bl g; ldp x3, x30, [sp, #16]; ldp x1, x2, [sp], #32";
    holds("aarch64", &with("; call void @g()"), &[(&forwarded(call), moved)]);
    // With no release between them, a write of another thread would race with the store.
    holds("aarch64", &with(""), &[(&forwarded(""), "")]);
}

#[test]
fn each_of_two_atomics_has_its_own_ordering_and_operation() {
    let ir = "%a = atomicrmw add ptr %p, i32 1 monotonic, align 4; %b = atomicrmw or ptr %q, i32 %v acquire, align 4";
    holds(
        "x86_64",
        ir,
        &[
            ("lock incl (%rdi); lock orl %ecx, (%rsi); retq", ""),
            ("incl (%rdi); lock orl %ecx, (%rsi); retq", "not indivisible"),
            ("lock decl (%rdi); lock orl %ecx, (%rsi); retq", "another operand"),
            ("lock incl (%rdi); lock xorl %ecx, (%rsi); retq", "another operation"),
            ("lock incl (%rdi); retq", "has no instruction"),
        ],
    );
    let first = "li a4, 1; amoadd.w zero, a4, (a0)";
    holds(
        "riscv",
        ir,
        &[
            (&format!("{first}; amoor.w.aq zero, a3, (a1); ret"), ""),
            (&format!("{first}; amoor.w zero, a3, (a1); ret"), "the read-modify-write lacks"),
        ],
    );
}

#[test]
fn a_loop_compares_stores_and_tries_again() {
    let ir = "%r = cmpxchg ptr %p, i32 0, i32 %v monotonic monotonic, align 4";
    let with = |test: &str, retry: &str| {
        format!(".L1:; ldxr w8, [x0]; {test}; stxr w9, w3, [x0]; {retry}; .L2:; ret")
    };
    holds(
        "aarch64",
        ir,
        &[
            (&with("cbnz w8, .L2", "cbnz w9, .L1"), ""),
            (&with("cbz w8, .L2", "cbnz w9, .L1"), "does not depend on finding the expected value"),
            (&with("nop", "cbnz w9, .L1"), "does not depend on finding the expected value"),
            (&with("cbnz w8, .L2", "nop"), "not tried again"),
            (".L1:; ldxr w8, [x0]; cbnz w8, .L1; ret", "no path stores"),
        ],
    );
    let ir = "%r = atomicrmw umax ptr %p, i32 %v monotonic, align 4";
    let with = |condition| {
        format!(
            ".L1:; ldxr w8, [x0]; cmp w8, w3; csel w8, w8, w3, {condition}; stxr w9, w8, [x0]; cbnz w9, .L1; ret"
        )
    };
    holds(
        "aarch64",
        ir,
        &[
            (&with("hi"), ""),
            (&with("gt"), "another operation"),
            (&with("ls"), "another operation"),
        ],
    );
}

#[test]
fn one_barrier_serves_two_sites_only_with_nothing_between() {
    let acquire = "%f = load atomic i32, ptr %p acquire, align 4";
    holds(
        "thumb",
        &format!("{acquire}; fence release; {RELEASE}"),
        &[("ldr r0, [r0]; dmb sy; str r3, [r1]; bx lr", "")],
    );
    holds(
        "thumb",
        &format!("{acquire}; store i32 %v, ptr %p; {RELEASE}"),
        &[
            ("ldr r2, [r0]; dmb sy; str r3, [r0]; dmb sy; str r3, [r1]; bx lr", ""),
            ("ldr r2, [r0]; dmb sy; str r3, [r0]; str r3, [r1]; bx lr", "the store lacks"),
            ("ldr r2, [r0]; str r3, [r0]; dmb sy; str r3, [r1]; bx lr", "the load lacks"),
        ],
    );
}

#[test]
fn a_fence_orders_on_every_path_even_without_an_instruction() {
    let ir = "%c = icmp eq i32 %v, 0; br i1 %c, label %some, label %done; some:; store i32 %v, ptr %p; fence release; \
        br label %done; done:; store atomic i32 %v, ptr %q monotonic, align 4";
    let with = |arm: &str| format!("cbnz r3, .L1; {arm}; .L1:; str r3, [r1]; bx lr");
    holds(
        "thumb",
        ir,
        &[
            (&with("str r3, [r0]; dmb sy"), ""),
            (&with("str r3, [r0]"), "the fence lacks"),
            (&with("dmb sy; str r3, [r0]"), "a store has moved below a fence"),
        ],
    );
    let ir =
        r#"store i32 %v, ptr %p; fence syncscope("singlethread") seq_cst; store i32 %v, ptr %q"#;
    holds(
        "x86_64",
        ir,
        &[
            ("movl %ecx, (%rdi); movl %ecx, (%rsi); retq", ""),
            ("movl %ecx, (%rsi); movl %ecx, (%rdi); retq", "a store has moved below a fence"),
        ],
    );
}

#[test]
fn a_device_register_stays_inside_its_critical_section() {
    let ir = format!(
        "{BLOCK}; %r = load volatile i32, ptr %p, align 4; {}",
        BLOCK.replace("cpsid", "cpsie")
    );
    let [mask, unmask, nothing] =
        ["cpsid i", "cpsie i", "nop"].map(|own| format!("@APP; {own}; @NO_APP"));
    holds(
        "thumb",
        &ir,
        &[
            (&format!("{mask}; ldr r0, [r0]; {unmask}; bx lr"), ""),
            (&format!("ldr r0, [r0]; {mask}; {unmask}; bx lr"), "has moved"),
            (&format!("{unmask}; ldr r0, [r0]; {mask}; bx lr"), "has moved"),
            (&format!("ldr r0, [r0]; {unmask}; bx lr"), "no instruction for an `asm!` block"),
            (&format!("{mask}; {unmask}; bx lr"), "no instruction for a volatile load"),
            (&format!("{nothing}; ldr r0, [r0]; {unmask}; bx lr"), "Text"),
        ],
    );
}

#[test]
fn a_copy_is_a_payload_too() {
    let ir =
        format!("call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %own, i64 16, i1 false); {RELEASE}");
    holds(
        "aarch64",
        &ir,
        &[
            ("ldp x8, x9, [x2]; stp x8, x9, [x0]; stlr w3, [x1]; ret", ""),
            (
                "ldp x8, x9, [x2]; str x8, [x0]; stlr w3, [x1]; ret",
                "a store before an atomic store has no instruction",
            ),
            ("ldp x8, x9, [x2]; stlr w3, [x1]; stp x8, x9, [x0]; ret", "a store has moved below"),
        ],
    );
}

#[test]
fn a_site_that_is_not_understood_is_named_and_not_passed() {
    holds(
        "riscv",
        RELEASE,
        &[("fence rw, w; .insn s 0x23, 2, a3, 0(a1); ret", "UnknownInstruction")],
    );
    let ir = "%a = load atomic i32, ptr %p monotonic, align 4; %b = load atomic i32, ptr %q acquire, align 4";
    let ir = ir.replace("%p", "@A").replace("%q", "@B");
    holds(
        "x86_64",
        &ir,
        &[
            ("movl A(%rip), %eax; movl B(%rip), %ecx; retq", ""),
            ("movl B(%rip), %ecx; movl A(%rip), %eax; retq", "Moved"),
        ],
    );
}

#[test]
fn a_call_that_may_lock_is_found_at_any_width() {
    let ir = "%r = atomicrmw add ptr %p, i128 1 seq_cst, align 16";
    holds(
        "x86_64",
        ir,
        &[("movl $1, %esi; xorl %edx, %edx; jmp __atomic_fetch_add_16", "may take a lock")],
    );
}

#[test]
fn a_device_at_an_address_of_great_alignment_is_judged() {
    let ir = "store volatile i32 %v, ptr inttoptr (i32 1073741824 to ptr), align 1073741824";
    holds(
        "thumb",
        ir,
        &[
            ("mov.w r0, #1073741824; str r3, [r0]; bx lr", ""),
            ("mov.w r0, #1073741824; strb r3, [r0]; bx lr", "8-bit"),
        ],
    );
}

#[test]
fn a_maximum_is_written_also_where_the_function_then_idles() {
    let ir = "%r = atomicrmw umax ptr %p, i32 %v acq_rel, align 4; br label %idle; idle:; br label %idle; never:";
    let asm = "lwsync; .L1:; lwarx 7, 0, 3; cmplw 7, 6; bgt 0, .L2; stwcx. 6, 0, 3; bne- 0, .L1; .L2:; lwsync; .L3:; b .L3";
    holds("powerpc64", ir, &[(asm, "leaves the loop without writing")]);
}

#[test]
fn more_than_a_thousand_sites_that_look_alike_are_named_and_not_passed() {
    let ir = ["store volatile i32 %v, ptr %p, align 4"; 1025].join("; ");
    let asm = ["str r3, [r0]"; 1025].join("; ") + "; bx lr";
    holds("thumb", &ir, &[(&asm, "TooLarge")]);
}

/// Metadata in which `!N` is the line `N`.
fn lines(count: u32) -> String {
    let line = |number| format!("!{number} = !DILocation(line: {number}, column: 5, scope: !0)");
    Vec::from_iter((1..=count).map(line)).join("; ")
}

#[test]
fn a_store_to_a_local_may_be_merged_into_the_prologue() {
    let ir = format!(
        r#"%s = alloca i64; store ptr %p, ptr %s, !dbg !2; call void asm sideeffect "nop", "r,~{{memory}}"(ptr %s), !dbg !3 | {}"#,
        lines(3)
    );
    let with = |prologue: &str| {
        format!(
            ".loc 1 1 5; {prologue}; mov x8, sp; .loc 1 3 5; //APP; nop; //NO_APP; add sp, sp, #16; ret"
        )
    };
    let lost = "a store before an `asm!` block has no instruction";
    holds(
        "aarch64",
        &ir,
        &[
            (&with("str x0, [sp, #-16]!"), ""),
            (&with("stp x0, x30, [sp, #-16]!"), ""),
            (&with("stp x29, x30, [sp, #-16]!"), lost),
            (&with("sub sp, sp, #16"), lost),
        ],
    );
}

#[test]
fn a_fill_may_be_any_routine_that_fills() {
    let ir = format!("call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4096, i1 false); {RELEASE}");
    let with = |before: &str, after: &str| {
        format!(
            "stp x20, x19, [sp, #-32]!; str x30, [sp, #16]; mov x19, x1; mov w20, w3; mov w1, #4096; {before}; \
            stlr w20, [x19]; {after}; ldr x30, [sp, #16]; ldp x20, x19, [sp], #32; ret"
        )
    };
    holds(
        "aarch64",
        &ir,
        &[
            (&with("bl bzero", "nop"), ""),
            (&with("bl __bzero", "nop"), ""),
            (&with("nop", "bl bzero"), "a store has moved below"),
            (&with("bl strlen", "nop"), "a store before an atomic store has no instruction"),
            (
                &with("bl __memory_barrier", "nop"),
                "a store before an atomic store has no instruction",
            ),
        ],
    );
}

#[test]
fn a_clean_up_on_32_bit_windows_belongs_to_its_function() {
    let ir = "invoke void @g() to label %done unwind label %pad; pad:; %c = cleanuppad within none []; \
        store atomic i32 0, ptr %p release, align 4; cleanupret from %c unwind to caller; done:";
    let with = |store: &str| {
        format!(
            r#"pushl %ebp; movl %esp, %ebp; calll _g; popl %ebp; retl; "?dtor$2@?0?f@4HA":; LBB0_2:; pushl %ebp; addl $12, %ebp; movl 8(%ebp), %eax; {store}; popl %ebp; retl"#
        )
    };
    holds(
        "i686-pc-windows-msvc",
        ir,
        &[(&with("movl $0, (%eax)"), ""), (&with("nop"), "no instruction for an atomic store")],
    );
}

#[test]
fn the_link_to_an_exception_handler_is_no_site() {
    let ir = format!(
        "call void @g(); store atomic i32 1, ptr %p release, align 4, !dbg !1 | {}",
        lines(1)
    );
    let with = |store: &str| {
        format!(
            ".cv_loc 0 1 1 5; movl %eax, %fs:0; calll _g; movl 4(%esp), %edx; {store}; movl %eax, %fs:0; retl"
        )
    };
    holds(
        "i686-pc-windows-msvc",
        &ir,
        &[(&with("movl $1, (%edx)"), ""), (&with("nop"), "no instruction for an atomic store")],
    );
}

#[test]
fn a_site_may_lie_far_into_a_static() {
    let with = |offset: i32, second: &str| {
        format!(
            "ldr r0, .LCPI0_0; ldr r1, .LCPI0_1; ldr r2, .LCPI0_2; adds r0, r0, r1; str r3, [r0]; {second}; bx lr; \
            .LCPI0_0:; .long BUF; .LCPI0_1:; .long {offset}; .LCPI0_2:; .long N"
        )
    };
    for (size, offset) in [(8192, 0x4000), (8192, 20000), (0, 0x8000), (0, 0xc000)] {
        let ir = format!(
            "store volatile i32 %v, ptr getelementptr (i8, ptr @BUF, i32 {offset}), align 4; \
            store volatile i32 %v, ptr @N, align 4 | @BUF = external global [{size} x i32]; @N = external global i32"
        );
        let lost = "no instruction for a volatile store";
        holds(
            "thumb",
            &ir,
            &[
                (&with(offset, "str r3, [r2]"), ""),
                (&with(offset + 4, "str r3, [r2]"), lost),
                (&with(offset, "str r3, [r0]"), lost),
            ],
        );
    }
}

#[test]
fn a_subtraction_on_s390x_may_have_the_location_of_its_neighbour() {
    for (first, mnemonic) in [("xor", "lax"), ("add", "laa")] {
        let ir = format!(
            "%a = atomicrmw {first} ptr %p, i32 %v seq_cst, align 4, !dbg !1; \
            %b = atomicrmw sub ptr %p, i32 %v seq_cst, align 4, !dbg !2 | {}",
            lines(2)
        );
        let with = |second: &str| {
            format!("lcr %r0, %r5; .loc 1 1 5; {mnemonic} %r1, %r5, 0(%r2); {second}; br %r14")
        };
        holds(
            S390X,
            &ir,
            &[
                (&with("laa %r1, %r0, 0(%r2)"), ""),
                (&with("laa %r1, %r5, 0(%r2)"), "another oper"),
                (&with("laa %r1, %r0, 4(%r2)"), "has no instruction"),
                (&with("nopr %r0"), "has no instruction"),
            ],
        );
    }
}

#[test]
fn a_jump_table_may_go_through_the_register_of_the_return_address() {
    let ir = "switch i32 %v, label %never [; i32 0, label %some; i32 1, label %done; ]; never:; unreachable; \
        some:; store volatile i32 %v, ptr %p, align 4; br label %done; done:; store volatile i32 %v, ptr %q, align 4";
    let with = |store: &str| {
        format!(
            "stmg %r14, %r15, 112(%r15); llgfr %r1, %r5; sllg %r1, %r1, 2; larl %r14, .LJTI0_0; agf %r14, 0(%r1,%r14); br %r14; \
            .LBB0_1:; {store}; .LBB0_2:; st %r5, 0(%r3); lmg %r14, %r15, 112(%r15); br %r14; .Lfunc_end0:; \
            .LJTI0_0:; .long .LBB0_1-.LJTI0_0; .long .LBB0_2-.LJTI0_0"
        )
    };
    holds(
        S390X,
        ir,
        &[
            (&with("st %r5, 0(%r2)"), ""),
            (&with("nopr %r0"), "no instruction for a volatile store"),
        ],
    );
}

#[test]
fn a_short_fill_reaches_each_of_its_bytes() {
    let ir = format!(
        "call void @llvm.memset.p0.i64(ptr %p, i8 7, i64 37, i1 false), !dbg !1; {RELEASE}, !dbg !2 | {}",
        lines(2)
    );
    let with = |length: u8| {
        format!(
            ".loc 1 1 5; mvi 0(%r2), 7; mvc 1({length},%r2), 0(%r2); .loc 1 2 5; st %r5, 0(%r3); br %r14"
        )
    };
    let lost = "a store before an atomic store has no instruction";
    holds(S390X, &ir, &[(&with(36), ""), (&with(35), lost)]);
    let ir = ir.replace("i8 7, i64 37", "i8 0, i64 13");
    let with = |at: u8| format!("str xzr, [x0]; stur xzr, [x0, #{at}]; stlr w3, [x1]; ret");
    holds("aarch64", &ir, &[(&with(5), ""), (&with(4), lost)]);
}

#[test]
fn no_branch_is_decided_by_where_the_symbols_lie() {
    let ir = "%c = icmp ult ptr @A, @B; br i1 %c, label %some, label %other; some:; \
        store volatile i32 %v, ptr %p, align 4; br label %done; other:; store volatile i32 %v, ptr %q, align 4; br label %done; done:";
    let with = |store: &str| {
        format!(
            "larl %r0, A; larl %r1, B; clgrjhe %r0, %r1, .L1; st %r5, 0(%r2); br %r14; .L1:; {store}; br %r14"
        )
    };
    let lost = "no instruction for a volatile store";
    holds(S390X, ir, &[(&with("st %r5, 0(%r3)"), ""), (&with("nopr %r0"), lost)]);
    let ir = ir.replace(
        "%c = icmp ult ptr @A, @B",
        "%a = and i64 ptrtoint (ptr @A to i64), 3; %c = icmp eq i64 %a, 0",
    );
    let asm = "leaq A(%rip), %rax; testb $3, %al; jne .L1; movl %ecx, (%rdi); retq; .L1:; movl %ecx, (%rsi); retq";
    holds("x86_64", &ir, &[(asm, "")]);
}

#[test]
fn a_width_that_is_only_estimated_makes_no_finding() {
    holds(
        "x86_64",
        "%r = load volatile i32, ptr %p, align 4",
        &[
            ("vcvtusi2ssl (%rdi), %xmm0, %xmm0; retq", ""),
            ("vcvtusi2sdl (%rdi), %xmm0, %xmm0; retq", ""),
            ("vcvtusi2ssq (%rdi), %xmm0, %xmm0; retq", "UnknownInstruction"),
            ("vcvtudq2ps (%rdi){1to4}, %xmm0; retq", "UnknownInstruction"),
            ("vpmovzxbd (%rdi), %xmm0 {%k1}; retq", "UnknownInstruction"),
            ("movq (%rdi), %rax; retq", "the access is 64-bit"),
        ],
    );
}

#[test]
fn the_parts_of_a_volatile_access_reach_all_its_bytes() {
    for pointer in ["%r = getelementptr i8, ptr %p, i32 0", "%r = getelementptr i8, ptr %p, i32 %v"]
    {
        let add = if pointer.ends_with('0') { "nop" } else { "add a0, a0, a3" };
        let with = |at: u8| format!("{add}; sw zero, 0(a0); sw zero, {at}(a0); ret");
        let ir = format!("{pointer}; store volatile i64 0, ptr %r, align 8");
        holds("riscv", &ir, &[(&with(4), ""), (&with(0), "Ambiguous")]);
    }
}

#[test]
fn a_block_has_the_instructions_of_its_template_under_any_of_their_names() {
    for (target, template, printed, expected) in [
        ("thumb", "dsb sy|isb sy|cpsie i", "dsb sy; isb sy; cpsie i", ""),
        ("thumb", "dsb sy|isb sy|cpsie i", "dsb sy; isb sy; cpsid i", "Text"),
        ("thumb", "dsb sy|isb sy", "isb sy; dsb sy", "Text"),
        ("thumb", "cpsid i /* off */", "cpsie i", "Text"),
        ("thumb", "cpsid i", "cpsid i; cpsie i", "Text"),
        (
            "thumb",
            "2: ADD r0, #1|hint #1 @ rest|bcc 2b",
            ".Ltmp0:; add.w r0, r0, #1; yield; blo .Ltmp0",
            "",
        ),
        ("thumb", "ldr r0, [r1]", "ldrb r0, [r1]", "Text"),
        ("riscv", "fence|csrrsi zero, mstatus, 8", "fence; csrsi mstatus, 8", ""),
        ("riscv", "fence|csrsi mstatus, 8", "nop; csrsi mstatus, 8", "Text"),
        ("riscv", "fence|csrsi mstatus, 8", "fence; csrci mstatus, 8", "Text"),
        (
            "riscv",
            ".option push|li a0, 0x12345|addi a1, a0, 0|.option pop",
            "lui a0, 18; addi a0, a0, 837; mv a1, a0",
            "",
        ),
        ("riscv", ".rept 2|nop|.endr", "nop; nop", ""),
        ("aarch64", "subs xzr, x0, x1|hint #2", "cmp x0, x1; wfe", ""),
        ("aarch64", "dsb sy|wfe", "dsb sy; wfi", "Text"),
        (
            "x86_64",
            "pushf|pop rax|movzx eax, al|cdq",
            "pushfq; popq %rax; movzbl %al, %eax; cltd",
            "",
        ),
        ("x86_64", "lock;inc dword ptr [rdi]|setz al", "lock incl (%rdi); sete %al", ""),
        ("x86_64", "lock inc dword ptr [rdi]", "incl (%rdi)", "Text"),
        ("x86_64", "cli|setz al", "cli; setne %al", "Text"),
        ("powerpc64", "sync 1|or 3, 4, 4|mfspr 3, 8", "lwsync; mr 3, 4; mflr 3", ""),
    ] {
        let template = template.replace('|', "\\0A");
        let ir = format!(r#"call void asm sideeffect "{template}", "~{{memory}}"()"#);
        let end = match target {
            "thumb" => "bx lr",
            "powerpc64" => "blr",
            _ => "ret",
        };
        holds(target, &ir, &[(&format!("#APP; {printed}; #NO_APP; {end}"), expected)]);
    }
}

#[test]
fn a_block_may_go_to_a_label_that_only_its_comment_names() {
    let ir = r#"callbr void asm sideeffect "nop /* ${0:l} */", "!i,~{memory}"(); to label %done [label %some]; some:; store volatile i32 %v, ptr %p, align 4; br label %done; done:"#;
    let with = |store: &str| format!("#APP; nop # .LBB0_1; #NO_APP; retq; .LBB0_1:; {store}; retq");
    holds(
        "x86_64",
        ir,
        &[(&with("movl %ecx, (%rdi)"), ""), (&with("nop"), "no instruction for a volatile store")],
    );
}

#[test]
fn equal_stores_of_two_branches_may_become_one() {
    let arm = |name: &str, device: &str| {
        format!(
            "{name}:; %{name}1 = load volatile i32, ptr @{device}, align 4; %{name}2 = inttoptr i32 %{name}1 to ptr; \
            store i8 3, ptr %{name}2, align 1; br label %done"
        )
    };
    let ir = format!(
        "br label %top; top:; %c = icmp eq i32 %v, 0; br i1 %c, label %a, label %b; {}; {}; \
        done:; %r = load atomic i32, ptr %p acquire, align 4; store atomic i32 0, ptr %q release, align 4; \
        %d = icmp eq i32 %r, 0; br i1 %d, label %end, label %top; end:",
        arm("a", "A"),
        arm("b", "B")
    );
    let with = |early: &str, late: &str| {
        format!(
            "li a5, 3; .L0:; bnez a3, .L1; lui a4, %hi(A); lw a4, %lo(A)(a4); j .L2; .L1:; lui a4, %hi(B); lw a4, %lo(B)(a4); \
            .L2:; {early}; lw a2, 0(a0); fence r, rw; fence rw, w; sw zero, 0(a1); {late}; bnez a2, .L0; ret"
        )
    };
    let store = "sb a5, 0(a4)";
    holds("riscv", &ir, &[(&with(store, "nop"), ""), (&with("nop", store), "store")]);
}

#[test]
fn a_site_may_leave_its_loop_by_a_branch_that_always_goes_one_way() {
    let ir = "br label %top; top:; %a = load atomic i32, ptr %p monotonic, align 4; %c = icmp eq i32 %a, 0; \
        br i1 %c, label %set, label %join; set:; store atomic i32 %v, ptr %q release, align 4; br label %join; \
        join:; %r = phi i32 [ 2, %set ], [ %a, %top ]; %d = icmp eq i32 %r, 1; br i1 %d, label %top, label %end; end:";
    let with = |result: u8| {
        format!(
            ".L0:; movl (%rdi), %eax; testl %eax, %eax; jne .L1; movl %ecx, (%rsi); movl ${result}, %eax; \
            cmpl $1, %eax; je .L0; retq; .L1:; cmpl $1, %eax; je .L0; retq"
        )
    };
    holds("x86_64", ir, &[(&with(2), "")]);
    holds("x86_64", &ir.replace("[ 2,", "[ 1,"), &[(&with(1), ""), (&with(2), "a run")]);
}

#[test]
fn an_operand_may_come_from_a_predicated_instruction() {
    let ir = "%a = load i32, ptr %own; %b = call i32 @llvm.usub.sat.i32(i32 %a, i32 %v); \
        %r = atomicrmw sub ptr %p, i32 %b monotonic, align 4";
    let with = |operation: &str| {
        format!(
            "ldr r2, [r2]; subs r1, r2, r3; it lo; movlo r1, #0; .L1:; ldrex r2, [r0]; {operation}; \
            strex r3, r2, [r0]; cmp r3, #0; bne .L1; bx lr"
        )
    };
    holds(
        "thumb",
        ir,
        &[
            (&with("subs r2, r2, r1"), ""),
            (&with("eors r2, r1"), "another operation"),
            (&with("movs r2, r1"), "another operation"),
        ],
    );
}

#[test]
fn an_outlined_function_may_hold_the_loop_of_an_atomic() {
    let exchange = "cmpxchg ptr %p, i32 0, i32 %v acquire monotonic, align 4";
    let ir = format!("%a = {exchange}; store volatile i32 %v, ptr %q, align 4; %b = {exchange}");
    let with = |link: &str, retry: &str| {
        format!(
            "call t0, OUTLINED_FUNCTION_0; sw a3, 0(a1); call t0, OUTLINED_FUNCTION_0; ret; .Lfunc_end0:; \
            OUTLINED_FUNCTION_0:; .LBB1_1:; {link} a4, (a0); bnez a4, .LBB1_3; sc.w a5, a3, (a0); {retry}; .LBB1_3:; jr t0"
        )
    };
    let retry = "bnez a5, .LBB1_1";
    holds(
        "riscv",
        &ir,
        &[
            (&with("lr.w.aq", retry), ""),
            (&with("lr.w", retry), "lacks"),
            (&with("lr.w.aq", "nop"), "fail"),
        ],
    );
}

#[test]
fn two_registers_may_lead_to_a_reservation() {
    let ir = "br label %top; top:; %o = load volatile ptr, ptr %p, align 8; %at = getelementptr i8, ptr %o, i64 24; \
        %r = cmpxchg ptr %at, i64 0, i64 1 monotonic monotonic, align 8; br label %top; never:";
    let with = |address: u8| {
        format!(
            "li 6, 1; ld 5, 0(3); b .L1; .L0:; ld 5, 0(3); .L1:; addi 7, 5, 24; ldarx 8, 0, 7; cmpldi 8, 0; bne- 0, .L0; \
            .L2:; stdcx. 6, 0, {address}; beq+ 0, .L0; ldarx 8, 0, 7; cmpldi 8, 0; beq+ 0, .L2; b .L0"
        )
    };
    holds("powerpc64", ir, &[(&with(7), ""), (&with(5), "differ in address")]);
}

#[test]
fn a_spill_is_not_the_store_whose_location_it_has() {
    let ir = r#"%s = alloca i32; store i32 %v, ptr %s, !dbg !1; call void asm sideeffect "", "r,~{memory}"(ptr %s) | !1 = !DILocation(line: 5, column: 3, scope: !2)"#;
    let with = |early: &str, late: &str| {
        format!(
            "sub sp, sp, #16; .loc 1 5 3; {early}; add x9, sp, #8; //APP; //NO_APP; {late}; add sp, sp, #16; ret"
        )
    };
    let (store, spill) = ("str w3, [sp, #8]", "str w2, [sp, #4] // 4-byte Spill");
    holds(
        "aarch64",
        ir,
        &[(&with(store, spill), ""), (&with(spill, store), "a store has moved below")],
    );
}

#[test]
fn a_store_of_zeros_or_ones_may_read_its_place() {
    let ir = |value: i8| {
        format!(
            "%a = load i32, ptr %p; %r = atomicrmw xchg ptr %q, i32 %a seq_cst, align 4; store i32 {value}, ptr %p"
        )
    };
    let with =
        |store: &str| format!("movl (%rdi), %eax; xchgl %eax, (%rsi); {store}, (%rdi); retq");
    holds(
        "x86_64",
        &ir(0),
        &[(&with("andl $0"), ""), (&with("andl $1"), "a load has moved below")],
    );
    holds("x86_64", &ir(-1), &[(&with("orl $-1"), "")]);
}

#[test]
fn the_search_for_a_thread_local_is_no_site_whatever_its_location() {
    let ir = "%a = load atomic i8, ptr %p monotonic, align 1, !dbg !1 | !1 = !DILocation(line: 5, column: 3, scope: !2)";
    let with = |load: &str| {
        format!(".loc 1 5 3; {load}; adrp x0, :gottprel:T; ldr x1, [x0, :gottprel_lo12:T]; ret")
    };
    let lost = "no instruction for an atomic load";
    holds("aarch64", ir, &[(&with("ldrb w8, [x0]"), ""), (&with("nop"), lost)]);
}

#[test]
fn a_store_conditional_is_no_failure_path_of_a_like_exchange() {
    let arm = |name: &str| {
        format!(
            "{name}:; %{name}1 = cmpxchg ptr %p, i32 0, i32 1 acquire acquire, align 4; %{name}2 = extractvalue {{ i32, i1 }} %{name}1, 1; \
            br i1 %{name}2, label %{name}3, label %end; {name}3:; call void @{name}(); br label %end"
        )
    };
    let ir = format!(
        "%c = icmp eq i32 %v, 0; br i1 %c, label %a, label %b; {}; {}; end:",
        arm("a"),
        arm("b")
    );
    let with = |barrier: &str| {
        let arm = |name: &str, label: u8| {
            format!(
                ".L{label}:; lwarx 4, 0, 3; cmpwi 4, 0; bne 0, .L{label}0; stwcx. 5, 0, 3; bne 0, .L{label}; \
                .L{label}0:; cmplwi 4, 0; {barrier}; bnelr 0; lwsync; b {name}"
            )
        };
        format!("li 5, 1; cmplwi 6, 0; bne 0, .L2; {}; {}", arm("a", 1), arm("b", 2))
    };
    holds("powerpc64", &ir, &[(&with("lwsync"), ""), (&with("nop"), "the failure path lacks")]);
}
