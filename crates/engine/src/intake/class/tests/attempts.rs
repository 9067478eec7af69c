use model::Obstacle;

use super::*;
use crate::intake::Gathered;

const USES_SUM: &[u8] = b"#include \"sum.h\"\nint main(void) { return sum(1, 2); }";
const DECLARES_SUM: &[u8] = b"int sum(int, int);\nint main(void) { return sum(1, 2); }";
const SUM: &[u8] = b"int sum(int a, int b) { return a + b; }";
const HEADER: &[u8] = b"int sum(int, int);";

/// One student's attempts, the oldest first, from Brightspace and from Blackboard.
#[track_caller]
fn gathered(attempts: &[Files], course_names: &[&str]) -> Result<Gathered, Obstacle> {
    let dir = TestDir::new();
    let layouts: [fn(usize, &str) -> String; 2] = [
        |at, file| format!("12-99 - Ada Example - Mar 4, 2025 50{at} PM/{file}"),
        |at, file| format!("Lab 1_aexample_attempt_2025-03-04-17-0{at}-00_{file}"),
    ];
    let [one, other] = layouts.map(|layout| {
        let named = attempts.iter().enumerate().flat_map(|(at, files)| {
            files
                .iter()
                .map(move |(name, content)| (layout(at, name), *content))
        });
        let mut class = read(
            &dir,
            &dir.file("class.zip", &stored_zip(&Vec::from_iter(named))),
        );
        class.uploads[0].course_names = course_names.iter().map(|name| name.to_string()).collect();
        let work = dir.gather(&class.uploads[0])?;
        let contents: Vec<_> = work.files.iter().map(|name| work.content(name)).collect();
        assert!(
            !contents.iter().any(|content| content == OTHER),
            "a replaced file stayed"
        );
        Ok(work)
    });
    assert_eq!(
        one.as_ref().ok().map(|work| &work.digest),
        other.as_ref().ok().map(|work: &Gathered| &work.digest)
    );
    one
}

#[track_caller]
fn gives(attempts: &[Files], wanted: &str) -> Gathered {
    let work = gathered(attempts, &[]).unwrap();
    assert_eq!(work.files.join(" "), wanted);
    work
}

#[test]
fn a_forgotten_file_joins_the_program() {
    let work = gives(
        &[&[("main.c", USES_SUM)], &[("sum.h", SUM)]],
        "main.c sum.h",
    );
    assert_noted(&work.notes, "from an earlier attempt: main.c");
    let at_once = gives(&[&[("main.c", USES_SUM), ("sum.h", SUM)]], "main.c sum.h");
    assert_eq!(work.digest, at_once.digest);
    gives(
        &[
            &[("sum.c", SUM)],
            &[("sum.h", HEADER)],
            &[("main.c", USES_SUM)],
        ],
        "main.c sum.c sum.h",
    );
    gives(
        &[
            &[("hw.zip", &zip(&[("hw/main.c", MAIN)]))],
            &[("Report.pdf", b"%PDF")],
        ],
        "main.c Report.pdf",
    );
    gives(
        &[&[("main.py", b"import util")], &[("util.py", b"x = 1")]],
        "main.py util.py",
    );
    gives(
        &[&[("sum.py", b"print(1)")], &[("test_sum.py", b"x = 1")]],
        "sum.py test_sum.py",
    );
    gives(
        &[
            &[("sum.h", SUM)],
            &[("hw.zip", &zip(&[("main.c", USES_SUM)]))],
        ],
        "main.c sum.h",
    );
}

#[test]
fn a_fixed_file_takes_its_place() {
    gives(
        &[
            &[("main.c", OTHER), ("sum.c", SUM), ("Makefile", b"")],
            &[("main.c", DECLARES_SUM)],
        ],
        "main.c Makefile sum.c",
    );
    let project = zip(&[
        ("hw/src/main.c", OTHER),
        ("hw/src/sum.h", SUM),
        ("hw/Makefile", b""),
    ]);
    gives(
        &[&[("hw.zip", &project)], &[("main.c", USES_SUM)]],
        "Makefile src/main.c src/sum.h",
    );
    let main: &[u8] = b"class Main { public static void main(String[] a) { new Sum(); } }";
    gives(
        &[
            &[
                ("Main.java", OTHER),
                ("Sum.java", b"class Sum {}"),
                ("Gone.java", b"class Gone {}"),
            ],
            &[("Main.java", main)],
        ],
        "Main.java Sum.java",
    );
}

#[test]
fn a_new_program_leaves_the_old_one_out() {
    let old: Files = &[
        ("first.c", OTHER),
        ("sum.c", SUM),
        ("sum.h", HEADER),
        ("Makefile", b""),
        ("Report.pdf", b""),
    ];
    let work = gives(&[old, &[("second.c", MAIN)]], "Report.pdf second.c");
    assert_noted(
        &work.notes,
        "replaces the program: first.c, Makefile, sum.c, sum.h",
    );
    gives(
        &[old, &[("main.c", USES_SUM), ("add.c", SUM)]],
        "add.c main.c Report.pdf sum.h",
    );
    gives(
        &[&[("main.c", OTHER)], &[("sum.py", b"print(1)")]],
        "sum.py",
    );
    gives(
        &[&[("main.py", b"print(0)")], &[("sum.py", b"print(1)")]],
        "sum.py",
    );
    gives(
        &[
            &[("hw.zip", &zip(old))],
            &[("hw.zip", &zip(&[("main.c", MAIN)]))],
        ],
        "main.c",
    );
    gives(
        &[
            &[("v1.zip", &zip(old))],
            &[("v2.zip", &zip(&[("main.c", MAIN)]))],
        ],
        "main.c Report.pdf",
    );
    gives(
        &[&[("a.c", OTHER)], &[("b.c", USES_SUM)], &[("sum.h", SUM)]],
        "b.c sum.h",
    );
}

#[test]
fn each_of_the_courses_exercises_may_come_by_itself() {
    let loose = gathered(
        &[&[("ex1.c", MAIN)], &[("ex2.c", MAIN)]],
        &["ex1.c", "ex2.c"],
    );
    assert_eq!(loose.unwrap().files, ["ex1.c", "ex2.c"]);
    let renamed = gathered(
        &[&[("main.c", OTHER)], &[("main (1).c", MAIN)]],
        &["main.c"],
    );
    assert_eq!(renamed.unwrap().files, ["main (1).c"]);
    let packed = zip(&[("main.c", MAIN)]);
    let packed = gathered(
        &[&[("ex1.zip", &packed)], &[("ex2.zip", &packed)]],
        &["ex1/*", "ex2/*"],
    );
    assert_eq!(packed.unwrap().files, ["ex1/main.c", "ex2/main.c"]);
}

#[test]
fn a_damaged_attempt_matters_only_if_the_program_may_be_in_it() {
    let damaged: Files = &[("hw.zip", b"PK\x03\x04")];
    let work = gives(&[damaged, &[("main.c", MAIN)]], "main.c");
    assert_noted(&work.notes, "An earlier attempt was left out: hw.zip");
    let attempts: [Files; 3] = [&[("main.c", MAIN)], damaged, &[("Report.pdf", b"")]];
    assert_review(gathered(&attempts, &[]), "an earlier attempt: hw.zip");
    assert_review(gathered(&attempts[..2], &[]), "hw.zip");
}
