import importlib
import unittest


def name_of(test):
    owner = type(test).__name__ + "."
    # The name of a generated test may hold a dot.
    _, has_owner, method = test.id().partition("." + owner)
    return prefix + (owner + method if has_owner else ".".join(test.id().split(".")[-2:]))


def tests_in(suite):
    for it in suite:
        yield from tests_in(it) if isinstance(it, unittest.TestSuite) else [it]


class Suite(unittest.TestSuite):
    def _handleClassSetUp(self, test, result):
        if type(test) is not result._previousTestClass:
            tell("enter", prefix + type(test).__name__ + ".")
        super()._handleClassSetUp(test, result)


class Reporter(unittest.TestResult):
    outcome = None

    def __init__(self):
        super().__init__()
        self.buffer = "-b" in sys.argv or "--buffer" in sys.argv

    def startTest(self, test):
        super().startTest(test)
        tell("start", name_of(test))
        self.outcome, self.started, self.threads = ("skip", ""), perf_counter(), running_threads()

    def stopTest(self, test):
        if self.outcome:
            kind, message = self.outcome
            method = getattr(test, getattr(test, "_testMethodName", ""), None)
            end_test(method, kind, name_of(test), message, perf_counter() - self.started, self.threads)
        self.outcome = None
        super().stopTest(test)

    def note(self, kind, message=""):
        if self.outcome[0] == "skip":
            self.outcome = kind, message

    def addSuccess(self, test):
        self.note("pass")

    def addExpectedFailure(self, test, error):
        self.note("pass")

    def addUnexpectedSuccess(self, test):
        self.note("fail", "unexpected success")

    def addFailure(self, test, error):
        self.addError(test, error)

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(test, error)

    def addError(self, test, error):
        if self.outcome:
            return self.note("fail" if isinstance(error[1], AssertionError) else "error", described(error[1]) + stack_of(error[1]))
        owner = re.match(r"\w+Class \(.*\.(\w+)\)", test.id())
        tell("broken", prefix + (owner[1] + "." if owner else ""), described(error[1]) + stack_of(error[1]))


watch_assertions(unittest.TestCase, [it for it in vars(unittest.TestCase) if it.startswith(("assert", "fail", "run"))])
watch_assertions(unittest, ["TestCase"])
show_whole_differences(unittest)
extend_import_path()
# As in unittest's discovery, all files are imported before any test runs.
suites = []
for file in wanted_files():
    prefix, folder = prefix_of(file), os.path.dirname(os.path.join(ROOT, file))
    while folder != ROOT and os.path.exists(os.path.join(folder, "__init__.py")):
        folder = os.path.dirname(folder)
    sys.path.insert(0, folder)
    tell("enter", prefix)
    try:
        module = importlib.import_module(os.path.relpath(os.path.join(ROOT, file), folder)[:-3].replace("/", "."))
        found = tests_in(unittest.defaultTestLoader.loadTestsFromModule(module))
        suites.append((prefix, Suite(it for it in found if is_wanted(name_of(it)))))
    except BaseException as error:
        tell("broken", prefix, described(error) + stack_of(error))
for prefix, suite in suites:
    tell("enter", prefix)
    suite.run(Reporter())
finish()
