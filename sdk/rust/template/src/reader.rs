use std::io::{BufRead, BufReader, Lines};

use samovar_sdk::host::File;
use samovar_sdk::{Field, Kind, Plan, ReadPath, Result, RowReader, Setup, Step, Value};

/// Reads a row for each line of a text file.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The file to read.
    path: ReadPath,
}

pub struct ReadLines {
    lines: Lines<BufReader<File>>,
    number: i64,
}

impl Step for ReadLines {
    type Config = Config;

    fn new(config: Config, _: &Setup) -> Result<(Plan, Self)> {
        let plan = Plan::reader([Field::new("number", Kind::Integer), Field::new("line", Kind::String)]);
        Ok((plan, Self { lines: BufReader::new(File::open(&config.path)?).lines(), number: 0 }))
    }
}

impl RowReader for ReadLines {
    fn next_row(&mut self) -> Result<Option<Vec<Value<'_>>>> {
        self.number += 1;
        Ok(self.lines.next().transpose()?.map(|line| vec![self.number.into(), line.into()]))
    }
}
