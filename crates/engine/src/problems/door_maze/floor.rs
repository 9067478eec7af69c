//! A maze that is being made or changed.

use model::MazeCell;

use super::maze::{ENTRANCE, Input, Maze, Side};
use crate::problems::geometry::Size;

const ALL_CLOSED: u8 = 15;

#[derive(Clone, PartialEq, Eq)]
pub struct Floor {
    pub size: Size,
    /// The closed doors of each cell, in row-major order.
    doors: Vec<u8>,
}

impl Floor {
    /// Only the entrance and the exit are open.
    pub fn closed(size: Size) -> Self {
        let doors = vec![ALL_CLOSED; size.cell_count()];
        let mut floor = Self { size, doors };
        floor.set_one_side(ENTRANCE, Side::West, false);
        floor.set_one_side(size.last_cell(), Side::East, false);
        floor
    }

    pub fn parse(text: &[u8]) -> Option<Self> {
        let input = Input::open(Box::new(text)).ok()?;
        let (size, mut doors) = (input.size, Vec::new());
        input.each_cell(|_, closed| doors.push(closed)).ok()?;
        Some(Self { size, doors })
    }

    pub fn is_closed(&self, cell: MazeCell, side: Side) -> bool {
        side.is_closed_in(self.doors[self.size.index(cell)])
    }

    pub fn set_one_side(&mut self, cell: MazeCell, side: Side, closed: bool) {
        let doors = &mut self.doors[self.size.index(cell)];
        *doors = *doors & !(side as u8) | if closed { side as u8 } else { 0 };
    }

    /// Sets both sides of a door, unless it is in the outer wall.
    pub fn set(&mut self, cell: MazeCell, side: Side, closed: bool) {
        if self.size.contains(side.of(cell)) {
            self.set_one_side(cell, side, closed);
            self.set_one_side(side.of(cell), side.opposite(), closed);
        }
    }

    pub fn to_maze(&self) -> Maze {
        let mut maze = Maze::new(self.size);
        for (cell, &doors) in self.size.cells().zip(&self.doors) {
            maze.add(cell, doors);
        }
        maze
    }

    /// Follows one shortest path and closes each door by which another could leave it.
    /// `choose` picks an index below its argument. Returns the path, which is empty if none exists.
    pub fn keep_one_shortest_path(
        &mut self,
        mut choose: impl FnMut(usize) -> usize,
    ) -> Vec<(MazeCell, Side)> {
        let mut maze = self.to_maze();
        let mut path = Vec::new();
        if !maze.search() {
            return path;
        }
        let mut cell = ENTRANCE;
        while cell != self.size.last_cell() {
            let mut sides = Side::ALL.to_vec();
            sides.retain(|&side| maze.leads_nearer(cell, side));
            let kept = sides.remove(choose(sides.len()));
            for side in sides {
                self.set(cell, side, true);
            }
            path.push((cell, kept));
            cell = kept.of(cell);
        }
        path
    }

    pub fn to_text(&self) -> Vec<u8> {
        let mut text = format!("{} {}\n", self.size.rows, self.size.columns).into_bytes();
        for (cell, &doors) in self.size.cells().zip(&self.doors) {
            if doors >= 10 {
                text.push(b'1');
            }
            text.extend([b'0' + doors % 10, self.size.separator_after(cell)]);
        }
        text
    }
}
