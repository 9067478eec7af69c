"""Runs a notebook's cells as Jupyter would, in this process. Each goes through `run_cell`."""
import notebook_path  # It decides where the others are found.

import __future__
import ast
import builtins
import contextlib
import io
import json
import linecache
import os
import re
import sys

IS_COROUTINE = 0x80
# Nothing can be installed here, and there is no screen.
INSTALLERS = ["pip", "pip3", "conda", "mamba", "uv", "apt", "apt-get"]
IGNORED_MAGIC = re.compile(
    r"([ \t]*)(?:%(?:matplotlib|config InlineBackend)\b|(?:% ?|! ?(?:sudo (?:-\w+ )*)?(?:\S+ -m )?|(?=\w+ install ))"
    r"(?:" + "|".join(INSTALLERS) + r")\b)(?!.*(?:;|&&))(?:.*\\\n)*.*"
)
MAGIC = re.compile(r"(?m)^\s*(?:[%!?]|>>> |pip3? |(?:cd|ls|cat|mkdir|run|time) )|=\s*[%!]|\w\?+\s*$")
# These are about the sandbox, and no student has caused them.
NOISE = re.compile(r"(?m)^(?:Fontconfig (?:error|warning)|Matplotlib (?:is building|created a temporary)).*\n(?:\t/.*\n)*")
MAX_PLOT_PIXELS = 1400
# Replacing `__main__` must not free the script that is running.
script = sys.modules["__main__"]
event_loop = None
# A magic such as `%%capture` runs code, and only shows its error.
shown_errors = []
# Where `!command` writes its errors, if not to standard error.
shell_errors = None
# IPython's history of the cells, and of their values by number.
In, Out = [""], {}


def show(value):
    """Gets all that Jupyter would draw below a cell, apart from printed text."""


def show_figures():
    # Not through pyplot, whose functions students overwrite by mistake.
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    for manager in helpers.Gcf.get_all_fig_managers() if helpers else []:
        helpers.Gcf.destroy(manager)
        show(manager.canvas.figure)


def png_of(value):
    """None unless it is a figure."""
    figures = sys.modules.get("matplotlib.figure")
    if not figures or not isinstance(value, figures.Figure):
        return None
    png = io.BytesIO()
    dpi = min(value.dpi, MAX_PLOT_PIXELS / max(value.get_size_inches()))
    value.savefig(png, format="png", dpi=dpi, bbox_inches="tight")
    return png.getvalue()


def run_cell(name, source, namespace):
    """Returns the value of the cell's last expression, and the error that stopped it, if any."""
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    Shell.namespace = namespace
    namespace.pop("__warningregistry__", None)  # Each cell repeats a warning.
    main = sys.modules["__main__"]
    shown_errors.clear()
    try:
        start_ipython_if_used(source)
        remember_input(source, namespace)
        if re.search(r"\basyncio\b", source):
            __import__("asyncio")
        value = evaluate(name, source, namespace)
        if value is not None:
            show(value)
            remember_value(value, namespace)
        let_tasks_run()
        return value, shown_errors[0] if shown_errors else None
    except BaseException as error:
        return None, error
    finally:
        # A library may have started a shell of its own, which replaces this.
        sys.modules["__main__"] = main
        show_figures()


def remember_input(source, namespace):
    if not source.strip():
        return
    for name, history in ("In", In), ("_ih", In), ("Out", Out), ("_oh", Out):
        namespace.setdefault(name, history)
    namespace.update(zip(["_i", "_ii", "_iii"], In[:-4:-1] + ["", ""]))
    namespace["_i%d" % len(In)] = source
    In.append(source.rstrip("\n"))


def remember_value(value, namespace):
    Out[len(In) - 1] = namespace["_%d" % (len(In) - 1)] = value
    builtins._, builtins.__, builtins.___ = value, builtins._, builtins.__


def has_shown_value():
    """Whether the cell that is running has."""
    return len(In) - 1 in Out


def evaluate(name, source, namespace):
    tree = parse(name, source)
    has_value = tree.body and isinstance(tree.body[-1], ast.Expr) and not re.search(r";\s*(?:#.*)?\s*\Z", source)
    last = ast.Expression(tree.body.pop().value) if has_value else None
    execute(tree, name, "exec", namespace)
    return last and execute(last, name, "eval", namespace)


def parse(name, source):
    # A pasted prompt is valid Python, with another meaning.
    source = re.sub(r"\AIn \[\d+\]: ", "", source)
    try:
        return ast.parse(source, name)
    except SyntaxError:
        pass
    # Each step keeps the numbers of the lines.
    code = source.lstrip()
    blank_lines, _, margin = source[: len(source) - len(code)].rpartition("\n")
    start = "\n" * source[: len(blank_lines) + 1].count("\n")
    code = code.replace("\n" + margin, "\n")
    while True:
        try:
            return ast.parse(start + code, name)
        except SyntaxError as error:
            # Only a line that Python refuses is a magic. One within a string stays as it is.
            before = code.split("\n")[: (error.lineno or 1) - 1 - len(start)]
            magic = IGNORED_MAGIC.match(code, sum(len(line) + 1 for line in before))
            if magic:
                code = code[: magic.start()] + in_place_of_magic(magic) + code[magic.end() :]
            elif MAGIC.search(code):
                break
            else:
                raise
    return ast.parse(start + Shell().transform_cell(code), name)


