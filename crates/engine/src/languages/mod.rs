//! The languages. Each built-in one is a file here, and a line in [`BUILT_IN`].

mod c;
mod code;
mod commands;
mod csharp;
mod definition;
pub mod diagnostics;
mod encoding;
mod fallback;
pub mod frameworks;
mod go;
mod java;
mod javascript;
mod prebuilt;
mod project;
mod python;
mod rust;
mod script;
pub mod traces;
mod wording;

use std::collections::BTreeMap;
use std::ops::Deref;

use anyhow::{Result, bail, ensure};
pub use code::Code;
pub use commands::{Commands, Placeholders, expand, memory_values, words};
pub use definition::{CrashMessages, Definition, Probe, Sanitizer, WarmCompiler};
pub use encoding::{ExpectedEncoding, with_unix_lines};
pub use fallback::{Diagnosis, Evidence, Fix, FixKind, Release, RunSummary, Start};
use model::LanguageSettings;
use model::names::has_ending;
use model::text::pattern;
pub use prebuilt::{Part, Parts, Prebuilt, PrebuiltUsage};
pub use project::{Arrangement, Project, Recipe, SourceFile, SourceUnit};
pub use script::FAMILY as SCRIPTS;
pub use wording::as_gcc;

/// Those likeliest to be installed come first.
pub static BUILT_IN: &[Definition] = &[
    c::C,
    c::CPP,
    python::PYTHON,
    java::JAVA,
    javascript::JAVASCRIPT,
    rust::RUST,
    go::GO,
    csharp::CSHARP,
];

/// Of the languages that an assignment may add.
const OTHER_ENDINGS: &str = "py3 pyw ts kt scala swift m rb pl php lua r jl hs ml rkt scm lisp \
    clj erl ex exs dart zig nim pas f f90 adb ads s asm sh sql";

/// The built-in language with this name or alias, in any letter case.
pub fn named(typed: &str) -> Option<&'static Definition> {
    let fits = |name: &str| !name.is_empty() && name.eq_ignore_ascii_case(typed);
    (BUILT_IN.iter()).find(|it| fits(it.name) || it.aliases.split(' ').any(fits))
}

/// The built-in language that has the file's ending.
pub fn of_source(file: &str) -> Option<&'static Definition> {
    (BUILT_IN.iter()).find(|it| has_ending(file, it.endings.split_whitespace()))
}

pub fn of_header(file: &str) -> Option<&'static Definition> {
    (BUILT_IN.iter()).find(|it| has_ending(file, it.sources.headers.split_whitespace()))
}

/// Whether the file is named like code in any language, built in or not.
pub fn is_code(file: &str) -> bool {
    of_source(file).or(of_header(file)).is_some() || has_ending(file, OTHER_ENDINGS.split(' '))
}

/// The words of one kind of all runtimes, as a binary or a script does not say which it uses.
pub fn crash_messages<T: 'static>(
    kind: fn(&CrashMessages) -> &'static [T],
) -> impl Iterator<Item = &'static T> {
    BUILT_IN
        .iter()
        .flat_map(move |it| kind(&it.runtime.crash_messages))
}

/// A language as an assignment has it.
#[derive(Clone, Debug)]
pub struct Language {
    pub commands: Commands,
    pub definition: &'static Definition,
    pub probe: Probe,
}

impl Deref for Language {
    type Target = Commands;
    fn deref(&self) -> &Commands {
        &self.commands
    }
}

