#!/usr/bin/python3
"""Checks that the includes of the given files point one way. Run it at the top of the checkout."""

import re
import sys
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folders_in_reach() -> dict[Path, list[Path]]:
    """For each folder of the product, the folders that it may include."""
    proto, native = Path("proto"), Path("agent-native")
    reach = {proto: [proto]}
    for agent in Path().glob("agent-*"):
        reach[agent] = [proto, native, agent]
    below = [proto]
    for name in re.findall(r"^subdir\('(.+)'\)", Path("daemon/meson.build").read_text(), re.M):
        below = [*below, Path("daemon", name)]
        reach[below[-1]] = below
    return reach


def resolve(source: Path, name: str) -> Path | None:
    """The project's file that an include names; None for a system or generated header."""
    for base in (source.parent, Path("daemon"), Path()):
        if (base / name).is_file():
            return (base / name).resolve().relative_to(Path.cwd())
    return None


def includes_of(source: Path) -> dict[Path, int]:
    """The project's files that it includes, each with the number of its line."""
    found = {}
    for number, line in enumerate(source.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if include and (header := resolve(source, include[1])):
            found[header] = number
    return found


def faults_of(source: Path, reach: dict[Path, list[Path]]) -> list[str]:
    home = next((folder for folder in reach if source.is_relative_to(folder)), None)
    if home is None:
        unlisted = source.is_relative_to("daemon")
        return [f"{source}: its folder is not in daemon/meson.build"] if unlisted else []
    return [
        f"{source}:{number}: {home} may not include {header}"
        for header, number in includes_of(source).items()
        if not any(header.is_relative_to(folder) for folder in reach[home])
    ]


def circle_in(graph: Mapping[Path, Iterable[Path]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return ["these include each other: " + ", ".join(map(str, error.args[1][1:]))]
    return []


def circles_among(sources: list[Path]) -> list[str]:
    """Of headers, and of folders that lie side by side. What those share is in their parent."""
    files = {source: includes_of(source) for source in sources}
    siblings: dict[Path, set[Path]] = {}
    for source, headers in files.items():
        for folder in {header.parent for header in headers} - {source.parent}:
            if folder.parent == source.parent.parent:
                siblings.setdefault(source.parent, set()).add(folder)
    return circle_in(files) + circle_in(siblings)


def main() -> int:
    reach = folders_in_reach()
    sources = [Path(name) for name in sys.argv[1:]]
    faults = [fault for source in sources for fault in faults_of(source, reach)]
    faults += circles_among(sources)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
