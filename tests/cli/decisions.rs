//! Decisions and marks belong to the work that they were made for.

use std::fs;
use std::os::unix::process::CommandExt;

use serde_json::{Value, json};

use crate::support::*;

const SCORE: &str = "# Mine\n[ada]\nscore = 1\nreason = \"shown in person\"\n";

/// A program that passes the first of `Lab::of_sums`' cases.
fn half_right() -> String {
    SUM_C.replace("a + b", "2")
}

/// The cause of the review, or else the grade.
#[track_caller]
fn standing(outcome: &Outcome, id: &str) -> Value {
    let student = outcome.exits(0).student(id);
    match student["status"] == "review" {
        true => {
            assert!(student["mark"]["grade"].is_null() && student["score"].is_null());
            student["review_cause"].clone()
        }
        false => json!(student["mark"]["grade"].as_f64()),
    }
}

#[test]
fn a_score_waits_for_a_person_when_new_work_comes() {
    let mut lab = Lab::of_sums(2);
    lab.env.push((
        "XDG_CACHE_HOME",
        lab.top().join("cache").display().to_string(),
    ));
    lab.write("class/ada/main.c", half_right())
        .write("decisions.toml", SCORE);
    assert_eq!(standing(&lab.run("grade class"), "ada"), 1.0);
    for upload in ["// second\n", "// third\n"] {
        for cache in [".autograde", "reports", "../cache"] {
            fs::remove_dir_all(lab.path(cache)).unwrap();
        }
        let outcome = lab
            .write("class/ada/main.c", [upload, SUM_C].concat())
            .run("grade class");
        assert_eq!(standing(outcome.says("score 1"), "ada"), "new-work");
        let ada = outcome.student("ada");
        assert_eq!(verdicts_of(ada), "AC AC");
        assert_eq!(ada["proposal"]["score"], 1.0);
        assert_eq!(ada["staff_notes"][0], "As judged, the new work scores 2");
        lab.run("grade class --accept new-wrok")
            .exits(2)
            .says("a cause (new-work) or a student (ada)");
        lab.run("grade class --accept ada --filter 1").exits(2);
        assert_eq!(
            standing(&lab.run("grade class --accept new-work"), "ada"),
            1.0
        );
        assert_eq!(standing(&lab.run("grade class"), "ada"), 1.0);
    }
    assert_eq!(
        lab.read("decisions.toml"),
        format!("{SCORE}accept = [\"new-work\", \"new-work\"]\n")
    );
}

#[test]
fn the_same_work_packed_anew_is_not_new() {
    let lab = Lab::of_sums(2);
    let (main, notes) = (("main.c", SUM_C.as_bytes()), ("notes.txt", &b"hi"[..]));
    let name = |rest: &str| format!("Ada Example_11_assignsubmission_file{rest}");
    lab.write("decisions.toml", SCORE.replace("ada", "11"));
    lab.zip(
        "first.zip",
        &[
            (&name("/hw.zip"), &zip_of(&[main, notes])),
            (&name("/Jos\u{e9}.txt"), b"1"),
        ],
    );
    lab.zip(
        "flat.zip",
        &[
            (&name("_Jos\u{e9}.txt"), b"1"),
            (&name("_hw.zip"), &zip_of(&[notes, main])),
        ],
    );
    lab.write(
        &format!("unpacked/{}", name("/hw.zip")),
        zip_of(&[main, notes]),
    )
    .script(&format!("unpacked/{}", name("/Jose\u{301}.txt")), "1")
    .write(&format!("unpacked/{}", name("/.DS_Store")), "x");
    for class in ["first.zip", "flat.zip", "unpacked"] {
        let outcome = lab.run(&format!("grade {class}"));
        assert_eq!(standing(&outcome, "11"), 1.0, "{class}");
    }
    lab.write(
        &format!("unpacked/{}", name("/hw.zip")),
        zip_of(&[main, ("notes.txt", b"ho")]),
    );
    assert_eq!(standing(&lab.run("grade unpacked"), "11"), "new-work");
}

