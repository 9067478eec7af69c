use super::*;

const REPORT: &str = "[[manual]]\nname = 'Report'\npoints = 15\n";
const SCORE: &str = "[11]\nscore = 1\nreason = 'x'\n";
const CONFIRMED: &str = "['id:11']\naccept = 'new-work'\n";

/// Ada scores 12.5 with any work.
fn handing_in(work: &str) -> Report {
    let mut report = ada_and_bob();
    report.submissions[0].upload_digest = Some(work.to_owned());
    report
}

impl Course {
    /// Ada's grade, or None where her work is new.
    #[track_caller]
    fn ada(&self, work: &str) -> Option<f64> {
        let report = self.marked(handing_in(work));
        let (grade, cause) = (grades(&report)[0], report.submissions[0].review_cause);
        assert_eq!(grade.is_none(), cause == Some(Cause::NewWork));
        grade
    }
}

#[test]
fn every_decision_but_an_extension_belongs_to_its_upload() {
    for (line, told) in [
        ("score = 1", "score 1"),
        ("grade = 0", "grade 0"),
        ("main = 'a.c'", "main a.c"),
        ("folder = 'private-path'", "a corrected folder"),
        ("days_late = 0", "days_late 0"),
        ("accept = 'denied'", "accept denied"),
    ] {
        let course = Course::new("");
        fs::create_dir(course.folder.path().join("private-path")).unwrap();
        course.write("decisions.toml", format!("[11]\n{line}\nreason = 'x'"));
        let grade = course.ada("first").unwrap();
        for _ in 0..2 {
            let report = course.marked(handing_in("second"));
            let ada = &report.submissions[0];
            assert_eq!((grades(&report)[0], ada.score), (None, None));
            assert!(ada.review_reason.as_ref().unwrap().ends_with(told));
            assert_eq!(
                ada.proposal.as_ref().unwrap().score == Points(12.5),
                grade != 1.0
            );
        }
        assert_eq!(course.ada("first"), Some(grade));
    }
    let course = Course::new("");
    course.write("decisions.toml", "[11]\nextension = 2");
    assert_eq!([course.ada("first"), course.ada("second")], [Some(12.5); 2]);
}

#[test]
fn a_value_is_for_the_work_that_was_last_shown() {
    let course = Course::new(REPORT);
    course.marked(handing_in("first"));
    course.write("marks.csv", "id,Report\n11,3");
    assert_eq!(course.ada("second"), None);
    course.write("marks.csv", "id;Report\n11;3,0");
    assert_eq!(course.ada("second"), None);
    course.write("marks.csv", "id,Report\n11,4");
    assert_eq!(course.ada("second"), Some(16.5));

    // One changed value confirms no other.
    course.write("decisions.toml", SCORE);
    assert_eq!(course.ada("third"), None);
    course.write("marks.csv", "id,Report\n11,5");
    assert_eq!(course.ada("third"), None);
    course.write("decisions.toml", "");
    assert_eq!(course.ada("third"), Some(17.5));
}

#[test]
fn a_change_of_unmarked_work_is_pointed_out() {
    let course = Course::new(REPORT);
    assert!(course.marked(handing_in("first")).notes.is_empty());
    assert_says(&course.marked(handing_in("second")).notes[0], "has changed");
}

#[test]
fn a_pasted_confirmation_covers_one_upload() {
    let course = Course::new("");
    course.write("decisions.toml", SCORE);
    assert_eq!(
        [course.ada("first"), course.ada("second")],
        [Some(1.0), None]
    );
    course.write("decisions.toml", [SCORE, CONFIRMED].concat());
    assert_eq!(
        [course.ada("second"), course.ada("third")],
        [Some(1.0), None]
    );
    course.write("decisions.toml", [SCORE, CONFIRMED, CONFIRMED].concat());
    assert_eq!(
        [course.ada("fourth"), course.ada("third")],
        [None, Some(1.0)]
    );
}

