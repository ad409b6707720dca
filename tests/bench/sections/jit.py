"""What --jit adds to a run of the C# compiler, and how soon `ringtrace jit` answers on its trace."""

import json
from dataclasses import dataclass
from pathlib import Path

from places import CHECKOUT, RINGTRACE, scratch
from process import BenchError, Command, run
from sections.dotnet import VERSIONS
from settings import Settings
from table import JUDGED, Target, print_table, spread

SLOWER = Target("at most", 20, "%")
ANSWER = Target("under", 200, " ms")
SOURCES = ("Program", "Framework", "Il", "Jit", "Loads", "Mixed", "Shop", "Throws")
RUNS_A_ROUND = 3


@dataclass(frozen=True)
class Round:
    compilations: int
    wall_percent: float
    cpu_percent: float
    answer_ms: float
    whole_answer_ms: float


def compiler(version: int) -> Command:
    root = Path(run([CHECKOUT / "deploy/find-dotnet", str(version)]).output.strip())
    references = root.glob(f"packs/Microsoft.NETCore.App.Ref/{version}.*/ref/*/*.dll")
    return [
        root / "dotnet",
        next(root.glob(f"sdk/{version}.*/Roslyn/bincore/csc.dll")),
        *("-nologo", "-optimize", "-unsafe", "-out:Scenarios.dll"),
        *(f"-reference:{path}" for path in references),
        *(CHECKOUT / f"tests/programs/dotnet/{name}.cs" for name in SOURCES),
    ]


def measure_round(command: Command) -> Round:
    ask: Command = [RINGTRACE, "jit", "trace"]
    with scratch() as directory:
        alone = run(command, directory)
        traced = run([RINGTRACE, "record", "--jit", "-o", "trace", "--", *command], directory)
        answer = run(ask, directory, keep_output=False)
        whole = run([*ask, "--framework", "--json"], directory)
    stored = json.loads(whole.output)
    if stored["lost_compilations"] or not stored["inlining"]:
        raise BenchError("the trace lacks some of what the JIT did")
    return Round(
        compilations=len(stored["compilations"]),
        wall_percent=(traced.wall / alone.wall - 1) * 100,
        cpu_percent=(traced.cpu / alone.cpu - 1) * 100,
        answer_ms=answer.wall * 1e3,
        whole_answer_ms=whole.wall * 1e3,
    )


def measure(settings: Settings) -> None:
    for version in VERSIONS:
        command = compiler(version)
        rounds = [measure_round(command) for _ in range(settings.rounds * RUNS_A_ROUND)]
        rows = [
            ["Compilations", spread([r.compilations for r in rounds]), "", ""],
            ["Longer by", *SLOWER.judge([r.wall_percent for r in rounds])],
            ["More CPU, with the collector", *SLOWER.judge([r.cpu_percent for r in rounds])],
            ["`jit`", *ANSWER.judge([r.answer_ms for r in rounds])],
            ["`jit --framework --json`", *ANSWER.judge([r.whole_answer_ms for r in rounds])],
        ]
        print_table(f"--jit on the C# compiler, .NET {version}", ["Figure", *JUDGED], rows)
