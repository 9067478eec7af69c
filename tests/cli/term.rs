//! A course of several assignments: its roster, slip days, accommodations and gradebook.

use crate::git::*;
use crate::support::*;

const COURSE: &str = "assignments = ['hw2', 'hw1']\nroster = 'roster.csv'\nslip_days = 2\n\
    [deadline]\ntime_zone = 'UTC'\npenalty_per_day = 0.25\n";
const ROSTER: &str = "Student ID,Name,GitHub,hw2 team\n\
    11,Ada Example,ada,Red\n12,Bob Sample,bob,Red\n13,Cy Placeholder,cy,\n";

/// `hw1` is due on 4 March and `hw2` on the 14th. Each gives 2 points.
fn course(more: &str) -> Lab {
    let lab = Lab::empty();
    lab.write("course.toml", format!("{COURSE}{more}"))
        .write("roster.csv", ROSTER);
    for (name, day) in [("hw1", 4), ("hw2", 14)] {
        let deadline = format!("[deadline]\ndue = '2025-03-{day:02}'\n");
        lab.write(&format!("{name}/autograde.toml"), deadline);
        for number in 1..=2 {
            lab.write(
                &format!("{name}/testcases/{number}.in"),
                format!("{number} 1\n"),
            )
            .write(
                &format!("{name}/expected/{number}.out"),
                format!("{}\n", number + 1),
            );
        }
    }
    lab
}

fn hand_in<'a>(lab: &'a Lab, assignment: &str, login: &str, day: u32) -> Repository<'a> {
    let repository = Repository::new(lab, &format!("{assignment}/class/{assignment}-{login}"));
    repository.commit(day, "main.py", RIGHT);
    repository
}

#[track_caller]
fn grade(lab: &Lab, assignment: &str) -> Outcome {
    let outcome = lab.run(&format!("grade -C {assignment} {assignment}/class"));
    outcome.exits(0);
    outcome
}

/// The rows of the table, and what the command printed.
#[track_caller]
fn gradebook(lab: &Lab) -> (Vec<String>, Outcome) {
    let outcome = lab.finish(lab.command_of(BINARY.as_ref(), "gradebook"));
    outcome.exits(0);
    let table = lab.read("gradebook.csv");
    (table.lines().skip(1).map(str::to_owned).collect(), outcome)
}

#[test]
fn slip_days_are_spent_by_due_date_in_whatever_order_one_grades() {
    for order in [["hw1", "hw2"], ["hw2", "hw1"]] {
        let lab = course("[student.cy]\nextension = '2 days'\nslip_days = 3");
        for (login, first, second) in [("ada", 5, 17), ("bob", 9, 14), ("cy", 7, 18)] {
            hand_in(&lab, "hw1", login, first);
            hand_in(&lab, "hw2", login, second);
        }
        let [first, second] = order.map(|assignment| grade(&lab, assignment));
        if order[0] == "hw2" {
            first.says("slip days spent on hw1 are not known");
            second.says("hw2, Ada Example (hw2-ada): no grade yet → 1.5");
        }
        let rows = [
            "11,Ada Example,1.5,2,0,",
            "12,Bob Sample,2,1.25,0,",
            "13,Cy Placeholder,2,2,0,",
        ];
        assert_eq!(gradebook(&lab).0, rows);
        assert!(lab.read("gradebook.csv").contains("id,name,hw2,hw1,"));
        let feedback = lab.text_below("hw1/reports/feedback");
        assert!(feedback.contains("Slip days: 1 used for this assignment, 1 left"));
    }
}

#[test]
fn a_regrade_says_what_it_changes_later() {
    let lab = course("");
    hand_in(&lab, "hw1", "ada", 6);
    hand_in(&lab, "hw2", "ada", 15);
    grade(&lab, "hw1");
    grade(&lab, "hw2");
    grade(&lab, "hw1").never_says("later assignments");
    lab.write("hw1/decisions.toml", "[11]\nextension = 1");
    grade(&lab, "hw1").says("hw2, Ada Example (hw2-ada): 1.75 → 2");
    gradebook(&lab).1.says("autograde grade -C hw2");
    grade(&lab, "hw2");
    gradebook(&lab).1.never_says("autograde grade");
}

#[test]
fn slip_days_are_not_wasted() {
    let lab = course("max_days_late = 1");
    hand_in(&lab, "hw1", "ada", 9);
    hand_in(&lab, "hw1", "bob", 3).commit(6, "README.md", "It adds");
    hand_in(&lab, "hw1", "cy", 7);
    lab.write(
        "hw2/autograde.toml",
        "[deadline]\ndue = '2025-03-14'\nmax_slip_days = 0",
    );
    hand_in(&lab, "hw2", "red", 15);
    grade(&lab, "hw1");
    grade(&lab, "hw2");
    let rows = [
        "11,Ada Example,1.75,0,2,",
        "12,Bob Sample,1.75,2,2,",
        "13,Cy Placeholder,,1.75,0,hw2: nothing handed in",
    ];
    assert_eq!(gradebook(&lab).0, rows);
}

