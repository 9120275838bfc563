//! What a run shows on standard error: its log, a progress bar, and its counts.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use samovar_engine::{Progress, StepProgress};
use samovar_sandbox::{Level, Log, Role};

use crate::table::table;

/// Gets a copy of all that is written to standard error.
pub static LOG_FILE: OnceLock<File> = OnceLock::new();

/// Text from plugins and data must not drive the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Writes a line to standard error, which may be closed without harm to the run.
pub fn note(line: impl Display) {
    if let Some(mut file) = LOG_FILE.get() {
        _ = writeln!(file, "{line}");
    }
    _ = writeln!(io::stderr().lock(), "{line}");
}

#[derive(Clone)]
pub struct Console {
    quiet: bool,
    pub shows_debug: bool,
    bar: ProgressBar,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, shows_debug: false, bar: ProgressBar::hidden() }
    }

    pub fn log(&self) -> Log {
        let Self { quiet, shows_debug, bar } = self.clone();
        Arc::new(move |level, step, message| {
            let label = match level {
                Level::Debug if shows_debug => "",
                Level::Debug => return,
                Level::Info if quiet => return,
                Level::Info => "",
                Level::Warn => "warning: ",
                Level::Error => "error: ",
            };
            let speaker = step.map(|step| format!("[{step}] ")).unwrap_or_default();
            bar.suspend(|| note(printable(&format!("{label}{speaker}{}", message.replace('\n', "\n  ")))));
        })
    }

    /// Shows a progress bar, if standard error is a terminal, until `run` completes.
    pub async fn follow<T>(&self, progress: &Progress, run: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let draw = async {
            // A short run ends before a bar would be of use.
            tokio::time::sleep(Duration::from_millis(200)).await;
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            while !self.bar.is_hidden() {
                self.draw(progress, started.elapsed());
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let mut run = std::pin::pin!(run);
        let outcome = tokio::select! {
            outcome = &mut run => outcome,
            () = draw, if !self.quiet => run.await,
        };
        self.bar.finish_and_clear();
        outcome
    }

    fn draw(&self, progress: &Progress, elapsed: Duration) {
        let steps = progress.steps();
        let rows = steps.iter().filter(|step| step.role == Role::Reader).map(|step| step.rows_in).sum();
        let rows = HumanCount(rows);
        let (template, message) = match progress.input_bytes() {
            Some((read, total)) if (1..total).contains(&read) => {
                self.bar.update(|state| {
                    state.set_len(total);
                    state.set_pos(read);
                });
                let left = HumanDuration(elapsed.mul_f64((total - read) as f64 / read as f64));
                ("{wide_bar} {percent:>3}%  {msg}", format!("{rows} rows read, {left} left"))
            }
            _ => ("{spinner} {msg}", format!("{rows} rows read in {}", HumanDuration(elapsed))),
        };
        self.bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.bar.set_message(message);
        self.bar.tick();
    }

    pub fn summarise(&self, progress: &Progress, took: Duration) {
        if self.quiet {
            return;
        }
        let seconds = |time: Duration| format!("{:.3} s", time.as_secs_f64());
        let row = |step: StepProgress| {
            let counts =
                [step.rows_in, step.rows_out, step.rows_rejected].map(|count| HumanCount(count).to_string());
            [step.name].into_iter().chain(counts).chain([seconds(step.busy)]).collect()
        };
        let rows = progress.steps().into_iter().map(row);
        note(table(&["step", "in", "out", "rejected", "time"], rows, |column| column > 0));
        note(format_args!("succeeded in {}", seconds(took)));
    }
}
