//! Which column of a gradebook, with one for each assignment, takes the grades.

use anyhow::{Result, bail};
use model::text::{folded, listed};

use crate::marks::table::Row;

/// `title_and_id` reads an assignment's heading, of which `example` is one.
pub(super) fn grade_column(
    header: &Row,
    chosen: Option<&str>,
    title_and_id: fn(&str) -> Option<(&str, &str)>,
    example: &str,
) -> Result<usize> {
    if let Some(column) = chosen.and_then(|chosen| header.column(chosen)) {
        return Ok(column);
    }
    let columns = 0..header.cells.len();
    let assignments: Vec<_> = columns
        .filter(|&it| title_and_id(header.cell(it)).is_some())
        .collect();
    let is_chosen = |column: &usize| match (chosen, title_and_id(header.cell(*column))) {
        (Some(chosen), Some((title, id))) => folded(title) == folded(chosen) || id == chosen,
        _ => true,
    };
    let fitting: Vec<_> = assignments.iter().copied().filter(is_chosen).collect();
    let headings = |columns: &[usize]| {
        listed(
            columns
                .iter()
                .map(|&it| header.cell(it))
                .collect::<Vec<_>>(),
        )
    };
    match (&fitting[..], chosen) {
        ([column], _) => Ok(*column),
        _ if assignments.is_empty() => {
            bail!(
                "it has no assignment's column, like {example:?}; name the column to fill in with --column"
            )
        }
        ([], Some(chosen)) => bail!(
            "no column is headed {chosen:?}; give --column one of {}",
            headings(&assignments)
        ),
        _ => bail!(
            "it has several assignments; give --column one of {}",
            headings(&fitting)
        ),
    }
}
