"""Every command, in each mode and through each way in, on each shape of trace."""

import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from build import NO_HOOKS
from daemon import Daemon, serving
from matrix import sessions
from matrix.sessions import Held, Mode, Session
from matrix.shapes import Allowance, Cost, Shape, shapes_at
from places import RINGTRACE, scratch
from process import family, noted_peak, noting_peak, run
from settings import Settings
from table import print_table

RECORDING = Allowance(event=15e-9, thread=200e-6, function=10e-6, process=2e-3)
WATCHING = replace(RECORDING, fixed=0.2)
LOOKUP = Allowance()
# These stop threads, or reach into each process.
VISIT = Allowance(fixed=0.1, thread=200e-6, process=500e-6)
COPYING = Allowance(event=0.3e-9, process=500e-6)
DUMPING = replace(VISIT, event=COPYING.event)
READING = Allowance(event=4e-9)
BORROWING = replace(READING, process=COPYING.process)

MODES = (
    Mode("plain"),
    Mode("--fast", ("--fast",)),
    Mode("--summary", ("--summary",)),
    Mode("--flight", ("--flight", "5s")),
    Mode("--args", ("--args", "handle")),
    # The daemon patches only what is asked for.
    Mode("patched", ("--module", "gated*"), NO_HOOKS),
)
PLAIN, FLIGHT = MODES[0], MODES[3]
READERS = {
    "report": READING,
    "report --by module": READING,
    "report --by thread": READING,
    "report --by process": READING,
    "tree": READING,
    "tree TRACE handle --callers": replace(READING, event=6e-9),
    "info": COPYING,
    "slow TRACE handle": READING,
    "diff TRACE TRACE": Allowance(0.05, 8e-9, 40e-6, 10e-6, 200e-6),
    "view -o page.html": Allowance(0.5, 10e-9, 40e-6, 10e-6, 200e-6),
    "export --to pprof": READING,
    "export --to folded": READING,
    "export --to csv": READING,
}
# Their output is as long as the trace, so of a longer one they get a window of about this many.
MOST_LISTED_EVENTS = 2_000_000
LISTERS = (
    "replay",
    "export --to perfetto",
    "export --to chrome",
    "export --to speedscope",
    "export --to csv --rows calls",
)
WINDOW = ("--from", "50ms", "--until", "70ms")
LISTING = Allowance(fixed=0.05 + MOST_LISTED_EVENTS * 100e-9)

Rows = dict[str, list[str]]


@dataclass
class Tables:
    recording: Rows = field(default_factory=lambda: defaultdict(list))
    reading: Rows = field(default_factory=lambda: defaultdict(list))
    others: Rows = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class Column:
    """Adds one shape's cells to the tables."""

    tables: Tables
    shape: Shape
    daemon: Daemon

    def time(self, allowance: Allowance, *arguments: str | Path, status: int = 0) -> str:
        directory = self.daemon.directory
        command = noting_peak([RINGTRACE, *arguments], directory / "peak")
        wall = run(command, directory, self.daemon.env, False, status).wall
        return Cost(wall, noted_peak(directory / "peak")).cell(allowance, self.shape)

    def other(self, title: str, allowance: Allowance, *arguments: str | Path) -> None:
        self.tables.others[title].append(self.time(allowance, *arguments))

    def record(
        self,
        title: str,
        way: Callable[[Session], Cost],
        mode: Mode,
        meanwhile: Callable[[Held], None] = lambda held: None,
    ) -> Path:
        trace = self.daemon.directory / "trace"
        shutil.rmtree(trace, ignore_errors=True)
        cost = way(Session(self.daemon, self.shape, mode, trace, meanwhile))
        cell = cost.cell(WATCHING if way is sessions.top else RECORDING, self.shape)
        self.tables.recording[f"{title}, {mode.title}"].append(cell)
        return trace

    def look_at(self, held: Held) -> None:
        self.other("ps, of all its processes", VISIT, "ps", *map(str, family(held.pid)))
        self.other("stacks", VISIT, "stacks", str(held.pid))
        self.other("top, the first table", VISIT, "top", held.recorder, "-n1", "--interval=50ms")

    def dump(self, held: Held) -> None:
        self.other("dump -o", DUMPING, "dump", held.recorder, "-o", "dump")

    def stop(self, held: Held) -> None:
        self.other("stop", VISIT, "stop", held.recorder)

    def read(self, trace: Path) -> None:
        window = WINDOW if self.shape.events > MOST_LISTED_EVENTS else ()
        for line, allowance in (*READERS.items(), *((line, LISTING) for line in LISTERS)):
            words = (line if "TRACE" in line else f"{line} TRACE").split()
            arguments = [str(trace) if word == "TRACE" else word for word in words]
            cell = self.time(allowance, *arguments, *(window if line in LISTERS else ()))
            self.tables.reading[line.replace(" TRACE", "")].append(cell)
        refusal = self.time(LOOKUP, "jit", trace, status=1)
        self.tables.reading["jit, which finds none"].append(refusal)

    def use_store(self) -> None:
        stored = self.daemon.newest_trace().name
        for place, host in (("local", ()), ("TLS", ("--host", self.daemon.enrol()))):
            self.other(f"ls, {place}", LOOKUP, "ls", *host)
            self.other(f"fetch, {place}", COPYING, "fetch", stored, "-o", place, *host)
            self.other(f"report ID, {place}", BORROWING, "report", stored, *host)
        self.other("rm", COPYING, "rm", stored)
        for command in ("status", "cflags", "env"):
            self.other(command, LOOKUP, command)

    def fill(self) -> None:
        self.read(self.record("record", sessions.launch, PLAIN, self.look_at))
        for mode in MODES[1:]:
            self.record("record", sessions.launch, mode, *([self.dump] if mode is FLIGHT else []))
        for mode in MODES:
            self.record("attach", sessions.attach, mode)
        for mode in MODES:
            self.record("record --daemon", sessions.launch_by_daemon, mode)
        self.record("top", sessions.top, PLAIN)
        self.record("attach --daemon", sessions.attach_by_daemon, PLAIN, self.stop)
        self.use_store()


def measure_shapes(shapes: list[Shape]) -> None:
    tables = Tables()
    for shape in shapes:
        with scratch() as directory, serving(directory) as daemon:
            Column(tables, shape, daemon).fill()
    for title, rows in (
        ("Recording", tables.recording),
        ("Reading", tables.reading),
        ("The other commands", tables.others),
    ):
        print_table(
            f"{title}: wall ms / peak MB, with ! on what is out of proportion",
            ["Command", *(shape.title for shape in shapes)],
            [[command, *cells] for command, cells in rows.items()],
        )


def measure(settings: Settings) -> None:
    measure_shapes(shapes_at(settings.scale))
