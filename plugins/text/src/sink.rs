//! The second stage of a text writer: one copy joins the encoded chunks into a file.

use std::io::{Read, Seek, SeekFrom, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use samovar_sdk::host::File;
use samovar_sdk::rows::Values;
use samovar_sdk::{Batch, Error, Output, Plan, Result, Setup, Step, UpdatePath, Writer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Writes chunks of encoded text to a file, in order.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct Config {
    pub path: UpdatePath,
    pub append: bool,
    /// What a new file starts with, in its encoding.
    pub preamble: Vec<u8>,
    /// What ends a line, in the file's encoding.
    pub line_end: Vec<u8>,
}

impl Config {
    fn is_gzip(&self) -> bool {
        self.path.to_ascii_lowercase().ends_with(".gz")
    }

    /// Text as the file stores it. A gzip file may have many members, so copies compress at once.
    pub fn pack(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        if !self.is_gzip() {
            return Ok(text);
        }
        let mut member = GzEncoder::new(Vec::new(), Compression::default());
        member.write_all(&text)?;
        Ok(member.finish()?)
    }
}

pub struct Sink {
    config: Config,
    file: Option<File>,
}

impl Step for Sink {
    type Config = Config;

    fn new(config: Config, _: &Setup) -> Result<(Plan, Self)> {
        Ok((Plan::writer([0]), Self { config, file: None }))
    }

    fn start(&mut self) -> Result<()> {
        let config = &self.config;
        let file = self.file.insert(if config.append {
            File::append(&config.path)?
        } else {
            File::create(&config.path)?
        });
        match file.size() {
            None | Some(0) => file.write_all(&config.pack(config.preamble.clone())?)?,
            Some(size) if !config.is_gzip() && !ends_a_line(&config.path, size, &config.line_end)? => {
                file.write_all(&config.line_end)?;
            }
            Some(_) => {}
        }
        Ok(())
    }
}

/// Without this check, the first new row could run on from the last old one.
fn ends_a_line(path: &str, size: u64, line_end: &[u8]) -> Result<bool> {
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(size.saturating_sub(line_end.len() as u64)))?;
    file.read_to_end(&mut tail)?;
    Ok(tail == line_end || tail.ends_with(b"\n"))
}

impl Writer for Sink {
    fn write(&mut self, batch: Batch, _: &mut Output) -> Result<()> {
        match (&mut self.file, &batch.columns[0].values) {
            (Some(file), Values::Spans(chunks)) => Ok(file.write_all(&chunks.data)?),
            _ => Err(Error::fatal("the sink takes chunks of bytes, once it has started")),
        }
    }
}
