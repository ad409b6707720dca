"""Holds traces against the services' own counts, and keeps the sums."""

from collections import Counter
from pathlib import Path
from typing import Any

from soak.checks import require
from soak.host import Host
from soak.service import Count

EXPECTED_LOSSES = {"ring_full", "write_failed"}


def open_trace(host: Host, trace: Path) -> Any:
    """Reads every block, and gives what `info` says."""
    info = host.ask("info", trace)
    if info["events"]:
        report = host.ask("report", trace)
        require(report["events"] == info["events"], "report and info differ in their events")
        require(report["functions"], "the report has no function")
    require(not any(file["damaged"] for file in info["cut_files"]), "a file is damaged")
    causes = {cause for cause, events in info["lost_by_cause"].items() if events}
    require(causes <= EXPECTED_LOSSES, f"events were lost: {info['lost_by_cause']}")
    return info


def accounted(info: Any) -> int:
    return int(info["events"] + info["lost_events"] + info["expired_events"])


def require_within(info: Any, truth: Count) -> None:
    # What a function does once it is muted is in no count.
    least = 0 if info.get("muted") else truth.least
    require(
        least <= accounted(info) <= truth.most,
        f"{truth} events were made, and the trace accounts for {accounted(info):,}: "
        f"{info['events']:,} stored, {info['lost_events']:,} lost, "
        f"{info['expired_events']:,} expired; {info['notices']}, cut: {info['cut_files']}",
    )


class Ledger:
    def __init__(self) -> None:
        self.traces: Counter[str] = Counter()
        self.events: Counter[str] = Counter()

    def enter(self, info: Any, truth: Count, was_killed: bool, lacked_room: bool) -> None:
        """For a recording that has ended. `was_killed`: its collector was."""
        require_within(info, truth)
        require(
            info["cut"] if was_killed else lacked_room or not info["cut"],
            f"these files are cut: {info['cut_files']}",
        )
        require(lacked_room or not info["lost_by_cause"]["write_failed"], "a write failed")
        is_exact = truth.least == truth.most and not info.get("muted")
        self.traces["cut by a kill" if was_killed else "exact" if is_exact else "bounded"] += 1
        self.events["stored"] += info["events"]
        self.events["expired"] += info["expired_events"]
        for cause in sorted(EXPECTED_LOSSES):
            self.events[f"lost, {cause}"] += info["lost_by_cause"][cause]
