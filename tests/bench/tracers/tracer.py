"""What the benchmark needs of a tracer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from build import HOOKS
from process import Command, Finished


class Tracer(ABC):
    name: str
    flavor = HOOKS
    baseline: str | None = "untraced"  # Its cost is the time that it adds to this one's.

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Keeps up whatever must run beside record()."""
        yield

    @abstractmethod
    def record(self, command: Command, directory: Path) -> Finished:
        """Runs the command in the directory, and leaves its trace, if any, in `trace` there."""

    def stored_events(self, trace: Path) -> int | None:
        """Enters and leaves; None from one that stores nothing."""
        return None
