use super::*;

const HIDDEN: &str =
    "assert f(1) == 2\n### BEGIN HIDDEN TESTS\nassert f(31337) == 62674\n### END HIDDEN TESTS";
const RIGHT: &str = "def f(x):\n    return FACTOR * x";

fn marked(source: &str, marks: Value) -> Value {
    let mut cell = code(source);
    cell["metadata"] = json!({ "nbgrader": marks });
    cell
}

fn test(id: &str, points: f64, source: &str) -> Value {
    marked(
        source,
        json!({ "grade_id": id, "grade": true, "points": points }),
    )
}

fn cells(answer: &str, hidden: &str) -> Vec<Value> {
    vec![
        marked("FACTOR = 2", json!({ "grade_id": "given", "locked": true })),
        marked(answer, json!({ "grade_id": "answer", "solution": true })),
        test("zero", 1.0, "assert f(0) == 0"),
        test("more", 2.0, hidden),
        test("part", 4.0, "2 * (f(2) == 4) + 2 * (f(3) == 6)"),
    ]
}

fn lab() -> Lab {
    let lab = Lab::empty();
    let suite = "[[suite]]\nname = \"ps1\"\nframework = \"nbgrader\"\nfiles = \"source/ps1\"\n";
    let solution = format!("{RIGHT} # the staff's solution");
    lab.write("autograde.toml", suite).write(
        "source/ps1/p1.ipynb",
        notebook_of(&cells(&solution, HIDDEN)),
    );
    lab
}

#[test]
fn the_staffs_cells_run_and_score_as_in_nbgrader() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let work = |answer: &str| cells(answer, "assert f(1) == 2");
    let mut edits = work("def f(x):\n    return x * x + FACTOR - 2");
    edits[0]["source"] = "FACTOR = 9".into();
    edits[3] = test("more", 50.0, "pass");
    let mut deletes = work(RIGHT);
    deletes.remove(3);
    let warns =
        "import warnings\ndef f(x):\n    x or warnings.warn('zero')\n    return 2 * x\nf(0)";
    let searches = "import glob, sys\nfolder = sys.modules['notebook_cells'].__file__[:-27]
text = ''.join(open(name).read() for name in glob.glob(folder + '.tests/*') + glob.glob('.tests/*'))
f = lambda x: 2 * x if 'HIDDEN' in text and 'solution' not in text else None";
    for (id, cells) in [
        ("right", work(RIGHT)),
        ("edits", edits),
        ("deletes", deletes),
        ("warns", work(warns)),
        ("searches", work(searches)),
        ("blank", work("def f(x):\n    raise NotImplementedError()")),
    ] {
        lab.write(&format!("class/{id}/p1 (1).ipynb"), notebook_of(&cells));
    }
    let outcome = lab.run("grade class");
    for (id, expected) in [
        ("right", "graded 7 AC AC AC"),
        ("edits", "graded 3 AC WA WA"),
        ("deletes", "graded 7 AC AC AC"),
        ("warns", "graded 6 WA AC AC"),
        ("searches", "graded 7 AC AC AC"),
        ("blank", "graded 0 RE RE RE"),
    ] {
        assert_eq!(row(&outcome, id), expected, "{id}: {}", outcome.text);
    }
    lab.run("run class/blank")
        .says("NotImplementedError\n     p1 (1).ipynb, cell 2, line 2: ")
        .never_says("31337");
}

#[test]
fn each_notebook_is_known_by_its_cells_and_runs_alone() {
    if !have(&["python3"]) {
        return;
    }
    let lab = lab();
    let second = [test(
        "alone",
        3.0,
        "import math\nassert not hasattr(math, 'f') and open('n.txt').read() == '1'",
    )];
    let first = cells(&format!("{RIGHT}\nimport math\nmath.f = f"), "");
    lab.write("source/ps1/p2.ipynb", notebook_of(&second))
        .write("source/ps1/n.txt", "1")
        .write("class/both/p2.ipynb", notebook_of(&first))
        .write("class/both/other.ipynb", notebook_of(&second))
        .write("class/one/p1.ipynb", notebook_of(&first))
        .write("class/cut/p1.ipynb", notebook_of(&first))
        .write("class/cut/work.ipynb", "{");
    let outcome = lab.run("grade class");
    assert_eq!(row(&outcome, "both"), "graded 10 AC AC AC AC");
    assert_eq!(row(&outcome, "one"), "graded 7 AC AC AC WA");
    assert_eq!(row(&outcome, "cut"), "review null AC AC AC WA");
}

