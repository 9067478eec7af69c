"""What a notebook sees of otter, both when it is graded and when its outputs are recorded."""
import sys

import notebook_cells

VERSION = "7.0.0"
MODULES = """api assign check check.logs check.notebook check.utils cli execute export export.exporters generate grade
    plugins run test_files utils version""".split()


class IdleNotebook:
    """An `otter.Notebook` without tests. While otter grades, only `check` does anything."""

    def __init__(self, *arguments, **options):
        pass

    check = check_all = export = to_pdf = add_plugin_files = run_plugin = __init__


def idle_test_case(*arguments, **options):
    return lambda function: function


class Module(type(sys)):
    """Any name can be imported from it. To call one that is not provided sends the student to review."""

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)

        def missing(*arguments, **options):
            raise ModuleNotFoundError("No module named %r" % self.__name__)

        return missing


def provide(notebook=IdleNotebook, test_case=idle_test_case):
    otter = sys.modules["otter"] = type(sys)("otter")
    otter.__path__ = []
    for name in MODULES:
        module = sys.modules["otter." + name] = Module("otter." + name)
        package, _, own_name = module.__name__.rpartition(".")
        setattr(sys.modules[package], own_name, module)
    otter.Notebook = otter.check.Notebook = otter.check.notebook.Notebook = notebook
    otter.__version__ = otter.version.__version__ = VERSION
    otter.logs, otter.test_files.test_case = otter.check.logs, test_case
    otter.export.export_notebook = lambda *arguments, **options: None


def marks_of(cell):
    marks = cell["metadata"].get("otter")
    return marks if isinstance(marks, dict) else {}


def is_ignored(cell):
    return marks_of(cell).get("ignore") or notebook_cells.has_tag(cell, "otter_ignore")
