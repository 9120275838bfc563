//! Text to and from values, with a Java mask.

use samovar_rows::{Field, Kind};

use super::Parameter::{Any, Text};
use super::{Function, function};
use crate::call::Call;
use crate::node::Bound;
use crate::{convert, types};

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["format"], &[Any, Text], format),
    function(&["parse_integer", "try_parse_integer"], &[Text, Text], |call| parse(call, Kind::Integer)),
    function(&["parse_number", "try_parse_number"], &[Text, Text], |call| parse(call, Kind::Number)),
    function(&["parse_bignumber", "try_parse_bignumber"], &[Text, Text], |call| parse(call, Kind::BigNumber)),
    function(&["parse_date", "try_parse_date"], &[Text, Text], |call| parse(call, Kind::Date)),
    function(&["parse_timestamp", "try_parse_timestamp"], &[Text, Text], |call| parse(call, Kind::Timestamp)),
    function(&["parse_instant", "try_parse_instant"], &[Text, Text], |call| {
        let field = types::timestamp(Some(call.clock.zone.clone()));
        cast_with_mask(call, field)
    }),
];

fn format(call: Call) -> Bound {
    let value = &call.args[0];
    if !(types::is_numeric(value.kind()) || types::is_time(value.kind()) || value.is_untyped()) {
        return Err(format!(
            "`format` takes a number, a date or a timestamp, but is given a {}",
            value.kind()
        ));
    }
    parse(call, Kind::String)
}

fn parse(call: Call, kind: Kind) -> Bound {
    cast_with_mask(call, types::plain(kind))
}

/// The mask is for this conversion alone, so the result does not keep it.
fn cast_with_mask(mut call: Call, field: Field) -> Bound {
    let masked = Field { format: Some(call.constant_text(1, "mask")?), ..field.clone() };
    let mut node =
        convert::cast(call.args.swap_remove(0), &masked, call.name.starts_with("try_"), call.clock)?;
    node.field = field;
    Ok(node)
}
