//! Faults that leave each site its instruction and its barriers, so that only values show them.

use crate::table::holds;

#[test]
fn a_branch_turns_on_the_value_that_a_site_has_read() {
    let ir = "%a = load atomic i32, ptr %p monotonic, align 4; %c = icmp ugt i32 %a, 6; br i1 %c, label %set, label %done; \
        set:; store atomic i32 1, ptr %q monotonic, align 4; br label %done; done:";
    let with =
        |test: &str| format!("ldr w8, [x0]; {test} .L1; mov w9, #1; str w9, [x1]; .L1:; ret");
    holds(
        "aarch64",
        ir,
        &[
            (&with("cmp w8, #7; b.lo"), ""),
            (&with("cmp w8, #7; b.hs"), "a run"),
            (&with("cmp w8, #6; b.lo"), "a run writes to memory"),
            (&with("cmp w8, #7; b.lt"), "a run goes on without an atomic store"),
            (&with("cmp w3, #7; b.lo"), "a run"),
        ],
    );
}

#[test]
fn a_site_stores_the_value_that_was_computed_and_where_its_index_leads() {
    let ir = "%i = and i32 %v, 15; %at = getelementptr inbounds i32, ptr %p, i32 %i; %new = or i32 %v, 4; \
        store volatile i32 %new, ptr %at, align 4";
    let with = |mask, bit| {
        format!("and r1, r3, #{mask}; orr r3, r3, #{bit}; str.w r3, [r0, r1, lsl #2]; bx lr")
    };
    holds(
        "thumb",
        ir,
        &[
            (&with(15, 4), ""),
            (&with(15, 8), "a run stores another value"),
            (&with(7, 4), "a run writes to memory"),
        ],
    );
}

#[test]
fn a_payload_is_whole_and_right_when_it_is_released() {
    let ir = "%i = and i32 %v, 3; %at = getelementptr inbounds i32, ptr %p, i32 %i; store i32 %v, ptr %at, align 4; \
        store atomic i32 1, ptr %q release, align 4";
    let with = |store| {
        format!(
            "and r2, r3, #3; {store}, [r0, r2, lsl #2]; movs r2, #1; dmb sy; str r2, [r1]; bx lr"
        )
    };
    holds(
        "thumb",
        ir,
        &[
            (&with("str.w r3"), ""),
            (&with("strb.w r3"), "is not in memory"),
            (&with("str.w r2"), "is not in memory"),
        ],
    );
}

#[test]
fn a_narrow_update_keeps_its_neighbours() {
    let ir = "%r = atomicrmw and ptr @FLAG, i8 1 monotonic, align 4";
    let with = |mask| {
        format!(
            "lui a0, %hi(FLAG); addi a0, a0, %lo(FLAG); li a1, {mask}; amoand.w zero, a1, (a0); ret"
        )
    };
    holds("riscv", ir, &[(&with(-255), "")]);
    let ir = ir.replace("%r =", "%b = trunc i32 %v to i8; %r =").replace("i8 1", "i8 %b");
    let with = |mask| {
        format!(
            "lui a0, %hi(FLAG); addi a0, a0, %lo(FLAG); ori a3, a3, {mask}; amoand.w zero, a3, (a0); ret"
        )
    };
    holds("riscv", &ir, &[(&with(-256), ""), (&with(-512), "a run changes the bytes beside")]);
}

#[test]
fn the_result_of_a_site_is_returned() {
    let ir = "%a = load atomic i8, ptr %p monotonic, align 1; %r = zext i8 %a to i32; ret i32 %r";
    holds(
        "riscv",
        ir,
        &[("lbu a0, 0(a0); ret", ""), ("lb a0, 0(a0); ret", "a run returns another value")],
    );
}

#[test]
fn a_block_gets_its_inputs_and_the_local_that_it_may_read() {
    let ir = r#"%s = alloca [8 x i8], align 4; %t = getelementptr inbounds i8, ptr %s, i32 4; store i32 %v, ptr %s, align 4; store i32 7, ptr %t, align 4; %n = add i32 %v, 9; call void asm sideeffect "svc #0", "r,r,~{memory}"(ptr %s, i32 %n)"#;
    let with = |second: &str, sum: &str| {
        format!(
            "sub sp, #8; movs r1, #7; str r3, [sp]; {second}; mov r0, sp; {sum}; @APP; svc #0; @NO_APP; add sp, #8; bx lr"
        )
    };
    holds(
        "thumb",
        ir,
        &[
            (&with("str r1, [sp, #4]", "adds r3, #9"), ""),
            (&with("nop", "adds r3, #9"), "is not in memory"),
            (&with("str r1, [sp, #4]", "adds r3, #8"), "without one of its inputs"),
        ],
    );
}

