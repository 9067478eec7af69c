//! The secret that lets autograde act as the user.

use std::fmt;

use anyhow::{Result, ensure};

/// It has no `Display` and no `Serialize`, and only this folder's modules can read it.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// Longer than any LMS's, and short enough for a pipe to hold.
    pub const MAX_BYTES: usize = 4000;

    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim();
        ensure!(!text.is_empty(), "the token is empty");
        ensure!(
            text.len() < Self::MAX_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic()),
            "that is no token, which is one word of ASCII; copy it again"
        );
        Ok(Self(text.to_owned()))
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }

    /// Stands for this token on that site. The token cannot be worked out from it.
    pub fn fingerprint(&self, site: &str) -> String {
        let pair = format!("{site} {}", self.0);
        blake3::hash(pair.as_bytes()).to_hex()[..32].to_owned()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("[token]")
    }
}
