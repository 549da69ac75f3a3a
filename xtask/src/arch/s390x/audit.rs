//! s390x: what `audit` needs.

use super::lift::operands::{ACCESS, BANKS, CC, F, R, RETURN_ADDRESS, V};
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Control, Effects, Number, Part, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

const CONTROL: Bank = BANKS[BANKS.len() - 1].listed(&["fpc"], Size::Bits(32));
const ALL_BANKS: &[Bank] = &joined::<{ BANKS.len() + 1 }>(BANKS, &[CONTROL]);
const FPC: Register = CONTROL.at(0);

const CALLS: LinuxCalls = LinuxCalls {
    read: 3,
    write: 4,
    getpid: 20,
    gettid: 236,
    exit: 1,
    exit_group: 248,
    rt_sigreturn: 173,
};

struct S390x {
    facts: Facts,
    runs_linux: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let names = names();
    // An instruction on a pair names the even register, so the odd ones go last.
    let general = "%r6 %r8 %r12 %r4 %r10 %r7 %r9 %r13 %r5 %r3 %r2 %r1 %r14";
    let mut any = Class::new("reg", general);
    any.registers.push("%r0".to_owned());
    let facts = Facts {
        classes: vec![
            any,
            Class::new("reg_addr", general),
            Class::new("freg", "%f[0-15]"),
            Class::new("vreg", "%v[0-31]"),
        ],
        flags: vec![Part::whole(CC)],
        // The masks of the traps, and the decimal and the binary rounding mode.
        float_controls: vec![FloatControl::zero_by_default(FPC, 0xfc00_0077, true)],
        reserved: ACCESS.each(0..2).collect(),
        frame_pointer: Some(R.at(11)),
        link: Some(RETURN_ADDRESS),
        conventions: vec![names.parts("r[0-5] r14 f[0-7]")],
        returned: names.registers("r2 f0"),
        further_results: names.registers("r3 f2 f4 f6"),
        fallbacks: &[("", ".machine z16")],
        ..Facts::new(ALL_BANKS, names)
    };
    Some(Box::new(S390x { facts, runs_linux: runs_linux(target) }))
}

fn names() -> Names {
    let mut names = Names::default();
    for sign in ["", "%"] {
        names.add_numbered(&format!("{sign}r"), 16, |n| Named::new("r", [R.at(n)]));
        // A float is the left half of a vector, and a short one lies at its left.
        names.add_numbered(&format!("{sign}f"), 16, |n| {
            Named::new("f", [F.at(n), V.at(n)]).low(64).converting()
        });
        names.add_numbered(&format!("{sign}v"), 32, |n| {
            Named::new("v", [F.at(n), V.at(n)]).converting()
        });
        names.add_numbered(&format!("{sign}a"), 16, |n| Named::new("a", [ACCESS.at(n)]));
    }
    names.add("%cc", Named::new("cc", [CC]));
    names
}

impl InstructionSet for S390x {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let general = || R.find(text.rest);
        let number = || Some(cpu.constant(text.rest.parse().ok()?, 32));
        match text.mnemonic {
            "spm" => cpu.write(CC, cpu.read(general()?).field(28, 2)),
            "efpc" => cpu.write(general()?, cpu.read(general()?).insert(0, cpu.read(FPC))),
            "sfpc" => cpu.write(FPC, cpu.read(general()?).low(32)),
            "srnm" => write_bits(cpu, FPC, 0x7, number()? & 0x3),
            "srnmb" => write_bits(cpu, FPC, 0x7, number()?),
            "srnmt" => write_bits(cpu, FPC, 0x70, number()? << 4),
            _ => return None,
        }
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    /// In an address, r0 stands for zero.
    fn demands(&self, text: &Text) -> Vec<Demand> {
        let addresses = text.operands.iter().filter_map(|own| Some(own.split_once('(')?.1));
        let destination = text.operands.last().filter(|_| is_any(text.mnemonic, "br basr balr"));
        let registers =
            addresses.chain(destination.copied()).flat_map(|own| self.facts.names.within(own));
        registers
            .filter(|&own| R.number(own).is_some())
            .map(|own| Demand::Within(own, "reg_addr"))
            .collect()
    }
}

