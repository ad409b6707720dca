"""What the hooks of `ringtrace cflags` cost, traced and untraced."""

from build import HOOKS, NO_HOOKS, PENTER, Flavor
from places import scratch
from process import BenchError, run
from recording import command_of, record
from settings import Settings
from table import JUDGED, Target, print_table
from tracers.baseline import Floor, Untraced
from tracers.ringtrace import RECORD, Ringtrace
from workloads import DUKTAPE, EMPTY, JSON, Workload


def untraced(workload: Workload, scale: float, flavor: Flavor) -> int:
    return run(command_of(workload, scale, flavor)).figure("elapsed_ns")


def traced(workload: Workload, scale: float, flavor: Flavor) -> tuple[int, int]:
    """The nanoseconds in main, and the events that were stored."""
    with scratch() as directory:
        finished = run([*RECORD, *command_of(workload, scale, flavor)], directory)
        return finished.figure("elapsed_ns"), Ringtrace().stored_events(directory / "trace")


def over_floor(scale: float) -> float:
    with scratch() as directory:
        floor, base = (record(kind(), EMPTY, scale, directory) for kind in (Floor, Untraced))
    elapsed, events = traced(EMPTY, scale, PENTER)
    if events != floor.events:
        raise BenchError(f"ringtrace stored {events} of {floor.events} events")
    return (elapsed - untraced(EMPTY, scale, PENTER)) / 1e9 / (floor.in_main - base.in_main)


def speedup(scale: float) -> float:
    return traced(JSON, scale, HOOKS)[0] / traced(JSON, scale, PENTER)[0]


def slowdown(scale: float) -> float:
    # Untraced runs are short, so they are made longer.
    hooked, plain = (untraced(DUKTAPE, scale * 10, flavor) for flavor in (PENTER, NO_HOOKS))
    return (hooked / plain - 1) * 100


FIGURES = (
    (EMPTY, "added to a call: _penter / floor", over_floor, Target("at most", 1.25, "x")),
    (JSON, "traced: classic hooks / _penter", speedup, Target("at least", 2, "x")),
    (DUKTAPE, "untraced: slower than with no hooks", slowdown, Target("at most", 15, "%")),
)


def measure(settings: Settings) -> None:
    rows = []
    for workload, title, figure, target in FIGURES:
        rounds = [figure(settings.scale) for _ in range(settings.rounds)]
        rows.append([workload.title, title, *target.judge(rounds)])
    print_table("The hooks of `ringtrace cflags`", ["Workload", "Figure", *JUDGED], rows)
