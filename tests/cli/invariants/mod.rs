//! Properties of judging that hold in every language and framework.
//!
//! - No score changes when a student adds what is not used, or saves the work another way.
//! - No score changes when the class is graded another way, or has other students.
//! - Breaking a function never raises a score.
//!
//! `AUTOGRADE_TEST_SEED` gives the first seed, and `AUTOGRADE_TEST_ROUNDS` how many seeds are tried.

mod changes;
mod corpus;
mod courses;
mod trial;

use std::process::Command;

use courses::Course;
use trial::Trial;

use crate::support::*;

fn number_from(variable: &str) -> u64 {
    match std::env::var(variable) {
        Ok(text) => text.parse().expect(variable),
        Err(_) => 1,
    }
}

fn holds(course: Course) {
    let first = number_from("AUTOGRADE_TEST_SEED");
    let test = std::thread::current().name().unwrap().to_owned();
    for seed in first..first + number_from("AUTOGRADE_TEST_ROUNDS") {
        // Shown if the test fails, in whatever way.
        println!("AUTOGRADE_TEST_SEED={seed} cargo test --test cli -- --exact {test}");
        // Each course makes other choices, so that one seed tries many.
        let digest = blake3::hash(format!("{test} {seed}").as_bytes());
        let start = u64::from_le_bytes(*digest.as_bytes().first_chunk().unwrap());
        let faults = Trial::faults(&course, fastrand::Rng::with_seed(start));
        assert!(faults.is_empty(), "seed {seed}:\n{}", faults.join("\n"));
    }
}

#[test]
#[ignore = "slow"]
fn in_c() {
    holds(courses::c());
}

#[test]
#[ignore = "slow"]
fn in_cpp() {
    holds(courses::cpp());
}

#[test]
fn in_python() {
    holds(courses::python());
}

#[test]
#[ignore = "slow"]
fn in_java() {
    if have(&["javac"]) {
        holds(courses::java());
    }
}

#[test]
#[ignore = "slow"]
fn in_csharp() {
    if have(&["dotnet"]) {
        holds(courses::csharp());
    }
}

#[test]
#[ignore = "slow"]
fn in_javascript() {
    if have(&["node"]) {
        holds(courses::javascript());
    }
}

#[test]
#[ignore = "slow"]
fn in_rust() {
    holds(courses::rust());
}

#[test]
#[ignore = "slow"]
fn in_go() {
    if have(&["go"]) {
        holds(courses::go());
    }
}

#[test]
#[ignore = "slow"]
fn under_pytest() {
    let import = Command::new("python3")
        .args(["-I", "-c", "import pytest"])
        .output();
    if import.is_ok_and(|output| output.status.success()) || skip("needs pytest") {
        holds(courses::pytest());
    }
}

#[test]
#[ignore = "slow"]
fn under_unittest() {
    holds(courses::unittest());
}

#[test]
#[ignore = "slow"]
fn under_junit_4() {
    if have(&["javac"]) && has_file("/usr/share/java/junit4.jar") {
        holds(courses::junit_4());
    }
}

#[test]
#[ignore = "slow"]
fn under_junit_5() {
    if have(&["javac"]) && has_file("/usr/share/java/junit-jupiter-api.jar") {
        holds(courses::junit_5());
    }
}

#[test]
#[ignore = "slow"]
fn under_googletest() {
    if has_file("/usr/include/gtest/gtest.h") {
        holds(courses::googletest());
    }
}

#[test]
#[ignore = "slow"]
fn under_catch2() {
    if has_file("/usr/include/catch2/catch.hpp") {
        holds(courses::catch2());
    }
}

#[test]
#[ignore = "slow"]
fn under_cargo() {
    holds(courses::cargo());
}

#[test]
#[ignore = "slow"]
fn under_go_test() {
    if have(&["go"]) {
        holds(courses::go_test());
    }
}

#[test]
#[ignore = "slow"]
fn under_node() {
    if have(&["node"]) {
        holds(courses::node());
    }
}

#[test]
#[ignore = "slow"]
fn under_a_command() {
    if have(&["make"]) {
        holds(courses::command());
    }
}
