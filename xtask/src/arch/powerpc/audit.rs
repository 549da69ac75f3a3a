//! PowerPC: what `audit` needs.

use super::lift::registers::*;
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Control, Effects, Part, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

const STATUS: Bank = SPE_UPPER.listed(&["fpscr", "vscr"], Size::Bits(64));
const ALL_BANKS: &[Bank] =
    &[GPR, CR, XER, XER.listed(&["lr", "ctr"], Size::Word), FPR, VSR_REST, VR, SPE_UPPER, STATUS];
const FPSCR: Register = STATUS.at(0);
const VSCR: Register = STATUS.at(1);

struct PowerPc {
    facts: Facts,
    runs_linux: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let (names, is_64) = (names(), target.arch() == "powerpc64");
    let mut overwritten = names.parts("r0 r[3-12] cr[0-1] cr[5-7] xer ctr lr");
    overwritten.extend(names.parts(if target.has_cfg("target_abi", "spe") {
        ""
    } else {
        "f[0-13]"
    }));
    overwritten.extend(names.parts(if target.has_feature("altivec") { "v[0-19]" } else { "" }));
    let facts = Facts {
        classes: vec![
            Class::new("reg", "r[14-28] r[4-12] r3 r0"),
            Class::new("reg_nonzero", "r[14-28] r[4-12] r3"),
            Class::new("freg", "f[0-31]"),
            Class::new("vreg", "v[0-31]"),
            Class::new("vsreg", "vs[32-63] vs[0-31]"),
        ],
        flags: STATUS.all().map(Part::whole).collect(),
        reserved: names.registers("r2 r13"),
        frame_pointer: Some(GPR.at(31)),
        base_pointer: Some(GPR.at(if is_64 { 30 } else { 29 })),
        link: Some(LR),
        conventions: vec![overwritten],
        options: &["-Cllvm-args=-ppc-asm-full-reg-names"],
        ..Facts::new(ALL_BANKS, names)
    };
    Some(Box::new(PowerPc { facts, runs_linux: runs_linux(target) }))
}

fn names() -> Names {
    let mut names = Names::default();
    names.add_numbered("r", 32, |n| Named::new("r", [GPR.at(n)]));
    names.add_numbered("cr", 8, |n| Named::new("cr", field(n)));
    // A float of either width is kept as a double.
    names.add_numbered("f", 32, |n| {
        Named::new("f", [FPR.at(n), VSR_REST.at(n)]).low(64).converting()
    });
    names.add_numbered("v", 32, |n| Named::new("f", [VR.at(n)]).converting());
    names.add_numbered("vs", 64, |n| match n.checked_sub(32) {
        Some(vector) => Named::new("f", [VR.at(vector)]).converting(),
        None => Named::new("f", [FPR.at(n), VSR_REST.at(n)]).converting(),
    });
    names.add("cr", Named::new("cr", CR.all()));
    names.add("xer", Named::new("xer", XER.all()));
    names.add("lr", Named::new("lr", [LR]));
    names.add("ctr", Named::new("ctr", [CTR]));
    names.add("spe_acc", Named::new("acc", []));
    names
}

impl InstructionSet for PowerPc {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn spell(&self, _: &str, register: &str, _: Option<char>, _: bool) -> String {
        register.trim_start_matches(char::is_alphabetic).to_owned()
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }
}

impl TextDecoder for PowerPc {
    fn effects(&self, text: &Text, _: &[&str]) -> Option<Effects> {
        let (mnemonic, trap) = (text.mnemonic, Effects::of(Purpose::Trap));
        // Linux's Documentation/arch/powerpc/syscall64-abi.rst.
        let system_call = |volatile| {
            Some(Effects::of(Purpose::SystemCall).writing(self.facts.names.registers(volatile)))
        };
        match mnemonic {
            "sc" if self.runs_linux && text.rest.is_empty() => {
                return system_call("r0 r[3-12] cr0 ctr xer");
            }
            "scv" if self.runs_linux => {
                return system_call("r0 r[3-12] cr[0-1] cr[5-7] ctr xer lr");
            }
            "sc" | "scv" | "attn" => return Some(trap),
            "trap" => return Some(trap.with_control(Control::Stop)),
            _ if starts_with_any(mnemonic, "rfi rfci rfdi rfmci hrfid rfscv rfebb") => {
                return Some(Effects::default().with_control(Control::Leave));
            }
            _ => {}
        }
        let Found { mut effects, raises_float_exceptions, .. } =
            TABLE.find(mnemonic, text, &self.facts.names)?;
        let is_atomic = is_any(mnemonic, "lwat ldat stwat stdat");
        let computes = is_any(mnemonic, "li lis la lnia lvsl lvsr lwsync lxvkq stop");
        effects.loads = is_atomic || (starts_with_any(mnemonic, "l evl") && !computes);
        effects.stores = is_atomic || (starts_with_any(mnemonic, "st evst dcbz") && !computes);
        let computes_floats = starts_with_any(mnemonic, "f mtfs")
            && !starts_with_any(mnemonic, "fmr fabs fnabs fneg fcpsgn fsel fmrg");
        effects = effects.writing((raises_float_exceptions || computes_floats).then_some(FPSCR));
        let saturates = starts_with_any(mnemonic, "vadd vsub vpk vsum vmsum vmh vct")
            && mnemonic.ends_with('s');
        effects = effects.writing((saturates || mnemonic == "mtvscr").then_some(VSCR));
        effects.reads_every_bit = starts_with_any(mnemonic, "divd mulhd popcntd");
        // A register of 32 bits takes the low word, and the others are the manual's to say.
        let system = |effects: Effects, purpose| Effects { purpose: Some(purpose), ..effects };
        Some(match mnemonic {
            "mfcr" | "mfocrf" | "mfxer" | "mffs" | "mfvscr" => system(effects, Purpose::FlagsRead),
            "mtfsf" | "mtfsfi" | "mtfsb0" | "mtfsb1" => system(effects, Purpose::ControlWrite),
            "mtmsr" | "mtmsrd" | "wrtee" | "wrteei" => system(effects, Purpose::InterruptMask),
            "mtspr" => system(effects, Purpose::SystemWrite),
            "mfspr" | "mftb" | "mftbu" | "mfmsr" | "mfdec" | "darn" => {
                system(effects, Purpose::ChangingRead)
            }
            _ if starts_with_any(mnemonic, "dcbf dcbi dcbst icbi tlbsync") => {
                system(effects, Purpose::Barrier)
            }
            "vxor" | "xxlxor" | "xxleqv" | "vsubuwm" => effects.cancelling(),
            _ if starts_with_any(mnemonic, "vperm vsel vmrg vsldoi xxperm xxsel xxmrg xxsldwi") => {
                effects.picking_lanes()
            }
            _ => effects,
        })
    }
}
