"""The CPU time of the collector, under load and beside a program that sleeps."""

import subprocess
import time

from build import HOOKS
from places import scratch
from process import BenchError, cpu_time
from recording import record
from settings import Settings
from table import JUDGED, Target, print_table
from tracers.ringtrace import RECORD, Ringtrace
from workloads import IDLE, WORKLOADS, Workload

THROUGHPUT = Target("at least", 200, "M")
IDLE_SHARE = Target("under", 0.1, "%")
LOAD_SCALE = 5  # 100M events, so that reading the symbols is a small part.
SETTLE_SECONDS = 1
IDLE_SECONDS = 10


def million_events_a_second(workload: Workload, scale: float) -> float:
    with scratch() as directory:
        recording = record(Ringtrace(), workload, scale * LOAD_SCALE, directory)
    return recording.events / recording.own_cpu / 1e6


def idle_percent(seconds: float) -> float:
    command = [*RECORD, HOOKS.binary(IDLE)]
    pipe = subprocess.PIPE
    with (
        scratch() as directory,
        subprocess.Popen(command, cwd=directory, stdin=pipe, stdout=pipe, stderr=pipe) as collector,
    ):
        assert collector.stdout
        collector.stdout.readline()
        time.sleep(SETTLE_SECONDS)
        before = cpu_time(collector.pid)
        time.sleep(seconds)
        used = cpu_time(collector.pid) - before
        _, errors = collector.communicate()
        if collector.returncode or Ringtrace().stored_events(directory / "trace") != 2:
            raise BenchError(f"the idle program was not recorded:\n{errors.decode()}")
    return used / seconds * 100


def measure(settings: Settings) -> None:
    rows = []
    for workload in WORKLOADS:
        rates = [million_events_a_second(workload, settings.scale) for _ in range(settings.rounds)]
        rows.append([f"Events a CPU second, {workload.title}", *THROUGHPUT.judge(rates)])
    idle = idle_percent(max(1, IDLE_SECONDS * settings.scale))
    rows.append(["Share of a core, program idle", *IDLE_SHARE.judge([idle])])
    print_table("The collector", ["Figure", *JUDGED], rows)