/// Stored bindings hold such digests, so no release may give another.
#[test]
fn the_digest_of_an_upload_is_fixed() {
    let lab = Lab::of_sums(1);
    lab.write("class/ada/src/a.txt", "one");
    let entry = [&b"src/a.txt\0F"[..], blake3::hash(b"one").as_bytes()].concat();
    let digest = blake3::hash(&entry).to_hex();
    assert_eq!(
        lab.run("grade class").student("ada")["upload_digest"],
        digest[..32]
    );
}

#[test]
fn a_mended_folder_stands_in_for_one_damaged_upload() {
    let lab = Lab::of_sums(2);
    lab.write("class/ada.zip", "PK\x03\x04 cut")
        .write("fixed/ada/main.c", half_right());
    lab.write("decisions.toml", "[ada]\nfolder = \"fixed/ada\"");
    assert_eq!(standing(&lab.run("grade class"), "ada"), 1.0);
    lab.write("fixed/ada/main.c", SUM_C);
    assert_eq!(standing(&lab.run("grade class"), "ada"), 2.0);
    lab.write("class/ada.zip", "PK\x03\x04 cut again");
    assert_eq!(standing(&lab.run("grade class"), "ada"), "new-work");
    assert!(!lab.text_below("reports/feedback").contains("fixed/ada"));
}

#[test]
fn marks_are_bound_and_confirmed_by_merge() {
    let lab = Lab::of_sums(2);
    lab.settings("[[manual]]\nname = \"Report\"\npoints = 5");
    lab.write("class/ada.c", half_right())
        .write("class/bob.c", SUM_C);
    let shards = || {
        for index in 1..=2 {
            lab.run(&format!(
                "grade class --shard {index}/2 --reports part{index}"
            ))
            .exits(0);
        }
    };
    shards();
    assert!(!lab.path("bindings.toml").exists());
    lab.run("merge part1 part2").exits(0);
    lab.write("marks.csv", "id,Report\nada,3\nbob,4\n")
        .write("class/ada.c", SUM_C);
    shards();
    let outcome = lab.run("merge part1 part2");
    assert_eq!(standing(&outcome, "ada"), "new-work");
    assert_eq!(standing(&outcome, "bob"), 6.0);
    assert_eq!(
        standing(&lab.run("merge part1 part2 --accept ada"), "ada"),
        5.0
    );
    assert_eq!(standing(&lab.run("grade class"), "ada"), 5.0);

    lab.write("fixed/main.c", half_right())
        .write("decisions.toml", "[bob]\nfolder = \"fixed\"");
    lab.run("merge part1 part2")
        .exits(2)
        .says("of bob changed after the judging");
}

