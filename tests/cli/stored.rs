//! What users stored with a release opens whole in every later one.
//!
//! Each folder of `tests/stored` is a course as that release left it. Never regenerate one.

use serde_json::Value;

use crate::support::*;

const FIRST_RELEASE: &str = "tests/stored/0.1.0";
const TERM: &str = "tests/stored/0.3.0";
const OF_DOWNLOAD: &str = "grade download.zip --worksheet from-moodle.csv";
/// A course, an assignment's folder in it, and the command that graded that.
const ASSIGNMENTS: [(&str, &str, &str); 4] = [
    (FIRST_RELEASE, ".", OF_DOWNLOAD),
    ("tests/stored/0.2.0", ".", OF_DOWNLOAD),
    (TERM, "hw1", "grade"),
    (TERM, "hw2", "grade"),
];

fn run_in(lab: &Lab, folder: &str, arguments: &str) -> Outcome {
    let mut command = lab.command(arguments);
    command.current_dir(lab.path(folder));
    lab.finish(command)
}

/// One message of the first releases has since been reworded.
fn report_in_present_words(lab: &Lab, folder: &str) -> Value {
    let text = lab.read(&format!("{folder}/reports/report.json"));
    serde_json::from_str(&text.replace("a mended copy is graded", "a corrected copy is graded"))
        .unwrap()
}

/// Fails unless every field of `old` is in `new` with its value. Fields may have been added.
#[track_caller]
fn assert_holds(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            for (key, old) in old {
                let new = new.get(key).unwrap_or_else(|| panic!("no {path}/{key}"));
                assert_holds(new, old, &format!("{path}/{key}"));
            }
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            (new.iter().zip(old)).for_each(|(new, old)| assert_holds(new, old, path));
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn a_stored_report_is_read_whole() {
    for (course, folder, _) in ASSIGNMENTS {
        let lab = Lab::of_folder(course, &[]);
        let name = format!("{folder}/reports/report.json");
        let report = grades::report::read_json(&lab.path(&name)).unwrap();
        let stored = serde_json::from_str(&lab.read(&name)).unwrap();
        assert_holds(&serde_json::to_value(report).unwrap(), &stored, "");
    }
}

#[test]
fn a_stored_course_gives_the_same_grades_and_keeps_what_was_typed() {
    for (course, folder, command) in ASSIGNMENTS {
        let lab = Lab::of_folder(course, &[]);
        let mut kept = vec!["autograde.toml", "marks.csv", "decisions.toml"];
        if command == OF_DOWNLOAD {
            kept.push("reports/from-moodle.csv");
        }
        let texts = || {
            Vec::from_iter(
                kept.iter()
                    .map(|name| lab.read(&format!("{folder}/{name}"))),
            )
        };
        let before = texts();
        let stored = report_in_present_words(&lab, folder);

        // The old manifest must vouch for the old reports, or they would not be replaced.
        run_in(&lab, folder, command).exits(0);
        let graded = report_in_present_words(&lab, folder);
        let [graded, stored] = [&graded, &stored].map(|it| it["submissions"].as_array().unwrap());
        assert_eq!(graded.len(), stored.len());
        for (new, old) in graded.iter().zip(stored) {
            for key in ["id", "name", "status", "score", "findings", "mark"] {
                assert_holds(&new[key], &old[key], key);
            }
            // What a release could not judge may have verdicts by now.
            if !verdicts_of(old).is_empty() {
                assert_eq!(verdicts_of(new), verdicts_of(old));
            }
        }
        assert_eq!(texts(), before);
    }
}

#[test]
fn a_stored_term_gives_the_same_gradebook_without_being_graded_again() {
    let lab = Lab::of_folder(TERM, &[]);
    let stored = lab.read("gradebook.csv");
    lab.run("gradebook").exits(0);
    assert_eq!(lab.read("gradebook.csv"), stored);
}

#[test]
fn a_stored_report_that_was_edited_is_still_protected() {
    for (course, folder, command) in ASSIGNMENTS {
        let lab = Lab::of_folder(course, &[]);
        lab.write(&format!("{folder}/reports/grades.csv"), "edited");
        run_in(&lab, folder, command)
            .exits(2)
            .says("grades.csv was changed after autograde wrote it");
    }
}

#[test]
fn stored_decisions_and_marks_bind_to_the_work_first_seen() {
    let lab = Lab::of_folder(FIRST_RELEASE, &[]);
    let download = std::fs::File::open(lab.path("download.zip")).unwrap();
    let mut download = zip::ZipArchive::new(download).unwrap();
    download.extract(lab.path("later")).unwrap();
    for (name, _) in files_below(&lab.path("later")) {
        if name.contains("_4711_") || name.contains("_4715_") {
            lab.write(&format!("later/{name}"), SUM_C);
        }
    }
    let new_work = |class: &str| {
        let graded = lab.run(&format!("grade {class} --worksheet from-moodle.csv"));
        let students = graded.exits(0).students().iter();
        let new = students.filter(|it| it["review_cause"] == "new-work");
        Vec::from_iter(new.map(|it| it["id"].clone()))
    };
    assert!(new_work("download.zip").is_empty());
    assert_eq!(new_work("later"), ["4711", "4715"]);
    assert!(new_work("later --accept new-work").is_empty());
}