def in_place_of_magic(found):
    is_for_plots = found[0].lstrip().startswith("%matplotlib")
    statement = '__import__("notebook_cells").load_pyplot()' if is_for_plots else "pass"
    return found[1] + statement + "\n" * found[0].count("\n")


def load_pyplot():
    """After `%matplotlib`, code may use `matplotlib.pyplot` without importing it."""
    try:
        import matplotlib.pyplot
    except ImportError:
        pass


def execute(tree, name, mode, namespace):
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    if namespace.get("annotations") is __future__.annotations:
        flags |= __future__.annotations.compiler_flag
    code = compile(tree, name, mode, flags, dont_inherit=True)
    if code.co_flags & IS_COROUTINE:
        return get_event_loop().run_until_complete(eval(code, namespace))
    with event_loop_running():
        return eval(code, namespace)


def get_event_loop():
    global event_loop
    event_loop = event_loop or __import__("asyncio").new_event_loop()
    return event_loop


@contextlib.contextmanager
def event_loop_running():
    """A kernel runs each cell within its loop. In a real task, a cell's context variables would be lost."""
    asyncio = sys.modules.get("asyncio")
    if not asyncio or asyncio._get_running_loop():
        yield
        return
    loop = get_event_loop()
    loop._thread_id = __import__("threading").get_ident()
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        loop._thread_id = None
        asyncio._set_running_loop(None)


def let_tasks_run():
    """As they do while a kernel waits for the next cell."""
    asyncio = sys.modules.get("asyncio")
    if event_loop and asyncio and not asyncio._get_running_loop():
        event_loop.run_until_complete(asyncio.sleep(0.01 if asyncio.all_tasks(event_loop) else 0))


class Shell:
    """What `get_ipython()` gives. IPython is slow to load, so that waits for the first use."""

    kernel = None  # By this, pandas knows that it is in a notebook.
    namespace = {}

    def __getattr__(self, name):
        # Jupyter has loaded IPython before a student's `decorator.py` could get in its way.
        path, sys.path = sys.path, notebook_path.libraries()
        try:
            from notebook_ipython import shell_for

            return getattr(shell_for(Shell.namespace), name)
        finally:
            sys.path = path


def start_ipython_if_used(source=""):
    """Without a shell, IPython's `display` would print."""
    if "IPython" in sys.modules or re.search(r"(?m)^\s*(?:from|import) (?:IPython|ipywidgets)\b", source):
        Shell().user_ns


class DisplayHandle:
    def display(self, value, **options):
        show(value)

    update = display


def display(*values, display_id=None, **options):
    for value in values:
        show(value)
    return DisplayHandle() if display_id else None


def described(error):
    """The error on one line, and then the innermost line of a cell that led to it."""
    import traceback

    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno or 1))
    places = [(os.path.basename(file), line) for file, line in frames if re.search(r", cell \d+$", file)]
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = ""
    text = "%s: %s" % (type(error).__name__, " ".join(str(message).split())[:300])
    return text.rstrip(": "), places[-1] if places else None


def report(error, name):
    """The grader reads this from standard error, past any capturing of `sys.stderr`."""
    text, place = described(error)
    file, line = place or (os.path.basename(name), 1)
    os.write(2, ("%s\nat %s, line %d\n" % (text, file, line)).encode("utf-8", "replace"))


def cells_of(path):
    """Each cell gets a `name`, which tracebacks show in place of a file's."""
    with open(path, encoding="utf-8") as file:
        cells = json.load(file)["cells"]
    return [dict(cell, name="%s, cell %d" % (path, number)) for number, cell in enumerate(cells, 1)]


def has_tag(cell, tag):
    tags = cell["metadata"].get("tags")
    return isinstance(tags, list) and tag in tags


def is_to_run(cell):
    return cell["cell_type"] == "code" and not has_tag(cell, "skip-execution")


def run_notebook(path, namespace):
    notebook_path.add(os.getcwd())
    if "AUTOGRADE_RECORD_OUTPUTS" in os.environ:
        return __import__("notebook_outputs").run_and_record(path, namespace)
    if namespace.get("__spec__"):
        # Otherwise a thread that pickles one of its functions would wait for the import to end.
        namespace["__spec__"]._initializing = False
    for cell in filter(is_to_run, cells_of(path)):
        _, error = run_cell(cell["name"], cell["source"], namespace)
        if isinstance(error, SystemExit) and namespace["__name__"] == "__main__":
            raise error
        if error is not None:
            report(error, cell["name"])


def new_main_namespace():
    sys.modules["__main__"] = type(sys)("__main__")
    return vars(sys.modules["__main__"])


def run_as_program(path):
    sys.argv[0] = path
    notebook_path.use_only(os.path.dirname(path))
    run_notebook(path, new_main_namespace())


builtins._ = builtins.__ = builtins.___ = ""
builtins.display, builtins.get_ipython = display, Shell
# Code tells by these that it is in a notebook.
builtins.__IPYTHON__, Shell.__name__ = True, "ZMQInteractiveShell"
sys.setrecursionlimit(max(sys.getrecursionlimit(), 3000))  # As in Jupyter.
os.environ["MPLBACKEND"] = "module://notebook_plots"
# What was loaded before this file has missed those settings.
if "matplotlib" in sys.modules:
    sys.modules["matplotlib"].use(os.environ["MPLBACKEND"])
if "pandas" in sys.modules:
    sys.modules["pandas"].set_option("display.max_columns", 20)
