"""Halts the interpreter at the end of its start, and lets a fork of it go on for each run.

It is loaded as `sitecustomize`, and gives way to the real one. `MODULES` are those to load first.
"""
import _signal
import _weakref
import atexit
import gc
import os
import sys

CHANNEL, WORDS = 47, 3
MAIN = sys.modules["__main__"]
FEW_OBJECTS = 50_000
TOOL = 4  # Python reserves this id of `sys.monitoring` for no kind of tool.
returned = []


def hide_own_folder():
    sys.path_importer_cache.pop(sys.path.pop(0), None)
    _, has_rest, rest = os.environ.pop("PYTHONPATH").partition(":")
    if has_rest:
        os.environ["PYTHONPATH"] = rest


def load_real_sitecustomize():
    """Returns the error that tells `site` that there is none."""
    del sys.modules["sitecustomize"]
    try:
        import sitecustomize
    except ImportError as error:
        return error


def load_modules():
    """Returns the names of the files that would have changed what is loaded."""
    before = set(sys.modules)
    gc.disable()
    for name in MODULES:
        __import__(name)
    # A collection would copy every page that it visits into the child.
    gc.freeze()
    gc.enable()
    new = {name.partition(".")[0] for name in set(sys.modules) - before}
    return new | {"matplotlibrc"} if "matplotlib" in new else new


def end_run():
    """The last of the exit handlers. Taking the interpreter apart is two thirds of a short run."""
    try:
        if not has_older_handler and has_reached_its_end() and nothing_sees_teardown():
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)
    except Exception:
        pass
    gc.unfreeze()


def has_reached_its_end():
    """Otherwise only the interpreter knows the exit status."""
    if sys.version_info >= (3, 12):
        return bool(returned)
    # These releases remove `__file__` afterwards unless the program exits, and keep an uncaught error.
    return sys.modules["__main__"] is MAIN and not hasattr(MAIN, "__file__") and not hasattr(sys, "last_value")


def watch_for_return(monitoring):
    def on_start(code, offset):
        if code.co_filename == sys.argv[0]:
            monitoring.set_events(TOOL, 0)
            monitoring.set_local_events(TOOL, code, monitoring.events.PY_RETURN)

    monitoring.use_tool_id(TOOL, "autograde")
    monitoring.register_callback(TOOL, monitoring.events.PY_START, on_start)
    monitoring.register_callback(TOOL, monitoring.events.PY_RETURN, lambda *event: returned.append(True))
    monitoring.set_events(TOOL, monitoring.events.PY_START)


def nothing_sees_teardown():
    """Open files, generators and `__del__` would, and so might a weak reference or a library."""
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        return False
    if sys.getallocatedblocks() > blocks_at_fork + FEW_OBJECTS:
        return False
    new_modules = {name.partition(".")[0] for name in sys.modules.keys() - modules_at_start}
    if new_modules & {"ctypes", "sqlite3"} or not new_modules <= sys.stdlib_module_names:
        return False
    objects = gc.get_objects()
    if any(type(it) is _weakref.ref and hasattr(it.__callback__, "__code__") for it in objects):
        return False
    return not any(hasattr(kind, "__del__") for kind in set(map(type, objects)))


def fork_for_each_run(loaded):
    if MODULES:
        # A library such as OpenBLAS ends its threads at the first fork.
        if os.fork() == 0:
            os._exit(0)
        os.wait()
    sys.stdout.flush()
    os.write(CHANNEL, (" ".join(loaded) + "\n").encode())
    os.kill(os.getpid(), _signal.SIGSTOP)
    while os.fork():
        pass


def become_own_run():
    words = os.read(WORDS, 1 << 16).split(b"\0")[:-1]
    os.close(WORDS)
    end = words.index(b"")
    for variable in words[:end]:
        name, _, value = variable.partition(b"=")
        os.environb[name] = value
    arguments = [os.fsdecode(word) for word in words[end + 1:]]
    sys.argv.extend(arguments)
    getattr(sys, "orig_argv", []).extend(arguments)
    # The standard `random` does this by itself.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


hide_own_folder()
no_sitecustomize = load_real_sitecustomize()
modules_at_start = set(sys.modules)
# A handler that is older than this one would be cut off.
has_older_handler = atexit._ncallbacks() > 0
atexit.register(end_run)
loaded = load_modules()
blocks_at_fork = sys.getallocatedblocks()
fork_for_each_run(loaded)
become_own_run()
if sys.version_info >= (3, 12):
    watch_for_return(sys.monitoring)
if no_sitecustomize:
    raise no_sitecustomize
