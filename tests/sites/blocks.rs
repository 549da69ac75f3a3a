//! The operands of a block's instructions, and the values in their registers.

use crate::table::{gaps, holds};
use itertools::Itertools;

fn block(template: &str, constraints: &str, arguments: &str) -> String {
    let template = template.replace('|', "\\0A");
    format!(r#"asm sideeffect "{template}", "{constraints}"({arguments})"#)
}

#[test]
fn an_input_is_in_the_register_that_the_block_reads() {
    let ir = format!("call void {}", block("str ${1:w}, [${0}]", "r,r", "ptr %q, i32 %v"));
    let with = |printed| format!("#APP; {printed}; #NO_APP; ret");
    assert_eq!(gaps("aarch64", &ir, &with("str w3, [x1]")), "");
    holds(
        "aarch64",
        &ir,
        &[
            (&with("str w3, [x0]"), "without one of its inputs"),
            (&with("str w1, [x3]"), "without one of its inputs"),
            (&with("str x3, [x1]"), "Text"),
            (&with("str w3, [x1, #4]"), ""),
        ],
    );
    assert_eq!(gaps("aarch64", &ir, &with("str w3, [x1, #4]")), "Operands");
}

#[test]
fn an_input_is_in_the_register_that_it_names() {
    let ir = format!("call void {}", block("syscall", "{ax},{di}", "i32 %v, ptr %q"));
    let with = |moves| format!("{moves}; #APP; syscall; #NO_APP; retq");
    holds(
        "x86_64",
        &ir,
        &[
            (&with("movl %ecx, %eax; movq %rsi, %rdi"), ""),
            (&with("movl %ecx, %eax"), "without one of its inputs"),
            (&with("movl %ecx, %edi; movq %rsi, %rax"), "without one of its inputs"),
        ],
    );
}

#[test]
fn operands_are_found_in_each_syntax() {
    for (target, template, right, wrong) in [
        ("riscv", "sub ${0}, ${0}, ${1}", "sub a3, a3, a1", "sub a1, a1, a3"),
        (
            "riscv",
            "add ${0}, ${0}, ${1}|sw ${0}, 0(a0)",
            "add a3, a3, a1; sw a3, 0(a0)",
            "add a3, a3, a2; sw a3, 0(a0)",
        ),
        ("thumb", "str ${0}, [${1}, #8]", "str r3, [r1, #8]", "str r1, [r3, #8]"),
        (
            "powerpc64",
            "stwx ${0}, 0, ${1}|cmpw %cr1, ${0}, ${0}",
            "stwx 6, 0, 4; cmpw 1, 6, 6",
            "stwx 6, 0, 3; cmpw 1, 6, 6",
        ),
        (
            "x86_64",
            "mov dword ptr [4*${1:q} + rdi], ${0:k}",
            "movl %ecx, (%rdi,%rsi,4)",
            "movl %ecx, (%rdi,%rdx,4)",
        ),
    ] {
        let ir = format!("call void {}", block(template, "r,r", "i32 %v, ptr %q"));
        let (ir, end) = match target {
            "x86_64" => (ir.replace("sideeffect", "sideeffect inteldialect"), "retq"),
            "thumb" => (ir, "bx lr"),
            "powerpc64" => (ir, "blr"),
            _ => (ir, "ret"),
        };
        let with = |printed| format!("#APP; {printed}; #NO_APP; {end}");
        assert_eq!(gaps(target, &ir, &with(right)), "", "{template}");
        holds(target, &ir, &[(&with(wrong), "without one of its inputs")]);
    }
}

#[test]
fn each_output_is_taken_from_the_register_that_the_block_writes() {
    let ir = format!(
        "%r = call {{ i32, i32 }} {}; %a = extractvalue {{ i32, i32 }} %r, 1; ret i32 %a",
        block("csrr ${0}, cycle|csrr ${1}, cycleh", "=&r,=&r", "")
    );
    let with = |a, b| format!("#APP; csrr {a}, cycle; csrr {b}, cycleh; #NO_APP; ret");
    holds("riscv", &ir, &[(&with("a1", "a0"), ""), (&with("a0", "a1"), "returns another value")]);
}

#[test]
fn nothing_lives_across_a_block_in_its_outputs_or_its_flags() {
    let ir = format!("%r = call i32 {}; ret i32 %v", block("csrr ${0}, cycle", "=&r", ""));
    let with = |output| format!("#APP; csrr {output}, cycle; #NO_APP; mv a0, a3; ret");
    holds("riscv", &ir, &[(&with("a0"), ""), (&with("a3"), "returns another value")]);

    let ir = format!(
        "%c = icmp eq i32 %v, 0; call void {}; %r = zext i1 %c to i32; ret i32 %r",
        block("nop", "~{cc}", "")
    );
    let (block, test) = ("#APP; nop; #NO_APP", "cmp w3, #0");
    let with = |first, second| format!("{first}; {second}; cset w0, eq; ret");
    let (right, wrong) = (with(block, test), with(test, block));
    holds("aarch64", &ir, &[(&right, ""), (&wrong, "returns another value")]);
    holds("aarch64", &ir.replace("~{cc}", ""), &[(&wrong, "")]);
}

#[test]
fn only_a_late_output_shares_the_register_of_an_input() {
    let ir = format!("%r = call i32 {}", block("lw ${0}, 0(${1})", "=&r,r", "ptr %p"));
    let with = |output| format!("#APP; lw {output}, 0(a0); #NO_APP; ret");
    holds("riscv", &ir, &[(&with("a1"), ""), (&with("a0"), "has another operand's register")]);
    holds("riscv", &ir.replace("=&r", "=r"), &[(&with("a0"), "")]);
}

#[test]
fn a_pure_block_is_a_function_of_its_inputs() {
    let call = block("rbit ${0}, ${1}", "=r,r", "i32 %v").replace("sideeffect ", "");
    let with = |printed, store| format!("#APP; rbit {printed}; #NO_APP; {store}; bx lr");
    let ir = format!("%r = call i32 {call}; store i32 %r, ptr %q, align 4");
    assert_eq!(gaps("thumb", &ir, &with("r0, r3", "str r0, [r1]")), "");
    holds(
        "thumb",
        &ir,
        &[
            (&with("r0, r2", "str r0, [r1]"), "returns without a store"),
            (&with("r0, r3", "str r3, [r1]"), "returns without a store"),
        ],
    );
}

#[test]
fn blocks_do_not_change_arms() {
    let [mask, unmask] = ["cpsid i", "cpsie i"].map(|own| block(own, "~{memory}", ""));
    let ir = format!(
        "%c = icmp eq i32 %v, 0; br i1 %c, label %a, label %b; a:; call void {mask}; br label %done; \
        b:; call void {unmask}; br label %done; done:"
    );
    let with = |branch| {
        format!(
            "{branch} r3, .L1; #APP; cpsid i; #NO_APP; bx lr; .L1:; #APP; cpsie i; #NO_APP; bx lr"
        )
    };
    holds("thumb", &ir, &[(&with("cbnz"), ""), (&with("cbz"), "goes on without an `asm!` block")]);
}

#[test]
fn the_rest_of_a_template_is_printed_as_it_was_written() {
    for (target, template, right, wrong) in [
        ("aarch64", "dmb ish", "dmb ish", "dmb ishld"),
        ("aarch64", "svc #0x80", "svc #128", "svc #129"),
        ("aarch64", "mov x9, x10", "mov x9, x10", "mov x9, x11"),
        ("aarch64", ".inst 0xd503201f", ".inst 0xd503201f", ".inst 0xd503205f"),
        (
            "x86_64",
            ".byte 0x0f, 0x01, 0xd6",
            ".byte 15; .byte 1; .byte 214",
            ".byte 15; .byte 1; .byte 213",
        ),
        ("x86_64", ".byte 0x0f, 0x01, 0xd6", ".byte 15; .byte 1; .byte 214", ".byte 15; .byte 1"),
        ("riscv", ".rept 3|nop|.endr", "nop; nop; nop", "nop; nop"),
        (
            "riscv",
            "2: nop|3: nop|bnez t0, 2b",
            ".Ltmp0:; nop; .Ltmp1:; nop; bnez t0, .Ltmp0",
            ".Ltmp0:; nop; .Ltmp1:; nop; bnez t0, .Ltmp1",
        ),
    ] {
        let ir = format!("call void {}", block(template, "~{memory}", ""));
        let with = |printed| format!("#APP; {printed}; #NO_APP; ret");
        assert_eq!(gaps(target, &ir, &with(right)), "", "{template}");
        holds(target, &ir, &[(&with(wrong), "Text")]);
    }
}

#[test]
fn a_template_that_only_the_assembler_can_expand_is_named() {
    let ir = format!("call void {}", block(".irp r, t0, t1|li \\5Cr, 0|.endr", "", ""));
    assert_eq!(gaps("riscv", &ir, "#APP; li t0, 0; li t1, 0; #NO_APP; ret"), "Operands");
}

#[test]
fn a_random_template_passes_with_its_own_registers_and_with_no_others() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        // Each input is in the register of its argument.
        let mut inputs = [("ptr %p", "a0"), ("ptr %q", "a1"), ("i32 %v", "a3")];
        random.shuffle(&mut inputs);
        let statement = |_| {
            let mnemonic = *random.choice(&["sub", "sll", "sltu", "divu"]).unwrap();
            (mnemonic, [(); 2].map(|()| random.usize(..inputs.len())))
        };
        let statements = (0..4).map(statement).collect_vec();
        let text = |separator, name: &dyn Fn(usize, usize) -> String| {
            let line = |(at, (mnemonic, [a, b])): (usize, &(&str, [usize; 2]))| {
                format!("{mnemonic} t0, {}, {}", name(2 * at, *a), name(2 * at + 1, *b))
            };
            statements.iter().enumerate().map(line).join(separator)
        };
        let template = text("|", &|_, number| format!("${{{number}}}"));
        let arguments = inputs.iter().map(|own| own.0).join(", ");
        let ir = format!("call void {}", block(&template, "r,r,r", &arguments));
        let with = |damaged| {
            let name =
                |at, number: usize| if Some(at) == damaged { "a2" } else { inputs[number].1 };
            format!("#APP; {}; #NO_APP; ret", text("; ", &|at, number| name(at, number).into()))
        };
        assert_eq!(gaps("riscv", &ir, &with(None)), "");
        let damaged = random.usize(..2 * statements.len());
        let uses = statements.iter().flat_map(|own| own.1).collect_vec();
        let is_only_use = uses.iter().filter(|&&own| own == uses[damaged]).count() == 1;
        let expected = if is_only_use { "without one of its inputs" } else { "Text" };
        holds("riscv", &ir, &[(&with(Some(damaged)), expected)]);
    }
}

