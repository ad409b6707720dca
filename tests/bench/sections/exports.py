"""The time and memory of each export, and Chrome's JSON against `uftrace dump --chrome`."""

import resource
from pathlib import Path

from places import RINGTRACE, scratch
from process import Command, Finished, peak_memory, run
from recording import record
from settings import Settings
from table import JUDGED, Target, median, number, print_table
from tracers.ringtrace import Ringtrace
from tracers.uftrace import Uftrace
from workloads import DUKTAPE

SPEEDUP = Target("at least", 5, "x")
GROWTH = Target("at most", 11, "x")
PEAK = Target("under", 256, " MB")
FORMATS = ("perfetto", "chrome", "speedscope", "pprof", "folded", "csv", "csv --rows calls")


def export(form: str) -> Command:
    return [RINGTRACE, "export", "trace", "--to", *form.split()]


def discard(command: Command, directory: Path) -> Finished:
    return run(command, directory, keep_output=False)


def save(command: Command, directory: Path) -> Finished:
    finished = run(["sh", "-c", '"$@" >export', "sh", *command], directory)
    (directory / "export").unlink()
    return finished


def size_of(command: Command, directory: Path) -> int:
    return int(run(["sh", "-c", '"$@" | wc -c', "sh", *command], directory).output)


def against_uftrace(ours: Path, theirs: Path, rounds: int) -> list[list[str]]:
    """uftrace takes so long that it runs once."""
    rows = []
    for title, write in ("/dev/null", discard), ("a file", save):
        peer = write(["uftrace", "dump", "--chrome", "--data=trace"], theirs)
        runs = [write(export("chrome"), ours) for _ in range(rounds)]
        times = [peer.wall], [peer.cpu], [one.wall for one in runs], [one.cpu for one in runs]
        speedups = [peer.wall / one.wall for one in runs]
        rows.append([title, *map(median, times), *SPEEDUP.judge(speedups)])
    return rows


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def growth(form: str, usual: Path, tenfold: Path, rounds: int) -> list[str]:
    command = export(form)
    runs = [discard(command, usual) for _ in range(rounds)]
    before = children_cpu()
    peak = peak_memory(command, tenfold)
    tenfold_cpu = children_cpu() - before
    return [
        form,
        number(size_of(command, usual) / 1e6),
        median(one.wall * 1e3 for one in runs),
        median(one.cpu * 1e3 for one in runs),
        *GROWTH.judge([tenfold_cpu / one.cpu for one in runs]),
        *PEAK.judge([peak / 1e6]),
    ]


def measure(settings: Settings) -> None:
    with scratch() as usual, scratch() as tenfold, scratch() as theirs:
        events = record(Ringtrace(), DUKTAPE, settings.scale, usual).events
        more = record(Ringtrace(), DUKTAPE, 10 * settings.scale, tenfold).events
        record(Uftrace(), DUKTAPE, settings.scale, theirs)
        print_table(
            f"Chrome's JSON of {events:,} events of Duktape: times faster than uftrace",
            ["Written to", "uftrace: wall s", "CPU s", "ringtrace: wall s", "CPU s", *JUDGED],
            against_uftrace(usual, theirs, settings.rounds),
        )
        print_table(
            f"Each export of those events; on {more:,}, the growth in CPU time, and the memory",
            ["--to", "MB", "Wall ms", "CPU ms", *JUDGED, *JUDGED],
            [growth(form, usual, tenfold, settings.rounds) for form in FORMATS],
        )
