//! The rules that keep a secret from being read back, even by way of a host that the caller owns.

use samovar_model::Secret;

use super::tokens::{EVERY_PROJECT, Role};
use crate::error::{ApiError, Result};
use crate::http::Call;

/// Makes a secret that was sent into the one to store. `previous` is the one that it replaces, if
/// both go to the same address.
pub fn accept(call: &Call, secret: &mut Secret, previous: Option<&Secret>) -> Result<()> {
    match (&*secret, previous) {
        (Secret::Text(_), _) => call.app.vault.seal(&call.project, secret)?,
        (Secret::Stored { stored: true }, Some(previous)) => *secret = previous.clone(),
        (Secret::Stored { .. }, _) => {
            return Err(ApiError::invalid("no secret is stored for this place and address; send the secret"));
        }
        (Secret::Environment { .. }, _) => {
            // The environment is the whole server's, and holds other projects' secrets too.
            if previous != Some(&*secret) && !call.token.has(Role::Admin, EVERY_PROJECT) {
                return Err(ApiError::forbidden(
                    "only an admin of `*` may refer to the server's environment",
                ));
            }
        }
    }
    Ok(())
}

pub fn hide(secret: &mut Secret) {
    if let Secret::Text(_) = secret {
        *secret = Secret::STORED;
    }
}
