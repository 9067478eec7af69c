//! A comment from the desk, and how it finds its line again when the student's files change.
//!
//! The earlier upload is gone by then, so a comment carries a [`Quote`]: enough lines around its
//! own to tell it from every other line of that file. It moves only to a line that the quote alone
//! fits. Otherwise it loses its line and says which it was on, as a wrong line would mislead.

use std::sync::Arc;

use model::notebook::{CellKind, Notebook, is_notebook};
use model::text::source_text;
use model::{Comment, SubmissionReport};
use serde::{Deserialize, Serialize};

/// Fewer characters than this, like `return 0;`, could turn up anywhere in new code.
const MIN_QUOTED_CHARS: usize = 24;
const MAX_QUOTED_LINES: usize = 12;
const MAX_SHOWN_CHARS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DeskComment {
    #[serde(flatten)]
    comment: Comment,
    /// Records of 0.2.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    quote: Option<Quote>,
    /// Set once it has lost its line: where it was, in words for the student.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    was_on: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Quote {
    /// The fingerprint of the whole file.
    file: String,
    /// The start of the line, to show.
    code: String,
    /// The fingerprints of the line and of those above it, going up. It is empty if too many lines
    /// would be needed.
    upwards: Vec<String>,
    /// The same, going down.
    downwards: Vec<String>,
}

/// A student's file, as far as it is needed to quote a line and to find it again.
pub struct FileLines {
    fingerprint: String,
    /// Those that are not blank.
    lines: Vec<Line>,
}

struct Line {
    number: u32,
    start: String,
    /// Both leave out white space, so that formatting changes nothing.
    fingerprint: String,
    length: usize,
}

/// Gives one of a student's present files by its name, if there is one.
pub type ReadFile<'a> = dyn Fn(&SubmissionReport, &str) -> Option<Arc<FileLines>> + 'a;

impl DeskComment {
    pub fn for_student(&self) -> Comment {
        let mut comment = self.comment.clone();
        if let Some(place) = &self.was_on {
            comment.text += &format!("\n({place})");
        }
        comment
    }

    /// `read` must give the files that the marker saw.
    pub fn add_quote(&mut self, student: &SubmissionReport, read: &ReadFile<'_>) {
        if self.quote.is_none()
            && let (Some(name), Some(line)) = (&self.comment.file, self.comment.line)
        {
            self.quote = read(student, name).map(|file| file.quote(line));
        }
    }

    /// Moves it to its line in the student's present files, or else takes it off its line.
    pub fn follow(&mut self, student: &SubmissionReport, is_same_work: bool, read: &ReadFile<'_>) {
        let Some(name) = self.comment.file.clone() else {
            return;
        };
        let file = read(student, &name);
        // The staff's corrected copy changes the files, though the upload is the same.
        let is_same_file = match (&self.quote, &file) {
            (Some(quote), Some(file)) => quote.file == file.fingerprint,
            _ => is_same_work,
        };
        if is_same_file && self.comment.line.is_some() {
            return;
        }
        let mut candidates = Vec::new();
        match file {
            Some(file) => candidates.push((name, file)),
            // It may have been renamed.
            None => {
                for other in &student.sources {
                    candidates.extend(read(student, other).map(|file| (other.clone(), file)));
                }
            }
        }
        let mut places = Vec::new();
        for (name, file) in candidates {
            let lines = self
                .quote
                .iter()
                .flat_map(|quote| file.lines_that_fit(quote));
            places.extend(lines.map(|line| (name.clone(), line, file.quote(line))));
        }
        match <[_; 1]>::try_from(places) {
            Ok([(name, line, quote)]) => {
                (self.comment.file, self.comment.line) = (Some(name), Some(line));
                (self.quote, self.was_on) = (Some(quote), None);
            }
            Err(_) => self.leave_line(),
        }
    }

    fn leave_line(&mut self) {
        let Some(line) = self.comment.line.take() else {
            return;
        };
        // A notebook's line has a number only in its listing, which the student never sees.
        let place = match self.comment.file.as_deref() {
            Some(name) if is_notebook(name) => "a cell".to_owned(),
            _ => format!("line {line}"),
        };
        let mut words = format!("Written on {place} of an earlier version");
        if let Some(quote) = self.quote.as_ref().filter(|quote| !quote.code.is_empty()) {
            words += &format!(": {}", quote.code);
        }
        self.was_on = Some(words);
    }
}

