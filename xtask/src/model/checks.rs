//! The check lines of a case file.

/// The check lines that one check applies.
#[derive(Debug, Clone)]
pub struct TextClaim {}
