//! On wasm, LDC returns a struct through memory even with the multivalue feature.
//@ targets: wasm32-plain
//@ compile-flags: -mattr=+multivalue

struct Pair { int first, second; }

extern (C):

//@ function: pair
// IR:  sret(
// ASM: .functype pair (i32, i32, i32) -> ()
Pair pair(int a, int b) { return Pair(b, a); }

/// The control: one value comes back as a result.
//@ function: single
// IR-NOT: sret(
// ASM:    .functype single (i32, i32) -> (i32)
int single(int a, int b) { return a - b; }
