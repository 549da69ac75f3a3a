//! Each known bug against a function that it hits, and one that only looks alike.
//!
//! A line of a crate ends in `// NAME...` if those bugs hit it.

use crate::Project;
use crate::common::{damaging_compiler, run};
use asmgate::judge::known_bugs::named;
use asmgate::judge::user_code::Judge;
use asmgate::listing::Listing;
use asmgate::model::{CompilerInfo, Profile, Target};
use itertools::Itertools;
use std::collections::BTreeSet;

const X86: &str = "x86_64-unknown-linux-gnu";
const POWERPC: &str = "powerpc64le-unknown-linux-gnu";

/// A crate with the unstable features that `items` may need.
fn with_features(manifest: &str, items: &str) -> Project {
    let project = Project::new(manifest, items);
    let wide = if items.contains("AtomicU128") { ", integer_atomics" } else { "" };
    let features = format!("#![allow(stable_features)] #![feature(asm_experimental_arch{wide})]");
    project.write("own/src/lib.rs", &format!("{features} {}", crate::source(items)));
    project
}

/// Requires that `test` finds just the marked hits, and no failure.
#[track_caller]
fn hits_just_the_marked_lines(target: &str, manifest: &str, items: &str) {
    let project = with_features(manifest, items);
    // Position-independent code on i686 always sets up its frame first.
    let flags = "[target.i686-unknown-linux-gnu]\nrustflags = ['-Crelocation-model=static']\n";
    project.write("own/.cargo/config.toml", flags);
    let mut command = project.command(&["test", "--format=json", "--target", target]);
    let output = run(command.env("RUSTC_BOOTSTRAP", "1"));
    let (report, mut found) = (output.json(), BTreeSet::new());
    for bug in report["known_bugs"].as_array().unwrap() {
        for hit in bug["hits"].as_array().unwrap() {
            assert_eq!(hit["file"], "own/src/lib.rs", "{hit}");
            found.insert((hit["line"].as_u64().unwrap(), bug["name"].as_str().unwrap()));
        }
    }
    let marked = items.lines().zip(3..).flat_map(|(text, line)| {
        let names = text.split_once("// ").map_or("", |(_, names)| names);
        names.split_whitespace().map(move |name| (line, name))
    });
    let release = report["compiler"]["version"].as_str().unwrap().split('-').next().unwrap();
    let release = release.parse().unwrap();
    let marked = marked.filter(|(_, name)| named(name).unwrap().releases.matches(&release));
    assert_eq!(found, marked.collect(), "{}{}", output.stdout, output.stderr);
    assert_eq!(output.ids("failed"), [""; 0], "{}", output.stdout);
    assert_eq!(output.ids("skipped"), [""; 0], "{}", output.stdout);
}

/// The rules of the findings that no entry covers, once `expression` has damaged the listings.
#[track_caller]
fn failures(target: &str, items: &str, expression: &str) -> Vec<String> {
    let project = with_features("", items);
    let compiler = damaging_compiler(project.path(), expression);
    let mut command = project.command(&["test", "--format=json", "--target", target]);
    command.env("RUSTC_BOOTSTRAP", "1");
    let report = run(command.arg("--toolchain").arg(compiler)).exits(1).json();
    let results = report["results"].as_array().unwrap().iter();
    let findings = results.filter_map(|result| result["findings"].as_array()).flatten();
    let unexplained = findings.filter(|finding| finding["known_bug"].is_null());
    unexplained.map(|finding| finding["rule"].as_str().unwrap().to_owned()).unique().collect()
}

