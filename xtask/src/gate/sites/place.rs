//! What a step is known by in both compilers' code, whichever functions each has inlined.

use crate::model::line_table::{Frame, Position, SourceSite};
use indexmap::IndexSet;
use regex::Regex;
use rustc_hash::FxBuildHasher;
use std::borrow::Cow;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place<'p> {
    /// The calls that lead to it, without those within the standard library.
    pub chain: Chain,
    /// The function of the standard library that it was written in.
    pub library: Option<&'p str>,
    /// If a link of the chain has no line, the part before that link.
    pub merged_after: Option<Chain>,
}

/// The default is the empty chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Chain(Option<usize>);

/// Numbers the chains of both sides. A link without a site has no line.
#[derive(Default)]
pub struct Chains<'p>(IndexSet<(Chain, Option<&'p SourceSite>), FxBuildHasher>);

impl<'p> Chains<'p> {
    /// The place of `frame`, which is inlined at `caller`.
    pub fn enter(&mut self, caller: Place<'p>, frame: &'p Frame) -> Place<'p> {
        match &frame.position {
            Position::At(site) => {
                Place { chain: self.link(caller.chain, Some(site)), library: None, ..caller }
            }
            Position::Library if is_primitive(&frame.function) => caller,
            Position::Library => Place { library: Some(&frame.function), ..caller },
            Position::Merged => self.merged(caller),
        }
    }

    /// Somewhere in the function that is called at `caller`.
    pub fn merged(&mut self, caller: Place<'p>) -> Place<'p> {
        let merged_after = caller.merged_after.or(Some(caller.chain));
        Place { chain: self.link(caller.chain, None), library: None, merged_after }
    }

    fn link(&mut self, outer: Chain, site: Option<&'p SourceSite>) -> Chain {
        Chain(Some(self.0.insert_full((outer, site)).0))
    }

    /// `chain`, and each shorter one that it starts with.
    fn prefixes(&self, chain: Chain) -> impl Iterator<Item = Chain> {
        std::iter::successors(Some(chain), |chain| Some(self.0[chain.0?].0))
    }

    pub fn starts_with(&self, chain: Chain, prefix: Chain) -> bool {
        self.prefixes(chain).any(|own| own == prefix)
    }

    /// Innermost first.
    pub fn sites(&self, chain: Chain) -> impl Iterator<Item = &'p SourceSite> {
        self.prefixes(chain).filter_map(|chain| self.0[chain.0?].1)
    }

    /// Whether one of the two was merged from code that the other may be of.
    pub fn may_be_one(&self, a: Place, b: Place) -> bool {
        let holds = |merged: Place, other: Place| {
            // Two inlined copies of one line keep that line.
            let line = |place: Place| self.0[place.chain.0?].1;
            merged.merged_after.is_some_and(|prefix| self.starts_with(other.chain, prefix))
                && line(merged).zip(line(other)).is_none_or(|(own, other)| own == other)
        };
        holds(a, b) || holds(b, a)
    }
}

/// Whether the function only wraps an operation of the language. The site is then its caller's.
pub fn is_primitive(function: &str) -> bool {
    let path = function.trim_start_matches('<');
    path.starts_with("core::sync::atomic::") || path.contains("_volatile")
}

pub fn is_glue(function: &str) -> bool {
    ["core::ptr::drop_in_place", "core::ptr::drop_glue"].iter().any(|own| function.starts_with(own))
}

/// Whether the two are instances of one function. The lines of a function that LLVM merged are those
/// of its twin, and say something only then.
pub fn has_same_source(function: &str, other: &str) -> bool {
    function == other || short_name(function) == short_name(other)
}

/// `function` without the modules of the standard library's types, which releases change.
pub fn without_library_modules(function: &str) -> Cow<'_, str> {
    static MODULES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(^|[^a-zA-Z0-9_:])(?:std|core|alloc)(?:::[a-z0-9_]+)+::([A-Z])")
            .expect("it is valid")
    });
    MODULES.replace_all(function, "$1$2")
}

/// `<alloc::sync::Arc<T> as core::ops::Drop>::drop` is `Arc::drop`. Releases move the standard
/// library's items between modules, and change their generic parameters.
pub fn short_name(function: &str) -> String {
    let function = function.replace("->", "");
    let (mut depth, mut kept) = (0, String::new());
    // The type of a method stands in the first brackets, up to its own arguments or its trait.
    let mut is_in_type = function.starts_with('<');
    for (at, character) in function.char_indices() {
        is_in_type &= at == 0 || !"<> ".contains(character);
        depth += i32::from(character == '<');
        if (depth == 0 || is_in_type) && at + usize::from(character != '<') > 0 {
            kept.push(character);
        }
        depth -= i32::from(character == '>');
    }
    let segments: Vec<_> = kept.split("::").filter(|segment| !segment.is_empty()).collect();
    segments[segments.len().saturating_sub(2)..].join("::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_has_neither_modules_nor_arguments() {
        for (function, short) in [
            ("<alloc::sync::Arc<fn() -> a::B<u8>> as core::ops::drop::Drop>::drop", "Arc::drop"),
            ("<std::sync::poison::once::Once>::call_once::<a::f::{closure#0}>", "Once::call_once"),
            ("core::ptr::drop_in_place::<a::B>", "ptr::drop_in_place"),
            ("", ""),
        ] {
            assert_eq!(short_name(function), short);
        }
    }
}
