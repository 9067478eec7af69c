//! The keys of `autograde.toml`. Their doc comments are the JSON Schema's descriptions.

pub mod marks;
mod suite;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::{Bytes, LanguageSettings, TimeSpan, Words, Worth};
use schemars::JsonSchema;
use serde::Deserialize;
use source::rules::Rules;
pub(super) use suite::SuiteKeys;
pub(super) use values::{
    CaseName, CheckerKey, FileName, Globs, OneOrMany, Parsed, ProgramKey, ShellLine, TextOr,
    ValidatorKey,
};

use self::marks::{Deadline, ManualItem};
use crate::problems::Problem;

pub const SETTINGS_FILE: &str = "autograde.toml";

/// Declares the keys that the file's top, a group and a case all take. `serde(flatten)` would do
/// the same, but loses the line of an error and lets unknown keys pass.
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
        /// A built-in problem, which brings its solver, checker, generator and picture.
        problem: Parsed<Problem>,
        /// CPU time for one case, such as "1s" or "500ms". By default 2s.
        time_limit: Parsed<TimeSpan>,
        /// Resident memory, such as "32MB". By default 256MB.
        memory_limit: Parsed<Bytes>,
        /// By default 8MB, or twice the case's input and expected files where that is more.
        output_limit: Parsed<Bytes>,
        /// The input also lies in the working folder under this name.
        input_file: FileName,
        /// Judged in place of standard output when the program writes it.
        output_file: FileName,
        /// "lines", "exact", "tokens", "float:1e-6", "contains", "numbers", "regex", "none" or a
        /// program. By default the problem's own, else "lines".
        checker: TextOr<Parsed<CheckerKey>, ValidatorKey>,
        /// A program that talks with the submission.
        interactor: ValidatorKey,
        /// A program that `verify` asks whether each input is well formed.
        input_validator: TextOr<PathBuf, ValidatorKey>,
        /// Keeps inputs and expected files byte for byte, with any BOM, CRLF or UTF-16.
        raw: bool,
        /// In "grid-maze", also accepts marks that show the move out of each cell.
        accept_leaving_marks: bool,
        /// The program's command-line arguments.
        args: Words,
        /// A shell line to run, in which {program} starts the program.
        command: ShellLine,
        /// The program also lies in the working folder under this name, for `command` to start.
        program_name: FileName,
        /// What the program must print to standard error. By default anything.
        expected_stderr: String,
        /// Files that the program must write to its working folder. A folder gives what it holds.
        expected_files: OneOrMany,
        /// Files for the working folder. A folder gives what it holds.
        files: OneOrMany,
        /// The exit status that the program must end with. By default 0.
        exit_status: u8,
        /// Globs for the student's files that make this program. By default all.
        sources: Globs,
        /// Files that join the build and replace the student's copies.
        build_files: OneOrMany,
        /// The file where the program starts, if several could be it.
        main: String,
        /// Students also hand in each case's NAME.out, and each is worth this much.
        handed_in_points: Worth,
        /// Students see only verdicts.
        hidden: bool,
    }

    /// The settings of an autograde assignment.
    #[schemars(title = "autograde.toml")]
    struct Settings {
        /// Heads the reports. By default the folder's name.
        pub title: Option<String>,
        /// A right solution, for `bless`, `gen` and `stress`.
        pub reference: Option<PathBuf>,
        /// The file or folder that students start from, for `handout`. By default starter/.
        pub starter: Option<PathBuf>,
        /// A program that prints an input, for `gen` and `stress`.
        pub generator: Option<TextOr<PathBuf, ProgramKey>>,
        /// The time that a build may take.
        pub build_time_limit: Option<Parsed<TimeSpan>>,
        /// The memory that a build may use.
        pub build_memory_limit: Option<Parsed<Bytes>>,
        /// The most that a submission's sources may weigh together. By default no limit.
        pub code_limit: Option<Parsed<Bytes>>,
        /// CPU time for a checker or interactor on one case. By default 10s.
        pub checker_time_limit: Option<Parsed<TimeSpan>>,
        /// Memory for a checker or interactor. By default 1GB.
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
        pub deadline: Option<Deadline>,
    }

    /// Cases that share points and settings.
    struct GroupKeys {
        /// Shown in reports.
        pub name: String,
        /// Globs, folders or names of its cases. By default the folder that has the group's name.
        pub cases: Option<OneOrMany>,
        /// Shared evenly by its cases. By default 1 for each.
        pub points: Option<Worth>,
        #[serde(default)]
        pub scoring: GroupScoring,
    }

    /// A case without files.
    struct InlineKeys {
        /// Shown in reports.
        pub name: CaseName,
        /// Standard input. By default none.
        #[serde(default)]
        pub input: String,
        /// What the program must print.
        pub expected: Option<String>,
        /// By default 1, or its share of its group's.
        pub points: Option<Worth>,
    }
}

/// A tool that looks at the student's files, and gives points by ending with status 0.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckKeys {
    /// Shown in reports.
    pub name: CaseName,
    /// A shell line, in which {sources} stands for the student's source files.
    pub command: ShellLine,
    /// By default 1, or its share of its group's.
    pub points: Option<Worth>,
    /// The tool's settings and scripts, for the working folder.
    pub files: Option<OneOrMany>,
    /// Globs for the student's files that {sources} stands for. By default all code.
    pub sources: Option<Globs>,
    /// By default 30s.
    pub time_limit: Option<Parsed<TimeSpan>>,
    /// By default 2GB.
    pub memory_limit: Option<Parsed<Bytes>>,
    /// Students see only the verdict.
    pub hidden: Option<bool>,
}

/// How a group's cases earn its points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum GroupScoring {
    /// Each case earns its share.
    #[default]
    Each,
    /// All or nothing.
    All,
}

impl CaseKeys {
    /// These keys, and `outer`'s where these are silent.
    pub fn within(self, outer: &Self) -> Self {
        // A checker that was set for other cases is not meant to follow this interactor.
        let interactor_decides = self.interactor.is_some() && self.checker.is_none();
        let mut keys = self.or(outer);
        keys.checker.take_if(|_| interactor_decides);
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
