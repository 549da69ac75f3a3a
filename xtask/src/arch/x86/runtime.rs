//! x86 and x86_64: how a freestanding probe starts, reports and stops.

use crate::arch::runtime::{
    Emulator, FILLED_BYTES, Runtime, Snippets, SystemCalls, WreckFlags, each, suits_linux,
};
use crate::model::Target;
use crate::model::atomic::Width;

const START_64: &str = "
_start:
    and rsp, -16
    call asmgate_main
asmgate_system_call:
    mov rax, rcx
    syscall
    ret";

const START_32: &str = "
_start:
    and esp, -16
    call asmgate_main
asmgate_system_call:
    push ebx
    mov ebx, [esp + 8]
    mov ecx, [esp + 12]
    mov edx, [esp + 16]
    mov eax, [esp + 20]
    int 0x80
    pop ebx
    ret";

pub fn runtime(target: &Target) -> Option<Runtime> {
    let wide = target.arch() == "x86_64";
    // Few kernels serve x32, and qemu-user does not.
    if !suits_linux(target) || wide != (target.pointer_width() == Width::W64) {
        return None;
    }
    let (program, start, calls) = if wide {
        ("qemu-x86_64", START_64, SystemCalls { read: 0, write: 1, setitimer: 38, exit: 60 })
    } else {
        ("qemu-i386", START_32, SystemCalls::CLASSIC)
    };
    Some(Runtime {
        since: 60,
        emulator: Emulator::new(program).cpu("max"),
        flags: &[],
        calls,
        start: start.to_owned(),
        helpers: String::new(),
        extensions: Vec::new(),
        snippets: snippets(target, wide),
    })
}

fn snippets(target: &Target, wide: bool) -> Snippets {
    let (pointer, word) = if wide { ("rsp", 8) } else { ("esp", 4) };
    let pushes = FILLED_BYTES / word;
    Snippets {
        copy: "mov {to}, {from}",
        set: "mov {to}, {value}",
        read_stack_pointer: if wide { "mov {to}, rsp" } else { "mov {to}, esp" },
        stack_alignment: 16,
        fill_stack: format!(".rept {pushes}\npush {{junk}}\n.endr\nadd {pointer}, {FILLED_BYTES}"),
        wreck_flags: WreckFlags::new("cmp {x}, {y}"),
        wreck_registers: Some(wreck_registers(wide)),
        named_registers: if wide { ["rax", "rdi", "rcx"] } else { ["eax", "ecx", "edx"] }
            .map(|name| (name, name)),
        hard_float: !target.has_feature("soft-float"),
    }
}

fn wreck_registers(wide: bool) -> String {
    let integers: &[&str] = if wide {
        &["rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"]
    } else {
        &["eax", "ecx", "edx"]
    };
    // The MMX registers are the x87 stack, which `emms` leaves empty as the Reference demands.
    each("mov @, -3", integers)
        + &each("pcmpeqb xmm@, xmm@", 0..if wide { 16 } else { 8 })
        + &each("pcmpeqb mm@, mm@", 0..8)
        + "emms"
}
