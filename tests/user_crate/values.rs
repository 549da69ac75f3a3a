//! NEW comes to a site under another condition, or gives it another operand or address.

use crate::upgrading::{assert_regressions, causes, gate, project, sink, within};

const CONDITION: &str = "A condition next to";
const SWAP_ARMS: &str = "s/(br i1 [^,]+), (label [^,]+), (label [^,]+)/\\1, \\3, \\2/";

#[test]
fn a_condition_that_goes_the_other_way_is_a_regression() {
    let exchange = "a.compare_exchange(0, 1, Acquire, Relaxed).is_ok()";
    let negate =
        "s/^  (%[^ ]+) = (extractvalue .*, 1)(,.*)?$/  %ok = \\2\\n  \\1 = xor i1 %ok, true/";
    let by_value = "if a.load(Acquire) == 5 { b.store(1, Release) }";
    assert_regressions(&[
        (&format!("if {exchange} {{ b.store(1, Release) }}"), SWAP_ARMS, CONDITION),
        (&format!("if {exchange} {{ *p = 7 }}"), SWAP_ARMS, CONDITION),
        (&format!("while !{exchange} {{}}"), negate, CONDITION),
        ("if c { a.store(1, Release) } else { b.swap(2, AcqRel); }", SWAP_ARMS, CONDITION),
        (by_value, "s/icmp eq/icmp ne/", CONDITION),
        (by_value, "/icmp/ s/, 5/, 6/", CONDITION),
    ]);
}

#[test]
fn another_operand_operation_or_address_is_a_regression() {
    let exchange = "r = a.compare_exchange(1, 2, AcqRel, Acquire).is_ok() as u64";
    let (store, modify) =
        ("An atomic store has another", "A read-modify-write has another operand");
    assert_regressions(&[
        ("a.store(1, Release)", "s/atomic i32 1/atomic i32 2/", store),
        ("a.store(1, Release)", "/store atomic/ s/ptr %a/ptr %p/", store),
        ("a.fetch_add(4, Relaxed)", "s/add ptr %a/sub ptr %a/", modify),
        ("a.fetch_or(*p as u32, Relaxed)", "s/atomicrmw or/atomicrmw xor/", modify),
        (
            "p.cast::<f32>().write_volatile(1.5)",
            "s/float 1.5[0e+]*/float 2.0/",
            "A volatile store has another",
        ),
        (exchange, "/cmpxchg/ s/i32 1,/i32 3,/", "A compare-exchange has another operand"),
        (
            "p.add(2).write_volatile(1)",
            "/getelementptr/ s/ 16/ 24/",
            "A volatile store has another",
        ),
    ]);
}

#[test]
fn another_spelling_passes_and_a_doubtful_difference_is_named() {
    let items = "#[no_mangle] pub fn f(a: &AtomicU32) { if a.fetch_sub(1, Release) == 1 { fence(Acquire) } }
        #[no_mangle] pub fn lock(a: &AtomicU32) -> bool { a.compare_exchange(0, 1, Acquire, Relaxed).is_ok() }";
    let project = project(items);
    let respelt =
        format!("s/icmp eq/icmp ne/\n{SWAP_ARMS}\ns/sub ptr %a, i32 1/add ptr %a, i32 -1/");
    let report = gate(&project, "", &[within("f", &respelt)], &["--format=json", "--strict"]);
    assert!(causes(&report.exits(0).json(), "f").iter().all(|own| own.starts_with("review")));
    let widened = [within("f", "s/icmp eq (.*), 1/icmp ult \\1, 2/")];
    let report = gate(&project, "", &widened, &["--format=json"]).says("under OLD's conditions");
    assert_eq!(causes(&report.json(), "f"), [""; 0]);
    let negated =
        [within("lock", "s/^  ret i1 ([^,]+)/  %not = xor i1 \\1, true\\n  ret i1 %not/")];
    gate(&project, "", &negated, &[]).exits(1).says(CONDITION);
}

