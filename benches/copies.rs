//! How well `autograde copies` ranks labelled pairs: `cargo bench --bench copies -- FOLDER...`
//!
//! Each FOLDER is a set, with a folder per task. A task has its students in `class/`, perhaps the
//! course's code in `starter/`, and `labels.csv` with the columns `a`, `b` and `copied` (1 or 0).

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;

#[derive(Deserialize)]
struct Listed {
    pairs: Vec<Pair>,
}

#[derive(Default, Deserialize)]
struct Pair {
    a: String,
    b: String,
    similarity: f64,
    flagged: bool,
}

fn main() {
    println!(
        "| Set | Pairs | Copied | Average precision | Flagged: copied | Flagged: not copied |\n|---|---|---|---|---|---|"
    );
    for set in env::args().skip(1).filter(|it| !it.starts_with('-')) {
        let tasks = fs::read_dir(&set).unwrap().map(|it| it.unwrap().path());
        let mut pairs = Vec::from_iter(tasks.filter(|it| it.is_dir()).flat_map(|it| labelled(&it)));
        // Of equal pairs the honest come first, so that a tie gains nothing.
        pairs.sort_by(|one, other| {
            other
                .0
                .similarity
                .total_cmp(&one.0.similarity)
                .then(one.1.cmp(&other.1))
        });
        let ranks = Vec::from_iter(
            (1..)
                .zip(&pairs)
                .filter(|it| it.1.1)
                .map(|it| f64::from(it.0)),
        );
        let precision: f64 = (1..)
            .zip(&ranks)
            .map(|(found, rank)| f64::from(found) / rank)
            .sum();
        let [right, wrong] = [true, false].map(|is_copied| {
            pairs
                .iter()
                .filter(|it| it.0.flagged && it.1 == is_copied)
                .count()
        });
        let (all, copied) = (pairs.len(), ranks.len());
        println!(
            "| {set} | {all} | {copied} | {:.3} | {right} | {wrong} |",
            precision / copied as f64
        );
    }
}

/// Each labelled pair, with whether it is copied. One that is not listed has a similarity of 0.
fn labelled(task: &Path) -> Vec<(Pair, bool)> {
    let empty = tempfile::tempdir().unwrap();
    let task = task.canonicalize().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_autograde"));
    command
        .args(["copies", "--pairs", "20000"])
        .arg(task.join("class"));
    if task.join("starter").exists() {
        command.arg("--starter").arg(task.join("starter"));
    }
    let output = command
        .current_dir(&empty)
        .env("XDG_CACHE_HOME", empty.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let listed: Listed =
        serde_json::from_slice(&fs::read(empty.path().join("reports/copies.json")).unwrap())
            .unwrap();
    let key = |a: &str, b: &str| (a.min(b).to_owned(), a.max(b).to_owned());
    let mut found =
        HashMap::<_, _>::from_iter(listed.pairs.into_iter().map(|it| (key(&it.a, &it.b), it)));
    let mut labels = csv::Reader::from_path(task.join("labels.csv")).unwrap();
    let rows = labels
        .deserialize::<(String, String, u8)>()
        .map(Result::unwrap);
    rows.map(|(a, b, copied)| (found.remove(&key(&a, &b)).unwrap_or_default(), copied == 1))
        .collect()
}
