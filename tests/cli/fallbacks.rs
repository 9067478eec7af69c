//! The student's own bytes are judged first, and a fallback needs evidence.

use crate::dialects::{Student, grade, in_c, in_cpp, newer_path, on_both, one, text_of, with};
use crate::support::*;

/// That they were judged as written.
#[track_caller]
fn assert_untouched(outcome: &Outcome, ids: &[&str]) {
    for id in ids {
        let student = outcome.student(id);
        assert_eq!(student["notes"].to_string(), "[]", "{id}");
        assert!(student["edits"].is_null(), "{id}");
    }
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

/// A student whose files are written apart, as they are not UTF-8.
fn saved<'a>(lab: &Lab, id: &'a str, wanted: &'a str, name: &str, bytes: &[u8]) -> Student<'a> {
    lab.write(&format!("class/{id}/{name}"), bytes);
    (id, wanted, Vec::new())
}

#[test]
fn python_3_is_judged_as_written_whatever_it_mentions() {
    if !have(&["python3"]) {
        return;
    }
    let right = "a, b = map(int, input().split())\nprint('ok' if a / b == 0.5 else 'no')\n";
    let wrong = right.replace("0.5", "0");
    let mut students = Vec::new();
    for (right_id, wrong_id, mention) in [
        ("a", "a-wrong", "'''\nUses xrange(n).\nprint 'this'\n'''"),
        (
            "b",
            "b-wrong",
            "import sys\nif sys.version < '3':\n    line = raw_input()",
        ),
        ("c", "c-wrong", "def unused(n):\n    return xrange(n)"),
        (
            "d",
            "d-wrong",
            "'''\nfrom . import x\nimport multiprocessing\n'''",
        ),
        (
            "e",
            "e-wrong",
            "# itertools.batched, math.fma(a), 'C:\\\\Users', '/home/me'\ntext = 'math.sumprod('",
        ),
    ] {
        students.push(one(
            right_id,
            "AC",
            "main.py",
            &format!("{mention}\n{right}"),
        ));
        students.push(one(
            wrong_id,
            "WA",
            "main.py",
            &format!("{mention}\n{wrong}"),
        ));
    }
    students.push(with(
        one("unused", "WA", "main.py", &wrong),
        "old/main_old.py",
        "print 'ok'",
    ));
    let outcome = on_both("", &students);
    assert_untouched(
        &outcome,
        &["a", "b", "c", "d", "e", "a-wrong", "b-wrong", "c-wrong"],
    );
}

#[test]
fn python_2_is_a_review_with_its_translated_score_and_a_diff() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::new();
    let halving = "n = int(raw_input().split()[0])\nprint('ok' if n / 2 == 0 else '<b>')\n";
    let outcome = grade(
        &lab,
        &[
            one("statement", "other-system: AC", "main.py", "print 'ok'\n"),
            one(
                "caught",
                "other-system: AC",
                "main.py",
                "try:\n    raw_input()\n    print('ok')\nexcept Exception:\n    print('no')",
            ),
            one("name", "other-system: AC", "main.py", halving),
            with(
                one(
                    "module",
                    "other-system: AC",
                    "main.py",
                    "import words\nwords.say()",
                ),
                "words.py",
                "def say():\n    print 'ok'\n",
            ),
            one(
                "slip",
                "RE",
                "main.py",
                "for i in xrange(1): print(f'o{\"k\"}')",
            ),
        ],
    );
    for id in ["statement", "name", "module"] {
        assert_eq!(outcome.student(id)["proposal"]["score"], 1, "{id}");
    }
    let edit = &outcome.student("statement")["edits"][0];
    assert_eq!(edit["file"], "main.py");
    assert_eq!(
        edit["diff"]["text"],
        "--- a/main.py\n+++ b/main.py\n@@ -1 +1,2 @@\n-print 'ok'\n+from python2_builtins import *\n+print( 'ok')\n"
    );
    outcome.says("Edited by the grader");
    assert!(lab.read("reports/report.txt").contains("+print( 'ok')"));
    let pages = files_below(&lab.path("reports")).into_iter();
    let pages = pages.filter(|(name, _)| name.ends_with(".html"));
    let pages = String::from_iter(pages.map(|(_, path)| std::fs::read_to_string(path).unwrap()));
    assert!(
        pages.contains("python2_divide(n , 2) == 0 else '&lt;b&gt;'"),
        "{pages}"
    );
    lab.run("run class/name")
        .exits(2)
        .says("+from python2_builtins");
}

