use super::*;

const DEADLINE: &str = "[deadline]\ndue = '2025-03-04 23:59'\ntime_zone = '+08:00'\n";

fn handed_in(times: &[&str]) -> Report {
    let ids: Vec<_> = (1..=times.len()).map(|id| id.to_string()).collect();
    let students: Vec<_> = ids
        .iter()
        .map(|id| (id.as_str(), "Ada", Some(10.0)))
        .collect();
    let mut report = class("blackboard", &students);
    for (student, time) in report.submissions.iter_mut().zip(times) {
        student.origin.submitted_at = time.parse().ok();
    }
    report
}

#[test]
fn each_started_day_costs() {
    let times = [
        "2025-03-04 23:59:59",
        "2025-03-05 00:00",
        "2025-03-05 23:59",
        "2025-03-06 00:00",
        "2025-04-01 00:00",
    ];
    for (settings, wanted) in [
        ("", [10.0; 5]),
        ("penalty_per_day = 2", [10.0, 8.0, 8.0, 6.0, 0.0]),
        ("penalty_per_day = '10%'", [10.0, 8.5, 8.5, 7.0, 0.0]),
        (
            "penalty_per_day = '10 %'\npercent_of = 'earned'",
            [10.0, 9.0, 9.0, 8.0, 0.0],
        ),
        (
            "penalty_per_day = 2\ngrace_minutes = 1",
            [10.0, 10.0, 8.0, 6.0, 0.0],
        ),
        ("max_days_late = 1", [10.0, 10.0, 10.0, 0.0, 0.0]),
        ("penalty_per_hour = 0.25", [10.0, 9.75, 4.0, 3.75, 0.0]),
        (
            "penalty_per_hour = '1%'\nmax_penalty = '20%'",
            [10.0, 9.85, 7.0, 7.0, 7.0],
        ),
        (
            "penalty_per_day = 2\nmax_penalty = 3\nmax_days_late = 7",
            [10.0, 8.0, 8.0, 7.0, 0.0],
        ),
    ] {
        let report = Course::new(&format!("{DEADLINE}{settings}")).marked(handed_in(&times));
        assert_eq!(grades(&report), wanted.map(Some), "{settings}");
        let mark = report.submissions[3].mark.as_ref().unwrap();
        assert_eq!(mark.late.as_ref().unwrap().days, 2);
        assert_eq!(
            mark.submitted_at.unwrap().to_string(),
            "2025-03-05T16:00:00Z"
        );
    }
}

#[test]
fn an_hour_that_the_clocks_skip_costs_nothing() {
    let deadline = "[deadline]\ndue = '2025-03-29 23:59'\ntime_zone = 'Europe/Lisbon'\n";
    let course = Course::new(&format!("{deadline}penalty_per_hour = 1"));
    let report = course.marked(handed_in(&["2025-03-30 02:30"]));
    assert_eq!(grades(&report), [Some(8.0)]);
}

#[test]
fn extensions_move_one_students_deadline() {
    let course = Course::new(&format!("{DEADLINE}penalty_per_day = 1"));
    course.write(
        "decisions.toml",
        "[1]\nextension = 1\n[2]\nextension = '36 hours'\n[3]\nextension = 2025-03-07\n\
         [4]\nextension = 2025-03-07T11:00:00\n[5]\ndays_late = 0",
    );
    let report = course.marked(handed_in(&["2025-03-07 12:00"; 6]));
    assert_eq!(grades(&report), [8.0, 8.0, 10.0, 9.0, 10.0, 7.0].map(Some));
}

#[test]
fn an_unknown_time_gives_no_grade() {
    let course = Course::new(&format!("{DEADLINE}penalty_per_day = 1"));
    let report = course.marked(handed_in(&[""]));
    assert_eq!(
        (grades(&report), report.submissions[0].score),
        (vec![None], Some(Points(10.0)))
    );
    assert_says(&report.notes[0], "nothing says when");
    assert_eq!(
        grades(&Course::new(DEADLINE).marked(handed_in(&[""]))),
        [Some(10.0)]
    );

    let mut canvas = handed_in(&["", "", ""]);
    canvas.lms = Some(LmsId::new("canvas"));
    canvas.submissions[1..]
        .iter_mut()
        .for_each(|it| it.origin.flagged_late = true);
    course.write("decisions.toml", "[3]\ndays_late = 2");
    assert_eq!(
        grades(&course.marked(canvas)),
        [Some(10.0), None, Some(8.0)]
    );
}

#[test]
fn the_worksheet_tells_the_time() {
    let course = Course::new(&format!("{DEADLINE}penalty_per_day = 1"));
    course.write(
        "lms.csv",
        "Identifier;Status;Due date;Grade;Last modified (submission)\n\
         Participant 1;;;;Wednesday, 5 March 2025, 12:01 AM\n\
         Participant 2;;;;3/4/2025 9:00\n\
         Participant 3;;;;1/2/2025 9:00\n\
         Participant 4;;;;yesterday\n\
         Participant 5;Extension granted until: Friday;;;5 March 2025, 9:00\n\
         Participant 6;;7 March 2025, 9:00;;5 March 2025, 9:00\n",
    );
    let mut report = handed_in(&[""; 6]);
    report.lms = Some(LmsId::new("moodle"));
    let report = course.marked(report);
    assert_eq!(
        grades(&report),
        [Some(9.0), None, Some(10.0), None, None, Some(10.0)]
    );
    for cause in [
        "day first or month first",
        "is unreadable",
        "shows an extension",
    ] {
        assert_says(&report.notes.join("\n"), cause);
    }
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    for setting in [
        "due = '03/04/2025'\ntime_zone = '+08:00'",
        "due = 2025-03-04T23:59:00Z\ntime_zone = '+08:00'",
        "time_zone = 'Nowhere/City'\ndue = 2025-03-04",
        "penalty_per_day = '110%'",
        "penalty_per_day = -1",
        "penalty = 1",
    ] {
        let error = toml::from_str::<Settings>(&format!("[deadline]\n{setting}")).unwrap_err();
        assert_says(&error.to_string(), "line 2");
    }
}

