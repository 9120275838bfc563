//! csv-input and csv-output, on files as people save them.

use std::fs;

use serde_json::json;

use crate::project::{Outcome, Project};

const FIELDS: &str = "fields: [{ name: id, type: integer }, { name: price, type: bignumber, precision: 2 }, \
                      { name: at, type: timestamp }]";
const CLEAN: &str = "id,zip,price,at\n1,00123,1234.50,2024-01-31 09:30:00\n2,café,0.25,2024-02-01 00:00:00\n";

/// Copies `in.csv` to `out.csv`, with these keys in the two steps' configs.
fn copying(read: &str, write: &str) -> Project {
    let config = |keys: &str, path| {
        if keys.contains("path:") { keys.to_owned() } else { format!("path: {path}, {keys}") }
    };
    let (read, write) = (config(read, "in.csv"), config(write, "out.csv"));
    Project::new(&format!(
        "name: copy
steps:
  - {{ name: read, type: csv-input, config: {{ {read} }}, connections: [write] }}
  - {{ name: write, type: csv-output, config: {{ {write} }} }}"
    ))
}

#[track_caller]
fn output(project: &Project) -> String {
    project.run(&[]).succeeds();
    project.read("out.csv")
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r").replace(',', "\t"),
        format!("Orders, by day\n\n{}", CLEAN.replace('\n', "\n,,,\n\n")),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', ", "),
        "ID;zip; Price ;AT\n1;00123;1.234,5;31.01.2024 9:30\n2;café;0,25;01.02.2024\n".into(),
        "id,zip,price,at\n +1 ,\"00123\",\"1,234.5\",1/31/2024 9:30 AM\n2.0,café,2.5e-1,2/1/2024\n".into(),
    ];
    for text in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(output(&copying(FIELDS, "").with("in.csv", &text)), CLEAN, "{}", text.escape_ascii());
    }
}

#[test]
fn an_ambiguous_value_names_the_option_that_settles_it() {
    for (row, field, option) in
        [("1,\"1,234\",2024-01-31", "price", "`decimal`"), ("1,1,01/02/2024", "at", "`format`")]
    {
        let project = copying(FIELDS, "").with("in.csv", format!("id,price,at\n{row}\n"));
        project.run(&[]).exits(1, &["in.csv", "line 2", field, option]);
    }
}

#[test]
fn with_every_column_listed_their_order_in_the_file_does_not_matter() {
    let project = copying(FIELDS, "").with("in.csv", "at;PRICE;id\n31.01.2024 9:30;1.234,5;1\n");
    assert_eq!(output(&project), "id,price,at\n1,1234.50,2024-01-31 09:30:00\n");
}

#[test]
fn an_empty_file_does_not_empty_the_output_unless_allowed() {
    let project = copying(FIELDS, "").with("in.csv", "").with("out.csv", CLEAN);
    project.run(&[]).exits(1, &["in.csv is empty", "`allow_empty`"]);
    assert_eq!(project.read("out.csv"), CLEAN);
    assert_eq!(
        output(&copying(&format!("{FIELDS}, allow_empty: true"), "").with("in.csv", "")),
        "id,price,at\n"
    );
}

#[test]
fn a_first_row_that_may_be_a_title_or_the_header_is_never_guessed() {
    for text in
        ["name\nSmith, John\nDoe, Jane\n", "Sales\nregion,2024\nN,1\n", "Sales,,\n2022,2023,2024\n1,1,2\n"]
    {
        copying("", "").with("in.csv", text).run(&[]).exits(1, &["`skip_lines: 1`", "`skip_lines: 0`"]);
    }
}

#[test]
fn a_number_is_never_read_a_thousand_times_too_large() {
    let pattern = "path: 'in/*.csv', fields: [{ name: p, type: bignumber }]";
    let files =
        |second: &str| copying(pattern, "").with("in/1.csv", "id,p\n1,1.5\n").with("in/2.csv", second);
    files("id;p\n2;1,234\n").run(&[]).exits(1, &["2.csv, line 2", "`decimal`"]);
    assert_eq!(output(&files("id;p\n2;1,234\n3;0,5\n")), "id,p\n1,1.5\n2,1.234\n3,0.5\n");

    let columns = copying("fields: [{ name: price, type: number }, { name: lat, type: number }]", "");
    columns.with("in.csv", "price;lat\n1,5;48.137\n").run(&[]).exits(1, &["field `lat`", "`decimal`"]);
}