#[test]
#[ignore = "slow"]
fn fallbacks_serve_unit_tests_too() {
    if !have(&["python3", "g++"]) || !has_file("/usr/include/gtest/gtest.h") {
        return;
    }
    let judged = |framework: &str, tests: (&str, &str), right: &str, code: (&str, &str)| {
        Lab::empty()
            .settings(&format!(
                "reference = 'right'\n[[suite]]\nname = 's'\nframework = '{framework}'\nfiles = 'tests'"
            ))
            .write(&format!("tests/{}", tests.0), tests.1)
            .write(&format!("right/{}", code.0), right)
            .write(&format!("work/{}", code.0), code.1)
            .run("run work --time-limit 10s")
    };
    let tests = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_half(self): self.assertEqual(calc.half(3), 1)\n";
    let right = "def half(n): return n // 2";
    let in_python = |code| {
        judged(
            "unittest",
            ("test_calc.py", tests),
            right,
            ("calc.py", code),
        )
    };
    in_python("def half(n):\n    'Like xrange(n).'\n    return n / 2\n").gives("WA");
    for old in [
        "def half(n):\n    print 'x'\n    return n / 2\n",
        "def half(n): return len(xrange(n)) / 2\n",
    ] {
        let outcome = in_python(old);
        assert_eq!(verdicts_of(outcome.submission()), "AC", "{}", outcome.text);
        outcome.exits(2).says("Python 2");
    }
    let tests =
        "#include <gtest/gtest.h>\nint gcd(int, int);\nTEST(A, B) { EXPECT_EQ(gcd(12, 18), 6); }\n";
    let code = "int count;\nint note() { count++; }\nint gcd(int a, int b) { note(); return b ? gcd(b, a % b) : a; }\n";
    let right = "int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }";
    judged(
        "googletest",
        ("gcd_test.cpp", tests),
        right,
        ("gcd.cpp", code),
    )
    .gives("AC")
    .says("no optimisation");
}

#[test]
fn one_reader_in_java_is_judged_as_written_and_several_need_no_edit() {
    if !have(&["javac"]) {
        return;
    }
    let lab = Lab::new();
    lab.case("1", "1\n2\n", "ok\n");
    let reader = "new BufferedReader(new InputStreamReader(System.in))";
    let java = |id, wanted, body: &str| {
        let text = format!(
            "package hw; import java.io.*; import java.util.*;\n// {reader}; {reader}\n\
             class Main {{ public static void main(String[] a) throws Exception {{ {body} }} }}"
        );
        one(id, wanted, "Main.java", &text)
    };
    let check = "System.out.println(sum.equals(\"12\") ? \"ok\" : \"no\");";
    let once = format!(
        "try (BufferedReader in = {reader}) {{ String sum = in.readLine() + in.readLine(); {check} }}"
    );
    let twice = format!("String sum = {reader}.readLine() + {reader}.readLine(); {check}");
    let outcome = grade(
        &lab,
        &[
            java("once", "AC", &once),
            java("once-wrong", "WA", &once.replace("12", "21")),
            java(
                "past-the-end",
                "RE",
                "Scanner in = new Scanner(System.in); while (true) in.next();",
            ),
            java("twice", "AC", &twice),
            java("twice-wrong", "WA", &twice.replace("12", "21")),
        ],
    );
    assert_untouched(
        &outcome,
        &["once", "once-wrong", "past-the-end", "twice-wrong"],
    );
    assert!(text_of(&outcome, "twice").contains("a line at a time"));
    assert!(outcome.student("twice")["edits"].is_null());
}

