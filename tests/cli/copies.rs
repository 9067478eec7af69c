//! Similar submissions, from a class on disk to the page.

mod page;

use serde_json::Value;

use crate::support::*;

/// A seeded program that prints `ok`, with `name` before each of its variables' numbers.
fn program(seed: u64, name: &str) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |_| {
        let [a, b, c, d] = [(); 4].map(|()| format!("{name}{}", random.u8(..4)));
        let [x, y] = [(); 2].map(|()| {
            random
                .choice(["+", "-", "*", "&", "|", "^", "<", "=="])
                .unwrap()
        });
        match random.bool() {
            true => format!("if ({a} {x} {b}) {c} = {d} {y} 1;\n"),
            false => format!("{a} = ({b} {x} {c}) {y} {d};\n"),
        }
    };
    let body = String::from_iter((0..60).map(line));
    format!(
        "#include <stdio.h>\nunsigned {name}0, {name}1, {name}2, {name}3;\nint main() {{\n{body}puts(\"ok\");\n}}\n"
    )
}

/// Of its seven students, Gus has Ada's program, with other names and a wrong answer in common.
fn class() -> Lab {
    let lab = Lab::new();
    for (seed, name) in (0..).zip(["ada", "bob", "cy", "dee", "eve", "fay"]) {
        lab.write(&format!("class/{name}/main.c"), program(seed, name));
    }
    let copy = |name| program(0, name).replace("\"ok\");", "\"no\"); // <script>recieved</script>");
    lab.write("class/ada/main.c", copy("ada"))
        .zip("class/gus.zip", &[("hw/sum.c", copy("x").as_bytes())]);
    lab
}

