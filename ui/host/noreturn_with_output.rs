//! Nothing runs after a `noreturn` block, so it has no outputs.

fn main() {
    unsafe { std::arch::asm!("/* {} */", out(reg) _, options(noreturn)) };
}
