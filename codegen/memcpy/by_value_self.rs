//! A method that takes a large `self` and returns it costs at most one copy.
//!
//! The parameter and the result are separate places, so one copy is needed when both belong to the
//! caller, and none when the value goes back where it came from. For a fresh value either is valid.
//! That copy went in rustc 1.65, came back in 1.71 and went again in 1.92, so no check asserts it;
//! the gate lists it for review when it changes.
//@ targets: x86_64-linux aarch64-none riscv64gc

pub struct Settings {
    level: u32,
    table: [u64; 64],
}

impl Settings {
    #[inline]
    fn with_level(mut self, level: u32) -> Self {
        self.level = level;
        self
    }
}

extern "Rust" {
    fn default_settings() -> Settings;
}

// IR: @default_settings(
// IR: store i32 %level
#[no_mangle]
pub unsafe fn on_a_fresh_value(level: u32) -> Settings {
    default_settings().with_level(level)
}

// IR:     @llvm.memcpy{{.*}}
// IR-NOT: memcpy
#[no_mangle]
pub fn on_a_parameter(settings: Settings, level: u32) -> Settings {
    settings.with_level(level)
}

// IR-NOT: memcpy
// IR:     store i32 %level
// IR-NOT: memcpy
#[no_mangle]
pub unsafe fn in_place(settings: *mut Settings, level: u32) {
    settings.write(settings.read().with_level(level))
}
