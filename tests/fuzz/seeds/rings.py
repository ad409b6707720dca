"""Seeds for tests/fuzz/ring.c: what agents write, in each mode of the collector."""

import struct
from collections.abc import Iterator
from pathlib import Path

import native
from tools import field, output

OPTIONS, FEATURES, GEOMETRY, RECORD, POKE, END_THREAD, ROUND, END, MODULE, PERF = range(1, 11)
REPEAT = 11
SITES, TEXT, MODULES, REMARKS, INDEX, HEADER, THREADS = range(7)
FAST, SUMMARY, JIT, STACKS, ARGS, SKIP, BUDGET, FLIGHT, WHEN, SEGMENTS = (1 << n for n in range(10))
ATTACHED, PLANS = 2, 256
PID, START_NS, TOP = 5000000, 10**9, 1 << 20
# Offsets in the ring's header, and in its text.
REMARK_COUNT, JOURNAL, PAUSES = 48, 80, 152
WORDS, NAMES, SIGNATURE, JOURNAL_AREA, PAUSE_AREA, STUBS = 64, 9000, 10000, 12288, 16384, 20480
STARTER, MACHINE = 1 << 20, 2 << 20


def poke(part: int, offset: int, data: bytes) -> bytes:
    return field(POKE, field(1, part) + field(2, offset) + field(3, data))


def record(kind: int, low: int = 0, high: int = 0, thread: int = 0, ticks: int = -1) -> bytes:
    values = (kind, low, high, 700000, thread, ticks + 1)
    return field(RECORD, b"".join(field(n, value) for n, value in enumerate(values, 1) if value))


def note(kind: int, payload: int = 0, thread: int = 0, ticks: int = -1) -> bytes:
    return record(kind, payload % (1 << 24), payload >> 24, thread, ticks)


def enter(number: int, depth: int, thread: int = 0) -> bytes:
    return record(1, number, TOP - 16 * depth, thread)


def leave(number: int, depth: int, thread: int = 0) -> bytes:
    return record(0, number + 1, TOP - 16 * depth, thread)


def site(number: int, kind: int, function: int, address: int, more: int = 0) -> bytes:
    return poke(SITES, 32 * number, struct.pack("<2Q2I2HI", function, address, more, 0, 1, 1, kind))


def text(offset: int, data: bytes) -> tuple[bytes, int]:
    return poke(TEXT, offset, data), len(data) << 32 | offset


def method(number: int, name: bytes, role: int = 0, kind: int = 3) -> bytes:
    poked, place = text(NAMES + 32 * number, name + b"\0(int)")
    return poked + site(number, kind, 0x06000000 + number, place, role) + site(number + 1, 4, 0, 0)


def remarks(patched: int) -> bytes:
    table = struct.pack("<Q5I", 0, 3, 0, 1, 0, 0) + bytes(32 * 80)
    table += struct.pack("<9I", patched, 0, 1, patched + 100, 9, 4, patched + 200, 19, 3)
    texts = [(9, *text(STUBS, table))]
    texts += [(kind, *text(NAMES, b"subject\0detail")) for kind in (1, 2, 3, 4, 10)]
    return poke(HEADER, REMARK_COUNT, b"\6") + b"".join(
        poked + poke(REMARKS, 12 * n, struct.pack("<IQ", kind, place))
        for n, (kind, poked, place) in enumerate(texts)
    )


def native_scenes() -> Iterator[bytes]:
    sites = b"".join(site(n, 1, 64 * n, 64 * n + 9) + site(n + 1, 2, 64 * n, 0) for n in (1, 3))
    sites += site(5, 6, 0, 900) + site(6, 7, 0, 950)
    begun = sites + note(6, 900) + note(28, 300) + enter(1, 0) + enter(3, 1) + enter(5, 2)
    ended = leave(5, 2) + leave(3, 1) + field(ROUND, 1100) + leave(1, 0)
    tiny = (record(1, 3, TOP - 64, ticks=0) + record(0, 4, TOP - 64, ticks=0)) * 6
    yield begun + note(3, 5000) + tiny + field(ROUND, 300) + tiny + ended
    quick = field(RECORD, field(1, 1) + field(2, 3) + field(3, TOP - 64) + field(4, 20))
    quick += field(RECORD, field(2, 4) + field(3, TOP - 64) + field(4, 20))
    yield begun + (field(REPEAT, 150) + quick + field(ROUND, 1100)) * 2 + ended
    yield begun + note(7, TOP - 8) + enter(3, 1) + note(24, TOP) + note(4, 3) + ended
    fibers = note(8, 1) + enter(1, 9999) + note(8, 2) + note(9, 1) + note(9, 2, 1)
    yield note(14, 99 << 32 | TOP - 999) + note(10, 9 << 32) + begun + fibers + ended + note(12)
    hole = field(RECORD, field(1, 1) + field(2, 3) + field(7, 1))
    yield begun + hole + tiny + field(ROUND, 1) + note(5, 80) + field(END_THREAD, 0) + ended
    yield begun + note(11, 1) + field(END, 0) + sites + ended
    switches = b"".join(
        struct.pack("<I2H2IQ", 14, misc, 24, PID, PID, START_NS + 500000 * n)
        for n, misc in enumerate((0, 1 << 13, 0, 3 << 13, 0), 1)
    )
    yield field(PERF, switches + struct.pack("<I2H4Q", 2, 0, 40, 0, 3, 0, 0)) + begun + ended
    yield begun + remarks(890) + site(5, 6, 1, 900) + ended


