#!/usr/bin/python3
"""Writes each target's first inputs to DIRECTORY/TARGET."""

import argparse
import tempfile
from pathlib import Path

import captured
import managed
import native
import rings
import traces
import wire

MAKERS = {
    "il": managed.il,
    "pdb": managed.pdb,
    "plan": native.plan,
    "ring": rings.ring,
    "trace": traces.trace,
    "wire": wire.wire,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", action="store_true", help="add those that differ at each run")
    parser.add_argument("directory", type=Path)
    parser.add_argument("targets", nargs="+", choices=MAKERS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for target in arguments.targets:
            seeds = list(MAKERS[target](Path(work)))
            if arguments.live and target == "ring":
                seeds += captured.ring(Path(work))
            folder = arguments.directory / target
            folder.mkdir(parents=True, exist_ok=True)
            for number, seed in enumerate(seeds):
                (folder / f"seed-{number:04}").write_bytes(seed)


if __name__ == "__main__":
    main()
