"""Compiles the file that each line names. An error ends it, and py_compile then tells of that."""
import sys

print(0, flush=True)
for line in sys.stdin.buffer:
    name = line[:-1].decode()
    with open(name, "rb") as source:
        compile(source.read(), name, "exec")
    print(0, flush=True)
