"""Plays against the program. Exit status 42 accepts and 43 rejects."""
import sys
from pathlib import Path

MOST_GUESSES = 10


def reject(message):
    (Path(sys.argv[3]) / "teammessage.txt").write_text(message)
    sys.exit(43)


secret = int(Path(sys.argv[1]).read_text())
for _ in range(MOST_GUESSES):
    try:
        guess = int(input())
    except (EOFError, ValueError):
        reject("a guess was expected")
    if guess == secret:
        print("correct", flush=True)
        sys.exit(42)
    print("higher" if guess < secret else "lower", flush=True)
reject(f"the number was not found in {MOST_GUESSES} guesses")
