//! Reading a table's rows.

use std::ops::Range;

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use model::text::{composed, folded};

#[derive(Clone, Debug)]
pub struct Row {
    /// Where it starts in the file, from 1.
    pub line: usize,
    /// Without the spaces around them, and with accents composed.
    pub cells: Vec<String>,
    /// Its bytes in `Table::body`, without the line end.
    pub(super) span: Range<usize>,
}

impl Row {
    /// A cell past the row's end is blank.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The cell in a column that the sheet may lack. Then it is blank.
    pub(crate) fn cell_in(&self, column: Option<usize>) -> &str {
        column.map_or("", |column| self.cell(column))
    }

    /// The cells in these columns that are not blank.
    pub(crate) fn filled_cells(&self, columns: &[usize]) -> Vec<String> {
        columns
            .iter()
            .map(|&column| self.cell(column).to_owned())
            .filter(|cell| !cell.is_empty())
            .collect()
    }

    pub(crate) fn filled_count(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub(crate) fn leading_blanks(&self) -> usize {
        self.cells.iter().take_while(|cell| cell.is_empty()).count()
    }

    /// The first column with this heading, in any letter case.
    pub fn column(&self, heading: &str) -> Option<usize> {
        let heading = folded(heading);
        self.cells.iter().position(|cell| folded(cell) == heading)
    }

    /// The columns of those headings that it has.
    pub(crate) fn columns(&self, headings: &[&str]) -> Vec<usize> {
        let found = headings.iter().filter_map(|heading| self.column(heading));
        found.collect()
    }
}

/// Yields the rows that are not blank.
pub(super) struct RowReader<'b> {
    body: &'b [u8],
    encoding: &'static Encoding,
    csv: csv::Reader<&'b [u8]>,
    record: csv::ByteRecord,
    /// The line and the offset at which the previous row started.
    line: usize,
    line_offset: usize,
}

impl<'b> RowReader<'b> {
    pub fn new(body: &'b [u8], delimiter: u8, encoding: &'static Encoding) -> Self {
        let csv = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(body);
        Self {
            body,
            encoding,
            csv,
            record: csv::ByteRecord::new(),
            line: 1,
            line_offset: 0,
        }
    }

    fn read_row(&mut self) -> Result<Option<Row>> {
        let start = self.csv.position().byte() as usize;
        let has_record = self.csv.read_byte_record(&mut self.record);
        if !has_record.context("it is not CSV")? {
            return Ok(None);
        }
        let end = self.csv.position().byte() as usize;
        let span = without_line_ends(self.body, start..end);
        self.line += memchr::memchr_iter(b'\n', &self.body[self.line_offset..span.start]).count();
        self.line_offset = span.start;
        let text = |cell| composed(self.encoding.decode_without_bom_handling(cell).0.trim());
        Ok(Some(Row {
            line: self.line,
            cells: self.record.iter().map(text).collect(),
            span,
        }))
    }
}

impl Iterator for RowReader<'_> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.read_row() {
                Ok(Some(row)) if row.filled_count() == 0 => {}
                other => return other.transpose(),
            }
        }
    }
}

fn without_line_ends(body: &[u8], mut span: Range<usize>) -> Range<usize> {
    let is_line_end = |at: usize| matches!(body[at], b'\r' | b'\n');
    while !span.is_empty() && is_line_end(span.start) {
        span.start += 1;
    }
    while !span.is_empty() && is_line_end(span.end - 1) {
        span.end -= 1;
    }
    span
}
