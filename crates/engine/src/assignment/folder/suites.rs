//! Makes a case of each test of a `[[suite]]`.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use globset::Glob;
use model::names::{base_name, has_ending, joined};
use model::text::{pattern, printable};
use model::{Points, TimeSpan};

use super::file_kinds::lossy_text;
use super::gradescope;
use super::groups::{Groups, PlacedCase, Scope};
use super::resolver::Resolver;
use crate::assignment::case::{Checker, CommandSuite, Judging, NamedFile, SuppliedFile, Task};
use crate::assignment::inventory::Draft;
use crate::assignment::listing::Listing;
use crate::assignment::located::SettingsTable;
use crate::assignment::paths::{existing_path, expand_globs};
use crate::assignment::request::Request;
use crate::assignment::settings::{CaseKeys, FrameworkKey, OneOrMany, Parsed, SuiteKeys};
use crate::assignment::suite::{Harness, OVERALL, Suite, Test};
use crate::assignment::template::Template;
use crate::assignment::tool_names::tools_named_in;
use crate::languages::frameworks::CellTests;

/// A `[[suite]]` whose keys have been checked, and whose files have been found.
pub(super) struct SuiteDefinition<'a> {
    keys: &'a SuiteKeys,
    pub suite: Suite,
    harness: Harness,
    pub library: Vec<PathBuf>,
    /// The files and folders that `files` names.
    pub paths: Vec<PathBuf>,
    /// `SUITE/TEST` for each test, or the suite's name alone while its tests are unknown.
    pub case_names: Vec<String>,
}

impl<'a> SuiteDefinition<'a> {
    pub fn read_all(request: &'a Request) -> Result<Vec<Self>> {
        let mut suites = Vec::new();
        let mut taken = HashSet::new();
        for keys in &request.settings.suite {
            let locate = |error| request.locate(SettingsTable::Named("suite", &keys.name.0), error);
            suites.push(Self::read(request, keys).map_err(locate)?);
            if !taken.insert(&keys.name.0) {
                return Err(locate(anyhow!("another suite has this name; rename one")));
            }
        }
        Ok(suites)
    }

    fn read(request: &Request, keys: &'a SuiteKeys) -> Result<Self> {
        let root = &request.root.path;
        let harness = harness_of(keys)?;
        let (mut files, mut paths) = (Vec::new(), Vec::new());
        for typed in &expand_globs(root, OneOrMany::items(&keys.files), "files")? {
            let path = existing_path(root, typed.as_ref(), "files")?;
            if is_gradescope(keys) {
                files.extend(gradescope::files(&path, request)?);
            } else {
                files.extend(test_files(typed, &path)?);
            }
            paths.push(path);
        }
        files.sort();
        files.dedup();
        if let Some(cell_tests) = harness.cell_tests() {
            files = (cell_tests.place_files)(files)?;
        }
        ensure!(
            !is_gradescope(keys) || paths.len() == 1,
            "`files` must name one folder, the one that holds run_autograder"
        );
        ensure!(
            !files.is_empty() || keys.command.is_some(),
            "it has no test `files`; name them, as in files = \"tests\""
        );
        let of_reference = request.lists.get(&keys.name.0).cloned();
        ensure!(
            !harness.gives_scores() || keys.tests.is_none() || of_reference.is_some(),
            "a grader that gives scores, as in `results` that end in .json, lists its own tests; remove `tests`"
        );
        check_weights(keys, &harness)?;
        let decorated = decorated_file(keys, &harness, &files);
        if let Some(name) = decorated.filter(|_| request.reference.is_none()) {
            bail!(
                "the decorators in {name} are read by running a right solution; set `reference` to one"
            );
        }
        let states_traits = decorated.is_some() || harness.cell_tests().is_some();
        let case_names = case_names(keys)?;
        let library = OneOrMany::items(&keys.library)
            .iter()
            .map(|typed| existing_path(root, typed.as_ref(), "library"))
            .collect::<Result<_>>()?;
        Ok(Self {
            suite: Suite {
                name: keys.name.0.clone(),
                files,
                tests: keys.tests.clone(),
                of_reference,
                states_traits,
                points: keys.points.map(|worth| worth.0),
                weights: keys
                    .weights
                    .iter()
                    .map(|(test, worth)| (test.clone(), worth.0))
                    .collect(),
                digest: Default::default(),
                // Gradescope never shows its students the autograder.
                is_secret: keys.is_hidden() || is_gradescope(keys),
            },
            keys,
            harness,
            library,
            paths,
            case_names,
        })
    }

