//! Addresses for chunks, external symbols and the global offset table.

use super::{Assembly, ChunkId, Statement};
use crate::machine::{DataDirective, MemoryMap, Processor, Text};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

/// Every chunk starts at a multiple of this, with a gap before it that nothing can read.
const CHUNK_ALIGNMENT: u64 = 16;

type FxIndexSet<T> = IndexSet<T, FxBuildHasher>;

/// For a static, the bytes around its address that code may reach. Two layouts may share the table.
pub type Rooms = Rc<RefCell<FxHashMap<Box<str>, Range<i64>>>>;

pub struct Layout<'a> {
    pub assembly: Box<dyn Assembly<'a> + 'a>,
    pub processor: Box<dyn Processor>,
    pub map: MemoryMap,
    /// In the order of their addresses.
    chunks: RefCell<Vec<Rc<Chunk<'a>>>>,
    positions: RefCell<FxHashMap<ChunkId, usize>>,
    pub rooms: Rooms,
    /// Each with its address and the end of its room, in that order.
    externals: RefCell<IndexMap<Rc<str>, Range<u64>, FxBuildHasher>>,
    got: RefCell<FxIndexSet<i64>>,
}

/// Code and data are in the order of their addresses, and labels in that of their names.
#[derive(Default)]
pub struct Chunk<'a> {
    pub id: ChunkId,
    pub start: u64,
    pub end: u64,
    pub labels: Vec<(&'a str, u64)>,
    pub code: Vec<Code<'a>>,
    pub data: Vec<Datum<'a>>,
}

pub struct Code<'a> {
    pub address: u64,
    pub size: u64,
    pub text: &'a str,
    /// `Some` for an `asm!` block.
    pub inline_asm: Option<Vec<&'a str>>,
}

pub struct Datum<'a> {
    pub address: u64,
    pub bytes: u64,
    pub expression: &'a str,
    pub modifier: Option<&'static str>,
}

impl<'a> Layout<'a> {
    pub fn new(
        assembly: Box<dyn Assembly<'a> + 'a>,
        processor: Box<dyn Processor>,
        map: MemoryMap,
    ) -> Self {
        let (chunks, positions, rooms, externals, got) = Default::default();
        Self { assembly, processor, map, chunks, positions, rooms, externals, got }
    }

    pub fn chunk(&self, id: ChunkId) -> Rc<Chunk<'a>> {
        let (mut chunks, mut positions) = (self.chunks.borrow_mut(), self.positions.borrow_mut());
        let position = *positions.entry(id).or_insert_with(|| {
            let start = chunks.last().map_or(self.map.image, |last| last.end + 1);
            let start = start.next_multiple_of(CHUNK_ALIGNMENT);
            chunks.push(Rc::new(Chunk::new(
                id,
                start,
                self.assembly.statements(id),
                &*self.processor,
            )));
            chunks.len() - 1
        });
        chunks[position].clone()
    }

    pub fn chunk_at(&self, address: u64) -> Option<Rc<Chunk<'a>>> {
        let chunks = self.chunks.borrow();
        let chunk = chunks.get(chunks.partition_point(|chunk| chunk.end <= address))?;
        (chunk.start <= address).then(|| chunk.clone())
    }

    pub fn external(&self, name: &str) -> u64 {
        let mut externals = self.externals.borrow_mut();
        if let Some(known) = externals.get(name) {
            return known.start;
        }
        let room = self.rooms.borrow().get(name).cloned().unwrap_or_default();
        let spacing = self.map.external_spacing;
        let [before, after] =
            [room.start, room.end].map(|own| own.unsigned_abs().next_multiple_of(spacing));
        let address = externals.last().map_or(self.map.externals, |(_, last)| last.end) + before;
        externals.insert(name.into(), address..address + after.max(spacing));
        address
    }

    pub fn externals(&self) -> Vec<(u64, Rc<str>)> {
        self.externals.borrow().iter().map(|(name, room)| (room.start, name.clone())).collect()
    }

    /// The addresses that the external symbols take up.
    pub fn external_span(&self) -> Range<u64> {
        self.map.externals..self.externals.borrow().last().map_or(0, |(_, last)| last.end)
    }

    pub fn clear(&self) {
        self.chunks.borrow_mut().clear();
        self.positions.borrow_mut().clear();
        self.externals.borrow_mut().clear();
        self.got.borrow_mut().clear();
    }

    pub fn external_at(&self, address: u64) -> Option<Rc<str>> {
        let externals = self.externals.borrow();
        let index = externals.binary_search_by_key(&address, |_, room| room.start).ok()?;
        externals.get_index(index).map(|(name, _)| name.clone())
    }

    /// The address of the entry that holds `value`.
    pub fn got_entry(&self, value: i64) -> u64 {
        self.map.got + self.got.borrow_mut().insert_full(value).0 as u64 * self.pointer_bytes()
    }

    pub fn got_value(&self, address: u64) -> Option<i64> {
        let offset = address.checked_sub(self.map.got)?;
        offset.is_multiple_of(self.pointer_bytes()).then_some(())?;
        self.got.borrow().get_index(usize::try_from(offset / self.pointer_bytes()).ok()?).copied()
    }

    pub fn pointer_bytes(&self) -> u64 {
        u64::from(self.processor.description().pointer_bits / 8)
    }
}

