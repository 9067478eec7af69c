//! Whose fault a failure is, and how reviews and zeros are shown.

use serde_json::Value;

use crate::support::*;

const RIGHT: &str = "#!/bin/sh\necho ok\n";

fn class_of(lab: &Lab, students: &[(&str, &str)]) {
    for (name, commands) in students {
        lab.write(
            &format!("class/{name}/main"),
            format!("#!/bin/sh\n{commands}\n"),
        );
    }
}

#[test]
fn the_summary_names_every_zero_by_its_cause() {
    let lab = Lab::new();
    lab.case("1", "", "a b\n")
        .write("class/ivy/main.c", "int main() { return 0 }");
    class_of(
        &lab,
        &[
            ("ann", "echo a b"),
            ("bob", "echo a; echo b"),
            ("cat", "echo 'a  b'"),
            ("dan", "echo ab"),
            ("eve", "echo A B"),
            ("fay", "true"),
            ("gus", "exit 3"),
            ("hal", "echo no"),
        ],
    );
    let graded = lab.run("grade class");
    graded
        .exits(0)
        .says("8 students with a zero")
        .says("0 to review");
    let page = lab.read("reports/report.html");
    for (cause, who) in [
        (
            "2 differed only in spacing, and would pass under `tokens`",
            "bob, cat",
        ),
        ("1 differed only in spaces that join or split words", "dan"),
        ("1 differed only in letter case, or that and spacing", "eve"),
        ("1 printed nothing", "fay"),
        ("1 crashed, or ended with a wrong exit status", "gus"),
        ("1 gave wrong answers", "hal"),
        ("1 did not compile", "ivy"),
    ] {
        graded.says(&format!("{cause}: {who}\n"));
        let on_page = cause.replace("`tokens`", "<code>tokens</code>");
        assert!(page.contains(&on_page), "{cause}");
    }
    let relaxed = lab.run("grade class --checker tokens");
    relaxed
        .says("6 students with a zero")
        .never_says("bob, cat");
}

#[test]
fn a_class_in_which_nobody_passes_stops_for_a_person() {
    let lab = Lab::new();
    lab.case("1", "", "o  k\n");
    class_of(&lab, &["a", "b", "c", "d"].map(|name| (name, "echo o k")));
    lab.run("grade class").exits(0).says("4 graded");
    class_of(&lab, &[("e", "exit 1")]);
    std::fs::remove_dir_all(lab.path(".autograde")).unwrap();
    let stopped = lab.run("grade class");
    stopped
        .exits(2)
        .says("4 of 5 differed only in spacing")
        .says("--accept nobody-passes");
    for student in stopped.students() {
        assert_eq!(student["review_cause"], "nobody-passes");
        assert_eq!(
            (&student["score"], &student["mark"]["grade"]),
            (&Value::Null, &Value::Null)
        );
    }
    assert!(files_below(&lab.path(".autograde/results")).is_empty());
    lab.run("grade class --filter 1").exits(0);
    lab.settings("[[check]]\nname = 'easy'\ncommand = 'true'")
        .run("grade class")
        .exits(2);
    lab.run("grade class --checker tokens")
        .exits(0)
        .says("5 graded");
}

#[test]
fn reviews_with_one_cause_are_shown_once_with_their_answer() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::new();
    for name in ["ann", "b\"ob"] {
        lab.write(
            &format!("class/{name}/main.py"),
            "import no_such_module_here",
        );
    }
    let graded = lab.run("grade class");
    graded
        .exits(0)
        .says("ann (would get 0 / 1), b\"ob (would get 0 / 1): the program imports");
    let (reviews, _) = graded.text.split_once("Common mistakes").unwrap();
    for once in [
        "the program imports",
        "No module named 'no_such_module_here'",
    ] {
        assert_eq!(reviews.matches(once).count(), 1, "{}", graded.text);
    }
    let lines = graded
        .text
        .lines()
        .filter(|line| line.starts_with("      "));
    let offered: toml::Table = lines.collect::<Vec<_>>().join("\n").parse().unwrap();
    assert_eq!(
        offered["id:b\"ob"]["accept"].as_str(),
        Some("not-installed")
    );
    assert!(!lab.text_below("reports/feedback").contains("would get"));
}

