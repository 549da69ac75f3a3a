//! A site whose values or conditions no run has compared is named, with the reason.

use crate::table::{gaps, holds};

const STORE: &str = "store atomic i32 1, ptr %q monotonic, align 4";

#[test]
fn a_site_that_runs_have_compared_is_not_named() {
    let ir = format!(
        "%c = icmp eq i32 %v, 77; br i1 %c, label %set, label %done; set:; {STORE}; br label %done; done:"
    );
    let asm = "cmp w3, #77; b.ne .L1; mov w9, #1; str w9, [x1]; .L1:; ret";
    assert_eq!(gaps("aarch64", &ir, asm), "");
}

#[test]
fn a_branch_that_no_value_turns_is_named_by_the_sites_that_it_decides_on() {
    let test = "%m = mul i32 %v, %v; %c = icmp eq i32 %m, 1522756";
    let asm = |branch| {
        format!(
            "mul w8, w3, w3; mov w9, #15428; movk w9, #23, lsl #16; cmp w8, w9; {branch} .L1; mov w9, #1; str w9, [x1]; .L1:; ldr w8, [x0]; ret"
        )
    };
    let ir = |arms| {
        format!(
            "{test}; br i1 %c, {arms}; set:; {STORE}; br label %done; done:; %a = load atomic i32, ptr %p monotonic, align 4"
        )
    };
    assert_eq!(gaps("aarch64", &ir("label %set, label %done"), &asm("b.ne")), "NotReached");
    assert_eq!(gaps("aarch64", &ir("label %done, label %set"), &asm("b.eq")), "Branch");
}

#[test]
fn a_loop_that_never_gets_a_second_round_is_named() {
    let ir = "br label %again; again:; %a = load atomic i32, ptr %p monotonic, align 4; %m = mul i32 %a, %a; \
        %c = icmp eq i32 %m, 1522756; br i1 %c, label %again, label %done; done:";
    let asm = "mov w9, #15428; movk w9, #23, lsl #16; .L1:; ldr w8, [x0]; mul w8, w8, w8; cmp w8, w9; b.eq .L1; ret";
    assert_eq!(gaps("aarch64", ir, asm), "Branch");
}

#[test]
fn a_value_that_the_evaluator_lacks_is_named() {
    let ir =
        "%s = call i32 @llvm.abs.i32(i32 %v, i1 false); store volatile i32 %s, ptr %p, align 4";
    assert_eq!(gaps("aarch64", ir, "cmp w3, #0; cneg w8, w3, mi; str w8, [x0]; ret"), "Value");
}

#[test]
fn a_remainder_chooses_the_site() {
    let ir = "%i = urem i32 %v, 8; %at = getelementptr inbounds i32, ptr %p, i32 %i; store volatile i32 %v, ptr %at, align 4";
    let with = |mask| format!("and r1, r3, #{mask}; str.w r3, [r0, r1, lsl #2]; bx lr");
    holds("thumb", ir, &[(&with(7), ""), (&with(3), "a run writes")]);
}

#[test]
fn a_path_goes_on_past_an_atomic_on_the_stack() {
    let ir = "%s = alloca [4 x i8], align 4; store i32 %v, ptr %s, align 4; %a = atomicrmw add ptr %s, i32 5 monotonic, align 4; \
        %b = load i32, ptr %s, align 4; store volatile i32 %b, ptr %p, align 4";
    let with = |first| {
        format!(
            "movl {first}, -4(%rsp); lock addl $5, -4(%rsp); movl -4(%rsp), %eax; movl %eax, (%rdi); retq"
        )
    };
    assert_eq!(gaps("x86_64", ir, &with("%ecx")), "Stack");
    holds("x86_64", ir, &[(&with("%edx"), "a run stores another value")]);
}

#[test]
fn an_atomic_of_128_bits_is_named() {
    let ir = "%a = load atomic i128, ptr %p monotonic, align 16";
    let asm = ".L1:; ldxp x8, x9, [x0]; stxp w10, x8, x9, [x0]; cbnz w10, .L1; ret";
    assert_eq!(gaps("aarch64", ir, asm), "Form");
}

#[test]
fn a_barrier_of_core_arch_is_on_its_own_arm_and_has_its_option() {
    let ir = "%c = icmp eq i32 %v, 0; br i1 %c, label %fence, label %done; fence:; call void @llvm.aarch64.dmb(i32 11); br label %done; done:";
    let with = |skip, option| format!("{skip} w3, .L1; dmb {option}; .L1:; ret");
    assert_eq!(gaps("aarch64", ir, &with("cbnz", "ish")), "");
    holds(
        "aarch64",
        ir,
        &[
            (&with("cbz", "ish"), "no instruction for a barrier"),
            (&with("cbnz", "ishld"), "no instruction for a barrier"),
        ],
    );
}

#[test]
fn a_table_branch_is_not_taken_for_an_atomic_load() {
    let ir = "%a = load atomic i16, ptr %p monotonic, align 2";
    let asm = "ldrh r2, [r0]; movs r1, #0; .LCPI0_0:; tbh [pc, r1, lsl #1]; .LJTI0_0:; .short (.LBB0_1-(.LCPI0_0+4))/2; .LBB0_1:; bx lr";
    holds("thumb", ir, &[(asm, "")]);
}

#[test]
fn a_copy_to_a_local_that_is_dead_by_the_block_needs_no_instruction() {
    let ir = |end| {
        format!(
            r#"%s = alloca [8 x i8], align 8; call void @escape(ptr %s); store i32 %v, ptr %s, align 8; {end}call void asm sideeffect "nop", "~{{memory}}"()"#
        )
    };
    let asm =
        "subq $8, %rsp; movq %rsp, %rdi; callq escape; #APP; nop; #NO_APP; addq $8, %rsp; retq";
    holds("x86_64", &ir("call void @llvm.lifetime.end.p0(ptr %s); "), &[(asm, "")]);
    holds("x86_64", &ir(""), &[(asm, "store")]);
}

#[test]
fn a_call_that_the_assembly_lacks_is_named() {
    let ir = format!("{STORE}; call void @unlock()");
    let with = |end| gaps("x86_64", &ir, &format!("movl $1, (%rsi); {end}"));
    assert_eq!([with("jmp unlock"), with("retq")], ["", "Call"]);
}
