"""ringtraced: under a build, under many processes, serving its store, and idle."""

import os
import re
import shutil
import time
from pathlib import Path

from build import HOOKS
from daemon import Daemon, serving
from places import scratch
from plain_copy import plain_copy_seconds
from process import BenchError, Command, Finished, run
from sections.collector import IDLE_SECONDS, SETTLE_SECONDS, million_events_a_second
from settings import Settings
from table import JUDGED, Target, print_table, spread
from tracers.ringtrace import Ringtrace
from workloads import EMPTY, PACED

ADDED = Target("under", 1, " ms")
CALL_COST = Target("at most", 1.1, "x")
FETCH_SPEED = Target("at least", 80, "%")
LISTING = Target("under", 100, " ms")
RESIDENT = Target("under", 10, " MB")
WAKE_UPS = Target("at most", 0, "")

BUILD_PROCESSES = 10_000
CROWD, CROWD_SLICES = 200, 30
SEGMENTS, SEGMENT_BYTES, FETCH_TURNS = 64, 8 << 20, 5
TRACES = 10_000
Rows = list[list[str]]


def scaled(size: int, settings: Settings) -> int:
    return max(1, round(size * settings.scale))


def expect_events(trace: Path, events: int) -> None:
    stored = Ringtrace().stored_events(trace)
    if stored != events:
        raise BenchError(f"{stored} of {events} events were stored")


def record(daemon: Daemon, command: Command) -> Finished:
    return daemon.ringtrace("record", "--daemon", "--", *command)


def added_to_a_process(processes: int) -> float:
    loop = f'for i in $(seq {processes}); do "$0" 1; done >/dev/null'
    command: Command = ["sh", "-c", loop, HOOKS.binary(EMPTY.program)]
    with scratch() as directory, serving(directory) as daemon:
        added = record(daemon, command).wall - run(command).wall
        # Each calls main and one function.
        expect_events(daemon.newest_trace(), 4 * processes)
    return added / processes * 1e3


def build(settings: Settings) -> Rows:
    processes = scaled(BUILD_PROCESSES, settings)
    added = [added_to_a_process(processes) for _ in range(settings.rounds)]
    return [[f"Added to each of {processes:,} short processes", *ADDED.judge(added)]]


def crowd(settings: Settings) -> Rows:
    events_a_second = million_events_a_second(EMPTY, settings.scale) * 1e6 / 2
    sizes = (CROWD, round(events_a_second / 2), scaled(CROWD_SLICES, settings))
    command: Command = [HOOKS.binary(PACED), *map(str, sizes)]
    ratios, rates = [], []
    for _ in range(settings.rounds):
        with scratch() as directory, serving(directory) as daemon:
            local = Ringtrace().record(command, directory)
            served = record(daemon, command)
            events = 2 * served.figure("calls")
            expect_events(directory / "trace", events)
            expect_events(daemon.newest_trace(), events)
        ratios.append(served.figure("calling_ns") / local.figure("calling_ns"))
        rates.append(events / served.figure("elapsed_ns") * 1e3)
    return [
        [f"A call in {CROWD} processes, over one under record", *CALL_COST.judge(ratios)],
        ["Their events a second", spread(rates, "M"), f"asked {events_a_second / 1e6:.0f}M", ""],
    ]


def store_a_trace(directory: Path) -> Path:
    with serving(directory) as daemon:
        record(daemon, ["true"])
        return daemon.newest_trace()


def fetch_percent(daemon: Daemon, trace: Path, host: str | None) -> float:
    """The best of several, as memory that a virtual machine has yet to touch is far slower."""
    plain, fetched = [], []
    options = ["--host", host] if host else []
    files = list(trace.glob("*.rtrace"))
    for _ in range(FETCH_TURNS):
        with scratch() as directory:
            plain.append(plain_copy_seconds(files, directory, host is not None))
        with scratch() as directory:
            copy = directory / "trace"
            fetched.append(daemon.ringtrace("fetch", trace.name, "-o", copy, *options).wall)
            run(["diff", "-r", "-x", "owner", trace, copy])
    return min(plain) / min(fetched) * 100


def fetch(settings: Settings) -> Rows:
    with scratch() as directory:
        trace = store_a_trace(directory)
        for number in range(scaled(SEGMENTS, settings)):
            (trace / f"99.{number}.rtrace").write_bytes(os.urandom(SEGMENT_BYTES))
        with serving(directory) as daemon:
            return [
                [
                    f"fetch over {kind}, against a plain copy",
                    *FETCH_SPEED.judge(
                        [fetch_percent(daemon, trace, host) for _ in range(settings.rounds)]
                    ),
                ]
                for kind, host in (("the local socket", None), ("TLS", daemon.enrol()))
            ]


def wake_ups(pid: int) -> int:
    statuses = "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
    return sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", statuses)))


def idle(daemon: Daemon, settings: Settings) -> Rows:
    time.sleep(SETTLE_SECONDS)
    before = wake_ups(daemon.pid)
    time.sleep(scaled(IDLE_SECONDS, settings))
    woken = wake_ups(daemon.pid) - before
    pages = int(Path(f"/proc/{daemon.pid}/statm").read_text().split()[1])
    return [
        ["Resident when idle", *RESIDENT.judge([pages * os.sysconf("SC_PAGESIZE") / 1e6])],
        ["Wake-ups when idle", *WAKE_UPS.judge([woken])],
    ]


def full_store(settings: Settings) -> Rows:
    count = scaled(TRACES, settings)
    with scratch() as directory:
        trace = store_a_trace(directory)
        for number in range(1, count):
            shutil.copytree(trace, trace.with_name(f"20000101-000000-{number:06}"))
        with serving(directory) as daemon:
            if len(daemon.ask("ls")["traces"]) != count:
                raise BenchError(f"ls does not list all {count} traces")
            walls = [daemon.ringtrace("ls").wall * 1e3 for _ in range(settings.rounds)]
            return [[f"ls over {count:,} traces", *LISTING.judge(walls)], *idle(daemon, settings)]


def measure(settings: Settings) -> None:
    rows = [row for part in (build, crowd, fetch, full_store) for row in part(settings)]
    print_table("The service", ["Figure", *JUDGED], rows)
