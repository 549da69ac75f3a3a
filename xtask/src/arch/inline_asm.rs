//! The form in which an architecture states what `asm!` must become.
//!
//! A release is given by its minor number: 92 is rustc 1.92.

use super::respellings::Table;
use crate::machine::{Description, Register};
use crate::model::Target;
use std::ops::Range;

pub struct InlineAsm {
    /// The first release that these facts describe.
    pub since: u64,
    /// The first release that needs no `asm_experimental_arch`.
    pub stable_since: Option<u64>,
    /// A register class, and an integer type that fits it.
    pub class: &'static str,
    pub integer: &'static str,
    /// LLVM's constraint code for the class.
    pub constraint: &'static str,
    /// The register in which that integer is returned, where registers have names.
    pub result: Option<NamedRegister>,
    pub has_att_syntax: bool,
    /// What a block without `preserves_flags` clobbers, under LLVM's names.
    pub flags: &'static [Registers],
    /// Those of them that the target's features leave out.
    pub absent_flags: Vec<&'static str>,
    /// Where the condition codes are not among those, each way for a block to name them, and a word for it.
    pub named_flags: &'static [(&'static str, &'static [&'static str])],
    /// A register that a block may name and a function must preserve. These tables spell it as the source does.
    pub callee_saved: Option<&'static str>,
    /// What `clobber_abi` accepts.
    pub abis: Vec<Abi>,
    /// Turns LLVM's name for a register into the one that these tables use.
    pub table_name: fn(&str) -> String,
    pub respellings: Table,
    /// `None` for an architecture that the machine model does not have.
    pub in_model: Option<InModel>,
}

/// What is needed to play a block on the machine model.
#[derive(Clone)]
pub struct InModel {
    /// The model's registers for a name that these tables use or that a template prints. There are
    /// none for a register that no instruction of the model touches.
    pub locate: fn(&Description, &str) -> Vec<Register>,
    /// The offsets from the stack pointer at which the ABI has a called function save registers.
    /// Rust Reference, `asm.rules.stack-above-sp`.
    pub callee_save_area: Range<i64>,
    /// A group in the clobber lists that the target's features leave out. A block cannot overwrite
    /// registers that are not there, and a function need not save them.
    pub absent: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct NamedRegister {
    pub in_source: &'static str,
    /// As a template prints it.
    pub printed: &'static str,
    /// As `table_name` gives it.
    pub in_tables: &'static str,
}

pub struct Abi {
    pub names: Vec<&'static str>,
    pub since: u64,
    pub clobbered: Vec<Registers>,
    /// What a callee gives back unchanged, and a block therefore need not save.
    pub preserved: Vec<Registers>,
}

/// Registers in the notation of the Rust Reference, such as `ax cx r[8-11]`.
#[derive(Clone, Copy)]
pub struct Registers {
    pub names: &'static str,
    /// Earlier releases may leave them out.
    pub since: u64,
}

impl InlineAsm {
    /// The release that stabilised `asm!`.
    pub const FIRST_STABLE: u64 = 59;

    pub fn of(target: &Target) -> Option<Self> {
        (super::of(target)?.inline_asm)(target)
    }

    /// With no flags and no `clobber_abi`, for the caller to add.
    pub fn stable(since: u64, result: NamedRegister) -> Self {
        Self { since, stable_since: Some(since), ..Self::unstable(Some(result)) }
    }

    /// Older compilers than 1.85 have `asm!` for some of these, but no `core` to test it with.
    pub fn unstable(result: Option<NamedRegister>) -> Self {
        Self {
            since: 85,
            stable_since: None,
            class: "reg",
            integer: "usize",
            constraint: "r",
            result,
            has_att_syntax: false,
            flags: &[],
            absent_flags: Vec::new(),
            named_flags: &[],
            callee_saved: None,
            abis: Vec::new(),
            table_name: str::to_owned,
            respellings: Table::default(),
            in_model: None,
        }
    }

    /// The crate attribute, if any, that rustc `1.minor` needs.
    pub fn feature_gate(&self, minor: u64) -> &'static str {
        let is_stable = self.stable_since.is_some_and(|since| minor >= since);
        if is_stable { "" } else { "#![feature(asm_experimental_arch)]\n" }
    }

    pub fn integer_bits(&self, target: &Target) -> u8 {
        self.integer[1..].parse().unwrap_or(target.pointer_width().bits() as u8)
    }

    pub fn abi(&self, name: &str) -> Option<&Abi> {
        self.abis.iter().find(|abi| abi.names.contains(&name))
    }
}

impl NamedRegister {
    pub const fn new(name: &'static str) -> Self {
        Self { in_source: name, printed: name, in_tables: name }
    }

    pub const fn printed(self, printed: &'static str) -> Self {
        Self { printed, ..self }
    }

