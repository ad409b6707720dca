"""What the makers of seeds share."""

import io
import subprocess
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
PROGRAMS = CHECKOUT / "tests/programs"


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def sized(data: bytes) -> bytes:
    """As rt_fuzz_take_sized() reads it."""
    return len(data).to_bytes(2, "little") + data


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    """As rt_field_take() reads it."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """Those of a message that has only varints and bytes."""
    stream = io.BytesIO(message)

    def take() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | take() << 7

    while stream.tell() < len(message):
        key = take()
        yield key >> 3, stream.read(take()) if key & 7 else take()
