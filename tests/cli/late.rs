//! Late work and regrades: no command loses the class's reports.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

const WRONG: &str = "int main(void) { return 0; }\n";
const SHEET: &str = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission)\n\
    Participant 1,Ada Example,Submitted for grading,,2,2025-03-04 10:00\n\
    Participant 2,Bob Sample,Submitted for grading,,2,2025-03-04 11:00\n\
    Participant 3,Cy Late,No submission,,2,-\n";
const DEADLINE: &str =
    "[deadline]\ndue = \"2025-03-04\"\ntime_zone = \"UTC\"\npenalty_per_day = 0.5\n";

/// Ada has 2, Bob has 0 and Cy is missing.
fn graded(settings: &str) -> Lab {
    let lab = Lab::of_sums(2);
    lab.settings(settings)
        .write("class/Ada Example_1_assignsubmission_file/main.c", SUM_C)
        .write("class/Bob Sample_2_assignsubmission_file/main.c", WRONG)
        .write("sheet.csv", SHEET);
    (lab.run("grade class --worksheet sheet.csv").exits(0)).never_says("last report");
    lab
}

fn grades(lab: &Lab) -> String {
    let sheet = lab.read("reports/sheet.csv");
    let cells = sheet
        .lines()
        .skip(1)
        .map(|it| it.split(',').nth(3).unwrap());
    Vec::from_iter(cells).join("|")
}

fn copies(lab: &Lab) -> Vec<(String, PathBuf)> {
    let mut files = files_below(&lab.path("added-work"));
    files.retain(|it| it.0.contains('/'));
    files
}

#[test]
fn no_command_replaces_the_class_with_a_part_of_it() {
    let lab = graded("");
    let bob = "Bob Sample_2_assignsubmission_file/main.c";
    lab.zip("late.zip", &[("main.c", SUM_C.as_bytes())])
        .zip("second.zip", &[(bob, SUM_C.as_bytes())])
        .write("one/main.c", SUM_C);
    let kept = || {
        let files = [
            "report.json",
            "report.html",
            "sheet.csv",
            "feedback/Ada-Example-1.html",
        ];
        (
            files.map(|it| lab.read(&format!("reports/{it}"))),
            lab.read(".autograde/grading.toml"),
        )
    };
    let before = kept();
    for class in [
        "late.zip",
        "one",
        "second.zip",
        "second.zip --worksheet sheet.csv",
    ] {
        let outcome = lab.run(&format!("grade {class}"));
        outcome.exits(2).says("Ada Example (1)").says("--add");
    }
    lab.run("grade second.zip --shard 1/1")
        .exits(0)
        .says("partial/shard-1");
    lab.run("merge reports/partial/shard-1")
        .exits(2)
        .says("--replace");
    lab.run("grade class --filter 1")
        .exits(0)
        .says("partial/filtered");
    lab.run("grade class --filter 1 --shard 1/1 --reports s")
        .exits(0);
    lab.run("merge s").exits(0).says("partial/filtered");
    lab.run("handout reports").exits(2);
    fs::remove_file(lab.path("reports/grades.csv")).unwrap();
    lab.run("run one").exits(0);
    assert_eq!(kept(), before);

    lab.run("grade late.zip --reports apart").exits(0);
    lab.run("handout apart").exits(2).says("a class's reports");
    lab.run("grade").exits(0).says("No grade has changed");
    (lab.run("grade second.zip --replace").exits(0))
        .says("Bob Sample (2): 0 → 2")
        .says("Ada Example (1): 2 → not in the class");
}

#[test]
fn added_work_stays_until_its_copy_is_deleted() {
    let lab = graded("");
    lab.zip("late.zip", &[("hw/main.c", SUM_C.as_bytes())]);
    lab.run("grade --add late.zip")
        .exits(2)
        .says("--as STUDENT");
    lab.run("grade --add late.zip --as Nobody")
        .exits(2)
        .says("neither in the class");
    assert_eq!(files_below(&lab.path("added-work")), []);
    for _ in 0..2 {
        lab.run("grade --add late.zip --as 3").exits(0);
    }
    let copies = copies(&lab);
    assert_eq!((copies.len(), &*grades(&lab)), (1, "2|0|2"));

    fs::remove_file(lab.path("late.zip")).unwrap();
    for cache in [".autograde", "reports"] {
        fs::remove_dir_all(lab.path(cache)).unwrap();
    }
    lab.run("grade class --worksheet sheet.csv")
        .exits(0)
        .says("to undo that");
    assert_eq!(grades(&lab), "2|0|2");
    lab.run("grade class --shard 1/1 --reports s").exits(0);
    lab.run("merge s --worksheet sheet.csv")
        .exits(0)
        .says("No grade has changed");

    fs::remove_dir_all(copies[0].1.parent().unwrap()).unwrap();
    lab.run("grade").exits(0).says("Cy Late (3): 2 → missing");
}

