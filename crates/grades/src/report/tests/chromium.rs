//! A headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads commands from descriptor 3 and answers on 4. It can reach no host but loopback.
const LAUNCH: &str = "exec chromium --headless --no-sandbox --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \
    --disable-dev-shm-usage --remote-debugging-pipe --user-data-dir=\"$1\" about:blank \
    3<&0 4>&1 </dev/null >/dev/null 2>&1";
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Chromium {
    process: Child,
    messages: Receiver<Value>,
    last_id: u64,
    /// The session that calls go to.
    pub tab: Value,
    loaded: bool,
    /// Console messages, uncaught exceptions and refusals under the page's policy.
    pub complaints: Vec<String>,
    _profile: TempDir,
}

impl Chromium {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", LAUNCH, "sh"]).arg(profile.path());
        let mut process = (shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            for message in answers.split(0).map_while(Result::ok) {
                let _ = sender.send(serde_json::from_slice(&message).unwrap());
            }
        });
        let mut browser = Self {
            process,
            messages,
            last_id: 0,
            tab: Value::Null,
            loaded: false,
            complaints: Vec::new(),
            _profile: profile,
        };
        browser.add_tab();
        browser
    }

    pub fn add_tab(&mut self) {
        self.tab = Value::Null;
        let target = self.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        self.tab = self.call("Target.attachToTarget", attach)["sessionId"].take();
        for method in ["Page.enable", "Runtime.enable", "Log.enable"] {
            self.call(method, json!({}));
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut answer = self.ask(method, params);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if !self.tab.is_null() {
            command["sessionId"] = self.tab.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{command}\0").unwrap();
        loop {
            let message = self.receive();
            if message["id"] == self.last_id {
                return message;
            }
        }
    }

    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE).unwrap();
        match message["method"].as_str().unwrap_or("") {
            "Page.loadEventFired" => self.loaded = true,
            "Log.entryAdded" | "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" => {
                self.complaints.push(message["params"].to_string());
            }
            _ => {}
        }
        message
    }

    pub fn open(&mut self, page: &Path) {
        let url = format!("file://{}", page.display());
        self.navigate("Page.navigate", json!({ "url": url }));
    }

    /// Clicks a link to another page.
    pub fn follow(&mut self, selector: &str) {
        let click = format!("document.querySelector({selector:?}).click()");
        self.navigate("Runtime.evaluate", json!({ "expression": click }));
    }

    /// Goes back, to a page that is loaded anew, as one from a file always is.
    pub fn back(&mut self) {
        self.navigate(
            "Runtime.evaluate",
            json!({ "expression": "history.back()" }),
        );
    }

    pub fn navigate(&mut self, method: &str, params: Value) {
        self.loaded = false;
        let answer = self.ask(method, params);
        let (result, error) = (&answer["result"], &answer["error"]);
        // A page may be gone before it has answered the script that left it.
        let has_left = error["message"] == "Inspected target navigated or closed";
        assert!(error.is_null() || has_left, "{method}: {answer}");
        assert!(
            result["exceptionDetails"].is_null() && result["errorText"].is_null(),
            "{result}"
        );
        while !self.loaded {
            self.receive();
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) -> &mut Self {
        let started = Instant::now();
        // While one page follows another, there is no answer.
        let asked = json!({ "expression": condition });
        while self.ask("Runtime.evaluate", asked.clone())["result"]["result"]["value"] != true {
            if started.elapsed() > Duration::from_secs(40) {
                let page = self.evaluate("document.body.innerText");
                panic!("never true: {condition}\n{page}\n{:?}", self.complaints);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        self
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        let params = json!({ "expression": script, "returnByValue": true });
        let mut result = self.call("Runtime.evaluate", params);
        let thrown = &result["exceptionDetails"];
        assert!(thrown.is_null(), "{script}: {thrown} {:?}", self.complaints);
        result["result"]["value"].take()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Chromium shuts down when its pipe closes.
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(PATIENCE).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
