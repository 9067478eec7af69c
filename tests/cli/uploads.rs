//! What goes back to each LMS.

use std::io::{Cursor, Read};

use crate::support::*;

fn entries(bytes: Vec<u8>) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let indices = 0..zip.len();
    let entry = |index| {
        let (mut file, mut content) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut content).unwrap();
        (file.name().unwrap().to_string(), content)
    };
    indices.map(entry).collect()
}

fn upload(lab: &Lab, lms: &str) -> Vec<(String, Vec<u8>)> {
    entries(std::fs::read(lab.path(&format!("reports/{lms}-feedback.zip"))).unwrap())
}

/// A workbook of one sheet, whose cells are given as `,`-separated text. `@` leads a date's number.
fn workbook(text: &str) -> Vec<u8> {
    let cell = |cell: &str| match cell.strip_prefix('@') {
        Some(days) => format!("<c s=\"1\"><v>{days}</v></c>"),
        None if cell.parse::<f64>().is_ok() => format!("<c><v>{cell}</v></c>"),
        None => format!("<c t=\"inlineStr\"><is><t>{cell}</t></is></c>"),
    };
    let rows = text
        .lines()
        .map(|it| format!("<row>{}</row>", String::from_iter(it.split(',').map(cell))));
    let sheet = format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        String::from_iter(rows)
    );
    let link = |kind: &str, target: &str| {
        format!(
            "<Relationships><Relationship Id=\"a\" Type=\"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}\" Target=\"{target}\"/></Relationships>"
        )
    };
    zip_of(&[
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/workbook.xml", b"<workbook><sheets><sheet name=\"Grades\" r:id=\"a\"/></sheets></workbook>"),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/one.xml").as_bytes()),
        ("xl/styles.xml", b"<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs></styleSheet>"),
        ("xl/worksheets/one.xml", sheet.as_bytes()),
    ])
}

#[test]
fn typed_feedback_joins_moodles_comment_as_text_and_only_once() {
    let lab = Lab::of_sums(1);
    let head = "Identifier,Full name,Status,Grade,Maximum Grade,Feedback comments\n";
    let bob = "Participant 2,Bob Sample,Draft (not submitted),,6,Théo's note\n";
    lab.settings("[[manual]]\nname = \"Report\"\npoints = 5")
        .write("class/Ada Example_1_assignsubmission_file/main.c", SUM_C)
        .write("class/Bob Sample_2_assignsubmission_file/main.c", SUM_C)
        .write(
            "sheet.csv",
            format!("{head}Participant 1,Ada Example,Submitted,,6,Seen\n{bob}"),
        );
    (lab.run("grade class --worksheet sheet.csv").exits(0))
        .says("graded as it stands (1 student): Bob");
    assert!(
        lab.read("marks.csv")
            .contains("id,name,Report,feedback to student\n")
    );
    let marks = |row: &str| {
        format!("id,name,Report,Feedback to student\n{row}\n2,Bob,,Not final\n9,,,Lost\n")
    };
    lab.write("marks.csv", marks("1,Ada,4,5"))
        .run("grade")
        .exits(2)
        .says("line 2");
    lab.write("marks.csv", marks("1,Ada,4,\"=1, <b>é\\\r\nnext\""));
    let outcome = lab.run("grade");
    outcome.exits(0).says("\"9\" on line 5");
    assert_eq!(
        outcome.student("1")["mark"]["comments"][0]["text"],
        "=1, <b>é\\\r\nnext"
    );
    let ada = "Participant 1,Ada Example,Submitted,5,6,\"Seen<p>[Feedback]<br>=1, &#60;b&#62;&#233;&#92;<br>next<br>[End of feedback]</p>\"\n";
    let filled = format!("{head}{ada}");
    assert_eq!(lab.read("reports/sheet.csv"), filled);
    lab.write("sheet.csv", filled.replace("<p>", "").replace("</p>", ""))
        .run("grade")
        .exits(0);
    assert_eq!(lab.read("reports/sheet.csv"), filled);
}

