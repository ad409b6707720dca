"""A recording of a service: how it begins, and each way in which it ends."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from soak.checks import PATIENCE_SECONDS, await_that, require
from soak.host import Host
from soak.procfs import pids_with
from soak.service import Count, Service


@dataclass(frozen=True)
class Recording:
    service: Service
    host: Host
    options: Sequence[str]
    began: Count  # The service's count.
    trace: Path
    client: "subprocess.Popen[str] | None" = None  # Unless it is the daemon's.
    began_at: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        """For `dump` and `top`."""
        return str(self.client.pid) if self.client else self.trace.name

    @property
    def has_budget(self) -> bool:
        return not self.is_launched and "--budget=off" not in self.options

    @property
    def is_launched(self) -> bool:
        return self.began == Count(0, 0)

    def collector_pid(self) -> int:
        if self.client:
            return self.client.pid
        found = pids_with("--collector", self.trace.name)
        require(found, f"the collector of {self.trace.name} is gone")
        return found[0]

    def await_end(self) -> None:
        if not self.client:
            await_that(lambda: self.name not in self.host.recordings(), "the recording ended")
        elif self.client.returncode is None:
            said = self.client.communicate(timeout=PATIENCE_SECONDS)[1]
            require(self.client.returncode in (0, -signal.SIGKILL), f"attach failed: {said}")
        await_detach(self.service)

    def stop(self) -> None:
        if self.client:
            self.client.send_signal(signal.SIGINT)
        else:
            self.host.run("stop", self.name)
        self.await_end()

    def kill(self) -> None:
        os.kill(self.collector_pid(), signal.SIGKILL)
        self.await_end()


def await_detach(service: Service) -> None:
    """A guardian has the arguments of its `attach`."""
    await_that(lambda: not pids_with("attach", str(service.pid)), "the guardian went")
    service.detaches += 1


def attach(service: Service, host: Host, options: Sequence[str], by_daemon: bool) -> Recording:
    before = service.count()
    command = ["attach", str(service.pid), *options]
    client = None
    if by_daemon:
        trace = host.store / host.run(*command, "--daemon").strip()
    else:
        trace = host.disk.path / f"local-{service.pid}"
        shutil.rmtree(trace, ignore_errors=True)
        client = host.spawn(*command, "-o", trace)
        assert client.stderr
        said = client.stderr.readline()
        if "attached to 1 process" not in said:
            client.terminate()
            require(False, f"attach said: {said}{client.communicate()[1]}")
    began = Count(before.least, service.count().most)
    return Recording(service, host, options, began, trace, client)
