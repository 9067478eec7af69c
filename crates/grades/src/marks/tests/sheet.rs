use super::*;

const REPORT: &str = "[[manual]]\nname = 'Report'\npoints = 15\n";

#[test]
fn the_sheet_is_created_and_a_blank_mark_gives_no_grade() {
    let course = Course::new(REPORT);
    let students = || {
        class(
            "folder",
            &[
                ("=1+1", "=1+1", Some(1.0)),
                ("7", "Example, Ada", Some(2.0)),
            ],
        )
    };
    let report = course.marked(students());
    assert_eq!(
        course.read("marks.csv"),
        "\u{feff}id,name,Report,feedback to student\n'=1+1,'=1+1,,\n7,\"Example, Ada\",,\n"
    );
    assert_eq!(grades(&report), [None, None]);

    for id in ["'=1+1", "=1+1"] {
        let typed = format!("id,name,Report\n{id},x,0\n7,Ada,\n");
        course.write("marks.csv", &typed);
        assert_eq!(grades(&course.marked(students())), [Some(1.0), None]);
        assert_eq!(course.read("marks.csv"), typed);
    }
}

#[test]
fn marking_writes_nothing_until_its_update_is_stored() {
    let course = Course::new(REPORT);
    let file_count = || fs::read_dir(course.folder.path()).unwrap().count();
    let marked = course.mark(ada_and_bob()).unwrap();
    assert_eq!(file_count(), 0);

    // What the TA saves between the marking and the update is kept.
    course.write("marks.csv", "id,Report\n12,4\n");
    marked.update.extend_sheet().unwrap();
    assert_eq!(course.read("marks.csv"), "id,Report\n12,4\n11,\n");
    assert_eq!(file_count(), 1);
    marked.update.save_bindings().unwrap();
    assert_says(&course.read("bindings.toml"), "seen = \"first\"");
}

#[test]
fn any_saved_form_gives_the_same_marks() {
    let course = Course::new(REPORT);
    for saved in [
        b"Marks, week 3\r\n\r\nName;ID;REPORT ;Comment\r\nAda;7; 12,5 ;tr\xe8s bien\r\n;;;\r\n"
            .to_vec(),
        "id,name,Report\n7.0,Ada,１２．５\n".into(),
        utf16("id\tname\tReport\r\n007\tAda\t12.50\r\n"),
        b"id,name,Report\r007,Ada,\r007,Ada,\"12,5\"".to_vec(),
    ] {
        course.write("marks.csv", &saved);
        let report = course.marked(class("folder", &[("007", "Ada", Some(10.0))]));
        assert_eq!((grades(&report), report.notes), (vec![Some(22.5)], vec![]));
        assert_eq!(
            fs::read(course.folder.path().join("marks.csv")).unwrap(),
            saved
        );
    }
}

#[test]
fn later_students_and_items_are_added_around_what_was_typed() {
    let course = Course::new(&format!("{REPORT}[[manual]]\nname = 'Style'\npoints = 5"));
    course.write(
        "marks.csv",
        "id;name;Report;Note\r\n11;Ada;\"7,0\";\"two\nlines\"\r\n99;Gone;3",
    );
    let report = course.marked(ada_and_bob());
    assert_eq!(
        course.read("marks.csv"),
        "id;name;Report;Note;Style\r\n11;Ada;\"7,0\";\"two\nlines\";\r\n99;Gone;3;;\r\n12;Bob Sample;;;"
    );
    assert_says(&report.notes[0], "\"99\" on line 4");

    course.write(
        "marks.csv",
        b"id,name,Report,Style\n1,Ren\xe9e Fran\xe7aise,1,1\n",
    );
    course.marked(class("folder", &[("王", "王", None)]));
    assert_eq!(
        course.read("marks.csv"),
        "\u{feff}id,name,Report,Style\n1,Renée Française,1,1\n王,王,,\n"
    );
}

#[test]
fn graders_at_once_keep_every_row() {
    let course = Course::new(REPORT);
    course.write("marks.csv", "id,name,Report\nada,Ada,7\n");
    std::thread::scope(|threads| {
        for id in ["a", "b", "c", "d", "e", "f"] {
            threads.spawn(|| course.marked(class("folder", &[(id, id, None)])));
        }
    });
    let text = course.read("marks.csv");
    assert!(text.starts_with("id,name,Report\nada,Ada,7\n"));
    assert_eq!(text.lines().count(), 8, "{text}");
}

#[test]
fn a_faulty_sheet_is_named_and_left_alone() {
    let course = Course::new(REPORT);
    for (typed, message) in [
        (
            "id,name,Report\n11,Ada,16",
            "line 2, column \"Report\": \"16\" is not a mark",
        ),
        ("id,name,Report\n11,Ada,-1", "from 0 to 15"),
        ("id,name,Report\n11,Ada,1 2", "is not a mark"),
        ("id,name,Report\n11,Ada,12,5", "line 2 has more cells"),
        ("id,name,Report\n11,Ada,1\n11,Ada,2", "lines 2 and 3"),
        ("id,name,Report\n11,\"Ada,1\n12,Bob,2", "never closed"),
        ("id,Report,report\n11,1,2", "two columns"),
        ("11,Ada,1", "no header"),
        ("PK\x03\x04", "save the sheet as CSV"),
    ] {
        course.write("marks.csv", typed);
        assert_says(&course.error(ada_and_bob()), message);
        assert_eq!(course.read("marks.csv"), typed);
    }
    assert_says(
        &Course::new(&REPORT.repeat(2)).error(ada_and_bob()),
        "two [[manual]] items",
    );
}
