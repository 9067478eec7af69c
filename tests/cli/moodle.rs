//! The exports of a real Moodle 4.5, in `tests/moodle-4.5`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::support::*;

const CLASS: &str = "individual/CS101-HW1-1.zip";
const SHEET: &str = "individual/Grades-CS101-HW1-1.csv";
const SECOND_SHEET: &str = "individual-second-worksheet/Grades-CS101-HW1-1.csv";
const RUSSIAN_SHEET: &str = "individual-russian/ru.csv";
const GROUPS: &str = "group/CS101-HW2 group-3.zip";
const GROUP_SHEET: &str = "group/Grades-CS101-HW2 group-3.csv";
const ZONE_NOTE: &str = "may be in another time zone";

fn export(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/moodle-4.5", name]
        .iter()
        .collect()
}

fn text_of(name: &str) -> String {
    fs::read_to_string(export(name)).unwrap()
}

/// Everybody has 15 for the report.
fn course() -> Lab {
    let lab = Lab::of_folder("tests/moodle-4.5/assignment", &[]);
    let rows = String::from_iter((1..=24).map(|id| format!("{id},15\n")));
    lab.write("marks.csv", format!("id,Report\n{rows}Default group,15\n"));
    lab
}

#[track_caller]
fn grade(lab: &Lab, class: &str, sheet: &str) -> Outcome {
    let command = format!("grade {:?} --worksheet sheet.csv", export(class));
    let outcome = lab.write("sheet.csv", sheet).run(&command);
    outcome.exits(0);
    outcome
}

/// One column of the filled sheet, by participant.
fn column(lab: &Lab, heading: &str) -> BTreeMap<u32, String> {
    let mut sheet = csv::Reader::from_path(lab.path("reports/sheet.csv")).unwrap();
    let headings = sheet.headers().unwrap();
    let column = headings.iter().position(|cell| cell == heading).unwrap();
    let cell = |row: csv::StringRecord| {
        let number = row[0].trim_start_matches(|letter: char| !letter.is_ascii_digit());
        (number.parse().unwrap(), row[column].to_owned())
    };
    sheet.into_records().map(|row| cell(row.unwrap())).collect()
}

fn days_late(outcome: &Outcome, id: &str) -> Option<u64> {
    let mark = &outcome.student(id)["mark"];
    mark["grade"].as_f64()?;
    Some(mark["late"]["days"].as_u64().unwrap_or(0))
}

fn feedback_names(lab: &Lab) -> Vec<String> {
    let file = fs::File::open(lab.path("reports/moodle-feedback.zip")).unwrap();
    let mut zip = zip::ZipArchive::new(file).unwrap();
    let indices = 0..zip.len();
    let name = |index| zip.by_index(index).unwrap().name().unwrap().to_string();
    indices.map(name).collect()
}

#[test]
fn extensions_and_overrides_count_in_any_language() {
    let lab = course();
    for sheet in [SHEET, SECOND_SHEET, RUSSIAN_SHEET] {
        let outcome = grade(&lab, CLASS, &text_of(sheet));
        let days = ["4", "7", "12", "5"].map(|id| days_late(&outcome, id));
        assert_eq!(days, [0, 0, 0, 2].map(Some), "{}", outcome.text);
    }
    let mut reversed = csv::Writer::from_writer(Vec::new());
    let mut reader = csv::ReaderBuilder::new();
    for row in reader
        .has_headers(false)
        .from_path(export(SHEET))
        .unwrap()
        .records()
    {
        reversed.write_record(row.unwrap().iter().rev()).unwrap();
    }
    let reversed = String::from_utf8(reversed.into_inner().unwrap()).unwrap();
    let outcome = grade(&lab, CLASS, &reversed);
    assert_eq!(["4", "7"].map(|id| days_late(&outcome, id)), [Some(0); 2]);

    // An override may also be earlier, and work may be later than it.
    for (due, days) in [("Tuesday, 22 December", 1), ("Friday, 18 December", 5)] {
        let sheet = text_of(SHEET).replacen("Wednesday, 23 December", due, 1);
        assert_eq!(days_late(&grade(&lab, CLASS, &sheet), "7"), Some(days));
    }

    let sheet = text_of("blind/Grades-CS101-HW3 blind-2.csv");
    let outcome = grade(&course(), "blind/CS101-HW3 blind-2.zip", &sheet);
    let days = ["24", "23", "21", "20"].map(|id| days_late(&outcome, id));
    assert_eq!(days, [0, 0, 0, 2].map(Some));
}

