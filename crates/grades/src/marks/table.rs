//! A CSV file as a spreadsheet saved it, which can be edited without touching its other bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use model::Bytes;
use model::text::{composed, folded, guess_encoding, head_of, listed, narrowed};

use super::workbook;

const LARGEST_FILE: Bytes = Bytes::mib(32);
/// A title and notes may stand above the header.
const MOST_ROWS_TO_HEADER: usize = 50;

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub line: usize,
    /// Without the spaces around them, and with accents composed.
    pub cells: Vec<String>,
    /// In `Table::body`, without the line end.
    span: Range<usize>,
}

impl Row {
    /// Blank past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The first column with this heading, in any letter case.
    pub fn column(&self, heading: &str) -> Option<usize> {
        let heading = folded(heading);
        self.cells.iter().position(|cell| folded(cell) == heading)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub header: Row,
    /// Those below the header that are not blank.
    pub rows: Vec<Row>,
    pub delimiter: u8,
    encoding: &'static Encoding,
    has_bom: bool,
    /// Without the BOM, and UTF-16 as UTF-8. In every such text, separators and quotes are ASCII.
    body: Vec<u8>,
}

pub(super) fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    head_of(path, LARGEST_FILE.0 + 1)
}

impl Table {
    /// `is_header` sees a row and the next. With `None`, no separator gave a header.
    pub fn parse(
        bytes: &[u8],
        is_header: impl Fn(&Row, Option<&Row>) -> bool,
    ) -> Result<Option<Self>> {
        ensure!(
            bytes.len() as u64 <= LARGEST_FILE.0,
            "it is over {LARGEST_FILE}; delete the columns that hold long text"
        );
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            bail!(
                "it is a workbook in the old .xls format, or has a password; save the sheet as CSV or .xlsx"
            );
        }
        if !workbook::is_one(bytes) {
            return Self::of_text(bytes, &is_header);
        }
        let mut found = Vec::new();
        for (name, text) in workbook::sheets(bytes)? {
            found.extend(Self::of_text(&text, &is_header)?.map(|it| (name, it)));
        }
        ensure!(
            found.len() <= 1,
            "it is not clear which of its sheets counts: {}; hide or delete the others",
            listed(found.iter().map(|it| &it.0))
        );
        Ok(found.pop().map(|it| it.1))
    }

    fn of_text(
        bytes: &[u8],
        is_header: &impl Fn(&Row, Option<&Row>) -> bool,
    ) -> Result<Option<Self>> {
        let bom = Encoding::for_bom(bytes);
        let (encoding, bom_length) = bom.unwrap_or_else(|| (guess_encoding(bytes), 0));
        let mut body = bytes[bom_length..].to_vec();
        if encoding.output_encoding() != encoding {
            body = (encoding.decode_without_bom_handling(&body).0.into_owned()).into_bytes();
        }
        ensure!(
            !body.contains(&0),
            "it is not text, or is UTF-16 with no BOM; save the sheet as CSV UTF-8"
        );
        for delimiter in *b",;\t" {
            let rows = || rows(&body, delimiter, encoding.output_encoding());
            let top: Vec<_> = rows().take(MOST_ROWS_TO_HEADER).collect::<Result<_>>()?;
            let Some(at) = (0..top.len()).find(|&at| is_header(&top[at], top.get(at + 1))) else {
                continue;
            };
            let header = top[at].clone();
            let rows: Vec<_> = rows().skip(at + 1).collect::<Result<_>>()?;
            let last = rows.last().unwrap_or(&header);
            ensure!(
                cell_spans(&body, last, delimiter).is_some(),
                "a quotation mark in the row on line {} is never closed; close or remove it",
                last.line
            );
            return Ok(Some(Self {
                header,
                rows,
                delimiter,
                encoding,
                has_bom: bom.is_some(),
                body,
            }));
        }
        Ok(None)
    }

    /// The encoding and separator, where they are not UTF-8 and commas.
    pub fn unusual_format(&self) -> Option<String> {
        let separator = match self.delimiter {
            b',' if self.encoding == UTF_8 => return None,
            b',' => "commas",
            b';' => "semicolons",
            _ => "tabs",
        };
        Some(format!("{} with {separator}", self.encoding.name()))
    }

    /// The file with cells replaced, each given by its index in `rows` and its column, and without
    /// the rows in `left_out`, which is sorted.
    pub fn with_cells(
        &self,
        cells: &BTreeMap<(usize, usize), String>,
        left_out: &[usize],
    ) -> Vec<u8> {
        let mut edits = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            if left_out.binary_search(&index).is_ok() {
                let above = self.rows[..index].last().unwrap_or(&self.header);
                edits.push((above.span.end..row.span.end, String::new()));
                continue;
            }
            let spans = cell_spans(&self.body, row, self.delimiter).unwrap_or_default();
            let mut past_end = Vec::new();
            for (&(_, column), text) in cells.range((index, 0)..(index + 1, 0)) {
                match spans.get(column) {
                    Some(span) => edits.push((span.clone(), self.quoted(text).into_owned())),
                    None => {
                        past_end.resize(column - spans.len(), "");
                        past_end.push(text);
                    }
                }
            }
            if !past_end.is_empty() {
                edits.push(self.extension(row, spans.len(), &past_end));
            }
        }
        self.edited(edits)
    }

    /// The file with columns added at the right and rows at the bottom.
    pub fn extended(&self, headings: &[&str], new_rows: &[Vec<String>]) -> Vec<u8> {
        let mut edits = Vec::new();
        if !headings.is_empty() {
            let width = self.header.cells.len();
            edits.push(self.extension(&self.header, width, headings));
            let blanks = vec![""; headings.len()];
            edits.extend(
                self.rows
                    .iter()
                    .map(|row| self.extension(row, width, &blanks)),
            );
        }
        let line_end = match self.body[self.header.span.end..] {
            [b'\r', b'\n', ..] => "\r\n",
            _ => "\n",
        };
        let separator = char::from(self.delimiter).to_string();
        let added = new_rows.iter().map(|cells| {
            let cells: Vec<_> = cells.iter().map(|cell| self.quoted(cell)).collect();
            format!("{line_end}{}", cells.join(&separator))
        });
        let end = self.rows.last().unwrap_or(&self.header).span.end;
        edits.push((end..end, added.collect()));
        self.edited(edits)
    }

    /// The edit that puts `cells` at `column`, which lies past the row's end.
    fn extension(&self, row: &Row, column: usize, cells: &[&str]) -> (Range<usize>, String) {
        let separator = char::from(self.delimiter).to_string();
        let mut text = separator.repeat(column.saturating_sub(row.cells.len()));
        for cell in cells {
            text.extend([separator.as_str(), &self.quoted(cell)]);
        }
        (row.span.end..row.span.end, text)
    }

    fn quoted<'t>(&self, cell: &'t str) -> Cow<'t, str> {
        if cell.contains([char::from(self.delimiter), '"', '\r', '\n']) {
            format!("\"{}\"", cell.replace('"', "\"\"")).into()
        } else {
            cell.into()
        }
    }

    fn edited(&self, edits: Vec<(Range<usize>, String)>) -> Vec<u8> {
        // A legacy encoding may lack the new letters, so such a file becomes UTF-8. Without a BOM,
        // Excel would not know that.
        let adds_letters = edits.iter().any(|(_, text)| !text.is_ascii());
        let body_encoding = self.encoding.output_encoding();
        let kept = |range: Range<usize>| match &self.body[range] {
            bytes if adds_letters && body_encoding != UTF_8 => {
                let text = body_encoding.decode_without_bom_handling(bytes).0;
                text.into_owned().into_bytes()
            }
            bytes => bytes.to_vec(),
        };
        let mut bytes = Vec::new();
        if self.has_bom || adds_letters {
            bytes.extend("\u{feff}".bytes());
        }
        let mut at = 0;
        for (span, text) in edits {
            bytes.extend(kept(at..span.start));
            bytes.extend(text.bytes());
            at = span.end;
        }
        bytes.extend(kept(at..self.body.len()));
        let unit_bytes = match self.encoding {
            encoding if encoding == UTF_16LE => u16::to_le_bytes,
            encoding if encoding == UTF_16BE => u16::to_be_bytes,
            _ => return bytes,
        };
        let text = String::from_utf8_lossy(&bytes);
        text.encode_utf16().flat_map(unit_bytes).collect()
    }
}

