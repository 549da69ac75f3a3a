//! Where a line or a file applies: targets, `cfg`s, releases and revisions.

use crate::arch;
use crate::model::{CompilerInfo, Profile, Target};
use crate::suite::mistake::Mistake;
use rustc_hash::FxHashSet;
use semver::Version;
use std::sync::LazyLock;

const ATOMIC_WIDTHS: &str = "8 16 32 64 128 ptr";
/// Each key with its values, where they are a fixed set.
const CFGS: [(&str, Option<&str>); 12] = [
    ("panic", Some("abort unwind")),
    ("sanitize", None),
    ("target_abi", None),
    ("target_endian", Some("big little")),
    ("target_env", None),
    ("target_family", Some("unix wasm windows")),
    ("target_feature", None),
    ("target_has_atomic", Some(ATOMIC_WIDTHS)),
    ("target_has_atomic_load_store", Some(ATOMIC_WIDTHS)),
    ("target_os", None),
    ("target_pointer_width", Some("16 32 64")),
    ("target_vendor", None),
];

static SELECTORS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| arch::selectors().chain(["all", "host"]).collect());

pub fn is_selector(word: &str) -> bool {
    SELECTORS.contains(word)
}

/// The empty condition holds everywhere.
#[derive(Debug, Clone, Default)]
pub struct Condition {
    targets: Choice,
    revisions: Choice,
    /// Key, value, and whether it must be set.
    cfgs: Vec<(String, String, bool)>,
    rustc: Releases,
    llvm: Releases,
}

/// Any of `among`, if there are any, and none of `except`.
#[derive(Debug, Clone, Default)]
struct Choice {
    among: Vec<String>,
    except: Vec<String>,
}

impl Choice {
    fn add(&mut self, name: &str, wanted: bool) {
        if wanted { &mut self.among } else { &mut self.except }.push(name.to_owned());
    }

    fn holds(&self, covers: impl Fn(&str) -> bool) -> bool {
        (self.among.is_empty() || self.among.iter().any(|name| covers(name)))
            && !self.except.iter().any(|name| covers(name))
    }
}

#[derive(Debug, Clone, Default)]
struct Releases {
    from: Option<Version>,
    before: Option<Version>,
}

impl Releases {
    fn hold(&self, version: &Version) -> bool {
        self.from.as_ref().is_none_or(|from| from <= version)
            && self.before.as_ref().is_none_or(|before| version < before)
    }
}

/// One compilation of a file.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub target: &'a Target,
    pub compiler: &'a CompilerInfo,
    pub is_host: bool,
    pub revision: Option<&'a str>,
}

/// The words that a file adds to the selectors of the registry.
#[derive(Debug, Default)]
pub struct Vocabulary {
    pub revisions: Vec<String>,
    pub triples: Vec<String>,
}

impl Condition {
    pub fn parse(text: &str, vocabulary: &Vocabulary) -> Result<Self, Mistake> {
        let mut condition = Self::default();
        if terms(text).next().is_none() {
            return Err(Mistake::new(
                "the condition is empty",
                "name a target, release or revision",
            ));
        }
        for term in terms(text) {
            condition.add(term, vocabulary)?;
        }
        for releases in [&condition.rustc, &condition.llvm] {
            if releases.from.as_ref().is_some_and(|from| !releases.hold(from)) {
                let help = "all its ranges must hold at once; write a line for each";
                return Err(Mistake::new(format!("no release satisfies `{text}`"), help));
            }
        }
        Ok(condition)
    }

    fn add(&mut self, term: &str, vocabulary: &Vocabulary) -> Result<(), Mistake> {
        let (name, wanted) = term.strip_prefix('!').map_or((term, true), |name| (name, false));
        if term.contains(['<', '>']) {
            return self.add_bound(term);
        } else if let Some((key, value)) = name.split_once('=') {
            let value = value.trim_matches('"');
            let Some((_, values)) = CFGS.iter().find(|(own, _)| *own == key) else {
                let help = "use a key such as `target_os`; name an architecture without one";
                return Err(Mistake::unknown("cfg", key, CFGS.map(|(key, _)| key), help));
            };
            if let Some(values) = values.filter(|values| !values.split(' ').any(|own| own == value))
            {
                let help = format!("its values are: {values}");
                return Err(Mistake::new(format!("`{key}` is never `{value}`"), help));
            }
            self.cfgs.push((key.to_owned(), value.to_owned(), wanted));
        } else if vocabulary.revisions.iter().any(|revision| revision == name) {
            self.revisions.add(name, wanted);
        } else if is_selector(name) || vocabulary.triples.iter().any(|triple| triple == name) {
            self.targets.add(name, wanted);
        } else {
            let own = vocabulary.revisions.iter().chain(&vocabulary.triples).map(String::as_str);
            let help = "use a family, a profile, a triple from `//@ targets:`, or a revision";
            let candidates =
                own.chain(arch::selectors().map(|name| -> &str { name })).chain(["all", "host"]);
            return Err(Mistake::unknown("target or revision", name, candidates, help));
        }
        Ok(())
    }

