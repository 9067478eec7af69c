//! GitHub Classroom's `autograding.json`, and the workflow that has replaced it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use model::text::pattern;
use serde::Deserialize;
use serde_json::Value;
use toml::Table;

use super::commands::{Kind, Translated, Translator};
use super::draft::{Draft, usable};
use super::settings_text::{number, set};
use crate::compare::{Comparison, ForeignChecker};

const MAX_CHECK_MINUTES: f64 = 60.0;
/// A build system gets as much again for itself, and each endless loop takes all of it.
const MAX_SUITE_MINUTES: f64 = 1.0;
/// A timeout also covers installing and building, and each endless loop would take all of it.
const MAX_RUN_SECONDS: f64 = 10.0;

struct Test {
    name: String,
    setup: String,
    run: String,
    input: String,
    output: String,
    comparison: String,
    minutes: f64,
    points: f64,
}

/// JavaScript takes 0 for "not set".
fn positive(typed: &str) -> Option<f64> {
    typed.trim().parse().ok().filter(|value: &f64| *value > 0.0)
}

pub fn of_json(text: &str, root: &Path) -> Result<Draft> {
    let file: Value = serde_json::from_str(text)
        .map_err(|error| anyhow!("it is not JSON ({error}); fix that place"))?;
    let test = |test: &Value| {
        let text = |key| match test.get(key) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => String::new(),
            Some(other) => other.to_string(),
        };
        Test {
            name: text("name"),
            setup: text("setup"),
            run: text("run"),
            input: text("input"),
            output: text("output"),
            comparison: text("comparison"),
            minutes: positive(&text("timeout")).unwrap_or(1.0),
            points: positive(&text("points")).unwrap_or(0.0),
        }
    };
    let tests = file["tests"].as_array().into_iter().flatten();
    let tests: Vec<_> = tests.map(test).collect();
    ensure!(
        !tests.is_empty(),
        "it lists no \"tests\"; name the .github/classroom/autograding.json of the assignment"
    );
    Ok(convert(&tests, root, Draft::default()))
}

#[derive(Deserialize)]
struct Workflow {
    jobs: BTreeMap<String, Job>,
}

#[derive(Deserialize)]
struct Job {
    #[serde(default)]
    steps: Vec<WorkflowStep>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorkflowStep {
    name: String,
    uses: String,
    run: String,
    with: BTreeMap<String, Option<String>>,
}

pub fn of_workflow(text: &str, root: &Path) -> Result<Draft> {
    let workflow: Workflow = serde_saphyr::from_str(text).map_err(|error| {
        anyhow!(
            "it is no workflow ({}); fix that place",
            error.without_snippet()
        )
    })?;
    let (mut draft, mut tests, mut has_graders) = (Draft::default(), Vec::new(), false);
    for step in workflow.jobs.values().flat_map(|job| &job.steps) {
        let Some(grader) = pattern!(r"/autograding-([\w-]+)-grader@").captures(&step.uses) else {
            if let Some(line) = step.run.lines().next() {
                draft.note(format!("The workflow's own step `{line}` is not run"));
            }
            continue;
        };
        has_graders = true;
        let test = step.test();
        if step
            .with
            .values()
            .flatten()
            .any(|value| value.contains("${{"))
        {
            let reason = "it has a `${{ }}`, which only GitHub can fill in";
            draft.leave_out(&test.name, reason);
        } else if matches!(&grader[1], "io" | "command") {
            tests.push(test);
        } else {
            draft.leave_out(&test.name, "it runs unit tests; write a [[suite]] for them");
        }
    }
    ensure!(
        has_graders,
        "no step uses one of Classroom's graders; if there is a .github/classroom/autograding.json, name that"
    );
    Ok(convert(&tests, root, draft))
}

impl WorkflowStep {
    fn test(&self) -> Test {
        let text = |key| match self.with.get(key) {
            Some(Some(value)) => value.trim().to_owned(),
            _ => String::new(),
        };
        let name = text("test-name");
        Test {
            name: if name.is_empty() {
                self.name.clone()
            } else {
                name
            },
            setup: text("setup-command"),
            run: text("command"),
            input: text("input"),
            output: text("expected-output"),
            comparison: text("comparison-method"),
            minutes: positive(&text("timeout")).unwrap_or(10.0),
            points: positive(&text("max-score")).unwrap_or(0.0).trunc(),
        }
    }
}

impl Test {
    fn compares(&self) -> bool {
        !self.output.is_empty() || !self.input.is_empty()
    }

    fn checker(&self) -> Option<ForeignChecker> {
        match self.comparison.as_str() {
            // With an input and no output, `exact` asks for silence.
            "exact" if self.compares() => Some(ForeignChecker::ClassroomExact),
            _ if self.output.is_empty() => None,
            "regex" => Some(ForeignChecker::ClassroomPattern),
            _ => Some(ForeignChecker::ClassroomIncluded),
        }
    }

