//! IR as checks and readers see it.
//!
//! Attribute groups and alias metadata stand in place; other metadata, comments and string attributes
//! such as `"target-cpu"` are gone; Rust symbols are demangled; and whatever is numbered across a
//! module is numbered afresh. The result parses again, and cleans to itself.

use super::asm_call::AsmParts;
use super::{Function, Instruction, Module, readable_name, spelling, syntax};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Attachments that change what an access means, and whose operand says nothing more.
const MARKERS: [&str; 3] = ["nontemporal", "invariant.load", "mmra"];

pub struct Cleaner<'a> {
    module: &'a Module<'a>,
    constants: Numbering<'a>,
    scopes: Numbering<'a>,
    /// Results of casts between typed pointers, which opaque pointers do without, and their sources.
    casts: FxHashMap<&'a str, &'a str>,
}

/// Numbers names in the order of their first use.
#[derive(Default)]
struct Numbering<'a>(FxHashMap<&'a str, usize>);

impl<'a> Numbering<'a> {
    fn of(&mut self, name: &'a str) -> usize {
        let next = self.0.len();
        *self.0.entry(name).or_insert(next)
    }
}

impl<'a> Cleaner<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let (constants, scopes, casts) = Default::default();
        Self { module, constants, scopes, casts }
    }

    pub fn function(&mut self, function: &Function<'a>) -> String {
        self.casts.clear();
        let mut text = self.header(function) + "\n";
        if function.body.contains('*') {
            self.casts.extend(function.instructions().filter_map(pointer_cast));
        }
        for line in function.body.lines().map(str::trim_ascii_end) {
            let is_noise = line == "{"
                || line.trim_ascii_start().starts_with("#dbg_")
                || line.contains("call void @llvm.dbg.")
                || Instruction::parse(line).and_then(pointer_cast).is_some();
            let line = if is_noise { String::new() } else { self.line(line) };
            if !line.is_empty() {
                text.extend([&line, "\n"]);
            }
        }
        text + "}\n"
    }

    /// The `define` line, under the name that was asked for.
    pub fn header(&mut self, function: &Function<'a>) -> String {
        let (before, _, after) = syntax::split_at_global(function.header).unwrap_or_default();
        let (before, name) = (self.line(before), self.global(function.name));
        format!("{before} {name}{} {{", self.line(after.trim_end_matches('{')))
    }

    pub fn line(&mut self, line: &'a str) -> String {
        let mut text = String::with_capacity(line.len());
        let mut rest = line;
        let mut owes_captures = false;
        loop {
            if !owes_captures {
                let plain;
                (plain, rest) = rest.split_at(plain_length(rest));
                text += plain;
            }
            let Some(first) = rest.chars().next() else { break };
            let token;
            (token, rest) = split_token(rest, first);
            if owes_captures && (",)%@".contains(first) || spelling::follows_captures(token)) {
                text.truncate(text.trim_ascii_end().len());
                text += if ",)".contains(first) { " captures(none)" } else { " captures(none) " };
                owes_captures = false;
            }
            match token {
                ";" => break,
                "*" => spelling::make_pointer_opaque(&mut text),
                "nocapture" | "unnamed_addr" | "local_unnamed_addr" => {
                    owes_captures |= token == "nocapture";
                    text.truncate(text.trim_ascii_end().len());
                }
                // The type in `sret(%T)` does not end the attributes.
                "(" if owes_captures => {
                    let (argument, after) = rest.split_at(
                        syntax::find_outermost(rest, |byte| byte == b')').map_or(0, |end| end + 1),
                    );
                    text.extend(["(", argument]);
                    rest = after;
                }
                "cc10" => text += "ghccc",
                _ if first == '#' => match self.module.attribute_group(token) {
                    Some("") => text.truncate(text.trim_ascii_end().len()),
                    group => text += group.unwrap_or(token),
                },
                _ if first == '!' => rest = self.metadata(token, rest, &mut text),
                _ if first == '%' => text += self.uncast(token),
                _ if first == '@' => {
                    let name = syntax::name(&token[1..]).0;
                    text += &self.global(name);
                    if name.starts_with("llvm.lifetime.")
                        && let Some(arguments) = rest.strip_prefix('(')
                    {
                        text.push('(');
                        rest = spelling::without_lifetime_size(arguments);
                    }
                }
                _ => text += token,
            }
        }
        text.truncate(text.trim_ascii_end().len());
        self.modernise_constraints(&mut text);
        text
    }

    fn modernise_constraints(&self, text: &mut String) {
        let asm = Instruction::parse(text).filter(|_| text.contains(" asm "));
        if let Some(parts) = asm.and_then(AsmParts::parse) {
            let start = parts.constraints.as_ptr().addr() - text.as_ptr().addr();
            let range = start..start + parts.constraints.len();
            let modern = spelling::modern_constraints(&parts, self.module.triple).join(",");
            text.replace_range(range, &modern);
        }
    }

    fn uncast(&self, value: &'a str) -> &'a str {
        let chain = std::iter::successors(Some(value), |value| self.casts.get(value).copied());
        chain.take(super::LONGEST_CHAIN).last().unwrap_or(value)
    }

    fn global(&mut self, name: &'a str) -> String {
        if is_anonymous(name) {
            return format!("@anon.{}", self.constants.of(name));
        }
        let name = match name.starts_with("llvm.") {
            true => spelling::modern_intrinsic(name),
            false => readable_name(name),
        };
        match name.chars().all(syntax::is_name_character) {
            true => format!("@{name}"),
            false => format!("@\"{}\"", name.replace('"', "\\22")),
        }
    }

    /// Writes what is kept of the metadata that starts with `token`, and returns what follows it.
    fn metadata(&mut self, token: &'a str, rest: &'a str, text: &mut String) -> &'a str {
        let is_reference = |text: &str| matches!(text.as_bytes(), [b'!', b'0'..=b'9', ..]);
        if text.ends_with("@llvm.experimental.noalias.scope.decl(metadata ") && is_reference(token)
        {
            *text += &self.scope_list(token);
            return rest;
        }
        let Some(attached) = rest.strip_prefix(' ').filter(|rest| is_reference(rest)) else {
            *text += token;
            return rest;
        };
        let (node, rest) = split_token(attached, '!');
        match &token[1..] {
            "tbaa" => *text += &format!("!tbaa !\"{}\"", self.module.tbaa_path(node)),
            "alias.scope" | "noalias" => *text += &format!("{token} {}", self.scope_list(node)),
            name if MARKERS.contains(&name) => *text += token,
            _ => text.truncate(text.trim_end_matches([' ', ',']).len()),
        }
        rest
    }

    fn scope_list(&mut self, list: &str) -> String {
        let scopes = self.module.members(list).into_iter();
        format!("!{{{}}}", scopes.map(|scope| format!("scope{}", self.scopes.of(scope))).join(", "))
    }
}

