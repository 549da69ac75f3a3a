//! Which functions of a module its compiler's errors are about.
//!
//! An error names a line of the source, which a macro may share among hundreds of functions. But it also
//! quotes the line that the assembler refused, and the IR tells which functions hold that line.

use super::reached;
use crate::listing::ir::{AsmCall, Function, Module};
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// What the errors of one compiler call say of the functions that it was to compile.
#[derive(Debug, Default, PartialEq)]
pub struct Blame<'a> {
    /// Each with the index of its error. A function that calls a culprit is one too.
    pub culprits: Vec<(&'a str, usize)>,
    /// They hold a refused line, but so do others that may be assembled differently.
    pub suspects: Vec<&'a str>,
    pub others: Vec<&'a str>,
}

/// An `asm!` block in one function.
struct Block<'a> {
    function: &'a str,
    template: String,
    /// What else decides whether it assembles.
    constraints: Vec<String>,
    features: Option<&'a str>,
}

/// `lines` has, for each error, the line that the assembler refused, if it was the assembler's.
pub fn blame<'a>(module: &'a Module<'a>, symbols: &[&'a str], lines: &[Option<&str>]) -> Blame<'a> {
    let compiled = reached(module, symbols.iter().copied());
    let functions = compiled.iter().filter_map(|symbol| module.function(symbol));
    let blocks = functions.flat_map(blocks).collect_vec();
    // For each function that holds a refused line: the error, if that is certain.
    let mut holders = FxHashMap::<&str, Option<usize>>::default();
    for (error, line) in lines.iter().enumerate() {
        let Some(line) = line else { continue };
        let holds = |block: &&Block| block.template.lines().any(|own| is_instance(line, own));
        let blocks = blocks.iter().filter(holds).collect_vec();
        let is_certain = blocks
            .iter()
            .map(|block| (&block.template, &block.constraints, block.features))
            .all_equal();
        for block in blocks {
            let known = holders.entry(block.function).or_default();
            *known = known.or(is_certain.then_some(error));
        }
    }
    let mut blame = Blame::default();
    for &symbol in symbols {
        let needed = reached(module, [symbol]);
        let held = needed.iter().filter_map(|callee| holders.get(callee)).collect_vec();
        match held.iter().copied().flatten().min() {
            Some(&error) => blame.culprits.push((symbol, error)),
            None if held.is_empty() => blame.others.push(symbol),
            None => blame.suspects.push(symbol),
        }
    }
    blame
}

fn blocks<'a>(function: Function<'a>) -> Vec<Block<'a>> {
    let features = function.target_features();
    let block = |AsmCall { template, constraints, .. }| Block {
        function: function.name,
        template,
        constraints,
        features,
    };
    function.asm_calls().into_iter().map(block).collect()
}

/// Whether `line` is what LLVM makes of the line `template` when it fills in the operands.
fn is_instance(line: &str, template: &str) -> bool {
    static OPERAND_OR_ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$(?:\{[^}]*\}|\d+|.)").expect("the pattern is valid"));
    let mut pieces = OPERAND_OR_ESCAPE.split(template.trim());
    let Some(mut rest) = line.trim().strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let mut pieces = pieces.collect_vec();
    let Some(last) = pieces.pop() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = r#"
@twin = alias i64 (), ptr @gated
define i64 @gated() #0 {
start:
  %0 = call i64 asm sideeffect "nop\0Amrs ${0}, RNDR", "=&r"()
}
define i64 @caller() #1 {
start:
  %0 = call i64 @gated()
}
define i64 @sound() #0 {
start:
  %0 = call i64 asm sideeffect "mrs ${0}, RNDRRS", "=&r"()
}
define i64 @enabled() #2 {
start:
  %0 = call i64 asm sideeffect "nop\0Amrs ${0}, RNDR", "=&r"()
}
attributes #0 = { nounwind "target-features"="+v8a" }
attributes #1 = { cold "target-features"="+v8a" }
attributes #2 = { nounwind "target-features"="+v8a,+rand" }
"#;

    #[test]
    fn a_refused_line_is_pinned_on_its_holders_and_their_callers() {
        let module = Module::parse(IR);
        let blame = blame(&module, &["twin", "caller", "sound"], &[None, Some("\tmrs x8, RNDR")]);
        let culprits = vec![("twin", 1), ("caller", 1)];
        assert_eq!(blame, Blame { culprits, suspects: vec![], others: vec!["sound"] });
    }

    #[test]
    fn a_function_with_other_features_leaves_it_open() {
        let module = Module::parse(IR);
        let blame = blame(&module, &["gated", "enabled", "sound"], &[Some("mrs x8, RNDR")]);
        let suspects = vec!["gated", "enabled"];
        assert_eq!(blame, Blame { culprits: vec![], suspects, others: vec!["sound"] });
    }

    #[test]
    fn a_template_matches_its_own_instances() {
        let mut random = fastrand::Rng::with_seed(11);
        let pieces =
            [("${0:w}", "w8"), ("$1", "x10"), ("$$", "$"), ("$(", "{"), (", ", ", "), ("é", "é")];
        for _ in 0..500 {
            let chosen = (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]);
            let (template, line): (String, String) = chosen.unzip();
            assert!(
                is_instance(&format!("\top {line};"), &format!("op {template};")),
                "{template}"
            );
            assert!(
                !is_instance(&format!("op {line};x"), &format!("op {template};")),
                "{template}"
            );
            assert!(
                !is_instance(&format!("nop {line};"), &format!("op {template};")),
                "{template}"
            );
        }
    }
}
