//! The code of many blocks that were assembled together, each between two labels of its own.

use super::asm::syntax;
use crate::arch::audit::MachineCode;
use crate::machine::Statement;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use rustc_hash::FxHashMap;

pub const START: &str = "asmgate_start_";
pub const END: &str = "asmgate_end_";

/// These put bytes among the instructions.
const DATA: [&str; 18] = [
    ".byte", ".short", ".hword", ".half", ".long", ".word", ".quad", ".xword", ".dword", ".2byte",
    ".4byte", ".8byte", ".inst", ".insn", ".zero", ".space", ".fill", ".asci",
];

/// The text of one block. Data in its own section counts as an instruction.
#[derive(Default)]
pub struct Sections<'a> {
    pub own: Vec<Statement<'a>>,
    /// The instructions that it puts out of line, with their labels.
    pub others: Vec<Statement<'a>>,
}

/// By the number of the block. A block is missing if it ends in another section.
pub fn statements(assembly: &str) -> FxHashMap<usize, Sections<'_>> {
    let (mut blocks, mut open, mut is_own) = (FxHashMap::default(), Sections::default(), true);
    // Out of line, a label counts only once an instruction follows it.
    let mut labels = Vec::new();
    for line in assembly.lines().map(str::trim_ascii).filter(|line| !syntax::is_comment(line)) {
        let (label, line) =
            syntax::leading_label(line).map_or((None, line), |(label, rest)| (Some(label), rest));
        match label {
            Some(label) if label.starts_with(START) => open = Sections::default(),
            Some(label) if is_own => {
                match label.strip_prefix(END).and_then(|own| own.parse().ok()) {
                    Some(number) => drop(blocks.insert(number, std::mem::take(&mut open))),
                    None => open.own.push(Statement::Label(label)),
                }
            }
            _ => labels.extend(label.map(Statement::Label)),
        }
        let line = syntax::split_comment(line).0;
        let (word, rest) = syntax::first_word(line);
        if let Some(enters_own) = switch_of_section(word, rest) {
            is_own = enters_own;
            labels.clear();
            continue;
        }
        let is_data = DATA.iter().any(|start| word.starts_with(start));
        let is_encoding = word.starts_with(".ins");
        if word.is_empty()
            || rest.starts_with('=')
            || syntax::is_comment(line)
            || (word.starts_with('.') && !is_data)
        {
            continue;
        }
        match is_own {
            true => open.own.push(Statement::Instruction(line)),
            false if is_data && !is_encoding => labels.clear(),
            false => open.others.extend(labels.drain(..).chain([Statement::Instruction(line)])),
        }
    }
    blocks
}

/// Whether a directive that changes the section goes to the one in which blocks start.
fn switch_of_section(directive: &str, rest: &str) -> Option<bool> {
    Some(match directive {
        ".text" | ".subsection" => matches!(rest, "" | "0"),
        ".section" => rest.starts_with("__TEXT,__text") || rest.split(',').next() == Some(".text"),
        ".data" | ".bss" | ".rodata" => false,
        _ => return None,
    })
}

/// The same from an object file.
pub fn machine_code(object: &[u8]) -> object::Result<FxHashMap<usize, MachineCode>> {
    let file = object::File::parse(object)?;
    let marks = |prefix| {
        let number = move |symbol: &object::Symbol| {
            symbol.name().ok()?.strip_prefix(prefix)?.parse::<usize>().ok()
        };
        file.symbols()
            .filter_map(move |own| Some((number(&own)?, (own.section_index()?, own.address()))))
    };
    let ends: FxHashMap<_, _> = marks(END).collect();
    let (mut blocks, mut sections) = (FxHashMap::default(), FxHashMap::default());
    for (number, (index, start)) in marks(START) {
        let Some(&(_, end)) = ends.get(&number).filter(|(own, _)| *own == index) else { continue };
        let section = file.section_by_index(index)?;
        let relocations = sections.entry(index).or_insert_with(|| relocations(&file, &section));
        let (start, end) = (start - section.address(), end - section.address());
        let within = relocations[relocations.partition_point(|(at, _)| *at < start)..].iter();
        let within =
            within.take_while(|(at, _)| *at < end).map(|(at, symbol)| (at - start, symbol.clone()));
        if let Some(bytes) = section.data()?.get(start as usize..end as usize) {
            blocks.insert(
                number,
                MachineCode { bytes: bytes.to_vec(), relocations: within.collect() },
            );
        }
    }
    Ok(blocks)
}

fn relocations(file: &object::File, section: &object::Section) -> Vec<(u64, Option<String>)> {
    let undefined = |target| {
        let RelocationTarget::Symbol(index) = target else { return None };
        let symbol = file.symbol_by_index(index).ok().filter(ObjectSymbol::is_undefined)?;
        symbol.name().ok().map(str::to_owned)
    };
    let mut all: Vec<_> =
        section.relocations().map(|(at, own)| (at, undefined(own.target()))).collect();
    all.sort();
    all
}
