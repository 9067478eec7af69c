//! What the shrinkers of both mazes try.

use std::iter::successors;
use std::ops::Range;

use super::geometry::Size;
use crate::model::MazeCell;

/// Rows or columns to take out of a maze. They count from 1.
#[derive(Clone)]
pub enum Cut {
    Rows(Range<u32>),
    Columns(Range<u32>),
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
            let rows = lines(size.rows, halvings).map(Self::Rows);
            rows.chain(lines(size.columns, halvings).map(Self::Columns))
        })
    }

    pub fn remaining(&self, mut size: Size) -> Size {
        match self {
            Self::Rows(rows) => size.rows -= rows.len() as u32,
            Self::Columns(columns) => size.columns -= columns.len() as u32,
        }
        size
    }

    /// Where a cell of the remaining maze was before the cut.
    pub fn before(&self, cell: MazeCell) -> MazeCell {
        self.shift(cell, |line, cut| {
            line + if line >= cut.start {
                cut.len() as u32
            } else {
                0
            }
        })
    }

    /// Where a cell is after the cut. One that is cut out moves to the seam.
    pub fn after(&self, cell: MazeCell, remaining: Size) -> MazeCell {
        let (row, column) = self.shift(cell, |line, cut| {
            line - (line.clamp(cut.start, cut.end) - cut.start)
        });
        (row.min(remaining.rows), column.min(remaining.columns))
    }

    fn shift(&self, (row, column): MazeCell, to: impl Fn(u32, &Range<u32>) -> u32) -> MazeCell {
        match self {
            Self::Rows(rows) => (to(row, rows), column),
            Self::Columns(columns) => (row, to(column, columns)),
        }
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
