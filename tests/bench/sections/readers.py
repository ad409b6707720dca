"""The time to answer from a trace, against `uftrace report` on the same calls."""

from places import RINGTRACE, scratch
from process import Finished, run
from recording import record
from settings import Settings
from table import JUDGED, Target, median, print_table
from tracers.ringtrace import Ringtrace
from tracers.uftrace import Uftrace
from workloads import WORKLOADS, Workload

SPEEDUP = Target("at least", 20, "x")
READERS = ("report", "tree")


def times(runs: list[Finished]) -> list[str]:
    return [median(one.wall * 1e3 for one in runs), median(one.cpu * 1e3 for one in runs)]


def compare(workload: Workload, settings: Settings) -> list[list[str]]:
    peer: list[Finished] = []
    ours: dict[str, list[Finished]] = {reader: [] for reader in READERS}
    with scratch() as our_directory, scratch() as peer_directory:
        events = record(Ringtrace(), workload, settings.scale, our_directory).events
        record(Uftrace(), workload, settings.scale, peer_directory)
        for _ in range(settings.rounds):
            peer.append(run(["uftrace", "report", "--data=trace"], peer_directory))
            for reader, runs in ours.items():
                runs.append(run([RINGTRACE, reader, "trace"], our_directory))
    subject = [workload.title, f"{events:,}"]
    rows = [[*subject, "uftrace report", *times(peer), "", "", ""]]
    for reader, runs in ours.items():
        speedups = [theirs.wall / one.wall for theirs, one in zip(peer, runs)]
        rows.append([*subject, f"ringtrace {reader}", *times(runs), *SPEEDUP.judge(speedups)])
    return rows


def measure(settings: Settings) -> None:
    rows = [row for workload in WORKLOADS if workload.real for row in compare(workload, settings)]
    heads = ["Workload", "Events", "Command", "Wall ms", "CPU ms", *JUDGED]
    print_table("Reading a trace: times faster than uftrace", heads, rows)
