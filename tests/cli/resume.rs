//! Stored results: what reruns and what does not.
//!
//! With the sandbox off, each program notes every run of its own in one file.

use std::fs;

use crate::support::*;

fn student(lab: &Lab, name: &str, more: &str) {
    let runs = lab.path("runs");
    lab.script(
        &format!("class/{name}"),
        &format!(
            "#!/bin/sh\nread a b; echo {name}$a >> {}\n{more}\necho $((a + b))\n",
            runs.display()
        ),
    );
}

/// Grades, and returns what ran.
fn reruns(lab: &Lab, more: &str) -> String {
    lab.write("runs", "")
        .run(&format!("grade class --sandbox off {more}"));
    let runs = lab.read("runs");
    let mut runs: Vec<&str> = runs.lines().collect();
    runs.sort();
    runs.join(" ")
}

#[test]
fn a_change_reruns_only_what_it_affects() {
    let lab = Lab::of_sums(2);
    student(&lab, "a", "");
    student(&lab, "b", "");
    assert_eq!(reruns(&lab, ""), "a1 a2 b1 b2");
    assert_eq!(reruns(&lab, ""), "");
    lab.case("2", "2 1\n", "4\n");
    assert_eq!(reruns(&lab, ""), "a2 b2");
    student(&lab, "b", "# again");
    assert_eq!(reruns(&lab, ""), "b1 b2");
    lab.settings("[[group]]\nname = \"1\"\npoints = 9\nhidden = true\n[[manual]]\nname = \"Style\"\npoints = 1");
    assert_eq!(reruns(&lab, ""), "");
    assert_eq!(lab.run("schema").student("a")["score"], 9);
    lab.settings("[[group]]\nname = \"1\"\ntime_limit = \"3s\"");
    assert_eq!(reruns(&lab, ""), "a1 b1");
    assert_eq!(reruns(&lab, "--checker tokens"), "a1 a2 b1 b2");
    assert_eq!(reruns(&lab, "--fresh"), "a1 a2 b1 b2");
    lab.write("runs", "").run("run class/a --sandbox off");
    assert_eq!(lab.read("runs").lines().count(), 2);
    // With the sandbox on they cannot note their runs, and say so.
    student(&lab, "a", "[ $? = 0 ] || exit 1");
    reruns(&lab, "");
    assert_eq!(verdicts_of(lab.run("grade class").student("a")), "RE RE");
}

#[test]
fn a_judge_error_is_never_stored() {
    let lab = Lab::of_sums(1);
    student(&lab, "a", "");
    lab.settings("checker = \"kattis:check\"")
        .script("check", "#!/bin/sh\nexit 5");
    assert_eq!([reruns(&lab, ""), reruns(&lab, "")], ["a1", "a1"]);
    assert_eq!(
        lab.run("grade class").exits(2).student("a")["status"],
        "review"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn after_a_kill_the_same_command_continues() {
    let lab = Lab::of_sums(3);
    student(&lab, "a", "");
    reruns(&lab, "");
    let earlier = lab.read("reports/report.json");
    student(
        &lab,
        "b",
        &format!(
            "if [ $a = 3 -a -e {} ]; then sleep 50; fi",
            lab.path("hang").display()
        ),
    );
    let grader = lab
        .write("hang", "")
        .spawn("grade class --sandbox off -j 1 --time-limit 1m --filter '*'");
    eventually("it hangs", || lab.read("runs").contains("b3"));
    drop(grader);
    eventually("all is gone", || lab.programs_alive() == 0);
    assert_eq!(lab.read("reports/report.json"), earlier);
    fs::remove_file(lab.path("hang")).unwrap();
    let again = reruns(&lab, "--time-limit 1m");
    assert!(again.contains("b3") && !again.contains("b1"), "{again}");
}

#[test]
fn a_full_disk_keeps_the_reports_and_the_finished_work() {
    if !is_root() || !have(&["unshare"]) {
        return;
    }
    let lab = Lab::of_sums(40);
    student(&lab, "a", "");
    // The mount exists only for this script's own processes.
    let script = format!(
        "set -e; mkdir small; mount -t tmpfs -o size=1m none small; cp -r testcases expected class small; cd small
        {BINARY} grade class --sandbox off --filter 1; cp reports/report.json ../before.json
        head -c 2000000 /dev/zero > filler || true
        {BINARY} grade class --sandbox off && exit 9
        cmp reports/report.json ../before.json; rm filler
        {BINARY} grade class --sandbox off; cp reports/report.json ../after.json"
    );
    lab.write("full.sh", script)
        .finish(lab.command_of("unshare".as_ref(), "--mount sh full.sh"))
        .exits(0)
        .says("No space left");
    assert_eq!(
        lab.read("after.json").matches(r#""verdict":"AC""#).count(),
        40
    );
    assert_eq!(
        lab.read("runs").lines().filter(|run| *run == "a1").count(),
        1
    );
}

#[test]
fn two_graders_share_a_folder() {
    let lab = Lab::of_sums(10);
    (0..10).for_each(|number| student(&lab, &format!("s{number}"), ""));
    let mut graders = [(); 3].map(|()| lab.spawn("grade class --sandbox off"));
    assert!(
        graders
            .iter_mut()
            .all(|grader| grader.0.wait().unwrap().success())
    );
    assert_eq!(
        lab.read("reports/report.json")
            .matches(r#""verdict":"AC""#)
            .count(),
        100
    );
    assert_eq!(reruns(&lab, ""), "");
}