impl<'a> Chunk<'a> {
    pub fn new(
        id: ChunkId,
        start: u64,
        statements: Vec<Statement<'a>>,
        processor: &dyn Processor,
    ) -> Self {
        let mut chunk = Self { id, start, end: start, ..Self::default() };
        // The latest directive with bytes since a label. A function's descriptor has a label after it.
        let mut leading_data = None;
        for statement in statements {
            let (address, count) = (chunk.end, chunk.data.len());
            let mut directive = None;
            match statement {
                Statement::Directive(text) => directive = Some(text),
                Statement::Label(_) => leading_data = None,
                _ => chunk.code.extend(leading_data.take()),
            }
            chunk.append(statement, processor);
            // A processor that reaches data takes it for an instruction, which the model does not know.
            if let Some(text) =
                directive.filter(|_| chunk.data.len() > count && chunk.end > address)
            {
                let as_code = Code { address, size: chunk.end - address, text, inline_asm: None };
                if chunk.code.is_empty() {
                    leading_data = Some(as_code);
                } else {
                    chunk.code.push(as_code);
                }
            }
        }
        chunk.labels.sort_by_key(|&(name, _)| name);
        chunk
    }

    /// A function's symbol stands for its first instruction, even where a descriptor comes first.
    pub fn entry(&self) -> u64 {
        self.code.first().map_or(self.start, |code| code.address)
    }

    pub fn label(&self, name: &str) -> Option<u64> {
        self.places_of(name).first().map(|&(_, address)| address)
    }

    /// Only a numeric label, or one of copied code, has several. They are in the order of their addresses.
    pub fn places_of(&self, name: &str) -> &[(&'a str, u64)] {
        let from_first = &self.labels[self.labels.partition_point(|(own, _)| *own < name)..];
        &from_first[..from_first.partition_point(|(own, _)| *own == name)]
    }

    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.code.binary_search_by_key(&address, |code| code.address).ok()
    }

    fn append(&mut self, statement: Statement<'a>, processor: &dyn Processor) {
        let (text, inline_asm) = match statement {
            Statement::Label(name) => return self.labels.push((name, self.end)),
            Statement::Directive(line) => return self.append_data(&Text::parse(line), processor),
            Statement::Instruction(text) => (text, None),
            Statement::InlineAsm(lines) => ("asm!", Some(lines)),
        };
        let size = processor.instruction_size(text);
        self.code.push(Code { address: self.end, size, text, inline_asm });
        self.end += size;
    }

    fn append_data(&mut self, directive: &Text<'a>, processor: &dyn Processor) {
        let count = || directive.operands.first().and_then(|count| count.parse::<u16>().ok());
        let mut emit = |expression, bytes, modifier| {
            self.data.push(Datum { address: self.end, bytes, expression, modifier });
            self.end += bytes;
        };
        if let Some(DataDirective { bytes, modifier }) =
            processor.data_directive(directive.mnemonic)
        {
            return emit(directive.operands.last().unwrap_or(&""), bytes.into(), modifier);
        }
        let bytes = match directive.mnemonic {
            ".byte" | ".int8" => 1,
            ".short" | ".half" | ".hword" | ".2byte" | ".int16" => 2,
            ".long" | ".word" | ".4byte" | ".int32" => 4,
            ".quad" | ".xword" | ".dword" | ".8byte" | ".int64" => 8,
            ".zero" | ".space" => {
                let fill = directive.operands.get(1).map_or("0", |_| "");
                return emit(fill, count().unwrap_or(0).into(), None);
            }
            ".vbyte" => {
                let value = directive.operands.get(1).unwrap_or(&"");
                return emit(value, count().unwrap_or(0).into(), None);
            }
            ".p2align" => {
                let alignment = 1 << count().unwrap_or(0).min(CHUNK_ALIGNMENT.ilog2() as u16);
                self.end = self.end.next_multiple_of(alignment);
                return;
            }
            // No code that is run reads a string, so it only takes up room.
            _ => return emit("", directive.rest.len() as u64, None),
        };
        directive.operands.iter().for_each(|operand| emit(operand, bytes, None));
    }
}
