"""A daemon with its disk, and the commands of its user."""

import json
import signal
import socket
import subprocess
from pathlib import Path
from typing import Any

from process import Command, run
from soak.checks import PATIENCE_SECONDS, require
from soak.disk import Disk

# Small, so that segments end and expire all the time.
CONFIG = "quota = 16M\nsegment_size = 256K\n"


class Host:
    def __init__(self, name: str, ringtrace: Path, directory: Path, port: int) -> None:
        self.name, self.ringtrace, self.directory = name, ringtrace, directory
        self.address = f"127.0.0.1:{port}"
        directory.mkdir()
        self.disk = Disk(directory / "disk")
        self.store = self.disk.path / "store"
        self.log = directory / "log"
        self.env = {"RINGTRACE_SOCKET": f"{directory}/socket", "XDG_CONFIG_HOME": str(directory)}
        config = directory / "config"
        config.write_text(
            f"{CONFIG}listen = {self.address}\nstore = {self.store}\nsocket = {directory}/socket\n"
        )
        self.command: Command = [ringtrace.with_name("ringtraced"), "--config", config]
        self.notifications = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notifications.bind(f"{directory}/notify")
        self.notifications.settimeout(PATIENCE_SECONDS)
        self.start()
        keys = self.ask("enrol", self.address)
        run([*self.command, "--enrol", "root", keys["key"], keys["host_key"]])
        self.await_ready()

    def await_ready(self) -> None:
        while not self.notifications.recv(256).startswith(b"READY=1"):
            continue

    def start(self) -> None:
        with self.log.open("a") as log:
            self.daemon = subprocess.Popen(
                self.command, env={"NOTIFY_SOCKET": f"{self.directory}/notify"}, stderr=log
            )
        self.await_ready()

    def stop(self, by_kill: bool) -> None:
        self.daemon.send_signal(signal.SIGKILL if by_kill else signal.SIGTERM)
        status = self.daemon.wait(PATIENCE_SECONDS)
        require(status == (-signal.SIGKILL if by_kill else 0), f"the daemon ended with {status}")

    def run(self, *arguments: str | Path) -> str:
        limit = ["timeout", "--signal=KILL", str(PATIENCE_SECONDS)]
        return run([*limit, self.ringtrace, *arguments], self.directory, self.env).output

    def ask(self, *arguments: str | Path) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def spawn(self, *arguments: str | Path) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.ringtrace, *arguments],
            cwd=self.directory,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def recordings(self) -> dict[str, Any]:
        """Those that are running, by ID."""
        return {row["id"]: row for row in self.ask("status")["recordings"]}

    def fetch(self, trace_id: str, over_tls: bool) -> Path:
        copy = self.directory / "fetched"
        self.run("fetch", trace_id, "-o", copy, "--force", *["--host", self.address] * over_tls)
        return copy

    def has_expired(self, trace_id: str) -> bool:
        """Whether the daemon has said that it deleted the whole trace to make room."""
        reasons = ("over the quota", "the disk is nearly full")
        return any(
            f"deleted the trace {trace_id}" in line and line.endswith(reasons)
            for line in self.log.read_text().splitlines()
        )
