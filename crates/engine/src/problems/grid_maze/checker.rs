//! Accepts every route whose marks and total are right.

use std::collections::VecDeque;

use model::text::{Source, plural};

use super::answer::{read_marks, total_fault};
use super::dead_ends::link_without_dead_ends;
use super::grid::{Cell, Grid};
use super::linker::{Break, Linker, Marking, Tangle};
use super::no_route;
use super::picture::{Scene, Sketch};
use super::search::{Linking, MAX_STEPS, link_route};
use crate::problems::geometry::named;
use crate::problems::scanner::Scanner;
use crate::problems::{Check, CheckOptions, ProblemError};

/// The verdict, supposing that the maze has a route.
enum Finding {
    Right,
    /// The route is right, and the text after it is not.
    WrongTotal(String, Scene),
    Wrong(String, Scene),
    Undecided,
}

pub fn check(
    input: &dyn Source,
    output: &dyn Source,
    options: CheckOptions,
) -> Result<Check, ProblemError> {
    check_within(input, output, options, MAX_STEPS)
}

pub fn check_within(
    input: &dyn Source,
    output: &dyn Source,
    options: CheckOptions,
    max_steps: u64,
) -> Result<Check, ProblemError> {
    let mut grid = Grid::read(input.open()?)?;
    let (message, scene) = match examine(&mut grid, output, options, max_steps)? {
        Finding::Right => return Ok(Check::Accepted),
        Finding::WrongTotal(message, scene) => {
            let picture = Some(Sketch::of_student(&mut grid, scene).picture);
            return Ok(Check::Rejected { message, picture });
        }
        Finding::Wrong(message, scene) => (Some(message), scene),
        Finding::Undecided => (None, Scene::default()),
    };
    let mut sketch = Sketch::of_student(&mut grid, scene);
    let message = if link_shortest_route(&mut grid) {
        let Some(message) = message else {
            let reason = "the marks can be joined in too many ways to tell whether one of them \
                          is a route; check this output by hand"
                .to_owned();
            return Ok(Check::Undecided { reason });
        };
        sketch.add_right_route(&grid);
        Some(message)
    } else {
        no_route::fault(output, grid.size.columns)?
    };
    Ok(message.map_or(Check::Accepted, |message| Check::Rejected {
        message,
        picture: Some(sketch.picture),
    }))
}

fn examine(
    grid: &mut Grid,
    output: &dyn Source,
    options: CheckOptions,
    max_steps: u64,
) -> Result<Finding, ProblemError> {
    let mut scanner = Scanner::new(output.open()?);
    if let Some((message, scene)) = read_marks(&mut scanner, grid)? {
        return Ok(Finding::Wrong(message, scene));
    }
    let marks = grid.cells.iter().filter(|cell| cell.is_mark()).count();
    let total_fault = total_fault(&mut scanner, marks + 1)?;
    let linked = |marking| Scene {
        marking,
        is_linked: true,
        ..Scene::default()
    };
    let right_route = |marking, total_fault| match total_fault {
        Some(fault) => {
            Finding::WrongTotal(format!("the route is right, but {fault}"), linked(marking))
        }
        None => Finding::Right,
    };

    let arriving = match link_route(grid, Marking::Arriving, max_steps) {
        Linking::Route => return Ok(right_route(Marking::Arriving, total_fault)),
        Linking::Broken(tangle) => Some(tangle),
        Linking::Undecided => None,
    };
    let leaving = link_route(grid, Marking::Leaving, max_steps);
    Ok(match (arriving, leaving, options.accept_leaving_marks) {
        (_, Linking::Route, true) => right_route(Marking::Leaving, total_fault),
        (None, _, _) | (_, Linking::Undecided, true) => total_fault
            .map_or(Finding::Undecided, |fault| {
                Finding::Wrong(fault, Scene::default())
            }),
        (Some(_), Linking::Route, false) => {
            let mut message = "each mark shows the move by which the rat leaves the cell; it must \
                               show the move by which the rat arrived there"
                .to_owned();
            message.extend(total_fault.map(|fault| format!("; also, {fault}")));
            let mut scene = linked(Marking::Leaving);
            scene.fault = first_bend(grid).map(|index| grid.place(index));
            Finding::Wrong(message, scene)
        }
        (Some(_), _, _) if marks == 0 => {
            let message = "there is a route, but the output marks none";
            Finding::Wrong(message.to_owned(), Scene::default())
        }
        (Some(arriving), leaving, accept_leaving) => {
            let mut breaks = |marking| Linker::new(grid, marking).plain_breaks().count();
            match leaving {
                Linking::Broken(leaving)
                    if accept_leaving && breaks(Marking::Leaving) < breaks(Marking::Arriving) =>
                {
                    explain(grid, Marking::Leaving, leaving)
                }
                _ => dead_ends(grid).unwrap_or_else(|| explain(grid, Marking::Arriving, arriving)),
            }
        }
    })
}

