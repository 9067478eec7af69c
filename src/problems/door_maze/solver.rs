//! The reference solution.

use std::io::{self, BufRead, Write};

use super::answer::{NO_PATH, inconsistency};
use super::maze::{ENTRANCE, Maze};
use crate::problems::ProblemError;

const CHUNK_BYTES: usize = 64 << 10;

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
    let mut text = b"(1,1)".to_vec();
    for (row, column) in maze.path_from(ENTRANCE).skip(1) {
        text.extend_from_slice(b"->(");
        push_number(&mut text, row);
        text.push(b',');
        push_number(&mut text, column);
        text.push(b')');
        if text.len() >= CHUNK_BYTES {
            output.write_all(&text)?;
            text.clear();
        }
    }
    text.push(b'\n');
    output.write_all(&text)
}

/// `number` has at most eight digits, as a maze has fewer than 100 million cells.
#[inline]
fn push_number(text: &mut Vec<u8>, mut number: u32) {
    let (mut digits, mut length) = (0u64, text.len());
    while number > 0 {
        digits = digits << 8 | u64::from(b'0') | u64::from(number % 10);
        number /= 10;
        length += 1;
    }
    // A copy of fixed size is one instruction.
    text.extend_from_slice(&digits.to_le_bytes());
    text.truncate(length);
}
