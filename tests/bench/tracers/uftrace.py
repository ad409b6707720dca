"""uftrace, without the library calls and scheduler events that the others do not record."""

from pathlib import Path

from process import Command, Finished, run
from tracers.tracer import Tracer

RECORD_BYTES = 16


class Uftrace(Tracer):
    name = "uftrace"

    def record(self, command: Command, directory: Path) -> Finished:
        options = ["--data=trace", "--no-libcall", "--no-event"]
        return run(["uftrace", "record", *options, *command], directory)

    def stored_events(self, trace: Path) -> int:
        return sum(thread.stat().st_size for thread in trace.glob("[0-9]*.dat")) // RECORD_BYTES
