//! The `asm!` matrix: every valid set of options, with and without `clobber_abi`, and every pair of
//! operands that must not share a register.
//!
//! A template holds no instruction, only its function's name, which keeps LLVM from merging functions.

use crate::arch::inline_asm::InlineAsm;
use crate::model::inline_asm::{AsmClaim, Direction, Operand, Options};
use crate::model::{
    Case, Check, CompilerInfo, Emit, Expectation, Setup, Skip, SkipKind, Source, Target,
};
use itertools::Itertools;
use std::sync::Arc;
use strum::VariantArray;

/// From this release at the latest, a template's comments reach the assembly. In 1.72 they do not.
const KEEPS_COMMENTS_SINCE: u64 = 81;

const RETURNED: Operand =
    Operand { direction: Direction::LateOut, discarded: false, explicit: false };

/// The cases for `target` whose names `selected` accepts.
pub fn cases(
    target: &Target,
    compiler: &CompilerInfo,
    selected: &dyn Fn(&str) -> bool,
) -> Vec<Case> {
    let Some(facts) = InlineAsm::of(target) else { return Vec::new() };
    let minor = compiler.release.minor;
    let header = format!("{}use core::arch::asm;\n", facts.feature_gate(minor));
    let setup = Arc::new(Setup::library("3", Emit::IR | Emit::ASM, &header));

    let named = claims(&facts, minor).map(|claim| (name(&claim), claim));
    let case = |(name, claim): (String, AsmClaim)| {
        let symbol = name.replace(['/', '+'], "_");
        let text = match claim {
            AsmClaim::Options { options, abi, .. } => with_options(&facts, &symbol, options, abi),
            AsmClaim::Operands(operands) => with_operands(&facts, &symbol, &operands),
            AsmClaim::ReturnedOutput => with_operands(&facts, &symbol, &[RETURNED]),
        };
        Case {
            setup: setup.clone(),
            source: Source::Items(text.into()),
            skip: skip(&facts, &claim, minor),
            checks: vec![Check {
                name: name.into(),
                symbol: Some(symbol.into()),
                expectation: Expectation::InlineAsm(claim),
            }],
        }
    };
    named.filter(|(name, _)| selected(name)).map(case).collect()
}

pub fn name(claim: &AsmClaim) -> String {
    match claim {
        AsmClaim::Options { options, abi: None, .. } => format!("asm/options/{}", options.name()),
        AsmClaim::Options { options, abi: Some(abi), .. } => {
            format!("asm/clobber_abi/{abi}/{}", options.name())
        }
        AsmClaim::ReturnedOutput => "asm/operands/returned_lateout".to_owned(),
        AsmClaim::Operands([first, second]) => {
            format!("asm/operands/{}+{}", first.name(), second.name())
        }
    }
}

/// `"C"` is crossed with every set of options. The other ABIs differ from it only in their registers.
fn claims(facts: &InlineAsm, minor: u64) -> impl Iterator<Item = AsmClaim> {
    let abis = facts.abis.iter().flat_map(|abi| &abi.names).copied().map(Some);
    let blocks = std::iter::once(None).chain(abis).flat_map(move |abi| {
        Options::valid_sets(facts.has_att_syntax)
            .filter(move |options| options.is_empty() || abi.is_none_or(|abi| abi == "C"))
            .map(move |options| AsmClaim::Options { options, abi, minor })
    });
    let pairs = operand_pairs(facts.result.is_some()).map(AsmClaim::Operands);
    blocks.chain(pairs).chain(facts.result.map(|_| AsmClaim::ReturnedOutput))
}

fn operand_pairs(has_named_registers: bool) -> impl Iterator<Item = [Operand; 2]> {
    let kinds = Direction::VARIANTS.iter().cartesian_product([false, true]);
    let kinds = kinds.filter(|(direction, discarded)| direction.is_output() || !discarded);
    let kinds =
        kinds.map(|(&direction, discarded)| Operand { direction, discarded, explicit: false });
    let of_classes = kinds.clone().combinations_with_replacement(2).map(|pair| [pair[0], pair[1]]);
    let explicit = kinds.clone().map(|operand| Operand { explicit: true, ..operand });
    let mixed = kinds.cartesian_product(explicit).filter(move |_| has_named_registers);
    let may_share = |pair: &[Operand; 2]| {
        let has = |direction| pair.iter().any(|operand| operand.direction == direction);
        has(Direction::In) && has(Direction::LateOut)
    };
    of_classes.chain(mixed.map(Into::into)).filter(move |pair| !may_share(pair))
}

