//! The errors that stopped a cell of a notebook, but not its run.

use model::text::{excerpt, pattern};
use model::{Cause, Place, ReviewCondition};
use sandbox::{HeadAndTail, without_scratch_paths};
use serde::{Deserialize, Serialize};

use super::Judged;
use super::cannot_start::lack_in;

/// Later ones mostly follow from these.
const MAX_ERRORS: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellError {
    /// As a trace has it: the file is like `hw.ipynb, cell 3`.
    pub place: Place,
    pub message: String,
}

#[derive(Default)]
pub struct CellErrors {
    errors: Vec<CellError>,
    /// What one of them shows this machine to lack.
    lack: Option<String>,
}

impl CellErrors {
    /// Adds those that `notebook_cells.py` has reported. The code can choose their words, so
    /// those of a secret run keep only the kind of error.
    pub fn read(&mut self, stderr: &HeadAndTail, is_secret: bool) {
        if !stderr.holds(", cell ") {
            return;
        }
        let report = pattern!(r"(?m)^(.+)\nat (.+, cell \d+), line (\d+)\n");
        for end in [&stderr.head, &stderr.tail] {
            for found in report.captures_iter(&String::from_utf8_lossy(end)) {
                let said = without_scratch_paths(&found[1]);
                self.lack = self.lack.take().or_else(|| lack_in(&found[1], is_secret));
                let message = if is_secret {
                    kind_of_error(&said).unwrap_or("an error").to_owned()
                } else {
                    excerpt(said.as_bytes(), 1, 300).text
                };
                self.add(&found[2], found[3].parse().unwrap_or(1), message);
            }
        }
    }

    pub fn add(&mut self, cell: &str, line: u32, message: String) {
        let file = cell.to_owned();
        let place = Place { file, line };
        let is_new = self.errors.iter().all(|known| known.place != place);
        if is_new && self.errors.len() < MAX_ERRORS {
            self.errors.push(CellError { place, message });
        }
    }

    pub fn add_to(&self, judged: &mut Judged) {
        judged.cell_errors.clone_from(&self.errors);
        if let Some(reason) = self.lack.as_ref().filter(|_| !judged.verdict.passed()) {
            judged.doubt = Some(Cause::NotInstalled.doubt(ReviewCondition::UnlessAllPass, reason));
        }
    }
}

/// The built-in error that `message` starts with. Unlike the rest, it can quote nothing.
pub fn kind_of_error(message: &str) -> Option<&str> {
    let kind = pattern!(
        r"^(?:Assertion|Attribute|EOF|FileNotFound|Import|Indentation|Index|Key|Memory|ModuleNotFound|Name|NotImplemented|Recursion|Runtime|Syntax|Type|UnboundLocal|Value|ZeroDivision)Error\b"
    );
    Some(kind.find(message)?.as_str())
}
