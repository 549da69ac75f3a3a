//! Arm: the calling convention, from the AAPCS, and the helpers of the Run-time ABI.

use super::Arm;
use super::operands::{D, R, SP};
use crate::machine::library::Callee;
use crate::machine::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Abi {
    Aapcs,
    /// The older APCS, which aligns nothing to more than a word.
    Ios,
    WatchOs,
}

impl Abi {
    pub fn of(target: &Target) -> Self {
        match target.has_cfg("target_vendor", "apple") {
            false => Self::Aapcs,
            true if target.llvm_triple.contains("v7k") => Self::WatchOs,
            true => Self::Ios,
        }
    }

    /// Apple uses r7 with both instruction sets, and Windows r11.
    pub fn frame_pointer(self, target: &Target, is_thumb: bool) -> Register {
        let is_low = self != Self::Aapcs || (is_thumb && !target.has_cfg("target_os", "windows"));
        R.at(if is_low { 7 } else { 11 })
    }

    pub fn convention(self) -> Convention {
        // r9 is the platform's to define, and Apple makes it a scratch register.
        let core = R.each((4..=11).filter(|&number| number != 9 || self == Self::Aapcs));
        Convention {
            stack_pointer: SP,
            stack_bias: 0,
            stack_alignment: match self {
                Self::Aapcs => 8,
                Self::Ios => 4,
                Self::WatchOs => 16,
            },
            red_zone: 0,
            pushed_by_call: 0,
            preserved: core
                .map(|own| (own, 32))
                .chain(D.each(8..16).map(|own| (own, 64)))
                .collect(),
        }
    }

    /// A value of several words lies in its registers as if `ldm` had loaded it.
    pub fn pass(self, signature: &Signature, endian: Endian) -> Passing {
        let registers: Vec<_> = R.each(0..4).collect();
        let [mut words, mut returned] = [(); 2].map(|()| Allocator::new(&registers, 32, 0));
        let result =
            |&scalar| returned.registers(scalar).map(|all| endian.least_significant_first(all));
        let in_registers = signature.results.iter().map(result).collect::<Option<_>>();
        let results =
            in_registers.map_or_else(|| Results::Memory(words.word()), Results::Registers);
        let arguments = signature.parameters.iter().map(|&scalar| {
            if scalar.bits > 32 && self != Self::Ios {
                words.align_to_pair();
            }
            Argument::Direct(endian.least_significant_first(words.words(scalar)))
        });
        Passing::new(arguments.collect(), results, 32)
    }
}

/// "Run-time ABI for the Arm Architecture": the helpers for memory and for `long long`.
pub fn library_function<'b>(arm: &Arm, cpu: &'b Builder<'b>, name: &str) -> Option<()> {
    let (pointer, word, long) = (Scalar::pointer(32), Scalar::integer(32), Scalar::integer(64));
    let binary = |operator, second| {
        let callee = Callee::new(arm, cpu, &[long, second], Some(long))?;
        let result = callee.arguments[0].apply(operator, callee.arguments[1]);
        callee.finish(Some(result))
    };
    // iOS links each frame that may unwind into a list, through the first word of its context.
    if matches!(name, "_Unwind_SjLj_Register" | "_Unwind_SjLj_Unregister") {
        let callee = Callee::new(arm, cpu, &[pointer], None)?;
        cpu.store(callee.arguments[0], cpu.undefined(32));
        return callee.finish(None);
    }
    match name.strip_prefix("__aeabi_")? {
        "lmul" => binary(Binary::Mul, long),
        "llsl" => binary(Binary::ShiftLeft, word),
        "llsr" => binary(Binary::ShiftRight, word),
        "lasr" => binary(Binary::ShiftRightSigned, word),
        // Unlike C's, these return nothing. A final digit promises that both pointers are aligned.
        "memcpy" | "memcpy4" | "memcpy8" | "memmove" | "memmove4" | "memmove8" => {
            let callee = Callee::new(arm, cpu, &[pointer, pointer, word], None)?;
            let [to, from, bytes] = [0, 1, 2].map(|index| callee.arguments[index]);
            if let Some(alignment) = name.chars().last()?.to_digit(10) {
                cpu.require_aligned(to | from, alignment.into());
            }
            cpu.copy(to, from, bytes);
            callee.finish(None)
        }
        _ => None,
    }
}
