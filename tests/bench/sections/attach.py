"""How long attaching holds a service up, how soon it records, and what it leaves behind."""

import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from build import HOOKS, PENTER, Flavor
from places import RINGTRACE, scratch
from process import BenchError, Command
from recording import command_of
from settings import Settings
from table import JUDGED, Target, print_table
from workloads import ORDERS, TICKER

PAUSE = Target("under", 2, " ms")
FIRST_EVENT = Target("under", 100, " ms")
AFTER_DETACH = Target("at least", 98, "%")
ATTACHED_SECONDS = 0.05
BATCHES = 15


class Service:
    """A program that answers each line with a number."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self) -> int:
        assert self.process.stdin and self.process.stdout
        print(file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    @contextmanager
    def attached(self) -> Iterator[float]:
        """Gives the seconds from the command to the start of the recording."""
        command = [str(RINGTRACE), "attach", str(self.process.pid), "-o", "trace"]
        with scratch() as directory:
            start = time.perf_counter()
            with subprocess.Popen(
                command, cwd=directory, stderr=subprocess.PIPE, text=True
            ) as attach:
                assert attach.stderr
                said = attach.stderr.readline()
                try:
                    yield time.perf_counter() - start
                finally:
                    attach.send_signal(signal.SIGINT)
                    said += attach.stderr.read()
        if attach.returncode:
            raise BenchError(f"attach failed:\n{said}")


@contextmanager
def serving(command: Command) -> Iterator[Service]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        service = Service(process)
        service.ask()
        yield service
        process.communicate()
    if process.returncode:
        raise BenchError(f"the service exited {process.returncode}")


def pause_and_first_event_ms() -> tuple[float, float]:
    with serving([HOOKS.binary(TICKER)]) as service:
        with service.attached() as seconds:
            time.sleep(ATTACHED_SECONDS)
        return service.ask() / 1e6, seconds * 1e3


def throughput_after_detach(scale: float, flavor: Flavor) -> float:
    """Against an untouched twin, batch for batch, so that the machine's moods cancel out."""
    command = command_of(ORDERS, scale / 4, flavor)
    with serving(command) as service, serving(command) as twin:
        with service.attached():
            service.ask()
        touched, untouched = zip(*((service.ask(), twin.ask()) for _ in range(BATCHES)))
    return float(min(untouched) / min(touched) * 100)


def measure(settings: Settings) -> None:
    pauses, firsts = zip(*(pause_and_first_event_ms() for _ in range(settings.rounds * 3)))
    rows = [
        ["the longest pause of a busy thread", *PAUSE.judge(pauses)],
        ["from the command to the first event", *FIRST_EVENT.judge(firsts)],
    ]
    for hooks, flavor in (("_penter", PENTER), ("classic hooks", HOOKS)):
        rounds = [throughput_after_detach(settings.scale, flavor) for _ in range(settings.rounds)]
        rows.append([f"throughput after detach, {hooks}", *AFTER_DETACH.judge(rounds)])
    print_table("Attaching to a native service", ["Figure", *JUDGED], rows)