/// On a route linked by leaving marks, the first cell whose arriving mark would differ.
fn first_bend(grid: &Grid) -> Option<usize> {
    let route = || grid.trace_back(grid.start);
    let mut moves = route().zip(route().skip(1));
    let bend = moves.find(|&(from, to)| {
        let arriving = grid.cells[from].arrival().map(Cell::mark);
        grid.cells[to].is_mark() && arriving != Some(grid.cells[to].bare())
    });
    bend.map(|(_, to)| to)
}

fn dead_ends(grid: &mut Grid) -> Option<Finding> {
    let (first, count) = link_without_dead_ends(grid)?;
    let (symbol, place) = (char::from(grid.cells[first].symbol()), grid.place(first));
    let message = format!(
        "dead ends are left marked: the route from s to e does not use {}, starting with the \
         \"{symbol}\" at {}; set a cell back to 0 when the rat backs out of it",
        plural(count, "mark"),
        named(place)
    );
    let scene = Scene {
        fault: Some(place),
        is_linked: true,
        has_dead_ends: true,
        ..Scene::default()
    };
    Some(Finding::Wrong(message, scene))
}

fn explain(grid: &mut Grid, marking: Marking, Tangle(near): Tangle) -> Finding {
    let (kind, index) = Linker::new(grid, marking).plain_breaks().min().unzip();
    let index = index.unwrap_or(near as usize);
    let (cell, place) = (grid.cells[index], grid.place(index));
    let what = format!("\"{}\" at {}", char::from(cell.symbol()), named(place));
    let message = match (kind, marking) {
        (Some(Break::NoPredecessor), Marking::Arriving) if cell.is_mark() => {
            format!("the {what} does not line up with a cell that the rat could have come from")
        }
        (Some(Break::NoPredecessor), Marking::Leaving) if cell.is_mark() => {
            format!("the {what} does not line up with a cell that the rat could go on to")
        }
        (Some(Break::NoPredecessor), Marking::Arriving)
        | (Some(Break::NoSuccessor), Marking::Leaving) => {
            format!("the marks do not lead to the {what}")
        }
        (Some(Break::LooseEnd), _) => format!("the route breaks off at the {what}"),
        (Some(_), _) => format!("no mark continues the route from the {what}"),
        (None, _) => {
            format!("no single route from s to e takes in all the marks; look near the {what}")
        }
    };
    let scene = Scene {
        fault: Some(place),
        marking,
        ..Scene::default()
    };
    Finding::Wrong(message, scene)
}

/// Ignores the marks. Tells whether the exit can be reached.
fn link_shortest_route(grid: &mut Grid) -> bool {
    for cell in &mut grid.cells {
        *cell = if cell.is_mark() {
            Cell::FREE
        } else {
            cell.bare()
        };
    }
    let mut queue = VecDeque::from([grid.start as u32]);
    while let Some(index) = queue.pop_front() {
        // Straight moves first, which draws fewer needless zigzags.
        for direction in [0, 2, 4, 6, 1, 3, 5, 7] {
            let next = grid.ahead(index as usize, direction);
            if let cell @ (Cell::FREE | Cell::EXIT) = grid.cells[next] {
                grid.cells[next] = cell.with_arrival(Some(direction));
                if next == grid.exit {
                    return true;
                }
                queue.push_back(next as u32);
            }
        }
    }
    false
}
