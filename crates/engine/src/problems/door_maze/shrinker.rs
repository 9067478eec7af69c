//! Simpler mazes: fewer rows or columns, then fewer open doors.

use std::ops::Range;

use super::floor::Floor;
use super::maze::Side;
use crate::problems::shrink::{Cut, ever_smaller_spans};

pub fn smaller(input: &[u8]) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let floor = Floor::parse(input)?;
    let size = floor.size;
    let whole = floor.clone();
    let cuts = Cut::all(size).flat_map(|cut| [(cut.clone(), true), (cut, false)]);
    let cuts = cuts.map(move |(cut, open_seam)| without(&whole, &cut, open_seam));
    let closings = ever_smaller_spans(2 * size.cell_count()).filter_map(move |doors| {
        let closed = with_closed(&floor, doors);
        (closed != floor).then_some(closed)
    });
    Some(cuts.chain(closings).filter_map(|mut floor| {
        let pairs = floor.to_maze().inconsistent.map_or(0, |(_, count)| count);
        floor.keep_one_shortest_path(|_| 0);
        (pairs <= 1).then(|| floor.to_text())
    }))
}

/// Where the two sides of the seam disagree, `open_seam` decides.
fn without(floor: &Floor, cut: &Cut, open_seam: bool) -> Floor {
    let size = cut.remaining(floor.size);
    let mut rest = Floor::closed(size);
    for cell in size.cells() {
        for side in Side::ALL.into_iter().filter(|s| size.contains(s.of(cell))) {
            let (old, old_neighbour) = (cut.before(cell), cut.before(side.of(cell)));
            let near = floor.is_closed(old, side);
            let far = floor.is_closed(old_neighbour, side.opposite());
            let is_disputed = side.of(old) != old_neighbour && near != far;
            rest.set_one_side(cell, side, if is_disputed { !open_seam } else { near });
        }
    }
    rest
}

/// Doors are numbered two to a cell, east then south.
fn with_closed(floor: &Floor, doors: Range<usize>) -> Floor {
    let mut closed = floor.clone();
    for door in doors {
        let side = [Side::East, Side::South][door % 2];
        closed.set(floor.size.cell(door / 2), side, true);
    }
    closed
}
