//! Where the model puts code, stack and data.

/// The stack and the shared memory lie as high as pointers allow, so that a truncated or wrongly
/// extended address misses them. The image lies low, within reach of 32-bit relocations.
#[derive(Debug, Clone, Copy)]
pub struct MemoryMap {
    /// Where the function under test returns to.
    pub caller: u64,
    /// Where the symbols start that the listing does not define.
    pub externals: u64,
    /// The least distance from one of them to the next.
    pub external_spacing: u64,
    /// The bytes that large statics may take up in all.
    pub room_for_statics: u64,
    /// Where the global offset table starts.
    pub got: u64,
    /// Where the listing's functions and constants start.
    pub image: u64,
    /// The lowest address of the stack.
    pub stack: u64,
    /// The memory that other threads can reach.
    pub shared: u64,
}

impl MemoryMap {
    pub const STACK_BYTES: u64 = 0x2000;

    /// Whether a function that is analysed alone may find a linker's constant at `address`.
    pub fn is_constant(&self, address: u64) -> bool {
        let end = if self.externals > self.got { self.externals } else { self.got + 0x100_0000 };
        (self.got..end).contains(&address)
    }

    /// The same with the code, the linker's table and the symbols elsewhere. An address that lies among
    /// them in both maps comes from a label, and is no number.
    pub fn moved(self) -> Self {
        let distance = (self.image - self.got) / 2;
        let [got, image, externals] =
            [self.got, self.image, self.externals].map(|own| own + distance);
        Self { got, image, externals, ..self }
    }

    /// The bits to flip in `shared` for a second place, so that code which drops one is wrong in one
    /// of the two. With 16 bits the highest stay, since the image takes the lower half.
    pub fn mirror(pointer_bits: u8) -> u64 {
        if pointer_bits <= 16 { 0x0ff0 } else { u64::MAX >> (64 - pointer_bits) & !0xf }
    }

    /// For a function that is analysed alone, whose statics are external too. A small one needs no
    /// room of its own, and all of them end below the memory of most microcontrollers.
    pub fn with_room_for_statics(pointer_bits: u8) -> Self {
        let map = Self::new(pointer_bits);
        match pointer_bits {
            ..=16 => Self { external_spacing: 0x40, room_for_statics: 0x2000, ..map },
            _ => Self {
                externals: 0x1500_0000,
                external_spacing: 0x4000,
                room_for_statics: 0x800_0000,
                ..map
            },
        }
    }

    pub fn new(pointer_bits: u8) -> Self {
        let wide = |stack, shared| Self {
            caller: 0x1100_0040,
            externals: 0x1200_0000,
            external_spacing: 4,
            room_for_statics: 0,
            got: 0x1300_0000,
            image: 0x1340_0000,
            stack,
            shared,
        };
        match pointer_bits {
            ..=16 => Self {
                caller: 0x0140,
                externals: 0x9000,
                external_spacing: 4,
                room_for_statics: 0,
                got: 0x0200,
                image: 0x0800,
                stack: 0xc000,
                shared: 0xe5c0,
            },
            17..=32 => wide(0xbffd_c000, 0xd765_43c0),
            _ => wide(0x7ffd_bffd_c000, 0x7ffe_d765_43c0),
        }
    }
}
