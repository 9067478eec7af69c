//! Cases in the settings, shell lines, standard error, written files, checks, leaks and warnings.

use crate::support::*;

const SUM: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    if (count != 3) { fputs("usage: sum A B\n", stderr); return 2; }
    if (!atoi(words[1])) abort();
    FILE *log = fopen("log.txt", "w");
    fprintf(log, "%s\n", words[1]);
    printf("%d\n", atoi(words[1]) + atoi(words[2]));
    return 0;
}
"#;

fn with_cases(settings: &str) -> Lab {
    let lab = Lab::empty();
    lab.settings(settings).write("sum.c", SUM);
    lab
}

#[test]
fn a_case_needs_no_files() {
    let lab = with_cases(
        r#"
[[case]]
name = "usage"
expected = ""
expected_stderr = "usage: sum A B\n"
exit_status = 2
points = 3
[[case]]
name = "secret/piped"
command = "xargs {program} | tr 7 x"
input = "3 731942"
expected = "x31945"
[[case]]
name = "ends"
args = "1 2"
checker = "none"
[[group]]
name = "secret"
hidden = true
points = 5
"#,
    );
    lab.run("run sum.c").gives("AC AC AC").says("9 / 9");
    let wrong = SUM.replace("usage", "Usage").replace("+ atoi", "- atoi");
    lab.judge_source("wrong.c", &wrong)
        .gives("WA WA AC")
        .says("in standard error: only the letter case differs");
    assert!(!lab.text_below("reports").contains("3194"));
    lab.write("class/ann/sum.c", SUM)
        .run("grade class")
        .exits(0);
    lab.settings("[[case]]\nname = 'usage'\nexpected = ''\nexit_status = 2\nexpected_stderr = ''");
    assert_eq!(verdicts_of(lab.run("grade class").student("ann")), "WA");
}

#[test]
#[ignore = "slow"]
fn a_crash_or_limit_counts_wherever_the_program_stands() {
    let lab = with_cases("");
    for (command, verdict) in [
        ("{program} 0 1 | cat; echo ok", "RE"),
        ("echo $({program} 0 1 2>&1) >/dev/null; echo ok", "RE"),
        ("./sum 0 1 || echo ok", "RE"),
        ("{program}; test $? = 2 && echo ok", "AC"),
        ("./sum 1 1 | head -c0; echo ok # a comment", "AC"),
    ] {
        lab.settings(&format!(
            "[[case]]\nname = '1'\nprogram_name = 'sum'\nexpected = 'ok'\ncommand = '{command}'"
        ));
        lab.run("run sum.c").gives(verdict);
    }
    lab.settings("[[case]]\nname = '1'\nexpected = 'ok'\ncommand = '{program} | cat; echo ok'");
    lab.judge_c("touch(99);").gives("MLE");
    lab.judge_c("spin(9);").gives("TLE");
    if have(&["python3"]) {
        lab.judge_source("main.py", "1 / 0").gives("RE");
        lab.judge_source(
            "main.py",
            "import traceback\ntry: 1 / 0\nexcept: traceback.print_exc()",
        )
        .gives("AC");
    }
    lab.settings("[[case]]\nname = '1'\nexpected = '2'\ncommand = '{program} 1 1 | no-such-tool'");
    lab.run("run sum.c --show-hidden")
        .exits(2)
        .says("no-such-tool");
}

#[test]
fn files_beside_a_case_give_its_command_status_and_standard_error() {
    let lab = with_cases("program_name = 'sum'");
    for (name, text) in [
        ("1.run", "./sum $(cat tests/1.in) $(tests/two.sh)\r\n"),
        ("1.in", "5"),
        ("1.out", "7\n"),
        ("1.err", ""),
        ("1.rc", "0\n"),
        ("2.run", "./sum"),
        ("2.out", ""),
        ("2.err", "usage: sum A B\r\n"),
        ("2.rc", "2\n"),
        ("3.run", "./sum 1 1 >&2; ls tests"),
        ("3.out", "shared.in\ntwo.sh\n"),
        ("shared.in", ""),
    ] {
        lab.write(&format!("tests/{name}"), text);
    }
    lab.script("tests/two.sh", "#!/bin/sh\necho 2")
        .run("run sum.c")
        .gives("AC AC AC");
    lab.write("tests/2.toml", "expected_stderr = 'other'")
        .run("run sum.c")
        .gives("AC WA AC");
    lab.write("tests/2.rc", "two")
        .run("run sum.c")
        .exits(2)
        .says("2.rc holds no exit status");

    let lab = Lab::new();
    let long = "warning\n".repeat(30_000);
    lab.write("expected/1.err", &long);
    let printing = |count| {
        format!("puts(\"ok\"); for (int i = 0; i < {count}; i++) fputs(\"warning\\n\", stderr);")
    };
    lab.judge_c(&printing(30_000)).gives("AC");
    lab.judge_c(&printing(29_999))
        .gives("WA")
        .says("line 30000");
}

#[test]
fn a_file_that_must_be_written_is_not_taken_from_the_upload() {
    let lab =
        with_cases("[[case]]\nname = '1'\nargs = '3 4'\nexpected = '7'\nexpected_files = 'wanted'");
    lab.write("wanted/log.txt", "3\r\n")
        .run("run sum.c")
        .gives("AC");
    lab.judge_source("other.c", &SUM.replace("n\", words[1]", "n\", words[2]"))
        .gives("WA")
        .says("in log.txt: line 1");
    lab.write("old/log.txt", "3\n").write(
        "old/sum.c",
        SUM.replace("\"log.txt\", \"w\"", "\"/dev/null\" /* log.txt */, \"w\""),
    );
    lab.run("run old")
        .gives("WA")
        .says("did not write the file log.txt");
}

