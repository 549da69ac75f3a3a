//! The form in which an architecture states its instructions and ordering rules.

pub struct Machine {}
