//! Simpler mazes: fewer rows or columns, then fewer free cells.

use std::rc::Rc;

use super::plan::Plan;
use crate::problems::shrink::{Cut, ever_smaller_spans};

pub fn smaller(input: &[u8]) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let plan = Rc::new(Plan::parse(input)?);
    let size = plan.size;
    let cuts = Cut::all(size).filter_map({
        let plan = Rc::clone(&plan);
        move |cut| Some(without(&plan, &cut)?.to_text())
    });
    let text = plan.to_text();
    let fillings = ever_smaller_spans(size.cell_count()).map(move |cells| {
        let mut filled = Plan::clone(&plan);
        filled.blocked[cells].fill(true);
        filled.to_text()
    });
    Some(cuts.chain(fillings.filter(move |filled| *filled != text)))
}

/// `None` if the start and the exit would meet in one cell.
fn without(plan: &Plan, cut: &Cut) -> Option<Plan> {
    let size = cut.remaining(plan.size);
    let (start, exit) = (cut.after(plan.start, size), cut.after(plan.exit, size));
    let was_blocked = |cell| plan.blocked[plan.size.index(cut.before(cell))];
    (start != exit).then(|| Plan {
        size,
        blocked: size.cells().map(was_blocked).collect(),
        start,
        exit,
    })
}
