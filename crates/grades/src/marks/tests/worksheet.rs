use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// `@@` is Ada's grade cell. Nobody has a comment, so all rows stay.
const MOODLE: &str = "\u{feff}Identifier,\"Full name\",\"Email address\",Status,Grade,\"Maximum Grade\",\
    \"Grade can be changed\",\"Last modified (submission)\",\"Last modified (grade)\",\"Online text\"\n\
    \"Participant 11\",\"Ada Example\",ada@example.org,Submitted,@@,15.00,Yes,\"Tuesday, 4 March 2025, 5:05 PM\",-,\"say \"\"hi\"\",\nok\"\n\
    \"Participant 12\",\"Bob Sample\",bob@example.org,Submitted,3.00,15.00,Yes,\"Tuesday, 4 March 2025, 5:05 PM\",-,\n\
    \"Participant 13\",=1+1,cy@example.org,\"No submission\",1.00,15.00,Yes,-,-,\n";

const GERMAN: &str = "Blatt 3\r\n;;\r\nID;Vollständiger Name;Matrikelnummer;Status;Bewertung;Bestwertung;\
    Bewertung kann geändert werden;Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung)\r\n\
    Teilnehmer/in11;Ada Example;501;Zur Bewertung abgegeben;@@;15,00;Ja;Dienstag, 4. März 2025, 17:05;-\r\n\
    Teilnehmer/in13;Jürgen Müßig;502;Keine Abgabe;;15,00;Ja;-;-\r\n";

const CHINESE: &str = "識別碼,全名,電子郵件信箱,狀態,成績,最高成績,可以變更成績,最後修改(提交的作業),最後修改(成績)\n\
    參與者11,Ada Example,ada@example.org,已繳交,@@,15,是,2025年 03月 4日(週二) 17:05,-\n\
    參與者13,許功蓋,hsu@example.org,沒有繳交作業,,15,是,-,-\n";

const CANVAS: &str = "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (3301),Lab 2 (3302),Current Score\n\
    ,,,,,,Manual Posting,\n    Points Possible,,,,,10.00,15.00,(read only)\n\
    \"Example, Ada\",11,A501,aexample,S1,9.00,@@,90\n\"Sample, Bob\",12,A502,bsample,S1,8.00,EX,80\n";

fn filled_with(course: &Course, sheet: &str, report: Report) -> (Report, String) {
    course.write("lms.csv", sheet.replace("@@", ""));
    let (report, filled) = course.grade(report).unwrap();
    (report, String::from_utf8(filled).unwrap())
}

#[test]
fn only_the_final_grades_change_in_any_saved_form() {
    let course =
        Course::new("[deadline]\ndue = 2025-03-03\ntime_zone = '+01:00'\npenalty_per_day = 1");
    let utf8: fn(&str) -> Vec<u8> = |text| text.into();
    for (sheet, encode, grade, absent) in [
        (MOODLE.to_owned(), utf8, "11.5", "=1+1"),
        (
            MOODLE.replace("15.00", "\"15,00\""),
            utf8,
            "\"11,5\"",
            "=1+1",
        ),
        (GERMAN.replace(';', "\t"), utf16, "11,5", "Jürgen Müßig"),
        (
            GERMAN.to_owned(),
            |it| encoding_rs::WINDOWS_1252.encode(it).0.into(),
            "11,5",
            "Jürgen Müßig",
        ),
        (
            CHINESE.to_owned(),
            |it| encoding_rs::BIG5.encode(it).0.into(),
            "11.5",
            "許功蓋",
        ),
    ] {
        course.write("lms.csv", encode(&sheet.replace("@@", "")));
        let (report, filled) = course.grade(ada_and_bob()).unwrap();
        assert_eq!(filled, encode(&sheet.replace("@@", grade)), "{sheet}");
        let missing = &report.submissions[2];
        assert_eq!(
            (&*missing.id, &*missing.name, missing.status),
            ("13", absent, Status::Missing)
        );
        assert_eq!(grades(&report), [Some(11.5), None, None]);
    }
}

#[test]
fn another_maximum_needs_scaling() {
    let mut course = Course::new("");
    let sheet = MOODLE.replace("15.00", "100.00");
    course.write("lms.csv", &sheet);
    assert_says(
        &course.error(ada_and_bob()),
        "maximum is 100.00, but this assignment's is 15",
    );
    course.options.scale = true;
    assert_eq!(
        filled_with(&course, &sheet, ada_and_bob()).1,
        sheet.replace("@@", "83.33")
    );
    course.write("lms.csv", MOODLE.replace("15.00", "1.000"));
    assert_says(&course.error(ada_and_bob()), "decimals or thousands");
}

