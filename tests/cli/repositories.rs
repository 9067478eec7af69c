//! A class of git repositories: which commit counts, and when it was made.

use serde_json::json;

use crate::git::*;
use crate::support::*;

const DEADLINE: &str =
    "[deadline]\ndue = '2025-03-04'\ntime_zone = 'UTC'\npenalty_per_day = 0.25\n";

/// Out of 2 points.
fn assignment(keys: &str) -> Lab {
    let lab = Lab::of_sums(2);
    lab.settings(&format!("{DEADLINE}{keys}"));
    lab
}

#[track_caller]
fn grade_of(outcome: &Outcome, id: &str) -> Option<f64> {
    outcome.exits(0).student(id)["mark"]["grade"].as_f64()
}

#[track_caller]
fn assert_counts(outcome: &Outcome, commit: &str, grade: f64) {
    let ada = outcome.exits(0).student("ada");
    let counted = json!([ada["origin"]["attempt"]["label"], grade_of(outcome, "ada")]);
    assert_eq!(counted, json!([commit, grade]), "{}", outcome.text);
}

#[test]
fn each_rule_picks_its_commit_and_the_feedback_names_it() {
    let lab = assignment("");
    let ada = Repository::new(&lab, "class/ada");
    ada.commit(1, "README.md", "Add two numbers");
    let half = ada.commit(2, "main.py", HALF);
    let broken = ada.commit(4, "main.py", WRONG);
    let fixed = ada.commit(5, "main.py", RIGHT);
    let tidied = ada.commit(9, "main.py", &format!("# Tidied\n{RIGHT}"));
    ada.git("gc --quiet");
    assert_eq!(
        ada.git("rev-list -1 --before=2025-03-04T23:59Z HEAD"),
        broken
    );
    for (keys, commit, grade) in [
        ("", &tidied, 0.75),
        ("attempt = 'on-time'", &broken, 0.0),
        ("attempt = 'best'", &fixed, 1.75),
        ("attempt = 'best'\nmax_days_late = 0", &half, 1.0),
    ] {
        lab.settings(&format!("{DEADLINE}{keys}"));
        let outcome = lab.run("grade class");
        assert_counts(outcome.says("students can set"), commit, grade);
        let named = format!("Commit {} of 2025-03", &commit[..7]);
        assert!(lab.text_below("reports/feedback").contains(&named));
    }
    lab.write("decisions.toml", "[ada]\nextension = '1 day'");
    assert_counts(&lab.run("grade class"), &fixed, 2.0);
    lab.settings(DEADLINE).write(
        "decisions.toml",
        format!("[ada]\nattempt = '{}'", &half[..8]),
    );
    assert_counts(&lab.run("grade class"), &half, 1.0);
    lab.write("decisions.toml", "[ada]\nattempt = 'abcdef0'");
    lab.run("grade class").exits(2).says("no attempt called");
}

#[test]
fn a_commit_that_changes_nothing_that_is_graded_is_not_late() {
    let lab = assignment("");
    let ada = Repository::new(&lab, "class/ada");
    let work = ada.commit(3, "main.py", RIGHT);
    ada.commit(6, ".github/workflows/test.yml", "on: push");
    lab.settings(&format!("{DEADLINE}[[manual]]\nname = 'Style'\npoints = 1"))
        .write("marks.csv", "id,Style\nada,1\n");
    assert_counts(&lab.run("grade class"), &work, 3.0);

    // A marker may read this one.
    ada.commit(8, "README.md", "It adds");
    assert_eq!(
        grade_of(lab.run("grade class").says("only other files"), "ada"),
        None
    );
    std::fs::remove_file(lab.path("marks.csv")).unwrap();
    lab.settings(DEADLINE);
    assert_counts(&lab.run("grade class"), &work, 2.0);
}

#[test]
fn late_data_that_the_program_needs_is_late() {
    let lab = assignment("");
    let ada = Repository::new(&lab, "class/ada");
    ada.write("step.txt", "0");
    let program = "print(int(input().split()[0]) + int(open('step.txt').read()))\n";
    ada.commit(3, "main.py", program);
    let data = ada.commit(6, "step.txt", "1");
    assert_counts(&lab.run("grade class"), &data, 1.5);
}

#[test]
fn uncommitted_work_waits_for_the_staff() {
    for keys in ["", "attempt = 'on-time'", "attempt = 'best'"] {
        let lab = assignment(keys);
        let ada = Repository::new(&lab, "class/ada");
        let half = ada.commit(3, "main.py", HALF);
        // None of these is the student's work.
        ada.write("main.py", &HALF.replace('\n', "\r\n"))
            .write("output.txt", "2")
            .write("build/generated.c", "");
        assert_counts(&lab.run("grade class"), &half, 1.0);

        ada.write("main.py", RIGHT);
        assert_eq!(
            grade_of(lab.run("grade class").says("in no commit"), "ada"),
            None
        );
        lab.write("decisions.toml", "[ada]\nattempt = 'last'");
        assert_counts(&lab.run("grade class"), &half, 1.0);
        lab.write("decisions.toml", "");
        lab.run("grade class");
        lab.write("decisions.toml", "[ada]\ndays_late = 1");
        assert_eq!(grade_of(&lab.run("grade class"), "ada"), Some(1.75));
    }
}