#[test]
fn a_block_outside_its_frame_is_hit_if_it_needs_the_frame() {
    let items = r#"extern "C" { fn callee(); #[cold] fn failure(); }
pub unsafe fn spills(v: &[usize], i: usize) -> usize { let x = v[i]; asm!("sub rsp, 16", "movaps [rsp], xmm0", "add rsp, 16"); x } // asm-without-its-frame
pub unsafe fn calls(v: &[u32], i: usize) -> u32 { let x = v[i]; asm!("call {}", sym callee); x } // asm-without-its-frame
pub unsafe fn late(bad: bool) -> usize { if bad { failure() } let p; asm!("mov {}, rsp", out(reg) p, options(nomem)); p } // asm-without-its-frame
pub unsafe fn no_stack(v: &[u16], i: usize) -> u16 { let x = v[i]; asm!("mov {}, rsp", out(reg) _, options(nostack)); x }
pub unsafe fn never_looks(v: &[u8], i: usize) -> u8 { let x = v[i]; asm!("pause"); x }
pub unsafe fn only_pushes(v: &[i8], i: usize) -> i8 { let x = v[i]; asm!("pushfq", "pop {}", out(reg) _); x }
#[inline(never)] pub unsafe fn alone() { asm!("sub rsp, 16", "movaps [rsp], xmm1", "add rsp, 16") }
pub unsafe fn one_line(v: &[i16], i: usize) -> i16 { let x = v[i]; asm!("nop"); asm!("lea {}, [rsp]", out(reg) _, options(nostack)); x }"#;
    hits_just_the_marked_lines(X86, "", items);
    let items = r#"extern "stdcall" { fn pops(x: u32); }
pub unsafe fn early() -> usize { let (p, f): (usize, fn()); asm!("mov {}, esp", out(reg) p, out("ecx") f, options(nomem)); if p == 0 { f(); return 1 } p } // asm-without-its-frame
pub unsafe fn after_a_call() -> usize { pops(1); let p; asm!("mov {}, esp", out(reg) p); p }"#;
    hits_just_the_marked_lines("i686-unknown-linux-gnu", "", items);
    let items = r#"pub unsafe fn saves(v: &[usize], i: usize) -> usize { let x = v[i]; asm!("std 3, 32(1)"); x } // asm-without-its-frame
pub unsafe fn never_looks(v: &[u8], i: usize) -> u8 { let x = v[i]; asm!("nop"); x }
pub unsafe fn alone() { asm!("std 3, 32(1)") }"#;
    hits_just_the_marked_lines(POWERPC, "", items);
}

#[test]
fn a_block_with_a_label_is_hit_if_only_that_label_has_the_frame() {
    let items = r#"pub unsafe fn patched(a: &AtomicU32) { asm!("lea rax, [rsp] /* {} */", label { return a.store(1, Relaxed) }, out("rax") _); a.store(2, Release) } // asm-without-its-frame
pub unsafe fn jumps(a: &AtomicU32) { asm!("test rsp, rsp", "jz {}", label { return a.store(3, Relaxed) }); a.store(4, Release) } // asm-without-its-frame
pub unsafe fn never_looks(a: &AtomicU32) { asm!("nop /* {} */", label { return a.store(5, Relaxed) }); a.store(6, Release) }"#;
    hits_just_the_marked_lines(X86, "", items);
}

#[test]
fn only_a_load_that_a_store_of_its_basic_block_feeds_is_the_forwarding_bug() {
    const AARCH64: &str = "aarch64-unknown-linux-gnu";
    let mailbox = "#[repr(C)] pub struct M(AtomicU32, core::cell::UnsafeCell<u32>);";
    let with = |name: &str, between: &str, end: &str| {
        format!(
            "pub unsafe fn {name}(m: &M, o: &AtomicU32, x: u32) -> (u32, u32) {{ let _ = o; *m.1.get() = x; \
            {between}; let s = m.0.load(Acquire); {end}; (s, *m.1.get()) }}"
        )
    };
    let release = "m.0.store(1, Release)";
    let items = [
        mailbox.to_owned(),
        with("hit", release, "()") + " // aarch64-store-forwarded",
        with("still", "m.0.store(2, Release)", "compiler_fence(SeqCst)")
            + " // aarch64-store-forwarded",
        with("fenced", release, "fence(Acquire)"),
        with("never_released", "()", "()"),
    ];
    hits_just_the_marked_lines(AARCH64, "", &items.join("\n"));
    for out_of_reach in
        [with("f", release, "fence(Acquire)"), with("f", "o.store(1, Release)", "()")]
    {
        let damage = r"s/ldr\s+(w[0-9]+), \[x[0-9]+, #4\]/mov \1, w2/";
        let found = failures(AARCH64, &format!("{mailbox}\n{out_of_reach}"), damage);
        assert_eq!(found, ["site-orders-accesses"], "{out_of_reach}");
    }
}

