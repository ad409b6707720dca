"""Every command, in each mode and through each way in, on each shape of trace."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from build import NO_HOOKS
from daemon import Daemon, serving
from matrix import sessions
from matrix.sessions import Held, Mode, Session
from matrix.shapes import EVENTS_IN_A_REQUEST, Allowance, Cost, Shape, managed_shapes_at, shapes_at
from places import RINGTRACE, scratch
from process import family, noted_peak, noting_peak, run
from recording import middle_of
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

HANDLE = "*[Hh]andle"
PLAIN = Mode("plain")
SUMMARY = Mode("--summary", ("--summary",))
FLIGHT = Mode("--flight", ("--flight", "5s"))
WHEN = Mode("--when", ("--when", f"{HANDLE}>1ms"))
STACK = Mode("--stack", ("--stack", HANDLE))
# An entry takes microseconds, so a billion events would take minutes through each way in.
MOST_EVENTS_WITH_STACKS = 20_000_000
STACK_SECONDS = 10e-6
MODES = (
    PLAIN,
    Mode("--fast", ("--fast",)),
    SUMMARY,
    FLIGHT,
    WHEN,
    Mode("--args", ("--args", HANDLE)),
    STACK,
)
# The daemon patches only what is asked for.
PATCHED = Mode("patched", ("--module", "gated*"), NO_HOOKS)
JIT = Mode("--jit", ("--jit", "--module", "Gated*"))
READERS = {
    "report": READING,
    "report --by module": READING,
    "report --by thread": READING,
    "report --by process": READING,
    "tree": READING,
    f"tree TRACE {HANDLE} --callers": replace(READING, event=6e-9),
    "info": COPYING,
    "diff TRACE TRACE": Allowance(0.05, 8e-9, 40e-6, 10e-6, 200e-6),
    "view -o page.html": Allowance(0.5, 10e-9, 40e-6, 10e-6, 200e-6),
    "export --to pprof": READING,
    "export --to folded": READING,
    "export --to csv": READING,
}
SLOW = f"slow TRACE {HANDLE}"
# Their output is as long as the trace, so of a longer one they get a window of about this many.
MOST_LISTED_EVENTS = 2_000_000
LISTERS = (
    "replay",
    "export --to perfetto",
    "export --to chrome",
    "export --to speedscope",
    "export --to csv --rows calls",
)
WINDOW_MS = 20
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
    alone: Cost  # Of the program, untraced.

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
        shape = self.shape
        if mode is STACK:
            shape = replace(shape, events=min(shape.events, MOST_EVENTS_WITH_STACKS))
        cost = way(Session(self.daemon, shape, mode, trace, meanwhile))
        allowance = WATCHING if way is sessions.top else RECORDING
        if mode is STACK:
            allowance = replace(allowance, event=STACK_SECONDS / EVENTS_IN_A_REQUEST)
        cell = cost.cell(replace(allowance, fixed=allowance.fixed + self.alone.seconds), shape)
        self.tables.recording[f"{title}, {mode.title}"].append(cell)
        return trace

    def look_at(self, held: Held) -> None:
        self.other("ps, of all its processes", VISIT, "ps", *map(str, family(held.pid)))
        self.other("stacks", VISIT, "stacks", str(held.pid))
        self.other("top, the first table", VISIT, "top", held.recorder, "-n1", "--interval=50ms")

    def fly(self, mode: Mode) -> Path:
        """Gives a dump, as the trace itself may have no window."""
        dump = self.daemon.directory / "dump"
        shutil.rmtree(dump, ignore_errors=True)

        def save(held: Held) -> None:
            self.other(f"dump -o, {mode.title}", DUMPING, "dump", held.recorder, "-o", dump)

        self.record("record", sessions.launch, mode, save)
        return dump

    def stop(self, held: Held) -> None:
        self.other("stop", VISIT, "stop", held.recorder)

    def read(self, trace: Path, mode: Mode) -> None:
        readers = dict(READERS)
        if mode is not SUMMARY:
            readers |= {SLOW: READING, **dict.fromkeys(LISTERS, LISTING)}
        if mode is JIT:
            readers["jit"] = READING
        window = middle_of(trace, WINDOW_MS) if self.shape.events > MOST_LISTED_EVENTS else []
        for line, allowance in readers.items():
            words = (line if "TRACE" in line else f"{line} TRACE").split()
            arguments = [str(trace) if word == "TRACE" else word for word in words]
            cell = self.time(allowance, *arguments, *(window if line in LISTERS else ()))
            self.tables.reading[f"{line.replace(' TRACE', '')}, {mode.title}"].append(cell)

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
        self.tables.recording["untraced"].append(
            self.alone.cell(Allowance(fixed=math.inf), self.shape)
        )
        modes = (*MODES, JIT if self.shape.is_managed else PATCHED)
        self.read(self.record("record", sessions.launch, PLAIN, self.look_at), PLAIN)
        for mode in modes[1:]:
            if mode in (FLIGHT, WHEN):
                self.read(self.fly(mode), mode)
            else:
                self.read(self.record("record", sessions.launch, mode), mode)
        for mode in modes:
            self.record("attach", sessions.attach, mode)
        for mode in modes:
            self.record("record --daemon", sessions.launch_by_daemon, mode)
        self.record("top", sessions.top, PLAIN)
        # The plain trace comes last, as the newest is the one that is fetched.
        for mode in reversed(modes):
            self.record("attach --daemon", sessions.attach_by_daemon, mode, self.stop)
        self.use_store()


def measure_shapes(runtime: str, shapes: list[Shape]) -> None:
    tables = Tables()
    for shape in shapes:
        with scratch() as directory, serving(directory) as daemon:
            alone = sessions.untraced(Session(daemon, shape, PLAIN, directory, lambda held: None))
            Column(tables, shape, daemon, alone).fill()
    for title, rows in (
        ("Recording", tables.recording),
        ("Reading", tables.reading),
        ("The other commands", tables.others),
    ):
        print_table(
            f"{title}, {runtime}: wall ms / peak MB, with ! on what is out of proportion",
            ["Command", *(shape.title for shape in shapes)],
            [[command, *cells] for command, cells in rows.items()],
        )


def measure(settings: Settings) -> None:
    measure_shapes("native", shapes_at(settings.scale))
    measure_shapes(".NET", managed_shapes_at(settings.scale))
