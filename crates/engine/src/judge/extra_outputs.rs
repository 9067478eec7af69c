//! Checks what a run must leave besides its standard output.

use std::io::{self, Read};
use std::path::Path;

use model::Verdict;
use sandbox::{HeadAndTail, open_left_file};

use super::Judged;
use crate::assignment::{Case, Checker};
use crate::compare::{Comparison, Loose, compare_with};

/// Each of the case's extra outputs as the run left it, or None for a file that is not there.
pub fn collect(
    case: &Case,
    folder: &Path,
    stderr: &HeadAndTail,
) -> io::Result<Vec<Option<Vec<u8>>>> {
    let read = |name: Option<&str>| {
        let Some(name) = name else {
            return Ok(Some(stderr.whole.clone().unwrap_or_default()));
        };
        let Some(file) = open_left_file(folder, name) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        file.take(case.limits.output.0).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    };
    let texts = case.extra_outputs.texts();
    texts.map(|(name, _)| read(name)).collect()
}

/// The first that is wrong. They are compared as the output is, or else by lines.
pub fn check(case: &Case, left: &[Option<Vec<u8>>]) -> io::Result<Option<Judged>> {
    let comparison = match &case.judging.checker {
        Checker::Compare(own) if *own != Comparison::Loose(Loose::Anything) => own,
        _ => &Comparison::Lines,
    };
    for ((name, expected), left) in case.extra_outputs.texts().zip(left) {
        let name = name.unwrap_or("standard error");
        let Some(left) = left else {
            return Ok(Some(Judged::saying(
                Verdict::WrongAnswer,
                format!("did not write the file {name}"),
            )));
        };
        // Every output contains nothing, but an empty text asks for silence.
        let comparison = if expected.size().is_ok_and(|size| size == 0) {
            &Comparison::Lines
        } else {
            comparison
        };
        if let Some(mismatch) = compare_with(comparison, case.judging.letter_case, expected, left)?
        {
            let mut judged = Judged::saying(
                Verdict::WrongAnswer,
                format!("in {name}: {}", mismatch.message),
            );
            judged.detail_mut().diff = mismatch.diff;
            return Ok(Some(judged));
        }
    }
    Ok(None)
}
