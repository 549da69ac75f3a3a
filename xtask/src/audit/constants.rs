//! What only IR has: the values of constants, and the features of the function around a block. rustc writes
//! the values of `const` operands into the template, and passes those of inputs as arguments.

use crate::listing::ir::template::{outline, without_placeholders};
use crate::listing::ir::{self, Module};
use crate::model::audit::{Block, Input, Operand, Piece, Written};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The templates of some IR, by their outlines.
#[derive(Default)]
pub struct Templates(FxHashMap<String, Vec<Filled>>);

#[derive(PartialEq)]
struct Filled {
    text: String,
    /// The function that it was written in.
    path: Vec<String>,
    line: usize,
    arguments: Vec<Argument>,
    /// Of the function that it ended up in, as in `+a,-b`.
    features: String,
}

#[derive(Clone, Copy, PartialEq)]
struct Argument {
    /// `None` for a pointer.
    bits: Option<u16>,
    value: Option<u128>,
}

impl Argument {
    /// From `i8 noundef -1`, `float 1.0` or `<4 x i32> %x`.
    fn parse(text: &str) -> Self {
        let scalar = |name: &str| match name {
            "half" => Some(16),
            "float" => Some(32),
            "double" => Some(64),
            "fp128" => Some(128),
            _ => name.strip_prefix('i')?.parse::<u16>().ok(),
        };
        let bits =
            match text.strip_prefix('<').and_then(|own| own.split_once('>')?.0.split_once(" x ")) {
                Some((lanes, element)) => {
                    lanes.parse::<u16>().ok().zip(scalar(element)).map(|(a, b)| a * b)
                }
                None => text.split(' ').next().and_then(scalar),
            };
        let number = text.rsplit(' ').next().and_then(|own| own.parse::<i128>().ok());
        Self { bits, value: number.filter(|_| text.starts_with('i')).map(i128::cast_unsigned) }
    }
}

impl Templates {
    pub fn add(&mut self, ir: &str) {
        let module = Module::parse(ir);
        for function in module.functions() {
            for call in function.asm_calls() {
                let origin = function.origin(call.instruction);
                let Some(frame) = origin.first() else { continue };
                let text = without_placeholders(&call.template);
                let path = names(&ir::stable_path(&ir::readable_name(frame.function)));
                self.0.entry(outline(&text)).or_default().push(Filled {
                    text,
                    path,
                    line: frame.source.line,
                    features: function.target_features().unwrap_or_default().to_owned(),
                    arguments: call.arguments().map(|own| Argument::parse(own.trim())).collect(),
                });
            }
        }
    }

    /// For each instance of the block, the value for each use of a `const` operand.
    pub fn instances(&self, crate_name: &str, written: &Written) -> Vec<Vec<String>> {
        self.found(crate_name, written).into_iter().map(|(_, numbers)| numbers).unique().collect()
    }

    /// Whether a function around the block enables `feature`, or one whose name extends it, as `sve2`
    /// does `sve`.
    pub fn enables(&self, crate_name: &str, written: &Written, feature: &str) -> bool {
        let enables = |own: &Filled| {
            let mut enabled = own.features.split(',').filter_map(|own| own.strip_prefix('+'));
            enabled.any(|name| name.starts_with(feature))
        };
        self.found(crate_name, written).into_iter().any(|(own, _)| enables(own))
    }

    /// The block with the type and the value of each unevaluated input, where all its instances agree.
    pub fn evaluate(&self, crate_name: &str, written: &Written) -> Block {
        let mut block = written.block.clone();
        let is_argument = |operand: &&mut Operand| match operand {
            Operand::Register(own) => own.direction.is_input(),
            Operand::Sym => true,
            Operand::Const | Operand::Label => false,
        };
        let operands = block.operands.iter_mut().filter(is_argument).collect_vec();
        let mut found = self.found(crate_name, written);
        found.retain(|(own, _)| own.arguments.len() == operands.len());
        for (position, operand) in operands.into_iter().enumerate() {
            let Operand::Register(operand) = operand else { continue };
            let arguments = || found.iter().map(|(own, _)| own.arguments[position]);
            if let Input::Unevaluated { .. } = operand.input
                && let Ok(bits) = arguments().map(|own| own.bits).all_equal_value()
            {
                let value = arguments().map(|own| own.value).all_equal_value().ok().flatten();
                (operand.bits, operand.input) =
                    (bits, value.map_or(Input::Variable, Input::Constant));
            }
        }
        block
    }

    /// Each with the value for each use of a `const` operand.
    fn found(&self, crate_name: &str, written: &Written) -> Vec<(&Filled, Vec<String>)> {
        let mut texts = vec![String::new()];
        for piece in &written.block.template {
            match piece {
                Piece::Text(text) => texts.last_mut().into_iter().for_each(|last| *last += text),
                Piece::Operand { index, .. }
                    if written.block.operands[*index] == Operand::Const =>
                {
                    texts.push(String::new())
                }
                Piece::Operand { .. } => {}
            }
        }
        let candidates = self.0.get(&outline(&texts.concat())).into_iter().flatten();
        let (function, mut owner) = (names(&written.function), names(&written.constants.owner));
        let mut candidates =
            candidates.filter(|own| own.path.last() == function.last()).collect_vec();
        // One macro may make namesakes. A symbol can spell the path otherwise, and then all of them count.
        owner.retain(|name| name != crate_name);
        let is_own = |own: &&Filled| own.path.iter().filter(|name| *name != crate_name).eq(&owner);
        if candidates.iter().any(is_own) {
            candidates.retain(is_own);
        }
        let found = candidates
            .into_iter()
            .filter_map(|own| Some((own, numbers(&own.text, &texts)?)))
            .collect_vec();
        // Debug information may give the line at which a macro is called instead.
        let line = written
            .span
            .as_ref()
            .map(|span| span.start.0)
            .filter(|line| found.iter().any(|(own, _)| own.line == *line));
        found.into_iter().filter(|(own, _)| line.is_none_or(|line| line == own.line)).collect()
    }
}

/// The numbers that stand between `texts` in `filled`.
fn numbers(filled: &str, texts: &[String]) -> Option<Vec<String>> {
    let rest = filled.strip_prefix(&texts[0])?;
    let Some(later) = texts.get(1..).filter(|later| !later.is_empty()) else {
        return rest.is_empty().then(Vec::new);
    };
    let sign = usize::from(rest.starts_with('-'));
    let digits = rest[sign..].bytes().take_while(u8::is_ascii_digit).count();
    (1..=digits).rev().find_map(|count| {
        let (number, rest) = rest.split_at(sign + count);
        Some([vec![number.to_owned()], numbers(rest, later)?].concat())
    })
}

/// The names in a path, without generic arguments and closures, which MIR and symbols write differently.
fn names(path: &str) -> Vec<String> {
    let (mut depth, mut bare) = (0, String::new());
    for letter in path.replace("->", "").chars() {
        // A bracket at the start is that of `<Type as Trait>`.
        let opens = letter == '{' || (letter == '<' && !bare.is_empty());
        match depth {
            _ if opens => depth += 1,
            0 => bare.push(letter),
            _ => depth -= i32::from(">}".contains(letter)),
        }
    }
    let words = bare.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