impl TextDecoder for S390x {
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        let mnemonic = text.mnemonic;
        match mnemonic {
            // musl's arch/s390x/syscall_arch.h. A comment in Linux's nolibc adds r1, but its code does not.
            "svc" if self.runs_linux => {
                // A small number may stand in the instruction.
                let fixed = text.rest.parse().ok().filter(|&number| number != 0);
                let call = CALLS.call(fixed.map_or(Number::In(R.at(1)), Number::Fixed), R.at(3));
                return Some(call.writing([R.at(2)]));
            }
            // These run an instruction that lies in memory.
            "ex" | "exrl" => return None,
            "svc" | "diag" | "mc" | "pc" => return Some(Effects::of(Purpose::Trap)),
            _ => {}
        }
        let Found { mut effects, has_address, .. } = TABLE.find(
            if mnemonic == "prno" { "ppno" } else { mnemonic },
            text,
            &self.facts.names,
        )?;
        // LLVM marks no access for an instruction that it never generates.
        if has_address && !effects.loads && !effects.stores {
            effects.stores = mnemonic.starts_with("st");
            effects.loads =
                mnemonic.starts_with('l') && !starts_with_any(mnemonic, "la lcbb lxa llxa lra");
        }
        effects.loads |= starts_with_any(mnemonic, "clt clgt");
        effects = self.with_range(effects, text)?;
        let system = |effects: Effects, purpose| Effects { purpose: Some(purpose), ..effects };
        Some(match mnemonic {
            "efpc" => system(effects.without_access(), Purpose::ChangingRead),
            "pfd" | "pfdrl" | "etnd" | "ppa" => effects.without_access(),
            "sfpc" | "sfasr" | "srnm" | "srnmb" | "srnmt" => {
                effects.without_access().writing([FPC])
            }
            "lfpc" | "lfas" => Effects { stores: false, bytes: Some(4), ..effects.writing([FPC]) },
            "stfpc" => Effects { loads: false, bytes: Some(4), saves: vec![FPC], ..effects },
            // LLVM leaves out these results.
            "lae" | "laey" => {
                let first = R.number(effects.writes.first()?.register)?;
                effects.writing([ACCESS.at(first)])
            }
            "trt" | "trtr" => effects.writing(R.each(1..3)),
            "tre" => effects.writing([CC]),
            "ectg" => {
                let third = R.find(text.operands.last()?);
                system(effects.writing(R.each(0..2).chain(third)), Purpose::ChangingRead)
            }
            "pckmo" => Effects { loads: true, stores: true, ..effects.writing([CC]) },
            "ipm" => system(effects, Purpose::FlagsRead),
            "stck" | "stckf" | "stcke" | "stpt" => system(effects, Purpose::ChangingRead),
            "ssm" | "stnsm" | "stosm" => system(effects, Purpose::InterruptMask),
            "lpsw" | "lpswe" | "lpswey" => effects.with_control(Control::Leave),
            // The dividend is the odd register alone.
            "dsg" | "dsgf" | "dsgr" | "dsgfr" => {
                effects.reads.remove(0);
                effects
            }
            _ if starts_with_any(mnemonic, "km kimd klmd kdsa ppno prno") => {
                with_functions(effects, text)
            }
            "vx" => effects.cancelling(),
            _ if starts_with_any(mnemonic, "vle vlvg vperm vsel vmr vsldb vpdi") => {
                effects.picking_lanes()
            }
            _ => effects,
        })
    }
}

impl S390x {
    /// Two operands may be the ends of a range of registers, which goes on from the last to the first.
    fn with_range(&self, mut effects: Effects, text: &Text) -> Option<Effects> {
        let loads = is_any(text.mnemonic, "lm lmy lmg lmh lmd lam lamy vlm");
        if !loads && !is_any(text.mnemonic, "stm stmy stmg stmh stam stamy vstm") {
            return Some(effects);
        }
        let (prefix, first) = text.operands.first()?.split_at_checked(2)?;
        let first: usize = first.parse().ok()?;
        let last: usize = text.operands.get(1)?.strip_prefix(prefix)?.parse().ok()?;
        let count = if prefix == "%v" { 32 } else { 16 };
        for number in first + 1..if last < first { last + count } else { last } {
            let named = self.facts.names.get(&format!("{prefix}{}", number % count))?;
            match loads {
                true => effects.writes.extend(&named.whole),
                false => effects.reads.push(named.view.clone()),
            }
        }
        Some(effects)
    }
}

/// Which registers a cryptographic instruction reads depends on the function in r0. Those with an output
/// have one length, so the registers after the other addresses are left alone.
fn with_functions(mut effects: Effects, text: &Text) -> Effects {
    let places: &[usize] = match text.mnemonic {
        "km" | "kmc" | "kmf" | "kmo" | "kma" => &[0],
        "kmctr" => &[0, 1],
        _ => &[],
    };
    for unused in
        places.iter().filter_map(|&place| Some(R.find(text.operands.get(place)?)?.plus(1)))
    {
        effects.writes.retain(|part| part.register != unused);
        effects.reads.retain(|parts| parts[0].register != unused);
    }
    effects.picking_lanes()
}
