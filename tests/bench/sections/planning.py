"""How many of a binary's functions can be patched, and how long it takes to work that out."""

import re
from pathlib import Path

from places import BUILD, CHECKOUT, PROGRAMS, scratch
from process import BenchError, run
from settings import Settings
from table import JUDGED, Target, median, print_table

COVERAGE = Target("at least", 85, "%")
TIME = Target("under", 300, " ms")
FUNCTIONS = 10_000
PLAN_FILE = PROGRAMS / "plan_file"


def build_plan_file() -> None:
    archives = ("instrument/plan/libplan.a", "symbols/libsymbols.a", "base/libbase.a")
    source = CHECKOUT / "tests/bench/programs/plan_file.c"
    inputs = [source, *(BUILD / "daemon" / archive for archive in archives)]
    libraries = ["-lZydis", "-ldw", "-lelf", "-lz", "-liberty"]
    run(["gcc", "-O2", "-I", CHECKOUT / "daemon", *inputs, *libraries, "-o", PLAN_FILE])


def patched_by_uftrace(program: Path) -> int:
    options = "--no-libcall --no-event --debug-domain dynamic:1 -v -P ."
    with scratch() as directory:
        # It patches before main(), so it does not matter that not every program has this option.
        line = f'uftrace record {options} "$0" --version </dev/null 2>&1 || true'
        log = run(["sh", "-c", line, program], directory).output
    found = re.search(r"patched(?::\s+| all \()(\d+)", log)
    if not found:
        raise BenchError(f"uftrace did not say what it patched in {program}:\n{log}")
    return int(found[1])


def measure(settings: Settings) -> None:
    build_plan_file()
    cc1plus = run(["g++", "-print-prog-name=cc1plus"]).output.strip()
    folder = run([CHECKOUT / "deploy/find-servers"]).output.splitlines()[-1]
    servers = (f"{folder}/usr/bin/redis-server", f"{folder}/usr/sbin/nginx")
    paths = ("/usr/bin/python3", "/usr/bin/git", *servers, cc1plus)
    coverage, times = [], []
    for program in map(Path, paths):
        runs = [run([PLAN_FILE, program]) for _ in range(settings.rounds)]
        functions = runs[0].figure("functions")
        theirs = f"{100 * patched_by_uftrace(program) / functions:.1f}%"
        ours = 100 * runs[0].figure("patched") / functions
        coverage.append([program.name, f"{functions:,}", theirs, *COVERAGE.judge([ours])])
        walls = [finished.figure("microseconds") / 1e3 for finished in runs]
        cpu = median(finished.cpu * 1e3 for finished in runs)
        scaled = [wall * FUNCTIONS / functions for wall in walls]
        times.append([program.name, f"{median(walls)} ms", f"{cpu} ms", *TIME.judge(scaled)])
    heads = ["Program", "Functions", "uftrace -P", *JUDGED]
    print_table("Functions that can be patched", heads, coverage)
    heads = ["Program", "All of it", "CPU time", *JUDGED]
    print_table(f"Planning, for each {FUNCTIONS:,} functions", heads, times)