#[test]
fn one_value_settles_its_column() {
    let text = format!("id;p\n0;2\n1;1,5\n{}", "2;2\n".repeat(5000));
    assert!(
        output(&copying("fields: [{ name: p, type: bignumber }]", "").with("in.csv", text))
            .contains("\n1,1.5\n")
    );
}

#[test]
fn a_mask_with_a_slip_of_case_is_refused() {
    for (mask, hint) in [
        ("DD/MM/yyyy", "`d`"),
        ("dd/mm/yyyy HH:mm", "`M`"),
        ("yyyy-MM-dd HH:MM", "`m`"),
        ("yyyy-MM-dd hh:mm", "`H`"),
    ] {
        let fields = format!("fields: [{{ name: at, type: timestamp, format: '{mask}' }}]");
        copying(&fields, "").with("in.csv", CLEAN).check().exits(2, &[&format!("write {hint}")]);
    }
}

#[test]
fn a_pattern_cannot_feed_on_its_own_output() {
    let project = copying("path: '*.csv'", "").with("in.csv", CLEAN);
    assert_eq!(output(&project), CLEAN);
    project.run(&[]).exits(2, &["`*.csv` matches", "which `write` writes"]);
}

#[test]
fn a_missing_column_is_a_mistake_in_the_pipeline() {
    let project = copying(FIELDS, "").with("in.csv", CLEAN.replace("price", "prices"));
    project.check().exits(2, &["no column `price`", "did you mean `prices`?"]);
}

#[test]
fn bad_rows_leave_by_the_error_hop_at_any_batch_size() {
    let project = Project::new(
        "name: rejects
steps:
  - name: read
    type: csv-input
    config: { path: in.csv, fields: [{ name: id, type: integer }] }
    connections: [write, { from: error, to: rejected }]
  - { name: write, type: csv-output, config: { path: out.csv } }
  - { name: rejected, type: csv-output, config: { path: rejected.csv } }",
    )
    .with("in.csv", b"id,note\n1,\"two\nlines\"\nx,a\n3\n4,a,b\n5,\"open\n6,5\" nail\n7,\xff\n8,\"\"\n9,\n");
    let mut rejected = Vec::new();
    for size in ["1", "20", "100000"] {
        project.run(&["--batch-size", size]).succeeds();
        assert_eq!(project.read("out.csv"), "id,note\n1,\"two\nlines\"\n6,\"5\"\" nail\"\n8,\"\"\n9,\n");
        rejected.push(project.read("rejected.csv"));
    }
    rejected.dedup();
    let [rejected] = &rejected[..] else { panic!("{rejected:?}") };
    let expected =
        [(4, "bad-value"), (5, "short-row"), (6, "long-row"), (7, "unclosed-quote"), (9, "bad-encoding")];
    assert_eq!(rejected.lines().count(), 1 + expected.len());
    for (row, (line, code)) in rejected.lines().skip(1).zip(expected) {
        assert!(row.contains(code) && row.contains(&format!(",{line},")), "{row}");
    }
}

#[test]
fn a_quote_that_never_closes_stops_at_the_row_limit() {
    let text = format!("a,b\n1,2\n3,\"{}", "some text,more text\n".repeat(2_000_000));
    copying("", "").with("in.csv", text).run(&[]).exits(1, &["in.csv, line 3", "32 MiB"]);
}

#[test]
fn each_file_of_a_pattern_is_matched_by_name() {
    let project = copying("path: 'in/*.csv'", "").with("in/1.csv", "").with("in/2.csv", "a,b\n1,2\n");
    assert_eq!(output(&project.with("in/3.csv", "B;A\n4;3\n")), "a,b\n1,2\n3,4\n");
    let project =
        copying("path: 'in/*.csv'", "").with("in/1.csv", "a,b\n1,2\n").with("in/2.csv", "a,b,c\n1,2,3\n");
    project.run(&[]).exits(1, &["2.csv", "`c`"]);
}

