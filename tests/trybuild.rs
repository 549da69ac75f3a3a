//! The programs under `ui/host`, on the compiler that builds the tests.
//!
//! Their messages are the same on every architecture, and on every release that can build asmgate.

#[test]
fn host_programs_are_rejected() {
    trybuild::TestCases::new().compile_fail("ui/host/*.rs");
}