    pub fn table(&self) -> SettingsTable<'_> {
        SettingsTable::Named("suite", &self.suite.name)
    }

    /// Whether its own table hides all of its tests.
    pub fn is_hidden(&self) -> bool {
        self.keys.is_hidden()
    }

    /// Whether the test with this name says that it is hidden.
    pub fn hides_itself(&self, test: &str) -> bool {
        !self.suite.traits_of(test).visibility.is_visible()
    }

    /// Its files are among them one by one, since a link may lead out of a folder.
    pub fn private_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths
            .iter()
            .chain(self.suite.files.iter().map(|(_, path)| path))
    }

    pub fn cases(
        &self,
        request: &Request,
        groups: &Groups,
        resolver: &mut Resolver,
    ) -> Result<Vec<PlacedCase>> {
        let points = self.points_of_tests(groups);
        let mut template_by_group = HashMap::new();
        let mut cases = Vec::new();
        for (index, name) in self.case_names.iter().enumerate() {
            let scope = groups.scope_of(name)?;
            let template = match template_by_group.entry(scope.group) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => {
                    let template = self.template(&scope, resolver);
                    slot.insert(template.map_err(|error| request.locate(self.table(), error))?)
                }
            };
            if self.harness.gives_scores() && groups.changes_points_of(name) {
                let error = anyhow!(
                    "its grader gives the scores, so the group of {name:?} cannot have `points` or `scoring`; remove those"
                );
                return Err(request.locate(self.table(), error));
            }
            cases.push(PlacedCase {
                draft: self.draft(index, template.clone(), resolver),
                group: scope.group,
                own_points: Some(points[index]),
            });
        }
        Ok(cases)
    }

    /// What each of its cases is worth, unless a group gives it points.
    fn points_of_tests(&self, groups: &Groups) -> Vec<Points> {
        let suite = &self.suite;
        let Some(tests) = &suite.tests else {
            return vec![suite.points.unwrap_or(Points(1.0))];
        };
        let default_weight = if suite.has_weights() { 0.0 } else { 1.0 };
        let weight_of = |test: &String| suite.traits_of(test).weight.unwrap_or(default_weight);
        let mut weights: Vec<f64> = tests.iter().map(weight_of).collect();

        if self.harness.gives_scores() {
            // The scores are never scaled, so the overall test makes up the maximum.
            let rest = suite.max_total() - weights.iter().sum::<f64>();
            if let Some(overall) = tests.iter().position(|test| test == OVERALL) {
                weights[overall] += rest;
            }
        } else if let Some(Points(total)) = suite.points {
            let named = weights.iter().zip(&self.case_names);
            let sharing = named.filter(|(_, name)| !groups.gives_points_to(name));
            let sum: f64 = sharing.map(|(weight, _)| weight).sum();
            if sum > 0.0 {
                weights.iter_mut().for_each(|weight| *weight *= total / sum);
            }
        }
        weights.into_iter().map(Points).collect()
    }

    /// The keys for its tests. Those of `outer` that are about input and output do not apply.
    fn keys_within(&self, outer: &CaseKeys) -> CaseKeys {
        // The outer limit is for one test, and an autograder runs them all.
        let outer_time_limit = if is_gradescope(self.keys) {
            Some(Parsed(gradescope::TIME_LIMIT))
        } else {
            outer.time_limit
        };
        let (mut time_limit, mut memory_limit) = (outer_time_limit, outer.memory_limit);
        if self.harness.cell_tests().is_some() {
            time_limit.get_or_insert(Parsed(TimeSpan(CellTests::TIME_LIMIT)));
            memory_limit.get_or_insert(Parsed(CellTests::MEMORY_LIMIT));
        }
        CaseKeys {
            time_limit: self.keys.time_limit.or(time_limit),
            memory_limit: self.keys.memory_limit.or(memory_limit),
            output_limit: outer.output_limit,
            args: self.keys.args.clone(),
            sources: self.keys.sources.clone().or(outer.sources.clone()),
            files: outer.files.clone(),
            build_files: outer.build_files.clone(),
            hidden: Some(self.is_hidden() || outer.is_hidden()),
            visibility: self.keys.visibility.or(outer.visibility),
            extra_credit: self.keys.extra_credit.or(outer.extra_credit),
            hint: self.keys.hint.clone().or(outer.hint.clone()),
            container: self.keys.container.or(outer.container),
            read: self.keys.read.clone().or(outer.read.clone()),
            ..CaseKeys::default()
        }
    }

    /// The template for its tests in one scope.
    fn template(&self, scope: &Scope, resolver: &mut Resolver) -> Result<Template> {
        let mut template = resolver.template(&self.keys_within(scope.keys), scope.group_name())?;
        let files = &self.suite.files;
        let mut program = template.judging.program.clone();
        program.library.clone_from(&self.library);
        match &self.harness {
            // The tests join the build.
            Harness::Framework(framework) => {
                program.framework = Some(framework);
                let tests = files.iter().cloned().map(SuppliedFile::for_any_language);
                program.supplied.splice(..0, tests);
                if self.suite.is_secret {
                    program
                        .hidden
                        .extend(files.iter().map(|(name, _)| name.clone()));
                }
            }
            // Nothing is built, so the tests and the `build_files` go to the working folder.
            Harness::Command { results, .. } => {
                let supplied = program
                    .supplied
                    .drain(..)
                    .map(|file| (file.name, file.path));
                resolver.add_files(&mut template, supplied.chain(files.clone()).collect())?;
                program.is_unbuilt = true;
                program.tool_files.clone_from(files);
                program.command_suite = Some(CommandSuite {
                    results: results.clone(),
                    is_gradescope: is_gradescope(self.keys),
                });
                program.tools = tools_named_in(files);
            }
        }
        template.judging = Arc::new(Judging {
            access: template.judging.access.clone(),
            ..Judging::new(Checker::ANY_OUTPUT, program)
        });
        Ok(template)
    }

    fn draft(&self, index: usize, mut template: Template, resolver: &Resolver) -> Draft {
        let suite = &self.suite;
        let test = suite.tests.as_ref().map_or("", |tests| &tests[index]);
        if self.hides_itself(test) {
            template.hidden = true;
            template.visibility = suite.traits_of(test).visibility;
        }
        template.task = Task::Test(Test {
            suite: suite.name.clone(),
            name: test.to_owned(),
            harness: self.harness.clone(),
            is_secret: suite.is_secret,
        });
        // The name of a hidden test may tell what it tests, so its case is numbered.
        let name = if template.hidden {
            format!("{}/{}", suite.name, index + 1)
        } else {
            self.case_names[index].clone()
        };
        Draft {
            name,
            input: resolver.inline_text(""),
            expected: None,
            template: Arc::new(template),
        }
    }
}

