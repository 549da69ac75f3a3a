//! s390x: what `audit` needs.

use super::lift::operands::{ACCESS, BANKS, CC, F, R, RETURN_ADDRESS, V};
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Control, Effects, Part, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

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
        reserved: ACCESS.each(0..2).collect(),
        frame_pointer: Some(R.at(11)),
        link: Some(RETURN_ADDRESS),
        conventions: vec![names.parts("r[0-5] r14 f[0-7]")],
        fallbacks: &[("", ".machine z16")],
        ..Facts::new(BANKS, names)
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

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }
}

impl TextDecoder for S390x {
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        let mnemonic = text.mnemonic;
        match mnemonic {
            "svc" if self.runs_linux => {
                return Some(Effects::of(Purpose::SystemCall).writing([R.at(2)]));
            }
            "svc" | "diag" | "mc" | "pc" => return Some(Effects::of(Purpose::Trap)),
            _ => {}
        }
        let Found { mut effects, has_address, .. } =
            TABLE.find(mnemonic, text, &self.facts.names)?;
        // LLVM marks no access for an instruction that it never generates.
        if has_address && !effects.loads && !effects.stores {
            effects.stores = mnemonic.starts_with("st");
            effects.loads = mnemonic.starts_with('l') && !starts_with_any(mnemonic, "la lcbb");
        }
        let system = |effects: Effects, purpose| Effects { purpose: Some(purpose), ..effects };
        Some(match mnemonic {
            "pfd" | "pfdrl" | "efpc" | "sfpc" | "etnd" | "ppa" => effects.without_access(),
            "ipm" => system(effects, Purpose::FlagsRead),
            "stck" | "stckf" | "stcke" | "stpt" => system(effects, Purpose::ChangingRead),
            "ssm" | "stnsm" | "stosm" => system(effects, Purpose::InterruptMask),
            "lpsw" | "lpswe" | "lpswey" => effects.with_control(Control::Leave),
            "vx" => effects.cancelling(),
            _ if starts_with_any(mnemonic, "vle vlvg vperm vsel vmr vsldb vpdi") => {
                effects.picking_lanes()
            }
            _ => effects,
        })
    }
}
