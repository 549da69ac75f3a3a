//! Each rule rejects a listing that breaks it, and says what is wrong.

use crate::broken::{ADD, BROKEN, RELAXED_ADD};
use crate::corpus::{CORPUS, Function, Sample, lines, sample};
use asmgate::judge::atomics::{Judge, rules_for};
use asmgate::listing::Listing;
use asmgate::model::atomic::{AtomicClaim, Operation};
use asmgate::model::{Finding, SkipKind, Target};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

fn summary(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.headline())).join("\n")
}

fn module(body: &str) -> String {
    format!(
        "define void @f0(ptr %a, i32 %v) {{\nstart:\n  {}\n  ret void\n}}\n",
        body.replace("; ", "\n  ")
    )
}

/// What the IR of most targets has: integers with no attribute, and a pair for a `Result`.
fn plain_signature(claim: &AtomicClaim) -> String {
    let Some(value) = claim.value else { return "void @f0()".to_owned() };
    let integer = format!("i{}", value.width.bits());
    let (operands, result) = match claim.operation {
        Operation::Load => (0, integer.clone()),
        Operation::Store => (1, "void".to_owned()),
        operation if operation.has_failure_ordering() => (
            1 + usize::from(operation.is_compare_exchange()),
            format!("{{ {integer}, {integer} }}"),
        ),
        _ => (1, integer.clone()),
    };
    let operands =
        format!(", {integer}").repeat(operands - usize::from(claim.shape.has_zero_operand()));
    format!("{} @f0(ptr{operands})", if claim.shape.drops_result() { "void" } else { &result })
}

/// `code` is assembly, which may open with `SIGNATURE | `. After `IR ` it is the body of an IR
/// function, and after `ANY ` that, ` | ` and the assembly of a function without a claim.
fn findings(sample: &Sample, claim: &str, code: &str) -> Vec<Finding> {
    let claim = sample.claim(claim);
    if let Some(body) = code.strip_prefix("IR ") {
        let ir = if body.is_empty() { String::new() } else { module(body) };
        let listing = Listing::parse(Some(&ir), None, &sample.target);
        return Judge::new(&listing, &sample.target).judge(&claim, "f0").findings;
    }
    if let Some((ir, code)) = code.strip_prefix("ANY ").and_then(|rest| rest.split_once(" | ")) {
        return unclaimed(sample, ir, code).findings;
    }
    let plain = plain_signature(&claim);
    let (signature, code) =
        code.split_once(") | ").map_or((plain, code), |(own, code)| (format!("{own})"), code));
    sample.judge(&Function::new(claim, &signature, lines(code))).to_vec()
}

fn unclaimed(sample: &Sample, ir: &str, code: &str) -> asmgate::judge::Verdict {
    let bits = sample.target.pointer_width().bits();
    let ir = format!("target datalayout = \"p:{bits}:{bits}\"\n{}", module(ir));
    let asm = sample.listing(&lines(code));
    let listing = Listing::parse(Some(&ir), Some(&asm), &sample.target);
    let own = asmgate::judge::sites::Judge::new(&listing, &sample.target).judge("f0");
    asmgate::judge::Verdict {
        findings: own.findings.into_iter().map(|blame| blame.finding).collect(),
        skip: own.skip,
    }
}

fn judge_unclaimed(profile: &str, ir: &str, code: &str) -> String {
    let verdict = unclaimed(sample(profile), ir, code);
    verdict
        .skip
        .map_or_else(|| summary(&verdict.findings), |skip| format!("skipped: {}", skip.reason))
}

