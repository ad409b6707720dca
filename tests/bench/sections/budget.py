"""What is left of a service's speed under the budget, and what an unchosen call costs."""

import signal
import subprocess

from build import HOOKS, PENTER, Flavor
from places import RINGTRACE, scratch
from process import BenchError, run
from recording import command_of
from settings import Settings
from table import JUDGED, Target, print_table
from workloads import EMPTY, ORDERS

BATCHES = 9
RUNS = 3


def least_batch_ns(service: "subprocess.Popen[str]") -> int:
    assert service.stdin and service.stdout
    service.stdin.write("\n" * BATCHES)
    service.stdin.flush()
    return min(int(service.stdout.readline()) for _ in range(BATCHES))


def attached_throughput(scale: float, flavor: Flavor) -> float:
    pipe = subprocess.PIPE
    with (
        scratch() as directory,
        subprocess.Popen(
            command_of(ORDERS, scale, flavor), stdin=pipe, stdout=pipe, text=True
        ) as service,
    ):
        before = least_batch_ns(service)
        command = [str(RINGTRACE), "attach", str(service.pid), "-o", "trace"]
        with subprocess.Popen(command, cwd=directory, stderr=pipe, text=True) as attach:
            assert attach.stderr
            said = attach.stderr.readline()
            during = least_batch_ns(service)
            attach.send_signal(signal.SIGINT)
            said += attach.stderr.read()
        service.communicate()
        if attach.returncode or service.returncode:
            raise BenchError(f"attach or its service failed:\n{said}")
    return before / during * 100


def unchosen_ns(scale: float, flavor: Flavor) -> float:
    command = command_of(EMPTY, scale * 10, flavor)
    record = [str(RINGTRACE), "record", "--force", "-o", "trace", "--skip", "empty", "--"]
    with scratch() as directory:
        skipping, untraced = (
            min(run([*prefix, *command], directory).figure("elapsed_ns") for _ in range(RUNS))
            for prefix in (record, list[str]())
        )
    return (skipping - untraced) / int(str(command[-1]))


FIGURES = (
    (ORDERS, "throughput while attached", attached_throughput, Target("at least", 90, "%")),
    (EMPTY, "added to a call that is not chosen", unchosen_ns, Target("at most", 3, " ns")),
)


def measure(settings: Settings) -> None:
    rows = []
    for workload, title, figure, target in FIGURES:
        for hooks, flavor in (("_penter", PENTER), ("classic", HOOKS)):
            rounds = [figure(settings.scale, flavor) for _ in range(settings.rounds)]
            rows.append([workload.title, hooks, title, *target.judge(rounds)])
    print_table("The budget and the choice", ["Workload", "Hooks", "Figure", *JUDGED], rows)
