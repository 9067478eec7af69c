//! A maze as inline SVG, with the program's answer beside a right one.

mod window;

use maud::{Markup, html};
use model::{MazeCell, MazePicture};
use window::{CELL, Window};

const MAX_NAMED_FAULTS: usize = 4;

pub(super) fn figures(picture: &MazePicture) -> Markup {
    let window = Window::new(picture);
    if window.rows == 0 || window.columns == 0 {
        return Markup::default();
    }
    let drawing = Drawing::new(picture, window);
    let student_route = window.route(&picture.student_route);
    let student_marks = window.student_marks();
    let has_answer = !student_route.is_empty() || !student_marks.is_empty();
    let has_right_route = !picture.right_route.is_empty();
    let caption = if has_answer {
        "The program’s route"
    } else {
        "The maze"
    };
    html! {
        div.mazes {
            @if has_answer || !picture.faults.is_empty() || !has_right_route {
                @let answer = drawing.answer("student", &student_route, &student_marks);
                (drawing.figure(caption, answer, &picture.faults))
            }
            @if has_right_route {
                @let route = window.route(&picture.right_route);
                @let answer = drawing.answer("right", &route, &window.right_marks());
                (drawing.figure("A right route", answer, &[]))
            }
        }
        (drawing.legend())
    }
}

/// What both figures have in common. The strings are SVG paths.
struct Drawing<'a> {
    picture: &'a MazePicture,
    window: Window<'a>,
    grid: String,
    blocked: String,
    closed_doors: String,
    one_way_doors: String,
    /// Whether an answer is a mark in each cell. If so, the route is drawn under the marks.
    has_marks: bool,
}

impl<'a> Drawing<'a> {
    fn new(picture: &'a MazePicture, window: Window<'a>) -> Self {
        Self {
            picture,
            window,
            grid: window.grid(),
            blocked: window.blocked_cells(),
            closed_doors: window.doors_closed_from(2),
            one_way_doors: window.doors_closed_from(1),
            has_marks: !picture.student_marks.is_empty(),
        }
    }

    fn answer(&self, class: &str, route: &str, marks: &str) -> Markup {
        html! {
            path.grid d=(self.grid) {}
            path.blocked d=(self.blocked) {}
            path.route.(class).under[self.has_marks] d=(route) {}
            @if self.has_marks { path.marks d=(marks) {} }
            // The doors come last, so that one which the route crosses stays in sight.
            path.wall d=(self.closed_doors) {}
            path.wall.half d=(self.one_way_doors) {}
        }
    }

    fn figure(&self, caption: &str, answer: Markup, faults: &[MazeCell]) -> Markup {
        let window = self.window;
        let (width, height) = (window.columns * CELL, window.rows * CELL);
        let cell_pixels = (420 / window.columns.max(window.rows)).clamp(10, 52);
        let axes = Axes::new(window, cell_pixels);
        let full_width = axes.margin_left + width + axes.margin_top;
        let full_height = axes.margin_top + height + 2;
        let (left, top) = (axes.margin_left, axes.margin_top);
        let outer_box = format!("-{left} -{top} {full_width} {full_height}");
        let inner_box = format!("-1 -1 {} {}", width + 2, height + 2);
        let pixels = full_width * cell_pixels / CELL;
        html! {
            figure {
                figcaption { (caption) }
                svg role="img" aria-label=(caption) viewBox=(outer_box) width=(pixels) {
                    (axes.labels(window))
                    // This inner drawing clips a route that leaves the window.
                    svg x="-1" y="-1" width=(width + 2) height=(height + 2) viewBox=(inner_box) {
                        (self.squares("spot", faults))
                        (answer)
                        (self.end_point("E", self.picture.exit))
                        (self.end_point("S", self.picture.start))
                        (self.squares("fault", faults))
                    }
                }
            }
        }
    }

    fn squares(&self, class: &str, cells: &[MazeCell]) -> Markup {
        html! {
            @for &cell in cells {
                @let (x, y) = self.window.centre(cell);
                rect.(class) x=(x - CELL / 2) y=(y - CELL / 2) width=(CELL) height=(CELL) {}
            }
        }
    }

    fn end_point(&self, letter: &str, cell: MazeCell) -> Markup {
        let (x, y) = self.window.centre(cell);
        html! {
            circle.end cx=(x) cy=(y) r="2.9" {}
            text.end x=(x) y=(y) { (letter) }
        }
    }

    fn legend(&self) -> Markup {
        let (picture, window) = (self.picture, self.window);
        let faults = picture.faults.iter().take(MAX_NAMED_FAULTS);
        let faults: Vec<String> = faults
            .map(|(row, column)| format!("({row},{column})"))
            .collect();
        let is_cropped = window.rows < i64::from(picture.maze_rows)
            || window.columns < i64::from(picture.maze_columns);
        html! {
            p.quiet.legend {
                "S is the start and E the exit. "
                @if self.has_marks {
                    "Grey cells are blocked. A stroke is the mark in a cell, and the band is the "
                    "route that the marks make. "
                }
                @if !faults.is_empty() {
                    "A red frame marks "
                    (picture.fault_label.as_deref().unwrap_or("where the answer goes wrong")) ": "
                    (faults.join(", "))
                    @if picture.faults.len() > faults.len() { " and more" }
                    ", as (row,column). "
                }
                @if !self.one_way_doors.is_empty() {
                    "A dotted door is closed from one side only. "
                }
                @if is_cropped {
                    "This is rows " (window.top) " to " (window.top + window.rows - 1)
                    " and columns " (window.left) " to " (window.left + window.columns - 1)
                    " of a maze of " (picture.maze_rows) " × " (picture.maze_columns) "."
                }
            }
        }
    }
}

/// The numbers of rows and columns. They keep their size on the screen, so a dense maze has room
/// for fewer of them. Lengths are in the drawing's units.
struct Axes {
    font_size: f64,
    row_step: i64,
    column_step: i64,
    margin_left: i64,
    margin_top: i64,
}

impl Axes {
    fn new(window: Window, cell_pixels: i64) -> Self {
        const FONT_PIXELS: i64 = 11;
        /// As a share of the font's size.
        const DIGIT_WIDTH: f64 = 0.65;
        let font_size = (FONT_PIXELS * CELL * 10 / cell_pixels) as f64 / 10.0;
        let digits = |number: i64| number.to_string().len() as f64;
        let row_digits = digits(window.top + window.rows);
        let column_digits = digits(window.left + window.columns);
        Self {
            font_size,
            row_step: label_step(font_size * 1.3),
            column_step: label_step(font_size * (DIGIT_WIDTH * column_digits + 0.6)),
            margin_left: (font_size * DIGIT_WIDTH * row_digits) as i64 + 4,
            margin_top: font_size as i64 + 4,
        }
    }

    fn labels(&self, window: Window) -> Markup {
        html! {
            g.axis font-size=(self.font_size) {
                @for row in 0..window.rows {
                    @let number = window.top + row;
                    @if number % self.row_step == 0 {
                        text x="-3" y=(row * CELL + CELL / 2) text-anchor="end" { (number) }
                    }
                }
                @for column in 0..window.columns {
                    @let number = window.left + column;
                    @if number % self.column_step == 0 {
                        @let x = column * CELL + CELL / 2;
                        text x=(x) y=(-self.margin_top / 2) text-anchor="middle" { (number) }
                    }
                }
            }
        }
    }
}

/// How many cells apart labels of this size must be.
fn label_step(label_size: f64) -> i64 {
    let fits = |step: &i64| (step * CELL) as f64 >= label_size;
    [1, 2, 5].into_iter().find(fits).unwrap_or(10)
}
