"""Samples what the long-lived processes hold, and finds what grows."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from soak.checks import require
from soak.world import World

# How far the least of the last fifth of the samples may lie above that of the second. Taking the
# least leaves out what a recording or a request holds for a while. Shared memory is the ring.
ALLOWED = {"private KiB": 128, "shared KiB": 512, "descriptors": 0, "mappings": 8, "threads": 0}
# It may come to need an encoder for another core, and has fewer files while its disk is full.
ALLOWED_IN_COLLECTOR = {**ALLOWED, "private KiB": 1536, "descriptors": 3}
# The runtime opens an assembly, or starts a thread, when it first has a use for one.
ALLOWED_IN_DOTNET = {**ALLOWED, "private KiB": 1024, "descriptors": 2, "mappings": 32, "threads": 1}
# A .NET ring's journal of pauses takes its memory a page at a time, over hours.
PAUSE_JOURNAL = {"shared KiB": 1024}
# The runtime never frees the code that it compiles for an attach.
ALLOWED_FOR_AN_ATTACH = {"private KiB": 8, "shared KiB": 8}
PARTS = 5


def footprint(pid: int) -> dict[str, int]:
    status = dict(re.findall(r"^(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M))
    require("RssAnon" in status, f"process {pid} has ended")
    return {
        "private KiB": int(status["RssAnon"]),
        "shared KiB": int(status["RssShmem"]),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "mappings": Path(f"/proc/{pid}/maps").read_text().count("\n"),
        "threads": int(status["Threads"]),
    }


class Footprints:
    def __init__(self) -> None:
        self.samples: dict[str, list[dict[str, int]]] = defaultdict(list)
        self.in_dotnet: set[str] = set()

    def sample(self, world: World) -> None:
        self.samples["the daemon"].append(footprint(world.steady.daemon.pid))
        for post in world.posts:
            if not post.role.mortal:
                held = footprint(post.service.pid)
                self.samples[post.name].append({**held, "attaches": post.service.detaches})
            if post.service.program.is_dotnet:
                self.in_dotnet.add(post.name)
            if post.recording and post.role.lasting is not None:
                collector = post.recording.collector_pid()
                self.samples[f"collector of {post.name}"].append(footprint(collector))

    def floors(self, name: str, figure: str) -> list[int]:
        """The least in each part of the soak."""
        series = [sample[figure] for sample in self.samples[name]]
        edges = [len(series) * part // PARTS for part in range(PARTS + 1)]
        return [min(series[start : max(end, start + 1)]) for start, end in zip(edges, edges[1:])]

    def rise(self, name: str, figure: str) -> int:
        """The first part is for warming up."""
        floors = self.floors(name, figure)
        return floors[-1] - floors[1]

    def allowed(self, name: str, figure: str) -> int:
        service = name.removeprefix("collector of ")
        for_pauses = PAUSE_JOURNAL.get(figure, 0) if service in self.in_dotnet else 0
        if name != service:
            return ALLOWED_IN_COLLECTOR[figure] + for_pauses
        if name not in self.in_dotnet:
            return ALLOWED[figure]
        for_code = ALLOWED_FOR_AN_ATTACH.get(figure, 0) * self.rise(name, "attaches")
        return ALLOWED_IN_DOTNET[figure] + for_pauses + for_code

    def growth(self) -> list[str]:
        return [
            f"{name} grew in {figure}: {self.floors(name, figure)}"
            for name in self.samples
            for figure in ALLOWED
            if self.rise(name, figure) > self.allowed(name, figure)
        ]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.samples))

    def table(self) -> str:
        rows = [["The least in each fifth", *ALLOWED]]
        for name in self.samples:
            rows.append([name, *(" ".join(map(str, self.floors(name, f))) for f in ALLOWED)])
        for name in sorted(self.in_dotnet & self.samples.keys()):
            attaches = " ".join(map(str, self.floors(name, "attaches")))
            rows.append([f"attaches to {name}", attaches, *[""] * (len(ALLOWED) - 1)])
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