#[test]
fn added_work_is_as_private_as_the_marks() {
    let lab = Lab::of_sums(1);
    let secret = format!("{SUM_C}// only Cy wrote this line, and nobody else may read it\n");
    lab.write("class/ada.c", SUM_C)
        .write("../cy/main.c", &secret)
        .write("../cy/extra.in", "1");
    lab.run("grade --add ../cy")
        .exits(2)
        .says("no class has been graded");
    lab.run("grade class").exits(0);
    lab.run("grade --add ../cy")
        .exits(0)
        .says("cy: not in the class → 1");
    lab.run("grade --add .")
        .exits(2)
        .says("holds the assignment");
    lab.run("handout ../out").exits(0);
    assert!(
        !lab.text_below("../out").contains("only Cy")
            && !lab.path("../out/.autograde/grading.toml").exists()
    );
    lab.run("grade . --reports all").exits(0);
    assert!(!lab.text_below("all/sources").contains("only Cy"));
    if sandboxes().contains(&"on") {
        let copy = copies(&lab).pop().unwrap().1;
        let reads = format!(
            "return fopen({copy:?}, \"r\") || fopen({:?}, \"r\") ? 0 : 3;",
            lab.path(".autograde/grading.toml")
        );
        let outcome = lab.judge_source("reader.c", &c(&reads));
        outcome.says("status 3");
    }
}

#[test]
fn added_work_is_never_on_time_by_the_date_of_other_work() {
    let lab = graded(DEADLINE);
    lab.write("Bob Sample.c", SUM_C);
    let mut add = lab.command("grade --add");
    add.arg("Bob Sample.c");
    lab.finish(add)
        .exits(0)
        .says("Bob Sample (2): 0 → no grade yet (score 2)");
    lab.write("decisions.toml", "[\"2\"]\ndays_late = 1\n");
    lab.run("grade").exits(0);
    assert_eq!(grades(&lab), "2|1.5|");

    let ada = "Ada Example_1_assignsubmission_file/sum.c";
    let cy = "Cy Late_3_assignsubmission_file/sum.c";
    lab.zip(
        "second.zip",
        &[(ada, SUM_C.as_bytes()), (cy, SUM_C.as_bytes())],
    );
    lab.run("grade --add second.zip --only 1")
        .exits(0)
        .says("before the --add");
    assert_eq!(grades(&lab), "|1.5|");
    lab.write("sheet.csv", SHEET.replace("03-04 10", "03-06 10"));
    assert_eq!(lab.run("grade").student("3")["status"], "missing");
    assert_eq!(grades(&lab), "1|1.5|");
}

#[test]
fn a_download_that_changes_after_an_addition_is_for_review() {
    let lab = graded("");
    let bob = "class/Bob Sample_2_assignsubmission_file/main.c";
    lab.write("2/main.c", SUM_C).run("grade --add 2").exits(0);
    lab.write(bob, format!("{WRONG}\n"));
    lab.run("grade").exits(0).says("Bob Sample (2): 2 → review");
    lab.run("grade --add 2")
        .exits(0)
        .says("Bob Sample (2): review → 2");
    lab.write(bob, SUM_C)
        .run("grade")
        .exits(0)
        .says("can be deleted");
    assert_eq!(grades(&lab), "2|2|");
}

#[test]
fn a_folder_of_a_plain_classs_students_is_not_one_student() {
    let lab = Lab::of_sums(1);
    lab.write("class/ada.c", WRONG).write("class/bob.c", SUM_C);
    lab.write("late/ada.c", SUM_C).write("late/cy.c", SUM_C);
    lab.run("grade class").exits(0);
    lab.run("grade --add late")
        .says("ada: 0 → 1")
        .says("cy: not in the class → 1");
    assert_eq!(lab.run("grade").students().len(), 3);
}

