//! Linux, whose conventions for system calls are the ones that are known here.

use crate::machine::{Effects, Number, Part, Purpose, Register, Selector, Service};
use crate::model::Target;

pub fn runs_linux(target: &Target) -> bool {
    target.has_cfg("target_os", "linux") || target.has_cfg("target_os", "android")
}

/// The numbers of the calls whose accesses are known, as the crate linux-raw-sys has them from the
/// kernel's headers.
pub struct LinuxCalls {
    pub read: u32,
    pub write: u32,
    pub getpid: u32,
    pub gettid: u32,
    pub exit: u32,
    pub exit_group: u32,
    pub rt_sigreturn: u32,
}

impl LinuxCalls {
    /// Those of `asm-generic/unistd.h`, which the newer architectures share.
    pub const GENERIC: Self = Self {
        read: 63,
        write: 64,
        getpid: 172,
        gettid: 178,
        exit: 93,
        exit_group: 94,
        rt_sigreturn: 139,
    };

    /// The buffer of `read` and `write` is the second argument.
    pub fn call(&self, number: Number, second_argument: Register) -> Effects {
        let services = vec![
            (self.read, Service::StoresThroughArgument),
            (self.write, Service::LoadsThroughArgument),
            (self.getpid, Service::Plain),
            (self.gettid, Service::Plain),
            (self.exit, Service::NeverReturns),
            (self.exit_group, Service::NeverReturns),
            (self.rt_sigreturn, Service::NeverReturns),
        ];
        let reads = match number {
            Number::In(register) => vec![[Part::low(register, 32)].into_iter().collect()],
            Number::Fixed(_) => Vec::new(),
        };
        let selector = Some(Selector { number, services, argument: Part::whole(second_argument) });
        Effects { reads, selector, ..Effects::of(Purpose::SystemCall) }
    }
}