#[test]
fn another_fault_of_the_stack_is_not_that_bug() {
    let alone = r#"pub unsafe fn alone() { asm!("nop") }"#;
    for damage in
        [r"/(push|pop)q\s+%rax/d", r"s/pushq\s+%rax/subq $16, %rsp/; s/popq\s+%rax/addq $16, %rsp/"]
    {
        assert_eq!(failures(X86, alone, damage), ["asm-stack-aligned"], "{damage}");
    }
    // Without its push the function does not find its way back either.
    assert_eq!(failures(X86, alone, r"/pushq\s+%rax/d"), ["site-values", "asm-stack-aligned"]);
    let red_zone =
        "s/^\\s*#APP/\tmovq %rdi, -8(%rsp)\\\n&/; s/^\\s*#NO_APP/&\\\n\tmovq -8(%rsp), %rdi/";
    assert_eq!(failures(X86, alone, red_zone), ["asm-live-state"]);
}

#[test]
fn a_store_deleted_before_a_block_is_told_from_one_that_never_was() {
    let items = r#"extern "C" { fn wait(); }
pub unsafe fn dropped(m: &AtomicPtr<u32>) -> ! { let mut x = 0x5151; asm!("", options(nostack)); m.store(&mut x, Relaxed); loop {} } // store-dropped-before-asm
pub unsafe fn to_a_device(m: *mut usize) -> ! { let x = [7u64; 2]; asm!("sfence", options(nostack)); m.write_volatile(x.as_ptr() as usize); loop {} } // store-dropped-before-asm
pub unsafe fn fenced(m: &AtomicPtr<u32>) -> ! { let mut x = 1; compiler_fence(SeqCst); asm!("", options(nostack)); m.store(&mut x, Relaxed); loop {} }
pub unsafe fn no_fence(m: &AtomicPtr<u32>) -> ! { let mut x = 2; asm!("", options(nomem, nostack)); m.store(&mut x, Relaxed); loop {} }
pub unsafe fn to_be_filled(m: &AtomicPtr<u32>) { let mut x = core::mem::MaybeUninit::uninit(); asm!("", options(nostack)); m.store(x.as_mut_ptr(), Relaxed); wait() }"#;
    hits_just_the_marked_lines(X86, "", items);
}

#[test]
fn an_idle_update_that_vanishes_is_the_bug_unless_it_is_seq_cst() {
    let items = "pub fn gone(a: &AtomicU32) { a.fetch_add(0, AcqRel); } // x86-rmw-of-zero-vanishes
pub fn used(a: &AtomicU32) -> u32 { a.fetch_add(1, AcqRel) }
pub fn strongest(a: &AtomicU32) { a.fetch_add(0, SeqCst); }";
    hits_just_the_marked_lines(X86, "", items);
    let strongest = items.lines().last().unwrap();
    assert_eq!(failures(X86, strongest, r"/^\s+(lock|mfence)/d").len(), 1);
    let used = "pub fn used(a: &AtomicU32) -> u32 { a.fetch_add(0, AcqRel) }";
    assert_eq!(failures(X86, used, r"/^\s+(lock|mfence|movl)/d").len(), 1);
}

#[test]
fn a_clobber_that_is_ignored_hits_where_the_register_is_live() {
    let items = r#"pub unsafe fn pick(a: u64, b: u64, x: u64) -> u64 { let (mut m, less) = if a < b { (a, true) } else { (b, false) }; asm!("cmpd 0, {0}, {0}", inout(reg) m, out("cr") _, options(nomem, nostack)); if less { m + x } else { m ^ b } } // powerpc-cr-clobber-ignored
pub unsafe fn named(a: u64, b: u64, x: u64) -> u64 { let (mut m, less) = if a < b { (a, true) } else { (b, false) }; asm!("cmpd 0, {0}, {0}", inout(reg) m, out("cr0") _, options(nomem, nostack)); if less { m + x } else { m ^ b } }
pub unsafe fn dead(a: u64) { asm!("cmpd 0, {0}, {0}", in(reg) a, out("cr") _, options(nomem, nostack)) }
pub unsafe fn of_the_caller(a: u64) { asm!("cmpd 2, {0}, {0}", in(reg) a, out("cr") _, options(nomem, nostack)) } // powerpc-cr-clobber-ignored"#;
    hits_just_the_marked_lines(POWERPC, "", items);
    let items = r#"pub unsafe fn add(a: isize, b: isize, c: isize) -> isize { let (mut sum, over) = a.overflowing_add(b); asm!("cmp {0}, {0}", inout(reg) sum, options(nomem, nostack)); if over { sum } else { c } } // sparc-flags-clobber-ignored
pub unsafe fn dead(a: isize) { asm!("cmp {0}, {0}", in(reg) a, options(nomem, nostack)) }"#;
    hits_just_the_marked_lines("sparc64-unknown-linux-gnu", "", items);
}

