mod discovery;
mod package;
mod package_scoring;
mod scoring;
mod settings;
mod solutions;
mod stages;

use std::fs;
use std::path::PathBuf;

use model::Verdict;
use tempfile::TempDir;

use super::*;
use crate::problems::Problem;

/// An assignment's folder, inside a temporary one that has room for things beside it.
struct Folder {
    _outer: TempDir,
    root: PathBuf,
}

impl Folder {
    fn new() -> Self {
        let outer = TempDir::new().unwrap();
        let root = outer.path().canonicalize().unwrap().join("homework");
        fs::create_dir(&root).unwrap();
        Self {
            _outer: outer,
            root,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        paths::resolve_path(&self.root.join(name)).unwrap()
    }

    fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    fn files(self, names: &str) -> Self {
        names
            .split_whitespace()
            .fold(self, |folder, name| folder.file(name, "1\n"))
    }

    /// Each with its answer beside it.
    fn cases(self, below: &str, names: &str) -> Self {
        let pair = |name| format!("{below}/{name}.in {below}/{name}.ans");
        names
            .split_whitespace()
            .fold(self, |folder, name| folder.files(&pair(name)))
    }

    fn link(self, name: &str, target: &str) -> Self {
        let link = self.root.join(name);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), link).unwrap();
        self
    }

    fn settings(self, text: &str) -> Self {
        self.file("autograde.toml", text)
    }

    fn with(&self, flags: &Overrides) -> Result<Assignment, String> {
        Assignment::load(&self.root, flags, Needs::CasesAndExpected)
            .map_err(|error| format!("{error:#}"))
    }

    #[track_caller]
    fn load(&self) -> Assignment {
        self.with(&Overrides::default()).unwrap()
    }

    fn filtered(&self, filter: &str) -> Result<Assignment, String> {
        self.with(&Overrides {
            filter: vec![filter.into()],
            ..Overrides::default()
        })
    }

    #[track_caller]
    fn assert_refused(&self, words: &[&str]) {
        assert_says(&self.with(&Overrides::default()).unwrap_err(), words);
    }
}

fn plain(cases: &str, settings: &str) -> Folder {
    Folder::new().cases("testcases", cases).settings(settings)
}

fn package(metadata: &str, cases: &str) -> Folder {
    let folder = Folder::new().file("problem.yaml", metadata);
    folder
        .cases("data", cases)
        .files("submissions/accepted/right.py")
}

#[track_caller]
fn assert_says(message: &str, words: &[&str]) {
    for word in words {
        assert!(message.contains(word), "{word:?} is not in: {message}");
    }
}

fn names(assignment: &Assignment) -> Vec<&str> {
    assignment
        .cases
        .iter()
        .map(|case| case.name.as_str())
        .collect()
}

fn worths(assignment: &Assignment) -> Vec<f64> {
    assignment
        .cases
        .iter()
        .map(|case| case.max_score.0)
        .collect()
}

/// From words such as `AC`, `AC*0.5` (a share) and `WA=3` (points).
fn credits(results: &str) -> Vec<Credit> {
    let credit = |word: &str| {
        let (code, rest) = word.split_at(word.find(['*', '=']).unwrap_or(word.len()));
        let partial = rest.split_at_checked(1).map(|(kind, number)| match kind {
            "*" => Partial::Share(number.parse().unwrap()),
            _ => Partial::Points(number.parse().unwrap()),
        });
        let verdict: Verdict = serde_json::from_value(code.into()).unwrap();
        Credit { verdict, partial }
    };
    results.split_whitespace().map(credit).collect()
}

#[track_caller]
fn points(assignment: &Assignment, results: &str) -> Vec<f64> {
    let points = assignment.score(&credits(results)).unwrap();
    points.iter().map(|points| points.0).collect()
}

#[track_caller]
fn total(assignment: &Assignment, results: &str) -> f64 {
    assignment
        .score(&credits(results))
        .unwrap()
        .into_iter()
        .sum::<Points>()
        .0
}
