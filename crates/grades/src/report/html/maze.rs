//! A maze as inline SVG, with the program's answer beside a right one.

use std::fmt::Write;

use maud::{Markup, html};
use model::{MazeCell, MazePicture};

/// A cell's side, in the drawing's units.
const CELL: i64 = 10;
const NORTH: u32 = 8;
const EAST: u32 = 4;
const SOUTH: u32 = 2;
const WEST: u32 = 1;

pub fn figures(picture: &MazePicture) -> Markup {
    let maze = Window::new(picture);
    if maze.rows == 0 || maze.columns == 0 {
        return Markup::default();
    }
    let (walls, one_sided) = (maze.walls(2), maze.walls(1));
    let ground = html! {
        path.grid d=(maze.grid()) {}
        path.blocked d=(maze.blocked()) {}
    };
    // Drawn over a route, so that a door which it crosses stays in sight.
    let doors = html! { path.wall d=(walls) {} path.wall.half d=(one_sided) {} };
    let faults: Vec<String> = (picture.faults.iter().take(4))
        .map(|(row, column)| format!("({row},{column})"))
        .collect();
    let (student_route, marks) = (maze.route(&picture.student_route), maze.marks());
    let has_answer = !student_route.is_empty() || !marks.is_empty();
    // Where the answer is a mark in each cell, the marks stand out and the route lies under them.
    let is_marked = !picture.student_marks.is_empty();
    let caption = if has_answer {
        "The program’s route"
    } else {
        "The maze"
    };
    let answer = html! {
        @for &cell in &picture.faults {
            @let (x, y) = maze.centre(cell);
            rect.spot x=(x - CELL / 2) y=(y - CELL / 2) width=(CELL) height=(CELL) {}
        }
        (ground)
        path.route.student.under[is_marked] d=(student_route) {}
        @if is_marked { path.marks d=(marks) {} }
        (doors)
    };
    let right = html! {
        (ground)
        path.route.right.under[is_marked] d=(maze.route(&picture.right_route)) {}
        @if is_marked { path.marks d=(maze.right_marks()) {} }
        (doors)
    };
    let Window { top, left, .. } = maze;
    html! {
        div.mazes {
            @if has_answer || !faults.is_empty() || picture.right_route.is_empty() {
                (maze.figure(caption, answer, &picture.faults))
            }
            @if !picture.right_route.is_empty() { (maze.figure("A right route", right, &[])) }
        }
        p.quiet.legend {
            "S is the start and E the exit. "
            @if is_marked { "Grey cells are blocked. A stroke is the mark in a cell, and the band is the route that the marks make. " }
            @if !faults.is_empty() { "A red frame marks where the answer goes wrong: " (faults.join(", ")) ", as (row,column). " }
            @if !one_sided.is_empty() { "A dotted door is closed from one side only. " }
            @if maze.rows < i64::from(picture.maze_rows) || maze.columns < i64::from(picture.maze_columns) {
                "This is rows " (top) " to " (top + maze.rows - 1) " and columns " (left) " to " (left + maze.columns - 1)
                " of a maze of " (picture.maze_rows) " × " (picture.maze_columns) "."
            }
        }
    }
}

/// The part of the maze that is drawn. Its rows and columns count from 0.
struct Window<'a> {
    picture: &'a MazePicture,
    top: i64,
    left: i64,
    rows: i64,
    columns: i64,
}

impl<'a> Window<'a> {
    fn new(picture: &'a MazePicture) -> Self {
        Self {
            picture,
            top: picture.origin.0.into(),
            left: picture.origin.1.into(),
            rows: picture.rows.len() as i64,
            columns: picture.rows.iter().map(String::len).max().unwrap_or(0) as i64,
        }
    }

    fn symbol(&self, row: i64, column: i64) -> Option<u8> {
        let row = self.picture.rows.get(usize::try_from(row).ok()?)?;
        row.as_bytes().get(usize::try_from(column).ok()?).copied()
    }

    fn is_closed(&self, row: i64, column: i64, door: u32) -> Option<bool> {
        let doors = char::from(self.symbol(row, column)?).to_digit(16)?;
        Some(doors & door != 0)
    }

    fn centre(&self, (row, column): MazeCell) -> (i64, i64) {
        let along = |at: u32, from: i64| (i64::from(at) - from) * CELL + CELL / 2;
        (along(column, self.left), along(row, self.top))
    }

    fn grid(&self) -> String {
        let (width, height) = (self.columns * CELL, self.rows * CELL);
        let across = (0..=self.rows).map(|row| format!("M0 {}h{width}", row * CELL));
        let down = (0..=self.columns).map(|column| format!("M{} 0v{height}", column * CELL));
        across.chain(down).collect()
    }

    fn blocked(&self) -> String {
        let mut path = String::new();
        for row in 0..self.rows {
            let is_blocked = |column| self.symbol(row, column) == Some(b'#');
            for (x, length) in runs(self.columns, is_blocked) {
                let _ = write!(path, "M{x} {}h{length}v{CELL}h-{length}z", row * CELL);
            }
        }
        path
    }

