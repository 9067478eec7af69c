//! What the shrinkers of both mazes try.

use std::iter::successors;
use std::ops::Range;

use model::MazeCell;

use super::geometry::Size;

/// Rows or columns to take out of a maze. They count from 1.
#[derive(Clone)]
pub struct Cut {
    rows: Range<u32>,
    columns: Range<u32>,
}

impl Cut {
    /// Every cut that leaves something, those that take out the largest share first.
    pub fn all(size: Size) -> impl Iterator<Item = Self> {
        let lines = |count: u32, halvings: u32| {
            let length = count.checked_shr(halvings).unwrap_or(0);
            let spans = pieces(count as usize, length as usize);
            spans.map(|span| span.start as u32 + 1..span.end as u32 + 1)
        };
        (1..u32::BITS).flat_map(move |halvings| {
            let rows = lines(size.rows, halvings).map(|rows| (rows, 0..0));
            let columns = lines(size.columns, halvings).map(|columns| (0..0, columns));
            let spans = rows.chain(columns);
            spans.map(|(rows, columns)| Self { rows, columns })
        })
    }

    pub fn remaining(&self, mut size: Size) -> Size {
        size.rows -= self.rows.len() as u32;
        size.columns -= self.columns.len() as u32;
        size
    }

    /// Where a cell of the remaining maze was before the cut.
    pub fn before(&self, (row, column): MazeCell) -> MazeCell {
        let old = |line: u32, cut: &Range<u32>| {
            let skipped = if line >= cut.start { cut.len() } else { 0 };
            line + skipped as u32
        };
        (old(row, &self.rows), old(column, &self.columns))
    }

    /// Where a cell is after the cut. One that is cut out moves to the seam.
    pub fn after(&self, (row, column): MazeCell, remaining: Size) -> MazeCell {
        let new = |line: u32, cut: &Range<u32>| line - (line.clamp(cut.start, cut.end) - cut.start);
        let (row, column) = (new(row, &self.rows), new(column, &self.columns));
        (row.min(remaining.rows), column.min(remaining.columns))
    }
}

/// `0..count` whole, then in halves, quarters and so on, down to single items.
pub fn ever_smaller_spans(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = successors(Some(count), |&length| (length > 1).then_some(length / 2));
    lengths.flat_map(move |length| pieces(count, length))
}

/// `0..count` in pieces of `length`, of which there are none for a length of 0.
fn pieces(count: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..if length == 0 { 0 } else { count }).step_by(length.max(1));
    starts.map(move |start| start..(start + length).min(count))
}
