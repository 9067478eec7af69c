import gc

# Loading pytest makes no garbage, and looking for some takes a tenth of a short run.
gc.disable()
import pytest

UNUSED = "cacheprovider faulthandler junitxml pastebin stepwise setuponly setupplan"


def name_of(node):
    file, _, rest = node.nodeid.partition("::")
    path, bracket, values = rest.partition("[")
    return prefix_of(file) + path.replace("::", ".") + bracket + values if file in TESTS else ""


class Reporter:
    def pytest_sessionstart(self):
        gc.freeze()
        gc.enable()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = [it for it in items if is_wanted(name_of(it))]

    def pytest_exception_interact(self, call, report):
        if report.when == "collect":
            error = call.excinfo.value
            # pytest wraps the error of an import in one of its own.
            is_wrapped = isinstance(error, pytest.Collector.CollectError)
            tell("broken", name_of(report), described(is_wrapped and error.__cause__ or error))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        tell("start", name_of(item))
        self.kind, self.message, started = "skip", "", perf_counter()
        self.has_failed = False
        if not (yield).excinfo:
            tell(self.kind, name_of(item), self.message, perf_counter() - started)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call):
        report = (yield).get_result()
        if report.failed and not self.has_failed and call.excinfo:
            error = call.excinfo.value
            is_assertion = isinstance(error, (AssertionError, pytest.fail.Exception))
            self.kind, self.message = "fail" if is_assertion else "error", described(error)
            self.has_failed = True

    def pytest_runtest_logreport(self, report):
        if self.has_failed:
            return
        if report.failed:
            self.kind, self.message, self.has_failed = "fail", report.longreprtext, True
        elif report.when == "call":
            self.kind = "pass" if report.passed else "skip"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        is_file = isinstance(collector, pytest.Module) and collector.nodeid in TESTS
        if is_file:
            tell("load", name_of(collector))
        # pytest lets an exit during an import end the whole run.
        error = (yield).excinfo
        if is_file:
            tell("loaded", name_of(collector))
        if error:
            tell("broken", name_of(collector), described(error[1]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self):
        finish()


open_the_way()
# A student's settings were left out, so any that lie here are the staff's.
near = [os.path.join(ROOT, folder, name) for folder in [os.path.dirname(it) for it in TESTS[:1]] + [""]
        for name in ["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]]
settings = next(filter(os.path.exists, near), os.devnull)
pytest.main(
    ["-c", settings, "--rootdir", ROOT, "--confcutdir", ROOT,
     "--continue-on-collection-errors", "--maxfail=0", "--tb=short", "--capture=sys", "-q"]
    + ["-pno:" + it for it in UNUSED.split()] + sys.argv[1:] + [os.path.join(ROOT, it) for it in wanted_files()],
    plugins=[Reporter()],
)
