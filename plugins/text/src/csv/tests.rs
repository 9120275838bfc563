use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use samovar_sdk::rows::Spans;
use samovar_sdk::rows::text::{Formatter, TableParser, header};
use samovar_sdk::{Culprit, Field, Kind};

use super::scan::Scan;
use super::*;
use crate::charset::Charset;
use crate::source::Source;

type Rows = Vec<Vec<Option<String>>>;

const COMMAS: Hints = Hints { separator: Some(b','), quote: Some(b'"'), header: true, skip_lines: Some(0) };
const NO_HINTS: Hints = Hints { separator: None, skip_lines: None, ..COMMAS };

fn head(text: &[u8], hints: &Hints, listed: &[Field]) -> Head {
    let source = Source::new("test.csv", Box::new(Cursor::new(text.to_vec())), Charset::new(None).unwrap());
    Head::read(source.unwrap(), hints, listed).unwrap().unwrap()
}

/// The rows, and each reject's line, code and raw text.
fn read(text: &[u8], split_size: usize) -> (Rows, Vec<(u64, String, String)>) {
    let fields = header::fields(&[], &head(text, &COMMAS, &[]).names).unwrap();
    let parser = TableParser::new(&fields, |_| true).unwrap();
    let mut splitter = head(text, &COMMAS, &[]).into_splitter(&fields, None).unwrap();
    let mut decoder = Decoder::new(fields.clone(), parser, true, Vec::new());
    let (mut rows, mut faults) = (Vec::new(), Vec::new());
    while let Some(split) = splitter.next_split(split_size).unwrap() {
        let (batch, rejects) = decoder.decode(Split::from_bytes(split).unwrap());
        for row in 0..batch.rows {
            let text = |(column, field): (&samovar_sdk::Column, &Field)| {
                (!column.is_null(row)).then(|| Formatter::iso(field).to_string(&column.value(field, row)))
            };
            rows.push(batch.columns.iter().zip(&fields).map(text).collect());
        }
        for reject in rejects {
            let Culprit::Source { line, raw, .. } = reject.culprit else { panic!("{reject:?}") };
            faults.push((line, reject.error.code, raw));
        }
    }
    (rows, faults)
}

fn write(rows: &Rows, width: usize, line_end: &'static [u8]) -> Vec<u8> {
    let mut encoder = Encoder::new(b',', line_end);
    for column in 0..width {
        let texts: Spans = rows.iter().map(|row| row[column].as_deref().unwrap_or("")).collect();
        encoder.push(&texts, Some(&rows.iter().map(|row| row[column].is_some()).collect()));
    }
    encoder.finish()
}

fn without_nulls(rows: &Rows) -> Vec<Vec<String>> {
    rows.iter().map(|row| row.iter().map(|cell| cell.clone().unwrap_or_default()).collect()).collect()
}

/// A header, and then rows.
fn tables(widths: std::ops::Range<usize>) -> impl Strategy<Value = Rows> {
    widths.prop_flat_map(|width| {
        let cell = prop::option::weighted(0.9, "[a-z]{0,8}|[a ,\"\r\né华]{0,6}|[a-z,\"\n]{30,90}");
        let header: Vec<_> = (0..width).map(|column| Some(format!("c{column}"))).collect();
        prop::collection::vec(prop::collection::vec(cell, width), 0..30)
            .prop_map(move |rows| [vec![header.clone()], rows].concat())
    })
}

#[test]
fn a_bad_row_spoils_no_other() {
    let text = b"a,b\r\n1,5\" nail\r\n2,\"open\r\n3,\"x\r\ny\"\r\n\r\n4\r\n5,6,7\r\n6,\xe9\r\n7, \"p,q\" \r\n8,\"end";
    for size in 1..text.len() {
        let (rows, faults) = read(text, size);
        assert_eq!(without_nulls(&rows), [["1", "5\" nail"], ["3", "x\r\ny"], ["7", "p,q"]]);
        let faults: Vec<_> = faults.iter().map(|(line, code, _)| format!("{line} {code}")).collect();
        assert_eq!(
            faults,
            ["3 unclosed-quote", "7 short-row", "8 long-row", "9 bad-encoding", "11 unclosed-quote"]
        );
    }
}

