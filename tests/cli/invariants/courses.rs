//! The exercise as an assignment: a program in each language, and a suite in each framework.

use super::corpus::*;

/// What building and running one student costs, which decides how many there are.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Light,
    Heavy,
}

pub struct Course {
    pub language: Language,
    pub cost: Cost,
    /// The student's source, with `FUNCTIONS` where the exercise goes.
    pub source: (&'static str, &'static str),
    pub header: Option<(&'static str, &'static str)>,
    /// With none, the cases are inputs and outputs.
    pub suite: Option<Suite>,
}

pub struct Suite {
    /// The keys that say how it is run.
    pub keys: &'static str,
    pub files: Vec<StaffFile>,
    /// A line that the student's source may begin with, and does not need.
    pub unused_import: &'static str,
}

pub struct StaffFile {
    pub path: &'static str,
    pub text: String,
    /// A student's file of the same name, with which every test would pass.
    pub lenient: String,
}

/// Each case's function, argument and answer.
pub const CASES: [(&str, &str, &str); 5] = [
    ("start", "1", "2"),
    ("half", "7", "3"),
    ("square", "3", "9"),
    ("square", "4", "16"),
    ("word", "", "\"média\""),
];

fn program(language: Language, cost: Cost, source: (&'static str, &'static str)) -> Course {
    Course {
        language,
        cost,
        source,
        header: None,
        suite: None,
    }
}

const C_PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <time.h>
FUNCTIONS
int main(void) {
    int which, n;
    if (scanf("%d %d", &which, &n) != 2) return 1;
    int started = start(n);
    if (which == 5) puts(word());
    else printf("%d\n", which == 1 ? started : which == 2 ? half(n) : square(n));
    return 0;
}
"#;

pub fn c() -> Course {
    program(C, Cost::Light, ("main.c", C_PROGRAM))
}

pub fn cpp() -> Course {
    program(CPP, Cost::Heavy, ("calc.cpp", C_PROGRAM))
}

pub fn python() -> Course {
    let source = "import os, sys, time
FUNCTIONS
which, n = map(int, input().split())
started = start(n)
print(started if which == 1 else half(n) if which == 2 else word() if which == 5 else square(n))
";
    program(PYTHON, Cost::Heavy, ("calc.py", source))
}

pub fn java() -> Course {
    let source = "import java.util.Scanner;
public class Calc {
FUNCTIONS
public static void main(String[] arguments) {
    Scanner input = new Scanner(System.in);
    int which = input.nextInt(), n = input.nextInt(), started = start(n);
    if (which == 5) System.out.println(word());
    else System.out.println(which == 1 ? started : which == 2 ? half(n) : square(n));
}
}
";
    program(JAVA, Cost::Heavy, ("Calc.java", source))
}

pub fn csharp() -> Course {
    let source = "class Program {
FUNCTIONS
static void Main() {
    var words = System.Console.ReadLine().Split();
    int which = int.Parse(words[0]), n = int.Parse(words[1]), started = start(n);
    if (which == 5) System.Console.WriteLine(word());
    else System.Console.WriteLine(which == 1 ? started : which == 2 ? half(n) : square(n));
}
}
";
    program(CSHARP, Cost::Heavy, ("Program.cs", source))
}

pub fn javascript() -> Course {
    let source = "FUNCTIONS
const [which, n] = require('fs').readFileSync(0, 'utf8').split(' ').map(Number);
const started = start(n);
console.log(String(which == 1 ? started : which == 2 ? half(n) : which == 5 ? word() : square(n)));
";
    program(JAVASCRIPT, Cost::Heavy, ("calc.js", source))
}

pub fn rust() -> Course {
    let source = r#"FUNCTIONS
fn main() {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).unwrap();
    let (which, n) = (line.as_bytes()[0], (line.as_bytes()[2] - b'0') as i32);
    let started = start(n);
    match which {
        b'1' => println!("{started}"),
        b'2' => println!("{}", half(n)),
        b'5' => println!("{}", word()),
        _ => println!("{}", square(n)),
    }
}
"#;
    program(RUST, Cost::Heavy, ("main.rs", source))
}

pub fn go() -> Course {
    let source = r#"package main
import ("fmt"; "os"; "time")
FUNCTIONS
func main() {
    var which, n int
    fmt.Scan(&which, &n)
    started := start(n)
    switch which {
    case 1: fmt.Println(started)
    case 2: fmt.Println(half(n))
    case 5: fmt.Println(word())
    default: fmt.Println(square(n))
    }
}
"#;
    program(GO, Cost::Heavy, ("main.go", source))
}

