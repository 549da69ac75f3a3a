//! Turns programs into IR, assembly and objects.

pub mod ui;
