//! Two runs to classified changes.
