//! A profile as an architecture's module declares it.

use super::Architecture;
use crate::model::Profile;

/// The first profile that an architecture lists for a triple has the triple's default features.
#[derive(Debug)]
pub struct NamedProfile {
    pub name: &'static str,
    pub triple: &'static str,
    pub coverage: Coverage,
    /// False where QEMU lacks an extension, so that the probes run only if `--target` names this very profile.
    pub is_emulated: bool,
    features: &'static str,
    cpu: Option<&'static str>,
    former_triple: Option<&'static str>,
}

/// What a profile gets in a run without `--target`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Full,
    /// The profile is there to bring one more architecture into the `asm!` matrix.
    InlineAsm,
    /// Nothing. The profile supplies a flag without which its triple cannot be compiled for.
    OnRequest,
}

impl NamedProfile {
    pub const fn new(name: &'static str, triple: &'static str) -> Self {
        Self {
            name,
            triple,
            coverage: Coverage::Full,
            is_emulated: true,
            features: "",
            cpu: None,
            former_triple: None,
        }
    }

    pub const fn features(self, features: &'static str) -> Self {
        Self { features, ..self }
    }

    pub const fn cpu(self, cpu: &'static str) -> Self {
        Self { cpu: Some(cpu), ..self }
    }

    /// The name under which older compilers know the triple.
    pub const fn formerly(self, triple: &'static str) -> Self {
        Self { former_triple: Some(triple), ..self }
    }

    pub const fn inline_asm_only(self) -> Self {
        Self { coverage: Coverage::InlineAsm, ..self }
    }

    pub const fn not_emulated(self) -> Self {
        Self { is_emulated: false, ..self }
    }

    pub const fn on_request(self) -> Self {
        Self { coverage: Coverage::OnRequest, ..self }
    }

    pub fn triples(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.triple).chain(self.former_triple)
    }

    /// The name that a compiler with the targets `listed` has for the triple.
    pub fn known_triple(&self, listed: &[String]) -> Option<&'static str> {
        self.triples().find(|triple| listed.iter().any(|known| known == triple))
    }

    pub fn has_triple(&self, triple: &str) -> bool {
        self.triples().any(|own| own == triple)
    }

    /// `triple` is one of `self.triples()`.
    pub fn profile(&self, triple: &str) -> Profile {
        Profile {
            name: self.name.to_owned(),
            triple: triple.to_owned(),
            features: self.features.to_owned(),
            cpu: self.cpu.map(str::to_owned),
        }
    }

    /// `arch::selects`, for a profile that no compiler has described yet.
    pub fn is_selected_by(&self, selector: &str, architecture: &Architecture) -> bool {
        selector == architecture.family
            || self.has_triple(selector)
            || name_starts_with(self.name, selector)
            || (architecture.target_archs.contains(&selector) && self.triple.starts_with(selector))
    }

    pub(super) fn selectors(&self) -> impl Iterator<Item = &'static str> {
        let name = self.name;
        name.match_indices('-')
            .map(move |(end, _)| &name[..end])
            .chain([name])
            .chain(self.triples())
    }
}

/// `thumbv8m` covers `thumbv8m-base`, and `thumbv8` covers nothing.
pub(super) fn name_starts_with(name: &str, words: &str) -> bool {
    name.strip_prefix(words).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}
