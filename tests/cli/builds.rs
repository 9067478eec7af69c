//! Projects as students lay them out.

use crate::support::*;

const MAIN: &str =
    "#include <stdio.h>\n#include \"util.h\"\nint main(void) { puts(word()); return 0; }\n";
const HEADER: &str = "const char *word(void);\n";
const UTIL: &str = "#include <math.h>\n#include \"util.h\"\nvolatile double one = 1;\nconst char *word(void) { return cos(one) < 1 ? \"ok\" : \"\"; }\n";
const OK: &str = "#include <stdio.h>\nint main(void) { puts(\"ok\"); return 0; }\n";
const WRONG: &str = "#include <stdio.h>\nint main(void) { puts(\"no\"); return 0; }\n";

fn project(files: &[(&str, &str)]) -> Outcome {
    project_with("", files)
}

/// Also checks that the student's folder is left as it was.
fn project_with(settings: &str, files: &[(&str, &str)]) -> Outcome {
    let lab = Lab::new();
    lab.settings(settings);
    for (name, text) in files {
        lab.write(&format!("work/{name}"), text);
    }
    let before = files_below(&lab.path("work"));
    let outcome = lab.run("run work");
    assert_eq!(files_below(&lab.path("work")), before);
    outcome
}

#[test]
fn several_files_in_nested_folders_are_one_program() {
    let outcome = project(&[
        ("hw/hw/src/main.c", MAIN),
        ("hw/hw/include/util.h", HEADER),
        ("hw/hw/src/lib/util.c", UTIL),
        ("__MACOSX/._main.c", "junk"),
        (".DS_Store", "junk"),
    ]);
    let build = &outcome.gives("AC").submission()["builds"][0];
    assert_eq!(build["files"].as_array().unwrap().len(), 2);
    assert!(build["command"].as_str().unwrap().starts_with("gcc -O2"));
}

#[test]
fn a_lone_file_brings_along_what_it_includes() {
    let lab = Lab::new();
    lab.write("util.h", HEADER)
        .write("util.c", UTIL)
        .write("other.c", "junk")
        .judge_source("main.c", MAIN)
        .gives("AC");
}

#[test]
fn leftovers_are_left_out_and_named() {
    project(&[("main.c", OK), ("main_old.c", WRONG)])
        .gives("AC")
        .says("main.c was taken as the program, not main_old.c");
    project(&[
        ("maze.c", OK),
        ("maze - Copy.c", WRONG),
        ("gen.py", "print(1)"),
    ])
    .gives("AC");
    project(&[
        ("main.c", MAIN),
        ("util.h", HEADER),
        ("util.c", UTIL),
        ("util2.c", UTIL),
        ("notes.c", "not C"),
    ])
    .gives("AC")
    .says("built without");
    let with_own_test = format!("{UTIL}#ifdef TEST\nint main(void) {{ return 0; }}\n#endif\n");
    project(&[
        ("prog.c", MAIN),
        ("util.h", HEADER),
        ("util.c", &with_own_test),
    ])
    .gives("AC");
}

#[test]
fn with_no_clear_choice_it_names_the_candidates() {
    let outcome = project(&[("a.c", OK), ("b.c", WRONG)]);
    assert_eq!(
        outcome.exits(2).says("a.c, b.c").submission()["status"],
        "review"
    );
    project(&[("Report.pdf", "%PDF")])
        .exits(2)
        .says("no program in Report.pdf");
}

