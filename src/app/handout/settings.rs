//! Lays the visible cases out, and writes settings for them alone.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use engine::assignment::{Assignment, Case, Harness, SETTINGS_FILE, Suite, Task};
use engine::import::settings_text::{SettingsText, lines_of, number, set, take_shared};
use model::text::TextFile;
use toml::{Table, Value};

use super::bundle::{Bundle, Content, Role};
use super::keys::{self, size, time};

/// All that is taken from the staff's file as typed. None of it is about a case.
const KEPT_KEYS: [&str; 2] = ["language", "rules"];
/// A suite has no such keys, so its tests get them from their group or the top.
const OUTER_KEYS: [&str; 3] = ["output_limit", "files", "build_files"];
/// These lists would pass from a table to those within it that have none.
const LIST_KEYS: [&str; 3] = ["sources", "files", "build_files"];

type Keyed<'a> = (&'a Case, Table);

pub fn add(assignment: &Assignment, cases: &[Case], bundle: &mut Bundle) -> Result<()> {
    let keyed = cases
        .iter()
        .map(|it| Ok((it, keys::of_case(it, assignment, bundle)?)));
    let keyed = keyed.collect::<Result<Vec<Keyed<'_>>>>()?;
    let (mut tests, mut others): (Vec<_>, Vec<_>) =
        keyed.into_iter().partition(|it| it.0.test().is_some());
    let mut groups = groups(cases);
    let mut top = Table::new();
    let mut tables = Vec::new();
    for suite in &assignment.suites {
        let is_its = |it: &&mut Keyed<'_>| it.0.test().is_some_and(|it| it.suite == suite.name);
        let its = Vec::from_iter(tests.iter_mut().filter(is_its));
        let table = suite_table(suite, its, &groups, assignment, bundle)?;
        tables.extend(table.map(|it| ("suite", it)));
    }
    for (case, keys) in &tests {
        let group = groups.iter_mut().find(|it| is_in(case, it));
        group.unwrap_or(&mut top).extend(keys.clone());
    }
    let is_check = |case: &Case| matches!(case.task, Task::Check(_));
    let programs = others.iter_mut().filter(|it| !is_check(it.0));
    let is_for_tests = |key: &str| {
        let mut outer = groups.iter().chain([&top]);
        !tests.is_empty() && LIST_KEYS.contains(&key) || outer.any(|it| it.contains_key(key))
    };
    let has_interactor = cases.iter().any(|it| it.judging.interactor.is_some());
    let shared = take_shared(programs.map(|it| &mut it.1).collect(), |key| {
        // A case's own interactor sets an outer checker aside.
        !(is_for_tests(key) || key == "checker" && has_interactor)
    });
    for group in groups
        .iter_mut()
        .filter(|group| tests.iter().any(|it| is_in(it.0, group)))
    {
        shield(group, &top);
    }
    for (case, mut keys) in others {
        let group = groups.iter().find(|it| is_in(case, it));
        if !is_check(case) {
            let mut outer = top.clone();
            outer.extend(group.cloned().unwrap_or_default());
            shield(&mut keys, &outer);
            keys.retain(|key, value| outer.get(key) != Some(value));
        }
        let mut texts = case.expected.iter().chain(&case.extra_outputs.stderr);
        if case.input.inline.is_none() || texts.any(|it| it.inline.is_none()) {
            add_files(case, &keys, assignment, bundle)?;
            continue;
        }
        set(&mut keys, "name", &*case.name);
        if !group.is_some_and(|it| it.contains_key("points")) {
            set(&mut keys, "points", number(case.max_score.0));
        }
        let input = Some(&case.input).filter(|it| it.inline.as_deref() != Some(""));
        for (key, text) in [("input", input), ("expected", case.expected.as_ref())] {
            let text = text.and_then(|it| it.inline.as_deref());
            keys.extend(text.map(|it| (key.to_owned(), it.into())));
        }
        tables.push((if is_check(case) { "check" } else { "case" }, keys));
    }
    top.extend(shared);
    top.extend(whole_assignment(assignment, cases, bundle)?);
    tables.splice(..0, groups.into_iter().map(|it| ("group", it)));
    if !bundle.files.keys().any(|it| it.starts_with("testcases/")) {
        // Without the folder, a student's own `*.in` files would be cases.
        bundle.add(
            "testcases/.gitkeep".into(),
            Content::Text(String::new()),
            Role::Case,
        )?;
    }
    let text = SettingsText { top, tables }.text(&[]);
    bundle.add(SETTINGS_FILE.into(), Content::Text(text), Role::Case)
}

fn shield(inner: &mut Table, outer: &Table) {
    for key in LIST_KEYS.into_iter().filter(|it| outer.contains_key(*it)) {
        inner.entry(key).or_insert(Value::Array(Vec::new()));
    }
}

fn is_in(case: &Case, group: &Table) -> bool {
    group["name"].as_str() == case.group.as_deref()
}

fn add_files(
    case: &Case,
    keys: &Table,
    assignment: &Assignment,
    bundle: &mut Bundle,
) -> Result<()> {
    let stderr = case
        .extra_outputs
        .stderr
        .as_ref()
        .filter(|it| it.inline.is_none());
    let own_keys = (!keys.is_empty()).then(|| Content::Text(lines_of(keys)));
    let copy = |text: Option<&TextFile>| text.map(|it| Content::of(it, assignment)).transpose();
    for (folder, ending, content) in [
        ("testcases", "in", copy(Some(&case.input))?),
        ("testcases", "toml", own_keys),
        ("expected", "out", copy(case.expected.as_ref())?),
        ("expected", "err", copy(stderr)?),
    ] {
        if let Some(content) = content {
            bundle.add(
                format!("{folder}/{}.{ending}", case.name),
                content,
                Role::Case,
            )?;
        }
    }
    Ok(())
}

