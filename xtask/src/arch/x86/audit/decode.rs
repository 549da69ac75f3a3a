//! x86: from the bytes of a block to its instructions, with iced-x86.

use super::X86;
use crate::arch::audit::{ByteDecoder, Decoded, MachineCode};
use crate::machine::Address;
use iced_x86::{
    Decoder, DecoderOptions, Formatter, GasFormatter, InstructionInfoFactory, IntelFormatter,
    NumberBase, OpKind,
};

impl ByteDecoder for X86 {
    fn decode(&self, code: &MachineCode, template: &str, is_att: bool) -> Option<Vec<Decoded>> {
        if template.contains(".code") {
            return None;
        }
        let decoder =
            Decoder::new(if self.is_64 { 64 } else { 32 }, &code.bytes, DecoderOptions::NONE);
        let (mut att, mut intel) = (GasFormatter::new(), IntelFormatter::new());
        for options in [att.options_mut(), intel.options_mut()] {
            options.set_number_base(NumberBase::Decimal);
            options.set_space_after_operand_separator(true);
            options.set_show_branch_size(false);
        }
        att.options_mut().set_gas_show_mnemonic_size_suffix(true);
        let upper_case = template.to_ascii_uppercase();
        let names_linker_tables = upper_case.contains("@GOT") || upper_case.contains("@TLV");
        let (mut factory, label) =
            (InstructionInfoFactory::new(), |offset: u64| format!(".L{offset}"));
        let mut decoded = Vec::new();
        for instruction in decoder {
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
            let mut effects = self.effects(&instruction, factory.info(&instruction));
            if let Some(effects) = &mut effects
                && !is_branch
                && (relocation.is_some() || instruction.is_ip_rel_memory_operand())
            {
                // The bytes hold no address yet.
                effects.overrides_lifter = true;
                let is_external = relocation.is_some_and(|(_, symbol)| symbol.is_some());
                effects.address = if is_external && !names_linker_tables {
                    Address::Unknown
                } else {
                    Address::Literal
                };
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
