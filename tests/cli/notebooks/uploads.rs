//! What courses and students really hand in: own delimiters, Python's JSON, and data files.

use super::*;

fn nbgrader_lab(delimiter: &str) -> Lab {
    let test = |id: &str, source: &str| {
        let mut cell = code(source);
        cell["metadata"] = json!({ "nbgrader": { "grade_id": id, "grade": true, "points": 1 } });
        cell
    };
    let hidden = format!("# {delimiter}\nassert ans == 31337, 'not 31337'\n# end");
    let tests = [
        test("open", "# One\n# Two\nassert ans == 2, 'not two'"),
        test("secret", &hidden),
    ];
    let lab = Lab::empty();
    let suite = "[[suite]]\nname = \"ps1\"\nframework = \"nbgrader\"\nfiles = \"source/ps1\"\n";
    lab.write("autograde.toml", suite)
        .write("source/ps1/p.ipynb", notebook_of(&tests))
        .write("class/wrong/p.ipynb", notebook(&["ans = 1"]));
    lab
}

fn otter_lab() -> Lab {
    let lab = Lab::empty();
    let suite = "[[suite]]\nname = \"hw\"\nframework = \"otter\"\nfiles = \"autograder\"\n";
    let test = r#"OK_FORMAT = True
test = {"name": "q1", "points": 1, "suites": [{"cases": [{"code": ">>> ans\n42"}]}]}"#;
    lab.write("autograde.toml", suite)
        .write("autograder/tests/q1.py", test)
        .write("class/right/hw.ipynb", notebook(&["ans = 42"]));
    lab
}

#[test]
fn a_courses_own_delimiter_hides_a_test() {
    if !have(&["python3"]) {
        return;
    }
    let lab = nbgrader_lab("geheim");
    let setting = "c.ClearHiddenTests.begin_test_delimeter";
    lab.write("nbgrader_config.py", format!("# {setting} = 'geheim'"));
    lab.run("run class/wrong")
        .never_says("open")
        .never_says("31337");
    lab.write(
        "nbgrader_config.py",
        format!("{setting} = 'geheim' # ours\r\n"),
    );
    lab.run("run class/wrong").says("open").never_says("31337");
    lab.write("nbgrader_config.py", format!("{setting} = 'ge' + 'heim'"));
    lab.run("run class/wrong")
        .says("nbgrader_config.py")
        .says("plain string")
        .never_says("31337");

    let config = json!({ "ClearHiddenTests": { "begin_test_delimeter": "geheim" } });
    lab.write("nbgrader_config.py", "")
        .write("nbgrader_config.json", config.to_string());
    lab.run("run class/wrong").says("open").never_says("31337");

    for delimiter in ["BEGIN HIDDEN TESTS", "BEGIN VERBORGEN TESTS", ">>> privé"] {
        let outcome = nbgrader_lab(delimiter).run("run class/wrong");
        outcome.never_says("31337");
        assert_eq!(
            outcome.text.contains("open"),
            delimiter == "BEGIN HIDDEN TESTS"
        );
    }
}

