//! The instructions to try: the examples of a table, assembled, or x86's, drawn from seeded bytes.

use crate::common::write;
use crate::machines::Machine;
use crate::runner::SLOT;
use asmgate::arch::audit::table::Table;
use asmgate::arch::audit::{self, Decoder, InstructionSet, MachineCode, starts_with_any};
use asmgate::machine::{Effects, Text};
use asmgate::model::{Profile, Target};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

pub struct Instruction {
    /// The index of the row that it is an example of.
    pub row: usize,
    pub text: String,
    /// Padded to fill the slot.
    pub code: Vec<u8>,
    pub effects: Option<Effects>,
    /// The registers that `Effects::reads` leaves out on purpose, though they reach a result.
    pub passed_through: Vec<String>,
}

/// An instruction as the assembler prints it, with its bytes.
type Encoded<'a> = (&'a str, Vec<u8>);

/// x86's instructions that merge a lane into a register other than their destination.
const MERGING: &str = "vpinsr vinsert vmovlp vmovhp vmovlhps vmovhlps vmovss vmovsd vcvtsi2 vcvtusi2 \
    vcvtss2sd vcvtsd2ss vsqrtss vsqrtsd vrcpss vrsqrtss vroundss vroundsd";

/// What RISC-V's vector instructions are also tried after.
const GROUPINGS: [&str; 5] = ["e8, m2", "e16, m4", "e32, mf2", "e32, m2", "e64, m8"];

pub fn instruction_set(arch: &str) -> Box<dyn InstructionSet> {
    let cfg = format!("target_arch=\"{arch}\"\ntarget_os=\"linux\"\ntarget_feature=\"sse\"");
    audit::of(&Target::new(Profile::plain(arch).into(), &cfg, &serde_json::Value::Null)).unwrap()
}

/// Of at most `count` rows. Those of the table that are for other processors do not count.
pub fn sample(machine: &Machine, count: usize) -> Vec<Instruction> {
    let all = if machine.family == "x86" { draw(machine, count) } else { examples(machine) };
    let mut rows = all.iter().map(|own| own.row).dedup().collect_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    let chosen: BTreeSet<_> = rows.into_iter().take(count).collect();
    all.into_iter().filter(|own| chosen.contains(&own.row)).collect()
}

pub fn table(family: &str) -> Table {
    let path = format!("{}/xtask/src/arch/{family}/effects.tsv", env!("CARGO_MANIFEST_DIR"));
    Table::new(std::fs::read_to_string(path).unwrap().leak())
}

fn examples(machine: &Machine) -> Vec<Instruction> {
    let mut sources = Vec::new();
    for (index, row) in table(machine.family).rows().enumerate() {
        // These are about the instructions after them.
        if starts_with_any(row.mnemonic, "it vpt vpst movprfx") {
            continue;
        }
        let text = format!("{} {}", row.mnemonic, row.example);
        if machine.family == "riscv" && row.shape.contains('v') {
            let text = with_aligned_groups(&text);
            let after =
                |grouping| (index, format!("vsetivli zero, 31, {grouping}, ta, ma\n{text}"));
            sources.extend(GROUPINGS.map(after));
            sources.push((index, text));
        } else {
            sources.push((index, text));
        }
    }
    assemble(machine, &sources)
}

fn with_aligned_groups(text: &str) -> String {
    let (text, mut groups) = (Text::parse(text), ["v8", "v16", "v24"].into_iter());
    let is_group = |own: &str| own.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
    let mut operands = text
        .operands
        .iter()
        .map(|&own| if is_group(own) { groups.next().unwrap_or("v0") } else { own });
    format!("{} {}", text.mnemonic, operands.join(", "))
}

/// Leaves out those that do not assemble. The effects are of the text that LLVM prints, as in `audit`.
pub fn assemble(machine: &Machine, sources: &[(usize, String)]) -> Vec<Instruction> {
    let folder = tempfile::tempdir().unwrap();
    let texts = [machine.nop].into_iter().chain(sources.iter().map(|(_, text)| &**text));
    let prologue = if machine.family == "mips" { ".set noreorder\n.set noat\n" } else { "" };
    let mut source = texts.enumerate().map(|(at, text)| format!("case_{at}:\n{text}\n")).join("");
    if machine.family == "powerpc" {
        // The assembler takes only the numbers of the registers that it prints by name.
        let name =
            regex::Regex::new(r"\b(r|f|fp|v|vs|vsp|acc|wacc|dmr|dmrp|dmrrowp)(\d+)\b").unwrap();
        source = name.replace_all(&source, "$2").into_owned();
    }
    let output = Command::new("llvm-mc-22")
        .args([
            "-show-encoding",
            "-triple",
            machine.triple,
            &format!("-mattr={}", machine.features),
        ])
        .args(machine.options.split_whitespace())
        .arg(write(folder.path(), "cases.s", format!("{prologue}{source}")))
        .output()
        .unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    let mut cases = listing.split("case_").skip(1).map(encodings);
    let nop = cases.next().flatten().unwrap().remove(0).1;
    let set = instruction_set(machine.arch);
    let Decoder::Text(decoder) = set.decoder() else { panic!("x86 has no table") };
    let instruction = |((row, source), lines): (&(usize, String), Option<Vec<Encoded>>)| {
        let lines = lines.filter(|lines| lines.len() == source.lines().count())?;
        let texts = lines.iter().map(|(text, _)| *text).collect_vec();
        let (last, earlier) = texts.split_last()?;
        let mut effects = decoder.effects(&Text::parse(last), earlier);
        for (effects, line) in effects.iter_mut().zip(earlier) {
            effects.writes.extend(decoder.effects(&Text::parse(line), &[])?.writes);
        }
        let code = lines.iter().flat_map(|(_, bytes)| bytes).chain(nop.iter().cycle());
        let (text, code) =
            (texts.join("; ").replace('\t', " "), code.take(SLOT).copied().collect());
        Some(Instruction { row: *row, text, code, effects, passed_through: Vec::new() })
    };
    sources.iter().zip_eq(cases).filter_map(instruction).collect()
}

