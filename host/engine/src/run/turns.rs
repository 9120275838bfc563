//! How copies that work at once keep their output in order.
//!
//! Taking a piece of work books a turn. A copy sends what comes of that work into the turn, and
//! the collector plays the turns in the order that they were booked.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::RunError;
use crate::parcel::Parcel;

/// How many turns a copy may finish before the collector reaches them.
const TURNS_AHEAD: usize = 2;
const EVENTS_A_TURN: usize = 2;

pub enum Event {
    Rows {
        port: usize,
        parcel: Parcel,
        /// From keyed copies: the row of the whole batch that each row continues.
        positions: Vec<u32>,
    },
    /// A reject with no error hop to leave by, which fails the run.
    BadRow { position: u32, error: RunError },
}

pub struct Turn {
    events: mpsc::Receiver<Event>,
    _place: OwnedSemaphorePermit,
}

impl Turn {
    /// None once the turn is complete.
    pub async fn next(&mut self) -> Option<Event> {
        self.events.recv().await
    }
}

pub type Schedule = mpsc::UnboundedReceiver<Turn>;
pub type Booking = mpsc::UnboundedSender<Turn>;

/// The collector has gone, because nothing downstream wants more rows.
pub struct Unwanted;

/// One copy's side of a schedule.
pub struct Turns {
    booking: Booking,
    places: Arc<Semaphore>,
    reserved: Option<OwnedSemaphorePermit>,
    current: Option<mpsc::Sender<Event>>,
}

impl Turns {
    pub fn new(booking: Booking) -> Self {
        Self { booking, places: Arc::new(Semaphore::new(TURNS_AHEAD)), reserved: None, current: None }
    }

    /// Completes the current turn, and waits until this copy may book another.
    pub async fn pass(&mut self) -> Result<(), Unwanted> {
        self.current = None;
        if self.reserved.is_none() {
            self.reserved = self.places.clone().acquire_owned().await.ok();
        }
        if self.booking.is_closed() { Err(Unwanted) } else { Ok(()) }
    }

    /// Books the next turn, after a [`pass`](Self::pass).
    pub fn book(&mut self) {
        let (sender, events) = mpsc::channel(EVENTS_A_TURN);
        if let Some(place) = self.reserved.take() {
            // If the collector has gone, the next send says so.
            _ = self.booking.send(Turn { events, _place: place });
        }
        self.current = Some(sender);
    }

    pub async fn send(&mut self, event: Event) -> Result<(), Unwanted> {
        let current =
            self.current.as_ref().expect("output is verified to continue a batch, which booked a turn");
        current.send(event).await.map_err(|_| Unwanted)
    }
}
