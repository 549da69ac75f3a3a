//! The sites of a user's function are held to their instructions. No compiler is run.

mod blocks;
#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod coverage;
mod damage;
mod mutation;
mod renew;
mod rows;
mod runs;
mod survivors;
mod table;
