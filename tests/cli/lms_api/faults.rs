use std::fs;

use serde_json::json;

use super::server::{Answer, Call, answer, bad_token};
use super::*;

/// Carries out so many requests, loses the reply to the last of them, and refuses all others.
fn break_after(mock: &Mock, mut requests: usize) {
    mock.inject(move |call, school| {
        // The file store gives its files without a token.
        if call.is_for_store && call.file.is_none() {
            return None;
        }
        if requests > 0 {
            requests -= 1;
            let answer = answer(call, school);
            if requests > 0 {
                return Some(answer);
            }
        }
        Some(bad_token(school.kind))
    });
}

fn is_saving(call: &Call) -> bool {
    let function = call.fields.get("wsfunction");
    call.method == "PUT" || function.is_some_and(|it| it == "mod_assign_save_grade")
}

#[test]
fn a_push_that_breaks_at_any_request_is_finished_by_the_same_command() {
    for (kind, has_workflow) in [
        (Kind::Moodle, false),
        (Kind::Moodle, true),
        (Kind::Canvas, false),
    ] {
        let (lab, mock) = course(kind);
        mock.school().has_workflow = has_workflow;
        pull(&lab, &mock).exits(0);
        lab.run("push --yes").exits(0);
        // Ada gets another grade, and Cy a first one.
        decide(&lab, "Ada Example", 9.0);
        mock.school().students[CY].hand_in(DUE, RIGHT);
        lab.run("pull").exits(0);
        let (school, record) = (mock.school().clone(), lab.read("pulled/.sent.json"));

        for requests in 1.. {
            *mock.school() = school.clone();
            lab.write("pulled/.sent.json", &record);
            break_after(&mock, requests);
            let first = lab.run("push --yes");
            mock.heal();
            lab.run("push --yes").exits(0);
            let school = mock.school();
            assert_eq!(school.grades(), [Some(9.0), Some(0.0), Some(10.0)]);
            for student in &school.students {
                assert!(student.feedback().1.contains(&student.name));
            }
            if first.status == 0 {
                break;
            }
            first.exits(2).says("refused the token");
        }
    }
}

#[test]
fn a_pull_that_breaks_at_any_request_leaves_the_class_as_it_was() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        let manifest = lab.read("pulled/pulled.json");
        {
            let attempt = &mut mock.school().students[BOB].attempts[0];
            attempt.at = DUE;
            attempt.files = vec![school::file("main.sh", RIGHT), school::file("a.txt", "a")];
        }
        for requests in 1.. {
            break_after(&mock, requests);
            let outcome = lab.run("pull");
            if outcome.status == 0 {
                assert_eq!(pull::named(&outcome, "Bob Sample")["score"], 10.0);
                break;
            }
            outcome.exits(2).says("refused the token");
            assert_eq!(lab.read("pulled/pulled.json"), manifest);
            let graded = lab.run("grade");
            assert_eq!(pull::named(graded.exits(0), "Bob Sample")["score"], 0.0);
        }
        assert!(!lab.path("pulled/.incoming").exists());
    }
}

#[test]
fn a_first_pull_that_broke_cannot_be_graded_and_resumes() {
    let (lab, mock) = course(Kind::Moodle);
    let files = ["a.txt", "b.txt"].map(|name| school::file(name, name));
    mock.school().students[ADA].attempts[0].files.extend(files);
    mock.inject(|call, school| (call.path == "/work/1/0/2").then(|| bad_token(school.kind)));
    pull(&lab, &mock).exits(2).says("refused the token");
    lab.run("grade pulled").exits(2).says("autograde pull");
    assert!(fs::read_dir(lab.path("reports")).is_err());

    mock.heal();
    mock.take_log();
    lab.run("pull").exits(0);
    assert!(!mock.take_log().contains(&"/work/1/0/1".to_owned()));
}

#[test]
fn throttling_and_passing_faults_are_waited_out() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        let mut count = 0;
        mock.inject(move |call, _| {
            count += 1;
            let is_reading = !is_saving(call) && call.method != "DELETE";
            let answer = match count % 8 {
                1 => Answer::new(429, "Slow down"),
                2 => Answer::new(403, "403 Forbidden (Rate Limit Exceeded)"),
                3 if is_reading => Answer::new(503, "<html>Busy</html>"),
                _ => return None,
            };
            Some(answer.with("Retry-After", 0))
        });
        pull(&lab, &mock).exits(0);
        lab.run("push --yes").exits(0);
        mock.school().students[ADA].feedback();

        mock.inject(|_, _| Some(Answer::new(429, "").with("Retry-After", 0)));
        lab.run("pull").exits(2).says("busy or down");
    }
}

#[test]
fn a_saving_whose_reply_is_an_error_is_not_repeated_but_read_back() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        mock.inject(|call, school| {
            is_saving(call).then(|| {
                answer(call, school);
                Answer::new(500, "Internal error")
            })
        });
        lab.run("push --yes").exits(0).says("Sent 2 grades");
        mock.school().students[ADA].feedback();
    }
}

#[test]
fn an_error_inside_a_200_is_an_error() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        mock.inject(|call, school| {
            is_saving(call).then(|| match school.kind {
                Kind::Moodle => moodle::error("dmlwriteexception", "Disk \x1b[31mfull"),
                Kind::Canvas => canvas::error(200, "Disk \x1b[31mfull"),
            })
        });
        (lab.run("push --yes").exits(2))
            .says("says: Disk")
            .never_says("\x1b");
    }
}

#[test]
fn no_reply_passes_for_a_class_unless_it_is_one() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        pull(&lab, &mock).exits(0);
        let manifest = lab.read("pulled/pulled.json");
        let no_rights = json!({ "assignments": [], "warnings": [{ "warningcode": "1" }] });
        for body in [
            "",
            "<html>Log in</html>",
            "null",
            "[{\"id\":",
            "[[]]",
            &no_rights.to_string(),
        ] {
            let body = body.to_owned();
            mock.inject(move |call, _| {
                let mut words = call.fields.values().chain([&call.path]);
                let is_list = words.any(|word| word.ends_with("submissions"));
                is_list.then(|| Answer::new(200, &body))
            });
            lab.run("pull").exits(2).never_says("panicked");
            assert_eq!(lab.read("pulled/pulled.json"), manifest);
        }
    }
}

#[test]
fn a_file_that_comes_short_is_not_graded() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        mock.inject(|call, _| (call.path == "/work/1/0/0").then(|| Answer::new(200, "read a")));
        let pulled = pull(&lab, &mock);
        pulled.exits(2).says("6 bytes came");
        assert!(pull::named(&pulled, "Ada Example")["mark"]["grade"].is_null());
    }
}

#[test]
fn a_list_whose_pages_lead_in_a_circle_ends() {
    let (lab, mock) = course(Kind::Canvas);
    mock.inject(|call, _| {
        let link = format!("<{}{}>; rel=\"next\"", call.site, call.path);
        (call.path.ends_with("users")).then(|| Answer::new(200, "[]").with("Link", link))
    });
    pull(&lab, &mock).exits(2).says("no last page");
}
