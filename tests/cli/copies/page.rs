//! The page of similar submissions, in Chromium.

use serde_json::{Value, json};

use super::{class, program};
use crate::desk::driver::Chromium;
use crate::support::*;

const PAIR_IS_OPEN: &str = "document.querySelector('#pair').checkVisibility()";
const LIST_IS_OPEN: &str = "document.querySelector('#list').checkVisibility()";

fn open(lab: &Lab, address: &str) -> Chromium {
    let mut browser = Chromium::start();
    let laptop = json!({ "width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": false });
    browser.call("Emulation.setDeviceMetricsOverride", laptop);
    let focused = json!({ "enabled": true });
    browser.call("Emulation.setFocusEmulationEnabled", focused);
    let downloads = json!({ "behavior": "allow", "downloadPath": lab.path("saved") });
    browser.call("Browser.setDownloadBehavior", downloads);
    browser.open(&lab.path(&format!("reports/copies.html{address}")));
    assert_eq!(browser.complaints, [""; 0]);
    browser
}

fn click(browser: &mut Chromium, selector: &str) {
    let middle = browser.evaluate(&format!(
        "{{ const target = document.querySelector({selector:?});
            target.scrollIntoView({{ block: 'nearest' }});
            const box = target.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}"
    ));
    for kind in ["mousePressed", "mouseReleased"] {
        let event = json!({ "type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1 });
        browser.call("Input.dispatchMouseEvent", event);
    }
}

fn tab_to(browser: &mut Chromium, selector: &str) {
    let has_focus = format!("document.activeElement.matches({selector:?})");
    let is_reached = (0..80).any(|_| browser.press("Tab").evaluate(&has_focus) == true);
    assert!(is_reached, "Tab never leads to {selector}");
}

fn text_of(browser: &mut Chromium, selector: &str) -> String {
    let all = format!("[...document.querySelectorAll({selector:?})]");
    let text = browser.evaluate(&format!("{all}.map(it => it.textContent).join(' ')"));
    text.as_str().unwrap().to_owned()
}

/// The content of a file that the browser has saved.
fn saved(lab: &Lab, name_ending: &str) -> (String, String) {
    let find = || {
        let mut names = files_below(&lab.path("saved")).into_iter().map(|it| it.0);
        names.find(|name| name.ends_with(name_ending))
    };
    eventually("the pair is saved", || {
        lab.path("saved").exists() && find().is_some()
    });
    let name = format!("saved/{}", find().unwrap());
    let content = lab.read(&name);
    (name, content)
}

#[test]
fn only_what_matched_is_coloured_and_the_starter_is_the_courses() {
    if !have(&["chromium"]) {
        return;
    }
    let lab = class();
    let starter = "// Do not edit\nint given(int n) {\n  return n > 1 ? n * given(n - 1) : 1;\n}\n";
    let padding = ";\nint onlyGus = 7; // only his\nif (";
    let copied = |name| program(0, name).replace("ok", "both");
    let padded = copied("x").replace(";\nif (", padding);
    lab.write("given/main.c", starter)
        .write("class/ada/main.c", starter.to_owned() + &copied("ada"))
        .zip(
            "class/gus.zip",
            &[("sum.c", (starter.to_owned() + &padded).as_bytes())],
        );
    lab.run("copies class --starter given").exits(0);

    let browser = &mut open(&lab, "#p0");
    browser.sees("article h1", "ada and gus");
    let coloured = text_of(browser, ".source .same");
    assert!(coloured.contains("puts(\"both\")"), "{coloured}");
    for text in ["given", "edit", "only", "7", "ada1", "x1"] {
        assert!(!coloured.contains(text), "{text} in {coloured}");
    }
    let [left, right] = ["first", "last"]
        .map(|side| text_of(browser, &format!(".side:{side}-child .same")).replace(' ', ""));
    assert_eq!(left, right);
    let renamed = text_of(browser, ".source .changed");
    assert!(renamed.contains("ada1") && renamed.contains("x1") && !renamed.contains("only"));
    let starter_in_a_row = starter.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        text_of(browser, ".side:first-child .course"),
        starter_in_a_row
    );
}

