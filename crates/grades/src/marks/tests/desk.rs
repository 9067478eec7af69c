use serde_json::{Value, json};

use super::accept::doubted_for;
use super::*;

const SETTINGS: &str = r#"
[[manual]]
name = "Code"
points = 20
rubric = [{ text = "Slow", points = -5 }, { text = "Wrong", points = -30 }, { text = "Neat", points = 2 }]
"#;

/// About Ada's first upload.
fn record(id: &str, replaces: &[&str], says: Value) -> Value {
    json!({ "id": id, "replaces": replaces, "student": "11", "work": "first", "says": says })
}

fn given(items: &[&str]) -> Value {
    let items = Vec::from_iter(items.iter().map(|it| format!("Code: {it}")));
    json!({ "part": { "part": "Code", "items": items, "adjust": 0, "done": true } })
}

fn slow_costs(id: &str, replaces: &[&str], points: i32) -> Value {
    let item = json!({ "key": "Code: Slow", "part": "Code", "text": "Slow", "points": points, "points_in_settings": -5 });
    json!({ "id": id, "replaces": replaces, "says": { "item": item } })
}

impl Course {
    fn save(&self, marker: &str, record: Value) {
        let record = serde_json::from_value(record).unwrap();
        Journal::append(self.folder.path(), marker, &[record]).unwrap();
    }

    fn adas_grade(&self) -> Option<f64> {
        grades(&self.marked(ada_and_bob()))[0]
    }

    fn notes(&self) -> String {
        self.marked(ada_and_bob()).notes.join("\n")
    }
}

#[test]
fn a_part_starts_full_stops_at_zero_and_counts_once_done() {
    for (items, grade) in [
        (&[][..], 32.5),
        (&["Slow", "Neat"], 29.5),
        (&["Neat"], 34.5),
        (&["Wrong"], 12.5),
    ] {
        let course = Course::new(SETTINGS);
        let mut begun = given(items);
        begun["part"]["done"] = false.into();
        course.save("kim", record("a", &[], begun));
        assert_eq!(course.adas_grade(), None);
        course.save("kim", record("b", &["a"], given(items)));
        assert_eq!(course.adas_grade(), Some(grade));
    }
}

#[test]
fn markers_who_differ_leave_no_grade_until_one_has_seen_both() {
    let course = Course::new(SETTINGS);
    course.save("kim", record("a", &[], given(&["Slow", "Neat"])));
    course.save("lee", record("b", &[], given(&["Neat", "Slow"])));
    assert_eq!(course.adas_grade(), Some(29.5));
    course.save("lee", record("c", &["b"], given(&[])));
    assert_eq!(course.adas_grade(), None);
    assert_says(&course.notes(), "two markers or tabs");
    course.save("kim", record("d", &["a", "c"], given(&["Slow"])));
    assert_eq!(course.adas_grade(), Some(27.5));
}

#[test]
fn an_items_points_change_at_the_desk_or_in_the_settings() {
    let mut course = Course::new(SETTINGS);
    course.save("kim", record("a", &[], given(&["Slow"])));
    course.save("kim", slow_costs("b", &[], -8));
    assert_eq!(course.adas_grade(), Some(24.5));
    course.save("lee", slow_costs("c", &[], -1));
    assert_eq!(course.adas_grade(), None);
    course.save("lee", slow_costs("d", &["b", "c"], -1));
    assert_eq!(course.adas_grade(), Some(31.5));
    course.settings.manual[0].rubric[0].points = Points(-6.0);
    assert_eq!(course.adas_grade(), Some(26.5));
    course.settings.manual[0].name = "Source".into();
    assert_says(&course.notes(), "not in this class: \"Code\"");
}

#[test]
fn a_reworded_item_never_gives_its_points_back() {
    let course = Course::new(&SETTINGS.replace("Slow", "Too slow"));
    course.save("kim", record("a", &[], given(&["Slow"])));
    assert_eq!(course.adas_grade(), None);
    assert_says(&course.notes(), "no longer in the rubric");
}

#[test]
fn a_typed_cell_is_overruled_only_as_it_was_seen() {
    let course = Course::new(SETTINGS);
    let sheet = |mark| format!("id,name,Code,mine\n11,Ada Example,{mark},x\n12,Bob Sample,,\n");
    course.write("marks.csv", sheet(15));
    course.save("kim", record("a", &[], given(&["Slow"])));
    assert_eq!(course.adas_grade(), Some(27.5));
    course.write("marks.csv", sheet(9));
    assert_eq!(course.adas_grade(), None);
    let mut chosen = given(&["Slow"]);
    chosen["part"]["overrules"] = 9.into();
    course.save("kim", record("b", &["a"], chosen));
    assert_eq!(course.adas_grade(), Some(27.5));
    assert_eq!(course.read("marks.csv"), sheet(9));
    course.write("marks.csv", sheet(8));
    assert_says(
        &course.notes(),
        "marks.csv and the desk give different marks",
    );
}

