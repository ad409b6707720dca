"""--summary: its cost beside a plain recording's, its size and its memory; and how far top lags."""

import json
import re
import subprocess
import time
from pathlib import Path

from places import CHECKOUT, RINGTRACE, scratch
from process import BenchError, Command, Finished, run
from recording import command_of, count_events
from sections.fast import record_command
from settings import Settings
from table import JUDGED, Target, number, print_table
from tracers.ringtrace import Ringtrace
from workloads import DUKTAPE, WORKLOADS

NO_DEARER = Target("at most", 1, "x")
KEEPS_UP = Target("under", 1, "x")
SIZE = Target("under", 10, " MB")
LAG = Target("under", 1, " s")
LOAD_SCALE = 2
CALLS = 1_000_000_000
PROCESSES, THREADS = 2000, 100_000
MARKERS = 8


def record(command: Command, *options: str) -> tuple[Finished, int, int]:
    """Also gives the trace's events and bytes."""
    with scratch() as directory:
        finished = run([*record_command(*options), *command], directory)
        info = json.loads(run([RINGTRACE, "info", "--json", "trace"], directory).output)
    if info["lost_events"]:
        raise BenchError(f"{info['lost_events']} events were lost")
    return finished, info["events"], info["bytes"]


def cost_rows(settings: Settings) -> list[list[str]]:
    rows = []
    for workload in WORKLOADS:
        command = command_of(workload, settings.scale * LOAD_SCALE)
        rounds = [
            [record(command, *mode.split()) for mode in ("", "--summary", "--summary --fast")]
            for _ in range(settings.rounds)
        ]
        if len({events for each in rounds for _, events, _ in each}) > 1:
            raise BenchError(f"the modes counted different events on {workload.title}")
        for place, mode in ((1, "--summary"), (2, "--summary --fast")):
            ratios = [
                each[place][0].figure("elapsed_ns") / each[0][0].figure("elapsed_ns")
                for each in rounds
            ]
            rows.append([workload.title, f"main, {mode} / plain", *NO_DEARER.judge(ratios)])
        loads = [each[1][0].own_cpu / (each[1][0].cpu - each[1][0].own_cpu) for each in rounds]
        rows.append([workload.title, "CPU time, collector / program", *KEEPS_UP.judge(loads)])
    return rows


def private_megabytes(pid: int) -> float:
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def long_rows(scale: float) -> list[list[str]]:
    size = (CALLS * 2 / count_events(DUKTAPE, 1, Ringtrace.flavor)) * 1.1 * scale
    command = [*record_command("--summary"), *command_of(DUKTAPE, size)]
    memory = []
    with scratch() as directory:
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=directory, stdout=quiet, stderr=quiet) as collector:
            while collector.poll() is None:
                memory.append(private_megabytes(collector.pid))
                time.sleep(0.05)
        calls = Ringtrace().stored_events(directory / "trace") // 2
        stored = sum(path.stat().st_size for path in (directory / "trace").iterdir())
    title = f"Duktape, {calls:,} calls"
    peaks = ", ".join(number(max(memory[: len(memory) // part + 1])) for part in (4, 2, 1))
    return [
        [title, "size of the trace", *SIZE.judge([stored / 1e6])],
        [title, "peak memory by a quarter, half, all", f"{peaks} MB", "", ""],
    ]


def compile_scenarios(name: str, directory: Path) -> Path:
    source = CHECKOUT / "tests/programs" / f"{name}.c"
    flags = ("-O2", "-g", "-D_GNU_SOURCE", "-finstrument-functions")
    run(["gcc", *flags, source, "-o", name], directory)
    return directory / name


def crowd_rows(title: str, command: Command) -> list[list[str]]:
    runs = record(command, "--summary"), record(command)
    times = ", ".join(f"{number(finished.cpu)} s" for finished, _, _ in runs)
    sizes = ", ".join(f"{number(size / 1e6)} MB" for _, _, size in runs)
    return [
        [title, "CPU time, --summary and plain", times, "", ""],
        [title, "size, --summary and plain", sizes, "", ""],
    ]


def worst_lag(program: Path) -> float:
    """From a call to the table that has it, when the call comes just after a table."""
    pipe = subprocess.PIPE
    lags = []
    with subprocess.Popen([program, "pulse"], stdin=pipe, stdout=pipe, bufsize=0) as pulse:
        assert pulse.stdin and pulse.stdout
        pulse.stdout.readline()
        command = [str(RINGTRACE), "top", "--json", str(pulse.pid)]
        with subprocess.Popen(command, stdout=pipe) as top:
            assert top.stdout
            top.stdout.readline()
            for _ in range(MARKERS):
                start = time.perf_counter()
                pulse.stdin.write(b"m")
                if not any(b'"marker"' in line for line in top.stdout):
                    raise BenchError("top ended before it showed the call")
                lags.append(time.perf_counter() - start)
            top.terminate()
        pulse.communicate()
    return max(lags)


def measure(settings: Settings) -> None:
    rows = cost_rows(settings) + long_rows(settings.scale)
    processes, threads = (max(10, round(count * settings.scale)) for count in (PROCESSES, THREADS))
    with scratch() as directory:
        summed, crowd = (compile_scenarios(name, directory) for name in ("summed", "threads"))
        rows += crowd_rows(f"{processes:,} short processes", [summed, "brood", str(processes)])
        rows += crowd_rows(
            f"{threads:,} short threads", [crowd, "crowd", "10", "10", str(threads // 10)]
        )
        rows.append(["top", f"the worst lag of {MARKERS}", *LAG.judge([worst_lag(summed)])])
    print_table("--summary and top", ["Workload", "Figure", *JUDGED], rows)
