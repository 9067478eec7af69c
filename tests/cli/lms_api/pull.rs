use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::school::file;
use super::*;

fn downloads(mock: &Mock) -> usize {
    let mut log = mock.take_log();
    log.retain(|path| path.starts_with("/work/"));
    log.sort();
    log.dedup();
    log.len()
}

pub fn named<'a>(outcome: &'a Outcome, name: &str) -> &'a serde_json::Value {
    let found = outcome.students().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in\n{}", outcome.text))
}

#[test]
fn it_brings_every_attempt_once_with_times_and_own_due_dates() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        lab.settings(&format!("{POINTS}{PENALTY}"));
        mock.school().students[BOB].hand_in(DUE + HOUR, RIGHT);
        let first = pull(&lab, &mock);
        first.exits(0).says("2 of 3 have handed in work");
        first.never_says("belongs to no student");
        assert_eq!(named(&first, "Ada Example")["mark"]["grade"], 10.0);
        assert_eq!(named(&first, "Bob Sample")["mark"]["grade"], 8.0);
        assert_eq!(named(&first, "Cy Placeholder")["status"], "missing");
        assert_eq!(downloads(&mock), 3);
        let bob = named(&first, "Bob Sample")["id"].as_str().unwrap();
        assert_eq!(lab.read(&format!("pulled/{bob}/2/main.sh")), RIGHT);
        assert_eq!(lab.read("pulled/.gitignore"), "*\n");
        let mode = fs::metadata(lab.path("pulled")).unwrap().permissions();
        assert_eq!(mode.mode() & 0o777, 0o700);

        mock.school().students[BOB].own_due = Some(DUE + DAY);
        mock.school().students[CY].hand_in(DUE, RIGHT);
        let second = lab.run("pull");
        second.exits(0).says("New files: Cy Placeholder");
        assert_eq!(named(&second, "Bob Sample")["mark"]["grade"], 10.0);
        assert_eq!(downloads(&mock), 1);

        assert_eq!(lab.run("grade").exits(0).students().len(), 3);
        assert_eq!(mock.take_log(), [""; 0]);
    }
}

#[test]
fn work_that_is_gone_from_the_lms_is_named_and_kept() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        mock.school().students[BOB].attempts.clear();
        mock.school().students.remove(ADA);
        let second = lab.run("pull");
        (second.exits(0))
            .says("is no longer in the LMS's class")
            .says("Attempt 1 of Bob Sample");
        assert_eq!(named(&second, "Bob Sample")["status"], "missing");
        assert_eq!(named(&second, "Ada Example")["mark"]["grade"], 10.0);
        assert!(lab.text_below("pulled/.earlier").contains(WRONG));
        lab.run("push --yes").exits(0).says("nothing to send");
    }
}

#[test]
fn a_file_stays_in_its_folder_whatever_its_name() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        let outside = lab.top().join("outside.txt").display().to_string();
        let looks_like_an_error = r#"{"error":"x","errorcode":"invalidtoken","errors":[]}"#;
        mock.school().students[ADA].attempts[0].files.extend([
            file("../../../../outside.txt", "a"),
            file(&outside, "b"),
            file("data.json", looks_like_an_error),
        ]);
        let pulled = pull(&lab, &mock);
        assert_eq!(named(pulled.exits(0), "Ada Example")["score"], 10.0);
        assert!(!lab.top().join("outside.txt").exists());
    }
}

#[test]
fn a_file_that_cannot_be_fetched_stops_only_its_student() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        mock.school().students[BOB].hand_in(DUE, RIGHT);
        mock.school().students[BOB].attempts[1]
            .files
            .push(file("lost.sh", "x"));
        let pulled = pull(&lab, &mock);
        pulled.exits(2).says("cannot fetch lost.sh");
        assert_eq!(named(&pulled, "Bob Sample")["status"], "review");
        lab.run("push --yes").says("No final grade yet: Bob");
        assert_eq!(mock.school().grades(), [Some(10.0), None, None]);
    }
}

#[test]
fn a_folder_serves_one_assignment_and_replaces_nothing_else() {
    let (lab, mock) = course(Kind::Canvas);
    lab.run("pull").exits(2).says("nothing has been pulled");
    lab.write("pulled/notes.txt", "mine");
    pull(&lab, &mock).exits(2).says("move it away");
    fs::remove_file(lab.path("pulled/notes.txt")).unwrap();
    pull(&lab, &mock).exits(0);
    let other = format!("pull {}8", mock.url());
    lab.run(&other).exits(2).says("belongs to");
}

#[test]
fn blind_marking_shows_no_name_and_its_end_changes_no_id() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        mock.school().is_blind = true;
        let blind = pull(&lab, &mock);
        let pushed = lab.run("push --yes -v");
        let all = [&*blind.text, &pushed.exits(0).text, &lab.text_below("")].concat();
        assert!(!all.contains("Ada") && !all.contains("example.org"));
        assert_eq!(mock.school().grades(), [Some(10.0), Some(0.0), None]);

        mock.school().is_revealed = true;
        let revealed = lab.run("pull");
        let id = named(revealed.says("No file is new"), "Ada Example")["id"].as_str();
        assert_eq!(blind.student(id.unwrap())["score"], 10.0);
    }
}
