//! The jobs of a marker who has read no manual, by mouse and by keyboard.

use serde_json::json;

use super::driver::Chromium;
use super::*;

impl Chromium {
    #[track_caller]
    fn sees_no(&mut self, selector: &str) -> &mut Self {
        self.wait_for(&format!("!document.querySelector({selector:?})"))
    }

    fn measure(&mut self, selector: &str, property: &str) -> f64 {
        let script = format!("document.querySelector({selector:?}).{property}");
        self.evaluate(&script).as_f64().unwrap()
    }

    #[track_caller]
    fn has_size(&mut self, selector: &str, property: &str, pixels: f64) -> &mut Self {
        self.wait_for(&format!(
            "Math.abs(document.querySelector({selector:?})?.{property} - {pixels}) < 3"
        ))
    }

    /// The number is right, and a viewer shows that page.
    #[track_caller]
    fn is_on_page(&mut self, number: u32) -> &mut Self {
        self.wait_for(&format!(
            "document.querySelector('#page-number')?.value === '{number}'
                && !!document.querySelector('.pdf > :nth-child({number}) [src*=\"#page={number}&\"]')"
        ))
    }

    fn goes(&mut self, way: &str) -> &mut Self {
        self.evaluate(&format!("history.{way}()"));
        self
    }
}

#[test]
#[ignore = "slow"]
fn a_student_is_marked_with_the_mouse_alone() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let grades = grades_after(&class(), |page| {
        page.sees("#total", "Not marked yet– / 30")
            .sees(".part", "Unmarked; “Done” gives 20")
            .sees("#uploads", "up to date");
        page.click_middle("[data-line='2']")
            .click_middle("#comment-here");
        page.write("Needed?").click_middle(".editor .primary");
        page.sees("[data-line='2'] + .said", "Needed?")
            .sees("#uploads", "out of date");
        page.click_button("Edit")
            .write(" No")
            .click_button("Cancel");
        page.sees("#toast", "dropped").click_button("Delete");
        page.sees_no(".said").click_button("Undo");
        page.sees("[data-line='2'] + .said", "Needed?");

        page.click_button("General comment").write("Oops");
        page.click_middle(".editor .primary");
        page.click_middle("#general .said").write("!");
        page.click_middle(".editor .buttons > :last-child");
        page.sees_no("#general .said");

        page.click("#marks input").write("7").click("#who");
        page.has_grade("17").click_button("Undo");
        page.sees("#total", "Not marked yet");
        page.click("#marks input").write("17,5");
        page.click_button("Done, next").sees("#who", "bob");
        page.click_button("Write uploads")
            .sees("#written", "1 grade written");
        page.click_button("Close").sees("#uploads", "up to date");
    });
    assert_eq!(grades, "27.5 null null null");
}

#[test]
#[ignore = "slow"]
fn a_comment_is_deleted_by_key_and_back_goes_to_the_previous_student() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let grades = grades_after(&class(), |page| {
        page.press("c").write("Why?").press("Enter");
        page.sees(".said", "Why?").press("Delete").sees_no(".said");
        page.press("z").sees(".said", "Why?");

        page.goes_to("dee").goes_to("bob").press("s 9");
        page.goes("back").sees("#who", "dee");
        page.sees("#saved", "Saved");
        page.navigate("Page.reload", json!({}));
        page.sees("#who", "dee").goes("back").sees("#who", "ada");
        page.goes("forward").sees("#who", "dee");
    });
    assert_eq!(grades, "null 9 null null");
}

#[test]
#[ignore = "slow"]
fn back_still_works_after_a_restart() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let first = desk(&lab, "class");
    let port = first.host().rsplit(':').next().unwrap().to_owned();
    let page = &mut Chromium::start();
    page.sit_at(&first);
    page.goes_to("bob").goes_to("cy");
    drop(first);
    page.sees("#unsaved", "is saved");
    let second = desk(&lab, &format!("--port {port}"));
    let waiting = page.tab.clone();
    page.add_tab();
    page.sit_at(&second);
    page.tab = waiting;
    page.sees("#who", "cy").goes("back").sees("#who", "bob");
    page.press("s 9 Enter").has_grade("9");
}

#[test]
#[ignore = "slow"]
fn a_pdf_is_read_and_the_panes_are_resized() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    lab.write("class/bob/report.pdf", pdf_of(12));
    grades_after(&lab, |page| {
        page.goes_to("bob").sees(".pdf-controls", "of 12");
        page.is_on_page(1).click_button("Next page").is_on_page(2);
        let height = page.measure(".pdf > div", "offsetHeight");
        page.turn_wheel("#report .page", height * 2.0).is_on_page(4);
        page.click_button("Zoom in").sees("#zoom", "125%");
        page.has_size(".pdf > div", "offsetHeight", height * 1.25);
        page.is_on_page(4).click("#page-number").press("1 2 Enter");
        page.is_on_page(12).sees("#total", "Not marked yet");

        page.click_middle("#report .page").press("[ -");
        page.has_size(".pdf > div", "offsetHeight", height);
        let top = page.is_on_page(11).measure("#report .page", "scrollTop");
        page.press("ArrowDown")
            .has_size("#report .page", "scrollTop", top + 50.0);
        page.press("1").sees("#total", "So far15");
        page.press("c").write("No figure").press("Enter");
        page.sees("#general .said", "No figure");

        let code = page.measure("#code", "offsetWidth");
        let side = page.measure("#side", "offsetWidth");
        let results = page.measure("#results", "offsetHeight");
        page.drag("[aria-controls=results]", 0.0, -100.0)
            .drag("[aria-controls=code]", -150.0, 0.0)
            .drag("[aria-controls=side]", -40.0, 0.0)
            .is_on_page(11);
        page.press("d ArrowRight d ArrowUp Escape");
        page.navigate("Page.reload", json!({}));
        page.has_size("#code", "offsetWidth", code - 150.0 + 32.0)
            .has_size("#side", "offsetWidth", side + 40.0)
            .has_size("#results", "offsetHeight", results - 100.0 - 32.0);

        page.is_on_page(1).click_button("Layout").press("v");
        page.wait_for("!document.querySelector('#report .page').checkVisibility()");
        page.click_button("report.pdf")
            .wait_for("document.querySelector('#report .page').offsetHeight > 200");
    });
}

