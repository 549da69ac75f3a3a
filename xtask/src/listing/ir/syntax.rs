//! Scanning that respects the IR's quotes and brackets. A quote is never escaped: LLVM writes `\22`.

/// The first byte that `wanted` accepts outside quotes and brackets. `wanted` must accept only ASCII.
pub fn find_outermost(text: &str, wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let (mut depth, mut quoted) = (0usize, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            _ if depth == 0 && wanted(byte) => return Some(index),
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

fn split_outermost(mut text: &str, separator: u8) -> impl Iterator<Item = &str> + Clone {
    let pieces = std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let end = find_outermost(text, |byte| byte == separator).unwrap_or(text.len());
        let piece = text[..end].trim_ascii();
        text = text.get(end + 1..).unwrap_or_default();
        Some(piece)
    });
    pieces.filter(|piece| !piece.is_empty())
}

/// Split at spaces; `memory(read, argmem: none)` and `{ i32, i1 }` are one word each.
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    split_outermost(text, b' ')
}

/// Split at commas.
pub fn fields(text: &str) -> impl Iterator<Item = &str> + Clone {
    split_outermost(text, b',')
}

/// What stands between the first and the last character, which are brackets.
pub fn inside(group: &str) -> &str {
    group.get(1..group.len().saturating_sub(1)).unwrap_or_default().trim_ascii()
}

/// For text that starts with `(`: what the parentheses hold, and what follows them.
pub fn parenthesised(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('(')?;
    let end = find_outermost(rest, |byte| byte == b')')?;
    Some((&rest[..end], &rest[end + 1..]))
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$' | '-')
}

/// For text that follows `@` or `%`: the name without its quotes, and the rest.
pub fn name(text: &str) -> (&str, &str) {
    match text.strip_prefix('"') {
        Some(quoted) => {
            let (name, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
            // `\01` only tells LLVM not to add the platform's prefix.
            (name.strip_prefix("\\01").unwrap_or(name), rest)
        }
        None => text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len())),
    }
}

/// What precedes the first `@name` outside quotes, the name, and what follows it.
pub fn split_at_global(text: &str) -> Option<(&str, &str, &str)> {
    let mut quoted = false;
    let at = memchr::memchr2_iter(b'@', b'"', text.as_bytes()).find(|&index| {
        quoted ^= text.as_bytes()[index] == b'"';
        !quoted && text.as_bytes()[index] == b'@'
    })?;
    let (name, rest) = name(&text[at + 1..]);
    Some((&text[..at], name, rest))
}

/// The text of a string literal, with `\0A` and `\\` decoded.
pub fn unquote(literal: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = literal.trim_matches('"');
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest =
            if code.is_some() { &escape[2..] } else { escape.strip_prefix('\\').unwrap_or(escape) };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether a word is a type, as opposed to an attribute or a keyword.
pub fn is_type(word: &str) -> bool {
    const NAMED: [&str; 13] = [
        "ptr",
        "void",
        "half",
        "bfloat",
        "float",
        "double",
        "fp128",
        "x86_fp80",
        "ppc_fp128",
        "x86_mmx",
        "x86_amx",
        "metadata",
        "token",
    ];
    word.starts_with(['{', '[', '<', '%']) || integer_bits(word).is_some() || NAMED.contains(&word)
}

pub fn integer_bits(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}
