//! PowerPC: what `asm!` must become.
//!
//! `preserves_flags` changes nothing here: a block names `cr` and `xer` itself. The Rust Reference has no
//! clobber list for PowerPC. This one holds the registers that are volatile in its ABIs, after
//! rust-lang/rust#131341 and #146831.

use crate::arch::inline_asm::{Abi, InlineAsm, NamedRegister, Registers};
use crate::model::Target;

pub fn facts(target: &Target) -> Option<InlineAsm> {
    let mut abi = Abi::new(
        &["C", "system"],
        "r0 r[3-12] cr[0-1] cr[5-7] xer ctr lr",
        "r[14-31] cr[2-4] v[20-31]",
    );
    // SPE keeps floating-point values in the general registers.
    if !target.has_cfg("target_abi", "spe") {
        abi = abi.clobbering(Registers::new("f[0-13] v[0-19]"));
    }
    // `f14` to `f31` are preserved, but the other halves of their vector-scalar registers are not.
    if target.has_feature("vsx") {
        abi = abi.clobbering(Registers::new("vs[14-31]"));
    }
    Some(InlineAsm {
        stable_since: Some(95),
        abis: vec![abi],
        ..InlineAsm::unstable(Some(NamedRegister::new("r3").printed("3")))
    })
}
