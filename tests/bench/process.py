"""Runs commands, and measures their time and memory."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A command failed or a trace is incomplete, so there is no figure to give."""


@dataclass(frozen=True)
class Finished:
    """Times are in seconds."""

    output: str
    wall: float
    cpu: float  # With the children that it waited for.
    own_cpu: float  # Of its own threads alone.

    def figure(self, name: str) -> int:
        """The number on the line `name N` of the output."""
        found = re.search(rf"^{name} (\d+)$", self.output, re.MULTILINE)
        if not found:
            raise BenchError(f"expected a line '{name} N' in:\n{self.output}")
        return int(found[1])


def cpu_time(pid: int) -> float:
    """Of all the threads of a process, ended ones too, and of none of its children."""
    return time.clock_gettime(~pid << 3 | 2)  # The clock of clock_getcpuclockid(3).


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def run(
    command: Command,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    keep_output: bool = True,
    expected_status: int = 0,
) -> Finished:
    """`env` adds to the environment. Raises BenchError at any other exit status."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output if keep_output else subprocess.DEVNULL,
            stderr=errors,
        ) as child:
            # Its clock can be read until it is reaped.
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            wall = time.perf_counter() - start
            own_cpu = cpu_time(child.pid)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != expected_status:
            line = shlex.join(map(str, command))
            raise BenchError(f"{line} exited {child.returncode}:\n{output.read()}{errors.read()}")
        return Finished(output.read(), wall, usage.ru_utime + usage.ru_stime, own_cpu)


def noting_peak(command: Command, note: Path) -> Command:
    # Through time(1), as a child of this interpreter would start from the interpreter's peak.
    return ["/usr/bin/time", "--quiet", "--format=%M", f"--output={note}", *command]


def noted_peak(note: Path) -> int:
    """The most bytes that the command, or any one of its children, had resident."""
    return int(note.read_text()) * 1024


def peak_memory(command: Command, cwd: Path) -> int:
    run(noting_peak(command, cwd / "peak"), cwd, keep_output=False)
    return noted_peak(cwd / "peak")


@contextmanager
def background(command: Command) -> Iterator["subprocess.Popen[bytes]"]:
    """Keeps a command running for the length of the block."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as child:
        try:
            yield child
        finally:
            child.terminate()
