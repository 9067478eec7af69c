//! Picks the lines around the first difference and pairs them up.

use std::io;
use std::time::{Duration, Instant};

use model::Diff;
use model::text::whole_end;
use similar::{Algorithm, capture_diff_slices_deadline};

use super::cursor::{Cursor, is_space};
use super::difference::{Criteria, Spacing};
use super::highlight::{Line, Pair, row};
use super::place::{Place, whole_start};

/// More lines are aligned than shown, so that the edge of the window causes no false rows.
const ALIGNED_LINES: usize = 32;
const SHOWN_ROWS: usize = 8;
const TRAILING_CONTEXT_ROWS: usize = 2;
const LINE_BYTES: usize = 120;
/// How much is shown before a difference that lies far into its line.
const LEAD_BYTES: u64 = 40;
const TIME_CAP: Duration = Duration::from_millis(250);

struct Side {
    context: Vec<Line>,
    /// From the line of the difference on.
    lines: Vec<Line>,
}

pub fn draw(criteria: Criteria, expected: &Place, actual: &Place) -> io::Result<Diff> {
    let deadline = Instant::now() + TIME_CAP;
    let (expected, actual) = (
        Side::read(criteria, expected, actual)?,
        Side::read(criteria, actual, expected)?,
    );
    let context = expected.context.iter().rev();
    let context = context.zip(actual.context.iter().rev()).rev();
    let context = context.map(|(expected, actual)| Pair {
        expected: Some(expected),
        actual: Some(actual),
        differs: false,
    });

    let mut pairs = pair_up(criteria, &expected.lines, &actual.lines, deadline);
    // What a later line hides behind its cut is unknown, so the window ends before it.
    let is_cut = |pair: &Pair| pair.expected.iter().chain(&pair.actual).any(|l| l.cut_end);
    let whole = pairs.iter().skip(1).take_while(|pair| !is_cut(pair));
    pairs.truncate(SHOWN_ROWS.min(1 + whole.count()));
    let last_differing = pairs.iter().rposition(|pair| pair.differs).unwrap_or(0);
    pairs.truncate(last_differing + 1 + TRAILING_CONTEXT_ROWS);

    let rows = context.chain(pairs);
    let rows = rows.map(|pair| row(criteria, pair, deadline)).collect();
    Ok(Diff { rows })
}

/// Pairs lines by their position, unless a missing or an extra line explains much more.
fn pair_up<'a>(
    criteria: Criteria,
    expected: &'a [Line],
    actual: &'a [Line],
    deadline: Instant,
) -> Vec<Pair<'a>> {
    let in_order = |expected: &'a [Line], actual: &'a [Line]| {
        (0..expected.len().max(actual.len())).map(move |index| {
            let (expected, actual) = (expected.get(index), actual.get(index));
            let differs = match (expected, actual) {
                (Some(one), Some(other)) => !criteria.accepts_bytes(&one.bytes, &other.bytes),
                (Some(line), None) | (None, Some(line)) => {
                    criteria.spacing != Spacing::Separates || !line.is_blank()
                }
                (None, None) => false,
            };
            Pair {
                expected,
                actual,
                differs,
            }
        })
    };
    let keys = |lines: &'a [Line]| Vec::from_iter(lines.iter().map(|line| line.bytes.trim_ascii()));
    let (old, new) = (keys(expected), keys(actual));
    let aligned = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
        .iter()
        .flat_map(|op| in_order(&expected[op.old_range()], &actual[op.new_range()]))
        .collect::<Vec<_>>();
    let by_position = in_order(expected, actual).collect::<Vec<_>>();

    let cost = |pairs: &[Pair]| pairs.iter().filter(|pair| pair.differs).count();
    let starts_at_difference = aligned.first().is_some_and(|pair| pair.differs);
    let mut pairs = if starts_at_difference && 2 * cost(&aligned) <= cost(&by_position) {
        aligned
    } else {
        by_position
    };
    if let Some(first) = pairs.first_mut() {
        first.differs = true;
    }
    pairs
}

impl Side {
    fn read(criteria: Criteria, place: &Place, other: &Place) -> io::Result<Self> {
        let (first_line, first_offset) = place.context;
        let mut cursor = Cursor::new(place.source.open()?);
        cursor.pass_to(first_offset, |_, _| {})?;
        let mut context = Vec::new();
        for number in first_line..place.line {
            context.extend(read_line(&mut cursor, number)?);
        }

        let longest_lead = (place.offset - place.line_offset).max(other.offset - other.line_offset);
        let cut_start =
            longest_lead > 2 * LEAD_BYTES && place.offset - place.line_offset > LEAD_BYTES;
        if cut_start {
            cursor.pass_to(place.offset - LEAD_BYTES, |_, _| {})?;
            let ahead = cursor.ahead(LEAD_BYTES as usize)?;
            let lead = &ahead[..ahead.len().min(LEAD_BYTES as usize / 2)];
            let word_start = lead.iter().position(|&byte| is_space(byte));
            let skipped = word_start.unwrap_or(lead.len() - whole_start(lead).len());
            cursor.advance(skipped);
        }
        let mut lines = Vec::new();
        for number in (place.line..).take(ALIGNED_LINES) {
            lines.extend(read_line(&mut cursor, number)?);
        }
        if let Some(first) = lines.first_mut() {
            first.cut_start = cut_start;
        }

        if criteria.spacing != Spacing::Exact {
            if cursor.skip_while(is_space)?.is_none() {
                while lines.pop_if(|line| line.is_blank()).is_some() {}
            }
            // This side's last line is complete, and the other has further lines.
            if place.ended && !place.opens_line && other.opens_line && !lines.is_empty() {
                context.push(lines.remove(0));
            }
        }
        Ok(Self { context, lines })
    }
}

fn read_line(cursor: &mut Cursor, number: u64) -> io::Result<Option<Line>> {
    let ahead = cursor.ahead(LINE_BYTES + 1)?;
    if ahead.is_empty() {
        return Ok(None);
    }
    let length = memchr::memchr(b'\n', ahead).unwrap_or(ahead.len());
    let cut_end = length > LINE_BYTES;
    let bytes = if cut_end {
        whole_end(ahead, LINE_BYTES).to_vec()
    } else {
        ahead[..ahead.len().min(length + 1)].to_vec()
    };
    if cursor.skip_while(|byte| byte != b'\n')?.is_some() {
        cursor.advance(1);
    }
    Ok(Some(Line {
        number,
        bytes,
        cut_start: false,
        cut_end,
    }))
}
