//! Decides whether marks form one route, trying the links that are not forced.
//!
//! The forced links leave chains of cells. A choice joins two chains and forces more links; it
//! fails when one of them closes a loop, or reaches the exit while other chains remain. Choices
//! with one workable option come before any guess, and leave few guesses to make.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt};

use super::grid::{Direction, Grid};
use super::linker::{Directions, Link, Linker, Marking, Tangle};

/// Bounds the memory of a search.
const MAX_CHAINS: usize = 1 << 19;
/// Bounds its time, in links tried and cells passed over.
pub const MAX_STEPS: u64 = 20_000_000;
/// The dead ends after which the search first starts anew, besides one for each chain.
const FIRST_FAILURES: u64 = 1000;

pub enum Linking {
    /// The grid holds the route's moves.
    Route,
    Broken(Tangle),
    Undecided,
}

pub fn link_route(grid: &mut Grid, marking: Marking, max_steps: u64) -> Linking {
    let mut linker = Linker::new(grid, marking);
    let search = linker.link_forced().and_then(|()| Search::new(linker));
    match search {
        Ok(Some(search)) => search.run(max_steps),
        Ok(None) => Linking::Undecided,
        Err(tangle) => Linking::Broken(tangle),
    }
}

struct Search<'a> {
    linker: Linker<'a>,
    /// The first cells of the chains that need a predecessor, in the order of guessing.
    heads: Vec<u32>,
    /// For each end of a chain, its other end.
    other_end: HashMap<u32, u32>,
    /// The links made, each with the outer ends of the two chains that it joined.
    trail: Vec<(Link, u32, u32)>,
    /// Heads whose chains have grown since their options were last tried.
    suspects: BTreeSet<u32>,
    steps: u64,
}

struct Choice {
    cell: u32,
    untried: Directions,
    trail_length: usize,
    /// All heads before this one were linked when the choice came up.
    first_open_head: usize,
}

impl<'a> Search<'a> {
    /// Returns `None` if there are too many chains.
    fn new(linker: Linker<'a>) -> Result<Option<Self>, Tangle> {
        let grid = &*linker.grid;
        let is_tail = |&index: &usize| linker.lacks_successor(index) || index == linker.last;
        let tails = (0..grid.cells.len()).filter(is_tail).take(MAX_CHAINS + 1);
        let tails = Vec::from_iter(tails.map(|tail| tail as u32));
        if tails.len() > MAX_CHAINS {
            return Ok(None);
        }
        let (mut heads, mut other_end, mut chained) = (Vec::new(), HashMap::new(), 0);
        for &tail in &tails {
            let chain = grid.trace_back(tail as usize).inspect(|_| chained += 1);
            let head = chain.last().map_or(tail, |head| head as u32);
            other_end.extend([(head, tail), (tail, head)]);
            heads.extend((head as usize != linker.first).then_some(head));
        }
        heads.sort_unstable();

        let marks = grid.cells.iter().filter(|cell| cell.is_mark()).count();
        if chained < marks + 2 {
            return Err(Tangle(cell_on_loop(linker.grid, &tails)));
        }
        if other_end.get(&(linker.first as u32)) == Some(&(linker.last as u32))
            && let Some(&head) = heads.first()
        {
            return Err(Tangle(head));
        }
        Ok(Some(Self {
            linker,
            suspects: BTreeSet::new(),
            heads,
            other_end,
            trail: Vec::new(),
            steps: 0,
        }))
    }

    /// One bad early guess can cost all the steps, so it starts anew in other orders, ever more rarely.
    fn run(mut self, max_steps: u64) -> Linking {
        let even = self.even_choices(max_steps);
        let mut random = fastrand::Rng::with_seed(0);
        let mut max_failures = FIRST_FAILURES + self.heads.len() as u64;
        loop {
            self.heads.sort_by_key(|head| even.get(head) == Some(&true));
            self.suspects.extend(&self.heads);
            match self.guess(max_steps, max_failures) {
                Linking::Undecided if self.steps < max_steps => self.undo_to(0),
                linking => return linking,
            }
            random.shuffle(&mut self.heads);
            max_failures += max_failures / 2;
        }
    }

