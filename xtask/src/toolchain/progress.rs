//! What the user sees on stderr while waiting.

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use std::io::Write;
use std::sync::LazyLock;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A line that a log should hold too.
pub fn note(text: &str) {
    // With stderr closed there is nobody to tell.
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{text}"));
}

/// Drawn only on a terminal, and gone when dropped.
pub fn bar(label: String, length: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} [{bar:24}] {percent}%, about {eta} left {wide_msg}")
            .expect("the template is valid")
            .progress_chars("=> ");
    BARS.add(
        ProgressBar::new(length)
            .with_style(style)
            .with_prefix(label)
            .with_finish(ProgressFinish::AndClear),
    )
}

/// Whether bars are drawn, so that an estimate is worth working out.
pub fn is_visible() -> bool {
    !BARS.is_hidden()
}
