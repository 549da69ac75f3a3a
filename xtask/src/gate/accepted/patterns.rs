//! Sets of check ids written as products, `atomics/{load,store}/u8@{a,b}`, that hold exactly those ids.

use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern {
    /// The choices for each segment of the name, then those for the profile.
    places: Vec<BTreeSet<String>>,
}

impl Pattern {
    /// `None` if the braces do not close or there is no `@`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, profile) = split_unescaped(text, '@').into_iter().collect_tuple()?;
        let places = split_unescaped(name, '/').into_iter().chain([profile]).map(|place| {
            let choices = match place.strip_prefix('{') {
                Some(list) => split_unescaped(list.strip_suffix('}')?, ','),
                None => vec![place],
            };
            Some(choices.into_iter().map(unescape).collect())
        });
        Some(Self { places: places.collect::<Option<_>>()? })
    }

    pub fn matches(&self, name: &str, profile: &str) -> bool {
        let mut places = self.places.iter();
        let mut segments = name.split('/').chain([profile]);
        segments.all(|segment| places.next().is_some_and(|choices| choices.contains(segment)))
            && places.next().is_none()
    }

    /// Few patterns that match the given (name, profile) pairs and nothing else.
    pub fn covering<'a>(ids: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Self> {
        let row = |(name, profile): (&'a str, &'a str)| {
            name.split('/').chain([profile]).map(|segment| vec![segment]).collect_vec()
        };
        let mut rows = ids.into_iter().map(row).collect_vec();
        let longest = rows.iter().map(Vec::len).max().unwrap_or(0);
        // Rows that agree in all places but one become one row. The profile goes last, since names vary more.
        for from_end in (2..=longest).chain([1]) {
            let mut merged = BTreeMap::<_, Vec<&str>>::new();
            for mut row in rows {
                let place = row.len().checked_sub(from_end);
                let choices = place.map(|place| std::mem::take(&mut row[place]));
                merged.entry((row, place)).or_default().extend(choices.into_iter().flatten());
            }
            rows = Vec::new();
            for ((mut row, place), choices) in merged {
                if let Some(place) = place {
                    row[place] = choices.into_iter().sorted().dedup().collect();
                }
                rows.push(row);
            }
        }
        let owned = |choices: Vec<&str>| choices.into_iter().map(str::to_owned).collect();
        rows.into_iter()
            .sorted()
            .map(|row| Self { places: row.into_iter().map(owned).collect() })
            .collect()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, choices) in self.places.iter().enumerate() {
            let separator = match index {
                0 => "",
                _ if index + 1 == self.places.len() => "@",
                _ => "/",
            };
            let list = choices.iter().map(|choice| escape(choice)).join(",");
            let (open, close) = if choices.len() == 1 { ("", "") } else { ("{", "}") };
            write!(f, "{separator}{open}{list}{close}")?;
        }
        Ok(())
    }
}

fn escape(text: &str) -> String {
    text.chars()
        .flat_map(|c| "\\{},@/".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| {
        characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) })
    })
    .collect()
}

fn split_unescaped(text: &str, separator: char) -> Vec<&str> {
    let mut escaped = false;
    let is_separator = |c: char| {
        let splits = c == separator && !escaped;
        escaped = c == '\\' && !escaped;
        splits
    };
    text.split(is_separator).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_product_is_one_pattern() {
        let ids = ["a/x/1", "a/y/1"].into_iter().cartesian_product(["p", "q"]);
        assert_eq!(Pattern::covering(ids).iter().join(" "), "a/{x,y}/1@{p,q}");
    }

    #[test]
    fn patterns_match_exactly_their_ids_after_being_written_and_read() {
        let mut random = fastrand::Rng::with_seed(11);
        let segments = ["a", "", "{closure#0}", "F<A, B>", "x@y\\"];
        let names = (1..=3)
            .flat_map(|length| itertools::repeat_n(segments, length).multi_cartesian_product());
        let names = names.map(|segments| segments.join("/")).collect_vec();
        let all =
            names.iter().map(String::as_str).cartesian_product(["p", "dir/t.json"]).collect_vec();
        for share in [2, 20, 128, 250] {
            let chosen: BTreeSet<_> =
                all.iter().copied().filter(|_| random.u8(..) < share).collect();
            let written = Pattern::covering(chosen.iter().copied());
            let read = written
                .iter()
                .map(|pattern| Pattern::parse(&pattern.to_string()).unwrap())
                .collect_vec();
            for (name, profile) in &all {
                let matched = read.iter().any(|pattern| pattern.matches(name, profile));
                assert_eq!(matched, chosen.contains(&(name, profile)), "{name}@{profile}");
            }
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for text in ["a/b", "a/{b,c@p", "a@p@q"] {
            assert_eq!(Pattern::parse(text), None, "{text}");
        }
    }
}
