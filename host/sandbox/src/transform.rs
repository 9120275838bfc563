use std::sync::Arc;

use samovar_rows::{Batch, Column};
use wasmtime::component::{ResourceAny, TypedFunc};

use crate::bindings::step as wit;
use crate::borrowed::{BatchRef, PushedRef};
use crate::instance::{Instance, Phase};
use crate::verify::{self, Shape};
use crate::{Plugin, Reject, Report, Scope, Setup, StepError, StepPlan};

/// A batch on its way into a transform. See the contract's `pushed`.
pub struct Pushed<'a> {
    pub rows: usize,
    pub columns: Vec<&'a Column>,
    pub first: u64,
    pub offsets: Option<&'a [u32]>,
}

#[derive(Debug)]
pub struct Emitted {
    pub port: usize,
    /// The produced columns.
    pub batch: Batch,
    /// The rows of the batch just pushed that these continue. None: one for one, or no such batch.
    pub continues: Option<Vec<u32>>,
}

#[derive(Debug)]
pub enum Next {
    Rows(Emitted),
    Rejects(Vec<Reject>),
    /// Inputs that have not ended: at least one.
    Wants(Vec<usize>),
    Idle(u32),
    End,
}

type Push<'a> = TypedFunc<(ResourceAny, u32, Option<PushedRef<'a>>), (Result<(), Report>,)>;

/// One running copy of a transform.
pub struct Transform {
    instance: Instance,
    guest: wit::Guest,
    this: ResourceAny,
    outputs: Vec<Shape>,
    open_inputs: Vec<usize>,
    /// Whether what it emits must continue rows of its first input.
    continues_rows: bool,
    /// The rows in the batch that its output may continue.
    in_hand: Option<usize>,
}

impl Transform {
    pub async fn start(
        plugin: &Plugin,
        setup: &Setup,
        plan: &StepPlan,
        scope: Arc<Scope>,
    ) -> Result<Self, StepError> {
        let indices = plugin.step.as_ref().ok_or_else(|| StepError::breach("it does not export `step`"))?;
        let (mut instance, guest) = Instance::start(&plugin.pre, scope, Phase::Running, |store, instance| {
            indices.load(store, instance)
        })
        .await?;
        let (transform, lowered) = (guest.transform(), setup.lower());
        let this = instance.call(|store| transform.call_init(store, &lowered, &plan.memo, None)).await??;
        Ok(Self {
            instance,
            guest,
            this,
            outputs: (0..plan.outputs.len()).map(|port| Shape::new(plan, setup, port)).collect(),
            open_inputs: (0..plan.inputs.len()).collect(),
            continues_rows: plan.continues_rows(),
            in_hand: None,
        })
    }

    /// Gives an input a batch, or with None ends it.
    pub async fn push(&mut self, port: usize, pushed: Option<Pushed<'_>>) -> Result<(), StepError> {
        self.in_hand = pushed.as_ref().filter(|_| port == 0 && self.continues_rows).map(|pushed| pushed.rows);
        if pushed.is_none() {
            self.open_inputs.retain(|&open| open != port);
        }
        let pushed = pushed.map(|Pushed { rows, columns, first, offsets }| PushedRef {
            batch: BatchRef::new(rows, &columns),
            first,
            offsets,
        });
        let push: Push = self
            .guest
            .transform()
            .func_push()
            .func()
            .typed(self.instance.store())
            .map_err(StepError::breach)?;
        Ok(self.instance.call(|store| push.call_async(store, (self.this, port as u32, pushed))).await?.0?)
    }

    pub async fn pull(&mut self) -> Result<Next, StepError> {
        let transform = self.guest.transform();
        Ok(match self.instance.call(|store| transform.call_pull(store, self.this)).await?? {
            wit::Next::Rows(emitted) => Next::Rows(self.verify_emitted(emitted)?),
            wit::Next::Rejects(rejects) if self.continues_rows => {
                Next::Rejects(verify::rejects(rejects, Some(self.in_hand.unwrap_or(0)))?)
            }
            wit::Next::Rejects(rejects) => Next::Rejects(verify::rejects(rejects, None)?),
            wit::Next::Wants(ports) => {
                self.in_hand = None;
                let wanted: Vec<_> =
                    self.open_inputs.iter().copied().filter(|&port| ports.contains(&(port as u32))).collect();
                if wanted.is_empty() {
                    return Err(StepError::breach("it wants input, but from no port that is still open"));
                }
                Next::Wants(wanted)
            }
            wit::Next::Idle(milliseconds) => Next::Idle(milliseconds),
            wit::Next::End => Next::End,
        })
    }

    fn verify_emitted(
        &self,
        wit::Emitted { port, batch, continues }: wit::Emitted,
    ) -> Result<Emitted, StepError> {
        let port = port as usize;
        let shape =
            self.outputs.get(port).ok_or_else(|| StepError::breach(format!("it has no output {port}")))?;
        let batch = shape.batch(batch)?;
        if !self.continues_rows {
            return Ok(Emitted { port, batch, continues: None });
        }
        verify::continues(continues.as_deref(), batch.rows, self.in_hand)?;
        Ok(Emitted { port, batch, continues })
    }
}
