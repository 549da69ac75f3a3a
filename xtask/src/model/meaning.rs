//! What the compiler made of a function, in the form that the gate compares.

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Observation {
    /// The cleaned IR; empty where none was captured.
    pub ir: String,
    /// The cleaned assembly; empty where none was captured.
    pub asm: String,
}
