use crate::arch::lifter_tests::{call, flaw, survives, target, with_image};
use crate::machine::{ChunkId, Transfer};
use crate::model::Target;
use crate::model::execution::{Constraint, Flaw, Halt};

fn powerpc(features: &str) -> Target {
    target("powerpc", "target_arch=powerpc target_endian=big", features)
}

fn big(features: &str) -> Target {
    target("powerpc64", "target_arch=powerpc64 target_endian=big", features)
}

fn little(cpu: &str) -> Target {
    let mut target = target("powerpc64le", "target_arch=powerpc64", "");
    target.cpu = cpu.to_owned();
    target
}

const ALL: u64 = u64::MAX;

fn run(target: &Target, code: &str, arguments: [u64; 2]) -> Result<u64, Halt> {
    call(target, &format!("{code} ; blr"), 64, &arguments.map(u128::from)).map(|all| all as u64)
}

#[test]
fn results_agree_with_values_worked_out_on_paper() {
    for (code, arguments, result) in [
        ("rlwinm 3, 3, 3, 27, 28", [0xff03, 0], 0x18),
        ("rlwinm 3, 3, 0, 28, 3", [0x1234_5678, 0], 0x1234_5678_1000_0008),
        ("rlwimi 3, 4, 8, 16, 23", [ALL, 0x12], 0xffff_ffff_ffff_12ff),
        ("rldimi 3, 4, 32, 0", [0x1_0000_0002, 7], 0x7_0000_0002),
        ("rldic 3, 3, 4, 56", [0xfff, 0], 0xf0),
        ("rldcl 3, 3, 4, 8", [0xff00_0000_0000_0001, 68], 0x1f),
        ("extrwi 3, 3, 8, 8", [0x1234_5678, 0], 0x34),
        ("insrdi 3, 4, 8, 48", [0, 0x1ab], 0xab00),
        ("srwi 3, 3, 0", [ALL, 0], 0xffff_ffff),
        ("slw 3, 3, 4", [1, 32], 0),
        ("slw 3, 3, 4", [ALL, 65], 0xffff_fffe),
        ("srawi 3, 3, 1 ; addze 3, 3", [0xffff_fffd, 0], ALL),
        ("sraw 3, 3, 4 ; addze 3, 3", [0x8000_0000, 40], 0),
        ("subfic 3, 3, 0 ; subfe 3, 3, 3", [5, 0], ALL),
        ("addic 4, 3, -1 ; subfe 3, 4, 3", [9, 0], 1),
        ("subf 3, 3, 4", [1, 3], 2),
        ("addo. 3, 3, 4 ; mfcr 3 ; srwi 3, 3, 28", [ALL >> 1, 1], 0b1001),
        ("li 0, 9 ; addi 3, 0, 1 ; add 3, 3, 0", [0, 0], 10),
        ("lis 3, 0x8000 ; ori 3, 3, 0x8000", [0, 0], 0xffff_ffff_8000_8000),
        ("mullw 3, 3, 4", [0xffff_ffff, 2], ALL - 1),
        ("mulhdu 3, 3, 4", [ALL, 4], 3),
        ("cmpb 3, 3, 4", [0x1122, 0x1133], ALL << 8),
        ("cmpw 7, 3, 4 ; isel 3, 0, 4, 4*cr7+lt", [0x8000_0000, 1], 0),
        ("cmpld 3, 4 ; setb 3, 0", [1, ALL], ALL),
        ("cmpd 1, 3, 4 ; mfocrf 3, 64 ; rlwinm 3, 3, 7, 31, 31", [4, 4], 1),
        ("mtctr 4 ; 1: ; addi 3, 3, 2 ; bdnz 1b", [0, 3], 6),
        ("cmplwi 3, 5 ; bc 4, 2, .+8 ; li 3, 7", [0x1_0000_0005, 0], 7),
        ("cmpdi 3, 0 ; bnelr- 0 ; li 3, 7", [3, 0], 3),
        ("std 3, -8(1) ; lha 3, -8(1)", [0x8001, 0], ALL << 15 | 1),
        ("std 3, -16(1) ; std 4, -8(1) ; lq 4, -16(1) ; mr 3, 4", [1, 2], 2),
        ("mr 4, 1 ; stdu 3, -16(4) ; lwbrx 3, 0, 4", [0x1122_3344, 0], 0x4433_2211),
        ("addi 5, 1, -8 ; std 3, 0(5) ; mr 7, 4 ; ldat 6, 5, 0 ; ld 3, 0(5)", [5, 6], 11),
        (
            "mtvsrdd 34, 3, 4 ; addi 5, 1, -16 ; stvx 2, 0, 5 ; lxvd2x 0, 0, 5 ; mffprd 3, 0",
            [1, 2],
            2,
        ),
        ("stw 3, -4(1) ; lfs 0, -4(1) ; mffprd 3, 0", [0xbfc0_0000, 0], 0xbff8 << 48),
        ("stw 3, -4(1) ; lfs 0, -4(1) ; mffprd 3, 0", [1, 0], 874 << 52),
        ("mtfprd 0, 3 ; stfs 0, -4(1) ; lwz 3, -4(1)", [875 << 52 | 1 << 51, 0], 3),
        (".La: ; addis 3, 12, .TOC.-.La@ha ; addi 3, 3, .TOC.-.La@l ; sub 3, 3, 2", [0, 0], 0),
    ] {
        assert_eq!(run(&little("pwr9"), code, arguments), Ok(result), "{code}");
    }
}

