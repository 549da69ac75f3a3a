//! Names for functions that do not depend on the compiler.

use crate::listing::ir::{readable_name, stable_path};
use regex::Regex;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// The path of `symbol` with its generic arguments, and with no hash.
pub fn stable_name(symbol: &str) -> String {
    stable_path(&readable_name(without_number(symbol)))
}

/// Tells apart what `stable_name` does not, and is the same for every copy of a function in one build.
pub fn identity(symbol: &str) -> String {
    rustc_demangle::demangle(without_number(symbol)).to_string()
}

/// LTO numbers the copies of a local function when it brings codegen units together.
fn without_number(symbol: &str) -> &str {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(_R\w+|_ZN.+E)(?:(?:\.llvm)?\.\d+)+$").expect("the pattern is valid")
    });
    NUMBERED.captures(symbol).and_then(|found| found.get(1)).map_or(symbol, |plain| plain.as_str())
}

/// An `impl` block, as a v0 symbol names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Impl {
    /// Without the crate.
    pub module: Vec<String>,
    /// Tells it from the other blocks of the module.
    disambiguator: String,
}

impl Impl {
    /// The block that holds `symbol`. Demangling leaves out where it stands.
    pub fn of(symbol: &str) -> Option<Self> {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [
                r"^_R(?:I|N[a-zA-Z])*[MX]((?:s[0-9a-zA-Z]*_)?)((?:N[a-zA-Z])*)C",
                r"^(?:s[0-9a-zA-Z]*_)?u?(0|\d+)_?",
            ]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let [start, identifier] = &*PATTERNS;
        let found = start.captures(symbol)?;
        let (mut rest, mut names) = (&symbol[found[0].len()..], Vec::new());
        // The crate's name, and one more for each `N` with its namespace.
        for _ in 0..=found[2].len() / 2 {
            let length = identifier.captures(rest)?;
            let (name, after) =
                rest[length[0].len()..].split_at_checked(length[1].parse().ok()?)?;
            names.push(name.to_owned());
            rest = after;
        }
        Some(Self { module: names.split_off(1), disambiguator: found[1].to_owned() })
    }
}

/// Whether the source of `symbol` is in the crate `name`, as against an instance of another's generic.
pub fn is_written_in(symbol: &str, name: &str) -> bool {
    // A v0 symbol nests outwards from the crate of its item or `impl` (the rustc book, Symbol Mangling).
    static ROOT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^_R(?:I|N[a-zA-Z]|[MX](?:s[0-9a-zA-Z]*_)?)*C(?:s[0-9a-zA-Z]*_)?(\d+)_?")
            .expect("the pattern is valid")
    });
    match ROOT.captures(symbol) {
        Some(root) => {
            root[1].parse() == Ok(name.len()) && symbol[root[0].len()..].starts_with(name)
        }
        // A trait's provided method starts with the type, and an unmangled symbol is no instance.
        None => {
            let readable = readable_name(symbol);
            readable == symbol || readable.contains(&format!("{name}::"))
        }
    }
}

/// Whether the standard library calls `symbol` by a name that rustc chose: the panic handler, and the
/// functions of the allocator. rustc mangles these as if of a crate `__rustc`, and once did not mangle them.
pub fn is_hook(symbol: &str) -> bool {
    let path = identity(symbol);
    ["__rustc[", "rust_begin_unwind", "__rust_", "__rg_"].iter().any(|own| path.starts_with(own))
}

