use samovar_sdk::rows::text::Formatter;
use samovar_sdk::{Batch, Culprit, Error, Field, Output, Plan, Result, Setup, Step, Url, Value, Writer};

use crate::client::{Address, Client, Reply};

/// Writes each row as a Redis hash. A null removes its field from the hash.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// `redis://HOST:PORT[/DATABASE]`, or `rediss://` for TLS.
    url: Url,
    /// The server's password, if it has one.
    password: Option<String>,
    /// The field whose value names the hash.
    key: String,
    /// Text to put before each key, such as `customer:`.
    #[serde(default)]
    prefix: String,
}

pub struct RedisOutput {
    client: Client,
    prefix: String,
    key: usize,
    fields: Vec<(Field, Formatter)>,
}

impl Step for RedisOutput {
    type Config = Config;

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let key = setup.field(&config.key, "/key")?;
        let fields: Vec<_> =
            setup.fields().iter().map(|field| (field.clone(), Formatter::iso(field))).collect();
        let client = Client::new(Address::new(&config.url, config.password)?);
        Ok((Plan::writer(0..fields.len()), Self { client, prefix: config.prefix, key, fields }))
    }
}

impl Writer for RedisOutput {
    fn write(&mut self, batch: Batch, output: &mut Output) -> Result<()> {
        let commands: Vec<_> = (0..batch.rows).map(|row| self.queue_row(&batch, row)).collect();
        let key = &self.fields[self.key].0.name;
        for (row, commands) in commands.into_iter().enumerate() {
            let mut refusal = (commands == 0).then(|| "the key is null".to_owned());
            for _ in 0..commands {
                match self.client.reply()? {
                    Reply::Refusal(reason) if reason.starts_with("WRONGTYPE") => refusal = Some(reason),
                    Reply::Refusal(reason) => return Err(Error::fatal(format!("Redis refused: {reason}"))),
                    _ => {}
                }
            }
            if let Some(reason) = refusal {
                output.reject(Culprit::Row(row), Error::row(key, reason));
            }
        }
        Ok(())
    }
}

impl RedisOutput {
    /// Returns how many commands the row took.
    fn queue_row(&mut self, batch: &Batch, row: usize) -> usize {
        let texts = self.fields.iter().zip(&batch.columns).map(|((field, formatter), column)| {
            Some(column.value(field, row))
                .filter(|value| *value != Value::Null)
                .map(|value| formatter.to_string(&value))
        });
        let texts: Vec<_> = texts.collect();
        let Some(key) = texts[self.key].as_ref().map(|key| format!("{}{key}", self.prefix)) else { return 0 };
        let (mut set, mut remove) = (vec![b"HSET", key.as_bytes()], vec![b"HDEL", key.as_bytes()]);
        for ((field, _), text) in self.fields.iter().zip(&texts) {
            match text {
                Some(text) => set.extend([field.name.as_bytes(), text.as_bytes()]),
                None => remove.push(field.name.as_bytes()),
            }
        }
        let commands = [set, remove].into_iter().filter(|words| words.len() > 2);
        commands.map(|words| self.client.queue(&words)).count()
    }
}
