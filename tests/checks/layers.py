#!/usr/bin/python3
"""Checks that the includes of the given files point one way. Run it at the top of the checkout."""

import re
import sys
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


def faults_of(source: Path, reach: dict[Path, list[Path]]) -> list[str]:
    home = next((folder for folder in reach if source.is_relative_to(folder)), None)
    if home is None:
        unlisted = source.is_relative_to("daemon")
        return [f"{source}: its folder is not in daemon/meson.build"] if unlisted else []
    faults = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        header = resolve(source, include[1]) if include else None
        if header and not any(header.is_relative_to(folder) for folder in reach[home]):
            faults.append(f"{source}:{number}: {home} may not include {header}")
    return faults


def main() -> int:
    reach = folders_in_reach()
    faults = [fault for name in sys.argv[1:] for fault in faults_of(Path(name), reach)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
