#!/usr/bin/python3
"""The last step of tests/kept/make: checks that new traces hold nothing of this machine, and writes
KIND.answers beside each. Each line there is a command's words and its JSON, in turn."""

import ctypes
import json
import socket
import subprocess
import sys
from pathlib import Path

RINGTRACE = Path("build/daemon/cli/ringtrace").resolve()
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MOST_COLUMN_BYTES = 1 << 24

SUMS = ["info", "report", "report --by thread", "tree"]
CALLS = [*SUMS, "replay"]
# The kinds that are not here are asked for CALLS.
QUESTIONS = {
    "async": [*CALLS, "slow Shop.Cart.Order"],
    "fast": [*SUMS, "replay --skip count"],
    "flight": [*CALLS, "slow"],
    "jit": ["info", "jit", "jit --asm Shop.Cart.Total"],
    "lost": [*SUMS, "replay --skip count"],
    "mixed": [*CALLS, "tree Shop.Cart.Refuse --callers"],
    "processes": [*CALLS, "report --by process"],
    "stacks": [*CALLS, "tree count --callers"],
    "summary": SUMS,
}


def decoded(stored: bytes) -> bytes:
    """A file's bytes, and then those of each compressed column in it."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    parts, column = [stored], ctypes.create_string_buffer(MOST_COLUMN_BYTES)
    at = -1
    while (at := stored.find(ZSTD_MAGIC, at + 1)) >= 0:
        packed = zstd.ZSTD_findFrameCompressedSize(stored[at:], ctypes.c_size_t(len(stored) - at))
        if packed > 0:  # The last one of a file may be cut.
            size = zstd.ZSTD_decompress(
                column, ctypes.c_size_t(len(column)), stored[at:], ctypes.c_size_t(packed)
            )
            if size < 0:
                sys.exit("keep.py: a column cannot be decompressed")
            parts.append(ctypes.string_at(column, size))
    return b"\0".join(parts)


def check_is_neutral(trace: Path, private: list[str]) -> None:
    for file in trace.iterdir():
        content = decoded(file.read_bytes())
        for word in private:
            if word.encode() in content or word.encode("utf-16-le") in content:
                sys.exit(f"keep.py: {file} holds '{word}'; do not commit it")


def write_answers(trace: Path) -> None:
    lines = []
    for question in QUESTIONS.get(trace.name, CALLS):
        command, *rest = question.split()
        words = [command, trace.name, *rest]
        answer = subprocess.check_output([str(RINGTRACE), *words, "--json"], cwd=trace.parent)
        lines += [" ".join(words), json.dumps(json.loads(answer), separators=(",", ":"))]
    trace.with_suffix(".answers").write_text("\n".join(lines) + "\n")


def main(folder: str, dotnet_root: str, *kinds: str) -> None:
    host = socket.gethostname()
    private = [str(Path.cwd()), f"{Path.home()}/", dotnet_root, "/tmp/"]
    # After its length, as a message holds it: a short name alone turns up by chance.
    private.append(host if len(host) > 4 else chr(len(host)) + host)
    for kind in kinds:
        check_is_neutral(Path(folder, kind), private)
        write_answers(Path(folder, kind))


if __name__ == "__main__":
    main(*sys.argv[1:])
