//! The functions of a crate that hold an atomic or an `asm!` and gave no code.
//!
//! MIR has a body for every function, generic or not, after `cfg` and macros. Debug information
//! names every function that left an instruction behind. The difference is what nobody judged.

use super::names::Impl;
use crate::listing::ir::{SourceLine, Subprogram};
use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::LazyLock;

/// A function or closure in MIR.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    function: Place,
    /// The number of each closure or coroutine that leads from the function to this body.
    closures: Vec<u32>,
    holds_an_atomic: bool,
    /// False for one that neither calls nor names anything, such as a tuple struct's constructor.
    refers_to_others: bool,
}

/// What MIR says of where a function stands. The methods that one macro writes may share it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// As rustc prints it: without the crate, and without the modules where the name is unique.
    pub path: String,
    /// Where its `impl` starts.
    pub within: Option<SourceLine>,
}

/// A function or closure that left code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Seen {
    function: Definition,
    closures: Vec<u32>,
    source: SourceLine,
    is_generic: bool,
}

/// The same for all instances of a generic function, and for no other function.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Definition {
    path: Vec<String>,
    within: Option<Impl>,
}

impl Seen {
    pub fn of(subprogram: Subprogram) -> Self {
        let names = subprogram.path.iter().map(|name| name.split('<').next().unwrap_or_default());
        let mut path = names.map(str::to_owned).collect_vec();
        let start = path.iter().rposition(|name| !name.starts_with('{')).map_or(0, |last| last + 1);
        let closures = closure_numbers(&path.split_off(start).concat());
        let within = Impl::of(subprogram.symbol);
        let is_generic = subprogram.path.last().is_some_and(|name| name.contains('<'));
        let function = Definition { path, within };
        Self { function, closures, source: subprogram.source, is_generic }
    }

    pub fn is_of(&self, crate_name: &str) -> bool {
        self.function.path.first().is_some_and(|root| root == crate_name)
    }
}

/// MIR writes `{closure#1}` where debug information may write `{async_block#1}`.
fn closure_numbers(path: &str) -> Vec<u32> {
    let parts = path.split('{').filter(|part| !part.starts_with("synthetic"));
    parts.filter_map(|part| part.split(['#', '}']).nth(1)?.parse().ok()).collect()
}

