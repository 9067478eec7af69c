//! Makes cases of the tests of a `[[suite]]`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use model::names::{base_name, joined};
use model::text::{printable, shown};

use super::companions::text_of;
use super::keys::Resolver;
use crate::assignment::discover::Listing;
use crate::assignment::inventory::{Draft, Template, Templates};
use crate::assignment::paths::{existing, expanded};
use crate::assignment::settings::{CaseKeys, GroupKeys, SuiteKeys};
use crate::assignment::{
    Checker, CommandSuite, Harness, SettingsTable, Suite, SuppliedFile, SuppliedFor, Task, Test,
};
use crate::compare::{Comparison, Loose};

pub struct Reading<'a> {
    keys: &'a SuiteKeys,
    pub suite: Suite,
    harness: Harness,
    library: Vec<PathBuf>,
    /// The files and folders that `files` names.
    pub tops: Vec<PathBuf>,
    /// What a group knows each test by.
    pub names: Vec<String>,
}

/// A visible suite must not take a folder of hidden tests along, and one that shares a file with
/// them is secret too.
pub fn keep_apart(suites: &mut [Reading<'_>], templates: &Templates, file: &Path) -> Result<()> {
    for suite in &mut *suites {
        // While the tests are not known, any group may hide some.
        let may_hide = suite.suite.tests.is_none() && templates.groups.iter().any(|it| it.1.hidden);
        suite.suite.is_secret |= may_hide || suite.names.iter().any(|it| templates.of(it).hidden);
    }
    let (secret, open): (Vec<_>, Vec<_>) = suites.iter_mut().partition(|it| it.suite.is_secret);
    let is_sure = |it: &&&mut Reading<'_>| it.keys.hidden == Some(true) || it.suite.tests.is_some();
    for inner in secret.iter().filter(is_sure).flat_map(|it| &it.tops) {
        let holds_it = |top: &PathBuf| inner != top && inner.starts_with(top);
        if let Some(open) = open.iter().find(|it| it.tops.iter().any(holds_it)) {
            let fault = format!(
                "this visible suite takes a folder that holds {}, a part of a hidden suite; move that out, or list its `files` one by one",
                shown(inner)
            );
            return Err(SettingsTable::Named("suite", &open.suite.name).says(file, &fault));
        }
    }
    let hiding = HashSet::<_>::from_iter(secret.iter().flat_map(|it| it.hiding_texts(templates)));
    for Reading { suite, .. } in open {
        suite.is_secret = (suite.files.iter()).any(|it| hiding.contains(&text_of(&it.1)));
    }
    Ok(())
}

/// A test's own name, without its file, its class and its parameters.
fn as_in_source(test: &str) -> &str {
    let plain = test.split(['[', '(']).next().unwrap_or(test);
    let mut parts = plain.rsplit([':', '.', '/', '>', '#']).map(str::trim);
    parts
        .find(|it| it.contains(char::is_alphabetic))
        .unwrap_or(test)
}

impl<'a> Reading<'a> {
    pub fn new(root: &Path, keys: &'a SuiteKeys) -> Result<Self> {
        let harness = match (&keys.framework, &keys.command, &keys.results) {
            (Some(framework), None, None) => Harness::Framework(framework.0),
            (None, Some(line), Some(results)) => Harness::Command {
                line: line.0.clone(),
                results: joined(".", results).filter(|it| !it.is_empty()).context(
                    "`results` is not a file in the working folder; write a name like \"out.xml\"",
                )?,
            },
            (None, Some(_), None) => bail!(
                "its `command` has no `results`; name the file of JUnit XML or TAP that it writes, as in results = \"out.xml\""
            ),
            (Some(_), None, Some(_)) => {
                bail!("`results` is for a `command`, and a `framework` needs none; remove it")
            }
            _ => bail!(
                "write either `framework`, or both `command` and `results`, the file that the command writes"
            ),
        };
        ensure!(
            keys.args.is_none() || keys.command.is_none(),
            "`args` is for a `framework`; write the arguments in the `command`"
        );
        let (mut files, mut tops) = (Vec::new(), Vec::new());
        let typed = keys.files.as_ref().map_or(&[][..], |it| &it.0);
        for typed in &expanded(root, typed, "files")? {
            let path = existing(root, typed.as_ref(), "files")?;
            let plain = typed.replace('\\', "/");
            let plain = plain.trim_end_matches('/');
            let place = joined(".", plain).unwrap_or_else(|| base_name(plain).to_owned());
            if path.is_dir() {
                let inner = Listing::contents(&path)?.into_iter();
                files.extend(inner.map(|(name, path)| (format!("{place}/{name}"), path)));
            } else {
                files.push((place, path.clone()));
            }
            tops.push(path);
        }
        files.sort();
        files.dedup();
        ensure!(
            !files.is_empty() || keys.command.is_some(),
            "it has no test `files`; name them, as in files = \"tests\""
        );
        let library = keys.library.iter().flat_map(|it| &it.0);
        let library = library.map(|it| existing(root, it.as_ref(), "library"));
        let name = &keys.name.0;
        let names = match &keys.tests {
            Some(tests) if tests.is_empty() || tests.iter().any(String::is_empty) => {
                bail!("`tests` lacks a name; list the tests, or remove the key")
            }
            Some(tests) => {
                Vec::from_iter(tests.iter().map(|it| format!("{name}/{}", printable(it))))
            }
            None => vec![name.clone()],
        };
        Ok(Self {
            suite: Suite {
                name: name.clone(),
                files,
                tests: keys.tests.clone(),
                of_reference: None,
                digest: Default::default(),
                is_secret: keys.hidden == Some(true),
            },
            library: library.collect::<Result<_>>()?,
            keys,
            harness,
            tops,
            names,
        })
    }

    /// Those of its files that are more than helpers of its hidden tests.
    fn hiding_texts(&self, templates: &Templates) -> Vec<String> {
        let texts = Vec::from_iter(self.suite.files.iter().map(|it| text_of(&it.1)));
        let tests = self.suite.tests.iter().flatten().zip(&self.names);
        let hidden = tests.filter(|it| self.keys.hidden == Some(true) || templates.of(it.1).hidden);
        let names = Vec::from_iter(hidden.map(|it| as_in_source(it.0)));
        // Where no file spells a test's name, any of them may make it.
        let is_unspelt = names
            .iter()
            .any(|name| !texts.iter().any(|it| it.contains(name)));
        let hides = |text: &String| is_unspelt || names.iter().any(|it| text.contains(it));
        texts
            .into_iter()
            .filter(|it| !it.is_empty() && hides(it))
            .collect()
    }

    /// Of a test that gets none from a group.
    pub fn points(&self, templates: &Templates, groups: &[GroupKeys]) -> Option<f64> {
        let is_paid = |name: &&String| {
            templates
                .claiming(name)
                .any(|it| groups[it].points.is_some())
        };
        let unpaid = self.names.iter().filter(|it| !is_paid(it)).count();
        Some(self.keys.points?.0.0 / unpaid.max(1) as f64)
    }

    /// For the tests of one group, or of none. Keys that are about input and output do not apply.
    pub fn template(
        &self,
        resolver: &mut Resolver<'_>,
        outer: &CaseKeys,
        group: Option<&str>,
    ) -> Result<Template> {
        let keys = CaseKeys {
            time_limit: self.keys.time_limit.or(outer.time_limit),
            memory_limit: self.keys.memory_limit.or(outer.memory_limit),
            output_limit: outer.output_limit,
            args: self.keys.args.clone(),
            sources: self.keys.sources.clone().or(outer.sources.clone()),
            files: outer.files.clone(),
            build_files: outer.build_files.clone(),
            hidden: self.keys.hidden.filter(|it| *it).or(outer.hidden),
            ..CaseKeys::default()
        };
        let mut template = resolver.template(&keys, group)?;
        let mut judging = (*template.judging).clone();
        judging.problem = None;
        judging.checker = Checker::Compare(Comparison::Loose(Loose::Anything));
        let (program, files) = (&mut judging.program, &self.suite.files);
        program.library.clone_from(&self.library);
        match &self.harness {
            Harness::Framework(framework) => {
                program.framework = Some(framework);
                let supplied = files.iter().cloned().map(|(name, path)| SuppliedFile {
                    name,
                    path,
                    language: SuppliedFor::Any,
                });
                program.supplied.splice(..0, supplied);
                let secret = files.iter().filter(|_| self.suite.is_secret);
                program.hidden.extend(secret.map(|it| it.0.clone()));
            }
            Harness::Command { results, .. } => {
                let supplied = program.supplied.drain(..).map(|it| (it.name, it.path));
                resolver.add_files(&mut template, supplied.chain(files.clone()).collect())?;
                program.is_unbuilt = true;
                program.command_suite = Some(CommandSuite {
                    files: files.clone(),
                    results: results.clone(),
                });
            }
        }
        template.judging = Arc::new(judging);
        Ok(template)
    }

    pub fn draft(&self, at: usize, mut template: Template, resolver: &Resolver<'_>) -> Draft {
        let Suite { name, tests, .. } = &self.suite;
        template.task = Task::Test(Test {
            suite: name.clone(),
            name: tests.as_ref().map_or_else(String::new, |it| it[at].clone()),
            harness: self.harness.clone(),
            is_secret: self.suite.is_secret,
        });
        Draft {
            name: match template.hidden {
                true => format!("{name}/{}", at + 1),
                false => self.names[at].clone(),
            },
            input: resolver.inline(""),
            expected: None,
            template: Arc::new(template),
        }
    }
}
