use super::Rogue;

#[test]
fn a_malformed_batch_is_refused() {
    for (how, message) in [
        ("offsets-past-data", "column `result` has offsets that do not span its data"),
        ("offsets-fall", "has offsets that do not span its data"),
        ("length", "has the wrong length"),
        ("null-bits", "has null bits of the wrong length"),
        ("utf8", "is not valid UTF-8"),
        ("split-character", "is not valid UTF-8"),
        ("type", "string column `result` holds values of another type"),
        ("skipped", "is skipped, but is used downstream"),
        ("columns", "returned 0 columns for 1 produced fields"),
        ("row-count", "emitted 3 rows, one for one, for a batch of 2"),
        ("row-index", "continued row 2 of a batch of 2"),
        ("index-count", "gave 1 row indices for 2 rows"),
        ("reject-index", "rejected row 2 of a batch of 2"),
        ("port", "has no output 7"),
        ("wants", "from no port that is still open"),
    ] {
        Rogue::new(&format!("trick: break {how}"), "").fails(1, &["`rogue`", "broke its contract", message]);
    }
}

#[test]
fn a_malformed_plan_is_refused() {
    Rogue::new("trick: plan retype", "").fails(1, &["carries `name` as `retyped`, of another type"]);
    Rogue::new("trick: plan multiply", "").fails(1, &["carries field number 0 over 64 times"]);
}

#[test]
fn a_field_outside_sees_passes_around_the_step() {
    let rogue = Rogue::new("", "sees: [name]");
    rogue.run().succeeds();
    assert_eq!(rogue.project.read("out.csv"), "result,salary\nbehaved,high\nbehaved,low\n");
}

#[test]
fn a_field_outside_sees_cannot_be_named_read_carried_or_replaced() {
    let rogue = |config| Rogue::new(config, "sees: [name]");
    rogue("trick: plan tell").fails(1, &[r#"["name"]"#]);
    rogue("trick: plan read-unseen").fails(1, &["reads field number 1 of `main`, where it can see only 1"]);
    rogue("trick: plan carry-unseen").fails(1, &["from field number 1, which it cannot see"]);
    rogue("trick: plan replace-unseen, target: SALARY").fails(2, &["a field that `sees` hides"]);
}
