//! Plays a node's turns in order.

use std::sync::Arc;

use samovar_sandbox::{Limit, StepError};

use super::RunError;
use super::router::Router;
use super::turns::{Event, Schedule, Turn};
use crate::parcel::Parcel;
use crate::plan::Node;

/// Keyed copies have a schedule each, whose turns run abreast. Other copies share one.
pub async fn collect(
    node: Arc<Node>,
    mut schedules: Vec<Schedule>,
    mut router: Router,
) -> Result<(), RunError> {
    while !router.is_unwanted() {
        let mut turns = Vec::new();
        for schedule in &mut schedules {
            turns.extend(schedule.recv().await);
        }
        match &mut turns[..] {
            [] => break,
            [turn] => play(turn, &mut router).await?,
            abreast => {
                for (port, parcel) in merge(&node, abreast).await? {
                    router.send(port, parcel).await.map_err(RunError::Spill)?;
                }
            }
        }
    }
    router.end();
    Ok(())
}

async fn play(turn: &mut Turn, router: &mut Router) -> Result<(), RunError> {
    while !router.is_unwanted()
        && let Some(event) = turn.next().await
    {
        match event {
            Event::Rows { port, parcel, .. } => router.send(port, parcel).await.map_err(RunError::Spill)?,
            Event::BadRow { error, .. } => return Err(error),
        }
    }
    Ok(())
}

/// What keyed copies made of one batch, for each port, in the order of that batch's rows.
async fn merge(node: &Node, turns: &mut [Turn]) -> Result<Vec<(usize, Parcel)>, RunError> {
    let mut ports = vec![(Vec::new(), Vec::new()); node.outputs.len()];
    let mut failures = Vec::new();
    let (mut held, most_held) = (0, node.meter.scope.limits().output);
    for turn in turns {
        while let Some(event) = turn.next().await {
            match event {
                Event::Rows { port, parcel, positions } => {
                    held += (parcel.size() + size_of_val(&positions[..])) as u64;
                    if held > most_held.0 {
                        return Err(RunError::in_step(node, StepError::Limit(Limit::Output(most_held))));
                    }
                    ports[port].0.push(parcel);
                    ports[port].1.extend(positions);
                }
                Event::BadRow { position, error } => failures.push((position, error)),
            }
        }
    }
    if let Some((_, error)) = failures.into_iter().min_by_key(|(position, _)| *position) {
        return Err(error);
    }
    let emitting = ports.into_iter().enumerate().filter(|(_, (parcels, _))| !parcels.is_empty());
    let merged = emitting.map(|(port, (parcels, positions))| {
        let mut order: Vec<_> = (0..positions.len() as u32).collect();
        order.sort_by_key(|&row| positions[row as usize]);
        (port, Parcel::concat(&node.outputs[port].fields, &parcels).take(&order))
    });
    Ok(merged.collect())
}
