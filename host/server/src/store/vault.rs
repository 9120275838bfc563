//! Encrypts secrets for the catalog, with a key that is kept outside it.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use samovar_model::Secret;
use tempfile::NamedTempFile;

use super::put_in_place;
use crate::error::at_path;

pub struct Vault(LessSafeKey);

impl Vault {
    /// Makes the key if there is none.
    pub fn open(path: &Path) -> io::Result<Self> {
        let open = || {
            let path = std::path::absolute(path)?;
            if !path.try_exists()? {
                // Only its owner can read a temporary file.
                let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
                writeln!(file, "{}", BASE64_STANDARD.encode(random::<32>()?))?;
                put_in_place(file, &path)?;
            }
            let bytes = BASE64_STANDARD.decode(std::fs::read_to_string(path)?.trim()).unwrap_or_default();
            let key = UnboundKey::new(&CHACHA20_POLY1305, &bytes);
            key.map_err(|_| {
                io::Error::other("a key is 32 bytes in base64, as `openssl rand -base64 32` prints")
            })
        };
        open().map(|key| Self(LessSafeKey::new(key))).map_err(at_path(path))
    }

    /// Encrypts a secret's text, so that it opens only for this project.
    pub fn seal(&self, project: &str, secret: &mut Secret) -> io::Result<()> {
        if let Secret::Text(text) = secret {
            let (nonce, mut bytes) = (random::<NONCE_LEN>()?, std::mem::take(text).into_bytes());
            self.0
                .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(project), &mut bytes)
                .map_err(|_| io::Error::other("cannot encrypt a secret"))?;
            *text = BASE64_STANDARD.encode([&nonce[..], &bytes].concat());
        }
        Ok(())
    }

    /// One that was sealed with another key becomes [`Secret::STORED`], which fails only when used.
    pub fn unseal(&self, project: &str, secret: &mut Secret) {
        let open = |sealed: &str| {
            let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
            let (nonce, bytes) = bytes.split_first_chunk_mut()?;
            let text = self.0.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(project), bytes);
            String::from_utf8(text.ok()?.to_vec()).ok()
        };
        if let Secret::Text(sealed) = secret {
            *secret = open(sealed).map_or(Secret::STORED, Secret::Text);
        }
    }
}

fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| io::Error::other("the system has no randomness"))?;
    Ok(bytes)
}

/// 256 random bits.
pub fn random_text() -> io::Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random::<32>()?))
}
