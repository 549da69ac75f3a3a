//! Small functions written by hand: one that is right, and each way in which it can be wrong.

use crate::table::holds;

const RELEASE: &str = "store atomic i32 %v, ptr %q release, align 4";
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
    let ir = ir.replace("%a = load i32, ptr %p", "store i32 %v, ptr %p").replace("%a,", "%v,");
    holds(
        "aarch64",
        &ir,
        &[(
            "str w3, [x0]; ldar w9, [x1]; add w8, w3, w3; str w8, [x2]; ret",
            "a load has moved above",
        )],
    );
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
