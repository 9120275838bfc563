//! The Calculator and Formula steps.

use samovar_rows::Kind;

use super::{StepType, step_type, strings};
use crate::formula::Formula;
use crate::sql;
use crate::step::{Step, on};
use crate::values::{self, Spec, Tags};

pub const TYPES: &[StepType] =
    &[step_type(&["Calculator"], "calculate", calculator), step_type(&["Formula"], "calculate", formulas)];

const RESULT: Tags = [
    "value_type",
    "conversion_mask",
    "decimal_symbol",
    "grouping_symbol",
    "currency_symbol",
    "value_length",
    "value_precision",
];

const INTEGER: Option<Kind> = Some(Kind::Integer);
const STRING: Option<Kind> = Some(Kind::String);

/// A calculation, its expression over `{a}`, `{b}` and `{c}`, and its type unless that is `{a}`'s.
/// `{A}` and `{B}` are the same fields as dates, and `{n}` is `{b}` as an integer.
const CALCULATIONS: &[(&str, &str, Option<Kind>)] = &[
    ("COPY_FIELD", "{a}", None),
    ("COPY_OF_FIELD", "{a}", None),
    ("ADD", "kettle_add({a}, {b})", None),
    ("ADD3", "kettle_add({a}, {b}, {c})", None),
    ("SUBTRACT", "kettle_subtract({a}, {b})", None),
    ("MULTIPLY", "kettle_multiply({a}, {b})", None),
    ("DIVIDE", "kettle_divide({a}, {b})", None),
    ("REMAINDER", "{a} % kettle_like({b}, {a})", None),
    ("SQUARE", "{a} * {a}", None),
    ("SQUARE_ROOT", "kettle_like(sqrt({a}), {a})", None),
    ("PERCENT_1", "kettle_divide({a} * 100, {b})", None),
    ("PERCENT_2", "{a} - kettle_divide(kettle_multiply({a}, {b}), 100)", None),
    ("PERCENT_3", "{a} + kettle_divide(kettle_multiply({a}, {b}), 100)", None),
    ("COMBINATION_1", "{a} + kettle_like({b}, {a}) * kettle_like({c}, {a})", None),
    ("COMBINATION_2", "kettle_like(sqrt({a} * {a} + power(kettle_like({b}, {a}), 2)), {a})", None),
    ("ROUND_1", "kettle_like(floor({a} + 0.5), {a})", None),
    (
        "ROUND_2",
        "if({a} < 0, kettle_like(floor(cast({a} as bignumber) + 0.5 * cast(power(10, -{n}) as bignumber), {n}), {a}), round({a}, {n}))",
        None,
    ),
    ("ROUND_STD_1", "round({a})", None),
    ("ROUND_STD_2", "round({a}, {n})", None),
    ("CEIL", "ceil({a})", None),
    ("FLOOR", "floor({a})", None),
    ("ABS", "abs({a})", None),
    ("NVL", "coalesce({a}, kettle_like({b}, {a}))", None),
    ("ADD_MONTHS", "date_add('month', {n}, {A})", Some(Kind::Timestamp)),
    ("ADD_DAYS", "date_add('day', {n}, {A})", Some(Kind::Timestamp)),
    ("ADD_HOURS", "date_add('hour', {n}, {A})", Some(Kind::Timestamp)),
    ("ADD_MINUTES", "date_add('minute', {n}, {A})", Some(Kind::Timestamp)),
    ("ADD_SECONDS", "date_add('second', {n}, {A})", Some(Kind::Timestamp)),
    ("REMOVE_TIME_FROM_DATE", "date_trunc('day', {A})", Some(Kind::Timestamp)),
    ("YEAR_OF_DATE", "year({A})", INTEGER),
    ("QUARTER_OF_DATE", "quarter({A})", INTEGER),
    ("MONTH_OF_DATE", "month({A})", INTEGER),
    ("DAY_OF_YEAR", "date_part('doy', {A})", INTEGER),
    ("DAY_OF_MONTH", "day({A})", INTEGER),
    ("DAY_OF_WEEK", "date_part('dow', {A}) + 1", INTEGER),
    // As in the United States: a week runs to Saturday, and the first is the one with 1 January.
    (
        "WEEK_OF_YEAR",
        "div(date_part('doy', date_add('day', 6 - date_part('dow', {A}), {A})) + 6, 7)",
        INTEGER,
    ),
    ("WEEK_OF_YEAR_ISO8601", "week({A})", INTEGER),
    ("YEAR_OF_DATE_ISO8601", "date_part('isoyear', {A})", INTEGER),
    ("HOUR_OF_DAY", "hour({A})", INTEGER),
    ("MINUTE_OF_HOUR", "minute({A})", INTEGER),
    ("SECOND_OF_MINUTE", "second({A})", INTEGER),
    ("DATE_DIFF", "date_diff('day', {B}, {A})", INTEGER),
    ("DATE_DIFF_HR", "date_diff('hour', {B}, {A})", INTEGER),
    ("DATE_DIFF_MN", "date_diff('minute', {B}, {A})", INTEGER),
    ("DATE_DIFF_SEC", "date_diff('second', {B}, {A})", INTEGER),
    ("DATE_DIFF_MSEC", "date_diff('millisecond', {B}, {A})", INTEGER),
    ("STRING_LEN", "length(concat(java_string({a})))", INTEGER),
    ("BYTE_TO_HEX_ENCODE", "upper(hex({a}))", STRING),
    ("BASE64_ENCODE", "rtrim(translate(to_base64(kettle_string({a})), '+/', '-_'), '=')", STRING),
    ("BASE64_DECODE", "cast(from_base64(translate({a}, '-_', '+/')) as string)", STRING),
];

