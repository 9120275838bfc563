//! Serves the contract's exports from a pack's step types.

use std::cell::RefCell;
use std::marker::PhantomData;

use crate::bindings::exports::samovar::plugin::{data_connector, pack, step};
use crate::bindings::samovar::plugin::types as wit;
use crate::output::Event;
use crate::pack::{Behaviour, Purpose};
use crate::{Division, Error, Flow, Input, Output, Plan, Reader, Result, Setup, StepType, Transform, Writer};
use crate::{host, wire};

pub trait Pack: 'static {
    const STEP_TYPES: &[(&str, StepType)];
}

pub struct Exports<P>(PhantomData<P>);

fn construct<P: Pack>(
    setup: wit::Setup,
    memo: Vec<u8>,
    purpose: Purpose,
) -> Result<(Setup, Plan, Behaviour)> {
    // Without this a panic's message is lost, and the host sees only an `unreachable` trap.
    std::panic::set_hook(Box::new(|panic| host::log(host::Level::Error, &panic.to_string())));
    let wit::Setup { step_type: name, config, inputs, context } = setup;
    let (_, step_type) = P::STEP_TYPES
        .iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| Error::fatal(format!("this plugin has no step type `{name}`")))?;
    let setup = wire::setup(inputs, &context, memo)?;
    let (plan, behaviour) = (step_type.construct)(&config, &setup, purpose)?;
    Ok((setup, plan, behaviour))
}

fn wrong_role() -> wit::Error {
    Error::fatal("the step type has another role").into()
}

impl<P: Pack> pack::Guest for Exports<P> {
    fn describe() -> String {
        let steps: Vec<_> = P::STEP_TYPES.iter().map(|(name, step_type)| step_type.describe(name)).collect();
        serde_json::json!({ "steps": steps }).to_string()
    }

    fn prepare(setup: wit::Setup) -> Result<wit::Plan, Vec<wit::Error>> {
        match construct::<P>(setup, Vec::new(), Purpose::Plan) {
            Ok((setup, plan, _)) => Ok(wire::plan(plan, setup.memo.into_inner())),
            Err(error) => Err(error.flatten().into_iter().map(Into::into).collect()),
        }
    }
}

impl<P: Pack> data_connector::Guest for Exports<P> {
    type Reader = Running<P, dyn Reader>;
    type Writer = Running<P, dyn Writer>;
}

impl<P: Pack> step::Guest for Exports<P> {
    type Transform = Running<P, dyn Transform>;
}

/// A copy of a step, and the output that the host has yet to take.
pub struct Running<P, S: ?Sized>(RefCell<State<S>>, PhantomData<P>);

struct State<S: ?Sized> {
    step: Box<S>,
    output: Output,
    /// What the step last asked for, which waits until its output is taken.
    flow: Flow,
}

impl<P, S: ?Sized> Running<P, S> {
    fn new(step: Box<S>, plan: &Plan, setup: &Setup) -> Self {
        let state = State { step, output: Output::new(plan, setup), flow: Flow::More };
        Self(RefCell::new(state), PhantomData)
    }
}

impl<S: ?Sized> State<S> {
    /// The next piece of output, or else what the step wants to do instead.
    fn next(&mut self, advance: impl Fn(&mut S, &mut Output) -> Result<Flow>) -> Result<Result<Event, Flow>> {
        loop {
            if let Some(event) = self.output.next_event() {
                return Ok(Ok(event));
            }
            match std::mem::replace(&mut self.flow, Flow::More) {
                Flow::More => self.flow = advance(&mut self.step, &mut self.output)?,
                flow => return Ok(Err(flow)),
            }
        }
    }

    fn wants(&self, wanted: impl Fn(&usize) -> bool) -> step::Next {
        let ports: Vec<_> =
            self.output.open_inputs.iter().copied().filter(wanted).map(|port| port as u32).collect();
        if ports.is_empty() { step::Next::End } else { step::Next::Wants(ports) }
    }
}

impl<P: Pack> data_connector::GuestReader for Running<P, dyn Reader> {
    fn init(
        setup: wit::Setup,
        memo: Vec<u8>,
        resume: Option<Vec<u8>>,
    ) -> Result<data_connector::Reader, wit::Error> {
        let (setup, plan, Behaviour::Reader(mut reader)) = construct::<P>(setup, memo, Purpose::Run)? else {
            return Err(wrong_role());
        };
        if let Some(position) = resume {
            reader.resume(&position)?;
        }
        Ok(data_connector::Reader::new(Self::new(reader, &plan, &setup)))
    }

