//! Real mouse events for Chromium.

use serde_json::{Value, json};

use super::driver::Chromium;

/// A script that gives the first button with this label that is on screen.
pub fn button_labelled(label: &str) -> String {
    format!(
        "[...document.querySelectorAll('button')].find(button => button.checkVisibility()
            && (button.ariaLabel ?? button.textContent).includes({label:?}))"
    )
}

impl Chromium {
    /// Near the left edge, where a line has its number.
    pub fn place_of(&mut self, selector: &str) -> Value {
        self.wait_for(&format!("!!document.querySelector({selector:?})"));
        self.evaluate(&format!(
            "(box => [box.left + 12, box.top + 8])(document.querySelector({selector:?}).getBoundingClientRect())"
        ))
    }

    /// `element` is a script that gives it.
    #[track_caller]
    fn middle_of(&mut self, element: &str) -> Value {
        self.wait_for(&format!("!!{element}"));
        self.evaluate(&format!("{element}.scrollIntoView({{ block: 'nearest' }})"));
        self.evaluate(&format!(
            "(box => [box.left + box.width / 2, box.top + box.height / 2])({element}.getBoundingClientRect())"
        ))
    }

    fn mouse(&mut self, kind: &str, place: &Value, count: u32) {
        let event = json!({ "type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": count });
        self.call("Input.dispatchMouseEvent", event);
    }

    /// The button stays down while the page's timers run, as under a real finger.
    pub fn click_at(&mut self, place: &Value, count: u32) -> &mut Self {
        self.mouse("mousePressed", place, count);
        self.pause();
        self.mouse("mouseReleased", place, count);
        self.pause()
    }

    pub fn pause(&mut self) -> &mut Self {
        let pause = "new Promise(go => setTimeout(go, 60))";
        self.call(
            "Runtime.evaluate",
            json!({ "expression": pause, "awaitPromise": true }),
        );
        self
    }

    pub fn click(&mut self, selector: &str) -> &mut Self {
        let place = self.place_of(selector);
        self.click_at(&place, 1)
    }

    #[track_caller]
    pub fn click_middle(&mut self, selector: &str) -> &mut Self {
        let place = self.middle_of(&format!("document.querySelector({selector:?})"));
        self.click_at(&place, 1)
    }

    #[track_caller]
    pub fn click_button(&mut self, label: &str) -> &mut Self {
        let place = self.middle_of(&button_labelled(label));
        self.click_at(&place, 1)
    }

    pub fn drag(&mut self, selector: &str, right: f64, down: f64) -> &mut Self {
        let from = self.middle_of(&format!("document.querySelector({selector:?})"));
        let [x, y] = [0, 1].map(|axis| from[axis].as_f64().unwrap());
        let to = json!([x + right, y + down]);
        self.mouse("mousePressed", &from, 1);
        self.mouse("mouseMoved", &to, 0);
        self.mouse("mouseReleased", &to, 1);
        self.pause()
    }

    pub fn turn_wheel(&mut self, selector: &str, pixels: f64) -> &mut Self {
        let place = self.middle_of(&format!("document.querySelector({selector:?})"));
        let event = json!({ "type": "mouseWheel", "x": place[0], "y": place[1], "deltaX": 0, "deltaY": pixels });
        self.call("Input.dispatchMouseEvent", event);
        self
    }
}