#[test]
fn a_32_bit_processor_carries_out_of_the_word_and_passes_the_upper_word_first() {
    let sum = run(&powerpc(""), "addc 4, 4, 6 ; adde 3, 3, 5", [0x1_ffff_ffff, 0x2_0000_0001]);
    assert_eq!(sum, Ok(0x4_0000_0000));
    let swap = "stwu 1, -16(1) ; evmergelo 5, 4, 3 ; evstdd 5, 8(1) ; lwz 3, 8(1) ; lwz 4, 12(1) ; addi 1, 1, 16";
    assert_eq!(run(&powerpc("+spe"), swap, [0x1_0000_0002, 0]), Ok(0x2_0000_0001));
}

#[test]
fn a_callee_is_held_to_the_convention() {
    for (target, code, halt) in [
        (big(""), "li 14, 0", Some(Halt::PreservedRegisterChanged)),
        (big(""), "li 2, 0", Some(Halt::PreservedRegisterChanged)),
        (big(""), "crnot 8, 8", Some(Halt::PreservedRegisterChanged)),
        (big(""), "fmr 14, 0", Some(Halt::PreservedRegisterChanged)),
        (big("+altivec"), "vmr 20, 0", Some(Halt::PreservedRegisterChanged)),
        (big(""), "mtlr 3", Some(Halt::WildJump)),
        (big(""), "std 3, -288(1) ; std 3, 16(1) ; std 3, 104(1)", None),
        (big(""), "std 3, -296(1)", Some(Halt::BelowStack)),
        (little(""), "std 3, 32(1)", Some(Halt::WritesCallersFrame)),
        (powerpc(""), "stw 3, -4(1)", Some(Halt::BelowStack)),
        (powerpc(""), "stw 3, 8(1)", Some(Halt::WritesCallersFrame)),
        (big(""), "tdnei 3, 1", None),
        (big(""), "tdlgt 4, 3", Some(Halt::Trap)),
    ] {
        assert_eq!(run(&target, code, [1, 2]).err(), halt, "{code}");
    }
}

#[test]
fn an_instruction_must_exist_on_the_cpu() {
    for (target, code, missing) in [
        (big(""), "lbarx 3, 0, 4", Some("partword-atomics")),
        (big("+partword-atomics"), "sthcx. 3, 0, 4", None),
        (little(""), "lqarx 4, 0, 3", None),
        (little("pwr7"), "lqarx 4, 0, 3", Some("quadword-atomics")),
        (big(""), "isel 3, 4, 5, 2", Some("isel")),
        (powerpc(""), "ldarx 3, 0, 4", Some("64bit")),
        (powerpc(""), "mfocrf 3, 128", Some("mfocrf")),
        (powerpc("+msync"), "lwsync", Some("lwsync")),
        (powerpc(""), "lvx 0, 0, 3", Some("altivec")),
        (powerpc(""), "evldd 3, 0(4)", Some("spe")),
        (powerpc("+spe"), "lfd 0, 0(4)", Some("fpu")),
        (big(""), "lxvd2x 0, 0, 3", Some("vsx")),
        (big(""), "cmpb 3, 4, 5", Some("cmpb")),
        (big(""), "ldbrx 3, 4, 5", Some("ldbrx")),
        (big(""), "popcntd 3, 4", Some("popcntd")),
        (little("pwr7"), "mtfprd 0, 3", Some("direct-move")),
        (little("pwr8"), "lxv 0, 0(3)", Some("power9-vector")),
        (little("pwr8"), "lwat 4, 3, 0", Some("isa-v30-instructions")),
        (little("pwr9"), "setbc 3, 2", Some("isa-v31-instructions")),
        (little("pwr9"), "pld 3, 8(4), 0", Some("prefix-instrs")),
        (little("pwr99"), "setbc 3, 2", None),
    ] {
        assert_eq!(
            flaw(&target, code),
            missing.map(|name| Flaw::MissingExtension(name.into())),
            "{code}"
        );
    }
}

