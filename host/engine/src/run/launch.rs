//! Builds a plan's queues and hops, and starts its tasks.

use std::sync::Arc;

use samovar_sandbox::Spread;
use tokio::sync::{mpsc, watch};

use super::collect::collect;
use super::copy::{Cue, StepCopy};
use super::inbox::{Inbox, Taker};
use super::router::{Inlet, Outlet, Router};
use super::turns::Turns;
use super::{Tasks, reader, transform, writer};
use crate::plan::{Copies, Deal, Interface, Node, Target};

/// A step that holds rows works in bursts, during which its senders need room to go on.
const BATCHES_A_BURST: usize = 16;

pub struct Launched {
    pub tasks: Tasks,
    /// An input for each tap.
    pub taps: Taker,
}

/// A node's inputs, from the side of its senders and from the side of each copy.
struct Entrance {
    inlets: Vec<Arc<Inlet>>,
    takers: Vec<Taker>,
}

impl Entrance {
    fn new(node: &Node, capacity: usize) -> Self {
        let copies = node.copies.count();
        let inbox = Inbox::new(capacity);
        let mut queues_of_copy = vec![Vec::new(); copies];
        let inlets = node.inputs.iter().map(|input| {
            let count = if matches!(input.spread, Spread::Any) { 1 } else { copies };
            let queues: Vec<_> = (0..count).map(|_| inbox.add_queue(input.may_spill)).collect();
            queues_of_copy.iter_mut().zip(queues.iter().cycle()).for_each(|(own, &queue)| own.push(queue));
            let keyed = match &input.spread {
                Spread::ByKey(keys) if count > 1 => {
                    Some((input.fields.clone(), keys.iter().map(|&key| key as usize).collect()))
                }
                _ => None,
            };
            if !node.is_second_stage {
                node.meter.inputs.lock().push((input.name.clone(), inbox.gauge(queues.clone())));
            }
            Inlet::new(inbox.clone(), queues, keyed)
        });
        Self {
            inlets: inlets.collect(),
            takers: queues_of_copy.into_iter().map(|queues| inbox.taker(queues)).collect(),
        }
    }
}

pub fn launch(nodes: Vec<Node>, taps: usize, batch_bytes: usize) -> Launched {
    let nodes: Vec<_> = nodes.into_iter().map(Arc::new).collect();
    let capacity = |node: &Arc<Node>| batch_bytes * if node.plan.holds_rows { BATCHES_A_BURST } else { 1 };
    let entrances: Vec<_> = nodes.iter().map(|node| Entrance::new(node, capacity(node))).collect();
    let tap_inbox = Inbox::new(batch_bytes);
    let tap_queues: Vec<_> = (0..taps).map(|_| tap_inbox.add_queue(false)).collect();
    let tap_inlets: Vec<_> =
        tap_queues.iter().map(|&queue| Inlet::new(tap_inbox.clone(), vec![queue], None)).collect();
    let taps = tap_inbox.taker(tap_queues);

    let hop = |target: &Target| match *target {
        Target::Input { node, port } => Some(entrances[node].inlets[port].hop()),
        Target::Tap => Some(tap_inlets[0].hop()),
        Target::Nowhere => None,
    };
    let router = |node: &Arc<Node>, copy: usize| {
        let outlets = node.outputs.iter().map(|output| {
            let targets =
                if output.deal == Deal::ByCopy { &output.targets[copy..=copy] } else { &output.targets };
            Outlet::new(targets.iter().map(hop).collect(), output.tap.map(|tap| tap_inlets[tap].hop()))
        });
        Router::new(node.clone(), outlets.collect())
    };
    // Every hop exists before any task starts, so that no input ends while a sender is yet to come.
    let routers: Vec<Vec<_>> = (nodes.iter())
        .map(|node| {
            let count = if let Copies::Apart(count) = node.copies { count } else { 1 };
            (0..count).map(|copy| router(node, copy)).collect()
        })
        .collect();

    let mut tasks = Tasks::new();
    for ((node, entrance), routers) in nodes.iter().zip(entrances).zip(routers) {
        launch_node(node, entrance.takers, routers, &mut tasks);
    }
    Launched { tasks, taps }
}

fn launch_node(node: &Arc<Node>, takers: Vec<Taker>, routers: Vec<Router>, tasks: &mut Tasks) {
    let shares_schedule = matches!(node.copies, Copies::InTurn(_));
    let count = if shares_schedule { 1 } else { takers.len() };
    let (bookings, schedules): (Vec<_>, Vec<_>) = (0..count).map(|_| mpsc::unbounded_channel()).unzip();
    let (mut schedules, each) = (schedules.into_iter(), count / routers.len());
    for router in routers {
        let collecting = collect(node.clone(), schedules.by_ref().take(each).collect(), router);
        tasks.spawn(async { Ok(collecting.await.map(|()| None)?) });
    }

    let (gives, awaits) = watch::channel(0);
    let mut gives = Some(gives);
    let splitter = Arc::default();
    for (number, (taker, booking)) in takers.into_iter().zip(bookings.iter().cycle()).enumerate() {
        // A copy with a queue of its own must start at once, or its senders would wait for it.
        let cue = match shares_schedule && node.inputs.len() <= 1 {
            true => gives.take().map_or_else(|| Cue::Awaits(awaits.clone()), Cue::Gives),
            false => Cue::None,
        };
        let mut copy = StepCopy { node: node.clone(), number, turns: Turns::new(booking.clone()), cue };
        let splitter = Arc::clone(&splitter);
        tasks.spawn(async move {
            if !copy.is_needed().await {
                return Ok(None);
            }
            let outcome = match copy.node.interface {
                Interface::Reader => reader::drive(&mut copy, &splitter).await,
                Interface::Writer => writer::drive(&mut copy, &taker).await.map(|()| None),
                Interface::Transform => transform::drive(&mut copy, &taker).await.map(|()| None),
            };
            copy.conclude(outcome).await.map(Option::flatten)
        });
    }
}
