//! One module a command. Each only wires stages together.

pub mod audit;
pub mod bench;
pub mod bisect;
pub mod clean;
mod defaults;
pub mod docs;
pub mod doctor;
pub mod gate;
pub mod new;
pub mod options;
pub mod report;
pub mod show;
pub mod test;
