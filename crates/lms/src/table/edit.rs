//! Copies of a table's file with some changes, and with every other byte as it was.

use std::collections::BTreeMap;
use std::ops::Range;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::{Row, Table, to_utf8};

/// The new text of cells, by their index in `Table::rows` and then their column.
pub(crate) type CellEdits = BTreeMap<(usize, usize), String>;

/// Replaces a part of `Table::body`.
struct Splice {
    span: Range<usize>,
    text: String,
}

impl Table {
    /// The file with cells replaced, and without the rows in `left_out`, which is sorted.
    pub(crate) fn with_cells(&self, cells: &CellEdits, left_out: &[usize]) -> Vec<u8> {
        let mut splices = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            if left_out.binary_search(&index).is_ok() {
                let above = self.rows[..index].last().unwrap_or(&self.header);
                splices.push(Splice {
                    span: above.span.end..row.span.end,
                    text: String::new(),
                });
                continue;
            }
            let spans = self.cell_spans(row).unwrap_or_default();
            let mut past_end = Vec::new();
            for (&(_, column), text) in cells.range((index, 0)..(index + 1, 0)) {
                if let Some(span) = spans.get(column) {
                    splices.push(Splice {
                        span: span.clone(),
                        text: self.quoted(text),
                    });
                } else {
                    past_end.resize(column - spans.len(), "");
                    past_end.push(text);
                }
            }
            if !past_end.is_empty() {
                splices.push(self.append_cells(row, spans.len(), &past_end));
            }
        }
        self.spliced(&splices)
    }

    /// The file with columns added at the right and rows at the bottom.
    pub fn extended(&self, headings: &[&str], new_rows: &[Vec<String>]) -> Vec<u8> {
        let mut splices = Vec::new();
        if !headings.is_empty() {
            let width = self.header.cells.len();
            splices.push(self.append_cells(&self.header, width, headings));
            let blanks = vec![""; headings.len()];
            for row in &self.rows {
                splices.push(self.append_cells(row, width, &blanks));
            }
        }
        let uses_crlf = self.body[self.header.span.end..].starts_with(b"\r\n");
        let mut text = String::new();
        for cells in new_rows {
            let cells: Vec<_> = cells.iter().map(|cell| self.quoted(cell)).collect();
            text += if uses_crlf { "\r\n" } else { "\n" };
            text += &cells.join(&self.separator());
        }
        let end = self.last_row().span.end;
        splices.push(Splice {
            span: end..end,
            text,
        });
        self.spliced(&splices)
    }

    /// Where a row's cells lie, which the CSV reader does not tell. `None` if a quote stays open.
    pub(super) fn cell_spans(&self, row: &Row) -> Option<Vec<Range<usize>>> {
        let mut spans = Vec::new();
        let mut start = row.span.start;
        let (mut in_quotes, mut just_closed) = (false, false);
        for at in row.span.clone() {
            // A quote opens only at a cell's start, or as the second half of `""`.
            let toggles = self.body[at] == b'"' && (in_quotes || just_closed || at == start);
            just_closed = toggles && in_quotes;
            in_quotes ^= toggles;
            if self.body[at] == self.delimiter && !in_quotes {
                spans.push(start..at);
                start = at + 1;
            }
        }
        spans.push(start..row.span.end);
        (!in_quotes).then_some(spans)
    }

    fn separator(&self) -> String {
        char::from(self.delimiter).to_string()
    }

    /// Puts `cells` at `column`, which lies past the row's end.
    fn append_cells(&self, row: &Row, column: usize, cells: &[&str]) -> Splice {
        let separator = self.separator();
        let mut text = separator.repeat(column.saturating_sub(row.cells.len()));
        for cell in cells {
            text += &separator;
            text += &self.quoted(cell);
        }
        Splice {
            span: row.span.end..row.span.end,
            text,
        }
    }

    fn quoted(&self, cell: &str) -> String {
        if cell.contains([char::from(self.delimiter), '"', '\r', '\n']) {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell.to_owned()
        }
    }

    /// The whole file after `splices`, which are in order and do not overlap.
    fn spliced(&self, splices: &[Splice]) -> Vec<u8> {
        // A legacy encoding may lack the new letters, so such a file becomes UTF-8. Without a BOM,
        // Excel would not know that.
        let adds_non_ascii = splices.iter().any(|splice| !splice.text.is_ascii());
        let body_encoding = self.encoding.output_encoding();
        let unchanged = |span: Range<usize>| {
            if adds_non_ascii && body_encoding != UTF_8 {
                to_utf8(&self.body[span], body_encoding)
            } else {
                self.body[span].to_vec()
            }
        };
        let mut bytes = Vec::new();
        if self.has_bom || adds_non_ascii {
            bytes.extend("\u{feff}".bytes());
        }
        let mut at = 0;
        for splice in splices {
            bytes.extend(unchanged(at..splice.span.start));
            bytes.extend(splice.text.bytes());
            at = splice.span.end;
        }
        bytes.extend(unchanged(at..self.body.len()));

        if self.encoding == UTF_16LE {
            to_utf16(&bytes, u16::to_le_bytes)
        } else if self.encoding == UTF_16BE {
            to_utf16(&bytes, u16::to_be_bytes)
        } else {
            bytes
        }
    }
}

fn to_utf16(utf8: &[u8], byte_order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let text = String::from_utf8_lossy(utf8);
    text.encode_utf16().flat_map(byte_order).collect()
}
