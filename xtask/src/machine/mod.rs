//! One model of what machine code does, for every architecture.
//!
//! An architecture implements [`Processor`]: it lifts each instruction to exact micro-operations
//! through a [`Builder`], and states its calling convention. An [`Image`] links the functions of a
//! listing. There are three evaluators: [`run`] executes a function on concrete values against an
//! environment, [`analyse`] gives the events of all its paths at once, and [`follow`] gives what
//! hand-written code leaves in each bit of each register.

pub mod analyse;
mod arithmetic;
mod builder;
mod convention;
mod effects;
pub mod follow;
mod instruction;
pub mod library;
mod link;
mod memory_map;
mod processor;
mod register;
pub mod run;
mod term;

pub use arithmetic::{Binary, Unary, decode, encode, mask, sign_extend};
pub use builder::Builder;
pub use convention::{
    Allocator, Argument, Convention, Extension, FrameChain, Passing, Results, Scalar, Signature,
    Slot,
};
pub use effects::{Address, Control, Effects, Number, Part, Parts, Purpose, Selector, Service};
pub use instruction::{
    Branch, Delay, Destination, Instruction, MicroOp, Source, Temporary, Transfer, Value,
};
pub use link::{
    Assembly, Behaviour, ChunkId, Definition, Function, Image, Linker, Site, Statement,
};
pub use memory_map::MemoryMap;
pub use processor::{Concurrency, DataDirective, Description, Processor, Text};
pub use register::{Bank, Register, Size};
pub use term::{Operand, Sum, Term};

/// All that a lifter is written in.
pub mod prelude {
    pub use super::{
        Allocator, Argument, Bank, Binary, Builder, Concurrency, Convention, DataDirective, Delay,
        Description, Extension, FrameChain, Linker, Passing, Processor, Register, Results, Scalar,
        Signature, Size, Slot, Term, Text, Transfer, Unary,
    };
    pub use crate::model::execution::Constraint;
    pub use crate::model::ordering::{Orders, Strength};
    pub use crate::model::{Endian, Target};
}

/// SipHash, which is strong enough to stand for its input among the few that one run meets.
pub fn digest(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
