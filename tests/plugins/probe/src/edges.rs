use samovar_sdk::host::{Level, log};
use samovar_sdk::{Error, Field, Flow, Kind, Output, Plan, Reader, Result, Row, RowWriter, Setup, Step};

use crate::{Count, Key};

/// Yields 1 to `count`, idling and giving a position after each, and logs the position committed.
pub struct Numbers(std::ops::RangeInclusive<i64>);

impl Step for Numbers {
    type Config = Count;

    fn new(config: Count, _: &Setup) -> Result<(Plan, Self)> {
        Ok((Plan::reader([Field::new("n", Kind::Integer)]), Self(1..=config.count as i64)))
    }
}

impl Reader for Numbers {
    fn read(&mut self, output: &mut Output) -> Result<Flow> {
        let Some(number) = self.0.next() else { return Ok(Flow::End) };
        output.emit_row(0, None, &[number.into()])?;
        output.position(number.to_string().into());
        Ok(Flow::Idle(1))
    }

    fn committed(&mut self, position: &[u8]) -> Result<()> {
        log(Level::Info, &format!("committed up to {}", String::from_utf8_lossy(position)));
        Ok(())
    }
}

/// A writer that rejects the rows whose `key` is even.
pub struct OddOnly(String);

impl Step for OddOnly {
    type Config = Key;

    fn new(config: Key, setup: &Setup) -> Result<(Plan, Self)> {
        Ok((Plan::writer([setup.field(&config.key, "/key")?]), Self(config.key)))
    }
}

impl RowWriter for OddOnly {
    fn write_row(&mut self, row: Row) -> Result<()> {
        match row.get::<i64>(0)? {
            even if even % 2 == 0 => Err(Error::row(&self.0, format!("{even} is even")).with_code("even")),
            _ => Ok(()),
        }
    }
}