#[test]
fn blocks_that_are_printed_alike_both_pass() {
    let [named, numbered] =
        ["csrr ${0}, mstatus", "csrrs ${0}, 0x342, x0"].map(|own| block(own, "=&r", ""));
    let ir = format!("%a = call i32 {named}; %b = call i32 {numbered}");
    let asm = "#APP; csrr a0, mstatus; #NO_APP; #APP; csrr a1, mcause; #NO_APP; ret";
    assert_eq!(gaps("riscv", &ir, asm), "Operands");
}

#[test]
fn what_may_be_the_assemblers_doing_is_named_and_what_is_known_to_be_passes() {
    for (target, template, printed, expected) in [
        ("aarch64", "cset w9, cs", "cset w9, hs", ""),
        ("thumb", "cpsie fi", "cpsie if", ""),
        ("riscv", "csrw sptbr, t0", "csrw satp, t0", ""),
        ("aarch64", "tbnz x9, #0, 2f|2:", "tbnz w9, #0, .Ltmp0; .Ltmp0:", "Operands"),
        ("aarch64", "add x9, x9, #1", "sub x9, x9, #1", "Operands"),
        ("aarch64", "mov x9, #-1", "mov x9, #255", "Operands"),
        ("aarch64", "ldr x9, [x10], #8", "ldr x9, [x10, #8]", "Operands"),
        ("aarch64", "ldr x9, [x10, #8]!", "ldr x9, [x10, #8]", "Operands"),
        ("thumb", "add r1, r2", "add r2, r1", "Operands"),
        ("riscv", "sfence.vma zero, t0", "sfence.vma t0", "Operands"),
        ("x86_64", "mov byte ptr [rdi], 1", "movb $1, (%rdi)", ""),
        ("x86_64", "mov byte ptr [rdi], 1", "movl $1, (%rdi)", "Operands"),
        ("x86_64", "mov rax, [rdi]", "movq %rdi, %rax", "Operands"),
        ("x86_64", "mov eax, 1", "movl 1, %eax", "Operands"),
    ] {
        let ir = format!("call void {}", block(template, "~{memory}", ""));
        let (ir, end) = match target {
            "x86_64" => (ir.replace("sideeffect", "sideeffect inteldialect"), "retq"),
            "thumb" => (ir, "bx lr"),
            _ => (ir, "ret"),
        };
        assert_eq!(
            gaps(target, &ir, &format!("#APP; {printed}; #NO_APP; {end}")),
            expected,
            "{template}"
        );
    }
}

