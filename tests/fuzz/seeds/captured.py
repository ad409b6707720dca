"""Seeds for tests/fuzz/ring.c from the rings that real agents fill. No two runs give the same."""

import itertools
import mmap
import os
import socket
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import managed
import rings
from tools import CHECKOUT, PROGRAMS, field, output

RINGTRACE = CHECKOUT / "build/daemon/cli/ringtrace"
MOST_RECORDS = 200
# Those whose time is not one: words of the stack, outer methods and values.
TIMELESS = (15, 16, 35, 36)


class Ring:
    """As rt_ring_lay_out() has it."""

    def __init__(self, greeting: bytes, fd: int) -> None:
        self.memory = mmap.mmap(fd, 0)
        geometry = struct.unpack_from("<8I", greeting, 64)
        self.block_bytes, blocks, _, threads, modules, sites, _, text_bytes = geometry
        sizes = [184, threads // 8 + 8, blocks // 8 + 8, 64 * threads, 8 * blocks]
        sizes += [104 * modules, 32 * sites]
        starts = [0, *itertools.accumulate(-(-size // 64) * 64 for size in sizes)]
        self.threads, self.sites = starts[3], starts[6]
        self.blocks = len(self.memory) - 1024 - blocks * self.block_bytes
        self.text = self.blocks - text_bytes

    def bytes_at(self, start: int, size: int) -> bytes:
        return self.memory[start : start + size]

    def number_at(self, start: int, size: int = 4) -> int:
        return int.from_bytes(self.bytes_at(start, size), "little")


def run(work: Path, options: list[str], *command: str | Path) -> Ring:
    """Runs the command in the environment that `record` gives it, but takes its greeting."""
    record = [str(RINGTRACE), "record", "--force", f"-o{work}/t", *options, "--", "env", "-0"]
    # It fails, as `env` has none of the functions that the options name.
    listed = subprocess.run(record, capture_output=True, check=False).stdout
    environment = dict(entry.split("=", 1) for entry in os.fsdecode(listed).split("\0") if entry)
    environment["RINGTRACE_SOCKET"] = f"@ringtrace-seed-{os.getpid()}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("\0" + environment["RINGTRACE_SOCKET"][1:])
        listener.listen(64)
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        with listener.accept()[0] as connection:
            greeting, fds, _, _ = socket.recv_fds(connection, 4096, 1)
    return Ring(greeting, fds[0])


def sites_of(ring: Ring) -> Iterator[bytes]:
    """Their texts are moved, to fit a small ring."""
    free = rings.NAMES
    for number in range(1, 64):
        site = bytearray(ring.bytes_at(ring.sites + 32 * number, 32))
        if site[28] in (3, 5, 8):
            offset, size = struct.unpack_from("<2I", site, 8)
            struct.pack_into("<I", site, 8, free)
            yield rings.poke(rings.TEXT, free, ring.bytes_at(ring.text + offset, size))
            free += size
        if site[28]:
            yield rings.poke(rings.SITES, 32 * number, bytes(site))


def records_of(ring: Ring) -> Iterator[bytes]:
    found = []
    for thread in range(4):
        if not ring.number_at(ring.threads + 64 * thread):
            continue
        block = ring.blocks + ring.block_bytes * ring.number_at(ring.threads + 64 * thread + 8)
        latest = 0
        for ticks, word in struct.iter_unpack("<2Q", ring.bytes_at(block, ring.block_bytes)):
            kind = word >> 2 & 63
            latest = latest if kind in TIMELESS else ticks
            if word & 3:
                stated = ticks if kind in TIMELESS else -1
                found.append((latest, rings.note(kind, word >> 8, thread, stated)))
    yield from (record for _, record in sorted(found, key=lambda pair: pair[0])[:MOST_RECORDS])


def journal_of(ring: Ring) -> bytes:
    start = ring.text + ring.number_at(rings.JOURNAL)
    size = 0
    while size + 8 + ring.number_at(start + size, 8) < min(ring.number_at(rings.JOURNAL + 8), 9000):
        size += 8 + ring.number_at(start + size, 8)
    header = struct.pack("<2IQ", rings.STUBS, 9000, size)
    entries = rings.poke(rings.TEXT, rings.STUBS, ring.bytes_at(start, size))
    return entries + rings.poke(rings.HEADER, rings.JOURNAL, header) if size else b""


def ring(work: Path) -> Iterator[bytes]:
    hooked, assembly = work / "hooked", work / "Kept.dll"
    hooks = output(RINGTRACE, "cflags").decode().split()
    output("gcc", "-O2", "-D_GNU_SOURCE", *hooks, PROGRAMS / "kept.c", "-o", hooked)
    output(CHECKOUT / "deploy/compile-csharp", "10", assembly, PROGRAMS / "dotnet/Kept.cs")
    dotnet = managed.dotnet_root() / "dotnet"
    for bits, options, command in (
        (0, "", [hooked, "shop"]),
        (rings.STACKS, "--stack=count", [hooked, "waits"]),
        (rings.STACKS, "--stack=*", [dotnet, assembly, "total"]),
        (0, "", [dotnet, assembly, "order"]),
        (rings.JIT, "--jit", [dotnet, assembly, "total"]),
    ):
        filled = run(work, options.split(), *map(str, command))
        steps = b"".join([*sites_of(filled), journal_of(filled), *records_of(filled)])
        yield b"r" + field(rings.OPTIONS, bits) + steps
