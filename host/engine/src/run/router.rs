//! Sends a node's output down its hops.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};

use samovar_rows::Field;
use samovar_sandbox::Role;
use tokio::sync::Mutex;

use super::inbox::{Inbox, Numbered};
use super::keys;
use crate::parcel::Parcel;
use crate::plan::{Deal, Node};

/// One input of a node, as its senders see it.
pub struct Inlet {
    inbox: Arc<Inbox>,
    /// One that the copies share, or one for each.
    queues: Vec<usize>,
    /// The port's fields and its keys, if each queue takes only the rows of its own keys.
    keyed: Option<(Vec<Field>, Vec<usize>)>,
    /// Held while a parcel is delivered, so that every queue sees one order.
    rows_received: Mutex<u64>,
    senders: AtomicUsize,
}

impl Inlet {
    pub fn new(inbox: Arc<Inbox>, queues: Vec<usize>, keyed: Option<(Vec<Field>, Vec<usize>)>) -> Arc<Self> {
        Arc::new(Self { inbox, queues, keyed, rows_received: Mutex::new(0), senders: AtomicUsize::new(0) })
    }

    pub fn hop(self: &Arc<Self>) -> Hop {
        self.senders.fetch_add(1, AcqRel);
        Hop(self.clone())
    }
}

/// One sender's way into an [`Inlet`].
pub struct Hop(Arc<Inlet>);

impl Hop {
    /// False if the node takes no more rows.
    async fn send(&self, parcel: Parcel) -> io::Result<bool> {
        let Inlet { inbox, queues, keyed, rows_received, .. } = &*self.0;
        let mut rows_received = rows_received.lock().await;
        let first = *rows_received;
        *rows_received += parcel.rows as u64;
        let mut parts = keyed
            .as_ref()
            .map(|(fields, keys)| keys::partition(&parcel, fields, keys, queues.len()).into_iter());
        let mut is_open = false;
        for &queue in queues {
            // Even an empty part is sent: the copies' output is merged a batch at a time.
            let offsets = parts.as_mut().and_then(Iterator::next);
            let parcel = offsets.as_ref().map_or_else(|| parcel.clone(), |rows| parcel.take(rows));
            is_open |= inbox.put(queue, Numbered { parcel, first, offsets }).await?;
        }
        Ok(is_open)
    }

    /// Not on drop: after a failure, the steps downstream must not take their input for whole.
    fn end(self) {
        if self.0.senders.fetch_sub(1, AcqRel) == 1 {
            self.0.queues.iter().for_each(|&queue| self.0.inbox.end(queue));
        }
    }
}

/// One output's hops. None where rows are no longer taken.
pub struct Outlet {
    hops: Vec<Option<Hop>>,
    tap: Option<Hop>,
    rows_dealt: usize,
}

impl Outlet {
    pub fn new(hops: Vec<Option<Hop>>, tap: Option<Hop>) -> Self {
        Self { hops, tap, rows_dealt: 0 }
    }
}

pub struct Router {
    node: Arc<Node>,
    outlets: Vec<Outlet>,
}

impl Router {
    pub fn new(node: Arc<Node>, outlets: Vec<Outlet>) -> Self {
        Self { node, outlets }
    }

    pub async fn send(&mut self, port: usize, parcel: Parcel) -> io::Result<()> {
        let (output, Outlet { hops, tap, rows_dealt }) = (&self.node.outputs[port], &mut self.outlets[port]);
        if let Some(tap) = tap {
            tap.send(parcel.clone()).await?;
        }
        let count = hops.len();
        let shares = match &output.deal {
            Deal::InTurn if count > 1 => {
                let first_row = |hop: usize| ((hop + count - *rows_dealt % count) % count) as u32;
                Some(
                    (0..count)
                        .map(|hop| (first_row(hop)..parcel.rows as u32).step_by(count).collect())
                        .collect(),
                )
            }
            Deal::ByKey(keys) if count > 1 => Some(keys::partition(&parcel, &output.fields, keys, count)),
            _ => None,
        };
        *rows_dealt += parcel.rows;
        for (index, slot) in hops.iter_mut().enumerate() {
            let Some(hop) = slot else { continue };
            let share = shares
                .as_ref()
                .map_or_else(|| parcel.clone(), |shares: &Vec<Vec<u32>>| parcel.take(&shares[index]));
            if share.rows > 0 && !hop.send(share).await? {
                *slot = None;
            }
        }
        Ok(())
    }

    /// Whether the node's work is of no more use: it had hops, and none takes rows any more.
    pub fn is_unwanted(&self) -> bool {
        let hops = || self.outlets.iter().flat_map(|outlet| &outlet.hops);
        let meter = &self.node.meter;
        let has_effects = meter.role == Role::Writer || meter.scope.granted().can_write();
        let is_tapped = self.outlets.iter().any(|outlet| outlet.tap.is_some());
        !has_effects && !is_tapped && hops().next().is_some() && hops().all(Option::is_none)
    }

    pub fn end(self) {
        self.outlets
            .into_iter()
            .flat_map(|outlet| outlet.hops.into_iter().chain([outlet.tap]))
            .flatten()
            .for_each(Hop::end);
    }
}
