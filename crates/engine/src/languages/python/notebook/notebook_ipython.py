"""The IPython shell that runs a notebook's magics."""
import sys

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import notebook_cells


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
    # The default needs a terminal.
    system = InteractiveShell.system_raw

    def init_virtualenv(self):
        pass

    def init_sys_modules(self):
        pass

    def enable_gui(self, gui=None):
        pass


def shell_for(namespace):
    if not NotebookShell.initialized():
        settings = Config({"HistoryManager": {"enabled": False}})
        shell = NotebookShell.instance(config=settings, display_pub_class=Publisher)
        for name in ("matplotlib", "pip", "conda"):
            shell.register_magic_function(lambda line: None, magic_name=name)
    shell = NotebookShell.instance()
    if shell.user_ns is not namespace:
        for name in ("In", "Out", "_ih", "_oh", "_dh"):
            namespace.setdefault(name, shell.user_ns.get(name))
        shell.user_ns = namespace
        shell.user_module = sys.modules.get(namespace.get("__name__"), shell.user_module)
    return shell