/// Each is worth what its visible cases are, and names no other.
fn groups(cases: &[Case]) -> Vec<Table> {
    let mut seen = HashSet::new();
    let names = cases.iter().filter_map(|it| it.group.as_ref());
    let table = |name: &String| {
        let (members, rest): (Vec<_>, Vec<_>) =
            cases.iter().partition(|it| it.group.as_ref() == Some(name));
        let folder = |case: &Case| Some(case.name.split_once('/')?.0.to_owned());
        let taken =
            HashSet::<_>::from_iter(rest.iter().map(|it| folder(it).unwrap_or(it.name.clone())));
        let pattern = |case: &&Case| {
            folder(case)
                .filter(|it| !taken.contains(it))
                .unwrap_or(case.name.clone())
        };
        let mut table = Table::new();
        set(&mut table, "name", &**name);
        set(
            &mut table,
            "cases",
            Vec::from_iter(BTreeSet::from_iter(members.iter().map(pattern))),
        );
        // Otherwise each has points of its own.
        if members
            .iter()
            .all(|it| it.max_score == members[0].max_score)
        {
            set(
                &mut table,
                "points",
                number(members[0].max_score.0 * members.len() as f64),
            );
        }
        if members[0].chain.is_some() && members.iter().all(|it| it.chain == members[0].chain) {
            set(&mut table, "scoring", "all");
        }
        table
    };
    names.filter(|it| seen.insert(*it)).map(table).collect()
}

/// Takes from its tests the keys that a suite can have. None if it has no test here.
fn suite_table(
    suite: &Suite,
    mut tests: Vec<&mut Keyed<'_>>,
    groups: &[Table],
    assignment: &Assignment,
    bundle: &mut Bundle,
) -> Result<Option<Table>> {
    let Some((first, test)) = tests.first().and_then(|it| Some((it.0, it.0.test()?))) else {
        return Ok(None);
    };
    let keys = tests.iter_mut().map(|it| &mut it.1).collect();
    let mut table = take_shared(keys, |key| !OUTER_KEYS.contains(&key));
    let mut files = BTreeSet::from_iter(&suite.files);
    match &test.harness {
        Harness::Framework(framework) => set(&mut table, "framework", framework.name),
        Harness::Command { line, results } => {
            set(&mut table, "command", &**line);
            set(&mut table, "results", &**results);
            files.extend(tests.iter().flat_map(|it| &it.0.files));
        }
    }
    for (name, path) in &files {
        bundle.add(
            name.clone(),
            assignment.staff_file(path)?.into(),
            Role::Data,
        )?;
    }
    let libraries = first.judging.program.library.iter();
    let libraries = libraries.map(|it| bundle.library(it, assignment));
    let libraries = libraries.collect::<Result<Vec<_>>>()?;
    if !libraries.is_empty() {
        set(&mut table, "library", libraries);
    }
    let is_paid = |case: &Case| {
        groups
            .iter()
            .any(|it| is_in(case, it) && it.contains_key("points"))
    };
    let unpaid = tests.iter().filter(|it| !is_paid(it.0));
    set(
        &mut table,
        "points",
        number(unpaid.map(|it| it.0.max_score.0).sum()),
    );
    set(&mut table, "name", &*suite.name);
    set(
        &mut table,
        "files",
        Vec::from_iter(files.iter().map(|it| &*it.0)),
    );
    set(&mut table, "tests", suite.tests.clone().unwrap_or_default());
    Ok(Some(table))
}

fn whole_assignment(assignment: &Assignment, cases: &[Case], bundle: &mut Bundle) -> Result<Table> {
    let mut top: Table = assignment.typed_settings()?;
    top.retain(|key, _| KEPT_KEYS.contains(&key));
    let languages = top.get_mut("language").and_then(Value::as_table_mut);
    for (name, typed) in languages.into_iter().flatten() {
        let (Some(language), Some(typed)) = (assignment.languages.get(name), typed.as_table_mut())
        else {
            continue;
        };
        if !language.read.is_empty() {
            let folders = language
                .read
                .iter()
                .map(|it| bundle.library(it, assignment));
            set(typed, "read", folders.collect::<Result<Vec<_>>>()?);
        }
        if !language.env.is_empty() {
            bundle.warn(format!("students can read the `env` of [language.{name}]"));
        }
    }
    // A package names its languages elsewhere.
    if !assignment.rules.languages.is_empty()
        && let Value::Table(rules) = top.entry("rules").or_insert(Table::new().into())
    {
        set(rules, "languages", assignment.rules.languages.clone());
    }
    let has_validator = cases
        .iter()
        .any(|it| it.judging.validators().next().is_some());
    let of_checker = Some(assignment.checker_limits).filter(|_| has_validator);
    let keys = [
        ("title", Some(assignment.title.clone().into())),
        ("build_time_limit", assignment.build_time_limit.map(time)),
        (
            "build_memory_limit",
            assignment.build_memory_limit.map(size),
        ),
        ("code_limit", assignment.code_limit.map(size)),
        ("checker_time_limit", of_checker.map(|it| time(it.time))),
        ("checker_memory_limit", of_checker.map(|it| size(it.memory))),
    ];
    top.extend(
        keys.into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?))),
    );
    Ok(top)
}
