//! The part of a maze that a picture shows.

use model::{MazeCell, MazePicture};

use super::geometry::Size;

const MAX_SIDE: u32 = 25;
/// Enough for a route through every cell, but not for a student's endless circling.
const MAX_ROUTE_POINTS: usize = 2000;

#[derive(Clone, Copy)]
pub struct Window {
    maze: Size,
    origin: MazeCell,
    size: Size,
}

impl Window {
    pub fn around(maze: Size, (row, column): MazeCell) -> Self {
        let size = Size {
            rows: maze.rows.min(MAX_SIDE),
            columns: maze.columns.min(MAX_SIDE),
        };
        let first = |middle: u32, shown: u32, all: u32| {
            middle.saturating_sub(shown / 2).clamp(1, all - shown + 1)
        };
        let origin = (
            first(row, size.rows, maze.rows),
            first(column, size.columns, maze.columns),
        );
        Self { maze, origin, size }
    }

    pub fn contains(self, (row, column): MazeCell) -> bool {
        row.wrapping_sub(self.origin.0) < self.size.rows
            && column.wrapping_sub(self.origin.1) < self.size.columns
    }

    /// A string per row.
    pub fn draw(self, symbol: impl Fn(MazeCell) -> char) -> Vec<String> {
        let (top, left) = self.origin;
        let line = |row| (left..left + self.size.columns).map(move |column| (row, column));
        let rows = top..top + self.size.rows;
        rows.map(|row| line(row).map(&symbol).collect()).collect()
    }

    /// The stretches of `route` inside the window, each with the moves into and out of it.
    pub(crate) fn clip(self, route: impl Iterator<Item = MazeCell>) -> Vec<Vec<MazeCell>> {
        let mut stretches: Vec<Vec<MazeCell>> = Vec::new();
        let mut previous = None;
        let mut points = 0;
        for cell in route {
            let was_inside = previous.is_some_and(|previous| self.contains(previous));
            match stretches.last_mut() {
                Some(stretch) if was_inside => stretch.push(cell),
                _ if self.contains(cell) => {
                    stretches.push(previous.into_iter().chain([cell]).collect());
                }
                _ => {}
            }
            points += usize::from(self.contains(cell));
            if points == MAX_ROUTE_POINTS {
                break;
            }
            previous = Some(cell);
        }
        stretches
    }

    /// A picture with nothing drawn in it yet.
    pub fn frame(self, start: MazeCell, exit: MazeCell) -> MazePicture {
        MazePicture {
            maze_rows: self.maze.rows,
            maze_columns: self.maze.columns,
            origin: self.origin,
            start,
            exit,
            ..MazePicture::default()
        }
    }
}
