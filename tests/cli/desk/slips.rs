//! Slips of the hand and races between markers, with real mouse and key events.

use std::fs;

use serde_json::{Value, json};

use super::driver::Chromium;
use super::*;

const DONE: &str = "#finish button";
const FIELD: &str = "#marks input";
const FIRST_ITEM: &str = ".item button";

impl Chromium {
    /// Stops the page's clock there, so that a busy machine changes nothing.
    fn set_clock(&mut self, seconds: u32) -> &mut Self {
        self.evaluate(&format!("performance.now = () => {seconds} * 1000"));
        self
    }

    #[track_caller]
    fn has_in_field(&mut self, text: &str) -> &mut Self {
        self.wait_for(&format!(
            "document.querySelector({FIELD:?}).value === {text:?}"
        ))
    }
}

/// Another marker's file, with one finished marking of Ada's code.
fn lee_marks(lab: &Lab, items: &[&str], adjust: i32, replaces: &[Value]) {
    let part = json!({ "part": "Code", "items": items, "adjust": adjust, "done": true });
    let record = json!({ "id": "lees", "by": "lee", "student": "ada-example", "replaces": replaces, "says": { "part": part } });
    lab.write("desk/lee.jsonl", format!("{record}\n"));
}

#[test]
#[ignore = "slow"]
fn a_repeated_click_or_key_finishes_one_student() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let grades = grades_after(&class(), |page| {
        let item = page.set_clock(1).place_of(FIRST_ITEM);
        page.click_at(&item, 1)
            .click_at(&item, 2)
            .sees("#total", "25");
        let done = page.place_of(DONE);
        page.click_at(&done, 1).sees("#who", "bob");
        page.click_at(&done, 2).click_at(&done, 1).press("Enter");
        page.sees("#toast", "not marked yet")
            .sees("#progress", "1 of 4");

        page.set_clock(2).press("Enter Enter").sees("#who", "cy");
        page.press("Enter").pause().sees("#progress", "2 of 4");
        page.goes_to("dee").goes_to("cy").press("Enter");
        page.evaluate(&format!("document.querySelector({DONE:?}).focus()"));
        for kind in ["keyDown", "keyUp"] {
            let space =
                json!({ "type": kind, "key": " ", "text": " ", "windowsVirtualKeyCode": 32 });
            page.call("Input.dispatchKeyEvent", space);
        }
    });
    assert_eq!(grades, "25 20 null null");
}

#[test]
#[ignore = "slow"]
fn what_is_no_mark_keeps_the_marker_on_the_student() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let grades = grades_after(&class(), |page| {
        for text in ["8/15", "21", "-1", "8 pts"] {
            page.click(FIELD).write(text).click(DONE);
            page.sees("#toast", &format!("“{text}” was not saved"));
            page.click(FIRST_ITEM).press("Enter");
            for key in ["Enter", "1", "n"] {
                page.click("#who").press(key).pause();
            }
            page.sees("#who", "ada")
                .sees("#total", "Not marked yet")
                .has_in_field(text);
            page.press("Escape").has_in_field("");
        }
        page.click(FIELD)
            .write("8/15")
            .click(DONE)
            .write("8")
            .click(DONE);
        page.sees("#who", "bob");
    });
    assert_eq!(grades, "18 null null null");
}

#[test]
#[ignore = "slow"]
fn every_click_lands_and_every_action_can_be_undone() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let long = format!("{}{SUM_C}", "// A line\n".repeat(12));
    lab.write("class/bob/main.c", long);
    let grades = grades_after(&lab, |page| {
        page.press("2 Enter").sees("#who", "bob");
        page.click("[data-line='2']").write("Upper");
        page.click("[data-line='5']").press("z 1 g Enter");
        page.sees("[data-line='2'] + .said", "Upper")
            .sees("[data-line='5'] + .said", "z1g");
        // Saving this mark puts a box above the items.
        lab.write("marks.csv", "id,Code\nbob,3\n");
        page.has_in_field("3")
            .click(FIELD)
            .press("Escape s")
            .write("12");
        page.click(FIRST_ITEM).sees(".dispute", "and the desk 7");
        lab.write("marks.csv", "id,Code\n");
        page.has_grade("17");

        page.press("i")
            .write("Neat")
            .press("Tab")
            .write("+3")
            .press("Enter");
        page.has_grade("20").click(".item:has(.good) .edit");
        page.write("4").press("Enter").has_grade("21");
        page.click(".item:has(.good) .edit")
            .write("-4")
            .press("Enter")
            .has_grade("13");
        page.click(".edit")
            .write("1")
            .press("Enter")
            .has_grade("17");
        for (what, grade) in [
            ("changing the item “No checks”.", "13"),
            ("changing the item “Neat”.", "21"),
            ("changing the item “Neat”.", "20"),
            ("the new item “Neat”, for bob", "17"),
            ("giving “No checks”, for bob", "22"),
        ] {
            page.press("z")
                .sees("#toast", &format!("Undone: {what}"))
                .has_grade(grade);
        }
        page.press("z").sees("#toast", "the mark typed for Code");
        for left in [1, 0] {
            page.press("z").sees("#toast", "Undone: a comment, for bob");
            page.wait_for(&format!(
                "document.querySelectorAll('.said').length === {left}"
            ));
        }
        page.sees("#who", "bob");
    });
    assert_eq!(grades, "28 null null null");
}

