"""Where the benchmark finds its sources and puts what it makes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build-bench"
PROGRAMS = BUILD / "programs"
RINGTRACE = BUILD / "daemon/cli/ringtrace"


@contextmanager
def scratch() -> Iterator[Path]:
    """A directory for one run. It is on the checkout's disk, as /tmp may be memory."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=BUILD) as directory:
        yield Path(directory)
