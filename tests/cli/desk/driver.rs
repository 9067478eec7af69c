//! A running desk, and a marker's hands on Chromium. The benchmark uses it too.

#[allow(dead_code, reason = "the report pages' tests use the rest")]
#[path = "../../../crates/grades/src/report/tests/chromium.rs"]
pub mod chromium;

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

pub use chromium::Chromium;
use serde_json::json;

/// Dropping it is `kill -9`.
pub struct Desk {
    process: Child,
    _output: BufReader<ChildStdout>,
    pub address: String,
}

impl Desk {
    pub fn start(mut command: Command) -> Self {
        let command = command.stdout(Stdio::piped()).stderr(Stdio::inherit());
        let mut process = command.spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        let address = line.strip_prefix("The marking desk is at ").expect(&line);
        Self {
            address: address.trim().to_owned(),
            process,
            _output: output,
        }
    }

    /// Calls then wait for an answer that never comes.
    #[allow(dead_code, reason = "the benchmark's desk keeps running")]
    pub fn freeze(&self) {
        let id = rustix::process::Pid::from_child(&self.process);
        rustix::process::kill_process(id, rustix::process::Signal::STOP).unwrap();
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Chromium {
    pub fn sit_at(&mut self, desk: &Desk) {
        let laptop =
            json!({ "width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", laptop);
        self.call(
            "Emulation.setFocusEmulationEnabled",
            json!({ "enabled": true }),
        );
        self.navigate("Page.navigate", json!({ "url": desk.address }));
        self.wait_for("!!document.querySelector('#who')");
    }

    /// The keys' names, with spaces between them.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            let (code, text) = match key {
                "Enter" => (13, "\r"),
                "Escape" => (27, ""),
                "Tab" => (9, ""),
                _ => (0, if key.len() == 1 { key } else { "" }),
            };
            for (kind, text) in [("keyDown", text), ("keyUp", "")] {
                let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.call("Input.insertText", json!({ "text": text }));
        self
    }

    #[track_caller]
    pub fn sees(&mut self, selector: &str, text: &str) -> &mut Self {
        let all = format!("[...document.querySelectorAll({selector:?})]");
        self.wait_for(&format!(
            "{all}.some(it => it.textContent.includes({text:?}))"
        ))
    }
}
