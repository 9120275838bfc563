//! The step types that have a translation, a file for each family.

mod calculator;
mod fields;
mod flow;
mod grouping;
mod joins;
mod mapping;
mod nulls;
mod reshape;
mod sources;
mod strings;
mod validator;

use crate::step::Step;

/// How the name of an input starts if it only shows when a step has ended.
pub(crate) const WATCH: &str = "after ";

const FAMILIES: [&[StepType]; 11] = [
    calculator::TYPES,
    fields::TYPES,
    flow::TYPES,
    grouping::TYPES,
    joins::TYPES,
    mapping::TYPES,
    nulls::TYPES,
    reshape::TYPES,
    sources::TYPES,
    strings::TYPES,
    validator::TYPES,
];

pub struct StepType {
    /// Its names in Kettle's and Hop's files.
    pub ids: &'static [&'static str],
    /// The native step that does its work.
    pub native: &'static str,
    pub(crate) translate: fn(&mut Step),
    pub(crate) input: Input,
    pub(crate) copies: Copies,
}

/// What a step does when no rows can reach it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    /// Nothing.
    Needed,
    /// It emits a row, but only if it has no hop to wait on.
    Optional,
    /// It may emit rows.
    Unneeded,
}

/// What comes of running several copies of a step in Kettle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Copies {
    /// The same rows as from one.
    Agree,
    /// What one copy gives is among the results that several may give.
    AsOne,
    Differ,
}

const fn step_type(ids: &'static [&'static str], native: &'static str, translate: fn(&mut Step)) -> StepType {
    StepType { ids, native, translate, input: Input::Needed, copies: Copies::Agree }
}

impl StepType {
    const fn input(self, input: Input) -> Self {
        Self { input, ..self }
    }

    const fn copies(self, copies: Copies) -> Self {
        Self { copies, ..self }
    }
}

pub fn step_types() -> impl Iterator<Item = &'static StepType> {
    FAMILIES.into_iter().flatten()
}

pub(crate) fn find(id: &str) -> Option<&'static StepType> {
    step_types().find(|known| known.ids.iter().any(|known| known.eq_ignore_ascii_case(id)))
}
