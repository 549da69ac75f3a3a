//! The search for the first compiler that differs from the oldest.

/// How a compiler compares with the first one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Same,
    Changed,
    /// It could not be installed, or could not run the checks.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Finds a change; the first one, unless a change was undone later.
    Halving,
    /// Finds the first change, at the cost of trying every compiler before it.
    OldestFirst,
}

/// Positions in the list of compilers. Any between the two could not be tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub last_old: usize,
    pub first_new: usize,
}

/// Searches compilers `0..count`, asking about each at most once and never about the first.
pub fn search<E>(
    count: usize,
    order: Order,
    mut ask: impl FnMut(usize) -> Result<Answer, E>,
) -> Result<Option<Step>, E> {
    let (mut last_old, mut first_new) = (0, None);
    let mut untried: Vec<_> = (1..count).collect();
    while !untried.is_empty() {
        let position = match order {
            Order::OldestFirst => 0,
            Order::Halving if first_new.is_none() => untried.len() - 1,
            Order::Halving => untried.len() / 2,
        };
        let candidate = untried.remove(position);
        match ask(candidate)? {
            Answer::Same => {
                last_old = candidate;
                untried.drain(..position);
            }
            Answer::Changed => {
                first_new = Some(candidate);
                untried.truncate(position);
            }
            Answer::Unknown => {}
        }
    }
    Ok(first_new.map(|first_new| Step { last_old, first_new }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `=` is the same as the first, `x` changed and `?` unknown. Also gives the number of questions.
    fn run(history: &str, order: Order) -> (Option<(usize, usize)>, usize) {
        let mut asked = 0;
        let step = search(history.len(), order, |index| {
            asked += 1;
            Ok::<_, ()>(match history.as_bytes()[index] {
                b'=' => Answer::Same,
                b'x' => Answer::Changed,
                _ => Answer::Unknown,
            })
        });
        (step.unwrap().map(|step| (step.last_old, step.first_new)), asked)
    }

    #[test]
    fn halving_finds_every_step_in_few_questions() {
        for first_new in 1..33 {
            let (step, asked) =
                run(&("=".repeat(first_new) + &"x".repeat(33 - first_new)), Order::Halving);
            assert_eq!(step, Some((first_new - 1, first_new)));
            assert!(asked <= 6, "{asked}");
        }
    }

    #[test]
    fn compilers_that_cannot_be_tried_widen_the_answer() {
        assert_eq!(run("==??xx", Order::Halving).0, Some((1, 4)));
        assert_eq!(run("=?=x?x", Order::Halving).0, Some((2, 3)));
    }

    #[test]
    fn only_trying_each_finds_a_change_that_was_undone() {
        assert_eq!(run("==x==", Order::Halving), (None, 1));
        assert_eq!(run("==x==", Order::OldestFirst), (Some((1, 2)), 2));
    }
}