impl Language {
    /// The built-in languages as the settings change them. Added ones come first, so that they
    /// can take over an ending.
    pub fn all(settings: &BTreeMap<String, LanguageSettings>) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = BUILT_IN.iter().map(|it| Self::new(it.name, it)).collect();
        for (name, changes) in settings {
            let is_whole = changes.endings.is_some()
                && changes.build.as_ref().or(changes.run.as_ref()).is_some();
            all.retain(|it| {
                !(is_whole && it.name == *name && it.definition.commands.is_replaceable)
            });
            let place = match all.iter().position(|language| language.name == *name) {
                Some(place) => place,
                None if is_whole => {
                    all.insert(0, Self::new(name, &Definition::PLAIN));
                    0
                }
                None => {
                    let known: Vec<&str> = BUILT_IN.iter().map(|it| it.name).collect();
                    bail!(
                        "autograde.toml: [language.{name}] is not one of {}; correct the name, \
                         or give the new language `endings` and a `build` or `run` command",
                        known.join(", ")
                    )
                }
            };
            all[place].change(changes);
            ensure!(
                !all[place].run.is_empty(),
                "autograde.toml: [language.{name}] needs a `run` command"
            );
        }
        Ok(all)
    }

    /// A program on the PATH, which builds nothing.
    pub fn of_tool(name: &str) -> Self {
        let mut tool = Self::new(name, &Definition::PLAIN);
        tool.commands.run = vec![name.to_owned()];
        tool
    }

    fn new(name: &str, definition: &'static Definition) -> Self {
        let pairs = definition
            .commands
            .env
            .split(' ')
            .filter_map(|it| it.split_once('='));
        let commands = Commands {
            name: name.to_owned(),
            endings: words(definition.endings),
            flags: words(definition.commands.flags),
            build: words(definition.commands.build),
            run: words(definition.commands.run),
            env: pairs
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            read: Vec::new(),
            has_default_build: !definition.commands.build.is_empty(),
        };
        Self {
            commands,
            definition,
            probe: definition.probe,
        }
    }

    fn change(&mut self, settings: &LanguageSettings) {
        let stock_tool = self.tools().next().map(str::to_owned);
        let own = &mut self.commands;
        for (column, value) in [
            (&mut own.endings, &settings.endings),
            (&mut own.flags, &settings.flags),
            (&mut own.build, &settings.build),
            (&mut own.run, &settings.run),
        ] {
            if let Some(value) = value {
                column.clone_from(value);
            }
        }
        own.env.extend(settings.env.clone());
        own.read.clone_from(&settings.read);
        own.has_default_build &= settings.build.is_none();
        if own.tools().next() != stock_tool.as_deref() {
            let Probe { version, etc, .. } = self.probe;
            self.probe = Probe {
                version,
                etc,
                ..Probe::NONE
            };
        }
    }

    /// Whether it has a runtime, whose own memory is not the student's.
    pub fn is_managed(&self) -> bool {
        self.definition.runtime.is_managed
            || self.definition.name.is_empty() && self.run != ["{output}"]
    }

    /// Takes out the flags that ask something of a program, such as `-Dmain=student_main`.
    pub fn drop_demands(&mut self) {
        let demand = pattern!(r"^-(?:[DU]|include|imacros|Werror|Wl,-?-(?:wrap|defsym))");
        let (is_gcc, own) = (self.definition.compiler.is_gcc, &mut self.commands);
        for words in [&mut own.flags, &mut own.build]
            .into_iter()
            .filter(|_| is_gcc)
        {
            let mut is_argument = false;
            words.retain(|word| {
                let takes_next = ["-D", "-U", "-include", "-imacros"].contains(&word.as_str());
                !std::mem::replace(&mut is_argument, takes_next) && !demand.is_match(word)
            });
        }
    }

    /// Whether the course says how to build, so that a student's Makefile may not.
    pub fn is_prescribed(&self) -> bool {
        !self.has_default_build || self.flags != words(self.definition.commands.flags)
    }

    /// The first fix that the evidence calls for, and that is neither in it nor among `tried`.
    pub fn next_fix(&self, evidence: &Evidence<'_>, tried: &[Fix]) -> Option<Fix> {
        let table = self
            .definition
            .failures
            .fallbacks
            .iter()
            .chain(encoding::FALLBACKS);
        let mut offers = table.filter_map(|fallback| fallback.offer(evidence));
        offers.find(|fix| !tried.iter().chain(evidence.fixes).any(|old| old.does(fix)))
    }

    /// Whether the file is one of its sources, or a header.
    pub fn reads(&self, file: &str) -> bool {
        self.owns(file) || of_header(file).is_some()
    }
}
