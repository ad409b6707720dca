"""Measures ringtrace against its targets and its peers. docs/benchmarks.md has the method."""

import argparse
import signal
import sys

from build import build_all
from machine import describe_machine
from process import BenchError
from sections import SECTIONS
from settings import Settings
from tracers import TRACERS

ROUNDS, QUICK_ROUNDS = 5, 1
QUICK_SCALE = 0.02


def parse_arguments() -> tuple[list[str], Settings]:
    tracers = [kind.name for kind in TRACERS]
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--quick", action="store_true", help="a smoke run, too small to judge by")
    parser.add_argument("--rounds", type=int, metavar="N", help=f"default: {ROUNDS}")
    parser.add_argument(
        "--tracer", action="append", choices=tracers, help="compare only this one; may repeat"
    )
    chosen = parser.parse_args()
    for name in chosen.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section '{name}'; choose from {', '.join(SECTIONS)}")
    if chosen.rounds is not None and chosen.rounds < 1:
        parser.error("--rounds must be at least 1")
    return chosen.sections or list(SECTIONS), Settings(
        rounds=chosen.rounds or (QUICK_ROUNDS if chosen.quick else ROUNDS),
        scale=QUICK_SCALE if chosen.quick else 1,
        tracers=tuple(chosen.tracer or tracers),
    )


def measure_all(sections: list[str], settings: Settings) -> bool:
    """A section that fails does not cost the others their figures."""
    succeeded = True
    for name in sections:
        print(f"measuring {name}", file=sys.stderr)
        try:
            SECTIONS[name](settings)
        except BenchError as error:
            print(f"### {name}: FAILED\n\n{error}\n", flush=True)
            succeeded = False
    return succeeded


def main() -> int:
    sections, settings = parse_arguments()
    # Unwind as for Ctrl-C, so that no daemon or trace is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print("building", file=sys.stderr)
        build_all()
        print(describe_machine())
        print(f"Rounds: {settings.rounds}. A figure is the median, with the extremes in brackets.")
        if settings.scale < 1:
            print("This is a smoke run: its sizes are too small to judge a target by.")
        print(flush=True)
        return 0 if measure_all(sections, settings) else 1
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
