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
            "add ${0}, ${1}, ${0}|sw ${0}, 0(a0)",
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
    holds("riscv", &ir, &[(&with("a1"), ""), (&with("a0"), "has the register of an input")]);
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