/// Relative paths in `mir` start from `folder`.
pub fn bodies(mir: &str, folder: &Path) -> Vec<Body> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^fn (.*?)((?:::\{\w+#\d+\})*)\((?:_1: |\) -> )",
            r"<impl at (.*?):(\d+):\d+: \d+:\d+>",
            // The terminator of a block: assembly, a method of an atomic, a barrier of `core::arch`,
            // or what one of them is inlined to.
            r"^ +(?:(?:naked_)?asm!\(|[^=]+ = (?:[\w:]*::)?(?:Atomic\w*(?:::<.*>)?::(?:load|store|swap|(?:try_)?update|compare_\w+|fetch_\w+)|atomic_\w+|(?:compiler_|(?:_mm_)?[lms])?fence|(?:__)?(?:d[ms]b|isb)|[di]bar|cmpxchg16b)(?:::<|\())",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [header, span, atomic] = &*PATTERNS;
    let mut bodies = Vec::<Body>::new();
    let (mut is_open, mut previous) = (false, "");
    for line in mir.lines() {
        if line.starts_with(' ') || line.is_empty() {
            if let Some(body) = bodies.last_mut().filter(|_| is_open) {
                body.holds_an_atomic = body.holds_an_atomic || atomic.is_match(line);
                body.refers_to_others = body.refers_to_others
                    || [") -> ", "const ", "PointerCoercion"]
                        .iter()
                        .any(|sign| line.contains(sign));
            }
            continue;
        }
        // A `const fn` is printed a second time, for constant evaluation.
        let found = header.captures(line).filter(|_| previous != "// MIR FOR CTFE");
        (is_open, previous) = (found.is_some(), line);
        bodies.extend(found.map(|found| {
            let within = span.captures_iter(&found[1]).last().map(|found| SourceLine {
                file: folder.join(&found[1]),
                line: found[2].parse().unwrap_or_default(),
            });
            // The folders would tie the name to one machine.
            let path = span.replace_all(&found[1], |found: &regex::Captures| {
                let file = found[1].rsplit(['/', '\\']).next().unwrap_or_default();
                format!("<impl at {file}:{}>", &found[2])
            });
            let function = Place { path: path.into_owned(), within };
            let closures = closure_numbers(&found[2]);
            Body { function, closures, holds_an_atomic: false, refers_to_others: false }
        }));
    }
    bodies
}

/// Those of `bodies` that hold an atomic and are not among `seen`, which are of the same crate.
/// A closure is named only if the function around it has left code.
pub fn unseen(bodies: &[Body], seen: &[&Seen]) -> Vec<Place> {
    without_code(bodies, seen, |body| body.holds_an_atomic)
}

/// Whether a function may lead to others that its code does not name: it gave none, or it is generic,
/// and another instance may take other branches.
pub fn hides_references(bodies: &[Body], seen: &[&Seen]) -> bool {
    seen.iter().any(|own| own.is_generic)
        || !without_code(bodies, seen, |body| body.refers_to_others).is_empty()
}

fn without_code(bodies: &[Body], seen: &[&Seen], matters: fn(&Body) -> bool) -> Vec<Place> {
    let groups = bodies.iter().into_group_map_by(|body| body.function.group());
    let mut seen_in = FxHashMap::<_, Vec<_>>::default();
    for &seen in seen {
        if let Some(group) = seen.groups().find(|group| groups.contains_key(group)) {
            seen_in.entry(group).or_default().push(seen);
        }
    }
    let is_missed = |place: &Place, closures: &[u32]| {
        let group = place.group();
        let written = groups[&group].iter().filter(|body| body.closures == closures);
        let seen = seen_in.get(&group).into_iter().flatten().copied();
        is_short_of_code(
            place,
            &written.map(|body| &body.function).collect_vec(),
            seen.filter(|seen| seen.closures == closures),
        )
    };
    let missed = bodies
        .iter()
        .filter(|body| matters(body))
        .unique_by(|body| (&body.function, &body.closures))
        .filter(|body| is_missed(&body.function, &body.closures));
    let named = missed.map(|Body { function, closures, .. }| {
        let closures = closures.iter().filter(|_| !is_missed(function, &[]));
        let closures = closures.map(|number| format!("::{{closure#{number}}}")).join("");
        Place { path: function.path.clone() + &closures, ..function.clone() }
    });
    named.unique().collect()
}

/// Whether a function at `place` has left no code, among those `written` and `seen` in its group.
fn is_short_of_code<'a>(
    place: &Place,
    written: &[&Place],
    seen: impl Iterator<Item = &'a Seen>,
) -> bool {
    let seen = seen.unique_by(|seen| &seen.function).collect_vec();
    if seen.len() >= written.len() {
        return false;
    }
    let Some(own) = &place.within else { return true };
    // A method belongs to the last `impl` above it. One from a macro in another file counts for none.
    let starts = written.iter().filter_map(|other| other.within.as_ref());
    let next = starts
        .filter(|start| start.file == own.file && start.line > own.line)
        .map(|start| start.line)
        .min();
    let lines = own.line..next.unwrap_or(usize::MAX);
    let here = seen
        .iter()
        .filter(|seen| seen.source.file == own.file && lines.contains(&seen.source.line));
    here.count() < written.iter().filter(|other| **other == place).count()
}

/// Functions that MIR and debug information can both name, though they cannot tell them apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Group {
    /// One outside any `impl`.
    Free {
        path: String,
    },
    Methods {
        module: String,
        name: String,
    },
}

impl Place {
    fn group(&self) -> Group {
        let Some((module, rest)) = self.path.split_once("<impl at ") else {
            return Group::Free { path: self.path.clone() };
        };
        let name = rest.rsplit("::").next().unwrap_or_default().to_owned();
        Group::Methods { module: module.trim_end_matches("::").to_owned(), name }
    }
}