#[test]
fn a_canvas_column_is_chosen_and_the_excused_stay_so() {
    let mut course = Course::new("");
    let students = || {
        class(
            "canvas",
            &[
                ("11", "exampleada", Some(15.0)),
                ("12", "samplebob", Some(1.0)),
            ],
        )
    };
    course.write("lms.csv", CANVAS);
    assert_says(
        &course.error(students()),
        "--column one of Lab 1 (3301), Lab 2 (3302)",
    );
    for column in ["lab 2", "3302", "Lab 2 (3302)"] {
        course.options.column = Some(column.to_owned());
        let (report, filled) = filled_with(&course, CANVAS, students());
        assert_eq!(filled, CANVAS.replace("@@", "15"));
        assert_says(&report.notes[0], "excused (1 student): samplebob (12)");
    }
}

#[test]
fn a_plain_folder_is_matched_by_what_is_unique() {
    let course = Course::new("");
    for (sheet, folder) in [
        (MOODLE, "ada"),
        (MOODLE, "example_ada"),
        (MOODLE, "11"),
        (GERMAN, "501"),
    ] {
        let (_, filled) = filled_with(
            &course,
            sheet,
            class("folder", &[(folder, folder, Some(7.0))]),
        );
        assert_eq!(filled, sheet.replace("@@", "7"), "{folder}");
    }
    let namesakes = MOODLE.replace("Bob Sample", "Ada Example");
    for (sheet, students) in [
        (
            &*namesakes,
            &[("Ada Example", "Ada Example", Some(7.0))][..],
        ),
        (
            MOODLE,
            &[("ada", "ada", Some(7.0)), ("11", "11", Some(8.0))],
        ),
    ] {
        let (report, filled) = filled_with(&course, sheet, class("folder", students));
        assert_eq!(filled, sheet.replace("@@", ""));
        assert_says(&report.notes[0], "not clear which row");
    }
}

#[test]
fn a_groups_grade_goes_to_its_members_and_not_to_its_number() {
    let course = Course::new("");
    let sheet = "Identifier,Full name,Group,Grade,Maximum grade\nParticipant 11,Ada,Team_Red,@@,15\n\
                 Participant 12,Bob,Team_Red,@@,15\nParticipant 13,Cy,Team Blue,,15\n";
    let (report, filled) = filled_with(
        &course,
        sheet,
        class("moodle", &[("13", "Team Red", Some(7.0))]),
    );
    assert_eq!(filled, sheet.replace("@@", "7"));
    let ids: Vec<_> = report.submissions.iter().map(|it| &it.id).collect();
    assert_eq!(ids, ["13", "row-13"]);

    let others = [
        ("13", "Team Gone", Some(1.0)),
        ("11", "Team Red-Ada", Some(7.0)),
    ];
    let (report, filled) = filled_with(&course, sheet, class("moodle", &others));
    assert_eq!(filled, sheet.replacen("@@", "7", 1).replace("@@", ""));
    assert_says(
        &report.notes[0],
        "not clear which row is theirs (1 student): Team Gone",
    );
}

#[test]
fn a_brightspace_gradebook_is_filled_in_by_name() {
    let english = "OrgDefinedId,Username,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:15 Weight:5>,End-of-Line Indicator\r\n\
        #20001,#aexample,Example,Ada,@@,#\r\n#11,#bsample,Sample,Bob,,#\r\n";
    let french = "Code;Utilisateur;Nom;Prénom;TP 1 Note <Numérique PointsMax:15>;Fin de ligne\n\
        #20001;#aexample;Example;Ada;@@;#\n#11;#bsample;Sample;Bob;;#\n";
    let bare = "Lab 1 Points Grade,Username,End-of-Line Indicator\n@@,#aexample,#\n,#bsample,#\n0,Total,\n";
    for (sheet, lms, id, name) in [
        (english, "brightspace", "11", "Ada Example"),
        (french, "brightspace", "11", "Ada Example"),
        (english, "folder", "20001", "20001"),
        (bare, "folder", "aexample", "aexample"),
    ] {
        let (report, filled) = filled_with(
            &Course::new(""),
            sheet,
            class(lms, &[(id, name, Some(7.5))]),
        );
        assert_eq!(filled, sheet.replace("@@", "7.5"));
        let others = Vec::from_iter(report.submissions[1..].iter().map(|it| it.status));
        assert_eq!(others, [Status::Missing]);
    }
    let course = Course::new("");
    course.write("lms.csv", english.replace("MaxPoints:15", "MaxPoints:10"));
    assert_says(&course.error(ada_and_bob()), "maximum is 10");
}

