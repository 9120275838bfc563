//! Names for added fields.

use samovar_sdk::rows::same_name;
use samovar_sdk::{Field, Fields, Kind};

/// `name`, or else the first of `name_1`, `name_2` and so on that is not taken.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut free = name.to_owned();
    for number in 1.. {
        if !is_taken(&free) {
            break;
        }
        free = format!("{name}_{number}");
    }
    free
}

/// Adds a produced field at the end, under a free name.
pub fn add(fields: Fields, field: Field) -> Fields {
    let name = free_name(&field.name, |name| fields.iter().any(|known| same_name(&known.name, name)));
    fields.produce(Field { name, ..field })
}

/// Adds an integer field, if the config names one.
pub fn add_number(fields: Fields, name: Option<&String>) -> Fields {
    name.into_iter().fold(fields, |fields, name| add(fields, Field::new(name, Kind::Integer)))
}