#[test]
fn the_header_is_found() {
    for (text, listed, expected) in [
        ("a;b\n1,5;2,5\n", "", "a b"),
        ("Orders\n\na\tb\n1\t2\n", "", "a b"),
        ("Orders,,\n,,\nname,2023,2024\nx,1,2\n", "", "name 2023 2024"),
        ("sep=;\na;b;\n1;2;\n", "", "a b"),
        ("From,today\nOrder ID,b\n1,2\n", "order_id", "Order ID b"),
        ("a,b\n1,2,3,4,5\n1,2,3,4,5\n", "", "a b"),
        ("price\n1,5\n2,5\n", "", "price"),
        ("Exported by:,Ann,,\nid,name,qty,x\n1,a,2,3\n", "", "id name qty x"),
        ("Staff\nname,city,team\nann,Oslo,red\n", "", "name city team"),
        ("Staff\nname,city\nann,Oslo\n", "city", "name city"),
        ("Name,\nann,\nbob,\ncy,left\ndi,\n", "", "Name column_2"),
        ("Name,Mail,,,\nann,a@x,,,\ncy,c@x,call,back,\ndi,d@x,,,\n", "", "Name Mail column_3 column_4"),
        ("Name,Kind\nann,cat\nbob,type\ncy,dog\n", "type", "Name Kind"),
        ("Name;Preis, EUR\nA;1,5\nB;2,5\n", "", "Name Preis, EUR"),
        ("c,\"a;b\"\nz,\"x;y\"\n", "", "c a;b"),
        (",a\n0,x\n", "", "column_1 a"),
        (",a,A,a_2\n1,2,3,4\n", "", "column_1 a A_3 a_2"),
    ] {
        let listed: Vec<_> = listed.split_whitespace().map(|name| Field::new(name, Kind::Integer)).collect();
        assert_eq!(head(text.as_bytes(), &NO_HINTS, &listed).names.join(" "), expected, "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_reads_what_the_csv_crate_writes(rows in tables(1..6), size in 1..600_usize, always: bool, end in 0..3_usize) {
        let mut writer = ::csv::WriterBuilder::new()
            .quote_style(if always { ::csv::QuoteStyle::Always } else { ::csv::QuoteStyle::Necessary })
            .terminator([::csv::Terminator::CRLF, ::csv::Terminator::Any(b'\n'), ::csv::Terminator::Any(b'\r')][end])
            .from_writer(Vec::new());
        without_nulls(&rows).iter().for_each(|row| writer.write_record(row).unwrap());
        let (read, faults) = read(&writer.into_inner().unwrap(), size);
        prop_assert_eq!((&without_nulls(&read)[..], faults), (&without_nulls(&rows)[1..], vec![]));
    }

    #[test]
    fn the_csv_crate_reads_what_it_writes(rows in tables(2..6)) {
        let text = write(&rows, rows[0].len(), b"\n");
        let mut reader = ::csv::ReaderBuilder::new().has_headers(false).from_reader(&text[..]);
        let read: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
        prop_assert_eq!(read, without_nulls(&rows));
    }

    #[test]
    fn nulls_and_empty_strings_survive(rows in tables(1..4), size in 1..600_usize, crlf: bool) {
        let text = write(&rows, rows[0].len(), if crlf { b"\r\n" } else { b"\n" });
        prop_assert_eq!(read(&text, size), (rows[1..].to_vec(), vec![]));
    }

    #[test]
    fn any_text_reads_the_same_at_any_split_size(body in "([a-c]{1,30}|,|,|\n|\r\n|,\"a\n\",|[\" \r]){0,150}", size in 1..300_usize) {
        let text = format!("a,b\n{body}");
        prop_assert_eq!(read(text.as_bytes(), size), read(text.as_bytes(), usize::MAX));
    }

    #[test]
    fn blocks_agree_with_the_grammar(text in "([a-c]{1,30}|,|,|\n|,\"a\n\",|,\"\"\"\"\n|[\" ]){0,150}") {
        let dialect = Dialect { separator: b',', quote: Some(b'"') };
        let mut scan = Scan::default();
        scan.scan(&mut text.clone().into_bytes(), text.len(), dialect);
        let mut at = 0;
        for record in &scan.records {
            let mut cells = 0;
            let row = row::read(text.as_bytes(), at, dialect, |_, _| cells += 1);
            prop_assert_eq!((&record.raw, record.cells.len(), record.unclosed), (&(at..row.end), cells, row.unclosed));
            at = row.end + 1;
        }
        prop_assert!(at >= text.len());
    }
}