#[test]
fn blackboards_feedback_column_tells_the_verdicts() {
    let lab = Lab::of_sums(1);
    let head = "Username,Lab [Total Pts: 1 Score] |33,Grading Notes,Notes Format,Feedback to Learner,Feedback Format\n";
    lab.write(
        "class/Lab_ada_attempt_2025-03-04-17-05-59_main.c",
        c("puts(\"secret\");"),
    )
    .write("sheet.csv", format!("{head}ada,Needs Grading\nbob,,,,,\n"))
    .write("bare.csv", "Username,Lab [Total Pts: 1 Score] |33\nada,\n");
    lab.run("grade class --worksheet sheet.csv").exits(0);
    let ada = "ada,0,,,<p>[Feedback]<br>Automatic score: 0 / 1<br>1: wrong answer<br>[End of feedback]</p>,HTML";
    assert_eq!(
        lab.read("reports/sheet.csv"),
        format!("{head}{ada}\nbob,,,,,\n")
    );
    lab.run("grade class --worksheet bare.csv")
        .exits(0)
        .says("no column for feedback");
}

#[test]
fn canvas_gets_feedback_that_opens_under_the_name_of_the_students_file() {
    let lab = Lab::of_sums(1);
    lab.write("class/exampleada_815_90210_main.c", SUM_C)
        .write("class/exampleada_815_90211_report.pdf", "%PDF")
        .zip(
            "class/team_7_LATE_816_90212_hw.zip",
            &[("main.c", SUM_C.as_bytes())],
        )
        .write("class/samplecy_817_text.html", "hello");
    lab.run("grade class").exits(0).says("leaves out samplecy");
    let [ada, team] = &upload(&lab, "canvas")[..] else {
        panic!()
    };
    assert_eq!(
        [&ada.0, &team.0],
        [
            "exampleada_815_90210_feedback.txt",
            "team7_816_90212_feedback.zip"
        ]
    );
    let text = String::from_utf8_lossy(&ada.1);
    assert!(text.contains("Built: main.c") && !text.contains("<html") && !text.contains("team"));
    let page = lab.read("reports/feedback/team_7-816.html").into_bytes();
    assert_eq!(
        entries(team.1.clone()),
        [("feedback.html".to_owned(), page)]
    );
}

#[test]
fn a_canvas_groups_grade_reaches_its_members_and_nobody_else() {
    let lab = Lab::of_sums(1);
    let sheet = |grades: [&str; 3]| {
        let [a, b, c] = grades;
        format!(
            "Student,ID,Section,Lab (33)\nPoints Possible,,,1\n\"Example, Ada\",815,A,{a}\n\"Sample, Bob\",816,A,{b}\n\"Test, Cy\",817,A,{c}\n"
        )
    };
    let groups = "name,canvas_user_id,user_id,login_id,sections,group_name\nAda,815,,,A,Team Red\nBob,816,,,A,Team Red\nCy,817,,,A,Blue\n";
    lab.write("class/teamred_815_90210_main.c", SUM_C)
        .write("sheet.csv", sheet([""; 3]))
        .write("groups.csv", groups)
        .write("other.csv", groups.replace("Team Red", "Monday"))
        .write("Blue.c", SUM_C);
    let grade = "grade class --worksheet sheet.csv";
    lab.run(&format!("{grade} --groups other.csv"))
        .exits(0)
        .says("Named like a group");
    assert_eq!(lab.read("reports/sheet.csv"), sheet(["1", "", ""]));
    lab.run(&format!("{grade} --groups sheet.csv"))
        .exits(2)
        .says("group_name");
    lab.run(&format!("{grade} --groups groups.csv"))
        .exits(0)
        .never_says("Named like a group");
    assert_eq!(lab.read("reports/sheet.csv"), sheet(["1", "1", ""]));
    lab.run("grade --add Blue.c").exits(0);
    assert_eq!(lab.read("reports/sheet.csv"), sheet(["1"; 3]));
    lab.write("class/green_817_90211_main.c", SUM_C);
    lab.run("grade").exits(0).says("Named like a group");
    assert_eq!(lab.read("reports/sheet.csv"), sheet(["1", "", "1"]));
}

