use std::vec;

use samovar_sdk::host::{self, Level};
use samovar_sdk::rows::same_name;
use samovar_sdk::rows::text::{Parser, TableParser, header};
use samovar_sdk::{Division, Error, Field, Flow, Output, Plan, ReadPath, Reader, Result, Setup, Step};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::charset::Charset;
use crate::csv::{self, Decoder, Head, Hints, Split, Splitter};
use crate::source::Source;

/// Reads rows from CSV files.
///
/// It finds the separator, passes over a title and blank rows, and unpacks gzip. Columns that
/// `fields` does not list are strings, so `00123` stays `00123`. An empty value is null, and `""`
/// is the empty string. A row that cannot be read leaves by the error hop, or without one fails
/// the run.
///
/// ```yaml
/// - name: read
///   type: csv-input
///   config:
///     path: orders/*.csv
///     fields:
///       - { name: price, type: bignumber, precision: 2 }
///       - { name: ordered, type: date, format: dd/MM/yyyy }
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// A file, a pattern such as `orders/*.csv.gz`, or `-` for standard input. Every file must
    /// have the same columns, in any order.
    path: ReadPath,
    /// The columns that have a type, matched to the header by name, or without one by position.
    #[serde(default)]
    fields: Vec<Field>,
    /// The character between values. By default a comma, semicolon, tab or `|`, as the file shows.
    separator: Option<String>,
    /// The character around values that hold a separator or a line break. Empty: there is none.
    #[serde(default = "double_quote")]
    quote: String,
    /// Whether the first row names the columns.
    #[serde(default = "csv::has_header")]
    header: bool,
    /// The lines to pass over at the start of each file. By default, a title above the header.
    skip_lines: Option<usize>,
    /// The files' encoding, such as `GBK` or `Windows-1252`. By default UTF-8. A byte-order mark
    /// overrides it.
    encoding: Option<String>,
    /// Reads a line of nothing but separators as a row of nulls, instead of passing over it.
    #[serde(default)]
    keep_empty_rows: bool,
    /// Reads an input with no header at all as no rows, instead of taking it for a failed export.
    #[serde(default)]
    allow_empty: bool,
    /// Words that stand for null in any column, such as `[NA, "-"]`.
    #[serde(default)]
    nulls: Vec<String>,
}

fn double_quote() -> String {
    '"'.into()
}

/// The files that the config names, opened one after another.
struct Files {
    pattern: ReadPath,
    /// None until the first is opened.
    paths: Option<vec::IntoIter<String>>,
    charset: Charset,
    hints: Hints,
}

impl Files {
    fn new(config: &Config) -> Result<Self> {
        let quote = Some(&config.quote).filter(|quote| !quote.is_empty());
        let quote = quote.map(|quote| csv::symbol(quote, "/quote")).transpose()?;
        let separator = config.separator.as_ref().map(|text| csv::separator(text, quote)).transpose()?;
        Ok(Self {
            pattern: config.path.clone(),
            paths: None,
            charset: Charset::new(config.encoding.as_deref())?,
            hints: Hints { separator, quote, header: config.header, skip_lines: config.skip_lines },
        })
    }

    /// The next file that is not empty.
    fn next(&mut self, fields: &[Field]) -> Result<Option<Head>> {
        let paths = match &mut self.paths {
            Some(paths) => paths,
            None => self.paths.insert(host::glob(&self.pattern)?.into_iter()),
        };
        let head = |path: String| Head::read(Source::open(&path, self.charset)?, &self.hints, fields);
        paths.map(head).find_map(Result::transpose).transpose()
    }
}

pub struct CsvInput {
    files: Files,
    fields: Vec<Field>,
    batch_bytes: usize,
    splitter: Option<Splitter>,
    decoder: Decoder,
    split: Option<Split>,
}

impl Step for CsvInput {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let files = Files::new(&config)?;
        let fields = setup.remember(|| learn(&config))?;
        let parser = TableParser::new(&fields, |field| setup.is_used(0, field))
            .map_err(|bad| Error::config("/fields", bad))?;
        let decoder = Decoder::new(fields.clone(), parser, config.keep_empty_rows, config.nulls);
        let batch_bytes = setup.context.batch_bytes;
        Ok((
            Plan::reader(fields.clone()),
            Self { files, fields, batch_bytes, splitter: None, decoder, split: None },
        ))
    }
}

/// The fields, going by the first file that has rows.
fn learn(config: &Config) -> Result<Vec<Field>> {
    let listed = &config.fields;
    Error::collect(listed.iter().enumerate().map(|(index, field)| {
        if listed[..index].iter().any(|earlier| same_name(&earlier.name, &field.name)) {
            return Err(Error::config(
                format!("/fields/{index}/name"),
                format!("`{}` is listed twice", field.name),
            ));
        }
        if field.zone.is_some() && !field.is_instant() {
            let message = format!("`zone` does not apply to type {}", field.kind);
            return Err(Error::config(format!("/fields/{index}/zone"), message));
        }
        Parser::new(field).map_err(|bad| Error::config(format!("/fields/{index}"), bad))
    }))?;
    let Some(head) = Files::new(config)?.next(listed)? else {
        if config.skip_lines > Some(0) && !config.allow_empty {
            let message =
                format!("{} has nothing after the lines that `skip_lines` passes over", &*config.path);
            return Err(Error::fatal(message).with_code("empty-input"));
        }
        if listed.is_empty() {
            return Err(Error::config("/path", format!("{} is empty; list its `fields`", &*config.path)));
        }
        if config.header && !config.allow_empty {
            let message = format!(
                "{} is empty, without even a header; to read that as no rows, set `allow_empty`",
                &*config.path
            );
            return Err(Error::fatal(message).with_code("empty-input"));
        }
        return Ok(listed.clone());
    };
    let mut fields = header::fields(listed, &head.names).or_else(|faults| {
        Error::collect(faults.into_iter().map(|(index, fault)| {
            Err(Error::config(format!("/fields/{index}/name"), format!("{}: {fault}", head.path())))
        }))
    })?;
    // With every column listed, the result need not depend on the file's order.
    if listed.len() == fields.len() {
        fields.clone_from(listed);
    }
    Ok(fields)
}

impl Reader for CsvInput {
    fn next_split(&mut self) -> Result<Division> {
        loop {
            if let Some(splitter) = &mut self.splitter
                && let Some(split) = splitter.next_split(self.batch_bytes)?
            {
                return Ok(Division::Split(split));
            }
            let Some(head) = self.files.next(&self.fields)? else { return Ok(Division::Exhausted) };
            if let Some(lines) = head.title_lines {
                let (path, line) = (head.path(), lines + 1);
                host::log(
                    Level::Info,
                    &format!("{path}: the header is on line {line}; if not, set `skip_lines`"),
                );
            }
            self.splitter = Some(head.into_splitter(&self.fields, self.splitter.as_ref())?);
        }
    }

    fn open_split(&mut self, split: Vec<u8>) -> Result<()> {
        self.split = Some(Split::from_bytes(split)?);
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Flow> {
        if let Some(split) = self.split.take() {
            let (batch, rejects) = self.decoder.decode(split);
            output.emit(0, batch);
            rejects.into_iter().for_each(|reject| output.reject(reject.culprit, reject.error));
        }
        Ok(Flow::End)
    }
}
