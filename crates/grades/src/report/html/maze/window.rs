//! The part of a maze that is drawn, and its lines as the data of SVG paths.

use model::{MazeCell, MazePicture};

/// A cell's side, in the drawing's units.
pub(super) const CELL: i64 = 10;
/// How far a mark reaches from the centre of its cell.
const MARK_REACH: i64 = 3;

// The bits of a cell's hexadecimal digit, each of which stands for a closed door.
const NORTH: u32 = 8;
const EAST: u32 = 4;
const SOUTH: u32 = 2;
const WEST: u32 = 1;

/// Rows and columns within the window count from 0.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    picture: &'a MazePicture,
    /// The number of the first row in the whole maze.
    pub top: i64,
    /// The number of the first column in the whole maze.
    pub left: i64,
    pub rows: i64,
    pub columns: i64,
}

impl<'a> Window<'a> {
    pub(super) fn new(picture: &'a MazePicture) -> Self {
        let (top, left) = picture.origin;
        Self {
            picture,
            top: top.into(),
            left: left.into(),
            rows: picture.rows.len() as i64,
            columns: picture.rows.iter().map(String::len).max().unwrap_or(0) as i64,
        }
    }

    fn symbol(&self, row: i64, column: i64) -> Option<u8> {
        let row = self.picture.rows.get(usize::try_from(row).ok()?)?;
        row.as_bytes().get(usize::try_from(column).ok()?).copied()
    }

    /// `None` for a cell outside the window, or in a maze without doors.
    fn is_closed(&self, row: i64, column: i64, door: u32) -> Option<bool> {
        let doors = char::from(self.symbol(row, column)?).to_digit(16)?;
        Some(doors & door != 0)
    }

    /// The x and y of the centre of a cell, which is numbered as in the whole maze.
    pub(super) fn centre(&self, (row, column): MazeCell) -> (i64, i64) {
        let x = (i64::from(column) - self.left) * CELL + CELL / 2;
        let y = (i64::from(row) - self.top) * CELL + CELL / 2;
        (x, y)
    }

    pub(super) fn grid(&self) -> String {
        let (width, height) = (self.columns * CELL, self.rows * CELL);
        let across = (0..=self.rows).map(|row| format!("M0 {}h{width}", row * CELL));
        let down = (0..=self.columns).map(|column| format!("M{} 0v{height}", column * CELL));
        across.chain(down).collect()
    }

    pub(super) fn blocked_cells(&self) -> String {
        let mut path = String::new();
        for row in 0..self.rows {
            let is_blocked = |column| self.symbol(row, column) == Some(b'#');
            for Run { start, length } in runs(self.columns, is_blocked) {
                path += &format!("M{start} {}h{length}v{CELL}h-{length}z", row * CELL);
            }
        }
        path
    }

    /// The doors that are closed from exactly this many of their two sides.
    pub(super) fn doors_closed_from(&self, sides: usize) -> String {
        let mut path = String::new();
        for row in 0..=self.rows {
            let is_drawn = |column| {
                let above = self.is_closed(row - 1, column, SOUTH);
                let below = self.is_closed(row, column, NORTH);
                closed_sides(above, below) == sides
            };
            for Run { start, length } in runs(self.columns, is_drawn) {
                path += &format!("M{start} {}h{length}", row * CELL);
            }
        }
        for column in 0..=self.columns {
            let is_drawn = |row| {
                let before = self.is_closed(row, column - 1, EAST);
                let after = self.is_closed(row, column, WEST);
                closed_sides(before, after) == sides
            };
            for Run { start, length } in runs(self.rows, is_drawn) {
                path += &format!("M{} {start}v{length}", column * CELL);
            }
        }
        path
    }

    pub(super) fn route(&self, polylines: &[Vec<MazeCell>]) -> String {
        let mut path = String::new();
        for polyline in polylines {
            for (index, &cell) in polyline.iter().enumerate() {
                let (x, y) = self.centre(cell);
                if index == 0 {
                    // `h0` makes a route of one cell a dot.
                    path += &format!("M{x} {y}h0");
                } else {
                    path += &format!("L{x} {y}");
                }
            }
        }
        path
    }

    pub(super) fn student_marks(&self) -> String {
        let mut path = String::new();
        for (row, marks) in (0..).zip(&self.picture.student_marks) {
            for (column, mark) in (0..).zip(marks.chars()) {
                let direction = match mark {
                    '-' => (1, 0),
                    '|' => (0, 1),
                    '/' => (1, -1),
                    '\\' => (1, 1),
                    _ => continue,
                };
                let centre = (column * CELL + CELL / 2, row * CELL + CELL / 2);
                path += &stroke(centre, direction);
            }
        }
        path
    }

    /// Each mark shows the move by which the right route arrives in its cell.
    pub(super) fn right_marks(&self) -> String {
        let mut path = String::new();
        for polyline in &self.picture.right_route {
            for &[from, to] in polyline.array_windows() {
                if to != self.picture.exit {
                    let (from_x, from_y) = self.centre(from);
                    let (x, y) = self.centre(to);
                    path += &stroke((x, y), ((x - from_x).signum(), (y - from_y).signum()));
                }
            }
        }
        path
    }
}

/// At the window's edge only one side of a door is known, and it counts for both.
fn closed_sides(one: Option<bool>, other: Option<bool>) -> usize {
    match (one, other) {
        (Some(one), Some(other)) => usize::from(one) + usize::from(other),
        (Some(true), None) | (None, Some(true)) => 2,
        _ => 0,
    }
}

/// A short line through a point.
fn stroke((x, y): (i64, i64), (x_sign, y_sign): (i64, i64)) -> String {
    let (dx, dy) = (MARK_REACH * x_sign, MARK_REACH * y_sign);
    format!("M{} {}l{} {}", x - dx, y - dy, 2 * dx, 2 * dy)
}

/// Neighbouring cells of a row or a column, in the drawing's units.
struct Run {
    start: i64,
    length: i64,
}

fn runs(cells: i64, is_wanted: impl Fn(i64) -> bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for cell in (0..cells).filter(|&cell| is_wanted(cell)) {
        let start = cell * CELL;
        match runs.last_mut() {
            Some(last) if last.start + last.length == start => last.length += CELL,
            _ => runs.push(Run {
                start,
                length: CELL,
            }),
        }
    }
    runs
}
