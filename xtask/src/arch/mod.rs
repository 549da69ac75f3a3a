//! What is true of one architecture: its profiles, lifter and cited rules.

pub mod atomic_rules;
pub mod audit;
pub mod inline_asm;
#[cfg(test)]
pub mod lifter_tests;
mod profile;
pub mod respellings;
pub mod runtime;

mod aarch64;
mod amdgpu;
mod arm;
mod avr;
mod bpf;
mod csky;
mod hexagon;
mod loongarch;
mod m68k;
mod mips;
mod msp430;
mod nvptx;
mod powerpc;
mod riscv;
mod s390x;
mod sparc;
mod wasm;
mod x86;

use crate::machine::Processor;
use crate::model::{Profile, Target};
pub use profile::{Coverage, NamedProfile};

/// The registry, in the order in which reports list architectures.
pub static ALL: &[&Architecture] = &[
    &x86::ARCHITECTURE,
    &aarch64::ARCHITECTURE,
    &arm::ARCHITECTURE,
    &riscv::ARCHITECTURE,
    &powerpc::ARCHITECTURE,
    &s390x::ARCHITECTURE,
    &loongarch::ARCHITECTURE,
    &mips::ARCHITECTURE,
    &sparc::ARCHITECTURE,
    &wasm::ARCHITECTURE,
    &avr::ARCHITECTURE,
    &amdgpu::ARCHITECTURE,
    &bpf::ARCHITECTURE,
    &csky::ARCHITECTURE,
    &hexagon::ARCHITECTURE,
    &m68k::ARCHITECTURE,
    &msp430::ARCHITECTURE,
    &nvptx::ARCHITECTURE,
];

pub struct Architecture {
    /// The name that selects all its profiles.
    pub family: &'static str,
    pub title: &'static str,
    /// The values of `target_arch` that belong to it.
    pub target_archs: &'static [&'static str],
    /// The profiles of a default run.
    pub profiles: &'static [NamedProfile],
    /// The rules for atomics that the target's real features call for.
    pub atomic_rules: fn(&Target) -> Option<atomic_rules::AtomicRules>,
    /// The instruction set and calling convention, for the machine model.
    pub processor: fn(&Target) -> Option<Box<dyn Processor>>,
    pub inline_asm: fn(&Target) -> Option<inline_asm::InlineAsm>,
    /// The effects of its whole instruction set, for `audit`.
    pub audit: fn(&Target) -> Option<Box<dyn audit::InstructionSet>>,
    pub runtime: fn(&Target) -> Option<runtime::Runtime>,
}

pub fn of(target: &Target) -> Option<&'static Architecture> {
    ALL.iter().copied().find(|architecture| architecture.target_archs.contains(&target.arch()))
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    (of(target)?.processor)(target)
}

/// The features that LLVM records in the build attributes with which a listing opens.
pub fn features_in_attributes(listing: &str) -> impl Iterator<Item = &str> {
    arm::features_in_attributes(listing).chain(riscv::features_in_attributes(listing))
}

pub fn named_profiles() -> impl Iterator<Item = (&'static Architecture, &'static NamedProfile)> {
    ALL.iter().flat_map(|&architecture| {
        architecture.profiles.iter().map(move |named| (architecture, named))
    })
}

/// The profile that stands for `triple` when no features are asked for.
pub fn base_profile(triple: &str) -> Profile {
    let named = named_profiles().find(|(_, named)| named.has_triple(triple));
    named.map_or_else(|| Profile::plain(triple), |(_, named)| named.profile(triple))
}

/// Whether `selector`, as written in `--target`, a case or a known-bug entry, covers `target`.
pub fn selects(selector: &str, target: &Target) -> bool {
    // The profile `riscv64gc` is not every triple that happens to start with that word.
    let is_same_kind =
        || target.name() != target.triple() || !selectors().any(|known| known == selector);
    selector == target.triple()
        || selector == target.arch()
        || (profile::name_starts_with(target.name(), selector) && is_same_kind())
        || of(target).is_some_and(|architecture| architecture.family == selector)
}

/// Every selector that the registry knows: families, architectures, profiles, their leading words and triples.
pub fn selectors() -> impl Iterator<Item = &'static str> {
    let families = ALL.iter().flat_map(|architecture| {
        architecture.target_archs.iter().copied().chain([architecture.family])
    });
    families.chain(named_profiles().flat_map(|(_, named)| named.selectors()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profiles_name_does_not_cover_a_triple_that_starts_like_it() {
        let target = |triple| {
            Target::new(
                base_profile(triple).into(),
                "target_arch=\"riscv64\"",
                &serde_json::Value::Null,
            )
        };
        assert!(selects("riscv64gc", &target("riscv64gc-unknown-linux-gnu")));
        assert!(!selects("riscv64gc", &target("riscv64gc-unknown-hermit")));
        assert!(selects("riscv", &target("riscv64gc-unknown-hermit")));
        assert!(selects("riscv64a23", &target("riscv64a23-unknown-linux-gnu")));
    }
}