#[test]
fn pythons_numbers_are_no_damage_and_an_old_format_is_named() {
    if !have(&["python3"]) {
        return;
    }
    let lab = otter_lab();
    let saved = r#""outputs":[{"data":{"application/json":[NaN,Infinity,-Infinity]}}]"#;
    let plain = notebook(&[r#"ans = 39 + len("NaN")"#]);
    let with_numbers = plain.replace(r#""outputs":[]"#, saved);
    assert_ne!(plain, with_numbers);
    lab.write("class/nan/hw.ipynb", with_numbers)
        .write("class/old/hw.ipynb", r#"{"nbformat": 3, "worksheets": []}"#);
    let outcome = lab.run("grade class");
    assert_eq!(row(&outcome, "nan"), "graded 1 AC");
    assert_eq!(outcome.student("old")["status"], "review");
    outcome.says("old format (nbformat 3)");
}

#[test]
fn a_students_data_is_there_or_its_absence_is_reviewed() {
    if !have(&["python3"]) {
        return;
    }
    let lab = otter_lab();
    let students = [
        ("env", "open('.env'); ans = 42", "graded"),
        ("zip", "open('m.zip'); ans = 42", "review"),
        ("shell", "!false m.zip", "review"),
        ("out", "open('out/m.json'); ans = 42", "review"),
        ("joins", "open('/'.join(['out', 'm.json']))", "review"),
        ("formats", "open(f'out/{chr(109)}.json')", "review"),
        ("object", "open('maçã.obj'); ans = 42", "review"),
        ("dotted", "open('.data/d.json'); ans = 42", "review"),
        ("cache", "open('.cache/c.json'); ans = 42", "review"),
        ("adds", "open('out/' + chr(109))", "review"),
        ("ending", "open(chr(109) + '.obj')", "review"),
        ("lists", "import os\nans = len(os.listdir())", "review"),
        ("saves", "ans = 1\nopen('out/new.txt', 'w')", "graded"),
        ("passes", "print('m.zip'); ans = 42", "graded"),
        ("unused", "ans = 1 # 'm.zip'\nname = 'out/m.json'", "graded"),
        (
            "writes",
            "ans = 1\nopen('m.json', 'w'); print('hello')",
            "graded",
        ),
    ];
    for (id, source, _) in students {
        lab.write(&format!("class/{id}/hw.ipynb"), notebook(&[source]))
            .zip(&format!("class/{id}/m.zip"), &[("d.csv", b"1")]);
        for name in [
            ".env",
            ".tests",
            ".runner.py",
            ".data/d.json",
            ".cache/c.json",
            "out/m.json",
            "bin/hello",
            "maçã.obj",
        ] {
            lab.write(&format!("class/{id}/{name}"), "1");
        }
    }
    let work = notebook(&["open('out/m.json'); ans = 42"]);
    let files = [("hw/hw.ipynb", work.as_bytes()), ("hw/out/m.json", b"1")];
    lab.zip("class/packed/hw.zip", &files);
    let work = notebook(&["open('.cache/c.json'); ans = 42"]);
    let files = [("hw.ipynb", work.as_bytes()), (".cache/c.json", b"1")];
    lab.zip("class/packed-cache/hw.zip", &files)
        .write("class/no-cache/hw.ipynb", &work);
    let work = notebook(&["print('hw.zip')"]);
    lab.zip("class/exports/hw.zip", &[("hw.ipynb", work.as_bytes())]);

    let outcome = lab.run("grade class");
    for (id, _, status) in students {
        assert_eq!(
            outcome.student(id)["status"],
            status,
            "{id}: {}",
            outcome.text
        );
    }
    assert_eq!(row(&outcome, "env"), "graded 1 AC");
    assert_eq!(outcome.student("packed")["status"], "review");
    assert_eq!(outcome.student("packed-cache")["status"], "review");
    assert_eq!(outcome.student("no-cache")["status"], "graded");
    assert_eq!(outcome.student("exports")["status"], "graded");
    outcome.says("hw.ipynb names m.zip");
}

#[test]
fn otters_other_modules_can_be_imported() {
    if !have(&["python3"]) {
        return;
    }
    let lab = otter_lab();
    let imports = "import otter, otter.api\nfrom otter.export import export_notebook
from otter.check.notebook import Notebook\nNotebook()\nprint(otter.__version__)\nans = ";
    let calls = "from otter.utils import get_source\nget_source({})\nans = 42";
    lab.write("class/right/hw.ipynb", notebook(&[&format!("{imports}42")]))
        .write("class/wrong/hw.ipynb", notebook(&[&format!("{imports}1")]))
        .write("class/calls/hw.ipynb", notebook(&[calls]));
    let outcome = lab.run("grade class");
    assert_eq!(row(&outcome, "right"), "graded 1 AC");
    assert_eq!(row(&outcome, "wrong"), "graded 0 WA");
    assert_eq!(outcome.student("calls")["status"], "review");
}
