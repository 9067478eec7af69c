import tempfile

# The exit status of a process that has run its notebook to the end.
WHOLE = 113
MAX_ERROR_BYTES = 1 << 16


class Errors(Discarded):
    """Standard error, of which any in a test costs its points. Child processes write to the same file."""

    def __init__(self):
        self.file = tempfile.TemporaryFile(buffering=0)

    def write(self, data):
        if self.file.tell() < MAX_ERROR_BYTES:
            self.file.write(data[:MAX_ERROR_BYTES])
        return len(data)

    def draw(self, value):
        """Drawing a figure may warn or fail. nbgrader reads no further than a cell's value."""
        try:
            if not notebook_cells.has_shown_value():
                notebook_cells.png_of(value)
        except Exception as error:
            self.write(repr(error).encode())

    def __enter__(self):
        self.file.truncate(0)
        self.file.seek(0)
        self.saved = os.dup(2), notebook_cells.show
        os.dup2(self.file.fileno(), 2)
        notebook_cells.show = self.draw

    def __exit__(self, *error):
        stderr, notebook_cells.show = self.saved
        os.dup2(stderr, 2)
        os.close(stderr)

    def are_written(self):
        text = os.pread(self.file.fileno(), MAX_ERROR_BYTES, 0).decode("utf-8", "replace")
        return bool(notebook_cells.NOISE.sub("", text))


def id_of(cell):
    marks = cell["metadata"].get("nbgrader")
    return str(marks.get("grade_id")) if isinstance(marks, dict) else None


def with_staff_cells(cells, staff):
    """Of cells with one id, the last is the real one. A missing test comes before the next that is there."""
    real = {id_of(cell): cell for cell in cells}
    missing = []
    for given in staff:
        cell = real.get(given["id"])
        if cell is None:
            if given["points"] is not None:
                missing.append(dict(given, name="test " + given["id"]))
            continue
        cell.update({key: value for key, value in given.items() if value is not None}, restored=missing)
        missing = []
    return [each for cell in cells for each in cell.get("restored", []) + [cell]] + missing


def score_of(value, points):
    """A test that ends in a number gives that much."""
    try:
        score = float(repr(value))
    except Exception:
        return points
    return min(score, points) if score >= 0 else points


def run_test(name, cell, namespace):
    tell("start", name)
    started = perf_counter()
    with errors:
        value, error = notebook_cells.run_cell(cell["name"], cell["source"], namespace)
    if error is not None:
        return (*failure_of(error), perf_counter() - started)
    if errors.are_written():
        return "fail", "the test printed a warning or an error, for which nbgrader gives no points", perf_counter() - started
    tell("score", name, repr(score_of(value, cell["points"])))
    return "pass", "", perf_counter() - started


def grade(title, notebook):
    global errors
    enter_folder_of(notebook)
    errors = Errors()
    sys.stderr = text_stream(errors)
    namespace = notebook_cells.new_main_namespace()
    own_cells = notebook_cells.cells_of(os.path.join(ROOT, notebook)) if notebook else []
    for cell in with_staff_cells(own_cells, read_json(title + ".ipynb")):
        if cell.get("points") is None:
            run_students_cell(cell, namespace)
            continue
        name = cell["id"] if len(NOTEBOOKS) == 1 else "%s/%s" % (title, cell["id"])
        if is_wanted(name):
            result = run_test(name, cell, namespace) if notebook else ("fail", title + ".ipynb was not handed in")
            tell_result(name, cell["points"], "hidden" if cell["is_hidden"] else "visible", *result)


os.environ["NBGRADER_EXECUTION"] = "autograde"
# Each notebook has a process of its own, as it has a kernel of its own in nbgrader.
for title, notebook in NOTEBOOKS[:-1]:
    child = os.fork()
    if child == 0:
        own_id = os.getpid()
        try:
            grade(title, notebook)
            real_exit(WHOLE)
        finally:
            real_exit(1)
    _, status = os.waitpid(child, 0)
    if not os.WIFEXITED(status) or os.WEXITSTATUS(status) != WHOLE:
        real_exit(1)
grade(*NOTEBOOKS[-1])
finish()
