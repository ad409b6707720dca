"""XRay's flight recorder, its faster mode, with room for the whole run. It writes at exit."""

import re
from pathlib import Path

from build import XRAY
from process import Command, Finished, run
from tracers.tracer import Tracer

ENVIRONMENT = {
    "XRAY_OPTIONS": "xray_logfile_base=trace/",
    # By default it leaves out short calls.
    "XRAY_CONFIG": "func_duration_threshold_us=0 buffer_size=1048576 buffer_max=256",
}

# After the header, a record whose first byte is even is an enter or a leave, of 8 bytes.
# Any other is metadata, of 16.
HEADER_BYTES = 32
EVENT_BYTES = 8
EVEN_BYTE = b"[" + re.escape(bytes(range(0, 256, 2))) + b"]"
RECORDS = re.compile(b"((?:" + EVEN_BYTE + b".{7})++)|.{16}", re.DOTALL)


class XRay(Tracer):
    name = "XRay"
    flavor = XRAY
    baseline = "XRay-off"

    def record(self, command: Command, directory: Path) -> Finished:
        (directory / "trace").mkdir()
        return run(command, directory, ENVIRONMENT)

    def stored_events(self, trace: Path) -> int:
        return sum(
            (records.end(1) - records.start(1)) // EVENT_BYTES
            for log in trace.iterdir()
            for records in RECORDS.finditer(log.read_bytes(), HEADER_BYTES)
        )
