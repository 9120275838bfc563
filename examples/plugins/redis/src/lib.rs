mod client;
mod input;
mod output;

use samovar_sdk::StepType;

samovar_sdk::pack! {
    "redis-input" => StepType::reader::<input::RedisInput>(),
    "redis-output" => StepType::writer::<output::RedisOutput>(),
}
