//! What is half typed, and what changes behind an open page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;

use super::driver::Chromium;
use super::*;

#[test]
#[ignore = "slow"]
fn half_typed_marks_and_comments_do_not_count() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class --marker kim");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.press("s 2 5 Enter Escape z")
        .sees("#toast", "Nothing to undo");
    page.press("s 2 5 Tab").sees("#toast", "“25” was not saved");
    page.sees("#state", "To mark").sees("#saved", "Saved");
    assert!(!lab.path("desk").exists());
    page.press("s 1 2 Enter").has_grade("22");
    page.press("s 1 5 Enter").has_grade("25");
    page.press("z").has_grade("22");
    page.press("s 7 Escape")
        .wait_for("document.querySelector('#marks input').value === '12'");

    let is_on_disk = |text: &str| {
        let files = || lab.text_below("desk");
        eventually("the comment is saved", || files().contains(text));
    };
    page.press("w").write("Wro");
    is_on_disk("Wro");
    page.press("Escape").sees("#toast", "dropped");
    page.press("c")
        .write("Good")
        .press("Enter")
        .sees(".said", "Good");
    page.press("c").write(", but");
    is_on_disk("Good, but");
    page.press("Escape z").sees(".said", "Good, but");
    page.press("c").write(" sl").press("Escape");
    page.sees("#saved", "Saved").has_grade("22");
    let outcome = lab.run("grade");
    let comments = outcome.student("ada-example")["mark"]["comments"]
        .as_array()
        .unwrap();
    assert_eq!(
        Vec::from_iter(comments.iter().map(|it| &it["text"])),
        ["Good, but"]
    );
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
#[ignore = "slow"]
fn a_merge_moves_no_key_and_added_work_is_noticed() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class --marker kim");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.press("i")
        .write("Mine")
        .press("Tab")
        .write("1")
        .press("Enter");
    page.sees(".item", "3Mine").sees("#saved", "Saved");
    let item = json!({ "key": "0", "part": "Code", "text": "Older", "points": -9 });
    lab.write(
        "desk/lee.jsonl",
        json!({ "id": "x", "says": { "item": item } }).to_string(),
    );
    page.sees(".item", "4Older").sees(".item", "3Mine");
    page.press("4 Enter").sees("#who", "bob").press("1 Enter");
    page.sees("#who", "cy").goes_to("ada").has_grade("20");

    lab.run("grade").exits(0);
    page.press("4").has_grade("29");
    assert_eq!(
        page.evaluate("document.querySelector('#alerts').innerText"),
        ""
    );
    lab.write("../bob.c", SUM_C)
        .run("grade --add ../bob.c")
        .exits(0);
    page.sees("#behind", "The class has changed")
        .clicks("Grade it again");
    page.sees("#written", "written").clicks("Close");
    page.wait_for("!document.querySelector('#behind')");
    page.goes_to("bob")
        .sees("#review", "Keep it for the new work");
    page.press("a").has_grade("25");
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
fn a_draft_is_pointed_out() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = Lab::of_sums(1);
    let sheet = "Identifier,Full name,Status,Grade,Maximum Grade\nParticipant 2,Bob Sample,Draft (not submitted),,1\n";
    lab.write("class/Bob Sample_2_assignsubmission_file/main.c", SUM_C)
        .write("sheet.csv", sheet);
    let desk = desk(&lab, "class --worksheet sheet.csv");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.sees("#marks", "Still a draft in Moodle");
}

#[test]
#[ignore = "slow"]
fn another_server_on_the_port_is_told_nothing_and_not_believed() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class");
    let (host, address) = (desk.host().to_owned(), desk.address.clone());
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    // Only keys make calls, so none is under way when the desk stops.
    page.evaluate("for (let timer = 0; timer < 99; timer++) clearInterval(timer)");
    page.press("1").sees("#saved", "Saved");
    drop(desk);

    let listener = TcpListener::bind(host).unwrap();
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head = Vec::from_iter(
                (&mut reader)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|it| !it.is_empty()),
            );
            if head.first().is_some_and(|it| it.starts_with("GET")) {
                let _ = sender.send((head.concat(), "a page".to_owned()));
            }
            let length = head
                .iter()
                .find_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
            let Some(length) = length else { continue };
            let mut body = String::new();
            let _ = reader.take(length).read_to_string(&mut body);
            let answer = r#"[{"course":"other","unsaved":null},null]"#;
            let _ = write!(stream, "HTTP/1.0 200 OK\r\n\r\n{answer}");
            if sender.send((head.concat(), body)).is_err() {
                break;
            }
        }
    });
    page.press("w").write("For Ada alone").press("Enter");
    page.sees("#alerts", "not this tab’s desk");
    page.press("2").sees("#unsaved", "2 changes not saved");
    for _ in 0..3 {
        let (head, body) = requests.recv_timeout(Duration::from_secs(40)).unwrap();
        assert_eq!(body, r#"{"call":"hello"}"#);
        assert!(!head.contains(&address[address.len() - 32..]));
    }
    page.sees("#unsaved", "2 changes not saved");

    // Without this, the browser asks before it reloads.
    page.evaluate("isLeaving = true");
    page.navigate("Page.reload", json!({}));
    assert!(requests.try_iter().all(|it| it.1 == r#"{"call":"hello"}"#));
}

#[test]
#[ignore = "slow"]
fn a_tab_that_lost_its_connection_comes_back_with_what_was_typed() {
    if !have(&["chromium", "cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    page.evaluate("window.fetch = () => Promise.reject()");
    page.press("s 1 2").sees("#unsaved", "1 change not saved");
    page.has_grade("22");
    assert_eq!(page.complaints, [""; 0]);
}
