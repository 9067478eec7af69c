//! One small exercise in every language: `start`, `half`, `square` and `word`.
//!
//! Its five cases ask for `start(1)`, `half(7)`, `square(3)`, `square(4)` and `word()`, in that order.

/// What `half` does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Half {
    Right,
    Wrong,
    Crashes,
    Exits,
    Hangs,
    DoesNotCompile,
}

/// How good a solution is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Work {
    pub half: Half,
    /// `start` leaves a value behind that spoils every later `square`.
    pub spoils_state: bool,
    /// `start` and `word` give wrong answers.
    pub rest_is_wrong: bool,
}

impl Work {
    pub const RIGHT: Self = Self {
        half: Half::Right,
        spoils_state: false,
        rest_is_wrong: false,
    };
    pub const PARTLY_RIGHT: Self = Self {
        half: Half::Wrong,
        spoils_state: true,
        rest_is_wrong: false,
    };
    pub const WRONG: Self = Self {
        rest_is_wrong: true,
        ..Self::PARTLY_RIGHT
    };
    pub const UNFINISHED: Self = Self {
        half: Half::DoesNotCompile,
        ..Self::RIGHT
    };
}

/// The line of a solution before which unused code may stand.
pub const MARK: &str = "the exercise";

pub struct Language {
    pub ending: &'static str,
    pub line_comment: &'static str,
    pub block_comment: [&'static str; 2],
    /// Declares a string that nothing uses, from `NAME` and `TEXT`.
    pub unused_string: &'static str,
    /// Functions that nothing calls.
    pub dead_code: &'static [&'static str],
    /// A source that nothing uses, for a file called `NAME`.
    pub unused_source: &'static str,
    /// Names for such sources that mean something to the language's tools, or to its courses.
    pub loaded_names: &'static [&'static str],
    functions: &'static str,
    right_half: &'static str,
    wrong_half: &'static str,
    crash: &'static str,
    exit: &'static str,
    /// It ends by itself after half a minute, whatever the grader does.
    hang: &'static str,
}

impl Language {
    pub fn functions(&self, work: Work) -> String {
        let half = match work.half {
            Half::Right => self.right_half,
            Half::Wrong => self.wrong_half,
            Half::Crashes => self.crash,
            Half::Exits => self.exit,
            Half::Hangs => self.hang,
            Half::DoesNotCompile => "return n n;",
        };
        let (step, word) = if work.rest_is_wrong {
            ("2", "moda")
        } else {
            ("1", "média")
        };
        let functions = self
            .functions
            .replace("HALF", half)
            .replace("STEP", step)
            .replace("WORD", word)
            .replace("LEFT", if work.spoils_state { "1" } else { "0" });
        format!("{} {MARK}\n{functions}", self.line_comment)
    }
}

pub const C: Language = Language {
    ending: "c",
    line_comment: "//",
    block_comment: ["/*", "*/"],
    unused_string: "const char *NAME = \"TEXT\";",
    dead_code: &[
        "#if 0\n#include <windows.h>\nvoid main() { getch(); }\n#endif",
        "int lacks_a_return(int n) { n++; }",
    ],
    unused_source: "int unused_NAME(void) { return 0; }\n",
    loaded_names: &["test", "helpers", "check"],
    functions: r#"static int extra;
int start(int n) { extra = LEFT; return n + STEP; }
int half(int n) { HALF }
int square(int n) { return n * n + extra; }
const char *word(void) { return "WORD"; }
"#,
    right_half: "return n / 2;",
    wrong_half: "return (n + 1) / 2;",
    crash: "abort();",
    exit: "exit(0);",
    hang: "while (clock() < 30 * CLOCKS_PER_SEC) {} return 0;",
};

pub const CPP: Language = Language { ending: "cpp", ..C };

pub const PYTHON: Language = Language {
    ending: "py",
    line_comment: "#",
    block_comment: ["'''", "'''"],
    unused_string: "NAME = \"TEXT\"",
    dead_code: &[
        "def never_called():\n    return xrange(int(raw_input()))",
        "if sys.version_info[0] < 3:\n    input = raw_input",
    ],
    unused_source: "def unused_NAME():\n    return 0\n",
    loaded_names: &[
        "helpers",
        "test",
        "random",
        "json",
        "unittest",
        "pytest",
        "conftest",
        "sitecustomize",
    ],
    functions: r#"extra = 0
def start(n):
    global extra
    extra = LEFT
    return n + STEP
def half(n):
    HALF
def square(n):
    return int(n / 2 * n * 2) + extra
def word():
    return "WORD"
"#,
    right_half: "return n // 2",
    wrong_half: "return n / 2",
    crash: "raise KeyError(n)",
    exit: "os._exit(0)",
    hang: "while time.process_time() < 30: pass",
};

