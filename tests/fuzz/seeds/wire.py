"""Seeds for tests/fuzz/wire.h: a conversation of each kind, and the files that people type."""

import struct
from collections.abc import Iterator
from pathlib import Path

import traces
from tools import CHECKOUT, field

OWNER, REQUEST, UNFRAMED, HANG_UP, ASK, FILL, COLLECTOR_DIES, WAIT, RESTART = range(1, 10)
LIST, FILES, READ, REMOVE, STATUS, BEGIN, STOP, INQUIRE = 2, 3, 4, 5, 6, 7, 8, 26
FIRST, SECOND = b"21000101-000000-000000", b"21000101-000000-000001"
YEAR_2100_NS = 4102444800 * 10**9
CONFIG = b"""\xef\xbb\xbfsocket = /run/a # why\r
store = /var/b\nlisten = [::1]:7000\nkeys = /etc/k\nadmin_group =\nquota = 10% up to 4G
keep_free = 1.5GiB\nMax_Age = 30d\nsegment_size = 8M\nmax_connections = 256\ngrace = 250ms
"""


def message(*values: int | bytes) -> bytes:
    """Its fields count from 1."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


def request(kind: int, *values: int | bytes) -> bytes:
    return field(REQUEST, field(1, 1) + field(kind, message(*values)))


def ask(kind: int, report: bytes = b"", grant: int = 0) -> bytes:
    sizes = field(3, 4096) + field(4, 600000) + field(5, grant) + field(6, 1) + field(7, 0)
    path = field(8, b"/usr/lib/debug/a") + field(23, 0)
    return field(ASK, field(1, kind) + (report and field(2, report)) + sizes + path)


def greeting(kind: int, ticket: int = 0, features: int = 0, parent_ring: int = 0) -> bytes:
    head = struct.pack("<I2HQ4I", 0x52547267, 1, kind, ticket, features, 0, 5, 77)
    rings = struct.pack("<4Q", 9, parent_ring + 1, parent_ring, parent_ring)
    geometry = struct.pack("<8I", 256, 64, 32, 4, 4, 64, 64, 32 << 10)
    return head + rings + geometry + struct.pack("<2Q32s", 10**9, 9, b"program")


def collector_scenes() -> Iterator[bytes]:
    """The numbers are those of wire_collector.c."""

    def begin(ticket: int, options: bytes = b"") -> bytes:
        return field(1, field(1, b"make") + options) + field(2, ticket)

    def greet(sent: bytes, descriptor: int, *more: bytes) -> bytes:
        return field(4, message(sent, descriptor, *more)) + field(5, 0)

    def order(kind: int) -> bytes:
        return field(3, message(kind, b"", message(1, 4096), 0, 1, 4096)) + field(5, 0)

    family = greet(greeting(1), 3) + greet(greeting(2), 1, b"\x7fELF")
    family += greet(greeting(1, parent_ring=1), 2) + greet(greeting(1), 3)
    patch = greet(greeting(4), 1, b"\x7fELF", b"liba.so", b"+S*\nmliba*")
    flight = field(26, message(10**9, 1 << 20, 0, b"a>1ms"))
    yield begin(0) + family + field(6, 0) + patch + greet(greeting(5), 1) + greet(greeting(5), 0)
    yield begin(0, flight + field(2, b"a*") + field(5, 1000)) + field(7, 28) + family
    yield begin(0, field(23, 1) + field(32, b"f")) + order(2) + order(3) + order(26) + family
    for attached in (0, 1):
        process = greet(greeting(1, 7, 2 * attached), 3)
        launcher = greet(greeting(3, 7), 4, message(1 + attached, 1, 9, 9))
        yield begin(7, field(6, attached) + field(7, 1)) + process + launcher + field(5, 0)


def daemon_scenes() -> Iterator[bytes]:
    def report(is_last: int) -> bytes:
        return message(1, 0, b"", 2, 1, 99, 3, message(1, 4096), 77, 1, 0, is_last)

    def read(trace: bytes, name: bytes) -> bytes:
        return request(FILES, trace, b"") + request(READ, trace, name, 1, 20)

    begin = request(BEGIN, b"make", b"*", b"a", b"m", 0, 0, 0, b"s")
    segment = ask(2) + ask(3, grant=1) + field(FILL, 5000) + ask(4, grant=1)
    yield request(LIST, b"") + read(FIRST, b"recording") + request(REMOVE, FIRST)
    yield begin + segment + read(SECOND, b"1.0.rtrace") + ask(1, report(0)) + ask(1, report(1))
    yield begin + ask(2) * 4 + ask(5) + ask(6) + request(STOP, SECOND) + request(INQUIRE, SECOND)
    yield begin + segment + ask(2) + field(RESTART, 0) + read(SECOND, b"1.0.rtrace")
    yield begin + request(REMOVE, SECOND) + field(COLLECTOR_DIES, 0) + field(WAIT, 40)
    flight = field(26, message(10**9, 1 << 20, 0, b"a>1ms"))
    yield field(REQUEST, field(1, 1) + field(BEGIN, field(1, b"a") + flight)) + request(STATUS)
    for sent in (greeting(1), greeting(2), greeting(1) + message(10**9, 0, 0).hex().encode()):
        yield (field(UNFRAMED, sent) + field(HANG_UP, 0) + ask(1, report(0))) * 2
    yield field(UNFRAMED, b"\4\0\0\0\x08") + field(WAIT, 40)


def client_scenes() -> Iterator[bytes]:
    def answer(kind: int, *values: int | bytes) -> bytes:
        return field(2, field(kind, message(*values)))

    def from_recording(more: int, kind: int, *values: int | bytes) -> bytes:
        return field(4, field(1, more) + field(kind, message(*values)))

    trace = message(FIRST, b"make -j8", b"root", YEAR_2100_NS, 5000, 1, 9, 9)
    running, use = message(trace, 2, 99, 1, 50), message(b"root", 1, 5000)
    for asked in (0, 1):
        later = trace.replace(FIRST, SECOND)
        yield field(1, asked) + answer(LIST, trace, 1) + answer(LIST, later, 0)
        status = answer(STATUS, b"0.1", 10**9, b"epoll", running, use, 1 << 30, 1 << 31, 9, 1)
        yield field(1, 2 + asked) + status
    listing = answer(FILES, trace, message(b"1.0.rtrace", 3), 1)
    listing += answer(FILES, trace, message(b"recording", 3), 0)
    sent = answer(READ, 3) + field(3, b"abc")
    yield field(1, 4) + listing + sent * 2
    yield field(1, 4) + listing + sent + answer(1, b"it has expired", 2) + listing + sent
    summary = min(CHECKOUT.glob("tests/kept/*/summary/1.*.rtrace")).read_bytes()
    bulletins = from_recording(1, 23, b"".join(traces.messages(summary)))
    bulletins += from_recording(0, 23, b"", 9, 1, 1)
    yield field(1, 5) + answer(INQUIRE) + from_recording(0, 3, 1) + bulletins


def wire(_: Path) -> Iterator[bytes]:
    owner = field(OWNER, message(0, b"", b"ls", YEAR_2100_NS, YEAR_2100_NS + 1, 9, 8192, 0, 0, 0))
    yield from (b"d" + owner + scene for scene in daemon_scenes())
    yield from (b"c" + scene for scene in client_scenes())
    yield from (b"k" + scene for scene in collector_scenes())
    yield from (b"f" + CONFIG, b"f# Who may fetch.\nroot " + b"0aF9" * 16 + b"\n")
    yield b"fadmin_group = Staff\n"
    yield from (b"w" + word for word in (b"1.5ms", b"4KiB", b"2.5%", b"12", b"+S*\n-a\nmlib\nj"))
    frame = struct.pack("<2I3Q2I16x", 5, 0, 64, 0, 0, 0x06000001, 3) + b"Pay\0/app/a.dll\0"
    loaded = b"DOTNET_IPC_V1\0" + struct.pack("<H2BHI", 24, 255, 0, 0, 0)
    yield b"n" + message(loaded, frame, frame, bytes(56))
