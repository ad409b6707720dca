#!/usr/bin/python3
"""Checks that each figure in the table of docs/limits.md is the one in the code."""

import re
import socket
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
FIGURE = re.compile(r"(?<![\w-])(\d+(?:,\d{3})*)(?: ([KMG])iB)?")


def search(file: str, pattern: str) -> str:
    found = re.search(pattern, (ROOT / file).read_text())
    if not found:
        sys.exit(f"{file} has nothing like {pattern}")
    return found[1]


def constant(file: str, name: str) -> int:
    """An enumerator or a static constant, made of numbers and of others in its file."""
    value = re.sub(r"(?<=\d)U?L*\b", "", search(file, rf"\b{name} = ([^,;\n]+)"))
    value = re.sub(r"\b[A-Z_]{2,}\b", lambda other: str(constant(file, other[0])), value)
    return int(eval(value))


def preset(file: str, name: str) -> int:
    """The default in a table of options or of config keys."""
    text = search(file, rf'(?s)\{{"{name}",.*?"(\d+[KMGs%]?)"')
    return int(text.rstrip("KMGs%")) * UNITS.get(text[-1], 1)


def figures_in_code() -> dict[str, list[int]]:
    def ring(name: str) -> int:
        return constant("proto/ring.h", f"RT_MAX_{name}")

    def trace(name: str) -> int:
        return constant("daemon/trace/format.h", f"RT_MAX_{name}")

    def collect(file: str, *names: str) -> list[int]:
        return [constant(f"daemon/collect/{file}", name) for name in names]

    def serve(file: str, *names: str) -> list[int]:
        return [constant(f"daemon/serve/{file}", name) for name in names]

    def config(key: str) -> list[int]:
        return [preset("daemon/serve/config.c", key)]

    def share_of_text(file: str) -> int:
        return ring("TEXT_BYTES") // constant(f"agent-native/{file}", "SHARE_OF_TEXT")

    def swelling(file: str) -> list[int]:
        free = constant("daemon/trace/read/decoder.c", "FREELY_KEPT_BYTES")
        return [constant(f"daemon/trace/{file}", "MOST_SWELLING"), free]

    inquiry, answer, patience_ms = collect(
        "live/line.h", "RT_MAX_INQUIRY_BYTES", "RT_MAX_ANSWER_BYTES", "RT_LINE_PATIENCE_MS"
    )
    pause_bytes = 32
    return {
        "threads at once": [ring("THREADS")],
        "hook sites": [ring("SITES") - 1],
        "names of .NET methods": [ring("TEXT_BYTES")],
        "nested calls": [trace("DEPTH") - collect("pairing/pairing.h", "RT_MOST_USUAL_EVENTS")[0]],
        "modules": [ring("MODULES") - 1, constant("agent-native/modules.c", "MOST_LOADED_MODULES")],
        "patched modules": [constant("proto/stubs.h", "RT_MOST_STUB_AREAS")],
        "events that wait": [
            preset("daemon/cli/recording/recording.c", "ring-size"),
            ring("BACKLOG_BYTES"),
        ],
        "its command line": [ring("ARGUMENT_BYTES")],
        "a .NET name": [constant("proto/choice.h", "RT_MAX_NAME_BYTES") - 1],
        "a mangled": [
            int(search("/usr/include/libiberty/demangle.h", r"define \w+_RECURSION_LIMIT (\d+)"))
            // int(search("daemon/symbols/demangle.c", r"DEMANGLE_RECURSION_LIMIT / (\d+)"))
        ],
        "frames of suspended fibers": collect("pairing/parking.c", "MOST_WEIGHT"),
        "suspended async calls": collect("async/async_calls.h", "RT_MOST_SUSPENDED_CALLS"),
        "callers of an async call": collect("async/async_calls.h", "RT_MOST_LOGICAL_CALLERS"),
        "call paths of async": collect("async/async_calls.c", "MOST_PATHS"),
        ".NET exceptions": [constant("agent-clr/exceptions.c", "MAX_IN_FLIGHT")],
        "stack that is added": [constant("agent-native/watch/larger_stacks.c", "MOST_ADDED_BYTES")],
        "different stacks": collect("functions/stack_table.c", "MOST_STACKS"),
        "native stack": [constant("agent-native/callers.c", "MOST_SCANNED_BYTES")],
        "a module's rules": [
            constant("daemon/symbols/frame_limits.c", f"MOST_{of}")
            for of in ("REGISTERS", "REMEMBERED")
        ],
        "values for": [
            constant("proto/values.h", f"RT_MAX_{of}") for of in ("VALUES", "TEXT_UNITS")
        ],
        "call paths": [constant("daemon/analyze/summary/summing.h", "RT_SUMMARY_PATH_LIMIT")],
        "threads with a row": collect("summarizer.h", "RT_SUMMARY_THREADS"),
        "compilations": [share_of_text("managed/journal.c")],
        ".NET pauses": [share_of_text("managed/managed_pauses.c") // pause_bytes],
        "context switches": collect("waits/states.c", "MOST_CHANGES"),
        "patterns, of all": [
            constant("proto/choice.h", f"RT_MAX_{of}") for of in ("PATTERNS", "CHOICE_BYTES")
        ],
        "patterns of `ringtrace env`": [constant("proto/stubs.h", "RT_MOST_SERVICE_CHOICE_BYTES")],
        "triggers of": [(constant("proto/handshake.h", "RT_MOST_FLIGHT_BYTES") - 1) // 2],
        "threads at once whose": collect("waits/states.c", "MOST_THREADS"),
        "new processes": [*collect("roster/intake.c", "MOST_ARRIVALS"), socket.SOMAXCONN],
        "a module's wait": [
            constant("agent-native/greeting.c", f"{of}SECONDS_FOR_ANSWER")
            for of in ("", "SERVICE_")
        ],
        "notices": collect("collector.c", "MOST_NOTICES"),
        "clients": collect("live/desk.c", "MOST_CLIENTS"),
        "an inquiry": [inquiry, answer, patience_ms // 1000],
        "time that a flight": [collect("choice/flight_plan.c", "longest_ns")[0] // (86400 * 10**9)],
        "its memory": collect("choice/flight_plan.h", "RT_USUAL_FLIGHT_BYTES"),
        "what triggers save": collect("choice/flight_plan.c", "USUAL_HOURLY_BYTES")
        + collect("choice/flight_plan.h", "RT_HOURLY_CALLS"),
        "connections": config("max_connections"),
        "recordings at once": config("max_recordings"),
        "processes at once": config("max_processes"),
        "rings and flight memory": config("max_mapped"),
        "a service's new processes": serve("recordings/routing.c", "MOST_WAITING_AGENTS"),
        "untraced ancestors": serve("recordings/routing.c", "MOST_ANCESTORS"),
        "disk": config("quota"),
        "names of one process": serve("recordings/start.c", "MOST_OVERHEAD_BYTES"),
        "the command of a recording": serve("wire/daemon_recording.c", "MOST_COMMAND_BYTES"),
        "time to send a request": config("client_timeout"),
        "a request": serve("wire/framing.h", "RT_MAX_REQUEST_BYTES", "RT_MAX_RESPONSE_BYTES"),
        "unfinished TLS": serve("admission.c", "MAX_STRANGERS"),
        "the config": serve("wire/typed_lines.c", "MAX_BYTES"),
        "a line of the config": serve("config.c", "MAX_LINE_BYTES"),
        "users, and recordings": serve("wire/framing.h", "RT_MAX_STATUS_ROWS"),
        "traces in `ls`": [
            constant("daemon/cli/store/ls.c", "MAX_PAGES")
            * serve("store_answers.c", "TRACES_PER_PAGE")[0]
        ],
        "files of a trace": serve("wire/download.c", "MAX_FILES"),
        "a message": [trace("MESSAGE_BYTES")],
        "a block": [trace("BLOCK_OPS"), trace("DEPTH")],
        "functions of a process": [trace("FUNCTIONS")],
        "a summary's names": swelling("read/summary_loader.c"),
        "waits, unpacked": swelling("read/waits.c"),
        "calls that `slow`": [constant("daemon/cli/reading/slow.c", "MOST_CALLS")],
        "calls, or paths": [constant("daemon/cli/reading/view.c", "MAX_KEPT")],
        "async calls": [
            constant("daemon/cli/reading/view_async.c", "MOST_CALLS"),
            constant("daemon/cli/reading/view_values.c", "MOST_CALLS_WITH_VALUES"),
            constant("daemon/cli/reading/view_waits.c", "MOST_COLLECTIONS"),
        ],
        "waits in an export": [constant("daemon/export/perfetto_waits.c", "MOST_SLICES")],
    }


def main() -> int:
    """A row is known by the start of its first cell."""
    unchecked = figures_in_code()
    faults = []
    table = (ROOT / "docs/limits.md").read_text()
    for limit, value in re.findall(r"(?m)^\| (.+?) \| ([^|]*)\|", table):
        figures = FIGURE.findall(value)
        stated = [int(digits.replace(",", "")) * UNITS.get(unit, 1) for digits, unit in figures]
        if stated:
            true = unchecked.pop(next(filter(limit.startswith, unchecked), ""), None)
            if stated != true:
                faults.append(f"'{limit}' is {stated} in the table, and {true} in the code")
    faults += [f"the table lacks '{limit}'" for limit in unchecked]
    for fault in faults:
        print(f"docs/limits.md: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