/// Only rustc before 1.92 has this bug, so the listings are written here.
#[test]
fn a_call_from_a_block_hits_a_link_register_that_nobody_saves() {
    let traced = |release: &str, clobbers: &str, block: &str| {
        let ir = format!(
            "define void @f() {{\nstart:\n  call void asm sideeffect \"\", \"{clobbers}\"()\n  ret void\n}}\n"
        );
        let asm = format!("\t.type f,@function\nf:\n\t#APP\n\t{block}\n\t#NO_APP\n\tblr\n");
        let cfg =
            "target_arch=\"powerpc64\"\ntarget_pointer_width=\"64\"\ntarget_endian=\"little\"";
        let target = Target::new(Profile::plain(POWERPC).into(), cfg, &Default::default());
        let banner = format!("rustc x\nhost: h\nrelease: {release}\nLLVM version: 20.1.0");
        let listing = Listing::parse(Some(&ir), Some(&asm), &target);
        let judge = Judge::new(&listing, &target, &CompilerInfo::parse(&banner).unwrap(), true);
        let traced = judge.judge("f").1.into_iter();
        traced.filter_map(|(finding, _)| finding.known_bug).join(" ")
    };
    let abi = "~{r0},~{r11},~{r12},~{cr5},~{cr6},~{cr7},~{xer}";
    assert_eq!(traced("1.90.0", abi, "bl g"), "powerpc-clobber-abi-omits-ctr-lr");
    assert_eq!(traced("1.90.0", abi, "mflr 14\n\tbl g\n\tmtlr 14"), "");
    assert_eq!(traced("1.90.0", abi, "mtctr 3"), "");
    assert_eq!(traced("1.90.0", "~{r0}", "bl g"), "");
    assert_eq!(traced("1.92.0", abi, "bl g"), "");
}

#[test]
fn the_atomics_of_powerpc_are_hit_by_their_own_bugs() {
    let items = "pub fn max(a: &AtomicU32, x: u32) -> u32 { a.fetch_max(x, AcqRel) } // powerpc-max-skips-store
pub fn narrow(a: &AtomicU8, x: u8) -> u8 { a.fetch_max(x, AcqRel) } // powerpc-max-skips-store powerpc-subword-max
pub fn high(a: &AtomicU8) -> u8 { a.fetch_max(0xa5, AcqRel) } // powerpc-max-skips-store powerpc-subword-max
pub fn low(a: &AtomicU8) -> u8 { a.fetch_max(5, AcqRel) } // powerpc-max-skips-store
pub fn loaded(a: &AtomicU16, x: &u16) -> u16 { a.fetch_min(*x, AcqRel) } // powerpc-max-skips-store
pub extern \"C\" fn extended(a: &AtomicU8, x: u8) -> u8 { a.fetch_min(x, AcqRel) } // powerpc-max-skips-store
pub fn signed(a: &AtomicI8, x: i8) -> i8 { a.fetch_max(x, AcqRel) } // powerpc-max-skips-store
pub fn add(a: &AtomicU8, x: u8) -> u8 { a.fetch_add(x, AcqRel) }
pub fn strong(a: &AtomicU32) -> bool { a.compare_exchange(0, 1, SeqCst, SeqCst).is_ok() } // powerpc-failed-cas-barrier
pub fn acquiring(a: &AtomicU32) -> bool { a.compare_exchange(0, 1, SeqCst, Acquire).is_ok() }
pub fn weak(a: &AtomicU32) -> bool { a.compare_exchange_weak(0, 1, Release, Relaxed).is_ok() } // powerpc-weak-cas-barrier
pub fn relaxed(a: &AtomicU32) -> bool { a.compare_exchange_weak(0, 1, Relaxed, Relaxed).is_ok() }
pub fn for_the_compiler() { compiler_fence(SeqCst) } // compiler-fence-emits-barrier
pub fn for_threads() { fence(AcqRel) }";
    hits_just_the_marked_lines(POWERPC, "", items);
}

