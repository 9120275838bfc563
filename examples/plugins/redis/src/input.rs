use std::collections::{BTreeSet, VecDeque};

use samovar_sdk::rows::same_name;
use samovar_sdk::rows::text::Parser;
use samovar_sdk::{Culprit, Error, Field, Flow, Kind, Output, Plan, Reader, Result, Setup, Step, Url, Value};

use crate::client::{Address, Client, Reply};

const KEYS_A_TRIP: usize = 1000;

/// Reads a row for each Redis hash whose key matches a pattern, in the order of the keys.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// `redis://HOST:PORT[/DATABASE]`, or `rediss://` for TLS.
    url: Url,
    /// The server's password, if it has one.
    password: Option<String>,
    /// A Redis pattern, such as `customer:*`.
    keys: String,
    /// The hash fields to read. They follow a field `key`; one that a hash lacks is null.
    #[schemars(length(min = 1))]
    fields: Vec<Field>,
}

pub struct RedisInput {
    client: Client,
    pattern: String,
    parsers: Vec<Parser>,
    unread: VecDeque<Vec<u8>>,
}

impl Step for RedisInput {
    type Config = Config;

    fn new(config: Config, _: &Setup) -> Result<(Plan, Self)> {
        let fields = [vec![Field::new("key", Kind::String)], config.fields].concat();
        let parsers = Error::collect(fields.iter().enumerate().skip(1).map(|(at, field)| {
            let pointer = format!("/fields/{}", at - 1);
            if fields[..at].iter().any(|earlier| same_name(&earlier.name, &field.name)) {
                return Err(Error::config(pointer, format!("there is a field `{}` already", field.name)));
            }
            Parser::new(field).map_err(|bad| Error::config(pointer, bad))
        }))?;
        let client = Client::new(Address::new(&config.url, config.password)?);
        Ok((Plan::reader(fields), Self { client, pattern: config.keys, parsers, unread: VecDeque::new() }))
    }

    fn start(&mut self) -> Result<()> {
        // A scan may give a key twice, and gives them in no order.
        let mut keys = BTreeSet::new();
        let mut cursor = b"0".to_vec();
        loop {
            let scan: [&[u8]; _] = [b"SCAN", &cursor, b"MATCH", self.pattern.as_bytes(), b"COUNT", b"1000"];
            let mut reply = self.client.call(&scan)?.into_list()?.into_iter();
            cursor = reply.next().unwrap_or(Reply::Null).into_text()?;
            for key in reply.next().unwrap_or(Reply::Null).into_list()? {
                keys.insert(key.into_text()?);
            }
            if cursor == b"0" {
                self.unread.extend(keys);
                return Ok(());
            }
        }
    }
}

impl Reader for RedisInput {
    fn read(&mut self, output: &mut Output) -> Result<Flow> {
        let keys: Vec<_> = self.unread.drain(..self.unread.len().min(KEYS_A_TRIP)).collect();
        for key in &keys {
            let names = self.parsers.iter().map(|parser| parser.field().name.as_bytes());
            self.client.queue(&[b"HMGET", &key[..]].into_iter().chain(names).collect::<Vec<_>>());
        }
        for key in &keys {
            let reply = self.client.reply()?;
            if let Err(error) = self.emit(key, &reply, output) {
                let raw = String::from_utf8_lossy(key).into_owned();
                output.reject(Culprit::Source { file: format!("the key {raw:?}"), line: 0, raw }, error);
            }
        }
        Ok(if self.unread.is_empty() { Flow::End } else { Flow::More })
    }
}

impl RedisInput {
    fn emit(&self, key: &[u8], reply: &Reply, output: &mut Output) -> Result<()> {
        let Reply::List(values) = reply else { return Err(Error::row("key", "it does not hold a hash")) };
        let text = |bytes, name: &str| str::from_utf8(bytes).map_err(|_| Error::row(name, "it is not UTF-8"));
        let mut row = vec![Value::from(text(key, "key")?)];
        for (value, parser) in values.iter().zip(&self.parsers) {
            let name = &parser.field().name;
            row.push(match value {
                Reply::Text(bytes) => {
                    parser.parse(text(bytes, name)?).map_err(|bad| Error::bad_value(name, bad))?
                }
                _ => Value::Null,
            });
        }
        output.emit_row(0, None, &row)
    }
}
