import doctest
import inspect
import random
import textwrap

import notebook_otter


class Case:
    """A case of either format. It is also otter's decorator `test_case`."""

    def __init__(self, name=None, points=None, hidden=False, success_message=None, failure_message=None):
        self.name, self.points, self.hidden, self.failure_message = name, points, hidden, failure_message
        self.function = lambda: None

    def __call__(self, function):
        self.function = function
        return self

    def run(self, namespace):
        names = inspect.signature(self.function).parameters
        try:
            self.function(**{name: namespace if name == "env" else namespace.get(name) for name in names})
        except BaseException as error:
            return failure_of(error, self.line_that_raised(error))
        return "pass", ""

    def line_that_raised(self, error):
        import traceback

        frames = traceback.extract_tb(error.__traceback__)
        return (frames[1].line or "") if len(frames) > 1 else ""


class DoctestCase(Case):
    def __init__(self, keys):
        super().__init__(keys.get("name"), keys.get("points"), keys.get("hidden", True), None, keys.get("failure_message"))
        self.code = textwrap.dedent(keys["code"])
        # A mistake in these is the staff's, and must show before any student is graded.
        self.examples = doctest.DocTestParser().get_examples(self.code)
        for example in self.examples:
            if example.exc_msg is None:
                try:
                    compile(example.source, "doctest", "single")
                except SyntaxError as error:
                    raise SyntaxError("%s in `%s`" % (error.msg, example.source.strip())) from None

    def run(self, namespace):
        runner = FirstFailure(verbose=False)
        # The examples get a copy of the namespace.
        runner.run(doctest.DocTest(self.examples, namespace, self.name, None, None, self.code), clear_globs=False)
        return runner.failure or ("pass", "")


class FirstFailure(doctest.DocTestRunner):
    failure = None

    def report_failure(self, out, test, example, got):
        texts = [example.source, example.want, got]
        code, want, got = [text.strip() or "nothing" for text in texts]
        if any("\n" in text for text in (code, want, got)):
            message = "the output is not as expected\n%s\nExpected:\n%s\nGot:\n%s" % (code, want, got)
        else:
            message = "`%s` gives %s, not %s" % (code, got, want)
        self.failure = self.failure or ("fail", message)

    def report_unexpected_exception(self, out, test, example, error):
        self.failure = self.failure or failure_of(error[1], example.source)


class Question:
    """Each of its `tests` is a name and the cases that must all pass."""

    def __init__(self, name, cases, points, is_all_or_nothing):
        share_points(cases, points)
        self.name, self.tests, self.results = name, {}, None
        for number, case in enumerate(cases, 1):
            own = case.name or "%s - %d" % (name, number)
            case.name = own if own.startswith(name) else "%s - %s" % (name, own)
            if case.name in self.tests:
                case.name += " (%d)" % number
            self.tests[case.name] = [case]
        if is_all_or_nothing:
            self.tests = {name: cases}

    def check(self, namespace):
        """Of several checks, the last counts."""
        self.results = {}
        for name in filter(is_wanted, self.tests):
            notebook_cells.start_ipython_if_used()
            tell("start", name)
            started, failures = perf_counter(), []
            for case in self.tests[name]:
                with notebook_cells.event_loop_running():
                    kind, message = case.run(namespace)
                if kind != "pass":
                    failures.append((kind, ("%s\n%s" % (message, case.failure_message or "")).strip()))
            kind, message = failures[0] if failures else ("pass", "")
            check_assertions()
            self.results[name] = kind, message, perf_counter() - started


def share_points(cases, total):
    """Gives points to the cases that state none, by otter's rules."""
    if isinstance(total, list):
        if len(total) != len(cases):
            raise ValueError("the list of points is not as long as that of the cases")
        for case, points in zip(cases, total):
            case.points = points
        total = None
    stated = sum(case.points or 0 for case in cases)
    if total is None:
        total = stated if any(case.points for case in cases) else 1
    if stated > total:
        raise ValueError("the cases have more points than their question")
    others = [case for case in cases if case.points is None]
    for case in others:
        case.points = (total - stated) / len(others)


