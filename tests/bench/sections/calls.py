"""The time added to a call and the size of an event, with a core to spare."""

from comparison import Comparison
from settings import Settings
from table import JUDGED, Target, print_table, spread
from workloads import WORKLOADS, Workload

# The time that the first adds to a call, over the time that the second adds.
RATIOS = (
    ("ringtrace", "floor", Target("at most", 1.25, "x")),
    ("uftrace", "ringtrace", Target("at least", 4, "x")),
    ("LTTng", "ringtrace", Target("at least", 10, "x")),
    ("XRay", "ringtrace", None),
    # The most that any tracer which times every call could reach against these two.
    ("uftrace", "floor", None),
    ("LTTng", "floor", None),
)
SIZE = Target("at most", 1, " B")


def judge(comparison: Comparison, workload: Workload) -> list[list[str]]:
    rows = []
    for above, below, target in RATIOS:
        if above in comparison.tracers and below in comparison.tracers:
            rounds = zip(comparison.added_ns(workload, above), comparison.added_ns(workload, below))
            ratios = [first / second for first, second in rounds]
            cells = target.judge(ratios) if target else [spread(ratios, "x"), "", ""]
            rows.append([workload.title, f"{above} / {below}", *cells])
    if workload.real:
        sizes = comparison.bytes_an_event(workload, "ringtrace")
        rows.append([workload.title, "size of an event", *SIZE.judge(sizes)])
    return rows


def measure(settings: Settings) -> None:
    comparison = Comparison(settings)
    comparison.print_costs("Cost of tracing, with a core to spare")
    if "ringtrace" in comparison.tracers:
        rows = [row for workload in WORKLOADS for row in judge(comparison, workload)]
        print_table("Time added to a call, and size on disk", ["Workload", "Figure", *JUDGED], rows)
