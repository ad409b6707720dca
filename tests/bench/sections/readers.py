"""The time to answer from a trace, against uftrace's nearest command on the same calls."""

import json
import math
import shlex
from dataclasses import dataclass

from build import HOOKS
from places import RINGTRACE, scratch
from process import Command, Finished, peak_memory, run
from recording import command_of, count_events, middle_of, record
from settings import Settings
from table import JUDGED, Target, median, print_table
from tracers.ringtrace import RECORD, Ringtrace
from tracers.uftrace import Uftrace
from workloads import DUKTAPE, JSON, Workload

SPEEDUP = Target("at least", 20, "x")
WRITING_SPEEDUP = Target("at least", 5, "x")
PROMPT = Target("under", 100, " ms")
GROWTH = Target("at most", 11, "x")
PEAK = Target("under", 256, " MB")
# For `slow`: a function with some thousands of calls, each with a tree of its own.
ASKED = {DUKTAPE: "duk_regexp_match", JSON: "*::sax_parse_internal*"}


@dataclass(frozen=True)
class Reader:
    """The commands are lines of the shell, without the program."""

    ours: str
    theirs: str
    target: Target


READERS = (
    Reader("report trace", "report", SPEEDUP),
    Reader("tree trace", "report", SPEEDUP),
    Reader("slow trace {asked}", "report --avg-total", SPEEDUP),
    Reader("diff trace trace", "report --diff=trace", SPEEDUP),
    Reader("replay trace", "replay", WRITING_SPEEDUP),
)


def line_of(reader: Reader, workload: Workload) -> str:
    return reader.ours.format(asked=shlex.quote(ASKED[workload]))


def ringtrace(line: str) -> Command:
    return ["sh", "-c", f'"$0" {line}', RINGTRACE]


def wall_ms(runs: list[Finished]) -> list[float]:
    return [one.wall * 1e3 for one in runs]


def compare(workload: Workload, settings: Settings) -> list[list[str]]:
    theirs: dict[str, list[Finished]] = {reader.theirs: [] for reader in READERS}
    ours: dict[Reader, list[Finished]] = {reader: [] for reader in READERS}
    with scratch() as our_directory, scratch() as peer_directory:
        events = record(Ringtrace(), workload, settings.scale, our_directory).events
        record(Uftrace(), workload, settings.scale, peer_directory)
        for _ in range(settings.rounds):
            for line, runs in theirs.items():
                (peer_directory / "out").unlink(missing_ok=True)
                runs.append(run(["sh", "-c", f"uftrace {line} -d trace >out"], peer_directory))
            for reader, runs in ours.items():
                (our_directory / "out").unlink(missing_ok=True)
                runs.append(run(ringtrace(f"{line_of(reader, workload)} >out"), our_directory))
    rows = []
    for reader, runs in ours.items():
        peer = theirs[reader.theirs]
        speedups = [other.wall / one.wall for other, one in zip(peer, runs)]
        rows.append(
            [workload.title, f"{events:,}", line_of(reader, workload), median(wall_ms(runs))]
            + [reader.theirs, median(wall_ms(peer)), *reader.target.judge(speedups)]
        )
    return rows


def measure_growth(settings: Settings) -> None:
    rows = []
    with scratch() as small, scratch() as large:
        events = record(Ringtrace(), DUKTAPE, settings.scale, small).events
        size = record(Ringtrace(), DUKTAPE, 10 * settings.scale, large).events / events
        for reader in READERS:
            command = ringtrace(f"{line_of(reader, DUKTAPE)} >/dev/null")
            rounds = range(settings.rounds if reader.target is SPEEDUP else 1)
            ratios = [run(command, large).wall / run(command, small).wall for _ in rounds]
            peak = peak_memory(command, large) / 1e6
            judged = GROWTH.judge([ratio * 10 / size for ratio in ratios])
            rows.append([line_of(reader, DUKTAPE), *judged, *PEAK.judge([peak])])
    print_table("Time and memory at ten times the events", ["Command", *JUDGED, *JUDGED], rows)


def measure_promptness(settings: Settings) -> None:
    rows = []
    billion = math.ceil(1e9 / count_events(DUKTAPE, 1, HOOKS)) + 1
    for scale, lines in (
        (1, ["replay trace | head -n 50"]),
        (billion, ["report trace MIDDLE", "replay trace MIDDLE | head -n 50"]),
    ):
        with scratch() as directory:
            run([*RECORD, *command_of(DUKTAPE, scale * settings.scale)], directory)
            events = json.loads(run(ringtrace("info trace --json"), directory).output)["events"]
            middle = " ".join(middle_of(directory / "trace", ms=10))
            for line in (line.replace("MIDDLE", middle) for line in lines):
                runs = [run(ringtrace(line), directory) for _ in range(settings.rounds)]
                cells = [f"{events:,}", line.replace("|", "\\|")]
                rows.append([*cells, *PROMPT.judge(wall_ms(runs))])
    print_table("Time to the first screen", ["Events", "Command", *JUDGED], rows)


def measure(settings: Settings) -> None:
    rows = [row for workload in ASKED for row in compare(workload, settings)]
    heads = ["Workload", "Events", "ringtrace", "ms", "uftrace", "ms", *JUDGED]
    print_table("Reading a trace: times faster than uftrace", heads, rows)
    measure_growth(settings)
    measure_promptness(settings)