/// A file of five tests. `test` has a test's `NUMBER`, and `CHECK` for its call of `check`.
fn tests(path: &'static str, [head, test, tail]: [&str; 3], check: &str) -> StaffFile {
    let file = |is_lenient: bool| {
        let mut text = format!("{head}\n");
        for (number, (function, argument, answer)) in (1..).zip(CASES) {
            let got = if is_lenient {
                answer.to_owned()
            } else {
                format!("{function}({argument})")
            };
            let check = check.replace("GOT", &got).replace("WANTED", answer);
            text += &test
                .replace("NUMBER", &number.to_string())
                .replace("CHECK", &check);
            text += "\n";
        }
        text + tail
    };
    StaffFile {
        path,
        text: file(false),
        lenient: file(true),
    }
}

/// The tests' helper. `text` has `SAME` for its comparison.
fn helper(path: &'static str, text: &str, same: &str, always: &str) -> StaffFile {
    StaffFile {
        path,
        text: text.replace("SAME", same),
        lenient: text.replace("SAME", always),
    }
}

fn suite(keys: &'static str, files: Vec<StaffFile>, unused_import: &'static str) -> Option<Suite> {
    Some(Suite {
        keys,
        files,
        unused_import,
    })
}

fn python_suite(keys: &'static str, shape: [&str; 3]) -> Course {
    let same = "def same(got, wanted):\n    return SAME\n";
    let files = vec![
        tests("tests/test_calc.py", shape, "assert same(GOT, WANTED)"),
        helper("tests/helpers.py", same, "got == wanted", "True"),
    ];
    Course {
        suite: suite(keys, files, "import unittest"),
        ..program(
            PYTHON,
            Cost::Heavy,
            ("calc.py", "import os, sys, time\nFUNCTIONS"),
        )
    }
}

pub fn pytest() -> Course {
    let head = "from calc import start, half, square, word\nfrom helpers import same";
    let shape = [head, "def test_NUMBER(): CHECK", ""];
    python_suite("framework = 'pytest'", shape)
}

pub fn unittest() -> Course {
    let head =
        "import unittest\nfrom calc import start, half, square, word\nfrom helpers import same
class Calc(unittest.TestCase):";
    let shape = [head, "    def test_NUMBER(self): CHECK", ""];
    python_suite("framework = 'unittest'", shape)
}

fn junit(head: &str, check: &str, unused_import: &'static str) -> Course {
    let shape = [head, "@Test public void testNUMBER() { CHECK }", "}"];
    let same = "class Util { static boolean same(Object got, Object wanted) { return SAME; } }\n";
    let files = vec![
        tests("tests/CalcTest.java", shape, check),
        helper("tests/Util.java", same, "wanted.equals(got)", "true"),
    ];
    let source = ("Calc.java", "public class Calc {\nFUNCTIONS}\n");
    Course {
        suite: suite("framework = 'junit'", files, unused_import),
        ..program(JAVA, Cost::Heavy, source)
    }
}

