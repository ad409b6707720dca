"""Runs ringtraced in the foreground, on a socket and store of its own."""

import json
import os
import pwd
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from places import RINGTRACE
from process import BenchError, Command, Finished, run

RINGTRACED = RINGTRACE.with_name("ringtraced")
CONFIG = "listen = 127.0.0.1:0\nquota = 100%\n"
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Daemon:
    pid: int
    directory: Path
    command: Command
    env: dict[str, str]
    notifications: socket.socket

    def ringtrace(self, *arguments: str | Path) -> Finished:
        return run([RINGTRACE, *arguments], self.directory, self.env)

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.ringtrace(*arguments, "--json").output)

    def newest_trace(self) -> Path:
        return self.directory / "store" / str(self.ask("ls")["traces"][-1]["id"])

    def await_ready(self) -> None:
        try:
            while not self.notifications.recv(256).startswith(b"READY=1"):
                continue
        except TimeoutError:
            raise BenchError(f"ringtraced is not ready:\n{self.log()}") from None

    def log(self) -> str:
        return (self.directory / "log").read_text()

    def enrol(self) -> str:
        """Lets the present user in over TLS, and gives the value for --host."""
        host: str = re.findall(r"127\.0\.0\.1:\d+", self.log())[-1]
        keys = self.ask("enrol", host)
        user = pwd.getpwuid(os.getuid()).pw_name
        run([*self.command, "--enrol", user, keys["key"], keys["host_key"]])
        self.await_ready()
        return host


@contextmanager
def serving(directory: Path) -> Iterator[Daemon]:
    """The store is `store` in the directory, and may have traces already."""
    config = directory / "config"
    config.write_text(CONFIG)
    command: Command = [RINGTRACED, "--config", config, "--store", directory / "store"]
    with (
        # The checkout's path may be too long for a socket.
        tempfile.TemporaryDirectory() as sockets,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications,
        (directory / "log").open("w") as log,
    ):
        notifications.bind(f"{sockets}/notify")
        notifications.settimeout(PATIENCE_SECONDS)
        env = {"RINGTRACE_SOCKET": f"{sockets}/socket", "XDG_CONFIG_HOME": str(directory)}
        with subprocess.Popen(
            [*command, "--socket", env["RINGTRACE_SOCKET"]],
            env={"NOTIFY_SOCKET": f"{sockets}/notify"},
            stderr=log,
        ) as child:
            try:
                daemon = Daemon(child.pid, directory, command, env, notifications)
                daemon.await_ready()
                yield daemon
            finally:
                child.terminate()