    pub const fn in_tables(self, in_tables: &'static str) -> Self {
        Self { in_tables, ..self }
    }
}

impl Abi {
    pub fn new(names: &[&'static str], clobbered: &'static str, preserved: &'static str) -> Self {
        Self {
            names: names.to_vec(),
            since: 0,
            clobbered: vec![Registers::new(clobbered)],
            preserved: vec![Registers::new(preserved)],
        }
    }

    pub fn clobbering(mut self, more: Registers) -> Self {
        self.clobbered.push(more);
        self
    }

    /// Adds registers that the target's variant of the ABI either clobbers or leaves alone.
    pub fn clobbering_if(mut self, clobbers: bool, names: &'static str) -> Self {
        let list = if clobbers { &mut self.clobbered } else { &mut self.preserved };
        list.push(Registers::new(names));
        self
    }
}

impl Registers {
    pub const fn new(names: &'static str) -> Self {
        Self { names, since: 0 }
    }

    pub const fn since(self, since: u64) -> Self {
        Self { since, ..self }
    }

    /// Each word of the list, with the registers that it stands for.
    pub fn groups(self) -> impl Iterator<Item = (&'static str, Vec<String>)> {
        let range = |word: &str| {
            let (prefix, range) = word.strip_suffix(']')?.split_once('[')?;
            let (first, last) = range.split_once('-')?;
            let numbers = first.parse::<u8>().ok()?..=last.parse().ok()?;
            Some(numbers.map(|number| format!("{prefix}{number}")).collect())
        };
        let words = self.names.split_whitespace();
        words.map(move |word| (word, range(word).unwrap_or_else(|| vec![word.to_owned()])))
    }
}

impl InModel {
    pub fn new(locate: fn(&Description, &str) -> Vec<Register>) -> Self {
        Self { locate, callee_save_area: 0..0, absent: None }
    }

    pub fn lacking_if(self, lacks: bool, group: &'static str) -> Self {
        Self { absent: lacks.then_some(group), ..self }
    }
}

/// The model's registers that have one of these names.
pub fn called(
    description: &Description,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Vec<Register> {
    let find = |name: &str| description.banks.iter().find_map(|bank| bank.find(name));
    names.into_iter().filter_map(|name| find(name.as_ref())).collect()
}

/// The number in a name such as `x10`.
pub fn number(name: &str, prefix: &str) -> Option<usize> {
    name.strip_prefix(prefix)?.parse().ok()
}

/// The register with this number in the bank that starts with `first`.
pub fn in_bank(description: &Description, first: &str, number: usize) -> Option<Register> {
    description.banks.iter().find(|bank| bank.find(first).is_some())?.get(number)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::{self, lifter_tests};

    /// A register that is not found would never be overwritten, and nothing else would show that.
    #[test]
    fn the_model_has_every_register_that_a_block_may_overwrite_but_these() {
        for (triple, name, lacking) in [
            ("x86_64-unknown-linux-gnu", "x86_64", "dirflag fpsr tmm[0-7]"),
            ("i686-unknown-linux-gnu", "x86", "dirflag fpsr"),
            ("aarch64-unknown-none", "aarch64", "p[0-15] ffr"),
            ("armv7-unknown-linux-gnueabihf", "arm", ""),
            ("riscv64gc-unknown-linux-gnu", "riscv64", "vtype vl vxsat vxrm fflags v[0-31]"),
            ("powerpc64-unknown-linux-gnu", "powerpc64", ""),
            ("s390x-unknown-linux-gnu", "s390x", ""),
            ("mips-unknown-linux-gnu", "mips", ""),
            ("sparc64-unknown-linux-gnu", "sparc64", ""),
            ("loongarch64-unknown-linux-gnu", "loongarch64", ""),
            ("avr-none", "avr", ""),
        ] {
            let target = lifter_tests::target(triple, &format!("target_arch={name}"), "+vsx");
            let (facts, processor) =
                (InlineAsm::of(&target).unwrap(), arch::processor(&target).unwrap());
            let locate = facts.in_model.as_ref().unwrap().locate;
            let is_found = |name: &str| !locate(processor.description(), name).is_empty();
            let of_abi = facts.abi("C").into_iter().flat_map(|abi| &abi.clobbered);
            let groups = facts.flags.iter().chain(of_abi).flat_map(|list| list.groups());
            let missing = groups.filter(|(_, names)| !names.iter().all(|name| is_found(name)));
            assert_eq!(
                missing.map(|(group, _)| group).collect::<Vec<_>>().join(" "),
                lacking,
                "{triple}"
            );

            let result = facts.result.iter().flat_map(|own| [own.printed, own.in_tables]);
            let named = facts.named_flags.iter().flat_map(|(_, names)| names.iter().copied());
            for name in result.chain(named).chain(facts.callee_saved) {
                assert!(is_found(name), "{triple}: {name}");
            }
        }
    }
}