fn skip(facts: &InlineAsm, claim: &AsmClaim, minor: u64) -> Option<Skip> {
    let abi = match claim {
        AsmClaim::Options { abi: Some(name), .. } => facts.abi(name),
        _ => None,
    };
    let since = facts.since.max(abi.map_or(0, |abi| abi.since));
    (minor < since)
        .then(|| Skip::new(SkipKind::OldCompiler, format!("needs rustc 1.{since} or later")))
}

fn with_options(facts: &InlineAsm, symbol: &str, options: Options, abi: Option<&str>) -> String {
    let mut arguments = vec![format!("\"/* {} {symbol} */\"", AsmClaim::MARKER)];
    if options.contains(Options::PURE) {
        // `clobber_abi` allows only outputs that name their register.
        match facts.result.filter(|_| abi.is_some()) {
            Some(result) => arguments.push(format!("out({:?}) result", result.in_source)),
            None => {
                arguments[0] = arguments[0].replace("*/", "{} */");
                arguments.push(format!("out({}) result", facts.class));
            }
        }
    }
    arguments.extend(abi.map(|abi| format!("clobber_abi({abi:?})")));
    if !options.is_empty() {
        arguments.push(format!("options({})", options.keywords().join(", ")));
    }
    let block = format!("asm!({});", arguments.join(", "));
    if options.contains(Options::PURE) {
        function(symbol, &format!("() -> {}", facts.integer), &["let result;", &block, "result"])
    } else {
        // A function that returned `!` would end in `unreachable` whatever the block said.
        function(symbol, "()", &[&block])
    }
}

fn with_operands(facts: &InlineAsm, symbol: &str, operands: &[Operand]) -> String {
    // Equal inputs tempt the compiler to share a register, but may rightly share one unless an
    // operand is written early or both are written.
    let directions = operands.iter().map(|operand| operand.direction).collect_vec();
    let equal_inputs_may_share =
        directions.contains(&Direction::In) && !directions.iter().any(|d| d.is_early());
    let inputs = ["x", if equal_inputs_may_share { "y" } else { "x" }];

    let (mut placeholders, mut arguments, mut results) = (String::new(), Vec::new(), Vec::new());
    for (operand, input, output) in itertools::izip!(operands, inputs, ["a", "b"]) {
        let Operand { direction, discarded, explicit } = *operand;
        let register = match facts.result.filter(|_| explicit) {
            Some(result) => format!("{:?}", result.in_source),
            None => {
                placeholders += " {}";
                facts.class.to_owned()
            }
        };
        let output = direction.is_output().then_some(if discarded { "_" } else { output });
        results.extend(output.filter(|_| !discarded));
        let expression =
            direction.is_input().then_some(input).into_iter().chain(output).join(" => ");
        arguments.push(format!("{direction}({register}) {expression}"));
    }

    let text = format!("{} {symbol}{placeholders}", AsmClaim::MARKER);
    // The choice goes by the architecture, so that the gate sees one template on both compilers.
    let template = if facts.since < KEEPS_COMMENTS_SINCE {
        format!(".ascii \"{text}\"")
    } else {
        format!("/* {text} */")
    };
    let mut body: Vec<_> =
        results.iter().map(|name| format!("let {name}: {};", facts.integer)).collect();
    body.push(format!("asm!({template:?}, {}, options(nomem, nostack));", arguments.join(", ")));
    body.push(if results.is_empty() { "0".to_owned() } else { results.join(" ^ ") });
    let used = operands.iter().zip(inputs).filter(|(operand, _)| operand.direction.is_input());
    let parameters = used.map(|(_, name)| format!("{name}: {}", facts.integer)).dedup().join(", ");
    function(symbol, &format!("({parameters}) -> {}", facts.integer), &body)
}

fn function(symbol: &str, signature: &str, body: &[impl AsRef<str>]) -> String {
    let body = body.iter().map(AsRef::as_ref).join("\n    ");
    format!("#[no_mangle]\npub unsafe extern \"C\" fn {symbol}{signature} {{\n    {body}\n}}\n")
}
