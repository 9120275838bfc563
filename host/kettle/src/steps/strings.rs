//! Steps that work on text.

use samovar_rows::{Kind, same_name};
use serde_json::json;

use super::{StepType, step_type};
use crate::sql;
use crate::step::{Step, some};
use crate::values::{FIELD, Spec, trimmed};
use crate::variables::has_reference;
use crate::xml::Xml;

pub const TYPES: &[StepType] = &[
    step_type(&["StringOperations"], "calculate", |step| {
        each_string(step, "StringOperations001", operations)
    }),
    step_type(&["ReplaceString"], "calculate", |step| each_string(step, "ReplaceString001", replace)),
    step_type(&["StringCut"], "calculate", |step| each_string(step, "StringCut001", cut)),
    step_type(&["RegexEval"], "calculate", regex_eval),
    step_type(&["FieldSplitter"], "calculate", field_splitter),
    step_type(&["ConcatFields"], "calculate", concat_fields),
];

/// An operation on text, by its name in the Calculator or in String operations.
pub fn operation(name: &str, text: &str) -> Option<String> {
    let without = |class: &str| format!("regexp_replace({text}, '{class}', '')");
    Some(match &*name.to_lowercase() {
        "upper" | "upper_case" => format!("upper({text})"),
        "lower" | "lower_case" => format!("lower({text})"),
        "init_cap" | "initcap" => format!("kettle_capitalize({text})"),
        "escapexml" | "mask_xml" => format!("escape_xml({text})"),
        "cdata" | "use_cdata" => format!("'<![CDATA[' || {text} || ']]>'"),
        "escapesql" | "escape_sql" => format!("replace({text}, '''', '''''')"),
        "only" | "digits_only" | "get_only_digits" => without(r"\D"),
        "remove" | "remove_digits" => without(r"\d"),
        "cr" | "remove_cr" => without(r"\r"),
        "lf" | "remove_lf" => without(r"\n"),
        "crlf" | "remove_crlf" => without(r"[\r\n]"),
        "tab" | "remove_tab" => without(r"\t"),
        "espace" | "space" => format!("replace({text}, ' ', '')"),
        _ => return None,
    })
}

/// The steps whose every line changes a field, or adds a changed copy of it.
fn each_string(step: &mut Step, code: &str, change: fn(Xml, String) -> String) {
    let mut fields = Vec::new();
    for xml in step.xml.all("fields/field") {
        let (name, target) = (xml.required("in_stream_name"), xml.expanded("out_stream_name"));
        let value = change(xml, sql::field(name));
        step.may_blank(if target.is_empty() { name } else { &target });
        fields.push(if target.is_empty() {
            sql::replaced(name, &value)
        } else {
            sql::added(&target, &value)
        });
    }
    step.error_code(code);
    step.calculate(fields);
}

fn operations(xml: Xml, text: String) -> String {
    let apply = |text: String, path: &str| match xml.text(path) {
        name if name.is_empty() || name.eq_ignore_ascii_case("none") => text,
        name => operation(name, &text).or_else(|| xml.unsupported(path)).unwrap_or(text),
    };
    let mut text = apply(trimmed(xml, "trim_type", &text), "lower_upper");
    let (side, filler) = (xml.text("padding_type").to_lowercase(), xml.settled("pad_char"));
    match (&*side, xml.settled("pad_len").trim().parse::<u32>()) {
        ("left" | "right", Ok(length @ 1..)) => {
            let filler = if filler.is_empty() { " " } else { &filler };
            text = format!("{}pad(nullif_empty({text}), {length}, {})", &side[..1], sql::text(filler));
        }
        ("" | "none" | "left" | "right", _) => {}
        _ => xml.refuse("padding_type", "this is not supported"),
    }
    if xml.flag("init_cap") {
        text = format!("kettle_capitalize({text})");
    }
    ["mask_xml", "digits", "remove_special_characters"].into_iter().fold(text, apply)
}

