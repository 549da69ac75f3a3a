//! The locals that a block or another thread can reach, and what they must hold by then.

use super::Writer;
use crate::judge::sites::run::memory::{self, Byte, Locals};
use crate::judge::sites::run::script::{Kind, Pointer, Sight};
use crate::listing::ir::evaluate::partial::{Data, End};
use itertools::Itertools;
use std::ops::Range;

const MOST_SIGHTS: usize = 16;

impl Writer<'_, '_, '_> {
    /// The latest event may read the locals at `inputs`, those whose address has been stored, and all
    /// that these point to. With `only_fenced` it orders no store by itself.
    pub(super) fn show_locals(
        &mut self,
        inputs: impl IntoIterator<Item = (Pointer, u64)>,
        only_fenced: bool,
    ) {
        let description = self.subject.translation.description;
        let is_ordered = |(pointer, _): &(Pointer, u64)| match pointer {
            Pointer::InMemory(at, _) => {
                !self.unordered.iter().chain(&self.fenced).any(|own| own.bytes.contains(at))
            }
            _ => true,
        };
        let mut pointers =
            inputs.into_iter().chain(self.exposed.iter().copied().filter(is_ordered)).collect_vec();
        let mut sights = Vec::new();
        while let Some(&(pointer, address)) = pointers.get(sights.len()) {
            let contents = self.locals.contents(address, only_fenced);
            let fields = contents.windows((description.pointer_bits / 8).into()).filter(|field| {
                let (first, last) = (field[0], field[field.len() - 1]);
                matches!(first.1, Byte::OfLocal(_))
                    && (last.0 - first.0) as usize == field.len() - 1
                    && address.wrapping_add_signed(first.0).is_multiple_of(field.len() as u64)
            });
            for field in fields {
                let bytes = field.iter().map(|own| own.1).collect_vec();
                let to = memory::from_bytes(&bytes, description.pointer_bits, description.endian);
                let is_new = |to: &u64| pointers.iter().all(|(_, own)| own != to);
                let to = to.local().filter(|to| is_new(to) && pointers.len() < MOST_SIGHTS);
                pointers.extend(to.map(|to| (Pointer::InLocal(sights.len(), field[0].0), to)));
            }
            let known =
                contents.iter().filter_map(|(distance, own)| Some((*distance, own.known()?)));
            sights.push(Sight { pointer, address, bytes: known.collect() });
        }
        if let Some(event) = self.script.events.last_mut() {
            event.sights = sights;
        }
    }

    /// These bytes of locals are written by `store`, or their life ends. That may move above the
    /// latest sites, which then need not see what the bytes held.
    pub(super) fn unsettle(&mut self, bytes: Range<u64>, store: Option<usize>) {
        let subject = self.subject;
        let movable = self.script.events.iter_mut().rev().take_while(|event| {
            let site = subject.step(event.step);
            let keeps_below = match store {
                Some(store) => site.keeps_below(subject.step(store)),
                None => site.reads(),
            };
            matches!(event.kind, Kind::Access(_)) && !keeps_below
        });
        for sights in movable.map(|event| &mut event.sights) {
            for index in 0..sights.len() {
                let is_gone = |sight: &Sight, distance: i64| {
                    bytes.contains(&sight.address.wrapping_add_signed(distance))
                };
                if let Pointer::InLocal(holder, distance) = sights[index].pointer
                    && is_gone(&sights[holder], distance)
                {
                    sights[index].pointer = Pointer::Overwritten;
                }
                let start = sights[index].address;
                let stays = |own: &(i64, u8)| !bytes.contains(&start.wrapping_add_signed(own.0));
                sights[index].bytes.retain(stays);
            }
        }
    }

    /// The life of the local around `address` starts or ends.
    pub(super) fn forget(&mut self, address: u64) -> Result<Data, End> {
        let extent = Locals::extent(address);
        self.exposed.retain(|(_, own)| !extent.contains(own));
        self.unsettle(extent, None);
        self.locals.forget(address).map(|()| Data::new())
    }
}
