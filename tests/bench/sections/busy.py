"""The cost of tracing when the workload has the only free core."""

import os
from contextlib import ExitStack

from comparison import Comparison
from process import background
from settings import Settings


def measure(settings: Settings) -> None:
    with ExitStack() as stack:
        for _ in range(len(os.sched_getaffinity(0)) - 1):
            stack.enter_context(background(["sh", "-c", "while :; do :; done"]))
        comparison = Comparison(settings)
    comparison.print_costs("Cost of tracing, with all cores busy")
