//! An `.xlsx` workbook, as the CSV that each of its sheets would be saved as.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use model::Bytes;

const MAX_UNPACKED: Bytes = Bytes::mib(256);
const MAX_CELLS: u64 = 8 << 20;

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// A workbook is a zip file.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// The name and the CSV of each sheet that is not hidden.
pub(super) fn visible_sheets(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    const NOT_XLSX: &str = "it is an archive, or a workbook that is not a whole .xlsx file; save the sheet as CSV or .xlsx";
    let archive = zip::ZipArchive::new(Cursor::new(bytes)).context(NOT_XLSX)?;
    let unpacked_size = archive.decompressed_size().unwrap_or(0);
    ensure!(
        unpacked_size <= MAX_UNPACKED.0.into(),
        "it holds over {MAX_UNPACKED}; save just the sheet, as CSV"
    );
    let mut book = Xlsx::new(Cursor::new(bytes)).context(NOT_XLSX)?;
    let names: Vec<_> = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet)
        .map(|sheet| sheet.name.clone())
        .collect();
    let mut sheets = Vec::new();
    for name in names {
        let csv = as_csv(&mut book, &name).with_context(|| format!("its sheet {name:?}"))?;
        sheets.push((name, csv));
    }
    Ok(sheets)
}

fn as_csv(book: &mut Workbook, name: &str) -> Result<Vec<u8>> {
    let mut reader = book.worksheet_cells_reader(name)?;
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut width = 0;
    while let Some(cell) = reader.next_cell()? {
        let text = cell_text(cell.get_value().clone().into());
        if text.is_empty() {
            continue;
        }
        let (row, column) = cell.get_position();
        let (row, column) = (row as usize, column as usize);
        width = width.max(column + 1);
        let height = rows.len().max(row + 1);
        ensure!(
            height as u64 * width as u64 <= MAX_CELLS,
            "it has a cell far from the others, in row {} and column {}; delete that",
            row + 1,
            column + 1
        );
        rows.resize(height, Vec::new());
        let cells = &mut rows[row];
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }
    let is_ascii = rows.iter().flatten().all(|cell| cell.is_ascii());
    let bom = if is_ascii { "" } else { "\u{feff}" };
    let mut csv = csv::Writer::from_writer(Vec::from(bom));
    for mut cells in rows {
        cells.resize(width, String::new());
        csv.write_record(cells)?;
    }
    Ok(csv.into_inner()?)
}

fn cell_text(value: Data) -> String {
    match value {
        // A spreadsheet shows 15 digits, which hides the rounding errors of a formula.
        Data::Float(number) => {
            let shown: f64 = format!("{number:.14e}").parse().unwrap_or(number);
            shown.to_string()
        }
        Data::DateTime(time) => match nearest_second(time) {
            Some(time) => time.strftime("%Y-%m-%d %H:%M:%S").to_string(),
            None => "#DATE".to_owned(),
        },
        Data::DateTimeIso(time) => time.replace('T', " "),
        other => other.to_string(),
    }
}

/// 23:59 may be stored as slightly less.
fn nearest_second(time: ExcelDateTime) -> Option<DateTime> {
    let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
    let [month, day, hour, minute, second] =
        [month, day, hour, minute, second].map(u8::cast_signed);
    let time = DateTime::new(year.cast_signed(), month, day, hour, minute, second, 0).ok()?;
    let rounding = SignedDuration::from_secs(i64::from(millisecond >= 500));
    Some(time.saturating_add(rounding))
}