fn replace(xml: Xml, text: String) -> String {
    let (search, by) = (xml.expanded("replace_string"), xml.expanded("replace_by_string"));
    let (is_regex, is_word, minds_case) =
        (xml.flag("use_regex"), xml.flag("whole_word"), xml.flag("case_sensitive"));
    let is_unicode = xml.flag("is_unicode");
    // Kettle reads `$1` and `\` in a replacement even when the search is for plain text.
    let is_template = is_regex || !xml.reader.is_hop;
    let field = xml.get("replace_field_by_string").filter(|_| !xml.flag("set_empty_string"));
    let by = if xml.flag("set_empty_string") { String::new() } else { by };
    let is_plain = field.is_none() && !by.contains(['$', '\\']) && !has_reference(&by);
    let by = field.map_or_else(|| sql::text(&by), |field| format!("concat({})", sql::spelled(field)));
    let has_letters = search.chars().any(char::is_alphabetic);
    if !is_regex && !is_word && (minds_case || !has_letters) && (is_plain || !is_template) {
        return format!("replace({text}, {}, {by})", sql::text(&search));
    }
    let edge = if is_word { r"\b" } else { "" };
    let start = format!("{}{edge}", if minds_case || !has_letters { "" } else { "(?i)" });
    let pattern = match is_regex {
        true => sql::pattern(&format!("{start}{search}{edge}"))
            .map_err(|reason| xml.refuse("replace_string", reason))
            .unwrap_or_default(),
        false => format!("java_regex({})", sql::text(&format!(r"{start}\Q{search}\E{edge}"))),
    };
    let pattern = if is_unicode && is_regex { sql::text(&format!("{start}{search}{edge}")) } else { pattern };
    let by = match is_template {
        _ if is_plain => by,
        true => format!("java_replacement({by})"),
        false => format!(r"replace({by}, '\', '\\')"),
    };
    format!("regexp_replace({text}, {pattern}, {by})")
}

/// Positions count from 0, or from the end if they are negative.
fn cut(xml: Xml, text: String) -> String {
    let [from, to] =
        ["cut_from", "cut_to"].map(|path| i64::from(xml.settled(path).trim().parse::<i32>().unwrap_or(0)));
    match (from, to) {
        (0.., 1..) if from <= to => {
            format!("if(length({text}) < {from}, null, substring({text}, {}, {}))", from + 1, to - from)
        }
        (1.., 0..) => "cast(null as string)".into(),
        (0, ..=-1) => format!("right({text}, {})", -to),
        (..=-1, ..=-1) if from < to => "cast(null as string)".into(),
        (..=-1, ..=-1) => {
            format!("if(length({text}) < {}, null, left(right({text}, {}), {from}))", -from, -to)
        }
        _ => text,
    }
}

fn regex_eval(step: &mut Step) {
    let xml = step.xml;
    let flags = [("caseinsensitive", 'i'), ("comment", 'x'), ("dotall", 's'), ("multiline", 'm')];
    let flags: String = flags.iter().filter(|(path, _)| xml.flag(path)).map(|(_, flag)| flag).collect();
    xml.ignore(&["unicode|unix"]);
    let script = if xml.flag("usevar") { xml.expanded("script") } else { xml.text("script").to_owned() };
    let end = if flags.contains('x') { "\n" } else { "" };
    let pattern = sql::pattern(&format!(r"\A(?{flags}:{script}{end})\z"))
        .map_err(|reason| xml.refuse("script", reason))
        .unwrap_or_default();
    let (matcher, replaces) = (xml.required("matcher"), xml.flag_or("replacefields", true));
    let (result, mut subject) =
        (xml.expanded("resultfieldname"), format!("nullif_empty({})", sql::spelled(matcher)));
    let groups = if xml.flag("allowcapturegroups") { xml.all("fields/field") } else { Vec::new() };
    xml.ignore(&["fields"]);
    let mut fields = Vec::new();
    if groups.iter().map(|group| group.text("name")).chain([&*result]).any(|name| same_name(name, matcher)) {
        fields.push(json!({ "name": "matched text", "expression": subject, "temporary": true }));
        subject = sql::field("matched text");
    }
    let set = if replaces { sql::replaced } else { sql::added };
    if !result.is_empty() {
        fields.push(set(&result, &format!("regexp_like({subject}, {pattern}) is true")));
    }
    for (number, group) in (1..).zip(groups) {
        let (name, spec) = (group.expanded("name"), Spec::read(group, FIELD).or(Kind::String));
        let mut text = format!("regexp_extract({subject}, {pattern}, {number})");
        // A field that is replaced keeps its value where its group captures nothing.
        if replaces {
            text = format!("coalesce({text}, kettle_string(field_or_null({})))", sql::text(&name));
        }
        fields.push(spec.spell(set(&name, &spec.parse(group, &text))));
    }
    step.error_code("REGEX001");
    step.calculate(fields);
}

