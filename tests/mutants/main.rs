//! The rules for atomics reject broken listings and pass harmless changes. No compiler is run.

mod corpus;
mod edits;
mod mutation;
mod rules;
mod survivors;
