//! What students hand in never becomes a case or part of a handout, and the staff's own litter,
//! solutions and reports stay with the staff.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;

use crate::support::*;

const MARK: &str = "731942";
const SUM: &str = "#!/bin/sh\nread a b; echo $((a + b))\n";

/// Two cases that lie loose in `folder`, and a student in `class` with a case of her own.
fn loose_course(folder: &str, class: &str) -> Lab {
    let lab = Lab::empty();
    for (name, input, answer) in [("1", "1 1\n", "2\n"), ("2", "2 1\n", "3\n")] {
        lab.write(&format!("{folder}/{name}.in"), input)
            .write(&format!("{folder}/{name}.out"), answer);
    }
    lab.script("sum.sh", SUM)
        .script(&format!("{class}/ada/sum.sh"), SUM)
        .script(&format!("{class}/bob/sum.sh"), SUM)
        .write(&format!("{class}/ada/my.in"), MARK)
        .write(&format!("{class}/ada/my.out"), MARK)
        .write(&format!("{class}/ada/lone.in"), MARK)
        .write(&format!("{class}/ada/my.toml"), "hidden = 731942");
    lab
}

fn packed_names(lab: &Lab) -> Vec<String> {
    lab.run("handout --gradescope ../out.zip").exits(0);
    let zip = zip::ZipArchive::new(fs::File::open(lab.path("../out.zip")).unwrap()).unwrap();
    let names = zip.file_names().map(|name| name.unwrap().to_string());
    let inner = names.filter_map(|name| Some(name.strip_prefix("assignment/hw/")?.to_owned()));
    inner.collect()
}

#[track_caller]
fn has_only_the_staffs_cases(lab: &Lab) {
    lab.run("run sum.sh").gives("AC AC");
    lab.run("verify").exits(0).never_says("my");
    lab.run("bless sum.sh").exits(0).never_says("lone");
    lab.run("handout ../out").exits(0).says("2 cases");
    assert!(!lab.text_below("../out").contains(MARK));
    if cfg!(target_arch = "x86_64") {
        let names = packed_names(lab);
        assert_eq!(names.len(), 4, "{names:?}");
    }
}

#[test]
#[ignore = "slow"]
fn a_students_input_is_no_case_before_or_after_grading() {
    for (cases, class, reports) in [
        (".", "class", "out"),
        ("examples", "spring/monday", "kept/first"),
        ("tests", "../class", "tests/graded"),
        ("testcases", "class", "testcases/graded"),
    ] {
        let lab = loose_course(cases, class);
        has_only_the_staffs_cases(&lab);
        lab.run(&format!("grade {class} --reports {reports}"))
            .exits(0);
        let grades = lab.read(&format!("{reports}/grades.csv"));
        assert_eq!(grades.matches("case: ").count(), 2, "{grades}");
        fs::remove_dir_all(lab.path(".autograde")).unwrap();
        has_only_the_staffs_cases(&lab);
    }
}

#[test]
fn an_assignment_without_case_files_gets_none_from_a_student() {
    let lab = Lab::empty();
    lab.settings("[[case]]\nname = 'sum'\ninput = '1 2'\nexpected = '3'");
    for student in ["class/ada", "../other/bob"] {
        lab.script(&format!("{student}/sum.sh"), SUM)
            .write(&format!("{student}/testcases/9.in"), MARK)
            .write(&format!("{student}/my.in"), MARK);
    }
    lab.run("grade class --reports out").exits(0);
    lab.run("run class/ada").gives("AC");
    let outcome = lab.run("grade ../other");
    assert_eq!(verdicts_of(outcome.student("bob")), "AC");
}

#[test]
fn a_students_own_folder_has_its_cases_beside_the_source() {
    let lab = Lab::empty();
    lab.write("main.c", SUM_C)
        .write("1.in", "1 1")
        .write("1.out", "2")
        .write("more/2.in", "1 2")
        .write("more/2.out", "3");
    for work in [".", "main.c"] {
        lab.run(&format!("run {work}")).gives("AC AC");
    }
    lab.write("old/main.c", SUM_C).write("old/9.in", "9");
    lab.run("run old").gives("AC AC");
    lab.run("run main.c")
        .exits(2)
        .says("old/9.in")
        .says("testcases");
}

#[test]
fn a_students_links_do_not_reach_the_autograder() {
    if !cfg!(target_arch = "x86_64") {
        return;
    }
    let lab = loose_course(".", "class");
    symlink("gone", lab.path("class/ada/broken.in")).unwrap();
    symlink("..", lab.path("class/ada/up")).unwrap();
    assert_eq!(packed_names(&lab), ["1.in", "1.out", "2.in", "2.out"]);
}

