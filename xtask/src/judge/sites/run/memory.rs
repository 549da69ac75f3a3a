//! Memory as a path of the IR has it: its locals, and the bytes outside that it has touched.

use crate::listing::ir::Base;
use crate::listing::ir::evaluate::partial::{Datum, End};
use crate::machine::{MemoryMap, decode, encode};
use crate::model::Endian;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;

/// The address of a local is its number, and then so many bits of offset.
const OFFSET_BITS: u32 = 20;
const MOST_LOCALS: usize = 1 << 11;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Byte {
    Known(u8),
    /// A part of the address of a local.
    OfLocal(u8),
    Unknown,
}

pub type Bytes = SmallVec<[Byte; 16]>;

#[derive(Default)]
pub struct Locals {
    all: Vec<Local>,
    /// The release fences so far.
    pub fences: usize,
}

#[derive(Default)]
struct Local {
    size: u64,
    /// Each with the number of release fences before its store.
    bytes: BTreeMap<u64, (Byte, usize)>,
    /// The latest call that has written its result here, and the offsets of that.
    result: Option<(usize, Range<u64>)>,
}

/// A byte outside the function.
pub enum Cell<'c, 'a> {
    /// The site that has these bytes accesses it.
    OfSite(Range<u64>),
    Ordinary(Ordinary<'c, 'a>),
}

pub struct Ordinary<'c, 'a> {
    /// What the path has found there before it wrote, if it has.
    pub found: Option<Found>,
    /// Each value that it has written.
    pub written: SmallVec<[Byte; 2]>,
    /// `None` once pointers of different origins have reached it.
    pub base: Option<&'c Base<'a>>,
}

#[derive(Clone, Copy)]
pub struct Found {
    pub byte: u8,
    /// The event that acquires it. Until then another thread may not have written it.
    pub after: Option<usize>,
}

impl Byte {
    pub fn known(&self) -> Option<u8> {
        if let Self::Known(byte) = self { Some(*byte) } else { None }
    }
}

impl Ordinary<'_, '_> {
    pub fn value(&self) -> Option<Byte> {
        self.written.last().copied().or(self.found.map(|own| Byte::Known(own.byte)))
    }
}

impl Locals {
    pub fn allocate(&mut self, size: u64) -> Datum {
        if size >> OFFSET_BITS != 0 || self.all.len() == MOST_LOCALS {
            return Datum::Unknown;
        }
        self.all.push(Local { size, ..Local::default() });
        Datum::Local((self.all.len() as u64) << OFFSET_BITS)
    }

    pub fn forget(&mut self, address: u64) -> Result<(), End> {
        let (local, _) = self.find(address, 0)?;
        *local = Local { size: local.size, ..Local::default() };
        Ok(())
    }

    /// The call `event` writes its result here. Each byte of that is chosen when it is first read.
    pub fn await_result(&mut self, address: u64, count: u64, event: usize) -> Result<(), End> {
        let (local, offsets) = self.find(address, count)?;
        local.bytes.retain(|offset, _| !offsets.contains(offset));
        local.result = Some((event, offsets));
        Ok(())
    }

    /// The call whose result these bytes are, and their offset in it, if none has been touched since.
    pub fn unread_result(&mut self, address: u64, count: u64) -> Option<(usize, u64)> {
        let (local, offsets) = self.find(address, count).ok()?;
        let (event, result) = local.result.as_ref()?;
        let is_within = result.start <= offsets.start && offsets.end <= result.end;
        (is_within && local.bytes.range(offsets.clone()).next().is_none())
            .then(|| (*event, offsets.start - result.start))
    }

    pub fn read(&mut self, address: u64, count: u64) -> Result<Bytes, End> {
        let (local, offsets) = self.find(address, count)?;
        Ok(offsets.map(|at| local.bytes.get(&at).map_or(Byte::Unknown, |own| own.0)).collect())
    }

    pub fn write(&mut self, address: u64, new: &[Byte]) -> Result<(), End> {
        let fences = self.fences;
        let (local, offsets) = self.find(address, new.len() as u64)?;
        local.bytes.extend(offsets.zip(new.iter().map(|&byte| (byte, fences))));
        Ok(())
    }

    /// The bytes of the local around `address`, each with its distance from there. With `only_fenced`,
    /// those that were written before a release fence.
    pub fn contents(&mut self, address: u64, only_fenced: bool) -> Vec<(i64, Byte)> {
        let fences = self.fences;
        let Ok((local, offsets)) = self.find(address, 0) else { return Vec::new() };
        let bytes = local.bytes.iter().filter(|(_, (_, before))| !only_fenced || *before < fences);
        bytes.map(|(&offset, &(byte, _))| (offset as i64 - offsets.start as i64, byte)).collect()
    }

    /// The addresses that the local around `address` may have.
    pub fn extent(address: u64) -> Range<u64> {
        let start = address >> OFFSET_BITS << OFFSET_BITS;
        start..start + (1 << OFFSET_BITS)
    }

    fn find(&mut self, address: u64, count: u64) -> Result<(&mut Local, Range<u64>), End> {
        let (number, offset) = (address >> OFFSET_BITS, address % (1 << OFFSET_BITS));
        let local = self.all.get_mut((number as usize).wrapping_sub(1));
        let local =
            local.filter(|own| offset.saturating_add(count) <= own.size).ok_or(End::Undefined)?;
        Ok((local, offset..offset + count))
    }
}

pub fn to_bytes(datum: Datum, bits: u8, endian: Endian) -> Bytes {
    let mut bytes = [0; 16];
    let bytes = &mut bytes[..bits.div_ceil(8).into()];
    let (pattern, tagged): (_, fn(u8) -> Byte) = match datum {
        Datum::Known(pattern) if bits.is_multiple_of(8) => (pattern, Byte::Known),
        Datum::Local(address) => (address.into(), Byte::OfLocal),
        _ => (0, |_| Byte::Unknown),
    };
    encode(pattern, bytes, endian);
    bytes.iter().copied().map(tagged).collect()
}

pub fn from_bytes(bytes: &[Byte], pointer_bits: u8, endian: Endian) -> Datum {
    let pattern = |part: fn(&Byte) -> Option<u8>| {
        Some(decode(&bytes.iter().map(part).collect::<Option<SmallVec<[_; 16]>>>()?, endian))
    };
    let known = pattern(Byte::known);
    let local = || {
        let address =
            pattern(|byte| if let Byte::OfLocal(own) = byte { Some(*own) } else { None })?;
        (bytes.len() * 8 == usize::from(pointer_bits)).then_some(Datum::Local(address as u64))
    };
    known.map(Datum::Known).or_else(local).unwrap_or(Datum::Unknown)
}

/// Whether the model has nothing of its own there: no code, no constant and no stack.
pub fn is_free(address: u64, map: &MemoryMap) -> bool {
    const LARGEST_FRAME: u64 = 1 << 24;
    !(map.caller - 0x1000..map.externals).contains(&address)
        && address.abs_diff(map.stack) > LARGEST_FRAME
}
