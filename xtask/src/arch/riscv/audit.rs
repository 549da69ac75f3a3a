//! RISC-V: what `audit` needs.

use super::lift::operands::{F, RA, X};
use crate::arch::audit::table::{Found, Table};
use crate::arch::audit::*;
use crate::machine::prelude::*;
use crate::machine::{Address, Control, Effects, Number, Part, Parts, Purpose};

static TABLE: Table = Table::new(include_str!("effects.tsv"));

/// The bits of the shortest vectors stand for all.
const V: Bank = F.numbered("v", 32, Size::Bits(128));
const EXCEPTIONS: Bank = V.listed(&["fflags"], Size::Bits(5));
const ROUNDING: Bank = EXCEPTIONS.listed(&["frm"], Size::Bits(3));
const VECTOR_STATE: Bank = ROUNDING.listed(&["vtype", "vl", "vxsat", "vxrm"], Size::Word);
/// A handler frees its first register by moving it into one of these.
const SCRATCH: Bank = VECTOR_STATE.listed(&["mscratch", "sscratch"], Size::Word);
const BANKS: &[Bank] = &[X, F, V, EXCEPTIONS, ROUNDING, VECTOR_STATE, SCRATCH];
const FFLAGS: Register = EXCEPTIONS.at(0);
const FRM: Register = ROUNDING.at(0);
const VTYPE: Register = VECTOR_STATE.at(0);
const VL: Register = VECTOR_STATE.at(1);
const VXSAT: Register = VECTOR_STATE.at(2);
const VXRM: Register = VECTOR_STATE.at(3);

const INTERRUPT_MASKS: &str = "mstatus sstatus vsstatus mie sie vsie";
const STEADY: &str = "mhartid mvendorid marchid mimpid mconfigptr misa vlenb";
/// Their result is one register, whatever the length of a group.
const SINGLE_RESULTS: &str = "vms vmf vmadc vmsbc vred vwred vfred vfwred";
/// So is each of their operands.
const UNGROUPED: &str = "vmv.s vfmv.s vmv.x vfmv.f vlm. vsm. vmand vmnand vmor vmnor vmxor vmxnor vmnot vmclr \
    vmset vmmv vmsbf vmsif vmsof vcpop.m vfirst";

struct RiscV {
    facts: Facts,
    runs_linux: bool,
    is_64: bool,
    has_vectors: bool,
}

pub fn instruction_set(target: &Target) -> Option<Box<dyn InstructionSet>> {
    let (names, is_embedded) = (names(), target.has_feature("e"));
    let mut overwritten = names.parts("x1 x[5-7] x[10-15]");
    overwritten.extend(names.parts(if is_embedded { "" } else { "x[16-17] x[28-31]" }));
    overwritten.extend(names.parts(if target.has_feature("f") {
        "f[0-7] f[10-17] f[28-31]"
    } else {
        ""
    }));
    overwritten.extend(names.parts(if target.has_feature("v") { "v[0-31]" } else { "" }));
    let general = if is_embedded {
        "a[2-5] t[0-2] a1 a0 ra s1"
    } else {
        "a[2-5] s[2-11] t[3-6] t[0-2] a[6-7] a1 a0 ra s1"
    };
    let facts = Facts {
        classes: vec![Class::new("reg", general), Class::new("freg", "fa[0-7] ft[0-11] fs[0-11]")],
        flags: VECTOR_STATE.all().chain([FFLAGS]).map(Part::whole).collect(),
        float_controls: vec![FloatControl::zero_by_default(FRM, 0b111, target.has_feature("f"))],
        widening_features: &["v"],
        reserved: names.registers("gp tp"),
        frame_pointer: Some(X.at(8)),
        base_pointer: Some(X.at(9)),
        link: Some(RA),
        scratch: SCRATCH.all().collect(),
        given: SCRATCH.all().collect(),
        unset: [VTYPE, VL].map(Part::whole).into(),
        returned: names.registers("a0 fa0 v0 v[8-23]"),
        further_results: names.registers("a1 fa1"),
        conventions: vec![overwritten],
        fallbacks: &[(
            "+m,+a,+f,+d,+c,+v,+h,+zba,+zbb,+zbc,+zbs,+zk,+zks,+zfa,+zfh,+zvfh,+zvbb,+zvbc,+zvkg,+zvkned,\
             +zvknhb,+zvksed,+zvksh,+zacas,+zabha,+zawrs,+zicbom,+zicbop,+zicboz,+zicond,+zihintpause,\
             +zihintntl,+zifencei,+svinval",
            "",
        )],
        ..Facts::new(BANKS, names)
    };
    let (is_64, has_vectors) = (target.arch() == "riscv64", target.has_feature("v"));
    Some(Box::new(RiscV { facts, runs_linux: runs_linux(target), is_64, has_vectors }))
}

