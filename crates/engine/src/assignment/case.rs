//! A case, and how it is judged.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use model::text::TextFile;
use model::{Bytes, Limits, Points, Visibility};
use schemars::JsonSchema;
use serde::Deserialize;

use super::suite::{Suite, Test};
use crate::compare::{Comparison, LetterCase, Loose, ScorePattern};
use crate::languages::frameworks::Framework;
use crate::problems::{CheckOptions, Problem};

const MIN_DEFAULT_OUTPUT_LIMIT: Bytes = Bytes::mib(8);

/// A file's relative name where it is used, such as the working folder, and where it really lies.
pub type NamedFile = (String, PathBuf);

/// One thing that is judged: an input, a command, a check or a unit test.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub input: TextFile,
    pub expected: Option<TextFile>,
    pub task: Task,
    pub extra_outputs: ExtraOutputs,
    pub group: Option<String>,
    pub hidden: bool,
    pub visibility: Visibility,
    pub max_score: Points,
    /// Whether its points are left out of the assignment's maximum.
    pub is_extra_credit: bool,
    /// For a student who fails it.
    pub hint: Option<Arc<str>>,
    pub limits: Limits,
    /// Cases with the same number are all or nothing together: those after the first failure may
    /// be skipped without changing the score.
    pub chain: Option<usize>,
    pub args: Vec<String>,
    /// More files for the working folder.
    pub files: Vec<NamedFile>,
    pub exit_status: u8,
    /// Students hand in this case's `NAME.out`, which is worth this much.
    pub handed_in_points: Option<Points>,
    /// Cases that are judged alike share one.
    pub judging: Arc<Judging>,
}

/// What runs for a case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Task {
    #[default]
    Program,
    /// A shell line that starts the program.
    Command {
        line: String,
        /// The program also lies in the working folder under this name.
        program_name: Option<String>,
    },
    /// A shell line that looks at the student's files, and passes by its exit status.
    Check(String),
    Test(Test),
}

/// What a run must write besides its standard output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExtraOutputs {
    pub stderr: Option<TextFile>,
    /// Each with its relative name in the working folder.
    pub files: Vec<(String, TextFile)>,
}

impl ExtraOutputs {
    pub fn is_empty(&self) -> bool {
        self.stderr.is_none() && self.files.is_empty()
    }

    /// Each expected text with its file's name, which is None for standard error.
    pub fn texts(&self) -> impl Iterator<Item = (Option<&str>, &TextFile)> {
        let stderr = self.stderr.iter().map(|text| (None, text));
        let files = self
            .files
            .iter()
            .map(|(name, text)| (Some(name.as_str()), text));
        stderr.chain(files)
    }
}

/// How a case's program is built, connected and checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Judging {
    pub problem: Option<Problem>,
    pub checker: Checker,
    pub letter_case: LetterCase,
    pub interactor: Option<Validator>,
    /// A plain file name, as is `output_file`.
    pub input_file: Option<String>,
    pub output_file: Option<String>,
    pub program: ProgramChoice,
    pub input_validators: Vec<HelperProgram>,
    pub access: Access,
}

/// What a case's runs get beyond the usual sandbox.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub container: bool,
    pub read: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Checker {
    Compare(Comparison),
    BuiltIn(Problem, CheckOptions),
    Program(Validator),
    InteractorDecides,
    /// A `[[check]]` prints its own score.
    Score(ScorePattern),
}

impl Checker {
    /// `checker = "none"`.
    pub const ANY_OUTPUT: Self = Self::Compare(Comparison::Loose(Loose::Anything));
}

/// A program of the staff's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HelperProgram {
    /// A source file, a binary or a folder.
    pub path: PathBuf,
    pub args: Vec<String>,
    /// The exit status by which it accepts or succeeds.
    pub success: u8,
}

impl HelperProgram {
    /// One that succeeds with status 0.
    pub(super) fn new(path: PathBuf, args: Vec<String>) -> Self {
        Self {
            path,
            args,
            success: 0,
        }
    }
}

/// A checker program or an interactor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Validator {
    pub program: HelperProgram,
    pub protocol: Protocol,
}

/// How a program is called, and how it gives its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Testlib,
    Kattis,
}

/// Which files make the program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProgramChoice {
    /// Globs on the student's files. With none, all files are taken.
    pub sources: Vec<String>,
    pub supplied: Vec<SuppliedFile>,
    /// The names of those among `supplied` that only hidden cases have.
    pub hidden: Vec<String>,
    /// The entry point, if there is a file of this name.
    pub main: Option<String>,
    /// Whether the files are used as they are, with no build.
    pub is_unbuilt: bool,
    /// The staff's files that lie beside them then.
    pub tool_files: Vec<NamedFile>,
    /// Set if the files are for a suite's `command`.
    pub command_suite: Option<CommandSuite>,
    /// Set if `supplied` are unit tests, which this runs.
    pub framework: Option<&'static Framework>,
    /// A suite's libraries.
    pub library: Vec<PathBuf>,
    /// The toolchains' commands that the staff's scripts name, for a shell line that starts those.
    pub tools: Vec<&'static str>,
}

impl ProgramChoice {
    pub fn is_gradescope(&self) -> bool {
        self.command_suite
            .as_ref()
            .is_some_and(|suite| suite.is_gradescope)
    }

