//! POSIX extended regular expressions, as FileCheck reads them, to the syntax of the `regex` crate.
//!
//! The two differ in ways that change verdicts: here `\d` is the letter d, a backslash inside
//! brackets is itself, `{` is ordinary unless a digit follows, and `[^x]` never matches a newline.

use super::Mistake;

const MAX_REPEAT: u32 = 255;
const MAX_DEPTH: usize = 32;
const CLASSES: [&str; 12] = [
    "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space",
    "upper", "xdigit",
];

pub fn translate(expression: &str) -> Result<String, Mistake> {
    let mut translator = Translator { rest: expression.as_bytes(), out: String::new() };
    match translator.alternatives(0) {
        Ok(()) => Ok(translator.out),
        Err(cause) => Err(Mistake::new(
            format!("invalid regular expression `{expression}`: {cause}"),
            r"the syntax is POSIX extended; `\` before a punctuation mark matches the mark itself",
        )),
    }
}

type Step<T = ()> = Result<T, &'static str>;

struct Translator<'a> {
    rest: &'a [u8],
    out: String,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, byte: u8) {
        if byte.is_ascii_alphanumeric() {
            self.out.push(byte.into());
        } else {
            self.out += &format!("\\x{byte:02x}");
        }
    }

    fn alternatives(&mut self, depth: usize) -> Step {
        if depth > MAX_DEPTH {
            return Err("groups are nested more than 32 deep");
        }
        loop {
            let before = self.rest.len();
            while !matches!((self.rest, depth), ([] | [b'|', ..], _) | ([b')', ..], 1..)) {
                let repeatable = self.rest[0] != b'^';
                self.atom(depth)?;
                if self.at_repetition() {
                    if !repeatable {
                        return Err("`^` cannot be repeated");
                    }
                    self.repetition()?;
                }
            }
            if self.rest.len() == before {
                return Err("it, or one of its alternatives, is empty");
            }
            if !self.eat("|") {
                return Ok(());
            }
            self.out.push('|');
        }
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn atom(&mut self, depth: usize) -> Step {
        if self.at_repetition() {
            return Err("a repetition has nothing to repeat");
        }
        match self.next().ok_or("it ends early")? {
            b'(' => {
                self.out += "(?:";
                if !self.rest.starts_with(b")") {
                    self.alternatives(depth + 1)?;
                }
                if !self.eat(")") {
                    return Err("`(` without `)`");
                }
                self.out.push(')');
            }
            b')' => return Err("`)` without `(`"),
            b'[' if self.eat("[:<:]]") => self.out += r"\b{start}",
            b'[' if self.eat("[:>:]]") => self.out += r"\b{end}",
            b'[' => self.brackets()?,
            b'\\' => match self.next().ok_or("it ends in a backslash")? {
                b'1'..=b'9' => return Err("use `[[NAME:..]]` and `[[NAME]]` for a back-reference"),
                byte => self.literal(byte),
            },
            special @ (b'^' | b'$' | b'.') => self.out.push(special.into()),
            byte => self.literal(byte),
        }
        Ok(())
    }

    fn repetition(&mut self) -> Step {
        if !self.eat("{") {
            let operator = self.next().map(char::from);
            self.out.extend(operator);
            return Ok(());
        }
        let least = self.count()?.unwrap_or_default();
        let most = if self.eat(",") { self.count()? } else { Some(least) };
        if !self.eat("}") {
            return Err("`{` without `}` (a count that comes last needs a group: `(a{2})`)");
        }
        self.out += &match most {
            Some(most) if most < least => return Err("the counts are in the wrong order"),
            Some(most) => format!("{{{least},{most}}}"),
            None => format!("{{{least},}}"),
        };
        Ok(())
    }

    fn count(&mut self) -> Step<Option<u32>> {
        let mut count = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            self.rest = rest;
            count = Some(count.unwrap_or(0) * 10 + u32::from(digit - b'0'));
            if count > Some(MAX_REPEAT) {
                return Err("a count is over 255");
            }
        }
        Ok(count)
    }

    fn brackets(&mut self) -> Step {
        let negated = self.eat("^");
        self.out += if negated { r"[^\n" } else { "[" };
        if let [first @ (b']' | b'-'), rest @ ..] = self.rest {
            self.rest = rest;
            self.literal(*first);
        }
        while !self.eat("]") {
            if self.eat("[:") {
                let class = CLASSES.iter().find(|class| self.eat(&format!("{class}:]")));
                self.out += &format!("[:{}:]", class.ok_or("unknown character class")?);
            } else if matches!(self.rest, [b'[', b'.' | b'=', ..]) {
                return Err("collating elements are not supported");
            } else {
                self.range()?;
            }
        }
        self.out.push(']');
        Ok(())
    }

    fn range(&mut self) -> Step {
        let low = self.next().ok_or("`[` without `]`")?;
        if low == b'-' && !self.rest.starts_with(b"]") {
            return Err("`-` must come first or last in brackets");
        }
        self.literal(low);
        if let [b'-', high, rest @ ..] = self.rest
            && *high != b']'
        {
            if *high < low {
                return Err("a range runs backwards");
            }
            self.rest = rest;
            self.out.push('-');
            self.literal(*high);
        }
        Ok(())
    }
}
