//! Reading a maze into four bits a cell, and the search for its shortest paths.

use std::io::BufRead;
use std::iter::successors;

use model::MazeCell;

use crate::problems::ProblemError;
use crate::problems::geometry::{MAX_CELLS, Size, too_many_cells};
use crate::problems::scanner::{Scanner, whole_number};

pub const ENTRANCE: MazeCell = (1, 1);

/// Two neighbours, the smaller first.
pub type Pair = (MazeCell, MazeCell);

/// The value is the bit that closes the door on this side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    North = 8,
    East = 4,
    South = 2,
    West = 1,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    pub(crate) fn is_closed_in(self, doors: u8) -> bool {
        doors & self as u8 != 0
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::North => Self::South,
            Self::East => Self::West,
            Self::South => Self::North,
            Self::West => Self::East,
        }
    }

    /// The neighbour of a cell of the maze. It may lie outside.
    pub fn of(self, (row, column): MazeCell) -> MazeCell {
        match self {
            Self::North => (row - 1, column),
            Self::East => (row, column + 1),
            Self::South => (row + 1, column),
            Self::West => (row, column - 1),
        }
    }

    pub fn between(from: MazeCell, to: MazeCell) -> Option<Self> {
        Self::ALL.into_iter().find(|side| side.of(from) == to)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::North => "north",
            Self::East => "east",
            Self::South => "south",
            Self::West => "west",
        }
    }
}

/// An input, read as far as its first cell.
pub struct Input<'a> {
    scanner: Scanner<'a>,
    pub size: Size,
}

impl<'a> Input<'a> {
    pub fn open(reader: Box<dyn BufRead + 'a>) -> Result<Self, ProblemError> {
        let mut scanner = Scanner::new(reader);
        scanner.text_goes_on()?;
        let start = scanner.position();
        let mut count = |what: &str| -> Result<u32, ProblemError> {
            scanner.text_goes_on()?;
            let word = scanner.word()?;
            let (length, count) = (word.len(), whole_number(word));
            let Some(count @ 1..) = count else {
                let got = scanner.quote_word()?;
                let message = format!("expected the number of {what}, from 1 up, got {got}");
                return Err(scanner.position().malformed(message));
            };
            scanner.advance(length);
            Ok(count)
        };
        let (rows, columns) = (count("rows")?, count("columns")?);
        if u64::from(rows) * u64::from(columns) > MAX_CELLS {
            return Err(start.malformed(too_many_cells()));
        }
        let size = Size { rows, columns };
        Ok(Self { scanner, size })
    }

    /// Hands over each cell with its closed doors, in row-major order.
    pub(crate) fn each_cell(self, mut visit: impl FnMut(MazeCell, u8)) -> Result<(), ProblemError> {
        let Self { mut scanner, size } = self;
        let Size { rows, columns } = size;
        for row in 1..=rows {
            for column in 1..=columns {
                scanner.text_goes_on()?;
                let Some(doors) = scanner.take_up_to_15()? else {
                    let got = scanner.quote_word()?;
                    return Err(scanner.position().malformed(format!(
                        "expected a number from 0 to 15 for cell ({row},{column}) \
                         of {rows} x {columns}, got {got}"
                    )));
                };
                visit((row, column), doors);
            }
        }
        if scanner.text_goes_on()? {
            let got = scanner.quote_word()?;
            return Err(scanner.position().malformed(format!(
                "expected nothing after the last cell of {rows} x {columns}, got {got}; \
                 correct the size or remove the rest"
            )));
        }
        Ok(())
    }
}

const EAST_CLOSED: u8 = 1;
const SOUTH_CLOSED: u8 = 2;
const RING_SHIFT: u8 = 2;
const UNREACHED: u8 = 0;

#[inline]
fn ring_around(ring: u8) -> u8 {
    if ring == 3 { 1 } else { ring + 1 }
}

pub struct Maze {
    pub size: Size,
    /// The first in row-major order, and how many there are.
    pub inconsistent: Option<(Pair, usize)>,
    /// Half a byte a cell: its east and south doors, and its ring. Rings run 1, 2, 3, 1... with
    /// the distance from the exit, which is enough to tell the nearer of two neighbours.
    halves: Vec<u8>,
}

impl Maze {
    pub fn read(reader: Box<dyn BufRead + '_>) -> Result<Self, ProblemError> {
        let input = Input::open(reader)?;
        let mut maze = Self::new(input.size);
        input.each_cell(|cell, doors| maze.add(cell, doors))?;
        Ok(maze)
    }

