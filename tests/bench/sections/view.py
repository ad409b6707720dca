"""The time to write the viewer's page, its size, and the time that Chromium takes to draw it."""

from pathlib import Path

from build import HOOKS
from places import CHECKOUT, RINGTRACE, scratch
from process import Command, peak_memory, run
from recording import command_of, count_events
from settings import Settings
from table import JUDGED, Target, median, number, print_table
from tracers.ringtrace import RECORD
from workloads import DUKTAPE, JSON, SHAPES, Workload

EVENTS = 20_000_000
SECONDS = Target("under", 2, " s")
SIZE = Target("under", 20, " MB")
GROWTH = Target("at most", 11, "x")
PEAK = Target("under", 256, " MB")
VIEW: Command = [RINGTRACE, "view", "trace", "-o", "page.html"]
TIMER = CHECKOUT / "tests/browser/time_view.js"
AWKWARD = {
    "5,000 threads": Workload("threads", SHAPES, 5_000, False, ("threads",)),
    "100,000 functions": Workload("functions", SHAPES, 100_000, False, ("functions",)),
    "100,000 deep": Workload("depth", SHAPES, 100_000, False, ("depth",)),
}


def record(workload: Workload, scale: float, directory: Path) -> str:
    """Gives the number of events."""
    run([*RECORD, *command_of(workload, scale)], directory)
    return f"{count_events(workload, scale, HOOKS):,}"


def scale_for(workload: Workload, events: float) -> float:
    return events / count_events(workload, 1, HOOKS)


def page_row(title: str, workload: Workload, scale: float, rounds: int) -> list[str]:
    with scratch() as directory:
        events = record(workload, scale, directory)
        writes = [run(VIEW, directory) for _ in range(rounds)]
        peak = peak_memory(VIEW, directory) / 1e6
        page = directory / "page.html"
        draws = [run(["node", TIMER, page]) for _ in range(rounds)]
        judged = [
            SECONDS.judge([write.wall for write in writes]),
            SIZE.judge([page.stat().st_size / 1e6]),
            SECONDS.judge([draw.figure("drawn_ms") / 1e3 for draw in draws]),
            PEAK.judge([peak]),
        ]
    return [
        title,
        events,
        median(write.cpu for write in writes),
        *(cells[0] for cells in judged),
        median(draw.figure("slowest_key_ms") for draw in draws),
        "met" if all(cells[2] == "met" for cells in judged) else "MISSED",
    ]


def growth_rows(settings: Settings) -> list[list[str]]:
    scale = scale_for(DUKTAPE, EVENTS * settings.scale)
    with scratch() as small, scratch() as large:
        record(DUKTAPE, scale, small)
        events = record(DUKTAPE, 10 * scale, large)
        pairs = [(run(VIEW, small), run(VIEW, large)) for _ in range(settings.rounds)]
        peak = peak_memory(VIEW, large) / 1e6
        size = (large / "page.html").stat().st_size / 1e6
    ratios = [larger.wall / smaller.wall for smaller, larger in pairs]
    seconds = number(min(larger.wall for _, larger in pairs))
    return [
        [events, f"time ({seconds} s at best)", *GROWTH.judge(ratios)],
        [events, "peak memory", *PEAK.judge([peak])],
        [events, "size", *SIZE.judge([size])],
    ]


def measure(settings: Settings) -> None:
    run([CHECKOUT / "deploy/install-packages", "node", "browser"])
    run([CHECKOUT / "tests/browser/install"])
    rows = [
        page_row(each.title, each, scale_for(each, EVENTS * settings.scale), settings.rounds)
        for each in (DUKTAPE, JSON)
    ]
    rows += [page_row(title, each, settings.scale, 1) for title, each in AWKWARD.items()]
    heads = ["Trace", "Events", "CPU s", "Written", "Size", "Drawn", "Peak", "Slowest key, ms"]
    title = "view: written and drawn in under 2 s each, under 20 MB, in under 256 MB"
    print_table(title, [*heads, "Verdict"], rows)
    print_table("view of ten times the events", ["Events", "Of", *JUDGED], growth_rows(settings))
