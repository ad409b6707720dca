"""The peak memory of the collector and of each reader, on a billion events and on many waits."""

import math
import time
from pathlib import Path

from build import HOOKS
from places import RINGTRACE, scratch
from process import Command, peak_memory, run
from recording import check_trace, command_of, count_events
from settings import Settings
from table import JUDGED, Target, number, print_table
from tracers.ringtrace import RECORD, Ringtrace
from workloads import DUKTAPE, GATED, SWITCHER

PEAK = Target("under", 256, " MB")
EVENTS = 1_000_000_000
WAITS = 5_000_000
WITH_STACKS: Command = (*RECORD[:-1], "--stack", "handle", "--")
READERS = ("report", "tree", "replay", "info", "export --to folded")


def judge(name: str, command: Command, directory: Path) -> list[str]:
    start = time.perf_counter()
    peak = peak_memory(command, directory)
    return [name, number(time.perf_counter() - start), *PEAK.judge([peak / 1e6])]


def measure_waits(settings: Settings) -> None:
    count = str(round(WAITS * settings.scale))
    turns = str(round(WAITS * settings.scale / 2))
    rows = []
    for wait, command in (
        ("a context switch", [*RECORD, HOOKS.binary(SWITCHER), turns, "1"]),
        ("an entry under --stack", [*WITH_STACKS, HOOKS.binary(GATED), "1", "1", "10", count]),
    ):
        with scratch() as directory:
            run(command, directory)
            peak = peak_memory([RINGTRACE, "report", "trace"], directory)
        rows.append([wait, f"{peak / 1e6:.0f}", f"{peak / int(count):.0f}"])
    print_table(f"Peak memory of report on {int(count):,} waits", ["Wait", "MB", "B each"], rows)


def measure(settings: Settings) -> None:
    # One more than the quotient, as a part of the count is start-up, which does not grow.
    scale = (math.ceil(EVENTS / count_events(DUKTAPE, 1, HOOKS)) + 1) * settings.scale
    with scratch() as directory:
        rows = [judge("record", [*RECORD, *command_of(DUKTAPE, scale)], directory)]
        events = check_trace(Ringtrace(), DUKTAPE, scale, directory / "trace")
        for reader in READERS:
            rows.append(judge(reader, [RINGTRACE, *reader.split(), "trace"], directory))
    title = f"Peak memory on {events:,} events of Duktape"
    print_table(title, ["Command", "Wall s", *JUDGED], rows)
    measure_waits(settings)
