//! Checksums, and bytes as text. A string counts as its UTF-8.

use std::borrow::Cow;

use data_encoding::{BASE64, BASE64_NOPAD, Encoding, HEXLOWER, HEXLOWER_PERMISSIVE};
use md5::Md5;
use samovar_rows::{Kind, Value};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::Parameter::{Any, Text};
use super::{Function, function};
use crate::call::{Call, bad_value};
use crate::node::Bound;

pub(super) const FUNCTIONS: &[Function] = &[
    function(&["md5"], &[Any], digest::<Md5>),
    function(&["sha1"], &[Any], digest::<Sha1>),
    function(&["sha256"], &[Any], digest::<Sha256>),
    function(&["sha384"], &[Any], digest::<Sha384>),
    function(&["sha512"], &[Any], digest::<Sha512>),
    function(&["crc32"], &[Any], |call| {
        of_bytes(call, Kind::Integer, |bytes| i64::from(crc32fast::hash(bytes)).into())
    }),
    function(&["adler32"], &[Any], |call| {
        of_bytes(call, Kind::Integer, |bytes| i64::from(adler2::adler32_slice(bytes)).into())
    }),
    function(&["hex"], &[Any], |call| of_bytes(call, Kind::String, |bytes| HEXLOWER.encode(bytes).into())),
    function(&["to_base64"], &[Any], |call| {
        of_bytes(call, Kind::String, |bytes| BASE64.encode(bytes).into())
    }),
    function(&["unhex"], &[Text], |call| decode(call, HEXLOWER_PERMISSIVE, &[], "hexadecimal")),
    function(&["from_base64"], &[Text], |call| decode(call, BASE64_NOPAD, &['='], "base64")),
];

fn digest<D: Digest>(call: Call) -> Bound {
    of_bytes(call, Kind::String, |bytes| HEXLOWER.encode(&D::digest(bytes)).into())
}

fn of_bytes(call: Call, kind: Kind, compute: fn(&[u8]) -> Value<'static>) -> Bound {
    match call.args[0].kind() {
        Kind::String | Kind::Binary => call.gives(kind, move |row| {
            Ok(match row.value(0) {
                Value::Binary(Cow::Borrowed(bytes)) => compute(bytes),
                _ => compute(row.text(0).as_bytes()),
            })
        }),
        other => Err(format!("`{}` takes a string or binary, but is given a {other}; cast it", call.name)),
    }
}

fn decode(call: Call, encoding: Encoding, padding: &'static [char], name: &'static str) -> Bound {
    call.gives(Kind::Binary, move |row| {
        let decoded = encoding.decode(row.text(0).trim_end_matches(padding).as_bytes());
        decoded.map(Value::from).map_err(|error| bad_value(format!("the text is not {name}: {error}")))
    })
}
