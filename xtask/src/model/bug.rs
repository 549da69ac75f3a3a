//! A known compiler bug as a run records it, and what it means for a user's crate.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A known-bug entry as reports show it. If no finding of the run names it, it is untraced or fixed.
/// Saved runs hold it under these field names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BugNote {
    pub name: Arc<str>,
    /// One line.
    pub title: String,
    pub explanation: String,
    pub link: Option<String>,
    /// `None` where the note stands for several entries, and in a version 1 saved run.
    #[serde(default)]
    pub harm: Option<Harm>,
    #[serde(default)]
    pub workaround: Option<String>,
    #[serde(default)]
    pub untraced: Option<Untraced>,
}

/// The worst that a bug does to a program that it hits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// The program can compute a wrong value, miss an ordering or crash.
    WrongBehaviour,
    /// An operation may spin or block for ever, and is right if it ends.
    LostProgress,
    /// The program is slower, or the compiler refuses it. Nothing that runs goes wrong.
    Cost,
}

/// The bug may hit a crate without a trace in its code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Untraced {
    pub reason: String,
    /// The profiles that have the bug, sorted.
    pub profiles: Vec<String>,
}

/// What a known bug in a function of a crate does to the exit status. The gravest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Wrong behaviour in code that the selected packages can reach.
    Fails,
    /// It would fail, but `--allow` names it.
    Allowed,
    /// Its harm is not wrong behaviour.
    Tolerated,
    /// It is in a dependency's function that nothing selected can reach.
    Unreachable,
}

impl BugNote {
    /// One note for each name, sorted.
    pub fn merged(mut notes: Vec<Self>) -> Vec<Self> {
        notes.sort_by(|a, b| a.name.cmp(&b.name));
        let merge = |namesakes: &[Self]| {
            let untraced = namesakes.iter().filter_map(|note| note.untraced.clone());
            let untraced = untraced.reduce(|own, other| {
                let profiles = own.profiles.into_iter().merge(other.profiles).dedup().collect();
                Untraced { profiles, ..own }
            });
            Self { untraced, ..namesakes[0].clone() }
        };
        notes.chunk_by(|a, b| a.name == b.name).map(merge).collect()
    }
}