/// Each instruction of a listing with its bytes, or `None` if one needs a relocation.
fn encodings(listing: &str) -> Option<Vec<(&str, Vec<u8>)>> {
    // MIPS puts directives around `rdhwr`, and the bytes after them.
    let lines = listing.lines().tuple_windows().filter_map(|(earlier, line)| {
        let (text, bytes) = line.split_once(" encoding: [")?;
        Some((if text.trim().starts_with(".set") { earlier } else { text }, bytes))
    });
    lines
        .map(|(text, bytes)| {
            let byte = |own: &str| u8::from_str_radix(own.strip_prefix("0x")?, 16).ok();
            let bytes = bytes.trim_end_matches(']').split(',').map(byte).collect::<Option<_>>()?;
            Some((text.trim_end_matches(['/', '@', '#']).trim(), bytes))
        })
        .collect()
}

/// A row is a code of iced-x86 with or without memory, a mask and `rep`.
fn draw(machine: &Machine, count: usize) -> Vec<Instruction> {
    use iced_x86::{DecoderOptions, Register};
    let (mut random, mut rows) = (fastrand::Rng::with_seed(1), BTreeMap::new());
    let bits = if machine.arch == "x86" { 32 } else { 64 };
    for _ in 0..count.saturating_mul(20).min(3_000_000) {
        let bytes = x86_bytes(&mut random, bits);
        let own = iced_x86::Decoder::new(bits, &bytes, DecoderOptions::NONE).decode();
        // Any other address may be one of the runner's own.
        let is_near = (own.memory_displacement32() as i32).unsigned_abs() < 0x1_0000
            && !own.is_ip_rel_memory_operand();
        if !own.is_invalid() && is_near {
            let has_memory = own.memory_base() != Register::None;
            let row = (
                own.code(),
                has_memory,
                own.op_mask() != Register::None,
                own.is_string_instruction() && own.has_rep_prefix(),
            );
            // An address is best aligned.
            let sample =
                (!own.memory_displacement32().is_multiple_of(64), bytes[..own.len()].to_vec());
            let known = rows.entry(row).or_insert_with(|| sample.clone());
            if known.0 && !sample.0 {
                *known = sample;
            }
        }
    }
    let set = instruction_set(machine.arch);
    let Decoder::Bytes(decoder) = set.decoder() else { panic!("x86 is decoded from bytes") };
    let instruction = |(row, (_, bytes)): (usize, (bool, Vec<u8>))| {
        let code = bytes.iter().copied().pad_using(SLOT, |_| 0x90).collect();
        let block = MachineCode { bytes, relocations: Vec::new() };
        let decoded = decoder.decode(&block, "", false).unwrap().remove(0);
        let Text { mnemonic, operands, .. } = Text::parse(&decoded.shown);
        let passed_through = if starts_with_any(mnemonic, "fxsave xsave") {
            audit::numbered("xmm[0-31] k[0-7]").collect()
        } else if starts_with_any(mnemonic, MERGING) && operands.len() > 2 {
            vec![operands[1].to_owned()]
        } else {
            Vec::new()
        };
        Instruction {
            row,
            text: decoded.shown.clone(),
            code,
            effects: decoded.effects,
            passed_through,
        }
    };
    rows.into_values().enumerate().map(instruction).collect()
}

fn x86_bytes(random: &mut fastrand::Rng, bits: u32) -> Vec<u8> {
    let [a, b, c, opcode, operands, index] = random.u64(..).to_le_bytes()[..6].try_into().unwrap();
    // Many instructions require that the field for a further register is unused.
    let b = if random.bool() { b | 0x78 } else { b };
    let mut bytes = match random.u8(..4) {
        0 => vec![0xc4, a & 0xe0 | random.u8(1..4), b],
        1 => vec![
            0x62,
            a & 0xf0 | random.u8(1..7),
            b | 4,
            c & if random.bool() { 0x68 } else { 0xff },
        ],
        _ => {
            let prefix = random.choice([&[][..], &[], &[0x66], &[0xf2], &[0xf3]]).unwrap();
            let map = random.choice([&[][..], &[], &[0x0f], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]]);
            [prefix, &[0x40 | a & 0xf][..usize::from(c & 1 == 1 && bits == 64)], map.unwrap()]
                .concat()
        }
    };
    bytes.extend([opcode, operands, index, random.u8(..)]);
    bytes.resize(15, 0);
    bytes
}
