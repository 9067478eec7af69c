//! Works out the moves behind a student's marks.
//!
//! A mark gives only an axis, so a marked cell has two possible predecessors, and each cell
//! precedes exactly one. Whatever is forced is linked first, in linear time and in the grid's own
//! bytes. That settles most routes; `search` settles the rest.

use super::grid::{Cell, DIRECTIONS, Direction, Grid};

/// Which move of a cell its mark shows.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Marking {
    #[default]
    Arriving,
    /// The same as arriving marks on the way back, so these are linked from the exit.
    Leaving,
}

impl Marking {
    /// The cells where linking begins and ends.
    pub fn ends(self, grid: &Grid) -> (usize, usize) {
        match self {
            Self::Arriving => (grid.start, grid.exit),
            Self::Leaving => (grid.exit, grid.start),
        }
    }
}

/// A link that a cell must have.
#[derive(Clone, Copy)]
enum Need {
    Predecessor(u32),
    Successor(u32),
}

/// A move out of a cell.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: u32,
    pub direction: Direction,
}

/// A cell near which the marks cannot be linked.
#[derive(Clone, Copy)]
pub struct Tangle(pub u32);

/// What a cell's neighbours alone show to be wrong. The first kinds are the likeliest to be the
/// student's mistake itself, and not an effect of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    NoPredecessor,
    NoSuccessor,
    /// One neighbour would have to be both.
    LooseEnd,
}

/// A set of directions, a bit each.
#[derive(Clone, Copy)]
pub struct Directions(u8);

impl Directions {
    fn of(all: impl Iterator<Item = Direction>, fits: impl Fn(Direction) -> bool) -> Self {
        Self(all.fold(0, |bits, to| bits | u8::from(fits(to)) << to))
    }

    pub fn only(self) -> Option<Direction> {
        (self.0.is_power_of_two()).then_some(self.0.trailing_zeros() as Direction)
    }
}

impl Iterator for Directions {
    type Item = Direction;

    fn next(&mut self) -> Option<Direction> {
        let first = (self.0 != 0).then_some(self.0.trailing_zeros() as Direction)?;
        self.0 &= self.0 - 1;
        Some(first)
    }
}

pub struct Linker<'a> {
    pub grid: &'a mut Grid,
    pub first: usize,
    pub last: usize,
    /// Needs that have lost a candidate.
    pending: Vec<Need>,
}

impl<'a> Linker<'a> {
    pub fn new(grid: &'a mut Grid, marking: Marking) -> Self {
        grid.forget_moves();
        let (first, last) = marking.ends(grid);
        Self {
            grid,
            first,
            last,
            pending: Vec::new(),
        }
    }

    pub fn lacks_predecessor(&self, index: usize) -> bool {
        let cell = self.grid.cells[index];
        cell.arrival().is_none() & (cell.is_mark() | (index == self.last))
    }

    pub fn lacks_successor(&self, index: usize) -> bool {
        let cell = self.grid.cells[index];
        !cell.is_left() & (cell.is_mark() | (index == self.first))
    }

    /// The moves that could still lead into a cell.
    pub fn arrivals(&self, index: usize) -> Directions {
        let fits = |direction| self.lacks_successor(self.grid.behind(index, direction));
        match self.grid.cells[index].axis() {
            Some(axis) => Directions::of([axis, axis + 4].into_iter(), fits),
            None => Directions::of(DIRECTIONS, fits),
        }
    }

    /// The moves that could still lead out of a cell.
    pub fn departures(&self, index: usize) -> Directions {
        Directions::of(DIRECTIONS, |direction| {
            let next = self.grid.ahead(index, direction);
            let cell = self.grid.cells[next];
            cell.arrival().is_none()
                & ((cell.bare() == Cell::mark(direction)) | (next == self.last))
        })
    }

    /// Links every move that is forced.
    pub fn link_forced(&mut self) -> Result<(), Tangle> {
        for index in 0..self.grid.cells.len() {
            if self.lacks_predecessor(index) || self.lacks_successor(index) {
                let index = index as u32;
                self.pending.push(Need::Successor(index));
                self.pending.push(Need::Predecessor(index));
                while let Some(link) = self.next_forced()? {
                    self.link(link);
                }
            }
        }
        Ok(())
    }

    /// A link that the earlier ones leave no alternative to.
    pub fn next_forced(&mut self) -> Result<Option<Link>, Tangle> {
        while let Some(need) = self.pending.pop() {
            let candidates = match need {
                Need::Predecessor(cell) if self.lacks_predecessor(cell as usize) => {
                    self.arrivals(cell as usize)
                }
                Need::Successor(cell) if self.lacks_successor(cell as usize) => {
                    self.departures(cell as usize)
                }
                _ => continue,
            };
            if candidates.0 == 0 {
                let (Need::Predecessor(cell) | Need::Successor(cell)) = need;
                return Err(Tangle(cell));
            }
            if let Some(direction) = candidates.only() {
                let from = match need {
                    Need::Predecessor(cell) => self.grid.behind(cell as usize, direction) as u32,
                    Need::Successor(cell) => cell,
                };
                return Ok(Some(Link { from, direction }));
            }
        }
        Ok(None)
    }

    pub fn link(&mut self, link: Link) {
        let from = link.from as usize;
        let to = self.grid.ahead(from, link.direction);
        self.set(link, true);
        for direction in self.departures(from) {
            let rival = self.grid.ahead(from, direction);
            self.pending.push(Need::Predecessor(rival as u32));
        }
        for direction in self.arrivals(to) {
            let rival = self.grid.behind(to, direction);
            self.pending.push(Need::Successor(rival as u32));
        }
    }

    /// Takes back the latest link, and forgets what followed from it.
    pub fn unlink(&mut self, link: Link) {
        self.set(link, false);
        self.pending.clear();
    }

    /// Records or erases a link, with no thought for what follows from it.
    pub fn set(&mut self, Link { from, direction }: Link, linked: bool) {
        let (from, to) = (from as usize, self.grid.ahead(from as usize, direction));
        let cells = &mut self.grid.cells;
        cells[from] = cells[from].with_left(linked);
        cells[to] = cells[to].with_arrival(linked.then_some(direction));
    }

    /// Before any linking. These lie next to the student's mistake, whereas a chain of forced
    /// links may fail far from it.
    pub fn plain_breaks(&self) -> impl Iterator<Item = (Break, usize)> {
        (0..self.grid.cells.len()).filter_map(|index| {
            let arrivals = self.lacks_predecessor(index).then(|| self.arrivals(index));
            let departures = self.lacks_successor(index).then(|| self.departures(index));
            match (arrivals, departures) {
                (Some(Directions(0)), _) => Some((Break::NoPredecessor, index)),
                (_, Some(Directions(0))) => Some((Break::NoSuccessor, index)),
                (Some(arrivals), Some(departures)) => {
                    let turns_back = (arrivals.only()? + 4) % 8 == departures.only()?;
                    turns_back.then_some((Break::LooseEnd, index))
                }
                _ => None,
            }
        })
    }
}