fn calculator(step: &mut Step) {
    step.xml.ignore(&["failIfNoFile"]);
    let mut fields = Vec::new();
    for xml in step.xml.all("calculation") {
        let (spec, calculation) = (Spec::read(xml, RESULT), xml.text("calc_type"));
        let [a, b, c] = ["field_a", "field_b", "field_c"].map(|path| xml.text(path));
        let value = if calculation == "CONSTANT" {
            spec.constant(a)
        } else if let Some((_, template, kind)) = CALCULATIONS.iter().find(|(name, ..)| *name == calculation)
        {
            let value = fill(template, a, b, c);
            if kind.is_some() { spec.convert_from(*kind, &value) } else { spec.convert(&value) }
        } else if let Some(value) = strings::operation(calculation, &sql::spelled(a)) {
            step.may_blank(xml.text("field_name"));
            spec.convert_from(STRING, &value)
        } else {
            xml.unsupported("calc_type").unwrap_or_default()
        };
        let mut field = spec.spell(sql::added(xml.required("field_name"), &value));
        field["temporary"] = on(xml.flag("remove")).into();
        fields.push(field);
    }
    step.calculate(fields);
}

fn fill(template: &str, a: &str, b: &str, c: &str) -> String {
    let mut pieces = template.split('{');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.filter_map(|piece| piece.split_once('}')).fold(start, |filled, (key, rest)| {
        let value = match key {
            "a" => sql::field(a),
            "b" => sql::field(b),
            "A" => format!("kettle_date({})", sql::field(a)),
            "B" => format!("kettle_date({})", sql::field(b)),
            "n" => format!("kettle_integer({})", sql::field(b)),
            _ => sql::field(c),
        };
        filled + &value + rest
    })
}

fn formulas(step: &mut Step) {
    let (is_hop, mut aliases, mut fields) = (step.is_hop(), Vec::new(), Vec::new());
    for xml in step.xml.all(if is_hop { "formulas/formula" } else { "formula" }) {
        xml.ignore(&["value_length|value_precision"]);
        let (path, name) = ("formula|formula_string", xml.text("field_name"));
        let (text, null_is_blank) = (xml.settled(path), is_hop && !xml.flag("set_na"));
        let formula = Formula { rest: &text, is_excel: is_hop, null_is_blank, aliases: &aliases };
        let value = formula.translate().map_err(|reason| xml.refuse(path, reason)).unwrap_or_default();
        let value = match values::kind(xml, "value_type") {
            Some(Kind::String) if !(value.starts_with("concat(") || value.starts_with('\'')) => {
                format!("formula_text({value})")
            }
            None | Some(Kind::String) => value,
            Some(Kind::Integer) if !is_hop => format!("cast(trunc(kettle_number({value})) as integer)"),
            Some(kind) => Spec::of(kind).convert(&value),
        };
        let replaced = xml.get("replace_field");
        step.may_blank(replaced.unwrap_or(name));
        fields.push(
            replaced.map_or_else(|| sql::added(name, &value), |replaced| sql::replaced(replaced, &value)),
        );
        aliases.extend(replaced.map(|replaced| (name.to_owned(), replaced.to_owned())));
    }
    step.calculate(fields);
}
