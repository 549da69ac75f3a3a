//! Which differences between two listings are changes, and what their causes are called.

use crate::runs::*;
use asmgate::gate::{Comparison, Policy, State};
use asmgate::model::Outcome;
use asmgate::model::meaning::Callee;
use std::sync::Arc;

const ATOMIC: &str = "%old = atomicrmw add ptr %a, i32 1 seq_cst, align 4";

/// The causes, after checking that a difference without one is counted as cosmetic.
#[track_caller]
fn between([old, new]: [Outcome; 2]) -> Vec<String> {
    let (old, new) = (run("1.90.0", [old]), run("1.91.0", [new]));
    let comparison = Comparison::new(&old, &new, Policy::default());
    assert!(comparison.gaps.is_empty(), "{:?}", comparison.gaps[0].reason);
    assert_eq!(comparison.count(State::Cosmetic), usize::from(comparison.changes.is_empty()));
    causes(&old, &new)
}

#[track_caller]
fn in_ir(old: &str, new: &str) -> Vec<String> {
    between([old, new].map(|body| with_ir("f@x86", body)))
}

#[track_caller]
fn in_asm(arch: &str, old: &str, new: &str) -> Vec<String> {
    between([old, new].map(|asm| with_code(passed(&format!("f@{arch}")), &function(ATOMIC), asm)))
}

#[track_caller]
fn in_header(old: &str, new: &str) -> Vec<String> {
    let define = |header| format!("define {header} {{\nstart:\n  unreachable\n}}\n");
    between([old, new].map(|header| with_code(passed("f@x86"), &define(header), "")))
}

/// As a function of a user's crate.
#[track_caller]
fn in_found(old: &str, new: &str) -> Vec<String> {
    between([old, new].map(|body| found(with_ir("f@x86", body))))
}

const NONE: [&str; 0] = [];

#[test]
fn registers_labels_frames_spelling_and_block_order_are_cosmetic() {
    let old = ".L1:; lr.w.aq a2, (a0); bne a2, a1, .L2; sc.w.rl a3, a4, (a0); bnez a3, .L1; .L2:; andi a0, a2, 255; ret";
    let new = "addi sp, sp, -16; sd s0, 8(sp); j .L7; .L5:; zext.b a0, t0; ld s0, 8(sp); addi sp, sp, 16; ret;
        .L7:; lr.w.aq t0, (a0); bne t0, a1, .L5; sc.w.rl s0, a4, (a0); beq s0, zero, .L5; j .L7";
    assert_eq!(in_asm("riscv64", old, new), NONE);
    assert_eq!(
        in_header(
            "i8 @f(ptr nocapture %a)",
            "noundef i8 @f(ptr nonnull captures(address) %b) nounwind"
        ),
        NONE
    );
}

#[test]
fn another_barrier_or_mechanism_needs_review() {
    let fence = in_asm("x86_64", "mfence; retq", "lock orl $0, -64(%rsp); retq");
    assert_eq!(fence, ["review: The barrier `mfence` becomes `lock orl`"]);
    let looped =
        ".L1:; lr.w.aqrl a2, (a0); bne a2, a1, .L2; sc.w.rl a3, a4, (a0); bnez a3, .L1; .L2:; ret";
    assert_eq!(
        in_asm("riscv64", looped, "fence rw, rw; amocas.w.aqrl a1, a4, (a0); ret"),
        ["review: A load-linked and a store-conditional become a compare-and-swap"]
    );
    assert_eq!(
        in_asm("riscv64", "amoadd.w.aq a0, a1, (a0); ret", "amoadd.w a0, a1, (a0); ret"),
        ["review: A read-modify-write instruction is relaxed instead of acquire"]
    );
    assert_eq!(
        in_asm("riscv64", "amoadd.w a0, a1, (a0); ret", "tail __atomic_fetch_add_4"),
        ["review: A read-modify-write instruction becomes a call of `__atomic_*`"]
    );
}