fn check_weights(keys: &SuiteKeys, harness: &Harness) -> Result<()> {
    ensure!(
        keys.weights.is_empty() || !harness.gives_scores(),
        "its grader gives the scores; remove `weights`"
    );
    if let Some(tests) = &keys.tests
        && let Some(unknown) = keys.weights.keys().find(|name| !tests.contains(name))
    {
        bail!("`weights` names {unknown:?}, which is none of its tests; fix or remove it");
    }
    Ok(())
}

/// The first file whose decorators hide or weigh a test. What they say is learnt by running the
/// tests on the reference solution.
fn decorated_file<'f>(
    keys: &SuiteKeys,
    harness: &Harness,
    files: &'f [NamedFile],
) -> Option<&'f str> {
    if !matches!(harness, Harness::Framework(_)) {
        return None;
    }
    let hides = pattern!(r#"(?m)^\s*@(?:\w+\.)*visibility\(\s*['"][^v]"#);
    let weighs = pattern!(r"(?m)^\s*@(?:\w+\.)*(?:weight|partial_credit)\(");
    for (name, path) in files.iter().filter(|(name, _)| has_ending(name, ["py"])) {
        let text = lossy_text(path);
        let lacks_weights = weighs.is_match(&text) && keys.weights.is_empty();
        if lacks_weights || hides.is_match(&text) {
            return Some(name);
        }
    }
    None
}

