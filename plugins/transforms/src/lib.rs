//! The built-in steps that need nothing but their rows.

mod abort;
mod align;
mod amount;
mod append;
mod calculate;
mod delay;
mod discard;
mod evaluator;
mod expander;
mod filter;
mod generate;
mod if_empty;
mod log;
mod naming;
mod random;
mod repeat;
mod select;
mod sequence;
mod split;
mod switch;
mod typing;
mod unpivot;
mod validate;
mod wait;

use evaluator::Evaluator;
use expander::Expander;
use samovar_sdk::StepType;

samovar_sdk::pack! {
    "abort" => StepType::transform::<abort::Abort>(),
    "align" => StepType::transform::<align::Align>(),
    "append-rows" => StepType::transform::<append::Append>(),
    "calculate" => StepType::transform::<Evaluator<calculate::Calculate>>(),
    "delay" => StepType::transform::<delay::Delay>(),
    "discard" => StepType::writer::<discard::Discard>(),
    "filter" => StepType::transform::<Evaluator<filter::Filter>>(),
    "generate" => StepType::reader::<generate::Generate>(),
    "if-empty" => StepType::transform::<if_empty::IfEmpty>(),
    "log" => StepType::transform::<log::Log>(),
    "random" => StepType::transform::<random::Random>(),
    "repeat-rows" => StepType::transform::<Expander<repeat::Repeat>>(),
    "select" => StepType::transform::<Evaluator<select::Select>>(),
    "sequence" => StepType::transform::<sequence::Sequence>(),
    "split-rows" => StepType::transform::<Expander<split::Split>>(),
    "switch" => StepType::transform::<Evaluator<switch::Switch>>(),
    "unpivot" => StepType::transform::<Expander<unpivot::Unpivot>>(),
    "validate" => StepType::transform::<Evaluator<validate::Validate>>(),
    "wait" => StepType::transform::<wait::Wait>(),
}