#[test]
fn odd_file_names_and_encodings_build() {
    for name in ["-o.c", "@main.c", "MAIN.C", "王 O'Brien.c"] {
        project(&[(name, OK)]).gives("AC");
    }
    let lab = Lab::new();
    let utf16: Vec<u8> = format!("\u{feff}{OK}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    lab.write("main.c", utf16).run("run main.c").gives("AC");
    if have(&["python3"]) {
        lab.write(
            "main.py",
            b"# \xb3o\xacO\xa7\xda\xaa\xba\xa7@\xb7~\nprint('ok')",
        )
        .run("run main.py")
        .gives("AC");
    }
}

#[test]
fn a_character_that_ends_in_a_backslash_swallows_no_line() {
    let source = b"#include <stdio.h>\nint main(void) { // \xa6\xa8\xa5\x5c\n puts(\"ok\"); return 0; }\n\x1a";
    Lab::new()
        .write("main.c", source)
        .run("run main.c")
        .gives("AC");
}

#[test]
fn a_helper_is_not_taken_for_the_program() {
    let conditional = format!("#ifndef UNIT_TEST\n{OK}#endif\n");
    project(&[("hw3.c", &conditional), ("hw3_old.c", WRONG)]).gives("AC");
    project(&[("hw3.c", OK), ("html/index.js", "1")])
        .exits(2)
        .says("hw3.c, html/index.js");
    let c_only = format!("#include <stdlib.h>\nvoid f(void) {{ int *p = malloc(4); }}\n{OK}");
    project(&[("main.c", &c_only), ("scratch.cpp", "?")]).gives("AC");
    project(&[
        ("main.c", MAIN),
        ("util.h", &format!("{HEADER}int count;")),
        ("util.c", UTIL),
    ])
    .gives("AC")
    .says("-fcommon");
    if have(&["python3"]) {
        project(&[
            (
                "hw3.py",
                "if __name__ == '__main__':\n    input()\n    print('ok')",
            ),
            ("timing.py", "import hw3"),
        ])
        .exits(2);
        project(&[
            ("src/main.py", "from src.util import WORD\nprint(WORD)"),
            ("src/util.py", "WORD = 'ok'"),
        ])
        .gives("AC");
        project(&[("main.py", "import no_such_module")])
            .exits(2)
            .says("`no_such_module`");
    }
}

#[test]
fn cpp_projects_build() {
    if have(&["g++"]) {
        let main = "#include <stdio.h>\n#include \"util.cpp\"\nint main() { puts(word()); }";
        project(&[("main.cpp", main), ("util.cpp", UTIL), ("util.h", HEADER)]).gives("AC");
        let header = "#ifdef __cplusplus\nextern \"C\"\n#endif\nconst char *word(void);\n";
        let c_only = "const char *word(void) { int new = 0; return \"ok\" + new; }";
        project(&[("main.cpp", MAIN), ("util.c", c_only), ("util.h", header)]).gives("AC");
    }
}

#[test]
fn includes_mind_no_letter_case_and_a_syntax_error_is_ce() {
    project(&[
        ("main.c", &MAIN.replace("util.h", "Inc\\UTIL.h")),
        ("inc/util.h", HEADER),
        ("util.c", UTIL),
    ])
    .gives("AC");
    for (include, file) in [
        ("Sum.ipp", "sum.ipp"),
        ("Words.TXT", "words.txt"),
        ("Inc/a.h", "inc/a.h"),
    ] {
        project(&[("main.c", &format!("#include \"{include}\"\n")), (file, OK)]).gives("AC");
    }
    let lab = Lab::new();
    lab.write("sum.ipp", OK)
        .judge_source("main.c", "#include \"Sum.ipp\"\n")
        .gives("AC");
    let outcome = project(&[("main.c", "int main(void) { return 0 }")]);
    assert_eq!(
        outcome.gives("CE").says("main.c:1:").submission()["score"],
        0
    );
}

#[test]
fn a_makefile_is_used_and_a_foreign_one_is_no_zero() {
    if have(&["make"]) {
        let main = "#include <stdio.h>\nint main(void) { puts(WORD); }";
        project(&[
            ("a.c", main),
            ("b.c", WRONG),
            (
                "Makefile",
                "bin/hw: a.c\n\t$(CC) '-DWORD=\"ok\"' -o $@ a.c\n",
            ),
        ])
        .gives("AC")
        .never_says("without it");
        project(&[
            ("main.c", OK),
            ("Makefile", "all:\n\t$(CC) -o ../main main.c\n"),
        ])
        .gives("AC");
        project(&[
            ("hw.c", OK),
            ("test.c", WRONG),
            ("Makefile", "test: test.c\nhw: hw.c\n"),
        ])
        .gives("AC");
        project(&[("main.c", OK), ("Makefile", "all:\n\tcl.exe main.c\n")])
            .gives("AC")
            .says("compiled without it");
    }
}

#[test]
#[ignore = "slow"]
fn java_packages_and_renamed_files_build() {
    if have(&["javac"]) {
        let main = "package edu.hw; public class App { public static void main(String[] a) { System.out.println(Word.get()); } }";
        let word = "package edu.hw; class Word { static String get() { return \"ok\"; } }";
        project(&[
            ("src/edu/hw/App.java", main),
            ("src/edu/hw/Word.java", word),
            (
                "src/AppTest.java",
                "import org.junit.Test; class AppTest {}",
            ),
        ])
        .gives("AC");
        project(&[("hw3.java", main), ("Word.java", word)])
            .gives("AC")
            .says("built as App.java");
    }
}

#[test]
#[ignore = "slow"]
fn go_modules_and_cargo_projects_build() {
    if have(&["go"]) {
        let main =
            "package main\nimport (\"fmt\"; \"hw/words\")\nfunc main() { fmt.Println(words.Word) }";
        project(&[
            ("go.mod", "module hw\ngo 1.18\n"),
            ("main.go", main),
            ("words/words.go", "package words\nconst Word = \"ok\""),
        ])
        .gives("AC");
    }
    let main =
        "mod words;\nfn main() { if let Some(w) = words::WORD && true { println!(\"{w}\") } }";
    let manifest = "[package]\nname = \"hw\"\nedition = \"2024\"\n[dependencies]\n";
    project(&[
        ("Cargo.toml", manifest),
        ("src/main.rs", main),
        (
            "src/words.rs",
            "pub const WORD: Option<&str> = Some(\"ok\");",
        ),
    ])
    .gives("AC");
}

#[test]
fn a_script_project_starts_at_the_file_that_nobody_imports() {
    if have(&["python3"]) {
        let main = "from words import word\nprint(word(open('data.txt').read()))";
        project(&[
            ("solve.py", main),
            ("words.py", "word = str.lower"),
            ("test_words.py", "import solve"),
            ("data.txt", "OK"),
        ])
        .gives("AC");
    }
}

#[test]
fn sources_picks_the_program_of_each_group() {
    let lab = Lab::empty();
    lab.settings("[[group]]\nname = \"a\"\ncases = \"a/*\"\nsources = \"ex01.*\"\n[[group]]\nname = \"b\"\ncases = \"b/*\"\nsources = \"ex02.*\"");
    lab.case("a/1", "", "ok")
        .case("b/1", "", "no")
        .write("work/ex01.c", OK)
        .write("work/EX02.c", WRONG)
        .run("run work")
        .gives("AC AC");
    lab.write("work/ex01.c", MAIN)
        .write("work/util.h", HEADER)
        .write("work/util.c", UTIL)
        .run("run work")
        .gives("AC AC");
    lab.write("work/EX02.c", "?").run("run work").gives("AC CE");
}

#[test]
fn the_assignments_files_replace_the_students() {
    let lab = Lab::new();
    lab.settings("build_files = [\"given/main.c\", \"given/util.h\"]")
        .write("given/main.c", MAIN)
        .write("given/util.h", HEADER);
    lab.write("work/src/main.c", WRONG)
        .write("work/src/util.c", UTIL)
        .write("work/README", "")
        .run("run work")
        .gives("AC");
    lab.write("work/src/main.c", OK)
        .write("work/src/util.c", UTIL.replace("ok", "no"))
        .run("run work")
        .gives("WA");
}

#[test]
fn a_case_carries_arguments_files_and_an_exit_status() {
    let lab = Lab::new();
    lab.write(
        "testcases/1.toml",
        "args = [\"sub/word.txt\"]\nexit_status = 3",
    )
    .write("testcases/1.files/sub/word.txt", "ok");
    lab.script("prog", "#!/bin/sh\ncat \"$1\"; exit 3")
        .run("run prog")
        .gives("AC");
    lab.script("prog", "#!/bin/sh\ncat \"$1\"")
        .run("run prog")
        .gives("RE")
        .says("exit status 3 is expected");
}

#[test]
fn programs_that_use_files_and_streams_are_judged_in_one_class() {
    let lab = Lab::of_sums(2);
    lab.settings("input_file = \"p3.in\"\noutput_file = \"p3.out\"")
        .write("class/ada/main.c", SUM_C);
    let with_files = SUM_C.replace("int a, b;", "int a, b; puts(\"Reading\"); fflush(stdout); freopen(\"p3.in\", \"r\", stdin); freopen(\"p3.out\", \"w\", stdout);");
    lab.write("class/bob/main.c", with_files)
        .write("class/bob/p3.in", "9 9")
        .write("class/bob/p3.out", "18");
    assert!(
        lab.run("grade class")
            .exits(0)
            .students()
            .iter()
            .all(|student| verdicts_of(student) == "AC AC")
    );
}

#[test]
fn a_crash_is_explained_with_its_line() {
    let lab = Lab::new();
    let overrun = "#include <stdlib.h>\nint main(int n, char **v) {\n  volatile int *a = malloc(8);\n  for (int i = 0; i < 9000000; i++) a[i] = n;\n}\n";
    lab.judge_source("main.c", overrun)
        .gives("RE")
        .says("main.c:4: write past the end of a heap array");
    lab.judge_source(
        "main.c",
        "int main(int n, char **v) {\n  return *(volatile int *)v[n];\n}\n",
    )
    .gives("RE")
    .says("main.c:2: read through a null pointer");
    lab.judge_source("main.c", "int main(void) { return 3; }")
        .gives("RE")
        .says("main.c:1: the program ends here, with exit status 3");
    lab.settings("[language.c]\nrun = \"env A=1 {output}\"")
        .judge_source("main.c", overrun)
        .says("main.c:4: write past the end of a heap array");
}

#[test]
fn a_cargo_project_may_be_a_library_and_a_program() {
    project(&[
        (
            "Cargo.toml",
            "[package]\nname = \"hw-3\"\nedition = \"2021\"\n",
        ),
        (
            "src/main.rs",
            "fn main() { println!(\"{}\", hw_3::words::WORD) }",
        ),
        ("src/lib.rs", "pub mod words;"),
        ("src/words.rs", "pub const WORD: &str = \"ok\";"),
    ])
    .gives("AC");
}

#[test]
fn a_makefile_that_runs_the_program_without_end_has_built_it() {
    if have(&["make"]) {
        let asking = "#include <stdio.h>\n#include <unistd.h>\nint main(void) { int a; alarm(30); while (scanf(\"%d\", &a) != 1) puts(\"Again:\"); puts(WORD); }";
        let makefile = "run: hw\n\t./hw\nhw: hw.c\n\t$(CC) '-DWORD=\"ok\"' -o hw hw.c\n";
        project(&[("hw.c", asking), ("Makefile", makefile)]).gives("AC");
    }
}

#[test]
fn the_courses_flags_and_files_hold_for_a_makefile() {
    if have(&["make"]) {
        let strict = "[language.c]\nflags = '-Wall -Werror'";
        let makefile = (
            "Makefile",
            "hw: b.c\n\t$(CC) -w '-DWORD=\"ok\"' -o hw b.c\n",
        );
        let program = "#include <stdio.h>\nint main(void) { puts(WORD); }";
        project_with(strict, &[("a.c", WRONG), ("b.c", program), makefile]).gives("AC");
        let careless = program.replace("puts", "int unused; puts");
        project_with(strict, &[("b.c", &careless), makefile]).gives("CE");

        let lab = Lab::new();
        lab.settings("build_files = ['given/main.c', 'given/util.h']")
            .write("given/main.c", MAIN)
            .write("given/util.h", HEADER)
            .write("work/util.c", UTIL.replace("ok", "no"))
            .write("work/own.c", OK)
            .write("work/Makefile", "hw: own.c\n\t$(CC) -o hw own.c\n")
            .run("run work")
            .gives("WA");
        lab.binary("ready/a.out", OK, &[])
            .run("run ready")
            .exits(2)
            .says("ready-made");
    }
}

#[test]
fn the_main_key_settles_which_of_the_courses_files_starts() {
    if have(&["python3"]) {
        let lab = Lab::new();
        let given = "build_files = ['given/cli.py', 'given/demo.py']";
        lab.settings(given)
            .write("given/cli.py", "import words\ninput()\nprint(words.WORD)")
            .write("given/demo.py", "import words\nprint(words.WORD * 2)")
            .write("work/words.py", "WORD = 'ok'");
        lab.run("run work")
            .exits(2)
            .says("`main = \"cli.py\"` in autograde.toml");
        lab.settings(&format!("{given}\nmain = 'cli.py'"))
            .run("run work")
            .gives("AC");
        lab.settings(&format!("{given}\nmain = 'demo.py'"))
            .run("run work")
            .gives("WA");
    }
    project_with("main = 'b.c'", &[("a.c", WRONG), ("b.c", OK)]).gives("AC");
    project_with("main = 'b.c'", &[("hw.c", OK)]).gives("AC");
}

#[test]
fn every_data_file_that_the_code_names_is_there() {
    let names: Vec<_> = (0..250).map(|it| format!("levels/map{it}.txt")).collect();
    let main = c(
        "char name[99]; sprintf(name, \"levels/map%d.txt\", 99); if (fopen(name, \"r\") && fopen(\"Zoo.TXT\", \"r\")) puts(\"ok\");",
    );
    let mut files: Vec<_> = names.iter().map(|it| (it.as_str(), "1")).collect();
    files.extend([("main.c", main.as_str()), ("zoo.txt", "1")]);
    project(&files).gives("AC");
    if have(&["javac"]) {
        let main = "public class Main { public static void main(String[] a) throws Exception { System.out.println(new java.util.Scanner(new java.io.File(\"word.txt\")).next()); } }";
        project(&[("Main-1.java", main), ("word.txt", "ok")]).gives("AC");
    }
}

#[test]
fn a_hidden_driver_never_reaches_students() {
    let lab = Lab::new();
    let driver = "#include <stdio.h>\n#include \"add.h\"\nint main(void) { int secret_name = add(731942, 5); puts(secret_name ? \"ok\" : \"\"); }";
    lab.settings(
        "[[group]]\nname = 'secret'\ncases = '1'\nhidden = true\nbuild_files = 'given/driver.c'",
    )
    .write("given/driver.c", driver);
    let right = "int add(int a, int b) { return a + b; }";
    for (id, header, code) in [
        ("right", "int add(int, int);", right),
        (
            "one-argument",
            "int add(int);",
            "int add(int a) { return a; }",
        ),
        ("macro", "#define add(a, b) x##a", right),
        (
            "pragma",
            "#define SAY(x) _Pragma(#x)\n#define add(a, b) SAY(GCC error #a)",
            right,
        ),
        (
            "own-error",
            "int add(int, int);",
            "int add(int a, int b) { return a + c; }",
        ),
        (
            "crash",
            "static int add(int a, int b) { return ((volatile int *)0)[a]; }",
            "int unused;",
        ),
    ] {
        lab.write(&format!("class/{id}/add.h"), header)
            .write(&format!("class/{id}/add.c"), code);
        lab.run(&format!("run class/{id}"))
            .never_says("731942")
            .never_says("secret_name");
        assert!(!lab.text_below("reports").contains("731942"), "{id}");
    }
    lab.run("run class/one-argument")
        .gives("CE")
        .says("as the assignment asks: add");
    lab.run("run class/own-error").gives("CE").says("add.c:1:");
    let outcome = lab.run("grade class");
    assert!(!lab.text_below("reports/feedback").contains("731942"));
    assert!(
        outcome.student("one-argument")["staff_notes"]
            .to_string()
            .contains("731942")
    );
}

#[test]
fn a_students_own_tests_leave_no_doubt_about_the_program() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::new();
    let wrong = "def main(): print(input())\nif __name__ == '__main__': main()";
    let tests = "from bank import main\ndef test_main(): pass";
    lab.write("class/ada/bank.py", wrong)
        .write("class/ada/test_bank.py", tests)
        .write("class/bo/bank.py", "def main(): print(input())")
        .write("class/bo/test.py", "import bank\nbank.main()");
    let graded = lab.run("grade class");
    assert_eq!(graded.student("ada")["status"], "graded");
    assert_eq!(graded.student("bo")["status"], "review");
}

