"""What a patched call costs, and how long patching a running program takes and holds it up."""

import time
from pathlib import Path

from build import NO_HOOKS, UNOPTIMIZED, Flavor
from places import scratch
from process import BenchError, run
from recording import command_of, record
from sections.attach import ATTACHED_SECONDS, serving
from sections.planning import FUNCTIONS, PLAN_FILE, TIME, build_plan_file
from settings import Settings
from table import JUDGED, Target, print_table, spread
from tracers.baseline import Floor, Untraced
from tracers.ringtrace import Ringtrace
from tracers.tracer import Tracer
from tracers.uftrace import Uftrace
from workloads import DUKTAPE, EMPTY, Workload

OVER_FLOOR = Target("at most", 1.5, "x")
UNDER_UFTRACE = Target("at least", 5, "x")
PAUSE = Target("under", 20, " ms")
PYTHON = Path("/usr/bin/python3")
# As programs/ticker.c, but in an executable with some ten thousand functions.
TICKER = """
import os, select, time
while True:
    longest, last = 0, time.monotonic_ns()
    while not select.select([0], [], [], 0)[0]:
        now = time.monotonic_ns()
        longest, last = max(longest, now - last), now
    if not os.read(0, 1):
        break
    print(longest, flush=True)
"""


def added_ns(tracer: Tracer, workload: Workload, scale: float, flavor: Flavor) -> float:
    """To each call that the tracer recorded."""
    command = command_of(workload, scale, flavor)
    options = ["-P", "."] if isinstance(tracer, Uftrace) else []
    with scratch() as directory:
        elapsed = tracer.record([*options, *command], directory).figure("elapsed_ns")
        calls = (tracer.stored_events(directory / "trace") or 0) / 2
    if calls < workload.size * scale:
        raise BenchError(f"{tracer.name} recorded only {calls} calls of {workload.title}")
    return (elapsed - run(command).figure("elapsed_ns")) / calls


def floor_ns(workload: Workload, scale: float) -> float:
    with scratch() as directory:
        floor, base = (record(kind(), workload, scale, directory) for kind in (Floor, Untraced))
    return (floor.in_main - base.in_main) * 1e9 / (floor.events / 2)


def judge_calls(workload: Workload, flavor: Flavor, settings: Settings) -> list[list[str]]:
    rounds = [
        (
            added_ns(Ringtrace(), workload, settings.scale, flavor),
            added_ns(Uftrace(), workload, settings.scale, flavor),
            floor_ns(workload, settings.scale),
        )
        for _ in range(settings.rounds)
    ]
    figures = {
        "added to a call": [spread([ours for ours, _, _ in rounds], " ns"), "", ""],
        "ringtrace / floor": OVER_FLOOR.judge([ours / floor for ours, _, floor in rounds]),
        "uftrace -P / ringtrace": UNDER_UFTRACE.judge([theirs / ours for ours, theirs, _ in rounds]),
    }
    return [[workload.title, title, *cells] for title, cells in figures.items()]


def pause_and_patching_ms() -> tuple[float, float]:
    with serving([PYTHON, "-c", TICKER]) as service:
        with service.attached() as seconds:
            time.sleep(ATTACHED_SECONDS)
        return service.ask() / 1e6, seconds * 1e3


def measure(settings: Settings) -> None:
    rows = judge_calls(EMPTY, UNOPTIMIZED, settings) + judge_calls(DUKTAPE, NO_HOOKS, settings)
    build_plan_file()
    functions = run([PLAN_FILE, PYTHON]).figure("functions")
    pauses, times = zip(*(pause_and_patching_ms() for _ in range(settings.rounds * 3)))
    scaled = [whole * FUNCTIONS / functions for whole in times]
    rows += [
        [PYTHON.name, f"attach, for each {FUNCTIONS:,} functions", *TIME.judge(scaled)],
        [PYTHON.name, "the longest pause of a busy thread", *PAUSE.judge(pauses)],
    ]
    print_table("Patched code", ["Workload", "Figure", *JUDGED], rows)
