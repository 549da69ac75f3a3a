//! AVR: exact semantics, from the AVR Instruction Set Manual, and avr-gcc's calling convention.

mod arithmetic;
mod control;
mod convention;
mod device;
pub(super) mod operands;
mod status;
#[cfg(test)]
mod tests;
mod transfer;

use crate::machine::prelude::*;
use device::Device;
use operands::{BANKS, Operands, R, SP};

pub struct Avr {
    description: Description,
    device: Device,
}

pub fn processor(target: &Target) -> Option<Box<dyn Processor>> {
    let device = Device::new(target);
    let description = Description {
        banks: BANKS,
        // That of a pair of registers, which is what holds an address.
        word_bits: 16,
        pointer_bits: 16,
        endian: Endian::Little,
        concurrency: Concurrency::Interrupts { enabled: status::I },
        convention: convention::convention(&device),
    };
    Some(Box::new(Avr { description, device }))
}

impl Processor for Avr {
    fn description(&self) -> &Description {
        &self.description
    }

    fn lift<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let op = Operands { cpu, text, device: &self.device };
        let tables = [transfer::decode, arithmetic::decode, control::decode, status::decode];
        tables.iter().find_map(|decode| decode(text.mnemonic))?(&op)
    }

    fn approximate<'b>(&self, cpu: &'b Builder<'b>, text: &Text) -> Option<()> {
        let op = Operands { cpu, text, device: &self.device };
        match text.mnemonic {
            // A port that is not the status register or the stack pointer belongs to a peripheral.
            "in" => cpu.clobber(op.register(0)?),
            "out" | "sbi" | "cbi" | "sleep" | "wdr" | "break" => cpu.system(),
            // The model does not have the part of program memory that `RAMPZ` selects.
            "elpm" | "spm" => {
                if text.mnemonic == "spm" {
                    cpu.system();
                } else {
                    cpu.clobber(op.register(0).unwrap_or(R.at(0)));
                }
                R.each(30..32)
                    .filter(|_| text.rest.ends_with('+'))
                    .for_each(|own| cpu.clobber(own));
            }
            "des" => R.each(0..16).for_each(|register| cpu.clobber(register)),
            _ => return None,
        }
        Some(())
    }

    fn pass(&self, signature: &Signature) -> Option<Passing> {
        convention::pass(&self.device, signature)
    }

    /// An XMEGA core lets the write of the stack pointer's high byte follow that of the low one.
    fn defers_interrupts(&self, line: &str) -> bool {
        let writes_low_byte = |text: Text| {
            let port = text.operands.first().filter(|_| text.mnemonic == "out");
            port.is_some_and(|port| *port == "__SP_L__" || port.parse() == Ok(operands::SPL_PORT))
        };
        self.device.may_be_xmega() && writes_low_byte(Text::parse(line))
    }

    fn lift_entry<'b>(&self, cpu: &'b Builder<'b>, _function: Term<'b>, return_to: Term<'b>) {
        control::push_return_address(cpu, return_to);
        cpu.write(self.device.zero_register(), 0);
    }

    fn lift_return<'b>(&self, cpu: &'b Builder<'b>) {
        control::ret(cpu);
    }

    fn instruction_size(&self, line: &str) -> u64 {
        let mnemonic = line.split([' ', '\t']).next().unwrap_or(line);
        let has_address = matches!(mnemonic, "jmp" | "call" | "lds" | "sts");
        if has_address && !self.device.is_tiny { 4 } else { 2 }
    }
}

/// The stack pointer holds the address of the first free byte.
fn push<'b>(cpu: &'b Builder<'b>, byte: Term<'b>) {
    cpu.store(cpu.read(SP), byte);
    cpu.write(SP, cpu.read(SP) - 1);
}

fn pop<'b>(cpu: &'b Builder<'b>) -> Term<'b> {
    cpu.write(SP, cpu.read(SP) + 1);
    cpu.load(cpu.read(SP), 8)
}

/// Describes the instructions of one row of a table.
type Lift = fn(&Operands) -> Option<()>;
