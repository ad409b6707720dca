"""
Keeps native and .NET services under load while they are attached to, dumped, fetched and killed,
their daemon restarts and their disk fills. It fails if a service does, if a trace does not account
for the events that the service counted, or if a process grows.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from places import CHECKOUT
from process import BenchError, run
from soak.actions import ACTIONS
from soak.footprints import Footprints
from soak.recording import Recording
from soak.world import World

STEP_SECONDS = 0.4
# In less time, nothing has levelled off.
LEAST_MINUTES_FOR_GROWTH = 5


class Soak:
    def __init__(self, world: World) -> None:
        self.world, self.footprints = world, Footprints()
        self.began = time.monotonic()
        self.done: Counter[str] = Counter()
        self.failures: list[str] = []

    def seconds(self) -> float:
        return time.monotonic() - self.began

    @contextmanager
    def going_on(self, what: str) -> Iterator[None]:
        began = self.seconds()
        try:
            yield
        except (BenchError, OSError, subprocess.TimeoutExpired) as error:
            hosts = self.world.hosts
            full = "".join(f", {host.name} is full" for host in hosts if host.disk.is_full)
            self.failures.append(f"at {began:.1f} s, {what}{full}: {error}")
            print(f"FAILED {self.failures[-1]}", flush=True)

    def step(self, journal: Path) -> None:
        world = self.world
        names = [name for name, action in ACTIONS.items() if any(map(action.suits, world.posts))]
        (name,) = world.random.choices(names, [ACTIONS[name].weight for name in names])
        post = world.random.choice(list(filter(ACTIONS[name].suits, world.posts)))
        with journal.open("a") as lines:
            print(f"{self.seconds():.1f} {name}: {post.name}, {post.service.pid}", file=lines)
        self.done[name] += 1
        with self.going_on(f"{name} ({post.name})"):
            ACTIONS[name].run(world, post)
        for host in world.hosts:
            if host.disk.is_full:
                host.disk.fill()
        for post in list(world.posts):
            with self.going_on(post.name):
                world.require_life(post)
        with self.going_on("sampling"):
            self.footprints.sample(world)

    def wind_up(self) -> None:
        world = self.world
        for host in world.hosts:
            host.disk.free()
        for post in world.posts:
            with self.going_on(f"the end of {post.name}"):
                # An attach cannot see the end of the calls that were under way.
                if post.recording and not post.recording.is_launched:
                    with post.service.resting():
                        world.end_recording(post, Recording.stop)
                world.end_service(post, by_kill=False)
        for host in world.hosts:
            with self.going_on(f"the end of the {host.name} daemon"):
                host.stop(by_kill=False)

    def omissions(self) -> list[str]:
        """A soak that checked nothing would pass too."""
        ledger = self.world.ledger
        counts = {
            **{f"the action '{name}'": self.done[name] for name in ACTIONS},
            "a trace with an exact count": ledger.traces["exact"],
            "a trace that was cut by a kill": ledger.traces["cut by a kill"],
            **{f"an event that was {fate}": count for fate, count in ledger.events.items()},
        }
        return [f"it never came to {what}" for what, count in counts.items() if not count]

    def report(self) -> None:
        ledger = self.world.ledger
        sums = {"Actions": self.done, "Traces": ledger.traces, "Events": ledger.events}
        for title, counts in sums.items():
            print(f"{title}:")
            for name, count in sorted(counts.items()):
                print(f"{count:>15,}  {name}")
        print(self.footprints.table())
        print(f"{len(self.failures)} checks failed in {self.seconds():.0f} s")
        for failure in self.failures:
            print(failure)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="default: 30")
    parser.add_argument("--seed", type=int, default=1, help="chooses the actions; default: 1")
    parser.add_argument(
        "--ringtrace",
        type=Path,
        default=CHECKOUT / "build/daemon/cli/ringtrace",
        metavar="PATH",
        help="default: the one in build",
    )
    chosen = parser.parse_args()
    directory = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"The logs are in {directory}, which stays if a check fails.", flush=True)
    world = World(chosen.ringtrace.resolve(), directory, chosen.seed)
    is_long = chosen.minutes >= LEAST_MINUTES_FOR_GROWTH
    if is_long:
        world.warm_up()
    soak = Soak(world)
    while soak.seconds() < chosen.minutes * 60:
        due = soak.seconds() + STEP_SECONDS
        soak.step(directory / "actions")
        time.sleep(max(due - soak.seconds(), 0))
    soak.wind_up()
    if is_long:
        soak.failures += soak.footprints.growth() + soak.omissions()
    soak.report()
    soak.footprints.save(directory / "footprints.json")
    if soak.failures:
        return 1
    run(["umount", "--lazy", *(host.disk.path for host in soak.world.hosts)])
    shutil.rmtree(directory)
    return 0


if __name__ == "__main__":
    sys.exit(main())
