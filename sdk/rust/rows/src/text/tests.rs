use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::{ColumnBuilder, Date, Field, Kind, Spans, Timestamp, Value};

/// A field from its type and its other keys, such as `bignumber precision=2|decimal=,`.
fn field(spec: &str) -> Field {
    let (kind, keys) = spec.split_once(' ').unwrap_or((spec, ""));
    let mut field = json!({ "name": "f", "type": kind });
    for (key, value) in keys.split('|').filter_map(|pair| pair.split_once('=')) {
        let is_count = matches!(key, "length" | "precision");
        field[key] = if is_count { value.parse::<u32>().unwrap().into() } else { value.into() };
    }
    serde_json::from_value(field).unwrap()
}

fn read(parser: &Parser, text: &str) -> String {
    match parser.parse(text) {
        Ok(value) => Formatter::iso(parser.field()).to_string(&value),
        Err(bad) => format!("!{}", bad.code),
    }
}

#[test]
fn texts_are_read_as_people_mean_them() {
    for (spec, text, expected) in [
        ("integer", " +12 ", "12"),
        ("integer", "-9223372036854775808", "-9223372036854775808"),
        ("integer", "9223372036854775808", "!overflow"),
        ("integer", "1.5e3", "1500"),
        ("integer", "12.0", "12"),
        ("integer", "12.5", "!bad-value"),
        ("integer", "1.000", "!ambiguous"),
        ("integer", "1,234", "!ambiguous"),
        ("integer", "12,34,567", "1234567"),
        ("integer grouping=,", "1,234", "1234"),
        ("number", "1 234.5", "1234.5"),
        ("number", "1,5", "!ambiguous"),
        ("number", "1e999", "!overflow"),
        ("number", "1e-999", "!overflow"),
        ("number", "-Infinity", "-inf"),
        ("number decimal=,", "1.234,5", "1234.5"),
        ("number decimal=,", "1.5", "!ambiguous"),
        ("number currency=$", "-$1,234.50", "-1234.5"),
        ("number format=0.0%", "12.5%", "0.125"),
        ("number format=#,##0.00;(#)", "(1,234.50)", "-1234.5"),
        ("number format=#,##0.00", "1,5", "!bad-value"),
        ("bignumber", "1e999999999", "!overflow"),
        ("bignumber", "0.1000000000000000000000000010", "0.1000000000000000000000000010"),
        ("bignumber precision=2", "1.500", "1.50"),
        ("bignumber precision=2", "1.505", "!overflow"),
        ("bignumber length=4|precision=2", "100", "!overflow"),
        ("boolean", " Yes", "true"),
        ("boolean", "2", "!bad-value"),
        ("binary", "aGk=", "aGk="),
        ("date", "2024/1/5", "2024-01-05"),
        ("date", "31.01.2024", "2024-01-31"),
        ("date", "Wed, January 31st, 2024", "2024-01-31"),
        ("date", "5-Sept-2024", "2024-09-05"),
        ("date", "2024年1月5日", "2024-01-05"),
        ("date", "20240131", "2024-01-31"),
        ("date", "01/02/2024", "!ambiguous"),
        ("date", "2023-02-29", "!bad-value"),
        ("date", "2024-01-31 09:30", "!bad-value"),
        ("date format=dd/MM/yy", "1/2/99", "1999-02-01"),
        ("date format=dd/MM/yyyy", "1/2/99", "!bad-value"),
        ("date format=yyyyDDD", "2024060", "2024-02-29"),
        ("timestamp", "2024-01-31", "2024-01-31T00:00:00"),
        ("timestamp", "2024-01-31 12:05 am", "2024-01-31T00:05:00"),
        ("timestamp", "2024-01-31T09:30:00.120000000", "2024-01-31T09:30:00.12"),
        ("timestamp", "2024-01-31T09:30:00.1234567", "!overflow"),
        ("timestamp", "2024-01-01 12:00+08", "!bad-value"),
        ("timestamp zone=UTC", "2024-01-01 12:00+08", "2024-01-01T04:00:00+00:00"),
        ("timestamp zone=America/New_York", "2021-03-14 02:30", "!bad-value"),
        ("timestamp zone=America/New_York", "2021-11-07 01:30", "2021-11-07T01:30:00-04:00"),
        ("timestamp zone=Australia/Sydney", "9999-12-31 23:59:59", "9999-12-31T23:59:59+11:00"),
        ("timestamp format=yyyyMMddHHmmssSSS", "20240131093000120", "2024-01-31T09:30:00.12"),
    ] {
        assert_eq!(read(&Parser::new(&field(spec)).unwrap(), text), expected, "{spec}: {text}");
    }
}