fn rows(
    body: &[u8],
    delimiter: u8,
    encoding: &'static Encoding,
) -> impl Iterator<Item = Result<Row>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(body);
    let mut record = csv::ByteRecord::new();
    let (mut line, mut counted) = (1, 0);
    let is_line_end = |byte: &&u8| matches!(byte, b'\r' | b'\n');
    let all = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        match reader
            .read_byte_record(&mut record)
            .context("it is not CSV")
        {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => return Some(Err(error)),
        }
        let end = reader.position().byte() as usize;
        let start = start + body[start..end].iter().take_while(is_line_end).count();
        let end = end
            - body[start..end]
                .iter()
                .rev()
                .take_while(is_line_end)
                .count();
        line += memchr::memchr_iter(b'\n', &body[counted..start]).count();
        counted = start;
        let text = |cell| composed(encoding.decode_without_bom_handling(cell).0.trim());
        Some(Ok(Row {
            line,
            cells: record.iter().map(text).collect(),
            span: start..end,
        }))
    });
    all.filter(|row| !matches!(row, Ok(row) if row.cells.iter().all(String::is_empty)))
}

/// Where a row's cells lie, which the CSV reader does not tell. `None` if a quote stays open.
fn cell_spans(body: &[u8], row: &Row, delimiter: u8) -> Option<Vec<Range<usize>>> {
    let mut spans = Vec::new();
    let (mut start, mut in_quotes, mut just_closed) = (row.span.start, false, false);
    for at in row.span.clone() {
        let toggles = body[at] == b'"' && (in_quotes || just_closed || at == start);
        just_closed = toggles && in_quotes;
        in_quotes ^= toggles;
        if body[at] == delimiter && !in_quotes {
            spans.push(start..at);
            start = at + 1;
        }
    }
    spans.push(start..row.span.end);
    (!in_quotes).then_some(spans)
}

/// A number with a decimal point or comma. Where both occur, the last is the decimal mark.
pub(super) fn number(cell: &str) -> Option<f64> {
    let cell = narrowed(cell);
    let (whole, fraction) = cell.rsplit_once(['.', ',']).unwrap_or((&cell, ""));
    let grouping = if cell[whole.len()..].starts_with(',') {
        '.'
    } else {
        ','
    };
    let mut groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}']);
    let digits: String = groups.clone().collect();
    let is_plain = digits
        .chars()
        .chain(fraction.chars())
        .all(|c| c.is_ascii_digit());
    groups.next();
    (is_plain && groups.all(|group| group.len() == 3))
        .then(|| format!("{digits}.{fraction}").parse().ok())?
}

/// What survives of an id that a spreadsheet takes for a number: `7`, of `007` and `7.00`.
pub(super) fn bare_id(id: &str) -> &str {
    let (whole, decimals) = id.split_once(['.', ',']).unwrap_or((id, ""));
    let digits = whole.trim_start_matches('0');
    let is_whole_number = !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && decimals.len() < 3
        && decimals.bytes().all(|byte| byte == b'0');
    if is_whole_number { digits } else { id }
}
