//! Builds `runner.c` for a machine, and has it run instructions.

use crate::common::{not_run, optional_program, write};
use crate::machines::{Cell, Machine, Values};
use crate::renew::output;
use itertools::Itertools;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// The bytes that a register, or a group of flags, is loaded from and saved to.
const CELL: usize = 128;
/// The bytes that there are for the instructions.
pub const SLOT: usize = 16;
const STATES: usize = 24;
const ARENA: std::ops::Range<u64> = 0x1_0000..0x2000_0000;
/// An instruction may wait for ever, and an emulator may hang.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Runner<'a> {
    machine: &'a Machine,
    folder: TempDir,
}

pub struct Request<'a> {
    pub code: &'a [u8],
    /// For each cell, whether the results must stay the same when it holds something else.
    pub is_unused: Vec<bool>,
}

/// What an instruction did from one state.
pub struct Run {
    pub loads: bool,
    pub stores: bool,
    pub depends_on_unused: bool,
    pub changes: Vec<Change>,
}

pub struct Change {
    pub cell: usize,
    pub old: Vec<u64>,
    pub new: Vec<u64>,
}

impl<'a> Runner<'a> {
    /// `None` if a program is missing.
    pub fn build(machine: &'a Machine) -> Option<Self> {
        let clang = optional_program(&["clang-22"])?;
        optional_program(&["llvm-mc-22"])?;
        match machine.emulator.split_whitespace().next() {
            Some(emulator) => require_recent(emulator)?,
            None => require_host()?,
        }
        let (folder, cells) = (tempfile::tempdir().unwrap(), machine.cells());
        let states = write(folder.path(), "states", states(machine, &cells));
        write(folder.path(), "runner.c", include_str!("runner.c"));
        write(folder.path(), "glue.s", glue(machine, &cells, &states));
        let script = format!(
            "SECTIONS {{ . = {}; .arena : {{ *(.bss.arena) }} . += 0x100000; .text : {{ *(.text* .rodata*) }} \
             . = ALIGN(0x10000); .slots : {{ *(.slots) }} . = ALIGN(0x10000); .data : {{ *(.data*) }} .got : {{ *(.got) }} \
             .bss : {{ *(.bss) }} }}",
            ARENA.start
        );
        write(folder.path(), "runner.ld", script);
        let calls = "READ WRITE EXIT SIGALTSTACK SIGACTION MPROTECT".split(' ');
        let sizes = [("CELL", CELL), ("CELLS", cells.len()), ("SLOT", SLOT), ("STATES", STATES)];
        let arena = [("ARENA_START", ARENA.start as usize), ("ARENA_END", ARENA.end as usize)];
        let constants = calls.zip(machine.calls).chain(sizes).chain(arena);
        output(
            Command::new(clang)
                .current_dir(&folder)
                .args(["-c", "-O1", "-ffreestanding", "-fno-pic", "-target", machine.triple])
                .args(machine.flags.split_whitespace())
                .args(constants.map(|(name, value)| format!("-D{name}={value}")))
                .args(["runner.c", "glue.s"]),
        );
        let libraries = output(Command::new("rustc").args(["--print", "target-libdir"]));
        output(
            Command::new(Path::new(libraries.trim()).with_file_name("bin/rust-lld"))
                .current_dir(&folder)
                .args("-flavor gnu -T runner.ld -e land runner.o glue.o -o runner".split(' ')),
        );
        Some(Self { machine, folder })
    }

    /// For each request, the runs that came to their end.
    pub fn run(&self, requests: &[Request]) -> Vec<Vec<Run>> {
        let mut all = Vec::new();
        while all.len() < requests.len() {
            // Each start of the runner gets a part, so that few answers are held as bytes.
            let part = &requests[all.len()..requests.len().min(all.len() + 500)];
            let (answers, end) = (self.answers(part), all.len() + part.len());
            let mut rest = &answers[..];
            while let Some(runs) =
                (0..STATES).map(|_| self.parse(&mut rest)).collect::<Option<Vec<_>>>()
            {
                all.push(runs.into_iter().flatten().collect());
            }
            // The next one ended the emulator.
            if all.len() < end {
                all.push(Vec::new());
            }
        }
        all
    }

    fn answers(&self, requests: &[Request]) -> Vec<u8> {
        let mut input = Vec::new();
        for request in requests {
            input.extend(request.code);
            input.extend(request.is_unused.iter().copied().map(u8::from));
        }
        let [program, answers, errors] =
            ["runner", "answers", "errors"].map(|name| self.folder.path().join(name));
        let mut words = self.machine.emulator.split_whitespace().chain(program.to_str());
        let mut child = Command::new(words.next().unwrap())
            .args(words)
            .current_dir(&self.folder)
            .stdin(File::open(write(self.folder.path(), "input", input)).unwrap())
            .stdout(File::create(&answers).unwrap())
            .stderr(File::create(&errors).unwrap())
            .spawn()
            .unwrap();
        let (mut length, mut progress) = (0, Instant::now());
        while child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(10));
            if std::mem::replace(&mut length, answers.metadata().unwrap().len()) != length {
                progress = Instant::now();
            } else if progress.elapsed() > PATIENCE {
                child.kill().unwrap();
            }
        }
        let (name, errors) = (self.machine.name, std::fs::read_to_string(errors).unwrap());
        assert_ne!(child.wait().unwrap().code(), Some(1), "{name} cannot load a state: {errors}");
        std::fs::read(answers).unwrap()
    }

    /// `None` at the end of the answers, where an emulator may have printed its last words.
    fn parse(&self, answers: &mut &[u8]) -> Option<Option<Run>> {
        let mut take = |count| answers.split_off(..count);
        let &[has_ended @ (0 | 1), loads, stores, depends, count] = take(5)? else { return None };
        let decode =
            if self.machine.is_big_endian() { u64::from_be_bytes } else { u64::from_le_bytes };
        let words = |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(decode).collect();
        let change = |_| {
            Some(Change {
                cell: take(1)?[0].into(),
                old: words(take(CELL)?),
                new: words(take(CELL)?),
            })
        };
        let changes = (0..count).map(change).collect::<Option<_>>()?;
        let [loads, stores, depends_on_unused] = [loads, stores, depends].map(|own| own != 0);
        Some((has_ended != 0).then_some(Run { loads, stores, depends_on_unused, changes }))
    }
}

