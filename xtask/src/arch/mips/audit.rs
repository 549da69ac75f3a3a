//! MIPS: what `audit` needs.

use super::lift::registers::{AT, BANKS, FCC, FPR, GPR, HI, LO, MSA_UPPER, RA, SP};
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Control, Effects, Number, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

const CONTROL: Bank = FCC.listed(&["fcsr"], Size::Bits(32));
const ALL_BANKS: &[Bank] = &joined::<{ BANKS.len() + 1 }>(BANKS, &[CONTROL]);
const FCSR: Register = CONTROL.at(0);

const CALLS_O32: LinuxCalls = LinuxCalls {
    read: 4003,
    write: 4004,
    getpid: 4020,
    gettid: 4222,
    exit: 4001,
    exit_group: 4246,
    rt_sigreturn: 4193,
};
const CALLS_N64: LinuxCalls = LinuxCalls {
    read: 5000,
    write: 5001,
    getpid: 5038,
    gettid: 5178,
    exit: 5058,
    exit_group: 5205,
    rt_sigreturn: 5211,
};

struct Mips {
    facts: Facts,
    runs_linux: bool,
    is_64: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let (names, is_64) = (names(), target.arch().starts_with("mips64"));
    // Where the registers are 32 bits wide, an odd one is half of the even one before it.
    let floats = (0..32).step_by(2).map(|number| format!("$f{number}")).collect();
    let facts = Facts {
        classes: vec![
            Class::new("reg", "$[16-23] $[4-6] $[8-15] $24 $7 $3 $2 $25"),
            Class { name: "freg", registers: floats },
        ],
        // Flushing to zero, the traps, and the rounding mode.
        float_controls: vec![FloatControl::zero_by_default(
            FCSR,
            0x0100_0f83,
            !target.has_feature("soft-float"),
        )],
        reserved: names.registers("$[26-28]"),
        frame_pointer: Some(GPR.at(30)),
        link: Some(RA),
        is_link_nameable: false,
        scratch: FCC.all().chain([AT, HI, LO]).collect(),
        conventions: vec![names.parts("$[2-15] $[24-25]")],
        returned: names.registers("$2 $7 $f[0-1]"),
        further_results: names.registers("$3 $f[2-3]"),
        home_area: if is_64 { 0 } else { 16 },
        fallbacks: &[("+virt,+mt,+dsp,+msa", ""), ("", ".set mips64r5")],
        ..Facts::new(ALL_BANKS, names)
    };
    Some(Box::new(Mips { facts, runs_linux: runs_linux(target), is_64 }))
}

fn names() -> Names {
    let mut names = Names::default();
    names.add_numbered("$", 32, |n| Named::new("r", GPR.get(n).filter(|_| n > 0)));
    for (name, register) in [("$gp", GPR.at(28)), ("$sp", SP), ("$fp", GPR.at(30)), ("$ra", RA)] {
        names.add(name, Named::new("r", [register]));
    }
    // As a template may write them under o32.
    for (prefix, numbers) in [("$v", 2..4), ("$a", 4..8), ("$t", 8..16), ("$s", 16..24)] {
        names.add_numbered(prefix, numbers.len(), |n| Named::new("r", [GPR.at(numbers.start + n)]));
    }
    for name in ["$zero", "$hwr_cpunum", "$hwr_synci_step", "$hwr_cc", "$hwr_ccres"] {
        names.add(name, Named::new("r", []));
    }
    names.add_numbered("$f", 32, |n| Named::new("f", [FPR.at(n), MSA_UPPER.at(n)]).low(64));
    names.add_numbered("$fcc", 8, |n| Named::new("c", [FCC.at(n)]));
    // LLVM's implicit operands.
    for (name, register) in [("HI0", HI), ("HI0_64", HI), ("LO0", LO), ("LO0_64", LO)] {
        names.add(name, Named::new("acc", [register]));
    }
    names
}

impl InstructionSet for Mips {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn prologue(&self, _: bool) -> &'static str {
        ".set at\n.set macro\n.set reorder"
    }

    /// Control register 31 is the whole of FCSR.
    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let [name, "$31" | "$ra"] = text.exactly()? else { return None };
        let general = self.facts.names.register(name);
        match text.mnemonic {
            "cfc1" => cpu.write(general?, cpu.read(FCSR).sign_extend(cpu.description.word_bits)),
            "ctc1" => cpu.write(FCSR, general.map_or(cpu.word(0), |own| cpu.read(own)).low(32)),
            _ => return None,
        }
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }
}

