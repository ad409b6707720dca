"""The peak memory of the collector and of each reader, on a billion events."""

import math
import time
from pathlib import Path

from build import HOOKS
from places import RINGTRACE, scratch
from process import Command, peak_memory
from recording import check_trace, command_of, count_events
from settings import Settings
from table import JUDGED, Target, number, print_table
from tracers.ringtrace import RECORD, Ringtrace
from workloads import DUKTAPE

PEAK = Target("under", 256, " MB")
EVENTS = 1_000_000_000
READERS = ("report", "tree", "replay", "info", "export --to folded")


def judge(name: str, command: Command, directory: Path) -> list[str]:
    start = time.perf_counter()
    peak = peak_memory(command, directory)
    return [name, number(time.perf_counter() - start), *PEAK.judge([peak / 1e6])]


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
