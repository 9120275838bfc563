use std::path::PathBuf;

use super::paths::{Target, lies_within};
use crate::Endpoint;

/// The most that any grant can give.
#[derive(Clone, Debug, Default)]
pub enum Ceiling {
    /// Whatever the process itself may do: for a user at the command line.
    #[default]
    OwnRights,
    /// These folders, given as real paths, and these hosts. No standard input or output.
    Within { folders: Vec<PathBuf>, hosts: Vec<Endpoint> },
}

impl Ceiling {
    pub(super) fn admits(&self, target: &Target) -> bool {
        match (self, target) {
            (Ceiling::OwnRights, _) => true,
            (Ceiling::Within { .. }, Target::Standard | Target::Inherited(_)) => false,
            (Ceiling::Within { folders, .. }, Target::Path(real)) => {
                folders.iter().any(|folder| lies_within(real, folder))
            }
        }
    }

    pub(super) fn admits_host(&self, endpoint: &Endpoint) -> bool {
        match self {
            Ceiling::OwnRights => true,
            Ceiling::Within { hosts, .. } => hosts.contains(endpoint),
        }
    }
}
