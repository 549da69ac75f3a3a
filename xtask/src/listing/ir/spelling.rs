//! Spellings that LLVM and rustc have changed without a change of meaning, each turned into today's.

use super::asm_call::AsmParts;
use super::syntax;

/// An attribute group, less its string attributes.
pub fn modern_attributes(group: &str) -> String {
    let named = syntax::words(group).filter(|word| !word.starts_with('"'));
    let mut attributes = named.map(str::to_owned).collect();
    modernise_memory(&mut attributes);
    attributes.join(" ")
}

/// Before LLVM 16, six function attributes said what `memory(..)` says.
fn modernise_memory(attributes: &mut Vec<String>) {
    let mut take = |name: &str| {
        let position = attributes.iter().position(|attribute| attribute == name);
        position.map(|index| attributes.remove(index)).is_some()
    };
    let access = [("readnone", "none"), ("readonly", "read"), ("writeonly", "write")]
        .into_iter()
        .find_map(|(old, access)| take(old).then_some(access));
    let within = access.unwrap_or("readwrite");
    let effects = if take("argmemonly") {
        format!("argmem: {within}")
    } else if take("inaccessiblememonly") {
        format!("inaccessiblemem: {within}")
    } else if take("inaccessiblemem_or_argmemonly") {
        format!("argmem: {within}, inaccessiblemem: {within}")
    } else if let Some(access) = access {
        access.to_owned()
    } else {
        return;
    };
    let follows = |text: &String| text.starts_with("uwtable");
    let place = attributes.iter().position(follows).unwrap_or(attributes.len());
    attributes.insert(place, format!("memory({effects})"));
}

/// Turns the type that `text` ends with into `ptr`, as LLVM 15 did to every `T*`.
pub fn make_pointer_opaque(text: &mut String) {
    let mut end = text.trim_ascii_end().len();
    let mut address_space = None;
    let start = loop {
        let before = &text[..end];
        let start = match before.bytes().last() {
            Some(b')' | b']' | b'}' | b'>') => start_of_group(before),
            Some(b'"') => before[..end - 1].rfind('"').unwrap_or(0),
            _ => end,
        };
        let named = |c| syntax::is_name_character(c) || c == '%';
        let start = before[..start].trim_end_matches(named).len();
        if !before.ends_with(')') || start == 0 {
            break start;
        }
        // An address space or a parameter list: the rest of the type stands before it.
        if before[start..].starts_with("addrspace(") && end == text.len() {
            address_space = Some(format!(" {}", &before[start..]));
        }
        end = before[..start].trim_ascii_end().len();
    };
    text.truncate(start);
    text.push_str("ptr");
    text.extend(address_space);
}

fn start_of_group(text: &str) -> usize {
    let (mut depth, mut quoted) = (0isize, false);
    let start = text.bytes().rposition(|byte| {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b')' | b']' | b'}' | b'>' => depth += 1,
            b'(' | b'[' | b'{' | b'<' => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    start.unwrap_or(0)
}

/// `llvm.memcpy.p0i8.p0i8.i64` lost its pointee types together with the pointers.
pub fn modern_intrinsic(name: &str) -> String {
    name.replace(".p0i8", ".p0")
}

/// Whether `captures(none)`, once `nocapture`, is printed before this word among a parameter's attributes.
pub fn follows_captures(word: &str) -> bool {
    const LATER: [&str; 9] = [
        "dereferenceable",
        "dereferenceable_or_null",
        "initializes",
        "null",
        "undef",
        "poison",
        "getelementptr",
        "bitcast",
        "inttoptr",
    ];
    LATER.contains(&word)
}

/// LLVM 22 dropped the size from `llvm.lifetime.start` and `.end`.
pub fn without_lifetime_size(arguments: &str) -> &str {
    let sized = arguments.strip_prefix("i64 ").and_then(|rest| rest.split_once(", "));
    sized.map_or(arguments, |(_, rest)| rest)
}

pub fn modern_constraints(parts: &AsmParts, triple: &str) -> Vec<String> {
    let written: Vec<_> = syntax::fields(parts.constraints).collect();
    let result = syntax::words(parts.call.result).last().unwrap_or_default();
    let result = if result.starts_with('{') { syntax::inside(result) } else { result };
    let mut output_types = syntax::fields(result);
    let mut input_types =
        syntax::fields(parts.call.arguments).flat_map(|a| syntax::words(a).next());
    let is_aarch64 = triple.starts_with("aarch64") || triple.starts_with("arm64");

    let modernise = |&constraint: &&str| {
        // The input of `inlateout("rdx")` was once tied to the output by number.
        let tied = constraint.parse().ok().and_then(|index: usize| written.get(index));
        let register = tied.and_then(|output| output.strip_prefix('='));
        let constraint = register.filter(|name| name.starts_with('{')).unwrap_or(constraint);
        let operand_type = match constraint.as_bytes() {
            [b'~' | b'!', ..] => None,
            [b'=', second, ..] if *second != b'*' => output_types.next(),
            _ => input_types.next(),
        };
        let renamed = operand_type.filter(|_| is_aarch64).and_then(|t| aarch64_view(constraint, t));
        renamed.unwrap_or_else(|| constraint.to_owned())
    };
    written.iter().map(modernise).collect()
}

/// rustc once wrote `{x0}`, `{lr}` and `{v0}` whatever the type; now it names the view that fits.
fn aarch64_view(constraint: &str, operand_type: &str) -> Option<String> {
    let (prefix, register) = constraint.strip_suffix('}')?.split_once('{')?;
    let (bank, number) =
        if register == "lr" { ("x", "30") } else { register.split_at_checked(1)? };
    let number: u8 = number.parse().ok()?;
    let view = match (bank, operand_type) {
        ("x", "i8" | "i16" | "i32" | "float") => 'w',
        ("v", "i32" | "float") => 's',
        ("v", "i64" | "double") => 'd',
        ("v", "<2 x i64>" | "<4 x i32>" | "<8 x i16>" | "<16 x i8>") => 'q',
        ("v", "<2 x double>" | "<4 x float>") => 'q',
        _ => return None,
    };
    Some(format!("{prefix}{{{view}{number}}}"))
}
