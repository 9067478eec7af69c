//! What explains a failure. Every part is small, as a class holds tens of thousands.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::pattern;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Detail {
    pub diff: Option<Diff>,
    /// What alone keeps a wrong output from being right.
    pub slip: Option<FormatMistake>,
    /// Both ends of the program's output, where there is no diff to show it.
    pub output: Option<Excerpt>,
    /// Equal for equal wrong outputs, to group students by.
    pub output_digest: Option<String>,
    pub stderr: Option<Excerpt>,
    /// The rest of what a framework says of a failed test.
    pub failure: Option<Excerpt>,
    pub picture: Option<MazePicture>,
    /// The end of an interactive case's dialogue.
    pub dialogue: Vec<DialogueLine>,
    /// A sanitizer's account of a crash: `main.cpp:41: write past the end of a heap array`.
    pub explanation: Option<String>,
    /// A checker's words for the staff. Students never see them.
    pub judge_message: Option<String>,
    /// The innermost line of the student's own code at which the program died or was stopped.
    pub crash: Option<Place>,
    /// The student's own lines on the program's stack, the innermost first, where that was read.
    #[serde(default)]
    pub trace: Vec<Place>,
    /// What the program did at the first of them: `the program repeats lines 5 to 6 for ever`.
    pub activity: Option<String>,
    pub test_source: Option<TestSource>,
}

impl Detail {
    /// The uncaught exception or failed assertion with which a C or C++ program has ended itself.
    pub fn reason_for_abort(&self) -> Option<&str> {
        let reason = pattern!(
            r"(?m)^terminate called after throwing an instance of '(.+)'$|(Assertion `.*)"
        );
        let groups = reason.captures_iter(&self.stderr.as_ref()?.text).last()?;
        Some(groups.iter().skip(1).flatten().next()?.as_str())
    }
}

/// A failed unit test, from its start to the statement that failed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestSource {
    /// Of that statement, in the staff's file.
    pub place: Place,
    /// Each line starts with its number, and that of `place` with `>`.
    pub code: Excerpt,
}

/// A line of a file, from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn of(file: &Option<String>, line: Option<u32>) -> Option<Self> {
        Some(Self {
            line: line?,
            file: file.clone()?,
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FormatMistake {
    /// The words are right, so `tokens` would accept it.
    SpacingBetweenWords,
    /// Words are joined or split.
    SpacingInWords,
    /// Perhaps the spacing too.
    LetterCase,
    NoOutput,
    /// The answer is there among more text, so `contains` would accept it.
    Prompts,
    /// The numbers are right, so `numbers` would accept it.
    Wording,
}

/// Part of a text, with everything but line ends made printable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// Whether some of the text was left out.
    pub cut: bool,
}

/// A window of two outputs around their first difference, side by side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diff {
    pub rows: Vec<DiffRow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DiffRow {
    /// False for a line of context.
    pub differs: bool,
    pub expected: Option<DiffLine>,
    pub actual: Option<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DiffLine {
    /// From 1.
    pub number: u64,
    /// Printable, with invisible characters made visible and `…` where the line was cut.
    pub text: String,
    /// The byte ranges of `text` that differ, in order.
    pub changed: Vec<(u32, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DialogueLine {
    pub from_program: bool,
    pub text: String,
}

/// A cell of a maze as (row, column), both from 1.
pub type MazeCell = (u32, u32);

/// A maze, or the window of a huge one around the mistake. Cells count in the whole maze.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MazePicture {
    pub maze_rows: u32,
    pub maze_columns: u32,
    /// The window's top-left cell.
    pub origin: MazeCell,
    /// The window, a character per cell: `#` blocked, `.` free, or a hexadecimal digit of closed
    /// doors (N = 8, E = 4, S = 2, W = 1).
    pub rows: Vec<String>,
    pub start: MazeCell,
    pub exit: MazeCell,
    /// The student's marks (`-`, `|`, `/`, `\`, else a space), shaped like `rows`, or empty.
    pub student_marks: Vec<String>,
    /// Routes are polylines, several where one leaves the window. They may end a cell outside it.
    pub student_route: Vec<Vec<MazeCell>>,
    pub right_route: Vec<Vec<MazeCell>>,
    /// Where the student's answer goes wrong.
    pub faults: Vec<MazeCell>,
    /// What those cells are, such as `the dead ends`, where the checker knows.
    #[serde(default)]
    pub fault_label: Option<String>,
}
