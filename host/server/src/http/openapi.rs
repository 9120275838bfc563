//! The OpenAPI document, made from the types of each handler's arguments and result.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::guard::{Needs, Rule};
use crate::error::ApiError;

/// An argument or a result that says what it adds to its operation.
pub trait Describe {
    fn describe(_: &mut Operation) {}
}

impl<T> Describe for axum::Extension<T> {}

impl<T: Describe> Describe for Result<T, ApiError> {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
    }
}

/// A handler whose arguments and result all describe themselves.
pub trait Signature<Arguments> {
    fn describe(operation: &mut Operation);
}

macro_rules! signature {
    ($($argument:ident)*) => {
        impl<F, R, $($argument: Describe),*> Signature<($($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> R,
            R: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation) {
                $($argument::describe(operation);)*
                R::Output::describe(operation);
            }
        }
    };
}

signature!(A);
signature!(A B);
signature!(A B C);
signature!(A B C D);

pub struct Operation<'a> {
    value: Value,
    parameters: Vec<Value>,
    schemas: &'a mut SchemaGenerator,
}

impl Operation<'_> {
    pub fn schema<T: JsonSchema>(&mut self) -> Value {
        self.schemas.subschema_for::<T>().into()
    }

    pub fn parameter(&mut self, place: &str, name: &str, schema: Value) {
        self.parameters
            .push(json!({"in": place, "name": name, "required": place == "path", "schema": schema}));
    }

    /// A query parameter for each of a struct's fields.
    pub fn query<T: JsonSchema>(&mut self) {
        let schema = T::json_schema(self.schemas);
        for (name, schema) in schema.as_value()["properties"].as_object().into_iter().flatten() {
            self.parameter("query", name, schema.clone());
        }
    }

    pub fn takes(&mut self, media_type: &str, schema: Value) {
        self.value["requestBody"]["content"][media_type] = json!({"schema": schema});
    }

    pub fn gives(&mut self, status: &str, description: &str, content: Option<(&str, Value)>) {
        let response = &mut self.value["responses"][status];
        response["description"] = description.into();
        if let Some((media_type, schema)) = content {
            response["content"][media_type] = json!({"schema": schema});
        }
    }
}

pub struct Description {
    paths: Value,
    schemas: SchemaGenerator,
}

impl Default for Description {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { paths: Value::Null, schemas: settings.into_generator() }
    }
}

impl Description {
    pub fn add<H: Signature<Arguments>, Arguments>(&mut self, rule: &Rule, summary: &str) {
        let mut names = std::any::type_name::<H>().rsplit("::").filter(|name| *name != "api");
        let (function, module) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let value = json!({
            "operationId": format!("{module}_{function}"),
            "tags": [module],
            "summary": summary,
            "description": format!("Needs {}.", rule.needs),
            "security": if let Needs::Nothing = rule.needs { json!([]) } else { json!([{"token": []}]) },
        });
        let mut operation = Operation { value, parameters: Vec::new(), schemas: &mut self.schemas };
        let path = rule.path.replace('*', "");
        for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
            operation.parameter("path", name, json!({"type": "string", "minLength": 1}));
        }
        H::describe(&mut operation);
        let error = operation.schema::<ApiError>();
        operation.gives("default", "A refusal or a failure", Some((ApiError::MEDIA_TYPE, error)));
        operation.value["parameters"] = operation.parameters.into();
        self.paths[path][rule.method.as_str().to_lowercase()] = operation.value;
    }

    pub fn finish(mut self) -> Value {
        json!({
            "openapi": "3.1.0",
            "info": {"title": "Samovar", "version": env!("CARGO_PKG_VERSION")},
            "paths": self.paths,
            "components": {
                "schemas": self.schemas.take_definitions(true),
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        })
    }
}
