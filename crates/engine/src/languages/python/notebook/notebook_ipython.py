"""The IPython shell that runs a notebook's magics."""
import subprocess
import sys

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import notebook_cells

NO_INSTALLERS = "pip() { :; }; pip3() { :; }; conda() { :; }; "
# The first three install or draw, and the others are a Jupyter kernel's.
IDLE_MAGICS = "matplotlib pip conda autosave clear connect_info less man more qtconsole".split()


class Bundle:
    """What IPython's own `display` has made of a value, by media type."""

    def __init__(self, data):
        self.data = data

    def _repr_mimebundle_(self, **options):
        return self.data


class Publisher(DisplayPublisher):
    def publish(self, data, *arguments, **options):
        notebook_cells.show(Bundle(data))

    def clear_output(self, wait=False):
        pass


class NotebookShell(InteractiveShell):
    def system(self, command):
        """The default needs a terminal."""
        sys.stdout.flush()
        status = subprocess.call(NO_INSTALLERS + self.var_expand(command, depth=1), shell=True)
        self.user_ns["_exit_code"] = status

    def showtraceback(self, exc_tuple=None, *arguments, **options):
        notebook_cells.shown_errors.append((exc_tuple or sys.exc_info())[1])

    def showsyntaxerror(self, *arguments, **options):
        self.showtraceback()

    def init_virtualenv(self):
        pass

    def init_sys_modules(self):
        pass

    def enable_gui(self, gui=None):
        pass


def shell_for(namespace):
    if not isinstance(NotebookShell._instance, NotebookShell):
        # A library may have started a plain one.
        InteractiveShell.clear_instance()
        settings = Config({"HistoryManager": {"enabled": False}})
        shell = NotebookShell.instance(config=settings, display_pub_class=Publisher)
        for name in IDLE_MAGICS:
            shell.register_magic_function(lambda line: None, magic_name=name)
    shell = NotebookShell.instance()
    if shell.user_ns is not namespace:
        for name in ("In", "Out", "_ih", "_oh", "_dh"):
            namespace.setdefault(name, shell.user_ns.get(name))
        shell.user_ns = namespace
        shell.user_module = sys.modules.get(namespace.get("__name__"), shell.user_module)
    return shell
