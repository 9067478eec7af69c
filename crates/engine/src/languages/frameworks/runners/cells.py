import io
import json

sys.path.insert(0, os.path.join(ROOT, SUPPORT_FOLDER))
import notebook_cells
import notebook_path

TESTS_PATH = os.path.join(ROOT, TESTS_FOLDER)
STAFF = []
NOWHERE = os.open(os.devnull, os.O_WRONLY)
is_cut_short = False


class Discarded(io.RawIOBase):
    """What a notebook prints decides nothing, and so has no limit."""

    def writable(self):
        return True

    def fileno(self):
        return NOWHERE

    def write(self, data):
        return len(data)


def text_stream(raw):
    return io.TextIOWrapper(raw, "utf-8", "replace", write_through=True)


def read_json(name):
    with open(os.path.join(TESTS_PATH, name), encoding="utf-8-sig") as file:
        return json.load(file)


def enter_folder_of(notebook):
    """As in Jupyter, data and modules are found beside the notebook."""
    os.chdir(os.path.dirname(notebook) or ".")
    notebook_path.use_only(os.getcwd())
    sys.stdout, sys.stderr = text_stream(Discarded()), text_stream(Discarded())
    notebook_cells.shell_errors = NOWHERE


def announce(cell):
    """False for a cell that is left out, as a limit was broken in an earlier start."""
    global is_cut_short
    name, lines = os.path.basename(cell["name"]), wanted or ()
    is_cut_short |= "before " + escaped(name) in lines
    if is_cut_short or "without " + escaped(name) in lines:
        return False
    tell("cell", name)
    return True


def run_students_cell(cell, namespace):
    if notebook_cells.is_to_run(cell) and announce(cell):
        _, error = notebook_cells.run_cell(cell["name"], cell["source"], namespace)
        if error is not None:
            notebook_cells.report(error, cell["name"])


def failure_of(error, more=""):
    """The kind and the message of a test that has raised `error`."""
    text, place = notebook_cells.described(error)
    if place:
        text += " (at %s, line %d)" % place
    return "fail" if isinstance(error, AssertionError) else "error", (text + "\n" + more).strip()


def tell_result(name, points, visibility, kind, message="", seconds=0):
    tell("weight", name, repr(points))
    tell("visibility", name, visibility)
    tell(kind, name, message, seconds)


