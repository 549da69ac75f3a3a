//! An access moves across a site or is dropped, with the same inlining on both sides and with another.

use crate::copies::HELPERS;
use crate::upgrading::{causes, compiler, gate, project, sink, within};

const CALLEES: &str = r#"
    #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
    unsafe fn between(a: &AtomicU32, p: *mut u64) { *p = 7; a.store(9, Release) }
    #[inline(never)] #[no_mangle] pub fn unlock(a: &AtomicU32) { a.store(0, Release) }
    #[inline(never)] #[no_mangle] pub fn lock(a: &AtomicU32) { while a.swap(1, Acquire) != 0 {} }
    #[inline(never)] #[no_mangle] pub unsafe fn mask() { asm!("csrci mstatus, 8") }
"#;

const SUNK: &str = "An ordinary store has moved below";
const HOISTED: &str = "An ordinary load has moved above";
const DROPPED: &str = "A store is gone from before";
const DELETE: &str = "/store i64 7/ d";

/// The commands that move the line with `what` above the one with `past`, and drop its location.
fn hoist(what: &str, past: &str) -> String {
    format!("/{past}/ {{ h; d; }}\n/{what}/ {{ s/, !dbg ![0-9]+//; G; }}")
}

/// Each row has a body, the damage to it, and how the regression that this is starts to read. Without
/// the damage, no row gives a cause.
fn assert_regressions(rows: &[(&str, &str, &str)]) {
    let rows = rows.iter().flat_map(|row| ["", "branch(n, w);"].map(|start| (start, row)));
    let rows: Vec<_> = rows.collect();
    let (mut items, mut commands) = (format!("{HELPERS}{CALLEES}"), Vec::new());
    for (index, (start, (body, damage, _))) in rows.iter().enumerate() {
        items += &format!(
            "#[no_mangle] pub unsafe fn f{index}(a: &AtomicU32, b: &AtomicU16, p: *mut u64, q: *mut *mut u64,
                c: bool, n: u32, m: &mut u32, w: &mut u32, z: &AtomicU8) -> u64 {{
                let mut r = 0; {start}\n{body};\nz.fetch_add({index} + 1, Relaxed); r }}\n"
        );
        commands.push(within(&format!("f{index}"), damage));
    }
    let project = project(&items);
    let [intact, damaged] = [Vec::new(), commands]
        .map(|commands| gate(&project, "--cfg=new", &commands, &["--format=json"]).json());
    for (index, (start, (body, damage, cause))) in rows.iter().enumerate() {
        assert_eq!(causes(&intact, &format!("f{index}")), [""; 0], "{start}{body}");
        let found = causes(&damaged, &format!("f{index}"));
        let is_named = |own: &String| own.starts_with(&format!("regression: {cause}"));
        assert!(found.iter().any(is_named), "{start}{body}\n{damage}\n{found:#?}");
    }
}

#[test]
fn a_call_orders_what_the_sites_of_its_callee_do() {
    assert_regressions(&[
        ("*p = 7; unlock(a)", &sink("store i64 7", "@unlock"), SUNK),
        ("*p = 7; unlock(a)", DELETE, DROPPED),
        ("lock(a); r = *p", &sink("@lock", "= load i64"), HOISTED),
        ("mask(); p.write_volatile(7)", &sink("@mask", "volatile"), "A call of `mask` has moved"),
        ("left(); a.store(1, Release)", &sink("@left", "store atomic"), "A call of `left` has"),
    ]);
}

#[test]
fn a_step_that_loses_its_location_as_it_moves_is_told_by_its_address() {
    let load = hoist("= load i64", "load atomic");
    assert_regressions(&[
        ("*p = 7; a.store(1, Release)", &hoist("store atomic", "store i64 7"), SUNK),
        ("let x = *q; a.load(Acquire); r = *x", &load, HOISTED),
        ("a.load(Acquire); r = *p.add(n as usize)", &load, HOISTED),
        ("let x = *q; *x = 7; a.load(Acquire); r = *x", "/= load i64/ d", HOISTED),
    ]);
}