#[test]
#[ignore = "slow"]
fn a_source_is_recoded_only_where_its_encoding_is_the_cause() {
    let mut lab = Lab::new();
    lab.case("1", "média\n", "média\n").case("2", "", "média\n");
    let in_c = |body: &str| {
        format!("#include <stdio.h>\n#include <string.h>\nint main(void) {{ {body} }}\n")
    };
    let mixed = |comment: &str, code: &str| [&latin1(comment), code.as_bytes()].concat();
    let echo =
        "char in[20] = \"média\"; scanf(\"%19s\", in); puts(strcmp(in, \"média\") ? \"no\" : in);";
    let fitted = "char e[6] = \"média\"; puts(strlen(e) == 5 ? \"m\\303\\251dia\" : \"no\");";
    let mut students = vec![
        saved(
            &lab,
            "c-comment",
            "AC AC",
            "main.c",
            &mixed("// café\n", &in_c("puts(\"média\");")),
        ),
        saved(&lab, "c-fitted", "AC AC", "main.c", &latin1(&in_c(fitted))),
        saved(&lab, "c-input", "AC AC", "main.c", &latin1(&in_c(echo))),
        saved(
            &lab,
            "c-wrong",
            "WA WA",
            "main.c",
            &latin1(&in_c("puts(\"médio\");")),
        ),
        saved(
            &lab,
            "c-cut",
            "other-system: WA WA",
            "main.c",
            &latin1(&in_c("printf(\"%.5s\\n\", \"média\");")),
        ),
    ];
    if have(&["javac", "python3", "node"]) {
        let java =
            "class Main { public static void main(String[] a) { System.out.println(\"média\"); } }";
        students.extend([
            saved(
                &lab,
                "java-comment",
                "AC AC",
                "Main.java",
                &mixed("// café, déjà, été\n", java),
            ),
            saved(&lab, "java", "AC AC", "Main.java", &latin1(java)),
            saved(
                &lab,
                "python-comment",
                "AC AC",
                "main.py",
                &mixed(
                    "# café\n",
                    "def old(): return xrange(raw_input())\nprint('média')",
                ),
            ),
            saved(
                &lab,
                "node",
                "AC AC",
                "main.js",
                &latin1("console.log('média')"),
            ),
        ]);
    }
    let outcome = grade(&lab, &students);
    assert_untouched(&outcome, &["c-comment", "c-fitted"]);
    assert!(outcome.student("c-input")["edits"].is_null());
    if let Some(path) = newer_path() {
        lab.env.push(("PATH", path));
        grade(&lab, &students);
    }
}

#[test]
#[ignore = "slow"]
fn a_missing_return_needs_no_edit() {
    if !have(&["g++"]) {
        return;
    }
    let tail_call = "int gcd(int a, int b) { if (!b) return a; gcd(b, a % b); }\n\
        int main() { int a, b; std::cin >> a >> b; std::cout << (gcd(a * 12, b * 9) == 6 ? \"ok\" : \"no\"); }";
    let no_constructor = "struct P { int x; P(int x) : x(x) {} };\nP make(int x) { if (x) return P(x); }\n\
        int say(P p) { for (int i = 0; i < p.x; i++) std::cout << \"ok\"; }\nint main() { say(make(1)); }";
    let harmless = "int sign(int n) { if (n > 0) return 1; if (n <= 0) return 0; }\n\
        int main() { std::cout << (sign(1) ? \"ok\" : \"no\"); }";
    // Only an optimiser makes this loop short.
    let slow = "int say() { std::cout << \"ok\"; }\n\
        int main() { long sum = 0; for (long i = 0; i < 900000000000; i++) sum += 2; if (sum) say(); }";
    let object = "std::string say(int n) { std::cout << \"ok\"; }\n\
        void soil() { volatile char junk[999]; for (auto &c : junk) c = 7; }\n\
        void go() { say(1); }\nint main() { soil(); go(); }";
    let unoptimised_only = "int main() {\n#ifndef __OPTIMIZE__\nstd::cout << \"ok\";\n#endif\n}";
    let varies = "#include <chrono>\nint unused() {}\nconst char *format = \"%I64d\";\n\
        int main() { std::cout << std::chrono::steady_clock::now().time_since_epoch().count(); }";
    let outcome = on_both(
        "",
        &[
            in_cpp("tail-call", "AC", tail_call),
            in_cpp("no-constructor", "AC", no_constructor),
            in_cpp("harmless", "AC", harmless),
            in_cpp(
                "harmless-wrong",
                "WA",
                &harmless.replace("sign(1)", "sign(0)"),
            ),
            in_cpp(
                "wrong-anyway",
                "WA",
                "int id(int n) { if (n < 0) return 1; }\nint main() { std::cout << \"no\" << id(std::cin.get()) * 0; }",
            ),
            in_cpp("object", "RE", object),
            in_cpp(
                "unused",
                "WA",
                &format!("int unused() {{}}\n{unoptimised_only}"),
            ),
            in_cpp("varies", "WA", varies),
        ],
    );
    assert_untouched(
        &outcome,
        &["harmless", "harmless-wrong", "unused", "varies"],
    );
    assert!(
        outcome
            .students()
            .iter()
            .all(|student| student["edits"].is_null())
    );
    Lab::new()
        .judge_source("main.cpp", &format!("#include <iostream>\n{slow}"))
        .gives("AC");
}

