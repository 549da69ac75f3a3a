//! On wasm, clang returns a struct as two results only under the experimental multivalue ABI; the feature alone changes nothing.
//@ targets: wasm32-plain
//@ revisions: feature abi
//@ compile-flags: -mmultivalue
//@[abi] compile-flags: -Xclang -target-abi -Xclang experimental-mv

struct pair { int first, second; };

//@ function: pair
// ASM[feature]: .functype pair (i32, i32, i32) -> ()
// ASM[abi]:     .functype pair (i32, i32) -> (i32, i32)
struct pair pair(int a, int b) { return (struct pair){b, a}; }
