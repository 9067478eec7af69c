import os
import re
import sys
from time import perf_counter

# The framework is imported before any of the student's files can be.
ROOT = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [it for it in sys.path if os.path.realpath(it) != os.path.realpath(ROOT)]
sys.dont_write_bytecode = True
RESULTS = os.environ.pop("AUTOGRADE_RESULTS")
results = open(RESULTS, "ab", buffering=0)
wanted = None
if os.path.exists(RESULTS + ".tests"):
    with open(RESULTS + ".tests", encoding="utf-8", newline="\n") as names:
        wanted = set(names.read().split("\n"))


def escaped(text):
    return text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n")


def tell(kind, name, message="", seconds=0):
    message = message.replace(ROOT + "/", "")[:4000]
    line = "%s\t%d\t%s\t%s\n" % (kind, seconds * 1e6, escaped(name), escaped(message))
    results.write(line.encode("utf-8", "replace"))


def is_wanted(name):
    return wanted is None or escaped(name) in wanted


def prefix_of(file):
    """Only several files need telling apart."""
    shared = os.path.commonpath([os.path.dirname(it) for it in TESTS]) or "."
    return os.path.relpath(file, shared)[:-3] + "/" if len(TESTS) > 1 else ""


def wanted_files():
    return [it for it in TESTS if wanted is None or any(name.startswith(prefix_of(it)) for name in wanted)]


def open_the_way():
    sys.path[:0] = [os.path.normpath(os.path.join(ROOT, it)) for it in ["."] + FOLDERS]
    sys.path.append(os.path.join(ROOT, MISNAMED))


def described(error):
    """The error, and the innermost line of the tests' or the student's that led to it."""
    import traceback

    text = "".join(traceback.format_exception_only(type(error), error)).strip()
    if isinstance(error, SyntaxError) and error.filename:
        return "%s\nat %s:%s" % (text.split("\n")[-1], error.filename, error.lineno)
    frames = traceback.extract_tb(error.__traceback__)
    is_loading = any(it.name == "<module>" and it.filename != __file__ for it in frames)
    if is_loading and (isinstance(error, (SystemExit, EOFError)) or "reading from stdin" in text):
        text = type(error).__name__ + ' on import; put the program\'s own code under `if __name__ == "__main__":`'
    frames = [it for it in frames if it.filename.startswith(ROOT) and it.filename != __file__]
    return text + "".join("\nat %s:%d" % (it.filename, it.lineno) for it in frames[-1:])


def finish(leave=os._exit):
    """Threads that the code left running do not hold the run up."""
    leave(0)


