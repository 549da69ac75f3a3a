//! x
pub const EXPLANATIONS: &[(&str, &str)] = &[];
