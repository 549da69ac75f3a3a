//! x86: from the bytes of a block to its instructions, with iced-x86.

use super::X86;
use super::effects::Referent;
use crate::arch::audit::{ByteDecoder, Decoded, MachineCode, is_any};
use crate::machine::Effects;
use iced_x86::{
    Decoder, DecoderOptions, Formatter, GasFormatter, InstructionInfoFactory, IntelFormatter,
    NumberBase, OpKind,
};

impl ByteDecoder for X86 {
    fn decode(&self, code: &MachineCode, template: &str, is_att: bool) -> Option<Vec<Decoded>> {
        if template.contains(".code") {
            return None;
        }
        let mut decoder =
            Decoder::new(if self.is_64 { 64 } else { 32 }, &code.bytes, DecoderOptions::NONE);
        let (mut att, mut intel) = (GasFormatter::new(), IntelFormatter::new());
        for options in [att.options_mut(), intel.options_mut()] {
            options.set_number_base(NumberBase::Decimal);
            options.set_space_after_operand_separator(true);
            options.set_show_branch_size(false);
        }
        att.options_mut().set_gas_show_mnemonic_size_suffix(true);
        let (mut factory, label) =
            (InstructionInfoFactory::new(), |offset: u64| format!(".L{offset}"));
        let mut decoded = Vec::new();
        while decoder.can_decode() {
            let instruction = decoder.decode();
            let first = code.relocations.partition_point(|(at, _)| *at < instruction.ip());
            let relocation =
                code.relocations.get(first).filter(|(at, _)| *at < instruction.next_ip());
            let is_branch =
                matches!(instruction.op0_kind(), OpKind::NearBranch32 | OpKind::NearBranch64);
            let destination = is_branch.then(|| match relocation {
                Some((_, symbol)) => symbol.clone().unwrap_or_else(|| "another_section".to_owned()),
                None => label(instruction.near_branch_target()),
            });
            let format = |formatter: &mut dyn Formatter, is_signed| {
                formatter.options_mut().set_signed_immediate_operands(is_signed);
                let mut text = String::new();
                match &destination {
                    Some(_) => formatter.format_mnemonic(&instruction, &mut text),
                    None => formatter.format(&instruction, &mut text),
                }
                destination.iter().fold(text, |text, name| format!("{text} {name}"))
            };
            let offsets = decoder.get_constant_offsets(&instruction);
            let displacement = instruction.ip() + offsets.displacement_offset() as u64;
            let mut own = code.relocations[first..].iter().take(2);
            let referent = match own
                .find(|(at, _)| offsets.has_displacement() && *at == displacement)
            {
                Some((_, Some(symbol))) if !is_in_table(symbol, template) => Some(Referent::Symbol),
                Some(_) => Some(Referent::Literal),
                None => instruction.is_ip_rel_memory_operand().then_some(Referent::Literal),
            };
            let mut effects = self.effects(&instruction, factory.info(&instruction), referent);
            if instruction.is_invalid()
                && code.bytes[instruction.ip() as usize..].iter().all(|byte| self.is_prefix(*byte))
            {
                effects = Some(Effects { governs: 1, ..Effects::default() });
            }
            if let Some(effects) = &mut effects {
                // The bytes hold no address yet.
                effects.overrides_lifter |=
                    !is_branch && (relocation.is_some() || referent.is_some());
            }
            let text = format(&mut att, true);
            // A byte that is not extended is mostly a vector, a port or a selector.
            let is_signed = instruction.op_kinds().all(|kind| kind != OpKind::Immediate8);
            let shown = format(if is_att { &mut att } else { &mut intel }, is_signed);
            decoded.push(Decoded { label: label(instruction.ip()), text, shown, effects });
        }
        let (text, shown) = Default::default();
        decoded.push(Decoded { label: label(code.bytes.len() as u64), text, shown, effects: None });
        Some(decoded)
    }
}

impl X86 {
    fn is_prefix(&self, byte: u8) -> bool {
        matches!(byte, 0xf0 | 0xf2 | 0xf3 | 0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67)
            || (self.is_64 && byte >> 4 == 4)
    }
}

/// Whether the template names `symbol` only for its entry in one of the linker's tables.
fn is_in_table(symbol: &str, template: &str) -> bool {
    template.match_indices(symbol).all(|(at, _)| {
        let rest = &template[at + symbol.len()..];
        let modifier =
            rest.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '@').next();
        let modifier = modifier.unwrap_or_default();
        // A digit goes on as the name of another symbol.
        modifier.starts_with(|letter: char| letter.is_ascii_digit())
            || is_any(
                modifier,
                "@got @gotpcrel @gottpoff @gotntpoff @indntpoff @tlvp @tlsdesc @tlscall",
            )
    })
}
