//! Downloads and sheets as real courses have them.

use crate::support::*;

const USES_HEADER: &str = "#include \"sum.h\"\n";

#[test]
fn sections_have_a_row_per_student_and_namesakes_a_page_each() {
    let lab = Lab::of_sums(1);
    for student in ["monday/ann", "monday/Jose\u{301}", "tuesday/ann"] {
        lab.write(&format!("class/{student}/main.c"), SUM_C);
    }
    lab.write(
        "sheet.csv",
        "Identifier,Full name,Grade,Maximum grade\nParticipant 7,José,,1\n",
    );
    let outcome = lab.run("grade class --worksheet sheet.csv");
    for id in ["monday/ann", "José", "tuesday/ann"] {
        assert_eq!(outcome.exits(0).student(id)["score"], 1);
    }
    assert_eq!(files_below(&lab.path("reports/feedback")).len(), 3);
    assert!(lab.read("reports/sheet.csv").ends_with("José,1,1\n"));
}

#[test]
fn marks_typed_under_a_decomposed_name_stay_the_students() {
    let lab = Lab::of_sums(1);
    lab.settings("[[manual]]\nname = \"Report\"\npoints = 5")
        .write("class/Jose\u{301}/main.c", SUM_C)
        .write("marks.csv", "id,name,Report\nJose\u{301},,4\n");
    assert_eq!(lab.run("grade class").student("José")["mark"]["grade"], 5);
}

#[test]
fn brightspace_files_that_came_one_by_one_are_graded_into_its_gradebook() {
    let lab = Lab::of_sums(1);
    let sheet = "OrgDefinedId,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:1>,End-of-Line Indicator\n#20001,Example,Ada,@,#\n";
    lab.write(
        "class/12-99 - Ada Example - Mar 4, 2025 505 PM/main.c",
        USES_HEADER,
    )
    .write(
        "class/12-99 - Ada Example - Mar 4, 2025 507 PM/sum.h",
        SUM_C,
    )
    .write("sheet.csv", sheet.replace('@', ""));
    let outcome = lab.run("grade class --worksheet sheet.csv");
    assert!(
        outcome.exits(0).student("12")["notes"]
            .to_string()
            .contains("newest copy")
    );
    assert_eq!(lab.read("reports/sheet.csv"), sheet.replace('@', "1"));
}

#[test]
fn a_data_file_that_canvas_renamed_is_found() {
    let lab = Lab::of_sums(1);
    let program = "n = int(open('data.txt').read())\nprint(sum(map(int, input().split())) + n)";
    lab.write("class/exampleada_815_90210_sum-1.py", program)
        .write("class/exampleada_815_90211_data-1.txt", "0");
    if have(&["python3"]) {
        assert_eq!(verdicts_of(lab.run("grade class").student("815")), "AC");
    }
}

#[test]
fn a_download_in_no_known_layout_grades_nobody() {
    let lab = Lab::of_sums(1);
    lab.write("class/12-99 - Ada Example - today - main.c", USES_HEADER)
        .write("class/12-99 - Ada Example - today - sum.h", SUM_C);
    lab.run("grade class").exits(2).says("no known layout");
    assert!(!lab.path("reports/grades.csv").exists());
}

#[test]
fn a_groups_page_never_reaches_the_participant_with_its_number() {
    let lab = Lab::of_sums(1);
    let zip = lab.path("reports/moodle-feedback.zip");
    lab.write("named/Team Red_52_assignsubmission_file/main.c", SUM_C)
        .write("unnamed/Segfaults_52_assignsubmission_file/main.c", SUM_C)
        .write("hero/Grace Hopper_52_assignsubmission_file/main.c", SUM_C)
        .write("person/Bo Team_52_assignsubmission_file/main.c", SUM_C)
        .write("sheet.csv", "Identifier,Full name,Group,Grade\nParticipant 11,Ada,Segfaults,\nParticipant 52,Bo Team,Blue,\n");
    lab.run("grade person --worksheet sheet.csv").exits(0);
    assert!(zip.exists());
    for class in ["named", "unnamed --worksheet sheet.csv", "unnamed", "hero"] {
        lab.run(&format!("grade {class}"))
            .exits(0)
            .says("There is no moodle-feedback.zip");
        assert!(!zip.exists());
    }
}
