//! A whole notebook as one Python text, and the way back from its lines to the cells.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::magics::{as_comment, as_plain_python};
use super::{Cell, CellKind, Notebook};

/// A line of a cell. Both count from 1, and cells of every kind count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CellLine {
    pub cell: u32,
    pub line: u32,
}

/// For each cell, the line of the listing that holds its heading. Its source follows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CellStarts(Vec<u32>);

impl Notebook {
    /// A heading for each cell, then one line for each line of its source. All but Python code is
    /// a comment. It is for reading, and never runs.
    pub fn listing(&self) -> String {
        let mut listing = String::new();
        for (number, cell) in (1..).zip(&self.cells) {
            listing += &format!("# %% cell {number}\n");
            for line in cell.listed_lines() {
                listing += &line;
                listing.push('\n');
            }
        }
        listing
    }

    pub fn cell_starts(&self) -> CellStarts {
        let mut starts = Vec::new();
        let mut next: u32 = 1;
        for cell in &self.cells {
            starts.push(next);
            next = next.saturating_add(1 + cell.source.lines().count() as u32);
        }
        CellStarts(starts)
    }
}

impl Cell {
    fn listed_lines(&self) -> Vec<String> {
        match self.kind {
            CellKind::Code => as_plain_python(&self.source),
            CellKind::Markdown | CellKind::Raw => self.short_lines().map(as_comment).collect(),
        }
    }
}

impl CellStarts {
    /// A cell's heading counts as its first line.
    pub fn locate(&self, listing_line: u32) -> Option<CellLine> {
        let cell = self.0.partition_point(|&start| start <= listing_line);
        let start = self.0.get(cell.checked_sub(1)?)?;
        Some(CellLine {
            cell: cell as u32,
            line: (listing_line - start).max(1),
        })
    }

    /// A line past the end of its cell counts as the last.
    pub fn listing_line(&self, place: CellLine) -> Option<u32> {
        let cell = place.cell as usize;
        let line = self.0.get(cell.checked_sub(1)?)?.checked_add(place.line)?;
        let next_start = self.0.get(cell).copied().unwrap_or(u32::MAX);
        Some(line.min(next_start.saturating_sub(1)))
    }
}

impl fmt::Display for CellLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cell {}, line {}", self.cell, self.line)
    }
}
