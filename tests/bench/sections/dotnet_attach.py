"""Attaching to an ASP.NET Core service: the wait for the first event, and its throughput."""

import os
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from places import CHECKOUT, PROGRAMS, RINGTRACE, scratch
from process import BenchError, Command, cpu_time, run
from sections.dotnet import VERSIONS
from settings import Settings
from table import JUDGED, Target, print_table, spread

FIRST_EVENT = Target("under", 500, " ms")
WHILE_ATTACHED = Target("at least", 90, "%")
AFTERWARDS = Target("at least", 98, "%")

WARMING_SECONDS, SETTLING_SECONDS, MEASURING_SECONDS = 5, 2, 2
SLICE_SECONDS = 0.02
PIPELINED = 50
REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
END_OF_ANSWER = b"\r\n0\r\n\r\n"
STEADY_POOL = {
    # Or the CPU time would count idle threads, whose spinning varies by a third.
    "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0",
    # Left to itself the pool changes size, and with it the switches a request, from 0.2 to 1.
    # Each one is recorded, so this is a size at the dear end.
    "DOTNET_ThreadPool_ForceMinWorkerThreads": "4",
    "DOTNET_ThreadPool_ForceMaxWorkerThreads": "4",
    "DOTNET_HillClimbing_Disable": "1",
}


@dataclass(frozen=True)
class Service:
    pid: int
    connection: socket.socket

    def ask(self, count: int) -> None:
        self.connection.sendall(REQUEST * count)
        answers = b""
        while answers.count(END_OF_ANSWER) < count:
            part = self.connection.recv(1 << 20)
            if not part:
                raise BenchError("the service closed the connection")
            answers += part

    def load(self, seconds: float) -> float:
        """Runs for this much of the service's CPU time, and gives the requests in each second."""
        cpu, count = cpu_time(self.pid), 0
        while cpu_time(self.pid) - cpu < seconds:
            self.ask(PIPELINED)
            count += PIPELINED
        return count / (cpu_time(self.pid) - cpu)


def against_twin(service: Service, twin: Service, settling: float, scale: float) -> float:
    """Its throughput over the twin's. They take short turns, as a machine's speed drifts."""
    service.load(settling * scale)
    twin.load(settling * scale)
    turns = range(max(1, round(MEASURING_SECONDS * scale / SLICE_SECONDS)))
    return statistics.median(service.load(SLICE_SECONDS) / twin.load(SLICE_SECONDS) for _ in turns)


@dataclass(frozen=True)
class Round:
    first_event_ms: float
    attached_percent: float
    afterwards_percent: float
    untouched_percent: float


def build(version: int) -> Command:
    root = Path(run([CHECKOUT / "deploy/find-dotnet", str(version)]).output.strip())
    pack = min(root.glob(f"packs/Microsoft.AspNetCore.App.Ref/{version}.*"))
    assembly = PROGRAMS / f"Shop-{version}.dll"
    sources = [CHECKOUT / "tests/bench/programs/Shop.cs"]
    references = [f"-reference:{path}" for path in pack.glob("ref/*/*.dll")]
    run([CHECKOUT / "deploy/compile-csharp", str(version), assembly, *sources, *references])
    config = assembly.with_suffix(".runtimeconfig.json")
    config.write_text(config.read_text().replace(".NETCore.", ".AspNetCore."))
    return [root / "dotnet", assembly]


def attach_once(service: Service, twin: Service, scale: float) -> Round:
    earlier = against_twin(service, twin, WARMING_SECONDS, scale)
    before = against_twin(service, twin, SETTLING_SECONDS, scale)
    with scratch() as directory:
        trace = directory / "trace"
        start = time.perf_counter()
        command: Command = [RINGTRACE, "attach", str(service.pid), "-o", trace]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as ringtrace:
            assert ringtrace.stderr
            ringtrace.stderr.readline()
            # A whole request after it has attached, which is a little more than the first event.
            service.ask(1)
            first_event = time.perf_counter() - start
            attached = against_twin(service, twin, SETTLING_SECONDS, scale)
            ringtrace.send_signal(signal.SIGINT)
            said = ringtrace.stderr.read().decode()
        if ringtrace.returncode or "Shop." not in run([RINGTRACE, "report", trace]).output:
            raise BenchError(f"attach recorded none of the service's calls:\n{said}")
    afterwards = against_twin(service, twin, SETTLING_SECONDS, scale)
    percents = (ratio / before * 100 for ratio in (attached, afterwards, earlier))
    return Round(first_event * 1e3, *percents)


@contextmanager
def on_a_core_of_their_own(*services: Service) -> Iterator[None]:
    """For runtimes that have started: one that sees a single core optimizes ten times later."""
    cores = os.sched_getaffinity(0)
    for service in services:
        run(["taskset", "--all-tasks", "--pid", "--cpu-list", str(max(cores)), str(service.pid)])
    os.sched_setaffinity(0, cores - {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def serving(program: Command) -> Iterator[Service]:
    pipe = subprocess.PIPE
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, env=os.environ | STEADY_POOL) as child:
        assert child.stdout
        with socket.create_connection(("127.0.0.1", int(child.stdout.readline()))) as connection:
            yield Service(child.pid, connection)


def measure_round(program: Command, scale: float) -> Round:
    with serving(program) as service, serving(program) as twin:
        with on_a_core_of_their_own(service, twin):
            return attach_once(service, twin, scale)


def measure(settings: Settings) -> None:
    for version in VERSIONS:
        program = build(version)
        rounds = [measure_round(program, settings.scale) for _ in range(settings.rounds)]
        rows = [
            ["First event", *FIRST_EVENT.judge([r.first_event_ms for r in rounds])],
            ["Throughput, attached", *WHILE_ATTACHED.judge([r.attached_percent for r in rounds])],
            ["Throughput, afterwards", *AFTERWARDS.judge([r.afterwards_percent for r in rounds])],
            ["Throughput, untouched", spread([r.untouched_percent for r in rounds], "%"), "", ""],
        ]
        print_table(f"Attaching to ASP.NET Core {version}", ["Figure", *JUDGED], rows)
