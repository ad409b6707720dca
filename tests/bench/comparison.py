"""Runs every tracer on every workload, interleaved, and prints what each cost."""

import sys
from contextlib import ExitStack

from places import scratch
from recording import Recording, record
from settings import Settings
from table import median, print_table, spread
from tracers import TRACERS
from workloads import WORKLOADS, Workload


class Comparison:
    def __init__(self, settings: Settings) -> None:
        chosen = [kind for kind in TRACERS if kind.name in settings.tracers]
        needed = {*settings.tracers, *(kind.baseline for kind in chosen)}
        self.tracers = {kind.name: kind() for kind in TRACERS if kind.name in needed}
        self.recordings: dict[tuple[Workload, str], list[Recording]] = {
            (workload, name): [] for workload in WORKLOADS for name in self.tracers
        }
        with ExitStack() as stack:
            for tracer in self.tracers.values():
                stack.enter_context(tracer.ready())
            for turn in range(settings.rounds):
                print(f"round {turn + 1} of {settings.rounds}", file=sys.stderr)
                self.run_round(turn, settings.scale)

    def run_round(self, turn: int, scale: float) -> None:
        # Each round starts with another tracer, so that none is always the first to run.
        names = list(self.tracers)
        first = turn % len(names)
        for workload in WORKLOADS:
            for name in names[first:] + names[:first]:
                with scratch() as directory:
                    recording = record(self.tracers[name], workload, scale, directory)
                self.recordings[workload, name].append(recording)

    def added_ns(self, workload: Workload, name: str) -> list[float]:
        """For each round, the time added to a call; nothing for a baseline."""
        baseline = self.tracers[name].baseline
        if baseline is None:
            return []
        rounds = zip(self.recordings[workload, name], self.recordings[workload, baseline])
        return [(run.in_main - base.in_main) * 1e9 / (run.events / 2) for run, base in rounds]

    def bytes_an_event(self, workload: Workload, name: str) -> list[float]:
        runs = self.recordings[workload, name]
        return [run.trace_bytes / run.events for run in runs if run.trace_bytes]

    def print_costs(self, title: str) -> None:
        rows = []
        for (workload, name), runs in self.recordings.items():
            added, sizes = self.added_ns(workload, name), self.bytes_an_event(workload, name)
            rows.append(
                [
                    workload.title,
                    name,
                    spread(added) if added else "",
                    median(run.in_main * 1e3 for run in runs),
                    median(run.wall * 1e3 for run in runs),
                    median(run.cpu * 1e3 for run in runs),
                    median(sizes) if sizes else "",
                    f"all {runs[0].events // 2:,}" if sizes else "",
                ]
            )
        heads = ["ns added a call", "main ms", "Wall ms", "CPU ms", "B/event", "Calls kept"]
        print_table(title, ["Workload", "Tracer", *heads], rows)