#[test]
fn a_path_goes_on_with_what_a_callee_has_returned() {
    let release = "br i1 %c, label %set, label %done; set:; store atomic i32 1, ptr @FLAG release, align 4; br label %done; done:";
    let with = |call: &str, test: &str| {
        format!(
            "subq $24, %rsp; {call}; {test} .L1; movl $1, FLAG(%rip); .L1:; addq $24, %rsp; retq"
        )
    };
    let ir = format!("%r = call i32 @poll(); %c = icmp eq i32 %r, 3; {release}");
    let call = "callq poll; cmpl $3, %eax";
    holds("x86_64", &ir, &[(&with(call, "jne"), ""), (&with(call, "jb"), "a run writes")]);
    let ir = format!(
        "%s = alloca [24 x i8], align 8; call void @poll(ptr sret([24 x i8]) %s); %r = load i32, ptr %s, align 8; \
        %c = icmp eq i32 %r, 3; {release}"
    );
    let call = "movq %rsp, %rdi; callq poll; cmpl $3, (%rsp)";
    holds("x86_64", &ir, &[(&with(call, "jne"), ""), (&with(call, "jb"), "a run writes")]);
}

#[test]
fn a_promise_of_the_ir_is_kept_by_the_values_of_a_run() {
    let ir = "%r = call range(i32 0, 2) i32 @poll(); %c = icmp eq i32 %r, 0; br i1 %c, label %set, label %done; set:; \
        store atomic i32 1, ptr @FLAG release, align 4; br label %done; done:";
    let asm = "pushq %rax; callq poll; testb $1, %al; jne .L1; movl $1, FLAG(%rip); .L1:; popq %rax; retq";
    holds("x86_64", ir, &[(asm, "")]);
    holds("x86_64", &ir.replace("range(i32 0, 2) ", ""), &[(asm, "a run writes")]);
    let ir = "%n = or disjoint i32 %v, 1; store volatile i32 %n, ptr %p, align 4";
    let asm = "incl %ecx; movl %ecx, (%rdi); retq";
    holds("x86_64", ir, &[(asm, "")]);
    holds("x86_64", &ir.replace("disjoint ", ""), &[(asm, "a run stores another value")]);
}

#[test]
fn a_merged_load_has_its_barrier_on_the_path_of_the_site_that_needs_one() {
    let ir = "%c = icmp eq i32 %v, 0; br i1 %c, label %strong, label %weak; \
        strong:; %a = load atomic i32, ptr %p acquire, align 4; br label %done; \
        weak:; %b = load atomic i32, ptr %p monotonic, align 4; br label %done; done:";
    let with = |skip| format!("lw a0, 0(a0); {skip} a3, .L1; fence r, rw; .L1:; ret");
    holds("riscv", ir, &[(&with("bnez"), ""), (&with("beqz"), "the load lacks")]);
}

#[test]
fn a_loop_that_reads_only_a_copy_of_its_flag_never_ends() {
    let ir = "%a = load atomic i32, ptr %p monotonic, align 4; br label %test; test:; %f = phi i32 [ %a, %start ], [ %b, %again ]; \
        %c = icmp eq i32 %f, 0; br i1 %c, label %again, label %done; \
        again:; %b = load atomic i32, ptr %p monotonic, align 4; br label %test; done:";
    holds(
        "aarch64",
        ir,
        &[
            (".L1:; ldr w8, [x0]; cbz w8, .L1; ret", ""),
            (
                "ldr w8, [x0]; .L1:; cbnz w8, .L2; ldr w9, [x0]; b .L1; .L2:; ret",
                "a run does not return",
            ),
        ],
    );
}

#[test]
fn a_second_attempt_has_the_operand_of_the_first() {
    let ir = "%x = xor i32 %v, 5; %r = atomicrmw add ptr %p, i32 %x monotonic, align 4";
    let with = |status| {
        format!(
            "eor r12, r3, #5; .L1:; ldrex r1, [r0]; add r1, r12; strex {status}, r1, [r0]; cmp {status}, #0; bne .L1; bx lr"
        )
    };
    holds("thumb", ir, &[(&with("r2"), ""), (&with("r12"), "a run stores another value")]);
    let ir = ir.replace("add ptr", "nand ptr");
    let with = |new: &str| {
        format!(
            "xorl $5, %ecx; movl (%rdi), %eax; .L1:; movl %ecx, {new}; andl %eax, {new}; notl {new}; lock cmpxchgl {new}, (%rdi); jne .L1; retq"
        )
    };
    holds("x86_64", &ir, &[(&with("%edx"), ""), (&with("%ecx"), "a run stores another value")]);
}

