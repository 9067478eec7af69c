//! What a problem's checker takes and gives.

use std::io;

use model::MazePicture;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CheckOptions {
    /// In `grid-maze`, also accept marks that show the move out of each cell.
    pub accept_leaving_marks: bool,
}

/// A checker's view of an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    Accepted,
    Rejected {
        /// One printable line.
        message: String,
        picture: Option<MazePicture>,
    },
    /// The checker reached its bound, so a person must look.
    Undecided {
        reason: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ProblemError {
    /// The input, never the output, breaks the problem's format. Both numbers count from 1.
    #[error("line {line}, column {column}: {message}")]
    Malformed {
        line: u64,
        column: u64,
        message: String,
    },
    #[error(transparent)]
    Io(#[from] io::Error),
}
