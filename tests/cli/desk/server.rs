use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::*;

impl Desk {
    fn token(&self) -> &str {
        &self.address.rsplit('#').next().unwrap()[..32]
    }

    fn proof(&self) -> &str {
        &self.address.rsplit('#').next().unwrap()[32..]
    }

    fn ask(&self, start: &str, headers: &[&str], body: &Value) -> String {
        let mut stream = TcpStream::connect(self.host()).unwrap();
        let (headers, body) = (headers.join("\r\n"), body.to_string());
        let length = body.len();
        let head = format!("{start} HTTP/1.0\r\n{headers}\r\nContent-Length: {length}");
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    fn call(&self, body: Value) -> String {
        let bearer = format!("Authorization: Bearer {}", self.token());
        self.ask("POST /call", &["Host: localhost", &bearer], &body)
    }
}

#[test]
fn only_its_own_page_with_the_token_gets_in() {
    if !have(&["cc"]) {
        return;
    }
    let lab = class();
    let desk = desk(&lab, "class");
    assert!(desk.host().starts_with("127.0.0.1:"));
    let (bearer, cookie) = (
        &*format!("Authorization: Bearer {}", desk.token()),
        &*format!("Cookie: token={}", desk.token()),
    );
    let view = json!({ "call": "student", "student": "bob" });
    for (headers, status) in [
        (
            &["Host: localhost:9", "Origin: http://localhost:9", bearer][..],
            "200",
        ),
        (&["Host: [::1]:9", bearer], "200"),
        (&["Host: localhost"], "401"),
        (&["Host: localhost", cookie], "401"),
        (&["Host: localhost", "Authorization: Bearer "], "401"),
        (&["Host: localhost.example", bearer], "403"),
        (
            &["Host: localhost:9", "Origin: http://localhost:8", bearer],
            "403",
        ),
        (&["Host: localhost", "Origin: null", bearer], "403"),
        (&[bearer], "403"),
    ] {
        let answer = desk.ask("POST /call", headers, &view);
        assert_eq!(&answer[9..12], status, "{headers:?}");
        assert_eq!(answer.contains("main.c"), status == "200");
        assert_eq!(answer.contains(desk.proof()), status == "200");
    }
    let page = desk.ask("GET /", &["Host: localhost"], &view);
    assert!(page.contains("script-src 'self' 'sha256-") && !page.contains(desk.token()));
    assert!(!page.contains("Set-Cookie") && !page.contains(desk.proof()));

    let file = |name: &str| desk.call(json!({ "call": "file", "student": "bob", "file": name }));
    assert!(file("main.c").contains("application/octet-stream"));
    let settings = lab.path("autograde.toml").display().to_string();
    for name in ["../cy/main.c", "../../../autograde.toml", &settings] {
        assert!(file(name).ends_with("no such file"), "{name}");
    }
    assert!(desk.call(json!({ "call": "what" })).contains(" 400 "));
    let foreign = json!({ "call": "sync", "course": "other", "since": 0, "records": [] });
    assert!(desk.call(foreign).contains("another assignment"));

    lab.write("reports/sources/bob/main.c", "other work");
    assert!(file("main.c").contains("the reports have changed"));
}

#[test]
fn the_browser_gets_a_private_file_and_not_the_token() {
    if !have(&["cc"]) {
        return;
    }
    let lab = class();
    lab.script(
        "../browser",
        "#!/bin/sh\necho \"$@\" > ../new && mv ../new ../opened\n",
    );
    let mut command = lab.command("mark class");
    command.env("BROWSER", lab.path("../browser"));
    let desk = Desk::start(command);
    eventually("the browser starts", || lab.path("../opened").exists());
    let opened = lab.read("../opened");
    let path = std::path::Path::new(opened.trim());
    assert!(!opened.contains(desk.token()));
    assert!(fs::read_to_string(path).unwrap().contains(&desk.address));
    let folder = fs::metadata(path.parent().unwrap()).unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
    desk.call(json!({ "call": "student", "student": "bob" }));
    assert!(!path.exists());
}

#[test]
fn a_call_that_cannot_work_says_why() {
    let lab = class();
    lab.run("mark")
        .exits(2)
        .says("no class has been graded here yet");
    lab.run("mark class --filter 1")
        .exits(2)
        .says("without --filter");
    lab.run("mark class --marker ..")
        .exits(2)
        .says("cannot name a marker");
    lab.write("autograde.toml", SETTINGS.replace("Unclear", "No checks"));
    lab.run("mark class")
        .exits(2)
        .says("\"No checks\" is there twice");
}

#[test]
fn the_markers_files_are_private() {
    if !have(&["cc"]) {
        return;
    }
    let lab = class();
    let record = r#"{"id":"731942","student":"bob","says":{"comment":{"text":"For Bob alone"}}}"#;
    lab.write("desk/kim.jsonl", record);
    lab.run("handout ../out").exits(0);
    assert!(!lab.text_below("../out").contains("731942"));
    lab.run("grade .");
    assert!(!lab.text_below("reports/sources").contains("731942"));
    if sandboxes().contains(&"on") {
        let path = lab.path("desk/kim.jsonl");
        let code = format!(
            "char text[99] = \"\"; FILE *f = fopen({path:?}, \"r\"); if (f) fgets(text, 99, f); puts(f ? text : \"unreadable\");"
        );
        lab.judge_c(&code).never_says("731942").says("unreadable");
    }
    let settings = format!("files = [\"notes.txt\"]\n{SETTINGS}");
    lab.write("notes.txt", record)
        .write("autograde.toml", settings);
    lab.run("handout ../out").exits(2).says("desk/kim.jsonl");
}