    /// Whether `sources` names a file in full for a tool, so that the student's copy is used in
    /// place of the staff's.
    pub fn asks_for(&self, name: &str) -> bool {
        self.is_unbuilt && self.sources.iter().any(|glob| glob == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommandSuite {
    /// The file that the command writes.
    pub results: String,
    /// Whether the working folder is laid out as Gradescope's `/autograder`.
    pub is_gradescope: bool,
}

/// A file of the assignment's that joins the build and replaces the student's copy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SuppliedFile {
    pub name: String,
    pub path: PathBuf,
    pub language: SuppliedFor,
}

impl SuppliedFile {
    pub(super) fn for_any_language((name, path): NamedFile) -> Self {
        Self {
            name,
            path,
            language: SuppliedFor::Any,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SuppliedFor {
    Any,
    Language(String),
    /// The languages that have no files of their own.
    Default,
}

impl Protocol {
    /// The exit status by which a program accepts.
    pub(super) fn success(self) -> u8 {
        match self {
            Self::Testlib => 0,
            Self::Kattis => 42,
        }
    }
}

impl Validator {
    pub(super) fn new(path: PathBuf, args: Vec<String>, protocol: Protocol) -> Self {
        let success = protocol.success();
        Self {
            program: HelperProgram {
                path,
                args,
                success,
            },
            protocol,
        }
    }
}

impl Judging {
    /// With no problem, interactor, named files or input validators.
    pub(super) fn new(checker: Checker, program: ProgramChoice) -> Self {
        Self {
            problem: None,
            checker,
            letter_case: LetterCase::Counts,
            interactor: None,
            input_file: None,
            output_file: None,
            program,
            input_validators: Vec::new(),
            access: Access::default(),
        }
    }

    pub fn needs_expected(&self) -> bool {
        matches!(self.checker, Checker::Compare(_) | Checker::Program(_))
            && self.checker != Checker::ANY_OUTPUT
    }

    /// Its checker, if that looks for the answer among the program's own words.
    pub fn loose(&self) -> Option<Loose> {
        match self.checker {
            Checker::Compare(Comparison::Loose(
                loose @ (Loose::Contains | Loose::Numbers | Loose::Pattern),
            )) => Some(loose),
            _ => None,
        }
    }

    /// An expected text in the form in which its loose checker looks for it.
    pub(crate) fn as_expected(&self, text: String) -> String {
        match self.loose() {
            Some(Loose::Pattern) => self.letter_case.pattern_flag().to_owned() + &text,
            _ => self.letter_case.folded_text(text),
        }
    }

    /// An output in the form in which its loose checker searches it.
    pub(crate) fn as_searched(&self, text: String) -> String {
        match self.loose() {
            Some(Loose::Pattern) => text,
            _ => self.letter_case.folded_text(text),
        }
    }

    /// Its checker program and its interactor.
    pub fn validators(&self) -> impl Iterator<Item = &Validator> {
        let checker = match &self.checker {
            Checker::Program(checker) => Some(checker),
            _ => None,
        };
        checker.into_iter().chain(&self.interactor)
    }

    /// The staff's programs and files that it uses.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.validators()
            .map(|validator| &validator.program)
            .chain(&self.input_validators)
            .map(|program| &program.path)
            .chain(self.program.supplied.iter().map(|file| &file.path))
    }
}

/// Gives equal judgings one allocation, so that what is prepared for one serves all its cases.
#[derive(Debug, Default)]
pub(super) struct JudgingPool(HashSet<Arc<Judging>>);

impl JudgingPool {
    pub fn share(&mut self, judging: Judging) -> Arc<Judging> {
        model::shared(&mut self.0, Arc::new(judging))
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().flat_map(|judging| judging.paths())
    }
}

impl Case {
    pub fn test(&self) -> Option<&Test> {
        match &self.task {
            Task::Test(test) => Some(test),
            _ => None,
        }
    }

    /// Whether it is a test of a grader that gives scores.
    pub(crate) fn is_scored_by_grader(&self) -> bool {
        self.test().is_some_and(|test| test.harness.gives_scores())
    }

    /// All that the program must print or write.
    pub fn answers(&self) -> impl Iterator<Item = &TextFile> {
        let others = self.extra_outputs.texts().map(|(_, text)| text);
        self.expected.iter().chain(others)
    }

    pub fn is_test_of(&self, suite: &Suite) -> bool {
        self.test().is_some_and(|test| test.suite == suite.name)
    }

    /// Whether its run has something that students must not learn.
    pub fn is_secret(&self) -> bool {
        self.hidden || self.test().is_some_and(|test| test.is_secret)
    }

    /// Whether passing it shows that a program works. Passing a check of style does not.
    pub fn needs_right_answer(&self) -> bool {
        match self.task {
            Task::Check(_) => matches!(self.judging.checker, Checker::Score(_)),
            Task::Test(_) => true,
            Task::Program | Task::Command { .. } => {
                self.judging.checker != Checker::ANY_OUTPUT || !self.extra_outputs.is_empty()
            }
        }
    }

    /// Raises the output limit for a reference solution, since the default limit follows from the
    /// expected file that the solution is about to write.
    pub fn make_room_for_answer(&mut self) {
        self.limits.output = self.limits.output.max(Bytes::mib(512));
    }

    /// It grows with the case's files, to leave room for a large answer.
    pub(super) fn default_output_limit(&self) -> Result<Bytes> {
        let mut size = Bytes(0);
        let more = self.extra_outputs.texts().map(|(_, text)| text);
        for file in [&self.input].into_iter().chain(&self.expected).chain(more) {
            size = size + Bytes(file.size()?);
        }
        // A cell of a door maze takes 2 bytes in the input, and up to 13 in a path.
        let is_unknown_path =
            self.expected.is_none() && self.judging.problem == Some(Problem::DoorMaze);
        let factor = if is_unknown_path { 8 } else { 2 };
        Ok(MIN_DEFAULT_OUTPUT_LIMIT.max(Bytes(size.0.saturating_mul(factor))))
    }
}
