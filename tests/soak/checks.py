"""How a check fails, and how the soak waits."""

import time
from collections.abc import Callable

from process import BenchError

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.1


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise BenchError(complaint)


def await_that(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        require(time.monotonic() < deadline, f"waited in vain until {what}")
        time.sleep(POLL_SECONDS)
