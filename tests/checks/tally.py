#!/usr/bin/python3
"""Sums the test cases in Meson's testlog.json files. Fails if one failed, or if none ran."""

import json
import re
import sys
from pathlib import Path

SYNTHESIS = re.compile(r"^.*Synthesis: Tested: (\d+) \| Passing: (\d+) .*$", re.MULTILINE)
NODE_SUMMARY = re.compile(r"^# tests (\d+)\n(?:# suites \d+\n)?# pass (\d+)$", re.MULTILINE)
# Criterion counts a test as passing when it dies on its way out, as one that leaks does.
LATE_DEATH = re.compile(r"Warning! The test .* (?:crashed|exited) during")


def tally_suite(label: str, succeeded: bool, output: str) -> tuple[int, int]:
    """Prints a suite's closing line, after all its output if it failed. Gives (passed, failed)."""
    closings = [*SYNTHESIS.finditer(output), *NODE_SUMMARY.finditer(output)]
    if closings:
        closing, tested, passed = closings[-1][0], int(closings[-1][1]), int(closings[-1][2])
        passed = max(0, passed - len(LATE_DEATH.findall(output)))
    else:  # A plain program is one test case.
        closing, tested, passed = "passed" if succeeded else "failed", 1, int(succeeded)
    failed = max(tested - passed, int(not succeeded or tested == 0))
    if failed:
        print(output)
    print(f"{'FAILED' if failed else 'ok'} {label}\n{closing}")
    return passed, failed


def main() -> int:
    passed = failed = 0
    for log in map(Path, sys.argv[1:]):
        build = log.parent.parent
        lines = log.read_text().splitlines() if log.exists() else []
        if not lines:
            print(f"No suite ran; `meson test -C {build} --list` names them.")
        for suite in map(json.loads, lines):
            label = f"{build}: {suite['name']} ({suite['duration']:.1f} s, {suite['result']})"
            output = suite.get("stdout", "") + suite.get("stderr", "")
            suite_passed, suite_failed = tally_suite(label, suite["result"] == "OK", output)
            passed += suite_passed
            failed += suite_failed
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
