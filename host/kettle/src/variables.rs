//! Kettle's `%%name%%`, `${name}` and `$[hex]`.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value;

/// Stands for the `$` of a reference to a parameter, until [`finish`] has escaped all other text.
/// XML cannot hold this character.
const REFERENCE: char = '\u{ffff}';
/// Values may use one another, so this bounds what one text can grow to.
const MOST_SUBSTITUTIONS: usize = 1000;
const MOST_DEPTH: usize = 50;

#[derive(Default)]
pub struct Variables {
    /// Facts about the file, which are always put in.
    pub internal: HashMap<String, String>,
    pub values: HashMap<String, String>,
    /// The names of the file's parameters and the given variables, which a called file may inherit.
    pub inheritable: Vec<String>,
    pub keeps_references: bool,
    /// The parameters that the translation refers to.
    pub referenced: RefCell<IndexSet<String>>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).or_else(|| self.internal.get(name)).map(String::as_str)
    }

    /// Puts in each variable's value or a reference to it. An unknown name stays as written.
    pub fn expand(&self, text: &str) -> String {
        if !self.keeps_references {
            return self.present_value(text).0;
        }
        hexadecimal(&substitute(text, |name| {
            Some(self.internal.get(name).cloned().unwrap_or_else(|| {
                self.referenced.borrow_mut().insert(name.to_owned());
                format!("{REFERENCE}{{{name}}}")
            }))
        }))
    }

    pub fn would_refer(&self, text: &str) -> bool {
        self.keeps_references
            && substitute(text, |name| (!self.internal.contains_key(name)).then(String::new)) != text
    }

    /// The text with values put in, and whether every variable had one.
    pub fn present_value(&self, text: &str) -> (String, bool) {
        let is_known = Cell::new(true);
        let value = self.resolve(text, 0, &Cell::new(0), &is_known);
        (hexadecimal(&value), is_known.get())
    }

    fn resolve(&self, text: &str, depth: usize, count: &Cell<usize>, is_known: &Cell<bool>) -> String {
        substitute(text, |name| {
            count.set(count.get() + 1);
            let value = self.get(name).filter(|_| depth < MOST_DEPTH && count.get() <= MOST_SUBSTITUTIONS);
            is_known.set(is_known.get() && value.is_some());
            value.map(|value| self.resolve(value, depth + 1, count, is_known))
        })
    }
}

fn substitute(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    // Two percent signs also occur in masks and patterns, where what lies between them is no name.
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    let text = replace(text, "%%", "%%", |name| Some(name).filter(is_name).and_then(&value_of));
    replace(&text, "${", "}", value_of)
}

fn hexadecimal(text: &str) -> String {
    replace(text, "$[", "]", |codes| {
        codes.split(',').map(|code| u8::from_str_radix(code.trim(), 16).ok().map(char::from)).collect()
    })
}

fn replace(mut text: &str, open: &str, close: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut replaced = String::new();
    while let Some((before, after)) = text.split_once(open)
        && let Some((name, rest)) = after.split_once(close)
    {
        replaced += before;
        replaced += &value_of(name).unwrap_or_else(|| [open, name, close].concat());
        text = rest;
    }
    replaced + text
}

pub fn has_reference(text: &str) -> bool {
    text.contains(REFERENCE)
}

/// Text as a native config holds it.
pub fn native(text: &str) -> String {
    text.replace("${", "$${").replace(REFERENCE, "$")
}

/// Makes a native config of a translator's, leaving out the keys that it set to null.
pub fn finish(config: &mut Value) {
    match config {
        Value::String(text) => *text = native(text),
        Value::Array(items) => items.iter_mut().for_each(finish),
        Value::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(finish);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str, keeps_references: bool) -> String {
        let pairs = |pairs: &[(&str, &str)]| pairs.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        let values = pairs(&[("a", "${b}/x"), ("b", "top"), ("loop", "${loop}${loop}")]);
        let internal = pairs(&[("Internal.Name", "orders")]);
        native(&Variables { internal, values, keeps_references, ..Variables::default() }.expand(text))
    }

    #[test]
    fn values_expand_in_turn_and_unknown_names_stay() {
        assert_eq!(
            expand("%%a%% ${a} $[41,09] ${nope} 5%% or 6%%", false),
            "top/x top/x A\t $${nope} 5%% or 6%%"
        );
        assert!(expand("${loop}", false).len() < 100_000);
    }

    #[test]
    fn references_stay_but_facts_about_the_file_do_not() {
        assert_eq!(expand("%%a%% ${nope} ${Internal.Name}", true), "${a} ${nope} orders");
    }
}
