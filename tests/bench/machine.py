"""Describes what the figures were taken on."""

import os
import platform
import re
from pathlib import Path

from process import run

PACKAGES = ("gcc-12", "clang-19", "uftrace", "lttng-tools", "duktape-dev", "nlohmann-json3-dev")


def describe_machine() -> str:
    models = re.findall(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    kernel = platform.release().split("-")[0]
    versions = run(["dpkg-query", "-W", "-f", "${Package} ${source:Upstream-Version}\n", *PACKAGES])
    return (
        f"{models[0]}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux {kernel}.\n"
        f"{', '.join(versions.output.splitlines())}."
    )
