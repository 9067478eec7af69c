"""Orders `sys.path` as Jupyter does, so that a student's `code.py` hides no standard module.

Importing this moves the program's folders that are there already.
"""
import os
import sys

SUPPORT = os.path.dirname(os.path.realpath(__file__))
roots = [os.path.dirname(SUPPORT)]


def is_programs(folder):
    folder = os.path.realpath(folder)
    return folder != SUPPORT and any((folder + "/").startswith(root + "/") for root in roots)


def libraries():
    return [folder for folder in sys.path if not is_programs(folder)]


def end_of_standard_library():
    standard = os.path.dirname(os.__file__)
    start = sys.path.index(standard) if standard in sys.path else 0
    places = (place for place in range(start, len(sys.path)) if sys.path[place].endswith("-packages"))
    return next(places, len(sys.path))


def add(folder):
    """`folder` may be the working folder, which lies apart from the program's."""
    roots.append(os.path.realpath(folder))
    end = end_of_standard_library()
    if folder not in sys.path[:end]:
        sys.path.insert(end, folder)


def use_only(folder):
    sys.path[:] = libraries()
    add(folder)


end = end_of_standard_library()
sys.path[:end] = sorted(sys.path[:end], key=is_programs)
