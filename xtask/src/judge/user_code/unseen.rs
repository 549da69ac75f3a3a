//! The functions of a crate that hold an atomic or an `asm!` and gave no code.
//!
//! MIR has a body for every function, generic or not, after `cfg` and macros. Debug information
//! names every function that left an instruction behind. The difference is what nobody judged.

use crate::listing::ir::{SourceLine, Subprogram};
use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A function in MIR, together with its closures.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    /// As rustc prints it: without the crate, and without the modules where the name is unique.
    pub path: String,
    /// Where its `impl` starts.
    pub within: Option<SourceLine>,
    holds_an_atomic: bool,
}

/// A function that left code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Seen {
    path: Vec<String>,
    source: SourceLine,
}

impl Seen {
    pub fn of(subprogram: Subprogram) -> Self {
        let names = subprogram.path.iter().map(|name| name.split('<').next().unwrap_or_default());
        let mut path = names.map(str::to_owned).collect_vec();
        // A closure or coroutine counts as the function around it.
        while path.pop_if(|name| name.starts_with('{')).is_some() {}
        Self { path, source: subprogram.source }
    }

    pub fn is_of(&self, crate_name: &str) -> bool {
        self.path.first().is_some_and(|root| root == crate_name)
    }
}

/// Relative paths in `mir` start from `folder`.
pub fn bodies(mir: &str, folder: &Path) -> Vec<Body> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"^fn (.*?)(?:::\{.*?)?\((?:_1: |\) -> )",
            r"<impl at (.*?):(\d+):\d+: \d+:\d+>",
            // The terminator of a block: `asm!`, a method of an atomic, or what that is inlined to.
            r"^ +(?:asm!\(|[^=]+ = (?:[\w:]*::)?(?:Atomic\w*(?:::<.*>)?::(?:load|store|swap|(?:try_)?update|compare_\w+|fetch_\w+)|atomic_\w+|(?:compiler_)?fence)(?:::<|\())",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [header, span, atomic] = &*PATTERNS;
    let mut bodies = Vec::new();
    let mut is_open = false;
    for line in mir.lines() {
        if line.starts_with(' ') || line.is_empty() {
            if let Some(Body { holds_an_atomic, .. }) = bodies.last_mut().filter(|_| is_open) {
                *holds_an_atomic = *holds_an_atomic || atomic.is_match(line);
            }
            continue;
        }
        let path = header.captures(line).and_then(|found| found.get(1)).map(|path| path.as_str());
        is_open = path.is_some();
        bodies.extend(path.map(|path| {
            Body {
                within: span.captures_iter(path).last().map(|found| SourceLine {
                    file: folder.join(&found[1]),
                    line: found[2].parse().unwrap_or_default(),
                }),
                // The folders would tie the name to one machine.
                path: span
                    .replace_all(path, |found: &regex::Captures| {
                        let file = found[1].rsplit(['/', '\\']).next().unwrap_or_default();
                        format!("<impl at {file}:{}>", &found[2])
                    })
                    .into_owned(),
                holds_an_atomic: false,
            }
        }));
    }
    bodies
}

/// Those of `bodies` that hold an atomic and are not among `seen`, which are of the same crate.
/// `package` is the folder of its sources.
pub fn unseen<'a>(bodies: &'a [Body], seen: &[&Seen], package: &Path) -> Vec<&'a Body> {
    let suffixes: FxHashSet<_> = seen
        .iter()
        .flat_map(|seen| (0..seen.path.len()).map(|start| seen.path[start..].join("::")))
        .collect();
    // A method belongs to the last `impl` above it that has one of its name.
    let mut starts = FxHashMap::<(&PathBuf, &str), Vec<usize>>::default();
    for body in bodies {
        if let Some(within) = &body.within {
            starts.entry((&within.file, body.name())).or_default().push(within.line);
        }
    }
    starts.values_mut().for_each(|lines| lines.sort_unstable());
    let methods: FxHashSet<_> = seen
        .iter()
        .filter_map(|seen| {
            let key = (&seen.source.file, seen.path.last()?.as_str());
            let lines = starts.get(&key)?;
            Some((key, *lines[..lines.partition_point(|&line| line <= seen.source.line)].last()?))
        })
        .collect();
    let is_seen = |body: &Body| match &body.within {
        // Code from another crate's macro is put down to the line that calls the macro.
        Some(within) if !within.file.starts_with(package) => suffixes.contains(body.name()),
        Some(within) => methods.contains(&((&within.file, body.name()), within.line)),
        None => suffixes.contains(&body.path),
    };
    let missed = bodies.iter().filter(|body| body.holds_an_atomic && !is_seen(body));
    missed.unique_by(|body| (&body.path, &body.within)).collect()
}

impl Body {
    fn name(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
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

    fn missed(seen: &[(&str, usize)]) -> Vec<String> {
        let seen = seen.iter().map(|&(path, line)| {
            let source = SourceLine { file: "/w/src/m.rs".into(), line };
            Seen::of(Subprogram { symbol: "", path: path.split("::").collect(), source })
        });
        let (seen, bodies) = (seen.collect_vec(), bodies(MIR, Path::new("/w")));
        let missed = unseen(&bodies, &seen.iter().collect_vec(), Path::new("/w"));
        missed.into_iter().map(|body| body.path.clone()).collect()
    }

    #[test]
    fn only_functions_with_an_atomic_count() {
        assert_eq!(
            missed(&[]),
            ["m::<impl at m.rs:4>::lock", "m::<impl at m.rs:9>::lock", "pause"]
        );
    }

    #[test]
    fn an_instance_stands_for_its_own_impl_alone() {
        let seen = [("c::B::lock<u8>::{closure#0}<u8>", 11), ("c::m::pause<u8>", 20)];
        assert_eq!(missed(&seen), ["m::<impl at m.rs:4>::lock"]);
        assert_eq!(missed(&[("c::A::lock<u8>", 5)]), ["m::<impl at m.rs:9>::lock", "pause"]);
    }
}
