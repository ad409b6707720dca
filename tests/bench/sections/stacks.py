"""How long `ringtrace stacks` holds a process of 100 threads up, and how soon it answers."""

import json
import time

from build import HOOKS
from places import RINGTRACE
from process import BenchError, Command, run
from sections import dotnet
from sections.attach import serving
from settings import Settings
from table import JUDGED, Target, print_table
from workloads import TICKER

PAUSE = Target("under", 10, " ms")
ANSWER = Target("under", 300, " ms")
THREADS = 100
SETTLING_SECONDS = 0.3


def pause_and_answer_ms(program: Command, innermost: str) -> tuple[float, float]:
    with serving([*program, str(THREADS)]) as service:
        time.sleep(SETTLING_SECONDS)
        service.ask()
        answer = run([RINGTRACE, "stacks", "--json", str(service.process.pid)])
        pause = service.ask()
    threads = json.loads(answer.output)["threads"]
    sleeping = sum(any(frame["name"] == innermost for frame in one["frames"]) for one in threads)
    if sleeping != THREADS - 2:
        raise BenchError(f"only {sleeping} threads were found in {innermost}")
    return pause / 1e6, answer.wall * 1e3


def measure(settings: Settings) -> None:
    programs: list[tuple[str, Command, str]] = [("native", [HOOKS.binary(TICKER)], "sleep_on")]
    for version in dotnet.VERSIONS:
        command = dotnet.build(version, "tests/bench/programs/Ticker.cs")
        programs.append((f".NET {version}", command, "Ticker.Sleep"))
    rows = []
    for name, program, innermost in programs:
        rounds = [pause_and_answer_ms(program, innermost) for _ in range(settings.rounds)]
        pauses, answers = zip(*rounds)
        rows.append([f"the longest pause, {name}", *PAUSE.judge(pauses)])
        rows.append([f"the answer, {name}", *ANSWER.judge(answers)])
    print_table(f"The stacks of {THREADS} threads", ["Figure", *JUDGED], rows)
