use std::fs;

use serde_json::json;

use super::driver::Chromium;
use super::*;

impl Chromium {
    #[track_caller]
    pub fn clicks(&mut self, label: &str) -> &mut Self {
        let all = "[...document.querySelectorAll('button')]";
        let click = format!("{all}.find(it => it.textContent.includes({label:?})).click()");
        self.sees("button", label).evaluate(&click);
        self
    }

    /// Waits until the server has given this grade.
    #[track_caller]
    pub fn has_grade(&mut self, grade: &str) -> &mut Self {
        self.sees("#total", &format!("Grade{grade} /"))
    }

    #[track_caller]
    pub fn goes_to(&mut self, name: &str) -> &mut Self {
        self.press("l")
            .write(name)
            .press("Enter")
            .sees("#who", name)
    }
}

#[test]
#[ignore = "slow"]
fn the_example_is_marked_from_download_to_upload_by_keys() {
    if !have(&["chromium", "g++"]) {
        return;
    }
    let lab = Lab::of_example("examples/grid-maze");
    let blank = lab.read("marks.csv");
    let desk = desk(&lab, "download.zip --worksheet from-moodle.csv");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.sees("#who", "Dee Crash")
        .sees("#results", "0 of 3 cases passed")
        .sees("#automatic", "3 of 3 handed-in outputs right");
    page.wait_for("!!document.querySelector('#report iframe')");
    page.press("5 j j j c")
        .write("Check <this> index")
        .press("Enter");
    page.press("w").write("Nearly there").press("Enter Enter");

    page.sees("#who", "Gus Truncated")
        .sees("#review", "To review");
    page.press("Enter").sees("#toast", "nothing to read");
    page.press("a")
        .write("0")
        .press("Tab")
        .write("The archive is damaged");
    page.press("Enter").sees("#marks", "Settled");
    page.press("s")
        .write("10")
        .press("Enter")
        .write("2,5")
        .press("Enter");
    page.has_grade("12.5").sees("#progress", "7 of 7");

    page.goes_to("Bob").sees("#results", "A right route");
    page.has_grade("67").press("3").has_grade("62");
    assert_eq!(lab.read("marks.csv"), blank);
    let typed = blank.replace("Bob Leaving,,", "Bob Leaving,55,");
    lab.write("marks.csv", &typed);
    page.sees(".dispute", "marks.csv says 55, and the desk 50");
    page.press("o").has_grade("62");
    page.press("u").sees("#written", "7 grades written");

    let sheet = lab.read("reports/from-moodle.csv");
    let cells = sheet.lines().filter_map(|it| it.split(',').nth(4));
    assert_eq!(
        Vec::from_iter(cells)[1..],
        ["100", "62", "40", "85", "65", "80", "12.5", ""]
    );
    let feedback = lab.read("reports/feedback/Dee-Crash-104.html");
    for text in [
        "Check &lt;this&gt; index",
        "Nearly there",
        "No analysis of the running time",
    ] {
        assert!(feedback.contains(text), "{text}");
    }
    assert_eq!(lab.read("marks.csv"), typed);
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
#[ignore = "slow"]
fn items_comments_groups_and_reviews() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.press("h").sees("#code", "By ▒▒▒");
    page.wait_for(
        "!/ada/i.test(document.title + document.body.innerText + location.hash.slice(65))",
    );
    page.press("h").sees("#code", "By Ada-Example");

    page.press("i")
        .write("Elegant")
        .press("Tab")
        .write("+3")
        .press("Enter");
    page.sees("[aria-pressed=true]", "Elegant+3");
    page.press("w")
        .write("Well done")
        .press("Enter Enter")
        .sees("#who", "bob");
    page.press("w")
        .write("wel")
        .press("ArrowDown Enter")
        .sees(".said", "Well done");
    page.press("1 2 z")
        .sees("#alike", "cy")
        .press("g")
        .has_grade("15");
    page.press("n")
        .sees("#who", "dee")
        .press("a Enter")
        .sees("#progress", "4 of 4");

    page.evaluate("document.querySelector('.edit').click()");
    page.sees("dialog", "the marks of 2 students")
        .write("7")
        .press("Enter");
    page.goes_to("cy")
        .has_grade("13")
        .sees(".said", "Well done");
    let outcome = lab.run("grade");
    assert_eq!(grades(&outcome), "33 13 13 20");
    let rubric = &outcome.student("bob")["mark"]["manual"][0]["rubric"];
    assert_eq!(*rubric, json!([{ "text": "No checks", "points": -7 }]));
    assert!(!lab.path("decisions.toml").exists());

    page.press("l").evaluate(
        "const share = document.querySelector('[name=share]');
        share.value = '2/2'; share.dispatchEvent(new Event('change'))",
    );
    let listed =
        "[...document.querySelectorAll('.students p > :first-child')].map(it => it.textContent)";
    assert_eq!(page.evaluate(listed), json!(["bob", "dee"]));
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
#[ignore = "slow"]
fn two_tabs_a_restart_and_a_failing_disk_lose_nothing() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let first = desk(&lab, "class --marker kim");
    let port = first.host().rsplit(':').next().unwrap().to_owned();
    let page = &mut Chromium::start();
    page.sit_at(&first);
    let mut other_tab = page.tab.clone();
    page.add_tab();
    page.sit_at(&first);
    let mut switch = |page: &mut Chromium| std::mem::swap(&mut page.tab, &mut other_tab);

    // A comment is saved before it is ended.
    page.press("c").write("Half a thou");
    switch(page);
    page.sees(".said", "Half a thou");

    first.freeze();
    page.press("1");
    switch(page);
    page.press("Enter 2");
    drop(first);
    for _ in 0..2 {
        switch(page);
        page.sees("#unsaved", "1 change not saved");
    }
    let second = desk(&lab, &format!("--marker kim --port {port}"));
    let waiting = page.tab.clone();
    page.add_tab();
    page.sit_at(&second);
    page.tab = waiting;
    page.sees(".dispute", "marked twice")
        .sees(".said", "Half a thou")
        .sees("#total", "So far, without Code10 /");
    page.press("Enter").sees("#toast", "First choose");
    lab.run("grade")
        .says("two markers or tabs gave different marks");
    switch(page);
    page.clicks("kim: 15 (No checks)")
        .press("Enter")
        .sees("#who", "bob");
    page.sees("#saved", "Saved");

    // With a file in the folder's place, nothing can be written.
    fs::rename(lab.path("desk"), lab.path("away")).unwrap();
    lab.write("desk", "");
    page.press("2 Enter").sees("#alerts", "cannot write");
    fs::remove_file(lab.path("desk")).unwrap();
    fs::rename(lab.path("away"), lab.path("desk")).unwrap();
    page.sees("#saved", "Saved").sees("#who", "cy");

    lab.write("marks.csv", "id,Code\ncy,oops\n");
    page.sees("#alerts", "\"oops\" is not a mark");
    lab.write("marks.csv", "id,Code\ncy,4\n");
    page.has_grade("4");
    drop(second);
    assert_eq!(grades(&lab.run("grade")), "25 18 4 null");
}

