"""--fast: the time added to a call in Duktape and in System.Text.Json, and the collector's pace."""

import json
from collections import Counter
from collections.abc import Callable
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
class Time:
    """Nanoseconds. The program's CPU time leaves out waits for the collector, and for a core."""

    elapsed: float
    cpu: float

    def added_to(self, untraced: "Time", calls: float) -> "Time":
        return Time((self.elapsed - untraced.elapsed) / calls, (self.cpu - untraced.cpu) / calls)


@dataclass(frozen=True)
class Added:
    """What each mode adds to a call, in one round."""

    plain: Time
    fast: Time


@dataclass(frozen=True)
class NativeRound:
    floor: Time
    uftrace: Time
    classic: Added
    short_fast: Time
    penter: Added
    fast: Recording


def program_cpu_ns(cpu: float, own_cpu: float, is_child: bool) -> float:
    return (cpu - own_cpu if is_child else cpu) * 1e9


def duktape(tracer: Tracer, scale: float) -> tuple[Time, Recording]:
    with scratch() as directory:
        made = record(tracer, DUKTAPE, scale, directory)
    cpu = program_cpu_ns(made.cpu, made.own_cpu, made.trace_bytes is not None)
    return Time(made.in_main * 1e9, cpu), made


def added_to_duktape(scale: float, *tracers: Tracer) -> tuple[list[Time], Recording]:
    """Also gives the last one's recording."""
    untraced, _ = duktape(Untraced(), scale)
    runs = [duktape(tracer, scale) for tracer in tracers]
    return [time.added_to(untraced, made.events / 2) for time, made in runs], runs[-1][1]


def time_of(finished: Finished, is_child: bool) -> Time:
    """A program with a long start-up gives its own CPU time."""
    if "cpu_ns" in finished.output:
        return Time(finished.figure("elapsed_ns"), finished.figure("cpu_ns"))
    cpu = program_cpu_ns(finished.cpu, finished.own_cpu, is_child)
    return Time(finished.figure("elapsed_ns"), cpu)


def calls_by_name(trace: Path) -> Counter[str]:
    report = json.loads(run([RINGTRACE, "report", "--json", trace]).output)
    if report["lost_events"]:
        raise BenchError(f"{report['lost_events']} events were lost")
    calls: Counter[str] = Counter()
    for function in report["functions"]:
        calls[function["name"]] += function["calls"]
    return calls


def trace(command: Command, *options: str) -> tuple[Time, Counter[str]]:
    with scratch() as directory:
        finished = run([*record_command(*options), *command], directory, ALL_JITTED)
        return time_of(finished, is_child=True), calls_by_name(directory / "trace")


def added_by_modes(command: Command, calls_before_timing: int, *options: str) -> Added:
    untraced = time_of(run(command, env=ALL_JITTED), is_child=False)
    plain, plain_calls = trace(command, *options)
    fast, fast_calls = trace(command, "--fast", *options)
    if fast_calls != plain_calls:
        differing = (fast_calls - plain_calls) + (plain_calls - fast_calls)
        raise BenchError(f"--fast and a plain recording differ in {differing.most_common(5)}")
    calls = plain_calls.total() - calls_before_timing
    return Added(plain.added_to(untraced, calls), fast.added_to(untraced, calls))


def native_round(scale: float) -> NativeRound:
    (plain, fast), recording = added_to_duktape(scale * LONG_SCALE, Ringtrace(), Fast())
    (floor, uftrace, short_fast), _ = added_to_duktape(scale, Floor(), Uftrace(), Fast())
    penter = added_by_modes(command_of(DUKTAPE, scale * LONG_SCALE, PENTER), 0)
    return NativeRound(floor, uftrace, Added(plain, fast), short_fast, penter, recording)


def dotnet_rounds(version: int, settings: Settings) -> list[Added]:
    program = build(version, "tests/bench/programs/Invoices.cs")
    # That cache is swept by the clock, so its calls differ from run to run.
    options = ("--module", "System.Text.Json", "--skip", "*.ReflectionEmitCaching*")
    calls_before_timing = trace([*program, "0"], *options)[1].total()
    command = [*program, str(max(1, round(ROUND_TRIPS * settings.scale)))]
    return [added_by_modes(command, calls_before_timing, *options) for _ in range(settings.rounds)]


def print_costs(
    title: str, ns: Callable[[Time], float], native: list[NativeRound], managed: dict[int, list[Added]]
) -> None:
    rows = []

    def add(workload: str, figure: str, times: list[Time]) -> None:
        rows.append([workload, figure, spread([ns(time) for time in times], " ns"), "", ""])

    def add_modes(workload: str, rounds: list[Added]) -> None:
        add(workload, "plain", [each.plain for each in rounds])
        add(workload, "--fast", [each.fast for each in rounds])
        shares = [ns(each.fast) / ns(beside.floor) for each, beside in zip(rounds, native)]
        rows.append([workload, "--fast / floor", *OVER_FLOOR.judge(shares)])

    add("Duktape", "floor", [each.floor for each in native])
    add("Duktape", "uftrace", [each.uftrace for each in native])
    add_modes("Duktape", [each.classic for each in native])
    ratios = [ns(each.uftrace) / ns(each.classic.fast) for each in native]
    rows.append(["Duktape", "uftrace / --fast", *UNDER_UFTRACE.judge(ratios)])
    add("Duktape", "--fast, on a fifth of the calls", [each.short_fast for each in native])
    add_modes("Duktape, _penter", [each.penter for each in native])
    for version, rounds in managed.items():
        add_modes(f"System.Text.Json, .NET {version}", rounds)
    print_table(title, ["Workload", "Figure", *JUDGED], rows)


def measure(settings: Settings) -> None:
    native = [native_round(settings.scale) for _ in range(settings.rounds)]
    managed = {version: dotnet_rounds(version, settings) for version in VERSIONS}
    print_costs("--fast: time added to a call", lambda time: time.elapsed, native, managed)
    print_costs("--fast: CPU time added to a call", lambda time: time.cpu, native, managed)
    recordings = [each.fast for each in native]
    rates = [made.events / made.own_cpu / 1e6 for made in recordings]
    sizes = [(made.trace_bytes or 0) / made.events for made in recordings]
    rows = [
        ["Events a CPU second", *THROUGHPUT.judge(rates)],
        ["Size of an event", spread(sizes, " B"), "", ""],
    ]
    print_table("--fast: the collector, on Duktape", ["Figure", *JUDGED], rows)