fn names() -> Names {
    let mut names = Names::default();
    let general = |n| Named::new("x", X.get(n).filter(|_| n > 0));
    // A narrow float is boxed in a NaN.
    let float = |n| Named::new("f", [F.at(n)]).converting();
    for n in 0..32 {
        names.add(X.name(X.at(n)).unwrap_or_default(), general(n));
        names.add(F.name(F.at(n)).unwrap_or_default(), float(n));
    }
    names.add_numbered("x", 32, general);
    names.add_numbered("f", 32, float);
    names.add_numbered("v", 32, |n| Named::new("v", [V.at(n)]));
    // LLVM's implicit operands, in capitals so that no listing has them.
    for (name, register) in ["VTYPE", "VL", "VXSAT"].into_iter().zip(VECTOR_STATE.all()) {
        names.add(name, Named::new("state", [register]));
    }
    names
}

impl InstructionSet for RiscV {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let general = |name: &str| self.facts.names.register(name);
        let source = |name: &str| match self.facts.names.get(name) {
            Some(_) => Some(general(name).map_or(cpu.word(0), |own| cpu.read(own))),
            None => Some(cpu.word(name.parse().ok()?)),
        };
        let followed = |name| {
            SCRATCH.find(name).or(VECTOR_STATE.find(name).filter(|_| text.mnemonic == "csrr"))
        };
        let (register, to, from) = match (text.mnemonic, &text.operands[..]) {
            ("frflags" | "frcsr", &[to]) => (FFLAGS, to, None),
            ("fsflags" | "fsflagsi" | "fscsr", &[from]) => (FFLAGS, "zero", Some(source(from)?)),
            ("fsflags" | "fsflagsi" | "fscsr", &[to, from]) => (FFLAGS, to, Some(source(from)?)),
            ("frrm", &[to]) => (FRM, to, None),
            ("fsrm" | "fsrmi", &[from]) => (FRM, "zero", Some(source(from)?)),
            ("fsrm" | "fsrmi", &[to, from]) => (FRM, to, Some(source(from)?)),
            ("csrr", &[to, name]) => (followed(name)?, to, None),
            ("csrw", &[name, from]) => (followed(name)?, "zero", Some(source(from)?)),
            ("csrrw", &[to, name, from]) => (followed(name)?, to, Some(source(from)?)),
            // Exact for a length and a type that were read from these registers, which is all that counts.
            ("vsetvl", &["zero", length, kind]) if length != "zero" => {
                cpu.write(VL, source(length)?);
                (VTYPE, "zero", Some(source(kind)?))
            }
            _ => return None,
        };
        let (old, bits) = (cpu.read(register), cpu.description.bits(register));
        // `fcsr` has the rounding mode above the flags.
        let is_whole = text.mnemonic.ends_with("csr");
        let others = if is_whole { cpu.word(0).insert(bits, cpu.read(FRM)) } else { cpu.word(0) };
        from.filter(|_| is_whole).inspect(|new| cpu.write(FRM, new.field(bits, 3)));
        general(to).inspect(|&to| cpu.write(to, others.insert(0, old)));
        from.inspect(|new| cpu.write(register, new.low(bits)));
        Some(())
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::Text(self)
    }

    /// Only `.option pop` undoes an option, since the block cannot know what the setting was.
    fn unrestored_mode(&self, directives: &[Text], _: bool) -> Option<usize> {
        let mut pushes = Vec::new();
        for (at, own) in directives.iter().enumerate().filter(|(_, own)| own.mnemonic == ".option")
        {
            match own.rest.split_whitespace().next() {
                Some("push") => pushes.push(at),
                Some("pop") if pushes.pop().is_some() => {}
                _ if pushes.is_empty() => return Some(at),
                _ => {}
            }
        }
        pushes.pop()
    }
}