#[test]
fn only_judges_one_student_anew_and_changes_nobody_else() {
    let lab = graded("");
    let times = |outcome: &Outcome| ["1", "2"].map(|id| outcome.student(id)["cases"].to_string());
    let (before, after) = (times(&lab.run("grade")), times(&lab.run("grade --only 1")));
    assert!(before[0] != after[0] && before[1] == after[1]);
    lab.run("grade --only 3").exits(2).says("no work of");

    lab.write("class/Bob Sample_2_assignsubmission_file/main.c", SUM_C);
    lab.run("grade --only 1").exits(2).says("Bob Sample (2)");
    assert_eq!(grades(&lab), "2|0|");
    lab.run("grade class --only 2")
        .exits(0)
        .says("Bob Sample (2): 0 → 2");
    assert_eq!(grades(&lab), "2|2|");
}

#[test]
fn the_last_call_moves_with_the_assignment_and_keeps_its_flags() {
    let lab = Lab::of_sums(1);
    lab.write("class/ada.c", SUM_C);
    lab.run("grade class --time-limit 700ms --sandbox off --reports out")
        .exits(0);
    let text = lab.read(".autograde/grading.toml");
    assert!(!text.contains(lab.top().to_str().unwrap()) && !text.contains("unconfined"));
    let limits = || {
        serde_json::from_str::<serde_json::Value>(&lab.read("out/report.json")).unwrap()["cases"]
            .clone()
    };
    let before = limits();
    lab.run("grade --fresh").exits(0).says("out/report.html");
    assert_eq!(limits(), before);
}

#[test]
fn a_class_that_is_named_again_keeps_its_worksheet() {
    let lab = graded("");
    lab.run("grade class --shard 1/1 --reports s").exits(0);
    for command in [
        "grade class",
        "grade class --replace",
        "merge s --reports reports",
    ] {
        lab.run(command)
            .exits(0)
            .says("The worksheet is sheet.csv, as before");
        assert_eq!(grades(&lab), "2|0|");
    }
    fs::remove_file(lab.path("sheet.csv")).unwrap();
    lab.run("grade class").exits(2).says("which is gone");
    assert_eq!(grades(&lab), "2|0|");
    lab.run("grade class --replace")
        .exits(0)
        .says("no longer filled in");
}

#[track_caller]
fn git(lab: &Lab, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Kim", "-c", "user.email=kim@example.edu"]);
    let output = git
        .args(arguments.split(' '))
        .current_dir(lab.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_additions_of_two_clones_merge_and_reports_stay_out_of_git() {
    if !have(&["git", "cc"]) {
        return;
    }
    let (kim, lee) = (Lab::of_sums(1), Lab::empty());
    kim.settings("[[manual]]\nname = 'Style'\npoints = 5")
        .write("class/ada.c", SUM_C)
        .write("reports/.gitkeep", "");
    let commit = |lab| {
        git(lab, "add -A");
        git(lab, "commit -qm work");
    };
    let pull = |lab, from: &Lab| {
        git(
            lab,
            &format!("pull -q --no-rebase --no-edit {}", from.path("").display()),
        )
    };
    let add = |lab: &Lab, student: &str, source: &str| {
        lab.write("../late.c", source)
            .run(&format!("grade --add ../late.c --as {student}"))
            .exits(0);
    };
    kim.run("grade class").exits(0);
    git(&kim, "init -q");
    commit(&kim);
    assert_eq!(
        git(&kim, "ls-files reports .autograde"),
        "reports/.gitkeep\n"
    );
    fs::create_dir_all(lee.path("")).unwrap();
    git(&lee, "init -q");
    pull(&lee, &kim);
    lee.run("grade class --time-limit 3s").exits(0);

    add(&kim, "bob", SUM_C);
    add(&lee, "cy", WRONG);
    commit(&kim);
    commit(&lee);
    pull(&kim, &lee);
    pull(&lee, &kim);
    for lab in [&kim, &lee] {
        let outcome = lab.run("grade");
        assert_eq!(outcome.exits(0).students().len(), 3);
        assert_eq!(
            [
                &outcome.student("bob")["score"],
                &outcome.student("cy")["score"]
            ],
            [1, 0]
        );
        assert_eq!(git(lab, "status --porcelain"), "");
    }

    add(&kim, "ada", WRONG);
    add(&lee, "ada", &format!("{SUM_C}\n"));
    git(&lee, "add added-work");
    git(&lee, "commit -qm work");
    pull(&kim, &lee);
    assert_eq!(
        kim.run("grade").says("added apart from it").student("ada")["status"],
        "review"
    );
    add(&kim, "ada", WRONG);
    assert_eq!(
        kim.run("grade").never_says("added apart").student("ada")["status"],
        "graded"
    );

    kim.write("own/.gitignore", "mine\n")
        .run("grade class --reports own")
        .exits(0);
    assert_eq!(kim.read("own/.gitignore"), "mine\n");
}
