//! The answer to a maze with no route. The statement gives no text, so any will do that
//! claims no route.

use std::io::{self, BufRead, Read};

use model::text::Source;

use super::grid::{Cell, MARKS};
use crate::compare::is_space;

/// What is wrong with `output`.
pub fn fault(output: &dyn Source, columns: u32) -> io::Result<Option<String>> {
    // A longer line is no row of the grid, and is judged in pieces.
    let max_bytes = 4 * u64::from(columns) + 4096;
    let mut reader = output.open()?.take(max_bytes);
    let (mut line, mut number, mut is_empty) = (Vec::new(), 1, true);
    while reader.read_until(b'\n', &mut line)? > 0 {
        let claim = |what| format!("the maze has no route, but line {number} {what}");
        if has_mark(&line) {
            return Ok(Some(claim("marks one")));
        }
        if has_positive_total(&line.to_ascii_lowercase()) {
            return Ok(Some(claim("gives a total")));
        }
        is_empty &= line.iter().all(|&byte| is_space(byte));
        number += u64::from(line.ends_with(b"\n"));
        line.clear();
        reader.set_limit(max_bytes);
    }
    Ok(is_empty
        .then(|| "the output is empty: say that there is no route, as in \"No path.\"".into()))
}

/// A dash in a sentence, in `-1` or in a rule of dashes is no mark.
fn has_mark(line: &[u8]) -> bool {
    let words = || line.split(|&b| is_space(b)).filter(|word| !word.is_empty());
    let is_mostly_symbols = 2 * words().filter(|word| word.len() == 1).count() > words().count();
    let is_unspaced_row = |word: &[u8]| {
        word.iter().all(|&byte| Cell::from_symbol(byte).is_some())
            && word.iter().any(u8::is_ascii_alphabetic)
    };
    words().any(|word| {
        word.iter().any(|byte| MARKS.contains(byte))
            && ((word.len() == 1 && is_mostly_symbols) || is_unspaced_row(word))
    })
}

/// `total 3`, `total steps: 3` and the like, in lower case.
fn has_positive_total(line: &[u8]) -> bool {
    memchr::memmem::find_iter(line, b"total").any(|at| {
        let words = line[at..].split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
        let filler: [&[u8]; 9] = [
            b"", b"-", b"of", b"is", b"number", b"step", b"steps", b"move", b"moves",
        ];
        let next = words.skip(1).find(|word| !filler.contains(word));
        let bytes = next.unwrap_or_default().iter();
        let mut digits = bytes.take_while(|byte| byte.is_ascii_digit());
        digits.any(|&digit| digit != b'0')
    })
}