def jit_journal() -> bytes:
    names = "Shop.Cart`1[System.Int32]+<Pay>d__1\0MoveNext\0instance void (class A[],!0&)\0"
    wide = names.encode("utf-16le")
    inner = "A+<>c\0<Pay>b__1_2\0int32 ()\0A+<>c__DisplayClass1\0.ctor\0void ()\0"
    refusal = wide + inner.encode("utf-16le") + bytes(4) + "too big\0".encode("utf-16le")
    parts = [wide, b"<int>", b"\x90\xc3", struct.pack("<3I", 0, 0, 2), bytes(8) + b"target\0"]
    parts.append(struct.pack("<2I", len(refusal), 0) + refusal)
    head = struct.pack("<3Q3I4B6I", START_NS, 9, 64, 1, 0x06000001, 9, 4, 0, 1, 0, *map(len, parts))
    entry = struct.pack("<Q", len(head) + sum(map(len, parts))) + head + b"".join(parts)
    journal = struct.pack("<2IQ", JOURNAL_AREA, 4096, len(entry))
    return poke(TEXT, JOURNAL_AREA, entry) + poke(HEADER, JOURNAL, journal)


def managed_scenes() -> Iterator[bytes]:
    sites = method(1, b"Main") + method(3, b"Pay", STARTER) + method(5, b"Pay", MACHINE | 7)
    sites += method(7, b"Task.Delay") + method(9, b"Error", kind=5) + method(11, b"Main", kind=8)
    call = 5 | 77 << 20
    first = enter(1, 0) + enter(3, 1) + enter(5, 2) + note(46, 5) + note(47, call)
    first += leave(5, 2) + leave(3, 1)
    again = note(45, call, 1) + enter(5, 0, 1) + note(46, call, 1) + leave(5, 0, 1)
    last = note(45, call, 2) + enter(5, 0, 2) + note(48, 5, 2) + leave(5, 0, 2)
    yield sites + first + field(ROUND, 300) + again + last + note(13, 9 << 24 | 2)
    stack = note(26, 11) + note(27, 1)
    outer = record(16, 1, TOP + 99, ticks=4 * TOP + 396) + note(17) + note(18, TOP + 50)
    pause = poke(TEXT, PAUSE_AREA, struct.pack("<3QI2H", 1, START_NS, START_NS + 99, PID, 4, 1))
    pause += poke(HEADER, PAUSES, struct.pack("<2I", PAUSE_AREA, 128))
    yield sites + outer + stack + enter(1, 0) + pause + jit_journal() + leave(1, 0)
    told = b"".join(
        struct.pack("<Q4BI", lanes, is_enumerator, part, kind, size, 6) + b"n\0int\0"
        for lanes, is_enumerator, part, kind, size in (
            (1, 0, 0, 1, 4),
            (7, 1, 0, 0, 0),
            (0, 0, 0, 8, 0),
            (2, 0, 1, 3, 8),
        )
    )
    sites += poke(TEXT, SIGNATURE, struct.pack("<I", len(told)) + told)
    sites += poke(TEXT, WORDS + 4, struct.pack("<2I", SIGNATURE, SIGNATURE))
    values = record(35, 1, ticks=7) + record(36, 1, ticks=0x00620061 << 32 | 16)
    yield sites + values + enter(1, 0) + record(35, 2, ticks=1 << 62) + leave(1, 0)


def with_module(work: Path) -> Iterator[bytes]:
    """Hooks in real code, with a stack to unwind and a plan to ask for."""
    module = native.build(work, native.HOOKED)
    listed = output("nm", "--defined-only", module).decode().splitlines()
    function = next(int(line[:16], 16) for line in listed if "choose" in line and " T " in line)
    code = module.read_bytes()
    hook = code.index(b"\xe8", function) + 5
    words = [(TOP, hook), (TOP, 4 * TOP + 64), (TOP, 4 * TOP), *((TOP + n, hook) for n in (6, 10))]
    stack = b"".join(note(15, 1 << 32 | place, ticks=word) for place, word in words)
    sites = site(1, 1, function, hook) + site(2, 2, function, 0) + site(3, 6, 0, hook)
    asks = poke(TEXT, 0, b"\3") + poke(TEXT, WORDS, struct.pack("<4I", 0, 1, 0, 1))
    asks += field(ROUND, 1)
    called = stack + note(17, 1) + stack + note(25, 1) + note(27, 1) + record(35, 1, ticks=5)
    yield field(MODULE, code) + sites + asks + called + enter(1, 0) + leave(1, 0)
    stubs = remarks(function) + site(3, 6, 1, hook) + site(4, 7, 1, hook)
    yield field(MODULE, code) + stubs + stack + note(17, 3) + enter(3, 0) + leave(3, 0)


def ring(work: Path) -> Iterator[bytes]:
    geometry = field(GEOMETRY, struct.pack("<8I", 256, 64, 32, 4, 4, 64, 64, 32 << 10))
    for scene in (*native_scenes(), *managed_scenes(), *with_module(work)):
        for options in (0, FAST, SUMMARY, JIT, STACKS | ARGS, SKIP, BUDGET, FLIGHT, WHEN, SEGMENTS):
            features = (PLANS if options & ARGS else 0) | (ATTACHED if options & STACKS else 0)
            yield b"r" + field(OPTIONS, options) + field(FEATURES, features) + geometry + scene