impl TextDecoder for RiscV {
    fn effects(&self, text: &Text, earlier: &[&str]) -> Option<Effects> {
        let (mnemonic, trap) = (text.mnemonic, Effects::of(Purpose::Trap));
        match mnemonic {
            // Linux's tools/include/nolibc/arch-riscv.h. By Documentation/arch/riscv/vector.rst, a system
            // call also discards the vector state.
            "ecall" if self.runs_linux => {
                return Some(
                    LinuxCalls::GENERIC
                        .call(Number::In(X.at(17)), X.at(11))
                        .writing([X.at(10)])
                        .writing(VECTOR_STATE.all())
                        .writing(V.all().filter(|_| self.has_vectors)),
                );
            }
            "ecall" | "ebreak" => return Some(trap),
            "unimp" => return Some(trap.with_control(Control::Stop)),
            "mret" | "sret" | "mnret" | "dret" => {
                return Some(Effects::default().with_control(Control::Leave));
            }
            _ => {}
        }
        let Found { mut effects, raises_float_exceptions, has_address } =
            TABLE.find(mnemonic, text, &self.facts.names)?;
        if !has_address || mnemonic.starts_with("prefetch") {
            effects = effects.without_access();
        }
        // The row is also that of RV32, where the operands are pairs.
        if self.is_64 && mnemonic.starts_with("amocas.d") {
            let named = text
                .operands
                .iter()
                .filter_map(|own| self.facts.names.get(own.trim_matches(['(', ')'])));
            effects.reads =
                named.map(|own| own.view.clone()).filter(|own| !own.is_empty()).collect();
            effects.writes.truncate(1);
        }
        let computes_floats = starts_with_any(mnemonic, "vf vmf")
            && !starts_with_any(mnemonic, "vfirst vfmv vfmerge vfsgnj vfneg vfabs vfclass vfslide");
        effects = effects.writing((raises_float_exceptions || computes_floats).then_some(FFLAGS));
        effects =
            effects.writing(starts_with_any(mnemonic, "vsadd vssub vsmul vnclip").then_some(VXSAT));
        effects.reads_every_bit = is_any(mnemonic, "div divu rem remu mulh mulhu mulhsu clz cpop");
        Some(match mnemonic {
            "cbo.zero" => Effects { stores: true, ..effects },
            _ if starts_with_any(mnemonic, "cbo. fence sfence hfence sinval hinval") => {
                effects.without_access().for_purpose(Purpose::Barrier)
            }
            "frflags" | "frcsr" => effects.for_purpose(Purpose::FlagsRead),
            "fsflags" | "fsflagsi" if text.operands.len() == 2 => {
                effects.writing([FFLAGS]).for_purpose(Purpose::FlagsRead)
            }
            "fsflags" | "fsflagsi" => effects.writing([FFLAGS]),
            "fsrm" | "fsrmi" | "wfi" => effects.for_purpose(Purpose::SystemWrite),
            // It is encoded as a fence, and orders nothing.
            "pause" => Effects { overrides_lifter: true, ..effects },
            // From the global offset table.
            "lw" | "ld" if earlier.last().is_some_and(|own| own.contains("%tls_ie_pcrel_hi")) => {
                Effects { address: Address::Literal, ..effects }
            }
            "fscsr" => effects.writing([FFLAGS]).for_purpose(Purpose::ControlWrite),
            _ if starts_with_any(mnemonic, "rdcycle rdtime rdinstret frrm") => {
                effects.for_purpose(Purpose::ChangingRead)
            }
            _ if mnemonic.starts_with("csr") => self.access_csr(effects, text),
            _ if mnemonic.starts_with('v') => vector(effects, text, earlier),
            _ => effects,
        })
    }
}

impl RiscV {
    fn access_csr(&self, effects: Effects, text: &Text) -> Effects {
        let mut others = text.operands.iter().filter(|own| self.facts.names.get(own).is_none());
        let name = others.next().copied().unwrap_or_default();
        let sets_nothing =
            !text.mnemonic.contains('w') && is_any(text.operands.last().unwrap_or(&""), "zero 0");
        match name {
            _ if text.mnemonic != "csrr" && !sets_nothing => match name {
                "fflags" => effects.writing([FFLAGS]),
                "frm" => effects.writing([FRM]).for_purpose(Purpose::SystemWrite),
                "fcsr" => effects.writing([FFLAGS, FRM]).for_purpose(Purpose::ControlWrite),
                "vxsat" => effects.writing([VXSAT]),
                "vxrm" => effects.writing([VXRM]),
                "vcsr" => effects.writing([VXSAT, VXRM]),
                _ if is_any(name, INTERRUPT_MASKS) => effects.for_purpose(Purpose::InterruptMask),
                _ => effects.for_purpose(Purpose::SystemWrite),
            },
            "vl" | "vtype" => effects.for_purpose(Purpose::FlagsRead),
            _ if is_any(name, STEADY) => effects,
            _ => effects.for_purpose(Purpose::ChangingRead),
        }
    }
}

