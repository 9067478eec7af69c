//! Code that worked where it was written.

use crate::support::*;

/// The folder of a second set of toolchains: gcc 15, JDK 25 and Python 3.14.
const NEWER: &str = "AUTOGRADE_NEWER_TOOLCHAINS";

/// A student's id, what is to come of the work, and its files.
pub type Student<'a> = (&'a str, &'a str, Vec<(&'a str, String)>);

pub fn newer_path() -> Option<String> {
    let folder = std::env::var(NEWER).ok();
    let path = folder.map(|it| format!("{it}/bin:{}", std::env::var("PATH").unwrap()));
    (path.is_some() || skip(&format!("needs {NEWER}"))).then_some(path?)
}

/// Like `AC`, or `main: WA` for a review with its cause.
fn result_of(student: &serde_json::Value) -> String {
    match student["review_cause"].as_str() {
        Some(cause) => format!("{cause}: {}", verdicts_of(student)),
        None => verdicts_of(student),
    }
}

/// Grades them on the case `1 2` → `ok`, beside one who passes.
#[track_caller]
pub fn grade(lab: &Lab, students: &[Student<'_>]) -> Outcome {
    lab.script("class/zz/prog", "#!/bin/sh\necho ok");
    for (id, _, files) in students {
        for (name, text) in files {
            lab.write(&format!("class/{id}/{name}"), text);
        }
    }
    let outcome = lab.run("grade class --time-limit 10s");
    let wrong = students.iter().filter_map(|(id, wanted, _)| {
        let student = outcome.student(id);
        let said = [
            &student["review_reason"],
            &student["notes"],
            &student["builds"][0]["errors"]["text"],
        ];
        (result_of(student) != *wanted)
            .then(|| format!("{id}: {}, not {wanted}: {said:?}\n", result_of(student)))
    });
    assert_eq!(wrong.collect::<String>(), "", "{:?}", lab.env);
    outcome
}

#[track_caller]
pub fn on_both(settings: &str, students: &[Student<'_>]) -> Outcome {
    let mut lab = Lab::new();
    lab.settings(settings);
    let outcome = grade(&lab, students);
    if let Some(path) = newer_path() {
        lab.env.push(("PATH", path));
        grade(&lab, students);
    }
    outcome
}

pub fn one<'a>(id: &'a str, wanted: &'a str, name: &'a str, text: &str) -> Student<'a> {
    (id, wanted, vec![(name, text.to_owned())])
}

pub fn in_c<'a>(id: &'a str, wanted: &'a str, text: &str) -> Student<'a> {
    one(
        id,
        wanted,
        "main.c",
        &format!("#include <stdio.h>\n{text}\n"),
    )
}

pub fn in_cpp<'a>(id: &'a str, wanted: &'a str, text: &str) -> Student<'a> {
    one(
        id,
        wanted,
        "main.cpp",
        &format!("#include <iostream>\n{text}\n"),
    )
}

pub fn with<'a>(mut student: Student<'a>, name: &'a str, text: &str) -> Student<'a> {
    student.2.push((name, text.to_owned()));
    student
}

pub fn text_of(outcome: &Outcome, id: &str) -> String {
    outcome.student(id).to_string()
}