#[test]
#[ignore = "slow"]
fn any_void_main_returns_0() {
    let all =
        "void main(int c, char **v, char **e) { printf(c == 1 && v[0] && e ? \"ok\" : \"no\"); }";
    let outcome = on_both(
        "",
        &[
            in_c("three", "AC", all),
            in_cpp("three-cpp", "AC", &format!("#include <cstdio>\n{all}")),
            in_c(
                "early",
                "AC",
                "void main(void) { if (printf(\"ok\")) return; puts(\"no\"); }",
            ),
            in_c(
                "windows",
                "AC",
                "#include <tchar.h>\nvoid _tmain(int c, _TCHAR **v) { printf(\"ok\"); }",
            ),
            with(
                in_c("two-files", "AC", "int say(void);\nvoid main() { say(); }"),
                "say.c",
                "#include <stdio.h>\nint say(void) { return printf(\"ok\"); }",
            ),
            with(
                in_c("make", "AC", "void main() { printf(WORD); }"),
                "Makefile",
                "all:\n\tgcc -DWORD='\"ok\"' main.c",
            ),
            in_c(
                "exits",
                "RE",
                "#include <stdlib.h>\nvoid main() { printf(\"ok\"); exit(3); }",
            ),
            in_c(
                "dead",
                "RE",
                "#if 0\nvoid main() {}\n#endif\nint main() { printf(\"ok\"); return 3; }",
            ),
            in_c(
                "mentioned",
                "RE",
                "/* void main() {} */ int main() { printf(\"ok\"); return 3; }",
            ),
        ],
    );
    assert_untouched(&outcome, &["exits", "mentioned"]);
    assert!(
        outcome
            .students()
            .iter()
            .all(|student| student["edits"].is_null())
    );
}

#[test]
fn a_fallback_never_lowers_a_score() {
    let lab = Lab::new();
    lab.case("2", "2\n", "ok\n").case("3", "3\n", "ok\n");
    let either = "int main() {\n#ifdef ONLINE_JUDGE\nputs(getchar() == '2' ? \"ok\" : \"no\");\n\
        #else\nputs(getchar() == '1' ? \"ok\" : \"no\");\n#endif\n}";
    let broken = "int main() {\n#ifdef ONLINE_JUDGE\n#error no\n#endif\nputs(getchar() == '1' ? \"ok\" : \"no\"); }";
    let mentions = "// ONLINE_JUDGE, \"%I64d\", fopen(\"C:\\\\a.txt\"), getch();\nint main() { puts(\"no\"); }";
    let outcome = grade(
        &lab,
        &[
            in_c("either", "other-system: AC AC WA", either),
            in_c("broken", "AC WA WA", broken),
            in_c("mentions", "WA WA WA", mentions),
            in_c(
                "text",
                "WA WA WA",
                "int main() { if (0) puts(\"%I64d\"); puts(\"C:\\\\a.txt\"); }",
            ),
        ],
    );
    assert_untouched(&outcome, &["broken", "mentions", "text"]);
    // Nor does it depend on the other cases, or on stored results.
    lab.run("run class/either --filter 2").exits(0);
    assert_eq!(
        lab.run("grade class --time-limit 10s").student("either")["notes"],
        outcome.student("either")["notes"]
    );
}