    pub fn new(size: Size) -> Self {
        Self {
            size,
            inconsistent: None,
            halves: vec![0; size.cell_count().div_ceil(2)],
        }
    }

    /// Cells must come in row-major order.
    #[inline(always)]
    pub fn add(&mut self, cell @ (row, column): MazeCell, doors: u8) {
        let index = self.size.index(cell);
        for (side, inside) in [(Side::North, row > 1), (Side::West, column > 1)] {
            if inside && self.through(index, side).is_none() != side.is_closed_in(doors) {
                let pair = (side.of(cell), cell);
                let (first, count) = self.inconsistent.unwrap_or((pair, 0));
                self.inconsistent = Some((first.min(pair), count + 1));
            }
        }
        let east = Side::East.is_closed_in(doors) | (column == self.size.columns);
        let south = Side::South.is_closed_in(doors) | (row == self.size.rows);
        let closed = (u8::from(east) * EAST_CLOSED) | (u8::from(south) * SOUTH_CLOSED);
        self.set(index, closed);
    }

    /// Searches from the exit until the entrance is found, and tells whether it was.
    /// An inconsistent maze has no path.
    pub fn search(&mut self) -> bool {
        if self.inconsistent.is_some() {
            return false;
        }
        let exit = self.size.cell_count() - 1;
        self.set(exit, 1 << RING_SHIFT);
        let (mut ring, mut cells, mut next_cells) = (1, vec![exit as u32], Vec::new());
        while !cells.is_empty() && !self.has_path() {
            ring = ring_around(ring);
            for &index in &cells {
                for side in Side::ALL {
                    if let Some(next) = self.through(index as usize, side)
                        && self.ring(next) == UNREACHED
                    {
                        self.set(next, ring << RING_SHIFT);
                        next_cells.push(next as u32);
                    }
                }
            }
            cells.clear();
            std::mem::swap(&mut cells, &mut next_cells);
        }
        self.has_path()
    }

    /// After the search.
    pub(crate) fn has_path(&self) -> bool {
        self.ring(0) != UNREACHED
    }

    pub fn is_open(&self, cell: MazeCell, side: Side) -> bool {
        self.through(self.size.index(cell), side).is_some()
    }

    /// After the search: whether a shortest path through `cell` may go on to this side.
    #[inline]
    pub(crate) fn leads_nearer(&self, cell: MazeCell, side: Side) -> bool {
        self.nearer(self.size.index(cell), side).is_some()
    }

    /// After the search: the rest of a shortest path that has come as far as `cell`.
    pub(crate) fn path_from(&self, cell: MazeCell) -> impl Iterator<Item = MazeCell> {
        let mut index = self.size.index(cell);
        successors(Some(cell), move |&cell| {
            for side in Side::ALL {
                if let Some(next) = self.nearer(index, side) {
                    index = next;
                    return Some(side.of(cell));
                }
            }
            None
        })
    }

    #[inline(always)]
    fn nearer(&self, index: usize, side: Side) -> Option<usize> {
        let next = self.through(index, side)?;
        let ring = self.ring(next);
        (ring != UNREACHED && self.ring(index) == ring_around(ring)).then_some(next)
    }

    /// The neighbour behind an open door. The outer wall is stored closed.
    #[inline(always)]
    fn through(&self, index: usize, side: Side) -> Option<usize> {
        let columns = self.size.columns as usize;
        let (owner, closed, next) = match side {
            Side::North => (index.checked_sub(columns)?, SOUTH_CLOSED, index - columns),
            Side::East => (index, EAST_CLOSED, index + 1),
            Side::South => (index, SOUTH_CLOSED, index + columns),
            Side::West => (index.checked_sub(1)?, EAST_CLOSED, index - 1),
        };
        (self.half(owner) & closed == 0).then_some(next)
    }

    #[inline]
    fn ring(&self, index: usize) -> u8 {
        self.half(index) >> RING_SHIFT
    }

    #[inline]
    fn half(&self, index: usize) -> u8 {
        self.halves[index / 2] >> (index % 2 * 4) & 0xf
    }

    #[inline]
    fn set(&mut self, index: usize, bits: u8) {
        self.halves[index / 2] |= bits << (index % 2 * 4);
    }
}
