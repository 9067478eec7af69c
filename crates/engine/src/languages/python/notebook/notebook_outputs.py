"""Runs a notebook, and prints what Jupyter would show below each cell as lines of JSON.

No verdict comes from such a run. `judge/cell_outputs.rs` starts it and reads the lines.
"""
import base64
import json
import os
import re
import signal
import sys
import tempfile
import traceback

import notebook_cells
import notebook_otter

SETTINGS = json.loads(os.environ.pop("AUTOGRADE_RECORD_OUTPUTS"))
MAX_TEXT_BYTES = 6000
MAX_MARKUP_CHARS = 100_000
# Text has room of its own, so that errors still show after many plots.
ROOM = {"text": 500_000, "rich": 2_500_000}
RICH_KINDS = ("picture", "html", "markdown")
# The best comes first.
METHODS = {
    "image/png": "_repr_png_",
    "image/jpeg": "_repr_jpeg_",
    "image/svg+xml": "_repr_svg_",
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
}


class Stream:
    """Catches a descriptor in a file, which also gets what `!ls` or a library in C prints."""

    def __init__(self, descriptor):
        self.descriptor = descriptor
        with tempfile.TemporaryFile() as file:
            os.dup2(file.fileno(), descriptor)

    def take(self):
        size = os.fstat(self.descriptor).st_size
        text = both_ends(size, lambda start, length: os.pread(self.descriptor, length, start))
        os.ftruncate(self.descriptor, 0)
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        return text


def both_ends(size, read):
    """A text of `size` bytes, without its middle if it is long."""
    half = MAX_TEXT_BYTES // 2
    data = read(0, size) if size <= MAX_TEXT_BYTES else read(0, half) + "\n…\n".encode() + read(size - half, half)
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", data.decode("utf-8", "replace"))
    # A progress bar writes over its line.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def shortened(text):
    data = text.encode("utf-8", "replace")
    return both_ends(len(data), lambda start, length: data[start : start + length])


def picture(media_type, content):
    if media_type == "image/svg+xml" and isinstance(content, str):
        content = content.encode()
    encoded = base64.b64encode(content).decode() if isinstance(content, bytes) else "".join(content.split())
    return "picture", "data:%s;base64,%s" % (media_type, encoded)


def offered(value, method):
    """What one of IPython's `_repr_*_` methods gives, without its metadata."""
    if not hasattr(type(value), method):
        return None
    try:
        content = getattr(value, method)()
    except Exception:
        return None
    return content[0] if isinstance(content, tuple) else content


def formatted(value):
    """The kind and the text of the output for a value."""
    png = notebook_cells.png_of(value)
    if png:
        return picture("image/png", png)
    bundle = offered(value, "_repr_mimebundle_") or {}
    for media_type, method in METHODS.items():
        content = bundle.get(media_type) or offered(value, method)
        if content and media_type.startswith("image/"):
            return picture(media_type, content)
        # A page runs no script, so such an output would be empty there.
        if content and len(content) <= MAX_MARKUP_CHARS and not re.search("<script|<iframe", content):
            return "html" if media_type == "text/html" else "markdown", content
    return "text", shortened(bundle.get("text/plain") or repr(value))


class Recorder:
    def __init__(self):
        self.record = open(os.dup(1), "wb")
        self.streams = {"text": Stream(1), "stderr": Stream(2)}
        self.room = dict(ROOM)
        self.cell = 0
        self.has_omission = False

    def write(self, kind, text, line=None):
        output = {"cell": self.cell, "kind": kind, "text": text, "line": line}
        self.record.write(json.dumps(output, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
        self.record.flush()

    def add(self, kind, text, line=None):
        share = "rich" if kind in RICH_KINDS else "text"
        cost = len(text.encode("utf-8", "replace")) + 100
        if cost <= self.room[share]:
            self.room[share] -= cost
            self.write(kind, text, line)
        else:
            self.omit()

    def omit(self):
        if not self.has_omission:
            self.write("omission", "Outputs are left out here, as the notebook has too many.")
        self.has_omission = True

    def add_printed(self):
        for file in (sys.__stdout__, sys.__stderr__):
            if not file.closed:
                file.flush()
        for kind, stream in self.streams.items():
            text = notebook_cells.NOISE.sub("", stream.take())
            if text.strip():
                self.add(kind, text)

    def show(self, value):
        self.add_printed()
        # Drawing is slow, so a notebook with hundreds of plots must not get as far as that.
        if self.has_omission:
            return
        try:
            self.add(*formatted(value))
        except BaseException as error:
            self.add("error", notebook_cells.described(error)[0])

    def add_error(self, error, cell_name):
        text, place = notebook_cells.described(error)
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == cell_name]
        if place and place[0] == os.path.basename(cell_name):
            lines.append(place[1])
        elif place:
            text += "\nat %s, line %d" % place
        self.add("error", text, lines[-1] if lines else None)

    def run_cell(self, number, cell, namespace):
        self.cell, self.has_omission = number, False
        # If the run is stopped, this tells where.
        self.write("text", "")
        signal.alarm(SETTINGS["cell_seconds"])
        _, error = notebook_cells.run_cell(cell["name"], cell["source"], namespace)
        signal.alarm(0)
        self.add_printed()
        if error is not None:
            self.add_error(error, cell["name"])


class Stopped(BaseException):
    pass


def stop_cell(*arguments):
    raise Stopped("the cell took more than %d s" % SETTINGS["cell_seconds"])


def run_and_record(path, namespace):
    is_otters = SETTINGS["framework"] == "otter"
    if is_otters:
        notebook_otter.provide()
    signal.signal(signal.SIGALRM, stop_cell)
    recorder = Recorder()
    notebook_cells.show = recorder.show
    for number, cell in enumerate(notebook_cells.cells_of(path), 1):
        if notebook_cells.is_to_run(cell) and not (is_otters and notebook_otter.is_ignored(cell)):
            recorder.run_cell(number, cell, namespace)
    recorder.cell = 0
    recorder.write("text", "")
    # Threads that the notebook left running do not hold the run up.
    os._exit(0)
