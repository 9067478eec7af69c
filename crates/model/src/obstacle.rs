//! Why a submission cannot be judged.

use serde::{Deserialize, Serialize};

use super::Cause;

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Obstacle {
    /// The submission's doing. A person must look, and nobody else is affected.
    #[error("{1}")]
    Review(Cause, String),
    /// The fault of the grader, the assignment or the machine.
    #[error("{0}")]
    Fault(String),
}

impl Obstacle {
    /// Says which file the error is about.
    pub fn about(self, name: &str) -> Self {
        match self {
            Self::Fault(fault) => Self::Fault(format!("{name}: {fault}")),
            review => Self::upload(format!("{name}: {review}")),
        }
    }

    /// What was handed in cannot be judged as it is.
    pub fn upload(reason: impl Into<String>) -> Self {
        Self::Review(Cause::Upload, reason.into())
    }
}

impl From<anyhow::Error> for Obstacle {
    fn from(error: anyhow::Error) -> Self {
        Self::Fault(format!("{error:#}"))
    }
}

impl From<std::io::Error> for Obstacle {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(error.to_string())
    }
}
