//! Judges each block with the registers that its function has, which `#[target_feature]` may add to.

use super::judging::{self, Job};
use crate::arch::audit::{self, InstructionSet};
use crate::audit::constants::Templates;
use crate::compile::user_crate::Unit;
use crate::model::Target;
use crate::model::audit::{Block, Coverage, Gap, Verdict, Written};
use crate::toolchain::Toolchain;
use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;

/// What a function adds to the features of its target.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Added {
    certain: Vec<&'static str>,
    /// These and those of any caller that LLVM may inline it into.
    possible: Vec<&'static str>,
}

/// The features that would give a function more registers than its target has.
pub struct Widening {
    set: Option<Box<dyn InstructionSet>>,
    features: Vec<&'static str>,
}

impl Widening {
    pub fn of(target: &Target) -> Self {
        let set = audit::of(target);
        let all = set.iter().flat_map(|set| set.facts().widening_features).copied();
        Self { features: all.filter(|own| !target.has_feature(own)).collect(), set }
    }

    /// Whether its sources have the attribute.
    pub fn may_be_in(&self, unit: &Unit) -> bool {
        let has_attribute =
            |texts: Vec<String>| texts.iter().any(|own| own.contains("target_feature("));
        !self.features.is_empty() && unit.sources().map_or(true, has_attribute)
    }

    /// Whether it names a vector that no operand takes, and so has to restore all of it. The attribute
    /// may come from another crate's macro.
    pub fn concerns(&self, block: &Block) -> bool {
        let Some(set) = self.set.as_ref().filter(|_| !self.features.is_empty()) else {
            return false;
        };
        let facts = set.facts();
        let declared = block.explicit_names().filter_map(|name| facts.names.register(name));
        let declared = declared.collect_vec();
        let mut named =
            block.text().flat_map(|text| facts.names.within(&text.to_lowercase().replace('%', "")));
        named.any(|register| {
            !declared.contains(&register) && facts.upper_bits.iter().any(|own| own.low == register)
        })
    }

    pub fn added(&self, templates: &Templates, unit: &Unit, written: &Written) -> Added {
        let is_added = |feature: &&str| templates.enables(&unit.name, written, feature);
        let certain = self.features.iter().copied().filter(is_added).collect();
        Added { certain, possible: self.features.clone() }
    }
}

/// In the order of `jobs`.
pub fn judge(
    toolchain: &Toolchain,
    target: &Target,
    jobs: &[(Job, Added)],
) -> Result<Vec<Verdict>> {
    let with = |features: &[&str], wanted: &dyn Fn(&Added) -> bool| {
        let switches = features.iter().map(|name| format!("+{name}")).join(",");
        let (indices, own): (Vec<_>, Vec<_>) = jobs
            .iter()
            .map(|(job, _)| job)
            .cloned()
            .enumerate()
            .filter(|(at, _)| wanted(&jobs[*at].1))
            .unzip();
        let verdicts = judging::judge(toolchain, &target.clone().with_switches(&switches), &own)?;
        anyhow::Ok(indices.into_iter().zip(verdicts))
    };
    let mut verdicts = vec![None; jobs.len()];
    for added in jobs.iter().map(|(_, added)| added).collect::<IndexSet<_>>() {
        for (index, verdict) in with(&added.certain, &|own| own == added)? {
            verdicts[index] = Some(verdict);
        }
        for (index, widest) in
            with(&added.possible, &|own| own == added && own.possible != own.certain)?
        {
            if let Some(verdict) = &mut verdicts[index]
                && verdict.findings != widest.findings
            {
                verdict.gaps.push(Gap::UnknownFeatures);
                verdict.coverage = verdict.coverage.max(Coverage::PartlyChecked);
            }
        }
    }
    Ok(verdicts.into_iter().flatten().collect())
}
