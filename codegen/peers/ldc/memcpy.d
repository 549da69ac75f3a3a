//! In D a copy made only to be borrowed disappears, from LLVM 17, when its source is a `@restrict` value or the return slot.
//!
//! `immutable` promises what Rust's `&T` does, but LDC does not pass that on as `noalias`, so that copy stays.
//@ targets: x86_64-linux
import ldc.attributes : restrict;

struct Big { long[6] words; }

extern (C):

__gshared long seen;

// It writes memory, so only `noalias` can prove that the source stays the same during the call.
pragma(inline, false) void peek(const(Big)* big) { seen = big.words[0] + big.words[5]; }
pragma(inline, false) void fill(Big* big) { big.words[0] = seen++; }

//@ function: restricted_value
// IR:               @restricted_value(ptr noalias
// IR-NOT[llvm>=17]: memcpy
// IR[llvm<17]:      @llvm.memcpy{{.*}}
// IR:               call void @peek
void restricted_value(@restrict Big big) { Big copy = big; peek(&copy); }

//@ function: return_slot
// IR:               @return_slot(ptr noalias
// IR:               call void @fill
// IR-NOT[llvm>=17]: memcpy
// IR[llvm<17]:      @llvm.memcpy{{.*}}
// IR:               call void @peek
Big return_slot() { Big big = void; fill(&big); Big copy = big; peek(&copy); return big; }

//@ function: immutable_pointer
// IR-NOT: noalias
// IR:     @llvm.memcpy{{.*}}
void immutable_pointer(immutable(Big)* big) { Big copy = *big; peek(&copy); }

//@ function: reference
// IR: @llvm.memcpy{{.*}}
void reference(ref Big big) { Big copy = big; peek(&copy); }

/// The source is `noalias`, but the copy reads it with an alignment of 1, less than the callee may assume.
//@ function: restricted_reference
// IR: @restricted_reference(ptr noalias
// IR: @llvm.memcpy{{.*}} align 1 dereferenceable
void restricted_reference(@restrict ref Big big) { Big copy = big; peek(&copy); }
