//! The `asm!` blocks in rustc's MIR, which has every function: generic, inline or unused.
//!
//! Unlike IR, it keeps each operand and option as it was written. It leaves constants unevaluated.

use crate::model::audit::{
    Block, Choice, Constants, Direction, Input, Operand, Piece, RegisterOperand, Span, Written,
};
use crate::model::inline_asm::Options;
use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::LazyCell;
use std::sync::LazyLock;

const OPENING: &str = "\n        asm!(\"";

/// A template is printed as it is, quotes and line breaks included, so its end is known only by what follows.
static TAIL: LazyLock<Regex> = LazyLock::new(|| {
    let operand = r#"(?:(?:in|out|lateout|inout|inlateout)\((?:\w+|"[^"\n]+")\) |const |sym_fn |sym_static |label \d)"#;
    let end = r"options\(([A-Z_ |]*)\)\)( -> [^;\n]*)?; *(?:// (?:in )?scope \d+ at (.*):(\d+):(\d+): (\d+):(\d+).*)?\n";
    Regex::new(&format!(r#"", (?:({operand}.*), )?{end}"#)).expect("the pattern is valid")
});

/// A block that could not be read is given by its function alone.
pub fn blocks(mir: &str) -> Vec<Result<Written, String>> {
    let (mut blocks, mut rest, mut body) = (Vec::new(), 0, Body::default());
    let constants = LazyCell::new(|| constant_types(mir));
    while let Some(start) = mir[rest..].find(OPENING).map(|at| rest + at) {
        if let Some(header) = mir[rest..start].rfind("\nfn ") {
            body = Body::parse(&mir[rest + header + 4..start]);
            let end = mir[start..].find("\nfn ").map_or(mir.len(), |at| start + at);
            body.literals = literals(body.function, &mir[start..end]);
            body.cast_constants = cast_constants(&mir[rest + header..end]);
        }
        rest = start + OPENING.len();
        let Some(tail) = TAIL.captures(&mir[rest..]) else {
            blocks.push(Err(body.function.to_owned()));
            continue;
        };
        let whole = tail.get_match();
        let template = &mir[rest..rest + whole.start()];
        rest += whole.end() - 1;
        let text = |group| tail.get(group).map_or("", |found| found.as_str());
        let options: Options = text(2).split(" | ").filter_map(Options::from_name).collect();
        // `naked_asm!` is printed alike. It has no way on, and makes no promise to audit.
        if !text(3).contains('[') && !text(3).contains("bb") && !options.contains(Options::NORETURN)
        {
            continue;
        }
        let number = |group| text(group).parse().unwrap_or(0);
        let span = tail.get(4).map(|file| Span {
            file: file.as_str().into(),
            start: (number(5), number(6)),
            end: (number(7), number(8)),
        });
        let operands: Option<Vec<_>> =
            split_operands(text(1)).map(|own| body.operand(own, &constants)).collect();
        let block = operands.and_then(|operands| {
            Some(Block { template: pieces(template, operands.len())?, operands, options })
        });
        let function = body.function.to_owned();
        blocks.push(
            block
                .map(|block| Written {
                    constants: body.constants(&block, text(1)),
                    block,
                    function: function.clone(),
                    span,
                })
                .ok_or(function),
        );
    }
    blocks
}

/// A constant's text may hold any comma, so an operand is told by how it starts.
fn split_operands(list: &str) -> impl Iterator<Item = &str> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?:^|, )((?:in|out|lateout|inout|inlateout)\(|const |sym_fn |sym_static |label \d)"#,
        )
        .expect("the pattern is valid")
    });
    let starts: Vec<_> =
        START.captures_iter(list).filter_map(|found| Some(found.get(1)?.start())).collect();
    let ends: Vec<_> = starts.iter().skip(1).map(|next| next - 2).chain([list.len()]).collect();
    starts.into_iter().zip(ends).map(|(start, end)| &list[start..end])
}

#[derive(Default)]
struct Body<'a> {
    function: &'a str,
    /// The type of each local, by its name.
    locals: FxHashMap<&'a str, &'a str>,
    literals: FxHashMap<&'a str, &'a str>,
    cast_constants: FxHashSet<&'a str>,
}