#[test]
fn a_barrier_in_another_reservation_is_not_the_bug_of_the_weak_exchange() {
    let weak = "a.compare_exchange_weak(0, 1, Release, Relaxed).is_ok()";
    let items = format!(
        "pub fn both(a: &AtomicU32, b: &AtomicU64) -> bool {{\nlet done = {weak};\nb.fetch_add(1, Relaxed);\ndone }}"
    );
    let damage = "s/^\\s*stdcx.*/\tlwsync\\\n&/";
    assert_eq!(failures(POWERPC, &items, damage), ["powerpc-reservation"]);
}

#[test]
fn a_narrow_operand_on_mips_must_be_extended_with_its_own_sign() {
    let items = "pub fn cast(a: &AtomicU8, x: u32) -> u8 { a.fetch_max(x as u8, Relaxed) } // mips-subword-max
pub fn signed(a: &AtomicI16, x: u32) -> i16 { a.fetch_min(x as i16, Relaxed) } // mips-subword-max
pub fn small(a: &AtomicU8) -> u8 { a.fetch_max(5, Relaxed) }
pub fn small_signed(a: &AtomicI8) -> i8 { a.fetch_max(5, Relaxed) }
pub fn wide(a: &AtomicU32, x: u32) -> u32 { a.fetch_max(x, Relaxed) }";
    hits_just_the_marked_lines("mipsel-unknown-linux-gnu", "", items);
}

#[test]
fn a_bug_of_the_value_covers_no_second_fault_at_its_site() {
    let narrow = "pub fn min(a: &AtomicU16) -> u16 { a.fetch_min(0xa5a5, Relaxed) }";
    let wide = "pub fn add(a: &AtomicU128) -> u128 { a.fetch_add(5, Relaxed) }";
    let big_endian = "aarch64_be-unknown-linux-gnu";
    for (target, items, damage) in [
        ("powerpc-unknown-linux-gnu", narrow, "/^\\s+li /s/-23131/-23132/"),
        (POWERPC, narrow, "/^\\s+li /s/-23131/5/"),
        ("mipsel-unknown-linux-gnu", narrow, "/^\\s+addiu/s/-23131/5/; /^\\s+sltu/s/sltu/slt/"),
        (big_endian, wide, "/^\\s+adds/s/#5/#6/"),
        (big_endian, wide, "/^\\s+adds/s/adds/subs/"),
    ] {
        assert_eq!(failures(target, items, ""), [""; 0], "{target}");
        assert_eq!(failures(target, items, damage), ["atomic-operation"], "{target}: {damage}");
    }
}

#[test]
fn wide_atomics_on_aarch64_are_hit_where_the_instructions_show_it() {
    let items = "pub fn add(a: &AtomicU128) -> u128 { a.fetch_add(1, Relaxed) } // aarch64-be-swapped-halves
pub fn helped(a: &AtomicU128) -> bool { a.compare_exchange(0, 1, Relaxed, Relaxed).is_ok() }
pub fn narrow(a: &AtomicU64) -> u64 { a.fetch_max(1, Relaxed) }";
    hits_just_the_marked_lines("aarch64_be-unknown-linux-gnu", "", items);
    let items = "pub fn load(a: &AtomicU128) -> u128 { a.load(SeqCst) } // aarch64-lse2-seqcst-load
pub fn acquire(a: &AtomicU128) -> u128 { a.load(Acquire) }";
    hits_just_the_marked_lines("aarch64-apple-darwin", "", items);
}

