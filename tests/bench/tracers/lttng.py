"""LTTng's cyg-profile-fast hooks, on a channel that blocks rather than lose an event."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from places import scratch
from process import BenchError, Command, Finished, background, cpu_time, family, run
from tracers.tracer import Tracer

# LTTng meets at fixed paths, whatever LTTNG_HOME says. With a /run and a /dev/shm of their own, our
# daemon and its programs never see one that the machine already runs.
PRIVATE_DAEMON = (
    *("unshare", "--map-root-user", "--mount", "sh", "-ec"),
    "mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /dev/shm;"
    ' LTTNG_HOME="$0" exec lttng-sessiond --no-kernel --sig-parent --group=root 2>"$0/log"',
)
CHANNEL = ("--subbuf-size=4M", "--num-subbuf=8", "--blocking-timeout=inf", "calls")
PRELOAD = ("LTTNG_UST_ALLOW_BLOCKING=1", "LD_PRELOAD=liblttng-ust-cyg-profile-fast.so.1")


class Lttng(Tracer):
    name = "LTTng"
    daemon: int
    home: Path

    @contextmanager
    def ready(self) -> Iterator[None]:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        with scratch() as self.home, background([*PRIVATE_DAEMON, self.home]) as daemon:
            if not signal.sigtimedwait([signal.SIGUSR1], 20):
                log = self.home / "log"
                cause = log.read_text() if log.exists() else "it needs user namespaces"
                raise BenchError(f"lttng-sessiond did not start: {cause}")
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
            self.daemon = daemon.pid
            yield

    def beside_daemon(self, command: Command) -> Finished:
        enter = ["nsenter", "--user", "--mount", "--preserve-credentials", f"-t{self.daemon}"]
        return run([*enter, "env", f"LTTNG_HOME={self.home}", *command])

    def control(self, *arguments: str) -> Finished:
        return self.beside_daemon(["lttng", "--no-sessiond", *arguments])

    def daemon_cpu(self) -> float:
        return sum(map(cpu_time, family(self.daemon)))

    def record(self, command: Command, directory: Path) -> Finished:
        self.control("create", "bench", f"--output={directory / 'trace'}")
        self.control("enable-channel", "--userspace", *CHANNEL)
        self.control("enable-event", "--userspace", "-c", "calls", "lttng_ust_cyg_profile_fast:*")
        self.control("start")
        cpu_before = self.daemon_cpu()
        program = self.beside_daemon([*PRELOAD, *command])
        stop = self.control("stop")
        cpu = program.cpu + stop.cpu + self.daemon_cpu() - cpu_before
        self.control("destroy")
        return replace(program, wall=program.wall + stop.wall, cpu=cpu)

    def stored_events(self, trace: Path) -> int:
        counter = ["--component=sink.utils.counter", "--params=step=+0"]
        counts = run(["babeltrace2", trace, *counter]).output
        return sum(map(int, re.findall(r"(\d+) Event messages?", counts)))
