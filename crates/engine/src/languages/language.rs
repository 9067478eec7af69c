//! A language as an assignment has it: its definition, with the assignment's settings applied.

use std::collections::BTreeMap;
use std::ops::Deref;

use anyhow::{Result, bail, ensure};
use model::LanguageSettings;
use model::notebook::is_notebook;
use model::text::pattern;
use tracing::debug;

use super::commands::{Commands, split_words};
use super::definition::{Definition, Probe};
use super::evidence::Evidence;
use super::fix::Fix;
use super::{BUILT_IN, encoding_fallbacks, of_header};

#[derive(Clone, Debug)]
pub struct Language {
    pub(crate) commands: Commands,
    pub definition: &'static Definition,
    /// The definition's, unless the settings name another compiler.
    pub(crate) probe: Probe,
}

impl Deref for Language {
    type Target = Commands;
    fn deref(&self) -> &Commands {
        &self.commands
    }
}

/// The first of `languages` that has the file as a source.
pub fn language_of<'a>(languages: &'a [Language], file: &str) -> Option<&'a Language> {
    languages.iter().find(|language| language.owns(file))
}

impl Language {
    /// The built-in languages as the settings change them. Added ones come first, so that they
    /// can take over an ending.
    pub(crate) fn all(all_settings: &BTreeMap<String, LanguageSettings>) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = BUILT_IN
            .iter()
            .map(|built_in| Self::new(built_in.name, built_in))
            .collect();
        for (name, settings) in all_settings {
            let is_complete =
                settings.endings.is_some() && (settings.build.is_some() || settings.run.is_some());
            if is_complete {
                all.retain(|known| {
                    known.name != *name || !known.definition.commands.is_replaceable
                });
            }
            let index = match all.iter().position(|known| known.name == *name) {
                Some(index) => index,
                None if is_complete => {
                    all.insert(0, Self::new(name, &Definition::PLAIN));
                    0
                }
                None => {
                    let known: Vec<&str> = BUILT_IN.iter().map(|built_in| built_in.name).collect();
                    bail!(
                        "autograde.toml: [language.{name}] is not one of {}; correct the name, \
                         or give the new language `endings` and a `build` or `run` command",
                        known.join(", ")
                    )
                }
            };
            let language = &mut all[index];
            language.apply(settings);
            ensure!(
                !language.run.is_empty(),
                "autograde.toml: [language.{name}] needs a `run` command"
            );
        }
        Ok(all)
    }

    /// Treats a program on the PATH as a language that builds nothing, so that it can be located.
    pub(crate) fn of_tool(name: &str) -> Self {
        let mut tool = Self::new(name, &Definition::PLAIN);
        tool.commands.run = vec![name.to_owned()];
        tool
    }

    fn new(name: &str, definition: &'static Definition) -> Self {
        let defaults = &definition.commands;
        let variables = defaults
            .env
            .split(' ')
            .filter_map(|pair| pair.split_once('='));
        let commands = Commands {
            name: name.to_owned(),
            endings: split_words(definition.endings),
            flags: split_words(defaults.flags),
            build: split_words(defaults.build),
            run: split_words(defaults.run),
            env: variables
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            read: Vec::new(),
            has_default_build: !defaults.build.is_empty(),
        };
        Self {
            commands,
            definition,
            probe: definition.probe,
        }
    }

    fn apply(&mut self, settings: &LanguageSettings) {
        let default_tool = self.tools().next().map(str::to_owned);
        let commands = &mut self.commands;
        for (words, setting) in [
            (&mut commands.endings, &settings.endings),
            (&mut commands.flags, &settings.flags),
            (&mut commands.build, &settings.build),
            (&mut commands.run, &settings.run),
        ] {
            if let Some(setting) = setting {
                words.clone_from(setting);
            }
        }
        commands.env.extend(settings.env.clone());
        commands.read.clone_from(&settings.read);
        commands.has_default_build &= settings.build.is_none();
        // Another program may not understand the probe.
        if commands.tools().next() != default_tool.as_deref() {
            self.probe = Probe {
                version: self.probe.version,
                etc_prefix: self.probe.etc_prefix,
                ..Probe::NONE
            };
        }
    }

    pub(crate) fn is_built_in(&self) -> bool {
        !self.definition.name.is_empty()
    }

    pub(crate) fn family(&self) -> &'static str {
        self.definition.sources.family
    }

    /// Whether it has a runtime, whose own memory is not the student's.
    pub(crate) fn is_managed(&self) -> bool {
        if self.is_built_in() {
            self.definition.runtime.is_managed
        } else {
            self.run != ["{output}"]
        }
    }

    /// Whether the course says how to build, so that a student's Makefile may not.
    pub(crate) fn is_set_by_course(&self) -> bool {
        !self.has_default_build || self.flags != split_words(self.definition.commands.flags)
    }

    /// Whether the file is one of its sources, or a header.
    pub(crate) fn reads(&self, file: &str) -> bool {
        self.owns(file) || of_header(file).is_some()
    }

    /// Takes out the flags that ask something of a program, such as `-Dmain=student_main`.
    pub(crate) fn drop_course_flags(&mut self) {
        if self.definition.compiler.is_gcc {
            self.commands.flags = without_course_flags(&self.flags);
            self.commands.build = without_course_flags(&self.build);
        }
    }

    /// The first fix that the evidence calls for, and that is neither in the build nor in `tried`.
    pub(crate) fn next_fix(&self, evidence: &Evidence<'_>, tried: &[Fix]) -> Option<Fix> {
        // A fix edits or starts a file as plain source, which a notebook is not.
        if evidence.code.iter().any(|code| is_notebook(&code.name)) {
            return None;
        }
        let own_fallbacks = self.definition.failures.fallbacks;
        for fallback in own_fallbacks.iter().chain(encoding_fallbacks::FALLBACKS) {
            if let Some(fix) = fallback.offer(evidence)
                && !tried
                    .iter()
                    .chain(evidence.fixes)
                    .any(|old| old.has_same_effect(&fix))
            {
                debug!(fix = fix.name, evidence = fallback.when, "chose a fallback");
                return Some(fix);
            }
        }
        None
    }
}

fn without_course_flags(words: &[String]) -> Vec<String> {
    let course_flag = pattern!(r"^-(?:[DU]|include|imacros|Werror|Wl,-?-(?:wrap|defsym))");
    let mut kept = Vec::new();
    let mut is_value_of_flag = false;
    for word in words {
        if !is_value_of_flag && !course_flag.is_match(word) {
            kept.push(word.clone());
        }
        is_value_of_flag = matches!(word.as_str(), "-D" | "-U" | "-include" | "-imacros");
    }
    kept
}
