"""What the makers of seeds share."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
PROGRAMS = CHECKOUT / "tests/programs"


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def sized(data: bytes) -> bytes:
    """As rt_fuzz_take_sized() reads it."""
    return len(data).to_bytes(2, "little") + data
