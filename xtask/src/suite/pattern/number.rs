//! A numeric block, `[[#%FORMAT,NAME:EXPRESSION]]`, each part of which may be left out.

use super::{Mistake, is_name_character, variable_name};
use crate::model::checks::{Expression, Notation, NumberFormat, Operator, Piece};

/// Bounds the depth of an expression, and with it the recursion of everything that walks one.
const MAX_OPERANDS: usize = 64;
const MAX_PRECISION: usize = 64;

pub fn parse(block: &str, line: usize, earlier: &[Piece]) -> Result<Piece, Mistake> {
    let invalid = |cause: &str| {
        let help = "write `[[#NAME:]]`, `[[#NAME+1]]` or `[[#%x,NAME]]`";
        Mistake::new(format!("invalid numeric block `[[#{block}]]`: {cause}"), help)
    };
    let (format, rest) = match block.split_once(',') {
        Some((format, rest)) if !format.contains('(') => {
            (Some(self::format(format.trim()).ok_or_else(|| invalid("unknown format"))?), rest)
        }
        _ => (None, block),
    };
    let (name, rest) = match rest.split_once(':') {
        Some((name, rest)) => (Some(variable_name(name.trim())?), rest),
        None => (None, rest),
    };
    let mut parser = Parser { rest, line, earlier, operands: 0 };
    let constrained = parser.eat("==");
    let value = if constrained || !parser.rest.is_empty() {
        Some(parser.sum().map_err(invalid)?)
    } else {
        None
    };
    if !parser.rest.trim().is_empty() {
        return Err(invalid("only `+` and `-` can join operands"));
    }
    Ok(Piece::Number { name, format, value })
}

fn format(text: &str) -> Option<NumberFormat> {
    let text = text.strip_prefix('%')?;
    let (prefixed, text) = text.strip_prefix('#').map_or((false, text), |rest| (true, rest));
    let (precision, letter) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let notation = match (letter, prefixed) {
        ("u" | "", false) => Notation::Unsigned,
        ("d", false) => Notation::Signed,
        ("x", _) => Notation::LowerHex,
        ("X", _) => Notation::UpperHex,
        _ => return None,
    };
    let precision = match precision {
        "" => 0,
        digits => digits.strip_prefix('.')?.parse().ok().filter(|&n| n <= MAX_PRECISION)?,
    };
    Some(NumberFormat { notation, precision, prefixed })
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
    earlier: &'a [Piece],
    operands: usize,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self) -> Result<Expression, &'static str> {
        let mut sum = self.operand()?;
        loop {
            let operators = [("+", Operator::Add), ("-", Operator::Sub)];
            let Some((_, operator)) = operators.into_iter().find(|(sign, _)| self.eat(sign)) else {
                return Ok(sum);
            };
            sum = Expression::Binary(operator, Box::new([sum, self.operand()?]));
        }
    }

    fn sum_before(&mut self, end: &str) -> Result<Expression, &'static str> {
        let sum = self.sum()?;
        if self.eat(end) { Ok(sum) } else { Err("a `,` or `)` is missing") }
    }

    fn operand(&mut self) -> Result<Expression, &'static str> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            return Err("it has more than 64 operands");
        }
        if self.eat("(") {
            return self.sum_before(")");
        }
        if self.eat("@LINE") {
            return Ok(Expression::Literal(self.line as i128));
        }
        let negative = self.eat("-");
        let end = self.rest.find(|c| !is_name_character(c) && c != '$').unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        if negative || word.starts_with(|c: char| c.is_ascii_digit()) {
            let value = literal(word).ok_or("a number is malformed or too large")?;
            return Ok(Expression::Literal(if negative { -value } else { value }));
        }
        if self.eat("(") {
            let operator = word.parse().map_err(|_| "unknown function")?;
            let operands = [self.sum_before(",")?, self.sum_before(")")?];
            return Ok(Expression::Binary(operator, Box::new(operands)));
        }
        let name = variable_name(word).map_err(|_| "an operand is missing")?;
        let defines =
            |p: &Piece| matches!(p, Piece::Number { name: Some(own), .. } if *own == name);
        if self.earlier.iter().any(defines) {
            return Err("a number cannot be used on the line that defines it");
        }
        Ok(Expression::Variable(name))
    }
}

fn literal(word: &str) -> Option<i128> {
    let word = word.to_ascii_lowercase();
    let prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)];
    let (digits, radix) = prefixes.into_iter().find_map(|(prefix, radix)| {
        Some((word.strip_prefix(prefix).filter(|digits| !digits.is_empty())?, radix))
    })?;
    i128::from_str_radix(digits, radix).ok()
}