/// As a profile that is `minutes` ahead of the course's zone would download it.
fn in_another_zone(sheet: &str, minutes: i64) -> String {
    const FORMAT: &str = "%A, %-d %B %Y, %-I:%M %p";
    let time = regex_lite::Regex::new(r"\w+, \d+ \w+ 202\d, \d+:\d\d [AP]M").unwrap();
    let moved = |found: &regex_lite::Captures| {
        let time = jiff::civil::DateTime::strptime(FORMAT, &found[0]).unwrap();
        let time = time + jiff::SignedDuration::from_mins(minutes);
        time.strftime(FORMAT).to_string()
    };
    time.replace_all(sheet, moved).into_owned()
}

#[test]
fn another_time_zone_changes_no_penalty() {
    let lab = course();
    let in_utc = text_of("individual-ta-in-utc/Grades-CS101-HW1-1.csv");
    let outcome = grade(&lab, CLASS, &in_utc);
    outcome.says(ZONE_NOTE);
    let days = ["5", "11", "8"].map(|id| days_late(&outcome, id));
    assert_eq!(days, [None, None, Some(0)]);
    let settings = lab.read("autograde.toml").replace("23:59", "15:59");
    lab.write("autograde.toml", settings.replace("Asia/Taipei", "UTC"));
    let outcome = grade(&lab, CLASS, &in_utc);
    let days = ["5", "11", "7"].map(|id| days_late(&outcome, id));
    assert_eq!(days, [2, 1, 0].map(Some));

    // The sheet of the groups has no column of due dates.
    for (class, sheet) in [(CLASS, SHEET), (GROUPS, GROUP_SHEET)] {
        let lab = course();
        let right = grade(&lab, class, &text_of(sheet));
        right.never_says(ZONE_NOTE);
        for minutes in [-16 * 60, -8 * 60, -150, 3 * 60] {
            let outcome = grade(&lab, class, &in_another_zone(&text_of(sheet), minutes));
            outcome.says(ZONE_NOTE);
            for student in outcome.students() {
                let id = student["id"].as_str().unwrap();
                let days = days_late(&outcome, id);
                assert!(
                    days.is_none() || days == days_late(&right, id),
                    "{minutes}: {id}"
                );
            }
        }
    }
}

#[test]
fn a_deadline_that_no_zone_explains_is_the_courses_own() {
    for (class, sheet, id) in [(CLASS, SHEET, "5"), (GROUPS, GROUP_SHEET, "3")] {
        let lab = course();
        let settings = lab.read("autograde.toml");
        lab.write("autograde.toml", settings.replace("12-20", "12-24"));
        let outcome = grade(&lab, class, &text_of(sheet));
        assert_eq!(days_late(outcome.never_says(ZONE_NOTE), id), Some(0));
        lab.write("autograde.toml", settings.replace("23:59", "23:55"));
        grade(&lab, class, &text_of(sheet)).never_says(ZONE_NOTE);
    }
}

#[test]
fn the_summary_says_how_to_upload_and_names_the_zeros() {
    let lab = course();
    lab.write(
        "marks.csv",
        lab.read("marks.csv").replace("\n1,15", "\n1,0"),
    );
    grade(&lab, CLASS, &text_of(SHEET))
        .says("Upload the worksheet first")
        .says("newly downloaded worksheet, and tick “Allow updating records")
        .says("check these there: Zed Zero (1)\n");
    assert_eq!(column(&lab, "Grade")[&1], "0");
    grade(&lab, CLASS, &text_of(SECOND_SHEET)).never_says("check these there");
}

#[test]
fn a_second_upload_has_only_the_rows_that_change() {
    let lab = course();
    let marks = "id,Report,feedback to student
12,14,\"Indented:\n    int x = 1;\nsee https://example.com/a?b=1&c=2\"
10,15,Another comment
2,12,
11,,
4,12,Erin's note
";
    lab.write("marks.csv", marks);
    let sheet = text_of(SECOND_SHEET).replace("press Submit", "a<b & it&#39;s <stdio.h>");
    grade(&lab, CLASS, &sheet);
    let comments = column(&lab, "Feedback comments");
    assert_eq!(Vec::from_iter(comments.keys()), [&2, &4, &10]);
    assert_eq!(
        comments[&2],
        "Typed in Moodle: a&#60;b &#38; it&#39;s &#60;stdio.h&#62; next time."
    );

    lab.write(
        "marks.csv",
        "id,Report,feedback to student\n4,12,Erin's note\n",
    );
    let sheet = text_of("individual-after-resubmission/Grades-CS101-HW1-1.csv");
    grade(&lab, CLASS, &sheet).says("no new grade or comment");
    assert!(column(&lab, "Grade").is_empty());
}

