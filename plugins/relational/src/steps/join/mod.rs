mod hashed;
mod layout;
mod sorted;

use hashed::Hashed;
use layout::Layout;
use samovar_sdk::{Error, Flow, Input, Output, Plan, Port, Result, Setup, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;
use sorted::Sorted;

use crate::config::NameOr;

/// Makes a row of each pair of rows from `left` and `right` whose keys are equal.
///
/// Neither input need be sorted. Rows come out in the order of `left`, each with its matches in the
/// order of `right`, and then any rows that only `right` has. `right` is held, on disk if need be, so
/// make it the smaller. A field of `right` whose name is taken gets `_1` added.
///
/// ```yaml
/// type: join
/// config:
///   type: left
///   keys: [{ left: customer_id, right: id }]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// Which rows with no match are kept, with nulls for the other side: none, those of `left`, of
    /// `right`, or of both. `cross` has no keys, and pairs every row with every other.
    #[serde(rename = "type", default)]
    kind: JoinKind,
    /// The fields that must be equal. A name that both inputs have gives one field; settings keep both.
    #[serde(default)]
    keys: Vec<NameOr<JoinKey>>,
    /// Lets a null key match a null key.
    #[serde(default)]
    nulls_match: bool,
    /// Trusts that both inputs ascend by the keys, nulls first, and walks them in step. Rows then come
    /// out in key order, and those that were out of order miss their matches.
    #[serde(default)]
    sorted: bool,
    /// With `sorted`: text ascends by UTF-16 unit, as in Java.
    #[serde(default)]
    utf16: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum JoinKind {
    #[default]
    Inner,
    Left,
    Right,
    Full,
    Cross,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JoinKey {
    /// The field of `left`.
    left: String,
    /// The field of `right`.
    right: String,
    /// Takes upper and lower case for the same.
    #[serde(default)]
    ignore_case: bool,
}

impl From<String> for JoinKey {
    fn from(name: String) -> Self {
        Self { left: name.clone(), right: name, ignore_case: false }
    }
}

pub struct Join(Box<dyn Transform>);

impl Step for Join {
    type Config = Config;
    const INPUTS: &[Port] = &[Port::new("left"), Port::new("right")];

    fn new(config: Config, setup: &Setup) -> Result<(Plan, Self)> {
        let Config { kind, keys, nulls_match, sorted, utf16 } = config;
        match (kind == JoinKind::Cross, keys.is_empty()) {
            (true, false) => return Err(Error::config("/keys", "a cross join has no keys")),
            (false, true) => return Err(Error::config("", "give `keys`, or `type: cross` to pair all rows")),
            _ if utf16 && !sorted => {
                return Err(Error::config("/utf16", "`utf16` applies only with `sorted`"));
            }
            _ => {}
        }
        let layout = Layout::new(kind, keys, utf16, setup)?;
        Ok(if sorted {
            let (plan, join) = Sorted::new(layout, nulls_match, setup);
            (plan, Self(Box::new(join)))
        } else {
            let (plan, join) = Hashed::new(layout, nulls_match, setup);
            (plan, Self(Box::new(join)))
        })
    }
}

impl Transform for Join {
    fn push(&mut self, input: Input, output: &mut Output) -> Result<()> {
        self.0.push(input, output)
    }

    fn close(&mut self, port: usize, output: &mut Output) -> Result<()> {
        self.0.close(port, output)
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        self.0.advance(output)
    }
}
