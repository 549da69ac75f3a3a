//! AVR: what sets one device apart from another.

use super::operands::R;
use crate::machine::prelude::*;

#[rustfmt::skip]
const REDUCED_CORES: [&str; 9] = [
    "avrtiny", "attiny4", "attiny5", "attiny9", "attiny10", "attiny20", "attiny40", "attiny102", "attiny104",
];
/// How the names start of the devices that have more than 128 KiB of program memory.
#[rustfmt::skip]
const LARGE: [&str; 8] = [
    "atmega256", "atxmega128", "atxmega192", "atxmega256", "atxmega384", "avr6", "avrxmega6", "avrxmega7",
];

pub struct Device {
    target: Target,
    /// The reduced core has only r16 to r31.
    pub is_tiny: bool,
    pub return_address_bytes: u64,
}

impl Device {
    pub fn new(target: &Target) -> Self {
        let cpu = target.cpu.as_str();
        // `avr6` is a family, and `avr64da28` a device of 64 KiB.
        let is_large =
            LARGE.iter().any(|start| cpu.starts_with(start)) && !cpu.starts_with("avr64");
        Self {
            target: target.clone(),
            is_tiny: target.has_feature("tinyencoding") || REDUCED_CORES.contains(&cpu),
            return_address_bytes: if is_large { 3 } else { 2 },
        }
    }

    /// Where rustc reports no features, only those that a whole line of devices lacks are ruled out.
    pub fn has(&self, extension: &str) -> bool {
        let are_reported =
            self.target.cfg_values("target_feature").any(|name| name != "crt-static");
        self.target.has_feature(extension)
            || match extension {
                _ if are_reported => false,
                "rmw" => self.target.cpu.contains("xmega"),
                _ => !self.is_tiny || extension == "ijmpcall",
            }
    }

    /// The AT90 and ATmega lines have the classic core, but for the 0-series from ATmega808 up.
    pub fn may_be_xmega(&self) -> bool {
        let cpu = &self.target.cpu;
        let is_series_0 = cpu.ends_with("08") || cpu.ends_with("09");
        is_series_0 || !(cpu.starts_with("at90") || cpu.starts_with("atmega"))
    }

    /// Code may use it without saving it.
    pub fn temporary_register(&self) -> Register {
        R.at(if self.is_tiny { 16 } else { 0 })
    }

    /// It holds zero at every call and return.
    pub fn zero_register(&self) -> Register {
        R.at(if self.is_tiny { 17 } else { 1 })
    }
}