#[test]
fn operands_must_be_legal() {
    for (code, constraint) in [
        ("lqarx 5, 0, 3", Constraint::RegisterPair),
        ("lqarx 4, 0, 4", Constraint::DistinctRegisters),
        ("lwzu 3, 4(3)", Constraint::DistinctRegisters),
        ("stwu 3, 4(0)", Constraint::AllowedRegister),
        ("ld 3, 2(4)", Constraint::ImmediateRange),
        ("addi 3, 3, 32768", Constraint::ImmediateRange),
        ("cmplwi 3, -1", Constraint::ImmediateRange),
        ("slwi 3, 3, 32", Constraint::ImmediateRange),
        ("mfocrf 3, 129", Constraint::ImmediateRange),
        ("bcctr 16, 0", Constraint::ImmediateRange),
    ] {
        assert_eq!(flaw(&little(""), code), Some(Flaw::Breaks(constraint)), "{code}");
    }
}

#[test]
fn other_instructions_are_approximated_or_unknown() {
    let inexact = "divdu. 3, 4, 5 ; fadd 1, 2, 3 ; fcmpu 7, 1, 2 ; xsaddqp 2, 3, 4 ; vcmpequb. 2, 3, 4 ; \
        lfiwzx 0, 0, 3 ; stxsiwx 0, 0, 3 ; lxvl 34, 3, 4 ; plq 4, 0(3), 0 ; lbzcix 3, 0, 4 ; evlwhe 3, 0(4) ; \
        sc ; dcbz 0, 3 ; mfspr 3, 268 ; mtmsrd 3, 1 ; tlbsync ; addis 3, 13, x@tprel@ha";
    for code in inexact.split(" ; ") {
        assert_eq!(flaw(&little(""), code), Some(Flaw::Inexact), "{code}");
    }
    for code in ["stwcx 3, 0, 4", "or 3, 4, 32", "lwz 3", "bnope .L1", "xvf32ger 0, 1, 2"] {
        assert_eq!(flaw(&little(""), code), Some(Flaw::Unknown), "{code}");
    }
}

#[test]
fn branches_say_what_they_are_for() {
    for (code, transfer) in [
        ("bl g@PLT+32768 ; nop", Transfer::Call),
        ("bl __tls_get_addr(x@tlsgd) ; nop", Transfer::Call),
        ("bl .g[PR] ; nop", Transfer::Call),
        ("bctrl", Transfer::Call),
        ("bcl 20, 31, .La ; .La: ; mflr 30", Transfer::Jump),
        ("bctr", Transfer::Jump),
        ("ble+ cr7, 1f ; 1: ; nop", Transfer::Jump),
        ("bclr 12, 20, 0", Transfer::Return),
        ("bdzlr", Transfer::Return),
    ] {
        let first = with_image(&big(""), code, |image| {
            image.function(ChunkId(0)).sites[0].instruction.branch
        });
        assert_eq!(first.map(|branch| branch.transfer), Some(transfer), "{code}");
    }
}

#[test]
fn no_mixture_of_mnemonics_and_operands_panics() {
    let mnemonics = "rlwinm rldimi insrwi sradi lq stqcx. lmw lwat pld paddi bc bclr bdnzt tdi cmp \
        mtcrf mfspr isel crxor mulhd popcntw lxv stfs xxpermdi mtvsrd mfvsrld evldd evmergehi lxvp \
        stcix lécix fcmpu é extsw";
    let operands =
        "0 1 3 31 32 63 64 -1 255 r4 cr7 4*cr7+eq 8(3) x@l(0) x@ é( ) .L1 9223372036854775807";
    survives(&[powerpc("+spe"), little("pwr10")], mnemonics, operands);
}