fn is_gradescope(keys: &SuiteKeys) -> bool {
    matches!(keys.framework, Some(Parsed(FrameworkKey::Gradescope)))
}

fn harness_of(keys: &SuiteKeys) -> Result<Harness> {
    match (&keys.framework, &keys.command, &keys.results) {
        (Some(Parsed(FrameworkKey::BuiltIn(framework))), None, None) => {
            Ok(Harness::Framework(framework))
        }
        (Some(Parsed(FrameworkKey::Gradescope)), None, None) => {
            ensure!(
                keys.args.is_none(),
                "run_autograder takes no `args`; remove them"
            );
            Ok(gradescope::harness())
        }
        (None, Some(line), Some(results)) => {
            let results = joined(".", results)
                .filter(|name| !name.is_empty())
                .context(
                    "`results` is not a file in the working folder; write a name like \"out.xml\"",
                )?;
            ensure!(
                keys.args.is_none(),
                "`args` is for a `framework`; write the arguments in the `command`"
            );
            if results.contains(['*', '?', '{']) {
                Glob::new(&results)
                    .map_err(|error| anyhow!("`results` is no glob ({}); fix it", error.kind()))?;
                ensure!(
                    !has_ending(&results, ["json"]),
                    "`results` is a glob, but scores come from one file; name that"
                );
            }
            let line = line.0.clone();
            Ok(Harness::Command { line, results })
        }
        (None, Some(_), None) => bail!(
            "its `command` has no `results`; name the file of JUnit XML, TAP or JSON that it writes, \
             as in results = \"out.xml\""
        ),
        (Some(_), None, Some(_)) => {
            bail!("`results` is for a `command`, and a `framework` needs none; remove it")
        }
        _ => bail!(
            "write either `framework`, or both `command` and `results`, the file that the command \
             writes"
        ),
    }
}

/// The files at `path`, which was typed as `typed`. Each keeps its path within the assignment, and
/// what lies outside keeps only its last part.
fn test_files(typed: &str, path: &Path) -> Result<Vec<NamedFile>> {
    let typed = typed.replace('\\', "/");
    let typed = typed.trim_end_matches('/');
    let place = joined(".", typed).unwrap_or_else(|| base_name(typed).to_owned());
    if !path.is_dir() {
        return Ok(vec![(place, path.to_owned())]);
    }
    let files = Listing::contents(path)?.into_iter();
    Ok(files
        .map(|(name, path)| (format!("{place}/{name}"), path))
        .collect())
}

fn case_names(keys: &SuiteKeys) -> Result<Vec<String>> {
    let suite = &keys.name.0;
    let Some(tests) = &keys.tests else {
        return Ok(vec![suite.clone()]);
    };
    ensure!(
        !tests.is_empty() && !tests.iter().any(String::is_empty),
        "`tests` lacks a name; list the tests, or remove the key"
    );
    Ok(tests
        .iter()
        .map(|test| format!("{suite}/{}", printable(test)))
        .collect())
}
