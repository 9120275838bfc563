use std::borrow::Cow;

use samovar_sdk::host::File;
use samovar_sdk::rows::text::{Formatter, excerpt};
use samovar_sdk::rows::{Bitmap, Spans, Values, same_name};
use samovar_sdk::{
    Batch, Culprit, Error, Field, Fields, Input, Kind, Output, Plan, Result, Setup, Spread, Step, Transform,
    UpdatePath,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::charset::Charset;
use crate::csv::{self, Dialect, Encoder};
use crate::sink;
use crate::source::Source;

/// Writes rows to a CSV file.
///
/// Each value is spelled by its field's format, and quoted only where it must be. Null is written
/// as nothing, and the empty string as `""`. The file appears when the run succeeds.
///
/// ```yaml
/// - name: write
///   type: csv-output
///   config:
///     path: out/orders.csv.gz
///     separator: ";"
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The file, or `-` for standard output. A name that ends in `.gz` is compressed.
    path: UpdatePath,
    /// The character between values.
    #[serde(default = "comma")]
    separator: String,
    /// Whether a new file starts with the fields' names.
    #[serde(default = "csv::has_header")]
    header: bool,
    /// Adds to the end of the file, if there is one. Its header must name the same fields, in order.
    #[serde(default)]
    append: bool,
    /// The file's encoding, such as `GBK` or `Windows-1252`. By default UTF-8. A row with a
    /// character that the encoding lacks is rejected.
    encoding: Option<String>,
    /// Starts a new file with a byte-order mark, by which Excel knows UTF-8. UTF-16 always has one.
    #[serde(default)]
    bom: bool,
    /// What ends each row: `lf`, the default, or `crlf`.
    #[serde(default)]
    line_end: LineEnd,
    /// Puts `'` before each string that starts with `=`, `+`, `-`, `@`, a tab or a carriage
    /// return, so that a spreadsheet does not run it as a formula.
    #[serde(default)]
    escape_formulas: bool,
}

fn comma() -> String {
    ','.into()
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum LineEnd {
    #[default]
    Lf,
    Crlf,
}

pub struct CsvOutput {
    columns: Vec<(Field, Formatter)>,
    encoder: Encoder,
    charset: Charset,
    escape_formulas: bool,
    sink: sink::Config,
}

impl Step for CsvOutput {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let fields = setup.fields();
        if fields.is_empty() {
            return Err(Error::config("", "the rows have no fields to write"));
        }
        let columns = Error::collect(fields.iter().map(|field| match Formatter::new(field) {
            Ok(formatter) => Ok((field.clone(), formatter)),
            Err(bad) => Err(Error::config("", format!("field `{}`: {bad}", field.name))),
        }))?;
        let charset = Charset::new(config.encoding.as_deref())?;
        let line_end: &[u8] = match config.line_end {
            LineEnd::Lf => b"\n",
            LineEnd::Crlf => b"\r\n",
        };
        let dialect =
            Dialect { separator: csv::separator(&config.separator, Some(b'"'))?, quote: Some(b'"') };
        let mut encoder = Encoder::new(dialect.separator, line_end);

        let mut preamble = Vec::from(if config.bom || charset.is_utf16() { "\u{feff}" } else { "" });
        if config.header {
            for field in fields {
                let name = Spans::from_iter([&field.name]);
                encoder.push(&if config.escape_formulas { defused(&name) } else { name }, None);
            }
            let header = encoder.finish();
            if config.append {
                setup.remember(|| check_old_header(&config.path, charset, dialect, &header))?;
            }
            preamble.extend(header);
        }
        let encode = |text| {
            let fault = format!("{} cannot spell the fields' names or a byte-order mark", charset.name());
            charset.encode(text).ok_or_else(|| Error::config("/encoding", fault))
        };
        let sink = sink::Config {
            path: config.path,
            append: config.append,
            preamble: encode(preamble)?,
            line_end: encode(line_end.into())?,
        };
        let chunks = Fields::produced([Field::new("chunk", Kind::Binary)]);
        let plan = Plan::transform(0..fields.len(), Spread::Any, chunks).then("text-sink", &sink);
        Ok((plan, Self { columns, encoder, charset, escape_formulas: config.escape_formulas, sink }))
    }
}

impl Transform for CsvOutput {
    fn push(&mut self, Input { batch, .. }: Input, output: &mut Output) -> Result<()> {
        let text = self.encode(&batch).or_else(|| {
            let rows = self.reject_unencodable(&batch, output);
            self.encode(&batch.take(&rows))
        });
        let data = self.sink.pack(text.ok_or_else(|| Error::fatal("the rows cannot be encoded"))?)?;
        let chunk = Spans { offsets: vec![0, data.len() as u32], data };
        output.emit_continuing(0, vec![0], vec![Values::Spans(chunk).into()]);
        Ok(())
    }
}

impl CsvOutput {
    /// None if the charset lacks one of the characters.
    fn encode(&mut self, batch: &Batch) -> Option<Vec<u8>> {
        for ((field, formatter), column) in self.columns.iter().zip(&batch.columns) {
            let mut texts = formatter.format_column(column, batch.rows);
            if self.escape_formulas && field.kind == Kind::String {
                texts = Cow::Owned(defused(&texts));
            }
            if self.encoder.is_plain(field) {
                self.encoder.push_plain(&texts);
            } else {
                self.encoder.push(&texts, column.validity.as_ref());
            }
        }
        self.charset.encode(self.encoder.finish())
    }

    /// Gives the other rows.
    fn reject_unencodable(&self, batch: &Batch, output: &mut Output) -> Vec<u32> {
        let columns = self.columns.iter().zip(&batch.columns);
        let columns: Vec<_> = columns
            .map(|((field, formatter), column)| (field, formatter.format_column(column, batch.rows)))
            .collect();
        let is_unencodable = |text: &[u8]| !text.is_ascii() && self.charset.encode(text.into()).is_none();
        let kept = Bitmap::from_fn(batch.rows, |row| {
            let Some((field, texts)) = columns.iter().find(|(_, texts)| is_unencodable(texts.get(row)))
            else {
                return true;
            };
            let (value, charset) = (excerpt(&String::from_utf8_lossy(texts.get(row))), self.charset.name());
            let fault = format!("{value} has a character that {charset} lacks; use `encoding: UTF-8`");
            output.reject(Culprit::Row(row), Error::row(&field.name, fault).with_code("bad-encoding"));
            false
        });
        kept.ones()
    }
}

/// Rows added under another header would land in the wrong columns.
fn check_old_header(path: &str, charset: Charset, dialect: Dialect, header: &[u8]) -> Result<()> {
    match File::open(path) {
        Ok(old) if old.size() > Some(0) => {}
        Err(error) if error.code != "not-found" => return Err(error),
        _ => return Ok(()),
    }
    let mut start = Vec::new();
    Source::open(path, charset)?.fill(&mut start, 2 * header.len() + 4096)?;
    let (old, new) = (csv::first_row(&start, dialect), csv::first_row(header, dialect));
    if start.is_empty()
        || (old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| same_name(old, new)))
    {
        return Ok(());
    }
    let message = format!(
        "{path} has the columns {old:?}, but the rows have {new:?}; put them in that order with `select`"
    );
    Err(Error::config("/append", message))
}

/// The texts, with `'` before each that a spreadsheet would take for a formula.
fn defused(texts: &Spans) -> Spans {
    let mut defused = Spans::with_capacity(texts.len(), texts.data.len());
    for text in texts.iter() {
        if let [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..] = text {
            defused.data.push(b'\'');
        }
        defused.push(text);
    }
    defused
}
