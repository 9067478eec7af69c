//! The built-in problems.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Problem {
    DoorMaze,
    GridMaze,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CheckOptions {
    /// In `grid-maze`, also accept marks that show the move out of each cell.
    pub accept_leaving_marks: bool,
}

impl Problem {
    pub const ALL: [Self; 2] = [Self::DoorMaze, Self::GridMaze];
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::DoorMaze => "door-maze",
            Self::GridMaze => "grid-maze",
        })
    }
}

impl FromStr for Problem {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace(['_', ' '], "-");
        Self::ALL
            .into_iter()
            .find(|problem| problem.to_string() == name)
            .ok_or_else(|| {
                let names = Self::ALL.map(|problem| format!("`{problem}`")).join(" or ");
                format!("{text:?} is not a built-in problem; choose {names}")
            })
    }
}
