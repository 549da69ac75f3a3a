//! Whether a library may give its users a value of a dependency's type.
//!
//! They can then call its methods, which no listing of the library names. Those that are inline or
//! generic have no code anywhere, so nothing tells what they lead to.

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// The words of one `use` or `extern crate`, and those outside such items and the bodies of functions.
#[derive(Default)]
struct Outline<'a> {
    imports: Vec<Vec<&'a str>>,
    interface: Vec<&'a str>,
}

/// Whether these Rust files name an item of one of `dependencies` in a signature, a field, an `impl`
/// or a macro, or hide a type behind `impl Trait`.
pub fn names_dependency<'a>(
    sources: &'a [String],
    dependencies: impl Iterator<Item = &'a str>,
) -> bool {
    const NEUTRAL: [&str; 6] = ["as", "crate", "self", "super", "{", "}"];
    let Outline { mut imports, interface } = outline(sources);
    let mut foreign: FxHashSet<_> = dependencies.collect();
    let is_used = sources.iter().flat_map(|text| tokens(text)).any(|word| foreign.contains(word));
    while let Some(at) = imports.iter().position(|own| own.iter().any(|it| foreign.contains(it))) {
        let import = imports.swap_remove(at);
        // A glob brings in names that stand nowhere, and so does `#[macro_use]`.
        if import.contains(&"*") || interface.contains(&"macro_use") {
            return true;
        }
        foreign.extend(import.into_iter().filter(|word| !NEUTRAL.contains(word)));
    }
    interface.iter().any(|word| foreign.contains(word)) || (is_used && hides_a_type(&interface))
}

/// Whether `impl` stands in the result of a function.
fn hides_a_type(interface: &[&str]) -> bool {
    let mut signatures = interface.split(|word| matches!(*word, "fn" | "{" | "}"));
    signatures.any(|words| words.iter().skip_while(|word| **word != "->").contains(&"impl"))
}

fn outline(sources: &[String]) -> Outline<'_> {
    let mut outline = Outline::default();
    for text in sources {
        let (mut words, mut is_in_signature, mut brackets) = (tokens(text).peekable(), false, 0);
        while let Some(word) = words.next() {
            let next = words.peek().copied().unwrap_or_default();
            match word {
                "use" | "extern" if word == "use" || next == "crate" => {
                    outline.imports.push(words.by_ref().take_while(|own| *own != ";").collect());
                    continue;
                }
                // A type such as `fn(u8)` has no name and no body.
                "fn" if next != "(" => (is_in_signature, brackets) = (true, 0),
                "(" | "[" => brackets += 1,
                ")" | "]" => brackets -= 1,
                ";" if brackets == 0 => is_in_signature = false,
                "{" if is_in_signature && brackets == 0 => {
                    let mut depth = 1;
                    words.find(|own| {
                        depth += i32::from(*own == "{") - i32::from(*own == "}");
                        depth == 0
                    });
                    is_in_signature = false;
                }
                _ => {}
            }
            outline.interface.push(word);
        }
    }
    outline
}

/// The words and the punctuation that matters here, outside comments and literals.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let skipped = r###"//.*|(?s:/\*.*?\*/|b?r"[^"]*"|b?r#".*?"#|b?r##".*?"##|"(?:\\.|[^"\\])*")|'(?:\\.[^']*|[^'\\])'"###;
        Regex::new(&format!(r"{skipped}|(\w+|->|[(){{}}\[\];*])")).expect("the pattern is valid")
    });
    TOKEN.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}