#[test]
fn a_weak_exchange_whose_store_fails_gives_up_or_tries_again() {
    let ir = "%a = cmpxchg weak ptr %p, i32 0, i32 %v monotonic monotonic, align 4; %b = extractvalue { i32, i1 } %a, 1; \
        %r = zext i1 %b to i32; ret i32 %r";
    let with = |after| {
        format!(
            ".L0:; ldrex r1, [r0]; cbnz r1, .L1; strex r1, r3, [r0]; {after}; movs r0, #1; bx lr; .L1:; clrex; .L2:; movs r0, #0; bx lr"
        )
    };
    holds(
        "thumb",
        ir,
        &[
            (&with("cbnz r1, .L2"), ""),
            (&with("cmp r1, #0; bne .L0"), ""),
            (&with("cmp r1, r1; bne .L2"), "a run returns another value"),
        ],
    );
    let with = |status| {
        format!(
            ".L0:; lr.w a2, (a0); bnez a2, .L1; sc.w {status}, a3, (a0); bnez {status}, .L0; .L1:; seqz a0, a2; ret"
        )
    };
    holds("riscv", ir, &[(&with("a4"), ""), (&with("a3"), "a run writes")]);
}

#[test]
fn a_selection_compares_its_operand_at_the_width_of_the_atomic() {
    let ir = "%x = trunc i32 %v to i8; %r = atomicrmw max ptr %p, i8 %x monotonic, align 1";
    let with = |extend| {
        format!(
            "{extend} w8, w3; .L1:; ldxrb w9, [x0]; sxtb w10, w9; cmp w10, w8; csel w10, w9, w3, gt; stxrb w11, w10, [x0]; cbnz w11, .L1; ret"
        )
    };
    holds("aarch64", ir, &[(&with("sxtb"), ""), (&with("uxtb"), "a run")]);
}

#[test]
fn a_volatile_access_of_two_words_has_each_in_its_place() {
    let ir = "%x = zext i32 %v to i64; store volatile i64 %x, ptr %p, align 8";
    holds(
        "riscv",
        ir,
        &[
            ("sw zero, 4(a0); sw a3, 0(a0); ret", ""),
            ("sw zero, 0(a0); sw a3, 4(a0); ret", "a run stores another value"),
        ],
    );
}

#[test]
fn a_fence_is_on_the_branch_that_has_it_in_the_ir() {
    let ir = "%a = load atomic i32, ptr %p monotonic, align 4; %c = icmp eq i32 %a, 0; br i1 %c, label %last, label %done; \
        last:; fence acquire; br label %done; done:";
    let with = |skip| format!("lw a0, 0(a0); {skip} a0, .L1; fence r, rw; .L1:; ret");
    holds("riscv", ir, &[(&with("bnez"), ""), (&with("beqz"), "the fence lacks")]);
}

