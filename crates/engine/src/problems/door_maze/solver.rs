//! The reference solution.

use std::io::{self, BufRead, Write};

use super::answer::{NO_PATH, inconsistency};
use super::maze::{ENTRANCE, Maze};
use crate::problems::ProblemError;

const CHUNK_BYTES: usize = 64 << 10;
const MAX_STEP_BYTES: usize = "->(12345678,12345678)".len();

pub fn solve(input: Box<dyn BufRead + '_>, output: &mut dyn Write) -> Result<(), ProblemError> {
    let mut maze = Maze::read(input)?;
    if let Some((pair, _)) = maze.inconsistent {
        writeln!(output, "{}", inconsistency(pair))?;
    } else if maze.search() {
        write_path(&maze, output)?;
    } else {
        writeln!(output, "{NO_PATH}")?;
    }
    Ok(())
}

/// A path may have 16 million cells, too many for `write!` within a second.
fn write_path(maze: &Maze, output: &mut dyn Write) -> io::Result<()> {
    output.write_all(b"(1,1)")?;
    let mut chunk = vec![0; CHUNK_BYTES];
    let mut end = 0;
    let (mut row_digits, mut column_digits) = (Digits::of(1), Digits::of(1));
    for (row, column) in maze.path_from(ENTRANCE).skip(1) {
        if row == row_digits.number {
            column_digits = Digits::of(column);
        } else {
            row_digits = Digits::of(row);
        }
        // Each copy has a fixed size, which is far quicker; the next one covers its excess.
        let step = &mut chunk[end..end + MAX_STEP_BYTES];
        step[..3].copy_from_slice(b"->(");
        step[3..11].copy_from_slice(&row_digits.bytes);
        let comma = 3 + row_digits.count;
        step[comma] = b',';
        step[comma + 1..comma + 9].copy_from_slice(&column_digits.bytes);
        let bracket = comma + 1 + column_digits.count;
        step[bracket] = b')';
        end += bracket + 1;
        if end + MAX_STEP_BYTES > CHUNK_BYTES {
            output.write_all(&chunk[..end])?;
            end = 0;
        }
    }
    chunk[end] = b'\n';
    output.write_all(&chunk[..=end])
}

/// A row or column in decimal. Eight digits do, as a maze has fewer than 100 million cells.
struct Digits {
    number: u32,
    bytes: [u8; 8],
    count: usize,
}

impl Digits {
    #[inline]
    fn of(number: u32) -> Self {
        let (mut packed, mut count, mut rest) = (0u64, 0, number);
        while rest > 0 {
            packed = packed << 8 | u64::from(b'0') | u64::from(rest % 10);
            (count, rest) = (count + 1, rest / 10);
        }
        Self {
            number,
            bytes: packed.to_le_bytes(),
            count,
        }
    }
}