fn moodle_grades(sheet: &str, students: &[(&str, &str)]) -> Vec<Option<f64>> {
    let course = Course::new(&format!("{DEADLINE}penalty_per_day = 1"));
    course.write("lms.csv", sheet);
    let students: Vec<_> = students.iter().map(|it| (it.0, it.1, Some(10.0))).collect();
    grades(&course.marked(class("moodle", &students)))
}

#[test]
fn an_extension_counts_in_any_language() {
    for (status, grade) in [
        ("Abgegeben - 1 Tag 9 Stunden zu spät", Some(8.0)),
        (
            "Abgegeben - Verlängertes Abgabeende bis: Freitag, 7. März 2025, 23:59",
            Some(10.0),
        ),
        (
            "Abgegeben - 9 Stunden zu spät - Verlängert bis Mittwoch, 5. März 2025, 23:59",
            Some(9.0),
        ),
        (
            "Extension granted until: Friday, March 7, 2025, 11:59 PM",
            Some(10.0),
        ),
        (
            "已繳交 - 寬延繳交日期到：2025年 03月 7日(週五) 23:59",
            Some(10.0),
        ),
        (
            "Enviado - Plazo ampliado hasta: sábado, 1 de marzo de 2025, 23:59",
            Some(8.0),
        ),
        (
            "Przesłane - Przedłużono do: piątek, 7 marca 2025, 23:59",
            None,
        ),
    ] {
        let sheet = format!(
            "ID;Name;Stand;Bewertung;Bestwertung;Änderbar;Abgabe;Bewertet\n\
             Teilnehmer/in1;Ada;{status};;15;Ja;Donnerstag, 6. März 2025, 09:00;-\n"
        );
        assert_eq!(moodle_grades(&sheet, &[("1", "Ada")]), [grade], "{status}");
    }
}

#[test]
fn a_due_date_of_ones_own_counts_in_any_language() {
    let sheet = "ID;Name;Status;Beginn;Fällig;Ende;Bewertung;Bestwertung;Änderbar;Abgabe;Bewertet\n\
        Teilnehmer/in1;Ada;Da;;7. März 2025, 23:59;9. März 2025, 23:59;;15;Ja;6. März 2025, 09:00;-\n\
        Teilnehmer/in2;Bob;Da;;4. März 2025, 23:59;9. März 2025, 23:59;;15;Ja;6. März 2025, 09:00;-\n";
    assert_eq!(
        moodle_grades(sheet, &[("1", "Ada"), ("2", "Bob")]),
        [Some(10.0), Some(8.0)]
    );
}

#[test]
fn one_members_extension_is_the_groups() {
    let rows = "Participant 1;Ada;Sent;Red;;15;Yes;6 March 2025, 9:00;-\n\
        Participant 2;Bob;Sent - More time: 7 March 2025, 23:59;Red;;15;Yes;6 March 2025, 9:00;-\n\
        Participant 3;Cy;Sent - More time: 5 March 2025, 9:00;Red;;15;Yes;6 March 2025, 9:00;-\n\
        Participant 4;Di;Sent;Blue;;15;Yes;6 March 2025, 9:00;-\n";
    for header in [
        "Identifier;Full name;Status;Group;Grade;Maximum grade;Open;Last modified (submission);Marked",
        "ID;Name;Status;Gruppe;Bewertung;Bestwertung;Änderbar;Abgabe;Bewertet",
    ] {
        let sheet = format!("{header}\n{rows}");
        assert_eq!(
            moodle_grades(&sheet, &[("4", "Red"), ("2", "Blue")]),
            [10.0, 8.0].map(Some)
        );
        let copies = [
            ("1", "Red-Ada"),
            ("2", "Red-Bob"),
            ("3", "Red-Cy"),
            ("4", "Blue-Di"),
        ];
        assert_eq!(
            moodle_grades(&sheet, &copies),
            [10.0, 10.0, 10.0, 8.0].map(Some)
        );
    }
}

#[test]
fn an_extension_decided_for_one_member_is_the_groups() {
    let course = Course::new(&format!("{DEADLINE}penalty_per_day = 1"));
    course.write(
        "lms.csv",
        "Identifier;Full name;Group;Grade;Maximum grade;Last modified (submission)\n\
         Participant 1;Ada;Red;;15;6 March 2025, 9:00\n\
         Participant 2;Bob;Red;;15;6 March 2025, 9:00\n\
         Participant 3;Cy;Blue;;15;6 March 2025, 9:00\n",
    );
    let groups: &[_] = &[("7", "Red"), ("1", "Blue")];
    let copies: &[_] = &[("1", "Red-Ada"), ("2", "Red-Bob"), ("3", "Blue-Cy")];
    for (key, students, wanted) in [
        ("Bob", groups, &[10.0, 8.0][..]),
        ("2", groups, &[10.0, 8.0]),
        ("1", groups, &[8.0, 10.0]),
        ("2", copies, &[10.0, 10.0, 8.0]),
    ] {
        course.write("decisions.toml", format!("[{key}]\nextension = 2"));
        let students: Vec<_> = students.iter().map(|it| (it.0, it.1, Some(10.0))).collect();
        let report = course.marked(class("moodle", &students));
        assert_eq!(
            grades(&report),
            Vec::from_iter(wanted.iter().copied().map(Some))
        );
        assert!(!report.notes.concat().contains("fit no student"));
    }
}