impl TextDecoder for Mips {
    fn effects(&self, text: &Text, earlier: &[&str]) -> Option<Effects> {
        let mnemonic = text.mnemonic;
        match mnemonic {
            // Linux's tools/include/nolibc/arch-mips.h for o32. In musl's arch/mips64/syscall_arch.h,
            // `$8` and `$9` hold arguments and are preserved.
            "syscall" if self.runs_linux => {
                let overwritten = self.facts.names.registers("$[1-3] $7 $[10-15] $[24-25]");
                let temporaries = GPR.each(8..10).filter(|_| !self.is_64).chain([HI, LO]);
                let calls = if self.is_64 { CALLS_N64 } else { CALLS_O32 };
                return Some(
                    calls
                        .call(Number::In(GPR.at(2)), GPR.at(5))
                        .writing(overwritten)
                        .writing(temporaries),
                );
            }
            // The assembler's own checks in a division, for zero and for overflow.
            "break" if is_any(text.rest, "6 7") => {
                return Some(Effects {
                    overrides_lifter: true,
                    ..Effects::default().with_control(Control::Stop)
                });
            }
            "syscall" | "break" | "sdbbp" | "hypcall" => return Some(Effects::of(Purpose::Trap)),
            "eret" | "eretnc" | "deret" => {
                return Some(Effects::default().with_control(Control::Leave));
            }
            _ => {}
        }
        let Found { mut effects, has_address, .. } =
            TABLE.find(mnemonic, text, &self.facts.names)?;
        effects.loads = has_address && mnemonic.starts_with('l');
        effects.stores = has_address && mnemonic.starts_with('s') && mnemonic != "synci";
        effects.reads_every_bit = starts_with_any(mnemonic, "ddiv dmod dmuh");
        let system = |effects: Effects, purpose| Effects { purpose: Some(purpose), ..effects };
        // A coprocessor's registers are printed like the general ones, so only the first operand counts.
        let first = text.operands.first().and_then(|name| self.facts.names.get(name));
        let general = || first.into_iter().flat_map(|named| &named.whole).map(|part| part.register);
        let (from, to) =
            (Effects::default().writing(general()), Effects::default().reading(general()));
        Some(match mnemonic.trim_start_matches('d') {
            "i" | "ei" => system(from, Purpose::InterruptMask),
            // Register 12 is Status, which enables interrupts.
            "mtc0" if text.operands.get(1) == Some(&"$12") => system(to, Purpose::InterruptMask),
            // Control register 28 shows only the settings of FCSR.
            "ctc1" if is_any(text.operands.get(1)?, "$28 $gp") => {
                system(to.writing([FCSR]), Purpose::SystemWrite)
            }
            "mtc0" | "mthc0" | "mtc2" | "mthc2" | "ctc1" | "mtgc0" | "mthgc0" => {
                system(to, Purpose::SystemWrite)
            }
            // Register 29 is the thread pointer.
            "rdhwr" if text.operands.get(1) == Some(&"$29") => from,
            "mfc0" | "mfhc0" | "mfc2" | "mfhc2" | "cfc1" | "mfgc0" | "mfhgc0" | "rdhwr" => {
                system(from, Purpose::ChangingRead)
            }
            _ if mnemonic.starts_with("tlb") => system(effects, Purpose::SystemWrite),
            // The second half of an unaligned load completes its register.
            "lwl" | "lwr" | "ldl" | "ldr" => {
                let mut others = earlier.iter().map(|line| Text::parse(line));
                let completes = others.any(|own| {
                    own.mnemonic
                        .strip_prefix(&mnemonic[..2])
                        .is_some_and(|side| is_any(side, "l r"))
                        && own.mnemonic != mnemonic
                        && own.operands.first() == text.operands.first()
                });
                Effects { overrides_lifter: completes, ..effects }
            }
            "mfhi" => effects.reading([HI]),
            "mflo" => effects.reading([LO]),
            "lwc2" | "ldc2" | "lwc3" | "ldc3" => Effects { writes: Vec::new(), ..effects },
            "cache" | "synci" => system(effects, Purpose::Barrier),
            _ => effects,
        })
    }
}
