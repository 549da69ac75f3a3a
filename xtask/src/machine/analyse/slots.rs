//! The values that a path has put on the stack. Unoptimised code keeps even a loop's state there.

use super::value::ValueId;

/// The oldest is forgotten first, which is usually a register that the prologue has saved.
const MOST_SLOTS: usize = 20;

/// So many bits at an offset from a stack address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub base: ValueId,
    pub offset: i64,
    pub bits: u8,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Slots {
    pub values: Vec<(Slot, ValueId)>,
    /// Whether other code may know an address in the frame, and so write there.
    pub is_exposed: bool,
}

impl Slot {
    /// Two bases, such as the stack and the frame pointer, may lie any distance apart.
    fn may_overlap(self, other: Self) -> bool {
        let ends_before =
            |a: Self, b: Self| a.offset.saturating_add(i64::from(a.bits / 8)) <= b.offset;
        self.base != other.base || !(ends_before(self, other) || ends_before(other, self))
    }
}

impl Slots {
    pub fn get(&self, slot: Slot) -> Option<ValueId> {
        self.values.iter().find(|(own, _)| *own == slot).map(|&(_, value)| value)
    }

    /// `None` is a value that is not known. In an exposed frame, another thread may change it at once.
    pub fn set(&mut self, slot: Slot, value: Option<ValueId>) {
        self.values.retain(|(own, _)| !own.may_overlap(slot));
        if self.values.len() == MOST_SLOTS {
            self.values.remove(0);
        }
        self.values.extend(value.filter(|_| !self.is_exposed).map(|value| (slot, value)));
    }

    pub fn expose(&mut self) {
        self.is_exposed = true;
        self.values.clear();
    }
}