/// The locals that are assigned a constant of another type, as in `SYS_EXIT as usize`.
fn cast_constants(function: &str) -> FxHashSet<&str> {
    let casts = function.lines().filter(|line| line.contains(" (IntToInt);"));
    casts.filter_map(|line| Some(line.trim_start().split_once(" = const ")?.0)).collect()
}

/// The value of each anonymous constant of `function` that is a literal, by its number. `text` has their
/// bodies, which follow the function's.
fn literals<'a>(function: &str, text: &'a str) -> FxHashMap<&'a str, &'a str> {
    let literal = |item: &'a str| {
        let (number, body) = item
            .trim_start()
            .strip_prefix(function)?
            .strip_prefix("::{constant#")?
            .split_once('}')?;
        let (value, _) = body
            .split_once("bb0: {")?
            .1
            .trim_start()
            .strip_prefix("_0 = const ")?
            .split_once('_')?;
        (value.parse::<i128>().is_ok() && !body.contains("bb1")).then_some((number, value))
    };
    text.split("\n}\n").filter_map(literal).collect()
}

impl<'a> Body<'a> {
    /// `text` starts with the function's name and holds all its declarations.
    fn parse(text: &'a str) -> Self {
        let header = text.lines().next().unwrap_or_default();
        let open = ["(_1: ", "() -> "].iter().filter_map(|start| header.find(start)).min();
        let (function, parameters) = header.split_at(open.unwrap_or(header.len()));
        // The type of a parameter may have parentheses and an arrow of its own.
        let mut depth = 0;
        let close = parameters.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        });
        let parameters = parameters.get(1..close.unwrap_or(0)).unwrap_or_default();
        let starts = parameters.match_indices(", _").map(|(at, _)| at + 2);
        let starts = [0].into_iter().chain(starts).chain([parameters.len()]);
        let parameters = starts
            .tuple_windows()
            .map(|(start, end)| parameters[start..end].trim_end_matches(", "));
        let declarations =
            text.lines().take_while(|line| !line.starts_with("    bb0")).filter_map(|line| {
                let declared = line.trim_start().strip_prefix("let ")?;
                Some(
                    declared
                        .trim_start_matches("mut ")
                        .split(" // ")
                        .next()?
                        .trim_end()
                        .trim_end_matches(';'),
                )
            });
        let locals = parameters.chain(declarations).filter_map(|own| own.split_once(": "));
        Self { function, locals: locals.collect(), ..Self::default() }
    }

    fn constants(&self, block: &Block, operands: &str) -> Constants {
        let operands = split_operands(operands).collect_vec();
        let names = block.constants().map(|index| {
            let path = operands[index].trim_start_matches("const ").strip_suffix('}')?;
            path.rsplit_once("::{constant#")
        });
        let names = names.collect_vec();
        let literal =
            |name: &Option<(&str, &str)>| Some(self.literals.get(name.as_ref()?.1)?.to_string());
        Constants {
            owner: names.iter().flatten().next().map_or("", |(owner, _)| owner).to_owned(),
            literals: names.iter().map(literal).collect(),
        }
    }

    fn operand(&self, text: &str, constants: &ConstantTypes) -> Option<Operand> {
        let Some((direction, rest)) = text.split_once('(').filter(|(word, _)| !word.contains(' '))
        else {
            return Some(match text.split(' ').next()? {
                "const" => Operand::Const,
                "label" => Operand::Label,
                _ => Operand::Sym,
            });
        };
        let (direction, (register, values)): (Direction, _) =
            (direction.parse().ok()?, rest.split_once(") ")?);
        // `st(0)` has brackets of its own.
        let choice = match register.strip_prefix('"') {
            Some(name) => Choice::Explicit(name.trim_end_matches('"').to_owned()),
            None => Choice::Class(register.to_owned()),
        };
        let (first, last) = values.rsplit_once(" => ").unwrap_or((values, values));
        let type_of = |value| match str::strip_prefix(value, "const ") {
            Some(constant) => type_of_constant(constant, constants),
            None => self.type_of(value),
        };
        let bits = [first, last].into_iter().find_map(|value| type_of(value).and_then(bits));
        let input = match first.strip_prefix("const ") {
            Some(constant) => match integer(constant) {
                Some(value) => Input::Constant(value),
                // The address of a static stands in braces.
                None if constant.starts_with('{') => Input::Variable,
                None => Input::Unevaluated {
                    has_known_type: bits.is_some() || type_of(first).is_some(),
                },
            },
            None if first
                .strip_prefix("move ")
                .is_some_and(|own| self.cast_constants.contains(own)) =>
            {
                Input::Unevaluated { has_known_type: true }
            }
            None => Input::Variable,
        };
        Some(Operand::Register(RegisterOperand {
            input,
            direction,
            choice,
            bits,
            is_discarded: last == "_",
            may_be_uninit: type_of(last).and_then(within_maybe_uninit).is_some(),
        }))
    }

    /// Of a place such as `(*_1)`, `(_2.0: u8)` or `_3[_4]`.
    fn type_of<'t>(&self, value: &'t str) -> Option<&'t str>
    where
        'a: 't,
    {
        let place = value.trim_start_matches("copy ").trim_start_matches("move ");
        if let Some((array, _)) = place.strip_suffix(']').and_then(|own| own.rsplit_once('[')) {
            return self.type_of(array)?.strip_prefix('[')?.split([';', ']']).next();
        }
        let Some(inner) = place.strip_prefix('(').and_then(|own| own.strip_suffix(')')) else {
            return self.locals.get(place).copied();
        };
        match inner.strip_prefix('*') {
            Some(pointer) => {
                let pointer = self.type_of(pointer)?;
                ["&mut ", "&", "*mut ", "*const "]
                    .iter()
                    .find_map(|start| pointer.strip_prefix(start))
            }
            None => inner.rsplit_once(": ").map(|(_, field)| field),
        }
    }
}

