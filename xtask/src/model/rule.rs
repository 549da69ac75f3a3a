//! A named requirement and where it comes from.

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// Lower case with hyphens. Reports, saved runs and known-bug entries use it, so it is stable.
    pub name: &'static str,
    /// One line.
    pub meaning: &'static str,
    pub basis: Basis,
    /// The document and its section.
    pub source: &'static str,
}

/// How far a rule can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Basis {
    #[strum(to_string = "specified")]
    Specified,
    #[strum(to_string = "second-hand account of a specification")]
    SecondHand,
    #[strum(to_string = "derived from specified rules")]
    Derived,
    #[strum(to_string = "observed output only")]
    Observed,
}