#[test]
fn a_starter_that_passes_everything_is_not_handed_out() {
    let lab = Lab::of_sums(2);
    lab.case("secret/1", "5 5\n", "10\n")
        .settings("reference = 'sum.c'\n[[group]]\nname = 'secret'\nhidden = true\n[[check]]\nname = 'style'\ncommand = '! grep TODO {sources}'")
        .write("sum.c", SUM_C);
    let commented = SUM_C.replace("int a, b;", "/* TODO */ int a, b; /* TODO */");
    let outcome = lab.write("starter/main.c", commented).run("handout ../out");
    outcome.exits(2).says("passes every case").says("secret/1");
    assert!(!lab.path("../out").exists());
    lab.run("handout ../out --skip-starter-check").exits(0);

    lab.write("starter/main.c", SUM_C.replace("a + b", "a + 1 /* TODO */"));
    let outcome = lab.run("handout ../out");
    outcome.exits(0).says("the starter passes 1, 2\n");
    for useless in ["int main(void) { TODO }", "/* TODO */"] {
        let outcome = lab.write("starter/main.c", useless).run("handout ../out");
        outcome.exits(0).never_says("the starter passes");
    }
}

#[test]
fn litter_is_not_handed_out() {
    let lab = Lab::of_sums(1);
    lab.settings("files = ['data', 'more/*']\n[[suite]]\nname = 'unit'\nframework = 'unittest'\nfiles = 'tests'\ntests = ['test_a/T.test_a']")
        .write("tests/test_a.py", "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.fail()\n");
    let kept = [
        "starter/calc.py",
        "starter/.gitignore",
        "data/cube.obj",
        "more/a.txt",
    ];
    for name in kept {
        lab.write(name, "# kept");
    }
    let litter = "starter/calc.py~ starter/calc.py.orig starter/.calc.py.swp starter/#calc.py# \
        starter/calc.py.bak starter/calc.pyc starter/.idea/workspace.xml starter/.history/calc_1.py \
        starter/.venv/lib/x.py tests/.pytest_cache/v/cache/nodeids tests/test_a.py~ \
        tests/.ipynb_checkpoints/test_a.py data/cube.obj.orig more/a.txt~ testcases/1.files/Thumbs.db";
    for name in litter.split(' ') {
        lab.write(name, MARK);
    }
    lab.run("handout ../out").exits(0).says("calc.pyc");
    let text = lab.text_below("../out");
    assert!(!text.contains(MARK), "{text}");
    assert_eq!(text.matches("# kept").count(), kept.len());
}

#[test]
fn reports_are_private_wherever_they_go() {
    let sheet = "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed\n\
        Participant 4711,Ada Example,Submitted for grading,,1.00,Yes\n";
    for reports in [".", "kept", "kept/first"] {
        let lab = Lab::of_sums(1);
        lab.settings("[[check]]\nname = 'files'\ncommand = 'find . -type f; false'\npoints = 0")
            .script(
                "../class/Ada Example_4711_assignsubmission_file/sum.sh",
                SUM,
            )
            .write("../sheet.csv", sheet)
            .run(&format!(
                "grade ../class --worksheet ../sheet.csv --reports {reports}"
            ))
            .exits(0);
        assert!(lab.path(&format!("{reports}/sheet.csv")).exists());
        let outcome = lab.write("main.c", SUM_C).run("run .");
        let listed = &outcome.submission()["cases"][1]["detail"]["output"]["text"];
        assert_eq!(
            listed.as_str().map(str::trim),
            Some("./main.c"),
            "{reports}"
        );
    }
}

#[test]
fn results_of_a_read_only_assignment_are_kept_from_other_users() {
    const NOBODY: u32 = 65534;
    if !is_root() {
        return;
    }
    let lab = Lab::of_sums(1);
    lab.script("class/ada.sh", SUM);
    let (binary, cache) = (lab.top().join("autograde"), lab.top().join("cache"));
    fs::copy(BINARY, &binary).unwrap();
    // Open to all, as an earlier release has left it.
    let results = cache.join("autograde-results");
    fs::create_dir_all(&results).unwrap();
    for own in [lab.top(), &lab.top().join("tmp"), &cache, &results] {
        chown(own, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let mut command = lab.command_of(&binary, "grade class --reports ../out");
    command.uid(NOBODY).gid(NOBODY);
    command.env("XDG_CACHE_HOME", &cache);
    command.env("XDG_STATE_HOME", lab.top().join("state"));
    lab.finish(command).exits(0);
    assert!(!files_below(&results).is_empty());
    assert_eq!(results.metadata().unwrap().permissions().mode() & 0o077, 0);
}
