//! Timing commands.

use crate::toolchain::process::{self, End};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

const LIMIT: Duration = Duration::from_secs(3600);

/// A short command is repeated for about this long, and the median is taken.
const SAMPLING_TIME: Duration = Duration::from_secs(2);

pub struct Timed {
    pub time: Duration,
    /// Of the process itself, without its children. Known on Linux.
    pub peak_memory: Option<u64>,
}

/// Runs one of our own commands, which must give a verdict.
pub fn once(command: &mut Command) -> Result<Timed> {
    let (finish, finished) = mpsc::channel::<()>();
    let watcher = std::thread::spawn(move || {
        let is_running = || {
            finished.recv_timeout(Duration::from_millis(20)) == Err(mpsc::RecvTimeoutError::Timeout)
        };
        std::iter::repeat_with(is_running)
            .take_while(|&running| running)
            .filter_map(|_| peak_memory())
            .max()
    });
    let start = Instant::now();
    let outcome = process::run_redirected(command, Stdio::null(), Stdio::null(), LIMIT)?;
    let time = start.elapsed();
    drop(finish);
    let has_verdict =
        matches!(outcome.end, End::Exited(status) if matches!(status.code(), Some(0 | 1)));
    ensure!(
        has_verdict,
        "`{}` {}\n{}",
        process::quoted(command),
        outcome.end,
        process::excerpt(&outcome.stderr)
    );
    Ok(Timed { time, peak_memory: watcher.join().ok().flatten() })
}

pub fn median(mut measure: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let mut samples = vec![measure()?];
    while samples.iter().sum::<Duration>() < SAMPLING_TIME {
        samples.push(measure()?);
    }
    samples.sort();
    Ok(samples[samples.len() / 2])
}

/// The time of one of our own commands, after a first run has filled the cache.
pub fn warm(command: &mut Command) -> Result<Duration> {
    once(command)?;
    median(|| Ok(once(command)?.time))
}

/// A baseline's programs are started directly, so that none of our supervision counts against it.
/// Each list runs in order, and the lists share all threads. Returns the time and how many lists had a failure.
pub fn baseline(lists: &mut [Vec<Command>]) -> Result<(Duration, usize)> {
    let run = |commands: &mut Vec<Command>| -> Result<usize> {
        let mut failed = false;
        for command in commands {
            failed |= !command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()?
                .success();
        }
        Ok(failed.into())
    };
    let start = Instant::now();
    let failures = lists.iter_mut().par_bridge().map(run).sum::<Result<usize>>()?;
    Ok((start.elapsed(), failures))
}

/// `baseline` for programs that must all succeed.
pub fn strict_baseline(lists: &mut [Vec<Command>]) -> Result<Duration> {
    let (time, failures) = baseline(lists)?;
    ensure!(failures == 0, "the baseline `{}` fails", process::quoted(&lists[0][0]));
    Ok(time)
}

fn peak_memory() -> Option<u64> {
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", process::children().first()?)).ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
