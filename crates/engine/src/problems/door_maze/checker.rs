//! Accepts any true inconsistent pair, any shortest path, or a true "no path".

use std::io;

use model::MazeCell;
use model::text::{Source, plural};

use super::answer::{Claim, NO_PATH, PathReader, Step, inconsistency, sentence_fault};
use super::maze::{ENTRANCE, Input, Maze, Pair, Side};
use super::picture::draw;
use crate::problems::geometry::named;
use crate::problems::{Check, ProblemError};

/// Each kind holds its message, and those that can be drawn the cells at fault.
enum Fault {
    InWording(String),
    At(Vec<MazeCell>, String),
    /// With how many cells of the path begin a shortest one.
    OnPath(Vec<MazeCell>, String, usize),
    /// Likewise, of a path that stops one move before the exit.
    LacksExit(String, usize),
}

pub fn check(input: &dyn Source, output: &dyn Source) -> Result<Check, ProblemError> {
    let mut maze = Maze::read(input.open()?)?;
    let first_pair = maze.inconsistent.map(|(pair, _)| pair);
    let has_path = maze.search();
    let fault = match (Claim::read(output)?, first_pair) {
        (Claim::Inconsistent(pair), _) => match pair_fault(input, &maze, pair)? {
            None => sentence_fault(output, &inconsistency(pair))?.map(Fault::InWording),
            fault => fault,
        },
        (Claim::Unknown(got), _) => {
            let wanted = match first_pair {
                Some(pair) => format!("\"{}\"", inconsistency(pair)),
                None if has_path => "a path like (1,1)->(1,2)".to_owned(),
                None => format!("\"{NO_PATH}\""),
            };
            let faults = first_pair.map_or(Vec::new(), |(one, other)| vec![one, other]);
            Some(Fault::At(faults, format!("expected {wanted}, got {got}")))
        }
        (_, Some(pair @ (one, other))) => {
            let wanted = inconsistency(pair);
            let message = format!("the doors are checked before any search: expected \"{wanted}\"");
            Some(Fault::At(vec![one, other], message))
        }
        (Claim::NoPath, None) if has_path => {
            let moves = plural(shortest_moves(&maze), "move");
            let message = format!("the output says that there is no path, but one takes {moves}");
            Some(Fault::At(Vec::new(), message))
        }
        (Claim::NoPath, None) => sentence_fault(output, NO_PATH)?.map(Fault::InWording),
        (Claim::Path, None) => path_fault(&maze, output)?,
    };
    let draw = |faults, right_cells| draw(faults, right_cells, &maze, input, output).map(Some);
    let (message, picture) = match fault {
        None => return Ok(Check::Accepted),
        Some(Fault::InWording(message)) => (message, None),
        Some(Fault::At(faults, message)) => (message, draw(faults, 0)?),
        Some(Fault::OnPath(faults, message, right_cells)) => (message, draw(faults, right_cells)?),
        Some(Fault::LacksExit(message, right_cells)) => {
            let mut picture = draw(vec![maze.size.last_cell()], right_cells)?;
            if let Some(picture) = &mut picture {
                picture.fault_label = Some("the last cell, which the path lacks".to_owned());
            }
            (message, picture)
        }
    };
    Ok(Check::Rejected { message, picture })
}

fn shortest_moves(maze: &Maze) -> usize {
    maze.path_from(ENTRANCE).count() - 1
}

fn outside(maze: &Maze, cell: MazeCell) -> String {
    let (rows, columns) = maze.size.last_cell();
    let cell = named(cell);
    format!("{cell} is outside the {rows} x {columns} maze; cells are (row,column), from 1")
}

fn pair_fault(input: &dyn Source, maze: &Maze, pair: Pair) -> Result<Option<Fault>, ProblemError> {
    let (one, other) = pair;
    let both = format!("{} and {}", named(one), named(other));
    let mut faults = vec![one, other];
    faults.retain(|&cell| maze.size.contains(cell));
    let mut message = if let Some(stray) = [one, other].iter().find(|c| !faults.contains(c)) {
        outside(maze, *stray)
    } else if let Some(side) = Side::between(one, other) {
        // The maze keeps one side of each door, so the two cells are read again.
        let (mut near, mut far) = (false, false);
        Input::open(input.open()?)?.each_cell(|cell, doors| {
            near |= cell == one && side.is_closed_in(doors);
            far |= cell == other && side.opposite().is_closed_in(doors);
        })?;
        if near == far {
            let state = if near { "closed" } else { "open" };
            format!("{both} agree that the door between them is {state}")
        } else if one > other {
            format!("{both} are inconsistent, but the smaller cell must come first")
        } else {
            return Ok(None);
        }
    } else {
        format!("{both} are not neighbours")
    };
    message += &match maze.inconsistent {
        Some((first, _)) => format!("; expected \"{}\"", inconsistency(first)),
        None => "; this maze has no inconsistent doors".to_owned(),
    };
    Ok(Some(Fault::At(faults, message)))
}

