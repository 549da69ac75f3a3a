//! Where the instructions of a function's IR were written, which its cleaned text leaves out.
//!
//! Nothing in it depends on the machine, on the place of the checkout or on the lines of the
//! standard library, so that the tables of two compilers can be compared.

use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LineTable {
    /// The function whose source the code is of. For one that LLVM merged, that is its twin.
    pub function: Arc<str>,
    /// Each after its caller.
    pub frames: Vec<Frame>,
    /// The innermost frame of each instruction that accesses memory, calls or branches, in order.
    pub rows: Vec<Option<usize>>,
    /// The statics that the function names and that nothing may write.
    pub constants: Vec<Arc<str>>,
}

/// One link of an inlined-at chain.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    /// With generic arguments, and without hashes.
    pub function: Arc<str>,
    pub position: Position,
    /// The call that it was inlined at.
    pub caller: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Position {
    At(SourceSite),
    /// In the standard library, whose lines move between releases.
    Library,
    /// The optimiser made one instruction of several, and kept the line of none.
    Merged,
}

/// A place outside the standard library.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceSite {
    /// The package's name, then the path within it: `spin/src/once.rs`.
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

impl LineTable {
    /// The chain that ends in the frame `innermost`, from there outwards.
    pub fn chain(&self, innermost: Option<usize>) -> impl Iterator<Item = &Frame> {
        let indices = std::iter::successors(innermost, |&index| self.frames[index].caller);
        indices.map(|index| &self.frames[index])
    }
}

impl Frame {
    pub fn site(&self) -> Option<&SourceSite> {
        if let Position::At(site) = &self.position { Some(site) } else { None }
    }
}

impl SourceSite {
    pub fn package(&self) -> &str {
        self.file.split('/').next().unwrap_or_default()
    }
}
