use super::*;

const SUM: &str = "print(sum(map(int, input().split())))";

#[test]
fn an_error_stops_only_its_cell_and_is_named() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::of_sums(1);
    let cells = ["\n!pip install nothing\n%pip list\n1 / 0", "if (", SUM];
    lab.judge_source("cut.ipynb", "{").says("damaged");
    lab.write("hw.ipynb", notebook(&cells))
        .run("run hw.ipynb")
        .gives("AC")
        .says("hw.ipynb, cell 2, line 4: ZeroDivisionError: division by zero")
        .says("hw.ipynb, cell 3, line 1: SyntaxError");
}

#[test]
fn only_the_cells_count_and_what_cannot_run_is_a_review() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::new();
    let mut saved = code("print(open(__import__('sys').argv[0]).read().count('o' + 'k!') or 'no')");
    saved["outputs"] = json!([{ "output_type": "stream", "name": "stdout", "text": "ok!" }]);
    let mut pictures = code("print('ok')");
    pictures["outputs"] = json!([{ "data": { "image/png": "AAAA".repeat(3 << 20) } }]);
    let pasted = format!(
        "Equals:\n![](data:image/png;base64,{})",
        "AAAA".repeat(10 << 20)
    );
    let pasted = json!({ "cell_type": "markdown", "source": pasted });
    let right = notebook(&["print('ok')"]);
    let in_r = right.replace(
        r#""metadata":{},"nbformat""#,
        r#""metadata":{"kernelspec":{"language":"R"}},"nbformat""#,
    );
    lab.write("class/saved/hw.ipynb", notebook_of(&[saved]))
        .write("class/large/hw.ipynb", notebook_of(&[pasted, pictures]))
        .write("class/cut/hw.ipynb", &right[..right.len() / 2])
        .write("class/r/hw.ipynb", in_r)
        .write(
            "class/lacks/hw.ipynb",
            notebook(&["import not_installed\nprint('ok')"]),
        )
        .write("class/renamed/hw (1).ipynb", format!("\u{feff}{right}"))
        .write(
            "class/renamed/.ipynb_checkpoints/hw-checkpoint.ipynb",
            notebook(&["1"]),
        )
        .write("class/script/answer.py", "input()\nprint('ok')")
        .write("class/script/notes.ipynb", notebook(&["import answer"]))
        .write("class/script/cut.ipynb", "{");
    let outcome = lab.run("grade class");
    for (id, expected) in [
        ("saved", "graded 0 WA"),
        ("large", "graded 1 AC"),
        ("cut", "review null"),
        ("r", "review null"),
        ("lacks", "review null WA"),
        ("renamed", "graded 1 AC"),
        ("script", "graded 1 AC"),
    ] {
        assert_eq!(row(&outcome, id), expected, "{id}: {}", outcome.text);
    }
    let output = &outcome.student("saved")["cases"][0]["detail"]["diff"]["rows"][0]["actual"];
    assert_eq!(output["text"], "no");
}

#[test]
fn magics_and_plots_behave_as_in_jupyter() {
    if !has_modules("IPython matplotlib") {
        return;
    }
    let lab = Lab::empty();
    lab.write("autograde.toml", "time_limit = \"30s\"\n");
    let cells = [
        "%matplotlib inline\nimport matplotlib\nplt = matplotlib.pyplot\nplt.plot([1])\nplt.show()",
        "%%writefile helper.txt\n3",
        "from IPython.display import display\ndisplay(1)\nplt.plot([2])",
        "%%capture\nwords = !echo a\nnumber = open('helper.txt').read().strip()",
        "plt.close = None\nplt.plot([3])",
        "print(list(words), number, len(plt.gca().lines))",
    ];
    lab.case("1", "", "Writing helper.txt\n['a'] 3 0\n")
        .judge_source("hw.ipynb", &notebook(&cells))
        .gives("AC")
        .never_says("cell ");
}

