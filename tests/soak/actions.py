"""What befalls the services and their recordings."""

import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from process import BenchError
from soak.checks import await_that, require
from soak.ledger import open_trace, require_within
from soak.posts import Post
from soak.recording import Recording, attach, await_detach
from soak.service import Count
from soak.world import World

NO_ROOM = ("must stay free", "No space left on device")
# Past the two seconds after which programs stop waiting for a collector.
LONGEST_ABSENCE_SECONDS = 3


def recording_of(post: Post) -> Recording:
    assert post.recording
    return post.recording


def attach_with(mode: list[str], world: World, post: Post) -> None:
    host = world.random.choice(world.hosts)
    options = [word.format(handler=post.service.program.handler) for word in mode]
    options += world.random.choice([[], ["--ring-size=256K"]])
    options += world.random.choice([[], *[["--budget=off"]] * 3])
    try:
        with post.service.resting(world.random.random() < 0.7):
            post.recording = attach(post.service, host, options, by_daemon=world.toss())
    except BenchError as error:
        if not (host.disk.is_full and any(words in str(error) for words in NO_ROOM)):
            raise
        world.ledger.traces["refused for a full disk"] += 1
        await_detach(post.service)


def stop(world: World, post: Post) -> None:
    with post.service.resting(world.random.random() < 0.7):
        world.end_recording(post, Recording.stop)


def audit(world: World, post: Post) -> None:
    """While a recording runs, the daemon's figures reach the service's own."""
    recording = recording_of(post)

    def is_even() -> bool:
        row = recording.host.recordings()[recording.name]
        return bool(truth.least <= row["events"] + row["lost_events"] <= truth.most)

    with post.service.resting():
        truth = post.service.count() - recording.began
        await_that(is_even, f"status gave {truth} events for {recording.name}")


def fetch(world: World, post: Post) -> None:
    recording = recording_of(post)
    info = open_trace(recording.host, recording.host.fetch(recording.name, world.toss()))
    require_within(info, Count(0, (post.service.count() - recording.began).most))


def dump(world: World, post: Post) -> None:
    recording = recording_of(post)
    host = recording.host
    post.service.tell("burst")
    if world.toss() or host.disk.is_full:
        saved = host.ask("dump", recording.name, "-o", "dumped", "--force")["events"]
        info = open_trace(host, host.directory / "dumped")
        require(0 < saved == info["events"], f"dump saved {saved}, and has {info['events']}")
    else:
        require(host.ask("dump", recording.name)["events"], "dump saved nothing")


def top(world: World, post: Post) -> None:
    host = post.recording.host if post.recording else world.steady
    watched = post.recording.name if post.recording else str(post.service.pid)
    # On a busy machine the service may not run in so short a time.
    await_that(
        lambda: host.ask("top", watched, "--count=1", "--interval=200ms")["calls"], "top saw calls"
    )
    if not post.recording:
        await_detach(post.service)


def stacks(world: World, post: Post) -> None:
    threads = world.steady.ask("stacks", str(post.service.pid))["threads"]
    names = [frame["name"] for thread in threads for frame in thread["frames"]]
    worker = "Soaked.Serve" if post.service.program.is_dotnet else "serve"
    require(names.count(worker) == 2, f"stacks does not show both workers: {threads}")


def burst(world: World, post: Post) -> None:
    post.service.tell("burst")


def stall_collector(world: World, post: Post) -> None:
    collector = recording_of(post).collector_pid()
    os.kill(collector, signal.SIGSTOP)
    try:
        post.service.tell("burst")
    finally:
        os.kill(collector, signal.SIGCONT)


def kill_client(world: World, post: Post) -> None:
    """In the midst of attaching. If it got far enough, the daemon goes on with the recording."""
    host = world.random.choice(world.hosts)
    known = host.recordings().keys()
    where = ["--daemon"] if world.toss() else ["-o", "abandoned", "--force"]
    client = host.spawn("attach", str(post.service.pid), *where)
    time.sleep(world.random.random() ** 2 * 0.1)
    client.kill()
    client.wait()
    assert client.stderr
    client.stderr.close()

    def is_over() -> bool:
        strays = host.recordings().keys() - known
        for trace_id in strays:
            host.run("stop", trace_id)
        return not strays

    def can_attach() -> bool:
        """An agent waits a second for a collector that never took up its ring."""
        try:
            host.run("attach", str(post.service.pid), "--for=1ms", "-o", "abandoned", "--force")
        except BenchError as error:
            require("already recording" in str(error), str(error))
            return False
        return True

    await_that(is_over, "the abandoned recording ended")
    await_detach(post.service)
    await_that(can_attach, "the service could be attached to again")