#[test]
fn only_days_that_would_cost_something_are_spent() {
    let lab = course("");
    lab.write(
        "course.toml",
        COURSE.replace("penalty_per_day = 0.25", "max_days_late = 2"),
    );
    hand_in(&lab, "hw1", "ada", 5);
    hand_in(&lab, "hw1", "bob", 7);
    grade(&lab, "hw1");
    let rows = [
        "11,Ada Example,,2,2,hw2: not graded",
        "12,Bob Sample,,2,1,hw2: not graded",
    ];
    assert_eq!(gradebook(&lab).0[..2], rows);
}

#[test]
fn changed_or_unfinished_settings_give_no_outdated_grade() {
    let lab = course("");
    let course = "assignments = ['hw1', 'hw2']\nslip_days = 1\n[student.bobb]\nslip_days = 2\n\
        [deadline]\npenalty_per_day = 1\ntime_zone = ";
    lab.write("course.toml", format!("{course}'UTC'"))
        .write("hw2/autograde.toml", "[deadline]\ndue = 'soon'");
    hand_in(&lab, "hw1", "ada", 5);
    grade(&lab, "hw1").says("need a roster to be found: bobb");
    let (rows, outcome) = gradebook(&lab);
    assert_eq!(rows, ["ada,ada,2,,0,hw2: not graded"]);
    outcome.says("\"soon\" is not a date");
    lab.write("course.toml", format!("{course}'+14:00'"));
    gradebook(&lab).1.says("autograde grade -C hw1");
    assert!(gradebook(&lab).0[0].contains("hw1: lateness not settled"));
}

#[test]
fn without_a_roster_a_prefix_makes_no_new_student() {
    let lab = course("");
    lab.write("course.toml", COURSE.replace("roster = 'roster.csv'", ""));
    for (folder, day) in [("hw1/class/add-numbers", 6), ("hw2/class/largest", 16)] {
        for login in ["ada", "bob"] {
            Repository::new(&lab, &format!("{folder}-{login}")).commit(day, "main.py", RIGHT);
        }
        grade(&lab, &folder[..3]);
    }
    assert_eq!(gradebook(&lab).0, ["ada,ada,1.5,2,0,", "bob,bob,1.5,2,0,"]);
}

#[test]
fn a_commit_that_other_slip_days_would_replace_gives_no_grade() {
    let lab = course("attempt = 'on-time'");
    hand_in(&lab, "hw1", "ada", 6);
    hand_in(&lab, "hw1", "bob", 4).commit(5, "main.py", HALF);
    for login in ["ada", "bob"] {
        let student = Repository::new(&lab, &format!("hw2/class/hw2-{login}"));
        student.commit(13, "main.py", HALF);
        student.commit(15, "main.py", RIGHT);
    }
    grade(&lab, "hw2");
    grade(&lab, "hw1").says("hw2: another attempt may count for Ada");
    let (rows, outcome) = gradebook(&lab);
    let bob = "12,Bob Sample,2,2,1,";
    assert_eq!(
        rows[..2],
        ["11,Ada Example,,2,0,hw2: lateness not settled", bob]
    );
    outcome.says("autograde grade -C hw2");
    grade(&lab, "hw2");
    assert_eq!(gradebook(&lab).0[..2], ["11,Ada Example,1,2,0,", bob]);
}

#[test]
fn the_gradebook_names_what_is_open_and_has_the_newest_marks() {
    let lab = course("");
    let settings = lab.read("hw1/autograde.toml") + "[[manual]]\nname = 'Style'\npoints = 1";
    lab.write("hw1/autograde.toml", settings);
    hand_in(&lab, "hw1", "ada", 3);
    Repository::new(&lab, "hw1/class/hw1-bob").commit(3, "report.pdf", "%PDF");
    hand_in(&lab, "hw1", "stranger", 5);
    grade(&lab, "hw1")
        .says("fits no row of the roster (1 student): hw1-stranger")
        .says("whose slip days");
    gradebook(&lab)
        .1
        .says("hw2: not graded yet")
        .says("hw1, not yet marked (1): Ada Example (11)")
        .says("hw1, in review (1): Bob Sample (12)")
        .says("hw1, no work found (1): Cy Placeholder (13)")
        .says("hw1-stranger");

    lab.write("hw1/marks.csv", "id,Style\nhw1-ada,0.5\nhw1-stranger,1\n")
        .write("roster.csv", ROSTER.replace(",cy,", ",stranger,"));
    let rows = gradebook(&lab).0;
    assert_eq!(rows[0], "11,Ada Example,,2.5,2,hw2: not graded");
    assert_eq!(rows[2], "13,Cy Placeholder,,3,1,hw2: not graded");

    lab.write("gradebook.csv", "My own formulas");
    let again = lab.finish(lab.command_of(BINARY.as_ref(), "gradebook"));
    again.exits(2).says("will not be replaced");
}

