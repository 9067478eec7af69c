import gc

# Loading pytest makes no garbage, and looking for some takes a tenth of a short run.
gc.disable()
import unittest
from fnmatch import fnmatch

import pytest
from _pytest.skipping import evaluate_xfail_marks

# The last would shuffle the tests.
UNUSED = "cacheprovider faulthandler junitxml pastebin stepwise setuponly setupplan randomly"

# What it says in place of the rest of a difference.
ADVICE = r"(?m)^ *(Use -v to get .*|\.\.\.Full output truncated.*)\n?|,? use '?-v+'? to show"
MAX_COMPARED = 3000


def lines_of(value):
    from pprint import pformat

    if isinstance(value, str):
        return [repr(it) for it in value[:MAX_COMPARED].splitlines(True)]
    return pformat(value)[:MAX_COMPARED].split("\n")


def whole_difference(left, right):
    """With `-vv` pytest would find it itself, but so slowly that a test could run out of time."""
    from difflib import unified_diff

    try:
        if any(hasattr(it, "__len__") and len(it) > MAX_COMPARED for it in (left, right)):
            return ""
        lines = list(unified_diff(lines_of(left), lines_of(right), lineterm=""))[3:]
    except Exception:
        return ""
    lines = ["..." if it.startswith("@@") else it[:1] + " " + it[1:] for it in lines]
    return "\n".join(["\nIn full, with - for the left side and + for the right:"] + lines) if lines else ""


def name_of(node):
    file, _, rest = node.nodeid.partition("::")
    path, bracket, values = rest.partition("[")
    return prefix_of(file) + path.replace("::", ".") + bracket + values if file in TESTS else ""


class Reporter:
    compared = None

    def pytest_assertrepr_compare(self, op, left, right):
        self.compared = (left, right) if op == "==" else None

    def explained(self, error):
        compared, self.compared = self.compared, None
        if not isinstance(error, AssertionError):
            return described(error) + stack_of(error)
        said = described(error)
        is_clipped = compared and ("..." in said or re.search(ADVICE, said))
        said = described(error, whole_difference(*compared)) if is_clipped else said
        return re.sub(ADVICE, "", said) + stack_of(error)

    def pytest_configure(self, config):
        patterns = config.getini("python_files")
        if patterns != ["test_*.py", "*_test.py"]:
            TESTS[:] = [it for it in STAFF if any(fnmatch("/" + it, "*/" + pattern) for pattern in patterns)] or TESTS
        config.args[:] = [os.path.join(ROOT, it) for it in wanted_files()]

    def pytest_sessionstart(self):
        gc.freeze()
        gc.enable()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        if isinstance(collector, pytest.Module) and collector.nodeid in TESTS:
            tell("enter", name_of(collector))
        # pytest lets an exit during an import end the whole run.
        error = (yield).excinfo
        if error:
            tell("broken", name_of(collector), self.explained(error[1]))

    def pytest_exception_interact(self, call, report):
        if report.when == "collect":
            error = call.excinfo.value
            # pytest wraps the error of an import in one of its own.
            is_wrapped = isinstance(error, pytest.Collector.CollectError)
            tell("broken", name_of(report), self.explained(is_wrapped and error.__cause__ or error))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = [it for it in items if is_wanted(name_of(it))]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        tell("prepare", name_of(item))
        self.compared = None
        self.kind, self.message, self.threads, started = "skip", "", running_threads(), perf_counter()
        if not (yield).excinfo:
            end_test(getattr(item, "function", None), self.kind, name_of(item), self.message, perf_counter() - started, self.threads)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item):
        self.threads = running_threads()
        tell("start", name_of(item))
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        report = (yield).get_result()
        if self.kind in ("fail", "error"):
            return
        if report.failed and call.excinfo:
            is_assertion = isinstance(call.excinfo.value, (AssertionError, pytest.fail.Exception))
            self.kind, self.message = "fail" if is_assertion else "error", self.explained(call.excinfo.value)
        elif report.failed:
            self.kind, self.message = "fail", report.longreprtext
        elif report.when == "call" and hasattr(report, "wasxfail") and report.skipped:
            # Only a strict one can fail, and so only that one counts.
            is_strict = getattr(evaluate_xfail_marks(item), "strict", False)
            self.kind = "pass" if is_strict else "skip"
        elif report.when == "call":
            self.kind = "pass" if report.passed else "skip"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            printed = report.capstdout + report.capstderr if report.failed else ""
            mark_output(name_of(report), printed if len(printed) < 4000 else printed[:2000] + printed[-2000:])
            # What pytest prints next is not the code's.
            mark_output("")
        # A subtest has a report of its own.
        if report.failed and self.kind not in ("fail", "error"):
            self.kind, self.message = "fail", report.longreprtext

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus):
        if exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR):
            real_exit(int(exitstatus))
        finish()


watch_assertions(unittest.TestCase, [it for it in vars(unittest.TestCase) if it.startswith(("assert", "fail", "run"))])
watch_assertions(pytest, ["approx", "raises", "fail", "warns"])
watch_assertions(pytest.Function, ["runtest"])
show_whole_differences(unittest)
extend_import_path()
# pytest looks for its settings from these paths upwards. A student's were left out.
sys.exit(pytest.main(
    ["--rootdir", ROOT, "--confcutdir", ROOT, "--continue-on-collection-errors", "--tb=line", "--capture=sys", "-q"]
    + ["-pno:" + it for it in UNUSED.split()] + sys.argv[1:] + ["--maxfail=0"] + [os.path.join(ROOT, it) for it in TESTS],
    plugins=[Reporter()],
))
