"""The runs that store nothing, against which the tracers are measured."""

from pathlib import Path

from build import XRAY
from places import PROGRAMS
from process import Command, Finished, run
from tracers.tracer import Tracer


def preload(library: str) -> dict[str, str]:
    # By name, as LD_PRELOAD cannot hold a path with a space.
    return {"LD_LIBRARY_PATH": str(PROGRAMS), "LD_PRELOAD": library}


class Untraced(Tracer):
    """The hooks are glibc's, which return at once."""

    name = "untraced"
    baseline = None

    def record(self, command: Command, directory: Path) -> Finished:
        return run(command, directory)


class XRayOff(Untraced):
    name = "XRay-off"
    flavor = XRAY


class Floor(Tracer):
    name = "floor"

    def record(self, command: Command, directory: Path) -> Finished:
        return run(command, directory, preload("floor_hooks.so"))
