//! `switch` instructions, whose cases stand on lines of their own.

use super::{Function, syntax};
use rustc_hash::FxHashMap;

pub struct Switch<'a> {
    /// Such as `%order`.
    pub value: &'a str,
    default: &'a str,
    cases: Vec<(i128, &'a str)>,
}

impl<'a> Switch<'a> {
    pub fn destination(&self, value: i128) -> &'a str {
        self.cases.iter().find(|(own, _)| *own == value).map_or(self.default, |(_, label)| label)
    }
}

impl<'a> Function<'a> {
    /// By the label of the block that each ends.
    pub fn switches(&self) -> FxHashMap<&'a str, Switch<'a>> {
        // `TYPE VALUE, label %NAME`
        let choice = |text: &'a str| {
            let (value, label) = text.split_once(", label %")?;
            Some((value.rsplit(' ').next()?, syntax::name(label).0))
        };
        let (mut found, mut block, mut lines) = (FxHashMap::default(), "", self.body.lines());
        while let Some(line) = lines.next() {
            let (label, rest) = syntax::name(line);
            if rest.starts_with(':') {
                block = label;
            } else if let Some((value, default)) =
                line.trim_start().strip_prefix("switch ").and_then(choice)
            {
                let cases = lines.by_ref().map_while(choice);
                let cases = cases.map(|(number, label)| Some((number.parse().ok()?, label)));
                found.extend(
                    cases
                        .collect::<Option<_>>()
                        .map(|cases| (block, Switch { value, default, cases })),
                );
            }
        }
        found
    }
}
