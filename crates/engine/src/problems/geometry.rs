//! The size of a maze, and the names of its cells.

use fastrand::Rng;
use model::MazeCell;

/// Larger mazes are refused. Indices then fit in a `u32`, borders included.
pub const MAX_CELLS: u64 = MAX_SQUARE_SIDE as u64 * MAX_SQUARE_SIDE as u64;
const MAX_SQUARE_SIDE: u32 = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub rows: u32,
    pub columns: u32,
}

impl Size {
    /// Wide, tall or square. A `thin` one is a single row or column.
    pub fn random(random: &mut Rng, longer: u32, thin: bool) -> Self {
        let longer = longer.clamp(1, MAX_SQUARE_SIDE);
        let shorter = match random.u32(..4) {
            _ if thin => 1,
            0 => longer,
            _ => random.u32(longer / 2 + 1..=longer),
        };
        let (rows, columns) = if random.bool() {
            (longer, shorter)
        } else {
            (shorter, longer)
        };
        Self { rows, columns }
    }

    pub(crate) fn cell_count(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    pub(crate) fn last_cell(self) -> MazeCell {
        (self.rows, self.columns)
    }

    pub fn contains(self, (row, column): MazeCell) -> bool {
        (1..=self.rows).contains(&row) && (1..=self.columns).contains(&column)
    }

    /// The position of a cell in row-major order.
    pub fn index(self, (row, column): MazeCell) -> usize {
        (row - 1) as usize * self.columns as usize + (column - 1) as usize
    }

    pub fn cell(self, index: usize) -> MazeCell {
        let index = index as u32;
        (index / self.columns + 1, index % self.columns + 1)
    }

    pub fn cells(self) -> impl Iterator<Item = MazeCell> {
        (1..=self.rows).flat_map(move |row| (1..=self.columns).map(move |column| (row, column)))
    }

    /// What follows a cell in the text of a maze.
    #[inline]
    pub(crate) fn separator_after(self, (_, column): MazeCell) -> u8 {
        if column == self.columns { b'\n' } else { b' ' }
    }

    pub(crate) fn random_cell(self, random: &mut Rng) -> MazeCell {
        (random.u32(1..=self.rows), random.u32(1..=self.columns))
    }
}

/// `(row,column)`.
pub fn named((row, column): MazeCell) -> String {
    format!("({row},{column})")
}

pub fn too_many_cells() -> String {
    format!("a maze may have at most {MAX_CELLS} cells; use a smaller one")
}
