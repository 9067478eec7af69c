//! `autograde grade`, from a download to its grades.

use crate::support::*;

fn moodle(name: &str, number: u32, file: &str) -> String {
    format!("{name}_{number}_assignsubmission_file/{file}")
}

#[test]
fn no_upload_costs_anybody_else_and_none_is_a_false_zero() {
    let lab = Lab::of_sums(2);
    let sum = SUM_C.as_bytes();
    let packed = zip_of(&[("src\\main.c", sum)]);
    let nested = zip_of(&[("hw/inner.zip", &packed)]);
    let climbing = zip_of(&[("../../escaped.c", sum)]);
    let uploads: [(String, &[u8]); 9] = [
        (moodle("Pat O'Example", 1, "main.c"), sum),
        (moodle("王 範例", 2, "hw.zip"), &nested),
        (moodle("Sam Twin", 3, "hw.rar"), &packed),
        (
            moodle("Sam Twin", 4, "main.c"),
            b"int main(void) { return 0 }",
        ),
        (moodle("=1+1", 5, "hw.zip"), &packed[..60]),
        (moodle("Only Paper", 6, "Report.pdf"), b"%PDF"),
        (moodle("Up Out", 7, "hw.zip"), &climbing),
        (moodle("Win Dows", 8, "main.c"), b"#include <windows.h>\nint main(void) { return MessageBox(NULL, \"3\", \"Sum\", MB_OK); }"),
        ("stray.txt".to_owned(), b"whose?"),
    ];
    lab.zip(
        "download.zip",
        &uploads
            .each_ref()
            .map(|(name, content)| (name.as_str(), *content)),
    );
    let outcome = lab.run("grade download.zip");
    outcome.exits(0).says("stray.txt").says("Identical sources");
    let rows: Vec<String> = (1..=8)
        .map(|id| outcome.student(&id.to_string()))
        .map(|it| format!("{} {}", it["status"].as_str().unwrap(), it["score"]))
        .collect();
    assert_eq!(
        rows,
        [
            "graded 2",
            "graded 2",
            "graded 2",
            "graded 0",
            "review null",
            "review null",
            "review null",
            "review null"
        ]
    );
    assert!(lab.read("reports/grades.csv").contains("'=1+1"));
    assert!(lab.text_below("reports/sources").contains("windows.h"));
    assert!(!lab.text_below("reports/feedback").contains("dentical"));
    assert!(lab.is_scratch_empty());
}

#[test]
fn a_short_big5_name_keeps_its_last_character() {
    let lab = Lab::of_sums(1);
    let mut archive = zip_of(&[("A1_XY.c", SUM_C.as_bytes())]);
    while let Some(at) = memchr::memmem::find(&archive, b"XY.c") {
        archive[at..at + 2].copy_from_slice(b"\xb3\x5c");
    }
    lab.write("hw.zip", archive)
        .run("run hw.zip")
        .gives("AC")
        .says("A1_許.c");
}

#[test]
fn canvas_names_are_restored() {
    let lab = Lab::of_sums(1);
    lab.zip(
        "submissions.zip",
        &[
            (
                "exampleada_LATE_815_90210_main-1.c",
                b"#include \"util.h\"\n",
            ),
            ("exampleada_LATE_815_90211_util-2.h", SUM_C.as_bytes()),
        ],
    );
    assert_eq!(
        verdicts_of(lab.run("grade submissions.zip").exits(0).student("815")),
        "AC"
    );
}

#[test]
fn digits_in_a_canvas_name_or_file_are_not_taken_for_the_id() {
    let lab = Lab::of_sums(1);
    let names = [
        "exampleada_815_90210_main.c",
        "team_1_819_90215_sum.c",
        "samplebob_816_90211_1_sum.c",
    ];
    let outcome = lab
        .zip(
            "submissions.zip",
            &names.map(|name| (name, SUM_C.as_bytes())),
        )
        .run("grade submissions.zip");
    assert_eq!(
        outcome
            .students()
            .iter()
            .map(|student| &student["id"])
            .collect::<Vec<_>>(),
        ["815", "816", "819"]
    );
}

