//! The cases that students may have, with no file that only the others use.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use globset::GlobBuilder;

use crate::assignment::{Assignment, Case, Suite, Task};
use crate::text::{content_digest, pattern};

pub fn cases(assignment: &Assignment, warnings: &mut Vec<String>) -> Result<Vec<Case>> {
    let visible = assignment.cases.iter().filter(|it| !it.hidden);
    let mut cases = Vec::from_iter(visible.cloned());
    for suite in &assignment.suites {
        let is_its = |case: &Case| case.test().is_some_and(|it| it.suite == suite.name);
        if cases.iter().any(is_its) && (suite.is_secret || shares_hidden_test(suite, assignment)?) {
            warnings.push(format!(
                "the suite {:?} is left out, as its files also hold hidden tests; give those their own files and a [[suite]] with hidden = true",
                suite.name
            ));
            cases.retain(|it| !is_its(it));
        }
    }
    ensure!(
        !cases.is_empty(),
        "{}",
        warnings.first().map_or(
            "every case is hidden, so students would have nothing to run; add a visible one",
            String::as_str
        )
    );
    for case in &mut cases {
        keep_named_data(case, assignment);
    }
    Ok(cases)
}

/// Whether one of its files is also a hidden suite's, and is more than a helper there.
fn shares_hidden_test(suite: &Suite, assignment: &Assignment) -> Result<bool> {
    let own = suite.files.iter().map(|it| content_digest(&it.1));
    let own = own.collect::<Result<HashSet<_>>>()?;
    for hidden in assignment.suites.iter().filter(|it| it.is_secret) {
        let texts = Vec::from_iter(hidden.files.iter().map(|it| text_of(&it.1)));
        for ((_, path), text) in hidden.files.iter().zip(&texts) {
            // Where no file spells a test's name, any of them may make it.
            let may_hold =
                |name: &str| text.contains(name) || !texts.iter().any(|it| it.contains(name));
            let tests = assignment
                .cases
                .iter()
                .filter(|it| it.hidden)
                .filter_map(Case::test);
            let mut names = tests
                .filter(|it| it.suite == hidden.name)
                .map(|it| as_in_source(&it.name));
            if own.contains(&content_digest(path)?) && names.any(may_hold) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// A test's own name, without its file, its class and its parameters.
fn as_in_source(test: &str) -> &str {
    let plain = test.split(['[', '(']).next().unwrap_or(test);
    let mut parts = plain.rsplit([':', '.', '/', '>', '#']).map(str::trim);
    parts
        .find(|it| it.contains(char::is_alphabetic))
        .unwrap_or(test)
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// A `NAME.run` is given all the data of its folder, some of which only hidden cases use. This keeps
/// what its line names, what those files name, and so on.
fn keep_named_data(case: &mut Case, assignment: &Assignment) {
    let (Task::Command { line, .. }, Some(_)) = (&case.task, &case.input.inline) else {
        return;
    };
    let is_of_folder = |(name, path): &(String, PathBuf)| {
        let place = assignment.root.join(name);
        place.canonicalize().is_ok_and(|it| it == *path)
            && name.contains('/')
            && place
                .parent()
                .and_then(|it| it.canonicalize().ok())
                .is_some_and(|it| it.starts_with(&assignment.testcases))
    };
    let mut unnamed = Vec::from_iter(case.files.extract_if(.., |it| is_of_folder(it)));
    let mut texts = vec![format!("{line} {}", case.args.join(" "))];
    while let Some(text) = texts.pop() {
        let words = pattern!(r#"[^\s"'<>|;&()=,:]+"#).find_iter(&text);
        for word in HashSet::<_>::from_iter(words.map(|it| it.as_str())) {
            let word = word.trim_start_matches("./").trim_end_matches('/');
            let is_glob = word.contains('/') && word.contains(['*', '?', '[']);
            let glob = is_glob.then(|| GlobBuilder::new(word).literal_separator(true).build().ok());
            let glob = glob.flatten().map(|it| it.compile_matcher());
            let is_named = |(name, _): &mut (String, PathBuf)| {
                let path = Path::new(name);
                !word.is_empty() && (path.starts_with(word) || path.ends_with(word))
                    || glob.as_ref().is_some_and(|it| it.is_match(path))
                    || name.contains(' ') && text.contains(&**name)
            };
            for file in unnamed.extract_if(.., is_named) {
                texts.push(text_of(&file.1));
                case.files.push(file);
            }
        }
    }
    case.files.sort();
}
