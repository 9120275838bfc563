//! The functions and operators, as tables. Each entry names its parameters, and makes a node of
//! arguments that fit them.

mod arithmetic;
mod bytes;
mod choice;
mod comparison;
mod java;
mod kettle;
mod masks;
mod membership;
mod number;
mod pattern;
mod string;
mod time;

pub(crate) use arithmetic::quotient_at;
use samovar_rows::{Kind, did_you_mean};

use crate::calendar::Clock;
use crate::call::Call;
use crate::node::{Bound, Node};
use crate::{convert, types};

const FAMILIES: [&[Function]; 10] = [
    arithmetic::FUNCTIONS,
    bytes::FUNCTIONS,
    choice::FUNCTIONS,
    java::FUNCTIONS,
    kettle::FUNCTIONS,
    masks::FUNCTIONS,
    number::FUNCTIONS,
    pattern::FUNCTIONS,
    string::FUNCTIONS,
    time::FUNCTIONS,
];

/// What syntax other than a call stands for.
const OPERATORS: [&[Function]; 7] = [
    arithmetic::OPERATORS,
    choice::OPERATORS,
    comparison::OPERATORS,
    membership::OPERATORS,
    pattern::OPERATORS,
    string::OPERATORS,
    time::OPERATORS,
];

/// Every name by which a function can be called.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    FAMILIES.into_iter().flatten().flat_map(|function| function.names).copied()
}

pub(crate) fn find(name: &str) -> Result<(&'static str, &'static Function), String> {
    let mut all = OPERATORS.into_iter().chain(FAMILIES).flatten();
    let named =
        |function: &'static Function| Some((*function.names.iter().find(|known| **known == name)?, function));
    all.find_map(named).ok_or_else(|| match name {
        "^" => "there is no operator `^`; use `power`".into(),
        _ if !name.contains(char::is_alphabetic) => format!("there is no operator `{name}`"),
        _ => format!("there is no function `{name}`; {}", did_you_mean(name, function_names())),
    })
}

pub(crate) fn apply(name: &str, args: Vec<Node>, clock: &Clock) -> Bound {
    let (name, function) = find(name)?;
    let parameter = |at: usize| function.parameters[at.min(function.parameters.len() - 1)];
    let fits = (function.fewest..=function.most).contains(&args.len())
        && args.iter().enumerate().all(|(at, arg)| parameter(at).accepts(arg));
    if !fits {
        let given: Vec<_> = args.iter().map(Node::type_name).collect();
        return Err(format!(
            "`{name}` takes ({}), but is given ({})",
            function.signature(),
            given.join(", ")
        ));
    }
    let args = args.into_iter().enumerate().map(|(at, arg)| parameter(at).admit(arg, clock));
    (function.bind)(Call::new(name, args.collect::<Result<_, _>>()?, clock))
}

pub(crate) struct Function {
    names: &'static [&'static str],
    parameters: &'static [Parameter],
    fewest: usize,
    most: usize,
    bind: fn(Call) -> Bound,
}

const fn function(
    names: &'static [&'static str],
    parameters: &'static [Parameter],
    bind: fn(Call) -> Bound,
) -> Function {
    Function { names, parameters, fewest: parameters.len(), most: parameters.len(), bind }
}

impl Function {
    /// Its last parameter may be left out.
    const fn last_optional(self) -> Self {
        Self { fewest: self.fewest - 1, ..self }
    }

    /// All but this many of its parameters may be left out.
    const fn needs(self, fewest: usize) -> Self {
        Self { fewest, ..self }
    }

    /// Its last parameter may be given many times.
    const fn last_repeats(self) -> Self {
        Self { most: usize::MAX, ..self }
    }

    fn signature(&self) -> String {
        let name = |(at, parameter): (usize, &Parameter)| match at < self.fewest {
            true => parameter.name().to_owned(),
            false => format!("[{}]", parameter.name()),
        };
        let names: Vec<_> = self.parameters.iter().enumerate().map(name).collect();
        names.join(", ") + if self.most == usize::MAX { ", ..." } else { "" }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameter {
    Any,
    Text,
    /// Any value, written as text.
    Spelled,
    Integer,
    /// An integer, bignumber or number, as it is.
    Numeric,
    /// Any of those, as a number.
    Float,
    Boolean,
    /// A date or a timestamp.
    Time,
}

impl Parameter {
    fn name(self) -> &'static str {
        match self {
            Self::Any | Self::Spelled => "any",
            Self::Text => "string",
            Self::Integer => "integer",
            Self::Numeric | Self::Float => "numeric",
            Self::Boolean => "boolean",
            Self::Time => "date or timestamp",
        }
    }

    fn accepts(self, arg: &Node) -> bool {
        arg.is_untyped()
            || match self {
                Self::Any | Self::Spelled => true,
                Self::Text => arg.kind() == Kind::String,
                Self::Integer => arg.kind() == Kind::Integer,
                Self::Numeric | Self::Float => types::is_numeric(arg.kind()),
                Self::Boolean => arg.kind() == Kind::Boolean,
                Self::Time => types::is_time(arg.kind()) || arg.as_text().is_some(),
            }
    }

    fn admit(self, arg: Node, clock: &Clock) -> Bound {
        let kind = match self {
            Self::Text | Self::Spelled => Kind::String,
            Self::Float => Kind::Number,
            Self::Boolean => Kind::Boolean,
            Self::Integer | Self::Numeric if arg.is_untyped() => Kind::Integer,
            Self::Time if arg.is_untyped() => Kind::Date,
            Self::Time => return convert::read_literal(arg, &types::plain(Kind::Date)),
            Self::Any | Self::Integer | Self::Numeric => return Ok(arg),
        };
        convert::coerce(arg, &types::plain(kind), clock)
    }
}