/// What the latest `vsetvli` says: the bits of an element, and the length of a group in eighths of a register.
fn grouping(earlier: &[&str]) -> (usize, usize) {
    let latest = earlier.iter().rfind(|line| line.starts_with("vset"));
    latest.map_or((32, 8), |line| grouping_of(&Text::parse(line)))
}

fn grouping_of(latest: &Text) -> (usize, usize) {
    let setting = |prefix: &str| {
        latest.operands.iter().find_map(|own| own.strip_prefix(prefix)?.parse::<usize>().ok())
    };
    // `vsetvl` has the setting in a register, so a group may be of any length.
    let length = setting("mf").map_or(8 * setting("m").unwrap_or(8), |fraction| 8 / fraction);
    (setting("e").unwrap_or(8), length)
}

/// How many registers the operand at `place` stands for.
fn group_size(
    text: &Text,
    place: usize,
    accesses: bool,
    (element, length): (usize, usize),
) -> usize {
    let mnemonic = text.mnemonic;
    let number_after = |start: &str| {
        let rest = &mnemonic[mnemonic.find(start)? + start.len()..];
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let scaled = |bits: usize| (length * bits / element).div_ceil(8).clamp(1, 8);
    let form = mnemonic.split_once('.').map_or("", |(_, form)| form);
    if let Some(whole_registers) =
        ["vl", "vs", "vmv"].into_iter().find_map(number_after).filter(|_| mnemonic.contains('r'))
    {
        return whole_registers;
    }
    let is_mask = text.operands[place] == "v0.t" || (place == 3 && form.ends_with('m'));
    let is_reduction = mnemonic.contains("red");
    match place {
        _ if is_mask || starts_with_any(mnemonic, UNGROUPED) => 1,
        // The width in the mnemonic is that of the indices if there are any, and else of the data.
        _ if accesses => {
            let width = mnemonic.rsplit_once('e').map(|(_, own)| own.trim_start_matches('i'));
            let width = width.and_then(|own| own.split(['.', 'f']).next()?.parse().ok());
            let is_own_width = place > 0 || !mnemonic.contains("ei");
            let fields = number_after("seg").filter(|_| place == 0).unwrap_or(1);
            fields * scaled(width.filter(|_| is_own_width).unwrap_or(element))
        }
        0 if starts_with_any(mnemonic, SINGLE_RESULTS) => 1,
        0 if starts_with_any(mnemonic, "vw vfw") => scaled(2 * element),
        1 if form.starts_with('w') || form.ends_with(".w") => scaled(2 * element),
        1 if mnemonic == "viota.m" => 1,
        1 if mnemonic.contains("ext.vf") => scaled(element / number_after(".vf").unwrap_or(1)),
        2 if is_reduction || mnemonic == "vcompress.vm" => 1,
        2 if mnemonic == "vrgatherei16.vv" => scaled(16),
        _ => scaled(element),
    }
}

/// A vector register stands for a group.
fn vector(mut effects: Effects, text: &Text, earlier: &[&str]) -> Effects {
    let (mnemonic, grouping) = (text.mnemonic, grouping(earlier));
    // The latest in the text need not be the latest on a path, so the model keeps it in `vtype`.
    let as_number = |(element, length): (usize, usize)| (VTYPE, (element << 8 | length) as u128);
    if mnemonic.starts_with("vset") {
        effects.sets = Vec::from_iter((mnemonic != "vsetvl").then(|| as_number(grouping_of(text))));
    } else if effects.implicit.contains(&VL) {
        effects.presumes = Some(as_number(grouping));
    }
    for (place, operand) in text.operands.iter().enumerate() {
        let Some(first) = V.find(operand).and_then(|own| V.number(own)) else { continue };
        let count = group_size(text, place, effects.loads || effects.stores, grouping);
        let group = || V.each(first..(first + count).min(32)).map(Part::whole);
        if place == 0 && effects.writes.contains(&Part::whole(V.at(first))) {
            effects.writes.extend(group().skip(1));
        }
        let is_own = |parts: &&mut Parts| {
            parts.first() == Some(&Part::whole(V.at(first))) && parts.len() < count
        };
        effects.reads.iter_mut().filter(is_own).for_each(|parts| *parts = group().collect());
    }
    match mnemonic {
        "vxor.vv" | "vsub.vv" | "vmseq.vv" => effects.cancelling(),
        // These load up to the first fault.
        _ if mnemonic.ends_with("ff.v") => effects.writing([VL]),
        "vmclr.m" | "vmset.m" => Effects { reads: Vec::new(), ..effects },
        _ if starts_with_any(mnemonic, "vmerge vslideup vmv.s vfmv.s") => effects.picking_lanes(),
        _ => effects,
    }
}