fn flagged(lab: &Lab) -> Vec<String> {
    let json: Value = serde_json::from_str(&lab.read("reports/copies.json")).unwrap();
    let pairs = json["pairs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["flagged"] == true);
    pairs
        .map(|it| {
            format!(
                "{} {}",
                it["a"].as_str().unwrap(),
                it["b"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn it_needs_no_assignment_and_sources_stay_text() {
    let lab = class();
    for name in ["testcases", "expected"] {
        std::fs::remove_dir_all(lab.path(name)).unwrap();
    }
    std::fs::remove_file(lab.path("autograde.toml")).unwrap();
    lab.write("class/hal.zip", "PK\x03\x04 cut");
    lab.run("copies class")
        .exits(0)
        .says("2 of 7 submissions")
        .says("ada, gus")
        .says("hal is not compared");
    assert_eq!(flagged(&lab), ["ada gus"]);
    let page = lab.read("reports/copies.html");
    assert!(page.contains("recieved") && !page.contains("<script>recieved"));
    // The page's own: the sources as data, and what draws them.
    assert_eq!(
        ["<script", "</script"].map(|tag| page.matches(tag).count()),
        [2, 2]
    );
    lab.run("copies class/bob")
        .exits(2)
        .says("one entry per student");
}

#[test]
fn starter_code_the_courses_tests_and_past_years_count_as_they_should() {
    let lab = class();
    for name in ["bob", "cy"] {
        lab.write(
            &format!("class/{name}/tests/test_sum.c"),
            program(50, "t") + "// assert",
        );
        lab.write(
            &format!("class/{name}/task/build/report.js"),
            program(51, "r"),
        );
        lab.write(&format!("2025/{name}.c"), program(3, name));
    }
    lab.write("given/main.c", program(0, "g"));
    lab.run("copies class --earlier 2025 --starter given")
        .exits(0);
    assert_eq!(flagged(&lab), ["dee 2025/bob", "dee 2025/cy"]);
}

#[test]
fn grade_compares_by_itself_and_students_see_nothing_of_it() {
    let lab = class();
    let outcome = lab.run("grade class");
    outcome
        .exits(0)
        .says("2 of 7 submissions are much alike")
        .says("copies.html");
    assert_eq!(flagged(&lab), ["ada gus"]);
    assert!(
        lab.read("reports/copies.html")
            .contains("the same wrong output on 1")
    );
    let feedback = lab.read("reports/feedback/ada.html");
    assert!(
        ["gus", "alike", "copies"]
            .iter()
            .all(|it| !feedback.contains(it))
    );
    let before = lab.read("reports/grades.csv");
    lab.run("copies class").exits(0);
    assert_eq!(lab.read("reports/grades.csv"), before);
    lab.run("grade class").exits(0);
}

#[test]
fn grade_and_merge_repeat_the_last_search_or_leave_its_page() {
    let lab = class();
    lab.zip(
        "2025.zip",
        &[
            ("old/main.c", program(3, "o").as_bytes()),
            ("late/main.c", program(70, "l").as_bytes()),
        ],
    )
    .write("given/main.c", program(0, "g"));
    lab.run("copies class --earlier 2025.zip --starter given")
        .exits(0);
    lab.run("grade class").exits(0).says("with 2025.zip");
    assert_eq!(flagged(&lab), ["dee 2025/old"]);
    lab.write("class/hal/main.c", program(70, "h"));
    lab.run("grade class --shard 1/1 --reports part").exits(0);
    lab.run("merge part").exits(0);
    let both = flagged(&lab);
    assert!(
        both.len() == 2 && both.contains(&"hal 2025/late".into()),
        "{both:?}"
    );

    let page = lab.read("reports/copies.html");
    std::fs::remove_file(lab.path("2025.zip")).unwrap();
    for _ in 0..2 {
        lab.run("grade class")
            .exits(0)
            .says("2025.zip")
            .says("is as it was");
        assert_eq!(
            (&lab.read("reports/copies.html"), &flagged(&lab)),
            (&page, &both)
        );
    }
    lab.run("copies class").exits(0);
    lab.run("grade class").exits(0).never_says("2025");
    assert_eq!(flagged(&lab), ["ada gus"]);
}

#[test]
fn the_members_of_a_moodle_group_are_no_pair() {
    let lab = Lab::new();
    for (id, (name, seed)) in (1..).zip([
        ("Red-Ada A", 1),
        ("Red-Bob B", 1),
        ("Blue-Cy C", 2),
        ("Green-Dee D", 2),
    ]) {
        lab.write(
            &format!("class/{name}_{id}_assignsubmission_file_/main.c"),
            program(seed, "v"),
        );
    }
    lab.run("copies class").exits(0);
    assert_eq!(flagged(&lab), ["3 4"]);
}

#[test]
fn a_files_name_or_size_hides_no_copy_unseen() {
    let lab = class();
    lab.write("class/hal/test_sum.c", program(1, "h"))
        .write("class/hal/a.h", "int x;");
    lab.write(
        "class/ivy/main.c",
        program(2, "i") + &"//\n".repeat(100_000),
    );
    let script = program(9, "p").replace("if (", "if(").replace(';', "");
    let cells = serde_json::json!({ "cells": [{ "cell_type": "code", "source": [script] }] });
    lab.write("class/jo/a.py", &script)
        .write("class/kim/a.ipynb", cells.to_string());
    lab.run("copies class")
        .exits(0)
        .says("Of ivy, too large to compare: main.c");
    let mut pairs = flagged(&lab);
    pairs.sort();
    assert_eq!(pairs, ["ada gus", "bob hal", "jo kim"]);
    lab.run("copies class --earlier class")
        .exits(2)
        .says("named twice");
    lab.settings("starter = \"gone\"")
        .run("grade class")
        .exits(0)
        .says("Copies: not looked for");
}

#[test]
fn copies_does_not_mind_whose_an_input_is() {
    let lab = Lab::empty();
    lab.write("class/ada/a.c", program(1, "a"))
        .write("class/bob/a.c", program(2, "b"))
        .write("hw0/solution.py", "print(1)")
        .write("hw0/t/1.in", "")
        .write("hw0/t/1.out", "1");
    lab.run("copies class").exits(0);
}
