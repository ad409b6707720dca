"""ringtrace, with its defaults."""

import json
from pathlib import Path

from places import RINGTRACE
from process import BenchError, Command, Finished, run
from tracers.tracer import Tracer

RECORD: Command = (RINGTRACE, "record", "-o", "trace", "--")


class Ringtrace(Tracer):
    name = "ringtrace"

    def record(self, command: Command, directory: Path) -> Finished:
        return run([*RECORD, *command], directory)

    def stored_events(self, trace: Path) -> int:
        report = json.loads(run([RINGTRACE, "report", "--json", trace]).output)
        events, lost = int(report["events"]), report["lost_events"]
        calls = sum(function["calls"] for function in report["functions"])
        if lost or calls * 2 != events:
            raise BenchError(f"ringtrace reports {calls} calls, {events} events and {lost} lost")
        return events
