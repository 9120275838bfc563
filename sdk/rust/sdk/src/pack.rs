use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Error, Plan, Reader, Result, Setup, Transform, Writer};

/// What every step has: a config, and a plan that follows from it.
pub trait Step: Sized + 'static {
    /// Its schema validates the pipeline and draws the form. Its doc comment is the step's
    /// reference page, whose first paragraph is the summary.
    type Config: DeserializeOwned + JsonSchema;

    /// The inputs that a transform or writer always has.
    const INPUTS: &[Port] = &[Port::new("main")];
    /// The outputs that a transform or reader always has.
    const OUTPUTS: &[Port] = &[Port::new("main")];

    /// Called once to plan the run, and again for each copy. It may read, but never writes.
    fn new(config: Self::Config, setup: &Setup) -> Result<(Plan, Self)>;

    /// Called on each copy before its first row: the place to create files.
    fn start(&mut self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Port {
    name: &'static str,
    optional: bool,
}

impl Port {
    pub const fn new(name: &'static str) -> Self {
        Self { name, optional: false }
    }

    /// A port that pipelines often leave unconnected.
    pub const fn optional(name: &'static str) -> Self {
        Self { name, optional: true }
    }
}

pub(crate) enum Behaviour {
    Reader(Box<dyn Reader>),
    Writer(Box<dyn Writer>),
    Transform(Box<dyn Transform>),
}

/// Whether a step is being made to plan with or to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Plan,
    Run,
}

type Constructor = fn(&str, &Setup, Purpose) -> Result<(Plan, Behaviour)>;

/// An entry of a [`pack!`](crate::pack!).
pub struct StepType {
    role: &'static str,
    inputs: &'static [Port],
    outputs: &'static [Port],
    internal: bool,
    schema: fn() -> schemars::Schema,
    pub(crate) construct: Constructor,
}

impl StepType {
    pub const fn reader<S: Step + Reader>() -> Self {
        let reader = Self::of::<S>("reader", |config, setup, purpose| {
            construct::<S>(config, setup, purpose).map(|(plan, step)| (plan, Behaviour::Reader(step)))
        });
        Self { inputs: &[], ..reader }
    }

    pub const fn writer<S: Step + Writer>() -> Self {
        let writer = Self::of::<S>("writer", |config, setup, purpose| {
            construct::<S>(config, setup, purpose).map(|(plan, step)| (plan, Behaviour::Writer(step)))
        });
        Self { outputs: &[], ..writer }
    }

    pub const fn transform<S: Step + Transform>() -> Self {
        Self::of::<S>("transform", |config, setup, purpose| {
            construct::<S>(config, setup, purpose).map(|(plan, step)| (plan, Behaviour::Transform(step)))
        })
    }

    /// A writer whose copies encode chunks at once, for a second stage to write in order.
    pub const fn encoder<S: Step + Transform>() -> Self {
        Self { role: "writer", outputs: &[], ..Self::transform::<S>() }
    }

    /// Marks a second stage, which a pipeline cannot name.
    #[must_use]
    pub const fn internal(self) -> Self {
        Self { internal: true, ..self }
    }

    /// The names that a pipeline can use, with spaces between and after them.
    #[doc(hidden)]
    pub const fn list<const N: usize>(mut step_types: &[(&str, StepType)]) -> [u8; N] {
        let mut list = [b' '; N];
        let mut free = list.as_mut_slice();
        while let [(name, step_type), rest @ ..] = step_types {
            let (slot, after) = free.split_at_mut(name.len() + 1);
            if !step_type.internal {
                slot.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
            }
            (free, step_types) = (after, rest);
        }
        list
    }

    const fn of<S: Step>(role: &'static str, construct: Constructor) -> Self {
        Self { role, inputs: S::INPUTS, outputs: S::OUTPUTS, internal: false, schema: schema::<S>, construct }
    }

    pub(crate) fn describe(&self, name: &str) -> serde_json::Value {
        let Self { role, inputs, outputs, internal, schema, .. } = self;
        json!({
            "name": name, "role": role, "inputs": inputs, "outputs": outputs, "internal": internal,
            "config": schema(),
        })
    }
}

fn schema<S: Step>() -> schemars::Schema {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<S::Config>()
}

fn construct<S: Step>(config: &str, setup: &Setup, purpose: Purpose) -> Result<(Plan, Box<S>)> {
    let config = serde_json::from_str(config).map_err(|error| Error::config("", error))?;
    let (plan, mut step) = S::new(config, setup)?;
    if purpose == Purpose::Run {
        step.start()?;
    }
    Ok((plan, Box::new(step)))
}

/// Makes the crate a plugin that holds these step types.
///
/// ```text
/// samovar_sdk::pack! {
///     "redis-input" => StepType::reader::<RedisInput>(),
///     "redis-output" => StepType::writer::<RedisOutput>(),
/// }
/// ```
#[macro_export]
macro_rules! pack {
    ($($name:literal => $step_type:expr),+ $(,)?) => {
        #[doc(hidden)]
        pub struct ThisPack;

        impl $crate::exports::Pack for ThisPack {
            const STEP_TYPES: &[(&str, $crate::StepType)] = &[$(($name, $step_type)),+];
        }

        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code)]
        const _: () = {
            type Component = $crate::exports::Exports<ThisPack>;
            $crate::bindings::export!(Component);

            // Lets a build list the step types without running the plugin.
            const STEP_TYPES: &[(&str, $crate::StepType)] = <ThisPack as $crate::exports::Pack>::STEP_TYPES;
            #[used]
            #[unsafe(link_section = "samovar-step-types")]
            static NAMES: [u8; 0 $(+ $name.len() + 1)+] = $crate::StepType::list(STEP_TYPES);
        };
    };
}