fn field_splitter(step: &mut Step) {
    let xml = step.xml;
    let (name, keeps) = (xml.required("splitfield"), xml.flag("keep_split_field"));
    let separator = sql::text(&xml.expanded("delimiter"));
    let signs = [xml.expanded("enclosure"), xml.expanded("escape_string")];
    let parts = xml.all("fields/field");
    let by_id = parts.first().is_some_and(|first| first.get("id").is_some());
    let (mut fields, mut source) = (Vec::new(), sql::field(name));
    if parts.iter().any(|part| same_name(part.text("name"), name)) {
        fields.push(json!({ "name": "split text", "expression": source, "temporary": true }));
        source = sql::field("split text");
    }
    for (number, part) in (1..).zip(parts) {
        let (spec, id, drops_id) =
            (Spec::read(part, FIELD).or(Kind::String), part.text("id"), part.flag("idrem"));
        let which = if by_id { sql::text(id) } else { format!("{number}") };
        let mut text = match signs.iter().rposition(|sign| !sign.is_empty()) {
            Some(last) => format!(
                "kettle_split({source}, {separator}, {which}, {})",
                sql::texts(signs[..=last].iter().map(String::as_str))
            ),
            None if by_id => format!("kettle_split({source}, {separator}, {which})"),
            None => format!("split_part({source}, {separator}, {which})"),
        };
        if by_id && drops_id {
            text = format!("substring({text}, {})", id.chars().count() + 1);
        }
        let mut field = spec.spell(sql::added(part.required("name"), &spec.parse(part, &text)));
        field["before"] = json!((!keeps).then_some(name));
        fields.push(field);
    }
    step.then("calculate", json!({ "fields": fields, "drop": (!keeps).then_some([name]) }));
}

fn concat_fields(step: &mut Step) {
    let xml = step.xml;
    // The step was made from the text file writer, and saves settings of that one which it never uses.
    xml.ignore(&["ConcatFields/targetFieldLength", "format|compression|encoding|create_parent_folder"]);
    xml.ignore(&["file/name|extention|add_to_result_filenames|splitevery|date_time_format"]);
    let (separator, enclosure) = (xml.expanded("separator"), xml.expanded("enclosure"));
    let always_encloses = xml.flag("enclosure_forced") && !step.is_hop() || xml.flag("force_enclosure");
    let may_enclose = !xml.flag("enclosure_fix_disabled") && !step.is_hop();
    let (parts, is_hop) = (xml.all("fields/field"), step.is_hop());
    if parts.is_empty() {
        xml.refuse("fields", "joining every field is not supported; list the fields");
    }
    let part = |&part: &Xml| {
        let mut spec = Spec::read(part, FIELD);
        if !is_hop && part.size("length").is_some_and(|length| length > 0) {
            part.note("length", "the value is not padded or cut to this length");
        }
        let is_string = matches!(spec.kind.replace(Kind::String), None | Some(Kind::String));
        let mut text = trimmed(part, "trim_type", &spec.convert(&sql::field(part.required("name"))));
        let (sign, separator) = (sql::text(&enclosure), sql::text(&separator));
        let enclosed = format!("{sign} || replace({text}, {sign}, {sign} || {sign}) || {sign}");
        if !enclosure.is_empty() && always_encloses && (is_string || is_hop) {
            text = if is_hop { format!("{sign} || {text} || {sign}") } else { enclosed };
        } else if !enclosure.is_empty() && may_enclose && is_string {
            let needs =
                if separator == "''" { String::new() } else { format!("contains({text}, {separator}) or ") };
            text = format!("if({needs}contains({text}, {sign}), {enclosed}, {text})");
        }
        part.get("nullif")
            .map_or(text.clone(), |null| format!("coalesce(nullif_empty({text}), {})", sql::text(null)))
    };
    let glue = if separator.is_empty() { ", ".into() } else { format!(", {}, ", sql::text(&separator)) };
    let value = format!("concat({})", parts.iter().map(part).collect::<Vec<_>>().join(&glue));
    let name = xml.required("ConcatFields/targetFieldName");
    let drop = if xml.flag("ConcatFields/removeSelectedFields") {
        xml.texts("fields/field/name")
    } else {
        Vec::new()
    };
    step.may_blank(name);
    step.then("calculate", json!({ "fields": [sql::added(name, &value)], "drop": some(drop) }));
}
