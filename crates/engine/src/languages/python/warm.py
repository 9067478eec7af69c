"""Halts the interpreter at the end of its start, and lets a fork of it go on for each run.

It is loaded as `sitecustomize`, and leaves no trace of that. `MODULES` are those to load first.
"""
import _signal
import os
import sys

CHANNEL, WORDS = 47, 3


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
    """Returns the top-level names that are new."""
    before = set(sys.modules)
    if MODULES:
        import atexit
        import gc

        # Otherwise the program's globals would outlive it, and its open files not be flushed.
        atexit.register(gc.unfreeze)
        # A collection would copy every page that it visits into the child.
        gc.disable()
        for name in MODULES:
            __import__(name)
        gc.freeze()
        gc.enable()
    return {name.partition(".")[0] for name in set(sys.modules) - before}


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
fork_for_each_run(load_modules())
become_own_run()
if no_sitecustomize:
    raise no_sitecustomize