#[test]
fn every_listed_pair_opens_and_its_links_lead_somewhere() {
    if !have(&["chromium"]) {
        return;
    }
    let lab = class();
    lab.run("copies class").exits(0);
    let listed: Value = serde_json::from_str(&lab.read("reports/copies.json")).unwrap();
    let pairs = listed["pairs"].as_array().unwrap();
    assert!(pairs.len() > 15);

    let browser = &mut open(&lab, "");
    click(browser, ".cluster summary");
    for (rank, pair) in pairs.iter().enumerate() {
        let [a, b] = ["a", "b"].map(|side| pair[side].as_str().unwrap());
        click(browser, &format!("#p{rank}"));
        browser
            .wait_for(PAIR_IS_OPEN)
            .sees("article h1", &format!("{a} and {b}"));
        let links = "[...document.querySelectorAll('article a')]";
        browser.wait_for(&format!(
            "{links}.every(it => document.querySelector(it.hash))"
        ));
        assert!(rank > 0 || browser.evaluate(&format!("{links}.length >= 4")) == true);
        click(browser, "#back");
        browser.wait_for(LIST_IS_OPEN);
    }
    assert_eq!(browser.complaints, [""; 0]);

    let browser = &mut open(&lab, "#p0b0-60");
    browser.wait_for("document.activeElement.id == 'p0b0-60'");
}

#[test]
fn a_pair_is_saved_and_printed_whole_and_names_nobody_else() {
    if !have(&["chromium"]) {
        return;
    }
    let lab = class();
    lab.write(
        "class/ada/long.h",
        "// filler\n".repeat(3500) + "// the very end",
    )
    .write("class/zebedee/main.c", program(0, "zeb"))
    .write("class/quentin.zip", "PK\x03\x04 cut");
    lab.run("copies class")
        .exits(0)
        .says("zebedee")
        .says("quentin");
    let is_whole_and_alone = |text: &str| {
        let is_whole = text.contains("the very end") && text.contains("recieved");
        is_whole
            && ["zeb", "quentin", "bob", "fay"]
                .iter()
                .all(|name| !text.contains(name))
    };

    let browser = &mut open(&lab, "");
    click(browser, "#p0");
    browser.sees("article h1", "ada and gus");
    browser.evaluate("window.print = () => window.isPrinted = true");
    click(browser, "#print");
    browser.wait_for("window.isPrinted");
    click(browser, "#save");
    let (name, file) = saved(&lab, "ada-and-gus.html");
    assert!(is_whole_and_alone(&file) && !file.contains("<script"));

    let is_unclipped = "[...document.querySelectorAll('.side > div')].every(it => it.scrollHeight <= it.clientHeight)";
    for page in ["reports/copies.html#p0", &name] {
        browser.add_tab();
        browser.open(&lab.path(page));
        browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
        let printed = browser.evaluate("document.title + document.body.innerText");
        assert!(is_whole_and_alone(printed.as_str().unwrap()), "{page}");
        browser.wait_for(is_unclipped);
    }
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
fn the_keyboard_opens_a_pair_crosses_a_passage_saves_and_returns() {
    if !have(&["chromium"]) {
        return;
    }
    let lab = class();
    lab.run("copies class").exits(0);
    let browser = &mut open(&lab, "");
    tab_to(browser, "#p0");
    browser
        .press("Enter")
        .wait_for("document.activeElement.matches('article h1')");
    tab_to(browser, ".source a");
    browser
        .press("Enter")
        .wait_for("document.activeElement.id.startsWith('p0b0-')");

    let control_s = json!({ "type": "keyDown", "key": "s", "modifiers": 2 });
    browser.call("Input.dispatchKeyEvent", control_s);
    saved(&lab, "ada-and-gus.html");
    browser.evaluate("history.back()");
    browser
        .wait_for(LIST_IS_OPEN)
        .wait_for("document.activeElement.id == 'p0'");
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
fn a_large_group_is_named_with_what_was_set_aside() {
    let lab = Lab::new();
    for student in 0..41 {
        let (kind, seed) = if student < 28 {
            ("same", 0)
        } else {
            ("own", student)
        };
        let name = format!("{kind}{student:02}");
        lab.write(&format!("class/{name}/main.c"), program(seed, &name));
    }
    lab.run("copies class")
        .exits(0)
        .says("28 of 41 submissions are nearly the same program")
        .says("same00, same01")
        .says("Set aside as common: 65 lines")
        .never_says("own3");
    if have(&["chromium"]) {
        let browser = &mut open(&lab, "");
        let members = text_of(browser, ".cluster.warn h3");
        assert!(members.matches("same").count() == 28 && !members.contains("own"));
        click(browser, "#common summary");
        browser.wait_for("document.querySelector('#common').innerText.includes('puts(\"ok\")')");
        click(browser, ".cluster.warn a");
        browser
            .sees("article", "28 of 41")
            .sees(".source .same", "puts(\"ok\")");
    }

    lab.write("given/main.c", program(0, "g"));
    lab.run("copies class --starter given")
        .exits(0)
        .never_says("same program");
}