#[test]
fn a_check_obeys_the_staffs_settings_alone() {
    if !have(&["clang-format"]) {
        return;
    }
    let lab = Lab::new();
    let check = "[[check]]\nname = 'style'\npoints = 5\nfiles = 'style/.clang-format'\ncommand =";
    let tidy = "#include <stdio.h>\nint main(void) { puts(\"ok\"); }\n";
    lab.settings(&format!(
        "{check} 'clang-format --dry-run --Werror {{sources}}'"
    ))
    .write("style/.clang-format", "BasedOnStyle: LLVM")
    .write("class/tidy/it's $(mine).c", tidy)
    .write("class/broken/main.c", tidy.replace("puts(", "x + puts("))
    .write("class/untidy/main.c", tidy)
    .write("class/untidy/inc/a.h", "int   f( );\n")
    .write("class/untidy/inc/.clang-format", "DisableFormat: true")
    .write("class/untidy/inc/_clang-format", "DisableFormat: true")
    .write("class/script/main", "#!/bin/sh\necho ok");
    let graded = lab.run("grade class");
    for (student, verdicts) in [
        ("tidy", "AC AC"),
        ("broken", "CE AC"),
        ("untidy", "AC WA"),
        ("script", "AC WA"),
    ] {
        assert_eq!(
            verdicts_of(graded.student(student)),
            verdicts,
            "{student}: {}",
            graded.text
        );
    }
    assert_eq!(graded.student("tidy")["score"], 6);
    lab.run("run class/untidy").exits(1).says("inc/a.h:1:");
    lab.settings(&format!("{check} '! no-such-tool {{sources}}'"));
    lab.run("run class/tidy").exits(2).says("no-such-tool");
    lab.settings(&format!("{check} 'no-such-tool'\nhidden = true"));
    lab.run("run class/tidy")
        .exits(2)
        .never_says("no-such-tool");
}

#[test]
#[ignore = "slow"]
fn leaks_and_warnings_are_found_with_their_lines() {
    let lab = Lab::new();
    lab.settings("[[group]]\nname = 'secret'\nhidden = true\n[rules]\nforbid = ['leaks', 'warnings']\npenalty = { leaks = 1, warnings = 0.5 }");
    lab.case("secret/1", "731 0\n", "ok\n");
    let program = |line: &str| {
        format!(
            "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{\nint n = 0; if (scanf(\"%d\", &n) != 1) return 1;\n{line}\nputs(\"ok\"); return 0; }}"
        )
    };
    lab.judge_source("clean.c", &program("free(malloc(n));"))
        .gives("AC AC")
        .says("2 / 2");
    let leak = "for (int i = 0; i < 9; i++) *(volatile char *)malloc(n) = 0;";
    lab.judge_source("leak.c", &program(leak))
        .exits(1)
        .says("leak.c:5: allocates")
        .says("Score: 1 / 2");
    for shard in ["1", "2"] {
        lab.run(&format!(
            "run leak.c --shard {shard}/2 --reports part{shard}"
        ));
    }
    lab.run("merge part1 part2").exits(1).says("Score: 1 / 2");
    let hidden = lab.judge_source("hidden.c", &program(&format!("if (n > 1) {{ {leak} }}")));
    hidden
        .exits(1)
        .says("loses memory on a hidden case")
        .never_says("hidden.c:5");
    let unused = lab.judge_source("unused.c", &program("int a;\nint b;"));
    unused
        .exits(1)
        .says("unused.c:5: unused variable")
        .says("unused.c:6: ")
        .says("Score: 1.5 / 2");
    lab.write("made/Makefile", "a: a.c\n\tcc -DN=3 -o a a.c")
        .write("made/a.c", program("int a = N;"));
    lab.run("run made").says("could not check warnings");
    lab.write("class/ann/main.c", "int main( {")
        .run("grade class")
        .says("0 to review");
    lab.settings("[rules]\nforbid = ['warnings']\n[language.c]\nflags = '-Wshadow'");
    lab.run("run unused.c").exits(0);
    lab.judge_source("shadow.c", &program("{ int n = 1; (void)n; }"))
        .exits(1)
        .says("shadow.c:5");
}

#[test]
fn bad_cases_and_checks_are_refused_before_anything_runs() {
    let lab = Lab::new();
    for (settings, fault) in [
        ("[[case]]\nname = 'a'", "it has no `expected`"),
        (
            "[[case]]\nname = '1'\nexpected = ''",
            "another case has this name",
        ),
        (
            "[[case]]\nname = '../a'\nexpected = ''",
            "toml:4: \"../a\" cannot name a case",
        ),
        (
            "[[case]]\nname = 'a'\nexpected = ''\ncommand = './a.out'",
            "never starts the program",
        ),
        (
            "[[case]]\nname = 'a'\nexpected_err = ''",
            "toml:5: unknown key `expected_err`; did you mean",
        ),
        ("[case]\nname = 'a'", "write [[case]]"),
        (
            "[[check]]\nname = 'a'\ncommand = ' '",
            "toml:5: this is empty",
        ),
    ] {
        lab.settings(settings)
            .judge_source("main.c", SUM_C)
            .exits(2)
            .says(fault);
    }
}

#[test]
fn what_a_runtime_is_denied_after_a_shell_raises_no_doubt() {
    if !have(&["javac", "python3", "node"]) {
        return;
    }
    let lab = with_cases("[[case]]\nname = 'a'\ncommand = '{program}'\nexpected = '2'");
    let java = "class Main { public static void main(String[] a) { System.out.println(3); } }";
    for (name, code) in [
        ("Main.java", java),
        ("main.py", "print(3)"),
        ("main.js", "console.log(3)"),
    ] {
        lab.write(name, code)
            .run(&format!("run {name}"))
            .gives("WA");
    }
}
