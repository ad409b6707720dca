"""A running service, and its own count of its events."""

import select
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from soak.checks import PATIENCE_SECONDS, require
from soak.programs import Program

COUNT_BYTES = 8
# Or garbage would gather for minutes, and pass for growth.
SMALL_HEAP = {"DOTNET_GCgen0size": "100000"}
# Or each of malloc's arenas would come to keep a megabyte, whenever the JIT first ran in it.
ONE_ARENA = {"MALLOC_ARENA_MAX": "1"}
# .NET compiles a method again after 30 calls, and after 30 more, and counts only once its JIT has
# been idle for 0.1 s. The code that takes orders is called too seldom to get there early by itself.
WARMING_ROUNDS, WARMING_ORDERS, WARMING_PAUSE_SECONDS = 4, 32, 0.5
# The events of a request on each thread: so many may be counted, and be under way unrecorded.
UNDER_WAY = 4 * 400
# A hook and the count beside it are two steps, on each thread.
BETWEEN_STEPS = 4 * 2


@dataclass(frozen=True)
class Count:
    """A number of events, as nearly as it is known."""

    least: int
    most: int

    def __sub__(self, earlier: "Count") -> "Count":
        return Count(max(self.least - earlier.most, 0), self.most - earlier.least)

    def __str__(self) -> str:
        return f"{self.least:,}" + f" to {self.most:,}" * (self.least != self.most)


class Service:
    def __init__(self, program: Program, directory: Path, env: Mapping[str, str]) -> None:
        self.program = program
        self.count_file, self.errors = directory / "count", directory / "errors"
        self.count_file.write_bytes(bytes(COUNT_BYTES))
        self.is_resting = False
        self.detaches = 0
        steadying = {**SMALL_HEAP, **ONE_ARENA} if program.is_dotnet else {}
        with self.errors.open("w") as errors:
            self.child = subprocess.Popen(
                [*program.command, self.count_file],
                env={**env, **steadying, "TMPDIR": str(directory)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
            )
        self.pid = self.child.pid
        self.await_answer()

    def describe_end(self) -> str:
        return f"status {self.child.poll()}, and it said: {self.errors.read_text()!r}"

    def await_answer(self) -> None:
        assert self.child.stdout
        has_answered = select.select([self.child.stdout], [], [], PATIENCE_SECONDS)[0]
        if not has_answered or self.child.stdout.readline() != b"ok\n":
            require(False, f"the service does not answer: {self.describe_end()}")

    def tell(self, order: str) -> None:
        assert self.child.stdin
        self.child.stdin.write(f"{order}\n".encode())
        self.await_answer()

    def warm_up(self) -> None:
        self.tell("burst")
        for _ in range(WARMING_ROUNDS):
            time.sleep(WARMING_PAUSE_SECONDS)
            for _ in range(WARMING_ORDERS):
                self.tell("rest")
                self.tell("go")

    @contextmanager
    def resting(self, does_rest: bool = True) -> Iterator[None]:
        """Meanwhile it makes no call, so its count is exact."""
        if does_rest:
            self.tell("rest")
        self.is_resting = does_rest
        try:
            yield
        finally:
            self.is_resting = False
            if does_rest:
                self.tell("go")

    def count(self) -> Count:
        counted = int.from_bytes(self.count_file.read_bytes(), "little")
        status = self.child.poll()
        doubt = 0 if self.is_resting or status == 0 else BETWEEN_STEPS if status else UNDER_WAY
        return Count(counted - doubt, counted + doubt)

    def end(self, by_kill: bool) -> None:
        if by_kill:
            self.child.kill()
        self.child.communicate(timeout=PATIENCE_SECONDS)
        is_clean = self.child.returncode == (-signal.SIGKILL if by_kill else 0)
        require(is_clean and not self.errors.read_text(), f"it ended with {self.describe_end()}")
