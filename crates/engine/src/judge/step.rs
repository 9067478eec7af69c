//! What one start of a program has decided.

use super::outcome::Judged;

/// Cases go by their places.
#[derive(Default)]
pub struct Step {
    pub judged: Vec<(usize, Judged)>,
    /// Whether the unit must be repeated with no other work beside it.
    pub is_put_off: bool,
}

impl Step {
    pub(super) fn put_off() -> Self {
        Self {
            is_put_off: true,
            ..Self::default()
        }
    }
}