    fn next_split(&self) -> Result<Division, wit::Error> {
        Ok(self.0.borrow_mut().step.next_split()?)
    }

    fn open_split(&self, split: Vec<u8>) -> Result<(), wit::Error> {
        Ok(self.0.borrow_mut().step.open_split(split)?)
    }

    fn read(&self) -> Result<data_connector::Delivery, wit::Error> {
        use data_connector::Delivery;
        Ok(match self.0.borrow_mut().next(Reader::read)? {
            Ok(Event::Rows { batch, .. }) => Delivery::Rows(batch.into()),
            Ok(Event::Rejects(rejects)) => Delivery::Rejects(wire::rejects(rejects)),
            Ok(Event::Position(position)) => Delivery::Position(position),
            Err(Flow::Idle(milliseconds)) => Delivery::Idle(milliseconds),
            Err(_) => Delivery::End,
        })
    }

    fn committed(&self, position: Vec<u8>) -> Result<(), wit::Error> {
        Ok(self.0.borrow_mut().step.committed(&position)?)
    }
}

impl<P: Pack> data_connector::GuestWriter for Running<P, dyn Writer> {
    fn init(setup: wit::Setup, memo: Vec<u8>) -> Result<data_connector::Writer, wit::Error> {
        match construct::<P>(setup, memo, Purpose::Run)? {
            (setup, plan, Behaviour::Writer(writer)) => {
                Ok(data_connector::Writer::new(Self::new(writer, &plan, &setup)))
            }
            _ => Err(wrong_role()),
        }
    }

    fn write(&self, rows: wit::Batch) -> Result<Vec<wit::Reject>, wit::Error> {
        let State { step, output, .. } = &mut *self.0.borrow_mut();
        step.write(rows.into(), output)?;
        let mut rejected = Vec::new();
        while let Some(Event::Rejects(rejects)) = output.next_event() {
            rejected.extend(rejects);
        }
        Ok(wire::rejects(rejected))
    }

    fn flush(&self, last: bool) -> Result<(), wit::Error> {
        Ok(self.0.borrow_mut().step.flush(last)?)
    }
}

impl<P: Pack> step::GuestTransform for Running<P, dyn Transform> {
    fn init(setup: wit::Setup, memo: Vec<u8>, state: Option<Vec<u8>>) -> Result<step::Transform, wit::Error> {
        let (setup, plan, Behaviour::Transform(mut transform)) = construct::<P>(setup, memo, Purpose::Run)?
        else {
            return Err(wrong_role());
        };
        if let Some(state) = state {
            transform.restore(&state)?;
        }
        Ok(step::Transform::new(Self::new(transform, &plan, &setup)))
    }

    fn push(&self, port: u32, rows: Option<step::Pushed>) -> Result<(), wit::Error> {
        let State { step, output, .. } = &mut *self.0.borrow_mut();
        let port = port as usize;
        let Some(step::Pushed { batch, first, offsets }) = rows else {
            output.open_inputs.retain(|&open| open != port);
            return Ok(step.close(port, output)?);
        };
        Ok(step.push(Input { port, batch: batch.into(), first, offsets }, output)?)
    }

    fn pull(&self) -> Result<step::Next, wit::Error> {
        let mut state = self.0.borrow_mut();
        Ok(match state.next(Transform::advance)? {
            Ok(Event::Rows { port, batch, continues }) => {
                step::Next::Rows(step::Emitted { port: port as u32, batch: batch.into(), continues })
            }
            Ok(Event::Rejects(rejects)) => step::Next::Rejects(wire::rejects(rejects)),
            Ok(Event::Position(_)) => return Err(Error::fatal("only a reader has positions").into()),
            Err(Flow::Idle(milliseconds)) => step::Next::Idle(milliseconds),
            Err(Flow::Inputs(ports)) => state.wants(|port| ports.contains(port)),
            Err(Flow::AnyInput | Flow::More) => state.wants(|_| true),
            Err(Flow::End) => step::Next::End,
        })
    }

    fn snapshot(&self) -> Result<Option<Vec<u8>>, wit::Error> {
        Ok(self.0.borrow_mut().step.snapshot()?)
    }
}
