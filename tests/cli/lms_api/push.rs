use super::school::{Comment, TEACHER, file};
use super::*;

fn pushed_course(kind: Kind) -> (Lab, Mock) {
    let (lab, mock) = course(kind);
    pull(&lab, &mock).exits(0);
    lab.run("push --yes").exits(0).says("Sent 2 grades");
    (lab, mock)
}

fn comment(author: u64, text: &str) -> Comment {
    Comment {
        author,
        text: text.to_owned(),
        ..Comment::default()
    }
}

#[test]
fn it_asks_and_then_sends_each_student_their_own_once() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        let manual = "[[manual]]\nname = 'Style'\npoints = 5\n";
        let hidden = "hidden = true\n";
        lab.settings(&format!("{POINTS}{hidden}{manual}"));
        lab.case("1", "4000 711\n", "4711\n");
        mock.school().maximum = 15.0;
        let pulled = pull(&lab, &mock);
        let bob = super::pull::named(&pulled, "Bob Sample")["id"]
            .as_str()
            .unwrap();
        let marks = format!("id,Style,feedback to student\n{bob},4,Use <b> & naïve loops\n");
        lab.write("marks.csv", marks);

        (lab.run("push --dry-run").exits(0))
            .says("none → 4, comment, page")
            .says("No final grade yet: Ada Example");
        lab.run("push").exits(2).says("add --yes");
        assert_eq!(mock.school().grades(), [None; 3]);

        lab.run("push --yes").exits(0).says("Sent 1 grade,");
        lab.run("grade --fresh").exits(0);
        lab.run("push").exits(0).says("nothing to send");
        let school = mock.school();
        assert_eq!(school.grades(), [None, Some(4.0), None]);
        let (comment, page) = school.students[BOB].feedback();
        assert!(comment.contains("loops") && !comment.contains("<b>"));
        assert!(page.contains("Bob Sample") && !page.contains("Ada") && !page.contains("4711"));
    }
}

#[test]
fn a_new_grade_replaces_our_own_but_nobody_elses() {
    for kind in BOTH {
        let (lab, mock) = pushed_course(kind);
        decide(&lab, "Bob Sample", 3.0);
        mock.school().students[ADA].grade = Some(7.0);
        (lab.run("push --yes").exits(1))
            .says("0 → 3, page")
            .says("has the grade 7, which was not sent from here; yours is 10");
        assert_eq!(mock.school().grades(), [Some(7.0), Some(3.0), None]);
        mock.school().students[BOB].feedback();

        mock.school().students[BOB].comments[0].text += "See me.";
        decide(&lab, "Bob Sample", 4.0);
        lab.run("push --yes --overwrite nobody").exits(2);
        (lab.run("push --yes --overwrite 'ada example'").exits(1)).says("has a comment");
        assert_eq!(mock.school().grades(), [Some(10.0), Some(3.0), None]);
        lab.run("push --yes --overwrite 'Bob Sample'").exits(0);
        assert!(mock.school().students[BOB].feedback().0.contains("See me."));
    }
}

#[test]
fn a_second_marker_with_no_record_changes_nothing_that_differs() {
    for kind in BOTH {
        let (_first, mock) = pushed_course(kind);
        let lab = new_lab();
        pull(&lab, &mock).exits(0);
        decide(&lab, "Bob Sample", 3.0);
        (lab.run("push --yes").exits(1))
            .says("Already there: 1 grade")
            .says("has the grade 0");
        assert_eq!(mock.school().grades(), [Some(10.0), Some(0.0), None]);
    }
}

#[test]
fn what_has_changed_since_the_pull_gets_no_grade() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        mock.school().students[ADA].own_due = Some(DUE + DAY);
        mock.school().students[BOB].attempts[0].at += 1;
        lab.run("push --yes").exits(1).says("pull again");
        assert_eq!(mock.school().grades(), [None; 3]);

        mock.school().students[BOB].is_frozen = true;
        lab.run("pull").exits(0);
        lab.run("push --yes").exits(0);
        assert_eq!(mock.school().grades(), [Some(10.0), None, None]);
        assert!(mock.school().students[BOB].comments.is_empty());
    }
}

#[test]
fn a_change_between_the_plan_and_the_sending_is_seen() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        let record = lab.path("pulled/.sent.json");
        mock.inject(move |_, school| {
            if record.exists() {
                school.students[ADA].grade = Some(7.0);
                school.students[BOB].attempts[0].at = DUE;
            }
            None
        });
        lab.run("push --yes").exits(2).says("has just changed");
        assert_eq!(mock.school().grades(), [Some(7.0), None, None]);
    }
}

#[test]
fn a_grade_must_fit_the_assignment_and_be_read_back() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        mock.school().has_rubric = true;
        lab.run("push --yes").exits(2).says("this assignment takes");
        mock.school().has_rubric = false;
        mock.school().maximum = 25.0;
        lab.run("push --yes").exits(2).says("--scale");

        mock.school().drops_grades = true;
        (lab.run("push --yes --scale").exits(2)).says("did not keep the grade");
        mock.school().drops_grades = false;
        lab.run("push --yes --scale").exits(0);
        assert_eq!(mock.school().grades(), [Some(25.0), Some(0.0), None]);
        mock.school().students[ADA].feedback();
    }
}

