//! The built-in steps that hold rows: to order, group or match them.
//!
//! One idea keeps their results the same on any number of cores and in any memory. A *numbered*
//! batch has each row's place in the input as its last column, so that rows can be parted, spilled
//! and sorted, and then put back in order.

mod aggregate;
mod batches;
mod config;
mod evaluate;
mod key;
mod matching;
mod spill;
mod steps;

use samovar_sdk::{Flow, StepType};
use steps::{diff, group_by, join, lookup, merge, merge_copies, pivot, sort, unique, window};

/// Returns to the host between pieces of long work, since a call's time is limited.
const BUSY: Flow = Flow::Idle(0);

samovar_sdk::pack! {
    "diff" => StepType::transform::<diff::Diff>(),
    "group-by" => StepType::transform::<aggregate::Grouper<group_by::Config>>(),
    "join" => StepType::transform::<join::Join>(),
    "lookup" => StepType::transform::<lookup::Lookup>(),
    "merge" => StepType::transform::<merge::Merge>(),
    "merge-copies" => StepType::transform::<merge_copies::MergeCopies>().internal(),
    "pivot" => StepType::transform::<aggregate::Grouper<pivot::Config>>(),
    "sort" => StepType::transform::<sort::Sort>(),
    "unique" => StepType::transform::<unique::Unique>(),
    "window" => StepType::transform::<window::Window>(),
}