/// Right, although no compiler in the corpus prints it.
#[rustfmt::skip]
const RIGHT: &[(&str, &str, &str)] = &[
    ("x86_64-linux", "store/u32/SeqCst/used/O3", "movl %esi, (%rdi); mfence; retq"),
    ("x86_64-linux", ADD, "movl %esi, %eax; lock; xaddl %eax, (%rdi); retq"),
    ("aarch64-lse128", "load/u128/SeqCst/used/O3", "ldar x8, [x0]; ldp x0, x1, [x0]; dmb ishld; ret"),
    ("aarch64-none", "fence/Release/O3", "dmb ishld; dmb ishst; ret"),
    ("aarch64-none", RELAXED_ADD, "mov x2, x0; .L1:; ldxr w8, [x0]; add w9, w8, w1; stxr w10, w9, [x2]; cbnz w10, .L1; mov w0, w8; ret"),
    ("riscv64gc", "store/u32/SeqCst/used/O3", "amoswap.w.rl zero, a1, (a0); ret"),
    ("powerpc-linux", "fetch_add/u32/Acquire/used/O3", ".L1:; lwarx 5, 0, 3; add 6, 5, 4; stwcx. 6, 0, 3; bne 0, .L1; isync; mr 3, 5; blr"),
    ("aarch64-none", "fence/SeqCst/O3", "paciasp; dmb ish; hint #29; ret"),
    ("aarch64-none", "fence/SeqCst/O3", "hint #27; dmb ish; xpaclri; ret"),
    ("mips-linux", "fence/SeqCst/O3", ".ent f0; .set noreorder; jr $ra; sync; .set reorder; $func_end0:"),
    // A function that is written by hand has no `func_end` label, and may leave its slots to the assembler.
    ("mips-linux", "fence/SeqCst/O3", ".ent f0; sync; jr $ra; nop; .end f0"),
    ("aarch64-linux", "fence/SeqCst/O3", "sub sp, sp, #16; stur x0, [sp, #4]; dmb ish; add sp, sp, #16; ret"),
    ("aarch64-linux", "fence/SeqCst/O3", "str x29, [sp, #-16]!; mov x29, x0; dmb ish; ldr x29, [sp], #16; ret"),
    ("x86_64-linux", ADD, "pushq %rbp; movl %esi, %ebp; lock xaddl %ebp, (%rdi); movl %ebp, %eax; popq %rbp; retq"),
    ("avr-atmega328", "store/u8/SeqCst/used/O3", "push r22; in r26, 61; in r27, 63; cli; pop r0; out 63, r27; out 61, r26; pop r22; movw r30, r24; st Z, r22; ret"),
    ("armv7-linux", ADD, "b __sync_fetch_and_add_4"),
];

#[test]
fn each_broken_listing_gives_its_finding() {
    let missed = BROKEN.iter().filter_map(|(profile, claim, code, rule, fault)| {
        let found = findings(sample(profile), claim, code);
        let found = found
            .iter()
            .map(|one| (one.rule.to_string(), format!("{:?}", one.fault)))
            .collect_vec();
        let is_due = |(own_rule, own): &(String, String)| own_rule == rule && own.contains(fault);
        (!found.iter().any(is_due))
            .then(|| format!("{profile} {code}: {fault} is not in {found:?}"))
    });
    assert_eq!(missed.format("\n").to_string(), "");
}

#[test]
fn findings_come_back_whole_from_the_form_in_which_they_are_cached() {
    for (profile, claim, code, ..) in BROKEN {
        let fresh = findings(sample(profile), claim, code);
        let json = serde_json::to_string(&fresh).unwrap();
        assert_eq!(serde_json::from_str::<Vec<Finding>>(&json).unwrap(), fresh, "{code}");
    }
}

#[test]
fn every_rule_has_a_broken_listing() {
    // These only permit; the rows for `atomic-stays-rmw` and `atomic-operation` show their limits.
    let permits = ["x86-idempotent-rmw", "wasm-single-thread"];
    for rule in rules_for(CORPUS.iter().map(|sample| &sample.target)) {
        let is_broken = BROKEN.iter().any(|(.., name, _)| *name == rule.name);
        assert!(is_broken || permits.contains(&rule.name), "{}", rule.name);
    }
}

/// The faults are read from the source, so that a new one cannot be forgotten. Those of evaluated
/// IR have their rows in `ir_values.rs`.
#[test]
fn every_fault_has_a_broken_listing() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("xtask/src");
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap();
    let names = |pattern: &str, text: &str| {
        let pattern = Regex::new(pattern).unwrap();
        pattern.captures_iter(text).map(|found| found[1].to_owned()).collect_vec()
    };
    let of_running = read(&source.join("model/execution.rs"));
    let mut faults = names(r"(?m)^    ([A-Z]\w+)", of_running.split("pub struct").next().unwrap());
    for entry in walkdir::WalkDir::new(source.join("judge/atomics")) {
        let path = entry.unwrap().into_path();
        if path.is_file() && !path.ends_with("ir_values.rs") {
            faults.extend(names(r"(?:AssemblyFault|IrFault|Intruder)::(\w+)", &read(&path)));
        }
    }
    assert!(faults.len() > 70);
    let covered = BROKEN.iter().flat_map(|(.., fault)| fault.split(['(', ')', ' '])).collect_vec();
    faults.retain(|fault| !covered.contains(&fault.as_str()));
    assert!(faults.is_empty(), "{faults:?}");
}

