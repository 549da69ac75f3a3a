//! Whether the instructions of a block are those of its template. Operands are not compared.

use crate::arch::respellings::Respellings;
use crate::listing::ir::AsmCall;
use itertools::Itertools;
use regex::Regex;
use std::sync::LazyLock;

/// What stands in place of an operand of the block. A mnemonic with one in it may be any.
const OPERAND: &str = "$";

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(\{[^}]*\}|\d+)").expect("it is valid"));
/// `#`, `@` and `!` have other uses too, but only after a mnemonic.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s:/\*.*?\*/)|(?m:(//|^\s*[#@!]).*)").expect("it is valid"));
static LABELS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\s*[\w.$]+\s*:)*").expect("it is valid"));

/// The directives that neither emit an instruction nor decide which are assembled, by their starts.
const INERT: [&str; 13] = [
    ".align", ".arch", ".balign", ".cfi_", ".code", ".cpu", ".fpu", ".machine", ".option",
    ".p2align", ".set", ".syntax", ".thumb",
];

/// `printed` has the instructions of a block in the assembly.
pub fn yields(block: &AsmCall, printed: &[&str], respellings: &Respellings) -> bool {
    let template = PLACEHOLDER.replace_all(&block.template, "$$");
    let template = COMMENT.replace_all(&template, " ").to_lowercase();
    let printed = printed.join("\n").to_lowercase();
    let printed = mnemonics(printed.split(['\n', ';']), respellings);
    // A semicolon parts two statements, unless it or an earlier mark starts a comment.
    let comments: [&[char]; 3] = [&[], &[';'], &['#', '@', '!']];
    comments.into_iter().any(|marks| {
        let lines = template.lines().filter_map(|line| line.split(marks).next());
        let mut written = mnemonics(lines.flat_map(|line| line.split(';')), respellings);
        written.retain(|own| !INERT.iter().any(|start| own.starts_with(start)));
        written.iter().any(|own| own.starts_with('.') || own.contains(OPERAND))
            || are_alike(&written, &printed, respellings)
    })
}

/// A prefix counts as an instruction, since the assembler may print it as one.
fn mnemonics<'t>(
    statements: impl Iterator<Item = &'t str>,
    respellings: &Respellings,
) -> Vec<&'t str> {
    let mut found = Vec::new();
    for statement in statements {
        let rest = &statement[LABELS.find(statement).map_or(0, |labels| labels.end())..];
        let is_assignment =
            rest.split_once('=').is_some_and(|(name, _)| name.split_whitespace().count() == 1);
        for word in rest.split_whitespace().filter(|_| !is_assignment) {
            if !respellings.is_hint(word) {
                found.extend(word.split(['[', '(', '{']).next());
                if !respellings.is_prefix(word) {
                    break;
                }
            }
        }
    }
    found
}

/// Whether each written instruction has become one or more printed ones, with nothing else among them.
fn are_alike(written: &[&str], printed: &[&str], respellings: &Respellings) -> bool {
    // The numbers of written instructions that can account for what has been printed so far.
    let mut counts = vec![0];
    for &own in printed {
        let next = counts.into_iter().flat_map(|count: usize| {
            let begins = written.get(count).is_some_and(|&next| respellings.allows(next, own));
            let goes_on = respellings.is_added(own)
                || count.checked_sub(1).is_some_and(|last| respellings.expands(written[last], own));
            [goes_on.then_some(count), begins.then_some(count + 1)]
        });
        counts = next.flatten().dedup().collect_vec();
    }
    counts.contains(&written.len())
}