/// The type of each of the crate's own constants, by its last name. `None` if namesakes differ in it.
type ConstantTypes<'a> = FxHashMap<&'a str, Option<&'a str>>;

fn constant_types(mir: &str) -> ConstantTypes<'_> {
    let mut types = ConstantTypes::default();
    let items =
        mir.split("\nconst ").skip(1).filter_map(|own| own.lines().next()?.split(" = ").next());
    for (path, own) in items.filter_map(|item| item.rsplit_once(": ")) {
        let known = types.entry(path.rsplit("::").next().unwrap_or(path)).or_insert(Some(own));
        *known = known.filter(|known| *known == own);
    }
    types
}

/// The bits of a literal such as `-5_i8`.
fn integer(constant: &str) -> Option<u128> {
    let (digits, suffix) = constant.split_once('_')?;
    digits.parse::<i128>().ok().filter(|_| suffix.starts_with(['i', 'u'])).map(i128::cast_unsigned)
}

/// `5_u8`, `core::num::<impl u8>::MAX`, or a name. Another crate's constant does not say its type.
fn type_of_constant<'t>(constant: &'t str, constants: &ConstantTypes<'t>) -> Option<&'t str> {
    if constant.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        return constant.rsplit_once('_').map(|(_, suffix)| suffix);
    }
    let (path, name) = constant.rsplit_once("::").unwrap_or(("", constant));
    let number = path.rsplit("<impl ").next().map(|own| own.trim_end_matches('>'));
    let limit = number.filter(|own| ["MIN", "MAX"].contains(&name) && bits(own).is_some());
    limit.or_else(|| *constants.get(name)?)
}

fn within_maybe_uninit(name: &str) -> Option<&str> {
    let (path, inner) = name.split_once("MaybeUninit<")?;
    (!path.contains(['*', '&', '(', '<'])).then(|| inner.trim_end_matches('>'))
}

/// Of a number or a vector, also within `MaybeUninit`.
fn bits(name: &str) -> Option<u16> {
    let name = within_maybe_uninit(name).unwrap_or(name);
    if name.contains(['*', '&', '(', '<']) {
        return None;
    }
    let name = name.rsplit("::").next()?;
    let leading = |text: &str| {
        text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u16>().ok()
    };
    let element = ["__m", "uint", "int", "float", "poly", "u", "i", "f"];
    let element = element.iter().find_map(|start| leading(name.strip_prefix(start)?))?;
    Some(element * name.split_once('x').and_then(|(_, lanes)| leading(lanes)).unwrap_or(1))
}

