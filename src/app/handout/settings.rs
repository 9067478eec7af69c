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

/// A case, with the keys that no outer table has taken from it yet.
struct KeyedCase<'a> {
    case: &'a Case,
    keys: Table,
}

/// The tables of the handout's settings, while they are filled.
struct Layout {
    /// What a case has where no table says otherwise.
    defaults: Table,
    top: Table,
    groups: Vec<Table>,
    /// The suites, cases and checks, each with the name of its kind.
    tables: Vec<(&'static str, Table)>,
}

pub fn add(assignment: &Assignment, cases: &[Case], bundle: &mut Bundle) -> Result<()> {
    let (mut tests, mut others) = (Vec::new(), Vec::new());
    let defaults = keys::inherited_by_all(cases);
    for case in cases {
        let mut keys = defaults.clone();
        keys.extend(keys::of_case(case, assignment, bundle)?);
        match case.test() {
            Some(_) => tests.push(KeyedCase { case, keys }),
            None => others.push(KeyedCase { case, keys }),
        }
    }
    let mut layout = Layout {
        defaults,
        top: Table::new(),
        groups: group_tables(cases),
        tables: Vec::new(),
    };
    layout.add_suites(&mut tests, assignment, bundle)?;
    let shared = layout.take_shared_keys(&mut others, !tests.is_empty());
    for keyed in others {
        layout.add_case(keyed, assignment, bundle)?;
    }
    layout.top.extend(shared);
    layout
        .top
        .extend(whole_assignment(assignment, cases, bundle)?);

    if !bundle
        .files
        .keys()
        .any(|name| name.starts_with("testcases/"))
    {
        // Without the folder, a student's own `*.in` files would be cases.
        let empty = Content::Text(String::new());
        bundle.add("testcases/.gitkeep".into(), empty, Role::Case)?;
    }
    bundle.add(
        SETTINGS_FILE.into(),
        Content::Text(layout.text()),
        Role::Case,
    )
}

impl Layout {
    fn add_suites(
        &mut self,
        tests: &mut [KeyedCase<'_>],
        assignment: &Assignment,
        bundle: &mut Bundle,
    ) -> Result<()> {
        for suite in &assignment.suites {
            let members = tests.iter_mut().filter(|test| test.case.is_test_of(suite));
            let table = suite_table(suite, members.collect(), &self.groups, assignment, bundle)?;
            self.tables.extend(table.map(|table| ("suite", table)));
        }
        // What is left is `OUTER_KEYS`, and what differs between the groups of a suite.
        for test in &*tests {
            let group = self.groups.iter_mut().find(|group| is_in(test.case, group));
            group.unwrap_or(&mut self.top).extend(test.keys.clone());
        }
        for group in &mut self.groups {
            if tests.iter().any(|test| is_in(test.case, group)) {
                block_inherited_lists(group, &self.top);
            }
        }
        Ok(())
    }

    /// Takes the keys that all cases of programs share, unless the top would give them to tests.
    fn take_shared_keys(&self, cases: &mut [KeyedCase<'_>], has_tests: bool) -> Table {
        let has_interactor = cases
            .iter()
            .any(|keyed| keyed.case.judging.interactor.is_some());
        let may_share = |key: &str| {
            let mut outer = self.groups.iter().chain([&self.top]);
            let is_for_tests = (has_tests && LIST_KEYS.contains(&key))
                || outer.any(|table| table.contains_key(key));
            // A case's own interactor sets an outer checker aside.
            let would_be_ignored = key == "checker" && has_interactor;
            !is_for_tests && !would_be_ignored
        };
        let programs = cases.iter_mut().filter(|keyed| !is_check(keyed.case));
        take_shared(programs.map(|keyed| &mut keyed.keys).collect(), may_share)
    }

    /// A case becomes a table if all its texts were typed into the settings, and else files.
    fn add_case(
        &mut self,
        KeyedCase { case, mut keys }: KeyedCase<'_>,
        assignment: &Assignment,
        bundle: &mut Bundle,
    ) -> Result<()> {
        let group = self.groups.iter().find(|group| is_in(case, group));
        if !is_check(case) {
            let mut outer = self.defaults.clone();
            outer.extend(self.top.clone());
            outer.extend(group.cloned().unwrap_or_default());
            block_inherited_lists(&mut keys, &outer);
            keys.retain(|key, value| outer.get(key) != Some(value));
        }
        let mut answers = case.expected.iter().chain(&case.extra_outputs.stderr);
        if case.input.inline.is_none() || answers.any(|text| text.inline.is_none()) {
            return add_files(case, &keys, assignment, bundle);
        }
        set(&mut keys, "name", &*case.name);
        if !group.is_some_and(|group| group.contains_key("points")) {
            set(&mut keys, "points", number(case.max_score.0));
        }
        if let Some(input) = case.input.inline.as_deref().filter(|text| !text.is_empty()) {
            set(&mut keys, "input", input);
        }
        if let Some(expected) = case
            .expected
            .as_ref()
            .and_then(|text| text.inline.as_deref())
        {
            set(&mut keys, "expected", expected);
        }
        let kind = if is_check(case) { "check" } else { "case" };
        self.tables.push((kind, keys));
        Ok(())
    }

    fn text(self) -> String {
        let groups = self.groups.into_iter().map(|group| ("group", group));
        let settings = SettingsText {
            top: self.top,
            tables: groups.chain(self.tables).collect(),
        };
        settings.text(&[])
    }
}

fn block_inherited_lists(inner: &mut Table, outer: &Table) {
    for key in LIST_KEYS {
        if outer.contains_key(key) {
            inner.entry(key).or_insert(Value::Array(Vec::new()));
        }
    }
}

fn is_in(case: &Case, group: &Table) -> bool {
    group["name"].as_str() == case.group.as_deref()
}

fn is_check(case: &Case) -> bool {
    matches!(case.task, Task::Check(_))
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
        .filter(|text| text.inline.is_none());
    let own_keys = (!keys.is_empty()).then(|| Content::Text(lines_of(keys)));
    let copy = |text: Option<&TextFile>| text.map(|text| Content::of(text, assignment)).transpose();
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

fn group_tables(cases: &[Case]) -> Vec<Table> {
    let mut seen = HashSet::new();
    let names = cases.iter().filter_map(|case| case.group.as_deref());
    names
        .filter(|name| seen.insert(*name))
        .map(|name| group_table(name, cases))
        .collect()
}

/// The group is worth what its visible cases are, and names no other case.
fn group_table(name: &str, cases: &[Case]) -> Table {
    let (members, others): (Vec<&Case>, Vec<&Case>) = cases
        .iter()
        .partition(|case| case.group.as_deref() == Some(name));
    let taken: HashSet<&str> = others.iter().map(|case| top_folder(case)).collect();
    let mut patterns = BTreeSet::new();
    for case in &members {
        let folder = top_folder(case);
        patterns.insert(if taken.contains(folder) {
            &case.name
        } else {
            folder
        });
    }

    let mut table = Table::new();
    set(&mut table, "name", name);
    set(&mut table, "cases", Vec::from_iter(patterns));
    let first = members[0];
    // Otherwise each case has points of its own.
    if members.iter().all(|case| case.max_score == first.max_score) {
        let points = first.max_score.0 * members.len() as f64;
        set(&mut table, "points", number(points));
    }
    if first.chain.is_some() && members.iter().all(|case| case.chain == first.chain) {
        set(&mut table, "scoring", "all");
    }
    table
}

/// The whole name, if the case lies in no folder.
fn top_folder(case: &Case) -> &str {
    case.name
        .split_once('/')
        .map_or(&case.name, |(folder, _)| folder)
}

/// Takes from its tests the keys that a suite can have. None if it has no test here.
fn suite_table(
    suite: &Suite,
    mut tests: Vec<&mut KeyedCase<'_>>,
    groups: &[Table],
    assignment: &Assignment,
    bundle: &mut Bundle,
) -> Result<Option<Table>> {
    let Some(first) = tests.first().map(|test| test.case) else {
        return Ok(None);
    };
    let Some(test) = first.test() else {
        return Ok(None);
    };
    let keys = tests.iter_mut().map(|test| &mut test.keys).collect();
    let mut table = take_shared(keys, |key| !OUTER_KEYS.contains(&key));
    let mut files = BTreeSet::from_iter(&suite.files);
    match &test.harness {
        Harness::Framework(framework) => set(&mut table, "framework", framework.name),
        Harness::Command { line, results } => {
            set(&mut table, "command", &**line);
            set(&mut table, "results", &**results);
            files.extend(tests.iter().flat_map(|test| &test.case.files));
        }
    }
    for (name, path) in &files {
        bundle.add(
            name.clone(),
            assignment.staff_file(path)?.into(),
            Role::Data,
        )?;
    }
    let mut libraries = Vec::new();
    for path in &first.judging.program.library {
        libraries.push(bundle.library(path, assignment)?);
    }
    if !libraries.is_empty() {
        set(&mut table, "library", libraries);
    }
    let gets_points_from_group = |case: &Case| {
        let mut groups = groups.iter();
        groups.any(|group| is_in(case, group) && group.contains_key("points"))
    };
    let points = tests
        .iter()
        .filter(|test| !gets_points_from_group(test.case))
        .map(|test| test.case.max_score.0);
    set(&mut table, "points", number(points.sum()));
    set(&mut table, "name", &*suite.name);
    let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
    set(&mut table, "files", names);
    set(&mut table, "tests", suite.tests.clone().unwrap_or_default());
    let mut weights = Table::new();
    for test in suite.tests.iter().flatten() {
        if let Some(weight) = suite.weight_of(test) {
            set(&mut weights, test, number(weight));
        }
    }
    if !weights.is_empty() {
        set(&mut table, "weights", weights);
    }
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
                .map(|path| bundle.library(path, assignment));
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
    set(&mut top, "title", assignment.title.as_str());
    if let Some(limit) = assignment.build_time_limit {
        set(&mut top, "build_time_limit", time(limit));
    }
    if let Some(limit) = assignment.build_memory_limit {
        set(&mut top, "build_memory_limit", size(limit));
    }
    if let Some(limit) = assignment.code_limit {
        set(&mut top, "code_limit", size(limit));
    }
    if cases
        .iter()
        .any(|case| case.judging.validators().next().is_some())
    {
        let limits = assignment.checker_limits;
        set(&mut top, "checker_time_limit", time(limits.time));
        set(&mut top, "checker_memory_limit", size(limits.memory));
    }
    Ok(top)
}
