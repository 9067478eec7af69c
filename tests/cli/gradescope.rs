//! The autograder's zip, taken through Gradescope's own steps below a folder that stands for `/autograder`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{BINARY, Lab, Outcome, SUM_C, c, denier, files_below, have, is_root};

const SECRET: &str = "731942";

/// Its hidden case is worth 3 points of 4, and its checker includes a header.
fn course() -> Lab {
    let lab = Lab::of_sums(1);
    lab.settings(
        "reference = 'model.c'\nchecker = 'kattis:tools/check.c'\n\
         [[group]]\nname = 'secret'\nhidden = true\npoints = 3\n[rules]\nlanguages = ['c']",
    )
    .case("secret/1", &format!("{SECRET} 0\n"), &format!("{SECRET}\n"))
    .write("model.c", SUM_C)
    .write("tools/status.h", "enum { RIGHT = 42, WRONG };")
    .write(
        "tools/check.c",
        "#include <stdio.h>\n#include \"status.h\"\nint main(int argc, char **argv) { int got = -1, wanted = -2;
         scanf(\"%d\", &got); fscanf(fopen(argv[2], \"r\"), \"%d\", &wanted); return got == wanted ? RIGHT : WRONG; }",
    );
    lab
}

struct Image(Lab);

impl Image {
    /// Nothing of the course's folder is left, and `apt-get` only notes its arguments.
    fn unpack(course: Lab) -> Self {
        course
            .run("handout --gradescope out.zip")
            .exits(0)
            .says("for the staff only");
        let mut lab = Lab::empty();
        let mut unzip = lab.command_of("unzip".as_ref(), "-q -d source");
        unzip.arg(course.path("out.zip"));
        lab.finish(unzip).exits(0);
        fs::copy(
            lab.path("source/run_autograder"),
            lab.path("run_autograder"),
        )
        .unwrap();
        lab.script(
            "bin/apt-get",
            "#!/bin/sh\necho \"$@\" >>\"$AUTOGRADER/apt\"",
        );
        let path = format!("{}:/usr/bin:/bin", lab.path("bin").display());
        let top = lab.path("").display().to_string();
        lab.env.extend([("PATH", path), ("AUTOGRADER", top)]);
        Self(lab)
    }

    /// As in a container on Linux 4.14, which has no Landlock.
    fn start(&self, line: &str) -> Outcome {
        let line = format!("'landlock since-4.14 namespaces' {line}");
        self.0.finish(self.0.command_of(denier(), &line))
    }

    fn set_up(&self) -> Outcome {
        self.start("bash source/setup.sh")
    }

    fn submit(&self, files: &[(&str, &str)]) -> Value {
        let lab = &self.0;
        for folder in ["submission", "results"] {
            let _ = fs::remove_dir_all(lab.path(folder));
            fs::create_dir(lab.path(folder)).unwrap();
        }
        for (name, text) in files {
            lab.write(&format!("submission/{name}"), text);
        }
        self.start("sh -c './run_autograder >results/stdout 2>&1'")
            .exits(0);
        let text = lab.read("results/results.json");
        assert!(!text.contains(SECRET), "{text}");
        let results: Value = serde_json::from_str(&text).unwrap();
        // Gradescope's rules: a score or tests, each with a status where it has no score.
        let tests = results["tests"].as_array().unwrap();
        assert!(results["score"].is_number() || !tests.is_empty(), "{text}");
        for test in tests {
            assert!(test["name"].is_string(), "{text}");
            assert!(test["status"] == "passed" || test["status"] == "failed");
        }
        results
    }
}

#[track_caller]
fn assert_unscored(results: &Value, words: &str) {
    let text = results.to_string();
    assert!(!text.contains("score\":") && text.contains(words), "{text}");
    let first = results["tests"][0]["name"].as_str().unwrap();
    assert!(first.starts_with("Not graded"), "{text}");
}

fn can_build_image() -> bool {
    is_root() && have(&["unzip"]) && cfg!(target_arch = "x86_64")
}

#[test]
fn the_autograder_scores_and_keeps_hidden_cases_unread() {
    if !can_build_image() {
        return;
    }
    let course = course();
    course.write("gradescope-setup.sh", "echo own >../../../own\r\n");
    let image = Image::unpack(course);
    image.set_up().exits(0).says("2 of 2 cases passed");
    assert!(image.0.read("apt").ends_with(" build-essential\n"));
    assert_eq!(image.0.read("own"), "own\n");

    assert_eq!(image.submit(&[("main.c", SUM_C)])["score"], 4);
    assert!(image.0.read("results/report.txt").contains("tier launcher"));
    assert_eq!(image.submit(&[("main.c", &c("puts(\"2\");"))])["score"], 1);
    assert_eq!(image.submit(&[("main.c", "int main( {")])["score"], 0);

    let answer = image.0.path("source/assignment/hw/expected/secret/1.out");
    assert_eq!(fs::read_to_string(&answer).unwrap().trim(), SECRET);
    let reads = format!(
        "char text[99] = \"\"; read(open({answer:?}, O_RDONLY), text, 98); puts(text); fputs(text, stderr);"
    );
    let includes = format!("puts(\"2\");\n#include {answer:?}\n");
    for attempt in [reads, includes] {
        let results = image.submit(&[("main.c", &c(&attempt))]);
        let mut tests = results["tests"].as_array().unwrap().iter();
        assert!(tests.all(|it| it["status"] == "failed"), "{results}");
    }
}

#[test]
fn a_review_or_a_fault_is_no_zero() {
    if !can_build_image() {
        return;
    }
    let image = Image::unpack(course());
    image.set_up().exits(0);
    let needs_library = format!("#include <gmp-of-my-own.h>\n{SUM_C}");
    assert_unscored(
        &image.submit(&[("main.c", &needs_library)]),
        "not installed",
    );
    let right = [("main.c", SUM_C)];
    (image.0).write(
        "source/assignment/hw/tools/check.c",
        "int main() { return 7; }",
    );
    assert_unscored(&image.submit(&right), "checker");
    (image.0).write("source/assignment/hw/autograde.toml", "time_limit = ");
    assert_unscored(&image.submit(&right), "autograde.toml");
    image.set_up().exits(1).says("autograde.toml");
    fs::remove_file(image.0.path("source/autograde")).unwrap();
    assert_unscored(&image.submit(&right), "did not start");
    image
        .0
        .script("source/autograde", "#!/bin/sh\necho autograde 0.0.1");
    image.set_up().exits(1).says("--executable");
}

#[test]
fn the_examples_work_from_their_zips_which_hold_no_student() {
    if !can_build_image() || !have(&["python3"]) {
        return;
    }
    for (example, packages) in [
        ("grid-maze", "build-essential"),
        ("guess", "default-jdk python3"),
    ] {
        let image = Image::unpack(Lab::of_example(&format!("examples/{example}")));
        image.set_up().exits(0).never_says("WA");
        assert!(image.0.read("apt").contains(packages));
        for (name, _) in files_below(&image.0.path("source")) {
            assert!(!name.ends_with(".csv") && !name.ends_with(".zip"), "{name}");
        }
    }
    Lab::of_example("examples/word-count")
        .run("handout --gradescope out.zip")
        .says("installs python3, python3-pytest.");
}

#[test]
fn what_would_not_work_there_is_refused_here() {
    if !cfg!(target_arch = "x86_64") {
        return;
    }
    let lab = course();
    let with = |executable: &[u8]| {
        lab.write("other", executable)
            .run("handout --gradescope out.zip --executable other")
    };
    lab.binary("plain", SUM_C, &[]);
    let plain = fs::read(lab.path("plain")).unwrap();
    let changed = |old: &[u8], new: &[u8]| {
        let (mut copy, at) = (plain.clone(), memchr::memmem::find(&plain, old).unwrap());
        copy[at..at + new.len()].copy_from_slice(new);
        copy
    };
    for (executable, cause) in [
        (
            b"\xcf\xfa\xed\xfe".to_vec(),
            "not built for Linux on x86-64",
        ),
        (
            changed(b"\x3e\0\x01\0", b"\xb7"),
            "not built for Linux on x86-64",
        ),
        (changed(b"GLIBC_2.", b"GLIBC_2.39\0"), "needs glibc 2.39"),
        (changed(b"/lib64/", b"/nix64/"), "needs a loader"),
    ] {
        with(&executable).exits(2).says(cause).says("--executable");
    }
    assert!(!lab.path("out.zip").exists());
    with(&plain).exits(0);
    with(&plain).exits(0);

    lab.zip("download.zip", &[("ada.c", b"")])
        .run("handout --gradescope download.zip")
        .exits(2)
        .says("is no autograder");
    let outside = lab.top().join("model.c");
    fs::write(&outside, SUM_C).unwrap();
    for typed in [Path::new("../model.c"), &outside] {
        lab.settings(&format!("reference = {typed:?}"));
        with(&plain).exits(2).says("outside");
    }
    std::os::unix::fs::symlink(&outside, lab.path("linked.c")).unwrap();
    lab.settings("reference = 'linked.c'");
    with(&fs::read(BINARY).unwrap()).exits(0);
}

#[test]
fn a_case_that_is_worth_nothing_has_only_a_status() {
    let lab = Lab::of_sums(2);
    let groups = "[[group]]\nname = 'a'\ncases = '1'\npoints = 0\n[[group]]\nname = 'b'\ncases = '2'\npoints = 3\n";
    lab.write("autograde.toml", groups)
        .write("../main.c", SUM_C);
    lab.run("run ../main.c --gradescope").exits(0);
    let results: serde_json::Value =
        serde_json::from_str(&lab.read("reports/results.json")).unwrap();
    let shown = |at: usize| {
        ["status", "score", "max_score"].map(|key| results["tests"][at][key].to_string())
    };
    assert_eq!(
        [shown(0), shown(1)],
        [["\"passed\"", "null", "null"], ["\"passed\"", "3", "3"]]
    );
}

#[test]
fn the_autograder_holds_no_students_work_or_marks() {
    if !cfg!(target_arch = "x86_64") {
        return;
    }
    let lab = course();
    let records = [
        "added-work/ada-1/main.c",
        "desk/ada@here.jsonl",
        "marks.xlsx",
        "submissions/ada/main.c",
        "submissions/ada.c",
    ];
    for name in records
        .into_iter()
        .chain(["submissions/accepted/whole/main.c"])
    {
        lab.write(name, SUM_C);
    }
    lab.run("handout --gradescope out.zip").exits(0);
    let zip = zip::ZipArchive::new(fs::File::open(lab.path("out.zip")).unwrap()).unwrap();
    let holds = |name: &str| zip.file_names().any(|it| it.unwrap().ends_with(name));
    assert!(holds("submissions/accepted/whole/main.c"));
    assert_eq!(records.into_iter().find(|it| holds(it)), None);
}