#[test]
fn a_column_is_read_one_way() {
    for (spec, texts, expected) in [
        ("number", ["1,5", "1.234"], ["1.5", "1234.0"]),
        ("number", ["1.5", "1,234"], ["1.5", "1234.0"]),
        ("number", ["1.5", "1,5"], ["1.5", "!ambiguous"]),
        ("date", ["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        ("date", ["01/02/2024", "02/13/2024"], ["2024-01-02", "2024-02-13"]),
        ("date", ["13/02/2024", "02/13/2024"], ["!ambiguous", "!ambiguous"]),
    ] {
        let field = field(spec);
        let mut parser = Parser::new(&field).unwrap();
        parser.follow(Habits::learn(field.kind, texts.map(str::as_bytes)));
        assert_eq!(texts.map(|text| read(&parser, text)), expected);
    }
}

#[test]
fn masks_write_as_java_does() {
    for (spec, text, expected) in [
        ("number format=#,##0.00", "1234567.891", "1,234,567.89"),
        ("number format=#,##0.00|decimal=,", "-1234.5", "-1.234,50"),
        ("number format=0.00", "0.125", "0.12"),
        ("number format=0.0", "0.15", "0.1"),
        ("number format=0.0", "0.45", "0.5"),
        ("number format=0.0", "99.96", "100.0"),
        ("number format=#.##", "0.5", "0.5"),
        ("number format=#.00", "0.5", ".50"),
        ("number format=#", "0.004", "0"),
        ("number format=0.00E0", "0.00012345", "1.23E-4"),
        ("number format=##0.##E0", "12345", "12.345E3"),
        ("number format=0.#%", "0.1234", "12.3%"),
        ("bignumber format=0.0", "0.45", "0.4"),
        ("bignumber format=¤#,##0.00;(¤#)|currency=€", "-1234.5", "(€1,234.50)"),
        ("integer format='#'000", "7", "#007"),
        ("date format=EEE, d MMMM yy", "2024-01-05", "Fri, 5 January 24"),
        ("timestamp format=h:mm a 'o''clock' SSS", "2024-01-05 00:07:00.05", "12:07 AM o'clock 050"),
        ("timestamp format=HH z Z XXX|zone=Europe/Paris", "2024-07-01 10:00Z", "12 CEST +0200 +02:00"),
    ] {
        let field = field(spec);
        let value = Parser::new(&Field { format: None, decimal: None, ..field.clone() }).unwrap().parse(text);
        assert_eq!(Formatter::new(&field).unwrap().to_string(&value.unwrap()), expected, "{spec}");
    }
}

#[test]
fn bad_masks_and_zones_are_refused() {
    for spec in
        ["number format=0#", "number format=abc", "date format=YYYY", "date format='d", "timestamp zone=Mars"]
    {
        assert!(Parser::new(&field(spec)).is_err(), "{spec}");
    }
}

const SPECS: [&str; 17] = [
    "string",
    "string length=4",
    "integer",
    "integer format=#;-#",
    "number",
    "number decimal=,",
    "number format=0%",
    "bignumber",
    "bignumber precision=0",
    "bignumber precision=2|length=10",
    "bignumber precision=8|decimal=,",
    "bignumber precision=12",
    "boolean",
    "date",
    "date format=yyyy-MM-dd",
    "timestamp",
    "timestamp format=yyyy-MM-dd HH:mm:ss",
];
const TEXTS: &str = "-?[0-9]{0,21}|-?[0-9]{0,6}[.,][0-9]{0,3}|-?[0-9]{0,12}[.,][0-9]{0,12}|[-+0-9.,e é]{0,6}|[yYnN]|\
    [0-9]{4}[-/][01][0-9]-[0-3][0-9]([ T_][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\\.[0-9]{0,7})?)?";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn floats_are_written_as_the_library_writes_them(digits in any::<i64>()) {
        for (kept, scale) in (1..19).flat_map(|kept| (0..12).map(move |scale| (kept, scale))) {
            let float: f64 = format!("{}e-{scale}", digits % 10_i64.pow(kept)).parse().unwrap();
            let mut slot = [0; fast_write::SLOT];
            let len = fast_write::float(float, &mut slot);
            let mut library = zmij::Buffer::new();
            prop_assert_eq!(str::from_utf8(&slot[..len]).unwrap(), library.format(float));
        }
    }

    #[test]
    fn columns_agree_with_single_values(texts in prop::collection::vec(prop::option::of(TEXTS), 0..40)) {
        let spans: Spans = texts.iter().map(|text| text.as_deref().unwrap_or("")).collect();
        let validity = texts.iter().map(Option::is_some).collect();
        for field in SPECS.map(field) {
            let (parser, formatter) = (Parser::new(&field).unwrap(), Formatter::new(&field).unwrap());
            let (mut builder, mut failures, mut written) = (ColumnBuilder::new(&field), Vec::new(), Vec::new());
            for (row, text) in texts.iter().enumerate() {
                let value = text.as_ref().map_or(Ok(Value::Null), |text| parser.parse(text));
                let value = value.map_err(|bad| failures.push((row, bad))).unwrap_or(Value::Null);
                builder.push(&value).unwrap();
                written.push(formatter.to_string(&value));
            }
            let parsed = parser.parse_strings(&spans, Some(&validity)).unwrap();
            prop_assert_eq!(&parsed, &Parsed { column: builder.finish(), failures }, "{:?}", field);
            let column = formatter.format_column(&parsed.column, texts.len());
            prop_assert_eq!(column.into_owned(), written.iter().collect::<Spans>(), "{:?}", field);
        }
    }

    #[test]
    fn default_spellings_agree_with_libraries(integer: i64, shift in 0..64_u32, micros in Timestamp::RANGE) {
        let write = |kind, value: Value| Formatter::iso(&Field::new("f", kind)).to_string(&value);
        prop_assert_eq!(write(Kind::Integer, Value::Integer(integer >> shift)), (integer >> shift).to_string());
        let civil = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0) + jiff::SignedDuration::from_micros(micros);
        prop_assert_eq!(write(Kind::Timestamp, Timestamp(micros).into()), civil.to_string());
        prop_assert_eq!(write(Kind::Date, Date(micros.div_euclid(Timestamp::DAY)).into()), civil.date().to_string());
    }
}
