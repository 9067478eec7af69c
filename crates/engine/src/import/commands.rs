//! From shell lines that run in a student's repository to the keys of a case, a check or a suite.

use std::collections::BTreeSet;
use std::path::Path;

use model::names::base_name;
use model::text::{pattern, shell_line};
use toml::Table;
use walkdir::{DirEntry, WalkDir};

use super::projects;
use super::settings_text::set;
use super::shell_words::{
    ProgramStart, ShellCommand, bare, is_in, is_named_like_a_test, is_source, join_commands,
    split_commands,
};

const PROGRAM: &str = "{program}";
const HEADERS: &str = "*.{h,hh,hpp,tpp,ipp}";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// It starts the student's program.
    Case,
    /// It only looks at the student's files.
    #[default]
    Check,
    /// It runs a build system.
    Suite,
}

#[derive(Default)]
pub struct Translated {
    pub kind: Kind,
    pub keys: Table,
    /// A language, and its compiler's flags that bear on a verdict.
    pub flags: Option<(&'static str, Vec<String>)>,
    pub notes: Vec<String>,
}

/// Why a test cannot carry over.
pub type Reason = String;

/// Translates the tests of one repository, in their order.
pub struct Translator<'a> {
    root: &'a Path,
    /// The compilers' lines so far, whose programs a later test still finds.
    builds: Vec<String>,
}

/// What is known of one test while its commands are read.
#[derive(Default)]
struct Translation {
    result: Translated,
    /// All commands but the installations.
    commands: Vec<ShellCommand>,
    sources: Vec<String>,
    /// The repository's files that the commands need.
    files: BTreeSet<String>,
    is_built: bool,
    has_make: bool,
}

impl<'a> Translator<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            builds: Vec::new(),
        }
    }

    /// `compares` is whether the test's input or output matter.
    pub fn translate(
        &mut self,
        setup: &str,
        run: &str,
        compares: bool,
    ) -> Result<Translated, Reason> {
        let whole = format!("{setup} {run}");
        if pattern!(r"`|\$\(|<<").is_match(&whole) {
            return Err(unknown(whole.trim()));
        }
        let commands = self.commands_of(setup, run);
        if !compares && projects::runs_build_system(&commands) {
            return projects::translate(commands, self.root);
        }
        let mut test = Translation::default();
        for mut command in commands {
            if command.tool() == "chmod" {
                continue;
            }
            if command.is_installation() {
                test.result.notes.push(command.note_on_installation());
                continue;
            }
            if command.is_build() {
                test.read_build(&command)?;
                self.builds.push(command.text());
            } else if let Some(start) =
                pattern!(r"^(?:python[\d.]* -m )?pytest\b").find(&command.text())
            {
                let arguments = command.words.split_off(start.as_str().split(' ').count());
                command.words = test.pytest_command(arguments, setup, self.root)?;
            } else if let Some(start) = command.program_start(test.is_built) {
                test.read_program_start(&mut command, start)?;
            } else if !command.is_plain_tool() {
                return Err(unknown(&command.text()));
            }
            test.commands.push(command);
        }
        test.finish(run, compares, self.root)
    }

    fn commands_of(&self, setup: &str, run: &str) -> Vec<ShellCommand> {
        let mut commands = split_commands(setup);
        for command in &mut commands {
            // What the setup prints is not compared.
            if command.is_plain_tool() && command.operator != "|" && !command.text().contains('>') {
                command.words.push(">&2".into());
            }
        }
        commands.extend(split_commands(run));

        // A test may start a program that an earlier one has built.
        if !commands.iter().any(ShellCommand::is_build)
            && let Some(start) = commands
                .iter()
                .find(|command| command.tool().starts_with("./"))
        {
            let program = bare(start.tool());
            let makes_it = |line: &&String| line.split(' ').any(|word| bare(word) == program);
            if let Some(build) = self.builds.iter().rfind(makes_it).or(self.builds.last()) {
                commands.splice(..0, split_commands(build));
            }
        }
        commands
    }
}

impl Translation {
    fn read_build(&mut self, command: &ShellCommand) -> Result<(), Reason> {
        if command.tool().starts_with("make") {
            let runs_something = |word: &String| word == "run" || is_named_like_a_test(word);
            if command.words.iter().any(runs_something) {
                return Err(unknown(&command.text()));
            }
            self.has_make = true;
        }
        self.is_built = true;
        let words = command.words.iter().map(|word| bare(word));
        self.sources.extend(words.filter(|word| is_source(word)));
        if let Some(flags) = command.compiler_flags() {
            self.result.flags = Some(flags);
        }
        Ok(())
    }

    /// Puts `{program}` in place of the words that start it.
    fn read_program_start(
        &mut self,
        command: &mut ShellCommand,
        start: ProgramStart,
    ) -> Result<(), Reason> {
        if let Some(main) = start.main {
            // The name of a class may be that of a file that was compiled just now.
            let compiled = self.sources.iter().find(|path| base_name(path) == main);
            let sources = vec![compiled.cloned().unwrap_or(main)];
            if self.result.kind == Kind::Case && self.sources != sources {
                return Err("it starts several programs; write a [[case]] for each".into());
            }
            self.sources = sources;
        }
        command
            .words
            .splice(..start.word_count, [PROGRAM.to_owned()]);
        self.result.kind = Kind::Case;
        Ok(())
    }