fn path_fault(maze: &Maze, output: &dyn Source) -> io::Result<Option<Fault>> {
    let mut reader = PathReader::open(output)?;
    let mut last: Option<MazeCell> = None;
    let (mut cells, mut right_cells) = (0, 0);
    let mut first_wrong_turn = None;
    let (exit, has_path) = (maze.size.last_cell(), maze.has_path());
    let (faults, mut message) = loop {
        let step = reader.step()?;
        let here = last.unwrap_or(ENTRANCE);
        let has_ended = matches!(step, Step::End) || reader.ends_with_arrow;
        if has_ended && take_step(maze, here, exit).is_ok() {
            let (end, exit) = (named(here), named(exit));
            let message = format!(
                "the path lacks its last cell: it stops at {end}, one move before the exit; \
                 print {exit} too"
            );
            return Ok(Some(Fault::LacksExit(message, right_cells)));
        }
        let cell = match step {
            Step::Cell(cell) => cell,
            Step::Unreadable(message) if has_path => return Ok(Some(Fault::InWording(message))),
            Step::Unreadable(message) => break (Vec::new(), message),
            Step::End if here != exit => {
                let (end, exit) = (named(here), named(exit));
                let message = format!("the path ends at {end}, not at the exit {exit}");
                break (vec![here], message);
            }
            Step::End => match first_wrong_turn {
                Some((from, to)) => break (vec![to], detour(maze, cells - 1, from, to)),
                None => {
                    return Ok(reader.stray_space.map(|position| {
                        let message = format!(
                            "only the spacing differs: the path has white space at {position}"
                        );
                        Fault::InWording(message)
                    }));
                }
            },
        };
        match last.map(|from| take_step(maze, from, cell)) {
            None if cell != ENTRANCE => break (vec![ENTRANCE], wrong_start(maze, cell)),
            Some(Err(fault)) => break fault,
            Some(Ok(side)) if !maze.leads_nearer(here, side) => {
                first_wrong_turn.get_or_insert((here, cell));
            }
            _ => {}
        }
        cells += 1;
        right_cells += usize::from(first_wrong_turn.is_none());
        last = Some(cell);
    };
    if !has_path {
        message = format!("expected \"{NO_PATH}\", got a path: {message}");
    }
    Ok(Some(Fault::OnPath(faults, message, right_cells)))
}

/// The door that a move takes, or the cells at fault and the message.
fn take_step(maze: &Maze, from: MazeCell, to: MazeCell) -> Result<Side, (Vec<MazeCell>, String)> {
    if !maze.size.contains(to) {
        let message = format!("after {}, {}", named(from), outside(maze, to));
        return Err((vec![from], message));
    }
    let message = match Side::between(from, to) {
        Some(side) if maze.is_open(from, side) => return Ok(side),
        Some(side) => {
            let (from, to, side) = (named(from), named(to), side.name());
            format!("the path goes from {from} to {to} through the closed {side} door")
        }
        None if from == to => format!("the path names {} twice in a row", named(from)),
        None => {
            let (from, to) = (named(from), named(to));
            format!("the path jumps from {from} to {to}, which are not neighbours")
        }
    };
    Err((vec![from, to], message))
}

fn wrong_start(maze: &Maze, cell: MazeCell) -> String {
    let hint = match cell {
        (0, 0) => "; rows and columns count from 1",
        _ if cell == maze.size.last_cell() => "; it may be printed backwards",
        _ => "",
    };
    format!("the path starts at {}, not at (1,1){hint}", named(cell))
}

fn detour(maze: &Maze, moves: usize, from: MazeCell, to: MazeCell) -> String {
    let (moves, shortest) = (plural(moves, "move"), shortest_moves(maze));
    let (from, to) = (named(from), named(to));
    format!(
        "the path takes {moves}, but the shortest takes {shortest}; \
         the detour begins with the move from {from} to {to}"
    )
}