#[test]
fn a_blackboard_gradebook_is_filled_in_by_user_name() {
    let sheet = "Last Name\tFirst Name\tUsername\tStudent ID\tLast Access\tAvailability\t\
        Total [Total Pts: up to 15 Score] |3300\tLab 1 [Total Pts: 15 Score] |3301\n\
        Example\tAda\taexample\t501\t2025-03-04 17:05:00\tYes\t\t@@\nSample\tBob\tbsample\t502\t\tYes\t\t\n";
    let course = Course::new("");
    let ada = || class("blackboard", &[("aexample", "aexample", Some(7.5))]);
    for sheet in [sheet.to_owned(), sheet.replace("Username", "Identifiant")] {
        course.write("lms.csv", utf16(&sheet.replace("@@", "Needs Grading")));
        let (report, filled) = course.grade(ada()).unwrap();
        assert_eq!(filled, utf16(&sheet.replace("@@", "7.5")));
        assert_eq!(report.submissions[1].who(), "Bob Sample (bsample)");
    }
    course.write("lms.csv", sheet.replace("15 Score", "15 Percentage"));
    assert_says(&course.error(ada()), "does not take points");
}

#[test]
fn a_name_matches_in_any_normal_form() {
    for (on_sheet, folder) in [
        ("José", "Jose\u{301}"),
        ("Jose\u{301}", "José"),
        ("김", "\u{1100}\u{1175}\u{11b7}"),
    ] {
        let sheet = MOODLE.replace("Ada Example", on_sheet);
        let (_, filled) = filled_with(
            &Course::new(""),
            &sheet,
            class("folder", &[(folder, folder, Some(7.0))]),
        );
        assert_eq!(filled, sheet.replace("@@", "7"));
    }
}

#[test]
fn a_missing_student_can_be_given_a_score() {
    let course = Course::new("");
    course.write(
        "decisions.toml",
        "['cy@example.org']\nscore = 0\nreason = 'nothing came'",
    );
    let (report, filled) = filled_with(
        &course,
        MOODLE,
        class(
            "moodle",
            &[("11", "Ada Example", None), ("99", "Di", Some(1.0))],
        ),
    );
    assert_eq!(filled, MOODLE.replace("@@", "").replace("1.00,15", "0,15"));
    assert_says(&report.notes[0], "no row for them (1 student): Di (99)");
    assert_says(
        &report.notes[1],
        "gives a time of submission (1 student): Bob Sample (12)",
    );
}

#[test]
fn a_wrong_sheet_is_refused() {
    let course = Course::new("");
    for (sheet, message) in [
        (
            MOODLE.replace("Participant 1", "Participant 7"),
            "lists none of the students",
        ),
        (
            MOODLE.replace("Participant 12", "Participant 11"),
            "line 4 repeats the student 11",
        ),
        (
            MOODLE
                .replace("Maximum Grade", "Scale")
                .replace("15.00", "Pass"),
            "graded on a scale",
        ),
        (GERMAN.replace("15,00", ""), "give --column one of ID,"),
        ("Identifier,Grade\n".to_owned(), "lists no students"),
        (
            "First name,Surname,Total\nAda,Example,3".to_owned(),
            "neither a Moodle",
        ),
        (String::new(), "neither a Moodle"),
    ] {
        course.write("lms.csv", sheet);
        assert_says(&course.error(ada_and_bob()), message);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn filling_changes_one_cell_whatever_is_beside_it(before in "[a\",\r\n é]{0,8}", after in "[a\",\r\n é]{0,8}") {
        let cells = |bytes: &[u8]| -> Vec<Vec<String>> {
            let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(bytes);
            reader.records().map(|row| row.unwrap().iter().map(str::to_owned).collect()).collect()
        };
        let sheet = format!("Identifier,Note,Grade,Other\nParticipant 11,{before},,{after}\n");
        let course = Course::new("");
        course.write("lms.csv", &sheet);
        match course.grade(ada_and_bob()) {
            Err(error) => assert_says(&format!("{error:#}"), "never closed"),
            Ok((_, filled)) => {
                let mut wanted = cells(sheet.as_bytes());
                let width = wanted[0].len().max(3);
                wanted[0].resize(width, String::new());
                wanted[0][2] = "12.5".to_owned();
                prop_assert_eq!(cells(&filled), wanted);
            }
        }
    }
}