#[test]
fn brightspace_gets_each_page_in_the_folder_of_the_latest_attempt() {
    let lab = Lab::of_sums(1);
    let [ada, bob] = [
        "99-12 - Ada Example - Mar 4, 2025 507 PM",
        "99-13 - Bob Sample - Mar 4, 2025 100 PM",
    ];
    lab.write(
        "class/99-12 - Ada Example - Mar 4, 2025 505 PM/main.c",
        SUM_C,
    )
    .write(&format!("class/{ada}/main.c"), SUM_C)
    .write(&format!("class/{bob} - main.c"), SUM_C);
    lab.run("grade class")
        .exits(0)
        .says("Upload: reports/brightspace-feedback.zip");
    let cy = "99-14 - Cy Test - Mar 5, 2025 100 PM";
    lab.write(&format!("second/{cy}/main.c"), SUM_C);
    lab.run("grade --add second").exits(0).says("Cy Test (14)");
    let entry = |(folder, stem)| {
        let page = lab.read(&format!("reports/feedback/{stem}.html"));
        (format!("{folder}/feedback.html"), page.into_bytes())
    };
    let wanted = [
        (ada, "Ada-Example-12"),
        (bob, "Bob-Sample-13"),
        (cy, "Cy-Test-14"),
    ];
    assert_eq!(upload(&lab, "brightspace"), wanted.map(entry));
}

#[test]
fn gradescopes_export_is_a_class_with_its_groups_and_times() {
    let lab = Lab::of_sums(1);
    let metadata = "---
submission_101:
  :submitters:
  - :name: Bob Sample
    :sid:
    :email: bob@example.edu
  - :name: Ada Example
    :sid: '007'
    :email: ada@example.edu
  :created_at: &1 2025-03-04 07:59:59.123456000 -08:00
  :results:
    output: !binary |-
      /w==
  :history:
  - :created_at: *1
submission_102:
  :submitters:
  - :name: Cy Test
    :sid: 9
    :email: cy@example.edu
  :created_at: !ruby/object:ActiveSupport::TimeWithZone
    utc: 2025-03-04 16:00:00.000000000 Z
";
    let files = [
        ("submission_metadata.yml", metadata),
        ("submission_101/a.c", SUM_C),
        ("submission_102/a.c", SUM_C),
    ];
    let names = files.map(|it| format!("assignment_77_export/{}", it.0));
    let files = Vec::from_iter(
        names
            .iter()
            .zip(files)
            .map(|(name, it)| (&**name, it.1.as_bytes())),
    );
    let sheet = |[a, b, c]: [&str; 3]| {
        format!(
            "Student,ID,SIS User ID,Section,Lab (33)\nPoints Possible,,,,1\nA. E.,815,007,A,{a}\n\"Sample, Bob\",816,8,A,{b}\nC. T.,817,9,A,{c}\n"
        )
    };
    lab.settings("[deadline]\ndue = \"2025-03-04\"\ntime_zone = \"+08:00\"\npenalty_per_day = 0.5")
        .zip("submissions.zip", &files)
        .write("sheet.csv", sheet([""; 3]));
    let outcome = lab.run("grade submissions.zip --worksheet sheet.csv");
    assert_eq!(
        outcome.exits(0).student("ada@example.edu")["name"],
        "Ada Example, Bob Sample"
    );
    assert_eq!(lab.read("reports/sheet.csv"), sheet(["1", "1", "0.5"]));
}

#[test]
fn workbooks_give_what_their_csv_gives() {
    let lab = Lab::of_sums(1);
    let head = "Identifier,Full name,Grade,Maximum Grade,Last modified (submission)";
    lab.settings("[deadline]\ndue = \"2025-03-04\"\ntime_zone = \"UTC\"\npenalty_per_day = 1\n[[manual]]\nname = \"Report\"\npoints = 5")
        .write("class/Ada Example_1_assignsubmission_file/main.c", SUM_C)
        .write("sheet.xlsx", workbook(&format!("{head}\nParticipant 1,Ada Example,,6,@45720.999999999")))
        .write("marks.xlsx", workbook("id,Report,feedback to student\n1,5.000000000000001,Good"));
    let outcome = lab.run("grade class --worksheet sheet.xlsx");
    assert_eq!(
        outcome.exits(0).student("1")["mark"]["comments"][0]["text"],
        "Good"
    );
    let filled = format!("{head}\nParticipant 1,Ada Example,5,6,2025-03-05 00:00:00\n");
    assert_eq!(lab.read("reports/sheet.csv"), filled);
    lab.write("marks.csv", "id,Report\n1,3\n");
    lab.run("grade")
        .exits(2)
        .says("3 for \"Report\" in marks.csv, and 5 in marks.xlsx");
    lab.zip("sheet.xlsx", &[("a", b"b")])
        .run("grade")
        .exits(2)
        .says("not a whole .xlsx");
}
