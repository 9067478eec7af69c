//! The pages, in a real browser.

use model::Verdict::*;
use model::{HandedInOutput, Points, ReportKind};
use serde_json::json;

use super::chromium::Chromium;
use super::{is_installed, sample, written};

#[test]
fn the_pages_work_in_chromium() {
    if !is_installed("chromium") {
        return;
    }
    let browser = &mut Chromium::start();
    the_grid_sorts_and_filters(browser);
    links_lead_to_students_and_cases(browser);
    the_grid_filters_by_case_and_back_keeps_the_view(browser);
    failures_lead_to_their_lines(browser);
    the_keyboard_moves_in_the_grid(browser);
    a_large_class_comes_as_one_scrolls_and_all_of_it_is_searched(browser);
    long_names_differ_and_handed_in_outputs_show(browser);
    a_route_wraps_and_a_grid_does_not(browser);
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

fn choose(browser: &mut Chromium, menu: &str, value: &str) {
    browser.evaluate(&format!(
        "{{ const menu = document.getElementById('{menu}'); menu.value = '{value}';
            menu.dispatchEvent(new Event('input', {{ bubbles: true }})) }}"
    ));
}

fn the_grid_filters_by_case_and_back_keeps_the_view(browser: &mut Chromium) {
    let dir = written(&sample::class());
    browser.open(&dir.path().join("report.html"));
    choose(browser, "verdict", "TLE");
    assert_eq!(shown(browser), "12");
    choose(browser, "verdict", "");
    choose(browser, "case", "maze/2");
    assert_eq!(shown(browser), "11 12 14");
    browser.evaluate("document.querySelectorAll('#grid button')[3].click()");
    assert_eq!(shown(browser), "14 11 12");
    browser.follow("#grid tbody th a");
    browser.back();
    assert_eq!(shown(browser), "14 11 12");
    let cases = "[...document.querySelectorAll('th.case:not([hidden])')].map(it => it.innerText)";
    assert_eq!(browser.evaluate(cases), json!(["maze/2"]));
}

fn failures_lead_to_their_lines(browser: &mut Chromium) {
    let dir = written(&sample::class());
    let target = "document.querySelector(':target')";
    for (row, cause, line) in [(4, "expected ';'", 7), (1, "write past the end", 41)] {
        browser.open(&dir.path().join("report.html"));
        browser.follow(&format!("#grid tbody tr:nth-child({row}) td:last-child a"));
        let first = format!(
            "[...document.querySelectorAll('.callout a')].find(it => it.getBoundingClientRect().top >= {target}.getBoundingClientRect().top)"
        );
        let told = browser.evaluate(&format!("{first}.parentElement.innerText"));
        assert!(told.as_str().unwrap().contains(cause), "{told}");
        assert_eq!(
            browser.evaluate(&format!(
                "{first}.getBoundingClientRect().top < innerHeight"
            )),
            true
        );
        browser.evaluate(&format!("{first}.click()"));
        let marked = browser.evaluate(&format!("[{target}.innerText, {target}.className]"));
        assert_eq!(marked, json!([format!("int line{line} = {line};"), "bad"]));
    }
    browser.open(&dir.path().join("report.html"));
    browser.follow("#grid tbody tr:nth-child(2) th a");
    browser.evaluate("document.querySelector('.callout a').click()");
    let note = browser.evaluate(&format!("{target}.nextSibling.innerText"));
    assert_eq!(note, "Rule: std::stack is an STL container");
}

fn the_keyboard_moves_in_the_grid(browser: &mut Chromium) {
    let dir = written(&sample::large_class(60, |_, _| WrongAnswer));
    browser.open(&dir.path().join("report.html"));
    browser.call(
        "Emulation.setFocusEmulationEnabled",
        json!({ "enabled": true }),
    );
    browser.evaluate("document.querySelector('#grid tbody tr:last-child td:last-child a').focus()");
    for key in [["ArrowUp"; 40].as_slice(), &["ArrowLeft"; 18]].concat() {
        browser.call(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key }),
        );
    }
    let focus = "{ const it = document.activeElement, box = it.getBoundingClientRect();
        [it.closest('tr').sectionRowIndex, it.hash, getComputedStyle(it).outlineWidth,
         document.elementFromPoint(box.x + 2, box.y + 2) === it] }";
    assert_eq!(browser.evaluate(focus), json!([19, "#case-2", "3px", true]));
}

