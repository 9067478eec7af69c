"""A backend for matplotlib that ends a figure when Jupyter's does, and draws nothing unasked."""
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

import notebook_cells


class FigureManager(FigureManagerBase):
    def show(self):
        """The figure is shown when its cell ends."""


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager


def show(*arguments, **options):
    notebook_cells.show_figures()
