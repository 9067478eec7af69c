//! The log that `-v` writes.

use crate::support::*;

const SECRET: &str = "s3cret";

/// Returns what a student sees of `submission`, and checks that only the staff's log has the secret.
#[track_caller]
fn log_for_students(lab: &mut Lab, submission: &str) -> Outcome {
    lab.env.push(("AUTOGRADE_LOG", "trace".to_owned()));
    lab.run(&format!("run {submission}")).never_says(SECRET);
    lab.env.clear();
    lab.run(&format!("run {submission} -v --show-hidden"))
        .says(SECRET);
    let outcome = lab.run(&format!("run {submission} -v"));
    outcome.never_says(SECRET);
    outcome
}

#[test]
fn the_log_names_commands_and_cache_hits() {
    let mut lab = Lab::of_sums(1);
    let cache = lab.top().join("cache").display().to_string();
    lab.env.push(("XDG_CACHE_HOME", cache));
    lab.write("main.c", SUM_C);
    lab.run("run main.c -v").gives("AC").says("-O2");
    lab.run("run main.c -v").gives("AC").says("cache");
    lab.run("run main.c").gives("AC").never_says("DEBUG");
}

#[test]
fn a_students_log_has_nothing_of_a_hidden_case() {
    let mut lab = Lab::new();
    lab.settings(&format!(
        "[[group]]\nname = 'private'\ncases = 'private'\nhidden = true\nargs = ['{SECRET}']\n\
         files = '{SECRET}.txt'\nbuild_files = '{SECRET}.c'"
    ));
    lab.case("private/1", SECRET, &format!("{SECRET} answer"))
        .write(&format!("{SECRET}.txt"), SECRET)
        .write(&format!("{SECRET}.c"), format!("int {SECRET};"));
    // It repeats its input everywhere, reaches for a file of that name, and then crashes.
    let code = r#"char word[99], path[199]; scanf("%98s", word); puts(word); fputs(word, stderr);
        sprintf(path, "/etc/%s", word); fopen(path, "w"); if (argc > 1) *(volatile int *)0 = 1;"#;
    lab.write("work/main.c", c(code));
    log_for_students(&mut lab, "work")
        .gives("WA RE")
        .says("DEBUG");

    lab.write(
        &format!("{SECRET}.c"),
        format!("#include <conio.h>\nint x = {SECRET};"),
    );
    log_for_students(&mut lab, "work").says("DEBUG");
}

#[test]
fn a_students_log_has_nothing_of_a_hidden_suite() {
    if !have(&["python3"]) {
        return;
    }
    let mut lab = Lab::empty();
    lab.settings("reference = 'right'\n[[suite]]\nname = 'unit'\nframework = 'unittest'\nfiles = 'tests'\nhidden = true");
    let tests = format!(
        "import unittest, calc\nclass T(unittest.TestCase):\n    def test_{SECRET}(self): calc.f('{SECRET}')\n    def test_next(self): pass\n"
    );
    lab.write(&format!("tests/test_{SECRET}.py"), tests)
        .write("right/calc.py", "def f(word): pass\n")
        .write(
            "work/calc.py",
            "import os\ndef f(word):\n    print(word, flush=True)\n    os._exit(3)\n",
        );
    log_for_students(&mut lab, "work")
        .gives("AC RE")
        .says("DEBUG");
}
