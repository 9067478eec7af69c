//! The picture of a wrong answer.

use model::{MazeCell, MazePicture};

use super::dead_ends::is_dead_end;
use super::grid::{Cell, Grid, MARKS};
use super::linker::{Link, Linker, Marking};
use crate::problems::window::Window;

#[derive(Default)]
pub struct Scene {
    pub fault: Option<MazeCell>,
    /// What the student wrote at the fault, where the grid could not take it.
    pub symbol_at_fault: Option<u8>,
    pub marking: Marking,
    /// The marks form a route, and the grid holds its moves.
    pub is_linked: bool,
    /// Some marks branch off that route.
    pub has_dead_ends: bool,
}

/// The grid holds one route at a time, so the picture is drawn in two steps.
pub struct Sketch {
    window: Window,
    pub picture: MazePicture,
}

impl Sketch {
    pub fn of_student(grid: &mut Grid, scene: Scene) -> Self {
        let (start, exit) = (grid.place(grid.start), grid.place(grid.exit));
        let window = Window::around(grid.size, scene.fault.unwrap_or(start));
        let mut picture = window.frame(start, exit);
        let cell = |place| grid.cells[grid.index(place)];
        picture.rows = window.draw(|place| match cell(place) {
            Cell::BLOCKED => '#',
            _ => '.',
        });
        picture.student_marks = window.draw(|place| {
            let written = scene.symbol_at_fault.filter(|_| scene.fault == Some(place));
            let symbol = written.unwrap_or(cell(place).symbol());
            let is_mark = MARKS.contains(&symbol);
            if is_mark { char::from(symbol) } else { ' ' }
        });
        if scene.has_dead_ends {
            let shown = grid.size.cells().filter(|&place| window.contains(place));
            picture
                .faults
                .extend(shown.filter(|&place| is_dead_end(cell(place))));
            picture.fault_label = Some("the dead ends that are left marked".to_owned());
        } else {
            picture.faults.extend(scene.fault);
        }

        let end = if scene.is_linked {
            scene.marking.ends(grid).1
        } else {
            link_while_plain(grid, scene.marking)
        };
        picture.student_route = traced(grid, window, scene.marking, end);
        picture.student_route.retain(|stretch| stretch.len() > 1);
        Self { window, picture }
    }

    /// The grid must hold the moves of a route from the start.
    pub fn add_right_route(&mut self, grid: &Grid) {
        self.picture.right_route = traced(grid, self.window, Marking::Arriving, grid.exit);
    }
}

/// The linked moves up to `end`, in the order in which the rat makes them.
fn traced(grid: &Grid, window: Window, marking: Marking, end: usize) -> Vec<Vec<MazeCell>> {
    let mut stretches = window.clip(grid.trace_back(end).map(|index| grid.place(index)));
    if marking == Marking::Arriving {
        stretches.iter_mut().for_each(|stretch| stretch.reverse());
        stretches.reverse();
    }
    stretches
}

/// Follows broken marks for as long as they can be read in one way only. Returns the last cell.
fn link_while_plain(grid: &mut Grid, marking: Marking) -> usize {
    let mut linker = Linker::new(grid, marking);
    let mut here = linker.first;
    while here != linker.last
        && let Some(direction) = linker.departures(here).only()
    {
        let from = here as u32;
        linker.set(Link { from, direction }, true);
        here = linker.grid.ahead(here, direction);
    }
    here
}