#[test]
fn a_barrier_that_moves_or_leaves_one_path_shows() {
    let moved = ["review: The barrier `fence rw, rw` moves"];
    assert_eq!(
        in_asm("riscv64", "fence rw, rw; sw a1, 0(a0); ret", "sw a1, 0(a0); fence rw, rw; ret"),
        moved
    );
    let attempt = "lr.w a2, (a0); bne a2, a1, .L2; sc.w a3, a4, (a0)";
    let (both, one) = (
        format!("{attempt}; .L2:; fence rw, rw; ret"),
        format!("{attempt}; fence rw, rw; .L2:; ret"),
    );
    assert_eq!(
        in_asm("riscv64", &both, &one),
        ["review: The barrier `fence rw, rw` is missing from a path that had it"]
    );
    assert_eq!(
        in_asm("riscv64", &one, &both),
        ["review: The barrier `fence rw, rw` is on a path that had none"]
    );
    let retried = format!(".L1:; {attempt}; bnez a3, .L1; .L2:; ret");
    assert_eq!(
        in_asm("riscv64", &retried, &format!("{attempt}; .L2:; ret")),
        ["review: A store-conditional can no longer lead straight to a load-linked"]
    );
}

#[test]
fn a_barrier_that_gets_weaker_is_one_cause_whatever_it_becomes() {
    let old = "fence rw, rw; sw a1, 0(a0); fence rw, rw; ret";
    for new in [
        "fence rw, w; sw a1, 0(a0); fence r, rw; ret",
        "fence rw, w; sw a1, 0(a0); fence rw, rw; ret",
    ] {
        assert_eq!(
            in_asm("riscv64", old, new),
            ["review: The barrier `fence rw, rw` becomes a weaker one"]
        );
    }
}

#[test]
fn a_lost_barrier_does_not_hide_behind_a_replaced_one() {
    let old = "mfence; xchgl %eax, (%rdi); mfence; retq";
    assert_eq!(in_asm("x86_64", old, "lock orl $0, -64(%rsp); xchgl %eax, (%rdi); retq").len(), 2);
}

#[test]
fn one_cause_spans_operations_widths_and_targets() {
    let side = |ordering: &str| {
        let check = |id, instruction: &str| {
            with_code(passed(id), "", &format!("{instruction}{ordering} a0, a1, (a0); ret"))
        };
        run("1.90.0", [check("add@riscv32", "amoadd.w"), check("or@riscv64", "amoor.d")])
    };
    assert_eq!(causes(&side(".aq"), &side(".aqrl")).len(), 1);
}

#[test]
fn attributes_and_clobbers_of_blocks_need_review() {
    let block = |keywords, constraints, attributes| {
        format!("call void asm {keywords} \"nop\", \"{constraints}\"() {attributes}")
    };
    let old = block("sideeffect alignstack", "~{vl},~{memory}", "nounwind");
    assert_eq!(in_ir(&old, &block("sideeffect alignstack", "~{memory},~{vl}", "nounwind")), NONE);
    assert_eq!(
        in_ir(&old, &block("sideeffect", "~{fflags},~{vl},~{memory}", "nounwind memory(read)")),
        [
            "review: `asm!` blocks gain the attribute `memory(read)`",
            "review: `asm!` blocks lose the attribute `alignstack`",
            "review: `asm!` blocks now also clobber `fflags`",
        ]
    );
    assert_eq!(in_ir(&old, ""), ["review: An `asm!` block is gone"]);
}

#[test]
fn the_abi_needs_review() {
    assert_eq!(in_header("{ i64, i64 } @f(i64 %x)", "{ i64, ptr } @f(ptr %x)"), NONE);
    assert_eq!(
        in_header("i128 @f(i8 %x)", "void @f(ptr sret([16 x i8]) %r, i8 zeroext %x)"),
        [
            "review: An argument is passed with `zeroext`, unlike before",
            "review: The result is returned in memory instead of as an integer",
        ]
    );
    assert_eq!(
        in_header("void @f()", "fastcc void @f()"),
        ["review: The calling convention is `fastcc` instead of `ccc`"]
    );
}

#[test]
fn copies_and_calls_need_review_and_panics_do_not() {
    let copy = "call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %a, i64 520, i1 false)";
    assert_eq!(in_ir("", copy), ["review: A call of `memcpy` is new"]);
    assert_eq!(in_ir(&format!("{copy}; {copy}"), copy), ["review: A call of `memcpy` is gone"]);
    let checked = |name| {
        format!(
            "br i1 %c, label %bad, label %good; bad:; call void @\"core::panicking::{name}\"(); unreachable; good:"
        )
    };
    assert_eq!(in_ir(&checked("panic_fmt"), &checked("panic_nounwind")), NONE);
    assert_eq!(
        in_ir("", "call void @\"core::panicking::panic\"(); unreachable; dead:"),
        ["review: In the IR, a return is gone"]
    );
}

