"""The shapes of trace that every command is timed on, and what is in proportion for each."""

from dataclasses import dataclass, replace

from build import Flavor
from matrix import managed
from process import Command
from table import number
from workloads import GATED, GATED_WIDE

EVENTS_IN_A_REQUEST = 20
FEW_FUNCTIONS = 10
MOST_BYTES = 256e6


@dataclass(frozen=True)
class Shape:
    """It has many threads or many processes, and not both."""

    title: str
    events: int
    threads: int = 1
    processes: int = 1
    functions: int = FEW_FUNCTIONS
    is_managed: bool = False

    def program(self, flavor: Flavor) -> Command:
        if self.is_managed:
            return managed.gated(self.functions)
        return [flavor.binary(GATED_WIDE if self.functions > FEW_FUNCTIONS else GATED)]

    def command(self, flavor: Flavor) -> Command:
        requests = self.events // (EVENTS_IN_A_REQUEST * self.threads * self.processes)
        sizes = (self.threads, self.processes, self.functions, requests)
        return [*self.program(flavor), *map(str, sizes)]


def shapes_at(scale: float) -> list[Shape]:
    billion, wide, threads, functions, processes = (
        round(size * scale) for size in (1e9, 2e6, 5_000, 100_000, 1_000)
    )
    return [
        Shape("tiny", 200),
        Shape(f"{billion:,} events", billion),
        Shape(f"{threads:,} threads", wide, threads=threads),
        Shape(f"{functions:,} functions", wide, functions=functions),
        Shape(f"{processes:,} processes", wide, processes=processes),
    ]


def managed_shapes_at(scale: float) -> list[Shape]:
    """A thousand runtimes would not fit in memory."""
    return [replace(shape, is_managed=True) for shape in shapes_at(scale) if shape.processes == 1]


@dataclass(frozen=True)
class Allowance:
    """Seconds for a command, and for each of the things in its shape."""

    fixed: float = 0.05
    event: float = 0
    thread: float = 20e-6
    function: float = 5e-6
    process: float = 100e-6

    def seconds(self, shape: Shape) -> float:
        return (
            self.fixed
            + self.event * shape.events
            + self.thread * shape.threads
            + self.function * shape.functions
            + self.process * shape.processes
        )


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    lost_events: int = 0

    def cell(self, allowance: Allowance, shape: Shape) -> str:
        slow = "!" if self.seconds > allowance.seconds(shape) else ""
        large = "!" if self.peak_bytes > MOST_BYTES else ""
        lost = f", {self.lost_events:,} lost!" if self.lost_events else ""
        return f"{number(self.seconds * 1e3)}{slow} / {self.peak_bytes / 1e6:.0f}{large}{lost}"
