"""All that the soak keeps running, and the bookkeeping of a recording's end."""

import fcntl
import shutil
import socket
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

from process import BenchError
from soak.checks import await_that
from soak.host import Host
from soak.ledger import Ledger, accounted, open_trace
from soak.posts import ROLES, Post, Role
from soak.programs import build_programs
from soak.recording import Recording, attach
from soak.service import Count, Service

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
# A ring takes memory as it first fills, so those that last are small.
LASTING_RING = "--ring-size=2M"


def raise_loopback() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


class World:
    def __init__(self, ringtrace: Path, directory: Path, seed: int) -> None:
        self.directory, self.random, self.ledger = directory, Random(seed), Ledger()
        raise_loopback()
        self.programs = build_programs(ringtrace, directory)
        # A restart would hide a daemon's growth, so one of them has none.
        self.steady = Host("steady", ringtrace, directory / "steady", 7447)
        self.shaken = Host("shaken", ringtrace, directory / "shaken", 7448)
        self.hosts = [self.steady, self.shaken]
        self.posts = [self.start(name, role, self.shaken) for name, role in ROLES.items()]

    def warm_up(self) -> None:
        """Or the memory that a JIT keeps from its first use in minutes would pass for growth."""
        for post in self.posts:
            if post.service.program.is_dotnet and not post.role.mortal:
                post.service.warm_up()

    def toss(self) -> bool:
        return self.random.random() < 0.5

    def start(self, name: str, role: Role, host: Host) -> Post:
        """The host's disk must have room."""
        known = host.recordings().keys()
        env = host.ask("env", LASTING_RING) if role.launched else {}
        home = Path(tempfile.mkdtemp(dir=self.directory))
        post = Post(name, role, Service(self.programs[role.program], home, env))
        if role.launched:
            await_that(lambda: host.recordings().keys() - known, "the service was recorded")
            (trace_id,) = host.recordings().keys() - known
            post.recording = Recording(post.service, host, (), Count(0, 0), host.store / trace_id)
        elif role.lasting:
            with post.service.resting():
                options = (*role.lasting, LASTING_RING)
                post.recording = attach(post.service, host, options, by_daemon=True)
        return post

    def replace(self, post: Post) -> None:
        host = self.random.choice(self.hosts)
        host.disk.free()
        self.posts[self.posts.index(post)] = self.start(post.name, post.role, host)

    def require_life(self, post: Post) -> None:
        if post.service.child.poll() is not None:
            self.replace(post)
            raise BenchError(f"it ended by itself, with {post.service.describe_end()}")

    def read(self, recording: Recording) -> Path | None:
        """A trace to read, or None if it has expired."""
        if recording.client:
            return recording.trace
        try:
            return recording.host.fetch(recording.name, over_tls=self.toss())
        except BenchError:
            if recording.host.has_expired(recording.name):
                return None
            raise

    def settle(self, recording: Recording, truth: Count, was_killed: bool = False) -> None:
        trace = self.read(recording)
        if not trace:
            self.ledger.traces["expired before it was read"] += 1
            return
        try:
            lacked_room = recording.host.disk.was_full_since(recording.began_at)
            # The note that a function was muted may have found no room.
            if lacked_room and recording.has_budget:
                truth = Count(0, truth.most)
            self.ledger.enter(open_trace(recording.host, trace), truth, was_killed, lacked_room)
        except BenchError as error:
            kept = shutil.copytree(trace, tempfile.mkdtemp(dir=self.directory), dirs_exist_ok=True)
            raise BenchError(f"{recording.name} {recording.options}, {kept}: {error}") from None
        finally:
            shutil.rmtree(trace)

    def end_recording(self, post: Post, end: Callable[[Recording], None]) -> None:
        recording, post.recording = post.recording, None
        assert recording
        before = post.service.count()
        end(recording)
        self.settle(recording, Count(before.least, post.service.count().most) - recording.began)

    def kill_collector(self, post: Post) -> None:
        """The trace must say that it is cut, and keep what could be read before."""
        recording, post.recording = post.recording, None
        assert recording
        before = recording.host.ask("info", self.read(recording) or recording.trace)
        recording.kill()
        # What has expired since is counted only by the recording's end, or by a later block.
        least = 0 if before["expired_events"] or recording.host.disk.is_full else accounted(before)
        truth = Count(least, (post.service.count() - recording.began).most)
        self.settle(recording, truth, was_killed=True)

    def end_service(self, post: Post, by_kill: bool) -> None:
        post.service.end(by_kill)
        if post.recording:
            self.end_recording(post, Recording.await_end)