    fn add_bound(&mut self, term: &str) -> Result<(), Mistake> {
        let (releases, bound, read): (_, _, fn(&str) -> _) = match term.strip_prefix("llvm") {
            Some(bound) => (&mut self.llvm, bound, version),
            None => (&mut self.rustc, term, release),
        };
        match (bound.strip_prefix(">=").and_then(read), bound.strip_prefix('<').and_then(read)) {
            (Some(from), _) if releases.from.is_none() => releases.from = Some(from),
            (_, Some(before)) if releases.before.is_none() => releases.before = Some(before),
            _ => {
                let help = "write `>=1.92`, `<1.92`, `llvm>=21` or `llvm<21`, each at most once";
                return Err(Mistake::new(format!("`{term}` is not a range of releases"), help));
            }
        }
        Ok(())
    }

    pub fn holds(&self, context: Context) -> bool {
        self.holds_on_some_release(context)
            && self.rustc.hold(&context.compiler.release)
            && self.llvm.hold(&context.compiler.llvm)
    }

    pub fn holds_on_some_release(&self, context: Context) -> bool {
        let covers = |selector: &str| match selector {
            "all" => true,
            "host" => context.is_host,
            _ => arch::selects(selector, context.target),
        };
        self.targets.holds(covers)
            && self.revisions.holds(|revision| Some(revision) == context.revision)
            && self.cfgs.iter().all(|(key, value, set)| context.target.has_cfg(key, value) == *set)
    }

    /// Whether a later compiler could satisfy the ranges that this one does not.
    pub fn awaits_newer(&self, compiler: &CompilerInfo) -> bool {
        let is_ahead = |releases: &Releases, now: &Version| releases.from.as_ref() > Some(now);
        is_ahead(&self.rustc, &compiler.release) || is_ahead(&self.llvm, &compiler.llvm)
    }

    /// Whether the condition covers the named profile, `cfg`s aside. The host is taken to be none.
    fn covers(&self, (architecture, named): (&arch::Architecture, &arch::NamedProfile)) -> bool {
        self.targets.holds(|name| name == "all" || named.is_selected_by(name, architecture))
    }

    /// The profiles that a `targets` line asks for.
    pub fn profiles(&self, compiler: &CompilerInfo) -> impl Iterator<Item = Profile> {
        let is_wanted = |named: &arch::NamedProfile| {
            named.coverage != arch::Coverage::OnRequest
                || self.targets.among.iter().any(|name| name != "all")
        };
        let named = arch::named_profiles().filter(move |&own| self.covers(own) && is_wanted(own.1));
        let others = self.targets.among.iter().filter_map(|name| match name.as_str() {
            "host" => Some(arch::base_profile(&compiler.host)),
            triple => (!is_selector(triple)).then(|| Profile::plain(triple)),
        });
        named.map(|(_, named)| named.profile(named.triple)).chain(others)
    }

    /// Whether it names a target that only a compiler can place in the registry.
    fn is_open(&self) -> bool {
        self.targets.among.iter().any(|name| name == "host" || !is_selector(name))
    }
}

/// The named profiles that a file covers, if that is certain without a compiler.
pub struct Span(Option<Vec<(&'static arch::Architecture, &'static arch::NamedProfile)>>);

impl Span {
    pub fn of(targets: &[Condition]) -> Self {
        let covered =
            arch::named_profiles().filter(|&named| targets.iter().any(|own| own.covers(named)));
        Self((!targets.iter().any(Condition::is_open)).then(|| covered.collect()))
    }

    /// Whether `condition` is certain to hold on none of them.
    pub fn excludes(&self, condition: &Condition) -> bool {
        let misses = |named: &Vec<_>| !named.iter().any(|&named| condition.covers(named));
        !condition.is_open() && self.0.as_ref().is_some_and(misses)
    }
}

pub fn terms(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', ',']).filter(|term| !term.is_empty())
}

/// `21`, `21.1` or `21.1.2`.
pub fn version(text: &str) -> Option<Version> {
    let parts: Vec<u64> = text.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let part = |index| parts.get(index).copied().unwrap_or(0);
    (parts.len() <= 3).then(|| Version::new(part(0), part(1), part(2)))
}

/// `1.92` or `1.92.1`.
pub fn release(text: &str) -> Option<Version> {
    version(text).filter(|_| text.starts_with("1."))
}