fn pieces(mut template: &str, operands: usize) -> Option<Vec<Piece>> {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    while let Some(at) = template.find(['{', '}']) {
        text += &template[..at];
        let (brace, rest) = template[at..].split_at(1);
        if let Some(after) = rest.strip_prefix(brace) {
            text += brace;
            template = after;
            continue;
        }
        let (inner, after) = rest.split_once('}')?;
        let (index, modifier) = inner.split_once(':').unwrap_or((inner, ""));
        let index = index.parse().ok().filter(|&index| index < operands)?;
        pieces.push(Piece::Text(std::mem::take(&mut text)));
        pieces.push(Piece::Operand { index, modifier: modifier.chars().next() });
        template = after;
    }
    pieces.push(Piece::Text(text + template));
    Some(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(statement: &str) -> String {
        format!(
            "\nfn m::f(_1: &mut u32, _6: fn(u8, u8) -> u8, _2: (u8, u16), _7: u16) -> () {{\n    let mut _3: [i16; 4]; // in scope 0\n    \
             let _4: core::mem::MaybeUninit<core::arch::x86_64::__m256i>;\n\n    bb0: {{\n        {statement}\n    }}\n}}\n"
        )
    }

    #[test]
    fn each_operand_has_its_direction_register_and_width() {
        let mir = function(
            "asm!(\"a {0:e} \"é\", {{x}}\n{5}\", inout(reg) copy (*_1) => (*_1), in(reg_byte) copy (_2.0: u8), \
             lateout(\"st(0)\") _, in(ymm_reg) move _4, inlateout(reg) copy _3[_5] => _, const const g::<A, B>::{constant#0}, \
             in(reg) const 5_u16, in(reg) copy _7, options(NOMEM | RAW)) -> [return: bb1, unwind unreachable]; // scope 0 at my dir/a.rs:6:87: 8:3",
        );
        let [Ok(written)] = &blocks(&mir)[..] else { panic!("{:?}", blocks(&mir)) };
        assert_eq!((&*written.function, written.block.options), ("m::f", Options::NOMEM));
        assert_eq!(
            written.span,
            Some(Span { file: "my dir/a.rs".into(), start: (6, 87), end: (8, 3) })
        );
        assert_eq!(written.block.text().collect::<Vec<_>>(), ["a ", " \"é\", {x}\n", ""]);
        let seen: Vec<_> =
            written.block.registers().map(|(at, own)| (at, own.bits, own.is_discarded)).collect();
        let due = [
            (0, Some(32), false),
            (1, Some(8), false),
            (2, None, true),
            (3, Some(256), false),
            (4, Some(16), true),
            (6, Some(16), false),
            (7, Some(16), false),
        ];
        assert_eq!(seen, due);
        assert_eq!(written.block.constants().collect::<Vec<_>>(), [5]);
    }

    #[test]
    fn a_naked_function_is_left_out_and_a_block_that_cannot_be_read_is_named() {
        assert_eq!(blocks(&function("asm!(\"ret\", options()) -> unwind unreachable;")), []);
        assert_eq!(
            blocks(&function("asm!(\"ud2\", options(NORETURN)) -> unwind unreachable;")).len(),
            1
        );
        assert_eq!(blocks(&function("asm!(\"nop\", something new);")), [Err("m::f".to_owned())]);
    }

    #[test]
    fn any_template_comes_back_as_it_was() {
        let mut random = fastrand::Rng::with_seed(14);
        let parts = [
            "\"",
            "\", ",
            "\n",
            "{",
            "}",
            "é",
            "options(",
            "\nfn g() {",
            "\\",
            " ",
            "asm!(",
            "in(reg) ",
        ];
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..9)).map(|_| *random.choice(&parts).unwrap()).collect();
            let text = text.replace("\", in(reg) ", "");
            let escaped = text.replace('{', "{{").replace('}', "}}");
            let mir = function(&format!(
                "asm!(\"{escaped}\", options()) -> [return: bb1, unwind unreachable];"
            ));
            let [Ok(written)] = &blocks(&mir)[..] else { panic!("{text:?}") };
            assert_eq!(written.block.template, [Piece::Text(text)]);
        }
    }
}
