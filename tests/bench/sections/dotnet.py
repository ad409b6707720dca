""".NET: the time added to a call, the start of a small application, and pauses for the GC."""

import json
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from places import CHECKOUT, PROGRAMS, RINGTRACE, scratch
from process import BenchError, Command, Finished, run
from recording import record
from settings import Settings
from table import JUDGED, Target, print_table, spread
from tracers.baseline import Floor, Untraced
from tracers.ringtrace import RECORD, Ringtrace
from workloads import EMPTY

VERSIONS = (8, 10)
OVER_FLOOR = Target("at most", 1.3, "x")
UNDER_EVENTS = Target("at least", 10, "x")
SLOWER_START = Target("at most", 15, "%")
# A GC that waited for a probe would take until the probe gave up, which is seconds.
LONGEST_PAUSE = Target("under", 10, " ms")

TRACED_CALLS, EVENT_CALLS = 10_000_000, 1_000_000
STARTS_A_ROUND = 10
FILL_SECONDS = 0.3
RECORD_TRACED: Command = (*RECORD[:-1], "--only", "Traced.*", "--")
OPTIMIZED = {"DOTNET_TieredCompilation": "0"}
EVENT_PIPE = {
    "DOTNET_EnableEventPipe": "1",
    "DOTNET_EventPipeConfig": "Bench:0xffffffffffffffff:5",
    "DOTNET_EventPipeOutputPath": "events.nettrace",
    "DOTNET_EventPipeOutputStreaming": "1",
    "DOTNET_EventPipeEnableStackwalk": "0",
    "DOTNET_EventPipeCircularMB": "400",  # Hexadecimal.
}
EVENT_MARK = b"EachCall"


@dataclass(frozen=True)
class CallCosts:
    """The nanoseconds that each adds to a call, in one round."""

    floor: float
    ringtrace: float
    event_pipe: float


def build(version: int, source: str) -> Command:
    assembly = PROGRAMS / f"{Path(source).stem}-{version}.dll"
    compiled = run([CHECKOUT / "deploy/compile-csharp", str(version), assembly, CHECKOUT / source])
    return [compiled.output.strip(), assembly]


def require_events(tracer: str, stored: int, calls: int) -> None:
    if stored != 2 * calls:
        raise BenchError(f"{tracer} stored {stored} of {2 * calls} events")


def floor_ns(scale: float) -> float:
    with scratch() as directory:
        floor, untraced = (record(kind(), EMPTY, scale, directory) for kind in (Floor, Untraced))
    return (floor.in_main - untraced.in_main) * 1e9 / (floor.events / 2)


def call_costs(program: Command, scale: float) -> CallCosts:
    calls, event_calls = round(TRACED_CALLS * scale), round(EVENT_CALLS * scale)
    empty = [*program, "empty", str(calls)]
    with scratch() as directory:
        untraced = run(empty, env=OPTIMIZED).figure("elapsed_ns") / calls
        traced = run([*RECORD_TRACED, *empty], directory, OPTIMIZED)
        require_events("ringtrace", Ringtrace().stored_events(directory / "trace"), calls)
        piped = run([*program, "events", str(event_calls)], directory, OPTIMIZED | EVENT_PIPE)
        stored = (directory / "events.nettrace").read_bytes().count(EVENT_MARK)
        require_events("EventPipe", stored, event_calls)
    return CallCosts(
        floor=floor_ns(scale),
        ringtrace=traced.figure("elapsed_ns") / calls - untraced,
        event_pipe=piped.figure("elapsed_ns") / event_calls - untraced,
    )


def start_times(hello: Command) -> tuple[float, float]:
    """Milliseconds, untraced and traced."""
    with scratch() as directory:
        untraced, traced = run(hello), Ringtrace().record(hello, directory)
        require_events("ringtrace", Ringtrace().stored_events(directory / "trace"), 3)
    return untraced.wall * 1e3, traced.wall * 1e3


def collect_beside_spinner(command: Command, directory: Path, stop: bool) -> Finished:
    """With `stop`, the command's first process is stopped until the collections are over."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=directory, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as child:
        assert child.stdin and child.stdout and child.stderr
        child.stdout.readline()
        try:
            if stop:
                child.send_signal(signal.SIGSTOP)
            print("spin", file=child.stdin, flush=True)
            time.sleep(FILL_SECONDS)
            print("collect", file=child.stdin, flush=True)
            output = child.stdout.readline()
        finally:
            child.send_signal(signal.SIGCONT)
        output += child.stdout.read() + child.stderr.read()
    if child.returncode:
        raise BenchError(f"the program that collects garbage failed:\n{output}")
    return Finished(output, wall=0, cpu=0, own_cpu=0)


def longest_pause_ms(program: Command, traced: bool, full: bool = False) -> float:
    with scratch() as directory:
        command = [*(RECORD_TRACED if traced else ()), *program, "pauses"]
        finished = collect_beside_spinner(command, directory, stop=full)
        trace = directory / "trace"
        if traced:
            require_events("ringtrace", Ringtrace().stored_events(trace), finished.figure("calls"))
        if full and not json.loads(run([RINGTRACE, "info", "--json", trace]).output)["stalled_ns"]:
            raise BenchError("the ring did not fill while the collector was stopped")
    return finished.figure("longest_ns") / 1e6


def measure_version(version: int, settings: Settings) -> None:
    program = build(version, "tests/bench/programs/Calls.cs")
    hello = build(version, "tests/programs/dotnet/Hello.cs")
    rounds = range(settings.rounds)
    costs = [call_costs(program, settings.scale) for _ in rounds]
    starts = [start_times(hello) for _ in range(settings.rounds * STARTS_A_ROUND)]

    def pauses(traced: bool, full: bool = False) -> list[float]:
        return [longest_pause_ms(program, traced, full) for _ in rounds]

    def plain(values: list[float], unit: str) -> list[str]:
        return [spread(values, unit), "", ""]

    rows = {
        "Added to a call: the floor": plain([c.floor for c in costs], " ns"),
        "Added to a call: ringtrace": plain([c.ringtrace for c in costs], " ns"),
        "Added to a call: EventPipe": plain([c.event_pipe for c in costs], " ns"),
        "ringtrace / floor": OVER_FLOOR.judge([c.ringtrace / c.floor for c in costs]),
        "EventPipe / ringtrace": UNDER_EVENTS.judge([c.event_pipe / c.ringtrace for c in costs]),
        "Start-up: untraced": plain([alone for alone, _ in starts], " ms"),
        "Start-up: traced": plain([traced for _, traced in starts], " ms"),
        "Start-up: longer by": SLOWER_START.judge([(b / a - 1) * 100 for a, b in starts]),
        "Longest GC: untraced": plain(pauses(traced=False), " ms"),
        "Longest GC: traced": LONGEST_PAUSE.judge(pauses(traced=True)),
        "Longest GC: ring full": LONGEST_PAUSE.judge(pauses(traced=True, full=True)),
    }
    print_table(f".NET {version}", ["Figure", *JUDGED], [[key, *rows[key]] for key in rows])


def measure(settings: Settings) -> None:
    for version in VERSIONS:
        measure_version(version, settings)
