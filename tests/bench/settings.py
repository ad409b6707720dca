"""What the command line chose."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    rounds: int
    scale: float  # Of every size and duration: 1 is the full benchmark.
    tracers: tuple[str, ...]