impl FileLines {
    /// Its lines have the numbers that the pages give them.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        let texts: Vec<String> = match is_notebook(name).then(|| Notebook::parse(bytes)) {
            None => source_text(bytes).lines().map(str::to_owned).collect(),
            Some(Ok(notebook)) => listed_lines(&notebook),
            Some(Err(_)) => Vec::new(),
        };
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(&texts) {
            let squeezed: String = text.split_whitespace().collect();
            if let Some(first_line) = text.trim().lines().next() {
                lines.push(Line {
                    number,
                    start: first_line.chars().take(MAX_SHOWN_CHARS).collect(),
                    fingerprint: fingerprint(&squeezed),
                    length: squeezed.chars().count(),
                });
            }
        }
        Self {
            fingerprint: fingerprint(&format!("{texts:?}")),
            lines,
        }
    }

    fn quote(&self, number: u32) -> Quote {
        let line = self.lines.iter().find(|line| line.number == number);
        Quote {
            file: self.fingerprint.clone(),
            code: line.map(|line| line.start.clone()).unwrap_or_default(),
            upwards: telling_run(&self.upwards(), number).unwrap_or_default(),
            downwards: telling_run(&self.downwards(), number).unwrap_or_default(),
        }
    }

    /// One whole side of the quote is enough, or both neighbours of the line. No other line may fit
    /// better on either side.
    fn lines_that_fit(&self, quote: &Quote) -> Vec<u32> {
        let mut fits = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let above = common_length(&quote.upwards, self.lines[..=index].iter().rev());
            let below = common_length(&quote.downwards, self.lines[index..].iter());
            fits.push((line.number, above, below));
        }
        let above = fits.iter().map(|&(_, above, _)| above).max().unwrap_or(0);
        let below = fits.iter().map(|&(_, _, below)| below).max().unwrap_or(0);
        let is_whole = |length, run: &[String]| length > 0 && length == run.len();
        let is_enough = is_whole(above, &quote.upwards)
            || is_whole(below, &quote.downwards)
            || above.min(below) > 1;
        fits.retain(|&(_, own_above, own_below)| {
            is_enough && (own_above, own_below) == (above, below)
        });
        fits.into_iter().map(|(number, ..)| number).collect()
    }

    fn downwards(&self) -> Vec<&Line> {
        self.lines.iter().collect()
    }

    fn upwards(&self) -> Vec<&Line> {
        self.lines.iter().rev().collect()
    }
}

/// The shortest run from the line with this number that is long enough, and is there only once.
fn telling_run(lines: &[&Line], number: u32) -> Option<Vec<String>> {
    let from_there = lines.iter().skip_while(|line| line.number != number);
    let mut run = Vec::new();
    let mut length = 0;
    for line in from_there.take(MAX_QUOTED_LINES) {
        run.push(line.fingerprint.clone());
        length += line.length;
        if length >= MIN_QUOTED_CHARS && occurrences(&run, lines) == 1 {
            return Some(run);
        }
    }
    None
}

fn occurrences(run: &[String], lines: &[&Line]) -> usize {
    let windows = lines.windows(run.len());
    windows
        .filter(|window| common_length(run, window.iter().copied()) == run.len())
        .count()
}

/// How many of `lines` fit the run, from its start.
fn common_length<'a>(run: &[String], lines: impl Iterator<Item = &'a Line>) -> usize {
    let pairs = run.iter().zip(lines);
    pairs
        .take_while(|(wanted, line)| **wanted == line.fingerprint)
        .count()
}

/// A text for each line of the notebook's listing. A comment on a cell of text is on its heading,
/// so that stands for the whole cell.
fn listed_lines(notebook: &Notebook) -> Vec<String> {
    let mut texts = Vec::new();
    for cell in &notebook.cells {
        let lines = cell.source.lines();
        if cell.kind == CellKind::Code {
            texts.push(String::new());
            texts.extend(lines.map(str::to_owned));
        } else {
            texts.push(cell.source.clone());
            texts.extend(lines.map(|_| String::new()));
        }
    }
    texts
}

/// Users' journals hold these, so they never change.
fn fingerprint(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].to_owned()
}