#[test]
fn work_after_none_is_new() {
    let mut missing = ada_and_bob();
    (missing.submissions[0].status, missing.submissions[0].score) = (Status::Missing, None);
    missing.submissions[0].upload_digest = None;
    let absent = class("moodle", &[("12", "Bob Sample", None)]);
    for before in [missing.clone(), absent] {
        let course = Course::new("");
        course.marked(before);
        course.write("decisions.toml", format!("{SCORE}days_late = 0"));
        assert_eq!(course.ada("first"), None);
        course.write("decisions.toml", "[11]\ndays_late = 0");
        assert_eq!(
            [course.ada("first"), course.ada("second")],
            [Some(12.5), None]
        );
    }

    // Neither another class nor a download without her unbinds a mark.
    let course = Course::new(REPORT);
    course.marked(class("moodle", &[("99", "Zoe Other", None)]));
    course.write("marks.csv", "id,Report\n11,3");
    assert_eq!(course.ada("first"), Some(15.5));
    course.marked(missing);
    assert_eq!(
        [course.ada("second"), course.ada("first")],
        [None, Some(15.5)]
    );
}

#[test]
fn a_filtered_run_unbinds_nothing_and_proposes_nothing() {
    let course = Course::new("");
    course.write("decisions.toml", SCORE);
    course.ada("first");
    let mut filtered = handing_in("second");
    filtered.filter.push("1".to_owned());
    assert_eq!(course.marked(filtered).submissions[0].proposal, None);
    assert_eq!(course.ada("second"), None);
}

#[test]
fn graders_at_once_keep_every_binding_and_damage_is_named() {
    let course = Course::new("");
    std::thread::scope(|threads| {
        for id in ["a", "b", "c", "d", "e", "f"] {
            threads.spawn(|| course.marked(class("folder", &[(id, id, None)])));
        }
    });
    assert_eq!(course.read("bindings.toml").matches("seen =").count(), 6);
    course.write("bindings.toml", "<<<<<<< HEAD");
    assert_says(&course.error(ada_and_bob()), "bindings.toml is damaged");
}

/// Every later release must read this.
#[test]
fn the_stored_form_is_fixed() {
    let course = Course::new(REPORT);
    course.write("decisions.toml", SCORE);
    course.write("marks.csv", "id,Report\n11,2.5");
    course.ada("first");
    assert_says(
        &course.read("bindings.toml"),
        "[11]\nseen = \"first\"\n\n[11.made_for]\n\"mark 2.5 for Report\" = \"first\"\n\"score 1\" = \"first\"\n",
    );
}

#[test]
fn a_reworded_value_stays_bound_to_its_upload() {
    for (name, is_copied_later) in [("Essay", false), ("report", false), ("Essay", true)] {
        let mut course = Course::new(REPORT);
        course.write("marks.csv", "id,Report\n11,3");
        assert_eq!(
            [course.ada("first"), course.ada("second")],
            [Some(15.5), None]
        );
        course.settings.manual[0].name = name.to_owned();
        if is_copied_later {
            course.marked(handing_in("second"));
        }
        course.write("marks.csv", format!("id,{name}\n11,3"));
        assert_eq!([course.ada("second"), course.ada("second")], [None; 2]);
        assert_eq!(course.ada("first"), Some(15.5));
        course.marked(handing_in("second"));
        course.write("decisions.toml", CONFIRMED);
        assert_eq!(
            [course.ada("second"), course.ada("third")],
            [Some(15.5), None]
        );
    }

    let course = Course::new("");
    fs::create_dir(course.folder.path().join("ada")).unwrap();
    course.write("decisions.toml", "[11]\nfolder = 'ada'");
    assert_eq!(
        [course.ada("first"), course.ada("second")],
        [Some(12.5), None]
    );
    course.write("decisions.toml", "[11]\nfolder = './ada/'");
    assert_eq!(course.ada("second"), None);
}