#[test]
fn an_uncommitted_file_that_the_program_needs_is_work() {
    let lab = assignment("");
    let ada = Repository::new(&lab, "class/ada");
    let program = "print(int(input().split()[0]) + int(open('step.txt').read()))\n";
    ada.commit(3, "main.py", program);
    ada.write("step.txt", "1");
    let outcome = lab.run("grade class");
    assert_eq!(grade_of(outcome.says("in no commit"), "ada"), None);
    assert_eq!(outcome.student("ada")["score"], 2);
}

#[test]
fn the_commit_that_a_repository_starts_with_is_no_attempt() {
    let lab = assignment("attempt = 'on-time'");
    lab.write("starter/main.py", HALF);
    for (id, name, content) in [
        ("ada", "main.py", HALF),
        ("bob", "README.md", "Add"),
        ("cy", "main.py", WRONG),
    ] {
        let student = Repository::new(&lab, &format!("class/{id}"));
        student.commit(1, name, content);
        student.commit(5, "main.py", RIGHT);
    }
    Repository::new(&lab, "class/dee");
    let outcome = lab.run("grade class");
    let grades = ["ada", "bob", "cy"].map(|id| grade_of(&outcome, id));
    assert_eq!(grades, [1.75, 1.75, 0.0].map(Some));
    outcome.says("not on time (1 student): cy");
    assert_eq!(outcome.student("dee")["status"], "missing");
}

#[test]
fn a_submodule_that_was_not_cloned_is_no_zero() {
    let lab = assignment("");
    Repository::new(&lab, "library").commit(1, "step.txt", "1");
    let ada = Repository::new(&lab, "origin");
    ada.git("-c protocol.file.allow=always submodule add ../library data");
    let program = "print(int(input().split()[0]) + int(open('data/step.txt').read()))\n";
    let work = ada.commit(3, "main.py", program);
    ada.commit(8, "README.md", "It adds");
    ada.git("clone ../origin ../class/ada");
    assert_eq!(
        grade_of(lab.run("grade class").says("git submodule update"), "ada"),
        None
    );
    ada.git("-C ../class/ada -c protocol.file.allow=always submodule update --init");
    assert_counts(&lab.run("grade class"), &work, 2.0);
}

#[test]
fn a_corrected_folder_takes_no_date_by_guess() {
    let lab = assignment("attempt = 'best'");
    let ada = Repository::new(&lab, "class/ada");
    ada.commit(3, "main.py", HALF);
    let late = ada.commit(5, "main.py", "print(sum(map(int, input().split()))");
    let decision = "[ada]\nfolder = 'fixed'\n";
    lab.write("fixed/main.py", RIGHT)
        .write("decisions.toml", decision);
    assert_eq!(
        grade_of(lab.run("grade class").says("a copy of"), "ada"),
        None
    );
    lab.write("decisions.toml", format!("{decision}attempt = '{late}'"));
    assert_counts(&lab.run("grade class --accept new-work"), &late, 1.75);
}

#[test]
fn a_doubtful_history_is_pointed_out_and_decides_no_penalty() {
    let lab = assignment("");
    let backdated = Repository::new(&lab, "class/backdated");
    backdated.commit(8, "main.py", HALF);
    backdated.commit(2, "main.py", RIGHT);
    let ahead = Repository::new(&lab, "class/ahead");
    ahead.write("main.py", RIGHT).git("add --all");
    ahead.git_at("2090-01-01 00:00", "commit --message Work");
    let full = Repository::new(&lab, "class/full");
    full.commit(3, "main.py", RIGHT);
    full.commit(8, "README.md", "It adds");
    full.git("clone --depth 1 --no-local . ../shallow");
    full.git("switch --create faster");
    full.commit(9, "main.py", HALF);
    full.git("switch main");

    let outcome = lab.run("grade class");
    outcome
        .says("are implausible (2 students)")
        .says("git fetch --unshallow")
        .says("other branches, are not graded (1 student): full");
    let grades = ["backdated", "ahead", "shallow", "full"].map(|id| grade_of(&outcome, id));
    assert_eq!(grades, [None, None, None, Some(2.0)]);
    lab.settings(&DEADLINE.replace("penalty_per_day = 0.25", "attempt = 'on-time'"));
    assert_eq!(grade_of(&lab.run("grade class"), "shallow"), None);
}

#[test]
fn a_branch_that_was_on_time_counts_though_it_was_merged_late() {
    let lab = assignment("attempt = 'on-time'");
    let ada = Repository::new(&lab, "class/ada");
    ada.commit(1, "main.py", WRONG);
    ada.git("switch --create laptop");
    let work = ada.commit(2, "main.py", RIGHT);
    ada.git("switch main");
    ada.commit(3, "README.md", "From the course");
    ada.git_at("2025-03-09 12:00", "merge laptop --message Merge");
    assert_counts(&lab.run("grade class"), &work, 2.0);
    lab.settings(DEADLINE);
    assert_counts(&lab.run("grade class"), &work, 2.0);
}