#[test]
fn a_finding_names_its_cell() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::new();
    let cells = ["%matplotlib inline", "print('ok')\nsorted([])"];
    let outcome = lab
        .settings("[rules]\nforbid_functions = [\"sorted\"]\n")
        .judge_source("hw.ipynb", &notebook(&cells));
    outcome.says("Rule broken: hw.ipynb, cell 3, line 2: ");
    assert_eq!(
        outcome.submission()["findings"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn tests_import_a_notebook() {
    if !has_modules("pytest") {
        return;
    }
    let tests = "import unittest, decimal\nfrom hw import half\nclass T(unittest.TestCase):
    def test_a(self): self.assertEqual(half(4), decimal.Decimal(2))
    def test_b(self): self.assertEqual(half(0), 0)\n";
    let right = "def half(n):\n    return n / 2\nif __name__ == '__main__':\n    half = None";
    for framework in ["pytest", "unittest"] {
        let lab = Lab::empty();
        let suite =
            format!("[[suite]]\nname = \"unit\"\nframework = \"{framework}\"\nfiles = \"tests\"");
        lab.write("autograde.toml", format!("reference = \"right\"\n{suite}"))
            .write("tests/test_hw.py", tests)
            .write("right/hw.ipynb", notebook(&[right]))
            .write("work/decimal.ipynb", notebook(&["unused = 1"]))
            .write(
                "work/hw (1).ipynb",
                notebook(&["oops", "def half(n):\n    return 8 / n"]),
            );
        lab.run("run work")
            .gives("AC RE")
            .says("(at hw (1).ipynb, cell 3, line 2)")
            .says("hw (1).ipynb, cell 2, line 1: NameError");
    }
}

#[test]
fn a_file_beside_a_notebook_hides_no_standard_module() {
    if !has_modules("IPython") {
        return;
    }
    let cells = [
        "%%capture\nimport colorsys, helper\nword = helper.word(colorsys.ONE_THIRD)",
        "print(word)",
    ];
    let unit_test = "import unittest, hw\nclass T(unittest.TestCase):
    def test_a(self): self.assertEqual(hw.word, 'ok')\n";
    let otter_test =
        "test = {'name': 'q1', 'suites': [{'cases': [{'code': '>>> len(word)\\n2'}]}]}";
    let suite = |keys: &str| format!("[[suite]]\nname = 's'\nfiles = 'tests'\n{keys}");
    for (settings, file, text) in [
        (
            "[[case]]\nname = 'a'\ninput = ''\nexpected = 'ok'".to_owned(),
            "notes.txt",
            "",
        ),
        (
            suite("framework = 'unittest'\ntests = ['T.test_a']"),
            "tests/test_hw.py",
            unit_test,
        ),
        (suite("framework = 'otter'"), "tests/q1.py", otter_test),
    ] {
        let lab = Lab::empty();
        lab.write("autograde.toml", format!("time_limit = '30s'\n{settings}"))
            .write(file, text)
            .write("work/hw.ipynb", notebook(&cells))
            .write("work/helper.py", "def word(number): return 'ok'");
        for unused in ["code", "colorsys", "json", "traitlets", "notebook_cells"] {
            lab.write(&format!("work/{unused}.py"), "def unused(): pass");
        }
        lab.run("run work").gives("AC");
    }
}

#[test]
fn decorators_are_not_lost_with_a_reference_that_fails() {
    if !have(&["python3"]) {
        return;
    }
    let tests = "import unittest, hw
visibility = lambda word: lambda test: test
class T(unittest.TestCase):
    @visibility('hidden')
    def test_a(self): pass
    def test_b(self): self.fail()\n";
    let suite =
        "[[suite]]\nname = 's'\nframework = 'unittest'\nfiles = 'tests'\ntests = ['T.test_a']";
    Lab::empty()
        .write("autograde.toml", format!("reference = 'hw.ipynb'\n{suite}"))
        .write("tests/test_hw.py", tests)
        .judge_source("hw.ipynb", &notebook(&["1"]))
        .exits(2)
        .says("fails a test");
}

#[test]
fn the_habits_of_a_jupyter_kernel_do_no_harm() {
    if !has_modules("IPython matplotlib matplotlib_inline") {
        return;
    }
    let lab = Lab::empty();
    lab.write("autograde.toml", "time_limit = \"30s\"\n");
    let cells = [
        "display(1, display_id=True).update(2)\nprint(__IPYTHON__, type(get_ipython()).__name__)",
        "import matplotlib_inline\nmatplotlib_inline.backend_inline.set_matplotlib_formats('svg')",
        "%autosave 60\nword = 'a'\nprint(word)\n!pip install nothing && echo {word}b",
        "open('helper.py', 'w').write('K = 2')\nimport helper",
        "In [7]: print(helper.K, __import__('__main__').word)",
        "%%capture\n1 / 0",
    ];
    lab.case("1", "", "True ZMQInteractiveShell\na\nab\n2 a\n")
        .judge_source("hw.ipynb", &notebook(&cells))
        .gives("AC")
        .says("hw.ipynb, cell 7, line 1: ZeroDivisionError");
}

#[test]
fn an_imported_notebook_can_use_a_pool() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::empty();
    let suite = "name = 'unit'\nframework = 'unittest'\nfiles = 'test_hw.py'\ntests = ['T.test_a']";
    let test = "import unittest, hw\nclass T(unittest.TestCase):\n    def test_a(self): assert hw.doubled == [2]\n";
    let pool = "import multiprocessing\ndef f(x): return 2 * x\n\
        with multiprocessing.get_context('fork').Pool(1) as pool: doubled = pool.map(f, [1])";
    lab.write("autograde.toml", format!("[[suite]]\n{suite}\n"))
        .write("test_hw.py", test)
        .write("work/hw.ipynb", notebook(&[pool]))
        .run("run work")
        .gives("AC");
}
