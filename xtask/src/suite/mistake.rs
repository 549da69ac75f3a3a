//! What is wrong with a line of a case file, and what was probably meant.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    pub message: String,
    pub help: String,
}

impl Mistake {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    /// `word` is no known `what`. The help names the nearest candidate, or else is `otherwise`.
    pub fn unknown<'a>(
        what: &str,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Self {
        let help = nearest(word, candidates).map_or_else(|| otherwise.to_owned(), did_you_mean);
        Self::new(format!("unknown {what} `{word}`"), help)
    }

    pub fn missing_colon(head: &str) -> Self {
        let help = format!("write `{head}:`, or reword the comment if it is prose");
        Self::new(format!("missing colon after `{head}`"), help)
    }
}

pub fn did_you_mean(candidate: &str) -> String {
    format!("did you mean `{candidate}`?")
}

/// The candidate that `word` is most likely a slip for: one edit for every three letters, case aside.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let distances = candidates.into_iter().filter_map(|candidate| {
        let allowed = candidate.len().max(word.len()) / 3;
        if candidate.len().abs_diff(word.len()) > allowed || word.len() > 100 {
            return None;
        }
        let distance = strsim::osa_distance(&word, &candidate.to_ascii_lowercase());
        (distance <= allowed).then_some((distance, candidate))
    });
    distances.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}
