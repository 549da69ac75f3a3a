//! How LLVM spells symbols, labels and comments in each object format.

use crate::model::Target;

/// The object format's way with names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbols {
    /// ELF, wasm and 64-bit COFF: `f`, and `"#f"` in the hybrid Windows ABI.
    Plain,
    /// Mach-O: `_f`.
    Underscored,
    /// 32-bit x86 COFF: `_f`, `_f@8` or `@f@8`, by calling convention.
    Decorated,
    /// XCOFF: `.f` is the code, `f` its descriptor.
    Dotted,
}

impl Symbols {
    pub fn of(target: &Target) -> Self {
        let triple = &target.llvm_triple;
        if target.has_cfg("target_vendor", "apple") {
            Self::Underscored
        } else if target.has_cfg("target_os", "aix") {
            Self::Dotted
        } else if triple.contains("86-") && triple.contains("-windows") {
            Self::Decorated
        } else {
            Self::Plain
        }
    }

    /// The name in the IR of the symbol written as `symbol`.
    pub fn undecorated(self, symbol: &str) -> &str {
        let symbol = symbol.trim_matches('"');
        match self {
            Self::Plain => symbol.trim_start_matches('#'),
            Self::Underscored => symbol.strip_prefix('_').unwrap_or(symbol),
            // A C++ name, such as that of a clean-up, has `@` in it and no decoration.
            Self::Decorated if symbol.starts_with('?') => symbol,
            Self::Decorated => {
                let symbol = symbol.strip_prefix(['_', '@']).unwrap_or(symbol);
                symbol.split('@').next().unwrap_or(symbol)
            }
            Self::Dotted => symbol.trim_start_matches('.').split('[').next().unwrap_or(symbol),
        }
    }

    /// The name in the IR of the symbol in an operand such as `f@PLT`, `%plt(f)` or `*f@GOT(%rip)`.
    pub fn referenced(self, operand: &str) -> &str {
        let operand = operand.trim_start_matches('*');
        let operand = match operand.split_once('(') {
            Some((modifier, inner)) if modifier.starts_with('%') || modifier == "pm" => inner,
            _ => operand,
        };
        let name = self.undecorated(operand);
        name.split(['@', '(', ')', '+']).next().unwrap_or(name)
    }

    /// Whether the assembler keeps `label` out of the symbol table.
    pub fn is_local(self, label: &str) -> bool {
        const DOLLAR: [&str; 8] = ["BB", "tmp", "func_", "JTI", "CPI", "L__", "anon.", "__unnamed"];
        match label.as_bytes() {
            [b'.', b'L', ..] => true,
            [b'$', ..] => DOLLAR.iter().any(|start| label[1..].starts_with(start)),
            [b'L', _, ..] => self != Self::Plain,
            [b'l', ..] if self == Self::Underscored => {
                ["l_", "ltmp", "lCPI", "lJTI"].iter().any(|start| label.starts_with(start))
            }
            _ => false,
        }
    }
}

pub fn is_numeric(label: &str) -> bool {
    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the back end has made the symbol for data that nothing writes: a constant pool, a jump
/// table, or a slot that holds the address of another symbol.
pub fn is_literal(symbol: &str) -> bool {
    let bare = symbol.trim_start_matches(['.', 'L', 'l', '$']);
    let is_numbered =
        |stem| bare.strip_prefix(stem).is_some_and(|rest: &str| rest.starts_with(char::is_numeric));
    (bare != symbol && ["C", "CPI", "JTI"].into_iter().any(is_numbered))
        || ["__imp_", "_imp_", ".refptr.", "__real@", "__xmm@"]
            .iter()
            .any(|start| symbol.starts_with(start))
        || symbol.ends_with("$non_lazy_ptr")
}

/// As LLVM names a basic block, or as cleaned text does.
pub fn is_block(label: &str) -> bool {
    label.contains("BB") || label.strip_prefix(".L").is_some_and(is_numeric)
}

pub fn is_symbol_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

/// Splits trimmed text at its first blank.
pub fn first_word(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte == b' ' || byte == b'\t').unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// The label that a trimmed line opens with, and the rest.
pub fn leading_label(line: &str) -> Option<(&str, &str)> {
    let end = match line.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => line.bytes().position(|byte| !is_symbol_byte(byte) && byte != b'@')?,
    };
    let rest = line[end..].strip_prefix(':')?;
    // `r1:0 = ...` names a register pair.
    let is_label = end > 0 && rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace());
    is_label.then(|| (&line[..end], rest.trim_ascii_start()))
}

/// Whether a trimmed line is only a comment. `@%p1 bra` is a predicated PTX instruction.
pub fn is_comment(line: &str) -> bool {
    match line.as_bytes() {
        [b'@', b'%' | b'!', ..] => false,
        [b'#' | b';' | b'@' | b'!', ..] | [b'/', b'/' | b'*', ..] => true,
        _ => false,
    }
}

/// Splits a trailing comment off. `#` also opens immediates, so what stands around it decides.
pub fn split_comment(line: &str) -> (&str, &str) {
    let bytes = line.as_bytes();
    let start = (1..bytes.len()).find(|&at| {
        matches!(bytes[at - 1], b' ' | b'\t')
            && match bytes[at..] {
                [b'/', b'/', ..] | [b'#' | b';' | b'@' | b'!'] => true,
                [b'#' | b';' | b'@' | b'!', b' ', ..] | [b'#', b'#', b' ', ..] => true,
                [b'#', next, ..] => bytes[at - 1] == b'\t' && next.is_ascii_lowercase(),
                [b';' | b'@' | b'!', ..] => bytes[at - 1] == b'\t',
                _ => false,
            }
    });
    start.map_or((line, ""), |start| (line[..start].trim_ascii_end(), &line[start..]))
}

/// `Some(true)` for the comment that opens an `asm!` block, `Some(false)` for the one that ends it.
pub fn inline_marker(comment: &str) -> Option<bool> {
    match comment.trim_start_matches(['#', ';', '@', '!', '/', ' ']) {
        "APP" | "InlineAsm Start" | "begin inline asm" => Some(true),
        "NO_APP" | "InlineAsm End" | "end inline asm" => Some(false),
        _ => None,
    }
}

/// Undoes the escapes of a quoted string, in which bytes past ASCII are octal.
pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', escaped, ..] => (escaped, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