#[test]
fn a_locked_grade_is_left_alone_in_any_language() {
    for (sheet, yes, no, heading) in [
        (RUSSIAN_SHEET, ",Да,", ",Нет,", "Оценка"),
        (SECOND_SHEET, ",Yes,", ",No,", "Grade"),
    ] {
        let lab = course();
        grade(&lab, CLASS, &text_of(sheet).replacen(yes, no, 1))
            .says("locked their grade (1 student): José García");
        let grades = column(&lab, heading);
        assert_eq!((grades.get(&8), &*grades[&12]), (None, "100"));
    }
}

#[test]
fn a_groups_page_goes_under_a_number_that_no_participant_has() {
    let lab = course();
    grade(&lab, GROUPS, &text_of(GROUP_SHEET)).says("leaves out Default group,");
    let red = "Team Red_1_assignsubmission_file_/feedback.html".to_owned();
    let names = feedback_names(&lab);
    assert!(names.contains(&red) && names.len() == 3, "{names:?}");

    // Neither may a participant's number reach the group that has it.
    let sheet = text_of(GROUP_SHEET).replace("Participant 25", "Participant 1");
    let decision = "['Nora Nothing']\ngrade = 5\nreason = 'Shown in person'";
    lab.write("decisions.toml", decision);
    grade(&lab, GROUPS, &sheet);
    let names = feedback_names(&lab);
    assert!(!names.contains(&red) && names.len() == 2, "{names:?}");
}

#[test]
fn a_group_may_have_a_persons_name() {
    // Each group also has the number of the participant whose name it bears.
    for headings in [
        "Status,Group,Grade,Maximum grade",
        "Stand,Gruppe,Note,Bestwertung",
    ] {
        let lab = Lab::of_sums(1);
        let sheet = |[ada, bob, cy]: [&str; 3]| {
            format!(
                "Identifier,Full name,{headings}
Participant 1,Ada Example,Sent,Bob Sample,{ada},1
Participant 2,Bob Sample,Sent,Ada Example,{bob},1
Participant 3,Cy Test,Sent,Ada Example,{cy},1
"
            )
        };
        lab.write("class/Ada Example_1_assignsubmission_file/a.c", SUM_C)
            .write("class/Bob Sample_2_assignsubmission_file/a.c", c(""))
            .write("sheet.csv", sheet([""; 3]));
        lab.run("grade class --worksheet sheet.csv").exits(0);
        assert_eq!(lab.read("reports/sheet.csv"), sheet(["0", "1", "1"]));
        assert!(!lab.path("reports/moodle-feedback.zip").exists());
    }
}

#[test]
fn the_worksheet_outlasts_the_graders_own_folder() {
    let lab = course();
    grade(&lab, CLASS, &text_of(SHEET));
    let filled = lab.read("reports/sheet.csv");
    let named = format!("grade {:?}", export(CLASS));
    let elsewhere = format!("{named} --reports out");
    lab.run(&format!("{elsewhere} --worksheet sheet.csv"))
        .exits(0);
    for (command, reports) in [
        ("grade", "reports"),
        (&named, "reports"),
        (&elsewhere, "out"),
    ] {
        fs::remove_dir_all(lab.path(".autograde")).unwrap();
        lab.run(command).exits(0);
        assert_eq!(lab.read(&format!("{reports}/sheet.csv")), filled);
    }
}

#[test]
fn a_download_and_a_worksheet_of_different_days_give_no_wrong_penalty() {
    let later_class = "individual-after-resubmission/CS101-HW1-1.zip";
    let later_sheet = text_of("individual-after-resubmission/Grades-CS101-HW1-1.csv");
    let lab = course();
    assert_eq!(
        days_late(&grade(&lab, CLASS, &text_of(SHEET)), "11"),
        Some(0)
    );
    // The same files with a later time, as when they are handed in again.
    let outcome = grade(&lab, CLASS, &later_sheet);
    outcome.says("the same work was in earlier");
    assert_eq!(
        ["11", "5"].map(|id| days_late(&outcome, id)),
        [None, Some(2)]
    );

    grade(&lab, later_class, &text_of(SHEET));
    let outcome = lab.run("grade --accept new-work");
    outcome.says("still gives the time of the earlier work");
    assert_eq!(
        ["11", "5"].map(|id| days_late(&outcome, id)),
        [None, Some(2)]
    );
    assert_eq!(
        days_late(&grade(&lab, later_class, &later_sheet), "11"),
        Some(1)
    );
}
