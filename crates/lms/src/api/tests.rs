use super::class::{Entry, LmsLateness};
use super::decide::{Decision, Facts, decide};
use super::sent::Sent;
use super::*;

#[test]
fn an_address_is_known_in_any_form_and_only_where_a_token_is_safe() {
    let parsed = |text| Address::parse(text).map(|address| address.to_string());
    for (typed, plain) in [
        (
            " https://LMS.example.edu:443/m/mod/assign/view.php?action=grading&id=12#top",
            "https://lms.example.edu/m/mod/assign/view.php?id=12",
        ),
        (
            "http://localhost:3000/courses/1/assignments/2/submissions/3?x=y",
            "http://localhost:3000/courses/1/assignments/2",
        ),
    ] {
        assert_eq!(parsed(typed).unwrap(), plain);
    }
    for typed in [
        "http://lms.example.edu/courses/1/assignments/2",
        "http://127.0.0.1.example.edu/courses/1/assignments/2",
        "https://ada:secret@lms.example.edu/courses/1/assignments/2",
        "https://lms.example.edu/mod/assign/view.php?id=secret",
        "https://lms.example.edu/courses/1",
        "secret",
    ] {
        let error = parsed(typed).unwrap_err().to_string();
        assert!(!error.contains("secret"), "{error}");
    }
}

/// From a text like `9 good p1`, in which `-` stands for nothing.
fn entry(text: &str) -> Entry {
    let words = Vec::from_iter(text.split(' ').map(|it| it.trim_start_matches('-')));
    Entry {
        grade: words[0].parse().ok(),
        comment: words[1].to_owned(),
        page: Some(words[2].to_owned()).filter(|page| !page.is_empty()),
    }
}

fn standing(text: &str) -> Standing {
    Standing {
        entry: entry(text),
        ..Standing::default()
    }
}

fn sent(text: &str, replacing: Option<&str>) -> Option<Sent> {
    let before = Standing::default();
    Some(Sent::new(&entry(text), replacing.map(entry), &before))
}

/// With `9 new p2` to send.
fn decision(standing: &Standing, sent: Option<Sent>, overwrites: bool) -> &'static str {
    match decide(&Facts {
        assignment: &Assignment::default(),
        standing,
        sent: sent.as_ref(),
        wanted: &entry("9 new p2"),
        counts_lateness: true,
        overwrites,
    }) {
        Decision::Send => "send",
        Decision::UpToDate => "up to date",
        Decision::Conflict(_) => "conflict",
        Decision::Frozen(_) => "frozen",
    }
}

#[test]
fn only_what_we_sent_is_replaced() {
    let earlier = || sent("5 old p1", None);
    let unfinished = || sent("7 mid p3", Some("5 old p1"));
    for (in_lms, record, expected) in [
        ("- - -", None, "send"),
        ("9 - -", None, "send"),
        ("0 - -", None, "conflict"),
        ("- hello -", None, "conflict"),
        ("5 old p1", None, "conflict"),
        ("9 new theirs", None, "up to date"),
        ("9 <p>n&#101;w</p> p2", None, "up to date"),
        ("9 new<img> p2", None, "conflict"),
        ("5 old p1", earlier(), "send"),
        ("6 old p1", earlier(), "conflict"),
        ("- old p1", earlier(), "conflict"),
        ("5 edited p1", earlier(), "conflict"),
        ("5 - p1", earlier(), "conflict"),
        ("9 new p1", sent("9 new p1", None), "send"),
        ("9 new -", sent("9 new p2", None), "send"),
        ("5 - -", unfinished(), "send"),
        ("7 old p1", unfinished(), "send"),
        ("7 mid p3", unfinished(), "send"),
        ("8 mid p3", unfinished(), "conflict"),
    ] {
        let standing = standing(in_lms);
        let found = decision(&standing, record.clone(), false);
        assert_eq!(found, expected, "{in_lms} after {record:?}");
        assert_ne!(decision(&standing, record, true), "conflict");
    }
}

#[test]
fn a_new_attempt_starts_blank() {
    let mut blank = standing("- - -");
    assert_eq!(decision(&blank, sent("5 old p1", None), false), "conflict");
    blank.stamp = Some("another".to_owned());
    assert_eq!(decision(&blank, sent("5 old p1", None), false), "send");
}

#[test]
fn hidden_feedback_is_ours_only_while_nobody_has_saved_it() {
    let hidden = |text, since| Standing {
        hidden_since: Some(since),
        ..standing(text)
    };
    let ours = |text| Some(Sent::new(&entry(text), None, &hidden(text, 100)));
    let interrupted = sent("9 new p2", Some("- - -"));
    for (standing, record, expected) in [
        (hidden("9 - -", 100), None, "conflict"),
        (hidden("9 - -", 200), ours("9 new p2"), "up to date"),
        (hidden("5 - -", 100), ours("5 old p1"), "send"),
        (hidden("5 - -", 200), ours("5 old p1"), "conflict"),
        (hidden("9 - -", 200), interrupted, "send"),
    ] {
        assert_eq!(decision(&standing, record, false), expected, "{standing:?}");
    }
}

#[test]
fn a_right_grade_is_sent_again_while_the_lms_would_deduct_from_it() {
    let mut standing = standing("9 new p2");
    standing.lateness = LmsLateness::ByTheClock;
    assert_eq!(decision(&standing, None, false), "send");
    standing.lateness = LmsLateness::SetByHand;
    assert_eq!(decision(&standing, None, false), "conflict");
    standing.frozen = Some("is excused".to_owned());
    assert_eq!(decision(&standing, None, true), "frozen");
}

#[test]
fn what_a_release_has_pulled_and_sent_is_read_whole() {
    fn assert_read_whole<T: serde::Serialize + serde::de::DeserializeOwned>(name: &str) {
        let top = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        let path = top.join("../../tests/stored/0.3.0/hw1/pulled").join(name);
        let read: T = folder::read_json(&path).unwrap().unwrap();
        let stored: serde_json::Value = folder::read_json(&path).unwrap().unwrap();
        assert_eq!(serde_json::to_value(read).unwrap(), stored);
    }
    assert_read_whole::<folder::State>(".state.json");
    assert_read_whole::<std::collections::BTreeMap<String, Sent>>(".sent.json");
}
