//! A CSV file as a spreadsheet saved it, which can be edited without touching its other bytes.
//!
//! An LMS's sheet is one, and so is the markers' `marks.csv`.

mod cell;
mod edit;
mod row;
mod workbook;

use std::path::Path;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use model::Bytes;
use model::text::{guess_encoding, head_of, listed};

pub use self::cell::{bare_id, number};
pub(crate) use self::edit::CellEdits;
pub use self::row::Row;
use self::row::RowReader;
pub use self::workbook::is_workbook;

const MAX_FILE: Bytes = Bytes::mib(32);
/// A title and notes may stand above the header.
const MAX_ROWS_TO_HEADER: usize = 50;
/// The start of an `.xls` file, and of any workbook that has a password.
const COMPOUND_FILE_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

#[derive(Clone, Debug)]
pub struct Table {
    pub header: Row,
    /// Those below the header that are not blank.
    pub rows: Vec<Row>,
    pub delimiter: u8,
    encoding: &'static Encoding,
    has_bom: bool,
    /// The file without its BOM, and with UTF-16 turned into UTF-8. So its separators and quotes
    /// are single ASCII bytes.
    body: Vec<u8>,
}

/// Reads enough of a file for [`Table::parse`] to tell if it is too large.
pub fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    head_of(path, MAX_FILE.0 + 1)
}

impl Table {
    /// Reads CSV or `.xlsx`. `is_header` is asked about each of the first rows, with the row below
    /// it. Returns `None` if it accepts none of them under any separator.
    pub fn parse(
        bytes: &[u8],
        is_header: impl Fn(&Row, Option<&Row>) -> bool,
    ) -> Result<Option<Self>> {
        ensure!(
            bytes.len() as u64 <= MAX_FILE.0,
            "it is over {MAX_FILE}; delete the columns that hold long text"
        );
        ensure!(
            !bytes.starts_with(COMPOUND_FILE_MAGIC),
            "it is a workbook in the old .xls format, or has a password; save the sheet as CSV or .xlsx"
        );
        if !is_workbook(bytes) {
            return Self::parse_csv(bytes, &is_header);
        }
        let (mut names, mut tables) = (Vec::new(), Vec::new());
        for (name, csv) in workbook::visible_sheets(bytes)? {
            if let Some(table) = Self::parse_csv(&csv, &is_header)? {
                names.push(name);
                tables.push(table);
            }
        }
        ensure!(
            tables.len() <= 1,
            "it is not clear which of its sheets counts: {}; hide or delete the others",
            listed(names)
        );
        Ok(tables.pop())
    }

    fn parse_csv(
        bytes: &[u8],
        is_header: &impl Fn(&Row, Option<&Row>) -> bool,
    ) -> Result<Option<Self>> {
        let bom = Encoding::for_bom(bytes);
        let (encoding, bom_length) = bom.unwrap_or_else(|| (guess_encoding(bytes), 0));
        let mut body = bytes[bom_length..].to_vec();
        // The two differ for UTF-16.
        let body_encoding = encoding.output_encoding();
        if body_encoding != encoding {
            body = to_utf8(&body, encoding);
        }
        ensure!(
            !body.contains(&0),
            "it is not text, or is UTF-16 with no BOM; save the sheet as CSV UTF-8"
        );
        for delimiter in *b",;\t" {
            let read_rows = || RowReader::new(&body, delimiter, body_encoding);
            let top: Vec<_> = read_rows()
                .take(MAX_ROWS_TO_HEADER)
                .collect::<Result<_>>()?;
            let Some(at) = (0..top.len()).find(|&at| is_header(&top[at], top.get(at + 1))) else {
                continue;
            };
            let table = Self {
                header: top[at].clone(),
                rows: read_rows().skip(at + 1).collect::<Result<_>>()?,
                delimiter,
                encoding,
                has_bom: bom.is_some(),
                body,
            };
            // An open quote swallows the rest of the file, so it can only be in the last row.
            ensure!(
                table.cell_spans(table.last_row()).is_some(),
                "a quotation mark in the row on line {} is never closed; close or remove it",
                table.last_row().line
            );
            return Ok(Some(table));
        }
        Ok(None)
    }

    fn last_row(&self) -> &Row {
        self.rows.last().unwrap_or(&self.header)
    }

    /// The encoding and the separator in words, unless they are UTF-8 and commas.
    pub(crate) fn unusual_format(&self) -> Option<String> {
        let separator = match self.delimiter {
            b',' if self.encoding == UTF_8 => return None,
            b',' => "commas",
            b';' => "semicolons",
            _ => "tabs",
        };
        Some(format!("{} with {separator}", self.encoding.name()))
    }
}

fn to_utf8(bytes: &[u8], encoding: &'static Encoding) -> Vec<u8> {
    let (text, _) = encoding.decode_without_bom_handling(bytes);
    text.into_owned().into_bytes()
}
