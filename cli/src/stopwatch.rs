//! Times actions, and shows how far a run has come.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;

/// A run shorter than this writes no progress to a file or a pipe.
const QUIET_START: Duration = Duration::from_secs(2);

/// About how many batches of calls share the time for one measurement.
const BATCHES: u32 = 16;

pub struct Stopwatch {
    time_for_each: Duration,
    started: Instant,
    always_report: bool,
    done: usize,
    total: usize,
}

impl Stopwatch {
    /// For a run of `total` measurements.
    pub fn new(time_for_each: Duration, total: usize, always_report: bool) -> Self {
        Self { time_for_each, started: Instant::now(), always_report, done: 0, total }
    }

    /// The seconds that one call of `action` takes, in the fastest batch.
    pub fn measure<T>(&mut self, label: &str, mut action: impl FnMut() -> dtpack::Result<T>) -> Result<f64> {
        self.done += 1;
        let progress = format!("[{}/{}] {label}", self.done, self.total);
        let in_place = io::stderr().is_terminal();
        if in_place {
            eprint!("{progress}\r");
        } else if self.always_report || self.started.elapsed() > QUIET_START {
            eprintln!("{progress}");
        }

        let (start, mut calls, mut best) = (Instant::now(), 1u32, None::<f64>);
        while best.is_none() || start.elapsed() < self.time_for_each {
            let batch = Instant::now();
            for _ in 0..calls {
                std::hint::black_box(action()?);
            }
            match batch.elapsed() {
                short if short < self.time_for_each / BATCHES && calls < 1 << 30 => calls *= 2,
                time => {
                    best = Some((time.as_secs_f64() / f64::from(calls)).min(best.unwrap_or(f64::INFINITY)))
                }
            }
        }
        if in_place {
            eprint!("{:1$}\r", "", progress.len());
        }
        Ok(best.unwrap_or_default())
    }
}
