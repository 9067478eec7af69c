import os
import re
import sys
from time import perf_counter

# The framework is imported before any of the student's files can be.
ROOT = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [it for it in sys.path if os.path.realpath(it) != os.path.realpath(ROOT)]
sys.dont_write_bytecode = True
LOG, TAG = os.environ.pop("AUTOGRADE_LOG_FILE"), os.environ.pop("AUTOGRADE_TAG")
log, own_id, real_exit = open(LOG, "ab", buffering=0), os.getpid(), os._exit
first_output = open(os.dup(1), "wb", buffering=0)
MAX_MESSAGE, MAX_CALLS = 6000, 50
wanted = None
if os.path.exists(LOG + ".tests"):
    with open(LOG + ".tests", encoding="utf-8", newline="\n") as names:
        wanted = set(names.read().split("\n"))


def escaped(text):
    return text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n")


def tell(kind, name="", message="", seconds=0):
    message = message.replace(ROOT + "/", "")[:3 * MAX_MESSAGE]
    line = "%s\t%s\t%d\t%s\t%s\n" % (TAG, kind, seconds * 1e6, escaped(name), escaped(message))
    if os.getpid() == own_id:
        mark_output(name if kind == "start" else "")
        log.write(line.encode("utf-8", "replace"))


def mark_output(name, text=""):
    try:
        sys.__stdout__.flush()
        first_output.write(("\0%s%s\0%s" % (TAG, escaped(name), text)).encode("utf-8", "replace"))
    except Exception:
        pass  # The code may have closed either.


def exit_by_exception(status):
    if os.getpid() != own_id:
        real_exit(status)
    raise SystemExit(status)


if os.environ.pop("AUTOGRADE_CATCH_EXIT", None):
    os._exit = exit_by_exception


def is_wanted(name):
    return wanted is None or escaped(name) in wanted


def prefix_of(file):
    """Only several files need telling apart."""
    if len(TESTS) < 2:
        return ""
    shared = os.path.commonpath([os.path.dirname(it) for it in TESTS]) or "."
    return os.path.relpath(file, shared)[:-3] + "/"


def wanted_files():
    return [it for it in TESTS if wanted is None or any(name.startswith(prefix_of(it)) for name in wanted)]


def adapt_gradescope_utils():
    """Its check of the submitted files would look in Gradescope's folder."""
    try:
        from gradescope_utils.autograder_utils.files import check_submitted_files
        check_submitted_files.__defaults__ = (ROOT,)
    except ImportError:
        pass


def extend_import_path():
    if USES_GRADESCOPE_UTILS:
        adapt_gradescope_utils()
    sys.path[:0] = [os.path.normpath(os.path.join(ROOT, it)) for it in ["."] + FOLDERS]
    # The code may write a module to the working folder.
    sys.path += [os.path.join(ROOT, MISNAMED), os.getcwd()]


def place(file, line):
    """A notebook's cell stands in the place of a file."""
    return ("%s, line %d" if re.search(r", cell \d+$", file) else "%s:%d") % (file, line)


def described(error, more=""):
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
    return (text + more)[:MAX_MESSAGE] + "".join("\nat " + place(it.filename, it.lineno) for it in frames[-1:])


def stack_of(error):
    """To follow a failure's message. A long one loses its middle."""
    import traceback

    calls = [(frame.f_code.co_filename, line or 0, frame.f_code.co_name) for frame, line in traceback.walk_tb(error.__traceback__)]
    calls = [it for it in calls if it[0].startswith(ROOT)]
    del calls[5:-MAX_CALLS]
    return "\n\x1estack\n" + "".join('File "%s", line %d, in %s\n' % it for it in calls)


def show_whole_differences(unittest):
    """It works them out in any case."""
    unittest.TestCase.maxDiff = None
    unittest.util._MAX_LENGTH = 300


assertions = []


def watch_assertions(owner, names):
    assertions.extend((owner, name, getattr(owner, name)) for name in names)


def check_assertions():
    for owner, name, original in assertions:
        current = getattr(owner, name, None)
        if current is original:
            continue
        file = getattr(getattr(current, "__code__", None), "co_filename", "")
        # The staff and libraries may adapt the framework.
        is_library = os.path.isabs(file) and not file.startswith(ROOT)
        if not is_library and file[len(ROOT) + 1:] not in STAFF:
            tell("tampered", "", "%s.%s" % (owner.__name__, name))
            return assertions.clear()


def running_threads():
    """Those that are within the tests' or the student's code."""
    def is_within(frame):
        while frame and not frame.f_code.co_filename.startswith(ROOT):
            frame = frame.f_back
        return frame is not None

    return {thread for thread, frame in sys._current_frames().items() if is_within(frame)}


def apply_decorators(function, kind, name, message):
    """Tells what gradescope-utils' decorators have noted on a test, and returns how it counts."""
    for key in ("weight", "score", "visibility"):
        value = getattr(function, "__%s__" % key, None)
        if value is not None:
            tell(key, name, str(int(value) if isinstance(value, bool) else value))
    if kind not in ("fail", "error"):
        return kind, message
    # A test that has set its score keeps that, however it ends.
    has_score = getattr(function, "__score__", None) is not None
    return "fail" if has_score else kind, getattr(function, "__hide_errors__", None) or message


def end_test(function, kind, name, message, seconds, threads_before):
    check_assertions()
    if USES_GRADESCOPE_UTILS:
        kind, message = apply_decorators(function, kind, name, message)
    tell(kind, name, message, seconds)
    # A test that gave up on a thread would go on to slow down and disturb the others.
    if kind in ("fail", "error") and running_threads() - threads_before:
        real_exit(1)


def finish():
    """Threads that the code left running do not hold the run up."""
    tell("done")
    real_exit(0)


