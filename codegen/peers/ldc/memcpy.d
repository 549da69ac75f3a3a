//! In D a copy disappears when its source is a `@restrict` value (from LLVM 17) or when it can live in the return slot; it stays for `immutable` and `ref`.
//!
//! `immutable` promises what Rust's `&T` does, but LDC does not pass that on as `noalias`, so that copy stays.
//@ targets: x86_64-linux
import ldc.attributes : restrict;

struct Big { long[6] words; }

extern (C):

__gshared long seen;

// It writes memory, so only `noalias` can prove that the source stays the same during the call.
pragma(inline, false) void peek(const(Big)* big) { seen = big.words[0] + big.words[5]; }

//@ function: restricted_value
// IR:               @restricted_value(ptr noalias
// IR-NOT[llvm>=17]: memcpy
// IR[llvm<17]:      @llvm.memcpy{{.*}}
// IR:               call void @peek
void restricted_value(@restrict Big big) { Big copy = big; peek(&copy); }

/// The local is returned, so it lives in the caller's slot: it is filled once and never copied out.
//@ function: return_slot
// IR:     @return_slot(ptr noalias
// IR-NOT: alloca
// IR:     @llvm.memcpy{{.*}}
// IR-NOT: memcpy
// IR:     call void @peek(ptr %.sret_arg)
// IR-NOT: memcpy
Big return_slot(ref Big big) { Big copy = big; peek(&copy); return copy; }

//@ function: immutable_pointer
// IR-NOT: noalias
// IR:     @llvm.memcpy{{.*}}
void immutable_pointer(immutable(Big)* big) { Big copy = *big; peek(&copy); }

//@ function: reference
// IR: alloca
// IR: @llvm.memcpy{{.*}}
void reference(ref Big big) { Big copy = big; peek(&copy); }

/// The source is `noalias`, but the copy reads it with an alignment of 1, less than the callee may assume.
//@ function: restricted_reference
// IR: @restricted_reference(ptr noalias
// IR: @llvm.memcpy{{.*}} align 1 dereferenceable
void restricted_reference(@restrict ref Big big) { Big copy = big; peek(&copy); }
