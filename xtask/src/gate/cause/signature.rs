//! Changes in how a function is called. What LLVM merely infers about a value is left out.

use super::{Difference, Level};
use crate::listing::ir::{Signature, Value};
use std::collections::{BTreeMap, BTreeSet};

/// The attributes that LangRef calls ABI-impacting, and the two that extend a small integer.
const ABI_ATTRIBUTES: [&str; 9] =
    ["zeroext", "signext", "noext", "inreg", "byval", "byref", "inalloca", "sret", "alignstack"];

pub fn differences(
    old: &BTreeMap<String, Signature>,
    new: &BTreeMap<String, Signature>,
) -> Vec<Difference> {
    let mut found = BTreeSet::new();
    if old.len() == 1 && new.len() == 1 {
        found.extend(old.values().zip(new.values()).flat_map(|(old, new)| changes(old, new)));
    } else {
        found.extend(
            old.iter().filter_map(|(name, old)| Some(changes(old, new.get(name)?))).flatten(),
        );
    }
    found.into_iter().map(|(sentence, types)| Difference::new(Level::Ir, sentence, types)).collect()
}

/// Sentences, each with the exact types that it is about.
fn changes(old: &Signature, new: &Signature) -> Vec<(String, String)> {
    let mut found = Vec::new();
    if old.convention != new.convention {
        let [old, new] = [old, new].map(|side| side.convention.as_deref().unwrap_or("ccc"));
        found
            .push((format!("The calling convention is `{new}` instead of `{old}`"), String::new()));
    }
    let ((old_result, old_parameters), (new_result, new_parameters)) = (parts(old), parts(new));
    found.extend(passing("The result is returned", old_result, new_result));
    if old_parameters.len() == new_parameters.len() {
        let pairs = old_parameters.iter().zip(new_parameters);
        found.extend(pairs.flat_map(|(old, new)| passing("An argument is passed", old, new)));
    } else {
        let types = new_parameters.iter().map(|value| value.type_name.as_str()).collect();
        let amount = if new_parameters.len() > old_parameters.len() { "more" } else { "fewer" };
        found.push((format!("The arguments are passed as {amount} values"), types));
    }
    found
}

/// The result, wherever it goes, and the real parameters.
fn parts(signature: &Signature) -> (&Value, &[Value]) {
    match signature.parameters.split_first() {
        Some((first, rest)) if first.has("sret") => (first, rest),
        _ => (&signature.result, &signature.parameters),
    }
}

fn passing(subject: &str, old: &Value, new: &Value) -> Vec<(String, String)> {
    let types = format!("{} to {}", old.type_name, new.type_name);
    let (mut before, after) = (manner(old), manner(new));
    // Older releases passed a pointer as an integer of its size.
    let is_respelt =
        |integer| old.type_name.replace("ptr", integer) == new.type_name.replace("ptr", integer);
    let is_same_type = ["i64", "i32"].into_iter().any(is_respelt);
    if is_same_type
        && old.type_name != new.type_name
        && !["sret", "byval"].iter().any(|name| old.has(name) || new.has(name))
    {
        before = after;
    }
    if before != after {
        return vec![(format!("{subject} {after} instead of {before}"), types)];
    }
    let mut found = Vec::new();
    if !is_same_type {
        found.push((format!("{subject} {after} of another type"), types));
    }
    for attribute in ABI_ATTRIBUTES.into_iter().filter(|name| old.has(name) != new.has(name)) {
        let change = if new.has(attribute) { "with" } else { "without" };
        found.push((format!("{subject} {change} `{attribute}`, unlike before"), String::new()));
    }
    found
}

fn manner(value: &Value) -> &'static str {
    match value.type_name.as_bytes() {
        _ if value.has("sret") => "in memory",
        _ if value.has("byval") => "on the stack",
        b"void" => "as nothing",
        [b'p', b't', b'r', ..] => "as a pointer",
        [b'i', ..] => "as an integer",
        [b'{' | b'[' | b'%', ..] | [b'<', b'{', ..] => "as an aggregate",
        [b'<', ..] => "as a vector",
        _ => "as a float",
    }
}
