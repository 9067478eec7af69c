//! The marking desk in Chromium, with a large class that is half marked.

#[path = "../../tests/cli/desk/driver.rs"]
mod driver;

use std::time::{Duration, Instant};

use model::TimeSpan;
use serde_json::{Value, json};

use self::driver::{Chromium, Desk};
use crate::bench::*;

const STUDENTS: usize = 1000;
const ROUNDS: usize = 40;
const TARGET: Duration = Duration::from_millis(100);
const SETTINGS: &str =
    "[[manual]]\nname = 'Code'\npoints = 70\nrubric = [{ text = 'Slow', points = -5 }]\n";

/// Gives the milliseconds from a key until the frame with another student is painted.
const STOPWATCH: &str = "window.lap = new Promise(done => {
    let start;
    addEventListener('keydown', key => start = key.timeStamp, { once: true, capture: true });
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(document.getElementById('code'), { childList: true });
}); 0";

pub fn next_student() {
    let bench = Bench::of_sums(2);
    bench.write("autograde.toml", SETTINGS);
    for student in 0..STUDENTS {
        let function = |it| {
            format!("def step_{it}(a):\n    # Part {it}\n    return a * {student} + len('x')\n")
        };
        let functions: String = (0..100).map(function).collect();
        let main = format!("print(sum(map(int, input().split())) + {})\n", student % 3);
        bench.write(&format!("class/s{student:04}/main.py"), functions + &main);
    }
    run(bench.autograde("grade class"), 0);
    let report = std::fs::read(bench.path("reports/report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    let mut lines = String::new();
    for student in &report["submissions"].as_array().unwrap()[..STUDENTS / 2] {
        let part = json!({ "part": { "part": "Code", "items": ["Code: Slow"], "adjust": 0, "done": true } });
        let comment =
            |line| json!({ "comment": { "file": "main.py", "line": line, "text": "Say why." } });
        for says in (1..4).map(comment).chain([part]) {
            let (id, work) = (lines.len().to_string(), &student["upload_digest"]);
            let record = json!({ "id": id, "student": student["id"], "work": work, "says": says });
            lines += &format!("{record}\n");
        }
    }
    bench.write("desk/other.jsonl", lines);

    let started = Instant::now();
    let desk = Desk::start(bench.autograde("mark --no-open"));
    let start = TimeSpan(started.elapsed());
    println!("| The desk, 1,000 students: from the command to its address | {start} | | | |");
    let page = &mut Chromium::start();
    page.sit_at(&desk);
    let mut lap = |before: &dyn Fn(&mut Chromium), key: &str| {
        before(page);
        page.sees("#saved", "Saved").evaluate(STOPWATCH);
        let asked = json!({ "expression": "lap", "awaitPromise": true });
        let ms = page.press(key).call("Runtime.evaluate", asked)["result"]["value"].as_f64();
        Duration::from_secs_f64(ms.unwrap() / 1000.0)
    };
    let marking = Vec::from_iter((0..ROUNDS).map(|_| lap(&|it| _ = it.press("1"), "Enter")));
    // The page cannot have fetched these ahead.
    let search = |round: usize| {
        move |it: &mut Chromium| _ = it.press("l").write(&format!("s{:04}", round * 7))
    };
    let jumping = Vec::from_iter((0..ROUNDS).map(|round| lap(&search(round), "Enter")));
    for (work, mut laps) in [
        (
            "The desk, 1,000 students: done, and the next one painted",
            marking,
        ),
        ("The same, for a student picked from the list", jumping),
    ] {
        laps.sort();
        let median = laps[ROUNDS / 2];
        let missed = if median > TARGET { ", missed" } else { "" };
        println!(
            "| {work} | {} | | | {}{missed} |",
            TimeSpan(median),
            TimeSpan(TARGET)
        );
    }
}