#[test]
fn a_write_cut_at_any_byte_costs_nothing_else() {
    let course = Course::new(SETTINGS);
    course.save("kim", record("a", &[], given(&[])));
    let whole = course.read("desk/kim.jsonl");
    let says = json!({ "comment": { "file": null, "line": 12, "text": "é\u{1}\"名" } });
    let next = [record("b", &["a"], says), slow_costs("x", &[], -15)].map(|it| it.to_string());
    for cut in next
        .iter()
        .flat_map(|it| (0..it.len()).map(|end| &it.as_bytes()[..end]))
    {
        course.write("desk/kim.jsonl", [whole.as_bytes(), cut].concat());
        course.save("kim", record("c", &[], given(&[])));
        let journal = Journal::read(course.folder.path());
        assert_eq!(
            (journal.of_student("11").len(), journal.damage),
            (2, vec![])
        );
    }
}

#[test]
fn merges_and_copies_are_read_and_damage_is_named() {
    let course = Course::new(SETTINGS);
    course.save("kim", record("a", &[], given(&[])));
    let old = course.read("desk/kim.jsonl");
    let new = record("b", &["a"], given(&["Slow"]));
    let merged = format!("\u{feff}<<<<<<< HEAD\r\n{new}\r\n=======\n{old}>>>>>>> theirs\n\0\0");
    course.write("desk/kim (conflicted copy).jsonl", merged);
    assert_eq!(course.adas_grade(), Some(27.5));
    course.write("desk/lee.jsonl", format!("{old}oops\n"));
    assert_says(&course.error(ada_and_bob()), "lee.jsonl, line 2");
}

#[test]
fn marks_and_comments_belong_to_their_upload() {
    let with_work = |work: &str| {
        let mut report = ada_and_bob();
        report.submissions[0].upload_digest = Some(work.into());
        report
    };
    let course = Course::new(SETTINGS);
    course.save("kim", record("a", &[], given(&["Slow"])));
    course.save(
        "kim",
        record("b", &[], json!({ "comment": { "text": "Good" } })),
    );
    let ada = |work| course.marked(with_work(work)).submissions.remove(0);
    let is_held = |work| {
        let (ada, cause) = (ada(work), Some(Cause::NewWork));
        ada.review_cause == cause && ada.mark.is_some_and(|it| it.comments.is_empty())
    };
    assert!(is_held("second") && !is_held("first") && is_held("second"));
    course.write("decisions.toml", "[11]\naccept = \"new-work\"");
    assert!(!is_held("second") && !is_held("second") && is_held("third"));
    let mut confirmed = record(
        "c",
        &[],
        json!({ "review": { "cause": "new-work", "confirms": ["desk a", "desk b"] } }),
    );
    confirmed["work"] = "third".into();
    course.save("kim", confirmed);
    assert_eq!(ada("third").mark.unwrap().grade, Some(Points(27.5)));
    assert!(is_held("fourth"));
}

#[test]
fn a_confirmation_covers_only_what_was_there_to_see() {
    for is_at_desk in [true, false] {
        let course = Course::new(SETTINGS);
        let cause = || {
            let mut report = ada_and_bob();
            report.submissions[0].upload_digest = Some("second".into());
            course.marked(report).submissions[0].review_cause
        };
        let confirm = |id: &str, count| {
            let says =
                json!({ "review": { "cause": "new-work", "confirms": [format!("desk {id}")] } });
            let mut settlement = record(&format!("kept-{id}"), &[], says);
            settlement["work"] = "second".into();
            if is_at_desk {
                course.save("kim", settlement);
            } else {
                let accepted = vec!["new-work"; count];
                course.write("decisions.toml", format!("[11]\naccept = {accepted:?}"));
            }
        };
        course.save("kim", record("a", &[], given(&["Slow"])));
        assert_eq!(cause(), Some(Cause::NewWork));
        confirm("a", 1);
        assert_eq!(cause(), None);
        course.save("lee", record("b", &["a"], given(&["Wrong"])));
        assert_eq!(cause(), Some(Cause::NewWork));
        confirm("b", 2);
        assert_eq!(cause(), None);
    }
}