    /// A command that runs the staff's copies of the tests, and no test of the student's.
    fn pytest_command(
        &mut self,
        arguments: Vec<String>,
        setup: &str,
        root: &Path,
    ) -> Result<Vec<String>, Reason> {
        let mut words = Vec::from(["python3", "-m", "pytest"].map(String::from));
        // Classroom's machine had only the plugins that the setup installed.
        if !pattern!(r"pytest[-_]|\s-r\s").is_match(setup) {
            words.insert(0, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1".into());
        }
        let mut places = Vec::new();
        let mut is_value = false;
        for word in arguments {
            let takes_value = word == "-k" || word == "-m";
            if is_value || word.starts_with('-') {
                words.push(word);
            } else {
                places.push(bare(&word));
            }
            is_value = takes_value;
        }
        if places.is_empty() {
            places.push(String::new());
        }
        for place in places {
            let (path, test) = place.split_at(place.find("::").unwrap_or(place.len()));
            for file in pytest_files(path, root)? {
                let name = base_name(&file);
                words.push(shell_line(&[format!("{name}{test}")]));
                let fixtures = format!("{}conftest.py", file.trim_end_matches(name));
                if is_in(root, &fixtures) {
                    self.files.insert(fixtures);
                }
                self.files.insert(file);
            }
        }
        self.result.notes.push("As in Classroom, a pytest command passes or fails as a whole. A [[suite]] gives each test its own verdict, and is harder to fool".into());
        Ok(words)
    }

    fn finish(mut self, run: &str, compares: bool, root: &Path) -> Result<Translated, Reason> {
        if self.has_make && !compares && self.commands.iter().all(ShellCommand::is_build) {
            // The test asks only that the program builds.
            self.result.kind = Kind::Case;
            self.commands = split_commands(&format!(": {PROGRAM}"));
        }
        if self.result.kind == Kind::Case {
            self.commands.retain(|command| !command.is_build());
            self.choose_program(compares, root)?;
            self.take_data(root)?;
        } else if compares || self.has_make || self.commands.is_empty() {
            return Err(unknown(run));
        } else {
            self.result.flags = None;
        }
        let line = join_commands(&self.commands);
        if line != PROGRAM {
            set(&mut self.result.keys, "command", line);
        }
        if !self.files.is_empty() {
            set(&mut self.result.keys, "files", Vec::from_iter(self.files));
        }
        Ok(self.result)
    }

    /// A source that is named like a test is the staff's, and replaces the student's copy.
    fn choose_program(&mut self, compares: bool, root: &Path) -> Result<(), Reason> {
        let (tests, mut own): (Vec<&str>, Vec<&str>) = self
            .sources
            .iter()
            .map(String::as_str)
            .partition(|path| is_named_like_a_test(path) && is_in(root, path));
        if !compares && let Some(absent) = own.iter().find(|path| is_named_like_a_test(path)) {
            return Err(not_here(absent));
        }
        let keys = &mut self.result.keys;
        if !tests.is_empty() {
            self.result.notes.push(format!(
                "{} is taken for a test of yours, and replaces the student's copy; if students write it, remove it from `build_files`",
                tests.join(", ")
            ));
            set(keys, "build_files", tests);
        } else if let [main] = own[..]
            && !main.contains('*')
        {
            set(keys, "main", main);
        } else if !own.is_empty() {
            if self.result.flags.is_some() {
                own.push(HEADERS);
            }
            set(keys, "sources", own);
        }
        Ok(())
    }

    /// Finds the repository's files that the commands name. They will lie in the working folder.
    fn take_data(&mut self, root: &Path) -> Result<(), Reason> {
        let mut written = BTreeSet::new();
        for command in &mut self.commands {
            let reads_all = ["cat", "cmp", "diff"].contains(&command.tool());
            for index in 1..command.words.len() {
                let before = &command.words[index - 1];
                let path = bare(&command.words[index]);
                let is_read = before == "<" || (reads_all && path.contains('/'));
                if before.ends_with('>') {
                    written.insert(path);
                } else if written.contains(&path) {
                    continue;
                } else if is_in(root, &path) {
                    command.words[index] = shell_line(&[base_name(&path)]);
                    self.files.insert(path);
                } else if is_read && !path.starts_with("/dev/") {
                    return Err(not_here(&path));
                }
            }
        }
        Ok(())
    }
}

/// The test files that pytest would find at `path`, which is empty for the whole repository.
fn pytest_files(path: &str, root: &Path) -> Result<Vec<String>, Reason> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "venv")
    };
    let walk = WalkDir::new(root.join(path)).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_searched).flatten() {
        let Some(file) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) else {
            continue;
        };
        let is_test =
            file == path || pattern!(r"^test_.*\.py$|_test\.py$").is_match(base_name(file));
        if is_test && is_in(root, file) {
            files.push(file.to_owned());
        }
    }
    if files.is_empty() {
        return Err(not_here(if path.is_empty() { "test_*.py" } else { path }));
    }
    Ok(files)
}

pub fn unknown(line: &str) -> Reason {
    format!(
        "autograde cannot tell what `{line}` does; write a [[suite]], or a [[case]] with a `command`"
    )
}

pub fn not_here(path: &str) -> Reason {
    format!("it needs {path}, which is not here; import within the assignment's repository")
}
