//! One measurement, as a row of a Markdown table.

use super::timing::Timed;
use std::fmt;
use std::time::Duration;

#[derive(Debug, Clone, Copy)]
pub enum Goal {
    TimesFaster(f64),
    AtMostTimes(f64),
}

pub struct Row {
    work: String,
    cells: [String; 4],
}

impl Row {
    pub fn against(
        work: impl Into<String>,
        ours: Duration,
        baseline: &str,
        theirs: Duration,
        goal: Goal,
    ) -> Self {
        let ratio = ours.div_duration_f64(theirs);
        let (result, wanted, is_met) = match goal {
            Goal::TimesFaster(times) => (
                format!("{:.1} times faster", 1.0 / ratio),
                format!("{times} times faster"),
                1.0 / ratio >= times,
            ),
            Goal::AtMostTimes(times) => (
                format!("{ratio:.2} times as long"),
                format!("at most {times} times"),
                ratio <= times,
            ),
        };
        Self {
            work: work.into(),
            cells: [
                time(ours),
                format!("{}: {baseline}", time(theirs)),
                result,
                judged(&wanted, is_met),
            ],
        }
    }

    pub fn alone(work: impl Into<String>, ours: Duration) -> Self {
        Self::noted(work, time(ours))
    }

    /// One size of an input that is measured at several.
    pub fn scaled(work: String, compiling: Duration, cached: &Timed) -> Self {
        let memory =
            cached.peak_memory.map(|bytes| format!(", {}", megabytes(bytes))).unwrap_or_default();
        Self::noted(work, format!("{}; cached {}{memory}", time(compiling), time(cached.time)))
    }

    pub fn within(mut self, ours: Duration, limit: Duration) -> Self {
        self.cells[3] = judged(&format!("under {}", time(limit)), ours < limit);
        self
    }

    pub fn memory(work: impl Into<String>, bytes: Option<u64>, limit: Option<u64>) -> Self {
        let mut row =
            Self::noted(work, bytes.map_or("not measured on this system".to_owned(), megabytes));
        if let Some((bytes, limit)) = bytes.zip(limit) {
            row.cells[3] = judged(&format!("under {}", megabytes(limit)), bytes < limit);
        }
        row
    }

    pub fn noted(work: impl Into<String>, note: impl Into<String>) -> Self {
        Self {
            work: work.into(),
            cells: [note.into(), String::new(), String::new(), String::new()],
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "| {} | {} |", self.work, self.cells.join(" | "))
    }
}

fn judged(goal: &str, is_met: bool) -> String {
    format!("{goal}: {}", if is_met { "met" } else { "**missed**" })
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes / 1_000_000)
}

fn time(duration: Duration) -> String {
    match duration.as_millis() {
        milliseconds @ 0..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.1} s", duration.as_secs_f64()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_goal_is_marked() {
        let row = |ours, goal| {
            Row::against("w", Duration::from_secs(ours), "b", Duration::from_secs(10), goal)
                .to_string()
        };
        assert_eq!(
            row(5, Goal::TimesFaster(2.0)),
            "| w | 5.0 s | 10.0 s: b | 2.0 times faster | 2 times faster: met |"
        );
        assert!(row(6, Goal::TimesFaster(2.0)).contains("missed"));
        assert!(row(13, Goal::AtMostTimes(1.2)).contains("missed"));
        assert!(!row(11, Goal::AtMostTimes(1.2)).contains("missed"));
        let [one, two] = [1, 2].map(Duration::from_secs);
        assert!(Row::alone("w", two).within(two, one).to_string().contains("missed"));
        assert!(Row::alone("w", one).within(one, two).to_string().contains("under 2.0 s: met"));
    }
}
