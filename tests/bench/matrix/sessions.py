"""Records the gated program through each way in, and holds it at its end for other commands."""

import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from build import HOOKS, Flavor
from daemon import Daemon
from matrix.shapes import Cost, Shape
from places import RINGTRACE
from process import BenchError, Command, family, noted_peak, noting_peak, run

Child = subprocess.Popen[str]


@dataclass(frozen=True)
class Mode:
    title: str
    options: tuple[str, ...] = ()
    flavor: Flavor = HOOKS


@dataclass(frozen=True)
class Held:
    """A program that has made all its calls, and is still being recorded."""

    pid: int
    recorder: str  # A PID or an ID.


@dataclass(frozen=True)
class Session:
    daemon: Daemon
    shape: Shape
    mode: Mode
    trace: Path  # Unless the daemon stores it.
    meanwhile: Callable[[Held], None]

    @property
    def note(self) -> Path:
        return self.daemon.directory / "recorder-peak"

    @property
    def program(self) -> Command:
        return self.shape.command(self.mode.flavor)

    def ringtrace(self, command: str, *arguments: str | Path) -> Command:
        return noting_peak([RINGTRACE, command, *self.mode.options, *arguments], self.note)

    @contextmanager
    def running(self, command: Command) -> Iterator[Child]:
        """Its stderr joins its stdout. Leaving the block ends its input, and waits for it."""
        with subprocess.Popen(
            command,
            env={**os.environ, **self.daemon.env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as child:
            try:
                yield child
            except BaseException:
                os.killpg(child.pid, signal.SIGKILL)
                raise
            said, _ = child.communicate()
        if child.returncode:
            raise BenchError(f"{command} exited {child.returncode}:\n{said}")

    def work(self, program: Child, held: Held) -> tuple[float, int]:
        """Gives the seconds that were not the recording's, and the peak of the daemon's side."""
        print(file=program.stdin, flush=True)
        expect(program, r"done \d+")
        start = time.perf_counter()
        statuses = "".join(map(status_of, family(self.daemon.pid)[1:]))
        peak = max(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses)), default=0) * 1024
        self.meanwhile(held)
        return time.perf_counter() - start, peak

    def cost(self, seconds: float, daemons_peak: int, trace: Path | None) -> Cost:
        lost = 0
        if trace:
            info = json.loads(run([RINGTRACE, "info", "--json", trace]).output)
            lost = info["lost_events"]
            if info["events"] + lost + info["expired_events"] < self.shape.events:
                raise BenchError(f"{self.mode.title} on {self.shape.title}: events are missing")
        return Cost(seconds, max(noted_peak(self.note), daemons_peak), lost)


def status_of(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def expect(child: Child, pattern: str) -> str:
    """Gives the first line that starts so."""
    assert child.stdout
    said = []
    for line in child.stdout:
        if re.match(pattern, line):
            return line
        said.append(line)
    raise BenchError(f"{child.args!r} ended before it said '{pattern}':\n{''.join(said)}")


def await_ready(program: Child) -> int:
    return int(expect(program, r"ready \d+").split()[1])


def untraced(session: Session) -> Cost:
    command = noting_peak(session.program, session.note)
    start = time.perf_counter()
    with session.running(command) as program:
        apart, _ = session.work(program, Held(await_ready(program), ""))
    return session.cost(time.perf_counter() - start - apart, 0, None)


def launch(session: Session, by_daemon: bool = False) -> Cost:
    output: Command = ["--daemon"] if by_daemon else ["-o", session.trace]
    start = time.perf_counter()
    with session.running(session.ringtrace("record", *output, "--", *session.program)) as record:
        pid = await_ready(record)
        apart, peak = session.work(record, Held(pid, str(family(record.pid)[1])))
    seconds = time.perf_counter() - start - apart
    trace = session.daemon.newest_trace() if by_daemon else session.trace
    return session.cost(seconds, peak, trace)


def launch_by_daemon(session: Session) -> Cost:
    return launch(session, by_daemon=True)


def follow(session: Session, command: str, options: Command, sign: str, trace: Path | None) -> Cost:
    """For a command that attaches, says `sign`, and ends with the program."""
    with ThreadPoolExecutor() as readers, session.running(session.program) as program:
        pid = await_ready(program)
        start = time.perf_counter()
        attaching = session.ringtrace(command, str(pid), "--budget", "off", *options)
        with session.running(attaching) as follower:
            expect(follower, sign)
            assert follower.stdout and program.stdin
            rest = readers.submit(follower.stdout.read)
            apart, _ = session.work(program, Held(pid, str(pid)))
            print(file=program.stdin, flush=True)
            rest.result()
        seconds = time.perf_counter() - start - apart
    return session.cost(seconds, 0, trace)


def attach(session: Session) -> Cost:
    return follow(session, "attach", ["-o", session.trace], "ringtrace: attached", session.trace)


def top(session: Session) -> Cost:
    return follow(session, "top", ["--interval", "50ms"], "process", None)


def attach_by_daemon(session: Session) -> Cost:
    """Its `meanwhile` must stop the recording."""
    with session.running(session.program) as program:
        pid = await_ready(program)
        start = time.perf_counter()
        attaching = session.ringtrace("attach", str(pid), "--budget", "off", "--daemon")
        recording = run(attaching, env=session.daemon.env).output.strip()
        apart, peak = session.work(program, Held(pid, recording))
        seconds = time.perf_counter() - start - apart
    return session.cost(seconds, peak, session.daemon.newest_trace())
