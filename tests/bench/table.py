"""Prints figures as Markdown tables whose columns line up in a terminal too."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


def print_table(title: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(heads, *rows)]
    print(f"### {title}\n")
    for row in (heads, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print(flush=True)


def number(value: float) -> str:
    """With about three significant digits, and never an exponent."""
    decimals = sum(abs(value) < limit for limit in (100, 10, 0.1))
    return f"{value:,.{decimals}f}"


def median(values: Iterable[float]) -> str:
    return number(statistics.median(values))


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, and in brackets the least and the most."""
    extremes = f" ({number(min(values))}-{number(max(values))})" if len(values) > 1 else ""
    return median(values) + unit + extremes


@dataclass(frozen=True)
class Target:
    relation: str
    limit: float
    unit: str

    def judge(self, values: Sequence[float]) -> list[str]:
        """The cells under JUDGED. The median decides."""
        value = statistics.median(values)
        met = {
            "at most": value <= self.limit,
            "under": value < self.limit,
            "at least": value >= self.limit,
        }[self.relation]
        return [
            spread(values, self.unit),
            f"{self.relation} {self.limit:g}{self.unit}",
            "met" if met else "MISSED",
        ]


JUDGED = ("Measured", "Target", "Verdict")
