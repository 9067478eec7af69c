//! Every mock also fails its test if the token was in a URL, or reached the file store.

use super::server::Answer;
use super::*;

#[test]
fn it_is_in_no_file_log_or_message() {
    for kind in BOTH {
        let (mut lab, mock) = course(kind);
        lab.env.push(("AUTOGRADE_LOG", "trace".to_owned()));
        pull(&lab, &mock).exits(0).never_says(TOKEN);
        lab.run("push --yes").exits(0).never_says(TOKEN);
        assert!(!lab.text_below("..").contains(TOKEN));

        for body in [
            format!(r#"{{"errorcode":"x","message":"{TOKEN}","errors":["{TOKEN}"]}}"#),
            format!("{TOKEN:?}"),
        ] {
            mock.inject(move |_, _| Some(Answer::new(200, &body)));
            lab.run("pull").exits(2).says("[token]").never_says(TOKEN);
        }
        lab.run(&format!("pull {TOKEN}")).exits(2).never_says(TOKEN);
    }
}

#[test]
fn it_follows_no_redirect_or_link_to_another_origin() {
    for kind in BOTH {
        let (lab, mock) = course(kind);
        mock.inject(|call, _| {
            let is_moved = call.path.starts_with("/work/") && !call.is_for_store;
            is_moved.then(|| Answer::new(307, "").with("Location", call.store.clone() + &call.path))
        });
        pull(&lab, &mock).exits(0);

        mock.inject(|call, _| Some(Answer::new(307, "").with("Location", &call.store)));
        lab.run("pull").exits(2).says("the token is not sent");
    }
    let (lab, mock) = course(Kind::Canvas);
    mock.inject(|call, _| {
        let link = format!("<{}/more>; rel=\"next\"", call.store);
        (call.path.ends_with("users")).then(|| Answer::new(200, "[]").with("Link", link))
    });
    pull(&lab, &mock).exits(2).says("the token is not sent");
}

#[test]
fn it_takes_no_proxy_to_loopback() {
    let ((mut lab, mock), (_, proxy)) = (course(Kind::Moodle), course(Kind::Moodle));
    lab.env.push(("ALL_PROXY", proxy.site.clone()));
    lab.env.push(("NO_PROXY", "example.org".to_owned()));
    pull(&lab, &mock).exits(0);
    assert_eq!(proxy.take_log(), [""; 0]);
}

#[test]
fn a_file_in_the_folder_cannot_send_it_elsewhere() {
    let ((mut lab, mock), (_, other)) = (course(Kind::Canvas), course(Kind::Canvas));
    pull(&lab, &mock).exits(0);
    let state = lab.read("pulled/.state.json");
    lab.write("pulled/.state.json", state.replace(&mock.site, &other.site));
    for command in ["pull", "push --yes"] {
        lab.run(command).exits(2).says("you have not used this");
    }
    lab.env.pop();
    let asked = format!("{} needs a token", other.site);
    lab.run("pull").exits(2).says(&asked);
    assert_eq!(other.take_log(), [""; 0]);
}

/// The student's script lists the environment of each process above it, as far as the grader.
#[test]
#[cfg(target_os = "linux")]
fn no_program_finds_it_even_without_the_sandbox() {
    let (lab, mock) = course(Kind::Canvas);
    let found = lab.top().join("found");
    let script = format!(
        "id=$$\nwhile [ $id -gt 1 ] && [ $id != {test} ]; do\n\
         tr '\\0' '\\n' < /proc/$id/environ | grep -e AUTOGRADE_TOKEN= -e XDG_STATE >> {found:?}\n\
         id=$(grep PPid /proc/$id/status | cut -f2)\ndone\n",
        test = std::process::id()
    );
    mock.school().students[BOB].hand_in(DUE, &script);
    for command in [&format!("pull {}", mock.url()), "grade --fresh"] {
        lab.run(&format!("{command} --sandbox off")).exits(0);
        let text = std::fs::read_to_string(&found).unwrap();
        assert!(text.contains("XDG_STATE_HOME") && !text.contains(TOKEN));
        std::fs::remove_file(&found).unwrap();
    }
}

#[test]
fn neither_slurm_nor_the_browser_inherits_it() {
    let (mut lab, mock) = course(Kind::Canvas);
    pull(&lab, &mock).exits(0);
    let folder = lab.top().display().to_string();
    for name in ["sbatch", "browser"] {
        let script = "#!/bin/sh\nenv > $0.new; mv $0.new $0.env; exit 1\n";
        lab.script(&format!("../{name}"), script);
    }
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    lab.env
        .extend([("PATH", path), ("BROWSER", "browser".into())]);
    lab.run("grade --slurm 2").exits(2);
    let _desk = lab.spawn("mark");
    for name in ["../sbatch.env", "../browser.env"] {
        eventually(name, || lab.path(name).exists());
        assert!(!lab.read(name).contains(TOKEN));
    }
}
