"""--args: what three integers and a result add to a chosen call and to others, beside uftrace -A."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from places import CHECKOUT, RINGTRACE, scratch
from process import BenchError, Command, Finished, run
from sections.dotnet import OPTIMIZED, VERSIONS, build
from sections.fast import record_command
from settings import Settings
from table import JUDGED, Target, print_table, spread

ADDED = Target("at most", 15, " ns")
# Nothing, as far as two runs can tell.
ADDED_TO_OTHERS = Target("under", 1, " ns")
UNDER_UFTRACE = Target("at least", 4, "x")
CALLS = 4_000_000
UFTRACE = ("uftrace", "record", "--no-libcall", "--no-event", "-A", "chosen@arg1,arg2,arg3")


@dataclass(frozen=True)
class Subject:
    title: str
    command: Command
    chosen: str = "chosen"
    options: tuple[str, ...] = ()


def compile_with(flags: list[str], binary: Path) -> Path:
    source = CHECKOUT / "tests/bench/programs/three_integers.c"
    run(["gcc", "-O2", "-g", *flags, source, "-o", binary])
    return binary


def record(subject: Subject, calls: int, with_values: bool) -> Finished:
    options = (*subject.options, *(("--args", subject.chosen) if with_values else ()))
    with scratch() as directory:
        command = [*record_command(*options), *subject.command, str(calls)]
        finished = run(command, directory, OPTIMIZED)
        slow = run([RINGTRACE, "slow", "--json", "trace", subject.chosen], directory)
    answer = json.loads(slow.output)
    known = [each["known"] for each in answer["slowest"][0].get("arguments", [])]
    if answer["functions"][0]["calls"] != calls or known != [True] * 3 * with_values:
        raise BenchError(f"{subject.title}: the trace lacks calls or values")
    return finished


def record_with_uftrace(command: Command, calls: int) -> Finished:
    with scratch() as directory:
        return run([*UFTRACE, *command, str(calls)], directory)


def rows_of(subject: Subject, peer: Command | None, calls: int, rounds: int) -> list[list[str]]:
    pairs = [(record(subject, calls, False), record(subject, calls, True)) for _ in range(rounds)]

    def added(figure: str) -> list[float]:
        return [(more.figure(figure) - plain.figure(figure)) / calls for plain, more in pairs]

    # What the plain run spent on half of its calls, and all that the values added.
    paces = [(more.own_cpu - plain.own_cpu / 2) * 1e9 / calls for plain, more in pairs]
    rows = [
        ["added to a chosen call", *ADDED.judge(added("chosen_wall_ns"))],
        ["the same in the thread's CPU time", *ADDED.judge(added("chosen_cpu_ns"))],
        ["added to another, in CPU time", *ADDED_TO_OTHERS.judge(added("other_cpu_ns"))],
        ["the collector's CPU time for a chosen call", spread(paces, " ns"), "", ""],
    ]
    if peer:
        untraced = run([*subject.command, str(calls)])
        peers = [record_with_uftrace(peer, calls) for _ in pairs]
        for title, figure in (
            ("all that uftrace -A adds / ringtrace", "chosen_wall_ns"),
            ("the same in the thread's CPU time", "chosen_cpu_ns"),
        ):
            base = untraced.figure(figure)
            ratios = [
                (theirs.figure(figure) - base) / (ours.figure(figure) - base)
                for theirs, (_, ours) in zip(peers, pairs)
            ]
            rows.append([title, *UNDER_UFTRACE.judge(ratios)])
    return [[subject.title, *row] for row in rows]


def measure(settings: Settings) -> None:
    calls = max(2, round(CALLS * settings.scale))
    rows = []
    with scratch() as directory:
        penter = compile_with(shlex.split(run([RINGTRACE, "cflags"]).output), directory / "penter")
        classic = compile_with(["-finstrument-functions"], directory / "classic")
        # uftrace reads arguments only through this hook.
        mcount = compile_with(["-pg"], directory / "mcount")
        for title, binary, data in (
            ("_penter", penter, "counters"),
            ("_penter, noise", penter, "noise"),
            ("classic hooks", classic, "counters"),
        ):
            rows += rows_of(Subject(title, (binary, data)), (mcount, data), calls, settings.rounds)
    for version in VERSIONS:
        command = (*build(version, "tests/bench/programs/ThreeIntegers.cs"), "counters")
        subject = Subject(f".NET {version}", command, "Traced.Chosen", ("--only", "Traced.*"))
        rows += rows_of(subject, None, calls, settings.rounds)
    print_table("--args", ["Hooks", "Figure", *JUDGED], rows)
