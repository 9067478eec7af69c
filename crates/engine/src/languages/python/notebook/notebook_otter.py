"""What a notebook sees of otter, both when it is graded and when its outputs are recorded."""
import sys

import notebook_cells


class IdleNotebook:
    """An `otter.Notebook` without tests. While otter grades, only `check` does anything."""

    def __init__(self, *arguments, **options):
        pass

    check = check_all = export = to_pdf = add_plugin_files = run_plugin = __init__


def idle_test_case(*arguments, **options):
    return lambda function: function


def provide(notebook=IdleNotebook, test_case=idle_test_case):
    otter, test_files = type(sys)("otter"), type(sys)("otter.test_files")
    otter.Notebook, otter.test_files, otter.__path__, test_files.test_case = notebook, test_files, [], test_case
    sys.modules.update({"otter": otter, "otter.test_files": test_files})


def marks_of(cell):
    marks = cell["metadata"].get("otter")
    return marks if isinstance(marks, dict) else {}


def is_ignored(cell):
    return marks_of(cell).get("ignore") or notebook_cells.has_tag(cell, "otter_ignore")