/// Whether the compiler made up the name, as for a literal or a vtable.
pub fn is_anonymous(name: &str) -> bool {
    let numbered =
        |prefix| name.strip_prefix(prefix).is_some_and(|rest: &str| rest.parse::<u32>().is_ok());
    let hashed = name.strip_prefix("alloc_").is_some_and(|hash| hash.len() == 32);
    hashed || name.starts_with("anon.") || ["", "alloc", "vtable."].into_iter().any(numbered)
}

/// How much of `text` can be copied unread.
fn plain_length(text: &str) -> usize {
    const WORDS: [&str; 4] = ["nocapture", "unnamed_addr", "local_unnamed_addr", "cc10"];
    let bytes = text.as_bytes();
    let needs_reading = |&index: &usize| match bytes[index] {
        b';' | b'*' | b'#' | b'!' | b'%' | b'@' | b'"' => true,
        b'n' | b'u' | b'l' | b'c' if index > 0 && bytes[index - 1] == b' ' => {
            WORDS.iter().any(|word| bytes[index..].starts_with(word.as_bytes()))
        }
        _ => false,
    };
    (0..bytes.len()).find(needs_reading).unwrap_or(bytes.len())
}

/// A string, a name with or without a sigil, or one character.
fn split_token(text: &str, first: char) -> (&str, &str) {
    let rest = match first {
        '@' | '%' | '!' | '#' => syntax::name(&text[1..]).1,
        _ if first == '"' || syntax::is_name_character(first) => syntax::name(text).1,
        _ => &text[first.len_utf8()..],
    };
    text.split_at(text.len() - rest.len())
}

/// The result and the source of an instruction that only changes the type of a typed pointer:
/// `%b = bitcast T* %a to U*`, or a `getelementptr` whose indices are all zero.
fn pointer_cast(instruction: Instruction<'_>) -> Option<(&str, &str)> {
    let mut fields = syntax::fields(instruction.operands).filter(|field| !field.starts_with('!'));
    let typed = match instruction.opcode {
        "bitcast" => fields.next().filter(|cast| cast.ends_with('*'))?.rsplit_once(" to ")?.0,
        "getelementptr" => fields.nth(1).filter(|_| fields.all(|index| index.ends_with(" 0")))?,
        _ => return None,
    };
    let (_, source) = typed.rsplit_once("* ").filter(|(_, value)| value.starts_with('%'))?;
    Some((split_token(instruction.line, '%').0, source))
}