#[test]
#[ignore = "slow"]
fn a_students_files_stay_data() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let markup = "<img src=x onerror=\"top.ran = 1\"><script>top.ran = 1</script>";
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9' onload='top.ran = 1'/>";
    lab.write("class/ada-example/<b id=ran>.html", markup)
        .write("class/ada-example/a.txt", markup)
        .write("class/ada-example/b.svg", svg)
        .write("class/ada-example/c.pdf", format!("{markup}%PDF-1.4"));
    let desk = desk(&lab, "class");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.sees("#code", "<b id=ran>.html").sees("#code", markup);
    page.wait_for("document.querySelector('#report iframe')?.contentDocument?.contentType === 'application/pdf'");
    page.press("r").sees("#report", markup);
    page.press("r")
        .wait_for("document.querySelector('#report img')?.naturalWidth === 9");
    assert_eq!(page.evaluate("typeof ran + document.cookie"), "undefined");
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
#[ignore = "slow"]
fn an_adjustment_a_removed_item_and_a_settlement_can_be_taken_off() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.press("?")
        .sees("dialog", "Write a general comment")
        .press("Escape");

    page.press("1 s").write("12").press("Enter").has_grade("22");
    page.sees("#marks", "Adjusted by −3");
    page.clicks("Remove").has_grade("25");

    let reworded = SETTINGS.replace("No checks", "Unchecked");
    lab.write("autograde.toml", format!("{GROUP}{reworded}"));
    page.sees(".dispute", "No longer in the rubric: Code: No checks");
    page.clicks("Take it off").has_grade("30");

    page.goes_to("dee").press("a").sees("#marks", "Settled");
    page.clicks("Reopen").sees("#review", "To review");
    assert_eq!(page.complaints, [""; 0]);
}