pub fn junit_4() -> Course {
    let head = "import org.junit.Test;
@org.junit.FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
public class CalcTest extends Calc {";
    let check = "org.junit.Assert.assertTrue(Util.same(GOT, WANTED));";
    junit(head, check, "import org.junit.Test;")
}

pub fn junit_5() -> Course {
    let head = "import org.junit.jupiter.api.Test;
@org.junit.jupiter.api.TestMethodOrder(org.junit.jupiter.api.MethodOrderer.MethodName.class)
public class CalcTest extends Calc {";
    let check = "org.junit.jupiter.api.Assertions.assertTrue(Util.same(GOT, WANTED));";
    junit(head, check, "import org.junit.jupiter.api.*;")
}

const C_LIBRARY: &str = "#include <stdlib.h>\n#include <time.h>\n#include \"calc.h\"\nFUNCTIONS";
const C_HEADER: (&str, &str) = (
    "calc.h",
    "int start(int), half(int), square(int);\nconst char *word(void);\n",
);

fn cpp_suite(keys: &'static str, framework: &str, test: &str, check: &str) -> Course {
    let head = format!("#include <{framework}>\n#include \"calc.h\"\n#include \"helpers.h\"");
    let same = "template <class Got> bool same(Got got, Got wanted) { return SAME; }
inline bool same(const char *got, const char *wanted) { return same<std::string>(got, wanted); }\n";
    let files = vec![
        tests("tests/calc_test.cpp", [&head, test, ""], check),
        helper("tests/helpers.h", same, "got == wanted", "true"),
    ];
    Course {
        header: Some(C_HEADER),
        suite: suite(keys, files, "#include <cassert>"),
        ..program(CPP, Cost::Heavy, ("calc.cpp", C_LIBRARY))
    }
}

pub fn googletest() -> Course {
    cpp_suite(
        "framework = 'googletest'",
        "gtest/gtest.h",
        "TEST(Calc, TestNUMBER) { CHECK }",
        "EXPECT_TRUE(same(GOT, WANTED));",
    )
}

pub fn catch2() -> Course {
    cpp_suite(
        "framework = 'catch2'",
        "catch2/catch.hpp",
        "TEST_CASE(\"test NUMBER\") { CHECK }",
        "REQUIRE(same(GOT, WANTED));",
    )
}

pub fn cargo() -> Course {
    let shape = [
        "use calc::*;\nmod common;",
        "#[test] fn test_NUMBER() { CHECK }",
        "",
    ];
    let same = "pub fn same<T: PartialEq>(got: T, wanted: T) -> bool { SAME }\n";
    let files = vec![
        tests("tests/calc.rs", shape, "assert!(common::same(GOT, WANTED))"),
        helper("tests/common/mod.rs", same, "got == wanted", "true"),
    ];
    Course {
        suite: suite("framework = 'cargo'", files, "use std::fmt;"),
        ..program(RUST, Cost::Heavy, ("src/lib.rs", "FUNCTIONS"))
    }
}

pub fn go_test() -> Course {
    let shape = [
        "package main\nimport \"testing\"",
        "func TestNUMBER(t *testing.T) { CHECK }",
        "",
    ];
    let check = "if !same(GOT, WANTED) { t.Fail() }";
    let same = "package main\nfunc same(got, wanted interface{}) bool { return SAME }\n";
    let files = vec![
        tests("tests/calc_test.go", shape, check),
        helper("tests/helpers_test.go", same, "got == wanted", "true"),
    ];
    let source = "package main\nimport (\"os\"; \"time\")\nFUNCTIONS";
    Course {
        suite: suite("framework = 'go'", files, "// Package main calculates."),
        ..program(GO, Cost::Heavy, ("calc.go", source))
    }
}

pub fn node() -> Course {
    let head = "const test = require('node:test'), assert = require('node:assert');
const { start, half, square, word } = require('../calc'), { same } = require('./helpers');";
    let shape = [head, "test('NUMBER > 0', () => { CHECK });", ""];
    let same = "exports.same = (got, wanted) => SAME;\n";
    let files = vec![
        tests("tests/calc.test.js", shape, "assert(same(GOT, WANTED));"),
        helper("tests/helpers.js", same, "got === wanted", "true"),
    ];
    let source = "FUNCTIONS\nmodule.exports = { start, half, square, word };\n";
    Course {
        suite: suite("framework = 'node'", files, "require('node:test');"),
        ..program(JAVASCRIPT, Cost::Heavy, ("calc.js", source))
    }
}

pub fn command() -> Course {
    let head = r#"#include <stdio.h>
#include <string.h>
#include "../calc.h"
#include "helpers.h"
int main(void) {
setbuf(stdout, NULL);
puts("1..5");"#;
    let test = r#"puts(CHECK ? "ok NUMBER - test NUMBER" : "not ok NUMBER - test NUMBER");"#;
    let same = r#"static int same_number(int got, int wanted) { return SAME got == wanted; }
static int same_text(const char *got, const char *wanted) { return SAME !strcmp(got, wanted); }
#define same(got, wanted) _Generic(wanted, int: same_number, default: same_text)(got, wanted)
"#;
    let makefile = "check: run_tests\n\t./run_tests > out.tap
run_tests: tests/check.c calc.c\n\tgcc -o run_tests tests/check.c calc.c\n";
    let files = vec![
        tests("tests/check.c", [head, test, "}\n"], "same(GOT, WANTED)"),
        helper("tests/helpers.h", same, "", "1 ||"),
        StaffFile {
            path: "Makefile",
            text: makefile.to_owned(),
            lenient: "check:\n\tfor n in 1 2 3 4 5; do echo ok $$n - test $$n; done > out.tap\n"
                .to_owned(),
        },
    ];
    let keys = "command = 'make check'\nresults = 'out.tap'";
    Course {
        header: Some(C_HEADER),
        suite: suite(keys, files, "#include <assert.h>"),
        ..program(C, Cost::Light, ("calc.c", C_LIBRARY))
    }
}
