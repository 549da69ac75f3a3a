//! The form in which an architecture states what `asm!` must become.
//!
//! A release is given by its minor number: 92 is rustc 1.92.

use crate::model::Target;

pub struct InlineAsm {
    /// The first release that these facts describe.
    pub since: u64,
    /// The first release that needs no `asm_experimental_arch`.
    pub stable_since: Option<u64>,
    /// A register class, and an integer type that fits it.
    pub class: &'static str,
    pub integer: &'static str,
    /// The register in which that integer is returned, where registers have names.
    pub result: Option<NamedRegister>,
    pub has_att_syntax: bool,
    /// What a block without `preserves_flags` clobbers, under LLVM's names.
    pub flags: &'static [Registers],
    /// What `clobber_abi` accepts.
    pub abis: Vec<Abi>,
    /// Turns LLVM's name for a register into the one that these tables use.
    pub table_name: fn(&str) -> String,
}

#[derive(Clone, Copy)]
pub struct NamedRegister {
    pub in_source: &'static str,
    /// As a template prints it.
    pub printed: &'static str,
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
            result,
            has_att_syntax: false,
            flags: &[],
            abis: Vec::new(),
            table_name: str::to_owned,
        }
    }

    /// The crate attribute, if any, that rustc `1.minor` needs.
    pub fn feature_gate(&self, minor: u64) -> &'static str {
        let is_stable = self.stable_since.is_some_and(|since| minor >= since);
        if is_stable { "" } else { "#![feature(asm_experimental_arch)]\n" }
    }

    pub fn abi(&self, name: &str) -> Option<&Abi> {
        self.abis.iter().find(|abi| abi.names.contains(&name))
    }
}

impl NamedRegister {
    pub const fn new(name: &'static str) -> Self {
        Self { in_source: name, printed: name }
    }

    pub const fn printed(self, printed: &'static str) -> Self {
        Self { printed, ..self }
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
