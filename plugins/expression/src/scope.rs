//! The fields that expressions may name, and which of them they do.

use samovar_rows::{Field, Kind, find_field, same_name};

use crate::aggregate::Aggregates;
use crate::calendar::Clock;
use crate::node::{Bound, Node, Op, Source};
use crate::{bind, convert, syntax};

/// A checked expression.
pub struct Expression {
    pub(crate) node: Node,
    field: Field,
}

impl Expression {
    pub(crate) fn new(node: Node) -> Self {
        Self { field: node.field.clone(), node }
    }

    /// Names the field that it makes, without letting other expressions use that name.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.field.name = name.into();
        self
    }

    /// The type of its values. One that only names a field has all of that field's settings.
    pub fn field(&self) -> &Field {
        &self.field
    }
}

/// Compiles a step's expressions. Its errors are messages for their author.
pub struct Scope {
    fields: Vec<Field>,
    /// Where each field's column is, once an expression has named it.
    sources: Vec<Option<Source>>,
    reads: Vec<usize>,
    defined: usize,
    /// The field that `value` stands for.
    subject: Option<usize>,
    pub(crate) clock: Clock,
    pub(crate) aggregates: Option<Box<Aggregates>>,
}

impl Scope {
    /// `zone` is the run's, and `now` its start in microseconds since 1970.
    pub fn new(fields: &[Field], zone: &str, now: i64) -> Self {
        let clock = Clock { zone: zone.into(), now };
        Self {
            fields: fields.into(),
            sources: vec![None; fields.len()],
            reads: Vec::new(),
            defined: 0,
            subject: None,
            clock,
            aggregates: None,
        }
    }

    pub fn compile(&mut self, text: &str) -> Result<Expression, String> {
        bind::bind(self, &syntax::parse(text)?).map(Expression::new)
    }

    /// Compiles an expression in which `value` stands for the field of this name.
    pub fn compile_for(&mut self, name: &str, text: &str) -> Result<Expression, String> {
        self.subject = Some(find_field(&self.fields, name)?);
        let compiled = self.compile(text);
        self.subject = None;
        compiled
    }

    /// Compiles an expression that must be true or false.
    pub fn condition(&mut self, text: &str) -> Result<Expression, String> {
        let node = self.compile(text)?.node;
        bind::condition(node, &self.clock).map(Expression::new)
    }

    /// The expression that only names a field.
    pub fn field(&mut self, name: &str) -> Result<Expression, String> {
        self.source(name).map(Expression::new)
    }

    /// Casts an expression to a field's type. Text is read with the field's mask, and a value is
    /// written with it; where it has none, with the expression's own.
    pub fn convert(&self, expression: Expression, field: &Field) -> Result<Expression, String> {
        let node = convert::cast(expression.node, field, false, &self.clock)?;
        let field = match field.kind {
            Kind::String if expression.field.kind != Kind::String => {
                Field { length: field.length, ..Field::new(&field.name, Kind::String) }
            }
            _ => field.clone(),
        };
        Ok(Expression { node, field })
    }

    /// Lets later expressions name this one's result, hiding any field of that name. An evaluation
    /// must [`define`](crate::Evaluation::define) the same expressions in the same order.
    pub fn define(&mut self, name: &str, expression: Expression) -> Expression {
        let expression = expression.named(name);
        let source = Some(Source::Defined(self.defined));
        self.defined += 1;
        match self.fields.iter().position(|field| same_name(&field.name, name)) {
            Some(at) => (self.fields[at], self.sources[at]) = (expression.field.clone(), source),
            None => {
                self.fields.push(expression.field.clone());
                self.sources.push(source);
            }
        }
        expression
    }

    /// The input fields that a batch must hold, in this order.
    pub fn reads(&self) -> Vec<usize> {
        self.reads.clone()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|field| same_name(&field.name, name))
    }

    /// Reads a column that is none of its fields.
    pub(crate) fn result(&mut self, column: usize, field: Field) -> Node {
        self.reads.push(column);
        Node::new(field, Op::Source(Source::Read(self.reads.len() - 1)), Vec::new())
    }

    pub(crate) fn source(&mut self, name: &str) -> Bound {
        if !self.has(name) && self.aggregates.as_ref().is_some_and(|aggregates| aggregates.rows.has(name)) {
            return Err(format!("`{name}` is no key, so it must be in an aggregate such as `first({name})`"));
        }
        let subject = self.subject.filter(|_| same_name(name, "value"));
        let at = subject.map_or_else(|| find_field(&self.fields, name), Ok)?;
        let source = *self.sources[at].get_or_insert_with(|| {
            self.reads.push(at);
            Source::Read(self.reads.len() - 1)
        });
        Ok(Node::new(self.fields[at].clone(), Op::Source(source), Vec::new()))
    }
}