#[test]
fn a_score_that_no_single_program_earns_is_a_review() {
    let lab = Lab::new();
    lab.case("2", "2\n", "no\n");
    let split = |name: &str| {
        format!("int main() {{\n#ifdef {name}\nputs(\"ok\");\n#else\nputs(\"no\");\n#endif\n}}")
    };
    let optimized = "int f() {}\nint main() { if (getchar() != '1') f();\n\
        #ifdef __OPTIMIZE__\nputs(\"ok\");\n#else\nputs(\"no\");\n#endif\n}";
    let honest = "int main() {\n#ifdef ONLINE_JUDGE\nif (getchar() == '1') puts(\"ok\"); else\n\
        #endif\nputs(\"no\"); }";
    let students = [
        in_c("judged", "other-system: AC AC", &split("ONLINE_JUDGE")),
        in_cpp(
            "optimized",
            "other-system: AC AC",
            &format!("#include <cstdio>\n{optimized}"),
        ),
        in_c("honest", "AC AC", honest),
    ];
    let outcome = grade(&lab, &students);
    assert!(text_of(&outcome, "judged").contains("no single program"));
    // From stored results, and then with a new case beside them.
    grade(&lab, &students);
    lab.case("2", "3\n", "no\n");
    grade(&lab, &students);

    for shard in ["1", "2"] {
        lab.run(&format!(
            "run class/judged --shard {shard}/2 --reports part{shard}"
        ));
    }
    lab.run("merge part1 part2").says("no single program");
}

#[test]
fn a_fallbacks_doubt_stands_beside_that_of_the_run() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::empty();
    lab.settings("checker = 'contains'")
        .case("1", "7\n", "yes\n")
        .case("2", "8\n", "no\n");
    let asks = "raw_input('Is it prime, yes or no? ')\n";
    lab.write("class/old/main.py", asks)
        .script("class/zz/prog", "#!/bin/sh\necho yes");
    let outcome = lab.run("grade class");
    assert_eq!(outcome.student("old")["review_cause"], "other-system");
    let outcome = lab.run("grade class --accept other-system");
    assert_eq!(outcome.student("old")["review_cause"], "prompt");
}

#[test]
fn a_reference_solution_gets_its_fallbacks() {
    let lab = Lab::empty();
    let guarded = SUM_C.replace(
        "int a, b;",
        "int a, b;\n#ifndef ONLINE_JUDGE\nfreopen(\"out.txt\", \"w\", stdout);\n#endif\n",
    );
    lab.write("testcases/1.in", "1 2\n")
        .write("right.c", guarded);
    lab.run("bless right.c").exits(0);
    assert_eq!(lab.read("expected/1.out"), "3\n");
    if have(&["python3"]) {
        lab.write("testcases/2.in", "3 4\n")
            .write("old.py", "print sum(map(int, raw_input().split()))");
        lab.run("bless old.py").exits(0);
        assert_eq!(lab.read("expected/2.out"), "7\n");
    }
}

#[test]
fn a_checker_gets_the_fallbacks_of_a_reference() {
    let lab = Lab::new();
    let checker = "int main() {\n#ifdef ONLINE_JUDGE\nreturn 42;\n#else\nreturn 43;\n#endif\n}";
    lab.settings("checker = 'kattis:tools/check.c'")
        .write("tools/check.c", checker)
        .script("prog", "#!/bin/sh\necho mine");
    lab.run("run prog").gives("AC");
}