#[test]
#[ignore = "slow"]
fn c_gets_one_grade_from_any_gcc() {
    let outcome = on_both(
        "",
        &[
            in_c(
                "undeclared-call",
                "AC",
                r#"int main() { puts(two() == 2 ? "ok" : ""); } int two() { return 2; }"#,
            ),
            in_c("untyped-main", "AC", r#"main() { puts("ok"); }"#),
            in_c(
                "own-bool",
                "AC",
                r#"typedef int bool; int main() { bool b = 1; puts(b ? "ok" : ""); }"#,
            ),
            in_c(
                "own-true",
                "AC",
                r#"enum { false, true }; int main() { puts(true ? "ok" : ""); }"#,
            ),
            in_c(
                "open-list",
                "AC",
                r#"long add(); int main() { puts(add(1L, 2L) == 3 ? "ok" : ""); } long add(long a, long b) { return a + b; }"#,
            ),
            in_c(
                "pointers",
                "AC",
                r#"int main() { char s[3] = "ok"; char *p = &s; puts(p); return; }"#,
            ),
            in_c(
                "gets",
                "AC",
                r#"int main() { char s[9]; gets(s); puts("ok"); }"#,
            ),
            in_c(
                "c23",
                "AC",
                r#"int main() { bool b = true; char *p = nullptr; puts(b && !p ? "ok" : ""); }"#,
            ),
            in_c("void-main", "AC", r#"void main() { printf("ok"); }"#),
            in_c(
                "void-main-wrong",
                "WA",
                r#"void main(int n, char **v) { printf("no"); }"#,
            ),
            in_c(
                "judge",
                "AC",
                "int main() { int a;\n#ifndef ONLINE_JUDGE\nfreopen(\"in.txt\", \"r\", stdin);\n#endif\nif (scanf(\"%d\", &a) == 1) puts(\"ok\"); }",
            ),
            in_c(
                "of-no-gcc",
                "CE",
                r#"main() { bool b = true; puts("ok"); }"#,
            ),
            in_c("syntax", "CE", r#"int main() { puts("ok") }"#),
            in_c("misspelt", "CE", r#"int main() { putz("ok"); }"#),
            in_c("misspelt-header", "CE", "#include <stdlb.h>\nint main() {}"),
        ],
    );
    assert!(text_of(&outcome, "c23").contains("built with C23"));
    assert_eq!(
        outcome.student("syntax")["notes"].as_array().unwrap().len(),
        0
    );
}

#[test]
#[ignore = "slow"]
fn cpp_gets_one_grade_from_any_gcc() {
    if have(&["g++"]) {
        on_both(
            "",
            &[
                in_cpp(
                    "free-header",
                    "AC",
                    r#"int main() { uint64_t n = 1; std::cout << (n ? "ok" : ""); }"#,
                ),
                in_cpp(
                    "cpp20",
                    "AC",
                    r#"int main() { std::string s = "ok"; if (s.starts_with("o")) std::cout << s; }"#,
                ),
                in_cpp(
                    "cpp14",
                    "AC",
                    r#"using namespace std; int data[2]; int main() { data[0] = 1; cout << "ok"; }"#,
                ),
                in_cpp(
                    "cpp98",
                    "AC",
                    r#"int main() { int a[] = {1.5}; std::cout << (a[0] ? "ok" : ""); }"#,
                ),
                in_cpp(
                    "no-return",
                    "AC",
                    "int say() { std::cout << \"ok\";\n}\nint main() { say(); }",
                ),
                in_cpp(
                    "no-return-of-pointer",
                    "AC",
                    "#include <pthread.h>\nvoid *say(void *) { std::cout << \"ok\";\n}\n\
                     int main() { pthread_t t; pthread_create(&t, 0, say, 0); pthread_join(t, 0); }",
                ),
                in_cpp(
                    "no-return-of-reference",
                    "AC",
                    "struct P { char c; P &operator=(const P &p) { c = p.c;\n}\nchar &at(int i) { if (!i) return c;\n} };\n\
                     std::ostream &operator<<(std::ostream &out, P p) { out << p.c;\n}\n\
                     int main() { P a, b = {'o'}; a = b; std::cout << a << 'k'; }",
                ),
                in_cpp(
                    "void-main-again",
                    "AC",
                    r#"int n; void main() { if (n++ < 2) main(); else std::cout << "ok"; }"#,
                ),
                in_cpp(
                    "of-no-compiler",
                    "CE",
                    r#"int main() { int *p = 5; std::cout << "ok"; }"#,
                ),
            ],
        );
    }
}

#[test]
fn the_courses_standard_and_flags_hold_in_every_dialect() {
    on_both(
        "[language.c]\nflags = '-std=c99 -Werror'",
        &[
            in_c(
                "undeclared-call",
                "CE",
                r#"int main() { puts(two() ? "ok" : ""); } int two() { return 2; }"#,
            ),
            in_c("c23", "CE", r#"int main() { bool b = true; puts("ok"); }"#),
            in_c("right", "AC", r#"int main() { puts("ok"); }"#),
        ],
    );
    on_both(
        "[language.c]\nflags = '-std=c11 -pedantic-errors'",
        &[in_c("untyped-main", "CE", r#"main() { puts("ok"); }"#)],
    );
    on_both(
        "[language.c]\nflags = '-std=c11'",
        &[in_c("untyped-main", "AC", r#"main() { puts("ok"); }"#)],
    );
    let newer = in_cpp(
        "cpp20",
        "CE",
        r#"int main() { std::string s = "ok"; if (s.starts_with("o")) std::cout << s; }"#,
    );
    grade(
        Lab::new().settings("[language.cpp]\nflags = '-std=c++17'"),
        &[newer],
    );
}

#[test]
#[ignore = "slow"]
fn c_for_windows_is_built_with_compatibility_headers() {
    let outcome = on_both(
        "",
        &[
            in_c(
                "scanf-s",
                "AC",
                r#"int main() { char s[9]; int b; scanf_s("%s %d", s, 9, &b); puts(*s == '1' && b == 2 ? "ok" : ""); }"#,
            ),
            in_c(
                "conio",
                "AC",
                "#include <conio.h>\nvoid main() { int a; clrscr(); getch(); scanf(\"%d\", &a); printf(a == 1 ? \"ok\" : \"\"); getch(); }",
            ),
            in_c(
                "windows",
                "AC",
                "#include \"stdafx.h\"\n#include <Windows.h>\nint main() { char s[9] = \"KO\", n[9]; Sleep(9000); if (!strcmp(itoa(-12, n, 10), \"-12\")) puts(strlwr(strrev(s))); }",
            ),
            in_c(
                "int64",
                "AC",
                r#"int main() { __int64 a = -1; char s[99]; scanf("%I64d", &a); sprintf(s, "%I64d", a); puts(a == 1 && !s[1] ? "ok" : ""); }"#,
            ),
            in_c(
                "wrong",
                "other-system: WA",
                r#"int main() { int a; scanf_s("%d", &a); puts("no"); }"#,
            ),
            in_c("syntax", "CE", "#include <conio.h>\nint main() { getch() }"),
            in_c(
                "unknown-call",
                "other-system: CE",
                "#include <windows.h>\nint main() { MessageBoxA(0, 0, 0, 0); }",
            ),
            in_c(
                "library",
                "not-installed: CE",
                "#include <graphics.h>\nint main() {}",
            ),
            one(
                "cpp",
                "other-system: AC",
                "main.c",
                "#include <iostream>\nint main() { std::cout << \"ok\"; }",
            ),
        ],
    );
    assert!(text_of(&outcome, "scanf-s").contains("`scanf_s`"));
}

#[test]
#[ignore = "slow"]
fn cpp_for_visual_studio_is_built_or_reviewed() {
    if !have(&["g++"]) {
        return;
    }
    let of_studio = |id, wanted, text| with(in_cpp(id, wanted, text), "hw.vcxproj", "<Project/>");
    let temporary =
        "void say(std::string &s) { std::cout << s; } int main() { say(std::string(\"ok\")); }";
    let habits = "#include <list>\n\
        template <class T> class Link { friend class Chain<T>; T word; };\n\
        template <class T> class Chain { public: T Chain::get() { std::list<T> all(1, \"ok\");\n std::list<T>::iterator it = all.begin(); return *it; } };\n\
        void main() { if (sqrt(4.0) > INT_MAX) throw std::exception(\"no\"); std::cout << Chain<std::string>().get(); }";
    grade(
        &Lab::new(),
        &[
            of_studio(
                "shadow",
                "AC",
                "template <class word> struct Box { Box(word w) : word(w) {}\n word word; };\nint main() { std::cout << Box<const char *>(\"ok\").word; }",
            ),
            with(
                one(
                    "late",
                    "AC",
                    "main.cpp",
                    "#include \"box.h\"\n#include <iostream>\nusing namespace std;\nint main() { Box<int>().say(); }",
                ),
                "box.h",
                "template <class T> struct Box { void say() { cout << \"ok\" << endl; } };",
            ),
            of_studio(
                "uncalled",
                "other-system: CE",
                "template <class T> struct Box { void add() { total++; } }; int main() {}",
            ),
            one(
                "turbo",
                "AC",
                "MAIN.CPP",
                "#include <iostream.h>\nvoid main() { for (int i = 0; i < 1; i++) cout << 'o'; for (i = 0; i < 1; i++) cout << 'k'; }",
            ),
            in_cpp(
                "after-loop",
                "CE",
                "int main() { for (int i = 0; i < 1; i++); for (i = 0; i < 1; i++); }",
            ),
            of_studio("habits", "AC", habits),
            of_studio("temporary", "other-system: CE", temporary),
            in_cpp("no-evidence", "CE", temporary),
            of_studio("syntax", "CE", "int main() { std::cout << \"ok\" }"),
            of_studio(
                "uncounted",
                "CE",
                "using namespace std; int main() { count++; }",
            ),
            of_studio("undeclared", "CE", "int main() { total = 1; }"),
            of_studio(
                "misspelt",
                "CE",
                "int main() { std::cuot << std::string().lenght(); }",
            ),
        ],
    );
}

/// What MSVC or libc++ takes, in forms that mean the same once they build.
pub fn extensions() -> Vec<Student<'static>> {
    let base = "#include <vector>\nusing namespace std;\n\
        template <class T> class Base { protected: T data[2]; int size; typedef T Item; static int made;\n\
        public: Base(int n) : size(n) {} virtual void put(int i, T c) { data[i] = c; } };\n\
        template <class T> int Base<T>::made = 1;\n";
    let derived = format!(
        "{base}template <class T> struct Word : Base<T> {{ Word(int size = 2) : Base(size) {{}} void say(int from = 0);\n\
         static int one() {{ return made; }} }};\n\
         template <class U> void Word<U>::say(int from = 0) {{ Item k = 'k'; put(0, 'o'); Base::put(one(), k);\n\
         for (int i = from; i < size; i++) cout << data[i]; }}\nint main() {{ Word<char>().say(); }}"
    );
    let global = "char first = 'n';\ntemplate <class T> struct A { T first = 'o', second = 'k'; };\n\
        template <class T> struct B : A<T> { void say() { std::cout << first;\nstd::cout << second; } };\n\
        int main() { B<char>().say(); }";
    let container = "#include <vector>\ntemplate <class T> struct Stack : std::vector<T> { T add(T x) { push_back(x); return back(); } };\n\
        int main() { std::cout << Stack<const char *>().add(\"ok\"); }";
    let defaults = "template <class T> struct A { void say(T word = \"ok\"); };\n\
        template <class T> void A<T>::say(T word = \"ok\") { std::cout << word; }\nint main() { A<const char *>().say(); }";
    let letters = "#include <algorithm>\n#include <string>\nusing namespace std;\nint main() { string s = \"OK\";\n\
        if (any_of(s.begin(), s.end(),\nisupper)) transform(s.begin(), s.end(), s.begin(), std::tolower);\ncout << s; }";
    vec![
        in_cpp("derived", "AC", &derived),
        in_cpp("derived-wrong", "WA", &derived.replace("'o'", "'n'")),
        in_cpp(
            "derived-misspelt",
            "CE",
            &derived.replace("<< data[i]", "<< this->dtaa[i]"),
        ),
        in_cpp("global", "AC", global),
        in_cpp("container", "AC", container),
        in_cpp("defaults", "AC", defaults),
        in_cpp("defaults-wrong", "WA", &defaults.replace("ok", "no")),
        in_cpp("letters", "AC", letters),
        in_cpp("letters-wrong", "WA", &letters.replace("OK", "NO")),
    ]
}

#[test]
#[ignore = "slow"]
fn another_compilers_extensions_are_graded_without_review() {
    if !have(&["g++"]) {
        return;
    }
    let mut students = extensions();
    let too_lenient = "template <class T> struct A { void f(int n = 1); };\n\
        template <class T> void A<T>::f(int n = 1) {}\nint main() { int *p = 5; std::cout << \"ok\"; }";
    students.push(in_cpp("too-lenient", "CE", too_lenient));
    let outcome = on_both("", &students);
    assert!(
        outcome.student("derived")["edits"]
            .to_string()
            .contains("i < this->size")
    );
    assert!(outcome.student("defaults")["edits"].is_null());

    students.retain(|student| student.0 == "global");
    students[0].1 = "other-system: AC";
    grade(
        Lab::new().settings("[language.cpp]\nflags = '-Werror'"),
        &students,
    );
}

#[test]
#[ignore = "slow"]
fn code_that_is_too_new_says_which_version_it_needs() {
    let Some(newer) = newer_path().filter(|_| have(&["python3", "javac", "g++"])) else {
        return;
    };
    let instance = "class Main { void main() { System.out.println(\"ok\"); } }";
    let mut students = [
        one(
            "alias",
            "too-new: CE",
            "main.py",
            "type Pair = tuple[int, int]\nprint('ok')",
        ),
        one(
            "quotes",
            "too-new: CE",
            "main.py",
            "print(f\"{\"\".join(\"ok\")}\")",
        ),
        one(
            "library",
            "too-new: RE",
            "main.py",
            "from itertools import batched\nprint('ok')",
        ),
        one(
            "classless",
            "too-new: CE",
            "Main.java",
            "void main() { IO.println(\"ok\"); }",
        ),
        one("instance", "too-new: RE", "Main.java", instance),
        one(
            "first",
            "too-new: CE",
            "Main.java",
            "class Main { public static void main(String[] a) { System.out.println(java.util.List.of(\"ok\").getFirst()); } }",
        ),
        in_cpp(
            "format",
            "too-new: CE",
            "#include <format>\nint main() { std::cout << std::format(\"{}\", \"ok\"); }",
        ),
        one("x-python", "CE", "main.py", "type Pair = int\nprint('ok'"),
        one(
            "x-java",
            "CE",
            "Main.java",
            "import java.utill.List;\nclass Main { public static void main(String[] a) {} }",
        ),
    ];
    let mut lab = Lab::new();
    lab.env.push(("PATH", "/usr/bin:/bin".to_owned()));
    let outcome = grade(&lab, &students);
    assert!(text_of(&outcome, "alias").contains("version 3.12 of `python3`"));
    assert!(text_of(&outcome, "classless").contains("version 25 of `javac`"));
    students[..7].iter_mut().for_each(|it| it.1 = "AC");
    lab.env.push(("PATH", newer));
    grade(&lab, &students);
}

#[test]
#[ignore = "slow"]
fn go_that_is_too_new_is_no_zero() {
    if have(&["go"]) {
        let program =
            |body: &str| format!("package main\nimport \"fmt\"\nfunc main() {{ {body} }}");
        let outcome = grade(
            &Lab::new(),
            &[
                with(
                    one("module", "AC", "main.go", &program("fmt.Println(\"ok\")")),
                    "go.mod",
                    "module hw\ngo 1.99.0\n",
                ),
                with(
                    one("undeclared", "CE", "main.go", &program("fmt.Println(x)")),
                    "go.mod",
                    "module hw\ngo 1.99\n",
                ),
            ],
        );
        assert!(text_of(&outcome, "module").contains("go.mod names"));
        let ranging =
            Lab::new().judge_source("main.go", &program("for range 1 { fmt.Println(\"ok\") }"));
        assert!(
            ranging.status == 0 || ranging.text.contains("version 1.22 of `go`"),
            "{}",
            ranging.text
        );
    }
}

#[test]
#[ignore = "slow"]
fn python_2_and_packages_run() {
    if !have(&["python3"]) {
        return;
    }
    let old = "a, b = map(int, raw_input().split())\ntry:\n\tb /= 4\nexcept ValueError, e:\n        pass\nif a / 2 == b and 1.0 / 2 <> 0:\n    print 'ok',\nprint\n";
    let rare = |id, line| {
        one(
            id,
            "other-system: CE",
            "main.py",
            &format!("{line}\nprint 'ok'"),
        )
    };
    let package = |id, main| {
        with(
            one(id, "AC", main, "from .words import WORD\nprint(WORD)"),
            "app/words.py",
            "WORD = 'ok'",
        )
    };
    on_both(
        "",
        &[
            one("two", "other-system: AC", "main.py", old),
            one(
                "two-names",
                "other-system: AC",
                "main.py",
                "raw_input()\nprint('ok')",
            ),
            one("two-wrong", "other-system: WA", "main.py", "print 'no'"),
            rare("two-chevron", "import sys; print >>sys.stderr, 1"),
            rare("two-raise", "if 0: raise ValueError, 'no'"),
            rare("two-octal", "mode = 0777"),
            rare("two-ticks", "text = `1`"),
            one("two-slip", "CE", "main.py", "print 'ok'\nreturn"),
            one("slip", "CE", "main.py", "print(f'{1}')\nprint 'ok'"),
            with(package("package", "app/__main__.py"), "app/__init__.py", ""),
            with(package("beside-readme", "app/main.py"), "README.md", "hw"),
        ],
    );
}

#[test]
fn a_key_that_csharp_waits_for_is_no_crash() {
    if have(&["dotnet"]) {
        let lab = Lab::new();
        let waiting = "Console.ReadKey();\nif (Console.ReadKey(true).KeyChar == '1') Console.WriteLine(\"ok\");\nSystem.Console.ReadKey();";
        lab.judge_source("Program.cs", waiting)
            .gives("AC")
            .never_says("{csc}");
        let outcome = lab.judge_source("Program.cs", "\nthrow new Exception();");
        outcome.gives("RE").says("Program.cs:line 2");
        assert!(
            !outcome.submission()["builds"][0]["command"]
                .as_str()
                .unwrap()
                .contains('{')
        );
    }
}

#[test]
fn a_file_that_is_no_source_is_named_for_what_it_is() {
    let lab = Lab::new();
    lab.binary("class/binary/main.c", SUM_C, &[]);
    let outcome = grade(
        &lab,
        &[
            one(
                "rtf",
                "upload: CE",
                "main.c",
                "{\\rtf1\\ansi int main() \\{\\}}",
            ),
            ("binary", "upload: CE", Vec::new()),
            one(
                "crlf",
                "AC",
                "run.sh",
                "#!/bin/sh\r\nif true; then\r\necho ok\r\nfi\r\n",
            ),
        ],
    );
    assert!(text_of(&outcome, "rtf").contains("RTF"));
    assert!(text_of(&outcome, "binary").contains("a compiled program"));
}

#[test]
#[ignore = "slow"]
fn a_letter_is_printed_as_the_course_writes_it() {
    let programs = [
        (
            "gcc",
            "main.c",
            "#include <stdio.h>\nint main() { puts(\"olá\"); }",
        ),
        ("python3", "main.py", "print('olá')"),
        (
            "javac",
            "Main.java",
            "class Main { public static void main(String[] a) { System.out.println(\"olá\"); } }",
        ),
    ];
    let both = |text: &str| {
        [
            text.as_bytes().to_vec(),
            text.chars().map(|it| it as u8).collect(),
        ]
    };
    for (_, name, text) in programs.into_iter().filter(|it| have(&[it.0])) {
        for expected in both("olá\n") {
            let lab = Lab::new();
            lab.write("expected/1.out", expected);
            for source in both(text) {
                lab.write(name, source)
                    .run(&format!("run {name} --time-limit 10s"))
                    .gives("AC");
            }
        }
    }
}

#[test]
fn an_unclear_main_file_is_guessed_from_the_files() {
    let real = r#"int main() { int a, b; scanf("%d %d", &a, &b); puts(a < b ? "ok" : "no"); }"#;
    let (lucky, wrong) = (r#"int main() { puts("ok"); }"#, real.replace('<', ">"));
    let beside = |id, wanted, main, other: &str| {
        with(
            in_c(id, wanted, main),
            "maze.c",
            &format!("#include <stdio.h>\n{other}"),
        )
    };
    let outcome = grade(
        &Lab::new(),
        &[
            beside("stub", "main: WA", lucky, &wrong),
            beside("scratch", "AC", real, lucky),
            beside("either", "main: WA", &wrong, real),
        ],
    );
    assert_eq!(outcome.student("stub")["proposal"]["main"], "maze.c");
    assert_eq!(outcome.student("either")["proposal"]["main"], "main.c");
}

#[test]
fn several_scanners_read_as_from_a_keyboard() {
    if !have(&["javac"]) {
        return;
    }
    let lab = Lab::new();
    lab.case("1", "1\n2\n", "ok\n");
    let (new, end) = (
        "new Scanner(System.in).nextInt()",
        "System.out.println(n == 3 ? \"ok\" : \"no\"); } }",
    );
    let java = |members: &str, sum: &str| {
        format!(
            "import java.util.*; class Main {{ {members} public static void main(String[] a) {{ int n = 0; {sum} {end}"
        )
    };
    let asking = java(
        &format!("static int ask() {{ return {new}; }}"),
        "n = ask() + ask();",
    );
    let below = java("", "n = ask() + ask();").replace(
        "} }",
        &format!("}} static int ask() {{ return {new}; }} }}"),
    );
    let plain = java(
        "",
        "Scanner s = new Scanner(System.in); n = s.nextInt() + s.nextInt();",
    );
    let graded = grade(
        &lab,
        &[
            one(
                "two",
                "AC",
                "Main.java",
                &java("", &format!("n = {new} + {new};")),
            ),
            one("below", "AC", "Main.java", &below),
            one(
                "loop",
                "AC",
                "Main.java",
                &java("", &format!("while (n < 3) {{ n += {new}; }}")),
            ),
            one("method", "AC", "Main.java", &asking),
            one("plain", "AC", "Main.java", &plain),
        ],
    );
    assert_eq!(graded.student("plain")["notes"].to_string(), "[]");
}

#[test]
fn names_that_tell_the_program_spare_a_review_only_if_it_passes() {
    let program = |word: &str| {
        format!("#include <stdio.h>\nint main(void) {{ getchar(); puts(\"{word}\"); }}")
    };
    let files = |names: [&'static str; 2], words: [&str; 2]| {
        vec![
            (names[0], program(words[0])),
            (names[1], program(words[1]) + "int longer;"),
        ]
    };
    let lab = Lab::new();
    lab.settings("title = 'Lab 1: Credit'");
    let tool = ("build/report.js", "input()".to_owned());
    grade(
        &lab,
        &[
            ("title", "AC", files(["credit.c", "other.c"], ["ok", "no"])),
            ("variant", "AC", files(["fuel.c", "fuel2.c"], ["ok", "no"])),
            (
                "spelling",
                "AC",
                files(["fuel_tank.c", "FuelTank2.c"], ["ok", "no"]),
            ),
            (
                "failing",
                "main: WA",
                files(["fuel.c", "fuel2.c"], ["no", "ok"]),
            ),
            (
                "tie",
                "main: AC",
                files(["first.c", "second.c"], ["no", "ok"]),
            ),
            ("tool", "WA", vec![("fuel.c", program("no")), tool]),
            in_c(
                "local",
                "other-system: WA",
                "int main(void) { freopen(\"out.txt\", \"w\", stdout); puts(\"ok\"); }",
            ),
            in_c(
                "home",
                "other-system: WA",
                "int main(void) { if (fopen(\"/home/ann/in.txt\", \"r\")) puts(\"ok\"); }",
            ),
            one("blank", "upload: CE", "main.c", "\n"),
        ],
    );
}

#[test]
fn python_finds_what_it_had_at_home_or_is_reviewed() {
    if !have(&["python3"]) {
        return;
    }
    let reading = |id, wanted, code: &str, data| {
        (
            id,
            wanted,
            vec![
                (
                    "main.py",
                    format!("import glob, os\nprint(open({code}).read())"),
                ),
                (data, "ok".to_owned()),
            ],
        )
    };
    let pool = "from multiprocessing import Pool\nn = input()\ndef f(x): return 'ok'\nwith Pool(1) as p: print(p.map(f, [1])[0])";
    let spawning = "import multiprocessing as m\ndef f(): print('ok')\nif __name__ == '__main__':\n m.set_start_method('spawn'); p = m.Process(target=f); p.start(); p.join()";
    let lab_settings = "[[group]]\nname = '1'\nmemory_limit = '256MB'";
    on_both(
        lab_settings,
        &[
            reading("stem", "AC", "'%s.%s' % ('conf', 'txt')", "conf.txt"),
            reading("glob", "AC", "glob.glob('*.dat')[0]", "k.dat"),
            reading(
                "folder",
                "AC",
                "os.path.join('data', os.listdir('data')[0])",
                "data/k",
            ),
            reading("case", "upload: RE", "'words.in'", "words.in"),
            (
                "script",
                "AC",
                vec![
                    (
                        "main.py",
                        "import os, sys; os.system(sys.executable + ' helper.py')".to_owned(),
                    ),
                    ("helper.py", "print('ok')".to_owned()),
                ],
            ),
            one("pool", "AC", "main.py", pool),
            one("spawn", "AC", "main.py", spawning),
            one(
                "removed",
                "not-installed: RE",
                "main.py",
                "from collections import Iterable",
            ),
            one(
                "locale",
                "not-installed: RE",
                "main.py",
                "import locale; locale.setlocale(locale.LC_ALL, 'xx_XX.UTF-8')",
            ),
            one(
                "terminal",
                "not-installed: RE",
                "main.py",
                "import os; os.get_terminal_size()",
            ),
            one("misspelt", "RE", "main.py", "import math; math.sqr(2)"),
            one("hash", "WA", "main.py", "import hashlib; print(0)"),
            in_c(
                "mac",
                "AC",
                "#include <string.h>\n#include <sys/syslimits.h>\nint main(void) { char a[PATH_MAX] = \"took\"; if (!strnstr(a, \"ok\", 3)) puts(strnstr(a, \"ok\", 4)); }",
            ),
            in_c(
                "keyword",
                "AC",
                "int main(void) { int constexpr = 1, alignas = 2; puts(\"ok\"); }",
            ),
        ],
    );
}

#[test]
fn what_lies_beside_a_program_does_not_decide_its_grade() {
    if !have(&["gcc", "make", "python3"]) {
        return;
    }
    let split = |id, wanted, greet: &str| {
        let caller = in_c(id, wanted, "void greet(void);\nint main(void) { greet(); }");
        let called = with(
            caller,
            "functions.c",
            &format!("#include <stdio.h>\n{greet}"),
        );
        with(called, "try.c", "int f(int x) { return x }")
    };
    let debugging = "int main(void) {\n#ifdef DEBUG\nputs(\"debug\");\n#endif\nputs(WORD); }";
    let rule = |name: &str, flags: &str| {
        format!("{name}:\n\techo main.c\n\tgcc {flags} -DWORD='\"ok\"' -o {name} main.c\n")
    };
    let makefile = format!(
        "all: sum dbg\n{}{}",
        rule("sum", ""),
        rule("dbg", "-DDEBUG")
    );
    let script = |id, wanted, other| {
        let program = one(id, wanted, "hw1.py", "input()\nprint('ok')");
        with(program, other, "import hw1\nprint('tried')")
    };
    let graded = grade(
        &Lab::new(),
        &[
            split("unused", "AC", "void greet(void) { puts(\"ok\"); }"),
            split("broken", "CE", "void greet(void) { puts(\"ok\") }"),
            with(in_c("targets", "AC", debugging), "Makefile", &makefile),
            script("scratch", "AC", "scratch.py"),
            script("importer", "main: WA", "check.py"),
        ],
    );
    let errors = graded.student("broken")["builds"][0]["errors"].to_string();
    assert!(errors.contains("functions.c") && !errors.contains("try.c"));
}
