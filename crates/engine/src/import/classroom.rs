//! GitHub Classroom's `autograding.json`, and the workflow that has replaced it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use model::text::pattern;
use serde::Deserialize;
use serde_json::Value;
use toml::Table;

use super::commands::{Kind, translate};
use super::draft::{Draft, usable};
use super::settings_text::{number, set};
use crate::compare::{Borrowed, Comparison};

const LONGEST_MINUTES: f64 = 60.0;
/// A timeout also covers installing and building, and each endless loop would take all of it.
const LONGEST_RUN_SECONDS: f64 = 10.0;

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
    typed.trim().parse().ok().filter(|it: &f64| *it > 0.0)
}

pub fn of_json(text: &str, root: &Path) -> Result<Draft> {
    let file: Value = serde_json::from_str(text)
        .map_err(|error| anyhow!("it is not JSON ({error}); mend that place"))?;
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
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    name: String,
    uses: String,
    run: String,
    with: BTreeMap<String, Option<String>>,
}

pub fn of_workflow(text: &str, root: &Path) -> Result<Draft> {
    let workflow: Workflow = serde_saphyr::from_str(text).map_err(|error| {
        anyhow!(
            "it is no workflow ({}); mend that place",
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
        let text = |key| {
            step.with
                .get(key)
                .and_then(Option::as_deref)
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        let test = Test {
            name: (Some(text("test-name")).filter(|it| !it.is_empty()))
                .unwrap_or(step.name.clone()),
            setup: text("setup-command"),
            run: text("command"),
            input: text("input"),
            output: text("expected-output"),
            comparison: text("comparison-method"),
            minutes: positive(&text("timeout")).unwrap_or(10.0),
            points: positive(&text("max-score")).unwrap_or(0.0).trunc(),
        };
        let mut values = step.with.values().flatten();
        match &grader[1] {
            _ if values.any(|it| it.contains("${{")) => {
                draft.leave_out(
                    &test.name,
                    "it has a `${{ }}`, which only GitHub can fill in",
                );
            }
            "io" | "command" => tests.push(test),
            _ => draft.leave_out(&test.name, "it runs unit tests; write a [[suite]] for them"),
        }
    }
    ensure!(
        has_graders,
        "no step uses one of Classroom's graders; if there is a .github/classroom/autograding.json, name that"
    );
    Ok(convert(&tests, root, draft))
}

fn convert(tests: &[Test], root: &Path, mut draft: Draft) -> Draft {
    let has_points = tests.iter().any(|it| it.points > 0.0);
    let mut builds = Vec::new();
    let mut flags = BTreeMap::<_, BTreeSet<_>>::new();
    for test in tests {
        let name = draft.name(&test.name);
        // With an input and no output, `exact` asks for silence.
        let compares = !test.output.is_empty() || !test.input.is_empty();
        let how = match test.comparison.as_str() {
            "exact" if compares => Some(Borrowed::ClassroomExact),
            _ if test.output.is_empty() => None,
            "regex" => Some(Borrowed::ClassroomPattern),
            _ => Some(Borrowed::ClassroomIncluded),
        };
        let translated = (how.map_or(Ok(()), |how| usable(how, &test.output)))
            .and_then(|()| translate(&test.setup, &test.run, compares, root, &mut builds));
        let mut run = match translated {
            Ok(run) => run,
            Err(reason) => {
                let points = Some(test.points).filter(|_| has_points);
                let points = points.map(|it| format!(" (its points: {it})"));
                draft.leave_out(&name, &(reason + &points.unwrap_or_default()));
                continue;
            }
        };
        run.notes.into_iter().for_each(|it| draft.note(it));
        if let Some((language, words)) = run.flags {
            flags.entry(language).or_default().insert(words);
        }
        let keys = &mut run.keys;
        set(keys, "name", name);
        if has_points {
            set(keys, "points", number(test.points));
        }
        if run.kind == Kind::Check {
            let minutes = test.minutes.min(LONGEST_MINUTES);
            set(keys, "time_limit", format!("{minutes}m"));
            draft.settings.tables.push(("check", run.keys));
            continue;
        }
        let seconds = test.minutes * 60.0;
        set(
            keys,
            "time_limit",
            format!("{}s", number(seconds.min(LONGEST_RUN_SECONDS))),
        );
        if seconds > LONGEST_RUN_SECONDS {
            draft.note(format!("Classroom's timeouts are minutes, for setup and build too. Here a program gets {LONGEST_RUN_SECONDS} s of CPU time for its run alone; raise `time_limit` if a right one needs more"));
        }
        let line = keys.get("command").and_then(|it| it.as_str());
        if line.is_some_and(|it| it.contains(['|', ';'])) {
            draft.note("A program that crashes fails its case, also where a pipe or `||` hid that from Classroom");
        }
        let checker = how.map(|it| Comparison::of(it).to_string());
        set(keys, "checker", checker.as_deref().unwrap_or("none"));
        if how.is_some() {
            set(keys, "expected", &*test.output);
        }
        if !test.input.is_empty() {
            set(keys, "input", &*test.input);
        }
        draft.settings.tables.push(("case", run.keys));
    }
    ask_for_each_file(&mut draft);
    let mut languages = Table::new();
    for (language, all) in flags {
        match &Vec::from_iter(all)[..] {
            [words] if words.is_empty() => {}
            [words] => {
                let flags = Table::from_iter([("flags".to_owned(), words.clone().into())]);
                set(&mut languages, language, flags);
            }
            _ => draft.note(format!(
                "The tests compile with different flags, so none is kept; set `flags` in [language.{language}]"
            )),
        }
    }
    if !languages.is_empty() {
        set(&mut draft.settings.top, "language", languages);
    }
    set(&mut draft.settings.top, "memory_limit", "2GB");
    draft.note("A program is built by autograde and starts in an empty folder; list the repository's files that it opens in `files`");
    draft
}

/// Where `main` is missing another program is judged, and any would pass a case with no output.
fn ask_for_each_file(draft: &mut Draft) {
    let tables = &mut draft.settings.tables;
    let mains = tables.iter().filter_map(|it| it.1.get("main")?.as_str());
    if BTreeSet::from_iter(mains).len() < 2 {
        return;
    }
    let mut is_narrowed = false;
    for (_, keys) in tables
        .iter_mut()
        .filter(|it| !it.1.contains_key("expected"))
    {
        if let Some(main) = keys.remove("main") {
            set(keys, "sources", main);
            is_narrowed = true;
        }
    }
    if is_narrowed {
        draft.note("A test that compares no output takes its one file as `sources`; add any file that this imports or includes");
    }
}
