//! A maze that is being made or changed.

use model::MazeCell;

use super::grid::{Cell, Grid};
use crate::problems::geometry::Size;

#[derive(Clone, PartialEq, Eq)]
pub struct Terrain {
    pub size: Size,
    /// In row-major order. The start and the exit are drawn over it.
    pub blocked: Vec<bool>,
    pub start: MazeCell,
    pub exit: MazeCell,
}

impl Terrain {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let grid = Grid::read(Box::new(text)).ok()?;
        let cells = (1..=grid.size.rows).flat_map(|row| grid.row(row));
        Some(Self {
            size: grid.size,
            blocked: cells.map(|&cell| cell == Cell::BLOCKED).collect(),
            start: grid.place(grid.start),
            exit: grid.place(grid.exit),
        })
    }

    pub fn set(&mut self, cell: MazeCell, blocked: bool) {
        self.blocked[self.size.index(cell)] = blocked;
    }

    pub fn to_text(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(2 * self.blocked.len());
        for (cell, &blocked) in self.size.cells().zip(&self.blocked) {
            text.push(match blocked {
                _ if cell == self.start => b's',
                _ if cell == self.exit => b'e',
                true => b'b',
                false => b'0',
            });
            text.push(self.size.separator_after(cell));
        }
        text
    }
}
