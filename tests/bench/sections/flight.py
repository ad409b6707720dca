"""A flight recording: its cost beside a plain one, its memory, a dump, and a planted call."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from build import HOOKS
from places import RINGTRACE, scratch
from process import BenchError, Command, run
from recording import command_of, count_events, sync
from settings import Settings
from table import JUDGED, Target, number, print_table, spread
from workloads import DUKTAPE, PLANTED_SERVICE

MODES: dict[str, Command] = {
    "plain": (),
    "--flight 5s": ("--flight", "5s"),
    "--when": ("--when", "duk_js_execute_bytecode>1h"),
}
# The same, within what two runs of one mode differ by.
NO_DEARER = Target("at most", 1.02, "x")
GROWTH = Target("at most", 1.05, "x")
DUMP = Target("under", 1, " s")
PLANTED_TRACE = Target("under", 10, " MB")
PLANTED_REQUESTS = 10_000_000
WINDOW_S = 5
MEMORY_EVENTS = (100_000_000, 1_000_000_000)


def record_command(options: Command, command: Command) -> Command:
    return [RINGTRACE, "record", "-o", "trace", *options, "--", *command]


def check_account(trace: Path, emitted: int) -> None:
    info = json.loads(run([RINGTRACE, "info", "--json", trace]).output)
    if info["lost_events"] or info["events"] + info["expired_events"] != emitted:
        raise BenchError(f"of {emitted} events, {trace} accounts for others: {info}")


def measure_cost(settings: Settings) -> None:
    program: dict[str, list[float]] = {mode: [] for mode in MODES}
    collector: dict[str, list[float]] = {mode: [] for mode in MODES}
    scale = 3 * settings.scale
    events = count_events(DUKTAPE, scale, HOOKS)
    for _ in range(settings.rounds):
        for mode, options in MODES.items():
            with scratch() as directory:
                finished = run(record_command(options, command_of(DUKTAPE, scale)), directory)
                check_account(directory / "trace", events)
            program[mode].append((finished.cpu - finished.own_cpu) / events * 2e9)
            collector[mode].append(finished.own_cpu / events * 2e9)
    rows = []
    for mode in MODES:
        ratios = [own / plain for own, plain in zip(program[mode], program["plain"])]
        verdict = NO_DEARER.judge(ratios) if mode != "plain" else ["", "", ""]
        rows.append([mode, spread(program[mode]), spread(collector[mode]), *verdict])
    heads = ["Recording", "Program", "Collector", "Program over plain", *JUDGED[1:]]
    print_table("A flight recording of Duktape: CPU ns for each call", heads, rows)


def resident_bytes(pid: int) -> int:
    """Without the ring, which it shares with the program."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise BenchError(f"the recorder, process {pid}, has ended")
    return int(found[1]) * 1024


def ask(service: "subprocess.Popen[str]") -> tuple[int, float]:
    """Its events so far, and its longest pause since it was last asked, in ms."""
    assert service.stdin and service.stdout
    print(file=service.stdin, flush=True)
    events, pause_ns = map(int, service.stdout.readline().split())
    return events, pause_ns / 1e6


@contextmanager
def serving(options: Command) -> Iterator[tuple["subprocess.Popen[str]", Path]]:
    """Gives the recorder of a service that does nothing but call, and its directory."""
    command = record_command(options, [HOOKS.binary(PLANTED_SERVICE), "0"])
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with scratch() as directory, subprocess.Popen(
        command, cwd=directory, stdin=pipe, stdout=pipe, stderr=quiet, text=True
    ) as service:
        yield service, directory
        service.communicate()


def size_of(trace: Path) -> int:
    return sum(path.stat().st_size for path in trace.iterdir())


def measure_memory(settings: Settings) -> list[list[str]]:
    """At its limit, as a window of time holds more or less with the pace of the program."""
    first, last = (round(events * settings.scale) for events in MEMORY_EVENTS)
    with serving(["--flight", "1h", "--flight-memory", "4M"]) as (service, directory):
        memory = []
        for events in (first, last):
            while ask(service)[0] < events:
                time.sleep(0.1)
            memory.append(resident_bytes(service.pid))
        written = size_of(directory / "trace")
    return [
        [f"memory after {first:,} events", f"{number(memory[0] / 1e6)} MB", "", ""],
        [f"after {last:,}, over that", *GROWTH.judge([memory[1] / memory[0]])],
        ["written meanwhile", f"{written:,} bytes", "", ""],
    ]


def measure_dump(settings: Settings) -> list[list[str]]:
    window_s = WINDOW_S * settings.scale
    took, usual_pauses, pauses = [], [], []
    with serving(["--flight", f"{window_s:g}s"]) as (service, directory):
        time.sleep(window_s)
        for _ in range(settings.rounds):
            ask(service)
            dump = run([RINGTRACE, "dump", str(service.pid), "-o", "copy", "--force"], directory)
            pauses.append(ask(service)[1])
            took.append(dump.wall + sync(list((directory / "copy").iterdir())))
            ask(service)
            time.sleep(dump.wall)
            usual_pauses.append(ask(service)[1])
        size = size_of(directory / "copy")
    return [
        [f"a dump of {window_s:g} s, {number(size / 1e6)} MB, with fsync", *DUMP.judge(took)],
        ["the program's longest pause during it", spread(pauses, " ms"), "", ""],
        ["and during as long without one", spread(usual_pauses, " ms"), "", ""],
    ]


def measure_planted(settings: Settings) -> list[list[str]]:
    requests = round(PLANTED_REQUESTS * settings.scale)
    command: Command = [HOOKS.binary(PLANTED_SERVICE), str(requests)]
    with scratch() as directory:
        run(record_command(["--when", "handle>50ms"], command), directory)
        check_account(directory / "trace", requests * 20)
        size = size_of(directory / "trace")
        slowest = json.loads(run([RINGTRACE, "slow", "--json", "trace"], directory).output)
    if not any(call["end_ns"] - call["start_ns"] >= 100e6 for call in slowest["slowest"]):
        raise BenchError(f"the planted call was not found: {slowest}")
    title = f"the trace of one slow call in {requests * 10:,}"
    return [[title, *PLANTED_TRACE.judge([size / 1e6])]]


def measure(settings: Settings) -> None:
    measure_cost(settings)
    rows = measure_memory(settings) + measure_dump(settings) + measure_planted(settings)
    print_table("The flight recorder", ["", *JUDGED], rows)
