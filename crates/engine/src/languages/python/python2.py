"""What Python 2 had built in, for programs that were written for it."""
import builtins as _new
import sys as _sys
from functools import reduce

raw_input, xrange, long, unicode, basestring, unichr = _new.input, _new.range, int, str, str, chr
_sys.maxint = _sys.maxsize


def input(prompt=""):
    return eval(raw_input(prompt))


def cmp(a, b):
    return (a > b) - (a < b)


def _listed(lazy):
    return lambda *arguments: list(lazy(*arguments))


range, map, filter, zip = (_listed(it) for it in (_new.range, _new.map, _new.filter, _new.zip))


def python2_divide(a, b):
    return a // b if isinstance(a, int) and isinstance(b, int) else a / b
