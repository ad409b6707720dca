"""What the slices of async methods cost the program, and the collector."""

import json

from places import RINGTRACE, scratch
from process import BenchError, Command, run
from sections.dotnet import OPTIMIZED, RECORD_TRACED, VERSIONS, build
from settings import Settings
from table import print_table, spread

KINDS = {
    "slice": "A slice after the first",
    "call": "A call that is suspended once",
    "ready": "A call that never waits",
    "pool": "A slice on the thread pool, 100 calls in flight",
}
TURNS, RUNS = 100_000, 10


def costs(program: Command, kind: str, turns: int) -> tuple[float, float, float]:
    """Nanoseconds a turn: untraced, added to the program, and in the collector."""
    command = [*program, kind, str(turns)]
    with scratch() as directory:
        untraced = run(command, env=OPTIMIZED).figure("least_ns")
        traced = run([*RECORD_TRACED, *command], directory, OPTIMIZED)
        report = json.loads(run([RINGTRACE, "report", directory / "trace", "--json"]).output)
    if any(row["calls"] != row["completed_calls"] for row in report["functions"]):
        raise BenchError(f"not every call was seen to complete: {report}")
    added = traced.figure("least_ns") - untraced
    return untraced / turns, added / turns, traced.own_cpu * 1e9 / (turns * RUNS)


def measure(settings: Settings) -> None:
    turns = max(round(TURNS * settings.scale), 100)
    for version in VERSIONS:
        program = build(version, "tests/bench/programs/Awaits.cs")
        rows = []
        for kind, title in KINDS.items():
            rounds = [costs(program, kind, turns) for _ in range(settings.rounds)]
            rows.append([title, *(spread(column, " ns") for column in zip(*rounds))])
        heads = ["CPU time", "Untraced", "Added", "In the collector"]
        print_table(f"Async methods on .NET {version}", heads, rows)