#[test]
#[ignore = "slow"]
fn other_markers_and_their_uploads_are_noticed() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let kims = desk(&lab, "class --marker kim");
    let lees = desk(&lab, "--marker lee");
    let (kim, lee) = (&mut Chromium::start(), &mut Chromium::start());
    kim.sit_at(&kims);
    lee.sit_at(&lees);
    lee.goes_to("ada");
    kim.sees("#presence", "lee has this student open");
    lee.goes_to("bob");
    kim.sees_no("#presence").press("n").sees("#who", "cy");
    kim.press("l")
        .sees(".students p", "boblee has this student open");

    lee.press("s 9 Enter");
    kim.sees("#uploads", "out of date");
    lab.run("grade");
    kim.sees("#uploads", "up to date");
}

#[test]
#[ignore = "slow"]
fn a_kept_comment_follows_its_code_or_says_where_it_was() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let (kept, fixed) = ("int unused_counter_of_sums = 0;\n", "int zzz = 1;\n");
    lab.write("class/ada-example/main.c", format!("{kept}{fixed}{SUM_C}"));
    let places = || {
        let outcome = lab.run("grade");
        let comments = &outcome.student("ada-example")["mark"]["comments"];
        let comments = comments.as_array().unwrap().iter();
        json!(Vec::from_iter(
            comments.map(|it| [&it["line"], &it["text"]])
        ))
    };
    let lost = "Rename\n(Written on line 2 of an earlier version: int zzz = 1;)";
    grades_after(&lab, |page| {
        page.press("c").write("Unused").press("Enter");
        page.press("j c").write("Rename").press("Enter");
        page.sees(".said", "Rename").sees("#saved", "Saved");
        lab.write("class/ada-example/main.c", format!("//\n//\n{kept}{SUM_C}"));
        page.press("u").sees("#written", "written").press("Escape");
        page.sees("[data-line='3'] + .said", "Unused")
            .sees("#general .said", "line 2 of an earlier version");
        page.click_button("Keep it for the new work");
        page.sees_no("#review").sees("#saved", "Saved");
        assert_eq!(places(), json!([[null, lost], [3, "Unused"]]));

        page.click_middle("[data-line='3'] + .said").write("!");
        page.press("Enter").sees(".said", "Unused!");
    });
    lab.write("class/ada-example/main.c", format!("{SUM_C}{kept}"));
    lab.run("grade");
    lab.run("grade --accept new-work");
    let last = SUM_C.lines().count() + 1;
    assert_eq!(places(), json!([[null, lost], [last, "Unused!"]]));
}

#[test]
#[ignore = "slow"]
fn names_are_found_without_accents_and_numbers_are_hidden() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = Lab::of_sums(1);
    let folder = "class/Łukasz Søren Núñez_2_assignsubmission_file";
    let source = format!("// By B7654321: NUNEZ, lukasz_soren\n{SUM_C}");
    lab.settings(&format!("[rules]\narchive_name = 'hw3'\n{SETTINGS}"))
        .write("class/Ada_1_assignsubmission_file/A1234567.zip", "damaged")
        .zip(
            &format!("{folder}/B7654321_hw.zip"),
            &[("main.c", source.as_bytes())],
        );
    grades_after(&lab, |page| {
        page.sees("#review", "A1234567.zip")
            .press("h")
            .sees("#review", "A▒▒▒.zip");
        page.press("h l").write("lukasz SOREN nunez").press("Enter");
        page.sees("#who", "Łukasz")
            .sees("#results", "B7654321_hw.zip");
        page.press("h").sees("#code", "By B▒▒▒: ▒▒▒");
        page.wait_for("!/7654321/.test(document.body.textContent)");

        let differing = |id: &str, adjust: i32| {
            let part = json!({ "part": "Code", "items": [], "adjust": adjust, "done": true });
            json!({ "id": id, "student": "2", "says": { "part": part } })
        };
        let lines = format!("{}\n{}\n", differing("a", -1), differing("b", -2));
        lab.write("desk/lee.jsonl", lines);
        page.sees("#state", "Marks differ").press("l");
        page.sees("dialog code", "autograde mark");
        page.wait_for("!document.body.textContent.includes('`')");
    });
}
