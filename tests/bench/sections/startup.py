"""The time to record a program that does nothing."""

from places import scratch
from settings import Settings
from table import JUDGED, Target, print_table
from tracers.ringtrace import Ringtrace

WALL = Target("at most", 20, " ms")
RUNS_A_ROUND = 10


def measure(settings: Settings) -> None:
    walls = []
    for _ in range(settings.rounds * RUNS_A_ROUND):
        with scratch() as directory:
            walls.append(Ringtrace().record(["true"], directory).wall * 1e3)
    row = ["ringtrace record -- true", *WALL.judge(walls)]
    print_table("Start-up", ["Command", *JUDGED], [row])
