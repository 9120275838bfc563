//! What a translation most easily gets wrong.

use super::{fields, grid, project, rows, step, tags, transformation};

/// The rows that one step makes of a grid's.
#[track_caller]
fn through(columns: &str, input: &[&str], step_type: &str, settings: &str) -> Vec<String> {
    rows(&project("in>s", &[grid("in", columns, input), step("s", step_type, settings)]), "s")
}

fn comparison(operator: &str, function: &str, constant: &str) -> String {
    let settings = tags(&format!("operator={operator};leftvalue=n"));
    format!(
        "<condition>{settings}<function>{function}</function><value><type>Integer</type><text>{constant}</text></value></condition>"
    )
}

#[test]
fn conditions_fold_from_the_left_and_null_is_a_value() {
    let kept = |conditions: &[String]| {
        let condition = format!(
            "<compare><condition><conditions>{}</conditions></condition></compare>",
            conditions.concat()
        );
        through("n:Integer", &["1", "2", "3", ""], "FilterRows", &condition)[1..].join(" ")
    };
    assert_eq!(
        kept(&[comparison("", "=", "1"), comparison("OR", "=", "3"), comparison("AND", "&gt;", "2")]),
        "3"
    );
    assert_eq!(kept(&[comparison("", "&lt;&gt;", "1")]), "2 3 null");
    assert_eq!(kept(&[comparison("", "&lt;", "2")]), "1");
    assert_eq!(kept(&[comparison("", "TRUE", ""), comparison("AND NOT", "&lt;", "3")]), "3 null");
    assert_eq!(kept(&[comparison("", "IN LIST", "1;3"), comparison("XOR", "&gt;", "1")]), "1 2");
}

#[test]
fn the_calculator_works_in_its_first_arguments_type() {
    let calculations = [
        "field_name=two;calc_type=CONSTANT;field_a=2;value_type=Integer;remove=Y",
        "field_name=half;calc_type=DIVIDE;field_a=n;field_b=two;value_type=Number",
        "field_name=s;calc_type=ADD;field_a=s;field_b=n;value_type=String",
        "field_name=r;calc_type=ROUND_1;field_a=x;value_type=Integer",
        "field_name=r2;calc_type=ROUND_2;field_a=y;field_b=two;value_type=Number",
    ];
    let settings: String =
        calculations.map(|settings| format!("<calculation>{}</calculation>", tags(settings))).concat();
    let made = through("n:Integer,s:String,x:Number,y:Number", &["7,a,-2.5,-0.125"], "Calculator", &settings);
    assert_eq!(made, ["n,s,x,y,half,s_1,r,r2", "7,a,-2.5,-0.125,3.0,a7,-2,-0.12"]);
}

#[test]
fn select_values_copies_sorts_and_converts() {
    let settings = format!(
        "<fields><field>{}</field><field>{}</field><select_unspecified>Y</select_unspecified><meta>{}</meta><meta>{}</meta></fields>",
        tags("name=n"),
        tags("name=n;rename=text"),
        tags("name=text;type=String"),
        tags("name=b;rename=flag;type=String"),
    );
    let made = through("z:String,n:Integer;length=5,b:Boolean", &["z,42,yes"], "SelectValues", &settings);
    assert_eq!(made, ["n,text,flag,z", "42, 00042,Y,z"]);
}

#[test]
fn an_error_hop_gets_the_incoming_row_and_the_named_fields_up_to_its_limit() {
    let parts = |limit: &str| {
        let handling = tags(&format!(
            "source_step=s;target_step=bad;is_enabled=Y;nr_valuename=count;fields_valuename=error_field;codes_valuename=code;max_errors={limit}"
        ));
        let settings = format!(
            "<fields><field>{}</field><meta>{}</meta></fields>",
            tags("name=a;rename=n"),
            tags("name=n;type=Integer")
        );
        let steps = [
            grid("in", "a:String,b:String", &["1.9,p", "x,q", "y,r"]),
            step("s", "SelectValues", &settings),
            step("good", "Dummy", ""),
            step("bad", "Dummy", ""),
        ];
        project(
            "in>s>good s>bad",
            &[
                steps.concat(),
                format!("<step_error_handling><error>{handling}</error></step_error_handling>"),
            ],
        )
    };
    assert_eq!(rows(&parts("2"), "good"), ["n", "1"]);
    assert_eq!(
        rows(&parts("2"), "bad"),
        ["a,b,count,error_field,code", "x,q,1,n,SELECT001", "y,r,1,n,SELECT001"]
    );
    parts("1").samovar(&["run", "t.ktr"]).exits(1, &["too many rows were rejected"]);
}

#[test]
fn hops_share_rows_in_their_order_unless_they_copy_or_are_disabled() {
    let parts = [grid("in", "n:Integer", &["1", "2", "3"]), step("a", "Dummy", ""), step("b", "Dummy", "")];
    let (shared, text) = (project("in>b in>a", &parts), transformation("in>b in>a", &parts));
    assert_eq!(rows(&shared, "b"), ["n", "1", "3"]);
    shared.write("t.ktr", text.replace("<type>DataGrid", "<distribute>N</distribute><type>DataGrid"));
    assert_eq!(rows(&shared, "a"), ["n", "1", "2", "3"]);
    shared.write("t.ktr", text.replacen("<enabled>Y", "<enabled>N", 1));
    assert_eq!(rows(&shared, "a"), ["n", "1", "2", "3"]);
}