#[test]
#[ignore = "slow"]
fn an_uncaught_exception_is_not_the_wanted_exit_status() {
    if !have(&["python3", "javac", "node"]) {
        return;
    }
    let lab = Lab::new();
    lab.settings("exit_status = 1");
    let java =
        "class Main { public static void main(String[] a) { System.out.println(\"ok\"); END; } }";
    for (name, source, dies, exits) in [
        (
            "main.py",
            "print('ok'); END",
            "1 / 0",
            "exit('no such file')",
        ),
        (
            "main.js",
            "console.log('ok'); END",
            "null.x",
            "process.exitCode = 1",
        ),
        ("Main.java", java, "throw new Error()", "System.exit(1)"),
    ] {
        lab.judge_source(name, &source.replace("END", dies))
            .gives("RE")
            .says("uncaught");
        lab.judge_source(name, &source.replace("END", exits))
            .gives("AC");
    }
    let handled = "import traceback\nprint('ok')\ntry: 1 / 0\nexcept Exception: traceback.print_exc(); exit(1)";
    lab.judge_source("main.py", handled).gives("AC");
}

#[test]
fn a_tolerance_is_for_fractions() {
    let lab = Lab::new();
    for (checker, expected, printed, verdict) in [
        ("float:1e-6", "1000000007", "1000000008", "WA"),
        (
            "float:1e-6",
            "123456789012345678901",
            "123456789012345678902",
            "WA",
        ),
        ("float:1e-6", "-5000000 0", "-05000000 -0", "AC"),
        ("float:1e-6", "2", "1.9999999", "AC"),
        ("float:1e-6", "1000000007.0", "1000000008", "AC"),
        (
            "'kattis float_tolerance 1e-6'",
            "1000000007",
            "1000000008",
            "AC",
        ),
    ] {
        lab.case("1", "", expected)
            .script("main", &format!("#!/bin/sh\necho {printed}"));
        lab.run(&format!("run main --checker {checker}"))
            .gives(verdict);
    }
    for (typed, meant) in [
        ("1e6", "1e-6"),
        ("1E9", "1e-9"),
        ("6", "1e-6"),
        ("1000", "1e-3"),
    ] {
        lab.run(&format!("run main --checker float:{typed}"))
            .exits(2)
            .says(&format!("`float:{meant}`"));
    }
}

#[test]
fn a_difference_that_cannot_be_seen_is_named_by_its_code_point() {
    let lab = Lab::new();
    for (expected, printed, told) in [
        ("a - b", "a \u{2013} b", "U+2013 in place of U+002D"),
        ("a b", "a\u{a0}b", "U+00A0 in place of U+0020"),
        (
            "caf\u{e9}",
            "cafe\u{301}",
            "U+0065 U+0301 in place of U+00E9",
        ),
        (
            "a\u{e7}\u{e3}o",
            "acao",
            "U+0063 in place of U+00E7, and U+0061 in place of U+00E3",
        ),
        ("ok", "\u{43e}k", "U+043E in place of U+006F"),
    ] {
        lab.case("1", "", expected)
            .script("main", &format!("#!/bin/sh\necho '{printed}'"));
        lab.run("run main").gives("WA").says(told);
    }
    lab.script("main", "#!/bin/sh\necho no")
        .run("run main")
        .gives("WA")
        .never_says("U+");
}

#[test]
fn cases_whose_lines_end_in_cr_alone_are_as_clean_ones() {
    let lab = Lab::new();
    lab.case("1", "1\r2\r", "2\r1\r")
        .script("main", "#!/bin/sh\nread a; read b; echo $b; echo $a");
    lab.run("run main --checker exact").gives("AC");
}

#[test]
#[ignore = "slow"]
fn a_failure_names_its_limit_and_shows_how_far_the_program_got() {
    let lab = Lab::new();
    let long = "for (int i = 1; i <= 5000; i++) printf(\"row %d\\n\", i);";
    lab.judge_c(&format!("{long} return 3;"))
        .gives("RE")
        .says("row 1\n")
        .says("row 5000");
    lab.judge_c("touch(99);")
        .gives("MLE")
        .says("`memory_limit`");
    lab.judge_c("for (int i = 0; i < 3000000; i++) puts(\"flood\");")
        .gives("OLE")
        .says("`output_limit`");
    lab.judge_c(&format!("{long} abort();"))
        .gives("RE")
        .says("row 5000");
    lab.judge_c("puts(\"ok\"); spin(9);")
        .gives("TLE")
        .says("`time_limit`")
        .says("│ ok");
}

