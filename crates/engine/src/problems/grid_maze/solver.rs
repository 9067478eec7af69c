//! The reference solution: the textbook's stack search.

use std::io::{self, BufRead, BufWriter, Write};

use super::answer::total_line;
use super::grid::{Cell, DIRECTIONS, Grid};
use crate::problems::ProblemError;

pub fn solve(input: Box<dyn BufRead + '_>, output: &mut dyn Write) -> Result<(), ProblemError> {
    let mut grid = Grid::read(input)?;
    match mark_route(&mut grid) {
        Some(moves) => write_route(&grid, moves, output)?,
        None => writeln!(output, "No path.")?,
    }
    Ok(())
}

/// Returns the number of moves. Each cell remembers the move into it, which replaces the stack.
fn mark_route(grid: &mut Grid) -> Option<usize> {
    let (mut here, mut moves) = (grid.start, 0);
    let mut untried = DIRECTIONS;
    loop {
        let is_open = |&to: &_| matches!(grid.cells[grid.ahead(here, to)], Cell::FREE | Cell::EXIT);
        if let Some(direction) = untried.find(is_open) {
            (here, moves) = (grid.ahead(here, direction), moves + 1);
            if here == grid.exit {
                return Some(moves);
            }
            grid.cells[here] = Cell::mark(direction).with_arrival(Some(direction));
            untried = DIRECTIONS;
        } else {
            let arrival = grid.cells[here].arrival()?;
            grid.cells[here] = Cell::FREE.with_left(true);
            (here, moves) = (grid.behind(here, arrival), moves - 1);
            untried = arrival + 1..DIRECTIONS.end;
        }
    }
}

fn write_route(grid: &Grid, moves: usize, output: &mut dyn Write) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(64 << 10, output);
    for row in 1..=grid.size.rows {
        let cells = grid.row(row);
        for (index, cell) in cells.iter().enumerate() {
            let separator = if index + 1 < cells.len() { b' ' } else { b'\n' };
            output.write_all(&[cell.symbol(), separator])?;
        }
    }
    writeln!(output, "{}", total_line(moves))?;
    output.flush()
}