impl Seen {
    /// Where MIR may have put it, likeliest first, since MIR leaves out the start of a path where it can.
    fn groups(&self) -> impl Iterator<Item = Group> {
        let Definition { path, within } = &self.function;
        let ends =
            |path: &[String]| (0..=path.len()).map(|start| path[start..].join("::")).collect_vec();
        let name = path.last().cloned().unwrap_or_default();
        let path = path.get(1..).unwrap_or_default();
        // A symbol that is not mangled may be a method's too, whose path goes through its type.
        let (free, modules) = match within {
            Some(block) => (Vec::new(), ends(&block.module)),
            None => (ends(path), ends(&path[..path.len().saturating_sub(2)])),
        };
        let methods =
            modules.into_iter().map(move |module| Group::Methods { module, name: name.clone() });
        free.into_iter().map(|path| Group::Free { path }).chain(methods)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIR: &str = "\
// WARNING: This output format is intended for human consumers only
fn m::<impl at src/m.rs:4:1: 4:32>::lock(_1: &A<T>) -> () {
        _2 = Atomic::<bool>::swap(copy _1, const true, move _3) -> [return: bb1, unwind continue];
}

fn m::<impl at src/m.rs:9:1: 9:32>::lock(_1: &B<T>) -> () {
}

fn m::<impl at src/m.rs:9:1: 9:32>::lock::{closure#0}(_1: &{closure@src/m.rs:11:6: 11:8}) -> u8 {
        _3 = atomic::atomic_load::<u8>(move _4, move _5) -> [return: bb1, unwind continue];
}

fn pause() -> () {
        asm!(\"nop\", options()) -> [return: bb1, unwind unreachable];
}

fn new() -> AtomicU8 {
        _0 = AtomicU8::new(const 0_u8) -> [return: bb1, unwind continue];
}

const X: () = {
        _0 = fence(move _1) -> [return: bb1, unwind continue];
}
";

    /// `seen` are paths with their line, and for a method the number of its `impl`, which stands in
    /// the module of its type.
    fn missed(mir: &str, seen: &[(&str, usize, Option<u8>)]) -> Vec<String> {
        let seen = seen.iter().map(|&(path, line, number)| {
            let source = SourceLine { file: "/w/src/m.rs".into(), line };
            let symbol = match (number, path.split("::").nth(1).unwrap()) {
                (Some(number), module @ ("a" | "b" | "m")) => {
                    format!("_RNvMs{number}_NtC1c1{module}u1f")
                }
                (Some(number), _) => format!("_RNvMs{number}_C1cu1f"),
                (None, _) => "_RNvC1c1f".to_owned(),
            };
            Seen::of(Subprogram { symbol: &symbol, path: path.split("::").collect(), source })
        });
        let (seen, bodies) = (seen.collect_vec(), bodies(mir, Path::new("/w")));
        unseen(&bodies, &seen.iter().collect_vec()).into_iter().map(|place| place.path).collect()
    }

    /// MIR in which each of these functions holds an atomic.
    fn with_atomics(paths: &[&str]) -> String {
        paths
            .iter()
            .map(|path| format!("fn {path}() -> () {{\n    _0 = _mm_mfence() -> bb1;\n}}\n"))
            .join("")
    }

    #[test]
    fn only_functions_with_an_atomic_count() {
        assert_eq!(
            missed(MIR, &[]),
            ["m::<impl at m.rs:4>::lock", "m::<impl at m.rs:9>::lock", "pause"]
        );
    }

    #[test]
    fn an_instance_stands_for_its_own_impl_alone() {
        let seen =
            [("c::m::B::lock<u8>::{closure#0}<u8>", 11, Some(1)), ("c::m::pause<u8>", 20, None)];
        assert_eq!(missed(MIR, &seen), ["m::<impl at m.rs:4>::lock"]);
        let seen = [("c::m::A::lock<u8>", 5, Some(0))];
        assert_eq!(missed(MIR, &seen), ["m::<impl at m.rs:9>::lock", "pause"]);
    }

    #[test]
    fn a_function_does_not_stand_for_its_closure() {
        let seen =
            [("c::m::A::lock", 5, Some(0)), ("c::m::B::lock", 10, Some(1)), ("c::pause", 20, None)];
        assert_eq!(missed(MIR, &seen), ["m::<impl at m.rs:9>::lock::{closure#0}"]);
    }

    #[test]
    fn a_namesake_hides_no_function() {
        let mir = with_atomics(&["load", "m::load", "<impl at src/m.rs:4:1: 4:7>::load"]);
        assert_eq!(missed(&mir, &[("c::m::load", 9, None), ("c::A::load", 5, Some(0))]), ["load"]);
    }

    #[test]
    fn each_method_from_one_macro_needs_code_of_its_own() {
        let [first, second] =
            ["a", "b"].map(|module| format!("{module}::<impl at src/m.rs:4:1: 4:7>::get"));
        let mir = with_atomics(&[&first, &first, &second]);
        let seen = [
            ("c::a::A::get<u8>", 5, Some(0)),
            ("c::a::A::get<i8>", 5, Some(0)),
            ("c::b::C::get", 5, Some(0)),
        ];
        assert_eq!(missed(&mir, &seen), ["a::<impl at m.rs:4>::get"]);
        assert!(missed(&mir, &[&seen[..], &[("c::a::B::get", 5, Some(1))]].concat()).is_empty());
    }

    #[test]
    fn a_method_may_come_from_a_macro_in_another_file() {
        let mir = with_atomics(&[
            "a::<impl at src/a.rs:4:1: 4:7>::get",
            "b::<impl at src/b.rs:4:1: 4:7>::get",
        ]);
        assert_eq!(missed(&mir, &[("c::a::A::get", 12, Some(0))]), ["b::<impl at b.rs:4>::get"]);
    }
}
