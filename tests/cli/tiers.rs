//! Machines that lack something, imitated by a seccomp filter.

use std::process::Command;

use crate::support::*;

const WHOLE: &str =
    "verdicts:: leaks:: sharing:: own_computer:: interactive:: shell_lines:: denials::on_any_tier";

/// Runs these of the other tests again, with all that they start lacking something.
fn tests_pass_without(lacks: &str, tests: &str) {
    let mut command = Command::new(denier());
    command.arg(lacks).arg(std::env::current_exe().unwrap());
    let output = command
        .arg("--include-ignored")
        .args(tests.split(' '))
        .env(LACKS, lacks)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && !text.contains(" 0 passed"),
        "{text}"
    );
}

#[test]
#[ignore = "slow"]
fn verdicts_and_guards_hold_without_landlock() {
    tests_pass_without("landlock", WHOLE);
}

#[test]
#[ignore = "slow"]
fn verdicts_and_guards_hold_without_ptrace() {
    tests_pass_without("ptrace", WHOLE);
}

#[test]
#[ignore = "slow"]
fn verdicts_and_guards_hold_without_landlock_ptrace_and_namespaces() {
    tests_pass_without("landlock ptrace namespaces", WHOLE);
}

#[test]
#[ignore = "slow"]
fn guards_hold_with_the_calls_of_linux_4_14() {
    tests_pass_without(
        "since-4.14 namespaces",
        "leaks:: sharing:: crashes_and each_run_has",
    );
}

#[test]
#[ignore = "slow"]
fn guards_hold_where_a_programs_memory_cannot_be_read() {
    // There is no /tmp, and a failure after a write to /dev/null is for review.
    tests_pass_without(
        "ptrace memory",
        "leaks:: sharing:: crashes_and --skip names_of_sockets --skip its_own_tmp --skip inside_the_submission",
    );
}

#[test]
#[ignore = "slow"]
fn the_portable_back_end_gives_the_same_verdicts() {
    // It sees no call, so no refused allocation; and on Linux its memory starts at the launcher's.
    tests_pass_without(
        "ptrace seccomp",
        "verdicts:: interactive:: clang:: --skip machine_refuses --skip its_own_memory",
    );
}

#[test]
fn the_strongest_tier_that_works_is_used_and_named() {
    let lab = Lab::of_sums(1);
    lab.write("main.c", SUM_C);
    for (lacks, tier) in [
        ("namespaces", "landlock"),
        ("ptrace", "landlock-untraced"),
        ("ptrace memory", "landlock-blind"),
        ("landlock", "launcher"),
        ("scopes", "launcher"),
        ("landlock ptrace", "launcher-untraced"),
    ] {
        let outcome = lab.run_without(lacks, "run main.c");
        assert_eq!(outcome.gives("AC").report["protection"]["tier"], tier);
        let words = format!("(tier {tier}");
        assert!(
            ["txt", "html"]
                .iter()
                .all(|it| lab.read(&format!("reports/report.{it}")).contains(&words))
        );
    }
    lab.run_without("landlock", "doctor")
        .says("opened by the launcher");
}

#[test]
fn where_nothing_confines_or_the_trial_gets_out_nothing_is_judged() {
    let lab = Lab::of_sums(1);
    lab.write("main.c", SUM_C);
    for (lacks, words) in [
        ("seccomp", "cannot be confined"),
        ("landlock ptrace memory", "cannot be confined"),
        (
            "honesty",
            "could read a private file and write outside its folder",
        ),
    ] {
        let outcome = lab.run_without(lacks, "run main.c");
        assert!(
            outcome
                .exits(2)
                .says(words)
                .says("virtual one")
                .report
                .is_null()
        );
        assert!(lab.is_scratch_empty());
    }
    let outcome = lab.run_without("seccomp", "run main.c --sandbox off");
    assert_eq!(outcome.gives("AC").report["protection"]["sandbox"], false);
}

#[test]
fn an_unseen_denial_is_no_zero() {
    let lab = Lab::new();
    for (name, code) in [
        (
            "silent",
            "fputs(\"x\", fopen(\"/tmp/scratch\", \"w\")); puts(\"ok\");",
        ),
        (
            "loud",
            "if (!fopen(\"/etc/passwd\", \"r\")) { perror(\"\"); return 1; } puts(\"ok\");",
        ),
        ("wrong", "puts(\"no\");"),
        ("right", "puts(\"ok\");"),
    ] {
        lab.write(&format!("class/{name}/main.c"), c(code));
    }
    let outcome = lab.run_without("ptrace memory", "grade class");
    let is_for_review = ["silent", "loud", "wrong", "right"]
        .map(|it| outcome.student(it)["review_reason"].is_string());
    assert_eq!(
        is_for_review,
        [true, true, false, false],
        "{}",
        outcome.text
    );
}