#[test]
fn every_member_gets_the_groups_grade() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        {
            let mut school = mock.school();
            school.has_groups = true;
            school.students[BOB].attempts = school.students[ADA].attempts.clone();
            school.students[ADA].group = Some(8);
            school.students[BOB].group = Some(8);
        }
        pull(&lab, &mock).exits(0).says("1 of 2 have handed in");
        lab.run("push --yes").exits(0);
        assert_eq!(mock.school().grades(), [Some(10.0), Some(10.0), None]);
        assert!(
            mock.school().students[BOB]
                .feedback()
                .1
                .contains("Team Red")
        );

        // Canvas would hand Ada's new grade on to Bob.
        mock.school().students[BOB].grade = Some(2.0);
        decide(&lab, "Team Red", 9.0);
        lab.run("push --yes").exits(1);
        let ada = if kind == Kind::Moodle { 9.0 } else { 10.0 };
        assert_eq!(mock.school().grades(), [Some(ada), Some(2.0), None]);

        mock.school().students[CY].group = Some(8);
        lab.run("push --yes").exits(1).says("pull again");
    }
}

#[test]
fn lateness_costs_once_in_canvas() {
    let (lab, mock) = course(Kind::Canvas);
    mock.school().students[ADA].attempts[0].at = DUE + HOUR;
    let adas_score = || canvas::score(&mock.school().students[ADA]);
    pull(&lab, &mock).exits(0);
    lab.run("push --yes").exits(0).says("less any late penalty");
    assert_eq!(adas_score(), Some(9.0));

    let deadline = PENALTY.replace("penalty_per_day = 2", "");
    lab.settings(&format!("{POINTS}{deadline}"));
    lab.run("push --yes").exits(0);
    assert_eq!(adas_score(), Some(9.0));
    lab.write("decisions.toml", "['Ada Example']\nextension = '1 day'\n");
    lab.run("push --yes").exits(0);
    assert_eq!(adas_score(), Some(10.0));

    lab.write("decisions.toml", "");
    lab.settings(&format!("{POINTS}{PENALTY}"));
    lab.run("pull").exits(0);
    lab.run("push --yes").exits(0);
    assert_eq!(adas_score(), Some(8.0));

    // A teacher pardons her in Canvas.
    mock.school().students[ADA].state = "none".to_owned();
    lab.run("pull").exits(0);
    lab.run("push --yes").exits(0);
    assert_eq!(adas_score(), Some(10.0));
}

#[test]
fn a_conversation_in_canvas_stays_as_it_is() {
    let (lab, mock) = course(Kind::Canvas);
    mock.school().students[ADA].comments = vec![
        comment(1, "[Feedback] Full marks! [End of feedback]"),
        comment(TEACHER, "Nice try."),
    ];
    pull(&lab, &mock).exits(0);
    lab.run("push --yes").exits(0);
    decide(&lab, "Ada Example", 9.0);
    lab.run("push --yes").exits(0);
    assert_eq!(mock.school().students[ADA].comments.len(), 3);
}

#[test]
fn moodle_keeps_a_teachers_own_feedback_file() {
    let (lab, mock) = pushed_course(Kind::Moodle);
    let notes = file("notes.txt", "Well done");
    mock.school().students[ADA].comments[0]
        .files
        .push(notes.clone());
    decide(&lab, "Ada Example", 9.0);
    lab.run("push --yes").exits(0);
    assert_eq!(mock.school().students[ADA].comments[0].files[1..], [notes]);
}

#[test]
fn moodle_without_feedback_files_gets_the_results_as_a_comment() {
    let (lab, mock) = course(Kind::Moodle);
    mock.school().takes_files = false;
    pull(&lab, &mock).exits(0);
    lab.run("push --yes").exits(0).says("No feedback page");
    let school = mock.school();
    assert!(school.students[BOB].comments[0].text.contains("0 / 10"));
}

#[test]
fn moodles_marking_workflow_is_neither_released_nor_withdrawn() {
    let (lab, mock) = course(Kind::Moodle);
    mock.school().has_workflow = true;
    mock.school().students[BOB].state = "released".to_owned();
    pull(&lab, &mock).exits(0);
    lab.run("push --yes").exits(0);
    lab.run("push").exits(0).says("nothing to send");
    assert_eq!(mock.school().students[ADA].state, "readyforreview");
    assert_eq!(mock.school().students[BOB].state, "released");

    decide(&lab, "Ada Example", 9.0);
    lab.run("push --yes").exits(0);
    mock.school().students[ADA].graded_at += 1;
    decide(&lab, "Ada Example", 8.0);
    lab.run("push --yes").exits(1).says("was saved in the LMS");
}

#[test]
fn a_class_that_was_not_pulled_is_matched_by_the_rosters_ids() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        lab.write("class/ada-gh/main.sh", RIGHT)
            .write("class/bob-gh/main.sh", RIGHT);
        lab.run("grade class").exits(0);
        let push = format!("push '{}' --yes", mock.url());
        lab.run(&push).exits(2).says("roster");

        let roster = "name,email,github\nA. Example,ADA@example.org,ada-gh\nBob Sample,other@example.org,bob-gh\n";
        lab.write("../roster.csv", roster).write(
            "../course.toml",
            "assignments = ['hw']\nroster = 'roster.csv'\n",
        );
        lab.run(&push).exits(1).says("Bob Sample, whose e-mail");
        assert_eq!(mock.school().grades(), [Some(10.0), None, None]);
    }
}