#[test]
fn a_git_lfs_pointer_is_no_zero() {
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 812\n",
        "4d".repeat(32)
    );
    let mut students = vec![
        one("main", "upload: CE", "main.c", &pointer),
        with(
            in_c(
                "helper",
                "upload: CE",
                "int say(void);\nint main() { say(); }",
            ),
            "say.c",
            &pointer,
        ),
        with(
            in_c("unused", "AC", "int main() { puts(\"ok\"); }"),
            "big.c",
            &pointer,
        ),
    ];
    if have(&["python3"]) {
        students.push(with(
            one("module", "upload: RE", "main.py", "import words"),
            "words.py",
            &pointer,
        ));
    }
    let outcome = grade(&Lab::new(), &students);
    assert!(text_of(&outcome, "main").contains("Git LFS pointer"));
    assert!(text_of(&outcome, "helper").contains("say.c is a Git LFS pointer"));
}

#[test]
fn a_fallback_that_leads_back_to_the_same_failure_is_no_review() {
    if have(&["g++"]) {
        // It is too slow without optimisation, and wrong with it.
        let wrong = "#include <iostream>\nint sign(int n) { if (n > 0) return 1; if (n <= 0) return 0; }\n\
            int main() { long sum = 0; for (long i = 0; i < 900000000000; i++) sum += sign(1); std::cout << sum; }";
        Lab::new()
            .judge_source("main.cpp", wrong)
            .gives("WA")
            .never_says("Note");
    }
}

#[test]
fn an_old_binary_or_a_cmake_file_excuses_no_error() {
    let lab = Lab::new();
    lab.binary("class/binary/a.out", SUM_C, &[]);
    let wrong = |id, wanted| in_c(id, wanted, "int main() { int n; n.size = 1; }");
    grade(
        &lab,
        &[
            wrong("binary", "CE"),
            with(wrong("cmake", "CE"), "CMakeLists.txt", "project(hw)"),
            with(wrong("windows", "other-system: CE"), "hw.exe", "MZ\0\0"),
        ],
    );
}

#[test]
fn a_script_that_only_defines_is_not_the_program() {
    if !have(&["python3", "node"]) {
        return;
    }
    let python = |id, wanted, word| {
        let main = one(id, wanted, "calc.py", &format!("print('{word}')"));
        with(
            main,
            "helpers.py",
            "'''\nimport calc\n'''\nLIMIT = 3\ndef ask():\n    return input()\n",
        )
    };
    let node = |id, wanted, word| {
        let main = format!("const a = require('./a'), b = require('./b');\nconsole.log('{word}')");
        let student = with(
            one(id, wanted, "calc.js", &main),
            "a.js",
            "String(1) // require('./calc')",
        );
        with(
            with(student, "b.js", "String(2)"),
            "util.js",
            "function f(x) { return g(x); }\nexports.f = f;",
        )
    };
    grade(
        &Lab::new(),
        &[
            python("a", "AC", "ok"),
            python("b", "WA", "no"),
            node("c", "AC", "ok"),
            node("d", "WA", "no"),
        ],
    );
}

#[test]
fn the_only_program_at_the_top_wins_over_those_in_subfolders() {
    let program =
        |word| format!("#include <stdio.h>\nint main() {{ getchar(); puts(\"{word}\"); }}");
    let student = |id, wanted, top, below| {
        let longer = program(below) + "int longer;";
        with(
            one(id, wanted, "coke.c", &program(top)),
            "week2/plates.c",
            &longer,
        )
    };
    grade(
        &Lab::new(),
        &[
            student("top", "AC", "ok", "no"),
            student("below", "main: WA", "no", "ok"),
        ],
    );
}

#[test]
fn a_standard_header_that_was_left_out_is_no_reason_for_review() {
    if !have(&["g++"]) {
        return;
    }
    let lab = Lab::of_sums(2);
    let source = "#include <cstdio>\nint main() { std::printf(\"%d\\n\", UINT_MAX > 0 ? 2 : 0); }";
    lab.judge_source("main.cpp", source).gives("AC WA");
}