#[test]
fn only_the_ir_says_that_a_call_never_returns() {
    for name in
        ["std::thread::panicking", "std::io::Error::last_os_error", "core::panicking::count"]
    {
        let call = format!("%p = call i1 @\"{name}\"()");
        assert_eq!(
            in_found(&format!("{call}; fence release"), &call),
            ["regression: In the IR, the barrier `fence release` is gone"]
        );
    }
    let unwinding = |cleanup| {
        format!(
            "invoke void @\"core::panicking::panic\"() to label %dead unwind label %pad; dead:; unreachable; \
             pad:; {cleanup}"
        )
    };
    assert_eq!(in_found(&unwinding("fence release"), &unwinding("")).len(), 1);

    // One call is followed by `unreachable`, but the function returns from the other.
    let ir = function(
        "br i1 %c, label %a, label %b; a:; call void @g(); unreachable; b:; call void @g()",
    );
    let sides = ["callq g; mfence; retq", "callq g; retq"];
    assert_eq!(
        between(sides.map(|asm| with_code(passed("f@x86_64"), &ir, asm))),
        ["review: The barrier `mfence` is gone"]
    );
    let sides = sides.map(|asm| asm.replace(" g", " _ZN3std6thread9panicking17h0123456789abcdefE"));
    assert_eq!(between(sides.map(|asm| with_code(passed("f@x86_64"), "", &asm))).len(), 1);
}

fn calling(body: &str) -> Outcome {
    let mut outcome = with_ir("f@x86", "call void @g()");
    let ir = function(body).replace("@f", "@g").into();
    let observation = outcome.evidence.as_mut().unwrap().observation.as_mut().unwrap();
    Arc::make_mut(observation).callees.push(Callee {
        name: "g".into(),
        ir,
        asm: "".into(),
        lines: None,
    });
    outcome
}

#[test]
fn in_a_crate_a_change_in_a_callee_is_not_its_callers() {
    assert_eq!(between([calling(ATOMIC), calling("fence acquire")].map(found)), NONE);
    assert_eq!(between([calling(ATOMIC), with_ir("f@x86", ATOMIC)].map(found)), NONE);
    assert_eq!(
        between([calling(ATOMIC), with_ir("f@x86", "")].map(found)),
        ["regression: In the IR, `atomicrmw` is gone"]
    );
}

#[test]
fn in_a_crate_an_atomic_that_may_have_moved_into_a_callee_needs_review() {
    let side = |own: &str, callees: &[&str]| {
        let mut outcome = with_ir("f@x86", &format!("{own}; call void @g()"));
        let body = function(&format!("%v = load atomic i32, ptr %a acquire, align 4; {ATOMIC}"));
        let callee = |name: &&str| Callee {
            name: (*name).into(),
            ir: body.replace("@f", &format!("@{name}")).into(),
            asm: "".into(),
            lines: None,
        };
        let observation = outcome.evidence.as_mut().unwrap().observation.as_mut().unwrap();
        Arc::make_mut(observation).callees.extend(callees.iter().map(callee));
        found(outcome)
    };
    assert_eq!(
        between([side(ATOMIC, &["g"]), side("", &["g", "h"])]),
        ["review: In the IR, `atomicrmw` is gone"]
    );
    assert_eq!(
        between([side(ATOMIC, &["g"]), side("", &["g"])]),
        ["regression: In the IR, `atomicrmw` is gone"]
    );
}

#[test]
fn what_the_outliner_moved_out_counts_as_the_functions_own() {
    let side = |name: &str, barrier: &str| {
        let call = format!("call t0, {name}; ret");
        let mut outcome = with_code(passed("f@riscv32"), &function(ATOMIC), &call);
        let asm = format!("    {barrier}\n    amoadd.w a0, a1, (a0)\n    jr t0\n").into();
        let observation = outcome.evidence.as_mut().unwrap().observation.as_mut().unwrap();
        Arc::make_mut(observation).callees.push(Callee {
            name: name.into(),
            ir: "".into(),
            asm,
            lines: None,
        });
        outcome
    };
    let old = || side("OUTLINED_FUNCTION_1", "fence rw, rw");
    assert_eq!(between([old(), side("OUTLINED_FUNCTION_2", "fence rw, rw")]), NONE);
    assert_ne!(between([old(), side("OUTLINED_FUNCTION_1", "nop")].map(found)), NONE);
}

