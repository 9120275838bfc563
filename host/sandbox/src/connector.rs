//! Readers and writers.

use std::sync::Arc;

use samovar_rows::{Batch, Column};
use wasmtime::component::{ResourceAny, TypedFunc};

use crate::bindings::data_connector as wit;
pub use crate::bindings::data_connector::Division;
use crate::borrowed::BatchRef;
use crate::instance::{Instance, Phase};
use crate::verify::{self, Shape};
use crate::{Plugin, Reject, Report, Scope, Setup, StepError, StepPlan};

async fn open(plugin: &Plugin, scope: Arc<Scope>) -> Result<(Instance, wit::Guest), StepError> {
    let indices =
        plugin.connector.as_ref().ok_or_else(|| StepError::breach("it does not export `data-connector`"))?;
    Instance::start(&plugin.pre, scope, Phase::Running, |store, instance| indices.load(store, instance)).await
}

#[derive(Debug)]
pub enum Delivery {
    Rows(Batch),
    Rejects(Vec<Reject>),
    Position(Vec<u8>),
    Idle(u32),
    End,
}

/// One running copy of a reader.
pub struct Reader {
    instance: Instance,
    guest: wit::Guest,
    this: ResourceAny,
    shape: Shape,
}

impl Reader {
    pub async fn start(
        plugin: &Plugin,
        setup: &Setup,
        plan: &StepPlan,
        scope: Arc<Scope>,
    ) -> Result<Self, StepError> {
        let (mut instance, guest) = open(plugin, scope).await?;
        let (reader, lowered) = (guest.reader(), setup.lower());
        let this = instance.call(|store| reader.call_init(store, &lowered, &plan.memo, None)).await??;
        Ok(Self { instance, guest, this, shape: Shape::new(plan, setup, 0) })
    }

    pub async fn next_split(&mut self) -> Result<Division, StepError> {
        let reader = self.guest.reader();
        Ok(self.instance.call(|store| reader.call_next_split(store, self.this)).await??)
    }

    pub async fn open_split(&mut self, split: Vec<u8>) -> Result<(), StepError> {
        let reader = self.guest.reader();
        Ok(self.instance.call(|store| reader.call_open_split(store, self.this, &split)).await??)
    }

    pub async fn read(&mut self) -> Result<Delivery, StepError> {
        let reader = self.guest.reader();
        Ok(match self.instance.call(|store| reader.call_read(store, self.this)).await?? {
            wit::Delivery::Rows(batch) => Delivery::Rows(self.shape.batch(batch)?),
            wit::Delivery::Rejects(rejects) => Delivery::Rejects(verify::rejects(rejects, None)?),
            wit::Delivery::Position(position) => Delivery::Position(position),
            wit::Delivery::Idle(milliseconds) => Delivery::Idle(milliseconds),
            wit::Delivery::End => Delivery::End,
        })
    }

    pub async fn committed(&mut self, position: Vec<u8>) -> Result<(), StepError> {
        let reader = self.guest.reader();
        Ok(self.instance.call(|store| reader.call_committed(store, self.this, &position)).await??)
    }
}

type Write<'a> = TypedFunc<(ResourceAny, BatchRef<'a>), (Result<Vec<wit::Reject>, Report>,)>;

/// One running copy of a writer.
pub struct Writer {
    instance: Instance,
    guest: wit::Guest,
    this: ResourceAny,
}

impl Writer {
    pub async fn start(
        plugin: &Plugin,
        setup: &Setup,
        plan: &StepPlan,
        scope: Arc<Scope>,
    ) -> Result<Self, StepError> {
        let (mut instance, guest) = open(plugin, scope).await?;
        let (writer, lowered) = (guest.writer(), setup.lower());
        let this = instance.call(|store| writer.call_init(store, &lowered, &plan.memo)).await??;
        Ok(Self { instance, guest, this })
    }

    pub async fn write(&mut self, rows: usize, columns: &[&Column]) -> Result<Vec<Reject>, StepError> {
        let write: Write = self
            .guest
            .writer()
            .func_write()
            .func()
            .typed(self.instance.store())
            .map_err(StepError::breach)?;
        let arguments = (self.this, BatchRef::new(rows, columns));
        let (written,) = self.instance.call(|store| write.call_async(store, arguments)).await?;
        verify::rejects(written?, Some(rows))
    }

    pub async fn flush(&mut self, last: bool) -> Result<(), StepError> {
        let writer = self.guest.writer();
        Ok(self.instance.call(|store| writer.call_flush(store, self.this, last)).await??)
    }
}
