//! The built-in problems.

mod door_maze;
mod geometry;
mod grid_maze;
mod outcome;
mod scanner;
mod shrink;
#[cfg(test)]
mod tests;
mod window;

use std::collections::HashSet;
use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::str::FromStr;

use model::text::{Source, decoded};

pub use self::outcome::{Check, CheckOptions, ProblemError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Problem {
    DoorMaze,
    GridMaze,
}

impl Problem {
    pub const ALL: [Self; 2] = [Self::DoorMaze, Self::GridMaze];

    /// Writes in large chunks and flushes, so `output` needs no buffer.
    pub fn solve(
        self,
        input: &mut dyn BufRead,
        output: &mut dyn Write,
    ) -> Result<(), ProblemError> {
        let input = Box::new(BufReader::new(decoded(input)));
        match self {
            Self::DoorMaze => door_maze::solve(input, output)?,
            Self::GridMaze => grid_maze::solve(input, output)?,
        }
        Ok(output.flush()?)
    }

    /// Checks the format. A maze may have several right answers.
    pub fn validate(self, input: &dyn Source) -> Result<(), ProblemError> {
        match self {
            Self::DoorMaze => door_maze::Maze::read(input.open()?).map(drop),
            Self::GridMaze => grid_maze::Grid::read(input.open()?).map(drop),
        }
    }

    pub fn check(
        self,
        input: &dyn Source,
        output: &dyn Source,
        options: CheckOptions,
    ) -> Result<Check, ProblemError> {
        match self {
            Self::DoorMaze => door_maze::check(input, output),
            Self::GridMaze => grid_maze::check(input, output, options),
        }
    }

    /// A repeatable input whose longer side is `size`, brought within the problem's limits.
    /// Any eight consecutive seeds give every shape of maze and every kind of answer that fits.
    pub fn generate(self, seed: u64, size: u32) -> Vec<u8> {
        match self {
            Self::DoorMaze => door_maze::generate(seed, size),
            Self::GridMaze => grid_maze::generate(seed, size),
        }
    }

    /// Valid inputs with fewer cells, or as many and fewer ways to go, boldest first.
    /// A malformed input has none.
    pub fn smaller(self, input: &[u8]) -> Box<dyn Iterator<Item = Vec<u8>>> {
        let candidates: Option<Box<dyn Iterator<Item = Vec<u8>>>> = match self {
            Self::DoorMaze => door_maze::smaller(input).map(|all| Box::new(all) as _),
            Self::GridMaze => grid_maze::smaller(input).map(|all| Box::new(all) as _),
        };
        let mut seen = HashSet::new();
        let candidates = candidates.into_iter().flatten();
        Box::new(candidates.filter(move |text| seen.insert(blake3::hash(text))))
    }

    /// The input of the statement's example.
    pub fn sample(self) -> &'static str {
        match self {
            Self::DoorMaze => "4 4\n12 11 12 13\n5 9 2 4\n1 0 12 5\n7 7 3 2\n",
            Self::GridMaze => "s 0 0 b 0\nb b 0 b 0\n0 b 0 b b\n0 b b 0 e\n",
        }
    }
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
