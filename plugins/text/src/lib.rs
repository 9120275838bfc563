//! The built-in steps for text files.

mod charset;
mod csv;
mod csv_input;
mod csv_output;
mod sink;
mod source;

use samovar_sdk::StepType;

samovar_sdk::pack! {
    "csv-input" => StepType::reader::<csv_input::CsvInput>(),
    "csv-output" => StepType::encoder::<csv_output::CsvOutput>(),
    "text-sink" => StepType::writer::<sink::Sink>().internal(),
}
