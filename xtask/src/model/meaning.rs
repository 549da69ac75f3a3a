//! What the compiler made of a function, in the form that the gate compares.
//!
//! It is only text. The gate reads it again where two compilers differ, so equal functions cost
//! nothing, and a saved run is judged by today's analysis instead of the one that wrote it.

use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Observation {
    /// The cleaned IR; empty where none was captured.
    pub ir: Arc<str>,
    /// The cleaned assembly; empty where none was captured.
    pub asm: Arc<str>,
    /// The functions of the same listing that it reaches, since inlining moves work between them.
    pub callees: Vec<Callee>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Callee {
    /// Demangled, as the cleaned texts refer to it.
    pub name: Arc<str>,
    pub ir: Arc<str>,
    pub asm: Arc<str>,
}
