//! What an instruction or a global refers to.

use super::{Instruction, Item, Module, syntax};

/// A function, variable or alias that a module defines.
pub struct Global<'a> {
    pub name: &'a str,
    /// Whether no other module can name it.
    pub is_local: bool,
    /// Whether the source chose its section, where a linker script can find it.
    pub has_section: bool,
    /// Its first line, and the body of a function.
    text: [&'a str; 2],
}

impl<'a> Global<'a> {
    /// The globals that its code or its initialiser names.
    pub fn references(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.into_iter().flat_map(|text| names(text, b'@'))
    }

    /// The text of each `asm!` block in its code, which may name any symbol.
    pub fn templates(&self) -> impl Iterator<Item = String> + use<'a> {
        let body = self.text[1];
        let blocks = memchr::memmem::find_iter(body.as_bytes(), " asm ");
        blocks.filter_map(move |at| body[at..].split('"').nth(1)).map(syntax::unquote)
    }
}

impl<'a> Module<'a> {
    pub fn globals(&self) -> impl Iterator<Item = Global<'a>> {
        self.items.iter().filter_map(|item| {
            let text = match *item {
                Item::Line(line) => [Some(line).filter(|line| line.starts_with('@'))?, ""],
                Item::Definition(index) => {
                    [self.definitions[index].header, self.definitions[index].body]
                }
            };
            let (before, name, after) = syntax::split_at_global(text[0])?;
            let linkage = after.strip_prefix(" = ").or(before.strip_prefix("define "))?;
            let linkage = linkage.split(' ').next()?;
            let is_local = matches!(linkage, "private" | "internal");
            let has_section = after.contains(" section \"");
            (!matches!(linkage, "external" | "extern_weak")).then_some(Global {
                name,
                is_local,
                has_section,
                text,
            })
        })
    }
}

impl<'a> Instruction<'a> {
    /// The values and labels among its operands, without `%`.
    pub fn locals(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        names(self.operands, b'%')
    }
}

/// Each name that follows `sigil` outside quotes.
fn names(text: &str, sigil: u8) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    memchr::memchr3_iter(sigil, b'"', b'\n', text.as_bytes()).filter_map(move |at| {
        let byte = text.as_bytes()[at];
        is_quoted = byte != b'\n' && is_quoted != (byte == b'"');
        (byte == sigil && !is_quoted).then(|| syntax::name(&text[at + 1..]).0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_outside_strings_only() {
        const PIECES: [(&str, Option<&str>); 6] = [
            ("ptr @plain.1", Some("plain.1")),
            ("ptr @\"with @ and space\"", Some("with @ and space")),
            ("ptr @\"\\01raw\"", Some("raw")),
            ("[3 x i8] c\"@no\"", None),
            ("ptr %local", None),
            ("\n; a comment with one \"\n", None),
        ];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let pieces: Vec<_> = (0..6).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
            let text: String = pieces.iter().flat_map(|(text, _)| [text, ", "]).collect();
            assert!(names(&text, b'@').eq(pieces.iter().filter_map(|(_, name)| *name)), "{text}");
        }
    }
}