def question_of_dict(test):
    (suite,) = test["suites"]
    if suite.get("type", "doctest") != "doctest" or suite.get("setup") or suite.get("teardown"):
        raise ValueError("otter runs only doctests without a setup or a teardown")
    cases = [DoctestCase(keys) for keys in suite["cases"]]
    return Question(test["name"], cases, test.get("points"), test.get("all_or_nothing"))


def question_of_code(code, file):
    names = {}
    exec(compile(code, file, "exec"), names)
    if names.get("OK_FORMAT", "test" in names):
        return question_of_dict(names["test"])
    cases = [value for value in names.values() if isinstance(value, Case)]
    return Question(names["name"], cases, names.get("points"), names.get("all_or_nothing"))


def read_questions():
    """By the name that `grader.check` is given."""
    found = {}
    for file in sorted(os.listdir(TESTS_PATH)):
        path = os.path.join(TESTS_PATH, file)
        try:
            if file.endswith(".py"):
                with open(path, "rb") as code:
                    found[file[:-3]] = question_of_code(code.read(), path)
            elif file != "otter_config.json":
                for key, test in sorted(read_json(file)["tests"].items()):
                    found[key] = question_of_dict(test) if isinstance(test, dict) else question_of_code(test, key)
        except Exception as error:
            tell("broken", "", "%s\nin %s" % (notebook_cells.described(error)[0], file))
            finish()
    return found


class Notebook(notebook_otter.IdleNotebook):
    """The `otter.Notebook` that the student's notebook sees."""

    def check(self, question, global_env=None):
        if question in questions:
            questions[question].check(sys._getframe(1).f_globals if global_env is None else global_env)
            if current_cell:
                announce(current_cell)


def seed(namespace):
    if config.get("seed") is None:
        return
    if config.get("seed_variable"):
        namespace[config["seed_variable"]] = config["seed"]
    else:
        numpy.random.seed(config["seed"])
        random.seed(config["seed"])


def run_and_check(path):
    global current_cell
    namespace = notebook_cells.new_main_namespace()
    for cell in notebook_cells.cells_of(path):
        if notebook_otter.is_ignored(cell):
            continue
        current_cell, marks = cell, notebook_otter.marks_of(cell)
        if cell["cell_type"] == "code" and not cell["source"].startswith("%%"):
            seed(namespace)
        run_students_cell(cell, namespace)
        if isinstance(marks.get("tests"), list):
            seed(namespace)
            for question in marks["tests"]:
                Notebook().check(str(question), namespace)
    current_cell = None
    for question in questions.values():
        if question.results is None:
            question.check(namespace)


def tell_results():
    tests = [(name, cases, question.results or {}) for question in questions.values() for name, cases in question.tests.items()]
    total = sum(case.points for _, cases, _ in tests for case in cases)
    scale = config["points_possible"] / total if total and config.get("points_possible") is not None else 1
    hidden = "after_published" if config.get("show_hidden") else "hidden"
    for name, cases, results in tests:
        if is_wanted(name):
            visibility = hidden if any(case.hidden for case in cases) else "visible"
            tell_result(name, scale * sum(case.points for case in cases), visibility, *results.get(name, ["fail"]))


((_, notebook),) = NOTEBOOKS
has_config = os.path.exists(os.path.join(TESTS_PATH, "otter_config.json"))
config, current_cell = read_json("otter_config.json") if has_config else {}, None
if config.get("seed") is not None and not config.get("seed_variable"):
    try:
        import numpy
    except ImportError as error:
        tell("broken", "", "%s\nthe `seed` of otter_config.json needs it" % described(error))
        finish()
watch_assertions(doctest.DocTestRunner, ["run"])
watch_assertions(doctest.OutputChecker, ["check_output"])
notebook_otter.provide(Notebook, Case)
enter_folder_of(notebook)
questions = read_questions()
if notebook:
    run_and_check(os.path.join(ROOT, notebook))
tell_results()
finish()