#[test]
fn a_program_that_passes_nothing_is_reviewed_where_there_is_doubt() {
    let lab = Lab::of_sums(2);
    let stub = "#include <stdio.h>\nint main(void) { puts(\"Hello, World!\"); return 0; }";
    lab.settings("input_file = \"in.txt\"");
    let opening = |name: &str| {
        SUM_C.replace(
            "int a, b;",
            &format!("int a, b; freopen({name:?}, \"r\", stdin);"),
        )
    };
    for (file, text) in [
        ("stub/main.c", stub.to_owned()),
        ("stub/sum.c", SUM_C.to_owned()),
        (
            "void/main.c",
            SUM_C
                .replace("int main", "void main")
                .replace("return 0;", "")
                .replace("return 1", "return"),
        ),
        ("letter-case/main.c", opening("In.txt")),
        ("drive/main.c", opening("C:\\hw\\in.txt")),
        (
            "library/main.c",
            format!("#include <no-such-library.h>\n{SUM_C}"),
        ),
        ("wrong/main.c", stub.to_owned()),
        ("wrong/main_old.c", SUM_C.to_owned()),
        ("yes/main.c", SUM_C.to_owned()),
    ] {
        lab.write(&format!("class/{file}"), text);
    }
    let outcome = lab.run("grade class");
    let graded: Vec<_> = outcome
        .exits(0)
        .students()
        .iter()
        .filter(|student| student["status"] == "graded")
        .collect();
    assert_eq!(
        graded
            .iter()
            .map(|student| &student["id"])
            .collect::<Vec<_>>(),
        ["void", "wrong", "yes"]
    );
    outcome
        .says("main = \"sum.c\"  # would get 2 / 2")
        .says("`In.txt`")
        .says("<no-such-library.h>");
    lab.run("run class/drive")
        .exits(1)
        .says("Note: main.c has `C:");
}

#[test]
fn tidying_costs_no_file_that_the_course_or_the_program_needs() {
    let lab = Lab::of_sums(1);
    let sum = SUM_C.as_bytes();
    lab.settings("[rules]\nrequired_files = [\"lab-1.c\"]").zip(
        "canvas.zip",
        &[
            ("exampleada_815_90210_lab-1.c", sum),
            ("samplebob_816_90211_lab-1-2.c", sum),
        ],
    );
    assert!(
        lab.run("grade canvas.zip")
            .exits(0)
            .students()
            .iter()
            .all(|student| student["findings"] == serde_json::json!([]))
    );
    lab.settings("[rules]\nrequired_files = [\"src/*\", \"results.zip\"]");
    let results = zip_of(&[("table.csv", b"1")]);
    let files: [(&str, &[u8]); 4] = [
        ("hw/src/main.c", b"#include \"debug/util.h\""),
        ("hw/src/util.h", b"//"),
        ("hw/src/debug/util.h", sum),
        ("hw/src/results.zip", &results),
    ];
    lab.zip("hw.zip", &files)
        .run("run hw.zip --reports own")
        .exits(0);
}

#[test]
fn repairs_and_stress_cases_do_not_join_a_loose_assignment() {
    let lab = Lab::empty();
    for folder in [".", "fixed/bob", "stress", "class/bob"] {
        lab.write(&format!("{folder}/1.in"), "1 1")
            .write(&format!("{folder}/1.out"), "2");
    }
    lab.write("fixed/bob/main.c", SUM_C)
        .write("decisions.toml", "[bob]\nfolder = \"fixed/bob\"");
    assert_eq!(verdicts_of(lab.run("grade class").student("bob")), "AC");
}

#[test]
fn a_rule_follows_the_courses_macros_and_only_a_costly_doubt_is_a_review() {
    let lab = Lab::of_sums(1);
    lab.write(
        "class/ada.c",
        format!("#ifndef JUDGE\n#include <math.h>\n#endif\n{SUM_C}"),
    );
    lab.write(
        "class/bob.c",
        format!("#ifdef DEBUG\n#include <math.h>\n#endif\n{SUM_C}"),
    );
    let scores = |penalty: u32| {
        lab.settings(&format!("[language.c]\nflags = [\"-DJUDGE\"]\n[rules]\nforbid_headers = [\"math.h\"]\npenalty = {{ forbid_headers = {penalty} }}"));
        lab.run("grade class")
            .students()
            .iter()
            .map(|student| student["score"].as_u64())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [scores(0), scores(1)],
        [[Some(1), Some(1)], [Some(1), None]]
    );
    assert_eq!(
        lab.run("grade class").student("bob")["cases"][0]["score"],
        1
    );
}