#[test]
fn a_failure_prints_the_inputs_the_other_thread_and_the_instructions_that_ran() {
    let stale = "movl (%rdi), %eax; leal (%rax,%rsi), %ecx; .L1:; lock cmpxchgl %ecx, (%rdi); jne .L1; retq";
    let message = findings(sample("x86_64-linux"), ADD, stale)[0].message();
    let due = [
        "it leaves the wrong value in the atomic",
        r"the atomic holds 0x\w+, at offset \d+ of 16 bytes",
        r"operands: 0x\w+",
        r"at the entry: \S*di = 0x\w+, \S*si = 0x\w+",
        r"movl \(%rdi\), %eax\s+leal \(%rax,%rsi\), %ecx",
        r"another thread writes 0x\w+\s+lock cmpxchgl %ecx, \(%rdi\)\s+jne .L1",
        r"lock cmpxchgl %ecx, \(%rdi\)\s+jne .L1\s+retq",
        r"expected, for the value 0x\w+: stores 0x\w+ and returns 0x\w+\s+actual: stores 0x",
    ];
    assert!(Regex::new(&due.join("(?s:.*)")).unwrap().is_match(&message), "{message}");
}

#[test]
fn other_right_sequences_pass() {
    for (profile, claim, code) in RIGHT {
        assert_eq!(summary(&findings(sample(profile), claim, code)), "", "{profile} {code}");
    }
}

#[test]
fn real_listings_pass_but_for_known_bugs() {
    let of_sample = |sample: &'static Sample| {
        sample.functions.iter().flat_map(move |function| {
            let operation = function.claim.operation;
            let findings = sample.judge(function).iter();
            findings.map(move |finding| format!("{} {operation} {}", sample.family, finding.rule))
        })
    };
    let findings: Vec<_> = CORPUS.par_iter().flat_map_iter(of_sample).collect();
    assert_eq!(
        findings.into_iter().sorted().dedup().collect_vec(),
        [
            "aarch64 load aarch64-ordering",
            "mips fetch_min atomic-operation",
            "powerpc fetch_max atomic-stays-rmw",
            "powerpc fetch_min atomic-operation",
            "powerpc fetch_min atomic-stays-rmw",
        ]
    );
}

#[test]
fn a_target_without_rules_is_named_as_not_checked() {
    let profile = asmgate::model::Profile::plain("m68k-unknown-linux-gnu");
    let target = Target::new(profile.into(), "target_arch=m68k", &serde_json::Value::Null);
    let ir = module("%r = atomicrmw add ptr %a, i32 %v monotonic, align 4");
    let listing = Listing::parse(Some(&ir), None, &target);
    let verdict = Judge::new(&listing, &target).judge(&sample("i686-linux").claim(ADD), "f0");
    assert!(summary(&verdict.findings).starts_with("atomic-ir-ordering"));
    let skip = verdict.skip.unwrap();
    assert!(
        skip.kind == SkipKind::Unsupported && skip.reason.contains("no rules for m68k assembly")
    );
}

#[test]
fn a_target_that_the_model_does_not_fit_is_named_by_its_triple() {
    let profile = asmgate::model::Profile::plain("x86_64-unknown-linux-gnuasan");
    let cfg = "target_arch=x86_64\nsanitize=address";
    let target = Target::new(profile.into(), cfg, &serde_json::Value::Null);
    let ir = module("%r = atomicrmw add ptr %a, i32 %v seq_cst, align 4");
    let listing = Listing::parse(Some(&ir), None, &target);
    let skip =
        Judge::new(&listing, &target).judge(&sample("i686-linux").claim(ADD), "f0").skip.unwrap();
    assert!(skip.reason.contains("on x86_64-unknown-linux-gnuasan: its sanitizer"), "{skip:?}");
}

