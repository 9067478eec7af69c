//! The keys of `autograde.toml`. Their doc comments are the JSON Schema's descriptions.

pub mod deadline;
pub mod marks;
mod suite;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::{Bytes, LanguageSettings, TimeSpan, Visibility, Words, Worth};
use schemars::JsonSchema;
use serde::Deserialize;
use source::rules::Rules;
pub(super) use suite::{FrameworkKey, SuiteKeys};
pub(super) use values::{
    CaseName, CheckerKey, FileName, Globs, OneOrMany, Parsed, ProgramKey, ShellLine, TextOr,
    ValidatorKey,
};

use self::deadline::DeadlineKeys;
use self::marks::ManualItem;
use crate::compare::ScorePattern;
use crate::problems::Problem;

/// Declares the keys that the file's top, a group and a case all take. `serde(flatten)` would do
/// the same, but loses the line of an error and lets unknown keys pass.
///
/// The `@case` rule makes [`CaseKeys`] of the shared keys. The `@table` rule makes each listed
/// struct of its own keys and the shared ones, and gives it a method `case_keys`.
macro_rules! tables {
    (shared $shared:tt $($(#[$doc:meta])* struct $name:ident $own:tt)*) => {
        tables!(@case $shared);
        $(tables!(@table $(#[$doc])* $name $own $shared);)*
    };
    (@case { $($(#[$doc:meta])* $key:ident: $type:ty,)* }) => {
        /// The settings of one case, as `NAME.toml` beside its input has them.
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct CaseKeys {
            $(pub $key: Option<$type>,)*
        }

        impl CaseKeys {
            fn or(self, outer: &Self) -> Self {
                Self { $($key: self.$key.or_else(|| outer.$key.clone()),)* }
            }

            /// The names of the keys that have a value.
            pub fn keys_set(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$key.is_some().then_some(stringify!($key)),)*].into_iter().flatten()
            }
        }
    };
    (@table $(#[$doc:meta])* $name:ident { $($own:tt)* }
        { $($(#[$key_doc:meta])* $key:ident: $type:ty,)* }) => {
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        $(#[$doc])*
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $($own)*
            $($(#[$key_doc])* $key: Option<$type>,)*
        }

        impl $name {
            pub fn case_keys(&self) -> CaseKeys {
                CaseKeys { $($key: self.$key.clone(),)* }
            }
        }
    };
}

tables! {
    shared {
        /// A built-in problem, which brings its own solver, checker, generator and pictures.
        problem: Parsed<Problem>,
        /// CPU time for one case, from "1ms" to "60m". A bare number is seconds. Default: "2s".
        time_limit: Parsed<TimeSpan>,
        /// Resident memory for one case. MB and MiB both mean 2^20 bytes. Default: "256MB".
        memory_limit: Parsed<Bytes>,
        /// The most that a program may print. Default: 8 MB, or twice the case's input and expected
        /// files if that is more.
        output_limit: Parsed<Bytes>,
        /// Also puts the input in the working folder, under this name.
        input_file: FileName,
        /// A file that is judged in place of standard output, if the program writes it.
        output_file: FileName,
        /// How the output is judged: a built-in checker, or `{ program, protocol, args }`. Default:
        /// the problem's own, or else "lines".
        checker: TextOr<Parsed<CheckerKey>, ValidatorKey>,
        /// Upper and lower case count as the same, for the built-in text checkers.
        ignore_case: bool,
        /// A program that talks with the submission and judges it: `{ program, protocol, args }`.
        interactor: ValidatorKey,
        /// A program that `verify` gives each input. A plain path accepts with status 0, and `{
        /// program, protocol = "kattis" }` with 42.
        input_validator: TextOr<PathBuf, ValidatorKey>,
        /// Keeps inputs and expected files byte for byte. Otherwise a BOM is dropped, UTF-16
        /// becomes UTF-8, and line endings become LF.
        raw: bool,
        /// In "grid-maze", also accepts marks that show the move out of each cell.
        accept_leaving_marks: bool,
        /// The program's command-line arguments.
        args: Words,
        /// A shell line to run, in which `{program}` starts the program.
        command: ShellLine,
        /// Also puts the program in the working folder under this name, for `command` to start.
        program_name: FileName,
        /// What the program must print to standard error. Default: anything.
        expected_stderr: String,
        /// Files that the program must write to its working folder. A folder stands for its
        /// contents.
        expected_files: OneOrMany,
        /// Files or globs to copy into the working folder. A folder stands for its contents.
        files: OneOrMany,
        /// The status that the program must end with. Default: 0.
        exit_status: u8,
        /// Globs for the student's files that make this program, such as "ex01.*". If none matches,
        /// only these cases fail to compile. Default: all files.
        sources: Globs,
        /// Files or folders that join the build and replace the student's copies.
        build_files: OneOrMany,
        /// The main file, if several could be it. A submission without that file is treated as
        /// usual.
        main: String,
        /// Students also hand in each case's `NAME.out`, which is worth this many extra points.
        handed_in_points: Worth,
        /// The points add to the score, and not to its maximum.
        extra_credit: bool,
        /// Advice for a student who fails the case, even a hidden one.
        hint: String,
        /// Students see only the verdicts and points.
        hidden: bool,
        /// When Gradescope shows the verdict. All but "visible" also hide the case here.
        visibility: Visibility,
        /// Gives each run a loopback, a terminal, a process list and System V IPC of its own, and
        /// allows 32-bit code. It needs Linux with user namespaces.
        container: bool,
        /// More files or folders that a run may read.
        read: OneOrMany,
    }

    /// The settings of an autograde assignment.
    #[schemars(title = "autograde.toml")]
    struct Settings {
        /// The heading of the reports. Default: the folder's name.
        pub title: Option<String>,
        /// A correct solution. It gives answers to `bless`, `gen` and `stress`, and a suite its
        /// list of tests. Default: one in `submissions/accepted/`.
        pub reference: Option<PathBuf>,
        /// The file or folder that students start from. Default: `starter/`.
        pub starter: Option<PathBuf>,
        /// The only folder of each student's work that `grade` looks at, such as
        /// "hw1". Default: all of it.
        pub subfolder: Option<String>,
        /// A path, or `{ program, args }`, for `gen` and `stress`. It is called with a seed and a
        /// size, and prints one input.
        pub generator: Option<TextOr<PathBuf, ProgramKey>>,
        /// The time that one build may take. Default: "60s".
        pub build_time_limit: Option<Parsed<TimeSpan>>,
        /// The memory that one build may use. Default: "2GB".
        pub build_memory_limit: Option<Parsed<Bytes>>,
        /// The largest total size of a submission's sources. Default: no limit.
        pub code_limit: Option<Parsed<Bytes>>,
        /// CPU time for a checker or interactor on one case. Default: "10s".
        pub checker_time_limit: Option<Parsed<TimeSpan>>,
        /// Memory for a checker or interactor. Default: "1GB".
        pub checker_memory_limit: Option<Parsed<Bytes>>,
        /// Cases that share points and settings.
        #[serde(default)]
        pub group: Vec<GroupKeys>,
        /// Cases without files.
        #[serde(default)]
        pub case: Vec<InlineKeys>,
        /// Unit tests.
        #[serde(default)]
        pub suite: Vec<SuiteKeys>,
        /// Tools that look at the student's files.
        #[serde(default)]
        pub check: Vec<CheckKeys>,
        /// Changes a built-in language, or adds another.
        #[serde(default)]
        pub language: BTreeMap<String, LanguageSettings>,
        #[serde(default)]
        pub rules: Rules,
        /// What a person marks.
        #[serde(default)]
        pub manual: Vec<ManualItem>,
        pub deadline: Option<DeadlineKeys>,
    }

    /// A group gives points and settings to its cases. No case may be in two groups.
    struct GroupKeys {
        /// The name in reports.
        pub name: String,
        /// Names, folders or globs, each of which must match a case. Default: the group's name.
        pub cases: Option<OneOrMany>,
        /// The points that its cases share evenly. Default: the sum of the cases' own.
        pub points: Option<Worth>,
        /// How the cases earn the points. Default: "each".
        #[serde(default)]
        pub scoring: GroupScoring,
    }

    /// A case that is written in the settings, and needs no files.
    struct InlineKeys {
        /// The name in reports, by which a group can take it.
        pub name: CaseName,
        /// The standard input. Default: none.
        #[serde(default)]
        pub input: String,
        /// What the program must print.
        pub expected: Option<String>,
        /// Default: 1, or a share of its group's points.
        pub points: Option<Worth>,
    }
}

/// A check runs a tool on the student's files, and passes if that ends with status 0.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckKeys {
    /// The name in reports.
    pub name: CaseName,
    /// A shell line, in which `{sources}` stands for the student's source files.
    pub command: ShellLine,
    /// Default: 1, or a share of its group's points.
    pub points: Option<Worth>,
    /// The tool's settings and scripts, for the working folder.
    pub files: Option<OneOrMany>,
    /// Globs for `{sources}`. Default: all code but leftover files. A file that is named in full
    /// replaces the one in `files`.
    pub sources: Option<Globs>,
    /// Default: "30s".
    pub time_limit: Option<Parsed<TimeSpan>>,
    /// Default: "2GB".
    pub memory_limit: Option<Parsed<Bytes>>,
    /// Default: "8MB".
    pub output_limit: Option<Parsed<Bytes>>,
    /// Students see only the verdict.
    pub hidden: Option<bool>,
    /// A regular expression for the score that the command prints, which then counts in place of its
    /// exit status. The last match gives the points, or with two groups their share.
    #[schemars(with = "Option<String>")]
    pub score: Option<Parsed<ScorePattern>>,
    /// Its points add to the score, but not to the maximum. Default: as for other cases.
    pub extra_credit: Option<bool>,
    /// Shown on a failure. Default: as for other cases.
    pub hint: Option<String>,
    /// Whether it runs in a container. Default: as for other cases.
    pub container: Option<bool>,
    /// More folders that it may read. Default: as for other cases.
    pub read: Option<OneOrMany>,
}

/// How a group's cases earn its points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum GroupScoring {
    /// Each case earns its share.
    #[default]
    Each,
    /// The group scores only if every case passes.
    All,
}

impl CaseKeys {
    pub fn is_hidden(&self) -> bool {
        self.hidden == Some(true) || !self.visibility.unwrap_or_default().is_visible()
    }

    /// These keys, and those of `outer` that these do not set.
    pub(crate) fn within(self, outer: &Self) -> Self {
        // A checker that was set for other cases is not meant to follow this interactor.
        let interactor_decides = self.interactor.is_some() && self.checker.is_none();
        let is_shown_again = self.hidden == Some(false) && self.visibility.is_none();
        let mut keys = self.or(outer);
        if is_shown_again {
            keys.visibility = None;
        }
        if interactor_decides {
            keys.checker = None;
        }
        keys
    }
}

/// The JSON Schema of `autograde.toml`.
pub fn json_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Settings).as_value())
}

pub(super) fn is_top_level_key(key: &str) -> bool {
    schemars::schema_for!(Settings).as_value()["properties"]
        .get(key)
        .is_some()
}
