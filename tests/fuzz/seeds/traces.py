"""Seeds from the kept traces, with no checksums or compression: see tests/fuzz/trace_files.h."""

import ctypes
import struct
from collections.abc import Iterator
from pathlib import Path

from tools import CHECKOUT, field, fields

FILE, RAW, COMMAND, FILTER = range(60, 64)
QUESTIONS, FILTERS = 32, 8
LARGEST = 16 << 10
# Columns, Summary and Waits.
WITH_COLUMNS = (9, 23, 31)
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD = ctypes.CDLL("libzstd.so.1")


def plain(value: int | bytes) -> int | bytes:
    if isinstance(value, int) or not value.startswith(ZSTD_MAGIC):
        return value
    size = ctypes.c_size_t(len(value))
    out = ctypes.create_string_buffer(ZSTD.ZSTD_getFrameContentSize(value, size))
    ZSTD.ZSTD_decompress(out, ctypes.c_size_t(len(out)), value, size)
    return out.raw


def messages(file: bytes) -> Iterator[bytes]:
    at = 16
    while at + 12 <= len(file):
        size, kind = struct.unpack_from("<IH", file, at)
        message = file[at + 12 : at + 12 + size]
        if len(message) < size:
            break
        if kind in WITH_COLUMNS:
            message = b"".join(field(number, plain(value)) for number, value in fields(message))
        yield field(kind, message)
        at += 12 + size
    if file[at:]:
        yield field(RAW, file[at:])


def trace(_: Path) -> Iterator[bytes]:
    recordings = sorted(CHECKOUT.glob("tests/kept/*/*/recording"))
    for number, recording in enumerate(recordings):
        segments = sorted(recording.parent.glob("*.rtrace"))
        files = [path.read_bytes() for path in (recording, *segments)]
        body = field(FILE, 0).join(b"".join(messages(file)) for file in files)[:LARGEST]
        for question in range(QUESTIONS):
            turn = number + question
            chosen = turn // 2 % FILTERS if turn % 2 else 0
            yield b"t" + field(COMMAND, question) + field(FILTER, chosen) + body
    yield b"t" + field(RAW, recordings[0].with_name("1.0.rtrace").read_bytes())
