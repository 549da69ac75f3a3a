//! The sites of a user's function are held to their instructions. No compiler is run.

#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod damage;
mod mutation;
mod renew;
mod rows;
mod runs;
mod survivors;
mod table;
