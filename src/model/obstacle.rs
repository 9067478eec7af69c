//! Why a submission cannot be judged.

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    /// The submission's doing. A person must look, and nobody else is affected.
    #[error("{0}")]
    Review(String),
    /// The fault of the grader, the assignment or the machine.
    #[error("{0:#}")]
    Fault(#[from] anyhow::Error),
}

impl From<std::io::Error> for Obstacle {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(error.into())
    }
}
