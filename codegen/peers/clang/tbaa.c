//! C tells LLVM that accesses of different types do not alias, which rustc never does; `restrict` is Rust's `noalias`.
//@ targets: x86_64-linux

//@ function: different_types
// IR: store i32 7, {{.*}}!tbaa
// IR-NOT: load
// IR: ret i32 7
int different_types(int *a, float *b) { *a = 7; *b = 0; return *a; }

/// The control: the second store may overwrite the first.
//@ function: one_type
// IR: load i32
int one_type(int *a, int *b) { *a = 7; *b = 0; return *a; }

//@ function: restricted
// IR: @restricted(ptr noalias
// IR-NOT: load
// IR: ret i32 7
int restricted(int *restrict a, int *b) { *a = 7; *b = 0; return *a; }