#[test]
fn the_roster_ties_repositories_to_the_lms_sheet() {
    let lab = course("");
    hand_in(&lab, "hw1", "ada", 3);
    hand_in(&lab, "hw1", "bob", 7);
    let header =
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (31)\nPoints Possible,,,,,2";
    let rows = "\"Example, A.\",901,11,ae,A,\n\"Sample, B.\",902,12,bs,A,\n\"Placeholder, C.\",903,13,cp,A,";
    lab.write("canvas.csv", format!("{header}\n{rows}\n"));
    lab.run("grade -C hw1 hw1/class --worksheet canvas.csv")
        .exits(0);
    let filled = lab.read("hw1/reports/canvas.csv");
    assert!(
        filled.contains("ae,A,2\n") && filled.contains("bs,A,1.75\n"),
        "{filled}"
    );

    std::fs::remove_file(lab.path("canvas.csv")).unwrap();
    assert_eq!(
        gradebook(&lab).0[1],
        "12,Bob Sample,,1.75,0,hw2: not graded"
    );
}

#[test]
fn a_github_login_is_not_a_classmates_login_in_the_lms() {
    let lab = course("");
    lab.write(
        "roster.csv",
        "name,github\nJo Example,jexample\nBob Sample,bob\n",
    );
    hand_in(&lab, "hw1", "jexample", 3);
    hand_in(&lab, "hw1", "bob", 3);
    let header =
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (31)\nPoints Possible,,,,,2";
    let rows = "Jay Example,901,11,jexample,A,\nB. Sample,902,12,bob,A,";
    lab.write("canvas.csv", format!("{header}\n{rows}\n"));
    lab.run("grade -C hw1 hw1/class --worksheet canvas.csv")
        .exits(0);
    let filled = lab.read("hw1/reports/canvas.csv");
    assert!(
        filled.contains("jexample,A,\n") && filled.contains("bob,A,2\n"),
        "{filled}"
    );
}

#[test]
fn no_program_and_no_handout_gets_the_roster() {
    let lab = course("[student.13]\nextension = '2 days'");
    let mut spy = String::new();
    for name in ["roster.csv", "course.toml", "hw2/expected/1.out"] {
        let path = lab.path(name);
        spy += &format!("try: print('Read', open({path:?}).read())\nexcept OSError: pass\n");
    }
    lab.write("hw1/class/hw1-ada/main.py", spy + RIGHT);
    if sandboxes() != ["off"] {
        grade(&lab, "hw1");
        assert!(lab.read("hw1/reports/grades.csv").contains("AC,AC"));
    }
    lab.run("handout -C hw2 ../handout").exits(0);
    let handout = lab.text_below("../handout");
    assert!(!handout.contains("Placeholder") && !handout.contains("2 days"));
}

#[test]
fn the_gradebook_names_the_folder_that_is_no_course() {
    let lab = Lab::empty();
    let outcome = lab.finish(lab.command_of(BINARY.as_ref(), "gradebook"));
    outcome.exits(2).says("/hw has no course.toml");
}

#[test]
fn a_mistake_in_the_course_is_named() {
    for (more, words) in [
        (
            "[student.nobody]\nslip_days = 9",
            "fits no row of the roster",
        ),
        ("[student.11]\nextension = '2025-03-09'", "a length of time"),
        ("due = '2025-03-04'", "move it to each autograde.toml"),
        ("penalty_per_hour = 1", "keep one"),
        ("slipdays = 1", "course.toml:7"),
    ] {
        let lab = course(more);
        lab.write("hw1/class/ada.py", RIGHT);
        lab.run("grade -C hw1 hw1/class").exits(2).says(words);
    }
}

#[test]
fn the_example_term_goes_from_clones_to_the_gradebook() {
    let lab = Lab::of_folder("examples/term", &["repos/", "gradebook.csv", ".autograde"]);
    let readme = lab.read("README.md");
    let commands = readme
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh")
        .unwrap();
    let commands = commands.replace("autograde ", &format!("{BINARY:?} "));
    let mut shell = lab.command_of("sh".as_ref(), "-e -c");
    shell.arg(commands);
    lab.finish(shell).exits(0);
    let table = lab.read("gradebook.csv");
    assert!(
        readme.contains(table.trim_start_matches('\u{feff}')),
        "{table}"
    );
}
