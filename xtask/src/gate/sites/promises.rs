//! Whether a change in how a block is compiled starts to rely on an option that the block breaks.

use crate::listing::ir::template::{outline, without_placeholders};
use crate::listing::meaning::Block;
use crate::model::Built;
use crate::model::audit::Promise;
use crate::model::cause::{BlockChange, CodeChange, SiteChange};

/// `block` is NEW's, and `flags` has LLVM's names for what `preserves_flags` covers.
pub fn broken_by(
    change: &CodeChange,
    block: &Block,
    new: &Built,
    flags: &[String],
) -> Option<Promise> {
    let relied_on: &[_] = match change {
        CodeChange::Site(SiteChange::ReadonlyHonoured) => &[Promise::Readonly, Promise::Nomem],
        CodeChange::Site(SiteChange::LostMemoryClobber) => &[Promise::Nomem, Promise::Readonly],
        CodeChange::Block(BlockChange::LostAttribute(name)) if name == "alignstack" => {
            &[Promise::Nostack]
        }
        CodeChange::Block(BlockChange::Clobbers { lost, .. })
            if flags.iter().any(|flag| lost.contains(flag)) =>
        {
            &[Promise::PreservesFlags]
        }
        _ => return None,
    };
    let outline = outline(&without_placeholders(&block.template));
    relied_on
        .iter()
        .copied()
        .find(|&promise| new.broken_promises.contains(&(promise, outline.clone())))
}