#[test]
fn an_include_that_leads_outside_finds_the_header_of_that_name() {
    let lab = Lab::new();
    lab.settings("build_files = [\"given/word.h\"]")
        .write("given/word.h", "#define WORD \"ok\"");
    for path in ["../word.h", "../../lib/word.h", "/home/me/word.h"] {
        let code = format!("#include \"{path}\"\n{}", c("puts(WORD);"));
        let judged = lab.judge_source("main.c", &code);
        judged
            .gives("AC")
            .exits(0)
            .says("one outside the submission");
    }
    let other = format!("#include \"../other.h\"\n{}", c("puts(WORD);"));
    lab.judge_source("main.c", &other).gives("CE");
}

#[test]
fn the_untouched_starters_of_other_languages_are_no_rivals() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::of_sums(2);
    let in_c =
        "#include <stdio.h>\nint main(void) { int a, b; scanf(\"%d %d\", &a, &b); puts(\"0\"); }";
    for folder in ["starter", "class/ada", "class/bob"] {
        lab.write(&format!("{folder}/sum.c"), in_c)
            .write(&format!("{folder}/sum.py"), "input()\nprint(0)\n");
    }
    lab.write("class/ada/sum.c", in_c.replace("\"0\"", "\"2\""))
        .write("class/bob/sum.py", "input()\nprint(3)\n");
    let graded = lab.run("grade class");
    for (id, verdicts) in [("ada", "AC WA"), ("bob", "WA AC")] {
        assert_eq!(verdicts_of(graded.student(id)), verdicts, "{}", graded.text);
        assert_eq!(graded.student(id)["status"], "graded", "{}", graded.text);
    }
}
