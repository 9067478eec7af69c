//! The desk's main path in a headless Firefox, which is driven through Marionette on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::mouse::button_labelled;
use super::*;

const PATIENCE: Duration = Duration::from_secs(180);
const ENTER: &str = "\u{e007}";

struct Firefox {
    process: Child,
    connection: Option<BufReader<TcpStream>>,
    /// Firefox's proxy for all but loopback. It never answers, so nothing leaves the machine.
    _dead_end: TcpListener,
    profile: TempDir,
}

impl Firefox {
    fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let dead_end = TcpListener::bind("127.0.0.1:0").unwrap();
        let preferences = json!({
            "marionette.port": 0,
            "network.proxy.type": 1,
            "network.proxy.socks": "127.0.0.1",
            "network.proxy.socks_port": dead_end.local_addr().unwrap().port(),
            "network.proxy.socks5_remote_dns": true,
            "network.proxy.failover_direct": false,
            "network.proxy.allow_bypass": false,
            "network.dns.disabled": true,
            "network.trr.mode": 5,
            "network.captive-portal-service.enabled": false,
            "network.connectivity-service.enabled": false,
        });
        let lines = preferences.as_object().unwrap().iter();
        let lines = lines.map(|(name, value)| format!("user_pref({name:?}, {value});\n"));
        fs::write(profile.path().join("user.js"), String::from_iter(lines)).unwrap();
        let process = Command::new("firefox-esr")
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path())
            .env("HOME", profile.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut firefox = Self {
            process,
            connection: None,
            _dead_end: dead_end,
            profile,
        };
        firefox.connect();
        firefox
    }

    fn connect(&mut self) {
        let port_file = self.profile.path().join("MarionetteActivePort");
        let port = || fs::read_to_string(&port_file).ok()?.trim().parse().ok();
        assert!(becomes_true(|| port().is_some()), "Firefox does not start");
        let stream = TcpStream::connect(("127.0.0.1", port().unwrap())).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        self.connection = Some(BufReader::new(stream));
        let _greeting = self.receive();
        self.call("NewSession", json!({}));
        self.call("SetWindowRect", json!({ "width": 1366, "height": 850 }));
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let connection = self.connection.as_mut().unwrap();
        let mut length = Vec::new();
        connection.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8(length).unwrap();
        let mut message = vec![0; length.trim_end_matches(':').parse().unwrap()];
        connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    #[track_caller]
    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let message = json!([0, 0, format!("WebDriver:{command}"), parameters]).to_string();
        let stream = self.connection.as_mut().unwrap().get_mut();
        write!(stream, "{}:{message}", message.len()).unwrap();
        let mut answer = self.receive();
        assert!(answer[2].is_null(), "{message}: {answer}");
        answer[3]["value"].take()
    }

    #[track_caller]
    fn evaluate(&mut self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.call("ExecuteScript", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    fn wait_for(&mut self, condition: &str) -> &mut Self {
        if !becomes_true(|| self.evaluate(condition) == true) {
            let page = self.evaluate("document.body.innerText");
            panic!("never true: {condition}\n{page}");
        }
        self
    }

    #[track_caller]
    fn sees(&mut self, selector: &str, text: &str) -> &mut Self {
        let all = format!("[...document.querySelectorAll({selector:?})]");
        self.wait_for(&format!(
            "{all}.some(element => element.textContent.includes({text:?}))"
        ))
    }

    fn types(&mut self, text: &str) -> &mut Self {
        let strokes = text
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        let keyboard = json!({ "type": "key", "id": "keys", "actions": Vec::from_iter(strokes) });
        self.call("PerformActions", json!({ "actions": [keyboard] }));
        self
    }

    /// Presses the mouse in the middle of the element that the script gives, and lets go further right.
    #[track_caller]
    fn drag(&mut self, element: &str, right: i32) -> &mut Self {
        let element = self.wait_for(&format!("!!{element}")).evaluate(element);
        let steps = json!([
            { "type": "pointerMove", "origin": element, "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": right, "y": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": steps });
        self.call("PerformActions", json!({ "actions": [mouse] }));
        self
    }

    #[track_caller]
    fn click(&mut self, selector: &str) -> &mut Self {
        self.drag(&format!("document.querySelector({selector:?})"), 0)
    }

    #[track_caller]
    fn click_button(&mut self, label: &str) -> &mut Self {
        self.drag(&button_labelled(label), 0)
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn becomes_true(mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if condition() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    false
}

#[test]
#[ignore = "slow"]
fn a_class_is_marked_by_mouse_and_keys() {
    if !have(&["firefox-esr", "cc"]) {
        return;
    }
    let lab = class();
    lab.write("class/ada-example/report.pdf", pdf_of(3));
    let desk = desk(&lab, "class");
    let page = &mut Firefox::start();
    page.call("Navigate", json!({ "url": desk.address }));
    page.sees("#total", "Not marked yet")
        .sees(".pdf-controls", "of 3");
    page.wait_for("!!document.querySelector('.pdf iframe')");
    page.click("#report .page").types("]+2");
    page.sees("#zoom", "125%").sees("#total", "So far28");
    page.wait_for("document.querySelector('#page-number').value === '2'");

    let width = page.evaluate("document.querySelector('#code').offsetWidth");
    page.drag("document.querySelector('.divider')", -100)
        .wait_for(&format!(
            "document.querySelector('#code').offsetWidth < {width} - 90"
        ));
    page.click("#code [data-line='2']").click("#comment-here");
    page.types("Needed?").click(".editor .primary");
    page.click_button("Delete").sees("#toast", "deleted");
    page.click_button("Undo")
        .sees("[data-line='2'] + .said", "Needed?");
    page.click_button("Done, next").sees("#who", "bob");

    page.types(&format!("s12,5{ENTER}wClose{ENTER}"))
        .sees("#total", "Grade12.5 /");
    page.call("Back", json!({}));
    page.sees("#who", "ada").sees("#uploads", "out of date");
    page.types("u").sees("#written", "2 grades written");
    let ada = lab.read("reports/feedback/ada-example.html");
    assert!(ada.contains("Needed?") && ada.contains("Unclear"));
    assert_eq!(grades(&lab.run("grade")), "28 12.5 null null");
}