#[test]
fn a_review_is_settled_for_one_cause_and_upload() {
    let course = Course::new("");
    let settle = |id, replaces: &[&str], score: Option<f64>| {
        let says = json!({ "review": { "cause": "denied", "score": score, "reason": score.map(|_| "By hand") } });
        course.save("kim", record(id, replaces, says));
    };
    let grade = |cause, work: &str| {
        let mut report = ada_and_bob();
        let ada = &mut report.submissions[0];
        ada.set_aside(cause, "why");
        ada.upload_digest = Some(work.into());
        ada.proposal = Some(Proposal {
            score: Points(4.0),
            ..Proposal::default()
        });
        grades(&course.marked(report))[0]
    };
    settle("a", &[], None);
    assert_eq!(grade(Cause::Denied, "first"), Some(4.0));
    assert_eq!(
        [grade(Cause::Build, "first"), grade(Cause::Denied, "second")],
        [None; 2]
    );
    settle("b", &[], Some(9.0));
    assert_eq!(grade(Cause::Denied, "first"), None);
    settle("c", &["a", "b"], Some(9.0));
    assert_eq!(grade(Cause::Denied, "first"), Some(9.0));
    assert_says(&course.notes(), "has no effect");
}

#[test]
fn the_desk_settles_only_the_causes_that_its_record_names() {
    let open_after = |review: Value, decisions: &str| {
        let course = Course::new("");
        course.write("decisions.toml", decisions);
        course.save("kim", record("a", &[], json!({ "review": review })));
        let report = course.marked(doubted_for(&[Cause::Build, Cause::Denied]));
        report.submissions[0].review_cause
    };
    let only = |cause: &str| json!({ "cause": cause, "also": [] });
    assert_eq!(open_after(only("build"), ""), Some(Cause::Denied));
    assert_eq!(open_after(only("denied"), ""), Some(Cause::Build));
    assert_eq!(open_after(only("denied"), "[11]\naccept = 'build'"), None);
    assert_eq!(
        open_after(json!({ "cause": "build", "also": ["denied"] }), ""),
        None
    );
    assert_eq!(
        open_after(json!({ "cause": "denied", "also": [], "score": 3 }), ""),
        None
    );
    // As 0.2.0 wrote it.
    assert_eq!(open_after(json!({ "cause": "build" }), ""), None);
}

#[test]
fn a_saved_record_that_is_damaged_is_never_skipped() {
    let course = Course::new(SETTINGS);
    course.save("kim", record("first", &[], given(&[])));
    course.save("kim", record("second", &["first"], given(&["Slow"])));
    course.save(
        "kim",
        record("third", &[], json!({ "comment": { "text": "Good" } })),
    );
    let whole = course.read("desk/kim.jsonl");
    let lines = Vec::from_iter(whole.lines());
    for index in 0..lines.len() {
        let line = lines[index];
        let mut damaged = Vec::from_iter((10..line.len()).map(|end| line[..end].to_owned()));
        for key in ["says", "student", "work"] {
            damaged.push(line.replace(key, "x"));
        }
        damaged.push(line.replace("\"says", "\0\0"));
        for (text, end) in damaged.iter().zip(["\n", "\r\n"].iter().cycle()) {
            let mut lines = lines.clone();
            lines[index] = text;
            course.write("desk/kim.jsonl", lines.join(end) + end);
            assert_says(
                &course.error(ada_and_bob()),
                &format!("kim.jsonl, line {}", index + 1),
            );
        }
    }

    // 0.2.0 wrote no space after the brace, and left no empty line after a write that was cut short.
    let old = Vec::from_iter(lines.iter().map(|line| line.replacen("{ ", "{", 1)));
    let write = |lines: &[&str]| course.write("desk/kim.jsonl", lines.join("\n") + "\n");
    let without_brace = old[2].len() - 1;
    for end in 1..without_brace {
        write(&[&old[0], &old[2][..end], &old[1]]);
        assert_eq!(course.adas_grade(), Some(27.5), "{end}");
    }
    write(&[&old[0], &old[2][..without_brace], &old[1]]);
    assert_says(&course.error(ada_and_bob()), "kim.jsonl, line 2");
    write(&[&old[0], &old[2][..without_brace], &old[2], &old[1]]);
    assert_eq!(course.adas_grade(), Some(27.5));
}

#[test]
fn a_typed_mark_waits_when_its_part_changes_in_worth() {
    let mut course = Course::new(SETTINGS);
    let mut typed = given(&[]);
    typed["part"]["typed_out_of"] = 20.into();
    course.save("kim", record("a", &[], typed));
    for (points, grade) in [(10.0, None), (30.0, None), (20.0, Some(32.5))] {
        course.settings.manual[0].points = Points(points);
        assert_eq!(course.adas_grade(), grade);
        assert_eq!(
            course.notes().contains("points have changed"),
            grade.is_none()
        );
    }
}
