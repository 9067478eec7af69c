use super::*;
use crate::desk::driver::{Chromium, Desk};

#[test]
fn the_desk_asks_for_a_login_and_sends_only_what_it_has_shown() {
    if !have(&["chromium"]) {
        return;
    }
    let (mut lab, mock) = course(Kind::Moodle);
    pull(&lab, &mock).exits(0);
    lab.env.pop();
    mock.school().students[ADA].grade = Some(7.0);
    let desk = Desk::start(lab.command("mark --no-open"));
    let mut page = Chromium::start();
    page.sit_at(&desk);
    page.press("u").clicks("Push to Moodle");

    page.sees("dialog label", &mock.site).write("wrong");
    page.press("Enter").sees(".callout", "refused the token");
    page.write(moodle::PASSWORD).press("Tab").write("teacher");
    page.press("Enter").sees("dialog p", "has the grade 7");
    page.clicks("Overwrite").sees("#send", "Send 2 grades");

    decide(&lab, "Bob Sample", 3.0);
    page.clicks("Send 2").sees(".callout", "nothing was sent");
    assert_eq!(mock.school().grades(), [Some(7.0), None, None]);
    page.clicks("Send 2").sees("#pushed", "Sent 2 grades");
    assert_eq!(mock.school().grades(), [Some(10.0), Some(3.0), None]);

    let kept =
        "JSON.stringify([localStorage, sessionStorage, location.href, document.body.innerHTML])";
    let kept = page.evaluate(kept).to_string();
    assert!(!kept.contains(TOKEN) && !kept.contains(moodle::PASSWORD));
}
