//! Names become keys, labels and files, so they hold nothing that is special in any of those.

use crate::error::{ApiError, Result};

/// A project's name is that of its folder, on file systems that ignore case too.
pub fn check_project(name: &str) -> Result<()> {
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    let is_valid = (1..=64).contains(&name.len()) && name.bytes().all(is_plain);
    require(is_valid, "a project's name is up to 64 lower-case ASCII letters, digits, `-` and `_`")
}

pub fn check(name: &str) -> Result<()> {
    let is_valid = name.len() <= 200
        && name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && !name.ends_with(' ')
        && name.chars().all(|c| c.is_alphanumeric() || "-_. ()".contains(c));
    require(
        is_valid,
        "a name starts with a letter or digit, may also hold spaces and `-_.()`, and has up to 200 bytes",
    )
}

/// A path in a project's folder. A final slash marks a folder.
pub fn check_path(path: &str) -> Result<()> {
    let is_plain = |part: &str| {
        (1..=255).contains(&part.len())
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    let is_valid = path.len() <= 1024 && path.strip_suffix('/').unwrap_or(path).split('/').all(is_plain);
    require(
        is_valid,
        "a path is up to 1024 bytes of names joined by `/`, none starting with `.` or holding `\\`",
    )
}

fn require(is_valid: bool, rule: &str) -> Result<()> {
    if is_valid { Ok(()) } else { Err(ApiError::invalid(rule)) }
}
