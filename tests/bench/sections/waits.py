"""What context switches and the runtime's pauses add, against the same run with --no-waits."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from build import HOOKS, PENTER
from places import RINGTRACE, scratch
from process import BenchError, Command, Finished, run
from recording import command_of
from sections.dotnet import VERSIONS, build
from sections.startup import WALL
from settings import Settings
from table import JUDGED, Target, print_table, spread
from workloads import EMPTY, SWITCHER

SLOWER = Target("at most", 5, "%")
SWITCHES_A_SECOND = 50_000
TURNS = 5_000
RUNS = 5
# The kernel keeps its hooks for perf events ready for a second after the last has closed.
COOLING_SECONDS = 1.2
MODES = (["-o", "with"], ["-o", "without", "--no-waits"])

Figure = Callable[[Finished], float]


def record(mode: list[str], command: Command, directory: Path) -> Finished:
    return run([RINGTRACE, "record", "--force", *mode, "--", *command], directory)


def best(once: Callable[[list[str]], Finished], *figures: Figure) -> list[tuple[float, float]]:
    """For each figure, its least with waits and without, of runs in turn."""
    runs = [[once(mode) for mode in MODES] for _ in range(RUNS)]
    return [
        (min(figure(pair[0]) for pair in runs), min(figure(pair[1]) for pair in runs))
        for figure in figures
    ]


def growth(pair: tuple[float, float]) -> float:
    return (pair[0] / pair[1] - 1) * 100


def switcher() -> tuple[Command, float]:
    """The command, with its work tuned to this machine, and its switches a second."""
    steps, rate = 5_000, 0.0
    for _ in range(5):
        steps = int(steps * rate / SWITCHES_A_SECOND) or steps
        command: Command = [HOOKS.binary(SWITCHER), str(TURNS), str(steps)]
        alone = run(command)
        rate = alone.figure("switches") / alone.figure("cpu_us") * 1e6
    return command, rate


def switching(command: Command) -> list[float]:
    with scratch() as directory:
        pairs = best(
            lambda mode: record(mode, command, directory),
            lambda ran: ran.figure("elapsed_ns"),
            lambda ran: ran.figure("cpu_us"),
        )
        told = json.loads(run([RINGTRACE, "info", "with", "--json"], directory).output)["switches"]
    if not told["recorded"] or told["lost"]:
        raise BenchError(f"the trace lacks switches: {told}")
    return [growth(pair) for pair in pairs]


def calling(scale: float) -> list[float]:
    command = command_of(EMPTY, scale / 2, PENTER)
    with scratch() as directory:
        pairs = best(
            lambda mode: record(mode, command, directory), lambda ran: ran.figure("elapsed_ns")
        )
        pairs += best(
            lambda mode: run([RINGTRACE, "report", mode[1]], directory), lambda ran: ran.cpu
        )
    return [growth(pair) for pair in pairs]


def added_ms(command: Command) -> float:
    with scratch() as directory:
        [(waits, none)] = best(lambda mode: record(mode, command, directory), lambda ran: ran.wall)
    return (waits - none) * 1e3


def cold_start_ms() -> float:
    time.sleep(COOLING_SECONDS)
    with scratch() as directory:
        return record(MODES[0], ["true"], directory).wall * 1e3


def measure(settings: Settings) -> None:
    rounds = range(settings.rounds)
    command, rate = switcher()
    longer, busier = zip(*(switching(command) for _ in rounds))
    calls, reports = zip(*(calling(settings.scale) for _ in rounds))
    rows = [
        [f"{rate:,.0f} switches a second: longer by", *SLOWER.judge(longer)],
        ["the same: more CPU in the program", *SLOWER.judge(busier)],
        ["Empty calls: longer by", *SLOWER.judge(calls)],
        ["`report` on those: more CPU", *SLOWER.judge(reports)],
        ["`record -- true`: added", spread([added_ms(["true"]) for _ in rounds], " ms"), "", ""],
        ["the same, in all, after a pause", *WALL.judge([cold_start_ms() for _ in rounds])],
    ]
    for version in VERSIONS:
        program = build(version, "tests/programs/dotnet/Hello.cs")
        added = [added_ms(program) for _ in rounds]
        rows.append([f"Start of .NET {version}: added", spread(added, " ms"), "", ""])
    print_table("Waits", ["Figure", *JUDGED], rows)
