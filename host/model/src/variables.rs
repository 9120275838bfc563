//! `${name}` in a config's text.

use indexmap::IndexMap;
use samovar_rows::{closest, did_you_mean};

use crate::{Parameter, Pipeline, Pointer, Problem};

const MOST_BYTES: usize = 16 << 20;

/// The language of the text that a variable lands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    /// A value must not become code.
    Sql,
}

#[derive(Clone, Debug)]
struct Variable {
    /// None for a parameter that has no default and was not set.
    value: Option<String>,
    splice: bool,
}

/// The variables of one run.
#[derive(Clone, Debug, Default)]
pub struct Variables(IndexMap<String, Variable>);

impl Variables {
    /// A pipeline's parameters, with the values `given` for a run. A default may use variables
    /// that stand before it; a given value is taken as it is.
    pub fn resolve(pipeline: &Pipeline, given: &[(String, String)], problems: &mut Vec<Problem>) -> Self {
        let set = |(name, value): &(String, String)| {
            (name.clone(), Variable { value: Some(value.clone()), splice: false })
        };
        let mut variables = Self(given.iter().map(set).collect());
        for (name, parameter) in &pipeline.parameters {
            let (default, splice) = match parameter {
                Parameter::Default(default) => (default, false),
                Parameter::Described { default, splice, .. } => (default, *splice),
            };
            let value = variables.get(name).map(str::to_owned).or_else(|| {
                let at = Pointer::default().child("parameters").child(name);
                let expanded = variables.expand(default.as_ref()?, Syntax::Plain);
                expanded.map_err(|message| problems.push(Problem::mistake(&at, message))).ok()
            });
            variables.0.insert(name.clone(), Variable { value, splice });
        }
        problems.extend(given.iter().filter_map(|(name, _)| unused(pipeline, name)));
        variables
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.value.as_deref()
    }

    /// Replaces each `${name}`. `$${` stands for `${`.
    pub fn expand(&self, text: &str, syntax: Syntax) -> Result<String, String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some(start) = rest.find("${") {
            let (before, after) = (&rest[..start], &rest[start + 2..]);
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            expanded.push_str(before);
            let (name, after) = after.split_once('}').ok_or("`${` has no `}`; write `$${` to mean itself")?;
            let (value, splice) = self.lookup(name)?;
            if syntax == Syntax::Sql && !splice {
                let value = as_sql_value(name, value, &expanded)?;
                expanded.push_str(&value);
            } else {
                expanded.push_str(value);
            }
            if expanded.len() > MOST_BYTES {
                return Err(format!("this expands to over {} MiB", MOST_BYTES >> 20));
            }
            rest = after;
        }
        Ok(expanded + rest)
    }

    fn lookup(&self, name: &str) -> Result<(&str, bool), String> {
        match self.0.get(name) {
            Some(Variable { value: Some(value), splice }) => Ok((value, *splice)),
            Some(_) => Err(format!("the parameter `{name}` has no value; set it with `--var {name}=...`")),
            None if self.0.is_empty() => {
                Err(format!("there is no variable `{name}`; add it to `parameters`"))
            }
            None => Err(format!("there is no variable `{name}`; {}", did_you_mean(name, self.0.keys()))),
        }
    }
}

/// A mistyped name must not let a run go ahead on the default, which may be someone's output.
fn unused(pipeline: &Pipeline, name: &str) -> Option<Problem> {
    let (at, message) = (
        Pointer::default().child("parameters"),
        format!("the pipeline has no use for the variable `{name}`"),
    );
    (!pipeline.uses_variable(name)).then(|| match closest(name, pipeline.parameters.keys()) {
        Some(meant) => Problem::mistake(&at, format!("{message}; did you mean `{meant}`?")),
        None => Problem::warning(&at, message),
    })
}

/// Where the end of some SQL text lies.
enum SqlPlace {
    Code,
    Quoted(&'static str),
    Comment,
}

fn place_after(mut sql: &str) -> SqlPlace {
    const PAIRS: [(&str, &str); 5] = [("'", "'"), ("\"", "\""), ("`", "`"), ("--", "\n"), ("/*", "*/")];
    loop {
        let openings = PAIRS.iter().filter_map(|&(open, close)| Some((sql.find(open)?, open, close)));
        let Some((at, open, close)) = openings.min() else { return SqlPlace::Code };
        match sql[at + open.len()..].split_once(close) {
            Some((_, rest)) => sql = rest,
            None if open == close => return SqlPlace::Quoted(close),
            None => return SqlPlace::Comment,
        }
    }
}

/// Whether a value stays one value where SQL has it outside quotes.
pub fn is_name_or_number(value: &str) -> bool {
    let word = value.strip_prefix('-').unwrap_or(value);
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_.".contains(c))
}

/// Spells a value so that, placed after `before`, it stays one value.
fn as_sql_value(name: &str, value: &str, before: &str) -> Result<String, String> {
    match place_after(before) {
        SqlPlace::Quoted(quote) => Ok(value.replace(quote, &quote.repeat(2))),
        SqlPlace::Comment => Ok(String::new()),
        // The space keeps `1-${n}` from becoming a comment.
        SqlPlace::Code if is_name_or_number(value) => Ok(value.replace('-', " -")),
        SqlPlace::Code => Err(format!(
            "outside quotes, `{name}` must be a name or a number; write '${{{name}}}' to use it as text, \
             or declare the parameter with `splice: true` to use it as code"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    fn expand(text: &str, syntax: Syntax) -> Result<String, String> {
        let yaml = "
            parameters: {dir: in, file: '${dir}/a.csv', n: -5, must: , code: {default: a or b, splice: true}}
            steps: [{name: a, type: b, grants: {variables: who}}]";
        let mut problems = Vec::new();
        let pipeline = Pipeline::read(&Document::parse(yaml), &mut problems).unwrap();
        let given = [("dir".into(), "data".into()), ("who".into(), "o'brien ${n}".into())];
        let variables = Variables::resolve(&pipeline, &given, &mut problems);
        assert_eq!(problems, []);
        variables.expand(text, syntax)
    }

    #[test]
    fn defaults_use_given_values_and_given_values_stay_literal() {
        assert_eq!(
            expand("${file} ${who} $${n} $5", Syntax::Plain).unwrap(),
            "data/a.csv o'brien ${n} ${n} $5"
        );
    }

    #[test]
    fn unknown_and_unset_names_are_errors() {
        assert!(expand("${fiel}", Syntax::Plain).unwrap_err().contains("did you mean `file`?"));
        assert!(expand("${must}", Syntax::Plain).unwrap_err().contains("--var must="));
    }

    #[test]
    fn a_value_never_becomes_sql() {
        assert_eq!(expand("name = '${who}'", Syntax::Sql).unwrap(), "name = 'o''brien ${n}'");
        assert_eq!(expand("-- it's ${who}\n1-${n}", Syntax::Sql).unwrap(), "-- it's \n1- -5");
        assert!(expand("'it''s' = ${who}", Syntax::Sql).unwrap_err().contains("outside quotes"));
        assert_eq!(expand("not (${code})", Syntax::Sql).unwrap(), "not (a or b)");
    }
}
