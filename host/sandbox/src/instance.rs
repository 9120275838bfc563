//! One instance of a plugin, and the limits on each call into it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wasmtime::component::{self, InstancePre};
use wasmtime::{Store, UpdateDeadline};

use crate::capability::Host;
use crate::{Limit, Scope, StepError};

/// What counts of a wait that is excused, so that a loop of short ones still ends on time.
const COST_OF_A_WAIT: Duration = Duration::from_micros(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Planning,
    Running,
}

pub struct Instance {
    store: Store<Host>,
}

impl Instance {
    /// Instantiates a plugin, and binds one of its interfaces with `bind`.
    pub async fn start<G>(
        pre: &InstancePre<Host>,
        scope: Arc<Scope>,
        phase: Phase,
        bind: impl FnOnce(&mut Store<Host>, &component::Instance) -> wasmtime::Result<G>,
    ) -> Result<(Self, G), StepError> {
        let most_returned = scope.limits.output.0 as usize;
        let mut store = Store::new(pre.engine(), Host::new(scope, phase));
        store.limiter(|host| &mut host.limiter);
        store.set_hostcall_fuel(most_returned);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        let mut this = Self { store };
        let instance = this.call(|store| pre.instantiate_async(store)).await?;
        let guest =
            bind(&mut this.store, &instance).map_err(|error| StepError::breach(format!("{error:#}")))?;
        Ok((this, guest))
    }

    pub fn store(&self) -> &Store<Host> {
        &self.store
    }

    /// Makes one call within the step's time limit. After an error the instance is of no more use.
    pub async fn call<'a, T, F>(
        &'a mut self,
        call: impl FnOnce(&'a mut Store<Host>) -> F,
    ) -> Result<T, StepError>
    where
        F: Future<Output = wasmtime::Result<T>>,
    {
        let (scope, clock) = (self.store.data().scope.clone(), self.store.data().clock.clone());
        share_work().await;
        clock.restart();
        let mut call = pin!(call(&mut self.store));
        let mut timed = poll_fn(|context| {
            let started = Instant::now();
            let polled = call.as_mut().poll(context);
            scope.add_busy(started.elapsed());
            polled
        });
        while let Some(left) = scope.limits.time.0.checked_sub(clock.elapsed()) {
            if let Ok(result) = tokio::time::timeout(left, &mut timed).await {
                return result.map_err(|error| StepError::from_trap(&error, &scope.limits));
            }
        }
        Err(Limit::Time(scope.limits.time).into())
    }
}

/// Tokio keeps the task that was last woken for the waker's own thread, where it would wait out a
/// long call while another core idles. Going to the back of the queue lets both run at once.
async fn share_work() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// The time that counts against a call's limit.
#[derive(Clone, Default)]
pub struct CallClock(Arc<Mutex<Laps>>);

#[derive(Default)]
struct Laps {
    banked: Duration,
    running_since: Option<Instant>,
}

impl CallClock {
    fn restart(&self) {
        *self.0.lock() = Laps { banked: Duration::ZERO, running_since: Some(Instant::now()) };
    }

    fn elapsed(&self) -> Duration {
        let laps = self.0.lock();
        laps.banked + laps.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Stops the clock for a wait that is the user's doing, such as a slow pipe.
    pub async fn excuse<T>(&self, wait: impl Future<Output = T>) -> T {
        let banked = self.elapsed();
        *self.0.lock() = Laps { banked, running_since: None };
        let started = Instant::now();
        let result = wait.await;
        let banked = banked + started.elapsed().min(COST_OF_A_WAIT);
        *self.0.lock() = Laps { banked, running_since: Some(Instant::now()) };
        result
    }
}
