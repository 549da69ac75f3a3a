//! The form in which an architecture states how its probes run.

pub struct Runtime {}
