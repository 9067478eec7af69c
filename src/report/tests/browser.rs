//! The pages, in a real browser.

use serde_json::json;

use super::chromium::Chromium;
use super::{is_installed, sample, written};
use crate::model::ReportKind;
use crate::model::Verdict::*;

#[test]
fn the_pages_work_in_chromium() {
    if !is_installed("chromium") {
        return;
    }
    let browser = &mut Chromium::start();
    the_grid_sorts_and_filters(browser);
    links_lead_to_students_and_cases(browser);
    a_students_text_stays_text(browser);
    pages_fit_a_phone_and_need_no_script(browser);
    assert_eq!(browser.complaints, [""; 0]);
}

/// The ids in the grid's visible rows.
fn shown(browser: &mut Chromium) -> String {
    let script = "[...document.querySelectorAll('#grid tbody small')]
        .filter(id => id.checkVisibility()).map(id => id.textContent).join(' ')";
    browser.evaluate(script).as_str().unwrap().to_owned()
}

fn the_grid_sorts_and_filters(browser: &mut Chromium) {
    let dir = written(&sample::class());
    browser.open(&dir.path().join("report.html"));
    assert_eq!(shown(browser), "11 12 13 14 15 16");
    assert_eq!(browser.complaints, [""; 0]);
    let top = browser.evaluate("document.body.innerText");
    assert!(
        top.as_str()
            .unwrap()
            .starts_with("This page is not for students.")
    );

    // By keyboard. As numbers 4.5 comes before 13, and no grade is not a zero.
    browser.evaluate("document.querySelectorAll('#grid button')[3].focus()");
    for expected in ["14 13 11 12 15 16", "11 13 14 12 15 16"] {
        let enter = json!({ "type": "keyDown", "key": "Enter", "text": "\r" });
        browser.call("Input.dispatchKeyEvent", enter);
        assert_eq!(shown(browser), expected);
    }
    browser.evaluate("document.querySelectorAll('#grid button')[5].click()");
    assert_eq!(shown(browser), "14 11 12 13 15 16");

    browser.evaluate("document.querySelector('#find').focus()");
    browser.call("Input.insertText", json!({ "text": "eva" }));
    assert_eq!(shown(browser), "15");
    browser.evaluate("document.querySelector('.group button').click()");
    assert_eq!(shown(browser), "11 12");
    browser.evaluate(
        "const menu = document.querySelector('#show'); menu.value = 'missing';
         menu.dispatchEvent(new Event('input', { bubbles: true }))",
    );
    assert_eq!(shown(browser), "16");
    assert_eq!(
        browser.evaluate("document.querySelector('#count').value"),
        "1 of 6"
    );
}

fn links_lead_to_students_and_cases(browser: &mut Chromium) {
    let dir = written(&sample::class());
    let page = dir.path().join("report.html");
    browser.open(&page);
    let paths = browser.evaluate("[...document.links].map(link => decodeURI(link.pathname))");
    for path in paths.as_array().unwrap() {
        assert!(std::fs::exists(path.as_str().unwrap()).unwrap(), "{path}");
    }
    browser.follow("#grid tbody tr:nth-child(3) th a");
    assert_eq!(
        browser.evaluate("document.title"),
        "Homework 3: Maze: 王 小明"
    );

    browser.open(&page);
    browser.follow("#grid tbody tr:nth-child(1) td:last-child a");
    let target = browser.evaluate("document.querySelector(':target').innerText");
    assert!(target.as_str().unwrap().contains(sample::SECRET));
    browser.follow(".staff a");
    assert_eq!(
        browser.evaluate("document.title"),
        "Homework 3: Maze: Ada Example"
    );

    // The fifth failure starts folded, and a link to it unfolds it.
    let dir = written(&sample::run(&[WrongAnswer; 5]));
    browser.open(&dir.path().join("report.html"));
    let is_drawn = "document.querySelector('#case-5 svg .fault').checkVisibility()";
    assert_eq!(browser.evaluate(is_drawn), false);
    browser.evaluate("document.querySelector('a[href=\"#case-5\"]').click()");
    assert_eq!(browser.evaluate(is_drawn), true);
}

fn a_students_text_stays_text(browser: &mut Chromium) {
    for (kind, scripts) in [(ReportKind::Run, 0), (ReportKind::Class, 1)] {
        let dir = written(&sample::awkward(kind));
        browser.open(&dir.path().join("report.html"));
        assert_eq!(browser.evaluate("document.scripts.length"), scripts);
        let text = browser.evaluate("document.body.innerText");
        let expected = r#"\x1b[31m\x00 ]]> "'></pre><script>alert(1)</script>"#;
        assert!(text.as_str().unwrap().contains(expected));
    }
}

fn pages_fit_a_phone_and_need_no_script(browser: &mut Chromium) {
    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true });
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    browser.call(
        "Emulation.setScriptExecutionDisabled",
        json!({ "value": true }),
    );
    let dir = written(&sample::class());
    for page in ["staff/Ada-Example-11.html", "report.html"] {
        browser.open(&dir.path().join(page));
        let width = browser.evaluate("document.documentElement.scrollWidth");
        assert_eq!(width, 360, "{page}");
    }
    assert_eq!(shown(browser), "11 12 13 14 15 16");
    let controls = "document.querySelector('#controls').checkVisibility()";
    assert_eq!(browser.evaluate(controls), false);
}
