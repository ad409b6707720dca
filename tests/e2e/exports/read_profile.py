#!/usr/bin/python3
"""usage: read_profile.py pprof|folded|csv|calls FILE...

Prints a line of JSON for each file: the functions that the format's real reader sees in it.
"""

import csv
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree import ElementTree

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SVG = "{http://www.w3.org/2000/svg}"


@dataclass
class Weights:
    own: Counter[str] = field(default_factory=Counter)
    total: Counter[str] = field(default_factory=Counter)


Reading = tuple[Counter[str], Weights]


def output_of(*command: str) -> str:
    """The reader must have nothing to complain of."""
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if result.returncode or result.stderr:
        sys.exit(f"{command}: {result.stderr}")
    return result.stdout


def pprof_top(path: str, *options: str) -> Weights:
    weights = Weights()
    table = output_of("go", "tool", "pprof", "-top", "-nodefraction=0", *options, path)
    row = r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*?)(?: \((?:partial-)?inline\))?$"
    for own, total, name in re.findall(row, table, re.MULTILINE):
        weights.own[name] += int(own)
        weights.total[name] += int(total)
    return weights


def read_pprof(path: str) -> Reading:
    # Each file opens on the weight that it was exported with.
    return pprof_top(path + ".calls").own, pprof_top(path, "-unit=ns")


def flame_graph(path: str) -> Weights:
    """A box's caller is the last one before it in the row below."""
    svg = output_of("perl", FLAMEGRAPH, "--minwidth=0", "--width=1000000000", path)
    boxes = []
    for group in ElementTree.fromstring(svg).iter(SVG + "g"):
        title = re.fullmatch(r"(.*) \(([\d,]+) samples, \S+%\)", group.findtext(SVG + "title", ""))
        box = group.find(SVG + "rect")
        if title and box is not None:
            place = float(box.attrib["x"]), -float(box.attrib["y"])
            boxes.append((*place, title[1], int(title[2].replace(",", ""))))
    weights = Weights()
    stack: list[tuple[float, str]] = []
    for _, height, name, weight in sorted(boxes)[1:]:
        stack = [caller for caller in stack if caller[0] < height]
        if stack:
            weights.own[stack[-1][1]] -= weight
        weights.own[name] += weight
        weights.total[name] += 0 if any(name == caller for _, caller in stack) else weight
        stack.append((height, name))
    return weights


def read_folded(path: str) -> Reading:
    return flame_graph(path + ".calls").own, flame_graph(path)


def rows_of(path: str) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:
        heads, *rows = csv.reader(file, strict=True)
    return [dict(zip(heads, row, strict=True)) for row in rows]


def read_functions(path: str) -> Reading:
    calls, weights = Counter[str](), Weights()
    for row in rows_of(path):
        calls[row["name"]] += int(row["calls"])
        weights.own[row["name"]] += int(row["self_ns"])
        weights.total[row["name"]] += int(row["total_ns"])
    return calls, weights


def read_calls(path: str) -> Reading:
    """Backwards, a call comes before its callees."""
    calls, weights = Counter[str](), Weights()
    stack: list[str] = []
    for row in reversed(rows_of(path)):
        name = row["name"]
        del stack[int(row["depth"]) :]
        calls[name] += row["origin"] == "called"
        weights.own[name] += int(row["self_ns"])
        weights.total[name] += 0 if name in stack else int(row["corrected_ns"])
        stack.append(name)
    return calls, weights


READERS: dict[str, Callable[[str], Reading]] = {
    "pprof": read_pprof,
    "folded": read_folded,
    "csv": read_functions,
    "calls": read_calls,
}


def main() -> None:
    for path in sys.argv[2:]:
        calls, times = READERS[sys.argv[1]](path)
        rows = [
            dict(name=name, calls=calls[name], self_ns=times.own[name], total_ns=times.total[name])
            for name in {*calls, *times.own}
        ]
        print(json.dumps({"rows": rows}))


if __name__ == "__main__":
    main()