    fn translate(&self, translator: &mut Translator<'_>) -> Result<Translated, String> {
        if let Some(checker) = self.checker() {
            usable(checker, &self.output)?;
        }
        translator.translate(&self.setup, &self.run, self.compares())
    }
}

fn convert(tests: &[Test], root: &Path, mut draft: Draft) -> Draft {
    let has_points = tests.iter().any(|test| test.points > 0.0);
    let mut translator = Translator::new(root);
    let mut flags_by_language = BTreeMap::<_, BTreeSet<_>>::new();
    for test in tests {
        let name = draft.name(&test.name);
        let Translated {
            kind,
            mut keys,
            flags,
            notes,
        } = match test.translate(&mut translator) {
            Ok(translated) => translated,
            Err(mut reason) => {
                if has_points {
                    reason += &format!(" (its points: {})", test.points);
                }
                draft.leave_out(&name, &reason);
                continue;
            }
        };
        for note in notes {
            draft.note(note);
        }
        if let Some((language, flags)) = flags {
            flags_by_language.entry(language).or_default().insert(flags);
        }
        set(&mut keys, "name", name);
        if has_points {
            set(&mut keys, "points", number(test.points));
        }
        match kind {
            Kind::Case => add_case(test, keys, &mut draft),
            Kind::Check => {
                let minutes = test.minutes.min(MAX_CHECK_MINUTES);
                set(&mut keys, "time_limit", format!("{minutes}m"));
                draft.settings.tables.push(("check", keys));
            }
            Kind::Suite => {
                let minutes = test.minutes.min(MAX_SUITE_MINUTES);
                set(&mut keys, "time_limit", format!("{minutes}m"));
                draft.settings.tables.push(("suite", keys));
            }
        }
    }
    ask_for_each_file(&mut draft);
    add_flags(flags_by_language, &mut draft);
    set(&mut draft.settings.top, "memory_limit", "2GB");
    if draft
        .settings
        .tables
        .iter()
        .any(|(kind, _)| *kind != "suite")
    {
        draft.note("A program is built by autograde and starts in an empty folder; list the repository's files that it opens in `files`");
    }
    draft
}

fn add_case(test: &Test, mut keys: Table, draft: &mut Draft) {
    let seconds = test.minutes * 60.0;
    let limit = number(seconds.min(MAX_RUN_SECONDS));
    set(&mut keys, "time_limit", format!("{limit}s"));
    if seconds > MAX_RUN_SECONDS {
        draft.note(format!("Classroom's timeouts are minutes, for setup and build too. Here a program gets {MAX_RUN_SECONDS} s of CPU time for its run alone; raise `time_limit` if a right one needs more"));
    }
    let line = keys.get("command").and_then(toml::Value::as_str);
    if line.is_some_and(|line| line.contains(['|', ';'])) {
        draft.note("A program that crashes fails its case, also where a pipe or `||` hid that from Classroom");
    }
    match test.checker() {
        Some(checker) => {
            set(&mut keys, "checker", Comparison::of(checker).to_string());
            set(&mut keys, "expected", &*test.output);
        }
        None => set(&mut keys, "checker", "none"),
    }
    if !test.input.is_empty() {
        set(&mut keys, "input", &*test.input);
    }
    draft.settings.tables.push(("case", keys));
}

/// A language's flags are kept if all tests use the same.
fn add_flags(flags_by_language: BTreeMap<&str, BTreeSet<Vec<String>>>, draft: &mut Draft) {
    let mut languages = Table::new();
    for (language, variants) in flags_by_language {
        match &Vec::from_iter(variants)[..] {
            [flags] if flags.is_empty() => {}
            [flags] => {
                let mut table = Table::new();
                set(&mut table, "flags", flags.clone());
                set(&mut languages, language, table);
            }
            _ => draft.note(format!(
                "The tests compile with different flags, so none is kept; set `flags` in [language.{language}]"
            )),
        }
    }
    if !languages.is_empty() {
        set(&mut draft.settings.top, "language", languages);
    }
}

/// Where `main` is missing another program is judged, and any would pass a case with no output.
fn ask_for_each_file(draft: &mut Draft) {
    let tables = &mut draft.settings.tables;
    let mains = tables
        .iter()
        .filter_map(|(_, keys)| keys.get("main")?.as_str());
    if BTreeSet::from_iter(mains).len() < 2 {
        return;
    }
    let mut is_narrowed = false;
    for (_, keys) in tables {
        if !keys.contains_key("expected")
            && let Some(main) = keys.remove("main")
        {
            set(keys, "sources", main);
            is_narrowed = true;
        }
    }
    if is_narrowed {
        draft.note("A test that compares no output takes its one file as `sources`; add any file that this imports or includes");
    }
}
