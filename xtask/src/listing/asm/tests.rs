//! Listings in each object format, and seeded random ones.

use super::*;
use crate::machine::Destination;
use crate::machine::analyse::{Analyser, Event};
use crate::model::Profile;
use crate::model::ordering::Orders;
use itertools::Itertools;

fn target(arch: &str, cfg: &str, llvm_triple: &str) -> Target {
    let specification = serde_json::json!({ "llvm-target": llvm_triple });
    Target::new(
        Profile::plain(llvm_triple).into(),
        &format!("target_arch={arch}\n{cfg}"),
        &specification,
    )
}

fn analyser<'a>(target: &Target) -> Option<Analyser<'a>> {
    Some(Analyser::new(Symbols::of(target), crate::arch::processor(target)?))
}

fn elf() -> Target {
    target("riscv64", "", "riscv64")
}

#[test]
fn each_object_format_gives_the_names_of_the_ir() {
    let formats = [
        (elf(), "\t.globl f\nf:\n\tret\n.Lfunc_end0:\ng = f\n\t.set h, g\n"),
        (
            target("aarch64", "target_vendor=apple", "arm64"),
            "_f:\n\tret\n_other:\n\tnop\n_g = _f\n.set _h, _f\n",
        ),
        (target("x86", "", "i686-pc-windows-msvc"), "_f@8:\n\tret\n@g@4 = _f@8\n_h = _f@8\n"),
        (
            target("arm64ec", "", "arm64ec"),
            "\"#f\":\nf = \"#f\"\n\tret\ng = \"#g\"\n\"#g\" = \"#f\"\nh = g\n",
        ),
        (target("powerpc64", "target_os=aix", "powerpc64"), "\t.csect .f[PR],5\n.g:\n.h:\n\tret\n"),
        (target("avr", "", "avr"), "f:\n\tret\ng = pm(f)\nh = pm(f)\n"),
        (target("nvptx64", "", "nvptx64"), ".visible .func f()\n{\n\tret\n}\ng = f\nh = f\n"),
    ];
    for (target, text) in formats {
        let module = Module::parse(text, &target);
        for name in ["f", "g", "h"] {
            assert_eq!(
                module.function_text(name).as_deref(),
                Some("    ret\n"),
                "{name} in {text}"
            );
        }
        assert!(!module.defines("missing"));
    }
}

#[test]
fn only_an_asm_block_keeps_its_comments_and_directives() {
    let text = "f:\n\t.cfi_startproc\n\t# note\n\tli\ta0, 1 # why\n\t#APP\n\t# mine\n\t.word\t7\n1:\tnop\t#too\n\t#NO_APP\n\t.long 0\n";
    let module = Module::parse(text, &elf());
    let cleaned =
        "    li a0, 1\n    #APP\n    # mine\n    .word 7\n1:\n    nop #too\n    #NO_APP\n";
    assert_eq!(module.function_text("f").unwrap(), cleaned);
    assert_eq!(module.text(), format!("f:\n{cleaned}    .long 0\n"));
}

#[test]
fn a_thunk_is_shown_and_followed_and_a_circle_ends() {
    let text = ".globl f\nf:\n\ttail g\n.globl g\ng:\n\tret\n.globl p\np:\n\tj q\n.globl q\nq:\n\tj p\nx = y\ny = x\n";
    let module = Module::parse(text, &elf());
    assert_eq!(module.function_text("f").unwrap(), "    tail g\ng:\n    ret\n");
    assert_eq!(module.body("f").unwrap().name, "g");
    assert!(module.body("p").is_some() && !module.defines("x"));
}

#[test]
fn instructions_keep_their_source_line() {
    let text =
        "\t.file 2 \"/caf\\303\\251 dir\" \"a.rs\"\nf:\n\t.loc 2 7 0\n\tnop\n\t.loc 2 0 0\n\tret\n";
    let module = Module::parse(text, &elf());
    let positions = module.functions()[0].instructions().map(|line| line.position).collect_vec();
    assert_eq!(
        positions.iter().map(|at| at.map(|at| (at.file, at.line))).collect_vec(),
        [Some((2, 7)), None]
    );
    assert_eq!(module.file(2).unwrap(), std::path::Path::new("/café dir").join("a.rs"));
}

#[test]
fn a_comment_gives_the_calls_that_a_line_was_inlined_through() {
    let text =
        "f:\n\t.loc 2 7 3 is_stmt 0 # a.rs:7:3 @[ my dir/b.rs:20:9 @[ C:/c.rs:0 ] ]\n\tnop\n";
    let module = Module::parse(text, &elf());
    let position = module.functions()[0].lines[0].position.unwrap();
    assert_eq!(position.lines_and_columns().collect_vec(), [(7, 3), (20, 9), (0, 0)]);
    assert!(module.has_inlined_at);
}