#[test]
fn text_steps_follow_java() {
    let replaced = fields(&[
        r"in_stream_name=s;use_regex=yes;replace_string=(\d+)X;replace_by_string=[$1]",
        "in_stream_name=s;out_stream_name=t;replace_string=.",
    ]);
    assert_eq!(through("s:String", &["a.12x"], "ReplaceString", &replaced), ["s,t", "a.[12],a[12]"]);
    let cut = fields(&[
        "in_stream_name=s;out_stream_name=a;cut_from=1;cut_to=3",
        "in_stream_name=s;out_stream_name=b;cut_from=-1;cut_to=-3",
    ]);
    assert_eq!(through("s:String", &["abcde"], "StringCut", &cut), ["s,a,b", "abcde,bc,cd"]);
    let split =
        tags("splitfield=s;delimiter=/") + &fields(&["name=s;trimtype=both", "name=n;type=Integer;ifnull=0"]);
    assert_eq!(
        through("s:String,z:String", &["a /5,z", "b,z"], "FieldSplitter", &split),
        ["s,n,z", "a,5,z", "b,0,z"]
    );
    let groups = tags(r"matcher=s;script=(\w)-(\d+);resultfieldname=ok;allowcapturegroups=Y;replacefields=Y")
        + &fields(&["name=s", "name=n;type=Integer"]);
    assert_eq!(
        through("s:String", &["a-1", "xa-1"], "RegexEval", &groups),
        ["s,ok,n", "a,true,1", "xa-1,false,null"]
    );
}

#[test]
fn groups_are_runs_of_rows_and_null_sorts_first() {
    let input = ["b,1", "b,2", ",4", "b,8"];
    let grouped = format!(
        "<group><field><name>k</name></field></group>{}",
        fields(&["aggregate=mean;subject=n;type=AVERAGE"])
    );
    assert_eq!(
        through("k:String,n:Integer", &input, "GroupBy", &grouped),
        ["k,mean", "b,1", "null,4", "b,8"]
    );
    let sorted = through(
        "k:String,n:Integer",
        &input,
        "SortRows",
        &fields(&["name=k;ascending=Y", "name=n;ascending=N"]),
    );
    assert_eq!(sorted, ["k,n", "null,4", "b,8", "b,2", "b,1"]);
    assert_eq!(
        through("k:String,n:Integer", &input, "Unique", &fields(&["name=k"])),
        ["k,n", "b,1", "null,4", "b,8"]
    );
}

#[test]
fn a_lookup_matches_null_and_keeps_the_last_duplicate() {
    let settings = format!(
        "<from>table</from><lookup><key>{}</key><value>{}</value></lookup>",
        tags("name=k;field=k"),
        tags("name=v;default=none")
    );
    let parts = [
        grid("in", "k:String,v:String", &["a,1", ",2", "c,3"]),
        grid("table", "k:String,v:String", &["a,x", "a,y", ",z"]),
        step("s", "StreamLookup", &settings),
    ];
    assert_eq!(rows(&project("in>s table>s", &parts), "s"), ["k,v,v_1", "a,1,y", "null,2,z", "c,3,none"]);
}

#[test]
fn rows_are_cloned_sampled_flattened_and_held_back() {
    let input = ["a", "b", "c"];
    let made = |step_type, settings: &str| through("s:String", &input, step_type, settings)[1..].join(" ");
    assert_eq!(
        made("CloneRow", &tags("nrclones=1;addclonenum=Y;clonenumfield=n")),
        "a,0 a,1 b,0 b,1 c,0 c,1"
    );
    let by_field =
        through("n:Integer", &["0", "", "2"], "CloneRow", &tags("nrcloneinfield=Y;nrclonefield=n"));
    assert_eq!(by_field, ["n", "0", "null", "2", "2", "2"]);
    assert_eq!(made("SampleRows", &tags("linesrange=1,3..9")), "a c");
    assert_eq!(made("Flattener", &(tags("field_name=s") + &fields(&["name=x", "name=y"]))), "a,b c,null");
    assert_eq!(made("BlockingStep", &tags("pass_all_rows=N")), "c");
    assert_eq!(made("BlockingStep", &tags("pass_all_rows=Y")), "a b c");
    assert_eq!(made("DetectLastRow", &tags("resultfieldname=last")), "a,false b,false c,true");
    assert_eq!(made("BlockUntilStepsFinish", "<steps><step><name>in</name></step></steps>"), "a b c");
    assert_eq!(made("Sequence", &tags("valuename=n;start_at=1;increment_by=1;max_value=2")), "a,1 b,2 c,1");
    let mapped = tags("field_to_use=s") + &fields(&["source_value=a;target_value=x", "source_value=b"]);
    assert_eq!(made("ValueMapper", &mapped), "x null c");
}

#[test]
fn a_mapping_renames_on_the_way_in_and_out() {
    let settings = format!(
        "<filename>${{Internal.Entry.Current.Directory}}/sub.ktr</filename><mappings>\
         <input><mapping>{}<connector>{}</connector></mapping></input>\
         <parameters><variablemapping>{}</variablemapping></parameters></mappings>",
        tags("main_path=Y;rename_on_output=Y"),
        tags("parent=mine;child=theirs"),
        tags("variable=who;input=caller"),
    );
    let get = step("get", "GetVariable", &fields(&["name=who;variable=${who}"]));
    let called = transformation(
        "in>get>out",
        &[step("in", "MappingInput", &fields(&["name=theirs"])), get, step("out", "MappingOutput", "")],
    );
    let project =
        project("in>s", &[grid("in", "mine:String", &["a"]), step("s", "SimpleMapping", &settings)]);
    assert_eq!(rows(&project.with("sub.ktr", called), "s"), ["mine,who", "a,caller"]);
}