    /// The doors that are closed from this many sides. At the window's edge one side speaks for both.
    fn walls(&self, sides: usize) -> String {
        let agree = |one: Option<bool>, other: Option<bool>| {
            let closed = [one.or(other), other.or(one)];
            closed.iter().filter(|side| **side == Some(true)).count() == sides
        };
        let mut path = String::new();
        for row in 0..=self.rows {
            let above = |at| self.is_closed(row - 1, at, SOUTH);
            let closed = |at| agree(above(at), self.is_closed(row, at, NORTH));
            for (x, length) in runs(self.columns, closed) {
                let _ = write!(path, "M{x} {}h{length}", row * CELL);
            }
        }
        for column in 0..=self.columns {
            let before = |at| self.is_closed(at, column - 1, EAST);
            let closed = |at| agree(before(at), self.is_closed(at, column, WEST));
            for (y, length) in runs(self.rows, closed) {
                let _ = write!(path, "M{} {y}v{length}", column * CELL);
            }
        }
        path
    }

    fn route(&self, polylines: &[Vec<MazeCell>]) -> String {
        let mut path = String::new();
        for polyline in polylines {
            for (index, &cell) in polyline.iter().enumerate() {
                let (x, y) = self.centre(cell);
                // `h0` makes a route of one cell a dot.
                let _ = match index {
                    0 => write!(path, "M{x} {y}h0"),
                    _ => write!(path, "L{x} {y}"),
                };
            }
        }
        path
    }

    fn marks(&self) -> String {
        let mut path = String::new();
        for (row, marks) in (0..).zip(&self.picture.student_marks) {
            for (column, mark) in (0..).zip(marks.chars()) {
                let (dx, dy): (i64, i64) = match mark {
                    '-' => (3, 0),
                    '|' => (0, 3),
                    '/' => (3, -3),
                    '\\' => (3, 3),
                    _ => continue,
                };
                let (x, y) = (column * CELL + CELL / 2, row * CELL + CELL / 2);
                path += &stroke((x, y), (dx, dy));
            }
        }
        path
    }

    /// Each shows the move by which the right route arrives in its cell.
    fn right_marks(&self) -> String {
        let moves = self
            .picture
            .right_route
            .iter()
            .flat_map(|it| it.array_windows());
        let mark = |&[from, to]: &[MazeCell; 2]| {
            let (from, to) = (self.centre(from), self.centre(to));
            stroke(
                to,
                (3 * (to.0 - from.0).signum(), 3 * (to.1 - from.1).signum()),
            )
        };
        moves
            .filter(|[_, to]| *to != self.picture.exit)
            .map(mark)
            .collect()
    }

    fn figure(&self, caption: &str, content: Markup, faults: &[MazeCell]) -> Markup {
        let (width, height) = (self.columns * CELL, self.rows * CELL);
        let Self { top, left, .. } = *self;
        let cell_pixels = (420 / self.columns.max(self.rows)).clamp(10, 52);
        // Numbers keep their size on the screen, so a dense maze has room for fewer of them.
        let font = (11 * CELL * 10 / cell_pixels) as f64 / 10.0;
        let digits = |last: i64| last.to_string().len() as f64;
        let every = |room: f64| {
            let fits = |step: &i64| (step * CELL) as f64 >= room;
            [1, 2, 5].into_iter().find(fits).unwrap_or(10)
        };
        let row_step = every(font * 1.3);
        let column_step = every(font * (0.65 * digits(left + self.columns) + 0.6));
        let margin_left = (font * 0.65 * digits(top + self.rows)) as i64 + 4;
        let margin_top = font as i64 + 4;
        let (full_width, full_height) = (margin_left + width + margin_top, margin_top + height + 2);
        let view = format!("-{margin_left} -{margin_top} {full_width} {full_height}");
        html! {
            figure {
                figcaption { (caption) }
                svg role="img" aria-label=(caption) viewBox=(view) width=(full_width * cell_pixels / CELL) {
                    g.axis font-size=(font) {
                        @for row in (0..self.rows).filter(|row| (top + row) % row_step == 0) {
                            text x="-3" y=(row * CELL + CELL / 2) text-anchor="end" { (top + row) }
                        }
                        @for column in (0..self.columns).filter(|column| (left + column) % column_step == 0) {
                            text x=(column * CELL + CELL / 2) y=(-margin_top / 2) text-anchor="middle" { (left + column) }
                        }
                    }
                    // This inner drawing clips a route that leaves the window.
                    svg x="-1" y="-1" width=(width + 2) height=(height + 2) viewBox={ "-1 -1 " (width + 2) " " (height + 2) } {
                        (content)
                        @for (letter, cell) in [("E", self.picture.exit), ("S", self.picture.start)] {
                            @let (x, y) = self.centre(cell);
                            circle.end cx=(x) cy=(y) r="2.9" {}
                            text.end x=(x) y=(y) { (letter) }
                        }
                        @for &cell in faults {
                            @let (x, y) = self.centre(cell);
                            rect.fault x=(x - CELL / 2) y=(y - CELL / 2) width=(CELL) height=(CELL) {}
                        }
                    }
                }
            }
        }
    }
}

fn stroke((x, y): (i64, i64), (dx, dy): (i64, i64)) -> String {
    format!("M{} {}l{} {}", x - dx, y - dy, 2 * dx, 2 * dy)
}

/// The stretches of `0..cells` that are `wanted`, as start and length in the drawing's units.
fn runs(cells: i64, wanted: impl Fn(i64) -> bool) -> Vec<(i64, i64)> {
    let mut runs: Vec<(i64, i64)> = Vec::new();
    for cell in (0..cells).filter(|&cell| wanted(cell)) {
        match runs.last_mut() {
            Some((start, length)) if *start + *length == cell * CELL => *length += CELL,
            _ => runs.push((cell * CELL, CELL)),
        }
    }
    runs
}
