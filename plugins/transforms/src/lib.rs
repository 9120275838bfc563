//! The built-in steps that need nothing but their rows.

mod calculate;
mod discard;
mod evaluator;
mod filter;
mod generate;
mod log;
mod select;
mod switch;
mod typing;

use evaluator::Evaluator;
use samovar_sdk::StepType;

samovar_sdk::pack! {
    "calculate" => StepType::transform::<Evaluator<calculate::Calculate>>(),
    "discard" => StepType::writer::<discard::Discard>(),
    "filter" => StepType::transform::<Evaluator<filter::Filter>>(),
    "generate" => StepType::reader::<generate::Generate>(),
    "log" => StepType::transform::<log::Log>(),
    "select" => StepType::transform::<Evaluator<select::Select>>(),
    "switch" => StepType::transform::<Evaluator<switch::Switch>>(),
}