#[test]
fn a_handed_in_file_counts_for_its_own_case() {
    let lab = Lab::empty();
    lab.settings("handed_in_points = 1")
        .case("a/1", "", "ok\n")
        .case("b/1", "", "ok\n");
    for (student, outputs) in [
        ("both", "a/1.out b/1.out"),
        ("one", "out/b/1.out"),
        ("bare", "1.out"),
    ] {
        lab.write(&format!("class/{student}/main"), RIGHT);
        for name in outputs.split(' ') {
            lab.write(&format!("class/{student}/{name}"), "ok\n");
        }
    }
    let graded = lab.run("grade class");
    assert_eq!(graded.student("both")["score"], 4);
    assert_eq!(graded.student("one")["score"], 3);
    assert_eq!(graded.student("bare")["status"], "review");
}

#[test]
#[cfg(target_os = "linux")]
fn gradescope_is_told_what_failed_and_never_gets_old_results() {
    let mut lab = Lab::new();
    let results =
        |lab: &Lab| serde_json::from_str::<Value>(&lab.read("reports/results.json")).unwrap();
    lab.script("main", RIGHT)
        .run("run main --gradescope")
        .exits(0);
    assert_eq!(results(&lab)["score"], 1);
    lab.settings("args = ['731942' 5]")
        .run("run main --gradescope")
        .exits(2);
    let told = results(&lab)["output"].to_string();
    assert!(
        told.contains("autograde.toml") && !told.contains("731942"),
        "{told}"
    );
    assert!(results(&lab).get("score").is_none());

    lab.settings("")
        .script("slow", "#!/bin/sh\nsleep 2")
        .run("run main --gradescope")
        .exits(0);
    let running = lab.spawn("run slow --gradescope");
    eventually("the program starts", || lab.programs_alive() > 0);
    drop(running);
    assert!(results(&lab).get("score").is_none());

    lab.env.push(("PATH", "/nowhere".into()));
    lab.write("main.c", SUM_C)
        .run("run main.c --gradescope")
        .exits(2);
    assert!(
        results(&lab)["output"]
            .to_string()
            .contains("toolchain is missing")
    );
}

#[test]
fn a_terminal_shows_a_failure_while_other_cases_still_run() {
    if !have(&["script"]) {
        return;
    }
    let lab = Lab::new();
    lab.case("2", "slow\n", "ok\n").script(
        "main",
        "#!/bin/sh\ngrep -q slow && sleep 1 && echo ok || echo no",
    );
    let line = format!(
        "stty rows 24 cols 100; {} run main",
        shlex::try_quote(BINARY).unwrap()
    );
    let mut command = lab.command_of("script".as_ref(), "--quiet /dev/null --command");
    command
        .arg(line)
        .env("TERM", "xterm")
        .env_remove("NO_COLOR");
    let shown = lab.finish(command).text;
    let (live, _) = shown.rsplit_once("1/2 cases").expect(&shown);
    assert!(live.contains("main  1  line 1, column 1"), "{shown}");
}

#[test]
fn the_summary_names_the_checker_that_would_pass_a_program_that_talks() {
    let lab = Lab::new();
    lab.case("1", "", "Sum: 7\n")
        .case("2", "quiet\n", "Sum: 7\n");
    class_of(
        &lab,
        &[
            ("ann", "echo 'Enter a and b: Sum: 7'"),
            ("bob", "echo 'They make 7.'"),
            ("cat", "echo Sum: 17"),
            ("dan", "grep -q quiet || echo Hello; echo Sum: 7"),
            ("eve", "seq 0 999 | sed 's/^/Sum: /'"),
        ],
    );
    lab.run("grade class")
        .says("2 printed prompts or other text, and would pass under `contains`: ann, eve\n")
        .says("1 worded the answer differently, and would pass under `numbers`: bob\n")
        .says("only to the form of their output\n  1 printed prompts or other text, and would pass under `contains`: dan\n");
    let scores = |graded: &Outcome| {
        Value::from_iter(graded.students().iter().map(|it| it["score"].clone())).to_string()
    };
    let contains = lab.run("grade class --checker contains");
    assert_eq!(scores(&contains), "[2,0,0,2,2]");
    contains.says("eve: on 1, the program printed 8.7 KB where 7 B are expected");
    assert_eq!(
        scores(&lab.run("grade class --checker numbers")),
        "[2,2,0,2,0]"
    );
    assert_eq!(
        scores(&lab.run("grade class --checker none")),
        "[2,2,2,2,2]"
    );
}

