//! The built-in steps that need nothing but their rows.

mod discard;

use samovar_sdk::StepType;

samovar_sdk::pack! {
    "discard" => StepType::writer::<discard::Discard>(),
}
