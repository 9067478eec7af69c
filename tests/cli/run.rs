//! `autograde run`: discovery, settings, what it prints and what it leaves behind.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::*;

#[test]
fn the_shipped_cases_pass_with_no_arguments() {
    let lab = Lab::empty();
    let root = env!("CARGO_MANIFEST_DIR");
    let outcome = lab.run(&format!("-C {root:?} --reports reports"));
    outcome
        .exits(0)
        .says("20 of 20 cases passed")
        .never_says("\x1b");
    for file in ["report.txt", "report.html", "junit.xml"] {
        assert!(lab.read(&format!("reports/{file}")).contains("door-maze"));
    }
    lab.run(&format!(
        "run -C {root:?} --reports reports --filter 'grid-maze/*'"
    ))
    .gives(&["AC"; 8].join(" "));
}

#[test]
fn a_loose_folder_of_files_as_users_save_them_needs_no_settings() {
    let lab = Lab::empty();
    lab.write("TEST10.IN", "\u{feff}1 2\r\n")
        .write("test10.out", b"\xff\xfe3\0\r\0\n\0")
        .write("._TEST10.IN", "junk");
    lab.write("王's 測試/2.in", "1 2")
        .write("王's 測試/2.ans", "3 \n\n")
        .write("test2.in", "1 2\n")
        .write("test2.out", "3");
    let outcome = lab
        .script("prog", "#!/bin/sh\nread a b; echo $((a + b))")
        .run("run prog");
    let names: Vec<_> = outcome.gives("AC AC AC").submission()["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| &case["name"])
        .collect();
    assert_eq!(names, ["test2", "TEST10", "王's 測試/2"]);
}

#[test]
fn folders_whose_names_are_not_utf8_work() {
    let lab = Lab::of_sums(1);
    let odd = lab.top().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::rename(lab.write("sum.c", SUM_C).path(""), &odd).unwrap();
    let mut command = lab.write("empty", "").command("run --reports reports -C");
    command.arg(&odd).arg(odd.join("sum.c"));
    lab.finish(command).gives("AC");
}

#[test]
fn a_faulty_assignment_is_status_2_before_anything_runs() {
    let lab = Lab::empty();
    lab.script(
        "prog",
        &format!("#!/bin/sh\ntouch {}", lab.path("ran").display()),
    );
    let run = || lab.run("run prog --sandbox off");
    run().exits(2).says(".in");
    lab.write("testcases/1.in", "1 1\n15");
    run().exits(2).says("autograde bless");
    lab.settings("time_limt = \"1s\"");
    run().exits(2).says("time_limit").says("3");
    lab.settings("problem = \"door-maze\"")
        .write("expected/1.out", "(9,9)\n");
    run()
        .exits(2)
        .says("1.out is not a right answer")
        .says("(1,1)");
    lab.write("testcases/1.in", "1 1\n16");
    run().exits(2).says("1.in").says("line 2, column 1");
    assert!(!lab.path("ran").exists() && !lab.path("reports/report.json").exists());
}

#[test]
fn a_wrong_answer_names_its_place_and_flags_win_over_the_file() {
    let lab = Lab::new();
    lab.settings("checker = \"exact\"")
        .script("prog", "#!/bin/sh\necho ' OK'");
    lab.run("run prog")
        .gives("WA")
        .says("line 1, column 1")
        .says("letter case");
    lab.script("prog", "#!/bin/sh\necho ' ok'")
        .run("run prog --checker tokens")
        .gives("AC");
}

#[test]
fn groups_score_and_an_all_or_nothing_group_skips_in_case_order() {
    let lab = Lab::of_sums(1);
    lab.settings("[[group]]\nname = \"all\"\npoints = 10\nscoring = \"all\"\n[[group]]\nname = \"each\"\npoints = 6");
    for (name, expected) in [
        ("all/1", "2"),
        ("all/2", "0"),
        ("all/3", "0"),
        ("all/4", "2"),
        ("each/1", "0"),
        ("each/2", "2"),
    ] {
        lab.case(name, "1 1", expected);
    }
    lab.binary("sum", SUM_C, &[]);
    for jobs in [1, 8] {
        let outcome = lab.run(&format!("run sum -j {jobs}"));
        outcome.gives("AC AC WA SKIP SKIP WA AC").says("4 / 17");
    }
    lab.run("run sum --fail-fast -j 8")
        .gives("AC AC WA SKIP SKIP SKIP SKIP");
}

#[test]
fn no_file_of_somebody_elses_is_overwritten() {
    let lab = Lab::of_sums(2);
    lab.binary("sum", SUM_C, &[])
        .write("mine/report.txt", "my essay")
        .write("expected/1.out", "2 \n");
    lab.run("run sum --reports mine")
        .exits(2)
        .says("report.txt");
    lab.run("run sum --save-outputs expected")
        .exits(2)
        .says("taken for the expected");
    lab.write("theirs/1.out", "mine")
        .run("run sum --save-outputs theirs")
        .exits(2)
        .says("1.out");
    assert_eq!(
        [lab.read("mine/report.txt"), lab.read("expected/1.out")],
        ["my essay", "2 \n"]
    );
    for _ in 0..2 {
        lab.run("run sum --save-outputs mine").gives("AC AC");
        lab.run("run sum --save-outputs reports").gives("AC AC");
    }
    assert_eq!(
        [lab.read("mine/2.out"), lab.read("reports/2.out")],
        ["3\n", "3\n"]
    );
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let lab = Lab::of_sums(1);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = lab
        .binary("sum", SUM_C, &[])
        .command("run sum")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn what_a_program_prints_stays_text() {
    let mut lab = Lab::new();
    lab.env.push(("GITHUB_ACTIONS", "true".to_owned()));
    let text = r"\033[31m\000]]><script>x</script>\n::error::x\n##[error]\377";
    let outcome = lab
        .script(
            "prog",
            &format!("#!/bin/sh\nprintf '{text}'; printf '{text}' >&2"),
        )
        .run("run prog");
    outcome
        .gives("WA")
        .never_says("\x1b")
        .never_says("\0")
        .never_says("##[");
    assert!(
        !outcome
            .text
            .lines()
            .any(|line| line.trim_start().starts_with("::error::x"))
    );
    assert!(
        !lab.read("reports/report.html").contains("<script>x")
            && !lab.read("reports/junit.xml").contains(['\0', '\x1b'])
    );
}

#[test]
fn github_gets_annotations_on_the_students_lines() {
    let mut lab = Lab::new();
    lab.env.extend([
        ("GITHUB_ACTIONS", "true".to_owned()),
        (
            "GITHUB_STEP_SUMMARY",
            lab.path("summary.md").display().to_string(),
        ),
    ]);
    lab.write("work/src/main.c", "\nint main(void) { return x; }")
        .run("run work --gradescope")
        .says("::error file=work/src/main.c,line=2");
    assert!(
        lab.read("summary.md").contains("CE")
            && lab.read("reports/results.json").contains("\"score\"")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_left_after_an_interrupt_or_a_kill() {
    for signal in [Signal::INT, Signal::KILL] {
        let lab = Lab::new();
        let earlier = lab.judge_c("puts(\"ok\");").report;
        lab.binary(
            "a.out",
            &c("if (!fork()) setsid(); signal(SIGINT, SIG_IGN); sleep(50);"),
            &[],
        );
        let grader = lab.spawn("run a.out --time-limit 1m");
        eventually("both processes run", || lab.programs_alive() == 2);
        grader.signal(signal);
        eventually("all is gone", || {
            lab.programs_alive() == 0 && lab.is_scratch_empty()
        });
        assert_eq!(lab.run("schema").report, earlier);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_suspended_grader_costs_the_program_no_time() {
    for stream in ["stdout", "stderr"] {
        suspend_while_it_writes_to(stream);
    }
}

fn suspend_while_it_writes_to(stream: &str) {
    let lab = Lab::new();
    lab.binary(
        "a.out",
        &c(&format!(
            "puts(\"ok\"); usleep(300000); fprintf({stream}, \"%2000000s\", \"\");"
        )),
        &[],
    );
    let mut grader = lab.spawn("run a.out --time-limit 200ms");
    eventually("the program runs", || {
        lab.programs_alive() == 1 || lab.path("reports/report.json").exists()
    });
    grader.signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(2));
    grader.signal(Signal::CONT);
    assert!(grader.0.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn waiting_programs_leave_their_core_to_others() {
    let lab = Lab::of_sums(6);
    lab.binary("a.out", &c("sleep(50);"), &[]);
    let _grader = lab.spawn("run a.out -j 1 --time-limit 1m");
    eventually("all wait at once", || lab.programs_alive() == 6);
}

#[test]
fn watch_reruns_on_save_with_the_last_failures_first() {
    let lab = Lab::of_sums(3);
    lab.script("prog", "#!/bin/sh\nread a b; [ $a = 3 ] || echo $((a + b))");
    let mut watcher = lab.spawn("run prog --watch --fail-fast -j 1");
    let mut lines = BufReader::new(watcher.0.stdout.take().unwrap()).lines();
    let mut next_run = || {
        assert!(lines.any(|line| line.unwrap().starts_with("Watching")));
        verdicts_of(lab.run("schema").submission())
    };
    assert_eq!(next_run(), "AC AC WA");
    // As an editor saves.
    lab.script(".new", "#!/bin/sh\necho 0");
    fs::rename(lab.path(".new"), lab.path("prog")).unwrap();
    assert_eq!(next_run(), "SKIP SKIP WA");
}

#[test]
fn solve_reads_standard_input() {
    let lab = Lab::empty();
    let solve = |input: &str| {
        let mut command = lab.write("maze", input).command("solve grid-maze");
        command.stdin(fs::File::open(lab.path("maze")).unwrap());
        lab.finish(command)
    };
    assert_eq!(solve("s 0 e\r\n").exits(0).text, "s - e\nTotal 2 Steps.\n");
    solve("s x e\n").exits(2).says("line 1, column 3");
}

#[test]
#[ignore = "slow"]
fn the_largest_mazes_are_solved_within_32_mb() {
    let lab = Lab::empty();
    let row = |first: &str, fill: &str, last: &str| {
        format!("{first} {}{last}\n", format!("{fill} ").repeat(3998))
    };
    let sealed = [
        row("s", "0", "0"),
        row("0", "0", "0").repeat(3997),
        row("b", "b", "b"),
        row("0", "0", "e"),
    ]
    .concat();
    lab.write("testcases/room.in", sealed)
        .run("run --problem grid-maze --time-limit 5m --memory-limit 32MB")
        .gives("AC");
}

#[test]
fn help_completions_man_and_schema_are_there() {
    let lab = Lab::empty();
    lab.run("--help").exits(0).says("Examples:");
    lab.run("grade --help")
        .exits(0)
        .says("--worksheet from-moodle.csv");
    lab.run("completions bash").exits(0).says("--time-limit");
    lab.run("man")
        .exits(0)
        .says(".SH AUTOGRADE GRADE")
        .says("worksheet");
    let schema: serde_json::Value = serde_json::from_str(&lab.run("schema").exits(0).text).unwrap();
    assert!(schema["properties"]["time_limit"].is_object());
    lab.run("gade").exits(2).says("grade");
}