#[test]
fn a_pattern_is_checked_first_and_does_not_match_itself() {
    let lab = Lab::new();
    lab.settings("checker = 'regex'").case("1", "", "[0-9]+\n");
    lab.script("main", "#!/bin/sh\necho 12")
        .run("run main")
        .gives("AC");
    lab.script("main", "#!/bin/sh\necho '[0-9]+'")
        .run("run main")
        .gives("WA");
    lab.case("1", "", "f(x")
        .run("run main")
        .exits(2)
        .says("1.out: it is no pattern (unclosed group)");
}

/// Two exercises, each with a case whose answer is its number.
fn two_exercises() -> Lab {
    let lab = Lab::empty();
    let group = |n| format!("[[group]]\nname = 'ex{n}'\nsources = 'ex{n}.*'\n");
    lab.settings(&(group(1) + &group(2)))
        .case("ex1/1", "", "1")
        .case("ex2/1", "", "2");
    lab
}

fn printing(number: u8) -> String {
    format!("#include <stdio.h>\nint main(void) {{ puts(\"{number}\"); return 0; }}")
}

#[test]
fn an_exercise_that_is_left_out_costs_only_its_own_points() {
    let lab = two_exercises();
    lab.write("class/one/ex1.c", printing(1))
        .write(
            "class/helped/ex1.c",
            format!("#include \"util.h\"\n{}", printing(1)),
        )
        .write("class/helped/util.h", "int f(void);")
        .write("class/helped/util.c", "int f(void) { return 0; }")
        .write("class/misnamed/ex1.c", printing(1))
        .write("class/misnamed/exercise_2.c", printing(2))
        .write("class/none/notes.txt", "sorry");
    lab.write("class/text/ex1.c", printing(1))
        .write("class/text/ex2", printing(2));
    let graded = lab.run("grade class");
    for student in ["one", "helped"].map(|it| graded.student(it)) {
        assert_eq!(
            (verdicts_of(student), &student["score"]),
            ("AC CE".into(), &1.into())
        );
    }
    assert_eq!(graded.student("none")["review_cause"], "upload");
    assert_eq!(graded.student("text")["proposal"]["score"], 1);
    graded.says("no file matches ex2.*, so exercise_2.c was taken for it");
    graded.says("main = \"exercise_2.c\"  # would get 2 / 2");
    lab.run("grade class --accept main").exits(0);
    assert_eq!(lab.run("grade class").student("misnamed")["score"], 2);
    lab.run("run class/one")
        .gives("AC CE")
        .says("nothing was handed in: no file matches ex2.*");
}

#[test]
fn a_mistyped_main_file_is_refused_among_several_programs() {
    let lab = two_exercises();
    lab.write("work/ex1.c", printing(1))
        .write("work/ex2.c", printing(2));
    lab.run("run work --main ex2.c").gives("AC AC");
    lab.run("run work --main ex2.c --filter ex1").gives("AC");
    for filter in ["", "--filter ex1"] {
        lab.run(&format!("run work --main xe2.c {filter}"))
            .exits(2)
            .says("xe2.c");
    }
}

#[test]
fn only_its_own_runtimes_last_words_explain_a_failure() {
    let source = "#include <stdio.h>\nint main(void) { fputs(\"Stack overflow.\\nOut of memory.\", stderr); return 1; }";
    Lab::new()
        .judge_source("stack.c", source)
        .gives("RE")
        .says("ended with exit status 1");
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_regrade_leaves_nothing_behind() {
    let lab = Lab::new();
    class_of(&lab, &[("ann", "echo ok"), ("bob", "echo ok")]);
    lab.run("grade class").exits(0);
    class_of(&lab, &[("bob", "sleep 2")]);
    let running = lab.spawn("grade class");
    eventually("the program starts", || lab.programs_alive() > 0);
    running.signal(rustix::process::Signal::INT);
    eventually("the scratch folder goes", || lab.is_scratch_empty());
}
