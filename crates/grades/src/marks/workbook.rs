//! An `.xlsx` workbook, as the CSV that each of its sheets would be saved as.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{Data, Reader, SheetVisible, Xlsx};
use model::Bytes;

const LARGEST_UNPACKED: Bytes = Bytes::mib(256);
const MOST_CELLS: u64 = 8 << 20;

pub(super) fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// The name and content of each sheet that is not hidden.
pub(super) fn sheets(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    const OTHER: &str = "it is an archive, or a workbook that is not a whole .xlsx file; save the sheet as CSV or .xlsx";
    let archive = zip::ZipArchive::new(Cursor::new(bytes)).context(OTHER)?;
    ensure!(
        (archive.decompressed_size()).is_none_or(|size| size <= LARGEST_UNPACKED.0.into()),
        "it holds over {LARGEST_UNPACKED}; save just the sheet, as CSV"
    );
    let mut book = Xlsx::new(Cursor::new(bytes)).context(OTHER)?;
    let shown = book.sheets_metadata().iter();
    let shown = shown.filter(|it| {
        it.visible == SheetVisible::Visible && it.typ == calamine::SheetType::WorkSheet
    });
    let names = Vec::from_iter(shown.map(|it| it.name.clone()));
    let sheet = |name: String| {
        let csv = as_csv(&mut book, &name).with_context(|| format!("its sheet {name:?}"))?;
        Ok((name, csv))
    };
    names.into_iter().map(sheet).collect()
}

fn as_csv(book: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Vec<u8>> {
    let mut reader = book.worksheet_cells_reader(name)?;
    let (mut rows, mut width) = (Vec::<Vec<String>>::new(), 0);
    while let Some(cell) = reader.next_cell()? {
        let text = text(cell.get_value().clone().into());
        if text.is_empty() {
            continue;
        }
        let (row, column) = cell.get_position();
        let (row, column) = (row as usize, column as usize);
        width = width.max(column + 1);
        let height = rows.len().max(row + 1);
        ensure!(
            height as u64 * width as u64 <= MOST_CELLS,
            "it has a cell far from the others, in row {} and column {}; delete that",
            row + 1,
            column + 1
        );
        rows.resize(height, Vec::new());
        let cells = &mut rows[row];
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }
    let is_ascii = rows.iter().flatten().all(|it| it.is_ascii());
    let mut csv = csv::Writer::from_writer(Vec::from(if is_ascii { "" } else { "\u{feff}" }));
    for mut cells in rows {
        cells.resize(width, String::new());
        csv.write_record(cells)?;
    }
    Ok(csv.into_inner()?)
}

fn text(value: Data) -> String {
    match value {
        // A spreadsheet shows 15 digits, which hides the noise of a formula's sums.
        Data::Float(number) => {
            (format!("{number:.14e}").parse().unwrap_or(number) as f64).to_string()
        }
        Data::DateTime(time) => {
            // 23:59 may be stored as a hair less.
            let half_second = jiff::SignedDuration::from_millis(500);
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let [month, day, hour, minute, second] =
                [month, day, hour, minute, second].map(u8::cast_signed);
            let exact =
                jiff::civil::DateTime::new(year.cast_signed(), month, day, hour, minute, second, 0);
            let exact = exact.map(|it| {
                if milli >= 500 {
                    it.saturating_add(half_second * 2)
                } else {
                    it
                }
            });
            exact.map_or_else(
                |_| "#DATE".into(),
                |it| it.strftime("%Y-%m-%d %H:%M:%S").to_string(),
            )
        }
        Data::DateTimeIso(time) => time.replace('T', " "),
        other => other.to_string(),
    }
}