/// Whether one of `crates` defined or instantiated `symbol`. LTO also brings in the code that was
/// compiled with the standard library, whose source is another in every release.
pub fn is_compiled_by(symbol: &str, crates: &FxHashSet<&str>) -> bool {
    static ROOTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"Cs[0-9a-zA-Z]*_(\d+)_?").expect("the pattern is valid"));
    let mut roots = ROOTS
        .captures_iter(symbol)
        .filter_map(|root| symbol[root.get(0)?.end()..].get(..root[1].parse().ok()?));
    // A name that is not ASCII is spelt in Punycode, which is not worth decoding here.
    let is_unmangled = || rustc_demangle::try_demangle(symbol).is_err();
    roots.any(|root| crates.contains(root))
        || is_unmangled()
        || crates.iter().any(|name| !name.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generic_atomic_has_the_name_of_its_alias() {
        let old = "_RNvMsK_NtNtCs54tgE0qq4eT_4core4sync6atomicNtB5_9AtomicU324swapCs2Hk9JLe8Hyt_1a";
        let new =
            "_RNvMs14_NtNtCs27Vx93FoQ6z_4core4sync6atomicINtB6_6AtomicmE4swapCsat2Qp0rJg6g_1a";
        assert_eq!(stable_name(old), "<core::sync::atomic::AtomicU32>::swap");
        assert_eq!(stable_name(new), stable_name(old));
        assert_eq!(
            stable_name("f<core::sync::atomic::Atomic<*mut core::sync::atomic::Atomic<bool>>>"),
            "f<core::sync::atomic::AtomicPtr<core::sync::atomic::AtomicBool>>"
        );
    }

    #[test]
    fn the_copies_of_a_function_share_its_name() {
        let plain = "_RNvCs2Hk9JLe8Hyt_1a4swap";
        for suffix in [".7", ".llvm.1234", ".12.llvm.34"] {
            let copy = format!("{plain}{suffix}");
            assert_eq!((stable_name(&copy), identity(&copy)), ("a::swap".into(), identity(plain)));
        }
        assert_eq!(stable_name("vector.1"), "vector.1");
    }

    #[test]
    fn a_method_names_the_module_of_its_impl() {
        let module = |symbol| Impl::of(symbol).map(|found| found.module.join("::"));
        let method =
            "_RNvXs_NtNtCs9s7QRcXXmUb_1a9registers3el1NtB4_3RegNtCsb0GPMuNYjE1_1b8Readable3getB8_";
        assert_eq!(module(method).as_deref(), Some("registers::el1"));
        assert_eq!(module("_RNCNvMCs2Hk9JLe8Hyt_1aNtB4_1L4lock0B4_").as_deref(), Some(""));
        assert_eq!(module("_RNvCs2Hk9JLe8Hyt_1a4swap"), None);
        // One that is cut short gives no other answer.
        for end in 0..method.len() {
            assert!(module(&method[..end]).is_none_or(|found| found == "registers::el1"));
        }
    }

    #[test]
    fn precompiled_code_is_told_from_instances_of_it() {
        let crates = ["a"].into_iter().collect();
        let instance = "_RINvNtNtCs54tgE0qq4eT_4core4sync6atomic12atomic_storemECs2Hk9JLe8Hyt_1a";
        assert!(is_compiled_by(instance, &crates) && is_compiled_by("SysTick", &crates));
        assert!(!is_compiled_by("_RNvNtCs27Vx93FoQ6z_4core9panicking9panic_fmt", &crates));
        assert!(!is_compiled_by("_ZN4core9panicking9panic_fmt17h896a0727a1a943f9E", &crates));
    }

    #[test]
    fn an_instance_belongs_to_the_crate_of_its_source() {
        let method = "_RNvMNtCs2Hk9JLe8Hyt_1a1mINtB4_1LhE4lockB4_";
        let provided = "_RNvYhNtCs2Hk9JLe8Hyt_1a2Tr1dB5_";
        let of_core = "_RINvNtNtCs54tgE0qq4eT_4core4sync6atomic12atomic_storemECs2Hk9JLe8Hyt_1a";
        assert!([method, provided, "SysTick"].iter().all(|symbol| is_written_in(symbol, "a")));
        assert!(!is_written_in(of_core, "a") && !is_written_in(of_core, "co"));
        assert!(!is_written_in(method, "b") && !is_written_in(provided, "b"));
    }
}