#[test]
fn one_folder_of_a_repository_is_graded_alone() {
    let lab = Lab::of_sums(2);
    let manual = "[[manual]]\nname = 'Style'\npoints = 1";
    lab.settings(&format!("subfolder = 'hw1'\n{DEADLINE}{manual}"))
        .write("marks.csv", "id,Style\nada,1\n");
    let ada = Repository::new(&lab, "class/ada");
    let work = ada.commit(3, "HW1/main.py", RIGHT);
    Repository::new(&lab, "class/bob").commit(3, "hw2/main.py", RIGHT);
    assert_counts(&lab.run("grade class"), &work, 3.0);

    ada.commit(20, "hw2/main.py", WRONG);
    ada.git("clone --bare . ../cy.git");
    ada.write("hw2/main.py", HALF);
    let packed = [("term/hw1/a.py", HALF), ("term/hw2/main.py", RIGHT)];
    lab.zip(
        "class/dee.zip",
        &packed.map(|(name, code)| (name, code.as_bytes())),
    );
    let outcome = lab.run("grade class");
    assert_counts(outcome.says("no folder hw1"), &work, 3.0);
    assert_eq!(outcome.student("bob")["status"], "review");
    assert_eq!(outcome.student("cy.git")["score"], 2);
    assert_eq!(outcome.student("dee")["score"], 1);

    // Nothing of the assignment was on time, so the newest commit counts.
    lab.settings(&format!("subfolder = 'hw2'\n{DEADLINE}attempt = 'on-time'"));
    assert_eq!(lab.run("grade class").student("cy.git")["score"], 0);
}

#[test]
fn nothing_of_a_repository_runs_or_changes() {
    let lab = assignment("attempt = 'best'");
    let ada = Repository::new(&lab, "class/ada");
    ada.write(".gitattributes", "* filter=mine diff=mine");
    let work = ada.commit(2, "main.py", RIGHT);
    ada.commit(3, "main.py", WRONG);
    let hook = lab.path("hook");
    lab.script(
        "hook",
        &format!("#!/bin/sh\ntouch {}.ran\ncat", hook.display()),
    );
    for name in [
        "post-checkout",
        "post-index-change",
        "reference-transaction",
    ] {
        std::fs::copy(&hook, lab.path(&format!("class/ada/.git/hooks/{name}"))).unwrap();
    }
    for key in ["core.fsmonitor", "filter.mine.clean", "filter.mine.smudge"] {
        ada.git(&format!("config {key} {}", hook.display()));
    }
    let state = || {
        let files = files_below(&lab.path("class")).into_iter();
        Vec::from_iter(
            files.map(|(name, path)| (name, path.metadata().unwrap().modified().unwrap())),
        )
    };
    let before = state();
    assert_counts(&lab.run("grade class"), &work, 2.0);
    assert_eq!(state(), before);
    assert!(!lab.path("hook.ran").exists());
}

#[test]
fn a_repository_cannot_borrow_the_commits_of_another() {
    let lab = assignment("attempt = 'best'");
    let ada = Repository::new(&lab, "class/ada");
    ada.commit(2, "main.py", RIGHT);
    ada.commit(3, "main.py", WRONG);
    ada.git("clone --shared . ../sharing");
    for name in ["pointing", "linking", "damaged"] {
        lab.write(&format!("class/{name}/main.py"), WRONG);
    }
    lab.write("class/pointing/.git", "gitdir: ../ada/.git")
        .write("class/damaged/.git/objects/pack/a.idx", "no index")
        .write("class/damaged/.git/HEAD", "1".repeat(40));
    std::os::unix::fs::symlink("../ada/.git", lab.path("class/linking/.git")).unwrap();

    let outcome = lab.run("grade class");
    outcome.says("history cannot be read, so nothing dates the work (4 students)");
    for id in ["sharing", "pointing", "linking", "damaged"] {
        assert_eq!(outcome.student(id)["score"], 0, "{id}");
        assert_eq!(grade_of(&outcome, id), None);
    }
}

#[test]
fn shards_choose_the_same_commits() {
    let lab = assignment("attempt = 'best'");
    for (id, day) in [("ada", 5), ("bob", 7), ("cy", 12)] {
        let student = Repository::new(&lab, &format!("class/{id}"));
        student.commit(3, "main.py", HALF);
        student.commit(day, "main.py", RIGHT);
    }
    for shard in 1..=2 {
        lab.run(&format!(
            "grade class --shard {shard}/2 --reports shard-{shard}"
        ))
        .exits(0);
    }
    let outcome = lab.run("merge shard-1 shard-2");
    let grades = ["ada", "bob", "cy"].map(|id| grade_of(&outcome, id));
    assert_eq!(grades, [1.75, 1.25, 1.0].map(Some));
}
