//! The functions that the back end knows. It may expand a call of one, or add one of its own.

/// What a routine does with the memory that its arguments lead to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryRoutine {
    Copy,
    /// Its first argument is the destination.
    Fill,
    /// It only reads.
    Scan,
}

impl MemoryRoutine {
    /// The names are those of C, of Arm's run-time ABI and SME, and of Apple's and AIX's libraries.
    pub fn of(name: &str) -> Option<Self> {
        let bare = match name.strip_prefix("__") {
            Some(rest) => {
                let mut starts = ["aeabi_", "arm_sc_", "_"].into_iter();
                let rest = starts.find_map(|start| rest.strip_prefix(start)).unwrap_or(rest);
                // A number is the alignment, or the width of a pointer.
                rest.trim_end_matches(|own: char| own.is_ascii_digit())
            }
            None => name,
        };
        Some(match bare {
            "memcpy" | "memmove" => Self::Copy,
            "memset" | "bzero" => Self::Fill,
            "memclr" if bare != name => Self::Fill,
            "memcmp" | "bcmp" | "memchr" | "strlen" => Self::Scan,
            _ => return None,
        })
    }
}

pub fn is_library_function(name: &str) -> bool {
    name.starts_with("__") || MemoryRoutine::of(name).is_some()
}
