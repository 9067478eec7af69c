//! Pins all that users see: the terminal's text and every report format.
//!
//! After a change that is meant, `INSTA_UPDATE=always cargo test snapshots` rewrites them.

use std::fmt::Write;
use std::io::Read;
use std::process::Command;

use regex_lite::Regex;

use crate::support::*;

/// What differs between runs and machines, and what stands for it.
const UNSTEADY: [(&str, &str); 18] = [
    (
        r"(?s)<(style|script)(?: type=.module.)?>.*?</(?:style|script)>",
        "<$1/>",
    ),
    (r#""(cpu_ms|wall_ms|memory_kib)":[0-9.]+"#, r#""$1":#"#),
    (
        r#""crash":\{[^}]*\},"trace":[^\]]*\],"activity":"the program was here[^"]*""#,
        r#""crash":#"#,
    ),
    (r#"time="[0-9.]+""#, r##"time="#""##),
    (r#"(landlock_abi":|, ABI )\d+"#, "$1#"),
    (r"autograde \d+\.\d+\.\d+", "autograde #"),
    (r"(?m)(Slowest case|Largest memory): .*$", "$1: #"),
    (
        r"(<dt>(?:Slowest case|Largest memory)</dt><dd>).*?</dd>",
        "$1#</dd>",
    ),
    (r"slowest accepted is .*×", "slowest accepted is #"),
    (r", at [0-9.]+ m?s or more", ", at # or more"),
    (r" +[0-9.]+ m?s +(?:[0-9.]+ [KM]?B|minimal)  ", " # #  "),
    (r"Memory is minimal where [^.]*\. ", ""),
    (r">(?:[0-9.]+ (?:m?s|[KM]?B)|minimal)\b", ">#"),
    ("#; the limit is", "# of"),
    (r#"(class="meter"><i style="width:)\d+"#, "$1#"),
    (r"\x1b\[[0-9;]*m", ""),
    (r"\r", "␍"),
    (r"(</(?:p|tr|li|h\d|div|section|pre|svg|head)>)", "$1\n"),
];

/// The commands of one test, with what each printed and wrote.
struct Transcript {
    lab: Lab,
    text: String,
}

impl Transcript {
    /// The snapshots quote errors that all releases of GCC word alike, and clang does not.
    fn of(lab: Lab) -> Option<Self> {
        let version = Command::new("g++").arg("--version").output();
        let is_gcc = version.is_ok_and(|output| {
            String::from_utf8_lossy(&output.stdout).contains("Free Software Foundation")
        });
        let text = String::new();
        (is_gcc || skip("needs GCC")).then_some(Self { lab, text })
    }

    fn run(&mut self, arguments: &str) -> &mut Self {
        let Outcome { status, text, .. } = self.lab.run(arguments);
        let _ = writeln!(
            self.text,
            "$ autograde {arguments}\n{text}[exit {status}]\n"
        );
        self
    }

    fn show(&mut self, files: &str) -> &mut Self {
        for name in files.split_whitespace() {
            let _ = writeln!(self.text, "==== {name}\n{}", self.lab.read(name));
        }
        self
    }

    fn list(&mut self, folder: &str) -> &mut Self {
        for (name, _) in files_below(&self.lab.path(folder)) {
            let _ = writeln!(self.text, "{folder}/{name}");
        }
        self
    }

    /// Compares all that came since the last call.
    #[track_caller]
    fn pin(&mut self, name: &str) -> &mut Self {
        let top = self.lab.top().to_string_lossy();
        let mut text = std::mem::take(&mut self.text).replace(&*top, "");
        for (pattern, replacement) in UNSTEADY {
            let pattern = Regex::new(pattern).unwrap();
            text = pattern.replace_all(&text, replacement).into_owned();
        }
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
        self
    }
}

#[test]
fn the_door_maze_course() {
    let Some(mut transcript) = Transcript::of(Lab::of_example("examples/door-maze")) else {
        return;
    };
    transcript.run("verify").pin("door-maze-verify");
    transcript
        .run("run submissions/wrong_answer/depth_first.cpp --gradescope")
        .list("reports")
        .show("reports/report.txt reports/report.json reports/junit.xml reports/results.json")
        .pin("door-maze-run")
        .show("reports/report.html")
        .pin("door-maze-run-page");
    transcript
        .run("run class/dee-crash --show-hidden --filter secret/7")
        .show("reports/report.html")
        .run("run class/gus-two-mains")
        .run("run class/gus-two-mains --main first.cpp --fail-fast")
        .run("stress submissions/wrong_answer/depth_first.cpp")
        .pin("door-maze-student");
    transcript
        .run("grade class")
        .list("reports")
        .show("reports/report.txt reports/grades.csv reports/junit.xml reports/report.json")
        .pin("door-maze-grade")
        .show("reports/report.html reports/staff/dee-crash.html")
        .show("reports/feedback/dee-crash.html reports/feedback/hal-typo.html")
        .pin("door-maze-grade-pages");

    let summary = transcript.lab.path("summary.md").display().to_string();
    transcript.lab.env = vec![
        ("GITHUB_ACTIONS", "true".to_owned()),
        ("GITHUB_STEP_SUMMARY", summary),
    ];
    transcript
        .run("run class/hal-typo")
        .run("run class/bob-wrong/maze.cpp")
        .show("summary.md")
        .pin("door-maze-github");
}

#[test]
fn the_grid_maze_course() {
    let Some(mut transcript) = Transcript::of(Lab::of_example("examples/grid-maze")) else {
        return;
    };
    transcript.run("verify").pin("grid-maze-verify");
    let grade = "grade download.zip --worksheet from-moodle.csv";
    transcript.run(grade).list("reports");
    let zip = std::fs::File::open(transcript.lab.path("reports/moodle-feedback.zip")).unwrap();
    let mut zip = zip::ZipArchive::new(zip).unwrap();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).unwrap();
        let _ = writeln!(transcript.text, "zipped: {}", entry.name().unwrap());
        if index == 1 {
            entry.read_to_string(&mut transcript.text).unwrap();
        }
    }
    let files = "reports/report.txt reports/grades.csv reports/from-moodle.csv reports/report.json";
    transcript
        .show(files)
        .show("marks.csv")
        .pin("grid-maze-grade");
    transcript
        .show("reports/report.html")
        .pin("grid-maze-grade-page");
    transcript
        .run(&format!("{grade} --shard 1/2 --reports one"))
        .run(&format!("{grade} --shard 2/2 --reports two"))
        .run("merge one")
        .run("merge two one")
        .show("reports/grades.csv reports/from-moodle.csv")
        .pin("grid-maze-merge");
}

#[test]
fn the_guessing_game() {
    let lab = Lab::of_example("examples/guess");
    if let Some(mut transcript) = Transcript::of(lab).filter(|_| have(&["python3"])) {
        transcript
            .run("verify")
            .run("run submissions/wrong_answer/counting.c")
            .pin("guess");
    }
}

#[test]
fn writing_an_assignment() {
    let Some(mut transcript) = Transcript::of(Lab::empty()) else {
        return;
    };
    transcript.run("init").run("init").run("run").run("bless");
    transcript.lab.write("testcases/4.in", "1 1\n");
    transcript
        .lab
        .write("main.c", SUM_C.replace("a + b", "a - b"));
    transcript
        .run("run")
        .run("bless")
        .run("bless main.c --overwrite --filter 9")
        .run("verify")
        .run("run main.c --shard 1/2 --reports one")
        .run("run main.c --shard 2/2 --reports two")
        .run("merge one two")
        .show("reports/report.json")
        .run("init maze --problem grid-maze")
        .run("gen -C maze -n 3")
        .run("run -C maze")
        .pin("authoring");
}

#[test]
fn common_errors() {
    let Some(mut transcript) = Transcript::of(Lab::empty()) else {
        return;
    };
    transcript.run("run").run("grade").run("rnu").run("--help");
    transcript
        .lab
        .case("1", "1 2\n", "3\n")
        .write("main.c", SUM_C);
    transcript
        .lab
        .write("notes.txt", "")
        .write("bad.c", "int main( {");
    transcript.lab.write(
        "windows.c",
        "#include <conio.h>\nint main(void) { return getch() < 0; }\n",
    );
    for arguments in [
        "run",
        "run absent.c",
        "run notes.txt",
        "run bad.c",
        "run windows.c",
        "run main.c --main other.c",
        "run main.c --filter none",
        "run main.c --time-limit fast",
        "run main.c --checker nearly",
        "run main.c --save-outputs expected",
        "run main.c -C absent",
        "grade absent.zip",
        "merge reports",
        "stress main.c",
        "bless bad.c --overwrite",
    ] {
        transcript.run(arguments);
    }
    for settings in [
        "time_limt = 1",
        "memory_limit = 32",
        "[[group]]\nname = \"secret\"",
        "[language.haskell]\nflags = []",
        "[language.c]\nbuild = \"no-such-compiler {sources}\"",
        "checker = \"testlib:bad.c\"",
        "[rules]\nforbid_functions = [\"scanf\"]\nlanguages = [\"C++\"]",
    ] {
        transcript.lab.write("autograde.toml", settings);
        transcript.show("autograde.toml").run("run main.c");
        let list = Regex::new(r"c, cpp(?:, \w+)+").unwrap();
        transcript.text = list.replace(&transcript.text, "LANGUAGES").into_owned();
    }
    transcript.pin("errors");
}
