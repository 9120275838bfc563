mod reader;
mod transform;
mod writer;

use samovar_sdk::StepType;

samovar_sdk::pack! {
    "my-plugin" => StepType::transform::<transform::Domain>(),
    "my-plugin-input" => StepType::reader::<reader::ReadLines>(),
    "my-plugin-output" => StepType::writer::<writer::WriteLines>(),
}