#[test]
fn a_generated_atomic_that_only_one_side_inlines_is_named_as_not_compared() {
    let generated = |outcome| Outcome { origin: asmgate::model::Origin::Matrix, ..outcome };
    let mut dispatching = generated(calling(ATOMIC));
    let observation = dispatching.evidence.as_mut().unwrap().observation.as_mut().unwrap();
    Arc::make_mut(observation).callees[0].name = "core::sync::atomic::atomic_add".into();
    let old = run("1.90.0", [generated(with_ir("f@x86", ATOMIC))]);
    let new = run("1.91.0", [dispatching]);
    let comparison = Comparison::new(&old, &new, Policy::default());
    assert!(comparison.changes.is_empty() && comparison.count(State::Cosmetic) == 0);
    assert!(comparison.gaps[0].reason.to_string().contains("only one compiler inlines"));
}

#[test]
fn a_call_is_compared_by_what_the_callee_does() {
    assert_eq!(between([calling(ATOMIC), with_ir("f@x86", ATOMIC)]), NONE);
    assert_eq!(between([calling(ATOMIC), calling("call void @g()")]).len(), 2);
    assert_eq!(
        between([calling(ATOMIC), calling(&ATOMIC.replace("seq_cst", "acquire"))]),
        ["review: In the IR, `atomicrmw` is acquire instead of seq_cst"]
    );
}

#[test]
fn in_a_crate_unrolling_and_calls_are_cosmetic_and_a_weaker_ordering_regresses() {
    let looped =
        format!("br label %again; again:; {ATOMIC}; br i1 %c, label %again, label %done; done:");
    assert_eq!(in_found(&looped, &format!("{ATOMIC}; call void @log(); {ATOMIC}")), NONE);
    let maybe = format!("br i1 %c, label %again, label %done; {looped}");
    assert_eq!(in_found(&looped, &maybe), NONE);
    let fenced = |skip| {
        format!(
            "{ATOMIC}; br i1 %c, label %fence, label %{skip}; fence:; fence seq_cst; br label %done; done:"
        )
    };
    assert_eq!(
        in_found(&fenced("fence"), &fenced("done")),
        ["regression: In the IR, the barrier `fence seq_cst` is missing from a path that had it"]
    );
    let weaker = ATOMIC.replace("seq_cst", "release");
    assert_eq!(
        in_found(ATOMIC, &weaker),
        ["regression: In the IR, `atomicrmw` is release instead of seq_cst"]
    );
    assert_eq!(
        in_found(&weaker, ATOMIC),
        ["review: In the IR, `atomicrmw` is seq_cst instead of release"]
    );
    assert_eq!(
        in_found("fence acquire", ""),
        ["regression: In the IR, the barrier `fence acquire` is gone"]
    );
}

#[test]
fn in_a_crate_thousands_of_branches_are_compared_in_full() {
    let branches = |last: &str| {
        let branch = |n| {
            format!("br i1 %c, label %a{n}, label %b{n}; a{n}:; {ATOMIC}; br label %b{n}; b{n}:;")
        };
        (0..6000).map(branch).collect::<String>() + last
    };
    assert_eq!(in_found(&branches(""), &branches("fence acquire")).len(), 1);
}

#[test]
fn in_a_crate_a_broken_function_without_a_partner_regresses() {
    let shared = || found(with_ir("shared@x86", ATOMIC));
    let broken = found(with_code(failed("outlined@x86", "a spill"), &function(ATOMIC), ""));
    assert_eq!(
        causes(&run("1.90.0", [shared()]), &run("1.91.0", [shared(), broken])),
        ["regression: A spill"]
    );
}

#[test]
fn assembly_without_tables_is_named_instead_of_being_called_cosmetic() {
    let [old, new] =
        ["a", "b"].map(|asm| run("1.90.0", [with_code(passed("f@unheard-of"), "", asm)]));
    let comparison = Comparison::new(&old, &new, Policy::default());
    assert_eq!(comparison.count(State::Cosmetic), 0);
    assert!(comparison.gaps[0].reason.to_string().contains("cannot lift"));
}
