//! Simpler mazes: fewer rows or columns, then fewer open doors.

use std::ops::Range;
use std::rc::Rc;

use super::maze::Side;
use super::plan::Plan;
use crate::problems::shrink::{Cut, ever_smaller_spans};

pub fn smaller(input: &[u8]) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let plan = Rc::new(Plan::parse(input)?);
    let size = plan.size;
    let cuts = Cut::all(size).flat_map(|cut| [(cut.clone(), true), (cut, false)]);
    let cuts = cuts.map({
        let plan = Rc::clone(&plan);
        move |(cut, open_seam)| without(&plan, &cut, open_seam)
    });
    let closings = ever_smaller_spans(2 * size.cell_count()).filter_map(move |doors| {
        let closed = with_closed(&plan, doors);
        (closed != *plan).then_some(closed)
    });
    Some(cuts.chain(closings).filter_map(|mut plan| {
        let pairs = plan.to_maze().inconsistent.map_or(0, |(_, count)| count);
        plan.keep_one_shortest_path(|_| 0);
        (pairs <= 1).then(|| plan.to_text())
    }))
}

/// Where the two sides of the seam disagree, `open_seam` decides.
fn without(plan: &Plan, cut: &Cut, open_seam: bool) -> Plan {
    let size = cut.remaining(plan.size);
    let mut rest = Plan::closed(size);
    for cell in size.cells() {
        for side in Side::ALL.into_iter().filter(|s| size.contains(s.of(cell))) {
            let (old, old_neighbour) = (cut.before(cell), cut.before(side.of(cell)));
            let near = plan.is_closed(old, side);
            let far = plan.is_closed(old_neighbour, side.opposite());
            let is_seam = side.of(old) != old_neighbour;
            rest.set_one_side(
                cell,
                side,
                if is_seam && near != far {
                    !open_seam
                } else {
                    near
                },
            );
        }
    }
    rest
}

/// Doors are numbered two to a cell, east then south.
fn with_closed(plan: &Plan, doors: Range<usize>) -> Plan {
    let mut closed = plan.clone();
    for door in doors {
        closed.set(
            plan.size.cell(door / 2),
            [Side::East, Side::South][door % 2],
            true,
        );
    }
    closed
}