#[test]
fn a_register_has_its_width_and_its_class() {
    let ir = format!("call void {}", block("addq ${0:q}, %rax", "r", "ptr %p"));
    let with = |printed| format!("#APP; {printed}; #NO_APP; retq");
    holds("x86_64", &ir, &[(&with("addq %rdi, %rax"), ""), (&with("addq %edi, %eax"), "Text")]);
    let ir = format!("call void {}", block("ld 9, 8(${0})", "b", "ptr %p"));
    let with = |base| format!("mr {base}, 3; #APP; ld 9, 8({base}); #NO_APP; blr");
    holds("powerpc64", &ir, &[(&with(4), ""), (&with(0), "Text")]);
}

#[test]
fn an_inout_and_an_out_have_their_registers_to_themselves() {
    let shared = "has another operand's register";
    let ir =
        format!("%r = call i32 {}", block("sub ${0}, ${0}, ${2}", "=&r,0,r", "i32 %v, i32 %v"));
    let with = |output| format!("mv a0, a3; #APP; sub {output}, {output}, a3; #NO_APP; ret");
    holds("riscv", &ir, &[(&with("a0"), ""), (&with("a3"), shared)]);
    let ir = format!("%r = call {{ i32, i32 }} {}", block("li ${0}, 1|li ${1}, 2", "=&r,=&r", ""));
    let with = |second| format!("#APP; li a0, 1; li {second}, 2; #NO_APP; ret");
    holds("riscv", &ir, &[(&with("a1"), ""), (&with("a0"), shared)]);
}