    fn guess(&mut self, max_steps: u64, mut failures_left: u64) -> Linking {
        let mut choices: Vec<Choice> = Vec::new();
        // Cells whose every option failed come first after each step back, the latest first. That
        // passes quickly over the choices that have nothing to do with the failure.
        let mut troubled: Vec<u32> = Vec::new();
        loop {
            let passed = choices.last().map_or(0, |choice| choice.first_open_head);
            // Passing over a cell costs a fraction of a link.
            self.steps += troubled.len() as u64 / 8;
            let mut latest_first = troubled.iter().rev().copied();
            let urgent = latest_first.find(|&cell| self.linker.lacks_predecessor(cell as usize));
            let urgent = urgent.or_else(|| self.head_without_choice(max_steps));
            let is_open = |head: &u32| self.linker.lacks_predecessor(*head as usize);
            let (cell, first_open_head) = if let Some(cell) = urgent {
                (cell, passed)
            } else if let Some(skipped) = self.heads[passed..].iter().position(is_open) {
                self.steps += skipped as u64;
                (self.heads[passed + skipped], passed + skipped)
            } else {
                return Linking::Route;
            };
            choices.push(Choice {
                cell,
                untried: self.linker.arrivals(cell as usize),
                trail_length: self.trail.len(),
                first_open_head,
            });
            loop {
                let Some(choice) = choices.last_mut() else {
                    return Linking::Broken(Tangle(cell));
                };
                if self.steps >= max_steps || failures_left == 0 {
                    return Linking::Undecided;
                }
                self.undo_to(choice.trail_length);
                if let Some(direction) = choice.untried.next() {
                    if self.link_with_consequences(choice.cell, direction) {
                        let grown = self.trail[choice.trail_length..].iter();
                        self.suspects.extend(grown.map(|&(_, head, _)| head));
                        break;
                    }
                } else {
                    if choice.cell == cell {
                        troubled.retain(|&other| other != cell);
                        troubled.push(cell);
                    }
                    choices.pop();
                    failures_left -= 1;
                }
            }
        }
    }

    /// Only a choice of an even number of links changes whether the number of loops is odd.
    /// Once these are used up wrongly, all later guesses are in vain, so they come last.
    fn even_choices(&mut self, max_steps: u64) -> HashMap<u32, bool> {
        let mut is_even = HashMap::new();
        for index in 0..self.heads.len() {
            let head = self.heads[index];
            if is_even.contains_key(&head) || self.steps >= max_steps {
                continue;
            }
            for direction in self.linker.arrivals(head as usize) {
                if self.link_with_consequences(head, direction) {
                    let linked = self.trail.iter().map(|&(link, ..)| self.target(link));
                    is_even.extend(linked.map(|cell| (cell, self.trail.len().is_multiple_of(2))));
                }
                self.undo_to(0);
            }
        }
        is_even
    }

    /// Tries out the suspects' options, and returns a head for which at most one works.
    fn head_without_choice(&mut self, max_steps: u64) -> Option<u32> {
        while self.steps < max_steps {
            let head = self.suspects.pop_last()?;
            if !self.linker.lacks_predecessor(head as usize) {
                continue;
            }
            let trail_length = self.trail.len();
            let mut workable = 0;
            for direction in self.linker.arrivals(head as usize) {
                workable += u32::from(self.link_with_consequences(head, direction));
                // These belong to the same choice, so trying them too would only repeat it.
                for index in trail_length..self.trail.len() {
                    self.suspects.remove(&self.target(self.trail[index].0));
                }
                self.undo_to(trail_length);
            }
            if workable < 2 {
                return Some(head);
            }
        }
        None
    }

    /// Tells whether a route is still possible after this move into `cell`.
    fn link_with_consequences(&mut self, cell: u32, direction: Direction) -> bool {
        let from = self.linker.grid.behind(cell as usize, direction) as u32;
        let mut link = Link { from, direction };
        loop {
            self.steps += 1;
            let to = self.target(link);
            let (head, tail) = (self.other_end[&link.from], self.other_end[&to]);
            let completes = (head as usize, tail as usize) == (self.linker.first, self.linker.last);
            if head == to || (completes && self.trail.len() + 1 < self.heads.len()) {
                return false;
            }
            self.other_end.extend([(head, tail), (tail, head)]);
            self.trail.push((link, head, tail));
            self.linker.link(link);
            match self.linker.next_forced() {
                Ok(Some(next)) => link = next,
                outcome => return outcome.is_ok(),
            }
        }
    }

    fn undo_to(&mut self, trail_length: usize) {
        while self.trail.len() > trail_length
            && let Some((link, head, tail)) = self.trail.pop()
        {
            self.linker.unlink(link);
            let (from, to) = (link.from, self.target(link));
            self.other_end
                .extend([(head, from), (from, head), (tail, to), (to, tail)]);
        }
    }

    fn target(&self, link: Link) -> u32 {
        self.linker.grid.ahead(link.from as usize, link.direction) as u32
    }
}

/// Undoes the chains that end in `tails`. Any link that is left then lies on a loop.
fn cell_on_loop(grid: &mut Grid, tails: &[u32]) -> u32 {
    for &tail in tails {
        let mut index = tail as usize;
        while let Some(arrival) = grid.cells[index].arrival() {
            grid.cells[index] = grid.cells[index].bare();
            index = grid.behind(index, arrival);
        }
    }
    let linked = grid.cells.iter().position(|cell| cell.arrival().is_some());
    linked.unwrap_or(grid.start) as u32
}