#[test]
fn any_function_is_held_against_its_own_ir() {
    let ir = "store atomic i32 %w, ptr %a seq_cst, align 4; %r = cmpxchg ptr %b, i32 1, i32 %w seq_cst seq_cst, align 4";
    let exchange = ".L1:; lwarx 6, 0, 4; cmplwi 6, 1; bne 0, .L2; stwcx. 5, 0, 4; bne 0, .L1; .L2:; lwsync; blr";
    let with = |start: &str| judge_unclaimed("powerpc-linux", ir, &format!("{start}; {exchange}"));
    assert_eq!(with("sync; stw 5, 0(3); sync"), "");
    // The store's own barrier must not be taken for that of the compare-exchange.
    assert!(with("sync; stw 5, 0(3)").contains("the failure path lacks `sync` before the read"));
    assert!(with("lwsync; stw 5, 0(3); sync").contains("the store lacks `sync`"));

    let ir = "%r = atomicrmw add ptr %a, i32 %v acquire, align 4; %s = atomicrmw add ptr %b, i32 %v acquire, align 4";
    let both = |second: &str| {
        judge_unclaimed(
            "riscv64gc",
            ir,
            &format!("amoadd.w.aq a2, a1, (a0); {second} a2, a1, (a3); ret"),
        )
    };
    assert_eq!(both("amoadd.w.aq"), "");
    assert!(both("amoadd.w").starts_with("riscv-ordering"));
    assert!(judge_unclaimed("riscv64gc", ir, "ret").contains("changes memory has no instruction"));
    let of_zero = "%r = atomicrmw or ptr %a, i32 0 acq_rel, align 4";
    assert!(judge_unclaimed("x86_64-linux", of_zero, "retq").contains("has vanished"));
    assert_eq!(judge_unclaimed("x86_64-linux", of_zero, "mfence; retq"), "");
    assert!(
        judge_unclaimed("riscv64gc", ir, "tail __atomic_fetch_add_4")
            .starts_with("atomic-lock-free")
    );
}

#[test]
fn loops_written_by_hand_are_judged() {
    let block = |inside: &str, branch: &str| {
        let code = format!(
            "#APP; 1:; lr.w t0, (a0); {inside}; sc.w t1, t0, (a0); {branch} t1, 1b; #NO_APP; call g; ret"
        );
        judge_unclaimed("riscv64gc", "", &code)
    };
    assert_eq!(block("addi t0, t0, 1", "bnez"), "");
    assert!(block("addi t0, t0, 1", "beqz").contains("repeats when the store succeeds"));
    assert!(block("lw t2, 0(a1)", "bnez").contains(
        "a load stands between the load-linked and the store-conditional in an `asm!` block"
    ));
    assert!(block(".insn r 0x33, 0, 1, t0, t0, t0", "bnez").starts_with("skipped"));
}

#[test]
fn thousands_of_branches_are_judged_without_listing_their_paths() {
    let diamond = |n| format!("beqz a2, .L{n}; addi a3, a3, 1; .L{n}:");
    let swap = |n| format!(".Lr{n}:; lr.w a4, (a0); sc.w a5, a3, (a0); bnez a5, .Lr{n}");
    let code = (0..200)
        .map(|n| format!("{}; {}", (10 * n..10 * n + 10).map(diamond).join("; "), swap(n)))
        .join("; ");
    let ir = (0..200)
        .map(|n| format!("%r{n} = atomicrmw xchg ptr %a, i32 %v{n} acquire, align 4"))
        .join("; ");
    assert!(
        judge_unclaimed("riscv64gc", &ir, &format!("{code}; ret")).starts_with("riscv-ordering")
    );
}

#[test]
fn a_triple_outside_the_default_run_gets_the_rules_of_its_processor() {
    let judge = |arch: &str, llvm_triple: &str, claim: &str, code: &str| {
        let specification =
            serde_json::json!({ "llvm-target": llvm_triple, "features": "+v7,+db" });
        let profile = asmgate::model::Profile::plain(llvm_triple);
        let target = Target::new(profile.into(), &format!("target_arch={arch}"), &specification);
        summary(&findings(&Sample::new(target, ""), claim, code))
    };
    let (release, light) = ("fence/Release/O3", "dmb ishst; bx lr");
    assert_eq!(judge("arm", "armv7s-apple-ios", release, light), "");
    assert!(judge("arm", "armv7s-apple-ios", release, "bx lr").starts_with("arm-swift-ordering"));
    assert!(judge("arm", "armv7-apple-ios", release, light).starts_with("arm-ordering"));
    let full = "fence/SeqCst/O3";
    assert_eq!(judge("sparc", "sparc", full, "stbar; ldstub [%sp+-1], %g0; retl; nop"), "");
    assert!(judge("sparc", "sparc", full, "stbar; retl; nop").starts_with("sparc-ordering"));
}
