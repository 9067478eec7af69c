//! Pins every row of the example courses.

use crate::support::*;

fn rows(outcome: &Outcome) -> Vec<String> {
    let row = |student: &serde_json::Value| {
        let mut rules: Vec<&str> = student["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap())
            .collect();
        rules.dedup();
        let [name, status] = ["name", "status"].map(|key| student[key].as_str().unwrap());
        format!(
            "{name}: {status} {} {} [{}] {}",
            student["score"],
            student["mark"]["grade"],
            rules.join(" "),
            verdicts_of(student)
        )
    };
    outcome
        .exits(0)
        .students()
        .iter()
        .map(|student| row(student).trim_end().to_owned())
        .collect()
}

#[test]
fn the_door_maze_course() {
    if !have(&["g++"]) {
        return;
    }
    let lab = Lab::of_example("examples/door-maze");
    lab.run("verify").exits(0);
    assert_eq!(
        rows(&lab.run("grade class")),
        [
            "ada-example: graded 100 100 [] AC AC AC AC AC AC AC AC AC AC",
            "bob-wrong: graded 80 80 [] AC AC WA AC AC AC AC AC WA AC",
            "cy-slow: graded 80 80 [] AC AC AC AC AC AC AC AC TLE TLE",
            "dee-crash: graded 60 60 [] AC AC AC AC AC AC RE RE RE RE",
            "eve-no-struct: graded 80 80 [struct] AC AC AC AC AC AC AC AC AC AC",
            "fay-nested: graded 100 100 [] AC AC AC AC AC AC AC AC AC AC",
            "gus-two-mains: review null null [class struct] WA WA WA WA WA WA WA WA WA WA",
            "hal-typo: graded 0 0 [class struct] CE CE CE CE CE CE CE CE CE CE",
        ]
    );
    lab.run("run submissions/wrong_answer/depth_first.cpp")
        .exits(1);
    assert!(lab.read("reports/run/report.html").contains("<svg"));
}

#[test]
#[ignore = "slow"]
fn the_grid_maze_course() {
    if !have(&["g++"]) {
        return;
    }
    let lab = Lab::of_example("examples/grid-maze");
    lab.run("verify").exits(0);
    assert_eq!(
        rows(&lab.run("grade download.zip --worksheet from-moodle.csv")),
        [
            "Ada Example: graded 15 100 [] AC AC AC",
            "Bob Leaving: graded 0 67 [] WA WA WA",
            "Cy Slow: graded 0 40 [] TLE TLE TLE",
            "Dee Crash: graded 15 null [] RE RE RE",
            "Eve Container: graded 15 65 [stl-containers class template] AC AC AC",
            "Fay Late: graded 15 80 [archive_name] AC AC AC",
            "Gus Truncated: review null null []",
            "Hal Absent: missing null null []",
        ]
    );
    let (before, after) = (
        lab.read("from-moodle.csv"),
        lab.read("reports/from-moodle.csv"),
    );
    let grades: Vec<&str> = after
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(4).unwrap())
        .collect();
    assert_eq!(grades, ["100", "67", "40", "", "65", "80", "", ""]);
    assert!(after.contains("A cell shows the wrong move (-15)"));
    let feedback = regex_lite::Regex::new(r"<p>\[Feedback\].*</p>").unwrap();
    let without_feedback = feedback.replace_all(&after, "");
    assert_eq!(without_feedback.len(), before.len() + grades.concat().len());
    assert!(lab.path("reports/moodle-feedback.zip").exists());
    lab.write("grades.csv", &before)
        .run("grade download.zip --worksheet grades.csv")
        .exits(0)
        .says("Upload: reports/moodle-feedback.zip");
    assert_eq!(lab.read("reports/filled-grades.csv"), after);
    lab.run("grade download.zip --worksheet from-moodle.csv --filter test1")
        .exits(0);
    let is_there = |name: &str| {
        lab.path(&format!("reports/partial/filtered/{name}"))
            .exists()
    };
    assert!(
        is_there("grades.csv") && !is_there("from-moodle.csv") && !is_there("moodle-feedback.zip")
    );
    assert_eq!(lab.read("reports/filled-grades.csv"), after);
    lab.write("from-moodle.csv", before.replace("100.00", "10.00"))
        .run("grade download.zip --worksheet from-moodle.csv")
        .exits(2)
        .says("--scale");
}

#[test]
fn the_guessing_game() {
    if have(&["python3"]) {
        Lab::of_example("examples/guess")
            .run("verify")
            .exits(0)
            .says("3 solutions");
    }
}

#[test]
#[ignore = "slow"]
fn the_word_count_course() {
    if !have(&["pytest"]) {
        return;
    }
    let lab = Lab::of_example("examples/word-count");
    lab.run("verify").exits(0);
    assert_eq!(
        rows(&lab.run("grade class")),
        [
            "ada-example: graded 100 100 [] AC AC AC AC AC",
            "bob-ties: graded 80 80 [] AC AC AC WA AC",
            "cy-chatty: graded 100 100 [] AC AC AC AC AC",
            "dee-exits: graded 0 0 [] RE RE RE RE RE",
            "eve-own-tests: graded 20 20 [] WA WA WA WA AC",
            "fay-loops: graded 80 80 [] AC AC AC AC TLE",
        ]
    );
}
