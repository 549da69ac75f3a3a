//! From plain words to the name of one check.

use crate::model::atomic::Ordering;
use itertools::Itertools;

/// What a name holds when the query says nothing about it.
const DEFAULTS: [&str; 6] = ["atomics", "u32", "used", "O3", "options", "default"];
const SHORT_FORMS: [(&str, &str); 3] =
    [("cas", "compare_exchange"), ("cmpxchg", "compare_exchange"), ("seq_cst", "SeqCst")];

pub struct Query {
    /// As typed, without the profile.
    text: String,
    words: Vec<String>,
    /// From an id's `@profile`.
    pub profile: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer<'a> {
    One(&'a str),
    /// The closest first.
    Several(Vec<&'a str>),
    None,
}

impl Query {
    pub fn new(arguments: &[String]) -> Self {
        let text = arguments.join(" ");
        let (text, profile) = match text.rsplit_once('@') {
            Some((name, profile)) => (name.to_owned(), Some(profile.trim().to_owned())),
            None => (text, None),
        };
        let in_full = |word: &str| {
            SHORT_FORMS
                .iter()
                .find(|(short, _)| *short == word)
                .map_or(word, |(_, full)| full)
                .to_owned()
        };
        Self { words: words(&text).map(in_full).collect(), text, profile }
    }

    /// Whether `name` holds every word. Only orderings must stand in the same order.
    pub fn fits(&self, name: &str) -> bool {
        self.unasked(name).is_some()
    }

    pub fn choose<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Answer<'a> {
        // Of two names that both say nothing unasked, the generated one, with its defaults, is meant.
        let ranked = names.into_iter().filter_map(|name| {
            Some((name != self.text, self.unasked(name)?, usize::MAX - words(name).count(), name))
        });
        match &ranked.sorted().dedup().collect_vec()[..] {
            [] => Answer::None,
            [(.., name)] | [(false, .., name), ..] => Answer::One(name),
            [(_, 0, length, name), (_, unasked, other, _), ..]
                if *unasked > 0 || other != length =>
            {
                Answer::One(name)
            }
            several => Answer::Several(several.iter().map(|(.., name)| *name).collect()),
        }
    }

    /// How many words of `name` were neither asked for nor are defaults; `None` if it does not fit.
    fn unasked(&self, name: &str) -> Option<usize> {
        let is_ordering = |word: &&str| {
            Ordering::ALL.iter().any(|ordering| ordering.to_string().eq_ignore_ascii_case(word))
        };
        let mut left: smallvec::SmallVec<[&str; 8]> = words(name).collect();
        for word in &self.words {
            left.remove(left.iter().position(|held| held.eq_ignore_ascii_case(word))?);
        }
        let asked = self.words.iter().map(String::as_str).filter(is_ordering);
        let in_order = asked
            .zip(words(name).filter(is_ordering))
            .all(|(asked, held)| asked.eq_ignore_ascii_case(held));
        in_order.then(|| left.iter().filter(|word| !DEFAULTS.contains(word)).count())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '/', '+', '-', '#', ',']).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 9] = [
        "asm/options/default",
        "asm/options/pure+readonly",
        "asm/options/pure+readonly+nostack",
        "atomics/compare_exchange/u32/AcqRel-Acquire/used/O3",
        "atomics/compare_exchange/u32/AcqRel-Acquire/used/Os",
        "atomics/compare_exchange/u32/Acquire-Relaxed/used/O3",
        "atomics/compare_exchange/u8/AcqRel-Acquire/used/O3",
        "atomics/compare_exchange_weak/u32/AcqRel-Acquire/used/O3",
        "peers/clang/atomics/compare_exchange/u32/AcqRel-Acquire/used/O3",
    ];

    fn answer(text: &str) -> Answer<'static> {
        Query::new(&[text.to_owned()]).choose(NAMES)
    }

    #[test]
    fn plain_words_find_one_check() {
        assert_eq!(answer("compare_exchange u32 AcqRel Acquire"), Answer::One(NAMES[3]));
        assert_eq!(answer("u8 cas acqrel acquire"), Answer::One(NAMES[6]));
        assert_eq!(answer("clang cas"), Answer::One(NAMES[8]));
        assert_eq!(answer("asm readonly pure"), Answer::One(NAMES[1]));
        assert_eq!(answer("asm"), Answer::One(NAMES[0]));
        assert!(
            NAMES.iter().all(|name| answer(&format!("{name}@riscv32imac")) == Answer::One(name))
        );
    }

    #[test]
    fn a_guess_is_never_made() {
        assert!(
            matches!(answer("compare_exchange u32"), Answer::Several(names) if names.len() == 4)
        );
        assert_eq!(answer("compare_exchange Acquire AcqRel"), Answer::None);
        assert_eq!(answer("compare_exchange Relaxed Acquire"), Answer::None);
    }
}
