"""--fast: the time added to a call in Duktape and in System.Text.Json, and the collector's pace."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from build import PENTER
from places import RINGTRACE, scratch
from process import BenchError, Command, Finished, run
from recording import Recording, command_of, record
from sections.dotnet import OPTIMIZED, VERSIONS, build
from settings import Settings
from table import JUDGED, Target, print_table, spread
from tracers.baseline import Floor, Untraced
from tracers.ringtrace import RECORD, Ringtrace
from tracers.tracer import Tracer
from tracers.uftrace import Uftrace
from workloads import DUKTAPE

OVER_FLOOR = Target("at most", 0.5, "x")
UNDER_UFTRACE = Target("at least", 15, "x")
THROUGHPUT = Target("at least", 250, "M")
LONG_SCALE = 5  # 50M calls. The usual 10M, of which learning is a larger part, has its own row.
ROUND_TRIPS = 800  # 50M calls.
# Precompiled code would make the untraced run slower than the JIT's best.
ALL_JITTED = OPTIMIZED | {"DOTNET_ReadyToRun": "0"}


def record_command(*options: str) -> Command:
    return (*RECORD[:-1], *options, "--")


class Fast(Ringtrace):
    def record(self, command: Command, directory: Path) -> Finished:
        return run([*record_command("--fast"), *command], directory)


@dataclass(frozen=True)
class Added:
    """The nanoseconds that each adds to a call, in one round."""

    plain: float
    fast: float


@dataclass(frozen=True)
class NativeRound:
    floor: float
    uftrace: float
    classic: Added
    short_fast: float
    penter: Added
    million_events_a_second: float
    bytes_an_event: float


def duktape(tracer: Tracer, scale: float) -> Recording:
    with scratch() as directory:
        return record(tracer, DUKTAPE, scale, directory)


def added_ns(traced: Recording, untraced: Recording) -> float:
    return (traced.in_main - untraced.in_main) * 1e9 / (traced.events / 2)


def calls_by_name(trace: Path) -> Counter[str]:
    report = json.loads(run([RINGTRACE, "report", "--json", trace]).output)
    if report["lost_events"]:
        raise BenchError(f"{report['lost_events']} events were lost")
    calls: Counter[str] = Counter()
    for function in report["functions"]:
        calls[function["name"]] += function["calls"]
    return calls


def trace(command: Command, *options: str) -> tuple[int, Counter[str]]:
    """The nanoseconds that the program timed, and its calls."""
    with scratch() as directory:
        finished = run([*record_command(*options), *command], directory, ALL_JITTED)
        return finished.figure("elapsed_ns"), calls_by_name(directory / "trace")


def added_by_modes(command: Command, calls_before_timing: int, *options: str) -> Added:
    untraced = run(command, env=ALL_JITTED).figure("elapsed_ns")
    plain, plain_calls = trace(command, *options)
    fast, fast_calls = trace(command, "--fast", *options)
    if fast_calls != plain_calls:
        differing = (fast_calls - plain_calls) + (plain_calls - fast_calls)
        raise BenchError(f"--fast and a plain recording differ in {differing.most_common(5)}")
    calls = plain_calls.total() - calls_before_timing
    return Added((plain - untraced) / calls, (fast - untraced) / calls)


def native_round(scale: float) -> NativeRound:
    long = scale * LONG_SCALE
    untraced, fast, plain = (duktape(each, long) for each in (Untraced(), Fast(), Ringtrace()))
    short_untraced = duktape(Untraced(), scale)
    floor, uftrace, short_fast = (
        added_ns(duktape(each, scale), short_untraced) for each in (Floor(), Uftrace(), Fast())
    )
    return NativeRound(
        floor=floor,
        uftrace=uftrace,
        classic=Added(added_ns(plain, untraced), added_ns(fast, untraced)),
        short_fast=short_fast,
        penter=added_by_modes(command_of(DUKTAPE, long, PENTER), 0),
        million_events_a_second=fast.events / fast.own_cpu / 1e6,
        bytes_an_event=(fast.trace_bytes or 0) / fast.events,
    )


def dotnet_rounds(version: int, settings: Settings) -> list[Added]:
    program = build(version, "tests/bench/programs/Invoices.cs")
    # That cache is swept by the clock, so its calls differ from run to run.
    options = ("--module", "System.Text.Json", "--skip", "*.ReflectionEmitCaching*")
    calls_before_timing = trace([*program, "0"], *options)[1].total()
    command = [*program, str(max(1, round(ROUND_TRIPS * settings.scale)))]
    return [added_by_modes(command, calls_before_timing, *options) for _ in range(settings.rounds)]


def measure(settings: Settings) -> None:
    native = [native_round(settings.scale) for _ in range(settings.rounds)]
    rows = []

    def add(workload: str, figure: str, values: list[float], target: Target | str) -> None:
        cells = [spread(values, target), "", ""] if isinstance(target, str) else target.judge(values)
        rows.append([workload, figure, *cells])

    def add_modes(workload: str, rounds: list[Added]) -> None:
        add(workload, "added to a call: plain", [each.plain for each in rounds], " ns")
        add(workload, "added to a call: --fast", [each.fast for each in rounds], " ns")
        shares = [each.fast / beside.floor for each, beside in zip(rounds, native)]
        add(workload, "--fast / floor", shares, OVER_FLOOR)

    add("Duktape", "added to a call: floor", [each.floor for each in native], " ns")
    add("Duktape", "added to a call: uftrace", [each.uftrace for each in native], " ns")
    add_modes("Duktape", [each.classic for each in native])
    ratios = [each.uftrace / each.classic.fast for each in native]
    add("Duktape", "uftrace / --fast", ratios, UNDER_UFTRACE)
    rates = [each.million_events_a_second for each in native]
    add("Duktape", "the collector's events a CPU second", rates, THROUGHPUT)
    add("Duktape", "size of an event", [each.bytes_an_event for each in native], " B")
    add("Duktape", "--fast, on a fifth of the calls", [each.short_fast for each in native], " ns")
    add_modes("Duktape, _penter", [each.penter for each in native])
    for version in VERSIONS:
        add_modes(f"System.Text.Json, .NET {version}", dotnet_rounds(version, settings))
    print_table("--fast", ["Workload", "Figure", *JUDGED], rows)
