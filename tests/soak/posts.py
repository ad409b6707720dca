"""The services that run throughout, and how each is traced."""

from dataclasses import dataclass

from soak.recording import Recording
from soak.service import Service


@dataclass(frozen=True)
class Role:
    program: str
    launched: bool = False  # Traced from its start, through `ringtrace env`.
    # It has one recording for the whole soak, whose collector's memory is watched. Unless it is
    # launched, that is an attach with these options.
    lasting: tuple[str, ...] | None = None
    mortal: bool = False  # It may be killed. The others' memory is watched.


@dataclass
class Post:
    name: str
    role: Role
    service: Service
    recording: Recording | None = None


ROLES = {
    "native, launched": Role("hooked", launched=True, lasting=()),
    "native, --summary": Role("hooked", lasting=("--budget=off", "--summary")),
    "native, --flight": Role("plain", lasting=("--budget=off", "--flight=2s")),
    "native, attached": Role("hooked"),
    "native, patched": Role("plain"),
    ".NET 8, launched": Role(".NET 8", launched=True, lasting=()),
    ".NET 8, attached": Role(".NET 8"),
    ".NET 10, attached": Role(".NET 10"),
    "mortal native, launched": Role("hooked", launched=True, mortal=True),
    "mortal native, patched": Role("plain", mortal=True),
    "mortal .NET 10, launched": Role(".NET 10", launched=True, mortal=True),
}
