use std::sync::Arc;

use wasmtime::component::{Component, InstancePre};

use crate::bindings::{data_connector, pack, step};
use crate::capability::{Capabilities, Host};
use crate::instance::{Instance, Phase};
use crate::{LoadError, Role, Scope, Setup, StepError, StepPlan, StepType};

/// Of one step's plan.
const MOST_ERRORS: usize = 200;

/// A compiled component, and the step types in it.
pub struct Plugin {
    pub(crate) pre: InstancePre<Host>,
    pack: pack::GuestIndices,
    pub(crate) connector: Option<data_connector::GuestIndices>,
    pub(crate) step: Option<step::GuestIndices>,
    step_types: Vec<StepType>,
    digest: String,
    contract_version: String,
}

impl Plugin {
    pub const CONTRACT_VERSION: &str = "1.0.0";

    pub(crate) async fn new(
        component: &Component,
        capabilities: &Capabilities,
        digest: &str,
    ) -> Result<Self, LoadError> {
        let contract_version = contract_version(component)?;
        let pre = capabilities.link(component).map_err(LoadError::contract)?;
        let mut plugin = Self {
            digest: digest.to_owned(),
            contract_version,
            pack: pack::GuestIndices::new(&pre).map_err(LoadError::contract)?,
            connector: data_connector::GuestIndices::new(&pre).ok(),
            step: step::GuestIndices::new(&pre).ok(),
            step_types: Vec::new(),
            pre,
        };
        let (mut instance, pack) = plugin.open_pack(Arc::new(Scope::bare())).await?;
        let description = instance.call(|store| pack.call_describe(store)).await?;
        plugin.step_types = StepType::parse_all(&description).map_err(LoadError::Contract)?;
        for StepType { name, role, .. } in &plugin.step_types {
            let missing = match role {
                Role::Reader if plugin.connector.is_none() => "data-connector",
                Role::Transform if plugin.step.is_none() => "step",
                _ => continue,
            };
            return Err(LoadError::Contract(format!(
                "`{name}` is a {role}, but it does not export `{missing}`"
            )));
        }
        Ok(plugin)
    }

    /// Its SHA-256, in hexadecimal.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The version of the WIT package that it was built for.
    pub fn contract_version(&self) -> &str {
        &self.contract_version
    }

    /// The interfaces that it can call, though only as far as a step's grants allow.
    pub fn imports(&self) -> Vec<String> {
        let component = self.pre.component();
        component.component_type().imports(component.engine()).map(|(name, _)| name.to_owned()).collect()
    }

    /// The step types that a pipeline can name.
    pub fn public_step_types(&self) -> impl Iterator<Item = &StepType> {
        self.step_types.iter().filter(|step_type| !step_type.internal)
    }

    pub fn step_type(&self, name: &str) -> Option<&StepType> {
        self.step_types.iter().find(|step_type| step_type.name == name)
    }

    /// Asks for a step's plan, in an instance that can read but not write.
    pub async fn prepare(&self, setup: &Setup, scope: Arc<Scope>) -> Result<StepPlan, Vec<StepError>> {
        let no_such_type = || vec![StepError::breach(format!("it has no step type `{}`", setup.step_type))];
        let role = self.step_type(&setup.step_type).ok_or_else(no_such_type)?.role;
        let (mut instance, pack) = self.open_pack(scope).await.map_err(|error| vec![error])?;
        let lowered = setup.lower();
        let prepared = instance.call(|store| pack.call_prepare(store, &lowered)).await;
        match prepared.map_err(|error| vec![error])? {
            Ok(plan) => StepPlan::verify(plan, setup, role).map_err(|fault| vec![StepError::breach(fault)]),
            Err(reports) if reports.is_empty() => {
                Err(vec![StepError::breach("`prepare` failed and gave no error")])
            }
            Err(reports) => Err(reports.into_iter().take(MOST_ERRORS).map(StepError::from).collect()),
        }
    }

    async fn open_pack(&self, scope: Arc<Scope>) -> Result<(Instance, pack::Guest), StepError> {
        Instance::start(&self.pre, scope, Phase::Planning, |store, instance| self.pack.load(store, instance))
            .await
    }
}

/// Later minor versions only add, so such a plugin loads unless it imports what is new.
fn contract_version(component: &Component) -> Result<String, LoadError> {
    let component_type = component.component_type();
    let mut exports = component_type.exports(component.engine());
    let version = exports
        .find_map(|(name, _)| name.strip_prefix("samovar:plugin/pack@"))
        .ok_or(LoadError::NotAPlugin)?;
    let major = |version: &str| version.split('.').next().map(str::to_owned);
    if major(version) == major(Plugin::CONTRACT_VERSION) {
        Ok(version.to_owned())
    } else {
        Err(LoadError::Version(version.to_owned()))
    }
}
