//! Recognises a search that never erases its marks as it backs out of a dead end.

use super::grid::{Cell, DIRECTIONS, Grid};

/// Links a route from the start to the exit, if every other mark is on a branch that leaves it.
/// Its cells are then those that are left. Returns the first mark that is not on it, and their
/// number.
pub fn link_without_dead_ends(grid: &mut Grid) -> Option<(usize, usize)> {
    grid.forget_moves();
    let last = retrace_search(grid)?;
    let mut marks = grid.cells.iter().filter(|cell| cell.is_mark());
    if marks.any(|cell| cell.arrival().is_none()) {
        return None;
    }
    let into_exit = DIRECTIONS
        .clone()
        .find(|&to| grid.ahead(last, to) == grid.exit);
    grid.cells[grid.exit] = Cell::EXIT.with_arrival(into_exit);
    let mut here = grid.exit;
    while let Some(arrival) = grid.cells[here].arrival() {
        here = grid.behind(here, arrival);
        grid.cells[here] = grid.cells[here].with_left(true);
    }
    let mut dead_ends = (0..grid.cells.len()).filter(|&index| is_dead_end(grid.cells[index]));
    Some((dead_ends.next()?, 1 + dead_ends.count()))
}

/// After [`link_without_dead_ends`].
pub fn is_dead_end(cell: Cell) -> bool {
    cell.is_mark() && !cell.is_left()
}

/// Follows the marks depth first, in the textbook's order. Returns the deepest cell beside the
/// exit, which leaves the fewest marks over.
fn retrace_search(grid: &mut Grid) -> Option<usize> {
    let (mut here, mut depth) = (grid.start, 0_usize);
    let mut untried = DIRECTIONS;
    let mut deepest = None;
    loop {
        if let Some(direction) = untried.next() {
            let next = grid.ahead(here, direction);
            if next == grid.exit {
                deepest = deepest.max(Some((depth, here)));
            } else if grid.cells[next] == Cell::mark(direction) {
                grid.cells[next] = grid.cells[next].with_arrival(Some(direction));
                (here, depth, untried) = (next, depth + 1, DIRECTIONS);
            }
        } else if let Some(arrival) = grid.cells[here].arrival() {
            (here, depth) = (grid.behind(here, arrival), depth - 1);
            untried = arrival + 1..DIRECTIONS.end;
        } else {
            return deepest.map(|(_, cell)| cell);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::problems::Check;
    use crate::problems::Problem::GridMaze;
    use crate::problems::tests::checked;

    const MAZE: &str = "s 0 0 0\n0 b b b\n0 b b b\n0 0 0 e\n";

    #[test]
    fn marks_that_branch_off_the_route_are_named_and_drawn() {
        let output = "s - - -\n| b b b\n| b b b\n0 \\ - e\nTotal 5 Steps.\n";
        let Check::Rejected { message, picture } = checked(GridMaze, MAZE, output) else {
            panic!("it is accepted");
        };
        let start = "dead ends are left marked: the route from s to e does not use 3 marks";
        assert!(message.starts_with(start), "{message}");
        let picture = picture.unwrap();
        assert_eq!(picture.faults, [(1, 2), (1, 3), (1, 4)]);
        assert_eq!(picture.student_route[0].last(), Some(&(4, 4)));
    }

    #[test]
    fn a_stray_mark_or_a_broken_route_is_no_dead_end() {
        for output in [
            "s 0 0 -\n| b b b\n| b b b\n0 \\ - e\nTotal 6 Steps.\n",
            "s - - -\n| b b b\n| b b b\n0 \\ 0 e\nTotal 7 Steps.\n",
        ] {
            let check = format!("{:?}", checked(GridMaze, MAZE, output));
            assert!(
                check.starts_with("Rejected") && !check.contains("dead end"),
                "{check}"
            );
        }
    }
}
