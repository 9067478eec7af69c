//! What users stored with a release opens whole in every later one.
//!
//! Each folder of `tests/stored` is a course as that release left it. Never regenerate one.

use serde_json::Value;

use crate::support::*;

const RELEASES: [&str; 2] = ["tests/stored/0.1.0", "tests/stored/0.2.0"];

/// The stored report, with the one message in it that has since been reworded.
fn stored_in_present_words(lab: &Lab) -> Value {
    let text = lab.read("reports/report.json");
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
    for release in RELEASES {
        let lab = Lab::of_folder(release, &[]);
        let report = grades::report::read_json(&lab.path("reports/report.json")).unwrap();
        let stored = serde_json::from_str(&lab.read("reports/report.json")).unwrap();
        assert_holds(&serde_json::to_value(report).unwrap(), &stored, "");
    }
}

#[test]
fn a_stored_course_gives_the_same_grades_and_keeps_what_was_typed() {
    for release in RELEASES {
        let lab = Lab::of_folder(release, &[]);
        let kept = ["autograde.toml", "marks.csv", "decisions.toml"];
        let kept = [&kept[..], &["reports/from-moodle.csv"]].concat();
        let texts = || kept.iter().map(|name| lab.read(name)).collect::<Vec<_>>();
        let before = texts();
        let stored = stored_in_present_words(&lab);

        // The old manifest must vouch for the old reports, or they would not be replaced.
        let graded = lab.run("grade download.zip --worksheet from-moodle.csv");
        let students = stored["submissions"].as_array().unwrap();
        assert_eq!(graded.exits(0).students().len(), students.len());
        for (new, old) in graded.students().iter().zip(students) {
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
fn a_stored_report_that_was_edited_is_still_protected() {
    for release in RELEASES {
        let lab = Lab::of_folder(release, &[]);
        lab.write("reports/grades.csv", "edited")
            .run("grade download.zip")
            .exits(2)
            .says("grades.csv was changed after autograde wrote it");
    }
}

#[test]
fn stored_decisions_and_marks_bind_to_the_work_first_seen() {
    let lab = Lab::of_folder(RELEASES[0], &[]);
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