/// QEMU lacks AVX-512, and takes several of x86's system instructions for others.
fn require_host() -> Option<()> {
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    if is_x86_feature_detected!("avx") {
        return Some(());
    }
    not_run("Linux on an x86_64 processor with AVX");
    None
}

/// An older QEMU lacks registers that the states have.
fn require_recent(emulator: &str) -> Option<()> {
    let banner = output(Command::new(optional_program(&[emulator])?).arg("--version"));
    let major = banner.split_once("version ").unwrap().1.split('.').next().unwrap();
    let is_recent = major.parse::<u32>().unwrap() >= 10;
    if !is_recent {
        not_run(&format!("{emulator} 10.0"));
    }
    is_recent.then_some(())
}

/// A run needs one register to address the cells, and cannot see that one change, so the states take
/// turns with two.
fn glue(machine: &Machine, cells: &[Cell], states: &Path) -> String {
    let run = |(index, base): (usize, &str)| {
        let at =
            |symbol, cell| machine.address.replace("<at>", &format!("{symbol}+{}", cell * CELL));
        let advance = |by: isize| machine.advance.replace("<by>", &by.to_string());
        let is_own = |cell: &Cell| cell.general.as_ref().is_some_and(|name| base.ends_with(name));
        let own = cells.iter().position(is_own).unwrap();
        let others = |text: fn(&Cell) -> &str| {
            cells.iter().enumerate().map(move |(at, cell)| if at == own { "" } else { text(cell) })
        };
        [
            format!(".globl run_{index}, slot_{index}\n.type run_{index}, %function\nrun_{index}:"),
            at("before", 0),
            others(|cell| &cell.load).join(&format!("\n{}\n", advance(CELL as isize))),
            at("before", own),
            cells[own].load.clone(),
            format!(".balign {SLOT}\nslot_{index}:\n{}\n.balign {SLOT}", machine.nop),
            at("after", cells.len() - 1),
            others(|cell| &cell.save).rev().join(&format!("\n{}\n", advance(-(CELL as isize)))),
            machine.finish.to_owned(),
        ]
        .join("\n")
        .replace("<b>", base)
    };
    format!(
        ".globl land, system_call, states\n.type land, %function\n.type system_call, %function\n{}\n\
         .section .slots, \"awx\", %progbits\n.balign {SLOT}\n{}\n\
         .data\n.balign 64\nstates: .incbin {states:?}\n",
        machine.glue,
        machine.bases.into_iter().enumerate().map(run).join("\n")
    )
    .replace("; ", "\n")
}

fn states(machine: &Machine, cells: &[Cell]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let encode = if machine.is_big_endian() { u64::to_be_bytes } else { u64::to_le_bytes };
    let mut bytes = Vec::new();
    for (state, (index, cell)) in (0..STATES).cartesian_product(cells.iter().enumerate()) {
        // Both registers that address the cells meet each kind of state.
        let kind = state / 2 % 6;
        for word in 0..CELL / 8 {
            let value = match cell.values {
                Values::General if kind < 2 => pointer(&mut random),
                // A pair may be an address and a length.
                Values::General if kind < 4 && index % 2 == kind % 2 => pointer(&mut random),
                Values::General if kind < 4 => random.u64(1..32),
                Values::Lanes if kind == 0 => pointer(&mut random),
                Values::General | Values::Lanes if kind == 5 => random.u64(..),
                Values::General | Values::Lanes => extreme(&mut random),
                // A sticky flag is seen to be set only where it was clear.
                Values::Sticky { fixed, .. } if state < STATES - 6 => fixed,
                Values::Sticky { free, fixed } => random.u64(..) & free | fixed,
                Values::Flags(free) => random.u64(..) & free,
                Values::Image(start) => {
                    start.get(word).copied().unwrap_or_else(|| extreme(&mut random))
                }
            };
            bytes.extend(encode(value));
        }
    }
    bytes
}

/// One to which another can be added, even when it is scaled.
fn pointer(random: &mut fastrand::Rng) -> u64 {
    random.u64(0x40_0000..0x100_0000) & !0xff
}

/// A value that makes some instruction overflow, saturate, or raise an exception.
fn extreme(random: &mut fastrand::Rng) -> u64 {
    let patterns = [
        0,
        u64::MAX,
        0x8000_0000_8000_0000,
        0x8000_8000_8000_8000,
        0x7fff_7fff_7fff_7fff,
        // These are signalling NaNs in several widths.
        0x7ff0_7c01_7f80_7c01,
        0xffff_ffff_7f80_7c01,
        0xffff_ffff_ffff_7c01,
        // RISC-V boxes a narrow float, and MIPS extends a narrow integer.
        0xffff_ffff_8000_0000 | random.u64(..),
        random.u64(..),
    ];
    random.choice(patterns).unwrap()
}
