//! Why a submission cannot be judged.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Obstacle {
    /// The submission's doing. A person must look, and nobody else is affected.
    #[error("{0}")]
    Review(String),
    /// A review that naming one of these files settles.
    #[error("it is not clear which file is the program: {0}")]
    UnclearMain(String),
    /// The fault of the grader, the assignment or the machine.
    #[error("{0}")]
    Fault(String),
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
