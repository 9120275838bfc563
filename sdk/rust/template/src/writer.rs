use std::io::{BufWriter, Write};

use samovar_sdk::host::File;
use samovar_sdk::{Kind, Plan, Result, Row, RowWriter, Setup, Step, WritePath};

/// Writes one field to a text file, a line for each row.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The file to write.
    path: WritePath,
    /// The field that holds the text.
    field: String,
}

pub struct WriteLines {
    path: WritePath,
    /// None until the run starts: planning never writes.
    file: Option<BufWriter<File>>,
}

impl Step for WriteLines {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let text = setup.field_of(Kind::String, &config.field, "/field")?;
        Ok((Plan::writer([text]), Self { path: config.path, file: None }))
    }

    fn start(&mut self) -> Result<()> {
        self.file = Some(BufWriter::new(File::create(&self.path)?));
        Ok(())
    }
}

impl RowWriter for WriteLines {
    fn write_row(&mut self, row: Row) -> Result<()> {
        let text = row.get::<Option<&str>>(0)?.unwrap_or("");
        Ok(self.file.iter_mut().try_for_each(|file| writeln!(file, "{text}"))?)
    }

    fn flush(&mut self, _last: bool) -> Result<()> {
        Ok(self.file.iter_mut().try_for_each(Write::flush)?)
    }
}
