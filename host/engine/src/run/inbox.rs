//! The queues in front of a node, bounded in bytes.
//!
//! A full queue makes its sender wait. Where that could deadlock, because the node is itself
//! waiting on another queue, the queue spills to disk instead.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::spill::Spill;
use crate::parcel::Parcel;

/// A parcel, and the place of its rows among all that the port receives.
#[derive(Clone, Debug)]
pub struct Numbered {
    pub parcel: Parcel,
    pub first: u64,
    /// Where the parcel is one copy's part of a batch: each row's index in that batch.
    pub offsets: Option<Vec<u32>>,
}

impl Numbered {
    /// A row's index in the batch that was sent to the port.
    pub fn offset(&self, row: u32) -> u32 {
        self.offsets.as_ref().map_or(row, |offsets| offsets[row as usize])
    }
}

#[derive(Default)]
struct Queue {
    in_memory: VecDeque<Numbered>,
    bytes: usize,
    /// What came after all that is in memory.
    spill: Option<Spill>,
    may_spill: bool,
    ended: bool,
    takers: usize,
    /// Takers that are waiting, for other queues only.
    bypassers: usize,
}

impl Queue {
    fn pop(&mut self) -> io::Result<Option<Numbered>> {
        if let Some(numbered) = self.in_memory.pop_front() {
            self.bytes -= numbered.parcel.size();
            return Ok(Some(numbered));
        }
        let popped = self.spill.as_mut().map(Spill::pop).transpose();
        self.spill.take_if(|spill| spill.is_empty());
        popped
    }
}

pub struct Inbox {
    queues: Mutex<Vec<Queue>>,
    capacity: usize,
    has_rows: Notify,
    has_room: Notify,
}

impl Inbox {
    /// Each queue will hold about `capacity` bytes.
    pub fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            queues: Mutex::default(),
            capacity,
            has_rows: Notify::new(),
            has_room: Notify::new(),
        })
    }

    pub fn add_queue(&self, may_spill: bool) -> usize {
        let mut queues = self.queues.lock();
        queues.push(Queue { may_spill, ..Queue::default() });
        queues.len() - 1
    }

    /// One copy's view: for each of its inputs, the queue that it takes from.
    pub fn taker(self: &Arc<Self>, queues: Vec<usize>) -> Taker {
        queues.iter().for_each(|&queue| self.queues.lock()[queue].takers += 1);
        Taker { inbox: self.clone(), queues }
    }

    pub fn gauge(self: &Arc<Self>, queues: Vec<usize>) -> Gauge {
        Gauge { inbox: Arc::downgrade(self), queues }
    }

    /// Waits for room. False if no one takes from the queue any more.
    pub async fn put(&self, queue: usize, numbered: Numbered) -> io::Result<bool> {
        loop {
            let has_room = self.has_room.notified();
            {
                let queue = &mut self.queues.lock()[queue];
                if queue.takers == 0 {
                    return Ok(false);
                } else if queue.spill.is_none() && queue.bytes < self.capacity {
                    queue.bytes += numbered.parcel.size();
                    queue.in_memory.push_back(numbered);
                    break;
                } else if queue.may_spill && queue.bypassers > 0 {
                    let spill = queue.spill.take().map_or_else(Spill::new, Ok)?;
                    queue.spill.insert(spill).push(&numbered)?;
                    break;
                }
            }
            has_room.await;
        }
        self.has_rows.notify_waiters();
        Ok(true)
    }

    pub fn end(&self, queue: usize) {
        self.queues.lock()[queue].ended = true;
        self.has_rows.notify_waiters();
    }
}

/// Reads how full some queues are, without keeping their rows alive.
pub struct Gauge {
    inbox: Weak<Inbox>,
    queues: Vec<usize>,
}

impl Gauge {
    /// That of the fullest, from 0 to 1.
    pub fn fill(&self) -> f64 {
        let Some(inbox) = self.inbox.upgrade() else { return 0.0 };
        let queues = inbox.queues.lock();
        let fill = |queue: &Queue| match queue.spill {
            Some(_) => 1.0,
            None => (queue.bytes as f64 / inbox.capacity as f64).min(1.0),
        };
        self.queues.iter().map(|&queue| fill(&queues[queue])).fold(0.0, f64::max)
    }
}

pub struct Taker {
    inbox: Arc<Inbox>,
    queues: Vec<usize>,
}

impl Taker {
    /// Waits for a parcel at any of these inputs, or for one of them to end. `taken` is given the
    /// input before any other copy can take from it.
    pub async fn take(
        &self,
        inputs: &[usize],
        taken: impl FnOnce(usize),
    ) -> io::Result<(usize, Option<Numbered>)> {
        let bypassed =
            || (0..self.queues.len()).filter(|input| !inputs.contains(input)).map(|input| self.queues[input]);
        let mut is_bypassing = false;
        loop {
            let has_rows = self.inbox.has_rows.notified();
            {
                let mut queues = self.inbox.queues.lock();
                for &input in inputs {
                    let queue = &mut queues[self.queues[input]];
                    let numbered = queue.pop()?;
                    if numbered.is_some() || queue.ended {
                        if numbered.is_some() {
                            taken(input);
                        }
                        bypassed().filter(|_| is_bypassing).for_each(|queue| queues[queue].bypassers -= 1);
                        self.inbox.has_room.notify_waiters();
                        return Ok((input, numbered));
                    }
                }
                if !is_bypassing && inputs.len() < self.queues.len() {
                    is_bypassing = true;
                    bypassed().for_each(|queue| queues[queue].bypassers += 1);
                    self.inbox.has_room.notify_waiters();
                }
            }
            has_rows.await;
        }
    }
}

impl Drop for Taker {
    fn drop(&mut self) {
        self.queues.iter().for_each(|&queue| self.inbox.queues.lock()[queue].takers -= 1);
        self.inbox.has_room.notify_waiters();
    }
}
