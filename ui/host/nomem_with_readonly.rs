//! `nomem` and `readonly` cannot both describe a block.

fn main() {
    unsafe { std::arch::asm!("", options(nomem, readonly)) };
}
