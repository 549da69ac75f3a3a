//! Builds a user's cargo package with the compiler under test, up to the link.

mod request;

pub use request::Request;
