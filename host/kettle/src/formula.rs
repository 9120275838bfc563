//! Spreadsheet formulas: OpenFormula in Kettle, and Excel's in Hop.

use crate::sql;

const MOST_DEPTH: usize = 60;
/// From the loosest binding to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["<>", "<=", ">=", "=", "<", ">"], &["&"], &["+", "-"], &["*", "/"], &["^"]];

/// What is known of a value's type before planning.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    Unknown,
    Number,
    Text,
    Logical,
    Date,
    Missing,
}

#[derive(Clone)]
struct Term(String, Type);

pub struct Formula<'a> {
    pub rest: &'a str,
    /// Excel's ways: text compares without regard to case.
    pub is_excel: bool,
    /// A null field counts as 0 or empty text, rather than as a missing value.
    pub null_is_blank: bool,
    /// The names of earlier formulas that replaced a field, and that field's.
    pub aliases: &'a [(String, String)],
}

impl Formula<'_> {
    pub fn translate(mut self) -> Result<String, String> {
        self.take("=");
        let Term(expression, _) = self.binary(0, 0)?;
        if self.rest.trim().is_empty() { Ok(expression) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        format!("the formula does not parse at {}", samovar_rows::text::excerpt(self.rest))
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<String, String> {
        let (text, rest) =
            self.rest.split_once(end).ok_or_else(|| format!("the formula lacks a closing `{end}`"))?;
        self.rest = rest;
        Ok(text.to_owned())
    }

    fn binary(&mut self, level: usize, depth: usize) -> Result<Term, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        let mut joined = Vec::new();
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.binary(level + 1, depth)?;
            match *operator {
                "&" => joined.push(right),
                _ => left = self.operate(operator, &left, &right),
            }
        }
        Ok(if joined.is_empty() { left } else { concat(&[vec![left], joined].concat()) })
    }

    fn operate(&self, operator: &str, left: &Term, right: &Term) -> Term {
        let (a, b) = (self.number(left), self.number(right));
        match (operator, left.1, right.1) {
            ("-", Type::Date, Type::Date) => {
                Term(format!("(date_diff('second', {}, {}) / 86400)", right.0, left.0), Type::Number)
            }
            ("+" | "-", Type::Date, _) => Term(
                format!("date_add('second', kettle_integer({operator}{b} * 86400), {})", left.0),
                Type::Date,
            ),
            ("^", ..) => Term(format!("power({a}, {b})"), Type::Number),
            ("+" | "-" | "*" | "/", ..) => Term(format!("({a} {operator} {b})"), Type::Number),
            (_, Type::Number, _) | (_, _, Type::Number) => {
                Term(format!("({a} {operator} {b})"), Type::Logical)
            }
            _ => {
                let case = if self.is_excel { ", true" } else { "" };
                Term(format!("(kettle_compare({}, {}{case}) {operator} 0)", left.0, right.0), Type::Logical)
            }
        }
    }

    fn number(&self, Term(value, kind): &Term) -> String {
        match kind {
            Type::Number | Type::Missing => value.clone(),
            Type::Logical => format!("cast({value} as integer)"),
            _ if self.null_is_blank => format!("coalesce(cast({value} as number), 0)"),
            _ => format!("cast({value} as number)"),
        }
    }

    fn unary(&mut self, depth: usize) -> Result<Term, String> {
        if depth > MOST_DEPTH {
            return Err(format!("the formula nests over {MOST_DEPTH} deep"));
        }
        if self.take("-") {
            let negated = self.unary(depth + 1)?;
            return Ok(Term(format!("(-{})", self.number(&negated)), Type::Number));
        }
        self.take("+");
        let term = self.primary(depth + 1)?;
        Ok(if self.take("%") {
            Term(format!("({} / 100e0)", self.number(&term)), Type::Number)
        } else {
            term
        })
    }

    fn primary(&mut self, depth: usize) -> Result<Term, String> {
        if self.take("(") {
            let inner = self.binary(0, depth)?;
            return if self.take(")") { Ok(inner) } else { Err(self.unexpected()) };
        }
        if self.take("[") {
            let name = self.until(']')?;
            let alias = self.aliases.iter().rfind(|(alias, _)| alias.eq_ignore_ascii_case(&name));
            return Ok(Term(sql::field(alias.map_or(&name, |(_, field)| field)), Type::Unknown));
        }
        if self.take("\"") {
            let mut text = self.until('"')?;
            while let Some(rest) = self.rest.strip_prefix('"') {
                self.rest = rest;
                text = format!("{text}\"{}", self.until('"')?);
            }
            return Ok(Term(sql::text(&text), Type::Text));
        }
        let start = self.rest.trim_start();
        let (word, rest) = start.split_at(
            start.find(|next: char| !(next.is_alphanumeric() || next == '.')).unwrap_or(start.len()),
        );
        if word.is_empty() {
            return Err(self.unexpected());
        }
        self.rest = rest;
        if word.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && word.parse::<f64>().is_ok()
        {
            let is_exact_decimal = word.contains('.') && !word.contains(['e', 'E']);
            return Ok(Term(
                if is_exact_decimal { format!("{word}e0") } else { word.to_owned() },
                Type::Number,
            ));
        }
        let mut arguments = Vec::new();
        if self.take("(") {
            while !self.take(")") {
                if !(arguments.is_empty() || self.take(";") || self.take(",")) {
                    return Err(self.unexpected());
                }
                arguments.push(self.binary(0, depth)?);
            }
        }
        let name = word.to_uppercase();
        self.call(&name, &arguments).ok_or_else(|| {
            format!("the function {name} with {} argument(s) is not supported", arguments.len())
        })
    }

    fn call(&self, name: &str, arguments: &[Term]) -> Option<Term> {
        let logical = |Term(value, kind): &Term| {
            if *kind == Type::Logical { value.clone() } else { format!("kettle_boolean({value})") }
        };
        let integer = |term: &Term| {
            if term.0.parse::<i64>().is_ok() {
                term.0.clone()
            } else {
                format!("cast(trunc({}) as integer)", self.number(term))
            }
        };
        let text = |term: &Term| {
            if term.1 == Type::Text { term.0.clone() } else { concat(std::slice::from_ref(term)).0 }
        };
        let list = |each: &dyn Fn(&Term) -> String, separator| {
            arguments.iter().map(each).collect::<Vec<_>>().join(separator)
        };
        let (number, lower) = (|term: &Term| self.number(term), name.to_lowercase());
        let (expression, kind) = match (name, arguments) {
            ("TRUE" | "FALSE", []) => (lower, Type::Logical),
            ("NA", []) => ("null".into(), Type::Missing),
            // A result has one type, and only text can hold both of these.
            ("IF", [condition, yes, no]) if yes.1 != no.1 && [yes.1, no.1].contains(&Type::Text) => {
                (format!("if({}, {}, {})", logical(condition), as_text(yes), as_text(no)), Type::Text)
            }
            ("IF", [condition, yes, no]) => {
                let kind = if yes.1 == no.1 { yes.1 } else { Type::Unknown };
                (format!("if({}, {}, {})", logical(condition), yes.0, no.0), kind)
            }
            ("AND" | "OR", [_, ..]) => {
                (format!("({})", list(&logical, if name == "AND" { " and " } else { " or " })), Type::Logical)
            }
            ("NOT", [value]) => (format!("({} is not true)", logical(value)), Type::Logical),
            ("ISNA", [Term(_, Type::Unknown)]) if self.null_is_blank => ("false".into(), Type::Logical),
            ("ISNA" | "ISBLANK", [value]) => (format!("({} is null)", value.0), Type::Logical),
            ("ISEVEN", [value]) => (format!("({} % 2 = 0)", integer(value)), Type::Logical),
            ("ISODD", [value]) => (format!("({} % 2 <> 0)", integer(value)), Type::Logical),
            ("EXACT", [a, b]) => (format!("({} = {})", text(a), text(b)), Type::Logical),
            ("CONCATENATE", [_, ..]) => return Some(concat(arguments)),
            ("UPPER" | "LOWER", [value]) => (format!("{lower}({})", text(value)), Type::Text),
            ("TRIM", [value]) => {
                (format!("regexp_replace(trim({}, ' '), ' +', ' ')", text(value)), Type::Text)
            }
            ("LEFT" | "RIGHT", [value]) => (format!("{lower}({}, 1)", text(value)), Type::Text),
            ("LEFT" | "RIGHT", [value, count]) => {
                (format!("{lower}({}, {})", text(value), integer(count)), Type::Text)
            }
            ("MID", [value, start, count]) => {
                (format!("substring({}, {}, {})", text(value), integer(start), integer(count)), Type::Text)
            }
            ("SUBSTITUTE", [_, _, _]) => (format!("replace({})", list(&text, ", ")), Type::Text),
            ("REPT", [value, count]) => (format!("repeat({}, {})", text(value), integer(count)), Type::Text),
            ("DOLLAR", [value, digits @ ..]) if digits.len() < 2 => {
                let digits: u8 = digits.first().map_or(Some(2), |digits| digits.0.parse().ok())?;
                let mask =
                    format!("$#,##0{}{}", if digits > 0 { "." } else { "" }, "0".repeat(digits.into()));
                (format!("format(round({}, {digits}), '{mask};({mask})')", number(value)), Type::Text)
            }
            ("LEN", [value]) => (format!("length({})", text(value)), Type::Number),
            ("FIND", [part, value]) => {
                (format!("nullif(strpos({}, {}), 0)", text(value), text(part)), Type::Number)
            }
            ("VALUE", [value]) => (number(value), Type::Number),
            ("ABS" | "SQRT" | "EXP" | "LN" | "LOG10" | "SIGN" | "SIN" | "COS" | "TAN", [value]) => {
                (format!("{lower}({})", number(value)), Type::Number)
            }
            ("INT", [value]) => (format!("floor({})", number(value)), Type::Number),
            ("ROUND" | "TRUNC", [value]) => (format!("{lower}({})", number(value)), Type::Number),
            ("ROUND" | "TRUNC", [value, digits]) => {
                (format!("{lower}({}, {})", number(value), integer(digits)), Type::Number)
            }
            ("ROUNDDOWN", [value, digits]) => {
                (format!("trunc({}, {})", number(value), integer(digits)), Type::Number)
            }
            ("POWER", [a, b]) => return Some(self.operate("^", a, b)),
            ("MOD", [a, b]) => {
                (format!("({0} - {1} * floor({0} / {1}))", number(a), number(b)), Type::Number)
            }
            ("PI", []) => ("pi()".into(), Type::Number),
            ("SUM", [_, ..]) => (format!("({})", list(&number, " + ")), Type::Number),
            ("MAX", [_, ..]) => (format!("greatest({})", list(&|term| term.0.clone(), ", ")), Type::Unknown),
            ("MIN", [_, ..]) => (format!("least({})", list(&|term| term.0.clone(), ", ")), Type::Unknown),
            ("YEAR" | "MONTH" | "DAY" | "HOUR" | "MINUTE" | "SECOND", [value]) => {
                (format!("{lower}({})", value.0), Type::Number)
            }
            ("TODAY", []) => ("cast(today() as timestamp)".into(), Type::Date),
            ("NOW", []) => ("localtimestamp()".into(), Type::Date),
            // A month or day past its end runs on into the next.
            ("DATE", [year, month, day]) => {
                let start = format!("make_timestamp({}, 1, 1, 0, 0, 0)", integer(year));
                (
                    format!(
                        "date_add('day', {} - 1, date_add('month', {} - 1, {start}))",
                        integer(day),
                        integer(month)
                    ),
                    Type::Date,
                )
            }
            _ => return None,
        };
        Some(Term(expression, kind))
    }
}

fn as_text(Term(value, kind): &Term) -> String {
    if *kind == Type::Text { value.clone() } else { format!("formula_text({value})") }
}

fn concat(terms: &[Term]) -> Term {
    Term(format!("concat({})", terms.iter().map(as_text).collect::<Vec<_>>().join(", ")), Type::Text)
}
