"""A real Dask cluster in processes of its own, with no dashboard and every listener on 127.0.0.1."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

# Without a host, Dask listens everywhere and finds its address by opening a socket toward a public DNS server. Its
# HTTP port stays open even without the dashboard.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_START_SECONDS = 120


class LocalCluster:
    def __init__(self, folder: Path, protocol: str = "tcp", environment: Mapping[str, str] | None = None) -> None:
        self.log, self.processes = folder / "dask.log", list[subprocess.Popen[bytes]]()
        self._folder, self._protocol, self._environment = folder, protocol, {**os.environ, **(environment or {})}

    def __enter__(self) -> Self:
        self._folder.mkdir(exist_ok=True)
        self.scheduler = self._start("scheduler", ["--port", "0"], "dashboard at:")
        self.address: str = re.findall(r"Scheduler at: +(\S+)", self.log.read_text())[-1]
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.kill()
            process.wait()

    def add_worker(self, *flags: str, **environment: str) -> subprocess.Popen[bytes]:
        """Returns once it has joined."""
        own = [self.address, "--no-nanny", "--nthreads", "1", "--local-directory", str(self._folder), *flags]
        return self._start("worker", own, "Registered to:", environment)

    def _start(
        self, role: str, flags: list[str], sign: str, environment: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "dask", role, *_LOOPBACK, "--protocol", self._protocol, *flags]
        with self.log.open("ab") as log:
            earlier, deadline = self.log.read_text().count(sign), time.monotonic() + _START_SECONDS
            env = self._environment | dict(environment or {})
            self.processes.append(
                process := subprocess.Popen(command, stdout=log, stderr=log, cwd=self._folder, env=env)
            )
        while self.log.read_text().count(sign) == earlier:
            if process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError(f"the {role} did not start:\n{self.log.read_text()}")
            time.sleep(0.05)
        return process
