//! Reading a maze into a byte a cell. The byte also holds all that a search needs.

use std::io::BufRead;
use std::iter::{repeat_n, successors};

use model::MazeCell;
use model::text::plural;

use crate::problems::ProblemError;
use crate::problems::geometry::{MAX_CELLS, Size, named, too_many_cells};
use crate::problems::scanner::Scanner;

/// From 0 to 7: N, NE, E, SE, S, SW, W, NW. Opposites are four apart and share a mark.
pub type Direction = u8;
pub const DIRECTIONS: std::ops::Range<Direction> = 0..8;

pub const MARKS: &[u8; 4] = br"|/-\";
const SYMBOLS: &[u8; 8] = br"0bse|/-\";

/// From the lowest bit: three for the symbol, three for the direction of the move into the
/// cell, whether that move is known, and whether the move out of it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell(u8);

impl Cell {
    pub const FREE: Self = Self(0);
    pub const BLOCKED: Self = Self(1);
    pub const START: Self = Self(2);
    pub const EXIT: Self = Self(3);
    const FIRST_MARK: u8 = 4;
    const SYMBOL: u8 = 7;
    const ARRIVAL_SHIFT: u8 = 3;
    const ENTERED: u8 = 1 << 6;
    const LEFT: u8 = 1 << 7;

    #[inline]
    pub(crate) fn from_symbol(symbol: u8) -> Option<Self> {
        // A table, as a branch on random cells would be mispredicted half of the time.
        const CELLS: [Option<Cell>; 256] = {
            let (mut cells, mut bits) = ([None; 256], 0);
            while bits < SYMBOLS.len() {
                cells[SYMBOLS[bits] as usize] = Some(Cell(bits as u8));
                bits += 1;
            }
            cells
        };
        CELLS[usize::from(symbol)]
    }

    pub fn mark(direction: Direction) -> Self {
        Self(Self::FIRST_MARK + direction % 4)
    }

    pub fn symbol(self) -> u8 {
        SYMBOLS[usize::from(self.bare().0)]
    }

    /// Without any move.
    pub fn bare(self) -> Self {
        Self(self.0 & Self::SYMBOL)
    }

    /// The first of the two directions that a mark may stand for.
    pub fn axis(self) -> Option<Direction> {
        self.bare().0.checked_sub(Self::FIRST_MARK)
    }

    pub(crate) fn is_mark(self) -> bool {
        self.axis().is_some()
    }

    pub fn arrival(self) -> Option<Direction> {
        (self.0 & Self::ENTERED != 0).then_some(self.0 >> Self::ARRIVAL_SHIFT & 7)
    }

    pub(crate) fn with_arrival(self, arrival: Option<Direction>) -> Self {
        let bits = arrival.map_or(0, |arrival| Self::ENTERED | arrival << Self::ARRIVAL_SHIFT);
        Self(self.0 & (Self::SYMBOL | Self::LEFT) | bits)
    }

    pub(crate) fn is_left(self) -> bool {
        self.0 & Self::LEFT != 0
    }

    pub(crate) fn with_left(self, left: bool) -> Self {
        Self(self.0 & !Self::LEFT | if left { Self::LEFT } else { 0 })
    }
}

pub struct Grid {
    pub size: Size,
    /// In row-major order within a blocked border, so that every cell has eight neighbours.
    /// One blocked cell serves as both the end of a row and the start of the next.
    pub cells: Vec<Cell>,
    pub start: usize,
    pub exit: usize,
    offsets: [isize; 8],
}

impl Grid {
    pub fn read(reader: Box<dyn BufRead + '_>) -> Result<Self, ProblemError> {
        let mut scanner = Scanner::new(reader);
        let mut cells = Vec::new();
        let (mut rows, mut columns) = (0, 0);
        let mut ends = [None; 2];
        while scanner.text_goes_on()? {
            rows += 1;
            let row_start = scanner.position();
            let room = MAX_CELLS - u64::from(rows - 1) * u64::from(columns);
            let length = read_row(&mut scanner, &mut cells, &mut ends, rows, room)?;
            if rows == 1 {
                columns = length;
                cells.splice(..0, repeat_n(Cell::BLOCKED, columns as usize + 1));
            } else if length != columns {
                let length = plural(length as usize, "cell");
                return Err(row_start.malformed(format!(
                    "row {rows} has {length}, but row 1 has {columns}; \
                     all rows must be equally long"
                )));
            }
        }
        let [Some(start), Some(exit)] = ends else {
            let missing = ends[0].map_or("start \"s\"", |_| "exit \"e\"");
            let message = format!("the maze has no {missing}; it needs exactly one");
            return Err(scanner.position().malformed(message));
        };
        cells.extend(repeat_n(Cell::BLOCKED, columns as usize + 2));
        let down = columns as isize + 1;
        let mut grid = Self {
            size: Size { rows, columns },
            cells,
            start: 0,
            exit: 0,
            offsets: [-down, 1 - down, 1, down + 1, down, down - 1, -1, -down - 1],
        };
        (grid.start, grid.exit) = (grid.index(start), grid.index(exit));
        Ok(grid)
    }

    pub fn index(&self, (row, column): MazeCell) -> usize {
        row as usize * (self.size.columns as usize + 1) + column as usize
    }

    pub fn place(&self, index: usize) -> MazeCell {
        let (index, stride) = (index as u32, self.size.columns + 1);
        (index / stride, index % stride)
    }

    pub fn row(&self, row: u32) -> &[Cell] {
        &self.cells[self.index((row, 1))..][..self.size.columns as usize]
    }

    #[inline]
    pub fn ahead(&self, index: usize, direction: Direction) -> usize {
        index.wrapping_add_signed(self.offsets[usize::from(direction % 8)])
    }

    #[inline]
    pub fn behind(&self, index: usize, direction: Direction) -> usize {
        self.ahead(index, direction + 4)
    }

    /// From `index`, against the known moves.
    pub(crate) fn trace_back(&self, index: usize) -> impl Iterator<Item = usize> {
        successors(Some(index), |&index| {
            Some(self.behind(index, self.cells[index].arrival()?))
        })
    }

    pub(crate) fn forget_moves(&mut self) {
        self.cells.iter_mut().for_each(|cell| *cell = cell.bare());
    }
}

/// Returns the length of the row. `ends` are the start and the exit, as far as they were seen.
fn read_row(
    scanner: &mut Scanner,
    cells: &mut Vec<Cell>,
    ends: &mut [Option<MazeCell>; 2],
    row: u32,
    max_cells: u64,
) -> Result<u32, ProblemError> {
    cells.push(Cell::BLOCKED);
    let mut column = 0;
    while scanner.line_goes_on()? {
        column += 1;
        if u64::from(column) > max_cells {
            return Err(scanner.position().malformed(too_many_cells()));
        }
        let cell = scanner.symbol()?.and_then(Cell::from_symbol);
        let Some(cell) = cell.filter(|cell| !cell.is_mark()) else {
            let got = scanner.quote_word()?;
            return Err(scanner.position().malformed(format!(
                "expected s, e, 0 or b, in lower case with spaces between, got {got}"
            )));
        };
        if matches!(cell, Cell::START | Cell::EXIT)
            && let Some(first) = ends[usize::from(cell == Cell::EXIT)].replace((row, column))
        {
            let (symbol, first) = (char::from(cell.symbol()), named(first));
            let message = format!("a second \"{symbol}\", after the one at {first}; keep only one");
            return Err(scanner.position().malformed(message));
        }
        cells.push(cell);
        scanner.advance(1);
    }
    Ok(column)
}
