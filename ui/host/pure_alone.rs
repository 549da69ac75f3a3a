//! `pure` must say whether the outputs depend on memory.

fn main() {
    let _value: usize;
    unsafe { std::arch::asm!("/* {} */", out(reg) _value, options(pure)) };
}
