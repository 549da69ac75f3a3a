//! The form in which an architecture states what `asm!` must become.

pub struct InlineAsm {}