#[test]
fn a_student_checks_the_very_archive() {
    let lab = Lab::of_sums(1);
    lab.settings("[rules]\narchive_name = \"A[0-9]{7}_hw3\"\nrequired_files = [\"Report.pdf\"]\nforbid_functions = [\"system\"]");
    let files: [(&str, &[u8]); 2] = [("hw/main.c", SUM_C.as_bytes()), ("hw/Report.pdf", b"%PDF")];
    lab.zip("A1000001_hw3.zip", &files)
        .run("run A1000001_hw3.zip")
        .gives("AC");
    lab.zip("hw.zip", &files[..1])
        .run("run hw.zip")
        .exits(1)
        .says("named hw.zip")
        .says("Report.pdf")
        .says("1 / 1");
    lab.write("work/main.c", SUM_C)
        .run("run work")
        .exits(1)
        .says("Report.pdf")
        .never_says("named");
    lab.judge_source("main.c", SUM_C).gives("AC");
    let outcome = lab.judge_source(
        "main.c",
        &SUM_C.replace("return 0", "\nreturn system(\"\")"),
    );
    assert_eq!(outcome.exits(1).submission()["findings"][0]["line"], 3);
}

#[test]
fn decisions_settle_reviews_and_survive_a_regrade() {
    let lab = Lab::of_sums(2);
    lab.write("submissions/ada/a.c", "int main(void) { return 0; }")
        .write("submissions/ada/b.c", SUM_C);
    lab.write("submissions/bob.zip", "PK\x03\x04 cut")
        .write("submissions/cy/notes.txt", "sorry");
    assert!(
        lab.run("grade submissions")
            .exits(0)
            .students()
            .iter()
            .all(|student| student["status"] == "review")
    );
    lab.write("fixed/bob/main.c", SUM_C);
    lab.write("decisions.toml", "[ada]\nmain = \"b.c\"\n[bob]\nfolder = \"fixed/bob\"\n[cy]\nscore = 1.5\nreason = \"shown in person\"");
    for arguments in ["grade submissions", "grade submissions --fresh"] {
        let outcome = lab.run(arguments);
        let scores: Vec<_> = outcome
            .exits(0)
            .students()
            .iter()
            .map(|student| student["score"].as_f64().unwrap())
            .collect();
        assert_eq!(scores, [2.0, 2.0, 1.5]);
        assert!(lab.read("reports/report.html").contains("shown in person"));
    }
}

#[test]
fn handed_in_outputs_are_scored_and_compared_with_the_program() {
    let lab = Lab::of_sums(2);
    lab.settings("handed_in_points = 5")
        .write("class/ada/main.c", SUM_C.replace("a + b", "2"));
    let outcome = lab
        .write("class/ada/1.out", "\u{feff}2\r\n")
        .write("class/ada/2.OUT", "3")
        .write("class/bob/main.c", SUM_C)
        .run("grade class");
    let (ada, bob) = (outcome.exits(0).student("ada"), outcome.student("bob"));
    assert_eq!(
        (&ada["score"], &bob["score"], &bob["max_score"]),
        (&11.into(), &2.into(), &12.into())
    );
    assert_eq!(
        ada["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| &finding["file"])
            .collect::<Vec<_>>(),
        ["2.OUT"]
    );
}

#[test]
fn a_case_that_everybody_fails_is_called_out() {
    let lab = Lab::of_sums(2);
    lab.case("3", "1 1", "5");
    for student in ["ada", "bob", "cy"] {
        lab.write(
            &format!("class/{student}.c"),
            format!("{SUM_C}// {student}"),
        );
    }
    lab.run("grade class").exits(0).says("wrong");
}

#[test]
fn a_run_does_not_replace_a_classs_grades() {
    let lab = Lab::of_sums(1);
    lab.write("class/ada.c", SUM_C).run("grade class").exits(0);
    assert_eq!(
        lab.run("run class/ada.c")
            .exits(0)
            .says("reports/run/report.html")
            .report["kind"],
        "class"
    );
}
