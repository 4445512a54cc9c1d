//! Progress on stderr: a bar on a terminal, otherwise a line now and then.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use videoarm_core::system::{Progress, lock};
use videoarm_core::text::one_line;

use crate::output::write_stderr;

const LINE_INTERVAL: Duration = Duration::from_secs(10);
const BAR_STEPS: u64 = 1000;

pub(crate) struct StderrProgress {
    display: Display,
    verbose: bool,
}

enum Display {
    Hidden,
    Bar(ProgressBar),
    Lines { last: Mutex<Instant> },
}

impl StderrProgress {
    pub(crate) fn new(quiet: bool, verbose: bool) -> Self {
        let display = if quiet {
            Display::Hidden
        } else if io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{msg} {bar:30} {percent}% ({elapsed})");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            Display::Bar(ProgressBar::new(BAR_STEPS).with_style(style))
        } else {
            let last = Mutex::new(Instant::now());
            Display::Lines { last }
        };
        Self { display, verbose }
    }

    pub(crate) fn clear(&self) {
        if let Display::Bar(bar) = &self.display {
            bar.finish_and_clear();
        }
    }
}

impl Progress for StderrProgress {
    fn update(&self, step: &str, fraction: Option<f64>) {
        let step = &one_line(step);
        let fraction = fraction.map(|fraction| fraction.clamp(0.0, 1.0));
        match &self.display {
            Display::Hidden => {}
            Display::Bar(bar) => {
                bar.set_message(step.clone());
                bar.set_position((fraction.unwrap_or(0.0) * BAR_STEPS as f64) as u64);
            }
            Display::Lines { last } => {
                let mut last = lock(last);
                if last.elapsed() >= LINE_INTERVAL {
                    *last = Instant::now();
                    match fraction {
                        Some(done) => write_stderr(&format!("{step}: {:.0}%", done * 100.0)),
                        None => write_stderr(step),
                    }
                }
            }
        }
    }

    fn running(&self, command_line: &str) {
        if self.verbose {
            self.announce(&format!("+ {command_line}"));
        }
    }

    /// Also with `--quiet`, which hides only progress.
    fn announce(&self, message: &str) {
        let message = &one_line(message);
        match &self.display {
            Display::Bar(bar) => bar.suspend(|| write_stderr(message)),
            _ => write_stderr(message),
        }
    }
}
