//! Measures autograde against its baselines, side by side.
//!
//! `cargo bench --bench ratios -- WORD...` picks scenarios, and `-- ASSIGNMENT CLASS` measures those
//! two folders. `AUTOGRADE` names another executable to measure, and `ROUNDS` says how often a class
//! is graded.

mod bench;
mod class;
#[path = "../common/mod.rs"]
mod common;
mod desk;
mod grader;
mod scenarios;
mod students;
mod suites;
mod term;

use std::path::Path;

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    println!("| Work | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    if let [assignment, class] = &wanted[..]
        && Path::new(assignment).is_dir()
    {
        return class::given(assignment.as_ref(), class.as_ref());
    }
    for (name, scenario) in scenarios::ALL {
        let is_named = |word: &String| name == word || name.starts_with(&format!("{word}-"));
        if wanted.is_empty() || wanted.iter().any(is_named) {
            scenario();
        }
    }
}