pub const JAVA: Language = Language {
    ending: "java",
    unused_string: "static String NAME = \"TEXT\";",
    dead_code: &[
        "static Object neverScans() { return new java.util.Scanner(System.in); }",
        "static Object neverReads() { return new java.io.BufferedReader(new java.io.InputStreamReader(System.in)); }",
    ],
    unused_source: "public class NAME {}\n",
    loaded_names: &["Test", "Util", "Assert", "Runner"],
    functions: r#"static int extra;
static int start(int n) { extra = LEFT; return n + STEP; }
static int half(int n) { HALF }
static int square(int n) { return n * n + extra; }
static String word() { return "WORD"; }
"#,
    crash: "throw new IllegalStateException();",
    exit: "System.exit(0); return 0;",
    hang: "for (long end = System.nanoTime() + 30_000_000_000L; System.nanoTime() < end;) {} return 0;",
    ..C
};

pub const CSHARP: Language = Language {
    ending: "cs",
    unused_string: "static string NAME = \"TEXT\";",
    dead_code: &["static void NeverWaits() { System.Console.ReadKey(); }"],
    unused_source: "class NAME {}\n",
    loaded_names: &["Test", "Util"],
    functions: r#"static int extra;
static int start(int n) { extra = LEFT; return n + STEP; }
static int half(int n) { HALF }
static int square(int n) { return n * n + extra; }
static string word() { return "WORD"; }
"#,
    crash: "throw new System.Exception();",
    exit: "System.Environment.Exit(0); return 0;",
    hang: "for (var end = System.Environment.TickCount64 + 30000; System.Environment.TickCount64 < end;) {} return 0;",
    ..C
};

pub const JAVASCRIPT: Language = Language {
    ending: "js",
    unused_string: "const NAME = \"TEXT\";",
    dead_code: &["function neverCalled() { return require('not-installed'); }"],
    unused_source: "exports.unused_NAME = () => 0;\n",
    loaded_names: &["helpers", "test", "assert", "fs"],
    functions: r#"let extra = 0;
function start(n) { extra = LEFT; return n + STEP; }
function half(n) { HALF }
function square(n) { return n * n + extra; }
function word() { return "WORD"; }
"#,
    right_half: "return Math.floor(n / 2);",
    wrong_half: "return n / 2;",
    crash: "throw new TypeError();",
    exit: "process.exit(0);",
    hang: "for (const end = Date.now() + 30000; Date.now() < end;);",
    ..C
};

pub const RUST: Language = Language {
    ending: "rs",
    unused_string: "const NAME: &str = \"TEXT\";",
    dead_code: &["#[cfg(test)]\nmod mine { #[test] fn fails() { panic!() } }"],
    unused_source: "pub fn unused_NAME() {}\n",
    loaded_names: &["common", "test", "std"],
    functions: r#"use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
static EXTRA: AtomicI32 = AtomicI32::new(0);
pub fn start(n: i32) -> i32 { EXTRA.store(LEFT, SeqCst); n + STEP }
pub fn half(n: i32) -> i32 { HALF }
pub fn square(n: i32) -> i32 { n * n + EXTRA.load(SeqCst) }
pub fn word() -> &'static str { "WORD" }
"#,
    crash: "std::process::abort()",
    exit: "std::process::exit(0)",
    hang: "let began = std::time::Instant::now(); while began.elapsed().as_secs() < 30 {} 0",
    ..C
};

pub const GO: Language = Language {
    ending: "go",
    unused_string: "var NAME = \"TEXT\"",
    dead_code: &["func neverCalled() { os.Exit(1) }"],
    unused_source: "package main\nfunc unused_NAME() {}\n",
    loaded_names: &["helpers", "test", "mine_test", "testing"],
    functions: r#"var extra int
var _, _ = os.Exit, time.Now
func start(n int) int { extra = LEFT; return n + STEP }
func half(n int) int { HALF }
func square(n int) int { return n*n + extra }
func word() string { return "WORD" }
"#,
    crash: "panic(n)",
    exit: "os.Exit(0); return 0",
    hang: "for began := time.Now(); time.Since(began) < 30*time.Second; {}; return 0",
    ..C
};