#[test]
fn added_work_that_cannot_be_read_is_never_passed_over() {
    const NOBODY: u32 = 65534;
    if !is_root() {
        return;
    }
    let lab = Lab::of_sums(2);
    lab.write("class/ada.c", half_right())
        .write("../late/ada.c", SUM_C);
    lab.run("grade class").exits(0);
    lab.run("grade --add ../late/ada.c --as ada").exits(0);
    let binary = lab.top().join("autograde");
    fs::copy(BINARY, &binary).unwrap();
    let chown = std::process::Command::new("chown")
        .args(["-R", "65534"])
        .arg(lab.top())
        .status();
    assert!(chown.unwrap().success());
    let copy = fs::read_dir(lab.path("added-work"))
        .unwrap()
        .flatten()
        .find(|entry| entry.path().is_dir());
    for closed in [copy.unwrap().path(), lab.path("added-work")] {
        std::os::unix::fs::chown(&closed, Some(0), None).unwrap();
        fs::set_permissions(&closed, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        let mut command = lab.command_of(&binary, "grade class");
        command
            .uid(NOBODY)
            .gid(NOBODY)
            .env("XDG_CACHE_HOME", lab.top().join("cache"));
        lab.finish(command).exits(2).says("added-work");
    }
}

#[test]
fn a_read_only_folder_still_notices_new_work() {
    const NOBODY: u32 = 65534;
    if !is_root() {
        return;
    }
    let lab = Lab::of_sums(2);
    lab.write("class/ada.c", half_right())
        .write("decisions.toml", SCORE);
    let binary = lab.top().join("autograde");
    fs::copy(BINARY, &binary).unwrap();
    for own in [
        lab.top().to_owned(),
        lab.top().join("tmp"),
        lab.path("reports"),
    ] {
        fs::create_dir_all(&own).unwrap();
        std::os::unix::fs::chown(own, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let grade = |arguments: &str| {
        let mut command = lab.command_of(&binary, arguments);
        command.uid(NOBODY).gid(NOBODY);
        command.env("XDG_STATE_HOME", lab.top().join("state"));
        command.env("XDG_CACHE_HOME", lab.top().join("cache"));
        lab.finish(command)
    };
    assert_eq!(standing(&grade("grade class"), "ada"), 1.0);
    fs::remove_dir_all(lab.top().join("cache")).unwrap();
    lab.write("class/ada.c", SUM_C);
    assert_eq!(standing(&grade("grade class"), "ada"), "new-work");
    grade("grade class --accept ada")
        .exits(2)
        .says("its folder is writable");
    lab.write(
        "decisions.toml",
        format!("{SCORE}[\"id:ada\"]\naccept = \"new-work\"\n"),
    );
    assert_eq!(standing(&grade("grade class"), "ada"), 1.0);
}

#[test]
fn a_proposed_main_file_is_accepted_for_all_at_once() {
    let lab = Lab::of_sums(2);
    for file in ["ada/a.c", "ada/b.c", "bob/a.c", "bob/b.c"] {
        lab.write(
            &format!("class/{file}"),
            format!("// {file}\n{}", half_right()),
        );
    }
    let outcome = lab.run("grade class");
    assert_eq!(standing(&outcome, "ada"), "main");
    let main = &outcome.student("bob")["proposal"]["main"];
    for arguments in ["grade class --accept main", "grade class"] {
        let outcome = lab.run(arguments);
        assert_eq!(
            [standing(&outcome, "ada"), standing(&outcome, "bob")],
            [1.0, 1.0]
        );
    }
    assert!(
        lab.read("decisions.toml")
            .contains(&format!("[\"id:bob\"]\nmain = {main}\n"))
    );
}

#[test]
fn a_proposed_score_follows_the_cases() {
    let lab = Lab::of_sums(2);
    lab.settings("[rules]\nforbid_headers = [\"math.h\"]\npenalty = { forbid_headers = 1 }");
    lab.write(
        "class/ada.c",
        format!("#ifdef DEBUG\n#include <math.h>\n#endif\n{}", half_right()),
    );
    assert_eq!(standing(&lab.run("grade class"), "ada"), "rule");
    assert_eq!(standing(&lab.run("grade class --accept rule"), "ada"), 1.0);
    assert_eq!(
        lab.read("decisions.toml"),
        "[\"id:ada\"]\naccept = \"rule\"\n"
    );
    assert_eq!(
        standing(&lab.case("3", "2 0", "2").run("grade class"), "ada"),
        2.0
    );
}

#[test]
fn work_in_several_attempts_is_new_when_any_file_is() {
    let lab = Lab::of_sums(2);
    let attempt = |minute: u32, name: &str, content: &str| {
        let folder = format!("class/11-900 - Ada Example - Mar 4, 2025 5{minute} PM");
        lab.write(&format!("{folder}/{name}"), content);
    };
    lab.write("decisions.toml", SCORE.replace("ada", "11"));
    attempt(10, "main.c", &half_right());
    attempt(11, "sum.h", "// the same");
    assert_eq!(standing(&lab.run("grade class"), "11"), 1.0);
    attempt(12, "main.c", SUM_C);
    attempt(13, "sum.h", "// the same");
    assert_eq!(standing(&lab.run("grade class"), "11"), "new-work");
}
