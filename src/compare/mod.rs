//! Streaming comparison of an output with the expected one.

mod comparison;
mod cursor;
mod diff;
mod difference;
mod highlight;
mod message;
mod number;
mod place;
#[cfg(test)]
mod tests;

use std::io;

pub use comparison::{Comparison, KattisFlags};
pub(crate) use cursor::{Cursor, is_blank, is_space, trim_end};
pub(crate) use place::whole_end;

use crate::model::{Diff, Slip};
use crate::text::Source;
use difference::Criteria;
use place::Place;

/// Why an output is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// One printable line.
    pub message: String,
    pub slip: Option<Slip>,
    pub diff: Diff,
}

/// Returns `None` when `actual` is right. Time is linear and memory is bounded.
pub fn compare(
    comparison: &Comparison,
    expected: &dyn Source,
    actual: &dyn Source,
) -> io::Result<Option<Mismatch>> {
    let criteria = Criteria::from(comparison);
    let Some(difference) = criteria.first_difference(expected, actual)? else {
        return Ok(None);
    };
    let expected = Place::find(expected, difference.expected_offset)?;
    let actual = Place::find(actual, difference.actual_offset)?;
    let (message, slip) = message::explain(criteria, &expected, &actual, difference.numeric_error)?;
    Ok(Some(Mismatch {
        message,
        slip,
        diff: diff::draw(criteria, &expected, &actual)?,
    }))
}