def end_service(by_kill: bool, world: World, post: Post) -> None:
    try:
        world.end_service(post, by_kill)
    finally:
        world.replace(post)


def remove_running(world: World, post: Post) -> None:
    recording, post.recording = recording_of(post), None
    recording.host.run("rm", recording.name)
    await_detach(post.service)
    await_that(lambda: not recording.trace.exists(), "the trace was deleted")


def remove_ended(world: World, post: Post) -> None:
    host = world.random.choice(world.hosts)
    ended = [trace["id"] for trace in host.ask("ls")["traces"] if not trace["running"]]
    for trace_id in world.random.sample(ended, len(ended) // 2):
        try:
            host.run("rm", trace_id)
        except BenchError:
            if not host.has_expired(trace_id):
                raise
        require(not (host.store / trace_id).exists(), f"{trace_id} is still in the store")


def restart_daemon(by_kill: bool, world: World, post: Post) -> None:
    try:
        world.shaken.stop(by_kill)
        post.service.tell("burst")
        time.sleep(world.random.random() ** 3 * LONGEST_ABSENCE_SECONDS)
    finally:
        world.shaken.start()


def fill_disk(world: World, post: Post) -> None:
    world.random.choice(world.hosts).disk.fill()


def free_disks(world: World, post: Post) -> None:
    for host in world.hosts:
        host.disk.free()


def is_untraced(post: Post) -> bool:
    return not post.recording and post.role.lasting is None


def is_passing(post: Post) -> bool:
    return bool(post.recording) and post.role.lasting is None


def is_in_store(post: Post) -> bool:
    return bool(post.recording and not post.recording.client)


def is_in_flight(post: Post) -> bool:
    return bool(post.recording and any("--flight" in word for word in post.recording.options))


def can_be_audited(post: Post) -> bool:
    """`status` has no figure for what a flight recording lets go, nor for what is muted."""
    if not is_in_store(post) or is_in_flight(post) or recording_of(post).host.disk.is_full:
        return False
    return not recording_of(post).has_budget


@dataclass(frozen=True)
class Action:
    weight: float
    run: Callable[[World, Post], None]
    suits: Callable[[Post], bool] = lambda post: True


ACTIONS = {
    "attach": Action(4, partial(attach_with, []), is_untraced),
    "attach --fast": Action(4, partial(attach_with, ["--fast"]), is_untraced),
    "attach --summary": Action(4, partial(attach_with, ["--summary"]), is_untraced),
    "attach --flight": Action(4, partial(attach_with, ["--flight=1s"]), is_untraced),
    "attach --args": Action(4, partial(attach_with, ["--args={handler}"]), is_untraced),
    "stop": Action(14, stop, is_passing),
    "audit": Action(2, audit, can_be_audited),
    "fetch": Action(4, fetch, is_in_store),
    "dump": Action(4, dump, is_in_flight),
    "top": Action(4, top),
    "stacks": Action(3, stacks),
    "burst": Action(4, burst),
    "stall a collector": Action(2, stall_collector, lambda post: bool(post.recording)),
    "rm": Action(1, remove_ended),
    "rm while running": Action(1, remove_running, lambda p: is_passing(p) and is_in_store(p)),
    "restart the daemon": Action(1.5, partial(restart_daemon, False)),
    "kill the daemon": Action(1.5, partial(restart_daemon, True)),
    "kill a collector": Action(2, World.kill_collector, is_passing),
    "kill a client": Action(3, kill_client, is_untraced),
    "kill a service": Action(2, partial(end_service, True), lambda post: post.role.mortal),
    "fill a disk": Action(1.5, fill_disk),
    "free the disks": Action(2, free_disks),
}
