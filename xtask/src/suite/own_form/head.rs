//! Tells a check line, `OUTPUT[-KIND][[CONDITION]]: PATTERN`, from prose and from a slip.

use crate::model::checks::{Kind, Output};
use crate::suite::check_line::{self, split_suffix, split_word};
use crate::suite::mistake::{Mistake, did_you_mean, nearest};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Function,
    Module,
}

/// Longer names first, since a name is found as the start of a word.
const OUTPUTS: [(&str, Reach, Output); 4] = [
    ("MODULE-ASM", Reach::Module, Output::Asm),
    ("MODULE-IR", Reach::Module, Output::Ir),
    ("ASM", Reach::Function, Output::Asm),
    ("IR", Reach::Function, Output::Ir),
];

/// One letter away from an output, and more likely to open a remark.
const ACRONYMS: [&str; 6] = ["ARM", "IRQ", "ISR", "LR", "MIR", "OR"];

pub struct Head<'a> {
    pub reach: Reach,
    pub output: Output,
    pub kind: Kind,
    pub condition: Option<&'a str>,
    /// All that stands before the colon.
    pub written: &'a str,
    pub pattern: &'a str,
}

/// `None` for prose. `comment` is what follows the comment marker.
pub fn parse(comment: &str) -> Result<Option<Head<'_>>, Mistake> {
    let text = comment.trim_start();
    let (word, rest) = split_word(text);
    let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (condition, rest) = bracketed.map_or((None, rest), |(inner, rest)| (Some(inner), rest));
    let written = &text[..text.len() - rest.len()];
    let has_colon = rest.trim_start().starts_with(':') && !rest.starts_with("::");

    let output = OUTPUTS.into_iter().find_map(|(name, reach, output)| {
        let suffix =
            word.strip_prefix(name).filter(|s| s.is_empty() || s.starts_with(['-', '_']))?;
        Some((name, reach, output, suffix))
    });
    let Some((name, reach, output, suffix)) = output else {
        let (prefix, suffix) = split_suffix(word);
        let is_marked = !suffix.is_empty() || condition.is_some();
        return match unknown_output(prefix, is_marked, has_colon) {
            Some(mistake) => Err(mistake),
            None => Ok(None),
        };
    };
    match (check_line::kind(suffix), rest.strip_prefix(':')) {
        (Some(kind), Some(pattern)) => {
            Ok(Some(Head { reach, output, kind, condition, written, pattern }))
        }
        (Some(_), None) if rest.starts_with('-') && condition.is_some() => Err(Mistake::new(
            "the kind follows the condition",
            format!("write `{word}{}{}:`", split_word(rest).0, &written[word.len()..]),
        )),
        (Some(_), None) if rest.starts_with('[') => Err(Mistake::new(
            format!("`{written}[` opens a condition and does not end it"),
            format!("write `{word}[x86_64]: …`"),
        )),
        (Some(_), None) if rest.trim_start().starts_with('[') => Err(Mistake::new(
            format!("a space follows `{written}`"),
            format!("write `{word}[x86_64]: …`"),
        )),
        (Some(_), None) if rest.starts_with([',', '.', '\'', ')']) => Ok(None),
        (Some(_), None) => Err(Mistake::missing_colon(written)),
        // Prose such as "IR-level".
        (None, _) if !has_colon && suffix.chars().any(|c| c.is_ascii_lowercase()) => Ok(None),
        (None, _) => Err(check_line::unknown_suffix(name, suffix)),
    }
}

/// `is_marked` says that a kind or a condition follows `prefix`, as in no sentence.
fn unknown_output(prefix: &str, is_marked: bool, has_colon: bool) -> Option<Mistake> {
    let is_shouted = !prefix.contains(|c: char| c.is_ascii_lowercase());
    let names = OUTPUTS.map(|(name, ..)| name);
    // Two letters are too few for `nearest` to allow a slip.
    let is_slip_for_ir = is_shouted && strsim::osa_distance(prefix, "IR") == 1;
    let near = nearest(prefix, names).or(is_slip_for_ir.then_some("IR"));
    let help = match near {
        _ if !is_marked && ACRONYMS.contains(&prefix) => return None,
        Some(near) if has_colon => did_you_mean(near),
        _ if has_colon && (prefix.starts_with("CHECK") || prefix == "MODULE") => {
            "a file with `//@ targets:` uses `IR`, `ASM`, `MODULE-IR` and `MODULE-ASM`".to_owned()
        }
        _ if has_colon
            && super::condition::is_selector(prefix)
            && !matches!(prefix, "all" | "host") =>
        {
            format!(
                "write `ASM[{prefix}]:` or `IR[{prefix}]:`, or reword the comment if it is prose"
            )
        }
        _ if has_colon && is_marked => "use `IR`, `ASM`, `MODULE-IR` or `MODULE-ASM`".to_owned(),
        _ => return None,
    };
    Some(Mistake::new(format!("unknown output `{prefix}`"), help))
}