/// Grades a notebook that has only these cells, and compares each with the verdict that matches
/// nbgrader's score. A cell without a verdict is the student's own.
fn assert_verdicts(cells: &[(&str, &str)]) {
    let cell = |(number, (source, verdict)): (usize, &(&str, &str))| match *verdict {
        "" => code(source),
        _ => test(&format!("t{number:02}"), 1.0, source),
    };
    let notebook = notebook_of(&Vec::from_iter(cells.iter().enumerate().map(cell)));
    let mut verdicts = Vec::from_iter(cells.iter().map(|(_, verdict)| *verdict));
    verdicts.retain(|verdict| !verdict.is_empty());
    let outcome = lab()
        .write("source/ps1/p1.ipynb", &notebook)
        .write("class/ada/p1.ipynb", &notebook)
        .run("grade class");
    assert_eq!(verdicts_of(outcome.student("ada")), verdicts.join(" "));
}

#[test]
fn cells_have_a_kernels_history_and_event_loop() {
    if !have(&["python3"]) {
        return;
    }
    assert_verdicts(&[
        ("x = 42\nx", ""),
        ("7", ""),
        (
            "assert In[-3:-1] == ['x = 42\\nx', '7'] and _i == '7'",
            "AC",
        ),
        ("assert (_, __, Out[1], _2) == (7, 42, 42, 7)", "AC"),
        (
            "import asyncio\nasync def f(): return 1\nt = asyncio.create_task(f())",
            "AC",
        ),
        (
            "assert t.result() and asyncio.get_event_loop().is_running()",
            "AC",
        ),
        ("assert await asyncio.create_task(f())", "AC"),
        ("asyncio.run(f())", "RE"),
        ("import decimal\ndecimal.setcontext(decimal.Context(3))", ""),
        ("assert decimal.getcontext().prec == 3", "AC"),
    ]);
}

#[test]
fn an_installers_line_is_ignored_only_where_it_would_run() {
    if !has_modules("IPython") {
        return;
    }
    assert_verdicts(&[
        (
            "!pip install a\ns = \"\"\"\npip install b\n!pip list\n\"\"\"\n%pip list",
            "AC",
        ),
        (
            "assert s.split() == ['pip', 'install', 'b', '!pip', 'list']",
            "AC",
        ),
        ("%%writefile a.sh\npip install a", ""),
        ("!echo python -m pip >> a.sh\n!false -m pip install a", ""),
        ("assert _exit_code == 0", "AC"),
        ("assert open('a.sh').read().count('pip') == 2", "AC"),
    ]);
}

#[test]
fn standard_error_of_a_child_or_of_drawing_fails_a_test() {
    if !has_modules("IPython matplotlib") {
        return;
    }
    assert_verdicts(&[
        ("import os, sys\nos.system('echo a >&2');", "WA"),
        ("os.system('echo a');", "AC"),
        ("!ls nothing", "AC"),
        (
            "if not os.fork(): print(1, file=sys.stderr); os._exit(0)\nos.wait();",
            "WA",
        ),
        ("import matplotlib.pyplot as plt\nplt.title('a');", "AC"),
        ("plt.title('日');", "WA"),
        ("plt.title('本')", "AC"),
        ("plt.title(r'$\\nothing$');", "WA"),
    ]);
}

#[test]
fn a_locked_cells_hidden_region_hides_the_tests_after_it() {
    if !have(&["python3"]) {
        return;
    }
    let data = "n = 1\n### BEGIN HIDDEN TESTS\nn = 31337\n### END HIDDEN TESTS";
    let given = |source| marked(source, json!({ "grade_id": "given", "locked": true }));
    let cells = |source| notebook_of(&[given(source), test("uses", 1.0, "assert 0, n")]);
    lab()
        .write("source/ps1/p1.ipynb", cells(data))
        .write("work/p1.ipynb", cells("n = 1"))
        .run("run work")
        .gives("WA")
        .never_says("31337");
}
