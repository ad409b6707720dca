#!/usr/bin/python3
"""usage: make.py DIRECTORY TARGET...  Writes each target's first inputs to DIRECTORY/TARGET."""

import sys
import tempfile
from pathlib import Path

import dotnet
import native
import rings
import traces
import wire

MAKERS = {
    "il": dotnet.il,
    "pdb": dotnet.pdb,
    "plan": native.plan,
    "ring": rings.ring,
    "trace": traces.trace,
    "wire": wire.wire,
}


def main(directory: str, *targets: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        for target in targets:
            folder = Path(directory, target)
            folder.mkdir(parents=True, exist_ok=True)
            for number, seed in enumerate(MAKERS[target](Path(work))):
                (folder / f"seed-{number:04}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