#[test]
fn only_a_store_that_can_do_its_work_excuses_one_that_is_gone() {
    let block = r#"asm!("lw zero, ({})", in(reg) m as *mut u32)"#;
    let publish = "*m = 7; (*(q as *const AtomicPtr<u32>)).store(m, Release)";
    assert_regressions(&[
        ("*p = 7; a.store(1, Release)", DELETE, DROPPED),
        ("**q = 7; a.store(1, Release)", DELETE, DROPPED),
        ("between(a, p)", DELETE, DROPPED),
        ("*p = 8; a.store(1, Release); *p = 7; b.store(1, Release)", DELETE, DROPPED),
        ("*p = 7; if c { left(); *p = 8 } a.store(1, Release)", DELETE, DROPPED),
        ("*p = 7; *(p as *mut u8).add(3) = n as u8; a.store(1, Release)", DELETE, DROPPED),
        ("*p.add(n as usize) = 7; *p.add(c as usize) = 8; a.store(1, Release)", DELETE, DROPPED),
        (r#"let x = [7u32; 1]; asm!("lw zero, ({})", in(reg) &x)"#, "/store i32 7/ d", DROPPED),
        (&format!("*m = 7; {block}; *m = 8"), "/store i32 7/ d", DROPPED),
        (&format!("*m = 7; {block}"), &sink("store i32 7", " asm "), SUNK),
        (publish, &sink("store i32 7", "store atomic"), SUNK),
    ]);
}

#[test]
fn an_access_is_held_on_each_path_and_in_each_copy() {
    let into_branch = sink("store i64 7", "store atomic i16");
    let unrolled =
        "for i in 0..rounds(7) { *p = 7 + i as u64; a.store(i, Release); b.swap(1, Relaxed); }";
    assert_regressions(&[
        (
            "*p = 7; if c { a.store(1, Release) } else { b.store(2, Relaxed) }",
            &into_branch,
            DROPPED,
        ),
        ("*p = 7; if c { b.store(2, Relaxed) } a.store(1, Release)", &into_branch, DROPPED),
        (unrolled, &sink("store i64 8", "store atomic i32 1"), DROPPED),
        (unrolled, "/store i64 8/ d", DROPPED),
        (
            "for i in 0..rounds(7) { a.swap(i, Acquire); r ^= *p; }",
            "/xchg ptr %a, i32 1 /,/= load i64/ { /xchg/ { h; d; }; /= load i64/ G; }",
            HOISTED,
        ),
        (
            "while b.load(Relaxed) == 0 { *p = 7; if n > 3 { left() } a.store(1, Release); }",
            &sink("store i64 7", "store atomic"),
            SUNK,
        ),
    ]);
}

#[test]
fn a_clean_up_comes_after_the_steps_of_a_callee_that_unwinds() {
    let items = r#"extern "C-unwind" { fn fail(); }
        struct Guard<'a>(&'a AtomicU32, *mut u64);
        impl Drop for Guard<'_> {
            #[inline(always)] fn drop(&mut self) { self.0.store(unsafe { *self.1 } as u32, Release) }
        }
        #[cfg_attr(not(new), inline(always))] #[cfg_attr(new, inline(never))]
        unsafe fn work(a: &AtomicU32, p: *mut u64) { *p = 7; a.load(Acquire); fail() }
        #[no_mangle] pub unsafe fn f(a: &AtomicU32, p: *mut u64) {
            let guard = Guard(a, p); work(a, p); core::mem::forget(guard) }"#;
    let project = project(items);
    compiler(&project, "old", "", &[]);
    compiler(&project, "new", "--cfg=new", &[]);
    project.run(&["gate", "./old", "./new", "--deny=review"]).exits(0);
}

#[test]
fn a_store_that_inlining_shows_to_be_dead_may_go() {
    let items = "#[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
        #[no_mangle] pub unsafe fn fill(p: *mut u64, n: u64) { *p = n }
        #[cfg_attr(new, inline(always))] #[cfg_attr(not(new), inline(never))]
        unsafe fn between(a: &AtomicU32, p: *mut u64) { *p = 7; a.store(9, Release) }
        #[no_mangle] pub unsafe fn f(a: &AtomicU32, p: *mut u64, n: u64) { *p = 7; fill(p, n); a.store(1, Release) }
        #[no_mangle] pub unsafe fn local(a: &AtomicU32) -> u64 { let mut x = 0; between(a, &mut x); fence(SeqCst); x }
        #[no_mangle] pub unsafe fn unique(a: &AtomicU32, p: &mut u64) { between(a, p); *p = 1; fence(SeqCst) }";
    let project = project(items);
    gate(&project, "--cfg=new", &[], &["--deny=review"]).exits(0);
    project.run(&["gate", "./new", "./old", "--target", crate::RISCV, "--deny=review"]).exits(0);
}