#[test]
fn a_clobbered_register_is_saved_for_the_caller_and_holds_nothing() {
    let ir = format!("%r = call i32 {}", block("nop", "=&{r12}", ""));
    let bare = "#APP; nop; #NO_APP";
    let (saved, unsaved) =
        (format!("pushq %r12; {bare}; popq %r12; retq"), format!("{bare}; retq"));
    holds("x86_64", &ir, &[(&saved, ""), (&unsaved, "without restoring")]);
    let ir = format!("%r = call float {}; ret i32 %v", block("nop", "=&{xmm0}", ""));
    let with = |own| format!("movd %ecx, {own}; {bare}; movd {own}, %eax; retq");
    holds("x86_64", &ir, &[(&with("%xmm1"), ""), (&with("%xmm0"), "returns another value")]);
}

#[test]
fn a_block_that_may_use_the_stack_has_the_red_zone_and_an_aligned_stack() {
    let nostack = format!("call void {}; ret i32 %v", block("nop", "", ""));
    let ir = nostack.replace("sideeffect", "sideeffect alignstack");
    let with = |slot, bytes| {
        format!(
            "subq ${bytes}, %rsp; movl %ecx, {slot}(%rsp); #APP; nop; #NO_APP; movl {slot}(%rsp), %eax; addq ${bytes}, %rsp; retq"
        )
    };
    holds("x86_64", &nostack, &[(&with(-8, 8), "")]);
    holds("x86_64", &ir, &[(&with(-8, 8), "returns another value")]);
    assert_eq!([8, 16].map(|bytes| gaps("x86_64", &ir, &with(0, bytes))), ["", "Frame"]);
}

#[test]
fn an_output_in_a_vector_register_is_named_if_it_is_used() {
    let ir = format!("%r = call float {}", block("nop", "=&{xmm0}", ""));
    let asm = "#APP; nop; #NO_APP; movss %xmm0, (%rdi); retq";
    assert_eq!(gaps("x86_64", &format!("{ir}; store float %r, ptr %p, align 4"), asm), "Value");
    assert_eq!(gaps("x86_64", &ir, "#APP; nop; #NO_APP; retq"), "");
}

#[test]
fn a_pure_block_that_reads_before_a_store_is_named() {
    let call = block("ldr ${0}, [${1}]", "=r,r,~{memory}", "ptr %p").replace("sideeffect ", "");
    let ir =
        format!("store i32 %v, ptr %p, align 4; %r = call i32 {call} memory(read); ret i32 %r");
    let (store, load) = ("str r3, [r0]", "#APP; ldr r1, [r0]; #NO_APP");
    let with = |first, second| gaps("thumb", &ir, &format!("{first}; {second}; mov r0, r1; bx lr"));
    assert_eq!([with(store, load), with(load, store)], ["", "NotReached"]);
}

#[test]
fn a_block_is_named_if_a_float_may_be_read_from_what_it_clobbers() {
    let ir = format!(
        "%a = load double, ptr %p, align 8; %b = fneg double %a; %r = call float {}; store double %b, ptr %q, align 8",
        block("nop", "=&{xmm0}", "")
    );
    let with = |own: &str, after: &str| {
        let before = format!("movq (%rdi), %rax; xorq %rcx, %rax; movq %rax, {own}");
        gaps(
            "x86_64",
            &ir,
            &format!("{before}; #APP; nop; #NO_APP; {after}movsd {own}, (%rsi); retq"),
        )
    };
    assert_eq!([with("%xmm1", ""), with("%xmm0", "")], ["", "Value"]);
    assert_eq!(with("%xmm1", "mulsd %xmm0, %xmm1; "), "Value");
}