fn a_large_class_comes_as_one_scrolls_and_all_of_it_is_searched(browser: &mut Chromium) {
    let class = sample::large_class(450, |student, _| match student {
        449 => TimeLimit,
        _ => Accepted,
    });
    let (dir, last) = (written(&class), &*class.submissions[449].id);
    let count = |browser: &mut Chromium| shown(browser).split(' ').count();
    browser.open(&dir.path().join("report.html"));
    assert_eq!(count(browser), 200);
    choose(browser, "verdict", "TLE");
    assert_eq!(shown(browser), last);
    choose(browser, "verdict", "");
    browser.evaluate("document.querySelector('#rest').scrollIntoView()");
    browser.wait_for("document.querySelector('#grid tbody').rows.length === 400");
    browser.follow("#grid tbody tr:last-child a");
    browser.back();
    assert_eq!(count(browser), 400);
    browser.evaluate("document.querySelectorAll('#grid button')[4].click()");
    assert!(shown(browser).starts_with(&format!("{last} ")));
    browser.evaluate("document.querySelector('#rest').click()");
    assert_eq!(count(browser), 450);
}

fn long_names_differ_and_handed_in_outputs_show(browser: &mut Chromium) {
    let mut class = sample::class();
    let names = [
        "sample/a-corridor-with-many-turns",
        "assignment/part-1/a-corridor-with-many-turns",
        "assignment/part-2/a-corridor-with-many-turns",
    ];
    for (case, name) in class.cases.iter_mut().zip(names) {
        case.name = name.into();
    }
    class.submissions[0].handed_in_outputs = vec![HandedInOutput {
        case: names[0].into(),
        file: None,
        verdict: WrongAnswer,
        score: Points::ZERO,
        max_score: Points(5.0),
        message: None,
    }];
    let dir = written(&class);
    browser.open(&dir.path().join("report.html"));
    let labels =
        browser.evaluate("[...document.querySelectorAll('th.case')].map(it => it.innerText)");
    let short = "sample/a-co…-with-many-turns";
    assert_eq!(
        labels,
        json!([short, names[1], names[2], format!("{short} (handed in)")])
    );
    browser.follow("#grid tbody td:last-child a");
    let row = browser.evaluate("document.querySelector(':target').innerText");
    assert!(row.as_str().unwrap().contains("(no file)"));
}

fn a_route_wraps_and_a_grid_does_not(browser: &mut Chromium) {
    let mut report = sample::run(&[WrongAnswer]);
    report.cases[0].input = sample::excerpt(&format!("{}\n", "0 b ".repeat(90)).repeat(4));
    let detail = std::sync::Arc::make_mut(report.submissions[0].cases[0].detail.as_mut().unwrap());
    detail.output = sample::excerpt(&"(1,1)->".repeat(90));
    // The right route's last mark is for arriving in (4,3) from above.
    detail.picture.as_mut().unwrap().student_marks = vec![" -".into()];
    let dir = written(&report);
    browser.open(&dir.path().join("report.html"));
    let scrolls =
        "[...document.querySelectorAll('.pair pre')].map(it => it.scrollWidth > it.clientWidth)";
    assert_eq!(browser.evaluate(scrolls), json!([true, false]));
    let marks = browser.evaluate(
        "[...document.querySelectorAll('.marks')].map(it => it.getAttribute('d').split('M').pop())",
    );
    assert_eq!(marks, json!(["12 5l6 0", "25 32l0 6"]));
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
    let fits = "{ const it = document.querySelector('.grid'); it.scrollWidth <= it.clientWidth }";
    assert_eq!(browser.evaluate(fits), true);
    let controls = "document.querySelector('#controls').checkVisibility()";
    assert_eq!(browser.evaluate(controls), false);
}
