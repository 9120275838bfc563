use samovar_sdk::{
    Error, Field, Fields, Kind, Plan, Result, Row, RowOutput, RowTransform, Setup, Spread, Step,
};

/// Adds the domain of an email address.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Domain {
    /// The field that holds the address.
    field: String,
}

impl Step for Domain {
    type Config = Self;

    fn new(config: Self, setup: &Setup) -> Result<(Plan, Self)> {
        let email = setup.field_of(Kind::String, &config.field, "/field")?;
        let output = Fields::carried(setup.fields()).produce(Field::new("domain", Kind::String));
        Ok((Plan::transform([email], Spread::Any, output), config))
    }
}

impl RowTransform for Domain {
    fn row(&mut self, row: Row, output: &mut RowOutput) -> Result<()> {
        let domain = |email: &str| match email.rsplit_once('@') {
            Some((_, domain)) => Ok(domain.to_ascii_lowercase()),
            None => Err(Error::row(&self.field, format!("{email:?} has no @"))),
        };
        output.emit(&[row.get::<Option<&str>>(0)?.map(domain).transpose()?.into()])
    }
}