#[test]
fn a_static_that_only_one_side_splits_is_no_other_address() {
    let project = project(
        "#[no_mangle] pub static A: AtomicU32 = AtomicU32::new(0);
        #[no_mangle] pub static B: AtomicU32 = AtomicU32::new(0);
        #[no_mangle] pub fn f() -> u32 { A.load(Acquire) }",
    );
    let causes_with = |name: &str| {
        let damage = within("f", &format!("s/ptr @A /ptr @{name} /"));
        let report = gate(&project, "", &[damage], &["--format=json"]).json();
        causes(&report, "f").iter().any(|own| own.contains("has another address"))
    };
    assert_eq!(["B", "A.0"].map(causes_with), [true, false]);
}

/// Each row has a body and the damage to it. `--strict` passes the intact functions, and names each damaged one.
fn assert_named(rows: &[(&str, &str)]) {
    let function = |(index, (body, _)): (usize, &(&str, &str))| {
        format!(
            "#[no_mangle] pub unsafe fn f{index}(a: &AtomicU32, b: &AtomicU32, p: *mut u32, q: *mut u32, n: u32, g: fn(), out: &mut u32) -> u32 {{
                let mut r = 0; b.swap({index}, Acquire); {body}; a.store(1, Release); r }}\n"
        )
    };
    let items: String = rows.iter().enumerate().map(function).collect();
    let project = project(&format!("extern \"C\" {{ fn unlock(a: &AtomicU32); }}\n{items}"));
    gate(&project, "", &[], &["--strict"]).exits(0);
    let commands = rows.iter().enumerate().map(|(index, row)| within(&format!("f{index}"), row.1));
    let report = gate(&project, "", &commands.collect::<Vec<_>>(), &["--format=json"]).json();
    let named = report["not_compared"].to_string();
    for (index, row) in rows.iter().enumerate() {
        assert!(named.contains(&format!("own/f{index}@")), "{row:?}\n{named}");
    }
}

#[test]
fn another_payload_or_result_is_named() {
    assert_named(&[
        ("*p = 7", "s/store i32 7/store i32 8/"),
        ("*p = n", "s/store i32 %n/store i32 poison/"),
        ("*p += 1", "/= add/ s/, 1/, 2/"),
        ("*p = 7", "/store i32 7/ s/ptr %p/ptr %q/"),
        ("*p = 7", "s/store i32 7/store i16 7/"),
        ("if n == 77 { *p = 7 }", "s/br i1 [^,]+/br i1 false/"),
        ("core::ptr::copy(q, p, 16)", "/memmove/ s/i32 64,/i32 32,/"),
        ("p.write_bytes(0, 16)", "/memset/ s/i8 0/i8 1/"),
        ("*out = *p", "/= load i32/ s/%p/%q/"),
        ("r = b.load(Acquire)", "s/ret i32 [^,]+/ret i32 0/"),
    ]);
}

#[test]
fn a_foreign_or_indirect_call_that_is_lost_changed_or_crossed_is_named() {
    assert_named(&[
        ("unlock(a)", "/call void @unlock/ d"),
        ("g()", "/call void %g/ d"),
        ("g(); g()", "/call void %g/ { n; d; }"),
        ("unlock(a)", "/call void @unlock/ s/%a/%b/"),
        ("if b.load(Acquire) == 5 { unlock(a) }", "s/br i1 [^,]+/br i1 false/"),
        ("*p = 7; g()", &sink("store i32 7", "call void %g")),
        ("g(); r = *p", &sink("call void %g", "= load i32")),
    ]);
}

#[test]
fn another_operand_of_an_operation_that_is_not_computed_is_named() {
    assert_named(&[
        ("b.store(n / 7, Release)", "/udiv/ s/, 7/, 9/"),
        ("b.store(n.rotate_left(3), Release)", "/fshl/ s/i32 3\\)/i32 4)/"),
        ("b.store(n.swap_bytes(), Release)", "s/llvm.bswap/llvm.bitreverse/"),
    ]);
}
