//! The picture of a wrong answer.

use std::collections::HashMap;
use std::iter::from_fn;

use model::text::Source;
use model::{MazeCell, MazePicture};

use super::answer::{PathReader, Step};
use super::maze::{ENTRANCE, Input, Maze, Side};
use crate::problems::ProblemError;
use crate::problems::window::Window;

/// `right_cells` is how many cells of the student's path begin a shortest one.
pub fn draw(
    faults: Vec<MazeCell>,
    right_cells: usize,
    maze: &Maze,
    input: &dyn Source,
    output: &dyn Source,
) -> Result<MazePicture, ProblemError> {
    let window = Window::around(maze.size, faults.first().copied().unwrap_or(ENTRANCE));
    // The maze keeps neither the outer wall nor both sides of a door.
    let mut shown = HashMap::new();
    Input::open(input.open()?)?.each_cell(|cell, doors| {
        if window.contains(cell) {
            shown.insert(cell, b"0123456789abcdef"[usize::from(doors)]);
        }
    })?;

    let mut picture = window.frame(ENTRANCE, maze.size.last_cell());
    picture.rows = window.draw(|cell| shown.get(&cell).map_or('f', |&digit| char::from(digit)));
    picture.student_route = window.clip(student_walk(maze, output)?);
    if maze.has_path() {
        // Of all shortest paths, one that stays with the student's for longest.
        let shared = || student_walk(maze, output).map(|walk| walk.take(right_cells));
        let parting = shared()?.last().unwrap_or(ENTRANCE);
        let before_parting = shared()?.take_while(|&cell| cell != parting);
        picture.right_route = window.clip(before_parting.chain(maze.path_from(parting)));
    }
    picture.faults = faults;
    Ok(picture)
}

/// The student's path for as long as it can be drawn, through closed doors too.
fn student_walk(
    maze: &Maze,
    output: &dyn Source,
) -> Result<impl Iterator<Item = MazeCell>, ProblemError> {
    let mut reader = PathReader::open(output)?;
    let mut last = None;
    Ok(from_fn(move || {
        let Ok(Step::Cell(cell)) = reader.step() else {
            return None;
        };
        let follows = |last| last == cell || Side::between(last, cell).is_some();
        (maze.size.contains(cell) && last.replace(cell).is_none_or(follows)).then_some(cell)
    }))
}
