"""The IPython shell that runs a notebook's magics."""
import subprocess
import sys

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import notebook_cells

# For an installer within a longer command. A function's name can have no hyphen.
NO_INSTALLERS = "".join("%s() { :; }; " % name for name in notebook_cells.INSTALLERS if "-" not in name)
KERNEL_MAGICS = "autosave clear connect_info less man more qtconsole".split()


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
        if notebook_cells.IGNORED_MAGIC.fullmatch("!" + command):
            command = ":"
        command = NO_INSTALLERS + self.var_expand(command, depth=1)
        status = subprocess.call(command, shell=True, stderr=notebook_cells.shell_errors)
        self.user_ns["_exit_code"] = status

    def run_cell_magic(self, name, line, cell):
        return super().run_cell_magic(name, line, NO_INSTALLERS + cell if name in ("bash", "sh") else cell)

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
        for name in notebook_cells.INSTALLERS + KERNEL_MAGICS:
            shell.register_magic_function(lambda line: None, magic_name=name)
        shell.register_magic_function(lambda line: notebook_cells.load_pyplot(), magic_name="matplotlib")
        # `%reset` takes `In` and `Out` from here.
        shell.history_manager.input_hist_parsed = notebook_cells.In
        shell.history_manager.output_hist = notebook_cells.Out
    shell = NotebookShell.instance()
    if shell.user_ns is not namespace:
        namespace.setdefault("_dh", shell.user_ns.get("_dh"))
        shell.user_ns = namespace
        shell.user_module = sys.modules.get(namespace.get("__name__"), shell.user_module)
    return shell
