"""Finds the processes that ringtrace starts. /proc has only the soak's own."""

from contextlib import suppress
from pathlib import Path


def pids_with(*words: str) -> list[int]:
    """Of the live processes that have all these among their arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if set(words) <= set((path / "cmdline").read_text().split("\0")):
                found.append(int(path.name))
    return found