#[test]
#[ignore = "slow"]
fn what_another_marker_saves_meanwhile_is_kept() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let grades = grades_after(&lab, |page| {
        page.press("s 1");
        lee_marks(&lab, &[], -13, &[]);
        page.has_grade("17").has_in_field("1").press("2 Enter");
        page.sees(".dispute", "lee: 7").sees(".dispute", "kim: 12");
    });
    assert_eq!(grades, "null null null null");

    fs::remove_dir_all(lab.path("desk")).unwrap();
    let grades = grades_after(&lab, |page| {
        lee_marks(&lab, &["Code: No checks"], 0, &[]);
        page.has_grade("25")
            .press("1")
            .sees("#toast", "has just been given");
        page.has_grade("25").press("1").has_grade("30");

        let mut files = files_below(&lab.path("desk")).into_iter();
        let own = files.find(|(name, _)| name.starts_with("kim")).unwrap().1;
        let own = fs::read_to_string(own).unwrap();
        let own: Value = serde_json::from_str(own.lines().next().unwrap()).unwrap();
        let later = json!({ "id": "later", "student": "ada-example", "replaces": [own["id"]], "says": null });
        lab.write("desk/max.jsonl", format!("{later}\n"));
        page.sees("#state", "To mark")
            .press("z")
            .sees("#toast", "Not undone");
    });
    assert_eq!(grades, "null null null null");
}

#[test]
#[ignore = "slow"]
fn those_alike_get_only_the_parts_that_are_chosen() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let report = "[[manual]]\nname = 'Report'\npoints = 5";
    lab.write("autograde.toml", format!("{GROUP}{SETTINGS}{report}"));
    grades_after(&lab, |page| {
        page.goes_to("bob")
            .press("1 w")
            .write("A fine report")
            .press("Enter");
        page.press("g Enter").sees("#toast", "Nobody was marked");
        page.press("g").click(".option").press("Enter");
        page.sees("#toast", "2 students marked alike");
    });
    let outcome = lab.run("grade");
    let cy = &outcome.student("cy")["mark"];
    let given = json!([
        cy["manual"][0]["score"],
        cy["manual"][1]["score"],
        cy["comments"]
    ]);
    assert_eq!(given, json!([15, null, null]));
}

#[test]
fn the_desk_asks_about_a_typed_mark_when_its_part_changes_in_worth() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let grades = grades_after(&lab, |page| {
        page.press("s 1 8 Enter Enter").sees("#who", "bob");
        page.press("s 9 Enter Enter").sees("#who", "cy");
        page.press("s 2 0 Enter").has_grade("20");
        lab.write(
            "autograde.toml",
            format!("{GROUP}{}", SETTINGS.replace("20", "10")),
        );
        page.sees(".dispute", "20 was typed when this part was worth 20");
        page.goes_to("ada").clicks("Scale it to 9").has_grade("19");
        page.goes_to("bob").clicks("Keep 9").has_grade("9");
    });
    assert_eq!(grades, "19 9 null null");
}

#[test]
fn a_typed_mark_is_no_bonus_once_its_deduction_is_taken_back() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let grades = grades_after(&class(), |page| {
        page.press("1 s 1 9 Enter").has_grade("29");
        page.press("1").has_grade("30");
        page.press("2").has_grade("28");
        page.goes_to("bob").press("1 s 1 9 Enter").has_grade("19");
        page.press("1").has_grade("20");
    });
    assert_eq!(grades, "28 20 null null");
}

#[test]
#[ignore = "slow"]
fn accepting_a_cause_for_all_leaves_their_other_causes_open() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = Lab::of_sums(1);
    let unclear = format!("{SUM_C}#ifdef DEBUG\nvoid look(void) {{ system(\"ls\"); }}\n#endif\n");
    lab.settings("[rules]\nforbid_functions = ['system']\npenalty = { forbid_functions = 1 }")
        .write("class/ada/one.c", SUM_C)
        .write("class/ada/two.c", format!("{SUM_C}//"))
        .write("class/bob/one.c", &unclear)
        .write("class/bob/two.c", format!("{unclear}//"));
    let grades = grades_after(&lab, |page| {
        page.clicks("Accept all 2 with this cause").has_grade("1");
        page.goes_to("bob").sees("#state", "To review");
        page.sees("#saved", "Saved");
        let outcome = lab.run("grade");
        assert_eq!(outcome.student("bob")["review_cause"], "rule");
        page.press("a").has_grade("1");
    });
    assert_eq!(grades, "1 1");

    fs::remove_dir_all(lab.path("desk")).unwrap();
    assert_eq!(super::grades(&lab.run("grade --accept main")), "1 null");
    assert_eq!(super::grades(&lab.run("grade --accept rule")), "1 1");
}

#[test]
#[ignore = "slow"]
fn a_regrade_waits_for_the_comment_that_is_being_typed() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let grades = grades_after(&class(), |page| {
        page.press("w").write("See line ");
        // As another tab's "Write uploads" does.
        page.evaluate("import('/store.js').then(async store => { await store.call({ call: 'grade' }); await store.sync(); window.isRegraded = true })");
        page.wait_for("window.isRegraded === true").pause().pause();
        page.press("1 Enter").sees(".said", "See line 1");
    });
    assert_eq!(grades, "null null null null");
}
