//! NEW comes to a site under another condition, or gives it another operand or address.

use crate::upgrading::{assert_regressions, causes, gate, project, within};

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
