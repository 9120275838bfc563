//! A pipeline's file, and faults shown at their place in it.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource};
use samovar_engine::RunError;
use samovar_model::{Connections, Document, NamedConnection, Pipeline, Problem, Severity};

use crate::console::{note, printable};
use crate::exit::Exit;

pub struct Source {
    name: String,
    pub document: Document,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Exit> {
        let name = path.display().to_string();
        let unreadable = |error| Exit::BadInput.because(format_args!("cannot read {name}: {error}"));
        let text = std::fs::read_to_string(path).map_err(unreadable)?;
        Ok(Self { name, document: Document::parse(&text) })
    }

    /// Shows problems in the order of their lines.
    pub fn report(&self, pipeline: Option<&Pipeline>, problems: &[Problem]) {
        const MOST_SHOWN: usize = 100;
        let mut shown: Vec<_> = problems
            .iter()
            .take(MOST_SHOWN)
            .map(|problem| (self.document.span(&problem.at), problem))
            .collect();
        shown.sort_by_key(|(span, _)| span.start);
        for (span, problem) in shown {
            let step =
                pipeline.zip(problem.at.step_index()).and_then(|(pipeline, index)| pipeline.steps.get(index));
            let speaker = step.map(|step| format!("step `{}`: ", step.name)).unwrap_or_default();
            let severity = if problem.severity == Severity::Warning {
                miette::Severity::Warning
            } else {
                miette::Severity::Error
            };
            let diagnostic = MietteDiagnostic::new(printable(&format!("{speaker}{problem}")))
                .with_severity(severity)
                .with_label(LabeledSpan::underline(span));
            let source = NamedSource::new(&self.name, self.document.text().to_owned());
            render(&miette::Report::new(diagnostic).with_source_code(source));
        }
        if problems.len() > MOST_SHOWN {
            note(format_args!("and {} more", problems.len() - MOST_SHOWN));
        }
    }
}

/// The absolute folder that holds a file.
pub fn folder_of(path: &Path) -> Result<PathBuf, Exit> {
    let unreadable = |error| Exit::BadInput.because(format_args!("cannot read {}: {error}", path.display()));
    Ok(std::path::absolute(path).map_err(unreadable)?.parent().map(Path::to_owned).unwrap_or_default())
}

/// The connections in the file that was chosen, or else in the usual one if `folder` has it.
pub fn read_connections(chosen: Option<PathBuf>, folder: &Path) -> Result<Connections, Exit> {
    let usual = || Some(folder.join(NamedConnection::FILE)).filter(|path| path.exists());
    let Some(path) = chosen.or_else(usual) else { return Ok(Connections::new()) };
    let Source { name, document, .. } = Source::read(&path)?;
    // Without the lines themselves, which hold secrets.
    NamedConnection::read_all(&document).map_err(|problems| {
        let lines =
            problems.iter().map(|problem| format!("{name}:{}: {problem}", document.line(&problem.at)));
        Exit::BadInput.because(lines.collect::<Vec<_>>().join("\n"))
    })
}

/// Shows why a run failed.
pub fn report_failure(error: &RunError) -> Exit {
    let mut diagnostic = MietteDiagnostic::new(printable(&error.to_string()));
    if let RunError::Step { remedy: Some(remedy), .. } = error {
        diagnostic = diagnostic.with_help(*remedy);
    }
    render(&diagnostic.into());
    Exit::Failed
}

fn render(report: &miette::Report) {
    let is_colourful = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let mut theme = if is_colourful { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    (theme.characters.error, theme.characters.warning) = ("error:".into(), "warning:".into());
    // A message on one line can be searched for in a log.
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(1);
    let mut text = String::new();
    match handler.render_report(&mut text, report.as_ref()) {
        Ok(()) => note(text.trim()),
        Err(_) => note(report),
    }
}
