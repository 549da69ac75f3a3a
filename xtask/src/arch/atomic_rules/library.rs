//! The library calls that may take a lock ("LLVM Atomic Instructions and Concurrency Guide",
//! "Libcalls: __atomic_*").

use crate::model::Target;
use crate::model::atomic::Width;

/// The `__atomic_*` function, which may take a lock, that `instruction` refers to. Its width is
/// `None` in the forms that take any size.
pub fn locking_call(instruction: &str) -> Option<(&str, Option<Width>)> {
    let start = instruction.find("__atomic_")?;
    // A mangled Rust name can hold the same letters.
    if instruction[..start].trim_end_matches('_').ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let name =
        instruction[start..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let bytes = name.rsplit('_').next().and_then(|bytes| bytes.parse::<u8>().ok());
    Some((name, bytes.and_then(|bytes| Width::from_bits(u32::from(bytes) * 8))))
}

/// Whether the target's specification means its atomics to be `__atomic_*` calls, which its
/// operating system implements by masking interrupts or by having one thread.
pub fn platform_supplies_atomics(target: &Target) -> bool {
    ["espidf", "nuttx", "zkvm"].iter().any(|system| target.has_cfg("target_os", system))
}
