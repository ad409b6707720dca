"""Traces a workload once, and holds the trace to an independent count of its events."""

import functools
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from build import HOOKS, XRAY, XRAY_COUNTING, Flavor
from places import RINGTRACE
from process import BenchError, Command, run
from tracers.baseline import preload
from tracers.tracer import Tracer
from workloads import Workload


@dataclass(frozen=True)
class Recording:
    """Times are in seconds."""

    events: int
    in_main: float  # By the workload's own clock.
    wall: float  # From the start of the command until the trace is on disk.
    cpu: float  # Of the workload and all the tracer's processes.
    own_cpu: float  # Of the tracer's first process alone.
    trace_bytes: int | None


def command_of(workload: Workload, scale: float, flavor: Flavor = HOOKS) -> Command:
    return [flavor.binary(workload.program), *workload.arguments_at(scale)]


@functools.cache
def count_events(workload: Workload, scale: float, flavor: Flavor) -> int:
    if flavor is XRAY:
        return run(command_of(workload, scale, XRAY_COUNTING)).figure("events")
    return run(command_of(workload, scale, flavor), env=preload("count_hooks.so")).figure("events")


def check_trace(tracer: Tracer, workload: Workload, scale: float, trace: Path) -> int:
    """Gives the number of events that the workload makes, if the tracer lost none."""
    events = count_events(workload, scale, tracer.flavor)
    stored = tracer.stored_events(trace)
    if stored not in (None, events):
        raise BenchError(f"{tracer.name} stored {stored} of {events} events on {workload.title}")
    return events


def sync(files: list[Path]) -> float:
    """Gives the time that the disk took."""
    start = time.perf_counter()
    for path in files:
        with path.open("rb") as file:
            os.fsync(file)
    return time.perf_counter() - start


def record(tracer: Tracer, workload: Workload, scale: float, directory: Path) -> Recording:
    """Leaves the trace in `trace` in the directory."""
    finished = tracer.record(command_of(workload, scale, tracer.flavor), directory)
    files = [path for path in (directory / "trace").rglob("*") if path.is_file()]
    wall = finished.wall + sync(files)
    return Recording(
        events=check_trace(tracer, workload, scale, directory / "trace"),
        in_main=finished.figure("elapsed_ns") / 1e9,
        wall=wall,
        cpu=finished.cpu,
        own_cpu=finished.own_cpu,
        trace_bytes=sum(path.stat().st_size for path in files) if files else None,
    )


def middle_of(trace: Path, ms: int) -> list[str]:
    """The options that read so much from the middle of a trace, or of its last window."""
    info = json.loads(run([RINGTRACE, "info", "--json", trace]).output)
    whole = info["flight"]["windows"][-1] if info.get("flight") else info
    start_us = (whole.get("start_ns", 0) + whole["duration_ns"] // 2) // 1000
    return ["--from", f"{start_us}us", "--until", f"{start_us + 1000 * ms}us"]
