//! Simpler mazes: fewer rows or columns, then fewer free cells.

use super::terrain::Terrain;
use crate::problems::shrink::{Cut, ever_smaller_spans};

pub fn smaller(input: &[u8]) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let terrain = Terrain::parse(input)?;
    let size = terrain.size;
    let whole = terrain.clone();
    let cuts = Cut::all(size).filter_map(move |cut| Some(without(&whole, &cut)?.to_text()));
    let text = terrain.to_text();
    let fillings = ever_smaller_spans(size.cell_count()).map(move |cells| {
        let mut filled = terrain.clone();
        filled.blocked[cells].fill(true);
        filled.to_text()
    });
    Some(cuts.chain(fillings.filter(move |filled| *filled != text)))
}

/// `None` if the start and the exit would meet in one cell.
fn without(terrain: &Terrain, cut: &Cut) -> Option<Terrain> {
    let size = cut.remaining(terrain.size);
    let start = cut.after(terrain.start, size);
    let exit = cut.after(terrain.exit, size);
    let was_blocked = |cell| terrain.blocked[terrain.size.index(cut.before(cell))];
    (start != exit).then(|| Terrain {
        size,
        blocked: size.cells().map(was_blocked).collect(),
        start,
        exit,
    })
}
