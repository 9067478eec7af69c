use super::*;
use crate::marks::accept::{Line, table_of};

/// Ada and Bob are for review with `cause`, and 7 is proposed for each.
fn doubted(cause: Cause, main: Option<&str>) -> Report {
    let mut report = ada_and_bob();
    for student in &mut report.submissions {
        student.set_aside(cause, "a doubt");
        student.proposal = Some(Proposal {
            score: Points(7.0),
            main: main.map(Into::into),
            ..Proposal::default()
        });
    }
    report
}

/// Ada would get 12.5, but for these causes.
pub fn doubted_for(causes: &[Cause]) -> Report {
    let mut report = ada_and_bob();
    let reasons = causes.iter().map(|&cause| (cause, format!("{cause}?")));
    report.submissions[0].propose(reasons.collect(), None);
    report
}

impl Course {
    fn accept(&self, report: Report, what: &str) -> Result<Vec<String>> {
        accept(self.folder.path(), &self.mark(report)?, &[what.to_owned()])
    }
}

#[test]
fn an_accepted_cause_gives_the_proposal_of_the_day() {
    let course = Course::new("");
    course.write(
        "decisions.toml",
        "[11]\naccept = 'denied'\n[12]\naccept = 'build'",
    );
    let mut report = doubted(Cause::Denied, None);
    report.submissions[0].proposal.as_mut().unwrap().score = Points(9.0);
    assert_eq!(grades(&course.marked(report)), [Some(9.0), None]);
    let report = course.marked(doubted(Cause::Denied, None));
    assert_eq!(grades(&report), [Some(7.0), None]);
    let ada = &report.submissions[0];
    assert_eq!((ada.review_cause, &ada.proposal), (None, &None));
    assert_says(
        &ada.mark.as_ref().unwrap().decisions[0],
        "accepted as judged",
    );
    assert_says(&report.notes[0], "accept = \"build\" has no effect");
    assert_eq!(report.notes.len(), 1);
}

#[test]
fn a_fault_or_a_review_without_a_proposal_stays() {
    let course = Course::new("");
    course.write("decisions.toml", "[11]\naccept = ['grader', 'upload']");
    assert_eq!(
        grades(&course.marked(doubted(Cause::Grader, None))),
        [None, None]
    );
    let mut report = doubted(Cause::Upload, None);
    report.submissions[0].proposal = None;
    assert_eq!(grades(&course.marked(report.clone())), [None, None]);
    assert_says(&course.accept(report, "11").unwrap()[0], "proposes nothing");
}

#[test]
fn the_file_keeps_its_form() {
    let bob = "[\"id:12\"]\naccept = \"denied\"\n";
    for (before, after) in [
        ("# Mine\n", format!("# Mine\n\n[\"id:11\"]\naccept = \"denied\"\n\n{bob}")),
        (
            "# A\n[ 'ada example' ] # B\nextension=2 # C\n\n# D\n[99]\n# E",
            format!("# A\n[ 'ada example' ] # B\nextension=2 # C\naccept = \"denied\"\n\n# D\n[99]\n# E\n\n{bob}"),
        ),
        (
            "[11]\nextension = 2\n\n[11]\naccept = \"rule\" # A\n",
            format!("[11]\nextension = 2\n\n[11]\naccept = [\"rule\", \"denied\"] # A\n\n{bob}"),
        ),
        (
            "\u{feff}[11]\r\n[12]\r\n",
            "\u{feff}[11]\r\naccept = \"denied\"\r\n[12]\r\naccept = \"denied\"\r\n".to_owned(),
        ),
        (
            "11.extension = 2\n12 = {extension = 2}\n",
            "11.extension = 2\n11.accept = \"denied\"\n12 = {extension = 2, accept = \"denied\" }\n".to_owned(),
        ),
    ] {
        let course = Course::new("");
        course.write("decisions.toml", before);
        for _ in 0..2 {
            course.accept(doubted(Cause::Denied, None), "denied").unwrap();
            assert_eq!(course.read("decisions.toml"), after);
        }
        assert_eq!(grades(&course.marked(doubted(Cause::Denied, None))), [Some(7.0); 2]);
    }
}

#[test]
fn proposed_lines_can_be_pasted_whatever_the_names() {
    for id in ["11", "O'Neil \"x\"]\n[12", "王 ", "id:12"] {
        let course = Course::new("");
        let mut report = doubted(Cause::Main, Some("it's \"b\".c"));
        report.submissions[0].id = id.to_owned();
        let lines = table_of(&report.submissions[0], &[Line::Main("it's \"b\".c")]);
        course.write(
            "decisions.toml",
            format!("['Ada Example']\nextension = 1\n{lines}{lines}"),
        );
        assert_eq!(grades(&course.marked(report)), [Some(7.0), None], "{lines}");
    }
}

#[test]
fn what_fits_nothing_is_refused_and_writes_nothing() {
    let course = Course::new("");
    let mut report = doubted(Cause::Denied, None);
    report.submissions[1].name = "Ada Example".to_owned();
    for (what, message) in [
        ("deneid", "name a cause (denied) or a student (11, 12)"),
        ("grader", "never a score"),
        ("ada example", "write id:11 or id:12"),
    ] {
        assert_says(
            &course.accept(report.clone(), what).unwrap_err().to_string(),
            message,
        );
    }
    assert_says(
        &course.accept(report, "rule").unwrap()[0],
        "no review has that cause",
    );
    assert!(!course.folder.path().join("decisions.toml").exists());
}

#[test]
fn a_cause_accepts_only_itself_and_a_student_all_of_theirs() {
    let report = || doubted_for(&[Cause::OtherSystem, Cause::Denied, Cause::Rule]);
    let course = Course::new("");
    for (cause, open) in [
        ("denied", "other-system?; and rule?"),
        ("other-system", "rule?"),
    ] {
        assert_says(
            &course.accept(report(), cause).unwrap()[0],
            "still for review",
        );
        let ada = course.marked(report()).submissions.remove(0);
        assert_eq!((ada.score, ada.review_reason.unwrap()), (None, open.into()));
    }
    course.accept(report(), "rule").unwrap();
    assert_eq!(grades(&course.marked(report()))[0], Some(12.5));

    let course = Course::new("");
    course.accept(report(), "11").unwrap();
    assert_eq!(grades(&course.marked(report()))[0], Some(12.5));
    // A cause that a regrade brings has not been accepted.
    let regraded = course.marked(doubted_for(&[Cause::Denied, Cause::Prompt]));
    assert_eq!(regraded.submissions[0].review_cause, Some(Cause::Prompt));
}
