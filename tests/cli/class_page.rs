//! A teacher's jobs on the class's page, in Chromium, by mouse and by keyboard.

use serde_json::{Value, json};

use crate::desk::driver::chromium::Chromium;
use crate::support::*;

const READ: &str = "a, b = map(int, input().split())\n";
const ROWS: &str =
    "[...document.querySelectorAll('#grid tbody th a')].map(it => it.innerText).join()";
/// The row and the column that have the focus.
const FOCUS: &str = "{ const cell = document.activeElement.closest('#grid :is(td, th)');
    cell && [cell.parentElement.dataset.id, document.querySelector('#grid tr').cells[cell.cellIndex].title] }";

#[derive(Clone, Copy)]
enum Hand {
    Mouse,
    Keyboard,
}

struct Teacher {
    browser: Chromium,
    hand: Hand,
}

impl Teacher {
    fn press(&mut self, key: &str, code: u32, text: &str) {
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
            self.browser.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Clicks it, or gives it the focus and presses Enter.
    fn activate(&mut self, selector: &str) {
        let element = format!("document.querySelector({selector:?})");
        if let Hand::Keyboard = self.hand {
            self.browser.evaluate(&format!("{element}.focus()"));
            return self.press("Enter", 13, "\r");
        }
        let point = self.browser.evaluate(&format!(
            "{{ {element}.scrollIntoView({{ block: 'center', inline: 'center' }});
                const box = {element}.getClientRects()[0]; [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.browser.call("Input.dispatchMouseEvent", event);
        }
    }

    fn follow(&mut self, selector: &str, page: &str) {
        self.activate(selector);
        self.browser.wait_for(&format!(
            "location.pathname.includes({page:?}) && document.readyState === 'complete'"
        ));
    }

    fn find(&mut self, text: &str) -> Value {
        self.activate("#find");
        self.browser.evaluate("document.activeElement.select()");
        self.browser
            .call("Input.insertText", json!({ "text": text }));
        self.browser.evaluate(ROWS)
    }

    fn reload(&mut self) {
        self.browser.navigate("Page.reload", json!({}));
    }

    #[track_caller]
    fn sees(&mut self, rows: &str, focus: [&str; 2]) {
        assert_eq!(self.browser.evaluate(ROWS), rows);
        assert_eq!(self.browser.evaluate(FOCUS), json!(focus));
    }

    fn text_of(&mut self, selector: &str) -> String {
        let script = format!(
            "[...document.querySelectorAll({selector:?})].map(it => it.innerText).join('\\n')"
        );
        self.browser.evaluate(&script).as_str().unwrap().to_owned()
    }
}

/// Three subtract, two crash, and one needs a library.
fn class() -> Lab {
    let lab = Lab::of_sums(3);
    lab.settings("[[group]]\nname = \"3\"\nhidden = true");
    for (name, code) in [
        ("Ada", "print(a - b - 1)"),
        ("Łukasz", "print(a - 1 - b)"),
        ("Søren", "print(-b + a - 1)"),
        ("Éva", "print([][a])"),
        ("Finn", "print([0][b + 9])"),
        ("Gus", "import no_such_library"),
        ("Hal", "print(a + b)"),
    ] {
        lab.write(&format!("class/{name}/a.py"), format!("{READ}{code}\n"));
    }
    lab.run("grade class").says("Common mistakes");
    lab
}

fn at_page(lab: &Lab, hand: Hand) -> Teacher {
    let mut browser = Chromium::start();
    browser.call(
        "Emulation.setFocusEmulationEnabled",
        json!({ "enabled": true }),
    );
    browser.open(&lab.path("reports/report.html"));
    Teacher { browser, hand }
}

fn works_through_a_class(hand: Hand) {
    if !have(&["chromium", "python3"]) {
        return;
    }
    let lab = class();
    let teacher = &mut at_page(&lab, hand);
    assert!(!teacher.text_of("body").contains('`'));
    let review = teacher.text_of("#reviews");
    assert!(
        review.contains("ModuleNotFoundError") && review.contains("install"),
        "{review}"
    );
    let mistakes = teacher.text_of(".group summary");
    let mistakes = Vec::from_iter(mistakes.lines());
    assert_eq!(mistakes.len(), 2, "{mistakes:?}");
    assert!(mistakes[0].starts_with("3 students") && mistakes[0].ends_with("and 2 more"));
    assert!(mistakes[1].starts_with("2 students") && mistakes[1].contains("IndexError"));

    for (typed, found) in [("lukasz", "Łukasz"), ("SOREN", "Søren"), ("evá", "Éva")] {
        assert_eq!(teacher.find(typed), found);
    }
    teacher.activate(".group summary");
    assert!(teacher.text_of(".group[open]").contains("For example, Ada"));
    teacher.activate(".group button");
    teacher.activate("#grid thead button");
    teacher.activate("#grid thead button");
    let failure = "[data-id='Łukasz'] td:nth-child(6) a";
    teacher.follow(failure, "/staff/");
    teacher.browser.back();
    teacher.sees("Søren,Łukasz,Ada", ["Łukasz", "2"]);
    teacher.reload();
    teacher.sees("Søren,Łukasz,Ada", ["Łukasz", "2"]);
    assert!(teacher.text_of(".group[open]").contains("Ada"));
    teacher.follow(failure, "/staff/");
    teacher.follow(".staff a:last-child", "report.html");
    teacher.sees("Søren,Łukasz,Ada", ["Łukasz", "2"]);

    // A new case moves every column, and the mistake is no longer the commonest.
    lab.case("0", "5 5\n", "10\n");
    lab.write("class/Ada/a.py", format!("{READ}print([][b])\n"));
    lab.run("grade");
    teacher.reload();
    teacher.sees("Søren,Łukasz", ["Łukasz", "2"]);
    teacher.press("ArrowUp", 38, "");
    teacher.sees("Søren,Łukasz", ["Søren", "2"]);
    assert_eq!(teacher.browser.complaints, [""; 0]);
}

#[test]
fn a_class_is_worked_through_by_mouse() {
    works_through_a_class(Hand::Mouse);
}

#[test]
fn a_class_is_worked_through_by_keyboard() {
    works_through_a_class(Hand::Keyboard);
}

#[test]
fn flagged_copies_lead_to_their_evidence() {
    if !have(&["chromium", "python3"]) {
        return;
    }
    let lab = class();
    let mut copied = READ.to_owned();
    for (step, sign) in ["+", "*", "-", "^", "|", "&", "%", "//"].iter().enumerate() {
        copied += &format!(
            "def step{step}(items):\n  kept = [x {sign} {step}7 for x in items if x > {step}]\n  while len(kept) {sign} 3 > 9:\n    kept.pop({step})\n  return sorted(kept), 'part {step}'\n"
        );
    }
    lab.write("class/Ivy/a.py", &copied)
        .write("class/Jo/a.py", copied.replace("kept", "rest"));
    lab.run("grade");
    for hand in [Hand::Mouse, Hand::Keyboard] {
        let teacher = &mut at_page(&lab, hand);
        assert!(teacher.text_of(".flagged").contains("Ivy, Jo"));
        for link in [".flagged a:last-child", "[data-id=Jo] a.tag"] {
            teacher.follow(link, "copies.html");
            let heading = "document.querySelector('#pair h1')";
            teacher
                .browser
                .wait_for(&format!("{heading}?.checkVisibility()"));
            assert!(teacher.text_of("#pair h1").contains("Ivy and Jo"));
            teacher.browser.back();
            let is_focused = format!("document.activeElement.matches({link:?})");
            assert_eq!(teacher.browser.evaluate(&is_focused), true);
        }
    }
}

#[test]
fn a_crash_is_one_mistake_on_every_case_and_another_exception_is_another() {
    if !have(&["g++", "python3", "addr2line"]) || lacks("ptrace") {
        return;
    }
    let lab = Lab::of_sums(2);
    let start = "#include <string>\n#include <vector>\nint main() {\n";
    for name in ["a", "b"] {
        let at = format!("{start}return std::vector<int>().at(1); }} // {name}");
        let stoi = format!("{start}return std::stoi(\"{name}\"); }}");
        lab.write(&format!("class/at-{name}/main.cpp"), at);
        lab.write(&format!("class/stoi-{name}/main.cpp"), stoi);
    }
    let down = "int down(int n) { volatile char a[99]; a[0] = n;\nreturn n > 3000000 ? 0 : down(n + 1) + a[0]; }\nint main(void) { return down(0); }\n";
    lab.write("class/deep-c/main.c", down);
    lab.write("class/deep-python/main.py", "def f(): f()\nf()\n");
    lab.write("class/right/main.c", SUM_C).run("grade class");
    let page = lab.read("reports/report.html");
    let options = regex_lite::Regex::new(r#"<option value="mistake[^>]*>([^<]*)"#).unwrap();
    let listed = Vec::from_iter(
        options
            .captures_iter(&page)
            .map(|found| found[1].to_owned()),
    );
    assert_eq!(listed.len(), 3, "{listed:?}");
    for title in [
        "std::out_of_range",
        "std::invalid_argument",
        "stack overflow",
    ] {
        assert!(listed.iter().any(|it| it.contains(title)), "{listed:?}");
    }
}