#[test]
fn a_local_is_whole_for_whoever_has_learnt_its_address() {
    let start = "%s = alloca [8 x i8], align 4; %t = getelementptr inbounds i8, ptr %s, i32 4; \
        store i32 %v, ptr %s, align 4; store i32 7, ptr %t, align 4";
    let block = |input: &str| {
        let constraint = if input.is_empty() { "" } else { "r," };
        format!(r#"call void asm sideeffect "svc #0", "{constraint}~{{memory}}"({input})"#)
    };
    let svc = "@APP; svc #0; @NO_APP";
    let read = "%a = load atomic i32, ptr %q acquire, align 4";
    for (ir, asm) in [
        (format!("%n = ptrtoint ptr %s to i32; {}", block("i32 %n")), svc.to_owned()),
        (
            format!("%o = alloca ptr, align 4; store ptr %s, ptr %o, align 4; {}", block("ptr %o")),
            format!("str r2, [sp, #8]; add r2, sp, #8; {svc}"),
        ),
        (
            format!("store volatile ptr %s, ptr %p, align 4; {}", block("")),
            format!("str r2, [r0]; {svc}"),
        ),
        (format!("store ptr %s, ptr %p, align 4; {}", block("")), format!("str r2, [r0]; {svc}")),
        (
            format!("store atomic ptr %s, ptr %p release, align 4; {read}"),
            "dmb sy; str r2, [r0]; ldr r1, [r1]; dmb sy".to_owned(),
        ),
        (
            format!(
                r#"fence syncscope("singlethread") release; store volatile ptr %s, ptr %p, align 4; {read}"#
            ),
            "str r2, [r0]; ldr r1, [r1]; dmb sy".to_owned(),
        ),
    ] {
        let with = |second| {
            format!(
                "sub sp, #16; str r3, [sp]; movs r3, #7; {second}; mov r2, sp; {asm}; add sp, #16; bx lr"
            )
        };
        let rows =
            [(&*with("str r3, [sp, #4]"), ""), (&with("str r3, [sp, #12]"), "is not in memory")];
        holds("thumb", &format!("{start}; {ir}"), &rows);
    }
}

#[test]
fn a_payload_of_unknown_value_is_written_all_the_same() {
    let ir = "%x = call i32 @llvm.uadd.sat.i32(i32 %v, i32 1); %i = and i32 %v, 1; %at = getelementptr inbounds i32, ptr %p, i32 %i; \
        store i32 %x, ptr %at, align 4; store atomic i32 1, ptr %q release, align 4";
    let with = |skip| {
        format!(
            "and r2, r3, #1; adds r3, #1; it hs; movhs r3, #-1; {skip}; str.w r3, [r0, r2, lsl #2]; .L1:; movs r2, #1; dmb sy; str r2, [r1]; bx lr"
        )
    };
    holds("thumb", ir, &[(&with("nop"), ""), (&with("cbz r2, .L1"), "store")]);
}

#[test]
fn a_branch_turns_on_the_output_of_a_block() {
    let ir = r#"%m = call i32 asm sideeffect "mrs $0, primask", "=&r"(); %b = and i32 %m, 1; %c = icmp eq i32 %b, 0; br i1 %c, label %on, label %done; on:; call void asm sideeffect "cpsie i", ""(); br label %done; done:"#;
    let with = |skip| {
        format!(
            "@APP; mrs r0, primask; @NO_APP; lsls r0, r0, #31; {skip} .L1; @APP; cpsie i; @NO_APP; .L1:; bx lr"
        )
    };
    holds("thumb", ir, &[(&with("bne"), ""), (&with("beq"), "a run")]);
}

#[test]
fn a_path_is_found_to_a_branch_that_one_value_of_a_field_takes() {
    let ir = "%a = load atomic i32, ptr %p monotonic, align 4; %b = lshr i32 %a, 2; %n = add nuw i32 %b, 1000; \
        %c = icmp eq i32 %n, 1777; br i1 %c, label %set, label %done; set:; %x = or i32 %v, 4; store atomic i32 %x, ptr %q monotonic, align 4; br label %done; done:";
    let with = |bit| {
        format!(
            "lw a0, 0(a0); srli a0, a0, 2; li a2, 777; bne a0, a2, .L1; ori a3, a3, {bit}; sw a3, 0(a1); .L1:; ret"
        )
    };
    holds("riscv", ir, &[(&with(4), ""), (&with(8), "a run stores another value")]);
}

#[test]
fn a_callee_keeps_the_promise_of_its_declaration() {
    let ir = |promise: &str| {
        format!(
            "%a = load atomic i64, ptr %p monotonic, align 8; %s = call i64 @g(); %c = icmp eq i64 %s, 0; \
            %r = zext i1 %c to i32; ret i32 %r | declare noundef {promise} i64 @g()"
        )
    };
    let with = |test: &str| {
        format!(
            "pushq %rbx; movq (%rdi), %rdi; callq g; xorl %ecx, %ecx; {test}; sete %cl; movl %ecx, %eax; popq %rbx; retq"
        )
    };
    let (narrow, wrong) = (with("testb %al, %al"), "a run returns another value");
    holds("x86_64", &ir("range(i64 0, 3)"), &[(&narrow, ""), (&with("cmpl $1, %eax"), wrong)]);
    holds("x86_64", &ir(""), &[(&narrow, wrong)]);
}

#[test]
fn a_callee_gets_what_a_site_has_read_and_may_overwrite_it() {
    let ir = "%a = load atomic i32, ptr %p acquire, align 4; call void @take(i32 %a); ret i32 %a";
    let with = |kept: &str, passed: &str| {
        format!(
            "pushq %rbx; movl (%rdi), {kept}; movl {passed}, %edi; callq take; movl {kept}, %eax; popq %rbx; retq"
        )
    };
    holds(
        "x86_64",
        ir,
        &[
            (&with("%ebx", "%ebx"), ""),
            (&with("%ebx", "%ecx"), "passes another value"),
            (&with("%edx", "%edx"), "returns another value"),
        ],
    );
}

#[test]
fn a_volatile_load_is_not_made_again() {
    let poll = |name: &str, next: &str| {
        format!(
            "%{name} = load volatile i32, ptr %p, align 4; %{name}0 = icmp eq i32 %{name}, 0; br i1 %{name}0, label %{next}, label %done"
        )
    };
    let ir =
        format!("br label %one; one:; {}; two:; {}; done:", poll("a", "two"), poll("b", "one"));
    let with = |exit| {
        format!(".L1:; ldr r1, [r0]; {exit}; ldr r1, [r0]; cmp r1, #0; beq .L1; .L2:; bx lr")
    };
    holds("thumb", &ir, &[(&with("cbnz r1, .L2"), ""), (&with("nop"), "makes a volatile load")]);
}