#[test]
fn what_stands_in_an_exclusive_pair_on_arm_is_traced() {
    let items = "pub fn weak(a: &AtomicU64, x: u64, y: u64) -> bool { a.compare_exchange_weak(x, y, Relaxed, Relaxed).is_ok() } // arm-weak-cas-reloads thumb-prologue-in-reservation
pub fn strong(a: &AtomicU64, x: u64, y: u64) -> bool { a.compare_exchange(x, y, Relaxed, Relaxed).is_ok() }";
    hits_just_the_marked_lines("thumbv7a-none-eabi", "", items);
}

#[test]
fn a_call_that_may_lock_is_the_bug_of_one_target() {
    let items = "pub fn add(a: &AtomicU32) -> u32 { a.fetch_add(1, Relaxed) }";
    let locking = r"s/^\s*amoadd.*/\tcall __atomic_fetch_add_4/";
    assert!(failures(crate::RISCV, items, locking).contains(&"atomic-lock-free".to_owned()));
    let marked = format!("{items} // claimed-atomics-may-lock");
    hits_just_the_marked_lines("sparc-unknown-none-elf", "", &marked);
}

#[test]
fn a_literal_in_an_exclusive_pair_is_the_bug_of_the_weak_exchange_alone() {
    let items = "pub fn weak(a: &AtomicU32) -> bool { a.compare_exchange_weak(0x1234_a5a5, 0x4321_a6a6, AcqRel, Acquire).is_ok() } // arm-weak-cas-loads-literal
pub fn strong(a: &AtomicU32) -> bool { a.compare_exchange(0x1234_a5a5, 0x4321_a6a6, AcqRel, Acquire).is_ok() }";
    let target = "thumbv8m.base-none-eabi";
    hits_just_the_marked_lines(target, "[profile.release]\nopt-level = 'z'\n", items);
    let damage = "s/^\\s*stlex.*/\tldr r3, [r0, #4]\\\n&/";
    assert_eq!(failures(target, items.lines().next().unwrap(), damage), ["arm-exclusives"]);
}

#[test]
fn blocks_on_one_line_are_told_apart_by_their_order() {
    let items = r#"#[collapse_debuginfo(yes)] macro_rules! peek { ($($option:ident)?) => { asm!("lea {}, [rsp]", out(reg) _, options($($option)?)) } }
pub unsafe fn both(v: &[u8], i: usize) -> u8 { let x = v[i];
peek!(nostack); peek!(); // asm-without-its-frame
peek!(nostack); x }"#;
    hits_just_the_marked_lines(X86, "", items);
}

#[test]
fn a_hit_in_a_function_of_core_is_shown_at_the_users_call() {
    let items = "pub fn load(a: &AtomicU32) -> u32 { a.load(SeqCst) }";
    let target = "thumbv8m.main-none-eabi";
    hits_just_the_marked_lines(target, "", items);
    let marked = format!("{items} // armv8-unoptimised-seqcst-load");
    hits_just_the_marked_lines(target, "[profile.release]\nopt-level = 0\n", &marked);

    // With `-O` among its flags, a crate is optimised whatever its profile says.
    let project = Project::new("[profile.release]\nopt-level = 0\n", items);
    let damage = "s/^(\\s+)lda(\\s.*)/\\1ldr\\2\\\n\\1dmb sy/";
    let mut test = project.command(&[
        "test",
        "--format=json",
        "--target",
        target,
        "--toolchain=./damaging-rustc",
    ]);
    damaging_compiler(project.path(), damage);
    assert_eq!(run(test.env("RUSTFLAGS", "-O")).exits(1).ids("failed").len(), 1);
}

#[test]
fn a_pair_that_the_outliner_splits_is_traced() {
    let update = |number: u32, remark| {
        format!(
            "pub fn f{number}(a: &AtomicI32) -> i32 {{ a.fetch_add({number}, SeqCst) }}{remark}\n"
        )
    };
    let items = |remark| (1..8).map(|number| update(number, remark)).join("");
    let (target, profile) = ("thumbv7m-none-eabi", "[profile.release]\nopt-level =");
    let marked = items(" // outliner-splits-exclusive-pair");
    hits_just_the_marked_lines(target, &format!("{profile} 'z'\n"), &marked);
    hits_just_the_marked_lines(target, &format!("{profile} 's'\n"), &items(""));
}
