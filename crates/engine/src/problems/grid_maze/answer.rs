//! Reading a student's grid and total.

use std::io;

use model::text::plural;

use super::grid::{Cell, Grid};
use super::picture::Scene;
use crate::compare::is_space;
use crate::problems::geometry::named;
use crate::problems::scanner::{Scanner, numbers_in, wording_fault};

const MAX_TOTAL_BYTES: usize = 200;

pub fn total_line(moves: usize) -> String {
    format!("Total {moves} Steps.")
}

/// Copies the student's marks onto `grid`, and tells why the output is not the maze with marks.
pub fn read_marks(scanner: &mut Scanner, grid: &mut Grid) -> io::Result<Option<(String, Scene)>> {
    // Reading goes on past a changed cell, so that the picture has all the marks.
    let mut first_change = None;
    let misshapen = |change: Option<_>, message| Ok(change.or(Some((message, Scene::default()))));
    let (rows, columns) = grid.size.last_cell();
    for row in 1..=rows {
        if !scanner.text_goes_on()? || scanner.symbol()?.is_none() {
            let (position, got) = (scanner.position(), scanner.quote_line()?);
            let message = if row == 1 {
                format!(
                    "there is a route, so expected the marked grid with spaces between its cells, got {got}"
                )
            } else {
                format!("{position}: expected row {row} of {rows}, got {got}")
            };
            return misshapen(first_change, message);
        }
        for column in 1..=columns {
            if !scanner.line_goes_on()? {
                let cells = plural(column as usize - 1, "cell");
                let message = format!("row {row} has {cells}, not {columns}");
                return misshapen(first_change, message);
            }
            let Some(symbol) = scanner.symbol()? else {
                let (position, got) = (scanner.position(), scanner.quote_word()?);
                let place = named((row, column));
                let message = format!("{position}: expected one symbol for {place}, got {got}");
                return misshapen(first_change, message);
            };
            let index = grid.index((row, column));
            let old = grid.cells[index];
            match Cell::from_symbol(symbol) {
                Some(new) if new == old || (new.is_mark() && old == Cell::FREE) => {
                    grid.cells[index] = new;
                }
                new if first_change.is_none() => {
                    let message = change(old, new, named((row, column)), scanner.quote_word()?);
                    let scene = Scene {
                        fault: Some((row, column)),
                        symbol_at_fault: Some(symbol),
                        ..Scene::default()
                    };
                    first_change = Some((message, scene));
                }
                _ => {}
            }
            scanner.advance(1);
        }
        if scanner.line_goes_on()? {
            let (cells, got) = (plural(columns as usize, "cell"), scanner.quote_line()?);
            let message = format!("row {row} goes on after its {cells}: {got}");
            return misshapen(first_change, message);
        }
    }
    Ok(first_change)
}

fn change(old: Cell, new: Option<Cell>, place: String, got: String) -> String {
    let symbol = char::from(old.symbol());
    match (old, new) {
        (Cell::BLOCKED, Some(new)) if new.is_mark() => {
            format!("the route goes through the blocked cell {place}")
        }
        (Cell::START | Cell::EXIT, _) => {
            format!("{place} must keep its letter \"{symbol}\", but shows {got}")
        }
        (Cell::FREE, None) => format!(r#"{place} shows {got}, but must be 0 or a mark: - | / \"#),
        _ => format!("{place} is \"{symbol}\" in the maze, but shows {got}"),
    }
}

/// What is wrong with the output after the grid.
pub fn total_fault(scanner: &mut Scanner, moves: usize) -> io::Result<Option<String>> {
    let wanted = total_line(moves);
    if !scanner.text_goes_on()? {
        return Ok(Some(format!("the last line, \"{wanted}\", is missing")));
    }
    let got = scanner.quote_line()?;
    let line = scanner.rest_of_line(MAX_TOTAL_BYTES)?;
    let words = line.split(|&byte| is_space(byte)).filter(|w| !w.is_empty());
    if words.ne(wanted.split(' ').map(str::as_bytes)) {
        let fault = match numbers_in(line)[..] {
            [total] if total as usize == moves => wording_fault(&wanted, line),
            [total] if total as usize + 1 == moves => "the total must count the move into e too",
            [total] if total as usize == moves + 1 => "the total must count moves, not cells",
            [_] => "the total is not the number of moves",
            _ => "the total must follow the grid",
        };
        return Ok(Some(format!("{fault}: expected \"{wanted}\", got {got}")));
    }
    let length = line.len();
    scanner.advance(length);
    scanner.surplus("total")
}