#[test]
fn pipes_pass_through() {
    let text = format!("a,b\n{}", "1,\"x\ny\"\n".repeat(300_000));
    let project = copying("path: '-'", "path: '-'");
    let outcome = Outcome::of(&mut project.command(&["run", "pipeline.yaml"]), text.as_bytes());
    assert!(outcome.succeeds().stdout == text);
}

#[test]
fn gzip_is_written_and_read_and_a_cut_file_is_an_error() {
    let writer = copying("", "path: out.csv.gz").with("in.csv", CLEAN);
    writer.run(&["--batch-size", "1"]).succeeds();
    let packed = fs::read(writer.path("out.csv.gz")).unwrap();
    assert_eq!(packed[..2], [0x1f, 0x8b]);
    assert_eq!(output(&copying("", "").with("in.csv", &packed)), CLEAN);
    let cut = copying("", "").with("in.csv", &packed[..packed.len() - 5]).run(&[]);
    assert!(cut.code != Some(0) && cut.stderr.contains("cut off"), "{cut:?}");
}

#[test]
fn encodings_are_read_and_written() {
    let gbk = b"a\n\xbb\xaa\xb6\xab\n";
    assert_eq!(output(&copying("encoding: GBK", "").with("in.csv", gbk)), "a\n华东\n");
    copying("", "").with("in.csv", gbk).run(&[]).exits(1, &["line 2", "`encoding`"]);
    let project = copying("", "encoding: GBK").with("in.csv", "a\n华东\n");
    project.run(&[]).succeeds();
    assert_eq!(fs::read(project.path("out.csv")).unwrap(), gbk);
    copying("", "encoding: Windows-1252")
        .with("in.csv", "a\né\n华东\n")
        .run(&[])
        .exits(1, &["华东", "windows-1252"]);
}

#[test]
fn output_options_are_honoured() {
    for (options, expected) in [
        ("separator: ';', line_end: crlf", "a;b\r\n=1,2;\"x;y\"\r\n"),
        ("header: false, bom: true", "\u{feff}\"=1,2\",x;y\n"),
        ("escape_formulas: true", "a,b\n\"'=1,2\",x;y\n"),
    ] {
        assert_eq!(output(&copying("", options).with("in.csv", "a,b\n\"=1,2\",x;y\n")), expected);
    }
}

#[test]
fn appending_under_another_header_is_refused() {
    let project = copying("", "append: true").with("in.csv", "a,b\n1,2\n").with("out.csv", "b,a\n2,1\n");
    project.run(&[]).exits(2, &[r#"has the columns ["b", "a"], but the rows have ["a", "b"]"#]);
    assert_eq!(output(&project.with("out.csv", "\u{feff}\"A\", B\r\n")), "\u{feff}\"A\", B\r\n1,2\n");
}

#[test]
fn appending_writes_one_header_and_starts_on_a_new_line() {
    let project = copying("", "append: true").with("in.csv", "a,b\n1,2\n");
    output(&project);
    assert_eq!(output(&project), "a,b\n1,2\n1,2\n");
    assert_eq!(output(&project.with("out.csv", "a,b\n0,0")), "a,b\n0,0\n1,2\n");
}

#[test]
fn nulls_and_empty_tables_survive_a_copy() {
    for (options, text) in [("", "a,b\n"), ("", "a\n\n\"\"\nx\n\n"), ("keep_empty_rows: true", "a,b\n,\n")] {
        assert_eq!(output(&copying(options, "").with("in.csv", text)), text);
    }
}

#[test]
fn input_options_are_honoured() {
    let options = "header: false, skip_lines: 1, separator: ':', quote: '', nulls: [NA], fields: [{ name: n, type: integer }]";
    let project = copying(options, "").with("in.csv", "0:skipped\n9007199254740993:\"x\nNA:NA\n");
    assert_eq!(project.rows("read"), json!([["9007199254740993", "\"x"], [null, null]]));
}