#[test]
fn numeric_labels_go_to_the_nearest_definition() {
    let function = Function::parse(
        "1:\n    nop\n1:\n    beqz a0, 1b\n    beqz a1, 1f\n    nop\n1:\n    ret\n",
        &elf(),
    );
    let sites = function.graph(&analyser(&elf()).unwrap()).flow.sites;
    let destinations = [1, 2].map(|site| sites[site].instruction.branch.unwrap().destination);
    assert_eq!(destinations, [1, 4].map(Destination::Local));
}

/// A function with branches, whose label numbers and layout depend on `style`.
fn random_function(name: &str, seed: u64, style: &mut fastrand::Rng) -> String {
    let mut code = fastrand::Rng::with_seed(seed);
    let (number, blocks) = (style.u32(..900), code.usize(1..6));
    let mut text = format!("\t.globl\t{name}\n\t.type\t{name},@function\n{name}:\n");
    for block in 0..blocks {
        text += &format!(".LBB{number}_{block}:\n");
        for _ in 0..code.usize(1..4) {
            let noise =
                ["", "\n", "\t.p2align 2\n", "\t# fence\n", ".Ltmp9:\n", "\t.cfi_offset ra, -8\n"];
            text += noise[style.usize(..noise.len())];
            let gap = if style.bool() { "\t" } else { "  " };
            text += &match code.u8(..3) {
                0 => format!("{gap}bnez{gap}a0, .LBB{number}_{}\n", code.usize(..blocks)),
                1 => format!("{gap}lla{gap}a1, .LCPI{number}_{}\n", code.u8(..2)),
                _ => format!("{gap}addi{gap}a0, a0, {}\n", code.i8(..)),
            };
        }
    }
    text + &format!(".Lfunc_end{number}:\n\t.size\t{name}, .Lfunc_end{number}-{name}\n")
}

#[test]
fn cleaned_text_depends_on_the_code_alone_and_reads_back() {
    for seed in 0..300 {
        let style = &mut fastrand::Rng::with_seed(seed);
        let alone = random_function("f", seed, style);
        let batch = [("a", seed + 1), ("g", seed), ("z", seed + 2)]
            .map(|(name, seed)| random_function(name, seed, style));
        let batch = format!("\u{feff}{}", batch.concat().replace('\n', "\r\n"));
        let text = Module::parse(&alone, &elf()).function_text("f").unwrap();
        let module = Module::parse(&batch, &elf());
        assert_eq!(module.function_text("g").unwrap(), text, "seed {seed}");
        assert_eq!(
            module.functions().iter().map(|function| function.name).collect_vec(),
            ["a", "g", "z"]
        );
        assert_eq!(Function::parse(&text, &elf()).text(), text, "seed {seed}");
    }
}

#[test]
fn no_text_panics_and_every_instruction_gets_a_node() {
    const PIECES: &str = "f:|\"|:|é|\n|\n|\n\t|\n\t|\n\t| |, |(|)|[|]|{|}|#APP|#|.L1|.L1:|1:|1b|1f|.+8|.-4000|.set |.loc |.file 1 | = |\
        .csect |.func |$|%|-|0|99999999999999999999|lock |jmp |movl |ldrex r0, [r1]|strexeq r0, r1, [r2]|b |bl |\
        lr.w a0, (a1)|sc.w a0, a0, (a1)|bnez a0, |lwarx 3, 0, 4|bc 12, |cmpw |rlwinm 3, 3, |jr $ra|ba,a |block|loop|if|else|\
        end_block|br_if |i32.add|local.tee |dbar |__sync_synchronize|__aarch64_cas4_acq|ldp x0, x1, |cs %r0, %r1, ";
    let pieces = PIECES.split('|').collect_vec();
    for architecture in crate::arch::ALL {
        let target = target(architecture.target_archs[0], "", "");
        for seed in 0..150 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String =
                (0..random.usize(..80)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = format!("f:\n\t{text}");
            let module = Module::parse(&text, &target);
            assert!(module.functions().is_empty() || !module.text().is_empty());
            let Some(analyser) = analyser(&target) else { continue };
            for function in module.functions() {
                let Graph { flow, lines, .. } = function.graph(&analyser);
                let with_nodes = flow.nodes.iter().filter_map(|node| node.site).unique().count();
                assert_eq!([with_nodes, lines.len()], [flow.sites.len(); 2], "{text}");
            }
        }
    }
}

#[test]
fn a_call_through_a_register_names_the_symbol_loaded_before() {
    let target = target("mips", "", "mips");
    let function = Function::parse(
        "    lui $2, %hi(_gp_disp)\n    addiu $2, $2, %lo(_gp_disp)\n    addu $gp, $2, $25\n    lw $25, %call16(__sync_synchronize)($gp)\n    jalr $25\n    nop\n",
        &target,
    );
    let flow = function.graph(&analyser(&target).unwrap()).flow;
    let helper = flow.nodes.iter().find(|node| node.library_function.is_some()).unwrap();
    assert_eq!((helper.site, &helper.event), (Some(4), &Event::Barrier(Orders::FULL)));
}
